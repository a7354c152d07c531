"""A bin mapping as a native Polars expression.

The column's type is often unknown when the expression is built, which must then suit any type that
is comparable with the fitted one. `is_typed` says that the column is known to be of `dtype`.
"""

from collections.abc import Sequence
from itertools import batched
from typing import Any

import polars as pl

from binsift.input import casting, dtypes
from binsift.mapping.bin_mapping import BinMapping

# A chain of when/then is the fastest way to count cuts, but it nests as deep as it is long.
_MAX_CHAIN = 64


def column(name: str) -> pl.Expr:
    """Return the column of exactly this `name`, which `pl.col` might read as a pattern."""
    is_pattern = name == "*" or (name.startswith("^") and name.endswith("$"))
    return pl.selectors.by_name(name).as_expr() if is_pattern else pl.col(name)


def bin_numbers(feature: str, mapping: BinMapping, dtype: pl.DataType | None) -> pl.Expr:
    """Return the number of each row's bin, for a column of `dtype`, or for None of any type."""
    values = column(mapping.source(feature))
    if mapping.date_part:
        values, dtype = mapping.date_part.expr(values, dtype), mapping.date_part.dtype
    if isinstance(dtype, pl.Null) or (mapping.is_empty and dtype is None):
        is_missing = values.is_null() | (values.cast(pl.String) == "NaN")
        numbers = pl.when(is_missing).then(mapping.of_missing).otherwise(mapping.unseen)
        return numbers.cast(pl.UInt32)
    is_typed = dtype is not None
    if dtype is None:
        read_as, is_missing = _widest_type(mapping), values.is_null() | _is_nan(values, mapping)
    else:
        read_as = dtype if mapping.is_empty else mapping.comparison_type(feature, dtype)
        is_missing = values.is_null() | values.is_nan() if dtype.is_float() else values.is_null()
    if mapping.is_cut:
        compared = values.cast(read_as) if isinstance(read_as, pl.Float32) else values
        numbers = _count_cuts_below(compared, mapping, read_as, is_typed=is_typed)
    else:
        numbers = _look_up(values, mapping, read_as, is_typed=is_typed)
    if not (is_typed or mapping.is_cut) and read_as.is_numeric():
        # Codes that were numbers may come as text.
        # Blanked first, a column of numbers costs nothing to read as text.
        is_text = _has_type(values, pl.selectors.string())
        as_text = _look_up(pl.when(is_text).then(values), mapping, pl.String(), is_typed=True)
        numbers = pl.when(is_text).then(as_text).otherwise(numbers)
    return pl.when(is_missing).then(pl.lit(mapping.of_missing, pl.UInt32)).otherwise(numbers)


def pick(values: pl.Series, numbers: pl.Expr) -> pl.Expr:
    """Return the item of `values` at each of `numbers`."""
    return pl.lit(values.to_list(), pl.List(values.dtype)).list.get(numbers)


def refusing(numbers: pl.Expr, refused: Sequence[int], message: str) -> pl.Expr:
    """Return `numbers`, but make the query fail with `message` if it meets a `refused` one."""
    # Polars has no expression that raises, but a failed cast quotes its value.
    failure = pl.when(numbers.is_in(refused)).then(pl.lit(message)).cast(pl.UInt32)
    return pl.coalesce(failure, numbers)


def _has_type(values: pl.Expr, types: pl.selectors.Selector) -> pl.Expr:
    return pl.dtype_of(values).matches(types)


def _is_nan(values: pl.Expr, mapping: BinMapping) -> pl.Expr:
    """Return which values are NaN, in a column of unknown type."""
    if mapping.dtype.is_temporal() or (
        dtypes.is_text(mapping.dtype) and not mapping.listed_as(pl.Int64())
    ):
        return pl.lit(False)
    if mapping.is_cut:
        # Polars would compare a date with a number, but not multiply it.
        return (values * 1).cast(pl.Float64).is_nan()
    floats = values.to_physical().cast(pl.Float64, strict=False)
    return _has_type(values, pl.selectors.float()) & floats.is_nan()


def _widest_type(mapping: BinMapping) -> pl.DataType:
    """Return the type in which to compare the values of a column of unknown type."""
    dtype = mapping.dtype
    if dtypes.domain(dtype) == "float32":
        return pl.Float32()
    if mapping.is_cut or not (dtype.is_integer() or dtype == pl.Boolean):
        return dtype
    is_small = all(abs(level) < 2**53 for level in mapping.listed_values())
    return pl.Float64() if is_small else pl.Int128()


def _count_cuts_below(
    values: pl.Expr, mapping: BinMapping, dtype: pl.DataType, *, is_typed: bool
) -> pl.Expr:
    """Return each value's bin: that of its special code, or else the number of cuts below it."""
    if is_typed and (dtype.is_temporal() or dtype == pl.Boolean):
        values = values.to_physical().cast(pl.Int64)

    def compare(value: Any) -> tuple[pl.Expr, pl.Expr]:
        """Return which values are at most this one, and which are equal to it."""
        if isinstance(dtype, pl.Datetime | pl.Duration) and not is_typed:
            return _compare_times(values, value, dtype)
        if isinstance(dtype, pl.Decimal):
            limit = 10**38 - 1
            (value,) = dtypes.python_values([max(-limit, min(limit, value))], dtype)
        elif dtype.is_temporal() and not is_typed:
            value = pl.lit(value, pl.Int64).cast(dtype)
        # A plain number takes on the type of the column it meets, as it did in the core.
        return values <= value, values == value

    # Without the column's type, a cut between two integers must stay where its label has it.
    cuts = mapping.cuts_as(dtype) if is_typed else list(mapping.cuts or ())
    counts = []
    for chunk in batched(cuts, _MAX_CHAIN, strict=False):
        chain: Any = pl
        for below, cut in enumerate(chunk):
            chain = chain.when(compare(cut)[0]).then(pl.lit(below, pl.UInt8))
        counts.append(chain.otherwise(pl.lit(len(chunk), pl.UInt8)).cast(pl.UInt32))
    numbers = pl.sum_horizontal(counts) if counts else pl.lit(0, pl.UInt32)
    matches = [
        pl.when(compare(code)[1]).then(pl.lit(number, pl.UInt32))
        for code, number in mapping.listed_as(dtype).items()
    ]
    return pl.coalesce(*matches, numbers) if matches else numbers


def _compare_times(
    values: pl.Expr, ticks: int, dtype: pl.Datetime | pl.Duration
) -> tuple[pl.Expr, pl.Expr]:
    """Return which values, of any unit, are at most a time of `dtype`, and which equal it."""
    # Polars compares times in the coarser unit. That must be the column's, not the cut's.
    zone = [dtype.time_zone] if isinstance(dtype, pl.Datetime) else []
    time_type: Any = type(dtype)
    finest_first = (time_type(unit, *zone) for unit in ("ns", "us", "ms"))
    finest = next(t for t in finest_first if abs(casting.cut(ticks, dtype, t)) < 2**63)
    time = pl.lit(casting.cut(ticks, dtype, finest), pl.Int64).cast(finest)
    if casting.levels(ticks, dtype, time_type("ms", *zone)):
        return values <= time, values == time
    # The column's unit may not hold this time, which Polars then rounds up or down.
    rounded, is_tied = time.cast(pl.dtype_of(values)).cast(finest), values == time
    return (values < time) | (is_tied & (rounded <= time)), is_tied & (rounded == time)


def _look_up(
    values: pl.Expr, mapping: BinMapping, dtype: pl.DataType, *, is_typed: bool
) -> pl.Expr:
    """Return the bin that lists each value, or else the bin of unlisted levels."""
    listed = mapping.listed_as(dtype)
    if dtypes.is_text(dtype):
        text = values.cast(pl.String)
        if not is_typed and mapping.listed_as(pl.Int64()):
            # Codes that were text may come as floats, which print with a fraction.
            is_float = _has_type(values, pl.selectors.float())
            text = pl.when(is_float).then(text.str.strip_suffix(".0")).otherwise(text)
        values = text
    elif is_typed or dtype.is_float():
        values = values.cast(dtype, strict=False)
    else:
        # A value that the fitted type would have to round is none of its levels.
        converted = values.cast(dtype, strict=False)
        restored = converted.cast(pl.dtype_of(values), strict=False)
        values = pl.when(restored == values).then(converted)
    if dtype.is_temporal() or dtype == pl.Boolean:
        values, dtype = values.to_physical().cast(pl.Int64), pl.Int64()
    levels = dtypes.typed(list(listed), dtype)
    is_valid = levels.is_not_null() & levels.is_first_distinct()
    return values.replace_strict(
        levels.filter(is_valid),
        pl.Series(list(listed.values()), dtype=pl.UInt32).filter(is_valid),
        default=mapping.of_unlisted,
        return_dtype=pl.UInt32,
    )
