"""`associations` against SciPy, and against `screen`."""

import itertools
import json

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.stats.contingency import association, crosstab

import binsift as bs
from tests.helpers import gaps, letters, noise


def cell(matrix, a, b):
    return matrix.filter(pl.col("feature") == a)[b].item()


def by_scipy(frame, a, b):
    both = frame.select(a, b).fill_nan(None).drop_nulls()
    x, y = sorted(both, key=lambda column: column.dtype.is_numeric())
    if x.dtype.is_numeric():
        return "pearson", stats.pearsonr(x, y).statistic, both.height
    if not y.dtype.is_numeric():
        return "cramers_v", association(crosstab(x.to_list(), y.to_list()).count), both.height
    groups = [own[y.name].to_numpy() for own in both.partition_by(x.name)]
    ratio = stats.f_oneway(*groups).statistic * (len(groups) - 1) / (both.height - len(groups))
    return "eta", (1 - 1 / (1 + ratio)) ** 0.5, both.height


def assert_equals_scipy(frame):
    result = bs.associations(frame)
    matrix, measures = result.matrix, result.measures
    pairs = {own[:2]: own[2:5] for own in result.pairs.rows()}
    assert matrix.columns == ["feature", *frame.columns]
    for a, b in itertools.combinations(frame.columns, 2):
        measure, value, rows = by_scipy(frame, a, b)
        assert pairs[a, b] == (measure, pytest.approx(value, abs=1e-9), rows)
        assert cell(matrix, a, b) == cell(matrix, b, a) == pairs[a, b][1]
        assert cell(measures, a, b) == cell(measures, b, a) == measure
    assert result.pairs["value"].abs().round(6).is_sorted(descending=True)
    return result


@pytest.mark.slow
def test_adult(adult):
    result = assert_equals_scipy(adult)
    assert result.pairs.row(0)[:4] == ("education", "education-num", "eta", 1.0)


@pytest.mark.sweep
@pytest.mark.parametrize(("rows", "columns"), [(600, 3), (1000, 11), (777, 30)])
def test_measures_equal_scipy_with_gaps(rows, columns):
    rng = np.random.default_rng(rows)
    frame = noise(rng, rows, columns)
    frame = frame.with_columns(near=pl.col("number 0") + rng.normal(size=rows))
    for name in frame.columns[::3]:
        frame = gaps(frame, name, where=rng.random(rows) < 0.2)
    assert_equals_scipy(frame)


@pytest.mark.parametrize(("rows", "columns"), [(200_000, 12), (300, 150)])
def test_threads_share_out_rows_or_columns(rows, columns):
    values = np.random.default_rng(0).normal(size=(rows, columns)).cumsum(1)
    matrix = bs.associations(values, n_jobs=3).matrix.drop("feature").to_numpy()
    assert matrix == pytest.approx(np.corrcoef(values.T), abs=1e-11)


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x + 1e12,
        lambda x: x * 1e300,
        lambda x: x * 1e-300,
        lambda x: x.cast(pl.Int64) + 2**62,
        lambda x: x.cast(pl.Int64) - 2**62,
        lambda x: x.cast(pl.UInt64) + pl.Series([2**63], dtype=pl.UInt64),
        lambda x: (x.cast(pl.Int64) + 17 * 10**17).cast(pl.Datetime("ns")),
        lambda x: x.cast(pl.Decimal(30, 9)),
        lambda x: x.cast(pl.Float32),
    ],
)
def test_neither_offset_nor_scale_matters(change):
    rng = np.random.default_rng(0)
    x = pl.Series(rng.integers(50, size=2000) * 1.0)
    frame = pl.DataFrame({"x": x, "y": x + rng.normal(0, 9, 2000), "z": letters(x // 20)})
    for measure in ("auto", "score"):
        plain, changed = (
            bs.associations(own, measure=measure).matrix.drop("feature").to_numpy()
            for own in (frame, frame.with_columns(x=change(x)))
        )
        assert changed == pytest.approx(plain, rel=1e-9, nan_ok=True)


def test_infinite_values_count_as_missing_and_stray_ones_stay_in_their_rows():
    rng = np.random.default_rng(0)
    x, y = rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 500).T
    expected = stats.pearsonr(x[3:], y[3:]).statistic
    x[:3], y[2] = [np.inf, -np.inf, 1e15], np.nan
    frame = pl.DataFrame({"x": x, "y": y})
    assert bs.associations(frame).pairs["value"].item() == pytest.approx(expected)
    assert bs.associations(frame, measure="score").pairs.height == 2


def test_columns_that_are_missing_together_do_not_go_together():
    rng = np.random.default_rng(0)
    frame = noise(rng, 20_000, 12)
    frame = gaps(frame, *frame.columns, where=rng.random(20_000) < 0.6)
    assert bs.associations(frame).pairs["value"].abs().max() < 0.07


def test_a_few_shared_rows_give_no_value():
    frame = pl.DataFrame(np.random.default_rng(0).normal(size=(1000, 3)), ["a", "b", "c"])
    frame = gaps(gaps(frame, "a", where=np.arange(1000) > 500), "b", where=np.arange(1000) < 499)
    result = bs.associations(frame)
    assert cell(result.matrix, "a", "b") is None
    assert result.pairs["feature_b"].to_list() == ["c", "c"]


@pytest.mark.parametrize("value", [True, 1.0, "yes"])
def test_a_single_value_or_none_is_two_levels(value):
    frame = pl.DataFrame({"flag": [value] * 50 + [None] * 50, "x": [1.0] * 50 + [2.0] * 50})
    assert bs.associations(frame).pairs.row(0)[2:4] == ("eta", 1.0)
    assert bs.associations(frame, measure="score").pairs["explained"].to_list() == pytest.approx(
        [1, 1]
    )


def test_chance_is_what_unrelated_columns_give():
    pairs = bs.associations(noise(np.random.default_rng(0), 1000, 120)).pairs
    ratios = pairs.group_by("measure").agg(((pl.col("value") / pl.col("chance")) ** 2).mean())
    assert ratios["value"].to_list() == pytest.approx([1, 1, 1], abs=0.1)


def test_scores_are_those_of_a_screening_for_each_target(titanic):
    result = bs.associations(titanic, measure="score")
    assert result.pairs["score"].round(2).is_sorted()
    assert set(result.measures["age"]) == {"score"}
    for target in titanic.columns:
        expected = dict(bs.screen(titanic, target).ranking.select("feature", "score").rows())
        found = dict(result.matrix.select("feature", target).rows())
        assert found == pytest.approx(expected | {target: None})


def test_scores_are_those_of_catdap1(data_dir):
    frame = pl.read_csv(data_dir / "JNcharacter.csv")
    result = bs.associations(frame, measure="score", nominal=frame.columns)
    textbook = {row[:2]: row[3] for row in result.pairs.rows()}
    cases = json.loads((data_dir / "catdap_reference.json").read_text())["cases"]
    cases = [case for case in cases if case["id"].startswith("catdap1_JNcharacter")]
    assert len(cases) == 10
    for case in cases:
        for own in case["single"]:
            pair = own["variable"], case["response"]
            assert textbook[pair] == pytest.approx(own["plain_delta_aic"], abs=1e-8)
            assert cell(result.matrix, *pair) <= own["plain_delta_aic"] + 1e-8


@pytest.mark.parametrize("scale", [1e-200, 1, 1e307])
def test_infinities_do_not_hide_the_size_of_the_other_values(convert, scale):
    a, b = np.random.default_rng(0).random((2, 500))
    frame = pl.DataFrame(
        {"a": [-np.inf, np.inf, *(scale * a)], "b": [0, 0, *(a + b)]}, strict=False
    )
    assert bs.associations(convert(frame)).pairs["value"].item() == pytest.approx(
        np.corrcoef(a, a + b)[0, 1]
    )
