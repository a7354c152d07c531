"""Which rows take part, how often each occurs and how much it weighs."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift import _core
from binsift.backends.feed import Part
from binsift.errors import DataError, NothingToExplainError, UnsupportedTypeError
from binsift.fold.driver import Batch
from binsift.input.column import Column

# A weight that is tiny beside the greatest must still be more than nothing.
_LIGHTEST = 1e-300


class Totals(NamedTuple):
    """Rows are counted by frequency."""

    rows: int
    # Those of them that take part, whether or not they have a target.
    kept: int
    heaviest: float

    def merge(self, other: Totals) -> Totals:
        heaviest = max(self.heaviest, other.heaviest)
        return Totals(self.rows + other.rows, self.kept + other.kept, heaviest)

    def check(self, roles: Mapping[str, Column]) -> None:
        """Refuse what only the whole table shows."""
        if self.rows > 2**53:
            name = _named(roles["frequency"], "frequency")
            raise DataError(f"{name} adds up to more than 2**53 rows; pass it as weights=")
        for role, most in (("frequency", self.rows), ("weights", self.heaviest)):
            if most == 0:
                name = _named(roles[role], role)
                raise NothingToExplainError(f"{name} is zero in every row, which leaves no rows")


@dataclass(frozen=True, eq=False)
class EncodedRows:
    """The rows of a part. A row of zero frequency or weight is left out."""

    part: Part
    target: Column | None
    # The target as the core reads it.
    values: _core.Column | None
    keep: pl.Series | None = None
    frequency: pl.Series | None = None
    weights: pl.Series | None = None
    # Once the target is coded, its `values` as a series.
    coded: pl.Series | None = None
    # With units, the weight that moves with each row.
    reach: pl.Series | None = None
    strata: pl.Series | None = None

    @classmethod
    def of(cls, part: Part, roles: Mapping[str, Column]) -> EncodedRows:
        """`roles` say how to read the target, the weights and the frequencies."""
        target = part.role("target", roles["target"]) if "target" in roles else None
        sample = cls(part, target, target.export() if target else None)
        if "frequency" in roles:
            frequency = _amounts(part.role("frequency", roles["frequency"]), "frequency")
            if (frequency != frequency.floor()).any():
                name = _named(roles["frequency"], "frequency")
                raise DataError(f"{name} must be whole numbers; pass relative ones as weights=")
            sample = replace(sample, frequency=frequency).where(frequency > 0)
        if "weights" in roles:
            weights = _amounts(part.role("weights", roles["weights"]), "weights")
            sample = replace(sample, weights=weights).where(weights > 0)
        return sample

    def totals(self) -> Totals:
        keep, times = self.keep, self.frequency
        rows = self.part.height if times is None else int(min(times.sum(), 2**54))
        kept = rows
        if keep is not None:
            kept = int(min((keep if times is None else times.filter(keep)).sum(), rows))
        return Totals(rows, kept, 1.0 if self.weights is None else cast(float, self.weights.max()))

    def row_weights(self) -> NDArray[np.float64] | None:
        """What each row counts for, 0 if it is left out; None if each counts once."""
        own = (self.keep, self.frequency, self.weights)
        factors = [each.to_numpy() for each in own if each is not None]
        return np.prod(factors, 0, float) if factors else None

    def where(self, mask: pl.Series) -> EncodedRows:
        """Only the rows in `mask` as well."""
        if mask.all():
            return self
        return replace(self, keep=mask if self.keep is None else self.keep & mask)

    def only(self, mask: pl.Series) -> EncodedRows:
        """As `where`, but coded rows in `mask` are copied out if they are few."""
        rows = mask.arg_true()
        if self.coded is None or not 0 < len(rows) < self.part.height / 4:
            return self.where(mask)
        own: dict[str, Any] = {
            k: v.gather(rows) for k, v in vars(self).items() if isinstance(v, pl.Series)
        }
        part = replace(self.part, height=len(rows), order=rows)
        return EncodedRows(part, None, None, **own).aimed_at(own["coded"])

    def with_target(self) -> EncodedRows:
        """Only the rows that have a target, if the table has one."""
        target = self.target
        if target is None or not (target.series.has_nulls() or target.dtype.is_float()):
            return self
        return self.where(target.present())

    def counted(self) -> Batch:
        """The rows, only counted, with the target as a column."""
        return Batch(self.part, self.rows(), self.values)

    def aimed_at(self, coded: pl.Series) -> EncodedRows:
        """The same rows, with these values for the core's target."""
        return replace(self, coded=coded, values=_core.Column(coded))

    def lightened(self, heaviest: float) -> EncodedRows:
        """The same, with weights of at most about one, whose squares cannot overflow."""
        if self.weights is None:
            return self
        # Polars divides by taking the reciprocal, which a root keeps finite.
        weights = self.weights / math.sqrt(heaviest) / math.sqrt(heaviest) + _LIGHTEST
        return replace(self, weights=weights)

    def batch(self) -> Batch:
        """The rows with their coded target."""
        return Batch(self.part, self.rows(self.values))

    def rows(self, target: _core.Column | None = None, *, weighted: bool = False) -> _core.Rows:
        """The rows for the core. Without a target, they have weights only if `weighted`."""
        own = {"keep": self.keep, "frequency": self.frequency}
        if target is not None or weighted:
            own |= {"weights": self.weights, "reach": self.reach, "strata": self.strata}
        columns = {name: _core.Column(each) for name, each in own.items() if each is not None}
        return _core.Rows(self.part.height, target=target, **columns)


def _named(column: Column, role: str) -> str:
    return role if column.name == role else f"{role} column {column.name!r}"


def _amounts(column: Column, role: str) -> pl.Series:
    """The values as finite floats, none negative."""
    name = _named(column, role)
    if not (column.dtype.is_numeric() or column.dtype == pl.Boolean):
        raise UnsupportedTypeError(f"{name} must be numbers, not {column.dtype}")
    if not column.present().all():
        raise DataError(f"{name} has null or NaN values; fill them or drop those rows")
    values = column.series.cast(pl.Float64)
    least, most = cast(float, values.min()), cast(float, values.max())
    if least < 0:
        raise DataError(f"{name} has negative values, such as {least}; all must be 0 or more")
    if math.isinf(most):
        raise DataError(f"{name} has infinite values; cap them or drop those rows")
    return values
