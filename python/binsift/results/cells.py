"""Tables and bins that are made from the sums of cells."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import polars as pl
from numpy.typing import NDArray

from binsift import _core
from binsift.binning.bins import Bins
from binsift.binning.fitted import FittedColumn
from binsift.binning.statistics import Statistics
from binsift.input.options import Options
from binsift.results.result import unused
from binsift.targets.target import Target

if TYPE_CHECKING:
    from binsift._core import _Fit


def describe(
    target: Target,
    sums: NDArray[Any],
    values: int,
    *,
    ordered: bool = False,
    has_missing: bool = False,
) -> _Fit:
    """The statistics of bins with these `sums`, of which so many hold `values`."""
    settings = target.reading_strata(0).settings(Options())
    return _core.describe(settings, sums, values, ordered, has_missing)


def merged(fitted: FittedColumn, edges: Sequence[int], sums: NDArray[Any], target: Target) -> Bins:
    """A column's bins once those between `edges` have merged, which gives them these `sums`."""
    mapping, has_missing = fitted.mapping.merged(edges), fitted.fit["has_missing"]
    fit = describe(
        target, sums, mapping.size, ordered=fitted.kind != "nominal", has_missing=has_missing
    )
    return replace(fitted, mapping=mapping, fit=fit, limits="").bins


def table(
    bins: Sequence[Bins],
    places: Sequence[NDArray[Any]],
    sums: NDArray[Any],
    target: Target,
    more: Sequence[pl.Series] = (),
) -> pl.DataFrame:
    """Each column's label, from its `places`; what is known of the target; then any `more`."""
    statistics = Statistics.of(describe(target, sums, len(sums)), target.kind)
    known = [*(own for own in statistics.columns() if own.name != "iv"), *more]
    columns = {own.name: own for own in known}
    labels: dict[str, pl.Series] = {}
    for own, numbers in zip(bins, places, strict=True):
        labels[unused(own.feature, columns | labels, "bin")] = pl.Series(own.labels).gather(numbers)
    return pl.DataFrame(labels | columns)


def estimates(kind: str, values: NDArray[Any], target: Target) -> list[pl.Series]:
    """Another `kind` of rate or mean. `values` has a column for each class, or one for the mean."""
    if not values.size:
        return []
    columns = zip(target.kind.mean_columns(kind), target.reported or [0], strict=True)
    return [pl.Series(name, values[:, number], nan_to_null=True) for name, number in columns]
