"""Small levels, tiny bins and columns of few values neither hide an effect nor fake one."""

import numpy as np
import polars as pl
import pytest

import binsift as bs
from tests.helpers import letters, logistic, make_target, noise

KINDS = ["two", "many", "continuous"]


@pytest.mark.parametrize("kind", KINDS)
def test_mistyped_levels_cost_little(kind):
    rng = np.random.default_rng(0)
    level = rng.integers(2, size=2500)
    y = make_target(rng, 0.45 * level, kind)
    frame = pl.DataFrame({"clean": letters(level), "typos": letters(np.r_[2:19, level[17:]])})
    result = bs.screen(frame, y)
    assert result["typos"].n_bins == 19
    assert result["typos"].score < result["clean"].score + 30 < -6


@pytest.mark.parametrize("ordered", [False, True])
def test_the_score_is_the_better_of_grouped_and_ungrouped(ordered):
    rng = np.random.default_rng(1)
    level = rng.integers(18, size=60_000)
    names = letters(level).cast(pl.Enum(letters(range(18))) if ordered else pl.String)
    frame = pl.DataFrame({"x": names, "y": 0.085 * (level < 9) + rng.normal(size=len(level))})
    kept, grouped = (bs.target_summary(frame, "y", "x", group_levels=own) for own in (False, True))
    assert (kept.n_bins, grouped.n_bins) == (18, 2)
    assert kept.score == grouped.score < -6 < kept.delta_aic
    assert bs.best_subsets(frame, "y").ranking["informative"][0]


@pytest.mark.parametrize("classes", [12, 80])
def test_a_few_missing_values_hardly_move_the_score(classes):
    rng = np.random.default_rng(classes)
    y = rng.integers(classes, size=6000)
    x = rng.normal(size=len(y)) + (y % 2)
    frame = pl.DataFrame({"whole": x, "holed": np.r_[np.nan, np.nan, x[2:]]})
    result = bs.screen(frame, y, task="classification")
    assert result["holed"].score == pytest.approx(result["whole"].score, abs=6)
    assert result["holed"].delta_aic > result["whole"].delta_aic + classes


@pytest.mark.calibration
@pytest.mark.parametrize("values", [3, 5, 8])
@pytest.mark.parametrize("kind", ["two", "continuous"])
def test_one_step_among_few_values_gives_two_bins(values, kind):
    rng = np.random.default_rng(values)
    columns = rng.integers(values, size=(60, 3000))
    frames = (pl.DataFrame({"x": x, "y": make_target(rng, 0.6 * (x > 1), kind)}) for x in columns)
    assert np.mean([bs.target_summary(own, "y", "x").intervals == [1] for own in frames]) >= 0.88


def test_few_values_that_zigzag_keep_their_bins_and_their_evidence():
    x = np.repeat(range(6), 200)
    y = np.tile(np.arange(200), 6) < np.where(x % 2, 114, 86)
    summary = bs.target_summary(pl.DataFrame({"x": x, "y": y}), "y", "x")
    assert (summary.n_bins, summary.informative) == (6, True)
    assert summary.score == summary.delta_aic


def test_many_columns_come_with_the_number_that_chance_passes():
    rng = np.random.default_rng(2)
    result = bs.screen(noise(rng, 400, 2000), rng.random(400) < 0.3)
    assert "2,000 columns, up to about 10 would" in result.notes[0]
    assert result.ranking["informative"].sum() <= 10
    assert result.to_dict()["notes"] == result.notes


def test_a_stray_class_is_named():
    rng = np.random.default_rng(3)
    x = rng.normal(size=500)
    frame = pl.DataFrame({"x": x, "y": np.r_[9, 1 + logistic(rng, x[1:])]})
    expected = ["'y' has a class of under 5 rows, perhaps by mistake: '9' (1)."]
    assert bs.screen(frame, "y").notes == bs.Binner().fit(frame, "y").notes_ == expected
    assert bs.screen(frame.cast({"y": pl.String}), "y").notes == expected
    assert not bs.screen(frame[1:], "y").notes
