"""A ranking of columns for each group of rows."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from binsift.analyses.screening import chart
from binsift.analyses.screening.result import Screening, ranking
from binsift.errors import ColumnNotFoundError, suggest
from binsift.plots.output import draw
from binsift.results.result import Result, unused
from binsift.targets.notes import chance_notes
from binsift.targets.target import Target


class GroupedScreening(Result):
    """The result of `screen` with `by`. `result[key]` is a group's `Screening`.

    Iterating gives the keys: the values of `by`, as tuples if it has several columns.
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
        """A row a group: its key, then n_effective and n_dropped."""
        rows = [(each.n_effective, each.n_dropped) for each in self._screenings.values()]
        table = pl.DataFrame(rows, {"n_effective": int, "n_dropped": int}, orient="row")
        return keyed(self._keys, table, [1] * len(self))

    @property
    def ranking(self) -> pl.DataFrame:
        """The groups' rankings, stacked, with the key in front."""
        screenings = self._screenings.values()
        summaries = [each[name] for each in screenings for name in each]
        return keyed(self._keys, ranking(summaries, self._target), list(map(len, screenings)))

    @property
    def skipped(self) -> pl.DataFrame:
        """The columns that could not be analysed in a group: its key, feature, reason."""
        reasons = [each._skipped for each in self._screenings.values()]
        rows = [item for own in reasons for item in own.items()]
        table = pl.DataFrame(rows, {"feature": str, "reason": str}, orient="row")
        return keyed(self._keys, table, list(map(len, reasons)))

    @property
    def notes(self) -> list[str]:
        """What was found in the table as a whole, and how many of many scores pass by chance."""
        return [*super().notes, *chance_notes(sum(map(len, self._screenings.values())))]

    def __getitem__(self, key: Hashable) -> Screening:
        if key not in self._screenings:
            raise ColumnNotFoundError(
                f"there is no group {key!r}{suggest(str(key), map(str, self))}"
            )
        return self._screenings[key]

    def __contains__(self, key: Hashable) -> bool:
        return key in self._screenings

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._screenings)

    def __len__(self) -> int:
        return len(self._screenings)

    def plot(self, ax: Any = None, *, top: int = 20) -> Any:
        """Draw what the `top` columns explain in the `top` groups. Returns the matplotlib axes."""
        return draw(chart.of_groups(self, [key.name for key in self._keys], top), ax)

    def _heading(self) -> str:
        by = ", ".join(repr(key.name) for key in self._keys)
        return f"Screening for {self.target!r} in {len(self):,} groups of {by}"


def keyed(keys: Sequence[pl.Series], table: pl.DataFrame, sizes: Sequence[int]) -> pl.DataFrame:
    """`table`, which has so many rows for each group, with the groups' `keys` in front."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    for place, key in enumerate(keys):
        name = unused(key.name, table.columns, "group")
        table = table.insert_column(place, key.alias("").gather(groups).alias(name))
    return table
