"""Passes over a LazyFrame, which Polars' streaming engine runs a batch at a time."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from binsift.backends import table
from binsift.backends.feed import merge_results
from binsift.backends.passes import Key, PassRunner, Role, Visit
from binsift.input.column import Column, attempt
from binsift.input.options import Source
from binsift.input.schema import Schema, is_name
from binsift.io.batches import batches
from binsift.progress import Bar, Progress


class StreamRunner(PassRunner):
    """Passes over a query. A role's expression joins the query, so it may look at whole columns."""

    def __init__(
        self,
        frame: pl.LazyFrame,
        subject: str,
        schema: Schema,
        names: Sequence[str],
        sources: Mapping[str, Source],
        progress: Progress,
    ) -> None:
        """Declare the columns `names` and the roles. Messages call the frame `subject`."""
        self._frame, self._subject = frame, subject
        self._exprs: dict[Key, pl.Expr] = {n: pl.nth(schema.positions[n]) for n in names}
        # The roles that were given as values, which match the rows by position.
        self._role_values: dict[Role, pl.LazyFrame] = {}
        types = frame.collect_schema().dtypes()

        def declare(name: str) -> Column:
            return Column.of(name, pl.Series(dtype=types[schema.positions[name]]))

        declared: dict[Key, Column | str] = {name: attempt(declare, name) for name in names}
        for role, source in sources.items():
            key = Role(role)
            with table.used_as(source, role):
                if is_name(source):
                    declared[key] = declare(str(source))
                    self._exprs[key] = pl.nth(schema.positions[str(source)])
                elif isinstance(source, pl.Expr):
                    declared[key] = table.evaluate_role(frame, source, role)
                    self._exprs[key] = source
                elif isinstance(source, pl.LazyFrame):
                    declared[key] = table.evaluate_role(source, pl.all(), role)
                    self._role_values[key] = source
                else:
                    column = table.column_from_values(source, role)
                    declared[key] = column.with_series(column.series.clear())
                    self._role_values[key] = column.series.alias(role).to_frame().lazy()
        super().__init__(declared, progress)

    def _visit_parts(self, keys: Sequence[Key], visit: Visit, title: str) -> Any:
        aliases = {key: str(position) for position, key in enumerate(keys)}
        exprs = [self._exprs[key].alias(aliases[key]) for key in keys if key in self._exprs]
        # Without a column, the rows could not be counted.
        query = self._frame.select(exprs or pl.first().alias("first"))
        others = [v.select(pl.first().alias(aliases[key])) for key, v in self._role_values.items()]
        query, markers = _side_by_side([query, *others]) if others else (query, [])
        result, bar = None, Bar(self._progress, self._height, "row", title)
        for batch in batches(query, self._subject, bar):
            columns = dict(zip(batch.columns, batch.get_columns(), strict=True))
            if any(columns[marker].has_nulls() for marker in markers):
                for role, rows in self._role_values.items():
                    table.require_length(role.name, _height(rows), _height(self._frame))
            values = {key: columns[alias] for key, alias in aliases.items()}
            result = merge_results(result, visit(batch.height, values.__getitem__))
        return result


def _side_by_side(frames: Sequence[pl.LazyFrame]) -> tuple[pl.LazyFrame, list[str]]:
    """Return `frames` as one, and the names of added columns that are null once a frame ends."""
    by_marker = {f"mark {number}": frame for number, frame in enumerate(frames)}
    marked = [frame.with_columns(pl.lit(True).alias(name)) for name, frame in by_marker.items()]
    return pl.concat(marked, how="horizontal_extend"), list(by_marker)


def _height(frame: pl.LazyFrame) -> int:
    return int(frame.select(pl.len()).collect().item())
