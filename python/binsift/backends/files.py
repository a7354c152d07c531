"""The back end for a path, a glob, a folder or a URL: a query whose types may need finding."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, override

import polars as pl

from binsift.backends.feed import Columns, Feed
from binsift.backends.query import Origin, QueryBackend, with_names
from binsift.errors import DataError
from binsift.input.column import Column
from binsift.input.options import Source
from binsift.input.schema import Schema, is_name
from binsift.io.file import FileSet
from binsift.io.text.inference import TypedText
from binsift.io.text.layout import without_hash

# The search for the columns of a text file that can be read ends after this many refusals.
_MAX_REFUSALS = 24
# Files of fewer bytes in all are read without first counting their rows.
_SMALL_BYTES = 2**22


class FileBackend(QueryBackend):
    """Files of any format that `binsift.read` takes."""

    data: FileSet
    takes_hints = True

    @staticmethod
    @override
    def accepts(data: object) -> bool:
        return isinstance(data, FileSet)

    @staticmethod
    @override
    def labels_of(data: Any) -> list[Any]:
        return QueryBackend.labels_of(data.frame)

    @classmethod
    @override
    def open(cls, data: Any, names: Iterable[object] | None = None) -> Self:
        labels = cls.labels_of(data) if names is None else names
        return cls(data, Schema(labels, advise=data.advice))

    @override
    def matched_to(self, fitted_names: Sequence[str]) -> Self:
        if not self.is_text:
            return self
        # A text file's names have lost their blanks and any sign of a comment; fitted ones may not.
        bare = without_hash([name.strip() for name in fitted_names] or [""])
        fitted = dict(zip(bare, fitted_names, strict=False)) | {name: name for name in fitted_names}
        return self.open(self.data, (fitted.get(name, name) for name in self.schema.names))

    @cached_property
    def _text(self) -> TypedText | None:
        """The reader that finds the types of a text file's columns; None for other formats."""
        if not self.is_text:
            return None
        return TypedText(
            self.data, self.schema, self.hints, self.progress, self.fitted_read_options
        )

    @cached_property
    def _stored(self) -> pl.LazyFrame:
        """The query for files with stored types. Hive partitions have none, so follow the hints."""
        is_text = {"text": True, "verbatim": True, "value": False}
        hints = self.hints.items()
        return self.data.with_partitions({n: is_text[hint] for n, hint in hints if hint in is_text})

    @property
    @override
    def _subject(self) -> str:
        return self.data.what

    @property
    @override
    def is_text(self) -> bool:
        return self.data.text is not None

    @property
    @override
    def read_options(self) -> dict[str, Any]:
        return self._text.read_options(self.schema.names) if self._text else {}

    @override
    def query(self, names: Iterable[str]) -> pl.LazyFrame:
        positions = self.schema.positions
        return self._text.typed(positions[name] for name in names) if self._text else self._stored

    @override
    def _origin(self, frame: pl.LazyFrame) -> Origin:
        # Files give the same rows each time, whatever the plan of their query.
        if self._text:
            return "DF" if self._text.is_held else "Csv"
        return super()._origin(frame) or ("Csv" if self.data.format == "JSON Lines" else "Parquet")

    @override
    def _is_slow_to_count(self, origin: Origin | None) -> bool:
        return origin != "DF" and sum(source.size for source in self.data.sources) < _SMALL_BYTES

    @override
    def _feed(self, names: Sequence[str], sources: Mapping[str, Source], threads: int) -> Feed:
        feed = super()._feed(names, sources, threads)
        if not self.data.numeric_levels:
            return feed
        columns = _WithStoredLevels(feed.columns, self.data.numeric_levels)
        named = {r: columns.as_stored(c) for r, c in feed.roles.items() if is_name(sources[r])}
        return replace(feed, columns=columns, roles={**feed.roles, **named})

    @override
    def for_many_calls(self, names: Sequence[str], max_rows: int) -> Any:
        # A Polars frame would forget which numbers are levels.
        return self.data if self.data.numeric_levels else super().for_many_calls(names, max_rows)

    @override
    def as_frame(self) -> pl.LazyFrame:
        return with_names(self.query(self.schema.names), self.schema.names)

    @override
    def readable_columns(self, names: Sequence[str]) -> Sequence[str]:
        if not self.is_text:
            return names
        # Columns are typed in groups, and a group that is refused is tried again in halves.
        pending, readable, refusals = [names], set[str](), 0
        while pending and refusals < _MAX_REFUSALS:
            group = pending.pop()
            try:
                self.query(group)
                readable.update(group)
            except DataError:
                refusals += 1
                if half := len(group) // 2:
                    pending += [group[:half], group[half:]]
        return [name for name in names if name in readable]


@dataclass(frozen=True)
class _WithStoredLevels:
    """A table's `columns`, among which some numbers are levels, each column with any order."""

    columns: Columns
    orders: Mapping[str, Sequence[Any] | None]

    def as_stored(self, column: Column) -> Column:
        if column.name not in self.orders:
            return column
        order = self.orders[column.name]
        return column.as_nominal() if order is None else column.as_ordinal(order)

    def column(self, name: str) -> Column:
        return self.as_stored(self.columns.column(name))

    def levels(self, name: str) -> Column:
        return self.as_stored(self.columns.levels(name))
