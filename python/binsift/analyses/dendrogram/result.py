"""The result of `dendrogram`: a tree of the levels and numbers that go together."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from binsift.analyses.dendrogram import chart
from binsift.analyses.overview.result import View, labelled_matrix
from binsift.forks import require_engine
from binsift.input.docstrings import documented
from binsift.input.forms import check_integer
from binsift.ndarrays import Floats
from binsift.plots.output import draw

# The width of the tree in text, in characters.
_WIDTH = 24
# The sides on which lines leave a character, and the character for each sum of those.
_LEFT, _RIGHT, _UP, _DOWN = 1, 2, 4, 8
_BOX_CHARACTERS = " ╴╶─╵┘└┴╷┐┌┬│┤├┼"


class Dendrogram(View):
    """A tree of the levels and numbers that go together, as `binsift.dendrogram` returns it.

    Items are numbered in the order of the tree's leaves. Those that join below a distance of 1 are
    correlated positively. `show()` prints the tree as text.

    Example:
        >>> import binsift as bs
        >>> tree = bs.dendrogram(bs.datasets.loans(2000), top=6)
        >>> len(tree.labels), len(tree.linkage)
        (6, 5)
    """

    _FACTS = ("n_rows", "n_candidates")

    def __init__(
        self,
        items: pl.DataFrame,
        correlations: Floats,
        linkage: Floats,
        n_candidates: int,
        rows: int,
        skipped: Mapping[str, str],
    ) -> None:
        super().__init__(rows, skipped, items.height)
        self._items, self._correlations, self._linkage = items, correlations, linkage
        self._n_candidates = n_candidates

    @property
    def items(self) -> pl.DataFrame:
        """A row for each leaf, in the order of the tree.

        `level` is null for a number. `loading` is the sum of the item's absolute correlations with
        the first four principal components.

        Example:
            >>> import binsift as bs
            >>> bs.dendrogram(bs.datasets.loans(500), ["age", "secured"]).items.columns
            ['item', 'feature', 'level', 'loading']
        """
        return self._items.clone()

    @property
    def labels(self) -> list[str]:
        """The name of each item, in the order of the tree.

        Example:
            >>> import binsift as bs
            >>> sorted(bs.dendrogram(bs.datasets.loans(500), ["age", "secured"]).labels)
            ['age', 'secured = false', 'secured = true']
        """
        return self._items["item"].to_list()

    @property
    def n_candidates(self) -> int:
        """The number of levels and numbers that the tree's items were chosen among.

        Example:
            >>> import binsift as bs
            >>> bs.dendrogram(bs.datasets.loans(500), ["age", "grade"], top=3).n_candidates
            6
        """
        return self._n_candidates

    @property
    def linkage(self) -> Floats:
        """The tree in SciPy's form: a row for each join, with two branches, distance and size.

        Example:
            >>> import binsift as bs
            >>> bs.dendrogram(bs.datasets.loans(500), ["secured"]).linkage.tolist()
            [[0.0, 1.0, 2.0, 2.0]]
        """
        return self._linkage.copy()

    @property
    def correlations(self) -> pl.DataFrame:
        """The correlation of each pair of items: first `item`, then a column for each item.

        Example:
            >>> import binsift as bs
            >>> matrix = bs.dendrogram(bs.datasets.loans(500), ["secured"]).correlations
            >>> round(matrix.filter(item="secured = true")["secured = false"].item(), 6)
            -1.0
        """
        return labelled_matrix(self.labels, pl.DataFrame(self._correlations, orient="row"), "item")

    def branches(self, count: int) -> pl.DataFrame:
        """Cut the tree into branches, and say which one each item is on.

        Args:
            count: The number of branches, from 1 to the number of items.

        Returns:
            The table `items`, with a last column `branch` that counts up from 0.

        Raises:
            OptionError: `count` is not a whole number in that range.

        Example:
            >>> import binsift as bs
            >>> tree = bs.dendrogram(bs.datasets.loans(2000), ["debt_ratio", "defaulted"])
            >>> branch = dict(tree.branches(2)["item", "branch"].rows())
            >>> branch["debt_ratio"] == branch["defaulted = true"]
            True
        """
        from scipy.cluster.hierarchy import cut_tree

        check_integer("count", count, 1, self._items.height)
        numbers = cut_tree(self._linkage, count)[:, 0]
        return self._items.with_columns(branch=np.cumsum(np.diff(numbers, prepend=numbers[0]) != 0))

    @documented()
    def plot(self, ax: Any = None) -> Any:
        """Draw the tree.

        Args:
            {ax}

        Returns:
            The matplotlib axes.

        Raises:
            MissingExtraError: matplotlib is not installed.

        Example:
            >>> import binsift as bs
            >>> tree = bs.dendrogram(bs.datasets.loans(500), ["age", "secured"])
            >>> [label.get_text() for label in tree.plot().get_yticklabels()] == tree.labels
            True
        """
        return draw(chart.of_dendrogram(self), ax)

    def _as_text(self) -> pl.DataFrame:
        """Return the tree in characters, root on the left. A branch hangs from its first item."""
        sides = np.zeros((self._items.height, _WIDTH), int)
        sides[0] = _LEFT | _RIGHT
        root_distance = max(self._linkage[-1, 2], 1e-9)
        joins_at = np.full(self._items.height, np.nan)
        first_items = list(range(self._items.height))
        for upper_branch, lower_branch, distance, _ in self._linkage:
            upper, lower = first_items[int(upper_branch)], first_items[int(lower_branch)]
            first_items.append(upper)
            joins_at[lower] = distance
            column = round((_WIDTH - 2) * (1 - distance / root_distance))
            sides[upper:lower, column] |= _DOWN
            sides[upper + 1 : lower + 1, column] |= _UP
            sides[lower, column:] |= _RIGHT
            sides[lower, column + 1 :] |= _LEFT
        sides[0, 0] &= ~_LEFT
        tree = ["".join(_BOX_CHARACTERS[cell] for cell in row) for row in sides]
        columns = {"tree": tree, "item": self._items["item"], "joins_at": joins_at}
        return pl.DataFrame({**columns, "loading": self._items["loading"]}, nan_to_null=True)

    def _heading(self) -> str:
        return f"Dendrogram of {self._items.height:,} of {self._n_candidates:,} levels and numbers"

    def _tables(self) -> Mapping[str, pl.DataFrame]:
        require_engine("a view")
        joins = pl.DataFrame(self._linkage, ["first", "second", "distance", "size"], orient="row")
        joins = joins.with_columns(pl.exclude("distance").cast(pl.Int64))
        return {"items": self.items, "linkage": joins, "skipped": self.skipped}

    def _readable(self, rows: int | None) -> Mapping[str, pl.DataFrame]:
        return {"tree": self._as_text(), "skipped": self.skipped}
