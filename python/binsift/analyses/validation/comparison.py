"""One column's bins, and its rows in them on both sides of a validation."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from binsift import _core
from binsift.analyses.validation.counting import Counted
from binsift.binning.bins import Bins
from binsift.binning.fitted import FittedColumn
from binsift.input.options import Criterion
from binsift.mapping.bin_mapping import BinMapping
from binsift.results.cells import merged_bins
from binsift.targets.target import Target

SIDES = ("train", "test")
# What a search gains by chance, in points of AIC: for each cut, and for each level that it groups.
_CUT_COST, _LEVEL_COST = 6, 2


class Watched(NamedTuple):
    """A column's bins, and the finer mapping that its rows are counted by."""

    bins: Bins
    mapping: BinMapping
    # The edges of the bins among those of the mapping.
    edges: Sequence[int]
    # The score, if the bins were searched for on the train rows.
    score: float | None = None

    @classmethod
    def ready(cls, bins: Bins) -> Watched:
        """Return a column whose `bins` came fitted, and are counted as they are."""
        return cls(bins, bins.mapping, range(bins.mapping.size + 1))

    @classmethod
    def fitted(cls, fitted: FittedColumn, target: Target) -> Watched:
        """Return a column that was just fitted, with its best bins among the subdivided ones."""
        fit, edges = fitted.fit, fitted.fit.best_edges
        if edges is None or len(edges) > fitted.mapping.size:
            return cls.ready(fitted.bins)._replace(score=fit.score)
        bins = merged_bins(fitted, edges, fit.tally.between(edges), target)
        return cls(bins, fitted.mapping, edges, fit.score)

    def unpaid_search(self, train: Counted) -> float:
        """Return the cost of searching for bins that came fitted, if that was on `train`."""
        mapping, counts = self.mapping, self.bins.statistics.counts
        if self.score is not None or tuple(train.tally.rows[: len(counts)]) != counts:
            return 0
        if mapping.groups:
            return _LEVEL_COST * sum(max(0, len(group) - 1) for group in mapping.groups)
        return _CUT_COST * len(mapping.cuts or ())

    def sample(self, counted: Counted, target: Target, criterion: Criterion) -> _core.BinnedSample:
        """Return the statistics of the `counted` rows, whose tally is one of `target`."""
        return _core.BinnedSample(
            target.export(),
            counted.tally,
            self.edges,
            criterion=criterion,
            ordered=self.mapping.is_cut or self.bins.trend is not None,
            has_target=counted.has_target,
            cluster_size=target.clusters.size if target.clusters else 1,
            singletons=counted.singletons,
        )


class Compared(NamedTuple):
    """A column, and its rows on the train side and in each period of the test side."""

    column: Watched
    train: Counted
    test: Sequence[Counted]

    @property
    def name(self) -> str:
        return self.column.bins.feature

    @property
    def has_unseen_levels(self) -> bool:
        """Whether any test row has a level that the bins do not know."""
        return any(counted.tally.rows[-1] for counted in self.test)

    def with_singletons(self, tally: _core.Tally | None) -> Compared:
        """Return a copy that knows the tally of the train rows that are alone in their level."""
        return self._replace(train=self.train._replace(singletons=tally))

    def pairs(self, targets: tuple[Target, Target], criterion: Criterion) -> list[Pair]:
        """Compare each period with the train side. `targets` are those of train and of test."""
        column, pairs = self.column, []
        train = column.sample(self.train, targets[0], criterion)
        score = train.score if column.score is None else column.score
        unpaid = column.unpaid_search(self.train)
        for counted in self.test:
            test = column.sample(counted, targets[1], criterion)
            comparison = train.compare(test, score, unpaid)
            pairs.append(Pair(column, score, (self.train, counted), (train, test), comparison))
        return pairs


class Pair(NamedTuple):
    """One column in one period. `counts` and `samples` have train first, and then test."""

    column: Watched
    score: float
    counts: tuple[Counted, Counted]
    samples: tuple[_core.BinnedSample, _core.BinnedSample]
    comparison: _core.Comparison

    @property
    def bins(self) -> Bins:
        return self.column.bins

    def summary(self) -> dict[str, Any]:
        """Return the row of the summary. A side without the target has no figures about it."""
        comparison, (train, test) = self.comparison, self.samples
        has_target = self.counts[1].has_target
        row = {n: getattr(comparison, n) for n in ("psi", "psi_fine", "retained", "order_holds")}
        row |= {"feature": self.bins.feature, "score": self.score, "trend": train.trend}
        row["verdict"] = comparison.verdict.replace("_", " ")
        row["trend_test"] = test.trend if has_target else None
        sides = SIDES if has_target else SIDES[:1]
        for side, sample, auc in zip(sides, self.samples, comparison.auc, strict=False):
            row |= {
                f"explained_{side}": sample.explained,
                f"iv_{side}": sample.iv,
                f"auc_{side}": auc,
            }
        return row

    def mean_predictions(self, side: int) -> list[float]:
        """Return the mean prediction in each bin of one side; nothing if the side has none."""
        tally = self.counts[side].prediction
        return [] if tally is None else tally.between(self.column.edges).means
