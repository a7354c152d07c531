"""Any supported frame, as columns that are converted one at a time, on demand."""

from __future__ import annotations

import math
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from binsift.errors import ColumnNotFoundError, DataError, UnsupportedTypeError, suggest
from binsift.input.column import Column
from binsift.input.foreign import from_arrow, from_pandas
from binsift.input.options import Source


def _is(value: object, module: str, *classes: str) -> bool:
    """An isinstance check that never imports the module."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, c) for c in classes))


def _is_name(source: object) -> bool:
    return isinstance(source, str | int | float | tuple | np.generic)


class Schema:
    """The names of a frame's columns, as strings."""

    def __init__(self, data: Any) -> None:
        names: Iterable[object]
        self._data = data
        if isinstance(data, pl.LazyFrame):
            names = data.collect_schema().names()
        elif isinstance(data, pl.DataFrame) or _is(data, "pandas", "DataFrame"):
            names = data.columns
        elif _is(data, "pyarrow", "Table", "RecordBatch"):
            names = data.column_names
        else:
            raise UnsupportedTypeError(
                "data must be a Polars DataFrame or LazyFrame, a pandas DataFrame or a PyArrow "
                f"Table, not {type(data).__name__}"
            )
        self.names = [str(name) for name in names]
        self.positions = {name: position for position, name in enumerate(self.names)}
        if len(self.positions) < len(self.names):
            repeated = ", ".join(repr(name) for name, n in Counter(self.names).items() if n > 1)
            raise DataError(f"more than one column is named {repeated}; rename them")

    def require(self, names: Iterable[str], role: str) -> None:
        """Refuse names that are not columns."""
        for name in names:
            if name not in self.positions:
                hint = suggest(name, self.names)
                raise ColumnNotFoundError(f"there is no column {name!r} (given as {role}){hint}")

    def inputs(self, source: Source | None, role: str) -> list[str]:
        """The columns that `source` is, or is computed from."""
        names: list[str] = []
        if isinstance(source, pl.Expr):
            is_polars = isinstance(self._data, pl.DataFrame | pl.LazyFrame)
            frame = self._data.lazy() if is_polars else pl.LazyFrame(schema=self.names)
            names = _expression_inputs(source, frame)
        elif _is_name(source):
            names = [str(source)]
        self.require(names, role)
        return names


def _expression_inputs(expression: pl.Expr, frame: pl.LazyFrame) -> list[str]:
    """Root names alone would miss the columns picked by a selector, such as `pl.nth(0)`."""
    meta = expression.meta
    if meta.is_column():
        return meta.root_names()
    if meta.is_column_selection():
        return frame.select(expression).collect_schema().names()
    return [name for part in meta.pop() for name in _expression_inputs(part, frame)]


@dataclass(frozen=True)
class Table:
    """The rows of a frame, in memory."""

    schema: Schema
    height: int
    # Raises UnsupportedTypeError, with the reason alone, for a column that cannot be analysed.
    column: Callable[[str], Column]
    series: Callable[[str], pl.Series]

    @classmethod
    def open(cls, data: Any, schema: Schema, needed: Iterable[str]) -> Table:
        """Of a LazyFrame, only the `needed` columns are collected."""
        if isinstance(data, pl.LazyFrame):
            positions = sorted({schema.positions[name] for name in needed})
            data = (data.select(pl.nth(positions)) if positions else data).collect()

        def column(name: str) -> Column:
            if isinstance(data, pl.DataFrame):
                return Column.of(name, data.get_column(name))
            if _is(data, "pandas", "DataFrame"):
                return from_pandas(name, data.iloc[:, schema.positions[name]])
            return from_arrow(name, data.column(schema.positions[name]))

        def series(name: str) -> pl.Series:
            return data.get_column(name) if isinstance(data, pl.DataFrame) else column(name).series

        if len(data) == 0:
            raise DataError("the table has no rows")
        return cls(schema, len(data), column, series)

    def resolve(self, source: Source, role: str) -> Column:
        """The column that `source` names, computes or holds."""
        try:
            column = self._resolve(source, role)
        except UnsupportedTypeError as error:
            named = f" {source!r}" if _is_name(source) else ""
            raise UnsupportedTypeError(f"cannot use{named} as {role}: {error}") from None
        if len(column.series) != self.height:
            raise DataError(
                f"{role} has {len(column.series):,} values, but the table has {self.height:,} rows"
            )
        return column

    def _resolve(self, source: Any, role: str) -> Column:
        if _is_name(source):
            return self.column(str(source))
        if isinstance(source, pl.Expr):
            return self._evaluate(source, role)
        name = str(getattr(source, "name", None) or role)
        if _is(source, "pandas", "Series"):
            return from_pandas(name, source)
        if _is(source, "pyarrow", "Array", "ChunkedArray"):
            return from_arrow(name, source)
        if isinstance(source, list) or (isinstance(source, np.ndarray) and source.dtype == object):
            source = [None if isinstance(v, float) and math.isnan(v) else v for v in source]
        if isinstance(source, pl.Series | np.ndarray | list):
            return Column.of(name, pl.Series(source, strict=False))
        raise UnsupportedTypeError(
            f"pass a column name, a Polars expression or a series, not {type(source).__name__}"
        )

    def _evaluate(self, expression: pl.Expr, role: str) -> Column:
        inputs = self.schema.inputs(expression, role)
        # Columns that it does not read stay as blanks, so that positions keep their meaning.
        blank = pl.Series([None]).new_from_index(0, self.height)
        frame = pl.DataFrame(
            {n: self.series(n) if n in inputs else blank for n in self.schema.names}
        )
        try:
            result = frame.select(expression)
        except pl.exceptions.PolarsError as error:
            raise DataError(f"cannot compute {role} {expression}: {error}") from error
        if result.width != 1:
            raise DataError(f"{role} {expression} gives {result.width} columns, not one")
        return Column.of(result.columns[0], result.to_series())
