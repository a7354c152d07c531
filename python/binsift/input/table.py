"""Any supported frame, as columns that are converted one at a time, on demand."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from binsift.errors import ColumnNotFoundError, DataError, UnsupportedTypeError, suggest
from binsift.input import arrays
from binsift.input.column import Column
from binsift.input.foreign import from_arrow, from_pandas
from binsift.input.options import Source


def is_instance(value: object, module: str, *classes: str) -> bool:
    """An isinstance check that never imports the module."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, c) for c in classes))


def _is_name(source: object) -> bool:
    return isinstance(source, str | int | float | tuple | np.generic)


def is_frame(data: object) -> bool:
    """Whether `data` has named columns."""
    return (
        isinstance(data, pl.DataFrame | pl.LazyFrame)
        or is_instance(data, "pandas", "DataFrame")
        or is_instance(data, "pyarrow", "Table", "RecordBatch")
    )


def own_names(data: Any) -> list[Any]:
    """A table's names for its columns, which in pandas need not be strings."""
    if isinstance(data, np.ndarray) and data.ndim == 2:
        return [f"x{position}" for position in range(data.shape[1])]
    if not is_frame(data):
        raise UnsupportedTypeError(
            "data must be a Polars DataFrame or LazyFrame, a pandas DataFrame, a PyArrow "
            f"Table or a two-dimensional NumPy array, not {type(data).__name__}"
        )
    if isinstance(data, pl.LazyFrame):
        return data.collect_schema().names()
    is_arrow = is_instance(data, "pyarrow", "Table", "RecordBatch")
    return list(data.column_names if is_arrow else data.columns)


class Schema:
    """The names of a frame's columns, as strings. An array's are x0, x1, ..."""

    def __init__(self, data: Any, names: Iterable[object] | None = None) -> None:
        """`names` stand in for the frame's own, by position."""
        self._data = data
        self.names = [str(name) for name in (own_names(data) if names is None else names)]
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
    _data: Any
    # The place of each column in `_data`.
    _positions: Mapping[str, int]

    @classmethod
    def open(cls, data: Any, schema: Schema, needed: Iterable[str]) -> Table:
        """Of a LazyFrame, only the `needed` columns are collected."""
        positions = schema.positions
        if isinstance(data, pl.LazyFrame):
            names = sorted(set(needed), key=positions.__getitem__) or schema.names
            data = data.select(pl.nth([positions[name] for name in names])).collect()
            positions = {name: position for position, name in enumerate(names)}
        elif isinstance(data, np.ndarray):
            data = arrays.by_column(data)
        return cls(schema, len(data), data, positions)

    def own(self, name: str) -> Any:
        """A column as the frame's own library has it."""
        data, position = self._data, self._positions[name]
        if isinstance(data, pl.DataFrame):
            return data.to_series(position)
        if isinstance(data, np.ndarray):
            return data[:, position]
        is_pandas = is_instance(data, "pandas", "DataFrame")
        return data.iloc[:, position] if is_pandas else data.column(position)

    def column(self, name: str) -> Column:
        """Raises UnsupportedTypeError, with the reason alone, if it cannot be analysed."""
        return _column(name, self.own(name))

    def levels(self, name: str) -> Column:
        """A column that is to be read as levels, and so may mix text and numbers."""
        try:
            return self.column(name)
        except UnsupportedTypeError:
            values = self.own(name)
            if str(getattr(values, "dtype", "")).lower() != "object":
                raise
            return arrays.from_codes(name, values)

    def series(self, name: str) -> pl.Series:
        """A column for an expression to read. One from Polars may be of any type."""
        values = self.own(name)
        try:
            return values if isinstance(values, pl.Series) else _column(name, values).series
        except UnsupportedTypeError as error:
            raise UnsupportedTypeError(f"cannot read column {name!r}: {error}") from None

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
        if isinstance(source, list):
            return arrays.from_objects(role, source)
        if is_frame(source) and len((schema := Schema(source)).names) == 1:
            return Table.open(source, schema, schema.names).column(schema.names[0])
        if hasattr(source, "__array__") and not is_frame(source):
            return _column(str(getattr(source, "name", None) or role), source)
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


def _column(name: str, values: Any) -> Column:
    if isinstance(values, pl.Series):
        return Column.of(name, values)
    if is_instance(values, "pandas", "Series"):
        return from_pandas(name, values)
    if is_instance(values, "pyarrow", "Array", "ChunkedArray"):
        return from_arrow(name, values)
    array = np.asanyarray(values)
    if array.ndim == 0 or array.size != len(array):
        raise DataError(f"{name} must have one value a row, not the shape {array.shape}")
    return arrays.from_numpy(name, array.reshape(-1))
