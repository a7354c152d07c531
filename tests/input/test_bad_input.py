"""Bad input gets an error that names the column and the cause."""

import math

import numpy as np
import pandas as pd
import polars as pl
import pytest

import binsift as bs
from tests.helpers import two

FRAME = two(1, 2).with_columns(row=pl.int_range(100), text=pl.Series(["a", "b", "c", "d"] * 25))


def first(value, rest=1.0):
    return pl.when(pl.col("row") == 0).then(value).otherwise(rest)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (pl.lit(3), "'y' is constant"),
        (pl.lit("a"), "'y' is constant"),
        (first(None), "'y' is constant"),
        (pl.lit(None), "'y' is missing in every row"),
        (pl.lit(None, pl.String), "'y' is missing in every row"),
        (first(math.inf, pl.col("row")), "'y' has infinite values"),
        (first(-math.inf), "'y' has infinite values"),
    ],
)
def test_bad_targets(convert, y, message):
    with pytest.raises(bs.DataError, match=message):
        bs.screen(convert(FRAME.with_columns(y=y)), "y")


def test_no_rows(convert):
    with pytest.raises(bs.DataError, match="no rows"):
        bs.screen(convert(FRAME.clear()), "y")


@pytest.mark.parametrize("option", ["weights", "frequency"])
@pytest.mark.parametrize(
    ("w", "message"),
    [
        (first(-1.0), "negative"),
        (first(None), "null"),
        (first(math.nan), "NaN"),
        (first(math.inf), "infinite"),
        (pl.lit(0), "zero in every row"),
        (pl.lit("1"), "must be numbers"),
    ],
)
def test_bad_weights(option, w, message):
    with pytest.raises(bs.BinsiftError, match=f"{option} column 'w' .*{message}"):
        bs.screen(FRAME.with_columns(w=w), "y", **{option: "w"})


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"target": "Row"}, KeyError, "no column 'Row' .* did you mean 'row'"),
        ({"target": pl.col("z") > 0}, KeyError, "no column 'z'"),
        ({"target": pl.col("x", "row")}, ValueError, "2 columns"),
        ({"target": pl.col("row").mean()}, ValueError, "1 values, but the table has 100"),
        ({"target": pl.col("text") > 1}, ValueError, "cannot compute target"),
        ({"target": None}, TypeError, "pass a column name"),
        ({"target": np.zeros((100, 2))}, ValueError, "target must have one value a row"),
        ({"columns": ["z"]}, KeyError, "columns="),
        ({"exclude": "z"}, KeyError, "exclude="),
        ({"nominal": ["z"]}, KeyError, "nominal="),
        ({"weights": "z"}, KeyError, "weights"),
        ({"maxbins": 3}, TypeError, "did you mean 'max_bins'"),
        ({"max_bins": 0}, ValueError, "max_bins"),
        ({"max_bins": 2.5}, ValueError, "max_bins"),
        ({"min_bin_size": 5.0}, ValueError, "min_bin_size"),
        ({"max_candidates": 10**6}, ValueError, "max_candidates .* 4,096"),
        ({"criterion": "BIC"}, ValueError, "criterion must be one of"),
        ({"search_cost": "no"}, ValueError, "search_cost"),
        ({"n_jobs": 0}, ValueError, "n_jobs"),
        ({"bins": "quantile"}, ValueError, "binsift.quantiles"),
        ({"bins": [2, 1]}, ValueError, "column 'x' must increase"),
        ({"frequency": pl.col("x") / 2}, ValueError, "whole numbers"),
        ({"event": pd.NA}, ValueError, "not a class"),
        ({"data": two(1e9, 2e9, pl.Float32), "bins": [1e9 + 1, 1e9 + 2]}, ValueError, "increase"),
        ({"event": 5}, ValueError, "not a class of the target 'y'"),
        ({"target": "text", "event": "a"}, ValueError, "needs two classes"),
        ({"target": "row", "event": 1}, ValueError, "continuous"),
        ({"target": "text", "task": "regression"}, TypeError, "'text' is text"),
        ({"target": pl.col("row").cast(pl.Date)}, TypeError, "of type Date"),
        ({"target": "row", "target_bins": [500]}, ValueError, "one class"),
        ({"target_bins": 3, "task": "regression"}, ValueError, "drop task"),
        ({"ordinal": {"text": ["a", "b"]}}, ValueError, "'text' leaves out 'c', 'd'"),
        ({"ordinal": {"text": ["a", "a"]}}, ValueError, "twice"),
        ({"ordinal": {"x": ["one", "two"]}}, ValueError, "column 'x'"),
        ({"ordinal": {"x": [1, 2]}, "nominal": "x"}, ValueError, "both"),
        ({"data": {"y": [0, 1]}}, TypeError, "not dict"),
    ],
)
def test_bad_arguments(keywords, error, message):
    with pytest.raises(error, match=message) as raised:
        bs.screen(**{"data": FRAME, "target": "y"} | keywords)
    assert isinstance(raised.value, bs.BinsiftError)


@pytest.mark.parametrize(
    ("column", "bins", "message"),
    [("text", 3, "'text' is read as levels"), ("x", ["a"], "'x'"), ("x", [math.nan], "'x'")],
)
def test_bins_that_do_not_suit_the_column(column, bins, message):
    with pytest.raises(bs.BinsiftError, match=message):
        bs.target_summary(FRAME, "y", column, bins=bins)


@pytest.mark.parametrize("dtype", [pl.Int64, pl.String])
@pytest.mark.parametrize("classes", [1001, 200_000])
def test_too_many_classes(dtype, classes):
    frame = pl.DataFrame({"x": 1, "y": range(classes)}).cast({"y": dtype})
    with pytest.raises(bs.DataError, match="'y' has more than 1,000 classes"):
        bs.screen(frame, "y", task="classification")
