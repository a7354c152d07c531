"""A rule as a native Polars expression."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import polars as pl

from binsift.engine.rule import Rule
from binsift.input import dtypes, units

# A chain of when/then is the fastest way to count cuts, but it nests as deep as it is long.
_CHAIN = 64


def column(name: str) -> pl.Expr:
    """`pl.col` would read some names as patterns."""
    is_pattern = name == "*" or (name.startswith("^") and name.endswith("$"))
    return pl.selectors.by_name(name).as_expr() if is_pattern else pl.col(name)


def bin_numbers(feature: str, rule: Rule, dtype: pl.DataType | None) -> pl.Expr:
    """The number of each row's bin, for a column of `dtype`, or of any type like the fitted one."""
    values = column(feature)
    if isinstance(dtype, pl.Null) or (rule.is_empty and dtype is None):
        is_missing = values.is_null() | (values.cast(pl.String) == "NaN")
        return pl.when(is_missing).then(rule.of_missing).otherwise(rule.unseen).cast(pl.UInt32)
    read = (
        _widest(rule) if dtype is None else dtype if rule.is_empty else rule.reads(feature, dtype)
    )
    is_missing = values.is_null()
    if dtype.is_float() if dtype else read.is_numeric():
        is_missing |= (values if dtype else values.cast(pl.Float64)).is_nan()
    if isinstance(read, pl.Float32) or (dtype is None and not rule.is_cut):
        # Text must not pass for numbers to be cut, so the column meets a number first.
        values = (values * 1 if rule.is_cut else values).cast(read)
    if rule.is_cut:
        numbers = _count_cuts_below(values, rule, read, exact=dtype is not None)
    else:
        numbers = _look_up(values, rule, read)
    return pl.when(is_missing).then(pl.lit(rule.of_missing, pl.UInt32)).otherwise(numbers)


def pick(values: pl.Series, numbers: pl.Expr) -> pl.Expr:
    """The item of `values` for each number."""
    return pl.lit(values.to_list(), pl.List(values.dtype)).list.get(numbers)


def refusing(numbers: pl.Expr, refused: Sequence[int], message: str) -> pl.Expr:
    """The same numbers, but the query fails with `message` if it meets a refused one."""
    # Polars has no expression that raises, but a failed cast quotes its value.
    failure = pl.when(numbers.is_in(refused)).then(pl.lit(message)).cast(pl.UInt32)
    return pl.coalesce(failure, numbers)


def _widest(rule: Rule) -> pl.DataType:
    """A type in which to compare the values of any column like the fitted one."""
    dtype = rule.dtype
    if dtypes.domain(dtype) == "float32":
        return pl.Float32()
    if rule.is_cut or not dtype.is_integer():
        return dtype
    is_small = all(abs(level) < 2**53 for _, levels in rule.members() for level in levels)
    return pl.Float64() if is_small else pl.Int128()


def _count_cuts_below(values: pl.Expr, rule: Rule, dtype: pl.DataType, *, exact: bool) -> pl.Expr:
    def literal(value: Any) -> Any:
        if isinstance(dtype, pl.Decimal):
            limit = 10**38 - 1
            return dtypes.python_values([max(-limit, min(limit, value))], dtype)[0]
        if exact or not isinstance(dtype, pl.Datetime | pl.Duration):
            # A plain number takes on the type of the column it meets, as it did in the core.
            is_plain = exact or not dtype.is_temporal()
            return value if is_plain else pl.lit(value, pl.Int64).cast(dtype)
        # Polars compares times in the coarser unit. That must be the column's, not the cut's.
        kind, zone = type(dtype), [dtype.time_zone] if isinstance(dtype, pl.Datetime) else []
        finer = (kind(unit, *zone) for unit in ("ns", "us", "ms"))
        finest = next(each for each in finer if abs(units.cut(value, dtype, each)) < 2**63)
        return pl.lit(units.cut(value, dtype, finest), pl.Int64).cast(finest)

    if exact and (dtype.is_temporal() or dtype == pl.Boolean):
        values = values.to_physical().cast(pl.Int64)
    # Without the column's type, a cut between two integers must stay where its label has it.
    cuts = rule.cuts_as(dtype) if exact else list(rule.cuts or ())
    counts = []
    for start in range(0, len(cuts), _CHAIN):
        chain: Any = pl
        for below, cut in enumerate(part := cuts[start : start + _CHAIN]):
            chain = chain.when(values <= literal(cut)).then(pl.lit(below, pl.UInt8))
        counts.append(chain.otherwise(pl.lit(len(part), pl.UInt8)).cast(pl.UInt32))
    numbers = pl.sum_horizontal(counts) if counts else pl.lit(0, pl.UInt32)
    special = rule.listed_as(dtype)
    matches = [
        pl.when(values == literal(code)).then(pl.lit(number, pl.UInt32))
        for code, number in special.items()
    ]
    return pl.coalesce(*matches, numbers) if matches else numbers


def _look_up(values: pl.Expr, rule: Rule, dtype: pl.DataType) -> pl.Expr:
    listed = rule.listed_as(dtype)
    if dtype.is_temporal() or dtype == pl.Boolean:
        values, dtype = values.to_physical().cast(pl.Int64), pl.Int64()
    levels = dtypes.typed(list(listed), dtype)
    held = levels.is_not_null() & levels.is_first_distinct()
    return (values.cast(pl.String) if dtypes.is_text(dtype) else values).replace_strict(
        levels.filter(held),
        pl.Series(list(listed.values()), dtype=pl.UInt32).filter(held),
        default=rule.of_unlisted,
        return_dtype=pl.UInt32,
    )
