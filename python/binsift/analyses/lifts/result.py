"""Pairs of levels that go together."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from binsift.analyses.lifts import chart
from binsift.analyses.lifts.significance import count_tests
from binsift.analyses.overview.pairs import Pairs
from binsift.analyses.overview.result import View, items_of
from binsift.forks import require_engine
from binsift.input.forms import check_integer
from binsift.plots.chart import Chart
from binsift.plots.output import draw

# A repr gives two columns, or one with very many levels, one in so many of its rows at first.
_SHARES = 7


class Lifts(View):
    """The result of `lifts`."""

    _FACTS = ("n_rows", "n_tests")
    _TABLES = ("table", "skipped")

    def __init__(
        self, pairs: Pairs, cells: pl.DataFrame, rows: int, skipped: Mapping[str, str], top: int
    ) -> None:
        """`cells` has the items a and b, and then their figures."""
        super().__init__(rows, skipped, top)
        items, self._tests = items_of(pairs.binned), count_tests(pairs)
        sides = [items[cells[side]].select(pl.all().name.suffix(f"_{side}")) for side in "ab"]
        self._table = sides[0].hstack(sides[1]).hstack(cells.drop("a", "b"))
        self._pooled = [each.name for each in pairs.binned if each.is_pooled]

    @property
    def table(self) -> pl.DataFrame:
        """feature_a, level_a, feature_b, level_b, count, lift, p_value; the greatest lift first."""
        return self._table.clone()

    @property
    def n_tests(self) -> int:
        """The number of pairs of levels, which `p_value` is corrected for."""
        return self._tests

    @property
    def highlights(self) -> pl.DataFrame:
        """The `top` rows of `table`, but with room for other columns than the first few."""
        return self._varied(self._top).head(self._top)

    def _varied(self, top: int) -> pl.DataFrame:
        """The whole table, with so many highlights first."""
        require_engine("a view")
        a, b = pl.col("feature_a"), pl.col("feature_b")
        many = pl.when(a.is_in(self._pooled)).then(a).when(b.is_in(self._pooled)).then(b)
        group = [pl.coalesce(many, a).alias("a"), pl.coalesce(many, b).alias("b")]
        turn = pl.int_range(pl.len()).over(group) // max(1, top // _SHARES)
        return self._table.sort(turn.rank("ordinal") > top, maintain_order=True)

    def plot(self, ax: Any = None, *, top: int | None = None) -> Any:
        """Draw the `highlights` as bars. Returns the matplotlib axes."""
        return draw(self._chart(self._top if top is None else top), ax)

    def _chart(self, top: int) -> Chart:
        check_integer("top", top, 1)
        return chart.of_lifts(self._varied(top), self._tests, top)

    def _heading(self) -> str:
        return f"Lifts: {self._table.height:,} of {self._tests:,} pairs of levels"

    def _readable(self, rows: int | None) -> Mapping[str, pl.DataFrame]:
        return {
            "table": self.table if rows is None else self._varied(self._top),
            "skipped": self.skipped,
        }
