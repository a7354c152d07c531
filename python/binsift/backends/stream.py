"""A LazyFrame, run by Polars' streaming engine and read in batches."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from binsift.backends import table
from binsift.backends.feed import merged
from binsift.backends.passes import Key, Passes, Role, Visit
from binsift.input.column import Column, attempt
from binsift.input.options import Source
from binsift.input.schema import Schema, is_name
from binsift.io.batches import batches
from binsift.progress import Bar, Progress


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
