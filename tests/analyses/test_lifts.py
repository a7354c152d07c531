"""`lifts`: pairs of levels, against plain counting and Fisher's test."""

import itertools

import numpy as np
import polars as pl
import pytest
from scipy import stats

import binsift as bs
from tests.helpers import gaps, letters, noise

EVERY = {"min_lift": 0, "min_count": 0, "max_p": 1}


def test_adult(adult):
    result = bs.lifts(adult)
    table = result.table
    assert table.columns == [
        "feature_a",
        "level_a",
        "feature_b",
        "level_b",
        "count",
        "lift",
        "p_value",
    ]
    (own,) = table.filter(level_a="5th-6th", level_b="Mexico").rows()
    assert own[:6] == (
        "education",
        "5th-6th",
        "native-country",
        "Mexico",
        148,
        pytest.approx(22.51, abs=0.005),
    )
    assert table["lift"].is_sorted(descending=True)
    limits = (pl.col("lift") >= 1.2) & (pl.col("count") >= 10) & (pl.col("p_value") <= 0.05)
    every = bs.lifts(adult, **EVERY).table
    assert every.height == result.n_tests
    assert every.filter(limits).equals(table)
    assert result.highlights.height == 35


def test_every_pair_equals_plain_counting_and_fishers_test():
    rng = np.random.default_rng(0)
    a, z = rng.integers(4, size=600), rng.normal(size=600)
    frame = pl.DataFrame({"a": letters(a), "b": letters((a + z).round() % 3), "c": z > 1})
    raw = bs.lifts(frame, correction="none", **EVERY)
    found = {own[:4]: own[4:] for own in raw.table.rows()}
    text = frame.cast(pl.String)
    for first, second in itertools.combinations(text, 2):
        for one, other in itertools.product(first.unique(), second.unique()):
            x, y = (first == one).to_numpy(), (second == other).to_numpy()
            cells = [[np.sum(x & y), np.sum(x & ~y)], [np.sum(~x & y), np.sum(~x & ~y)]]
            expected = (
                cells[0][0],
                np.mean(x & y) / x.mean() / y.mean(),
                stats.fisher_exact(cells, "greater").pvalue,
            )
            assert found.pop((first.name, one, second.name, other)) == pytest.approx(expected)
    assert not found
    corrected = bs.lifts(frame, **EVERY).table["p_value"]
    assert corrected.to_list() == pytest.approx((raw.table["p_value"] * raw.n_tests).clip(0, 1))


@pytest.mark.parametrize("quantiles", [2, 5, 8])
def test_numbers_are_cut_evenly_among_the_rows_that_have_one(quantiles):
    x = np.random.default_rng(0).lognormal(size=8000)
    frame = gaps(pl.DataFrame({"x": x, "y": -x}), "x", "y", where=np.arange(8000) < 4000)
    assert (
        bs.lifts(frame, quantiles=quantiles).table["count"].to_list()
        == [4000 // quantiles] * quantiles
    )


def test_a_rare_value_of_a_number_keeps_its_bin():
    x = np.arange(1000) >= 50
    table = bs.lifts(pl.DataFrame({"x": x * 1, "y": x})).table
    assert table.rows()[0][:6] == ("x", "(-inf, 0]", "y", "false", 50, 20)


@pytest.mark.calibration
def test_noise_rarely_gives_a_pair():
    tables = (noise(np.random.default_rng(seed), 1000, 12) for seed in range(100))
    assert sum(bs.lifts(frame).table.height > 0 for frame in tables) <= 8


@pytest.mark.parametrize("share", [0.02, 0.5, 0.9])
def test_columns_that_are_missing_together_give_no_pair(share):
    rng = np.random.default_rng(1)
    frame = noise(rng, 20_000, 3)
    assert bs.lifts(gaps(frame, *frame.columns, where=rng.random(20_000) < share)).table.is_empty()


def test_being_missing_can_go_with_a_level(titanic):
    table = bs.lifts(titanic, ["class", "deck"]).table
    assert table.filter(level_b="(missing)").rows()[0][:5] == (
        "class",
        "Third",
        "deck",
        "(missing)",
        479,
    )


def test_p_values_hold_in_a_huge_table():
    counts = [10**10 + 150_000, 10**10 - 150_000, 10**10 - 150_000, 10**10 + 150_000]
    frame = pl.DataFrame({"a": list("xxyy"), "b": list("uvuv"), "n": counts})
    table = bs.lifts(frame, frequency="n", min_lift=1, correction="none").table
    assert table["p_value"].to_list() == pytest.approx([stats.norm.sf(3)] * 2, rel=1e-3)


def test_more_rows_than_the_exact_test_could_take():
    size, excess = 2**40, 3 * 2**19
    times = [size + excess, size - excess, size - excess, size + excess]
    frame = pl.DataFrame({"a": [*"xxyy"], "b": [*"uvuv"], "n": times})
    table = bs.lifts(frame, frequency="n", min_lift=1, correction="none").table
    assert table["p_value"].to_list() == pytest.approx([stats.norm.sf(3)] * 2, rel=1e-3)


@pytest.mark.parametrize("rows", [300, 90_000, 40_000_000])
def test_p_values_far_into_both_tails(rows):
    for excess in np.round(np.array([-3, -0.1, 0, 0.3, 3]) * rows**0.5):
        times = np.array([1, 2, 4, 8]) * rows // 15 + np.array([1, -1, -1, 1]) * np.clip(
            excess, -rows // 20, rows // 20
        )
        frame = pl.DataFrame({"a": [*"xxyy"], "b": [*"uvuv"], "n": times})
        table = bs.lifts(frame, frequency="n", correction="none", **EVERY).table
        found = table.filter(level_a="x", level_b="u")["p_value"].item()
        expected = stats.hypergeom.sf(times[0] - 1, times.sum(), times[:2].sum(), times[::2].sum())
        assert found == pytest.approx(expected, rel=1e-6, abs=0)
