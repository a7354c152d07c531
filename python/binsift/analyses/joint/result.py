"""The results of `best_subsets` and `interactions`, and the joint tables that they rank."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl

from binsift import _core
from binsift.analyses.joint import chart
from binsift.binning.bins import Bins
from binsift.binning.fitted import FittedColumn
from binsift.errors import ColumnNotFoundError, OptionError
from binsift.forks import require_engine
from binsift.input import forms
from binsift.input.docstrings import documented
from binsift.plots.chart import Chart
from binsift.plots.output import draw
from binsift.results.cells import cell_table, estimate_columns, merged_bins
from binsift.results.result import Result, Skipping, not_in_result, unused_name
from binsift.targets.target import Target

_FIGURES = ("size", "n_cells", "score", "delta_aic", "explained")

type Search = Literal["exhaustive", "beam"]


class JointTable(Result):
    """How the target behaves in each cell, or combination of bins, of some columns.

    Indexing the result of `best_subsets` or of `interactions` by the columns' names gives it.

    Example:
        >>> import binsift as bs
        >>> loans = bs.datasets.loans(4000)
        >>> result = bs.interactions(loans, "defaulted", ["secured", "channel"])
        >>> joint = result["secured", "channel"]
        >>> joint.informative, joint.n_cells
        (True, 4)
    """

    _FACTS = ("features", "score", "delta_aic", "informative", "explained", "n_cells")
    _TABLES = ("table",)

    def __init__(
        self, fitted: Sequence[FittedColumn], joint: _core.JointTable, target: Target
    ) -> None:
        super().__init__(target)
        self._fitted, self._joint = fitted, joint
        self._tally = joint.tally
        # For each column, its bin in every cell.
        self._cell_bins = joint.bins.T.astype(np.intp)

    @property
    def features(self) -> list[str]:
        """The names of the columns, in the order of the data.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(4000)
            >>> result = bs.interactions(loans, "defaulted", ["secured", "channel"])
            >>> joint = result["secured", "channel"]
            >>> joint.features
            ['secured', 'channel']
        """
        return [column.name for column in self._fitted]

    @property
    def score(self) -> float:
        """How well the set, or the interaction alone, explains the target. Lower is better.

        It is `delta_aic`, plus a charge for the choice of the columns and of their bins.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(4000)
            >>> result = bs.interactions(loans, "defaulted", ["secured", "channel"])
            >>> joint = result["secured", "channel"]
            >>> round(joint.score, 1)
            -78.3
        """
        return self._joint.score

    @property
    def delta_aic(self) -> float:
        """The criterion of the table, minus that of the target alone or of the added effects.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(4000)
            >>> result = bs.interactions(loans, "defaulted", ["secured", "channel"])
            >>> joint = result["secured", "channel"]
            >>> round(joint.delta_aic, 1)
            -78.3
        """
        return self._joint.delta_aic

    @property
    def informative(self) -> bool:
        """Whether the score is below -6.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(4000)
            >>> result = bs.interactions(loans, "defaulted", ["secured", "channel"])
            >>> joint = result["secured", "channel"]
            >>> joint.informative
            True
        """
        return self.score < _core.INFORMATIVE

    @property
    def explained(self) -> float:
        """The share of the target's entropy or variance that the set or interaction explains.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(4000)
            >>> result = bs.interactions(loans, "defaulted", ["secured", "channel"])
            >>> joint = result["secured", "channel"]
            >>> round(joint.explained, 3)
            0.024
        """
        return self._joint.explained

    @property
    def n_cells(self) -> int:
        """The number of cells with rows.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(4000)
            >>> result = bs.interactions(loans, "defaulted", ["secured", "channel"])
            >>> joint = result["secured", "channel"]
            >>> joint.n_cells
            4
        """
        return int(self._cell_bins.shape[1])

    @cached_property
    def bins(self) -> dict[str, Bins]:
        """Each column's `Bins` in this table, by its name.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(4000)
            >>> result = bs.interactions(loans, "defaulted", ["secured", "channel"])
            >>> joint = result["secured", "channel"]
            >>> joint.bins["channel"].labels
            ['branch', 'online']
        """
        by_name, all_edges = {}, self._joint.edges
        for column, edges, cell_bins in zip(self._fitted, all_edges, self._cell_bins, strict=True):
            n_set_aside = len(column) - edges[-1]
            tally = self._tally.regrouped(cell_bins.tolist(), len(edges) - 1 + n_set_aside)
            by_name[column.name] = merged_bins(column, edges, tally, self._target)
        return by_name

    @property
    def table(self) -> pl.DataFrame:
        """A row for each cell that has rows: each column's bin, `count`, `share`, and the target.

        The target is `event_rate` and `woe`, `share_<class>`, or `target_mean` and `target_std`.
        For an interaction, the table ends with what to expect if the two effects added up:
        `expected_rate`, `expected_share_<class>` or `expected_mean`.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(4000)
            >>> result = bs.interactions(loans, "defaulted", ["secured", "channel"])
            >>> joint = result["secured", "channel"]
            >>> joint.table.columns
            ['secured', 'channel', 'count', 'share', 'event_rate', 'woe', 'expected_rate']
        """
        expected = estimate_columns("expected", self._joint.expected, self._target)
        labels = {name: bins.labels for name, bins in self.bins.items()}
        return cell_table(labels, self._cell_bins, self._tally, self._target, expected)

    def two_way(self, value: str | None = None) -> pl.DataFrame:
        """Lay out one figure of a table of two columns as a grid.

        Args:
            value: The column of `table` to show. None is the event rate or the mean, or for more
                than two classes the count.

        Returns:
            A row for each bin of the first column: its label, and then a column for each bin of
            the second. A cell without rows is null.

        Raises:
            OptionError: The table is not of two columns, or has no figure named `value`.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(4000)
            >>> result = bs.interactions(loans, "defaulted", ["secured", "channel"])
            >>> joint = result["secured", "channel"]
            >>> joint.two_way("count").columns
            ['secured', 'branch', 'online']
            >>> joint.two_way("count").rows()
            [('false', 1054, 968), ('true', 1008, 970)]
        """
        if len(self._fitted) != 2:
            raise OptionError(f"a two-way table needs two columns, not {self.features}; see table")
        figures, kind = self.table[:, 2:], self._target.kind
        value = value or (kind.mean_columns()[0] if kind.has_trend else "count")
        forms.check_choice("value", value, figures.columns)
        first, second = self.bins.values()
        # The row of `table` for each pair of bins, or null if that cell is empty.
        grid = np.full((len(second), len(first)), np.nan)
        grid[self._cell_bins[1], self._cell_bins[0]] = np.arange(self.n_cells)
        rows = (pl.Series(numbers, nan_to_null=True).cast(pl.UInt32) for numbers in grid)
        columns = dict(zip(second.labels, map(figures[value].alias("").gather, rows), strict=True))
        return pl.DataFrame({unused_name(first.feature, columns, "bin"): first.labels} | columns)

    @documented()
    def plot(self, ax: Any = None) -> Any:
        """Draw the rate or mean in each cell: a heat map for two columns, and otherwise bars.

        Args:
            {ax}

        Returns:
            The matplotlib axes.

        Raises:
            MissingExtraError: matplotlib is not installed.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(4000)
            >>> result = bs.interactions(loans, "defaulted", ["secured", "channel"])
            >>> joint = result["secured", "channel"]
            >>> joint.plot().get_xlabel()
            'channel'
        """
        return draw(self._chart(), ax)

    def _chart(self) -> Chart:
        return chart.of_joint(self, self._target, self._cell_bins)

    def _heading(self) -> str:
        return f"{self.target!r} by {' and '.join(map(repr, self.features))}"


class _JointRanking(Result, Skipping):
    """Joint tables, best first. Indexing by names gives a table; iterating gives the names."""

    def __init__(
        self,
        fitted: Sequence[FittedColumn],
        tables: _core.JointTables,
        skipped: Mapping[str, str],
        target: Target,
    ) -> None:
        super().__init__(target)
        self._fitted, self._joint_tables, self._skipped = fitted, tables, skipped
        self._positions = {column.name: position for position, column in enumerate(fitted)}

    def _overview(self) -> pl.DataFrame:
        """Return a row for each table, with its `features` and all its figures."""
        require_engine("a joint table")
        tables = self._joint_tables
        names = pl.Series(list(self._positions), dtype=pl.String).gather(tables.columns)
        members = pl.DataFrame({"set": np.repeat(np.arange(len(self)), tables.size), "name": names})
        features = members.group_by("set", maintain_order=True).all()["name"]
        figures = pl.DataFrame({name: getattr(tables, name) for name in _FIGURES})
        informative = pl.col("score") < _core.INFORMATIVE
        return figures.with_columns(features=features, informative=informative)

    def __getitem__(self, features: Hashable | Iterable[Hashable]) -> JointTable:
        names = forms.column_names("features", features) or []
        for name in names:
            if name not in self._positions:
                raise not_in_result(name, self._positions, self._skipped, "took no part")
        positions = sorted(map(self._positions.__getitem__, names))
        if (joint := self._joint_tables.find(positions)) is None:
            raise ColumnNotFoundError(
                f"the ranking has no row for {names}; best_subsets(columns=...) scores any set"
            )
        return JointTable([self._fitted[position] for position in positions], joint, self._target)

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        return map(tuple, self._overview()["features"].to_list())

    def __contains__(self, features: Hashable | Iterable[Hashable]) -> bool:
        names = forms.column_names("features", features) or []
        positions = sorted(self._positions.get(name, len(self._positions)) for name in names)
        return self._joint_tables.find(positions) is not None

    def __len__(self) -> int:
        return len(self._joint_tables)


class Subsets(_JointRanking):
    """The result of `best_subsets`: sets of columns, ranked by how well they explain the target.

    `result["a", "b"]` is that set's `JointTable`, whatever the order of the names. Iterating gives
    the sets as tuples of names, best first.

    Example:
        >>> import binsift as bs
        >>> loans = bs.datasets.loans(4000)["defaulted", "age", "secured", "channel"]
        >>> result = bs.best_subsets(loans, "defaulted", max_size=2)
        >>> next(iter(result)), ("channel", "secured") in result
        (('secured', 'channel'), True)
        >>> result["secured", "channel"].n_cells
        4
    """

    _FACTS = ("search", "exhaustive_to")
    _TABLES = ("best", "ranking", "skipped")

    @property
    def search(self) -> Search | None:
        """Which search ran for the largest sets: "exhaustive" or "beam"; None with `columns=`.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(4000)["defaulted", "age", "secured", "channel"]
            >>> result = bs.best_subsets(loans, "defaulted", max_size=2)
            >>> result.search
            'exhaustive'
        """
        return self._joint_tables.search

    @property
    def exhaustive_to(self) -> int | None:
        """The size up to which all sets were tried; None with `columns=`.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(4000)["defaulted", "age", "secured", "channel"]
            >>> result = bs.best_subsets(loans, "defaulted", max_size=2)
            >>> result.exhaustive_to
            2
        """
        return self._joint_tables.exhaustive_to

    @property
    def ranking(self) -> pl.DataFrame:
        """A row for each set, best first.

        Its columns are `features` (a list of names), `size`, `score`, `delta_aic`, `informative`,
        `n_cells` and `explained`. A strong column can make a set informative that also has an idle
        one, so compare a set's score with those of its subsets.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(4000)["defaulted", "age", "secured", "channel"]
            >>> result = bs.best_subsets(loans, "defaulted", max_size=2)
            >>> result.ranking["features", "n_cells"].row(0)
            (['secured', 'channel'], 4)
        """
        names = ("features", "size", "score", "delta_aic", "informative", "n_cells", "explained")
        return self._overview().select(names)

    @property
    def best(self) -> pl.DataFrame:
        """The best set of each size, smallest first, with the columns of `ranking`.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(4000)["defaulted", "age", "secured", "channel"]
            >>> result = bs.best_subsets(loans, "defaulted", max_size=2)
            >>> result.best["size", "features"].rows()
            [(1, ['age']), (2, ['secured', 'channel'])]
        """
        return self.ranking.unique("size", keep="first").sort("size")

    @documented()
    def plot(self, ax: Any = None, *, top: int = 5) -> Any:
        """Draw the best sets of each size as bars.

        Args:
            {ax}
            top: How many sets of each size to draw.

        Returns:
            The matplotlib axes.

        Raises:
            OptionError: `top` is not a whole number of at least 1.
            MissingExtraError: matplotlib is not installed.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(4000)["defaulted", "age", "secured", "channel"]
            >>> result = bs.best_subsets(loans, "defaulted", max_size=2)
            >>> [label.get_text() for label in result.plot(top=1).get_yticklabels()]
            ['secured + channel', 'age']
        """
        return draw(chart.of_subsets(self, top), ax)

    def _heading(self) -> str:
        return f"Best sets of columns for {self.target!r}"


class Interactions(_JointRanking):
    """The result of `interactions`: pairs of columns, ranked by what they add to two effects.

    `result["a", "b"]` is that pair's `JointTable`, whatever the order of the names. Iterating gives
    the pairs as tuples of names, best first.

    Example:
        >>> import binsift as bs
        >>> loans = bs.datasets.loans(4000)
        >>> result = bs.interactions(loans, "defaulted", ["age", "secured", "channel"])
        >>> next(iter(result)), len(result)
        (('secured', 'channel'), 3)
        >>> result["secured", "channel"].informative
        True
    """

    _TABLES = ("ranking", "skipped")

    @property
    def ranking(self) -> pl.DataFrame:
        """A row for each pair, best first.

        Its columns are `first`, `second`, `score`, `informative`, `explained` and `n_cells`. The
        figures are those of the interaction alone.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(4000)
            >>> result = bs.interactions(loans, "defaulted", ["age", "secured", "channel"])
            >>> result.ranking.filter("informative")["first", "second"].rows()
            [('secured', 'channel')]
        """
        first, second = pl.col("features").list.first(), pl.col("features").list.last()
        figures = ("score", "informative", "explained", "n_cells")
        return self._overview().select(first.alias("first"), second.alias("second"), *figures)

    @documented()
    def plot(self, ax: Any = None, *, top: int = 15) -> Any:
        """Draw the informative pairs as a heat map.

        Args:
            {ax}
            top: How many columns to draw, taken from the best pairs.

        Returns:
            The matplotlib axes.

        Raises:
            OptionError: `top` is not a whole number of at least 2.
            MissingExtraError: matplotlib is not installed.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(4000)
            >>> result = bs.interactions(loans, "defaulted", ["age", "secured", "channel"])
            >>> [label.get_text() for label in result.plot().get_yticklabels()]
            ['secured', 'channel']
        """
        return draw(chart.of_interactions(self, top), ax)

    def _heading(self) -> str:
        count = f"{(self._joint_tables.score < _core.INFORMATIVE).sum():,} of {len(self):,} pairs"
        return f"Interactions for {self.target!r}: {count} informative"
