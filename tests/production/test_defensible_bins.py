"""Bins for production: neighbours that differ, outputs that hold on new rows, and safe cuts."""

from itertools import pairwise

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from polars.testing import assert_frame_equal
from scipy import stats

import binsift as bs
from tests.helpers import bin_numbers, letters, logistic, make_target, noise, streamed


def graded(seed, rows):
    rng = np.random.default_rng(seed)
    x, level = rng.normal(size=rows), rng.integers(12, size=rows)
    frame = pl.DataFrame({"x": x, "level": letters(level), "rank": rng.integers(8, size=rows)})
    return frame.with_columns(y=logistic(rng, x + level / 8 + frame["rank"].to_numpy() / 9 - 2))


@pytest.mark.parametrize("rows", [600, 20_000])
@pytest.mark.parametrize(
    "options",
    [
        {"preset": "scorecard"},
        {"preset": "scorecard", "max_pvalue": 0.001},
        {"search_cost": False, "max_pvalue": 0.01, "group_levels": False, "min_bin_size": 30},
    ],
    ids=str,
)
def test_neighbours_differ_by_pearsons_test(rows, options):
    binner = bs.Binner(**options).fit(graded(rows, rows), "y")
    assert len(binner.bins_["x"]) > 1
    for bins in binner.bins_.values():
        table = bins.table if bins.cuts else bins.table.sort("event_rate")
        events = (table["count"] * table["event_rate"]).round()
        for pair in pairwise(zip(events, table["count"] - events, strict=True)):
            pvalue = stats.chi2_contingency(pair, correction=False).pvalue
            assert pvalue <= options.get("max_pvalue", 0.05)


def test_max_pvalue_can_be_lifted_and_is_named_in_a_conflict():
    frame = graded(0, 1000)
    strict, free = (
        bs.target_summary(frame, "y", "x", preset="scorecard", max_pvalue=p) for p in (None, 1)
    )
    assert strict.n_bins < free.n_bins
    with pytest.raises(bs.ConstraintError, match=r"'x' can meet max_pvalue=1e-09 and min_bins=8"):
        bs.target_summary(frame, "y", "x", max_pvalue=1e-9, min_bins=8)
    with pytest.raises(bs.OptionError, match="max_pvalue must be a number above 0"):
        bs.screen(frame, "y", max_pvalue=0)


@pytest.mark.parametrize("rows", [800, 20_000])
def test_the_preset_gives_noise_levels_no_information_value(rows):
    rng = np.random.default_rng(rows)
    frame = pl.DataFrame({str(n): letters(rng.integers(n, size=rows)) for n in range(15, 400, 12)})
    binner = bs.Binner(preset="scorecard", select=0.02).fit(frame, rng.random(rows) < 0.2)
    assert not binner.selected_
    assert (binner.overview()["iv"] == 0).mean() >= 0.95


@pytest.mark.calibration
def test_a_float_select_keeps_weak_columns_of_a_small_table_and_few_others():
    rng = np.random.default_rng(1)
    y = rng.random(1000) < 0.3
    weak = {f"weak {i}": rng.normal(size=1000) + 0.3 * y for i in range(40)}
    frame = noise(rng, 1000, 120).with_columns(**weak)
    kept = bs.Binner(preset="scorecard", select=0.02).fit(frame, y).selected_
    true = sum(name in weak for name in kept)
    assert true >= 36
    assert len(kept) - true <= 12
    assert len(bs.Binner(preset="scorecard", select="informative").fit(frame, y).selected_) < 25


@pytest.mark.sweep
@pytest.mark.parametrize("options", [{}, {"preset": "scorecard"}, {"monotonic": "either"}], ids=str)
def test_informative_means_the_same_in_screen_and_binner(options):
    rng = np.random.default_rng(2)
    y = rng.random(1500) < 0.3
    shifted = {f"x{i}": rng.normal(size=1500) + i / 100 * y for i in range(40)}
    frame = pl.DataFrame(shifted | {f"l{n}": letters((2 * x).round()) for n, x in shifted.items()})
    kept = set(bs.Binner(select="informative", **options).fit(frame, y).selected_)
    assert 10 < len(kept) < 70
    for more in ({}, {"search_cost": "auto", "group_levels": True}):
        ranking = bs.screen(frame, y, max_bins=10, **options, **more).ranking
        assert set(ranking.filter("informative")["feature"]) == kept


@pytest.mark.parametrize("x", [np.arange(900) / 7, letters(np.arange(900) // 100)], ids=type)
def test_a_leak_is_called_one_under_the_preset(x):
    frame = pl.DataFrame({"x": x, "y": np.arange(900) >= 600})
    assert "leak" in bs.target_summary(frame, "y", "x", preset="scorecard").note


def many_levels(kind, levels, rows, seed):
    effect, rng = np.random.default_rng(0).normal(size=levels), np.random.default_rng(seed)
    level = rng.integers(levels, size=rows)
    return pl.DataFrame({"x": letters(level), "y": make_target(rng, 0.35 * effect[level], kind)})


@pytest.mark.parametrize(("levels", "rows"), [(150, 4000), (2000, 40_000)])
@pytest.mark.parametrize("kind", ["two", "many", "continuous"])
def test_grouped_levels_put_out_what_new_rows_show(kind, levels, rows):
    train, test = many_levels(kind, levels, rows, 1), many_levels(kind, levels, 100_000, 2)
    binner = bs.Binner(output="mean").fit(train, "y")
    name, observed = {
        "two": ("x", "event_rate"),
        "many": ("x_3", "share_3"),
        "continuous": ("x", "target_mean"),
    }[kind]
    shrunk = "shrunk_" + observed.removeprefix("event_").removeprefix("target_")
    table, output = binner.summary(), binner.transform(test)[name]
    assert set(output) - set(table[shrunk]) <= {*binner.bins_["x"].statistics.overall}
    assert table[shrunk].std() < 0.9 * table[observed].std()
    y = test["y"] == 3 if kind == "many" else test["y"]
    assert np.polyfit(output, y.cast(float), 1)[0] == pytest.approx(1, abs=0.25)
    loaded = bs.Binner.from_json(binner.to_json())
    assert_frame_equal(loaded.transform(test.lazy()).collect(), binner.transform(test))


def test_fit_transform_cross_fits_only_many_small_levels():
    rng = np.random.default_rng(3)
    frame = many_levels("two", 600, 12_000, 1).hstack(noise(rng, 12_000, 3))
    X, y = frame.drop("y"), frame["y"]
    binner = bs.Binner()
    crossed, own = binner.fit_transform(X, y), binner.transform(X)
    assert_frame_equal(crossed.drop("x"), own.drop("x"))
    new = many_levels("two", 600, 50_000, 2).hstack(noise(rng, 50_000, 3))
    honest = np.corrcoef(binner.transform(new)["x"], new["y"])[0, 1]
    assert np.corrcoef(crossed["x"], y)[0, 1] == pytest.approx(honest, abs=0.04)
    assert np.corrcoef(own["x"], y)[0, 1] < honest - 0.08
    model = sm.Logit(y.to_numpy(), sm.add_constant(crossed["x"].to_pandas())).fit(disp=0)
    assert list(binner.scorecard(model).bins_) == ["x"]


def test_a_pure_bin_is_padded_in_proportion_and_keeps_to_the_trend():
    x = np.repeat([0, 1, 2], [3000, 3000, 12])
    y = np.r_[np.arange(3000) < 200, np.arange(3000) < 10, np.zeros(12, bool)]
    frame = pl.DataFrame({"x": x, "y": y})
    woe = bs.target_summary(frame, "y", "x", bins=[0, 1]).table["woe"]
    assert woe[2] == pytest.approx(np.log((12 / 5802 + 0.5 / 210) / (0.5 / 210)))
    for event, trend in ((True, "decreasing"), (False, "increasing")):
        options = {"event": event, "monotonic": trend, "min_bins": 3}
        assert (
            bs.target_summary(frame, "y", "x", **options)
            .table["woe"]
            .is_sorted(descending=not event)
        )


@pytest.mark.parametrize(
    ("event", "other"), [("YES", "no"), ("y", "n"), ("True", "False"), ("Bad", "Good")]
)
@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical], ids=str)
def test_words_tell_the_event(event, other, dtype):
    frame = pl.DataFrame(
        {"x": range(100), "y": pl.Series([event] * 80 + [other] * 20, dtype=dtype)}
    )
    assert bs.screen(frame, "y").event == bs.Binner().fit(frame, "y").event_ == event
    assert bs.screen(frame, "y", event=other).event == other
    assert frame.select(bs.expr.bin("x", "y", "mean"))["x"][0] == 1


@pytest.mark.parametrize(("decimals", "rows"), [(1, 3000), (2, 3000), (3, 200_000), (5, 200_000)])
def test_rows_keep_their_bins_through_float32(decimals, rows):
    rng = np.random.default_rng(decimals)
    x = rng.normal(size=rows).round(decimals)
    frame, y = pl.DataFrame({"x": x}), logistic(rng, 2 * x)
    options = {"output": "index"}
    for binner in (
        bs.Binner(**options),
        bs.Binner(bins=bs.quantiles(9), **options),
        bs.Discretizer(**options),
    ):
        expected = binner.fit(frame, y).transform(frame)
        for stored in (single := frame.cast(pl.Float32), single.cast(pl.Float64)):
            assert_frame_equal(binner.transform(stored), expected)


@pytest.mark.parametrize(
    "dtype", [pl.String, pl.Categorical, pl.Enum(["a", "b", "c", "d"])], ids=str
)
def test_listed_levels_without_rows_are_named(dtype):
    frame = pl.DataFrame({"x": pl.Series([*"abc"] * 20, dtype=dtype), "y": [0, 1] * 30})
    bins = (
        bs.Binner(per_column={"x": {"bins": [["a", "d"], ["b", "zz"]]}}).fit(frame, "y").bins_["x"]
    )
    assert bins.note == "bins= lists 'd', 'zz', which no row has"
    assert bs.target_summary(frame, "y", "x", bins=[["a"], ["b"]]).note is None


@pytest.mark.parametrize("rows", [400, 30_000])
def test_quantiles_share_the_weight_and_are_short(rows):
    rng = np.random.default_rng(rows)
    x = rng.normal(size=rows)
    frame = pl.DataFrame({"x": x, "w": 1e6 * np.exp(x), "y": rng.random(rows) < 0.5})
    options = {"bins": bs.quantiles(5), "weights": "w"}
    summary = bs.target_summary(frame, "y", "x", **options)
    assert summary.table["share"].to_list() == pytest.approx([0.2] * 5, abs=12 / rows + 0.001)
    assert summary.intervals == bs.target_summary(streamed(frame), "y", "x", **options).intervals
    assert all(cut == round(cut, 6) for cut in summary.intervals)
    classes = bs.target_summary(frame, "x", "y", target_bins=bs.quantiles(5), weights="w")
    assert classes.counts.drop("x").sum_horizontal().to_list() == pytest.approx(
        (rows * summary.table["share"]).to_list()
    )
    plain, equal = (
        bs.target_summary(frame, "y", "x", bins=bs.quantiles(4), weights=w)
        for w in (None, np.full(rows, 3))
    )
    assert (bin_numbers(plain, frame) == bin_numbers(equal, frame)).all()


@pytest.mark.parametrize("ones", [3, 50, 97])
def test_quantiles_split_a_flag(ones):
    frame = pl.DataFrame({"x": 1 * (np.arange(100) < ones), "y": [0, 1] * 50})
    table = bs.target_summary(frame, "y", "x", bins=bs.quantiles(4)).table
    assert table["count"].to_list() == [100 - ones, ones]
