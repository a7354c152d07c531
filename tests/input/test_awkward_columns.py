"""Values and types that break other binning tools."""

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


def test_arrow_dictionaries_that_differ_by_chunk():
    def chunk(prefix):
        levels = [f"{prefix}{number}" for number in range(99)]
        return pa.DictionaryArray.from_arrays(np.zeros(50, "i1"), levels)

    odd = pa.array([Decimal(100)] * 100, pa.decimal128(5, -2))
    result = bs.screen(pa.table({"x": pa.chunked_array(map(chunk, "ab")), "odd": odd, "y": Y}), "y")
    assert_standard(result["x"])
    assert result.skipped["feature"].to_list() == ["odd"]


def test_an_outlier_in_the_target_leaves_other_bins_precise():
    y = np.r_[np.random.default_rng(0).normal(1e6, 0.1, 19_999), 1e15]
    frame = pl.DataFrame({"x": np.repeat(["a", "b"], 10_000), "y": y})
    stats = bs.target_summary(frame, "y", "x").bin_stats
    assert stats.row(0)[2:] == pytest.approx((y[:10_000].mean(), y[:10_000].std()), rel=1e-9)
