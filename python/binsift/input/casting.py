"""Cuts and levels converted to another type: an integer as a float, ns as µs, 1 as "1".

Values are *physical*: the plain numbers that Polars stores for dates, decimals and the like.
"""

import math
from decimal import Decimal
from fractions import Fraction
from typing import Any

import polars as pl

from binsift.errors import UnsupportedTypeError
from binsift.input import dtypes, labels

# The largest integer that the core takes.
_MAX_INTEGER = 2**127 - 1


def _scale(dtype: pl.DataType) -> int:
    """Return how many physical units make a day, for a time, or else make 1."""
    day = dtypes.domain(dtype)
    return day if isinstance(day, int) else dtypes.scale(dtype)


def _exact(value: float, source: pl.DataType, target: pl.DataType) -> Fraction:
    """Return a physical `value` of `source` in the physical unit of `target`, without rounding."""
    # Beside decimals, a float stands for the digits that it prints.
    digits = Decimal(repr(value)) if isinstance(target, pl.Decimal) else value
    return Fraction(digits) * _scale(target) / _scale(source)


def cut(value: float, source: pl.DataType, target: pl.DataType) -> float:
    """Return a physical cut of type `source` as one that divides the values of `target` alike."""
    if target.is_float():
        return value / _scale(source)
    if isinstance(value, float) and math.isinf(value):
        return _MAX_INTEGER if value > 0 else -_MAX_INTEGER
    if isinstance(value, float) or _scale(source) != _scale(target):
        value = math.floor(_exact(value, source, target))
    return max(-_MAX_INTEGER, min(_MAX_INTEGER, value))


def levels(value: Any, source: pl.DataType, target: pl.DataType) -> list[Any]:
    """Return the physical values of `target` that mean the level `value` of `source`."""
    if dtypes.is_text(source):
        if dtypes.is_text(target):
            return [value]
        number = _parse_number(value)
        return [] if number is None else levels(number, pl.Float64(), target)
    if dtypes.is_text(target):
        (text,) = labels.texts([value], source)
        return [text, f"{text}.0"] if text.lstrip("-").isdigit() else [text]
    converted = cut(value, source, target)
    if target.is_float() or (math.isfinite(value) and converted == _exact(value, source, target)):
        return [converted]
    return []


def _parse_number(text: str) -> float | None:
    """Return the number that prints as `text`; None for a word, or a code such as "007"."""
    for kind in (int, float):
        try:
            number: float = kind(text)
        except ValueError:
            continue
        if repr(number) == text and abs(number) <= _MAX_INTEGER:
            return number
    return None


def code_text(value: float) -> str:
    """Return a number that stands for a level as text, in which 1 and 1.0 read the same."""
    return repr(value + 0).removesuffix(".0") if value else "0"


def physical_level(value: Any, dtype: pl.DataType, *, loosely: bool) -> Any:
    """Return a user's level or code as a physical value; None if `dtype` has no such value.

    If `loosely`, a number also stands for its text or for a Boolean, and the other way round.
    """
    is_number = isinstance(value, int | float)
    if not loosely and isinstance(value, bool) != (dtype == pl.Boolean):
        return None
    if loosely and is_number and dtypes.is_text(dtype):
        return code_text(value)
    if loosely and isinstance(value, str) and dtype.is_numeric():
        value = _parse_number(value)
    try:
        physical = dtypes.physical_value(value, dtype)
    except UnsupportedTypeError:
        return None
    if isinstance(dtype, pl.Decimal):
        return physical if physical == Fraction(Decimal(str(value))) * _scale(dtype) else None
    if dtype.is_float() or dtypes.is_text(dtype):
        return physical
    return physical if isinstance(physical, int) and abs(physical) <= _MAX_INTEGER else None
