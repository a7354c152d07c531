"""What each option does."""

import datetime as dt
import math
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import binsift as bs
from tests.helpers import (
    assert_expr_matches_table,
    assert_standard,
    bin_numbers,
    naive_criterion,
    two,
)


@pytest.fixture(scope="module")
def slope():
    rng = np.random.default_rng(0)
    x = rng.normal(size=20_000)
    return pl.DataFrame({"x": x, "y": x + rng.normal(size=len(x))})


@pytest.mark.parametrize(
    ("values", "task", "event"),
    [
        ([True, True, False], "classification", True),
        ([0.5, 7.5, 7.5], "classification", 7.5),
        (["no", "no", "yes"], "classification", "yes"),
        (["no", "yes", "yes"], "classification", "yes"),
        (["b", "a"], "classification", "b"),
        ([dt.time(9), dt.time(8)], "classification", dt.time(9)),
        (list(range(10)), "classification", None),
        ([1.0, 2.0, 3.0], "classification", None),
        ([Decimal(10**28), Decimal(1), Decimal(2)], "classification", None),
        (list(range(11)), "regression", None),
        ([1.0, 2.0, 3.5], "regression", None),
        ([Decimal("1.5"), Decimal(2), Decimal(3)], "regression", None),
    ],
)
def test_task_and_event(convert, values, task, event):
    result = bs.screen(convert(pl.DataFrame({"x": 1, "y": values * 5})), "y")
    assert (result.task, result.event) == (task, event)
    if task == "regression":
        assert result["x"].table["target_mean"][0] == pytest.approx(float(np.mean(values)))


def test_event_and_task_can_be_overridden():
    flipped = bs.target_summary(two(1, 2), "y", "x", event=0)
    assert flipped.table["event_rate"].to_list() == pytest.approx([0.8, 0.2])
    as_number = bs.target_summary(two(1, 2), "y", "x", task="regression")
    assert as_number.table["target_mean"].to_list() == pytest.approx([0.2, 0.8])


@pytest.mark.parametrize("source", [pl.col("y"), pl.nth(1), pl.col("^y$"), pl.exclude("x")])
def test_the_sources_of_a_target_expression_are_left_out(convert, source):
    result = bs.screen(convert(two(1, 2)), source > 0)
    assert list(result) == ["x"]
    assert_standard(result["x"])


def test_a_target_can_be_selected_by_type():
    frame = two(1, 2).cast({"y": pl.Boolean})
    for data in (frame, frame.lazy()):
        assert_standard(bs.screen(data, pl.col(pl.Boolean))["x"])


def test_columns_and_exclude(convert):
    frame = convert(two(1, 2).with_columns(a=1, b=1, w=1))
    assert set(bs.screen(frame, "y", exclude="a", weights="w")) == {"x", "b"}
    result = bs.screen(frame, "y", ["b", "y"])
    assert list(result) == ["b"]
    assert result.skipped.rows() == [("y", "it is used as target")]
    assert bs.screen(frame, "y", []).ranking.is_empty()


def test_a_lazy_frame_computes_only_what_is_needed():
    frame = two(1, 2).lazy().with_columns(bad=pl.format("a{}", "x").cast(pl.Int8))
    assert_standard(bs.target_summary(frame, "y", "x"))


def test_limits_on_bins(slope):
    assert bs.target_summary(slope, "y", "x", max_bins=4).n_bins == 4
    assert bs.target_summary(slope, "y", "x", max_candidates=3).n_bins == 4
    assert bs.target_summary(slope, "y", "x", min_bin_size=0.2).table["count"].min() >= 4000
    assert (
        bs.target_summary(slope, "y", "x", criterion="aic", max_bins=None, search_cost=False).n_bins
        > 20
    )


def test_the_note_says_when_the_size_limit_prevented_a_split():
    x = np.where(np.arange(1000) < 30, np.arange(1000), np.nan)
    summary = bs.target_summary(pl.DataFrame({"x": x, "y": x < 15}), "y", "x", min_bin_size=0.05)
    assert "min_bin_size prevented a split" in summary.note


@pytest.mark.parametrize(("rows", "tolerance"), [(200, 1e-12), (20_000, 2e-3)])
def test_computed_cuts_divide_the_rows_as_numpys_do(slope, rows, tolerance):
    frame = slope.head(rows).with_columns(whole=(pl.col("x") * 20).cast(pl.Int16))
    for name in ("x", "whole"):
        x = frame[name].to_numpy()
        deciles = bs.target_summary(frame, "y", name, bins=bs.quantiles(10))
        below = [
            (x[:, None] <= own).mean(0)
            for own in (deciles.intervals, np.quantile(x, np.arange(1, 10) / 10))
        ]
        assert below[0] == pytest.approx(below[1], abs=tolerance)
        equal = bs.target_summary(frame, "y", name, bins=7)
        assert equal.intervals == pytest.approx(np.linspace(x.min(), x.max(), 8)[1:-1])
        assert_expr_matches_table(equal, frame)


@pytest.mark.parametrize(
    ("a", "b", "cut"),
    [
        (1, 2, 1.5),
        (1, 2, np.int8(1)),
        (Decimal("0.29"), Decimal("0.30"), 0.29),
        (dt.date(2020, 1, 1), dt.date(2020, 1, 2), dt.date(2020, 1, 1)),
        (dt.datetime(2020, 1, 1), dt.datetime(2020, 1, 1, 1), dt.date(2020, 1, 1)),
        (dt.datetime(2020, 1, 1), dt.datetime(2020, 1, 1, 1), pd.Timestamp("2020-01-01")),
        (dt.datetime(2020, 1, 1), dt.datetime(2020, 1, 1, 1), np.datetime64("2020-01-01")),
        (dt.timedelta(1), dt.timedelta(2), dt.timedelta(1)),
    ],
)
def test_given_cuts_close_bins_on_the_right(a, b, cut):
    summary = bs.target_summary(two(a, b), "y", "x", bins=[-math.inf, cut, math.inf])
    assert_standard(summary)
    assert_expr_matches_table(summary, two(a, b))


def test_empty_bins_are_shown_and_cost_nothing():
    frame = two(1, 2, pl.UInt8)
    summary = bs.target_summary(frame, "y", "x", bins=[-1e30, 1, 1000])
    assert summary.table["count"].to_list() == [0, 50, 50, 0]
    assert summary.table.row(0)[3:] == (None, 0, 0)
    assert summary.delta_aic == pytest.approx(-36.548951, abs=1e-6)
    assert_expr_matches_table(summary, frame)


@pytest.mark.parametrize("rule", ["quantile", "equal_width", "fd", 3, [-100, 0.5], bs.quantiles(5)])
def test_target_bins(slope, rule):
    frame = slope.head(500)
    y = frame["y"].to_numpy()
    edges = {
        "quantile": np.quantile(y, [0.25, 0.5, 0.75]),
        "equal_width": np.histogram_bin_edges(y, 4)[1:-1],
        "fd": np.histogram_bin_edges(y, "fd")[1:-1],
        "3": np.histogram_bin_edges(y, 3)[1:-1],
        "[-100, 0.5]": [0.5],
    }.get(str(rule), np.quantile(y, [0.2, 0.4, 0.6, 0.8]))
    summary = bs.target_summary(frame, "y", "x", bins=[0], target_bins=rule)
    sizes = np.unique(np.searchsorted(edges, y), return_counts=True)[1]
    assert summary.counts.drop("y").sum_horizontal().to_list() == sizes.tolist()


@pytest.mark.parametrize("kind", ["two", "many", "continuous"])
@pytest.mark.parametrize("levels", [30, 3000])
def test_levels_are_grouped_and_charged(kind, levels):
    rng = np.random.default_rng(1)
    codes = rng.integers(levels, size=200 * levels)
    y = 2 * (codes % 3) + rng.normal(size=len(codes))
    y = {"two": y > 2, "many": np.digitize(y, [1, 3]), "continuous": y}[kind]
    frame = pl.DataFrame({"x": codes, "y": y})
    summary = bs.target_summary(frame, "y", "x", nominal="x")
    groups = summary.bins.levels
    assert all(np.bincount(np.array(g) % 3).max() > 0.9 * len(g) for g in groups if len(g) > 50)
    assert levels > 30 or all(len({level % 3 for level in group}) == 1 for group in groups)
    assert 3 <= len(groups) <= 5

    k, sizes = len(groups), sum(math.lgamma(len(group) + 1) for group in groups)
    ways = math.lgamma(levels + 1) - sizes + math.log(math.comb(levels - 1, k - 1))
    guarded = naive_criterion(
        bin_numbers(summary, frame),
        y,
        classes=kind != "continuous",
        criterion=summary.criterion,
        guard="table",
    )
    apart = bs.target_summary(frame, "y", "x", nominal="x", max_bins=None).score
    grouped = guarded + 2 * (ways - math.lgamma(k + 1))
    assert summary.score == pytest.approx(min(grouped, apart), rel=1e-9)


def test_few_levels_are_grouped_only_on_request():
    frame = two("a", "b").with_columns(pl.col("x") + (pl.int_range(100) % 2).cast(pl.String))
    assert bs.target_summary(frame, "y", "x").bins.labels == ["a0", "a1", "b0", "b1"]
    grouped = bs.target_summary(frame, "y", "x", group_levels=True)
    assert grouped.bins.labels == ["a0, a1", "b0, b1"]
    assert_standard(grouped)


@pytest.mark.parametrize("n_jobs", [1, 4])
def test_frequent_levels_survive_among_a_million_rare_ones(n_jobs):
    # 1,000,000 / 65,536 is between 15 and 16.
    x = np.concatenate([np.repeat([-1, -2, -3], [16, 15, 5000]), np.arange(1_000_000 - 5031)])
    np.random.default_rng(2).shuffle(x)
    frame = pl.DataFrame({"x": pl.Series(x).cast(pl.String), "y": x % 2})
    table = bs.target_summary(frame, "y", "x", n_jobs=n_jobs).table
    assert table["bin", "count"].rows() == [("-1", 16), ("-3", 5000), ("(other)", 994_984)]


@pytest.mark.parametrize(
    "order", [list("daecfbhg"), [4, 1, 5, 3, 6, 2, 8, 7], [0.5, 0.0, *range(1, 7)]]
)
def test_ordered_levels_merge_only_with_neighbours(order):
    y = np.concatenate([np.arange(50) < events for events in (40, 40, 40, 10, 10, 10, 40, 40)])
    frame = pl.DataFrame({"x": np.repeat(order, 50), "y": y})
    summary = bs.target_summary(frame, "y", "x", ordinal={"x": order}, group_levels=True)
    assert summary.bins.levels == [order[:3], order[3:6], order[6:]]
    assert summary.score == pytest.approx(summary.delta_aic + 2 * math.log(math.comb(7, 2)))
    assert summary.trend == "valley"
    assert_expr_matches_table(summary, frame)


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_weights_scale_the_gain(task):
    frame, w = two(1, 2), np.random.default_rng(3).integers(1, 4, 100)
    x, y = frame["x"].to_numpy(), frame["y"].to_numpy()
    summary = bs.target_summary(frame, "y", "x", weights=w, task=task, criterion="aic")
    classes = task == "classification"
    repeated = naive_criterion(np.repeat(x, w), np.repeat(y, w), classes=classes, criterion="aic")
    d = y - np.average(y, weights=w)
    factor = np.sum(w * d**2) / np.sum(w**2 * d**2)
    assert summary.delta_aic == pytest.approx(2 + factor * (repeated - 2))
    rates = [np.average(y[x == value], weights=w[x == value]) for value in (1, 2)]
    assert summary.table[:, 3].to_list() == pytest.approx(rates)
    assert summary.table["count"].to_list() == [50, 50]


def test_rows_of_no_weight_are_dropped():
    frame = pl.concat([two(1, 2).with_columns(w=1), two(3, 4).with_columns(w=0)])
    summary = bs.target_summary(frame, "y", "x", weights="w")
    assert_standard(summary)
    assert summary.n_dropped == 100


@pytest.mark.parametrize("listed", [0.0, -0.0])
def test_ordinal_takes_either_zero_for_the_other(listed):
    frame = pl.DataFrame({"x": [0.0, -0.0, 1.0, None] * 10, "y": [0, 0, 1, 1] * 10})
    summary = bs.target_summary(frame, "y", "x", ordinal={"x": [1.0, listed]})
    assert summary.table["count"].to_list() == [10, 20, 10]
