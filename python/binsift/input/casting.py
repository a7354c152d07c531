"""The same cut or level in another type: an integer as a float, ns as µs, 1 as "1"."""

import math
from decimal import Decimal
from fractions import Fraction
from typing import Any

import polars as pl

from binsift.errors import UnsupportedTypeError
from binsift.input import dtypes, labels

# The core's integers end here.
_LIMIT = 2**127 - 1


def _unit(dtype: pl.DataType) -> int:
    """How many physical units make one, or one day."""
    day = dtypes.domain(dtype)
    return day if isinstance(day, int) else dtypes.scale(dtype)


def _exact(value: float, source: pl.DataType, target: pl.DataType) -> Fraction:
    # Beside decimals, a float stands for the digits that it prints.
    digits = Decimal(repr(value)) if isinstance(target, pl.Decimal) else value
    return Fraction(digits) * _unit(target) / _unit(source)


def cut(value: float, source: pl.DataType, target: pl.DataType) -> float:
    """A physical cut of type `source`, as one that divides the values of `target` alike."""
    if target.is_float():
        return value / _unit(source)
    if isinstance(value, float) and math.isinf(value):
        return _LIMIT if value > 0 else -_LIMIT
    if isinstance(value, float) or _unit(source) != _unit(target):
        value = math.floor(_exact(value, source, target))
    return max(-_LIMIT, min(_LIMIT, value))


def levels(value: Any, source: pl.DataType, target: pl.DataType) -> list[Any]:
    """The physical values of `target` that are the level `value` of `source`."""
    if dtypes.is_text(source):
        if dtypes.is_text(target):
            return [value]
        number = _number(value)
        return [] if number is None else levels(number, pl.Float64(), target)
    if dtypes.is_text(target):
        (text,) = labels.texts([value], source)
        return [text, f"{text}.0"] if text.lstrip("-").isdigit() else [text]
    same = cut(value, source, target)
    is_held = target.is_float() or (math.isfinite(value) and same == _exact(value, source, target))
    return [same] if is_held else []


def _number(text: str) -> float | None:
    """The number that prints as `text`. A code such as "007" is none."""
    for kind in (int, float):
        try:
            number: float = kind(text)
        except ValueError:
            continue
        if repr(number) == text and abs(number) <= _LIMIT:
            return number
    return None


def code_text(value: float) -> str:
    """A number that stands for a level, as text. 1 and 1.0 read the same."""
    return repr(value + 0).removesuffix(".0") if value else "0"


def given_level(value: Any, dtype: pl.DataType, *, loosely: bool) -> Any:
    """A user's level or code as a physical value, or None if `dtype` has no such value.

    `loosely`, a number also stands for its text or for a Boolean, and the other way round.
    """
    is_number = isinstance(value, int | float)
    if not loosely and isinstance(value, bool) != (dtype == pl.Boolean):
        return None
    if loosely and is_number and dtypes.is_text(dtype):
        return code_text(value)
    if loosely and isinstance(value, str) and dtype.is_numeric():
        value = _number(value)
    try:
        physical = dtypes.physical_value(value, dtype)
    except UnsupportedTypeError:
        return None
    if isinstance(dtype, pl.Decimal):
        return physical if physical == Fraction(Decimal(str(value))) * _unit(dtype) else None
    if dtype.is_float() or dtypes.is_text(dtype):
        return physical
    return physical if isinstance(physical, int) and abs(physical) <= _LIMIT else None
