"""Columns of every type are binned exactly, or skipped with a reason."""

import datetime as dt
import math
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import binsift as bs
from tests.helpers import Y, assert_expr_matches_table, assert_standard, two

TOKYO = ZoneInfo("Asia/Tokyo")
INTEGERS = [pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64]

# The two values, their type, and the cut as a value and as text.
ORDERED = [
    (0.011, 0.013, None, 0.011, "0.011"),
    (1e-9, 2e-9, None, 1e-9, "1e-09"),
    (1e9, 1e9 + 1, None, 1e9, "1000000000"),
    (2**53, 2**53 + 1, None, 2**53, "9007199254740992"),
    (2**64 - 2, 2**64 - 1, pl.UInt64, 2**64 - 2, "18446744073709551614"),
    (-(2**63), 2**63 - 1, None, 0, "0"),
    (0.1, 0.2, pl.Float32, 0.1, "0.1"),
    (1.0, math.inf, None, 1, "1"),
    (-math.inf, math.inf, None, 0, "0"),
    (5e-324, 1e-323, None, 5e-324, "5e-324"),
    (Decimal("1.25"), Decimal("1.26"), None, Decimal("1.25"), "1.25"),
    (
        dt.datetime(2024, 1, 1, 9, 30, tzinfo=TOKYO),
        dt.datetime(2024, 1, 1, 12, tzinfo=TOKYO),
        None,
        dt.datetime(2024, 1, 1, 10, tzinfo=TOKYO),
        "2024-01-01 10:00:00+09:00",
    ),
    (dt.timedelta(minutes=90), dt.timedelta(hours=3), None, dt.timedelta(hours=2), "2h"),
    (dt.time(8, 15), dt.time(8, 45), None, dt.time(8, 15), "08:15:00"),
    *[(3, 4, dtype, 3, "3") for dtype in INTEGERS],
]


@pytest.mark.parametrize(("a", "b", "dtype", "cut", "text"), ORDERED)
def test_two_ordered_values(convert, a, b, dtype, cut, text):
    frame = two(a, b, dtype)
    summary = bs.target_summary(convert(frame), "y", "x")
    assert_standard(summary)
    assert summary.bins.labels == [f"(-inf, {text}]", f"({text}, inf)"]
    assert_expr_matches_table(summary, frame)
    assert summary.intervals == [cut]


@pytest.mark.parametrize(
    "frame",
    [
        two(2**100, 2**100 + 1, pl.Int128),
        two(-(2**127), -(2**127) + 1, pl.Int128),
        two(2**126, 2**126 + 1, pl.UInt128),
        two(0.1, 0.2, pl.Float16),
        two(Decimal(10**19), Decimal("10000000000000000000.000000000000000001")),
        two(1, 2).with_columns(pl.col("x").cast(pl.Datetime("ns"))),
        two(1, 2).with_columns(pl.col("x").cast(pl.Duration("ns"))),
        two(1, 2).with_columns(pl.col("x").cast(pl.Time)),
        two(-math.inf, -1.7976931348623157e308),
        two(-math.inf, 0.0, pl.Float32),
        two(-(2**63) + 1, 0).with_columns(pl.col("x").cast(pl.Datetime("us"))),
        two(17 * 10**14, 18 * 10**14).with_columns(pl.col("x").cast(pl.Datetime("ms"))),
        two(2**31 - 2, 2**31 - 1).with_columns(pl.col("x").cast(pl.Date)),
    ],
    ids=lambda frame: str(frame["x"].dtype),
)
def test_the_widest_and_finest_types(frame):
    summary = bs.target_summary(frame, "y", "x")
    assert_standard(summary)
    assert_expr_matches_table(summary, frame)
    assert len(summary.intervals) == 1


def test_a_date_keeps_its_type():
    frame = two(dt.date(2024, 2, 28), dt.date(2024, 2, 29))
    summary = bs.target_summary(frame, "y", "x")
    assert_standard(summary)
    assert_expr_matches_table(summary, frame)
    assert summary.intervals == [dt.date(2024, 2, 28)]
    assert summary.bins.labels[0] == "(-inf, 2024-02-28]"


def test_unsigned_integers_beyond_int128_are_skipped():
    assert "2**127" in bs.screen(two(1, 2**127, pl.UInt128), "y").skipped["reason"][0]


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum(["a", "unused", "b"])])
def test_text(convert, dtype):
    summary = bs.target_summary(convert(two("a", "b", dtype)), "y", "x")
    assert_standard(summary)
    assert (summary.bins.labels, summary.intervals) == (["a", "b"], None)
    assert_expr_matches_table(summary, two("a", "b", dtype))


@pytest.mark.parametrize(
    ("a", "b", "dtype"),
    [
        *[("a", "b", dtype) for dtype in (object, "str", "string", "category")],
        *[(1, None, dtype) for dtype in ("Int64", "UInt8", "Float32", "category", object)],
        (True, None, "boolean"),
        (True, None, object),
        (False, True, bool),
        (1.0, 2.0, "float16"),
        (1.0, 2.0, ">f8"),
        (1.0, 2.0, "Sparse[float]"),
        ("2020-01-01", None, "datetime64[s]"),
        (pd.Timestamp("2020-01-01T00:00+05:30"), pd.Timestamp("2021-01-01T00:00+05:30"), None),
        (1, 2, "timedelta64[s]"),
        (pd.Interval(0, 1), pd.Interval(1, 2), "category"),
    ],
)
def test_pandas_types(a, b, dtype):
    frame = pd.DataFrame({"x": pd.Series([a] * 50 + [b] * 50, dtype=dtype), "y": Y})
    assert_standard(bs.target_summary(frame, "y", "x"))


@pytest.mark.parametrize("levels", [["z", "a"], [9, 1]])
@pytest.mark.parametrize("library", [lambda frame: frame, pa.Table.from_pandas])
def test_ordered_categoricals_keep_their_order(levels, library):
    x = pd.Categorical(np.repeat(levels, 50), levels, ordered=True)
    summary = bs.target_summary(library(pd.DataFrame({"x": x, "y": Y})), "y", "x")
    assert_standard(summary)
    assert (summary.bins.levels, summary.trend) == ([[levels[0]], [levels[1]]], "increasing")


def test_unsuitable_columns_are_skipped(convert):
    frame = two(1, 2).with_columns(list=pl.concat_list("x"), struct=pl.struct("x"), raw=b"ab")
    result = bs.screen(convert(frame), "y")
    assert list(result) == ["x"]
    assert result.skipped["feature"].to_list() == ["list", "struct", "raw"]
    with pytest.raises(bs.ColumnNotFoundError, match="'list' was skipped: its type"):
        result["list"]
    with pytest.raises(bs.UnsupportedTypeError, match="column 'struct'"):
        bs.target_summary(convert(frame), "y", "struct")


def test_odd_pandas_columns_are_skipped():
    odd = {
        "mixed": [1, "a"] * 50,
        "text first": ["a", 1] * 50,
        "objects": [object()] * 100,
        "complex": np.ones(100, complex),
        "huge": [10**30] * 100,
        "period": pd.period_range("2020", periods=100, freq="M"),
    }
    result = bs.screen(two(1, 2).to_pandas().assign(**odd), "y")
    assert list(result) == ["x"]
    assert result.skipped["feature"].to_list() == list(odd)


def test_arrow_dictionaries_that_differ_by_chunk():
    def chunk(prefix):
        levels = [f"{prefix}{number}" for number in range(99)]
        return pa.DictionaryArray.from_arrays(np.zeros(50, "i1"), levels)

    odd = pa.array([Decimal(100)] * 100, pa.decimal128(5, -2))
    result = bs.screen(pa.table({"x": pa.chunked_array(map(chunk, "ab")), "odd": odd, "y": Y}), "y")
    assert_standard(result["x"])
    assert result.skipped["feature"].to_list() == ["odd"]
