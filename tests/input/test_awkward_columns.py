"""Awkward values and names: constants, gaps, outliers, identifiers and copies of the target."""

import math

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import binsift as bs
from tests.helpers import Y, assert_expr_matches_table, assert_standard, two


@pytest.mark.parametrize(
    "frame",
    [
        two(-0.0, 0.0),
        two(7, 7),
        two("a", "a"),
        two(None, None),
        two(None, None, pl.String),
        two(None, None, pl.Boolean),
        two(math.nan, None),
    ],
)
def test_a_column_without_variation(convert, frame):
    result = bs.screen(convert(frame.with_columns(real=pl.int_range(100))), "y")
    assert list(result) == ["real", "x"]
    assert (result["x"].n_bins, result["x"].score) == (1, 0)
    assert "constant" in result["x"].note
    assert_expr_matches_table(result["x"], frame)


@pytest.mark.parametrize(("a", "b"), [(1.0, math.nan), (1, None), (True, None), ("a", None)])
def test_missing_is_a_bin(convert, a, b):
    summary = bs.target_summary(convert(two(a, b)), "y", "x")
    assert_standard(summary)
    assert (summary.bins.labels[1], summary.missing_share, summary.note) == ("(missing)", 0.5, None)
    assert_expr_matches_table(summary, two(a, b))


@pytest.mark.parametrize(
    ("bulk", "stray"),
    [
        (lambda u: u, [1e15]),
        (lambda u: 1.7e9 + 86_400 * u, [-999.0] * 30),
        (lambda u: 1.7e9 + u, [2e9] * 30),
    ],
)
@pytest.mark.parametrize("rows", [1000, 50_000])
def test_stray_values_leave_the_bulk_alone(bulk, stray, rows):
    rng = np.random.default_rng(0)
    u = rng.random(rows)
    y = rng.random(rows) < np.where((u > 0.3) & (u < 0.7), 0.9, 0.1)
    clean = pl.DataFrame({"x": bulk(u), "y": y})
    dirty = pl.concat([clean, pl.DataFrame({"x": stray, "y": False})])
    for frame in (clean, dirty):
        cuts = bs.target_summary(frame, "y", "x").intervals
        ranks = [np.mean(bulk(u) <= cut) for cut in cuts]
        for truth in (0.3, 0.7):
            assert min(abs(rank - np.mean(u <= truth)) for rank in ranks) < 2 / 256


def test_levels_spelled_like_special_bins_or_the_target():
    rare = [f"rare {number}" for number in range(30)]
    x = ["(missing)", "(other)", "(unseen)", '"(other)"', "y", "", None] * 20 + rare
    frame = pl.DataFrame({"x": x, "y": np.arange(len(x)) % 2})
    summary = bs.target_summary(frame, "y", "x")
    assert summary.table["count"].to_list() == [20] * 6 + [30, 20]
    assert summary.bins.labels[-2:] == ["(other)", "(missing)"]
    assert summary.counts.columns == ["y (class)", *summary.bins.labels]
    assert_expr_matches_table(summary, frame)


@pytest.mark.parametrize("name", ["*", "^a$", "a b", "年齢", ""])
def test_odd_names(convert, name):
    frame = pl.DataFrame({name: two(1, 2)["x"], "a": 0, "^y$": Y})
    summary = bs.screen(convert(frame), "^y$")[name]
    assert_standard(summary)
    assert_expr_matches_table(summary, frame)
    assert frame.select(summary.bins.expr("woe")).columns == [name]


def test_integer_names():
    result = bs.screen(pd.DataFrame(two(1, 2).to_numpy()), 1, columns=[0])
    assert_standard(result[0])


def test_duplicate_names():
    with pytest.raises(bs.DataError, match="named 'x'"):
        bs.screen(pd.DataFrame([[1, 2, 3]], columns=["x", "x", "y"]), "y")
    with pytest.raises(bs.DataError, match="named 'x'"):
        bs.screen(pa.table([[1], [2], [3]], names=["x", "x", "y"]), "y")


@pytest.mark.parametrize("index", [np.random.default_rng(0).permutation(100), [7] * 100])
def test_pandas_rows_match_by_position(index):
    frame = two(1, 2).to_pandas().set_axis(index)
    assert_standard(bs.target_summary(frame, "y", "x"))
    assert_standard(bs.target_summary(frame, pd.Series(Y), "x"))
    assert_standard(bs.target_summary(frame, pl.col("y") > 0, "x"))


@pytest.mark.parametrize("dtype", [pl.Int64, pl.Float64, pl.Boolean, pl.String])
def test_rows_without_a_target_are_dropped(convert, dtype):
    extra = pl.DataFrame({"x": range(20), "y": pl.Series([None] * 20, dtype=pl.Int64)})
    frame = pl.concat([extra, two(1, 2)]).with_columns(pl.col("y").cast(dtype))
    summary = bs.target_summary(convert(frame), "y", "x")
    assert_standard(summary)
    assert (summary.n_effective, summary.n_dropped, summary.intervals) == (100, 20, [1])


def test_a_copy_of_the_target_is_a_likely_leak():
    frame = two(1, 2).with_columns(y=pl.col("x") == 2, other=pl.Series(Y))
    result = bs.screen(frame, "y")
    assert list(result) == ["x", "other"]
    assert "likely leak" in result["x"].note
    assert result["other"].note is None
    assert result["x"].score == pytest.approx(2 - 200 * math.log(2))
    assert result["x"].table["woe"].to_list() == pytest.approx([math.log(101), -math.log(101)])


@pytest.mark.parametrize("rows", [15, 500, 300_000])
def test_identifiers_are_not_informative(rows):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({"number": rng.permutation(rows), "y": rng.normal(size=rows)})
    result = bs.screen(frame.with_columns(text=pl.format("id{}", "number")), "y")
    assert not result.ranking["informative"].any()
    assert rows < 500 or result.ranking["note"].str.contains("identifier").all()


@pytest.mark.parametrize("weight", [0.01, 0.25, 1000, 1e-310, 1e200])
def test_equal_weights_change_nothing(weight):
    summary = bs.target_summary(two(1, 2).with_columns(w=weight), "y", "x", weights="w")
    assert_standard(summary)
    assert summary.score == pytest.approx(-36.548951, abs=1e-6)


@pytest.mark.parametrize("container", [list, lambda values: np.array(values, dtype=object)])
def test_nan_among_the_labels_of_a_listed_target_is_missing(container):
    result = bs.screen(two(1, 2), container(["a", "b", None, math.nan] * 25))
    assert (result.event, result.n_dropped) == ("b", 50)


def test_an_outlier_in_the_target_leaves_other_bins_precise():
    y = np.r_[np.random.default_rng(0).normal(1e6, 0.1, 19_999), 1e15]
    frame = pl.DataFrame({"x": np.repeat(["a", "b"], 10_000), "y": y})
    stats = bs.target_summary(frame, "y", "x").bin_stats
    assert stats.row(0)[2:] == pytest.approx((y[:10_000].mean(), y[:10_000].std()), rel=1e-9)
