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
from binsift.input.options import Criterion
from binsift.plots import interactive
from binsift.plots.chart import Chart
from binsift.plots.output import draw
from binsift.results.cells import cell_table, estimate_columns
from binsift.results.result import Result, unused
from binsift.targets.target import Target


class Summary(Result):
    """What the summaries of all kinds of target have in common."""

    _FACTS: tuple[str, ...] = (
        "feature",
        "score",
        "delta_aic",
        "informative",
        "explained",
        "trend",
        "intervals",
        "note",
    )
    _TABLES = ("table",)

    def __init__(self, fitted: FittedColumn, target: Target) -> None:
        super().__init__(target)
        self._fitted, self._fit = fitted, fitted.fit

    @property
    def feature(self) -> str:
        """The explanatory column's name."""
        return self._fitted.name

    @property
    def criterion(self) -> Criterion:
        """What the bins were chosen by. With "iv", `delta_aic` and `score` are those of "aic"."""
        return self._fitted.criterion

    @property
    def score(self) -> float:
        """The best `delta_aic` with the guards and the cost of the search. Lower is better."""
        return self._fit.score

    @property
    def delta_aic(self) -> float:
        """The criterion of the table shown, minus that of the target alone."""
        return self._fit.delta_aic

    @property
    def informative(self) -> bool:
        """Whether the score is below -6."""
        return self._fitted.informative

    @property
    def explained(self) -> float:
        """The share of the target's entropy, or of its variance, that the bins explain."""
        return self._fit.explained

    @property
    def n_bins(self) -> int:
        """The number of rows of the table, the special and missing bins included."""
        return len(self._fitted)

    @property
    def missing_share(self) -> float:
        """The share of the rows used in which the column is null or NaN."""
        return self._fit.missing_rows / self.n_effective

    @property
    def trend(self) -> str | None:
        """How the rate or mean moves: "increasing", "decreasing", "peak", "valley" or "mixed".

        None for unordered levels, more than two classes, or when nothing moves.
        """
        return self._fit.trend

    @property
    def note(self) -> str | None:
        """What else to know: a sentinel code, a likely leak, an identifier and so on."""
        return self._fitted.note

    @property
    def bins(self) -> Bins:
        """The bins, to apply to other rows."""
        return self._fitted.bins

    @property
    def intervals(self) -> list[Any] | None:
        """The inner cuts; None for levels."""
        return self.bins.cuts

    @property
    def table(self) -> pl.DataFrame:
        """A row a bin: bin, count, share, then what is known of the target there.

        With `given=`, it ends with the rate or mean once those columns are allowed for.
        """
        return self.bins.table.hstack(
            estimate_columns("adjusted", np.array(self._fit.adjusted), self._target)
        )

    @property
    def within(self) -> pl.DataFrame | None:
        """With `given=`, a row for each bin in each stratum that it meets; otherwise None."""
        if (strata := self._target.strata) is None:
            return None
        by_stratum, stratum, bins = self._fit.tally.occupied_by_stratum()
        labels = {**strata.labels, self.feature: self.bins.labels}
        cells = [*(given_bins[stratum] for given_bins in strata.bins), bins]
        return cell_table(labels, cells, by_stratum, self._target)

    def plot(self, ax: Any = None, *, kind: Literal["rate", "woe", "residuals"] = "rate") -> Any:
        """Draw each bin's rows with its rate or mean, or its WoE; or else Pearson residuals."""
        return draw(self._chart(kind), ax)

    def _chart(self, kind: str) -> Chart:
        return chart.of_summary(self, self._target, self._intervals(), kind)

    def to_plotly_json(self) -> dict[str, Any]:
        """The figure of `plot()`, as the `data` and `layout` that Plotly takes."""
        return interactive.as_json(self._chart("rate"))

    def _intervals(self) -> NDArray[np.float64]:
        """For each bin and each rate or mean, the ends of its 95% interval."""
        target, tally = self._target.without_strata().export(), self._fit.tally.in_stratum(None)
        sample = _core.BinnedSample(target, tally, range(self.n_bins + 1))
        return np.stack([sample.low, sample.high], -1)

    def _heading(self) -> str:
        return f"{self.target!r} by {self.feature!r}"


class TargetSummary(Summary):
    """A target of classes across the bins of one column.

    In the cross tables the first column is the class, and then there is a column for each bin.
    """

    _FACTS = (*Summary._FACTS, "iv")

    @property
    def iv(self) -> float | None:
        """The information value, for two classes."""
        return math.fsum(self._fit.iv) if self._fit.iv else None

    @property
    def counts(self) -> pl.DataFrame:
        """The rows of each class in each bin; with `weights=`, their weight, at a mean of one."""
        counts = self._counts
        return self._crosstab(counts if self._target.weighted else counts.astype(np.int64))

    @property
    def row_prop(self) -> pl.DataFrame:
        """How each class spreads over the bins: each row adds up to one."""
        return self._crosstab(_ratio(self._counts, self._counts.sum(axis=1, keepdims=True)))

    @property
    def col_prop(self) -> pl.DataFrame:
        """The share of each class in each bin: each column adds up to one."""
        return self._crosstab(_ratio(self._counts, self._counts.sum(axis=0)))

    @property
    def expected(self) -> pl.DataFrame:
        """The counts to expect if the column said nothing about the target."""
        return self._crosstab(self._expected)

    @property
    def pearson_residuals(self) -> pl.DataFrame:
        """(count - expected) / sqrt(expected)."""
        return self._crosstab(_ratio(self._counts - self._expected, np.sqrt(self._expected)))

    @property
    def _counts(self) -> NDArray[np.float64]:
        return np.array(self._fit.class_weights).T

    @property
    def _expected(self) -> NDArray[np.float64]:
        counts = self._counts
        return _ratio(np.outer(counts.sum(axis=1), counts.sum(axis=0)), counts.sum())

    def _crosstab(self, values: NDArray[Any]) -> pl.DataFrame:
        labels = self.bins.labels
        first = unused(self.target, labels, "class")
        columns = [
            pl.Series(label, column, nan_to_null=True)
            for label, column in zip(labels, values.T, strict=True)
        ]
        return pl.DataFrame({first: self._target.classes} | dict(zip(labels, columns, strict=True)))


class RegressionTargetSummary(Summary):
    """A continuous target across the bins of one column."""

    _FACTS = (*Summary._FACTS, "r_squared")

    @property
    def r_squared(self) -> float:
        """The share of the target's variance that the bins explain."""
        return self.explained

    @property
    def bin_stats(self) -> pl.DataFrame:
        """A row a bin: bin, count, target_mean and target_std (which divides by the count)."""
        return self.bins.table.drop("share")


def summarize(fitted: FittedColumn, target: Target) -> TargetSummary | RegressionTargetSummary:
    """The summary that suits the target."""
    kind = TargetSummary if target.kind.has_classes else RegressionTargetSummary
    return kind(fitted, target)


def _ratio(top: NDArray[np.float64], bottom: Any) -> NDArray[np.float64]:
    with np.errstate(invalid="ignore"):
        return np.asarray(top / bottom)
