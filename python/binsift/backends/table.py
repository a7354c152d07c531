"""A frame in memory, as columns that are converted on demand; and the columns for roles."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from binsift import forks
from binsift.backends.libraries import column_labels, is_dask, is_eager_frame, materialized, opened
from binsift.errors import DataError, UnsupportedTypeError
from binsift.input import arrays
from binsift.input.column import Column
from binsift.input.foreign import from_arrow, from_pandas
from binsift.input.options import Source
from binsift.input.schema import Schema, is_name
from binsift.io.file import is_path
from binsift.optional import is_instance

# The number of rows that is enough to show that a column has fractions.
FIRST_ROWS = 16
# Converted numbers are kept for tables up to this height. Longer ones are seldom copies.
_MAX_CACHED_ROWS = 100_000


@dataclass(frozen=True)
class Table:
    """The rows of a Polars, pandas or PyArrow table or a NumPy array, read as `Column`s."""

    schema: Schema
    height: int
    _data: Any
    # The position of each column in `_data`.
    _positions: Mapping[str, int]
    _converted: dict[str, Column] = field(default_factory=dict)

    @classmethod
    def open(cls, data: Any, schema: Schema, names: Sequence[str] | None = None) -> Table:
        """Wrap `data`. If it has only some of the schema's columns, `names` lists them in order."""
        if isinstance(data, np.ndarray):
            data = arrays.by_column(data)
        positions = schema.positions if names is None else {n: i for i, n in enumerate(names)}
        return cls(schema, len(data), data, positions)

    def native_column(self, name: str) -> Any:
        """Return a column unconverted, as the frame's library has it."""
        data, position = self._data, self._positions[name]
        if isinstance(data, pl.DataFrame):
            return data.to_series(position)
        if isinstance(data, np.ndarray):
            return data[:, position]
        is_pandas = is_instance(data, "pandas", "DataFrame")
        return data.iloc[:, position] if is_pandas else data.column(position)

    def column(self, name: str) -> Column:
        """Return a column, or raise UnsupportedTypeError with only the reason as its message."""
        column = self._converted.get(name) or _convert(name, self.native_column(name))
        if column.kind != "number" or self.height <= _MAX_CACHED_ROWS:
            self._converted[name] = column
        return column

    def has_columns(self, names: Sequence[str]) -> bool:
        """Return whether all the columns `names` are in memory."""
        return all(name in self._positions for name in names)

    def fractional_columns(self) -> set[str]:
        """Return the columns of floats with a fraction in their first rows, converting none."""
        data, names = self._data, np.array(list(self._positions), object)
        if is_instance(data, "pandas", "DataFrame"):
            floats = [i for i, dtype in enumerate(data.dtypes) if dtype.kind == "f"]
            numbered = data.iloc[:FIRST_ROWS].set_axis(range(len(names)), axis=1)
            head = numbered[floats].to_numpy(float, na_value=np.nan)
        elif isinstance(data, pl.DataFrame):
            # `dtypes` of the caller's frame can deadlock with another thread that uses the frame.
            columns = data.head(FIRST_ROWS).get_columns()
            floats = [i for i, column in enumerate(columns) if column.dtype.is_float()]
            head = np.array([columns[i].to_list() for i in floats], float).T
        elif isinstance(data, np.ndarray):
            floats = list(range(len(names))) if data.dtype.kind == "f" else []
            head = np.asarray(data[:FIRST_ROWS, floats], float)
        else:
            floats = [i for i, t in enumerate(data.schema.types) if str(t) in ("float", "double")]
            head = np.array([data.column(i)[:FIRST_ROWS].to_pylist() for i in floats], float).T
        return set(names[floats][(head > np.floor(head)).any(0)]) if head.size else set()

    def levels(self, name: str) -> Column:
        """Return a column that is to be read as levels, and so may mix text and numbers."""
        try:
            return self.column(name)
        except UnsupportedTypeError:
            values = self.native_column(name)
            if str(getattr(values, "dtype", "")).lower() != "object":
                raise
            return arrays.from_codes(name, values)

    def series(self, name: str) -> pl.Series:
        """Return a column as a Polars series. One from a Polars frame may be of any type."""
        values = self.native_column(name)
        try:
            return values if isinstance(values, pl.Series) else _convert(name, values).series
        except UnsupportedTypeError as error:
            raise UnsupportedTypeError(f"cannot read column {name!r}: {error}") from None

    def resolve(self, source: Source, role: str) -> Column:
        """Return the column for a `role`: the one that `source` names, computes or holds."""
        with used_as(source, role):
            if is_name(source):
                column = self.column(str(source))
            elif isinstance(source, pl.Expr):
                column = self._evaluate(source, role)
            else:
                column = column_from_values(source, role)
        require_length(role, len(column.series), self.height)
        return column

    def _evaluate(self, expression: pl.Expr, role: str) -> Column:
        inputs = self.schema.inputs(expression, role)
        # Columns that it does not read stay as blanks, so that positions keep their meaning.
        blank = pl.Series([None]).new_from_index(0, self.height)
        columns = {n: self.series(n) if n in inputs else blank for n in self.schema.names}
        return evaluate_role(pl.DataFrame(columns), expression, role)


@contextmanager
def used_as(source: Source, role: str) -> Iterator[None]:
    """Add the `source` and its `role` to the message of any UnsupportedTypeError."""
    try:
        yield
    except UnsupportedTypeError as error:
        named = f" {source!r}" if is_name(source) else ""
        raise UnsupportedTypeError(f"cannot use{named} as {role}: {error}") from None


def require_length(role: str, n_values: int, n_rows: int) -> None:
    """Refuse a `role` that has more or fewer values than the table has rows."""
    if n_values != n_rows:
        raise DataError(f"{role} has {n_values:,} values, but the table has {n_rows:,} rows")


def evaluate_role(frame: pl.DataFrame | pl.LazyFrame, expression: pl.Expr, role: str) -> Column:
    """Return the one column that `expression` gives; of a LazyFrame, its type but no rows."""
    try:
        result = forks.evaluate(lambda: frame.select(expression), f"{role} {expression}")
        if isinstance(result, pl.LazyFrame):
            result = result.collect_schema().to_frame()
    except pl.exceptions.PolarsError as error:
        raise DataError(f"cannot compute {role} {expression}: {error}") from error
    if result.width != 1:
        raise DataError(f"{role} {expression} gives {result.width} columns, not one")
    return Column.of(result.columns[0], result.to_series())


def column_from_values(source: Any, role: str) -> Column:
    """Return the column for a `role` that is a list, an array, a series or a one-column frame."""
    values = source if is_path(source) else opened(source)
    if is_dask(values, "DataFrame", "Series"):
        raise UnsupportedTypeError("Dask values go with a Dask DataFrame only; compute() them")
    values = materialized(values)
    if isinstance(values, list):
        return arrays.from_objects(role, values)
    if is_eager_frame(values):
        if len(labels := column_labels(values)) == 1:
            return Table.open(values, Schema(labels)).column(str(labels[0]))
    elif hasattr(values, "__array__"):
        return _convert(str(getattr(values, "name", None) or role), values)
    raise UnsupportedTypeError(
        f"pass a column name, a Polars expression or a series, not {type(values).__name__}"
    )


def _convert(name: str, values: Any) -> Column:
    """Return a series or a one-dimensional array of any library as a `Column`."""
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
