"""One column's bins, and its rows in them on both sides of a validation."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import NDArray

from binsift import _core
from binsift.analyses.validation.recount import Counted, between
from binsift.binning.bins import Bins
from binsift.binning.fitted import FittedColumn
from binsift.mapping.bin_mapping import BinMapping
from binsift.results import cells
from binsift.targets.target import Target

if TYPE_CHECKING:
    from binsift._core import _Comparison, _Figures, _Overall, _Settings

SIDES = ("train", "test")
# What a search gains by chance, in points of AIC: for each cut, and for each level that it groups.
_CUT_COST, _LEVEL_COST = 6, 2


class Watched(NamedTuple):
    """A column's bins, and the finer rule that its rows are counted by."""

    bins: Bins
    mapping: BinMapping
    # The bins' edges among those of the rule.
    edges: Sequence[int]
    # If the bins were searched for on the train rows.
    score: float | None = None

    @classmethod
    def ready(cls, bins: Bins) -> Watched:
        return cls(bins, bins.mapping, range(bins.mapping.size + 1))

    @classmethod
    def fitted(cls, fitted: FittedColumn, target: Target) -> Watched:
        (kind, _, edges, _), mapping, score = (
            fitted.fit["origin"],
            fitted.mapping,
            fitted.fit["score"],
        )
        if kind != "cut" or len(edges) > mapping.size:
            return cls.ready(fitted.bins)._replace(score=score)
        sums = between(fitted.fit["sums"], edges)
        return cls(cells.merged(fitted, edges, sums, target), mapping, edges, score)

    def unpaid_search(self, train: Counted) -> float:
        """The cost of searching for bins that came fitted, if that was on these `train` rows."""
        mapping, counts = self.mapping, self.bins.statistics.counts
        if self.score is not None or tuple(train.sums[: len(counts), 0]) != tuple(counts):
            return 0
        if mapping.groups:
            return _LEVEL_COST * sum(max(0, len(group) - 1) for group in mapping.groups)
        return _CUT_COST * len(mapping.cuts or ())

    def side(self, counted: Counted, settings: _Settings, unit_rows: float) -> _core.Side:
        ordered = self.mapping.is_cut or self.bins.trend is not None
        return _core.Side(
            settings,
            counted.sums,
            self.edges,
            ordered,
            counted.has_target,
            unit_rows,
            counted.singletons,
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
        return any(counted.sums[-1, 0] for counted in self.test)

    def with_singletons(self, sums: NDArray[Any] | None) -> Compared:
        """Return a copy that knows the sums of the train rows that are alone in their level."""
        return self._replace(train=self.train._replace(singletons=sums))

    def overall(
        self, first: tuple[_Settings, float], second: tuple[_Settings, float]
    ) -> list[list[_Overall]]:
        """For each period, the target's rates or mean on both sides. Any column gives the same."""
        train = self.column.side(self.train, *first)
        return [train.overall(self.column.side(counted, *second)) for counted in self.test]

    def pairs(self, first: tuple[_Settings, float], second: tuple[_Settings, float]) -> list[Pair]:
        """One for each period. Each side comes with its settings, and the rows of its units."""
        column, pairs = self.column, []
        train = column.side(self.train, *first)
        fit = train.figures()
        score = fit["score"] if column.score is None else column.score
        search = column.unpaid_search(self.train)
        for counted in self.test:
            test = column.side(counted, *second)
            found = (self.train, counted), (fit, test.figures()), train.compare(test, score, search)
            pairs.append(Pair(column.bins, column.edges, score, *found))
        return pairs


class Pair(NamedTuple):
    """One column in one period."""

    bins: Bins
    edges: Sequence[int]
    score: float
    counts: tuple[Counted, Counted]
    fits: tuple[_Figures, _Figures]
    comparison: _Comparison

    def summary(self) -> dict[str, Any]:
        """A row of the summary. A side without the target has no figures about it."""
        found = self.comparison
        row: dict[str, Any] = {**found, "feature": self.bins.feature, "score": self.score}
        row["verdict"] = found["verdict"].replace("nosignal", "no signal")
        is_known = self.counts[1].has_target
        row["trend"] = self.fits[0]["trend"]
        row["trend_test"] = self.fits[1]["trend"] if is_known else None
        sides = SIDES if is_known else SIDES[:1]
        for side, fit, auc in zip(sides, self.fits, found["auc"], strict=False):
            row |= {
                f"explained_{side}": fit["explained"],
                f"iv_{side}": fit["iv"],
                f"auc_{side}": auc,
            }
        return row

    def prediction(self, side: int) -> NDArray[Any] | None:
        """The sums of each bin's predictions on one side, if that has any."""
        sums = self.counts[side].prediction
        return None if sums is None else between(sums, self.edges)
