"""A frame in memory, as columns that are converted one at a time, on demand."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from binsift import forks
from binsift.backends.libraries import held_labels, is_dask, is_held_frame, materialized, opened
from binsift.errors import DataError, UnsupportedTypeError
from binsift.input import arrays
from binsift.input.column import Column
from binsift.input.foreign import from_arrow, from_pandas
from binsift.input.options import Source
from binsift.input.schema import Schema, is_name
from binsift.io.file import is_path
from binsift.optional import is_instance

# So many rows are enough to show that a column has fractions.
FIRST_ROWS = 16
# Converted numbers are kept for tables of up to so many rows. Longer ones are seldom copies.
_KEPT_ROWS = 100_000


@dataclass(frozen=True)
class Table:
    """The rows of a frame, in memory."""

    schema: Schema
    height: int
    _data: Any
    # The place of each column in `_data`.
    _positions: Mapping[str, int]
    _converted: dict[str, Column] = field(default_factory=dict)

    @classmethod
    def open(cls, data: Any, schema: Schema, names: Sequence[str] | None = None) -> Table:
        """`names` are the columns that `data` holds, if it has only some of the schema's."""
        if isinstance(data, np.ndarray):
            data = arrays.by_column(data)
        places = schema.positions if names is None else {n: p for p, n in enumerate(names)}
        return cls(schema, len(data), data, places)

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
        column = self._converted.get(name) or _column(name, self.own(name))
        if column.kind != "number" or self.height <= _KEPT_ROWS:
            self._converted[name] = column
        return column

    def holds(self, names: Sequence[str]) -> bool:
        """Whether all of these columns are in memory."""
        return all(name in self._positions for name in names)

    def fractional(self) -> set[str]:
        """The columns of floats that have a fraction in their first rows. None is converted."""
        data, names = self._data, np.array(list(self._positions), object)
        if is_instance(data, "pandas", "DataFrame"):
            places = [place for place, dtype in enumerate(data.dtypes) if dtype.kind == "f"]
            numbered = data.iloc[:FIRST_ROWS].set_axis(range(len(names)), axis=1)
            head = numbered[places].to_numpy(float, na_value=np.nan)
        elif isinstance(data, pl.DataFrame):
            # Not the caller's own `dtypes`, which can deadlock with another thread that uses it.
            first = data.head(FIRST_ROWS).get_columns()
            places = [place for place, own in enumerate(first) if own.dtype.is_float()]
            head = np.array([first[place].to_list() for place in places], float).T
        elif isinstance(data, np.ndarray):
            places = list(range(len(names))) if data.dtype.kind == "f" else []
            head = np.asarray(data[:FIRST_ROWS, places], float)
        else:
            kinds = map(str, data.schema.types)
            places = [place for place, kind in enumerate(kinds) if kind in ("float", "double")]
            head = np.array([data.column(own)[:FIRST_ROWS].to_pylist() for own in places], float).T
        return set(names[places][(head > np.floor(head)).any(0)]) if head.size else set()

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
        with used_as(source, role):
            if is_name(source):
                column = self.column(str(source))
            elif isinstance(source, pl.Expr):
                column = self._evaluate(source, role)
            else:
                column = from_values(source, role)
        require_length(role, len(column.series), self.height)
        return column

    def _evaluate(self, expression: pl.Expr, role: str) -> Column:
        inputs = self.schema.inputs(expression, role)
        # Columns that it does not read stay as blanks, so that positions keep their meaning.
        blank = pl.Series([None]).new_from_index(0, self.height)
        frame = pl.DataFrame(
            {n: self.series(n) if n in inputs else blank for n in self.schema.names}
        )
        return computed(frame, expression, role)


@contextmanager
def used_as(source: Source, role: str) -> Iterator[None]:
    """Says which `source` and which `role` an unsupported type is about."""
    try:
        yield
    except UnsupportedTypeError as error:
        named = f" {source!r}" if is_name(source) else ""
        raise UnsupportedTypeError(f"cannot use{named} as {role}: {error}") from None


def require_length(role: str, values: int, rows: int) -> None:
    """Refuse values that are not one a row."""
    if values != rows:
        raise DataError(f"{role} has {values:,} values, but the table has {rows:,} rows")


def computed(frame: pl.DataFrame | pl.LazyFrame, expression: pl.Expr, role: str) -> Column:
    """The one column that `expression` gives. For a LazyFrame, it has the type but no rows."""
    try:
        result = forks.evaluate(lambda: frame.select(expression), f"{role} {expression}")
        if isinstance(result, pl.LazyFrame):
            result = result.collect_schema().to_frame()
    except pl.exceptions.PolarsError as error:
        raise DataError(f"cannot compute {role} {expression}: {error}") from error
    if result.width != 1:
        raise DataError(f"{role} {expression} gives {result.width} columns, not one")
    return Column.of(result.columns[0], result.to_series())


def from_values(source: Any, role: str) -> Column:
    """A list, an array, a series, or a frame of one column."""
    if is_dask(source := source if is_path(source) else opened(source), "DataFrame", "Series"):
        raise UnsupportedTypeError("Dask values go with a Dask DataFrame only; compute() them")
    if isinstance(source := materialized(source), list):
        return arrays.from_objects(role, source)
    if (is_table := is_held_frame(source)) and len(names := held_labels(source)) == 1:
        return Table.open(source, Schema(names)).column(str(names[0]))
    if hasattr(source, "__array__") and not is_table:
        return _column(str(getattr(source, "name", None) or role), source)
    raise UnsupportedTypeError(
        f"pass a column name, a Polars expression or a series, not {type(source).__name__}"
    )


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
