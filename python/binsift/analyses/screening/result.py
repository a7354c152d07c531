"""Columns ranked by how well they explain the target."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from binsift.analyses.screening import chart
from binsift.analyses.screening.summary import RegressionTargetSummary, TargetSummary
from binsift.plots.chart import Chart
from binsift.plots.output import draw
from binsift.results.result import Result, Skipping, absent
from binsift.targets.notes import chance_notes
from binsift.targets.target import Target

_Summary = TargetSummary | RegressionTargetSummary

_RANKING = {
    "feature": pl.String,
    "score": pl.Float64,
    "delta_aic": pl.Float64,
    "informative": pl.Boolean,
    "explained": pl.Float64,
    "n_bins": pl.Int64,
    "missing_share": pl.Float64,
    "iv": pl.Float64,
    "note": pl.String,
}


def ranking(summaries: Sequence[_Summary], target: Target) -> pl.DataFrame:
    """A row for each of `summaries`."""
    return pl.DataFrame(
        [
            pl.Series(name, [getattr(summary, name) for summary in summaries], dtype)
            for name, dtype in _RANKING.items()
            if name != "iv" or target.kind.has_event
        ]
    )


class Screening(Result, Skipping):
    """The result of `screen`. `result[name]` is a column's summary; iterating gives the names."""

    _TABLES = ("ranking", "skipped")

    def __init__(
        self, summaries: Sequence[_Summary], skipped: Mapping[str, str], target: Target
    ) -> None:
        """`summaries` come best first."""
        super().__init__(target)
        self._summaries = {summary.feature: summary for summary in summaries}
        self._skipped = skipped

    @property
    def ranking(self) -> pl.DataFrame:
        """A row a column, best first. `iv` is there for two classes."""
        return ranking(list(self._summaries.values()), self._target)

    @property
    def informative(self) -> list[str]:
        """The names of the columns whose score is below -6, best first.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(5000)
            >>> bs.screen(loans, "defaulted", ["loan_id", "debt_ratio"]).informative
            ['debt_ratio']
        """
        return [name for name, summary in self._summaries.items() if summary.informative]

    @property
    def notes(self) -> list[str]:
        """What was found in the table as a whole, and how many of many columns pass by chance."""
        return [*super().notes, *chance_notes(len(self))]

    def __getitem__(self, feature: Hashable) -> _Summary:
        name = str(feature)
        if name not in self._summaries:
            raise absent(name, self, self._skipped, "was not screened")
        return self._summaries[name]

    def __contains__(self, feature: Hashable) -> bool:
        return str(feature) in self._summaries

    def __iter__(self) -> Iterator[str]:
        return iter(self._summaries)

    def __len__(self) -> int:
        return len(self._summaries)

    def plot(self, ax: Any = None, *, top: int = 20) -> Any:
        """Draw the `top` of the ranking as bars. Returns the matplotlib axes."""
        return draw(self._chart(top), ax)

    def _chart(self, top: int) -> Chart:
        leaks = {name for name, summary in self._summaries.items() if summary._fitted.is_leak}
        return chart.of_screening(self, self._target, leaks, top)

    def _heading(self) -> str:
        informative = len(self.informative)
        return (
            f"Screening for {self.target!r}: {informative:,} of {len(self):,} columns informative"
        )
