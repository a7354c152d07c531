"""Compares one column's counts on the train rows with those in each period of the test rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from binsift import _core
from binsift.analyses.validation.counting import BinCounts
from binsift.binning.bins import Bins
from binsift.binning.fitted import FittedColumn
from binsift.input.options import Criterion
from binsift.mapping.bin_mapping import BinMapping
from binsift.results.cells import merged_bins
from binsift.targets.target import Target

SIDES = ("train", "test")
# What a search gains by chance, in points of AIC: for each cut, and for each level that it groups.
_CUT_COST, _LEVEL_COST = 6, 2


class ValidatedColumn(NamedTuple):
    """A column's bins, and the finer mapping that its rows are counted by."""

    bins: Bins
    mapping: BinMapping
    # The edges of the bins among those of the mapping.
    edges: Sequence[int]
    # The score, if the bins were searched for on the train rows.
    score: float | None = None

    @classmethod
    def prefitted(cls, bins: Bins) -> ValidatedColumn:
        """Return a column whose `bins` came fitted, and are counted as they are."""
        return cls(bins, bins.mapping, range(bins.mapping.size + 1))

    @classmethod
    def fitted(cls, fitted: FittedColumn, target: Target) -> ValidatedColumn:
        """Return a column that was just fitted, with its best bins among the subdivided ones."""
        fit, edges = fitted.fit, fitted.fit.best_edges
        if edges is None or len(edges) > fitted.mapping.size:
            return cls.prefitted(fitted.bins)._replace(score=fit.score)
        bins = merged_bins(fitted, edges, fit.tally.between(edges), target)
        return cls(bins, fitted.mapping, edges, fit.score)

    def unpaid_search(self, train: BinCounts) -> float:
        """Return the cost of searching for bins that came fitted, if that was on `train`."""
        mapping, fitted_rows = self.mapping, self.bins.statistics.counts
        if self.score is not None or tuple(train.tally.rows[: len(fitted_rows)]) != fitted_rows:
            return 0
        if mapping.groups:
            return _LEVEL_COST * sum(max(0, len(group) - 1) for group in mapping.groups)
        return _CUT_COST * len(mapping.cuts or ())

    def side(self, counts: BinCounts, target: Target, criterion: Criterion) -> _core.BinnedSample:
        """Return the statistics of one side's `counts`, whose tally is one of `target`."""
        return _core.BinnedSample(
            target.export(),
            counts.tally,
            self.edges,
            criterion=criterion,
            ordered=self.mapping.is_cut or self.bins.trend is not None,
            has_target=counts.has_target,
            cluster_size=target.clusters.size if target.clusters else 1,
            singletons=counts.singletons,
        )


class ColumnCounts(NamedTuple):
    """A column, and its rows on the train side and in each period of the test side."""

    column: ValidatedColumn
    train: BinCounts
    test: Sequence[BinCounts]

    @property
    def name(self) -> str:
        """The column's name."""
        return self.column.bins.feature

    @property
    def has_unseen_levels(self) -> bool:
        """Whether any test row has a level that the bins do not know."""
        return any(counts.tally.rows[-1] for counts in self.test)

    def with_singletons(self, tally: _core.Tally | None) -> ColumnCounts:
        """Return a copy that knows the tally of the train rows that are alone in their level."""
        return self._replace(train=self.train._replace(singletons=tally))

    def compare(self, targets: tuple[Target, Target], criterion: Criterion) -> list[Comparison]:
        """Compare each period with the train side. `targets` are those of train and of test."""
        column, comparisons = self.column, []
        train = column.side(self.train, targets[0], criterion)
        score = train.score if column.score is None else column.score
        unpaid = column.unpaid_search(self.train)
        for counts in self.test:
            test = column.side(counts, targets[1], criterion)
            change = train.compare(test, score, unpaid)
            comparison = Comparison(column, score, (self.train, counts), (train, test), change)
            comparisons.append(comparison)
        return comparisons


class Comparison(NamedTuple):
    """One column in one period. `counts` and `sides` have train first, and then test."""

    column: ValidatedColumn
    score: float
    counts: tuple[BinCounts, BinCounts]
    sides: tuple[_core.BinnedSample, _core.BinnedSample]
    change: _core.Comparison

    @property
    def bins(self) -> Bins:
        """The bins that both sides are shown in."""
        return self.column.bins

    def summary(self) -> dict[str, Any]:
        """Return the row of the summary. A side without the target has no figures about it."""
        change, (train, test) = self.change, self.sides
        has_target = self.counts[1].has_target
        row = {n: getattr(change, n) for n in ("psi", "psi_fine", "retained", "order_holds")}
        row |= {"feature": self.bins.feature, "score": self.score, "trend": train.trend}
        row["verdict"] = change.verdict.replace("_", " ")
        row["trend_test"] = test.trend if has_target else None
        suffixes = SIDES if has_target else SIDES[:1]
        for suffix, side, auc in zip(suffixes, self.sides, change.auc, strict=False):
            figures = {"explained": side.explained, "iv": side.iv, "auc": auc}
            row |= {f"{name}_{suffix}": value for name, value in figures.items()}
        return row

    def mean_predictions(self, side: int) -> list[float]:
        """Return the mean prediction in each bin of one side; nothing if the side has none."""
        tally = self.counts[side].prediction
        return [] if tally is None else tally.between(self.column.edges).means
