"""How the target behaves across the bins of one column."""

import math
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift import _core
from binsift.analyses.screening import chart
from binsift.binning.bins import Bins
from binsift.binning.fitted import FittedColumn
from binsift.input.docstrings import documented
from binsift.input.options import Criterion
from binsift.ndarrays import Floats
from binsift.plots import interactive
from binsift.plots.chart import Chart
from binsift.plots.output import draw
from binsift.results.cells import cell_table, estimate_columns
from binsift.results.result import Result, unused_name
from binsift.targets.target import Target

_FIGURES = ("score", "delta_aic", "informative", "explained")


class Summary(Result):
    """What the summaries of all kinds of target have in common."""

    _FACTS: tuple[str, ...] = ("feature", *_FIGURES, "trend", "intervals", "note")
    _TABLES = ("table",)

    def __init__(self, fitted: FittedColumn, target: Target) -> None:
        super().__init__(target)
        self._fitted, self._fit = fitted, fitted.fit

    @property
    def feature(self) -> str:
        """The explanatory column's name.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> summary = bs.target_summary(loans, "defaulted", "debt_ratio")
            >>> summary.feature
            'debt_ratio'
        """
        return self._fitted.name

    @property
    def criterion(self) -> Criterion:
        """What the bins were chosen by: "aic", "bic", "aicc" or "iv".

        With "iv", `delta_aic` and `score` are those of "aic".

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> summary = bs.target_summary(loans, "defaulted", "debt_ratio")
            >>> summary.criterion
            'aic'
        """
        return self._fitted.criterion

    @property
    def score(self) -> float:
        """How well the column explains the target. Lower is better, and a single bin scores 0.

        It is `delta_aic`, plus a charge for the search of the bins, and without any gain that a few
        outliers or uneven weights could have produced.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> summary = bs.target_summary(loans, "defaulted", "debt_ratio")
            >>> round(summary.score, 1)
            -48.4
        """
        return self._fit.score

    @property
    def delta_aic(self) -> float:
        """The criterion of the bins, minus that of the target alone. Lower is better.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> summary = bs.target_summary(loans, "defaulted", "debt_ratio")
            >>> round(summary.delta_aic, 1)
            -59.5
        """
        return self._fit.delta_aic

    @property
    def informative(self) -> bool:
        """Whether the score is below -6, as that of about one unrelated column in a hundred is.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> summary = bs.target_summary(loans, "defaulted", "debt_ratio")
            >>> summary.informative
            True
        """
        return self._fitted.informative

    @property
    def explained(self) -> float:
        """The share of the target's entropy, or of its variance, that the bins explain.

        With `given=`, it is the share of what the given columns leave.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> summary = bs.target_summary(loans, "defaulted", "debt_ratio")
            >>> round(summary.explained, 3)
            0.037
        """
        return self._fit.explained

    @property
    def n_bins(self) -> int:
        """The number of bins, the special and missing ones included.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> summary = bs.target_summary(loans, "defaulted", "debt_ratio")
            >>> summary.n_bins
            2
        """
        return len(self._fitted)

    @property
    def missing_share(self) -> float:
        """The share of the rows used in which the column is null or NaN.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> summary = bs.target_summary(loans, "defaulted", "income")
            >>> round(summary.missing_share, 2)
            0.09
        """
        return self._fit.missing_rows / self.n_effective

    @property
    def trend(self) -> str | None:
        """How the rate or mean moves: "increasing", "decreasing", "peak", "valley" or "mixed".

        It is None for unordered levels, for more than two classes, and when nothing moves.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> summary = bs.target_summary(loans, "defaulted", "debt_ratio")
            >>> summary.trend
            'increasing'
        """
        return self._fit.trend

    @property
    def note(self) -> str | None:
        """A remark on the column, such as on a sentinel code or a likely leak; or else None.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> summary = bs.target_summary(loans, "defaulted", "loan_id")
            >>> summary.note
            'looks like an identifier'
        """
        return self._fitted.note

    @property
    def bins(self) -> Bins:
        """The `Bins`, which can be applied to other rows.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> summary = bs.target_summary(loans, "defaulted", "debt_ratio")
            >>> summary.bins
            Bins('debt_ratio': (-inf, 0.447] | (0.447, inf))
        """
        return self._fitted.bins

    @property
    def intervals(self) -> list[Any] | None:
        """The inner cuts, in the type of the column; None for levels. A bin holds its right cut.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> summary = bs.target_summary(loans, "defaulted", "debt_ratio")
            >>> summary.intervals
            [0.447]
        """
        return self.bins.cuts

    @property
    def table(self) -> pl.DataFrame:
        """A row for each bin, with the columns of `Bins.table`.

        Those are `bin`, `count` and `share`; then `event_rate`, `woe` and `iv` for two classes,
        `share_<class>` for more, or `target_mean` and `target_std`. With `given=`, the table ends
        with `adjusted_rate`, `adjusted_share_<class>` or `adjusted_mean`: what the bin would show
        if its rows were spread over the given columns as all rows are.

        Example:
            >>> import binsift as bs
            >>> import polars as pl
            >>> table = pl.DataFrame({"x": list("aaaabbbb"), "y": [0, 0, 0, 1, 0, 1, 1, 1]})
            >>> summary = bs.target_summary(table, "y", "x", bins=[["a"], ["b"]])
            >>> summary.table["bin", "count", "event_rate"].rows()
            [('a', 4, 0.25), ('b', 4, 0.75)]
        """
        adjusted = estimate_columns("adjusted", np.array(self._fit.adjusted), self._target)
        return self.bins.table.hstack(adjusted)

    @property
    def within(self) -> pl.DataFrame | None:
        """With `given=`, a row for each bin in each stratum that it meets; otherwise None.

        Its columns are the bin of each given column and of this one, `count`, `share`, and the
        target there.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> summary = bs.target_summary(loans, "defaulted", "debt_ratio", given="secured")
            >>> summary.within.columns
            ['secured', 'debt_ratio', 'count', 'share', 'event_rate', 'woe']
        """
        if (strata := self._target.strata) is None:
            return None
        by_stratum, stratum, bins = self._fit.tally.occupied_by_stratum()
        labels = {**strata.labels, self.feature: self.bins.labels}
        cells = [*(given_bins[stratum] for given_bins in strata.bins), bins]
        return cell_table(labels, cells, by_stratum, self._target)

    @documented()
    def plot(self, ax: Any = None, *, kind: Literal["rate", "woe", "residuals"] = "rate") -> Any:
        """Draw each bin's rows, and how the target behaves there.

        Args:
            {ax}
            kind: "rate" draws the rate or mean with its 95% interval, "woe" the weight of evidence,
                and "residuals" a heat map of `pearson_residuals`.

        Returns:
            The matplotlib axes.

        Raises:
            OptionError: `kind` needs classes and the target has none, or there are over 500 bins.
            MissingExtraError: matplotlib is not installed.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> summary = bs.target_summary(loans, "defaulted", "debt_ratio")
            >>> summary.plot(kind="woe").get_xlabel()
            'debt_ratio'
        """
        return draw(self._chart(kind), ax)

    def _chart(self, kind: str) -> Chart:
        return chart.of_summary(self, self._target, self._intervals(), kind)

    def to_plotly_json(self) -> dict[str, Any]:
        """Return the figure of `plot()` in the form that Plotly takes.

        Returns:
            A dict of `data` and `layout`, for `plotly.graph_objects.Figure`.

        Raises:
            OptionError: There are over 500 bins.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> summary = bs.target_summary(loans, "defaulted", "debt_ratio")
            >>> sorted(summary.to_plotly_json())
            ['data', 'layout']
        """
        return interactive.as_json(self._chart("rate"))

    def _intervals(self) -> Floats:
        """Return the ends of the 95% interval for each bin and each rate or mean."""
        target, tally = self._target.without_strata().export(), self._fit.tally.in_stratum(None)
        estimates = _core.BinnedSample(target, tally, range(self.n_bins + 1))
        return np.stack([estimates.low, estimates.high], -1)

    def _heading(self) -> str:
        return f"{self.target!r} by {self.feature!r}"


class TargetSummary(Summary):
    """How a target of classes behaves across the bins of one column.

    `target_summary` gives it, and so does `screen(...)[name]`. Its cross tables (`counts`,
    `row_prop`, `col_prop`, `expected` and `pearson_residuals`) have a row for each class. Their
    first column is the class, and then comes a column for each bin.

    Example:
        >>> import binsift as bs
        >>> loans = bs.datasets.loans(2000)
        >>> summary = bs.target_summary(loans, "defaulted", "debt_ratio")
        >>> summary.informative, summary.trend
        (True, 'increasing')
        >>> summary.counts.columns
        ['defaulted', '(-inf, 0.447]', '(0.447, inf)']
    """

    _FACTS = (*Summary._FACTS, "iv")

    @property
    def iv(self) -> float | None:
        """The information value, for two classes; otherwise None.

        Example:
            >>> import binsift as bs
            >>> import polars as pl
            >>> table = pl.DataFrame({"x": list("aaaabbbb"), "y": [0, 0, 0, 1, 0, 1, 1, 1]})
            >>> summary = bs.target_summary(table, "y", "x", bins=[["a"], ["b"]])
            >>> round(summary.iv, 2)
            1.1
        """
        return math.fsum(self._fit.iv) if self._fit.iv else None

    @property
    def counts(self) -> pl.DataFrame:
        """The rows of each class in each bin; with `weights=`, their weight, at a mean of one.

        Example:
            >>> import binsift as bs
            >>> import polars as pl
            >>> table = pl.DataFrame({"x": list("aaaabbbb"), "y": [0, 0, 0, 1, 0, 1, 1, 1]})
            >>> summary = bs.target_summary(table, "y", "x", bins=[["a"], ["b"]])
            >>> summary.counts.rows()
            [(0, 3, 1), (1, 1, 3)]
        """
        counts = self._counts
        return self._crosstab(counts if self._target.weighted else counts.astype(np.int64))

    @property
    def row_prop(self) -> pl.DataFrame:
        """How each class spreads over the bins: each row adds up to one.

        Example:
            >>> import binsift as bs
            >>> import polars as pl
            >>> table = pl.DataFrame({"x": list("aaaabbbb"), "y": [0, 0, 0, 1, 0, 1, 1, 1]})
            >>> summary = bs.target_summary(table, "y", "x", bins=[["a"], ["b"]])
            >>> summary.row_prop.rows()
            [(0, 0.75, 0.25), (1, 0.25, 0.75)]
        """
        return self._crosstab(_ratio(self._counts, self._counts.sum(axis=1, keepdims=True)))

    @property
    def col_prop(self) -> pl.DataFrame:
        """The share of each class in each bin: each column adds up to one.

        Example:
            >>> import binsift as bs
            >>> import polars as pl
            >>> table = pl.DataFrame({"x": list("aaaabbbb"), "y": [0, 0, 0, 1, 0, 1, 1, 1]})
            >>> summary = bs.target_summary(table, "y", "x", bins=[["a"], ["b"]])
            >>> summary.col_prop.rows()
            [(0, 0.75, 0.25), (1, 0.25, 0.75)]
        """
        return self._crosstab(_ratio(self._counts, self._counts.sum(axis=0)))

    @property
    def expected(self) -> pl.DataFrame:
        """The counts to expect if the column said nothing about the target.

        Example:
            >>> import binsift as bs
            >>> import polars as pl
            >>> table = pl.DataFrame({"x": list("aaaabbbb"), "y": [0, 0, 0, 1, 0, 1, 1, 1]})
            >>> summary = bs.target_summary(table, "y", "x", bins=[["a"], ["b"]])
            >>> summary.expected.rows()
            [(0, 2.0, 2.0), (1, 2.0, 2.0)]
        """
        return self._crosstab(self._expected)

    @property
    def pearson_residuals(self) -> pl.DataFrame:
        """How far each count is from the expected one: (count - expected) / sqrt(expected).

        Example:
            >>> import binsift as bs
            >>> import polars as pl
            >>> table = pl.DataFrame({"x": list("aaaabbbb"), "y": [0, 0, 0, 1, 0, 1, 1, 1]})
            >>> summary = bs.target_summary(table, "y", "x", bins=[["a"], ["b"]])
            >>> summary.pearson_residuals["a"].round(2).to_list()
            [0.71, -0.71]
        """
        return self._crosstab(_ratio(self._counts - self._expected, np.sqrt(self._expected)))

    @property
    def _counts(self) -> Floats:
        return np.array(self._fit.class_weights).T

    @property
    def _expected(self) -> Floats:
        counts = self._counts
        return _ratio(np.outer(counts.sum(axis=1), counts.sum(axis=0)), counts.sum())

    def _crosstab(self, values: NDArray[Any]) -> pl.DataFrame:
        """Return `values`, with a row for each class and a column for each bin, as a table."""
        by_bin = zip(self.bins.labels, values.T, strict=True)
        columns = {label: pl.Series(column, nan_to_null=True) for label, column in by_bin}
        return pl.DataFrame(
            {unused_name(self.target, columns, "class"): self._target.classes} | columns
        )


class RegressionTargetSummary(Summary):
    """How a continuous target behaves across the bins of one column.

    `target_summary` gives it, and so does `screen(...)[name]`.

    Example:
        >>> import binsift as bs
        >>> import polars as pl
        >>> table = pl.DataFrame({"x": [1, 2, 3, 4], "y": [1.5, 2.5, 3.5, 4.5]})
        >>> summary = bs.target_summary(table, "y", "x", bins=[2])
        >>> summary.table["target_mean"].round(2).to_list()
        [2.0, 4.0]
    """

    _FACTS = (*Summary._FACTS, "r_squared")

    @property
    def r_squared(self) -> float:
        """The share of the target's variance that the bins explain.

        Example:
            >>> import binsift as bs
            >>> import polars as pl
            >>> table = pl.DataFrame({"x": [1, 2, 3, 4], "y": [1.5, 2.5, 3.5, 4.5]})
            >>> summary = bs.target_summary(table, "y", "x", bins=[2])
            >>> round(summary.r_squared, 2)
            0.8
        """
        return self.explained

    @property
    def bin_stats(self) -> pl.DataFrame:
        """A row for each bin: `bin`, `count`, `target_mean` and `target_std`.

        `target_std` divides by the count, and not by one less.

        Example:
            >>> import binsift as bs
            >>> import polars as pl
            >>> table = pl.DataFrame({"x": [1, 2, 3, 4], "y": [1.5, 2.5, 3.5, 4.5]})
            >>> summary = bs.target_summary(table, "y", "x", bins=[2])
            >>> summary.bin_stats["target_std"].round(2).to_list()
            [0.5, 0.5]
        """
        return self.bins.table.drop("share")


def summarize(fitted: FittedColumn, target: Target) -> TargetSummary | RegressionTargetSummary:
    """Return a column's summary, of the class that suits the target."""
    summary_class = TargetSummary if target.kind.has_classes else RegressionTargetSummary
    return summary_class(fitted, target)


def _ratio(numerator: Floats, denominator: Any) -> Floats:
    """Divide, with NaN for 0 / 0."""
    with np.errstate(invalid="ignore"):
        return np.asarray(numerator / denominator)
