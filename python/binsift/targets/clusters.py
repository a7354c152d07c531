"""The units of dependent rows, and how far the target of a unit's rows moves together."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift import _core
from binsift.backends.feed import Part, Parts
from binsift.fold.rows import EncodedRows
from binsift.input import dtypes
from binsift.input.column import Column
from binsift.input.options import InferredUnit, Options
from binsift.targets.groups import of_kind

if TYPE_CHECKING:
    from binsift.targets.target import Target

DISTINCT_ROWS = "distinct_rows"


@dataclass(frozen=True)
class Clustering:
    """What results keep of the units."""

    # The key columns, or DISTINCT_ROWS.
    name: str
    # None if `unit=` named them.
    inferred: InferredUnit | None
    count: int
    # The rows of the unit that a row is in, on average.
    size: float
    # The correlation of the target between two rows of a unit, from 0 to 1.
    dependence: float
    # How many rows are worth one independent row; None if each is.
    repeats: float | None

    def share(self, column: str) -> float:
        """How much of the dependence applies to a column: all, unless it is known to vary."""
        return self.inferred.shares.get(column, 1.0) if self.inferred else 1.0


@dataclass(frozen=True, eq=False)
class Units:
    """The units of a table's rows. A row with no unit is one by itself."""

    keys: Mapping[str, Column]
    clustering: Clustering
    _sizes: _core.Units

    @classmethod
    def find(
        cls,
        samples: Parts[EncodedRows],
        keys: Mapping[str, Column],
        target: Target,
        inferred: InferredUnit | None,
        least: float,
    ) -> Units:
        """The units that these `keys` make, with at `least` so much dependence."""
        settings, rows = target.settings(Options()), target.n_effective
        settings["unit_share"] = 1.0 if inferred else None

        def step(sample: EncodedRows) -> _core.UnitSums:
            batch = sample.with_target().batch()
            return _core.UnitSums(_exported(sample.part, keys), batch.rows, settings, rows)

        sizes: _core.Units = samples.reduce(step).finish(least)
        name = ", ".join(key.name for key in of_kind(keys, "unit").values()) or DISTINCT_ROWS
        return cls(keys, Clustering(name, inferred, *sizes.figures()), sizes)

    def apply(self, sample: EncodedRows) -> EncodedRows:
        """The same rows, with the weight that moves with each."""
        if self.clustering.repeats is None:
            return sample
        reach = self._sizes.reach(_exported(sample.part, self.keys), sample.rows(weighted=True))
        return replace(sample, reach=pl.Series(reach))


def keys_of(roles: Mapping[str, Column]) -> dict[str, Column]:
    """Those of `roles` that make units, if any do. A unit ends where a group of `by=` does."""
    named = of_kind(roles, "unit") or (of_kind(roles, "row") and of_kind(roles, "row", "target"))
    return named and named | of_kind(roles, "by")


def by_value(column: Column) -> _core.Column:
    """The values for the core to hash. Categoricals are text, since their codes differ by table."""
    series = column.series
    return _core.Column(
        dtypes.physical(series.cast(pl.String) if dtypes.is_text(series.dtype) else series)
    )


def _exported(part: Part, keys: Mapping[str, Column]) -> tuple[list[_core.Column], int]:
    """The key columns, and how many of them come before those of `by=`."""
    columns = [by_value(part.role(role, like)) for role, like in keys.items()]
    return columns, len(keys) - len(of_kind(keys, "by"))


def residuals(samples: Parts[EncodedRows], target: Target) -> Parts[EncodedRows]:
    """The same rows, with a target of two classes or of numbers less the mean of its stratum."""
    task, strata, clip = target.measure, target.reading.strata, target.reading.clip
    center, scale = (0, 1) if task[0] == "classes" else task[1:]
    scale = clip[1] / 2 - clip[0] / 2 if clip else scale

    def read(sample: EncodedRows) -> tuple[NDArray[Any], NDArray[Any]]:
        assert sample.strata is not None
        assert sample.coded is not None
        values = sample.coded.cast(pl.Float64).to_numpy()
        return sample.strata.to_numpy(), (
            (values.clip(clip[0], clip[1]) if clip else values) - center
        ) / scale

    def sums(sample: EncodedRows) -> NDArray[Any]:
        (numbers, values), weights = read(sample), sample.row_weights()
        weights = np.ones(len(values)) if weights is None else weights
        both = weights, weights * np.where(weights > 0, values, 0)
        return np.array([np.bincount(numbers, own, strata) for own in both])

    weights, totals = samples.reduce(sums)
    means = totals / np.where(weights > 0, weights, 1)

    def left(sample: EncodedRows) -> EncodedRows:
        numbers, values = read(sample)
        return sample.aimed_at(pl.Series(values - means[numbers]))

    return samples.map(left)
