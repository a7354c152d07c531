"""What an analysis asks of a table: passes over its rows, a part at a time.

A *part* is a run of rows that is in memory at once: a whole frame, a batch of a stream, or a
partition. A *pass* calls a function on every part and merges the results, so only those results
need to leave a worker. A *role* is a column with a job in the analysis, such as the target or the
weights, and every pass reads all roles.

`Feed.of_table` serves a table in memory, and `passes.PassRunner.feed` any other, so a new back end
need subclass nothing here.
"""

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

# `Feed.width` is narrow where another pass costs only the columns that it reads, and wide where it
# may mean running a whole query again.
NARROW, WIDE = 64, 256


@dataclass(frozen=True, eq=False)
class Part:
    """A run of a table's rows in memory.

    Attributes:
        height: The number of rows, at least one.
        threads: The threads that work on this part may use.
        roles: The values of each role.
        values: The values of the columns that the pass reads. None if the part is the whole
            table, whose columns hold their values themselves.
        offsets: For rows in groups, where each group starts and the last ends, once in `order`.
        order: The row numbers that bring each group's rows together, if they are not so already.
    """

    height: int
    threads: int
    roles: Mapping[str, pl.Series]
    values: Mapping[str, pl.Series] | None = None
    offsets: Sequence[int] | None = None
    order: pl.Series | None = None

    def column(self, template: Column) -> Column:
        """Return this part's rows of `template`, which is one of `Feed.columns`."""
        if self.values is None:
            return self._in_order(template, template.series)
        if date_part := template.date_part:
            return self._in_order(template, date_part.of(self.values[date_part.source]))
        return self._in_order(template, self.values[template.name])

    def role(self, role: str, template: Column) -> Column:
        """Return this part's rows of a `role`, whose `template` is in `Feed.roles`."""
        return self._in_order(template, self.roles[role])

    def _in_order(self, template: Column, series: pl.Series) -> Column:
        return template.with_series(series if self.order is None else series.gather(self.order))


class Parts[T](ABC):
    """A value for each part of a table: the `Part` itself, or what `map` has made of it.

    Functions may be sent to other machines. Many are closures, which takes cloudpickle.
    """

    @abstractmethod
    def map[U](self, function: Callable[[T], U]) -> Parts[U]:
        """Apply `function` to each value: once for a table in memory, or else in each pass."""

    @abstractmethod
    def reduce(self, step: Callable[[T], Any], names: Sequence[str] = ()) -> Any:
        """Make a pass that reads the columns `names` and all roles, and call `step` on each value.

        Return the results as `merge_results` joins them, in row order; None if there are no rows.
        """


def merge_results(first: Any, second: Any) -> Any:
    """Return the results of two runs of rows as one. Both may be used up.

    None is no result. Integers and arrays are added, lists joined, and plain tuples and dicts
    merged item by item. Of two strings the first is kept. Anything else must have `merge`.
    """
    if first is None or second is None:
        return second if first is None else first
    if type(first) is tuple:
        return tuple(map(merge_results, first, second, strict=True))
    if isinstance(first, dict):
        return first | {key: merge_results(first.get(key), value) for key, value in second.items()}
    if isinstance(first, str):
        return first
    return first + second if isinstance(first, int | list | np.ndarray) else first.merge(second)


class Columns(Protocol):
    """A table's columns by name."""

    def column(self, name: str) -> Column:
        """Return a column, or raise UnsupportedTypeError with only the reason as its message."""

    def levels(self, name: str) -> Column:
        """Return a column that is to be read as levels, and so may mix text and numbers."""


@dataclass(frozen=True, eq=False)
class Feed:
    """A table that is open for passes.

    Attributes:
        columns: The columns by name. If the feed streams, they have types but no rows.
        roles: The column of each role, likewise.
        parts: The rows.
        progress: Whether passes show a bar.
        width: How many columns to fit at a time, which bounds the memory for sketches and batches.
        streams: Whether each pass reads the rows anew.
        refused: The columns that a pass could not read, and why. Their values count as missing.
        numeral_counts: What `numerals` has counted so far.
    """

    columns: Columns
    roles: Mapping[str, Column]
    parts: Parts[Part]
    progress: Progress
    width: int
    streams: bool = False
    refused: Mapping[str, str] = field(default_factory=dict)
    numeral_counts: dict[str, Numerals] = field(default_factory=dict)

    def numerals(self, column: Column) -> Numerals | None:
        """Return how much of a column of text is numbers; in a stream, None until it is read."""
        if not (self.streams or column.name in self.numeral_counts):
            self.numeral_counts[column.name] = Numerals.of(column.series)
        return self.numeral_counts.get(column.name)

    @classmethod
    def of_table(
        cls,
        table: Table,
        sources: Mapping[str, Source],
        threads: int,
        progress: Progress,
        offsets: Sequence[int] | None = None,
    ) -> Feed:
        """Return the feed of a `table` in memory. Any `offsets` divide its rows into groups."""
        roles = {role: table.resolve(source, role) for role, source in sources.items()}
        series = {role: column.series for role, column in roles.items()}
        part = Part(table.height, threads, series, offsets=offsets) if table.height else None
        return cls(table, roles, _InMemoryParts(part), progress, max(NARROW, 4 * threads))


@dataclass(frozen=True)
class _InMemoryParts[T](Parts[T]):
    """The value for the single part of a table in memory; None if it has no rows."""

    value: T | None

    def map[U](self, function: Callable[[T], U]) -> Parts[U]:
        return _InMemoryParts(None if self.value is None else function(self.value))

    def reduce(self, step: Callable[[T], Any], names: Sequence[str] = ()) -> Any:
        return None if self.value is None else step(self.value)
