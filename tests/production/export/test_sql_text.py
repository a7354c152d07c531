"""What `to_sql` refuses, and its text for the engines that the tests cannot run."""

import datetime as dt
import math
import re
from decimal import Decimal

import polars as pl
import pytest

import binsift as bs
from binsift.production.export.sql_dialects import DIALECTS
from tests.helpers import ROOT, two, visits

STAMP = dt.datetime(1969, 12, 31, 23, 59, 59, 123456)


def cut_at(value):
    dtype = pl.Series([value]).dtype
    return bs.Binner(bins=[value], special=[], output="index").fit(two(1, 2, dtype), "y")


def levels(*values):
    return bs.Discretizer(nominal="x", merge_rare=False).fit(pl.DataFrame({"x": values}))


def text(fitted, dialect):
    """Return the query, with `x` for the column."""
    return re.sub(r'["`[]t["`\]]\.["`[](x|at)["`\]]', "x", fitted.to_sql("t", dialect))


@pytest.mark.parametrize("dialect", ["redshift", "databricks", "presto", "Postgres", "", None])
def test_another_dialect_is_refused_with_the_list(dialect):
    with pytest.raises(bs.OptionError, match="dialect must be one of") as caught:
        cut_at(1).to_sql("t", dialect)
    assert all(repr(name) in str(caught.value) for name in DIALECTS)


def test_the_manual_lists_the_dialects_and_their_refused_types():
    page = (ROOT / "docs/production.md").read_text("utf-8")
    listed = dict(re.findall(r'^\| `"(\w+)"` \|[^|]+\|[^|]*run[^|]*\|([^|]*)\|', page, re.M))
    assert list(listed) == list(DIALECTS)
    values = [1, 0.5, Decimal("0.5"), "a", True, STAMP, STAMP.date(), STAMP.time(), STAMP - STAMP]
    for dialect, types in listed.items():
        for value in values:
            fitted, name = levels(value), pl.Series([value]).dtype.base_type().__name__
            if name in types:
                with pytest.raises(bs.UnsupportedTypeError, match=f"column 'x' is of type {name}"):
                    fitted.to_sql("t", dialect)
            else:
                assert fitted.to_sql("t", dialect).count("WHEN") == 2


@pytest.mark.parametrize(
    ("dialect", "name", "cause"),
    [
        ("duckdb", "a\0", "NUL"),
        ("postgres", "", "empty"),
        ("postgres", "é" * 32, "63 bytes"),
        ("mysql", "x ", "blank"),
        ("mysql", " x", "blank"),
        ("mysql", "😀", "beyond U"),
        ("spark", "${x}", "variable"),
        ("snowflake", "x" * 256, "255 characters"),
        ("bigquery", "a.b", "one of the characters"),
        ("tsql", "x" * 129, "128 characters"),
        ("oracle", 'a"b', "double quote"),
    ],
)
def test_a_name_that_the_engine_cannot_keep_is_refused(dialect, name, cause):
    fitted = bs.Binner().fit(two(1, 2).rename({"x": name}), "y")
    with pytest.raises(bs.DataError, match=f"column {re.escape(repr(name))}: .*{cause}"):
        fitted.to_sql("t", dialect)
    with pytest.raises(bs.DataError, match=cause):
        cut_at(1).to_sql("t", dialect, keep=[name])


def test_names_that_differ_only_in_case_are_refused():
    with pytest.raises(bs.DataError, match="'X' and 'x'"):
        cut_at(1).to_sql("t", keep="X")


@pytest.mark.parametrize(
    ("dialect", "value", "cause"),
    [
        ("postgres", "a\0", "NUL"),
        ("oracle", "", "as NULL"),
        ("oracle", 1e200, "doubles range"),
        ("tsql", "a\\\nb", "line break"),
        ("tsql", 5e-324, "doubles range"),
        ("mysql", dt.timedelta(days=35), "838:59:59"),
        ("mysql", STAMP.replace(tzinfo=dt.UTC), "1970 to 2038"),
    ],
)
def test_a_value_that_the_engine_cannot_hold_is_refused(dialect, value, cause):
    with pytest.raises(bs.DataError, match=f"column 'x' need: .*{cause}"):
        levels(value).to_sql("t", dialect)


@pytest.mark.parametrize("dialect", [name for name in DIALECTS if name != "duckdb"])
def test_a_date_beyond_the_calendar_is_refused(dialect):
    fitted = bs.Binner(nominal="x").fit(two(0, 3_000_000, pl.Date), "y")
    with pytest.raises(bs.DataError, match=r"10183-09-21, .* years 1 to 9999"):
        fitted.to_sql("t", dialect)


# The literals of a double, a decimal, a date, a time without a zone, and one with a zone.
LITERALS = {
    "spark": "0.1e0|0.10|DATE '{d}'|TIMESTAMP_NTZ '{t}'|TIMESTAMP_LTZ '{t}+00:00'",
    "snowflake": "'0.1e0'::DOUBLE|0.10|'{d}'::DATE|'{t}'::TIMESTAMP_NTZ|'{t} +00:00'::TIMESTAMP_TZ",
    "bigquery": "0.1e0|BIGNUMERIC '0.10'|DATE '{d}'|DATETIME '{t}'|TIMESTAMP '{t}+00:00'",
    "tsql": "0.1e0|0.10|CAST('{d}' AS DATE)|CAST('{t}' AS DATETIME2(7))"
    "|CAST('{t} +00:00' AS DATETIMEOFFSET(7))",
    "oracle": "0.1e0d|0.10|DATE '{d}'|TIMESTAMP '{t}'|TIMESTAMP '{t} +00:00'",
    "trino": "0.1e0|DECIMAL '0.10'|DATE '{d}'|TIMESTAMP '{t}'|TIMESTAMP '{t} +00:00'",
}


@pytest.mark.parametrize("dialect", LITERALS)
def test_cuts(dialect):
    cuts = [0.1, Decimal("0.10"), STAMP.date(), STAMP, STAMP.replace(tzinfo=dt.UTC)]
    found = [re.search("WHEN x <= (.*) THEN", text(cut_at(cut), dialect))[1] for cut in cuts]
    assert found == LITERALS[dialect].format(d=STAMP.date(), t=STAMP).split("|")


@pytest.mark.parametrize(
    ("dialect", "value", "condition"),
    [
        ("spark", "é'\\${", r"x IN ('é\'\\$\u007b')"),
        ("spark", -dt.timedelta(hours=30), "x IN (INTERVAL '-30:00:00' HOUR TO SECOND)"),
        ("snowflake", "é'\\", r"COLLATE(x, 'utf8') IN ('é\'\\')"),
        ("snowflake", -math.inf, "x IN (-'inf'::DOUBLE)"),
        ("snowflake", 0.5, "x IS NULL OR x::DOUBLE = 'NaN'::DOUBLE"),
        ("bigquery", "é'\\\n", r"x IN ('é\'\\\n')"),
        ("bigquery", 2**63, "x IN (BIGNUMERIC '9223372036854775808')"),
        ("bigquery", 0.5, "x IS NULL OR IS_NAN(CAST(x AS FLOAT64))"),
        ("tsql", "é' ", "+ N'.') COLLATE Latin1_General_100_BIN2 IN (N'é'' ' + N'.')"),
        ("tsql", True, "x IN (1)"),
        ("tsql", 0.5, "WHEN x IS NULL"),
        ("oracle", "é'\\", r"x IN ('é''\')"),
        ("oracle", math.inf, "x IN (BINARY_DOUBLE_INFINITY)"),
        ("oracle", 0.5, "x IS NULL OR x IS NAN"),
        ("trino", "é'\\", r"x IN ('é''\')"),
        ("trino", STAMP.time(), "x IN (TIME '23:59:59.123456')"),
        ("trino", 0.5, "x IS NULL OR is_nan(CAST(x AS DOUBLE))"),
    ],
)
def test_levels_and_missing_values(dialect, value, condition):
    assert f"{condition} THEN " in text(levels(value), dialect)


def test_sql_server_gets_unicode_labels():
    assert "THEN N'東京'" in text(levels("東京"), "tsql")


@pytest.mark.parametrize(
    ("dialect", "sizes"), [("oracle", [1, 500, 1000, 1000]), ("snowflake", [1] + [50] * 50)]
)
def test_long_lists_of_levels_are_split(dialect, sizes):
    frame = pl.int_range(2501, eager=True).extend_constant(0, 5000).to_frame("x")
    lists = re.findall(r"IN \((.*?)\)", text(bs.Discretizer(nominal="x").fit(frame), dialect))
    assert sorted(len(items.split(",")) for items in lists) == sizes


@pytest.mark.parametrize(
    ("dialect", "zone", "weekday"),
    [
        ("spark", None, "WEEKDAY(x) + 1"),
        ("snowflake", "Asia/Tokyo", "DAYOFWEEKISO(CONVERT_TIMEZONE('Asia/Tokyo', x))"),
        ("bigquery", "UTC", "MOD(EXTRACT(DAYOFWEEK FROM x AT TIME ZONE 'UTC') + 5, 7) + 1"),
        ("tsql", None, "DATEDIFF(DAY, CAST('0001-01-01' AS DATE), CAST(x AS DATE)) % 7 + 1"),
        ("oracle", None, "TRUNC(x) - TRUNC(x, 'IW') + 1"),
        ("trino", "Asia/Tokyo", "day_of_week(x AT TIME ZONE 'Asia/Tokyo')"),
    ],
)
def test_the_parts_of_dates(dialect, zone, weekday):
    fitted = bs.Binner(date_parts=True, exclude="x").fit(visits(zone), "y")
    assert f"WHEN {weekday} IN (" in text(fitted, dialect)
    if not zone:
        with pytest.raises(bs.DataError, match="column 'at' in the zone Asia/Tokyo"):
            fitted.fit(visits("Asia/Tokyo"), "y").to_sql("t", dialect)


@pytest.mark.parametrize("value", [3, None, Ellipsis])
def test_a_table_or_path_of_the_wrong_type_is_named(value):
    with pytest.raises(bs.UnsupportedTypeError, match="table must be a name"):
        cut_at(1).to_sql(value)
    with pytest.raises(bs.UnsupportedTypeError, match="path must be a string"):
        cut_at(1).save(value)
