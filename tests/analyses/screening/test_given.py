"""`given=`: what a column adds to others."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm

import binsift as bs
from tests.helpers import assert_same, cell_numbers, logistic, make_target, naive_criterion, noise

KINDS = ["two", "many", "continuous"]


def test_clarity_reverses_given_carat(diamonds):
    alone = dict(bs.target_summary(diamonds, "price", "clarity").table["bin", "target_mean"].rows())
    assert alone["IF"] < alone["SI2"]
    result = bs.screen(diamonds.with_columns(points=pl.col("carat") * 100), "price", given="carat")
    assert (result.ranking["feature"][0], result.given) == ("clarity", ["carat"])
    assert "reverses" in result["clarity"].note
    adjusted = dict(result["clarity"].table["bin", "adjusted_mean"].rows())
    assert adjusted["IF"] > adjusted["VS1"] > adjusted["SI2"] > adjusted["I1"]
    assert "carat" not in result
    assert not result["points"].informative


def levels(kind):
    rng = np.random.default_rng(0)
    z = rng.integers(4, size=900)
    # Some cells are empty.
    x = np.where(rng.random(900) < 0.1, np.nan, z + rng.integers(3, size=900))
    y = make_target(rng, z - 0.4 * np.nan_to_num(x, nan=3), kind)
    return pl.DataFrame({"z": pl.Series(z).cast(pl.String), "x": x, "y": y})


@pytest.mark.parametrize("criterion", ["aic", "bic", "aicc"])
@pytest.mark.parametrize("kind", KINDS)
def test_delta_aic_is_that_of_the_joint_table_less_the_strata(kind, criterion):
    frame = levels(kind)
    summary = bs.target_summary(frame, "y", "x", given="z", nominal="x", criterion=criterion)
    strata = bs.target_summary(frame, "y", "z", criterion=criterion)
    cells = cell_numbers(frame, strata.bins, summary.bins)
    joint = naive_criterion(
        cells, frame["y"].to_numpy(), classes=kind != "continuous", criterion=criterion
    )
    assert summary.delta_aic == pytest.approx(joint - strata.delta_aic)
    assert summary.within["count"].to_list() == np.bincount(cells).tolist()
    plain = bs.target_summary(
        frame, "y", "x", given="z", nominal="x", criterion=criterion, search_cost=False
    )
    assert plain.score == pytest.approx(summary.delta_aic)


@pytest.mark.parametrize(
    ("kind", "model"), [("two", sm.Logit), ("many", sm.MNLogit), ("continuous", sm.OLS)]
)
def test_adjusted_figures_are_an_additive_models(kind, model):
    frame = levels(kind)
    summary = bs.target_summary(frame, "y", "x", given="z", nominal="x")
    strata, bins = np.eye(4)[frame["z"].cast(int)], np.eye(summary.n_bins)[:, 1:]
    design = np.c_[strata, bins[cell_numbers(frame, summary.bins)]]
    fitted = model(frame["y"].to_numpy(), design).fit(**{} if model is sm.OLS else {"disp": False})
    expected = [fitted.predict(np.c_[strata, np.tile(own, (900, 1))]).mean(axis=0) for own in bins]
    found = summary.table.select("^adjusted.*$").to_numpy().squeeze()
    assert found == pytest.approx(np.array(expected), abs=1e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_what_columns_add(kind):
    rng = np.random.default_rng(1)
    z, other, small, partner, coin, e = rng.normal(size=(6, 8000))
    names = (
        pl.Series(np.argsort(np.argsort(small)) // 200)
        .shuffle(0)
        .cast(pl.String)
        .unique(maintain_order=True)
    )
    frame = pl.DataFrame(
        {"z": z, "other": other, "small": small, "partner": partner, "coin": coin}
    ).with_columns(
        copy=pl.col("z").exp(),
        proxy=z + 0.3 * e,
        many=names.gather(np.argsort(np.argsort(small)) // 200),
        y=make_target(rng, 2 * z + other + 0.5 * small + 1.5 * ((partner > 0) ^ (coin > 0)), kind),
    )
    result = bs.screen(frame, "y", given=["z", "other"])
    assert set(result.ranking.filter("informative")["feature"]) == {"small", "many"}
    assert result["small"].note is None
    assert not bs.target_summary(frame, "y", "partner").informative
    hidden = bs.target_summary(frame, "y", "partner", given="coin")
    assert hidden.informative
    assert hidden.intervals == pytest.approx([0], abs=0.1)
    assert hidden.note == "its effect depends on the given columns"


def test_simpsons_paradox():
    # Kidney stones, by Charig and others (1986): open surgery does better for either size.
    cases = [
        ("open", "small", 81, 6),
        ("open", "large", 192, 71),
        ("closed", "small", 234, 36),
        ("closed", "large", 55, 25),
    ]
    rows = [
        (how, size, cured, 10 * n)
        for how, size, *counts in cases
        for cured, n in zip((True, False), counts, strict=True)
    ]
    frame = pl.DataFrame(rows, ["how", "size", "cured", "n"], orient="row")
    summary = bs.target_summary(frame, "cured", "how", given="size", frequency="n")
    closed, opened = summary.table.rows(named=True)
    assert closed["event_rate"] > opened["event_rate"]
    assert closed["adjusted_rate"] < opened["adjusted_rate"]
    assert "reverses" in summary.note
    assert "reverses" not in str(
        bs.target_summary(frame, "cured", "size", given="how", frequency="n").note
    )


@pytest.mark.calibration
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("target", ["two", "rare", "normal", "lognormal"])
def test_noise_and_proxies_rarely_add(target, weighted):
    rng, passed = np.random.default_rng(2), []
    for rows in (300, 300, 2000, 2000, 10_000):
        z, e = rng.normal(size=(2, rows))
        y = {
            "two": logistic(rng, 2 * z),
            "rare": logistic(rng, z - 3),
            "normal": 2 * z + e,
            "lognormal": np.exp(z + e / 2),
        }[target]
        proxies = {f"proxy {n}": z + n / 20 * rng.normal(size=rows) for n in range(20)}
        frame = noise(rng, rows, 60).with_columns(z=z, **proxies)
        weights = rng.lognormal(size=rows) if weighted else None
        passed += bs.screen(frame, y, given="z", weights=weights).ranking["informative"].to_list()
    print(target, weighted, f"{np.mean(passed):.2%}")
    assert np.mean(passed) <= 0.02


def test_nothing_is_left_to_add(titanic):
    for target, given in (("survived", "alive"), (pl.col("pclass") * 0.1, "class")):
        ranking = bs.screen(titanic, target, given=given).ranking
        assert ranking["score"].min() >= -1e-9
        assert ranking["explained"].max() == 0
    assert bs.target_summary(titanic, "survived", "class", given="pclass").score == pytest.approx(
        0, abs=1e-9
    )


def test_within_groups(titanic):
    options = {"columns": ["age", "who"], "given": "class"}
    grouped = bs.screen(titanic, "survived", by="sex", **options)
    for sex in grouped:
        assert_same(grouped[sex], bs.screen(titanic.filter(sex=sex), "survived", **options))


def test_only_its_own_options_shape_a_given_column(titanic):
    own = {"fare": {"bins": [10, 50]}}
    summary = bs.target_summary(titanic, "survived", "age", given="fare", bins=[18], per_column=own)
    assert summary.within["fare"].unique(maintain_order=True).to_list() == [
        "(-inf, 10]",
        "(10, 50]",
        "(50, inf)",
    ]
    assert (
        bs.screen(titanic, "survived", given="fare", max_bins=2)["sex"].within["fare"].n_unique()
        > 2
    )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("agee", "did you mean 'age'"),
        ("defaulted", "behind the target"),
        ("income", "both the explanatory"),
        ("loan_id", "looks like an identifier"),
        (["a", "b"], "more than 4,096 strata"),
    ],
)
def test_mistakes(given, message):
    loans = bs.datasets.loans(10_000)
    row = pl.int_range(pl.len())
    loans = loans.with_columns(a=(row % 100).cast(pl.String), b=(row // 100).cast(pl.String))
    with pytest.raises(bs.BinsiftError, match=message):
        bs.target_summary(loans, "defaulted", "income", given=given)


def test_an_identifier_is_refused_in_a_small_table_too():
    with pytest.raises(bs.DataError, match="'loan_id' looks like an identifier"):
        bs.screen(bs.datasets.loans(300), "defaulted", given="loan_id")


@pytest.mark.parametrize("strata", [4, 300])
def test_a_sharp_threshold_within_strata_gives_two_bins(strata):
    rng = np.random.default_rng(3)
    x, z = rng.random(60_000), rng.integers(strata, size=60_000)
    y = z % 7 + (x > 0.4321) + 0.05 * rng.normal(size=60_000)
    summary = bs.target_summary(pl.DataFrame({"x": x, "z": z}), y, "x", given="z", nominal="z")
    assert summary.intervals == pytest.approx([0.4321], abs=2e-4)


def test_merged_missing_values_beside_few_others():
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({name: rng.integers(3, size=100) for name in "xcy"})
    frame = frame.with_columns(frame["x"].scatter(range(10), None))
    with pytest.raises(bs.ConstraintError, match="min_bins=5"):
        bs.screen(frame, "y", given="c", min_bins=5, missing="merge")


@pytest.mark.calibration
@pytest.mark.parametrize("count", [2, 3, 5])
@pytest.mark.parametrize("kind", ["two", "many", "continuous"])
def test_a_proxy_adds_nothing_however_many_columns_are_given(kind, count):
    rng = np.random.default_rng(count)
    x, own = rng.normal(size=(count, 40_000)), rng.normal(size=40_000)
    given = {f"x{place}": values for place, values in enumerate(x)}
    frame = pl.DataFrame(given).with_columns(
        copy=np.exp(x[0]),
        proxy=x[1] + 0.2 * rng.normal(size=40_000),
        real=x[0] + own,
        y=make_target(rng, 2 * x.sum(0) + 0.5 * own, kind),
    )
    result = bs.screen(frame, "y", given=list(given))
    assert result.ranking.filter("informative")["feature"].to_list() == ["real"]
    assert not bs.target_summary(frame, "y", "copy", given=list(given)).informative
    grouped = bs.screen(frame, "y", "copy", given=list(given), by=pl.int_range(40_000) % 2)
    assert not grouped.ranking["informative"].any()
