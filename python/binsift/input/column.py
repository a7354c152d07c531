"""One column, with how its values are to be read: as numbers, ordered levels or levels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import polars as pl

from binsift import _core
from binsift.errors import OptionError, UnsupportedTypeError
from binsift.input import casting, dtypes
from binsift.input.dates import DatePart
from binsift.input.dtypes import Domain

type Kind = Literal["number", "ordinal", "nominal"]


@dataclass(frozen=True, eq=False)
class Column:
    """A Polars series of a supported type."""

    name: str
    series: pl.Series
    kind: Kind
    # The physical values of ordered levels, if the type itself does not give their order.
    order: Sequence[Any] | None = None
    # The part of a date that the values are, if they are no column of the table.
    date_part: DatePart | None = None

    @classmethod
    def of(cls, name: str, series: pl.Series) -> Column:
        """Read `series` as its type suggests."""
        # Many methods of a series would read a name such as "^a$" as a pattern.
        series, dtype = series.alias(""), series.dtype
        if isinstance(dtype, pl.Null):
            return cls(name, series.cast(pl.Boolean), "ordinal")
        if not dtypes.is_supported(dtype):
            raise UnsupportedTypeError(
                f"its type {dtype} holds no single number, time or level; derive one from it"
            )
        if isinstance(dtype, pl.Enum | pl.Boolean):
            return cls(name, series, "ordinal")
        return cls(name, series, "nominal" if dtypes.is_text(dtype) else "number")

    @cached_property
    def dtype(self) -> pl.DataType:
        """The type of the series."""
        return self.series.dtype

    @property
    def domain(self) -> Domain | None:
        """How the core reads the values; None for strings."""
        return None if isinstance(self.dtype, pl.String) else dtypes.domain(self.dtype)

    @property
    def all_levels(self) -> Sequence[Any] | None:
        """The levels that the user or the type lists, in order."""
        if self.order is None and isinstance(dtype := self.dtype, pl.Enum):
            return dtype.categories.to_list()
        return self.order

    def with_series(self, series: pl.Series) -> Column:
        """Return a copy that holds other rows of the same column."""
        return self if series is self.series else replace(self, series=series.cast(self.dtype))

    def as_nominal(self) -> Column:
        """Read the values as unordered levels."""
        return replace(self, kind="nominal", order=None)

    def as_ordinal(self, levels: Sequence[Any]) -> Column:
        """Read the values as `levels`, in that order."""
        order = [casting.physical_level(level, self.dtype, loosely=True) for level in levels]
        if None in order:
            raise OptionError(
                f"ordinal= for column {self.name!r}: {levels[order.index(None)]!r} is not a value "
                f"of type {self.dtype}"
            )
        return replace(self, kind="ordinal", order=order)

    def present(self) -> pl.Series:
        """Return which rows are neither null nor NaN."""
        if not self.dtype.is_float():
            return self.series.is_not_null()
        present = self.series.is_not_nan()
        # `fill_null` would hang in a forked child.
        return present & self.series.is_not_null() if present.has_nulls() else present

    def export(self) -> _core.Column:
        """Return the values for the core: ordered levels as ranks, all else in physical form."""
        if self.order is None:
            return _core.Column(dtypes.physical(self.series))
        order = self._as_strings(dtypes.typed(self.order, self.dtype))
        if order.has_nulls() or order.n_unique() < len(order):
            raise OptionError(
                f"ordinal= for column {self.name!r} must list values of type {self.dtype}, "
                "and none twice"
            )
        codes = self._as_strings(self.series).cast(pl.Enum(order), strict=False)
        unlisted = self.series.filter(codes.is_null() & self.present())
        if len(unlisted):
            examples = ", ".join(map(repr, sorted(unlisted.unique(maintain_order=True)[:5])))
            raise OptionError(f"ordinal= for column {self.name!r} leaves out {examples}")
        return _core.Column(codes.to_physical())

    @staticmethod
    def _as_strings(series: pl.Series) -> pl.Series:
        """Return strings that are equal where the values are."""
        values = dtypes.physical_or_text(series)
        if values.dtype.is_float():
            # -0.0 equals 0.0, but prints otherwise.
            values = values.zip_with(values != 0, values.abs())
        return values.cast(pl.String)

    def levels(self, codes: Sequence[Any]) -> list[Any]:
        """Return the strings or physical values behind what the core reports as levels."""
        if self.order is not None:
            return [self.order[code] for code in codes]
        if isinstance(dtype := self.dtype, pl.Enum):
            return dtype.categories.gather(list(codes)).to_list()
        if isinstance(dtype, pl.Categorical):
            return pl.Series(codes, dtype=dtype.categories.physical()).cat.to(dtype).to_list()
        return list(codes)

    def codes(self, levels: Sequence[Any]) -> list[Any]:
        """Return what the core meets for each string or physical value, or None if it cannot."""
        if (all_levels := self.all_levels) is not None:
            ranks = {level: rank for rank, level in enumerate(all_levels)}
            return [ranks.get(level) for level in levels]
        if isinstance(dtype := self.dtype, pl.Categorical):
            categories = dtype.categories
            return [categories[level] if level in categories else None for level in levels]
        return list(levels)


def attempt(read: Callable[..., Column], *arguments: Any) -> Column | str:
    """Return the column that `read` gives, or else why it cannot be analysed."""
    try:
        return read(*arguments)
    except UnsupportedTypeError as error:
        return str(error)


def supported(column: Column | str) -> Column:
    """Return a column that `attempt` gave, or raise UnsupportedTypeError with its reason."""
    if isinstance(column, str):
        raise UnsupportedTypeError(column)
    return column
