"""The same bins on train and on test rows."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift.analyses.screening.grouped import keyed
from binsift.analyses.validation import chart
from binsift.analyses.validation.comparison import SIDES, Compared, Pair
from binsift.binning.bins import Bins
from binsift.forks import require_engine
from binsift.input.forms import check_integer
from binsift.plots.chart import Chart, Panels
from binsift.plots.output import draw
from binsift.results.result import Result, Skipping, absent
from binsift.targets.groups import first_group
from binsift.targets.target import Target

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
_OVERALL: dict[str, Any] = {
    **dict.fromkeys(("train", "test", "difference", "low", "high"), float),
    "beyond_chance": bool,
}


class Validation(Result, Skipping):
    """The result of `validate`. `result[name]` is a column's part of the table."""

    _TABLES = ("summary", "overall", "new_classes", "table", "skipped")

    def __init__(
        self,
        columns: Sequence[Compared],
        periods: Sequence[pl.Series],
        skipped: Mapping[str, str],
        target: Target,
        sides: tuple[Target, Target],
        new_classes: Mapping[str, int],
        *,
        from_first: bool,
    ) -> None:
        """`sides` say how each side's sums are to be read. `from_first`, the first of `periods` is
        the train side."""
        super().__init__(target)
        self._skipped, self._periods = skipped, [key.slice(from_first) for key in periods]
        self._keys, self._new_classes = periods, new_classes
        self._first = first_group(periods) if from_first else None
        rows = [column.pairs(sides, target.criterion) for column in columns]
        # Any column gives the same overall figures.
        self._overall = [pair.samples[0].overall_change(pair.samples[1]) for pair in rows[0]]
        rows.sort(key=lambda pairs: float(f"{pairs[0].score:.9e}"))
        self._bins = {pairs[0].bins.feature: pairs[0].bins for pairs in rows}
        self._pairs: list[tuple[Pair, ...]] = list(zip(*rows, strict=True))

    @property
    def summary(self) -> pl.DataFrame:
        """A row a column, best on the train rows first; with `by`, for each period."""
        require_engine("a validation")
        rows = [pair.summary() for period in self._pairs for pair in period]
        has_event = self._target.kind.has_event
        table = pl.DataFrame(
            [
                pl.Series(name, [row.get(name) for row in rows], dtype)
                for name, dtype in _SUMMARY.items()
                if has_event or not name.startswith(("iv", "auc"))
            ]
        )
        return keyed(self._periods, table.fill_nan(None), list(map(len, self._pairs)))

    @property
    def overall(self) -> pl.DataFrame:
        """The target's event rate or mean on the `train` and the `test` rows.

        `difference` is test less train, and `low` and `high` are its 95% interval. `beyond_chance`
        says whether it is significant at 1%, allowing for the number of classes. There is a row
        for each period of `by`, and for each `class` if there are more than two.
        """
        rows = [[getattr(row, name) for name in _OVERALL] for row in chain(*self._overall)]
        table = pl.DataFrame(rows, _OVERALL, orient="row")
        is_known = pl.col("test").is_not_null()
        table = table.fill_nan(None).with_columns(pl.when(is_known).then("beyond_chance"))
        if labels := self._target.kind.classes:
            table.insert_column(0, pl.Series("class", list(labels) * len(self._overall)))
        return keyed(self._periods, table, list(map(len, self._overall)))

    @property
    def new_classes(self) -> pl.DataFrame:
        """The classes that only the test rows have: class, rows. Those rows are left out."""
        rows = list(self._new_classes.items())
        return pl.DataFrame(rows, {"class": str, "rows": int}, orient="row")

    @property
    def table(self) -> pl.DataFrame:
        """A row a bin: each figure on train and on test; with `by`, for each period."""
        return self._table(self._pairs)

    @property
    def bins(self) -> dict[str, Bins]:
        """The bins of each column."""
        return dict(self._bins)

    def _table(self, periods: Sequence[Sequence[Pair]]) -> pl.DataFrame:
        require_engine("a validation")
        pairs = [pair for period in periods for pair in period]
        labels, sides = (
            [pair.bins.mapping.labels for pair in pairs],
            [self._side(pairs, s) for s in (0, 1)],
        )
        sizes = list(map(len, labels))
        features = pl.Series([pair.bins.feature for pair in pairs])
        columns = {
            "feature": features.gather(np.repeat(np.arange(len(pairs)), sizes)),
            "bin": pl.Series(list(chain(*labels))),
        }
        for name in sides[0] | sides[1]:
            for side, figures in zip(SIDES, sides, strict=True):
                own = figures.get(name, np.full(sum(sizes), np.nan))
                columns[f"{name}_{side}"] = pl.Series(own, nan_to_null=True)
        # The missing and the unseen bin, which come last, are shown only if they have rows.
        ends, shown = np.cumsum(sizes), np.ones(sum(sizes), bool)
        shown[ends - 1] = shown[ends - 2] = False
        shown |= sides[0]["count"] + sides[1]["count"] > 0
        # Every period has the same columns and bins.
        each = [sum(sizes) // len(periods)] * len(periods)
        return keyed(self._periods, pl.DataFrame(columns), each).filter(pl.Series(shown))

    def _side(self, pairs: Sequence[Pair], side: int) -> dict[str, NDArray[Any]]:
        """The figures of one side, for the bins of all its columns end to end."""
        kind, samples = self._target.kind, [pair.samples[side] for pair in pairs]
        rows, shares, *estimates = (
            np.concatenate([getattr(sample, name) for sample in samples])
            for name in ("rows", "shares", "means", "low", "high", "lifts")
        )
        figures = {"count": rows.astype(np.int64), "share": shares}
        suffixes = [f"_{label}" for label in kind.classes] or [""]
        for number, (mean, suffix) in enumerate(zip(kind.mean_columns(), suffixes, strict=True)):
            names = mean, f"low{suffix}", f"high{suffix}", f"lift{suffix}"
            figures |= zip(names, (values[:, number] for values in estimates), strict=True)
        if predictions := [mean for pair in pairs for mean in pair.mean_predictions(side)]:
            figures["prediction"] = np.array(predictions)
        return figures

    def _place(self, feature: Hashable) -> int:
        name = str(feature)
        if name not in self._bins:
            raise absent(name, self._bins, self._skipped, "was not validated")
        return list(self._bins).index(name)

    def __getitem__(self, feature: Hashable) -> pl.DataFrame:
        place = self._place(feature)
        return self._table([[period[place]] for period in self._pairs])

    def __contains__(self, feature: Hashable) -> bool:
        return str(feature) in self._bins

    def __iter__(self) -> Iterator[str]:
        return iter(self._bins)

    def __len__(self) -> int:
        return len(self._bins)

    def plot(self, feature: Hashable | None = None, ax: Any = None, *, top: int = 6) -> Any:
        """Draw train beside test, or each period: one column on axes, or the `top` in a figure."""
        return draw(self._chart(feature, top), ax)

    def _chart(self, feature: Hashable | None, top: int) -> Chart | Panels:
        check_integer("top", top, 1)
        places = range(min(top, len(self))) if feature is None else [self._place(feature)]
        columns = [[period[place] for period in self._pairs] for place in places]
        periods = self._keys if self._periods else []
        if feature is not None:
            return chart.of_column(columns[0], self._target, periods)
        return chart.of_columns(columns, self._target, periods, len(self))

    def _heading(self) -> str:
        against = (
            f"each period against the first ({self._first})"
            if self._first
            else "test against train"
        )
        if not any(period[0].counts[1].has_target for period in self._pairs):
            against += "; only the train rows have the target"
        if rows := sum(self._new_classes.values()):
            against += f"; without {rows:,} test row{'s' * (rows > 1)} whose class train lacks"
        return f"Validation for {self.target!r}: {against}"
