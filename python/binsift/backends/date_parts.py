"""The weekday, month and hour of dates, added to the columns of a feed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from binsift.backends.feed import Columns, Feed, Parts
from binsift.input.column import Column
from binsift.input.dates import DatePart, source_columns


def with_date_parts(feed: Feed, date_parts: Mapping[str, DatePart]) -> Feed:
    """Return `feed` with `date_parts` as more columns. It must have the dates of any to be read."""
    if not date_parts:
        return feed
    columns = ColumnsWithDateParts(feed.columns, date_parts)
    return replace(feed, columns=columns, parts=_PartsWithDates(feed.parts, date_parts))


@dataclass(frozen=True)
class ColumnsWithDateParts:
    """A table's `stored` columns, and the `date_parts` that are computed from them."""

    stored: Columns
    date_parts: Mapping[str, DatePart]

    def column(self, name: str) -> Column:
        """Return a stored column, or compute a part of a date."""
        if (part := self.date_parts.get(name)) is None:
            return self.stored.column(name)
        return replace(
            Column.of(name, part.of(self.stored.column(part.source).series)), date_part=part
        )

    def levels(self, name: str) -> Column:
        """Return a column that is to be read as levels."""
        return self.column(name) if name in self.date_parts else self.stored.levels(name)


@dataclass(frozen=True)
class _PartsWithDates[T](Parts[T]):
    """Parts whose passes read a date when asked for its weekday, say. `Part.column` derives it."""

    stored: Parts[T]
    date_parts: Mapping[str, DatePart]

    def map[U](self, function: Callable[[T], U]) -> Parts[U]:
        return _PartsWithDates(self.stored.map(function), self.date_parts)

    def reduce(self, step: Callable[[T], Any], names: Sequence[str] = ()) -> Any:
        return self.stored.reduce(step, source_columns(names, self.date_parts))
