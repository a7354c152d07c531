"""A feed with the parts of dates among its columns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from binsift.backends.feed import Columns, Feed, Parts
from binsift.input.column import Column
from binsift.input.dates import DatePart, source_columns


def with_parts(feed: Feed, parts: Mapping[str, DatePart]) -> Feed:
    """`feed` must have the sources of those that are read."""
    if not parts:
        return feed
    return replace(feed, columns=Derived(feed.columns, parts), parts=_Sourced(feed.parts, parts))


@dataclass(frozen=True)
class Derived:
    """A table's `own` columns, and `parts` of those."""

    own: Columns
    parts: Mapping[str, DatePart]

    def column(self, name: str) -> Column:
        if (part := self.parts.get(name)) is None:
            return self.own.column(name)
        return replace(Column.of(name, part.of(self.own.column(part.source).series)), part=part)

    def levels(self, name: str) -> Column:
        return self.column(name) if name in self.parts else self.own.levels(name)


@dataclass(frozen=True)
class _Sourced[T](Parts[T]):
    """A pass reads a date for its parts, which `Part.column` derives."""

    own: Parts[T]
    parts: Mapping[str, DatePart]

    def map[U](self, function: Callable[[T], U]) -> Parts[U]:
        return _Sourced(self.own.map(function), self.parts)

    def reduce(self, step: Callable[[T], Any], names: Sequence[str] = ()) -> Any:
        return self.own.reduce(step, source_columns(names, self.parts))
