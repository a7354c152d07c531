"""Sets of columns and pairs of columns, each with its joint table."""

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
from binsift.plots.chart import Chart
from binsift.plots.output import draw
from binsift.results.cells import cell_table, estimate_columns, merged_bins
from binsift.results.result import Result, Skipping, absent, unused
from binsift.targets.target import Target

_FIGURES = ("size", "n_cells", "score", "delta_aic", "explained")

type Search = Literal["exhaustive", "beam"]


class JointTable(Result):
    """How the target behaves across the cells of some columns' bins."""

    _FACTS = ("features", "score", "delta_aic", "informative", "explained", "n_cells")
    _TABLES = ("table",)

    def __init__(
        self, fitted: Sequence[FittedColumn], crossing: _core.JointTable, target: Target
    ) -> None:
        super().__init__(target)
        self._fitted, self._crossing = fitted, crossing
        self._places, self._tally = crossing.bins.T.astype(np.intp), crossing.tally

    @property
    def features(self) -> list[str]:
        """The columns, in the order of the data."""
        return [each.name for each in self._fitted]

    @property
    def score(self) -> float:
        """That of the set, or of the interaction alone. Lower is better."""
        return self._crossing.score

    @property
    def delta_aic(self) -> float:
        """The criterion of the table, minus that of the target alone or of the added effects."""
        return self._crossing.delta_aic

    @property
    def informative(self) -> bool:
        """Whether the score is below -6."""
        return self.score < _core.INFORMATIVE

    @property
    def explained(self) -> float:
        """The share of the target's entropy or variance that the set or interaction explains."""
        return self._crossing.explained

    @property
    def n_cells(self) -> int:
        """The number of cells with rows."""
        return int(self._places.shape[1])

    @cached_property
    def bins(self) -> dict[str, Bins]:
        """Each column's bins in this table."""
        found = {}
        for each, edges, places in zip(
            self._fitted, self._crossing.edges, self._places, strict=True
        ):
            tally = self._tally.regrouped(places.tolist(), len(each) - edges[-1] + len(edges) - 1)
            found[each.name] = merged_bins(each, edges, tally, self._target)
        return found

    @property
    def table(self) -> pl.DataFrame:
        """A row a non-empty cell: each column's bin, count, share, then the target there.

        For an interaction it ends with the rate or mean to expect if the two effects added up.
        """
        expected = estimate_columns("expected", self._crossing.expected, self._target)
        labels = {name: bins.labels for name, bins in self.bins.items()}
        return cell_table(labels, self._places, self._tally, self._target, expected)

    def two_way(self, value: str | None = None) -> pl.DataFrame:
        """For two columns, a row for each bin of the first and a column for each bin of the second.

        The cells hold a column of `table`: by default the event rate, the mean, or else the count.
        """
        if len(self._fitted) != 2:
            raise OptionError(f"a two-way table needs two columns, not {self.features}; see table")
        known, kind = self.table[:, 2:], self._target.kind
        value = value or (kind.mean_columns()[0] if kind.has_trend else "count")
        forms.check_choice("value", value, known.columns)
        first, second = self.bins.values()
        numbers = np.full((len(second), len(first)), np.nan)
        numbers[self._places[1], self._places[0]] = np.arange(self.n_cells)
        picks = (pl.Series(own, nan_to_null=True).cast(pl.UInt32) for own in numbers)
        columns = dict(zip(second.labels, map(known[value].alias("").gather, picks), strict=True))
        return pl.DataFrame({unused(first.feature, columns, "bin"): first.labels} | columns)

    def plot(self, ax: Any = None) -> Any:
        """Draw the rate or mean in each cell. Returns the matplotlib axes."""
        return draw(self._chart(), ax)

    def _chart(self) -> Chart:
        return chart.of_joint(self, self._target, self._places)

    def _heading(self) -> str:
        return f"{self.target!r} by {' and '.join(map(repr, self.features))}"


class _Crossed(Result, Skipping):
    """Joint tables, best first. Indexing by names gives a table; iterating gives the names."""

    def __init__(
        self,
        fitted: Sequence[FittedColumn],
        crossings: _core.JointTables,
        skipped: Mapping[str, str],
        target: Target,
    ) -> None:
        super().__init__(target)
        self._fitted, self._crossings, self._skipped = fitted, crossings, skipped
        self._numbers = {each.name: number for number, each in enumerate(fitted)}

    def _overview(self) -> pl.DataFrame:
        require_engine("a joint table")
        own = {name: getattr(self._crossings, name) for name in _FIGURES}
        names = pl.Series(list(self._numbers), dtype=pl.String).gather(self._crossings.columns)
        sets = np.repeat(np.arange(len(self)), self._crossings.size)
        features = (
            pl.DataFrame({"set": sets, "features": names})
            .group_by("set", maintain_order=True)
            .all()
        )
        informative = pl.col("score") < _core.INFORMATIVE
        return pl.DataFrame(own).with_columns(features["features"], informative=informative)

    def __getitem__(self, features: Hashable | Iterable[Hashable]) -> JointTable:
        names = forms.column_names("features", features) or []
        for name in names:
            if name not in self._numbers:
                raise absent(name, self._numbers, self._skipped, "took no part")
        numbers = sorted(map(self._numbers.__getitem__, names))
        if (crossing := self._crossings.find(numbers)) is None:
            raise ColumnNotFoundError(
                f"the ranking has no row for {names}; best_subsets(columns=...) scores any set"
            )
        return JointTable([self._fitted[number] for number in numbers], crossing, self._target)

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        return map(tuple, self._overview()["features"].to_list())

    def __contains__(self, features: Hashable | Iterable[Hashable]) -> bool:
        numbers = [
            self._numbers.get(name, len(self._numbers))
            for name in forms.column_names("features", features) or []
        ]
        return self._crossings.find(sorted(numbers)) is not None

    def __len__(self) -> int:
        return len(self._crossings)


class Subsets(_Crossed):
    """The result of `best_subsets`. `result["a", "b"]` is a set's `JointTable`."""

    _FACTS = ("search", "exhaustive_to")
    _TABLES = ("best", "ranking", "skipped")

    @property
    def search(self) -> Search | None:
        """Which search ran for the largest sets; None if one set was given."""
        return self._crossings.search

    @property
    def exhaustive_to(self) -> int | None:
        """The size up to which all sets were tried; None if one set was given."""
        return self._crossings.exhaustive_to

    @property
    def ranking(self) -> pl.DataFrame:
        """A row a set, best first."""
        names = ("features", "size", "score", "delta_aic", "informative", "n_cells", "explained")
        return self._overview().select(names)

    @property
    def best(self) -> pl.DataFrame:
        """The ranking's first row of each size."""
        return self.ranking.unique("size", keep="first").sort("size")

    def plot(self, ax: Any = None, *, top: int = 5) -> Any:
        """Draw the `top` sets of each size as bars. Returns the matplotlib axes."""
        return draw(chart.of_subsets(self, top), ax)

    def _heading(self) -> str:
        return f"Best sets of columns for {self.target!r}"


class Interactions(_Crossed):
    """The result of `interactions`. `result["a", "b"]` is a pair's `JointTable`."""

    _TABLES = ("ranking", "skipped")

    @property
    def ranking(self) -> pl.DataFrame:
        """A row a pair, best first."""
        first, second = pl.col("features").list.first(), pl.col("features").list.last()
        own = ("score", "informative", "explained", "n_cells")
        return self._overview().select(first.alias("first"), second.alias("second"), *own)

    def plot(self, ax: Any = None, *, top: int = 15) -> Any:
        """Draw the informative pairs of the `top` columns as a heatmap. Returns the axes."""
        return draw(chart.of_interactions(self, top), ax)

    def _heading(self) -> str:
        informative = (self._crossings.score < _core.INFORMATIVE).sum()
        return (
            f"Interactions for {self.target!r}: {informative:,} of {len(self):,} pairs informative"
        )
