"""What the engine asks of a table, and the answer for one that is in memory."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import polars as pl

from binsift.backends.table import Table
from binsift.input.column import Column
from binsift.input.numerals import Numerals
from binsift.input.options import Source
from binsift.progress import Progress

# The width of a feed where another pass costs nothing but the columns that it reads, and where it
# may mean running a whole query again.
NARROW, WIDE = 64, 256


@dataclass(frozen=True, eq=False)
class Part:
    """Some rows of a table, at least one."""

    height: int
    threads: int
    # The target, the weights and so on.
    roles: Mapping[str, pl.Series]
    # None if the part is the whole table, whose columns hold their own values.
    values: Mapping[str, pl.Series] | None = None
    # For rows in groups: where each starts and the last ends, once they are put in this order.
    offsets: Sequence[int] | None = None
    order: pl.Series | None = None

    def column(self, like: Column) -> Column:
        """These rows of one of the feed's columns."""
        if self.values is None:
            return self._rows(like, like.series)
        part = like.part
        return self._rows(
            like, part.of(self.values[part.source]) if part else self.values[like.name]
        )

    def role(self, role: str, like: Column) -> Column:
        """These rows of the column that has a `role`."""
        return self._rows(like, self.roles[role])

    def _rows(self, like: Column, series: pl.Series) -> Column:
        return like.holding(series if self.order is None else series.gather(self.order))


class Parts[T](ABC):
    """A value for each part of a table. Functions may be sent to other machines, so must pickle."""

    @abstractmethod
    def map[U](self, function: Callable[[T], U]) -> Parts[U]:
        """Runs once for a table in memory, and else anew in each pass."""

    @abstractmethod
    def reduce(self, step: Callable[[T], Any], names: Sequence[str] = ()) -> Any:
        """One pass, which reads the columns `names` and all roles.

        Returns the `merged` results of `step`; None if there are no rows.
        """


def merged(first: Any, second: Any) -> Any:
    """What a pass learnt from two parts, as one value. Both may be used up."""
    if first is None or second is None:
        return second if first is None else first
    if type(first) is tuple:
        return tuple(map(merged, first, second, strict=True))
    if isinstance(first, dict):
        return first | {key: merged(first.get(key), value) for key, value in second.items()}
    return first + second if isinstance(first, int | list | np.ndarray) else first.merge(second)


class Columns(Protocol):
    """Gives columns by name, as `Table` does."""

    def column(self, name: str) -> Column: ...

    def levels(self, name: str) -> Column: ...


@dataclass(frozen=True, eq=False)
class Feed:
    """A table that is open for passes. If it `streams`, its columns have types but no rows."""

    columns: Columns
    roles: Mapping[str, Column]
    parts: Parts[Part]
    progress: Progress
    # Columns are fitted this many at a time, which bounds the memory for sketches and batches.
    width: int
    streams: bool = False
    # The columns that a pass has found unreadable, with the reason. Their values count as missing.
    refused: Mapping[str, str] = field(default_factory=dict)
    # What has been found in the columns of text.
    counted: dict[str, Numerals] = field(default_factory=dict)

    def numerals(self, column: Column) -> Numerals | None:
        """How much of a column of text is numbers. Of a stream, a pass must have read it."""
        if not (self.streams or column.name in self.counted):
            self.counted[column.name] = Numerals.of(column.series)
        return self.counted.get(column.name)

    @classmethod
    def of_table(
        cls,
        table: Table,
        sources: Mapping[str, Source],
        threads: int,
        progress: Progress,
        offsets: Sequence[int] | None = None,
    ) -> Feed:
        """Return the feed of a `table` in memory. Any `offsets` are as in `Part`."""
        roles = {role: table.resolve(source, role) for role, source in sources.items()}
        series = {role: column.series for role, column in roles.items()}
        whole = Part(table.height, threads, series, offsets=offsets) if table.height else None
        return cls(table, roles, _Held(whole), progress, max(NARROW, 4 * threads))


@dataclass(frozen=True)
class _Held[T](Parts[T]):
    value: T | None

    def map[U](self, function: Callable[[T], U]) -> Parts[U]:
        return _Held(None if self.value is None else function(self.value))

    def reduce(self, step: Callable[[T], Any], names: Sequence[str] = ()) -> Any:
        return None if self.value is None else step(self.value)
