"""Which rows take part, how often each occurs and how much it weighs."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import cast

import polars as pl

from binsift import _core
from binsift.errors import DataError, UnsupportedTypeError
from binsift.input.column import Column
from binsift.input.options import Options, Source
from binsift.input.table import Table


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows of a table. A row of zero frequency or weight is left out."""

    height: int
    keep: pl.Series | None = None
    frequency: pl.Series | None = None
    weights: pl.Series | None = None

    @classmethod
    def of(cls, table: Table, options: Options) -> Sample:
        sample = cls(table.height)
        if options.frequency is not None:
            name, frequency = _amounts(table, options.frequency, "frequency")
            if (frequency != frequency.floor()).any():
                raise DataError(f"{name} must be whole numbers; pass relative ones as weights=")
            if frequency.sum() > 2**53:
                raise DataError(f"{name} adds up to more than 2**53 rows; pass it as weights=")
            sample = replace(sample, frequency=frequency).where(frequency > 0)
        if options.weights is not None:
            _, weights = _amounts(table, options.weights, "weights")
            # Only ratios matter, and squares of these cannot overflow. Polars divides by taking
            # the reciprocal, which a root keeps finite.
            root = math.sqrt(cast(float, weights.max()))
            weights = weights / root / root
            sample = replace(sample, weights=weights).where(weights > 0)
        return sample

    @property
    def total(self) -> int:
        """The number of rows, counted by frequency, whether or not they take part."""
        return self.height if self.frequency is None else int(self.frequency.sum())

    @property
    def kept(self) -> int:
        """The number of rows that take part, counted by frequency."""
        if self.keep is None:
            return self.total
        return int(
            (self.keep if self.frequency is None else self.frequency.filter(self.keep)).sum()
        )

    def where(self, mask: pl.Series) -> Sample:
        """Only the rows in `mask` as well."""
        if mask.all():
            return self
        return replace(self, keep=mask if self.keep is None else self.keep & mask)

    def rows(self, target: _core.Column | None = None) -> _core.Rows:
        """The rows for the core. Without a target they are only counted, so not weighted."""
        weights = None if target is None else self.weights
        keep, frequency, weighted = (
            None if series is None else _core.Column(series)
            for series in (self.keep, self.frequency, weights)
        )
        return _core.Rows(
            self.height, target=target, keep=keep, frequency=frequency, weights=weighted
        )


def _amounts(table: Table, source: Source, role: str) -> tuple[str, pl.Series]:
    """How to name the column in a message, and its values: finite floats, none negative."""
    column: Column = table.resolve(source, role)
    name = role if column.name == role else f"{role} column {column.name!r}"
    if not (column.dtype.is_numeric() or column.dtype == pl.Boolean):
        raise UnsupportedTypeError(f"{name} must be numbers, not {column.dtype}")
    if not column.present().all():
        raise DataError(f"{name} has null or NaN values; fill them or drop those rows")
    values = column.series.cast(pl.Float64)
    least, most = cast(float, values.min()), cast(float, values.max())
    if least < 0:
        raise DataError(f"{name} has negative values, down to {least}; all must be 0 or more")
    if math.isinf(most):
        raise DataError(f"{name} has infinite values; cap them or drop those rows")
    if most == 0:
        raise DataError(f"{name} is zero in every row, which leaves no rows")
    return name, values
