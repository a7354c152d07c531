"""A wild target value or a heavy tail hides no effect, and a change in spread alone is none."""

import numpy as np
import polars as pl
import pytest

import binsift as bs
from tests.helpers import (
    assert_same,
    bin_numbers,
    letters,
    naive_criterion,
    noise,
    streamed,
)


def table(seed, rows=4000):
    rng = np.random.default_rng(seed)
    x, z, level = rng.normal(size=rows), rng.normal(size=rows), rng.integers(6, size=rows)
    y = 100 + 0.3 * x + 0.4 * (level == 2) + 0.6 * ((x > 0) == (z > 0)) + rng.normal(size=rows)
    return noise(rng, rows, 4).with_columns(x=x, z=z, level=letters(level), y=y)


def mistyped(frame, *values):
    return frame.with_columns(frame["y"].clone().scatter(range(7, 7 + len(values)), values))


def found(result):
    return set(result.ranking.filter("informative")["feature"])


@pytest.mark.parametrize("wild", [[1e5], [-9e9], [1e300], [999_999.0] * 30, [1e4, -1e7]], ids=len)
def test_wild_values_hide_nothing_and_tables_stay_plain(wild):
    clean = table(len(wild))
    frame = mistyped(clean, *wild)
    result = bs.screen(frame, "y")
    assert found(result) == found(bs.screen(clean, "y")) == {"x", "level"}
    assert "heavy tail or a wild value" in result.notes[0]
    assert result.notes[0] in " ".join(repr(result).split())
    assert not bs.screen(clean, "y").notes
    if max(wild) < 1e100:
        summary, y = result["x"], frame["y"].to_numpy()
        bins = bin_numbers(summary, frame)
        means = np.bincount(bins, y) / np.bincount(bins)
        assert summary.table["target_mean"].to_list() == pytest.approx(means)
        textbook = naive_criterion(bins, y, classes=False, criterion="bic")
        assert summary.delta_aic == pytest.approx(textbook)


def test_every_analysis_sees_past_a_wild_value():
    frame = mistyped(table(5), 1e9)
    assert_same(bs.screen(streamed(frame), "y"), bs.screen(frame, "y"))
    assert bs.Binner(select="informative").fit(frame, "y").selected_ == ["x", "level"]
    assert frame.select(bs.expr.score("x", "y")).item() < -6
    assert bs.screen(frame, "y", given="x")["level"].informative
    assert bs.screen(frame, "y", weights=pl.col("flag 1") + 1)["level"].informative
    assert all(
        found(group) >= {"x"}
        for group in map(bs.screen(frame, "y", by="flag 1").__getitem__, (0, 1))
    )
    assert set(next(iter(bs.best_subsets(frame, "y", 2)))) == {"x", "z"}
    pairs = bs.interactions(frame, "y")
    assert pairs.ranking.filter("informative")["first", "second"].rows() == [("x", "z")]
    cells = pairs["x", "z"].table
    assert cells["target_mean"].max() > 1e5
    assert (cells["expected_mean"] * cells["share"]).sum() == pytest.approx(frame["y"].mean())
    for train, test in ((frame, table(6)), (table(6), frame)):
        verdicts = dict(bs.validate(train, test, "y").summary["feature", "verdict"].rows())
        assert (verdicts["x"], verdicts["level"]) == ("stable", "stable")


@pytest.mark.parametrize("zeros", [0, 0.9])
def test_an_effect_on_heavy_tailed_amounts_is_found(zeros):
    rng, passed = np.random.default_rng(1), []
    for _ in range(10):
        x = rng.random(40_000)
        y = rng.pareto(1.1, len(x)) * (rng.random(len(x)) >= zeros) * np.where(x > 0.6, 2, 1)
        passed.append(bs.target_summary(pl.DataFrame({"x": x, "y": y}), "y", "x").informative)
    assert sum(passed) >= 9


@pytest.mark.parametrize("rows", [12, 300, 50_000])
def test_ordinary_targets_are_not_clipped(rows):
    rng = np.random.default_rng(rows)
    rare = (rng.random(rows) < 0.002) | (np.arange(rows) == 0)
    for y in (rng.normal(size=rows), rng.exponential(size=rows), 2.5 * rare):
        assert not bs.screen(noise(rng, rows, 1), y, task="regression").notes


def test_an_effect_on_the_tail_alone_is_not_clipped_away():
    rng = np.random.default_rng(2)
    x = rng.random(150_000)
    y = rng.normal(size=len(x)) + 1000 * (rng.random(len(x)) < np.where(x > 0.5, 0.003, 0.001))
    summary = bs.target_summary(pl.DataFrame({"x": x, "y": y}), "y", "x")
    assert "heavy tail" in summary.notes[0]
    assert summary.informative


def test_the_plain_criterion_clips_nothing():
    result = bs.screen(mistyped(table(0), 1e9), "y", search_cost=False)
    assert not result.notes
    assert result["x"].score == pytest.approx(result["x"].delta_aic)


@pytest.mark.calibration
@pytest.mark.parametrize(
    ("rows", "share", "ratio"), [(200, 0.2, 6), (3000, 0.03, 20), (1000, 0.4, 5)]
)
def test_a_change_in_spread_alone_rarely_passes(rows, share, ratio):
    rng, passed = np.random.default_rng(rows), []
    for _ in range(200):
        x = rng.random(rows)
        frame = pl.DataFrame({"x": x, "flag": x < share, "level": letters((x / share).astype(int))})
        y = rng.normal(size=rows) * np.where(x < share, ratio, 1)
        passed.append(bs.screen(frame, y).ranking.sort("feature")["informative"])
    assert np.mean(passed, axis=0).max() <= 0.015
