"""A tree of the levels and numbers that go together."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift.analyses.dendrogram import chart
from binsift.analyses.overview.result import View, square
from binsift.forks import require_engine
from binsift.input.forms import check_integer
from binsift.plots.output import draw

# The tree in text is so many characters wide.
_WIDTH = 24
# By whether lines leave a character to the left, to the right, up and down.
_LINES = dict(zip(range(16), " ╴╶─╵┘└┴╷┐┌┬│┤├┼", strict=True))
_LEFT, _RIGHT, _UP, _DOWN = 1, 2, 4, 8


class Dendrogram(View):
    """The result of `dendrogram`. Items are numbered in the order of the tree's leaves."""

    _FACTS = ("n_rows", "n_candidates")

    def __init__(
        self,
        items: pl.DataFrame,
        correlations: NDArray[np.float64],
        linkage: NDArray[np.float64],
        candidates: int,
        rows: int,
        skipped: Mapping[str, str],
    ) -> None:
        super().__init__(rows, skipped, items.height)
        self._items, self._correlations, self._linkage = items, correlations, linkage
        self._candidates = candidates

    @property
    def items(self) -> pl.DataFrame:
        """A row a leaf: item, feature, level (null for a number), loading."""
        return self._items.clone()

    @property
    def labels(self) -> list[str]:
        """The name of each item."""
        return self._items["item"].to_list()

    @property
    def n_candidates(self) -> int:
        """The number of items that these were chosen among."""
        return self._candidates

    @property
    def linkage(self) -> NDArray[np.float64]:
        """The tree in SciPy's form: a row for each join, with two branches, distance and size."""
        return self._linkage.copy()

    @property
    def correlations(self) -> pl.DataFrame:
        """First `item`, then a column an item."""
        return square(self.labels, pl.DataFrame(self._correlations, orient="row"), "item")

    def branches(self, count: int) -> pl.DataFrame:
        """`items`, with the number of each one's `branch` once the tree is cut into so many."""
        from scipy.cluster.hierarchy import cut_tree

        check_integer("count", count, 1, self._items.height)
        numbers = cut_tree(self._linkage, count)[:, 0]
        return self._items.with_columns(branch=np.cumsum(np.diff(numbers, prepend=numbers[0]) != 0))

    def _joins(self) -> list[tuple[int, int, int, float]]:
        """For each join, the first item of its upper branch and of its lower, that branch's own
        number, and the distance."""
        firsts, joins = list(range(self._items.height)), []
        for upper, lower, distance, _ in self._linkage:
            joins.append((firsts[int(upper)], firsts[int(lower)], int(lower), float(distance)))
            firsts.append(firsts[int(upper)])
        return joins

    def _drawn(self) -> pl.DataFrame:
        """Each item hangs from the first of the branch that it joins, with the root on the left."""
        lines, scale = np.zeros((self._items.height, _WIDTH), int), max(self._linkage[-1, 2], 1e-9)
        distances: list[float | None] = [None] * self._items.height
        lines[0] = _LEFT | _RIGHT
        for upper, lower, _, distance in self._joins():
            place, distances[lower] = round((_WIDTH - 2) * (1 - distance / scale)), distance
            lines[upper:lower, place] |= _DOWN
            lines[upper + 1 : lower + 1, place] |= _UP
            lines[lower, place:] |= _RIGHT
            lines[lower, place + 1 :] |= _LEFT
        lines[0, 0] &= ~_LEFT
        tree = ["".join(map(_LINES.__getitem__, row)) for row in lines]
        own = {
            "tree": tree,
            "item": self._items["item"],
            "joins_at": pl.Series(distances, dtype=pl.Float64),
        }
        return pl.DataFrame({**own, "loading": self._items["loading"]})

    def plot(self, ax: Any = None) -> Any:
        """Draw the tree. Returns the matplotlib axes."""
        return draw(chart.of_dendrogram(self), ax)

    def _heading(self) -> str:
        return f"Dendrogram of {self._items.height:,} of {self._candidates:,} levels and numbers"

    def _tables(self) -> Mapping[str, pl.DataFrame]:
        require_engine("a view")
        joins = pl.DataFrame(self._linkage, ["first", "second", "distance", "size"], orient="row")
        joins = joins.with_columns(pl.exclude("distance").cast(pl.Int64))
        return {"items": self.items, "linkage": joins, "skipped": self.skipped}

    def _readable(self, rows: int | None) -> Mapping[str, pl.DataFrame]:
        return {"tree": self._drawn(), "skipped": self.skipped}
