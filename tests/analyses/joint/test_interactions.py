"""`interactions`: pairs against their two effects added up."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm

import binsift as bs
from tests.helpers import cell_numbers, logistic, make_target


@pytest.mark.parametrize("kind", ["two", "many", "continuous"])
def test_xor_among_noise(kind):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(rng.normal(size=(2000, 52)), [f"x{n}" for n in range(52)])
    odd = ((frame["x7"] > 0) ^ (frame["x31"] > 0)).to_numpy()
    result = bs.interactions(frame, make_target(rng, odd + frame["x1"].to_numpy(), kind))
    assert len(result) == result.ranking.height == 52 * 51 // 2
    assert result.ranking.filter("informative").select("first", "second").rows() == [("x7", "x31")]
    assert result.ranking["score"].is_sorted()
    for bins in result["x31", "x7"].bins.values():
        assert min(map(abs, bins.cuts)) < 0.1


ADDITIVE = {
    "sum": lambda rng, a, b: 3 * a + 3 * b + rng.normal(size=len(a)),
    "exact sum": lambda rng, a, b: a + b,
    "exact steps": lambda rng, a, b: 2.5 * (a > 0) + 3 * (b > 0),
    "difference": lambda rng, a, b: a - b + 0.1 * rng.normal(size=len(a)),
    "curves": lambda rng, a, b: np.exp(a) + np.sin(2 * b) + 0.3 * rng.normal(size=len(a)),
    "one cause": lambda rng, a, b: a + 0.1 * rng.normal(size=len(a)),
    "log-odds": lambda rng, a, b: logistic(rng, 2 * a + 2 * b - 2),
    "probit": lambda rng, a, b: a + b + rng.normal(size=len(a)) > 0,
    "rates": lambda rng, a, b: rng.random(len(a)) < 0.05 + 0.3 * (a > 0) + 0.3 * (b > 0),
    "three classes": lambda rng, a, b: np.digitize(a + b + rng.normal(size=len(a)), [-1, 1]),
}


@pytest.mark.calibration
@pytest.mark.parametrize("target", ADDITIVE)
def test_effects_that_add_up_are_no_interaction(target):
    rng = np.random.default_rng(1)
    for rows in (3000, 400_000):
        for correlation in (0, 0.6, 0.98):
            a, b = rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], rows).T
            ranking = bs.interactions(
                pl.DataFrame({"a": a, "b": b}), ADDITIVE[target](rng, a, b)
            ).ranking
            assert not ranking["informative"][0], (rows, correlation)


REAL = {
    "product": lambda rng, a, b: a * b + rng.normal(size=len(a)),
    "beside strong effects": lambda rng, a, b: 3 * a + 3 * b + a * b + rng.normal(size=len(a)),
    "both at once": lambda rng, a, b: rng.random(len(a)) < 0.1 + 0.6 * ((a > 0) & (b > 0)),
    "a corner": lambda rng, a, b: rng.random(len(a)) < 0.1 + 0.6 * ((a > 1.15) & (b > 1.15)),
    "a band": lambda rng, a, b: (abs(a) > 0.67) ^ (b > 0),
    "a gap": lambda rng, a, b: (a > 1) ^ (b > 0),
}


@pytest.mark.parametrize("target", REAL)
def test_real_interactions_are_found(target):
    rng = np.random.default_rng(2)
    a, b, c = rng.multivariate_normal([0, 0, 0], 0.3 + 0.7 * np.eye(3), 8000).T
    frame = pl.DataFrame({"a": np.where((a > 1) & (target == "a gap"), np.nan, a), "b": b, "c": c})
    ranking = bs.interactions(frame, REAL[target](rng, a, b)).ranking
    assert ranking.select("first", "second", "informative").row(0) == ("a", "b", True)


@pytest.mark.parametrize(
    ("kind", "model"), [("two", sm.Logit), ("many", sm.MNLogit), ("continuous", sm.OLS)]
)
def test_levels_against_an_additive_model(kind, model):
    rng = np.random.default_rng(3)
    a = rng.integers(3, size=4000)
    # Two cells are empty.
    b = (a + rng.integers(3, size=4000)).clip(max=3)
    y = make_target(rng, 0.5 * a - 0.4 * b, kind)
    frame = pl.DataFrame({"a": a, "b": b}).cast(pl.String)
    joint = bs.interactions(frame, y, criterion="aic", search_cost=kind != "continuous")["a", "b"]
    cells = cell_numbers(frame, *joint.bins.values())
    designs = np.c_[np.eye(3)[a], np.eye(4)[b, 1:]], np.eye(cells.max() + 1)[cells]
    added, full = (
        model(y, own).fit(**{} if model is sm.OLS else {"disp": False}) for own in designs
    )
    assert joint.delta_aic == pytest.approx(full.aic - added.aic, abs=1e-4)
    expected = added.predict()[np.unique(cells, return_index=True)[1]]
    assert joint.table.select("^expected.*$").to_numpy().squeeze() == pytest.approx(
        expected, abs=1e-5
    )


@pytest.mark.parametrize(
    ("correlation", "effect"),
    [(0.6, lambda a, b: 3 * a + 3 * b + a * b / 2), (0.8, lambda a, b: 3 * np.exp(a / 2 + b / 2))],
    ids=["product", "exponent"],
)
def test_interactions_of_correlated_columns_with_strong_effects(correlation, effect):
    rng = np.random.default_rng(4)
    a, b = rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], 20_000).T
    y = effect(a, b) + rng.normal(size=20_000)
    assert bs.interactions(pl.DataFrame({"a": a, "b": b}), y)["a", "b"].informative


def test_a_pairs_two_way_table(titanic):
    result = bs.interactions(titanic, "survived", ["sex", "class", "pclass", "deck"])
    joint = result["class", "sex"]
    assert joint.informative
    rates = titanic.pivot(
        "class", index="sex", values="survived", aggregate_function="mean", sort_columns=True
    )
    assert joint.two_way().rows() == [pytest.approx(row) for row in rates.sort("sex").rows()]
    assert joint.two_way("count").row(0) == ("female", 94, 76, 144)
    assert result["class", "deck"].two_way("count").row(2)[:2] == ("Third", None)
    assert not result["class", "pclass"].informative
    with pytest.raises(bs.ColumnNotFoundError, match="did you mean 'deck'"):
        result["sex", "dek"]
    with pytest.raises(bs.OptionError, match="value must be one of"):
        joint.two_way("rate")
