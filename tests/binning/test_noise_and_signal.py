"""Noise does not pass, and real effects do."""

import numpy as np
import polars as pl
import pytest

import binsift as bs

LEVELS = pl.Series([f"level {number}" for number in range(20_000)])
TARGETS = {
    "balanced": lambda rng, n: rng.random(n) < 0.5,
    "1% events": lambda rng, n: rng.permutation(n) < n // 100,
    "many classes": lambda rng, n: rng.integers(6, size=n),
    "normal": lambda rng, n: rng.normal(size=n),
    "lognormal": lambda rng, n: rng.lognormal(size=n),
    "mostly zero": lambda rng, n: (rng.random(n) < 0.05) * rng.lognormal(size=n),
}
WEIGHTS = {
    "unweighted": lambda rng, y: None,
    "2% heavy": lambda rng, y: np.where(rng.random(len(y)) < 0.02, 10, 1),
    "lognormal weights": lambda rng, y: rng.lognormal(0, 1.5, len(y)),
    "low values heavy": lambda rng, y: np.where(y <= np.quantile(1.0 * y, 0.25), 50, 1),
    "high values heavy": lambda rng, y: np.where(y > np.quantile(1.0 * y, 0.25), 50, 1),
}
# Rows, and how many columns of each kind: 2,100 in all.
SHAPES = [(500, 100)] * 15 + [(3000, 100)] * 5 + [(20_000, 100)]


@pytest.fixture(scope="module")
def noise():
    rng = np.random.default_rng(0)

    def columns(rows, number):
        return {
            f"numeric {number}": rng.normal(size=rows),
            f"few-level {number}": LEVELS.gather(rng.integers(2 + number % 19, size=rows)),
            f"2000-level {number}": LEVELS.gather(rng.integers(2000, size=rows)),
            f"identifier {number}": LEVELS.gather(rng.permutation(rows)),
        }

    return [
        pl.DataFrame({k: v for number in range(count) for k, v in columns(rows, number).items()})
        for rows, count in SHAPES
    ]


@pytest.mark.calibration
@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("target", TARGETS)
def test_unrelated_columns_rarely_pass(noise, target, weights):
    rng = np.random.default_rng(1)
    targets = [TARGETS[target](rng, frame.height) for frame in noise]
    rankings = pl.concat(
        bs.screen(frame, y, weights=WEIGHTS[weights](rng, y)).ranking
        for frame, y in zip(noise, targets, strict=True)
    )
    kind = pl.col("feature").str.split(" ").list.first()
    rates = dict(rankings.group_by(kind).agg(pl.col("informative").mean()).rows())
    print(target, weights, {name: f"{rate:.2%}" for name, rate in sorted(rates.items())})
    assert len(rates) == 4
    assert max(rates.values()) <= 0.015


SHAPES_OF_X = {
    "normal": lambda rng, n: rng.normal(size=n),
    "uniform": lambda rng, n: rng.random(n),
    "lognormal": lambda rng, n: rng.lognormal(0, 2, n),
    "integer": lambda rng, n: rng.integers(-(10**12), 10**12, n),
}


@pytest.mark.parametrize("shape", SHAPES_OF_X)
def test_an_effect_in_the_top_400_of_two_million_rows_is_found(shape):
    rng = np.random.default_rng(2)
    x = SHAPES_OF_X[shape](rng, 2_000_000)
    y = rng.random(len(x)) < np.where(x > np.quantile(x, 0.9998), 0.25, 0.1)
    summary = bs.target_summary(pl.DataFrame({"x": x, "y": y}), "y", "x")
    assert summary.informative
    assert 200 <= summary.table["count"][-1] <= 800


@pytest.mark.sweep
@pytest.mark.parametrize("shape", SHAPES_OF_X)
@pytest.mark.parametrize(
    "options",
    [{}, {"task": "regression"}, {"min_bin_size": 0.01}, {"task": "regression", "weights": "w"}],
    ids=str,
)
def test_a_noiseless_step_gives_exactly_two_bins(shape, options):
    rng = np.random.default_rng(3)
    x = SHAPES_OF_X[shape](rng, 2_000_000)
    for rank in (0.01237, 0.50021, 0.86133):
        y = x > np.quantile(x, rank)
        frame = pl.DataFrame({"x": x, "y": y, "w": WEIGHTS["2% heavy"](rng, y)})
        summary = bs.target_summary(frame, "y", "x", **options)
        assert summary.table["count"].to_list() == [np.sum(~y), np.sum(y)]


def test_weights_do_not_cut_up_a_rare_noiseless_step():
    rng = np.random.default_rng(4)
    x = rng.random(5000)
    frame = pl.DataFrame({"x": x, "y": 3.3 * (x > 0.996), "w": np.where(x < 0.02, 10, 1)})
    assert bs.target_summary(frame, "y", "x", task="regression", weights="w").n_bins == 2


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_an_effect_is_found_in_a_sample_with_few_of_the_non_events(task):
    rng = np.random.default_rng(7)
    x = rng.random(150_000)
    y = rng.random(len(x)) < np.where(x > 0.7, 0.016, 0.008)
    frame = pl.DataFrame({"x": x, "y": y, "w": np.where(y, 1, 50)})
    frame = frame.filter(y | (rng.random(len(x)) < 1 / 50))
    summary = bs.target_summary(frame, "y", "x", weights="w", task=task)
    assert summary.informative
    assert min(abs(cut - 0.7) for cut in summary.intervals) < 0.03


def test_a_staircase_gives_one_bin_a_step():
    x = np.random.default_rng(5).normal(size=500_000)
    y = np.searchsorted([-1.23456, -0.00071, 0.33333, 2.71828], x)
    table = bs.target_summary(pl.DataFrame({"x": x, "y": y}), "y", "x", task="regression").table
    assert table["count"].to_list() == np.bincount(y).tolist()


@pytest.mark.parametrize("value", [0.0, 0.75, 0.3183098861837907, -999.0])
def test_a_heavily_repeated_value_can_be_a_bin_of_its_own(value):
    rng = np.random.default_rng(6)
    heavy = rng.random(300_000) < 0.05
    x = np.where(heavy, value, rng.normal(size=len(heavy)))
    summary = bs.target_summary(pl.DataFrame({"x": x, "y": heavy}), "y", "x")
    assert summary.table.filter(event_rate=1)["count"].to_list() == [heavy.sum()]
    assert summary.bins.special if value == -999 else len(repr(summary.intervals[0])) < 14


def test_the_generated_loans_hold_their_documented_truth():
    loans = bs.datasets.loans(200_000, seed=1)
    assert loans.equals(bs.datasets.loans(200_000, seed=1))
    result = bs.screen(loans, "defaulted")
    found = result.ranking.filter("informative")["feature"]
    assert set(found) == {"debt_ratio", "age", "income", "grade", "purpose"}
    assert min(abs(cut - 0.43) for cut in result["debt_ratio"].intervals) < 0.002
    assert (result["age"].trend, result["grade"].trend) == ("valley", "increasing")
    assert "identifier" in result["loan_id"].note
    both = loans.select("defaulted", agree=pl.col("secured") == (pl.col("channel") == "online"))
    assert bs.target_summary(both, "defaulted", "agree").informative
