"""A LazyFrame, run by Polars' streaming engine and read in batches."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from binsift import io as files
from binsift.backends import table
from binsift.backends.feed import merged
from binsift.backends.passes import Key, Passes, Role, Visit
from binsift.input.column import Column, attempt
from binsift.input.options import Source
from binsift.input.schema import Schema, is_name
from binsift.progress import Bar, Progress

# A batch has about so many values, but within these numbers of rows.
BATCH_VALUES = 12 * 2**20
BATCH_ROWS = (2**15, 2**20)
_PLAIN = re.compile(r"DF \[.*|(Parquet|Ipc|Csv) SCAN .*(\n(PROJECT|SLICE|ESTIMATED)\b.*)*")


def batch_rows(columns: int) -> int:
    """The rows in a batch of so many `columns`."""
    least, most = BATCH_ROWS
    return max(least, min(most, BATCH_VALUES // max(1, columns)))


def origin(frame: pl.LazyFrame) -> str | None:
    """Where a query that only picks columns has them from: "DF", "Parquet", "Ipc" or "Csv".

    Any other query may give other rows each time, as may one whose plan is not understood.
    """
    found = _PLAIN.fullmatch(frame.explain())
    return found and (found[1] or "DF")


def is_longer(frame: pl.LazyFrame, rows: int) -> bool:
    """Whether `frame` has more than so many rows."""
    return frame.select(pl.first()).head(rows + 1).collect().height > rows


def batches(frame: pl.LazyFrame, what: str, bar: Bar) -> Iterator[pl.DataFrame]:
    """The rows of `frame`, in order. Polars reads ahead by a bounded amount."""
    done, size = 0, batch_rows(len(frame.collect_schema()))
    with bar, files.reading(what):
        for batch in frame.collect_batches(chunk_size=size, engine="streaming"):
            if batch.height:
                yield batch
            bar.reach(done := done + batch.height)


class Stream(Passes):
    """Expressions are part of the query, so they may look at whole columns."""

    def __init__(
        self,
        frame: pl.LazyFrame,
        what: str,
        schema: Schema,
        names: Sequence[str],
        sources: Mapping[str, Source],
        progress: Progress,
    ) -> None:
        """`what` names the frame in a message."""
        self._frame, self._what, types = frame, what, frame.collect_schema().dtypes()
        self._exprs: dict[Key, pl.Expr] = {n: pl.nth(schema.positions[n]) for n in names}
        # Roles that were given as values, which match the rows by position.
        self._beside: dict[Role, pl.LazyFrame] = {}

        def own(name: str) -> Column:
            return Column.of(name, pl.Series(dtype=types[schema.positions[name]]))

        declared: dict[Key, Column | str] = {name: attempt(own, name) for name in names}
        for role, source in sources.items():
            key = Role(role)
            with table.used_as(source, role):
                if is_name(source):
                    declared[key] = own(str(source))
                    self._exprs[key] = pl.nth(schema.positions[str(source)])
                elif isinstance(source, pl.Expr):
                    declared[key], self._exprs[key] = table.computed(frame, source, role), source
                elif isinstance(source, pl.LazyFrame):
                    declared[key] = table.computed(source, pl.all(), role)
                    self._beside[key] = source
                else:
                    column = table.from_values(source, role)
                    declared[key] = column.holding(column.series.clear())
                    self._beside[key] = column.series.alias(role).to_frame().lazy()
        super().__init__(declared, progress)

    def _visit_all(self, keys: Sequence[Key], visit: Visit, title: str) -> Any:
        places = {key: str(place) for place, key in enumerate(keys)}
        own = [self._exprs[key].alias(places[key]) for key in keys if key in self._exprs]
        # Without a column, the rows could not be counted.
        frames = [self._frame.select(own or pl.first().alias("first"))]
        frames += [each.select(pl.first().alias(places[key])) for key, each in self._beside.items()]
        # A frame that ends before another is padded with nulls, which these columns show.
        marks = [f"mark {number}" for number in range(len(frames))] if self._beside else []
        marked = [
            each.with_columns(pl.lit(True).alias(n)) for each, n in zip(frames, marks, strict=False)
        ]
        query = pl.concat(marked, how="horizontal_extend") if marked else frames[0]
        result, bar = None, Bar(self._progress, self._height, "row", title)
        for batch in batches(query, self._what, bar):
            columns = dict(zip(batch.columns, batch.get_columns(), strict=True))
            if any(columns[name].has_nulls() for name in marks):
                for key, given in self._beside.items():
                    table.require_length(key.name, _height(given), _height(self._frame))
            values = {key: columns[place] for key, place in places.items()}
            result = merged(result, visit(batch.height, values.__getitem__))
        return result


def _height(frame: pl.LazyFrame) -> int:
    return int(frame.select(pl.len()).collect().item())
