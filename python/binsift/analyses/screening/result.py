"""The result of `screen`: columns ranked by how well they explain the target."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from binsift.analyses.screening import chart
from binsift.analyses.screening.summary import RegressionTargetSummary, TargetSummary
from binsift.input.docstrings import documented
from binsift.plots.chart import Chart
from binsift.plots.output import draw
from binsift.results.result import Result, Skipping, not_in_result
from binsift.targets.notes import chance_notes
from binsift.targets.target import Target

_Summary = TargetSummary | RegressionTargetSummary

_RANKING_SCHEMA = {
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


def ranking_table(summaries: Sequence[_Summary], target: Target) -> pl.DataFrame:
    """Return the ranking that has a row for each of `summaries`."""
    return pl.DataFrame(
        [
            pl.Series(name, [getattr(summary, name) for summary in summaries], dtype)
            for name, dtype in _RANKING_SCHEMA.items()
            if name != "iv" or target.kind.has_event
        ]
    )


class Screening(Result, Skipping):
    """The result of `screen`: the columns of a table, ranked by how well they explain the target.

    `result[name]` is that column's `TargetSummary` or `RegressionTargetSummary`, and reads no rows.
    Iterating gives the names of the columns, best first.

    Example:
        >>> import binsift as bs
        >>> loans = bs.datasets.loans(2000)
        >>> result = bs.screen(loans, "defaulted", ["noise_count", "debt_ratio"])
        >>> list(result), len(result), "age" in result
        (['debt_ratio', 'noise_count'], 2, False)
        >>> result["debt_ratio"].trend
        'increasing'
    """

    _TABLES = ("ranking", "skipped")

    def __init__(
        self, summaries: Sequence[_Summary], skipped: Mapping[str, str], target: Target
    ) -> None:
        """Keep the `summaries`, which come best first."""
        super().__init__(target)
        self._summaries = {summary.feature: summary for summary in summaries}
        self._skipped = skipped

    @property
    def ranking(self) -> pl.DataFrame:
        """A row for each column, best first.

        Its columns are `feature`, `score`, `delta_aic`, `informative`, `explained`, `n_bins`,
        `missing_share`, `iv` (for two classes) and `note`. `TargetSummary` explains each.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> result = bs.screen(loans, "defaulted", ["noise_count", "debt_ratio"])
            >>> result.ranking["feature", "informative", "n_bins"].rows()
            [('debt_ratio', True, 2), ('noise_count', False, 1)]
        """
        return ranking_table(list(self._summaries.values()), self._target)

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
        """Sentences about the table as a whole.

        They tell of dependent rows, a heavy tail, a class of under 5 rows and, from 200 columns on,
        how many columns would be informative by chance.

        Example:
            >>> import binsift as bs
            >>> import polars as pl
            >>> table = pl.DataFrame({"x": range(21), "y": ["a", "b"] * 10 + ["B"]})
            >>> bs.screen(table, "y").notes
            ["'y' has a class of under 5 rows, perhaps by mistake: 'B' (1)."]
        """
        return [*super().notes, *chance_notes(len(self))]

    def __getitem__(self, feature: Hashable) -> _Summary:
        if feature not in self:
            raise not_in_result(str(feature), self, self._skipped, "was not screened")
        return self._summaries[str(feature)]

    def __contains__(self, feature: Hashable) -> bool:
        return str(feature) in self._summaries

    def __iter__(self) -> Iterator[str]:
        return iter(self._summaries)

    def __len__(self) -> int:
        return len(self._summaries)

    @documented()
    def plot(self, ax: Any = None, *, top: int = 20) -> Any:
        """Draw the ranking as bars, with likely leaks marked.

        Args:
            {ax}
            top: How many of the best columns to draw.

        Returns:
            The matplotlib axes.

        Raises:
            OptionError: `top` is not a whole number of at least 1.
            MissingExtraError: matplotlib is not installed.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> result = bs.screen(loans, "defaulted", ["noise_count", "debt_ratio"])
            >>> [label.get_text() for label in result.plot().get_yticklabels()]
            ['debt_ratio', 'noise_count']
        """
        return draw(self._chart(top), ax)

    def _chart(self, top: int) -> Chart:
        leaks = {name for name, summary in self._summaries.items() if summary._fitted.is_leak}
        return chart.of_screening(self, self._target, leaks, top)

    def _heading(self) -> str:
        count = f"{len(self.informative):,} of {len(self):,} columns"
        return f"Screening for {self.target!r}: {count} informative"
