"""Converts between a column's type and its physical values: the plain numbers of the core."""

import datetime as dt
import math
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal

import numpy as np
import polars as pl

from binsift.errors import UnsupportedTypeError

# How the core is to read physical values. An int is a kind of time, with that many ticks in a day.
type Domain = Literal["float32", "float64", "integer", "decimal"] | int

_TICKS_PER_SECOND = {"ms": 10**3, "us": 10**6, "ns": 10**9}
_FIRST_DAY, _LAST_DAY = ((day - dt.date(1970, 1, 1)).days for day in (dt.date.min, dt.date.max))


def is_text(dtype: pl.DataType) -> bool:
    """Return whether values are strings, however they are stored."""
    return isinstance(dtype, pl.String | pl.Categorical | pl.Enum)


def is_supported(dtype: pl.DataType) -> bool:
    """Return whether a column of this type can be binned."""
    return dtype.is_numeric() or dtype.is_temporal() or is_text(dtype) or dtype == pl.Boolean


def family(dtype: pl.DataType) -> str:
    """Return what the values are, in words. Values of one family can be compared."""
    if is_text(dtype):
        return "text"
    if isinstance(dtype, pl.Date | pl.Datetime):
        return "times with a zone" if getattr(dtype, "time_zone", None) else "dates or naive times"
    if dtype.is_temporal():
        return "durations" if isinstance(dtype, pl.Duration) else "times of day"
    return "numbers"


def casts(types: Mapping[str, pl.DataType]) -> list[pl.Expr]:
    """Return an expression that gives each named column its type, whatever the name looks like."""
    return [pl.selectors.by_name(name).as_expr().cast(dtype) for name, dtype in types.items()]


def common_order(orders: Collection[tuple[Any, ...]]) -> list[Any] | None:
    """Return an order of levels that all `orders` keep to: the longest one, by value, or None."""

    def is_subsequence(levels: Sequence[Any], order: Sequence[Any]) -> bool:
        rest = iter(order)
        return all(level in rest for level in levels)

    longest, by_value = list(sorted(sorted(orders), key=len)[-1]), sorted(set().union(*orders))
    valid = (o for o in (longest, by_value) if all(is_subsequence(levels, o) for levels in orders))
    return next(valid, None)


def domain(dtype: pl.DataType) -> Domain:
    """Return how the core is to read the physical values of a type other than String."""
    if dtype.is_float():
        return "float64" if isinstance(dtype, pl.Float64) else "float32"
    if isinstance(dtype, pl.Date):
        return 1
    if dtype.is_temporal():
        return 86_400 * _TICKS_PER_SECOND[_time_unit(dtype)]
    return "decimal" if isinstance(dtype, pl.Decimal) else "integer"


def scale(dtype: pl.DataType) -> int:
    """Return how many physical units make a Decimal's 1; for other types, 1."""
    return int(10**dtype.scale) if isinstance(dtype, pl.Decimal) else 1


def physical(series: pl.Series) -> pl.Series:
    """Return the series as Booleans, plain numbers or strings. Only two rare types are copied."""
    dtype = series.dtype
    if isinstance(dtype, pl.Float16):
        return series.cast(pl.Float32)
    if isinstance(dtype, pl.UInt128):
        signed = series.cast(pl.Int128, strict=False)
        if signed.null_count() > series.null_count():
            raise UnsupportedTypeError("it has integers of 2**127 or more; cast it to Float64")
        return signed
    is_plain = dtype.is_float() or dtype.is_integer() or isinstance(dtype, pl.String)
    return series if is_plain else series.to_physical()


def physical_or_text(series: pl.Series) -> pl.Series:
    """Return the series as `physical` does, but with a Categorical's or an Enum's strings."""
    return series.cast(pl.String) if is_text(series.dtype) else physical(series)


def typed(values: Sequence[Any], dtype: pl.DataType) -> pl.Series:
    """Return physical `values`, or strings, as a series of `dtype`."""
    if is_text(dtype):
        return pl.Series(values, dtype=pl.String)
    if isinstance(dtype, pl.Decimal):
        decimals = [Decimal(f"{value}e-{dtype.scale}") for value in values]
        return pl.Series(decimals, dtype=pl.Decimal(38, dtype.scale))
    if dtype.is_temporal() or dtype == pl.Boolean:
        return pl.Series(values, dtype=pl.Int64).cast(dtype)
    return pl.Series(values, dtype=dtype, strict=False)


def is_beyond_calendar(values: Sequence[Any], dtype: pl.DataType, margin: int = 1) -> bool:
    """Return whether any time lies outside the years 1 to 9999 less a `margin` of days."""
    day = domain(dtype)
    first, last = _FIRST_DAY + margin, _LAST_DAY - margin
    return isinstance(day, int) and not all(first <= v // day <= last for v in values)


def python_values(values: Sequence[Any], dtype: pl.DataType) -> list[Any]:
    """Return physical `values` as Python objects; as NumPy's, for times that Python cannot hold."""
    if is_text(dtype) or dtype.is_float() or dtype.is_integer():
        return list(values)
    too_fine = _time_unit(dtype) == "ns" and any(value % 1000 for value in values)
    if too_fine or is_beyond_calendar(values, dtype):
        scalar: Any = np.datetime64 if isinstance(dtype, pl.Date | pl.Datetime) else np.timedelta64
        return [scalar(value, _time_unit(dtype)) for value in values]
    return typed(values, dtype).to_list()


def physical_value(value: Any, dtype: pl.DataType) -> Any:
    """Return a user's cut or level as a physical value of `dtype`, rounded down if need be."""
    is_number = isinstance(value, int | float | Decimal) and not math.isnan(value)
    if is_text(dtype) and isinstance(value, str):
        return value
    if dtype.is_float() and is_number:
        return float(value)
    if is_number and math.isfinite(value):
        if isinstance(dtype, pl.Decimal):
            unscaled = math.floor(Fraction(Decimal(str(value))) * scale(dtype))
            if abs(unscaled) < 10**38:
                return unscaled
        if dtype.is_integer() or dtype == pl.Boolean:
            return int(value) if value == int(value) else float(value)
    if dtype.is_temporal() and (ticks := _ticks(value, dtype)) is not None:
        return ticks
    raise UnsupportedTypeError(f"{value!r} is not a value of type {dtype}")


def _time_unit(dtype: pl.DataType) -> str:
    return str(getattr(dtype, "time_unit", "ns" if isinstance(dtype, pl.Time) else "D"))


def _ticks(value: Any, dtype: pl.DataType) -> int | None:
    """Return a date, time or duration as a physical value of `dtype`; None if it is not one."""
    if hasattr(value, "to_numpy") and getattr(value, "tzinfo", None) is None:
        value = value.to_numpy()  # pandas' scalars can hold nanoseconds.
    if isinstance(value, np.datetime64 | np.timedelta64):
        unit = _time_unit(dtype) if _time_unit(dtype) != "D" else "ms"
        series = pl.Series(np.array([value]).astype(f"{value.dtype.kind}8[{unit}]"))
    elif isinstance(value, dt.date | dt.time | dt.timedelta):
        series = pl.Series([value])
    else:
        return None
    zone, value_zone = getattr(dtype, "time_zone", None), getattr(series.dtype, "time_zone", None)
    if isinstance(dtype, pl.Date | pl.Datetime) and isinstance(series.dtype, pl.Date | pl.Datetime):
        if value_zone and not zone:
            return None
        if zone and not value_zone:
            local = series.cast(pl.Datetime(_time_unit(dtype)))  # type: ignore[arg-type]
            series = local.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
    elif series.dtype.base_type() != dtype.base_type():
        return None
    ticks: int | None = series.cast(dtype, strict=False).to_physical().item()
    return ticks
