"""Which rows of a part take part, how often each occurs, what it weighs, and its coded target."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

import polars as pl

from binsift import _core
from binsift.backends.feed import Part
from binsift.errors import DataError, NothingToExplainError, UnsupportedTypeError
from binsift.fold.driver import Batch
from binsift.input.column import Column

# A weight that is tiny beside the greatest must still be more than nothing.
_LEAST_WEIGHT = 1e-300


class RowTotals(NamedTuple):
    """The number of rows, counted by their frequency, and their greatest weight."""

    rows: int
    # The rows that take part, whether or not they have a target.
    kept: int
    max_weight: float

    def merge(self, other: RowTotals) -> RowTotals:
        """Return the totals of two runs of rows together."""
        max_weight = max(self.max_weight, other.max_weight)
        return RowTotals(self.rows + other.rows, self.kept + other.kept, max_weight)

    def check(self, roles: Mapping[str, Column]) -> None:
        """Refuse frequencies and weights whose fault only the whole table shows."""
        if self.rows > 2**53:
            name = _subject(roles["frequency"], "frequency")
            raise DataError(f"{name} adds up to more than 2**53 rows; pass it as weights=")
        for role, most in (("frequency", self.rows), ("weights", self.max_weight)):
            if most == 0:
                name = _subject(roles[role], role)
                raise NothingToExplainError(f"{name} is zero in every row, which leaves no rows")


@dataclass(frozen=True, eq=False)
class EncodedRows:
    """The rows of a part, with all that its columns share. Each series has a value a row."""

    part: Part
    # The target as the user gave it.
    target: Column | None
    # The target as the core reads it: `coded_target` once there is one, and `target` until then.
    exported_target: _core.Column | None
    # Which rows take part; None if all do. A row of zero frequency or weight does not.
    keep: pl.Series | None = None
    frequency: pl.Series | None = None
    weights: pl.Series | None = None
    # The number of each row's class, or its value.
    coded_target: pl.Series | None = None
    # With clusters, the weight of the rows whose target moves with each row's.
    correlated_weights: pl.Series | None = None
    strata: pl.Series | None = None

    @classmethod
    def of(cls, part: Part, roles: Mapping[str, Column]) -> EncodedRows:
        """Read and check the target, the weights and the frequencies, if `roles` has them."""
        target = part.role("target", roles["target"]) if "target" in roles else None
        rows = cls(part, target, target.export() if target else None)
        if "frequency" in roles:
            frequency = _amounts(part.role("frequency", roles["frequency"]), "frequency")
            if (frequency != frequency.floor()).any():
                name = _subject(roles["frequency"], "frequency")
                raise DataError(f"{name} must be whole numbers; pass relative ones as weights=")
            rows = replace(rows, frequency=frequency).where(frequency > 0)
        if "weights" in roles:
            weights = _amounts(part.role("weights", roles["weights"]), "weights")
            rows = replace(rows, weights=weights).where(weights > 0)
        return rows

    def totals(self) -> RowTotals:
        """Count the rows, and find the greatest weight."""
        keep, frequency = self.keep, self.frequency
        kept = rows = self.part.height if frequency is None else int(min(frequency.sum(), 2**54))
        if keep is not None:
            kept = int(min((keep if frequency is None else frequency.filter(keep)).sum(), rows))
        max_weight = 1.0 if self.weights is None else cast(float, self.weights.max())
        return RowTotals(rows, kept, max_weight)

    def where(self, mask: pl.Series) -> EncodedRows:
        """Return a copy in which only the rows in `mask` still take part."""
        if mask.all():
            return self
        return replace(self, keep=mask if self.keep is None else self.keep & mask)

    def subset(self, mask: pl.Series) -> EncodedRows:
        """Return the coded rows in `mask`. If they are few, they are copied out, to pass faster."""
        positions = mask.arg_true()
        if self.coded_target is None or not 0 < len(positions) < self.part.height / 4:
            return self.where(mask)
        gathered: dict[str, Any] = {
            k: v.gather(positions) for k, v in vars(self).items() if isinstance(v, pl.Series)
        }
        part = replace(self.part, height=len(positions), order=positions)
        return EncodedRows(part, None, None, **gathered).with_coded_target(gathered["coded_target"])

    def having_target(self) -> EncodedRows:
        """Return a copy in which the rows whose target is missing take no part."""
        target = self.target
        if target is None or not (target.series.has_nulls() or target.dtype.is_float()):
            return self
        return self.where(target.present())

    def with_coded_target(self, coded: pl.Series) -> EncodedRows:
        """Return a copy whose target the core reads as `coded`."""
        return replace(self, coded_target=coded, exported_target=_core.Column(coded))

    def with_scaled_weights(self, max_weight: float) -> EncodedRows:
        """Return a copy with weights of at most about one, whose squares cannot overflow."""
        if self.weights is None:
            return self
        # Polars divides by taking the reciprocal, which a root keeps finite.
        root = math.sqrt(max_weight)
        return replace(self, weights=self.weights / root / root + _LEAST_WEIGHT)

    def batch(self) -> Batch:
        """Return the batch for fitting columns against the coded target."""
        return Batch(self.part, self.export(self.exported_target))

    def target_as_column(self) -> Batch:
        """Return the batch in which rows are only counted, and the target can be surveyed."""
        return Batch(self.part, self.export(), self.exported_target)

    def export(self, target: _core.Column | None = None, *, weighted: bool = False) -> _core.Rows:
        """Return the rows for the core. Without a `target`, they have weights only if asked."""
        names = ["keep", "frequency"]
        if target is not None or weighted:
            names += ["weights", "correlated_weights", "strata"]
        series = {name: getattr(self, name) for name in names}
        columns = {name: _core.Column(s) for name, s in series.items() if s is not None}
        return _core.Rows(self.part.height, target=target, **columns)


def _subject(column: Column, role: str) -> str:
    """Return how a message names the column that has `role`."""
    return role if column.name == role else f"{role} column {column.name!r}"


def _amounts(column: Column, role: str) -> pl.Series:
    """Return weights or frequencies as floats. They must be finite, and not negative."""
    name = _subject(column, role)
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
