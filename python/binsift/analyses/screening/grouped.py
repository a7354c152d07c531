"""The result of `screen` with `by`: a ranking of columns for each group of rows."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from binsift.analyses.screening import chart
from binsift.analyses.screening.result import Screening, ranking_table
from binsift.errors import ColumnNotFoundError, suggest
from binsift.input.docstrings import documented
from binsift.plots.output import draw
from binsift.results.result import Result, unused_name
from binsift.targets.notes import chance_notes
from binsift.targets.target import Target


class GroupedScreening(Result):
    """The result of `screen` with `by`: a ranking of the columns for each group of rows.

    `result[key]` is that group's `Screening`. Iterating gives the keys in order: the values of
    `by`, as tuples if it has several columns. The task, the classes and the event are those of the
    whole table.

    Example:
        >>> import binsift as bs
        >>> loans = bs.datasets.loans(2000)
        >>> result = bs.screen(loans, "defaulted", "debt_ratio", by="channel")
        >>> list(result), len(result), "online" in result
        (['branch', 'online'], 2, True)
        >>> result["online"].informative
        ['debt_ratio']
    """

    _TABLES = ("ranking", "groups", "skipped")

    def __init__(
        self, keys: Sequence[pl.Series], screenings: Sequence[Screening], target: Target
    ) -> None:
        super().__init__(target)
        self._keys = keys
        values = keys[0] if len(keys) == 1 else zip(*keys, strict=True)
        self._screenings: dict[Hashable, Screening] = dict(zip(values, screenings, strict=True))

    @property
    def groups(self) -> pl.DataFrame:
        """A row for each group: its keys, `n_effective` (rows used) and `n_dropped`.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> result = bs.screen(loans, "defaulted", "debt_ratio", by="channel")
            >>> result.groups.rows()
            [('branch', 1035, 0), ('online', 965, 0)]
        """
        rows = [(group.n_effective, group.n_dropped) for group in self._screenings.values()]
        table = pl.DataFrame(rows, {"n_effective": int, "n_dropped": int}, orient="row")
        return prepend_keys(self._keys, table, [1] * len(self))

    @property
    def ranking(self) -> pl.DataFrame:
        """The `Screening.ranking` of each group in turn, with the group's keys in front.

        Scores grow with the rows, so compare `explained` between groups of different size.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> result = bs.screen(loans, "defaulted", "debt_ratio", by="channel")
            >>> result.ranking["channel", "feature", "informative"].rows()
            [('branch', 'debt_ratio', True), ('online', 'debt_ratio', True)]
        """
        screenings = self._screenings.values()
        summaries = [screening[name] for screening in screenings for name in screening]
        table = ranking_table(summaries, self._target)
        return prepend_keys(self._keys, table, list(map(len, screenings)))

    @property
    def skipped(self) -> pl.DataFrame:
        """A row for each column that took no part in a group: the keys, `feature` and `reason`.

        A group whose target is constant, or that has too few rows for two bins, skips every column.

        Example:
            >>> import binsift as bs
            >>> import polars as pl
            >>> table = pl.DataFrame({"x": range(30), "y": [0, 1] * 15, "g": [1] * 26 + [2] * 4})
            >>> bs.screen(table, "y", by="g").skipped.rows()
            [(2, 'x', 'the group has 4 usable rows, and two bins need 10')]
        """
        reasons = [screening._skipped for screening in self._screenings.values()]
        rows = [item for by_column in reasons for item in by_column.items()]
        table = pl.DataFrame(rows, {"feature": str, "reason": str}, orient="row")
        return prepend_keys(self._keys, table, list(map(len, reasons)))

    @property
    def notes(self) -> list[str]:
        """Sentences about the table as a whole.

        They tell of dependent rows, a heavy tail, a class of under 5 rows and, from 200 scores on,
        how many would be informative by chance.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> result = bs.screen(loans, "defaulted", "debt_ratio", by="channel")
            >>> result.notes
            []
        """
        return [*super().notes, *chance_notes(sum(map(len, self._screenings.values())))]

    def __getitem__(self, key: Hashable) -> Screening:
        if key not in self._screenings:
            hint = suggest(str(key), map(str, self))
            raise ColumnNotFoundError(f"there is no group {key!r}{hint}")
        return self._screenings[key]

    def __contains__(self, key: Hashable) -> bool:
        return key in self._screenings

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._screenings)

    def __len__(self) -> int:
        return len(self._screenings)

    @documented()
    def plot(self, ax: Any = None, *, top: int = 20) -> Any:
        """Draw a heat map of the share of the target that each column explains in each group.

        Args:
            {ax}
            top: How many of the best columns, and of the largest groups, to draw.

        Returns:
            The matplotlib axes.

        Raises:
            OptionError: `top` is not a whole number of at least 1.
            MissingExtraError: matplotlib is not installed.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> result = bs.screen(loans, "defaulted", "debt_ratio", by="channel")
            >>> [label.get_text() for label in result.plot().get_xticklabels()]
            ['branch', 'online']
        """
        return draw(chart.of_groups(self, [key.name for key in self._keys], top), ax)

    def _heading(self) -> str:
        by = ", ".join(repr(key.name) for key in self._keys)
        return f"Screening for {self.target!r} in {len(self):,} groups of {by}"


def prepend_keys(keys: Sequence[pl.Series], table: pl.DataFrame, sizes: list[int]) -> pl.DataFrame:
    """Return `table` with the groups' `keys` in front. `sizes` has each group's rows in it."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    for position, key in enumerate(keys):
        name = unused_name(key.name, table.columns, "group")
        table = table.insert_column(position, key.alias("").gather(groups).alias(name))
    return table
