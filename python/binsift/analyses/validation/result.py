"""The result of `validate`: each column's bins on the train and on the test rows."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift import wording
from binsift.analyses.screening.grouped import prepend_keys
from binsift.analyses.validation import chart
from binsift.analyses.validation.comparison import SIDES, ColumnCounts, Comparison
from binsift.analyses.validation.counting import BinCounter
from binsift.analyses.validation.sides import TrainSide
from binsift.binning.bins import Bins
from binsift.forks import require_engine
from binsift.input.docstrings import documented
from binsift.input.forms import check_integer
from binsift.plots.chart import Chart, Panels
from binsift.plots.output import draw
from binsift.results.result import Result, Skipping, not_in_result
from binsift.targets.groups import first_group_text

_SUMMARY_SCHEMA: dict[str, Any] = {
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
_OVERALL_SCHEMA: dict[str, Any] = {
    **dict.fromkeys(("train", "test", "difference", "low", "high"), float),
    "beyond_chance": bool,
}


class Validation(Result, Skipping):
    """The result of `validate`: how each column's bins behave on the train and on the test rows.

    `result[name]` is that column's rows of `table`. Iterating gives the names of the columns, best
    on the train rows first.

    Example:
        >>> import binsift as bs
        >>> loans = bs.datasets.loans(4000)
        >>> result = bs.validate(loans[:2000], loans[2000:], "defaulted", ["debt_ratio"])
        >>> list(result), len(result), "age" in result
        (['debt_ratio'], 1, False)
        >>> result["debt_ratio"]["bin", "count_train", "count_test"].rows()
        [('(-inf, 0.424]', 1399, 1398), ('(0.424, inf)', 601, 602)]
    """

    _TABLES = ("summary", "overall", "new_classes", "table", "skipped")

    def __init__(
        self,
        columns: Sequence[ColumnCounts],
        skipped: Mapping[str, str],
        train: TrainSide,
        test: BinCounter,
        *,
        has_test: bool,
    ) -> None:
        """Compare the sides. Without a test table, the first period of `test` is the train side."""
        super().__init__(train.target)
        self._skipped, self._new_classes = skipped, test.new_classes
        # The keys of all periods, and of those that are compared with the train side.
        self._all_periods = test.periods.key_columns() if test.periods else []
        self._periods = [key if has_test else key.slice(1) for key in self._all_periods]
        self._train_period = None if has_test else first_group_text(self._all_periods)
        self._n_periods = len(columns[0].test)
        targets = train.counter.target if train.counter else train.target, test.target
        by_column = [column.compare(targets, self.criterion) for column in columns]
        # Any column gives the same overall figures.
        self._overall = [c.sides[0].overall_change(c.sides[1]) for c in by_column[0]]
        # Scores that differ only by rounding tie, and keep the order of the table.
        by_column.sort(key=lambda periods: float(f"{periods[0].score:.9e}"))
        # For each column, its comparison in each period.
        self._comparisons = {periods[0].bins.feature: periods for periods in by_column}

    @property
    def summary(self) -> pl.DataFrame:
        """A row for each column, best on the train rows first; with `by`, for each period in turn.

        Its columns are the keys of any `by`, `feature`, and:

        - `verdict`: what became of the column, as `validate` explains.
        - `psi`: the population stability index of the bins. `psi_fine` also divides searched bins
          at the deciles, which shows a shift inside a bin.
        - `explained_train`, `explained_test`: the share of the target that the bins explain there.
        - `iv_train`, `iv_test`, `auc_train`, `auc_test`: for two classes. The AUC ranks bins by
          their train rates, so a reversed effect falls below 0.5.
        - `trend`, `trend_test`: how the rate or mean moves from bin to bin.
        - `order_holds`: whether no neighbouring bins, and no unordered levels, change places.
        - `retained`: how much of the train effect the test rows show: 1 is all, and 0 none.
        - `score`: that on the train rows.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(4000)
            >>> result = bs.validate(loans[:2000], loans[2000:], "defaulted", ["debt_ratio"])
            >>> result.summary["feature", "verdict", "order_holds"].rows()
            [('debt_ratio', 'stable', True)]
        """
        require_engine("a validation")
        rows = [comparison.summary() for comparison in _by_period(self._comparisons.values())]
        has_event = self._target.kind.has_event
        table = pl.DataFrame(
            [
                pl.Series(name, [row.get(name) for row in rows], dtype)
                for name, dtype in _SUMMARY_SCHEMA.items()
                if has_event or not name.startswith(("iv", "auc"))
            ]
        )
        return prepend_keys(self._periods, table.fill_nan(None), [len(self)] * self._n_periods)

    @property
    def overall(self) -> pl.DataFrame:
        """The target's event rate or mean on the `train` and the `test` rows.

        `difference` is test less train, and `low` and `high` are its 95% interval. `beyond_chance`
        says whether it is significant at 1%, allowing for the number of classes. There is a row
        for each period of `by`, and for each `class` if there are more than two.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(4000)
            >>> result = bs.validate(loans[:2000], loans[2000:], "defaulted", ["debt_ratio"])
            >>> [round(result.overall[side].item(), 3) for side in ("train", "test")]
            [0.136, 0.153]
        """
        rows = [[getattr(row, name) for name in _OVERALL_SCHEMA] for row in chain(*self._overall)]
        table = pl.DataFrame(rows, _OVERALL_SCHEMA, orient="row")
        has_target = pl.col("test").is_not_null()
        table = table.fill_nan(None).with_columns(pl.when(has_target).then("beyond_chance"))
        if labels := self._target.kind.classes:
            table.insert_column(0, pl.Series("class", list(labels) * self._n_periods))
        return prepend_keys(self._periods, table, list(map(len, self._overall)))

    @property
    def new_classes(self) -> pl.DataFrame:
        """The classes that only the test rows have, with `class` and `rows`. They are left out.

        Example:
            >>> import binsift as bs
            >>> import polars as pl
            >>> train = pl.DataFrame({"x": range(40), "y": ["a"] * 20 + ["b"] * 20})
            >>> test = pl.concat([train, pl.DataFrame({"x": [7], "y": ["c"]})])
            >>> bs.validate(train, test, "y").new_classes.rows()
            [('c', 1)]
        """
        rows = list(self._new_classes.items())
        return pl.DataFrame(rows, {"class": str, "rows": int}, orient="row")

    @property
    def table(self) -> pl.DataFrame:
        """A row for each bin of each column; with `by`, for each period in turn.

        Its columns are the keys of any `by`, `feature`, `bin`, and each of these with the endings
        `_train` and `_test`:

        - `count`, `share`: the rows in the bin.
        - `event_rate`, `target_mean` or `share_<class>`: the target there.
        - `low`, `high`: its 95% interval.
        - `lift`: its ratio to the overall rate or mean of the same side.
        - `prediction`: the mean of any prediction.

        With more than two classes, `low`, `high` and `lift` come once a class, as `low_<class>`.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(4000)
            >>> result = bs.validate(loans[:2000], loans[2000:], "defaulted", ["debt_ratio"])
            >>> result.table["feature", "count_train", "count_test"].rows()
            [('debt_ratio', 1399, 1398), ('debt_ratio', 601, 602)]
        """
        return self._table(self._comparisons.values())

    @property
    def bins(self) -> dict[str, Bins]:
        """The `Bins` of each column, by its name.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(4000)
            >>> result = bs.validate(loans[:2000], loans[2000:], "defaulted", ["debt_ratio"])
            >>> result.bins["debt_ratio"].labels
            ['(-inf, 0.424]', '(0.424, inf)']
        """
        return {name: periods[0].bins for name, periods in self._comparisons.items()}

    def _table(self, by_column: Iterable[Sequence[Comparison]]) -> pl.DataFrame:
        """Return the rows of `table` for some columns, each with a comparison for every period."""
        require_engine("a validation")
        comparisons = _by_period(by_column)
        labels = [comparison.bins.mapping.labels for comparison in comparisons]
        sizes = list(map(len, labels))
        features = pl.Series([comparison.bins.feature for comparison in comparisons])
        columns = {
            "feature": features.gather(np.repeat(np.arange(len(sizes)), sizes)),
            "bin": pl.Series(list(chain(*labels))),
        }
        train, test = self._figures(comparisons, 0), self._figures(comparisons, 1)
        for name in train | test:
            for suffix, figures in zip(SIDES, (train, test), strict=True):
                values = figures.get(name, np.full(sum(sizes), np.nan))
                columns[f"{name}_{suffix}"] = pl.Series(values, nan_to_null=True)
        # The missing and the unseen bin, which come last, are shown only if they have rows.
        ends, is_shown = np.cumsum(sizes), np.ones(sum(sizes), bool)
        is_shown[ends - 1] = is_shown[ends - 2] = False
        is_shown |= train["count"] + test["count"] > 0
        # Every period has the same columns and bins.
        heights = [sum(sizes) // self._n_periods] * self._n_periods
        table = prepend_keys(self._periods, pl.DataFrame(columns), heights)
        return table.filter(pl.Series(is_shown))

    def _figures(self, comparisons: Sequence[Comparison], side: int) -> dict[str, NDArray[Any]]:
        """Return each figure of one side, for the bins of all `comparisons` end to end."""
        kind = self._target.kind
        rows, shares, *estimates = (
            np.concatenate([getattr(comparison.sides[side], name) for comparison in comparisons])
            for name in ("rows", "shares", "means", "low", "high", "lifts")
        )
        figures = {"count": rows.astype(np.int64), "share": shares}
        suffixes = [f"_{label}" for label in kind.classes] or [""]
        for number, (mean, suffix) in enumerate(zip(kind.mean_columns(), suffixes, strict=True)):
            names = mean, f"low{suffix}", f"high{suffix}", f"lift{suffix}"
            figures |= zip(names, (values[:, number] for values in estimates), strict=True)
        if predictions := [mean for c in comparisons for mean in c.mean_predictions(side)]:
            figures["prediction"] = np.array(predictions)
        return figures

    def _periods_of(self, feature: Hashable) -> list[Comparison]:
        """Return a column's comparison in each period, or refuse one that was not validated."""
        if feature not in self:
            raise not_in_result(str(feature), self, self._skipped, "was not validated")
        return self._comparisons[str(feature)]

    def __getitem__(self, feature: Hashable) -> pl.DataFrame:
        return self._table([self._periods_of(feature)])

    def __contains__(self, feature: Hashable) -> bool:
        return str(feature) in self._comparisons

    def __iter__(self) -> Iterator[str]:
        return iter(self._comparisons)

    def __len__(self) -> int:
        return len(self._comparisons)

    @documented()
    def plot(self, feature: Hashable | None = None, ax: Any = None, *, top: int = 6) -> Any:
        """Draw the train rows beside the test rows, or with `by` each bin over the periods.

        Args:
            feature: The column to draw. None draws a grid of the best columns.
            {ax}
            top: How many columns that grid has.

        Returns:
            The matplotlib axes of one column, or the figure of a grid.

        Raises:
            OptionError: `top` is below 1, or a column has over 500 bins.
            MissingExtraError: matplotlib is not installed.
            ColumnNotFoundError: `feature` was not validated.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(4000)
            >>> result = bs.validate(loans[:2000], loans[2000:], "defaulted", ["debt_ratio"])
            >>> result.plot("debt_ratio").get_ylabel()
            'share of the rows'
        """
        return draw(self._chart(feature, top), ax)

    def _chart(self, feature: Hashable | None, top: int) -> Chart | Panels:
        check_integer("top", top, 1)
        if feature is not None:
            return chart.of_column(self._periods_of(feature), self._target, self._all_periods)
        shown = list(self._comparisons.values())[:top]
        return chart.of_columns(shown, self._target, self._all_periods, len(self))

    def _heading(self) -> str:
        subject = "test against train"
        if self._train_period:
            subject = f"each period against the first ({self._train_period})"
        if not any(c.counts[1].has_target for c in next(iter(self._comparisons.values()))):
            subject += "; only the train rows have the target"
        if n_rows := sum(self._new_classes.values()):
            subject += f"; without {wording.counted(n_rows, 'test row')} whose class train lacks"
        return f"Validation for {self.target!r}: {subject}"


def _by_period(by_column: Iterable[Sequence[Comparison]]) -> list[Comparison]:
    """Return the comparisons of all columns in the first period, then in the second, and so on."""
    return list(chain(*zip(*by_column, strict=True)))
