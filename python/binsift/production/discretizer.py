"""`Discretizer`: bins by frequency."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import NormalDist
from typing import Any, Self

import polars as pl

from binsift.binning.bins import OutputKind
from binsift.binning.fitted import FittedColumn
from binsift.binning.fitter import ColumnOutcome, required
from binsift.errors import OptionError
from binsift.input import forms
from binsift.input.docstrings import documented
from binsift.input.options import ByFrequency
from binsift.production import hierarchy
from binsift.production.base import BaseBinner
from binsift.production.estimator import with_defaults_shown
from binsift.production.fitted_table import FittedTable
from binsift.production.hierarchy import Parents
from binsift.production.training import TrainingSet

LEAST_FREQUENCY = 1e-4


@with_defaults_shown
@documented()
@dataclass(kw_only=True, eq=False, repr=False)
class Discretizer(BaseBinner):
    """A scikit-learn transformer that cuts each column into bins of at least a share of the rows.

    Numbers and times are cut at quantiles, about `1 / min_freq` of them. Rare bins of numbers or of
    ordered levels then merge with a neighbour, and other rare levels pool into `(other)`. The
    target is optional: it says which neighbour a rare bin joins, orders the bins of levels, and
    gives the bins their rates or means. The methods are those of `Binner`.

    Args:
        min_freq: The least share of all rows in a bin, missing rows included; from 0.0001 to 1.
        min_freq_alpha: A bin is rare only if the upper bound of its two-sided Wilson interval at
            this level is under `min_freq`. 1 gives the plain threshold.
        merge_rare: Whether rare bins merge or pool. With False, they stay as they are.
        hierarchy: For columns of levels, lists of child-to-parent dicts, the finest first, as
            `{"city": [region_of_city, country_of_region]}`. Rare levels join under their parent's
            name, a step at a time, until they are frequent enough.
        {columns exclude}
        output: What stands for a bin: "label", "index", or with a target "woe" or "mean" (its
            event rate or mean). None is "label".
        unseen: What becomes of a level that was not met in fitting, or of a null in a column that
            had none. "allow" gives it a label or an index of its own, a WoE of 0, or the overall
            mean. "neutral" does too, but refuses a frame in memory of 1,000 rows or more in which
            a column of up to 100 levels is 90% unseen, as after a change of spelling. "error"
            refuses every such value.
        {special missing nominal ordinal task event weights frequency n_jobs progress}

    Example:
        >>> import binsift as bs
        >>> loans = bs.datasets.loans(2000).select("age", "purpose")
        >>> kinds = {"car": "goods", "home": "goods"}
        >>> discretizer = bs.Discretizer(min_freq=0.25, hierarchy={"purpose": [kinds]}).fit(loans)
        >>> discretizer.bins_["age"].cuts
        [33, 49, 64]
        >>> discretizer.bins_["purpose"].labels
        ['goods', '(other)']
    """

    min_freq: float = field(default=0.05, kw_only=False)
    min_freq_alpha: float = 0.05
    merge_rare: bool = True
    hierarchy: Mapping[Any, Sequence[Parents]] | None = None

    _needs_target = False

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the bins of every column by the frequency of its values.

        Args:
            X: The table: a Polars, pandas, PyArrow, DuckDB, narwhals or Dask frame, a LazyFrame, a
                two-dimensional array, or the path, glob or URL of files.
            y: The target: its values, its column's name, or a Polars expression. With None, a rare
                bin joins its smaller neighbour.
            sample_weight: Relative weights, in place of the keyword `weights`. They weigh the
                target; sizes stay in rows. None leaves them to that keyword.

        Returns:
            This discretizer. Columns of a type that cannot be binned are listed in `skipped_`.

        Raises:
            ColumnNotFoundError: A name is not a column.
            DataError: The table has no rows, or no column is left to bin.
            OptionError: A keyword's value is not allowed, or `output` needs a target.
            UnsupportedTypeError: A column that was asked for by name cannot be binned.

        Example:
            >>> import binsift as bs
            >>> ages = bs.datasets.loans(2000).select("age")
            >>> bs.Discretizer(min_freq=0.5).fit(ages).bins_["age"].labels
            ['(-inf, 49]', '(49, inf)']
        """
        forms.check_number("min_freq", self.min_freq, LEAST_FREQUENCY, 1)
        forms.check_number("min_freq_alpha", self.min_freq_alpha, 0, 1, above=True)
        forms.check_choice("merge_rare", self.merge_rare, (True, False))
        training = self._training_set(X, y, sample_weight)
        return self._adopt(training.fitted_table(self._outcomes(training)))

    def _output_kind(self, fitted: FittedTable) -> OutputKind:
        return self.output or "label"

    def _outcomes(self, training: TrainingSet) -> Iterator[ColumnOutcome]:
        """Yield each column's bins, or why it has none."""
        fitter, trees = training.fitter, hierarchy.parse(training.params["hierarchy"])
        training.setup.backend.schema.require(trees, "hierarchy=")
        for name in trees.keys() & training.options.ordinal.keys():
            raise OptionError(f"column {name!r} is in both hierarchy= and ordinal=; drop one")
        n_rows = fitter.target.n_effective
        quantiles, min_rows = round(1 / self.min_freq), self._min_rows(n_rows)
        options = replace(training.options, nominal=[*training.options.nominal, *trees])
        # A hierarchy needs the count of every level before its groups can be counted.
        unmerged = replace(options, by_frequency=ByFrequency(quantiles, n_rows), missing="separate")
        per_column, rare = {}, {}
        nested = [name for name in training.names if name in trees]
        for column in map(required, fitter.fit(nested, unmerged)):
            groups, rare[column.name] = hierarchy.roll_up(column, trees[column.name], min_rows)
            if groups:
                per_column[column.name] = {"bins": groups}
        by_frequency = ByFrequency(quantiles, n_rows, min_rows)
        options = replace(options, by_frequency=by_frequency, per_column=per_column)
        for outcome in fitter.fit(training.names, options):
            if isinstance(outcome, FittedColumn) and outcome.kind == "nominal":
                yield _sorted_by_target(_with_pooled(outcome, rare.get(outcome.name, ())))
            elif isinstance(outcome, FittedColumn) and outcome.order and self.merge_rare:
                yield _with_empty_levels(outcome, outcome.order)
            else:
                yield outcome

    def _min_rows(self, n_rows: int) -> int:
        """Return the size from which a bin is not rare, in a table of `n_rows`."""
        # The upper bound of Wilson's interval is under p just when the count is more than z
        # standard deviations below what p would give.
        z, share = -NormalDist().inv_cdf(self.min_freq_alpha / 2), float(self.min_freq)
        least = n_rows * share - z * math.sqrt(n_rows * share * (1 - share))
        return max(1, math.ceil(least * (1 - 1e-15))) if self.merge_rare else 0


def _with_pooled(column: FittedColumn, levels: Iterable[Any]) -> FittedColumn:
    """Add `levels` to the column's `(other)` bin if it has one, even those without rows yet."""
    if column.mapping.pooled is None:
        return column
    pooled = tuple(sorted({*column.mapping.pooled, *levels}))
    return replace(column, mapping=replace(column.mapping, pooled=pooled))


def _sorted_by_target(column: FittedColumn) -> FittedColumn:
    """Put a column's levels in the order of their rate or mean, or else of their names."""
    column = column.by_name()
    means = next(iter(column.fit.means), None) if column.target_kind.has_trend else None
    # Rounding keeps the order free of the order in which sums were taken.
    return column.sorted(lambda number: float(f"{means[number]:.11e}")) if means else column


def _with_empty_levels(column: FittedColumn, order: Iterable[Any]) -> FittedColumn:
    """Add each level of `order` that has no rows to the bin below it, or else to the first bin."""
    mapping = column.mapping
    if not mapping.size or mapping.dtype == pl.Boolean:
        return column
    bin_of, number = mapping.listed_as(mapping.dtype), 0
    groups: list[list[Any]] = [[] for _ in range(mapping.size)]
    for level in order:
        # A special code keeps its bin, which is numbered after those of the levels.
        if bin_of.get(level, 0) < mapping.size:
            number = bin_of.get(level, number)
            groups[number].append(level)
    return replace(column, mapping=replace(mapping, groups=tuple(map(tuple, groups))))
