"""The same bins on train and on test rows."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift import _core
from binsift.engine.fitted import Fitted
from binsift.engine.recount import Counted, between
from binsift.engine.rule import Rule
from binsift.engine.target import Target
from binsift.input.options import Options
from binsift.results import cells
from binsift.results.bins import Bins
from binsift.results.grouped import keyed
from binsift.results.result import Result, absent, skipped_table

if TYPE_CHECKING:
    from binsift._core import _Comparison, _Fit, _Settings

_SIDES = ("train", "test")
_SUMMARY: dict[str, Any] = {
    "feature": str,
    "verdict": str,
    "psi": float,
    "psi_fine": float,
    "explained_train": float,
    "explained_test": float,
    "iv_train": float,
    "iv_test": float,
    "auc_train": float,
    "auc_test": float,
    "trend": str,
    "trend_test": str,
    "order_holds": bool,
    "retained": float,
    "score": float,
}


class Watched(NamedTuple):
    """A column's bins, and the finer rule that its rows are counted by."""

    bins: Bins
    rule: Rule
    # The bins' edges among those of the rule.
    edges: Sequence[int]
    # If the bins were searched for on the train rows.
    score: float | None = None

    @classmethod
    def ready(cls, bins: Bins) -> Watched:
        return cls(bins, bins._rule, range(bins._rule.size + 1))

    @classmethod
    def fitted(cls, fitted: Fitted, target: Target) -> Watched:
        (kind, _, edges, _), rule, score = fitted.fit["origin"], fitted.rule, fitted.fit["score"]
        if kind != "cut" or len(edges) > rule.size:
            return cls.ready(Bins._of(fitted, target.labels))._replace(score=score)
        sums = between(np.array(fitted.fit["sums"]), edges)
        return cls(cells.merged(fitted, edges, sums, target), rule, edges, score)

    def side(self, counted: Counted, settings: _Settings, unit_rows: float) -> _core.Side:
        ordered = self.rule.is_cut or self.bins.trend is not None
        return _core.Side(
            settings, counted.sums, self.edges, ordered, counted.has_target, unit_rows
        )


class Compared(NamedTuple):
    """A column, and its rows on the train side and in each period of the test side."""

    column: Watched
    train: Counted
    test: Sequence[Counted]


class _Pair(NamedTuple):
    """One column in one period."""

    bins: Bins
    edges: Sequence[int]
    score: float
    counts: tuple[Counted, Counted]
    fits: tuple[_Fit, _Fit]
    comparison: _Comparison

    def summary(self) -> dict[str, Any]:
        (train, test), found = self.fits, self.comparison
        row: dict[str, Any] = {**found, "feature": self.bins.feature, "score": self.score}
        row["verdict"] = found["verdict"].replace("nosignal", "no signal")
        row["trend"], row["trend_test"] = (
            train["trend"],
            test["trend"] if self.counts[1].has_target else None,
        )
        for side, fit, auc, counted in zip(
            _SIDES, self.fits, found["auc"], self.counts, strict=True
        ):
            if counted.has_target:
                row |= {
                    f"explained_{side}": fit["explained"],
                    f"iv_{side}": math.fsum(fit["iv"]),
                    f"auc_{side}": auc,
                }
        return row

    def shown(self) -> list[bool]:
        """The missing and the unseen bin are shown only if they have rows."""
        first = self.bins._rule.missing
        pairs = enumerate(zip(*(fit["rows"] for fit in self.fits), strict=True))
        return [number < first or any(rows) for number, rows in pairs]


class Validation(Result):
    """The result of `validate`. `result[name]` is a column's part of the table."""

    def __init__(
        self,
        columns: Sequence[Compared],
        periods: Sequence[pl.Series],
        skipped: Mapping[str, str],
        target: Target,
        sides: tuple[Target, Target],
        *,
        from_first: bool,
    ) -> None:
        """`sides` say how each side's sums are to be read. `from_first`, the first of `periods` is
        the train side."""
        super().__init__(target)
        self._skipped, self._periods = skipped, [key.slice(from_first) for key in periods]
        self._first = ", ".join(f"{key.name} = {key[0]}" for key in periods) if from_first else None
        options = Options(criterion=target.criterion)
        first, second = (
            (side.settings(options), side.units.size if side.units else 1) for side in sides
        )
        rows = []
        for column, before, later in columns:
            train = column.side(before, *first)
            fit, pairs = train.fit(), []
            score = fit["score"] if column.score is None else column.score
            for after in later:
                test = column.side(after, *second)
                found = (before, after), (fit, test.fit()), train.compare(test, score)
                pairs.append(_Pair(column.bins, column.edges, score, *found))
            rows.append(pairs)
        rows.sort(key=lambda pairs: float(f"{pairs[0].score:.9e}"))
        self._bins = {pairs[0].bins.feature: pairs[0].bins for pairs in rows}
        self._pairs: list[tuple[_Pair, ...]] = list(zip(*rows, strict=True))

    @property
    def summary(self) -> pl.DataFrame:
        """A row a column, best on the train rows first; with `by`, for each period."""
        rows = [pair.summary() for period in self._pairs for pair in period]
        two = len(self._target.labels) == 2
        table = pl.DataFrame(
            [
                pl.Series(name, [row.get(name) for row in rows], dtype)
                for name, dtype in _SUMMARY.items()
                if two or not name.startswith(("iv", "auc"))
            ]
        )
        return keyed(self._periods, table.fill_nan(None), list(map(len, self._pairs)))

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row a bin: each figure on train and on test; with `by`, for each period."""
        return self._table(self._pairs)

    @property
    def bins(self) -> dict[str, Bins]:
        """The bins of each column."""
        return dict(self._bins)

    @property
    def skipped(self) -> pl.DataFrame:
        """The columns that could not be validated: feature, reason."""
        return skipped_table(self._skipped)

    def _table(self, periods: Sequence[Sequence[_Pair]]) -> pl.DataFrame:
        pairs = [pair for period in periods for pair in period]
        sides = [self._figures([(p.fits[side], p.counts[side]) for p in pairs]) for side in (0, 1)]
        for number, figures in enumerate(sides):
            predicted = ((pair.counts[number].prediction, pair.edges) for pair in pairs)
            known = [between(sums, edges) for sums, edges in predicted if sums is not None]
            if known:
                weights, totals = np.concatenate(known).T
                figures["prediction"] = totals / np.where(weights > 0, weights, np.nan)
        columns: dict[str, Any] = {
            "feature": [pair.bins.feature for pair in pairs for _ in pair.bins._labels],
            "bin": [label for pair in pairs for label in pair.bins._labels],
        }
        for name in sides[0] | sides[1]:
            for side, figures in zip(_SIDES, sides, strict=True):
                own = figures.get(name, np.full(len(columns["bin"]), np.nan))
                columns[f"{name}_{side}"] = pl.Series(own, nan_to_null=True)
        sizes = [sum(len(pair.bins._labels) for pair in period) for period in periods]
        table = keyed(self._periods, pl.DataFrame(columns), sizes)
        return table.filter(pl.Series([shown for pair in pairs for shown in pair.shown()]))

    def _figures(self, side: Sequence[tuple[_Fit, Counted]]) -> dict[str, NDArray[Any]]:
        """The figures of one side, for the bins of all its columns end to end."""

        def stacked(item: Literal["rows", "weights", "classes", "means"]) -> NDArray[Any]:
            return np.array([value for fit, _ in side for value in fit[item]])

        def each(values: Sequence[Any]) -> NDArray[Any]:
            return np.repeat(values, [len(fit["rows"]) for fit, _ in side], axis=0)

        labels, weights = self._target.labels, stacked("weights")
        known = np.where(each([counted.has_target for _, counted in side]), 1.0, np.nan)
        overall = each([fit["overall"] for fit, _ in side])
        intervals = np.concatenate([fit["intervals"] for fit, _ in side], axis=1)
        with np.errstate(invalid="ignore", divide="ignore"):
            figures = {
                "count": stacked("rows"),
                "share": weights / each([sum(fit["rows"]) for fit, _ in side]),
            }
            if len(labels) > 2:
                means, names = (
                    stacked("classes") / weights[:, None],
                    [(f"share_{c}", f"_{c}") for c in labels],
                )
            else:
                means, names = (
                    stacked("means")[:, None],
                    [("event_rate" if labels else "target_mean", "")],
                )
            lifts = np.where(overall == 0, np.nan, means / overall)
        for number, (name, suffix) in enumerate(names):
            own = {
                name: means[:, number],
                f"low{suffix}": intervals[number, :, 0],
                f"high{suffix}": intervals[number, :, 1],
                f"lift{suffix}": lifts[:, number],
            }
            figures |= {key: values * known for key, values in own.items()}
        return figures

    def __getitem__(self, feature: Hashable) -> pl.DataFrame:
        name = str(feature)
        if name not in self._bins:
            raise absent(name, self._bins, self._skipped, "was not validated")
        place = list(self._bins).index(name)
        return self._table([[period[place]] for period in self._pairs])

    def __contains__(self, feature: Hashable) -> bool:
        return str(feature) in self._bins

    def __iter__(self) -> Iterator[str]:
        return iter(self._bins)

    def __len__(self) -> int:
        return len(self._bins)

    def _heading(self) -> str:
        against = (
            f"each period against the first ({self._first})"
            if self._first
            else "test against train"
        )
        if not any(period[0].counts[1].has_target for period in self._pairs):
            against += "; only the train rows have the target"
        return f"Validation for {self.target!r}: {against}"

    def _tables(self) -> Mapping[str, pl.DataFrame]:
        return {"summary": self.summary, "table": self.table, "skipped": self.skipped}
