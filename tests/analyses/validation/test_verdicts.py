"""`validate`: each verdict where the truth is known, rare levels and classes, and `overall`."""

import json
from collections import Counter

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import stats
from sklearn.linear_model import LogisticRegression

import binsift as bs
from tests.helpers import streamed

KINDS = ["two", "many", "continuous", "amounts"]
ALARMS = ("overfit", "weaker", "changed", "shifted")


def target(rng, signal, kind, level=0):
    """`level` moves the overall rate or mean, and leaves the effect of `signal` as it is."""
    rows = len(signal)
    if kind == "two":
        return signal + level - 1 + rng.logistic(size=rows) > 0
    if kind == "many":
        utility = np.outer(signal + level, [0, 1, -1, 0.5]) + rng.gumbel(size=(rows, 4))
        return pl.Series(list("abcd")).gather(utility.argmax(1))
    if kind == "continuous":
        return signal + 7 * level + 2 * rng.normal(size=rows)
    return np.exp(0.4 * signal + level + 0.8 * rng.normal(size=rows))


def table(seed, effect, kind="two", rows=8000, level=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rows)
    return pl.DataFrame({"x": x, "y": target(rng, effect(x), kind, level)})


def counts(train, test, **options):
    return Counter(bs.validate(train, test, "y", **options).summary["verdict"])


def slope(size):
    return lambda x: size * x


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        (slope(1), slope(0.9), "stable"),
        (slope(1.2), slope(0.45), "weaker"),
        (slope(0.6), slope(0), "overfit"),
        (slope(1), slope(-1), "overfit"),
        (slope(0), slope(0.4), "changed"),
        (slope(0.4), slope(1.1), "changed"),
        (slope(0.6), lambda x: 1.3 * abs(x) - 1, "changed"),
        (lambda x: 2.0 * (x > 0), lambda x: 2.0 * (x > 0) - 2.0 * (x > 1), "changed"),
        (slope(0), slope(0), "no signal"),
    ],
)
def test_each_verdict(before, after, verdict, kind):
    train, test = table(1, before, kind), table(2, after, kind)
    assert counts(train, test) == {verdict: 1}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("level", [-1.5, 1.5])
def test_another_overall_level_changes_no_effect(kind, level):
    train, test = table(3, slope(1), kind, 60_000), table(4, slope(1), kind, 60_000, level)
    result = bs.validate(train, test, "y")
    assert result.summary["verdict", "retained"].row(0) == ("stable", pytest.approx(1, abs=0.07))
    assert result.overall["beyond_chance"].any()


def test_a_higher_and_noisier_target_keeps_its_effect():
    train, test = (table(seed, slope(1), "continuous", 20_000, 2) for seed in (3, 4))
    noise = 4 * np.random.default_rng(0).normal(size=test.height)
    assert counts(train, test.with_columns(pl.col("y") + 20 + noise)) == {"stable": 1}


@pytest.mark.parametrize(("before", "after"), [(0, 0.02), (1, 1.15)])
def test_a_huge_table_does_not_flag_a_trifle(before, after):
    x = np.repeat(np.linspace(-2, 2, 9), 2)
    y = np.arange(18) % 2

    def side(size):
        rate = 1 / (1 + np.exp(-size * x))
        return pl.DataFrame({"x": x, "y": y, "n": (1e8 * np.where(y, rate, 1 - rate)).round()})

    expected = "stable" if before else "no signal"
    assert counts(side(before), side(after), frequency="n") == {expected: 1}


@pytest.mark.calibration
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("how", ["plain", "weights", "unit", "binner"])
def test_random_halves_seldom_raise_an_alarm(kind, how):
    rng = np.random.default_rng(5)
    signal = rng.normal(size=5000)
    columns = {
        f"x{i}": size * signal + rng.normal(size=5000)
        for i, size in enumerate(np.geomspace(0.05, 1, 80))
    }
    frame = pl.DataFrame(columns | {"y": target(rng, signal, kind)})
    frame = frame.with_columns(
        pl.col("^x.*0$").mul(15).cast(pl.Int64).cast(pl.String).name.suffix(" level")
    )
    options = {}
    if how == "weights":
        frame, options = frame.with_columns(w=rng.lognormal(0, 0.7, 5000)), {"weights": "w"}
    elif how == "unit":
        frame, options = frame.with_row_index("id")[np.arange(15_000) // 3], {"unit": "id"}
    train, test = frame[: frame.height // 2], frame[frame.height // 2 :]
    if how == "binner":
        options = {"bins": bs.Binner().fit(train, "y")}
    found = counts(train, test, **options)
    assert sum(found[verdict] for verdict in ALARMS) <= 3
    assert found["stable"] >= 15


@pytest.mark.parametrize("kind", KINDS)
def test_few_test_rows_are_inconclusive(kind):
    train = table(6, slope(0.3), kind, 20_000)
    test = table(7, slope(0), kind, 4000).with_columns(period=np.arange(4000) // 40)
    found = counts(train, test, by="period")
    assert found["stable"] + found["weaker"] <= 6
    assert found["inconclusive"] >= 75


def long_tails(seed, rows, columns=30):
    rng = np.random.default_rng(seed)
    levels = {f"x{i}": rng.zipf(1.15 + i / 50, rows).astype(str) for i in range(columns)}
    return pl.DataFrame(levels | {"y": rng.normal(size=rows), "w": rng.uniform(1, 3, rows)})


@pytest.mark.calibration
@pytest.mark.parametrize("rows", [600, 9000])
@pytest.mark.parametrize("how", ["plain", "weights", "binner", "older binner", "unit", "periods"])
def test_rare_levels_are_no_shift(how, rows):
    train, test, options = long_tails(8, rows), long_tails(9, rows), {"exclude": "w"}
    if how == "weights":
        options = {"weights": "w"}
    elif how.endswith("binner"):
        options["bins"] = bs.Binner().fit(train if how == "binner" else train[: rows // 2], "y")
    elif how == "unit":
        train, test = (pl.concat([side.with_row_index("id")] * 4) for side in (train, test))
        options["unit"] = "id"
    elif how == "periods":
        train, test = pl.concat([train.with_columns(t=0), test.with_columns(t=1)]), None
        options["by"] = "t"
    assert counts(train, test, **options)["shifted"] <= 1


@pytest.mark.parametrize("is_fitted", [False, True])
def test_an_influx_of_new_levels_is_a_shift(is_fitted):
    def side(seed):
        # Levels of a few rows each are rare, but foretell hardly any unseen ones.
        even = np.random.default_rng(seed).integers(800, size=5000).astype(str)
        return long_tails(seed, 5000, 10).drop("w").with_columns(even=even)

    train, is_new = side(10), pl.int_range(pl.len()) % 10 < 3
    test = side(11).with_columns(
        pl.when(is_new).then(pl.col(name) + " new").otherwise(name).alias(name)
        for name in train.drop("y").columns
    )
    bins = bs.Binner().fit(train, "y") if is_fitted else None
    assert counts(train, test, bins=bins) == {"shifted": 11}


def test_streams_count_rare_levels_and_classes_alike(batch_size):
    batch_size(300)
    frame = long_tails(12, 2000, 3).with_columns(y=pl.col("y").sign().cast(pl.String))
    train, test = frame[:1000], frame[1000:].with_columns(pl.col("y").shift(2, fill_value="?"))
    found = bs.validate(streamed(train), streamed(test), "y", weights="w")
    expected = bs.validate(train, test, "y", weights="w")
    for name in ("summary", "overall", "new_classes"):
        assert_frame_equal(getattr(found, name), getattr(expected, name))


@pytest.mark.parametrize("classes", [["no", "yes", "?"], [1, 2, 3, 9]])
@pytest.mark.parametrize("options", [{}, {"unit": "id"}, {"by": pl.col("id") % 2}])
def test_a_stray_class_is_left_out_and_named(classes, options):
    rng = np.random.default_rng(13)
    frame = pl.DataFrame(
        {"id": np.arange(900) // 2, "x": rng.normal(size=900), "y": rng.choice(classes[:-1], 900)}
    )
    train, test = frame[:600], frame[600:]
    stray = test[:1].with_columns(y=pl.Series(classes[-1:]))
    found = bs.validate(train, pl.concat([test, stray]), "y", "x", **options)
    expected = bs.validate(train, test, "y", "x", **options)
    assert_frame_equal(found.table, expected.table)
    assert_frame_equal(found.overall, expected.overall)
    assert found.new_classes.rows() == [(str(classes[-1]), 1)]
    assert "without 1 test row" in repr(found)


@pytest.mark.parametrize("spelling", [{"yes": "Yes"}, {"no": "No"}, {"yes": "Y", "no": "N"}])
def test_respelled_classes_are_an_error(spelling):
    train = pl.DataFrame({"x": np.arange(1000) % 7, "y": ["yes"] * 15 + ["no"] * 985})
    with pytest.raises(bs.DataError, match="spell them alike"):
        bs.validate(train, train.with_columns(pl.col("y").replace(spelling)), "y")


def test_overall_rates_have_newcombes_interval():
    train, test = (
        pl.DataFrame({"x": np.arange(rows) % 2, "y": np.arange(rows) < events})
        for events, rows in ((48, 80), (56, 70))
    )
    (a_low, a_high), (b_low, b_high) = (
        stats.binomtest(*side).proportion_ci(method="wilson") for side in ((48, 80), (56, 70))
    )
    low, high = 0.2 - np.hypot(0.8 - b_low, a_high - 0.6), 0.2 + np.hypot(b_high - 0.8, 0.6 - a_low)
    result = bs.validate(train, test, "y")
    assert result.overall.row(0)[:5] == pytest.approx((0.6, 0.8, 0.2, low, high))
    assert json.loads(json.dumps(result.to_dict()))["overall"][0]["test"] == pytest.approx(0.8)
    assert "overall:" in repr(result)
    assert bs.validate(train, test.drop("y"), "y").overall.row(0)[1:] == (None,) * 5


def test_overall_means_have_welchs_interval():
    train, test = table(14, slope(1), "amounts", 300), table(15, slope(2), "amounts", 25)
    interval = stats.ttest_ind(test["y"], train["y"], equal_var=False).confidence_interval()
    assert bs.validate(train, test, "y").overall["low", "high"].row(0) == pytest.approx(interval)


@pytest.mark.parametrize("kind", ["two", "many", "continuous"])
def test_overall_counts_a_unit_once(kind):
    sides = [table(seed, slope(1), kind, 400).with_row_index("id") for seed in (16, 17)]
    found = bs.validate(*(pl.concat([side] * 5) for side in sides), "y", unit="id").overall
    assert_frame_equal(found, bs.validate(*sides, "y", "x").overall)
    assert ("class" in found.columns, found.height) == ((True, 4) if kind == "many" else (False, 1))


@pytest.mark.calibration
def test_overall_intervals_cover_with_weights_by_class():
    rng = np.random.default_rng(18)
    y = rng.random(120_000) < 0.5
    frame = pl.DataFrame({"x": rng.random(len(y)), "y": y, "w": np.where(y, 1, 20)})
    test = frame.with_columns(period=np.arange(len(y)) // 300)
    overall = bs.validate(frame, test, "y", weights="w", by="period").overall
    assert overall["train"][0] == pytest.approx(np.average(y, weights=frame["w"]))
    assert ((overall["low"] > 0) | (overall["high"] < 0)).mean() == pytest.approx(0.05, abs=0.03)


def test_a_scorecard_gives_its_bins():
    train, test = (table(seed, slope(1)).with_columns(idle=1) for seed in (19, 20))
    binner = bs.Binner(select="informative", event=False).fit(train, "y")
    model = LogisticRegression().fit(binner.transform(train)[["x"]], train["y"])
    found = bs.validate(train, test, "y", bins=binner.scorecard(model))
    assert (found.event, list(found)) == (False, ["x"])
    assert_frame_equal(found.table, bs.validate(train, test, "y", "x", bins=binner).table)


@pytest.mark.parametrize("kind", ["two", "many", "continuous"])
def test_the_report_leads_with_a_moved_target(kind):
    def findings(test):
        return bs.report(table(21, slope(0.5), kind), "y", test=test, sections="findings").findings

    moved = findings(table(22, slope(1.5), kind, level=1))
    assert "in the test rows, against" in moved[0]
    assert any("“x” has changed" in finding for finding in moved)
    same = " ".join(findings(table(23, slope(0.5), kind)))
    assert "against" not in same
    assert "bear out the effect of “x”" in same
