"""`Discretizer`: bins by frequency."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import NormalDist
from typing import Any, Self

import polars as pl

from binsift.binning.bins import OutputKind
from binsift.binning.fitted import FittedColumn
from binsift.binning.fitter import ColumnOutcome, Skipped
from binsift.errors import OptionError
from binsift.input import forms
from binsift.input.options import ByFrequency
from binsift.production import hierarchy
from binsift.production.base import Binning
from binsift.production.fitted_table import Model
from binsift.production.hierarchy import Parents
from binsift.production.training import TrainingSet

LEAST_FREQUENCY = 1e-4


@dataclass(kw_only=True, eq=False, repr=False)
class Discretizer(Binning):
    """Cuts each column into bins that hold at least `min_freq` of the rows.

    A scikit-learn transformer with the methods of `Binner`. The target is optional, and only says
    which neighbour a rare bin joins. docs/production.md explains the keywords.
    """

    min_freq: float = field(default=0.05, kw_only=False)
    min_freq_alpha: float = 0.05
    merge_rare: bool = True
    hierarchy: Mapping[Any, Sequence[Parents]] | None = None

    _needs_target = False

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the bins of every column.

        Args:
            X: A frame or an array.
            y: The target, if any: its values, its column's name, or a Polars expression.
            sample_weight: The same as `weights`. They weigh the target; sizes stay in rows.
        """
        forms.check_number("min_freq", self.min_freq, LEAST_FREQUENCY, 1)
        forms.check_number("min_freq_alpha", self.min_freq_alpha, 0, 1, above=True)
        forms.check_choice("merge_rare", self.merge_rare, (True, False))
        job = self._prepare(X, y, sample_weight)
        return self._adopt(job.model(self._outcomes(job)))

    def _default_output(self, model: Model) -> OutputKind:
        return "label"

    def _outcomes(self, job: TrainingSet) -> Iterator[ColumnOutcome]:
        fitter, trees = job.fitter, hierarchy.parse(job.params["hierarchy"])
        job.setup.backend.schema.require(trees, "hierarchy=")
        for name in trees.keys() & job.options.ordinal.keys():
            raise OptionError(f"column {name!r} is in both hierarchy= and ordinal=; drop one")
        rows = fitter.target.n_effective
        quantiles, min_rows = round(1 / self.min_freq), self._min_rows(rows)
        options = replace(job.options, nominal=[*job.options.nominal, *trees])
        # A hierarchy needs the count of every level before its groups can be counted.
        nested = [name for name in job.names if name in trees]
        counted = fitter.fit(
            nested, replace(options, by_frequency=ByFrequency(quantiles, rows), missing="separate")
        )
        groups, left = {}, {}
        for each in counted:
            if isinstance(each, Skipped):
                raise each.error
            rolled, left[each.name] = hierarchy.rolled_up(each, trees[each.name], min_rows)
            if rolled:
                groups[each.name] = {"bins": rolled}
        options = replace(
            options, by_frequency=ByFrequency(quantiles, rows, min_rows), per_column=groups
        )
        for outcome in fitter.fit(job.names, options):
            if isinstance(outcome, FittedColumn) and outcome.kind == "nominal":
                yield _by_target(_pooling(outcome, left.get(outcome.name, ())))
            elif isinstance(outcome, FittedColumn) and outcome.order and self.merge_rare:
                yield _covering(outcome, outcome.order)
            else:
                yield outcome

    def _min_rows(self, rows: int) -> int:
        """The fewest of so many rows that are not rare."""
        # The upper bound of Wilson's interval is under p just when the count is more than z
        # standard deviations below what p would give.
        z, share = -NormalDist().inv_cdf(self.min_freq_alpha / 2), float(self.min_freq)
        least = rows * share - z * math.sqrt(rows * share * (1 - share))
        return max(1, math.ceil(least * (1 - 1e-15))) if self.merge_rare else 0


def _pooling(fitted: FittedColumn, levels: Iterable[Any]) -> FittedColumn:
    """The same, with `levels` in `(other)` if there is one, even those that have no rows yet."""
    if (pooled := fitted.mapping.pooled) is None:
        return fitted
    return replace(
        fitted, mapping=replace(fitted.mapping, pooled=tuple(sorted({*pooled, *levels})))
    )


def _by_target(fitted: FittedColumn) -> FittedColumn:
    """Levels in the order of their rate or mean, or else of their names."""
    named = fitted.by_name()
    means = next(iter(named.fit.means), None) if fitted.target_kind.has_trend else None
    # Rounding keeps the order free of the order in which sums were taken.
    return named.sorted(lambda number: float(f"{means[number]:.11e}")) if means else named


def _covering(fitted: FittedColumn, order: Iterable[Any]) -> FittedColumn:
    """An ordered level without rows is as rare as any, and joins the bin below, or the first."""
    mapping = fitted.mapping
    if not mapping.size or mapping.dtype == pl.Boolean:
        return fitted
    listed, number = mapping.listed_as(mapping.dtype), 0
    groups: list[list[Any]] = [[] for _ in range(mapping.size)]
    for level in order:
        if listed.get(level, 0) < mapping.size:
            number = listed.get(level, number)
            groups[number].append(level)
    return replace(fitted, mapping=replace(mapping, groups=tuple(map(tuple, groups))))
