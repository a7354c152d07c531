"""The back end for a LazyFrame, which is streamed unless it is short."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Self, cast, override

import polars as pl

from binsift.backends.base import Backend, Transform
from binsift.backends.feed import NARROW, WIDE, Feed
from binsift.backends.libraries import ForeignScan
from binsift.backends.stream import StreamRunner
from binsift.backends.table import FIRST_ROWS, Table
from binsift.forks import require_engine
from binsift.input.options import Source
from binsift.input.schema import Schema
from binsift.io.batches import batch_rows
from binsift.io.errors import reading

# The source of a plain query, which is one that only picks columns or a slice of rows. The names
# are those in Polars' plans, where "DF" is a frame in memory.
type Origin = Literal["DF", "Parquet", "Ipc", "Csv"]
_PLAIN_PLAN = re.compile(r"DF \[.*|(Parquet|Ipc|Csv) SCAN .*(\n(PROJECT|SLICE|ESTIMATED)\b.*)*")


class QueryBackend(Backend):
    """A Polars LazyFrame, or a DuckDB relation or PyArrow Dataset that is scanned as one."""

    # The columns of a short query that have been read into memory.
    _collected: Table | None = None

    @staticmethod
    @override
    def accepts(data: object) -> bool:
        return isinstance(data, pl.LazyFrame | ForeignScan)

    @staticmethod
    @override
    def labels_of(data: Any) -> list[Any]:
        with reading("the LazyFrame"):
            return _query_of(data).collect_schema().names()

    @classmethod
    @override
    def open(cls, data: Any, names: Iterable[object] | None = None) -> Self:
        if names is not None:
            data = with_names(_query_of(data), list(map(str, names)))
        return cls(data, Schema(cls.labels_of(data), _query_of(data)))

    @property
    def _subject(self) -> str:
        """How a message names the table."""
        return "the LazyFrame"

    def query(self, names: Iterable[str]) -> pl.LazyFrame:
        """Return the query for the table, in which at least the columns `names` are typed."""
        return _query_of(self.data)

    def _origin(self, frame: pl.LazyFrame) -> Origin | None:
        """Return the source of a plain query; None for one whose rows may differ between runs."""
        match = _PLAIN_PLAN.fullmatch(frame.explain())
        return cast("Origin | None", match and (match[1] or "DF"))

    def _is_slow_to_count(self, origin: Origin | None) -> bool:
        """Return whether a look at the length would take about as long as reading the rows."""
        return isinstance(self.data, ForeignScan)

    @override
    def _dtypes(self) -> Iterable[pl.DataType]:
        return self.query(self.schema.names).collect_schema().dtypes()

    @override
    def _feed(self, names: Sequence[str], sources: Mapping[str, Source], threads: int) -> Feed:
        require_engine(self._subject)
        schema = self.schema
        inputs = (name for role, source in sources.items() for name in schema.inputs(source, role))
        needed = list(dict.fromkeys([*names, *inputs])) or schema.names[:1]
        if self._collected and self._collected.has_columns(needed):
            return Feed.of_table(self._collected, sources, threads, self.progress)
        frame = self.query(needed)
        with reading(self._subject):
            origin = self._origin(frame)
            picked = frame.select(pl.nth([schema.positions[name] for name in needed]))
            rows = self._collect_if_short(picked, origin, batch_rows(len(needed)))
            if rows is not None:
                self._collected = Table.open(rows, schema, needed)
                return Feed.of_table(self._collected, sources, threads, self.progress)
        runner = StreamRunner(frame, self._subject, schema, names, sources, self.progress)
        width = NARROW if origin in ("Parquet", "Ipc") else WIDE
        is_computed = any(isinstance(source, pl.Expr | pl.LazyFrame) for source in sources.values())
        return runner.feed(threads, width, is_stored=origin is not None and not is_computed)

    def _collect_if_short(
        self, frame: pl.LazyFrame, origin: Origin | None, max_rows: int
    ) -> pl.DataFrame | None:
        """Return the rows of a query that is best read whole; None if it is to be streamed.

        It is read whole if it is in memory, or is a plain or foreign scan of at most `max_rows`.
        """
        if self._is_slow_to_count(origin):
            head = frame.head(max_rows + 1).collect()
            return head if head.height <= max_rows else None
        is_short = origin == "DF" or (origin and not _is_longer(frame, max_rows))
        return frame.collect() if is_short else None

    @override
    def transformed(self, transform: Transform) -> Any:
        return transform.of_query(self.as_frame())

    @override
    def as_frame(self) -> pl.LazyFrame:
        return _query_of(self.data)

    @override
    def fractional_columns(self) -> set[str]:
        if self._collected:
            return self._collected.fractional_columns()
        require_engine(self._subject)
        with reading(self._subject):
            if not self._origin(self.query(())):
                return set()
            head = self.query(()).head(FIRST_ROWS).collect()
        return Table.open(head, self.schema).fractional_columns()

    @override
    def for_many_calls(self, names: Sequence[str], max_rows: int) -> Any:
        frame = self.query(names)
        with reading(self._subject):
            return frame if _is_longer(frame, max_rows) else frame.collect()


def with_names(frame: pl.LazyFrame, names: Sequence[str]) -> pl.LazyFrame:
    """Return `frame` with these `names` for its columns."""
    return frame.select(pl.nth(position).alias(name) for position, name in enumerate(names))


def _query_of(data: pl.LazyFrame | ForeignScan) -> pl.LazyFrame:
    return data.frame if isinstance(data, ForeignScan) else data


def _is_longer(frame: pl.LazyFrame, max_rows: int) -> bool:
    return frame.select(pl.first()).head(max_rows + 1).collect().height > max_rows
