"""Tables and bins that are made from the tally of some cells."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl
from numpy.typing import NDArray

from binsift import _core
from binsift.binning.bins import Bins
from binsift.binning.fitted import FittedColumn
from binsift.binning.statistics import Statistics
from binsift.ndarrays import Floats
from binsift.results.result import unused_name
from binsift.targets.target import Target


def merged_bins(
    fitted: FittedColumn, edges: Sequence[int], tally: _core.Tally, target: Target
) -> Bins:
    """Return a column's bins once those between `edges` have merged, which gives this `tally`."""
    mapping, is_ordered = fitted.mapping.merged(edges), fitted.kind != "nominal"
    fit = tally.describe(target.export(), mapping.size, is_ordered, fitted.fit.has_missing)
    return replace(fitted, mapping=mapping, fit=fit, binding_constraints="").bins


def cell_table(
    labels: Mapping[str, Sequence[str]],
    bins: Iterable[NDArray[Any]],
    tally: _core.Tally,
    target: Target,
    extra: Sequence[pl.Series] = (),
) -> pl.DataFrame:
    """Return a row for each cell: its bin in each column, its statistics, then any `extra`.

    `labels` has the labels of each column's bins, and `bins` each column's bin in every cell.
    """
    fit = tally.describe(target.without_strata().export(), len(tally), False, False)
    figures = {s.name: s for s in (*Statistics.of(fit, target.kind).columns(), *extra)}
    figures.pop("iv", None)
    keys: dict[str, pl.Series] = {}
    for (feature, texts), numbers in zip(labels.items(), bins, strict=True):
        keys[unused_name(feature, figures | keys, "bin")] = pl.Series(texts).gather(numbers)
    return pl.DataFrame(keys | figures)


def estimate_columns(prefix: str, values: Floats, target: Target) -> list[pl.Series]:
    """Return columns such as `expected_rate`. `values` has one for each class, or for the mean."""
    if not values.size:
        return []
    columns = zip(target.kind.mean_columns(prefix), target.reported or [0], strict=True)
    return [pl.Series(name, values[:, number], nan_to_null=True) for name, number in columns]
