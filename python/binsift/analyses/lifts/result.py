"""The result of `lifts`: pairs of levels that go together."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from binsift import _core
from binsift.analyses.lifts import chart
from binsift.analyses.overview.columns import Overview
from binsift.analyses.overview.result import View, item_table
from binsift.forks import require_engine
from binsift.input.docstrings import documented
from binsift.input.forms import check_integer
from binsift.plots.chart import Chart
from binsift.plots.output import draw

# The highlights have room for at least this many pairs of columns.
_MIN_VARIETY = 7


class Lifts(View):
    """The pairs of levels that occur together beyond chance, as `binsift.lifts` returns them.

    Example:
        >>> import binsift as bs
        >>> result = bs.lifts(bs.datasets.loans(2000), ["debt_ratio", "defaulted"])
        >>> result.table["level_b"][0]
        'true'
    """

    _FACTS = ("n_rows", "n_tests")
    _TABLES = ("table", "skipped")

    def __init__(self, overview: Overview, pairs: _core.Lifts, top: int) -> None:
        super().__init__(overview.n_rows, overview.skipped, top)
        items = item_table(overview.binned)
        first = items[pairs.first].rename(lambda name: f"{name}_a")
        second = items[pairs.second].rename(lambda name: f"{name}_b")
        figures = pl.DataFrame({"count": pairs.count, "lift": pairs.lift, "p_value": pairs.p_value})
        self._table = first.hstack(second).hstack(figures)
        self._n_tests = pairs.n_tests
        self._pooled = [column.name for column in overview.binned if column.is_pooled]

    @property
    def table(self) -> pl.DataFrame:
        """A row for each pair that reaches the limits, the greatest lift first.

        `count` is the rows with both levels, and `p_value` has been corrected as asked.

        Example:
            >>> import binsift as bs
            >>> bs.lifts(bs.datasets.loans(2000), ["debt_ratio", "defaulted"]).table.columns
            ['feature_a', 'level_a', 'feature_b', 'level_b', 'count', 'lift', 'p_value']
        """
        return self._table.clone()

    @property
    def n_tests(self) -> int:
        """The number of pairs of levels, by which Bonferroni's correction multiplies `p_value`.

        Example:
            >>> import binsift as bs
            >>> bs.lifts(bs.datasets.loans(500), ["grade", "secured"]).n_tests
            10
        """
        return self._n_tests

    @property
    def highlights(self) -> pl.DataFrame:
        """Up to `top` rows of `table`, chosen so that no few columns crowd out the others.

        A pair of columns, or one column with pooled levels, gets only a seventh of these rows while
        others are waiting.

        Example:
            >>> import binsift as bs
            >>> result = bs.lifts(bs.datasets.loans(2000), max_p=1, top=3)
            >>> result.highlights.height, result.table.height > 3
            (3, True)
        """
        return self._highlights_first(self._top).head(self._top)

    def _highlights_first(self, top: int) -> pl.DataFrame:
        """Return the whole table, with `top` highlights moved to the front."""
        require_engine("a view")
        a, b = pl.col("feature_a"), pl.col("feature_b")
        pooled = pl.when(a.is_in(self._pooled)).then(a).when(b.is_in(self._pooled)).then(b)
        group = [pl.coalesce(pooled, a).alias("a"), pl.coalesce(pooled, b).alias("b")]
        turn = pl.int_range(pl.len()).over(group) // max(1, top // _MIN_VARIETY)
        return self._table.sort(turn.rank("ordinal") > top, maintain_order=True)

    @documented()
    def plot(self, ax: Any = None, *, top: int | None = None) -> Any:
        """Draw the lifts of the `highlights` as bars.

        Args:
            {ax}
            top: The most pairs to draw. None is the `top` that `lifts` was called with.

        Returns:
            The matplotlib axes.

        Raises:
            MissingExtraError: matplotlib is not installed.
            OptionError: `top` is not a whole number of at least 1.

        Example:
            >>> import binsift as bs
            >>> ax = bs.lifts(bs.datasets.loans(2000), ["debt_ratio", "defaulted"]).plot()
            >>> ax.get_xlabel()
            'lift: rows with both, over what chance would give'
        """
        return draw(self._chart(self._top if top is None else top), ax)

    def _chart(self, top: int) -> Chart:
        check_integer("top", top, 1)
        return chart.of_lifts(self._highlights_first(top), self._n_tests, top)

    def _heading(self) -> str:
        return f"Lifts: {self._table.height:,} of {self._n_tests:,} pairs of levels"

    def _readable(self, rows: int | None) -> Mapping[str, pl.DataFrame]:
        table = self.table if rows is None else self._highlights_first(self._top)
        return {"table": table, "skipped": self.skipped}
