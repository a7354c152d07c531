"""How the target behaves across the bins of one column."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift.engine.fitting import Fitted
from binsift.engine.target import Target
from binsift.results.bins import Bins
from binsift.results.result import Result

# About one unrelated column in a hundred scores below this.
INFORMATIVE_SCORE = -6.0
# A column that explains this share of the target is more likely a copy of it than a cause.
LEAK_SHARE = 0.95

_REMARKS = {
    "allmissing": "constant: every value is missing",
    "constant": "constant: it has a single value",
    "identifier": "looks like an identifier",
    "toosmall": "min_bin_size prevented a split: too few rows have a value for two bins of that "
    "size (a share counts all rows, missing ones too)",
}


class Summary(Result):
    """What the summaries of all kinds of target have in common."""

    def __init__(self, fitted: Fitted, target: Target) -> None:
        super().__init__(target)
        self._fitted, self._fit = fitted, fitted.fit

    @property
    def feature(self) -> str:
        """The explanatory column's name."""
        return self._fitted.name

    @property
    def score(self) -> float:
        """`delta_aic` with the cost of the search and the guard. Lower is better."""
        return self._fit["score"]

    @property
    def delta_aic(self) -> float:
        """The criterion of the table shown, minus that of the target alone."""
        return self._fit["delta_aic"]

    @property
    def informative(self) -> bool:
        """Whether the score is below -6."""
        return self.score < INFORMATIVE_SCORE

    @property
    def explained(self) -> float:
        """The share of the target's entropy, or of its variance, that the bins explain."""
        return self._fit["explained"]

    @property
    def n_bins(self) -> int:
        """The number of rows of the table, the missing bin included."""
        return len(self._fit["rows"])

    @property
    def missing_share(self) -> float:
        """The share of the rows used in which the column is null or NaN."""
        return self._fit["rows"][-1] / self.n_effective if self._fit["has_missing"] else 0.0

    @property
    def trend(self) -> str | None:
        """How the rate or mean moves: "increasing", "decreasing", "peak", "valley" or "mixed".

        None for unordered levels, more than two classes, or when nothing moves.
        """
        return self._fit["trend"]

    @property
    def note(self) -> str | None:
        """A warning about the column: a constant, an identifier or a likely leak."""
        notes = [_REMARKS[remark]] if (remark := self._fit["remark"]) else []
        if self.informative and self.explained >= LEAK_SHARE:
            notes.append("likely leak: it all but determines the target")
        return "; ".join(notes) or None

    @cached_property
    def bins(self) -> Bins:
        """The bins, to apply to other rows."""
        return Bins._of(self._fitted)

    @property
    def intervals(self) -> list[Any] | None:
        """The inner cuts; None for levels."""
        return self.bins.cuts

    @property
    def table(self) -> pl.DataFrame:
        """A row a bin: bin, count, share, then what is known of the target there."""
        shares = [weight / self.n_effective for weight in self._fit["weights"]]
        columns = {"share": shares, **self._target_columns()}
        return pl.DataFrame(
            [
                pl.Series("bin", self.bins.labels, pl.String),
                pl.Series("count", self._fit["rows"], pl.Int64),
                *(_floats(name, values) for name, values in columns.items()),
            ]
        )

    @abstractmethod
    def _target_columns(self) -> Mapping[str, Sequence[float] | NDArray[np.float64]]: ...

    def _heading(self) -> str:
        return f"{self.target!r} by {self.feature!r}"

    def _facts(self) -> dict[str, Any]:
        own = ("score", "delta_aic", "informative", "explained", "trend", "intervals", "note")
        return super()._facts() | {name: getattr(self, name) for name in ("feature", *own)}

    def _tables(self) -> Mapping[str, pl.DataFrame]:
        return {"table": self.table}


class TargetSummary(Summary):
    """A target of classes across the bins of one column.

    In the cross tables the first column is the class, and then there is a column for each bin.
    """

    @property
    def iv(self) -> float | None:
        """The information value, for two classes."""
        return math.fsum(self._fit["iv"]) if self._fit["iv"] else None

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
        return self._crosstab(self._class_shares)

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
        return np.array(self._fit["classes"]).T

    @property
    def _class_shares(self) -> NDArray[np.float64]:
        return _ratio(self._counts, self._counts.sum(axis=0))

    @property
    def _expected(self) -> NDArray[np.float64]:
        counts = self._counts
        return _ratio(np.outer(counts.sum(axis=1), counts.sum(axis=0)), counts.sum())

    def _crosstab(self, cells: NDArray[Any]) -> pl.DataFrame:
        labels, first = self.bins.labels, self.target
        while first in labels:
            first += " (class)"
        columns = [
            pl.Series(label, column, nan_to_null=True)
            for label, column in zip(labels, cells.T, strict=True)
        ]
        return pl.DataFrame({first: self._target.classes} | dict(zip(labels, columns, strict=True)))

    def _target_columns(self) -> Mapping[str, Sequence[float] | NDArray[np.float64]]:
        if self._fit["woe"]:
            return {
                "event_rate": self._fit["means"],
                "woe": self._fit["woe"],
                "iv": self._fit["iv"],
            }
        shares = zip(self._target.labels, self._class_shares, strict=True)
        return {f"share_{label}": share for label, share in shares}

    def _facts(self) -> dict[str, Any]:
        return super()._facts() | {"iv": self.iv}


class RegressionTargetSummary(Summary):
    """A continuous target across the bins of one column."""

    @property
    def r_squared(self) -> float:
        """The share of the target's variance that the bins explain."""
        return self.explained

    @property
    def bin_stats(self) -> pl.DataFrame:
        """A row a bin: bin, count, target_mean and target_std (which divides by the count)."""
        return self.table.drop("share")

    def _target_columns(self) -> Mapping[str, Sequence[float]]:
        return {"target_mean": self._fit["means"], "target_std": self._fit["deviations"]}

    def _facts(self) -> dict[str, Any]:
        return super()._facts() | {"r_squared": self.r_squared}


def summarize(fitted: Fitted, target: Target) -> TargetSummary | RegressionTargetSummary:
    """The summary that suits the target."""
    kind = TargetSummary if target.task == "classification" else RegressionTargetSummary
    return kind(fitted, target)


def _floats(name: str, values: Sequence[float] | NDArray[np.float64]) -> pl.Series:
    """The rate or mean of an empty bin is null."""
    return pl.Series(name, np.asarray(values, dtype=np.float64), nan_to_null=True)


def _ratio(top: NDArray[np.float64], bottom: Any) -> NDArray[np.float64]:
    with np.errstate(invalid="ignore"):
        return np.asarray(top / bottom)
