"""Comparisons that an SQL engine gets exactly as the core does. Importing this needs sqlglot."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
import polars as pl
import sqlglot
from sqlglot import exp

from binsift.engine.rule import Rule
from binsift.errors import DataError, OptionError, UnsupportedTypeError
from binsift.input import dates, dtypes, labels, units

_WITHOUT_NAN = ("sqlite", "mysql", "tsql")
# These have no function for it, but their NaN equals itself.
_EQUAL_NAN = ("postgres", "redshift", "snowflake")
# The weekday of a date t: 1 for Monday, give or take whole weeks.
_WEEKDAYS = {
    "duckdb": "EXTRACT(ISODOW FROM t)",
    "postgres": "EXTRACT(ISODOW FROM t)",
    "redshift": "EXTRACT(DOW FROM t)",
    "sqlite": "CAST(STRFTIME('%w', t) AS INTEGER)",
    "snowflake": "DAYOFWEEKISO(t)",
    "bigquery": "EXTRACT(DAYOFWEEK FROM t) - 1",
    "tsql": "DATEDIFF(DAY, '1753-01-07', t)",
    **dict.fromkeys(("mysql", "spark", "databricks"), "WEEKDAY(t) + 1"),
    **dict.fromkeys(("presto", "trino", "athena"), "DAY_OF_WEEK(t)"),
}


def date_part(column: Any, rule: Rule, dialect: str) -> tuple[Any, Rule]:
    """The part of `column` that `rule` reads, as a number; and the rule for those numbers."""
    assert rule.part is not None
    source, unit, zone = rule.part
    if dialect not in _WEEKDAYS:
        raise OptionError(f"the parts of dates have SQL for {', '.join(_WEEKDAYS)}, not {dialect}")
    if zone and dialect in (
        "duckdb",
        "postgres",
        "redshift",
        "bigquery",
        "presto",
        "trino",
        "athena",
    ):
        column = exp.AtTimeZone(this=column, zone=exp.Literal.string(zone))
    elif zone and (zone, dialect) != ("UTC", "sqlite"):
        raise DataError(f"{dialect} cannot take the {unit} of column {source!r} in the zone {zone}")
    if unit == "weekday":
        text = f"(({_WEEKDAYS[dialect]}) + 6) % 7 + 1"
    elif dialect == "sqlite":
        text = f"CAST(STRFTIME('{'%m' if unit == 'month' else '%H'}', t) AS INTEGER)"
    else:
        text = f"EXTRACT({unit} FROM t)"
    tree = sqlglot.parse_one(f"({text})", dialect=dialect)
    values = tree.transform(lambda node: column.copy() if isinstance(node, exp.Column) else node)
    if unit not in dates.LEVELS:
        return values, rule
    numbers = {level: number for number, level in enumerate(dates.LEVELS[unit], 1)}

    def numbered(groups: Any) -> Any:
        return groups and tuple(tuple(numbers[n] for n in own if n in numbers) for own in groups)

    pooled = rule.pooled and numbered([rule.pooled])[0]
    own = {"groups": numbered(rule.groups), "special": numbered(rule.special), "pooled": pooled}
    return values, replace(rule, dtype=pl.Int8(), **own)


class Writer:
    """Writes tests of one column."""

    def __init__(self, feature: str, column: exp.Column, rule: Rule, dialect: str) -> None:
        self._feature, self._column, self._dialect = feature, column, dialect
        self._dtype, self._is_empty = rule.dtype, rule.is_empty
        self._is_single = dtypes.domain(rule.dtype) == "float32"
        # SQLite has no type for times, which it keeps as ISO text.
        self._is_iso = dialect == "sqlite" and rule.dtype.is_temporal()

    def is_missing(self) -> Any:
        is_null, dtype = self._column.is_(exp.null()), self._dtype
        if self._dialect in _WITHOUT_NAN or not dtype.is_numeric():
            return is_null
        number = exp.cast(self._column, "double")
        if self._dialect in _EQUAL_NAN:
            return exp.or_(is_null, number.eq(exp.cast(self.constant("NaN"), "double")))
        return exp.or_(is_null, exp.IsNan(this=self._column.copy() if dtype.is_float() else number))

    def is_at_most(self, cut: float) -> Any:
        if self._is_single:
            cut = _last_rounding_to(cut)
        return self._values() <= self._literal(cut)

    def is_among(self, levels: Sequence[Any]) -> Any:
        if self._is_iso:
            # Text with fewer of the closing zeros is the same time.
            spans = ((self._iso(level), self._literal(level)) for level in levels)
            return _any([self._values().between(self.constant(a), b) for a, b in spans])
        if self._is_single:
            levels = [*levels, *(float(text) for text in labels.texts(levels, self._dtype))]
        return exp.In(
            this=self._values(), expressions=list(map(self._literal, dict.fromkeys(levels)))
        )

    def constant(self, value: str | float) -> Any:
        if isinstance(value, str):
            if "\0" in value:
                raise DataError(f"SQL cannot hold {value!r}, a level of column {self._feature!r}")
            return exp.Literal.string(value)
        if isinstance(value, float) and math.isinf(value) and self._dialect != "sqlite":
            return exp.cast(self.constant("Infinity" if value > 0 else "-Infinity"), "double")
        return _number(_double(value) if isinstance(value, float) else str(value))

    def _values(self) -> Any:
        if self._is_iso:
            return exp.func("REPLACE", self._column, self.constant("T"), self.constant(" "))
        if self._dialect == "duckdb" and isinstance(self._dtype, pl.Time):
            # It will not compare its two types of time.
            return exp.cast(self._column, "time_ns", dialect="duckdb")
        return self._column.copy()

    def _literal(self, value: Any) -> Any:
        dtype = self._dtype
        if isinstance(dtype, pl.Decimal):
            return _number(labels.texts([value], dtype)[0])
        if dtype == pl.Boolean:
            return exp.Boolean(this=bool(value))
        if not dtype.is_temporal():
            return self.constant(value)
        if self._is_iso:
            text = self._iso(value)
            longest = (
                "00:00:00.000000000~"
                if isinstance(dtype, pl.Time)
                else "0000-00-00 00:00:00.000000000~"
            )
            return self.constant(text + longest[len(text) :])
        if isinstance(dtype, pl.Duration):
            count = units.cut(value, dtype, pl.Duration("us"))
            return exp.cast(self.constant(f"{count} microseconds"), "interval")
        if isinstance(dtype, pl.Date):
            return exp.cast(self.constant(self._iso(value)), "date")
        is_zoned = bool(getattr(dtype, "time_zone", None))
        kind = "time" if isinstance(dtype, pl.Time) else "timestamptz" if is_zoned else "timestamp"
        whole, _, fraction = self._iso(value).partition(".")
        is_fine = kind == "time" or (kind == "timestamp" and len(fraction) > 6)
        if is_fine and self._dialect == "duckdb":
            return exp.cast(self.constant(self._iso(value)), f"{kind}_ns", dialect="duckdb")
        text = f"{whole}.{fraction[:6]}".removesuffix(".") + "+00:00" * is_zoned
        return exp.cast(self.constant(text), kind)

    def _iso(self, value: int) -> str:
        """The shortest ISO text of a date or time, in UTC."""
        dtype = self._dtype
        if isinstance(dtype, pl.Duration):
            raise UnsupportedTypeError(
                f"SQLite has no durations, which column {self._feature!r} holds; fit on a number"
            )
        unit: Any = getattr(dtype, "time_unit", "ns" if isinstance(dtype, pl.Time) else "D")
        text = str(np.datetime64(value, unit))
        text = text.partition("T")[2] if isinstance(dtype, pl.Time) else text.replace("T", " ")
        text = text.rstrip("0").rstrip(".") if "." in text else text
        return text.removesuffix(" 00:00:00") if self._is_iso else text


def _any(tests: Sequence[Any]) -> Any:
    """The tests joined by OR, in a shallow tree: engines limit its depth."""
    half = len(tests) // 2
    return exp.or_(_any(tests[:half]), _any(tests[half:]), copy=False) if half else tests[0]


def _number(text: str) -> Any:
    """`Literal.number` would parse the digits, and print others."""
    digits = exp.Literal(this=text.removeprefix("-"), is_string=False)
    return exp.Neg(this=digits) if text.startswith("-") else digits


def _double(value: float) -> str:
    """Digits that every engine reads as this float. Without an exponent they would be a decimal."""
    if math.isinf(value):
        return "9e999" if value > 0 else "-9e999"
    text = repr(value)
    # Some engines round twice, which goes wrong for digits that lie midway between two floats.
    if abs(Fraction(text) - Fraction(value)) > Fraction(math.ulp(value)) * Fraction(49, 100):
        return f"{value:.18e}"
    return text if "e" in text else f"{text.removesuffix('.0')}e0"


def _last_rounding_to(cut: float) -> float:
    """The greatest double that rounds to the same Float32 as `cut`."""
    with np.errstate(over="ignore"):
        single = np.float32(cut)
        above = np.nextafter(single, np.float32(np.inf))
        if not (np.isfinite(single) and np.isfinite(above)):
            return float(single)
        middle = (float(single) + float(above)) / 2
        return middle if np.float32(middle) == single else math.nextafter(middle, -math.inf)
