"""SQL conditions on one column, which sort its values into bins exactly as `transform` does."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import batched
from typing import Any

import numpy as np
import polars as pl

from binsift.errors import DataError, UnsupportedTypeError
from binsift.input import dates, dtypes, labels
from binsift.mapping.bin_mapping import BinMapping
from binsift.production.export.sql_dialects import SqlDialect, SqlType

_SECOND = 10**9
_DAY = 86_400 * _SECOND
# Engines limit the depth of an expression.
_MAX_ALTERNATIVES = 50


class ColumnWriter:
    """A writer of one feature's conditions and constants, which refuses what the dialect lacks.

    `is_among` and `is_at_most` return conditions of which any may hold. There are none if the
    engine has no value that could meet them.
    """

    def __init__(self, feature: str, column: str, mapping: BinMapping, dialect: SqlDialect) -> None:
        self._feature, self._dialect = feature, dialect
        if mapping.date_part:
            column = _date_part(column, mapping.date_part, dialect)
            mapping = _numbered(mapping, mapping.date_part)
        self.mapping, self._column, self._dtype = mapping, column, mapping.dtype
        self._is_float32 = dtypes.domain(mapping.dtype) == "float32"
        self._type = _sql_type(mapping.dtype)
        if self._type not in dialect.literals and not mapping.is_empty:
            raise UnsupportedTypeError(
                f"column {feature!r} is of type {mapping.dtype}, for which there is no "
                f"{dialect.name} SQL; convert it to a number, in the table and before fitting"
            )
        finer = dialect.finer_types.get(self._type)
        levels = (level for _, members in mapping.members() for level in members)
        bounds = [*(mapping.cuts or ()), *levels]
        self._resolution = dialect.resolution
        if finer and any(self._nanoseconds(bound) % self._resolution for bound in bounds):
            self._type, self._resolution = finer, 1
        self._operand = dialect.operands.get(self._type, "{}").format(column)

    def is_missing(self) -> str:
        """Return the condition that a value is NULL or NaN."""
        is_null, is_nan = f"{self._column} IS NULL", self._dialect.is_nan
        # A column that was fitted as integers may be stored as doubles.
        if is_nan and self._dtype.is_numeric() and not self.mapping.date_part:
            return f"{is_null} OR {is_nan.format(self._column)}"
        return is_null

    def is_at_most(self, cut: float) -> list[str]:
        """Return the conditions that a value is no greater than `cut`."""
        if self._type in self._dialect.compared_as_text:
            return [f"{self._operand} <= {self._text_range(cut)[1]}"]
        if self._is_float32:
            cut = _last_rounding_to(cut)
        if math.isinf(cut) and not self._dialect.infinity:
            return [f"{self._operand} IS NOT NULL"] if cut > 0 else []
        return [f"{self._operand} <= {self._literal(cut)}"]

    def is_among(self, levels: Sequence[Any]) -> list[str]:
        """Return the conditions that a value is one of `levels`."""
        if self._type in self._dialect.compared_as_text:
            spans = [f"{self._operand} BETWEEN {' AND '.join(self._text_range(v))}" for v in levels]
            return [" OR ".join(batch) for batch in batched(spans, _MAX_ALTERNATIVES, strict=False)]
        if self._is_float32:
            levels = [*levels, *map(float, labels.texts(levels, self._dtype))]
        lists: dict[str, list[str]] = {}
        for level in filter(self._can_occur, dict.fromkeys(levels)):
            operand = self._operand
            if self._type == "text" and level.endswith(" ") and self._dialect.padded_text:
                operand = self._dialect.padded_text.format(self._column)
            lists.setdefault(operand, []).append(self._literal(level))
        return [
            f"{operand} IN ({', '.join(batch)})"
            for operand, literals in lists.items()
            for batch in batched(literals, self._dialect.max_in_list, strict=False)
        ]

    def constant(self, value: str | float) -> str:
        """Return a string, a double or an integer as a literal of that type."""
        dialect = self._dialect
        if isinstance(value, str):
            for pattern, cause in dialect.bad_strings.items():
                if re.search(pattern, value):
                    raise self._refusal(repr(value), cause)
            return dialect.string(value)
        if isinstance(value, int):
            return str(value) if abs(value) < 2**63 else dialect.big_integer.format(value)
        if math.isinf(value) and dialect.infinity:
            return f"-{dialect.infinity}" if value < 0 else dialect.infinity
        least, greatest = dialect.double_range
        if value and not least <= abs(value) <= greatest:
            raise self._refusal(repr(value), f"its doubles range from {least} to {greatest}")
        return dialect.literals["float"].format(dialect.double_digits(value))

    def _can_occur(self, level: Any) -> bool:
        """Return whether a column of the engine can hold `level`."""
        if self._dtype.is_temporal():
            return not self._nanoseconds(level) % self._resolution
        return bool(self._dialect.infinity) or level not in (-math.inf, math.inf)

    def _literal(self, value: Any) -> str:
        """Return a cut or level as a literal. A time is rounded down to what the engine holds."""
        dtype, template = self._dtype, self._dialect.literals[self._type]
        if isinstance(dtype, pl.Decimal):
            return template.format(labels.texts([value], dtype)[0], scale=dtype.scale)
        if self._type == "boolean":
            return template.format(str(bool(value)).upper(), bit=int(value))
        if self._type == "text":
            return template.format(self.constant(value))
        if not dtype.is_temporal():
            return self.constant(value)
        ns = self._nanoseconds(value) // self._resolution * self._resolution
        return template.format(self._time_text(ns), ns=ns, us=ns // 1000)

    def _text_range(self, time: Any) -> tuple[str, str]:
        """Return two strings between which all ISO spellings of `time` sort, and no others."""
        shortest = self._time_text(self._nanoseconds(time)).removesuffix(" 00:00:00")
        zeros = ("" if self._type == "time" else "0000-00-00 ") + "00:00:00.000000000~"
        return f"'{shortest}'", f"'{shortest}{zeros[len(shortest) :]}'"

    def _nanoseconds(self, time: Any) -> int:
        return int(time) * _DAY // int(dtypes.domain(self._dtype))

    def _time_text(self, nanoseconds: int) -> str:
        """Return the ISO text of a date or a time in UTC, or a duration as hours:mm:ss."""
        if self._type in ("time", "duration"):
            text = ("-" if nanoseconds < 0 else "") + _clock(abs(nanoseconds))
        else:
            days, rest = divmod(nanoseconds, _DAY)
            text = str(np.datetime64(days, "D")) + (
                "" if self._type == "date" else f" {_clock(rest)}"
            )
        first, last, cause = self._dialect.time_ranges.get(self._type, (-math.inf, math.inf, ""))
        if not first <= nanoseconds // _SECOND <= last:
            raise self._refusal(text, cause)
        return text

    def _refusal(self, value: str, cause: str) -> DataError:
        return DataError(
            f"{self._dialect.name} cannot hold {value}, which the bins of column "
            f"{self._feature!r} need: {cause}"
        )


def _sql_type(dtype: pl.DataType) -> SqlType:
    if dtypes.is_text(dtype):
        return "text"
    if isinstance(dtype, pl.Datetime):
        return "zoned" if dtype.time_zone else "datetime"
    types: dict[object, SqlType] = {
        pl.Boolean: "boolean",
        pl.Date: "date",
        pl.Decimal: "decimal",
        pl.Duration: "duration",
        pl.Time: "time",
    }
    # Integers are written as they are, and need only what floats do.
    return types.get(dtype.base_type(), "float")


def _date_part(column: str, part: dates.DatePart, dialect: SqlDialect) -> str:
    """Return the expression for the weekday, month or hour of `column`, as a number."""
    if part.zone and dialect.in_zone:
        column = dialect.in_zone.format(column, zone=dialect.zone(part.zone))
    elif part.zone == "UTC" and dialect.in_utc:
        column = dialect.in_utc.format(column)
    elif part.zone:
        raise DataError(
            f"{dialect.name} cannot take the {part.unit} of column {part.source!r} in the zone "
            f"{part.zone}; store and fit it as local time without a zone"
        )
    template: str = getattr(dialect, part.unit)
    return template.format(column)


def _numbered(mapping: BinMapping, part: dates.DatePart) -> BinMapping:
    """Return `mapping` with the numbers of weekdays or months in place of their names."""
    if part.unit not in dates.LEVELS:
        return mapping
    numbers = {name: number for number, name in enumerate(dates.LEVELS[part.unit], 1)}

    def numbered(names: Sequence[str]) -> tuple[int, ...]:
        return tuple(numbers[name] for name in names if name in numbers)

    return replace(
        mapping,
        dtype=pl.Int8(),
        groups=mapping.groups and tuple(map(numbered, mapping.groups)),
        special=tuple(map(numbered, mapping.special)),
        pooled=mapping.pooled and numbered(mapping.pooled),
    )


def _clock(nanoseconds: int) -> str:
    """Return a span of time as hours:mm:ss, with only the decimals that it needs."""
    seconds, fraction = divmod(nanoseconds, _SECOND)
    whole = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return whole + f".{fraction:09}".rstrip(".0")


def _last_rounding_to(cut: float) -> float:
    """Return the greatest double that rounds to the same Float32 as `cut`."""
    with np.errstate(over="ignore"):
        single = np.float32(cut)
        above = np.nextafter(single, np.float32(np.inf))
        if not (np.isfinite(single) and np.isfinite(above)):
            return float(single)
        middle = (float(single) + float(above)) / 2
        return middle if np.float32(middle) == single else math.nextafter(middle, -math.inf)
