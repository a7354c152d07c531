"""The user's `data`, whatever its kind: its names, the columns that a selector picks, its feed."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import polars as pl

from binsift import io as files
from binsift.backends import date_parts as derived
from binsift.backends import stream
from binsift.backends.dask.backend import Cluster
from binsift.backends.feed import NARROW, WIDE, Feed, Part
from binsift.backends.libraries import is_scan
from binsift.backends.stream import Stream
from binsift.backends.table import FIRST_ROWS, Table
from binsift.errors import ColumnNotFoundError, DataError, UnsupportedTypeError
from binsift.forks import require_engine
from binsift.input import forms
from binsift.input.column import Column, attempt
from binsift.input.options import Source
from binsift.input.schema import Schema, is_dask
from binsift.io.text import inference as csv
from binsift.progress import Progress

# The search for the columns of a text file that can be read ends after so many refusals.
_TRIES = 24
_SMALL_BYTES = 2**22


class Dataset:
    """Nothing is read until it is needed."""

    def __init__(
        self,
        schema: Schema,
        progress: bool | None,
        hints: Mapping[str, csv.Hint] | None = None,
        habits: Mapping[str, Any] | None = None,
    ) -> None:
        """`hints` and `habits` say how to read the columns that a file has as text."""
        self._data = data = schema.data
        self.schema, self._progress = schema, Progress(progress)
        self.what = data.what if isinstance(data, files.File) else "the LazyFrame"
        self.text: csv.TextFile | None = None
        # The columns of a small file or query that have been read into memory.
        self._collected: Table | None = None
        if isinstance(data, files.File) and data.text:
            schema.require(data.dialect.text or (), "text=")
            hints = {**(hints or {}), **dict.fromkeys(data.dialect.text or (), "text")}
            self.text = csv.TextFile(data, schema.positions, hints, self._progress, habits or {})
        self._hints = hints or {}

    @property
    def habits(self) -> dict[str, Any]:
        """How a text file spells the values that have been read, for reading another alike."""
        return self.text.habits(self.schema.names) if self.text else {}

    def named(self, option: str, given: Any) -> list[str] | None:
        """The columns that names and Polars selectors stand for. All names must be columns."""
        names: list[str] = []
        for each in forms.listed(given):
            if not isinstance(each, pl.Expr):
                names.append(str(each))
            elif each.meta.is_column():
                names += each.meta.root_names()
            else:
                names += self._selected(option, each)
        self.schema.require(names, option)
        return None if given is None else list(dict.fromkeys(names))

    def _selected(self, option: str, selector: pl.Expr) -> list[str]:
        if not selector.meta.is_column_selection():
            raise UnsupportedTypeError(
                f"{option} takes names and selectors, not {selector}; add that as a column first"
            )
        try:
            return pl.LazyFrame(schema=self.types).select(selector).collect_schema().names()
        except pl.exceptions.ColumnNotFoundError as error:
            raise ColumnNotFoundError(f"in {option}, {str(error).splitlines()[0]}") from None

    @cached_property
    def types(self) -> dict[str, pl.DataType]:
        """Each column's type. One of pandas or PyArrow that cannot be analysed is Object."""
        return dict(zip(self.schema.names, self._dtypes(), strict=True))

    def _dtypes(self) -> Iterable[pl.DataType]:
        data, schema = self._data, self.schema
        if isinstance(data, pl.DataFrame | pl.LazyFrame) or files.is_path(data):
            return self.lazy(schema.names).collect_schema().dtypes()
        if is_dask(data):
            return map(
                _dtype, Cluster(data, schema, schema.names, {}, self._progress).declared.values()
            )
        return [_dtype(attempt(self._table.column, name)) for name in schema.names]

    @cached_property
    def _table(self) -> Table:
        """The rows, if they are in memory. All feeds share it, and so its converted columns."""
        return Table.open(self._data, self.schema)

    def readable(self, names: Sequence[str]) -> Sequence[str]:
        """`names`, but for columns of a text file whose type cannot be settled."""
        unsure, read, tries = [names] if self.text else [], set[str](), _TRIES
        while unsure and tries:
            some = unsure.pop()
            try:
                self.lazy(some)
                read.update(some)
            except DataError:
                half, tries = len(some) // 2, tries - 1
                unsure += [some[:half], some[half:]] if half else []
        return [name for name in names if name in read or not self.text]

    def fractional(self) -> set[str]:
        """Columns whose first rows show fractions, unless those rows take a query to get."""
        data, names = self._data, self.schema.names
        if is_dask(data):
            return set()
        if self._collected:
            return self._collected.fractional()
        if not (isinstance(data, pl.LazyFrame) or files.is_path(data)):
            return self._table.fractional()
        require_engine(self.what)
        with files.reading(self.what):
            if not self._origin(self.lazy(())):
                return set()
            head = self.lazy(()).head(FIRST_ROWS).collect()
        return Table.open(head, self.schema, names).fractional()

    def lazy(self, names: Iterable[str]) -> pl.LazyFrame:
        """A Polars frame or a path as a LazyFrame. Of a text file, only `names` get their types."""
        if self.text:
            return self.text.typed(self.schema.positions[name] for name in names)
        return self._stored

    @cached_property
    def _stored(self) -> pl.LazyFrame:
        """The names of folders have no type, so partitions are read as they were fitted."""
        if not isinstance(self._data, files.File):
            frame: pl.LazyFrame = self._data.lazy()
            return frame
        as_text = {"text": True, "verbatim": True, "value": False}
        known = {name: as_text[hint] for name, hint in self._hints.items() if hint in as_text}
        return self._data.with_partitions(known)

    def _origin(self, frame: pl.LazyFrame) -> str | None:
        """As `stream.origin`. A path gives the same rows each time, whatever its query."""
        if self.text:
            return "DF" if self.text.is_held else "Csv"
        if not isinstance(self._data, files.File):
            return stream.origin(frame)
        return stream.origin(frame) or ("Csv" if self._data.format == "JSON Lines" else "Parquet")

    def feed(self, names: Sequence[str], sources: Mapping[str, Source], threads: int) -> Feed:
        """For passes over the columns `names`, with a source for each role, such as "target"."""
        parts = self.schema.parts
        return derived.with_parts(self._own(derived.sources(names, parts), sources, threads), parts)

    def _own(self, names: Sequence[str], sources: Mapping[str, Source], threads: int) -> Feed:
        data, schema, progress = self._data, self.schema, self._progress
        if is_dask(data):
            # Dask runs a task on each core.
            return Cluster(data, schema, names, sources, progress).feed(threads=1)
        if not (isinstance(data, pl.LazyFrame) or files.is_path(data)):
            return self._held(self._table, sources, threads)

        require_engine(self.what)
        inputs = (name for role, each in sources.items() for name in schema.inputs(each, role))
        needed = list(dict.fromkeys([*names, *inputs])) or schema.names[:1]
        if self._collected and self._collected.holds(needed):
            return self._held(self._collected, sources, threads)
        frame, rows = self.lazy(needed), stream.batch_rows(len(needed))
        with files.reading(self.what):
            origin = self._origin(frame)
            picked = frame.select(pl.nth([schema.positions[name] for name in needed]))
            if (whole := self._if_short(picked, origin, rows)) is not None:
                self._collected = Table.open(whole, schema, needed)
                return self._held(self._collected, sources, threads)
        passes = Stream(frame, self.what, schema, names, sources, progress)
        width = NARROW if origin in ("Parquet", "Ipc") else WIDE
        is_computed = any(isinstance(each, pl.Expr | pl.LazyFrame) for each in sources.values())
        return passes.feed(threads, width, stored=origin is not None and not is_computed)

    def _if_short(self, frame: pl.LazyFrame, origin: str | None, rows: int) -> pl.DataFrame | None:
        """The rows of a plain query, if they are in memory already or no more than so many."""
        data = self._data
        is_small = isinstance(data, files.File) and sum(s.size for s in data.sources) < _SMALL_BYTES
        if is_scan(data) or (is_small and origin != "DF"):
            # A look at the length would take about as long as reading the rows.
            head = frame.head(rows + 1).collect()
            return head if head.height <= rows else None
        is_short = origin == "DF" or (origin and not stream.is_longer(frame, rows))
        return frame.collect() if is_short else None

    def _held(self, table: Table, sources: Mapping[str, Source], threads: int) -> Feed:
        roles = {role: table.resolve(source, role) for role, source in sources.items()}
        whole = Part(table.height, threads, {role: each.series for role, each in roles.items()})
        return Feed.holding(table, whole, roles, self._progress)


def _dtype(column: Column | str) -> pl.DataType:
    """The type that a selector is to see in a pandas or PyArrow column."""
    if isinstance(column, str):
        return pl.Object()
    is_categorical = column.order is not None or (
        column.kind == "nominal" and column.dtype != pl.String
    )
    return pl.Categorical() if is_categorical else column.dtype
