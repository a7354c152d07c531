"""The types of a Dask frame's columns, and its pandas partitions brought to those types.

What Dask declares may be vague (objects, unknown categories), or untrue of some partitions.
"""

from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from binsift.errors import UnsupportedTypeError
from binsift.input import dtypes
from binsift.input.column import Column, attempt
from binsift.input.foreign import from_pandas


def is_vague(meta: Any, columns: Any, label: Any) -> bool:
    """Return whether only its rows can tell the type of the Dask series `columns[label]`.

    `meta` is the empty pandas series that Dask declares for it. That mostly settles the matter,
    which spares taking the series from a wide frame, a slow step.
    """
    if meta.dtype.name != "category":
        return bool(meta.dtype.name == "object")
    series = columns[label]
    # Of Parquet files that pandas did not write, Dask claims to know that there are no categories.
    return not (series.cat.known and len(series.dtype.categories))


def declare(name: str, values: Any) -> Column | str:
    """Return the type of a pandas series as a column without rows, or why it cannot be analysed."""
    column = attempt(from_pandas, name, values)
    if isinstance(column, str):
        return column
    is_unordered = isinstance(column.dtype, pl.Enum) and column.kind == "nominal"
    return replace(column, series=pl.Series(dtype=pl.Categorical if is_unordered else column.dtype))


@dataclass(frozen=True)
class ObservedType:
    """The type of a column in some partitions, and each order that they give its levels."""

    # A column without rows, or else why it cannot be analysed.
    column: Column | str
    orders: frozenset[tuple[Any, ...]] = frozenset()

    @classmethod
    def of(cls, name: str, values: Any) -> ObservedType | None:
        """Return the type of one partition's pandas series; None if all its values are missing."""
        if values.isna().all():
            return None
        column = declare(name, values)
        if isinstance(column, str) or column.all_levels is None:
            return cls(column)
        series = pl.Series(dtype=pl.String) if dtypes.is_text(column.dtype) else column.series
        return cls(replace(column, series=series), frozenset([tuple(column.all_levels)]))

    def merge(self, other: ObservedType) -> ObservedType:
        """Return the type that holds the values of both, or the reason why there is none."""
        first, second = self.column, other.column
        if isinstance(first, str) or isinstance(second, str):
            return self if isinstance(first, str) else other
        if first.dtype != second.dtype:
            if not (first.dtype.is_numeric() and second.dtype.is_numeric()):
                types = " and ".join(sorted([str(first.dtype), str(second.dtype)]))
                return ObservedType(f"its partitions are of the types {types}; convert them to one")
            both = [pl.DataFrame({"x": column.series}) for column in (first, second)]
            first = replace(first, series=pl.concat(both, how="vertical_relaxed")["x"].alias(""))
        return ObservedType(first, self.orders | other.orders)

    def settle(self) -> Column | str:
        """Return the column with an order of levels that all partitions keep, or why none does."""
        column, orders = self.column, self.orders
        if isinstance(column, str) or not orders:
            return column
        if (order := dtypes.common_order(orders)) is None:
            return (
                "its partitions order their categories differently; set them with "
                "cat.set_categories"
            )
        if dtypes.is_text(column.dtype):
            return Column.of(column.name, pl.Series(dtype=pl.Enum(order)))
        return replace(column, order=order)


def conform(template: Column, values: Any) -> pl.Series:
    """Return a partition's pandas series in the type of `template`, unless that changes a value."""
    column, dtype = from_pandas(template.name, values), template.dtype
    series = column.series
    if series.dtype == dtype:
        return series
    if dtypes.is_text(series.dtype) and dtypes.is_text(dtype):
        series = series.cast(pl.String)
        if not isinstance(dtype, pl.Enum):
            return series
    if not (present := column.present()).any():
        return template.series.clear(len(series))
    if dtypes.family(series.dtype) == dtypes.family(dtype):
        series = series.fill_nan(None) if series.dtype.is_float() else series
        cast = series.cast(dtype, strict=False)
        if cast.cast(series.dtype, strict=False).eq_missing(series).filter(present).all():
            return cast
    raise UnsupportedTypeError(
        f"Dask declares it as {dtype}, but a partition has {column.dtype} values that do not fit; "
        "correct meta=, or convert it with astype"
    )
