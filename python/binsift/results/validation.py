"""The same bins on train and on test rows."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift.engine.recount import Counted, between
from binsift.engine.target import Target
from binsift.input.options import Options
from binsift.results.bins import Bins
from binsift.results.compared import SIDES, Compared, Pair
from binsift.results.grouped import keyed
from binsift.results.result import Result, absent, skipped_table

if TYPE_CHECKING:
    from binsift._core import _Fit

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
        rows = [each.pairs(first, second) for each in columns]
        rows.sort(key=lambda pairs: float(f"{pairs[0].score:.9e}"))
        self._bins = {pairs[0].bins.feature: pairs[0].bins for pairs in rows}
        self._pairs: list[tuple[Pair, ...]] = list(zip(*rows, strict=True))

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

    @property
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

    def _table(self, periods: Sequence[Sequence[Pair]]) -> pl.DataFrame:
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
            for side, figures in zip(SIDES, sides, strict=True):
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
        is_many = len(labels) > 2
        known = np.where(each([counted.has_target for _, counted in side]), 1.0, np.nan)
        overall = each([fit["overall"] for fit, _ in side])
        intervals = np.concatenate([fit["intervals"] for fit, _ in side], axis=1)
        with np.errstate(invalid="ignore", divide="ignore"):
            figures = {
                "count": stacked("rows"),
                "share": weights / each([sum(fit["rows"]) for fit, _ in side]),
            }
            means = stacked("classes") / weights[:, None] if is_many else stacked("means")[:, None]
            lifts = np.where(overall == 0, np.nan, means / overall)
        names = [(f"share_{label}", f"_{label}") for label in labels]
        single = "event_rate" if labels else "target_mean"
        for number, (name, suffix) in enumerate(names if is_many else [(single, "")]):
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
