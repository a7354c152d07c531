"""Finds fitted columns in the user's frame, whatever its kind, and puts new ones into a copy."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift.backends.base import Backend
from binsift.backends.libraries import opened
from binsift.backends.memory import MemoryBackend
from binsift.backends.registry import is_frame, open_table
from binsift.backends.table import Table
from binsift.errors import DataError
from binsift.input import arrays
from binsift.optional import is_instance, needs

type Container = Literal["default", "pandas", "polars"]


class NewColumn(NamedTuple):
    """A column of the output. With `labels`, its `values` are positions among those."""

    values: NDArray[Any]
    labels: Sequence[str] | None = None


def open_matched(data: Any, inputs: Sequence[str], named: bool, owner: str) -> Backend:
    """Open `data`, whose columns match the fitted `inputs` by name, or else by position.

    `named` says whether the fitted table had names, and `owner` is what errors call the estimator.
    """
    if not is_frame(data := opened(data, inputs)):
        data = arrays.as_matrix(data)
        if data.shape[1] != len(inputs):
            raise DataError(
                f"X has {data.shape[1]} features, but {owner} is expecting {len(inputs)} "
                "features as input"
            )
        return MemoryBackend.open(data, inputs)
    backend = open_table(data, inputs).matched_to(inputs)
    names = backend.schema.names
    if named or set(inputs) & set(names) or len(names) != len(inputs):
        return backend
    return backend.open(backend.data, inputs)


def output_names(
    inputs: Sequence[str], replacements: Mapping[str, Sequence[str]], total: str | None
) -> list[str]:
    """Return the output's columns: each of `inputs` or its `replacements`, then any `total`."""
    names = [new for name in inputs for new in replacements.get(name, [name])]
    names += [] if total is None else [total]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise DataError(f"the output would have two columns named {twice!r}; rename the input's")
    return names


def rebuild(
    data: Any,
    table: Table,
    names: Sequence[str],
    new: Mapping[str, NewColumn],
    container: Container,
) -> Any:
    """Return a frame of the columns `names`: the `new` ones, and the others as `data` has them.

    `table` is `data`, opened. The frame is of the kind of `data`, unless `container` names another.
    """
    is_pandas = is_instance(data, "pandas", "DataFrame")
    if container == "pandas" or (container == "default" and is_pandas):
        return _pandas_frame(data, table, names, new)
    if container == "polars" or isinstance(data, pl.DataFrame):
        columns = {n: _polars_column(new[n]) if n in new else table.series(n) for n in names}
        return pl.DataFrame(columns or None, height=table.height)
    if isinstance(data, np.ndarray):
        return _numpy_matrix(table, names, new)
    return type(data).from_pydict(
        {n: _arrow_column(new[n]) if n in new else table.native_column(n) for n in names}
    )


def _polars_column(column: NewColumn) -> pl.Series:
    values = pl.Series(column.values)
    if column.labels is None:
        return values
    dtype = pl.Enum(column.labels)
    return values.cast(pl.Series([], dtype=dtype).to_physical().dtype).cat.to(dtype)


def _arrow_column(column: NewColumn) -> Any:
    import pyarrow as pa

    values, labels = column
    if labels is None:
        return pa.array(values)
    return pa.DictionaryArray.from_arrays(values.astype(np.int32), labels, ordered=True)


def _pandas_frame(
    data: Any, table: Table, names: Sequence[str], new: Mapping[str, NewColumn]
) -> Any:
    """Build a pandas frame. If `data` is one, its index and its labels of columns are kept."""
    pd = needs("pandas", "pandas output")

    def column(name: str) -> Any:
        if name not in new:
            old = table.native_column(name)
            values = old.to_pandas() if hasattr(old, "to_pandas") else pd.Series(old, copy=False)
            return values.reset_index(drop=True).copy()
        values, labels = new[name]
        return values if labels is None else pd.Categorical.from_codes(values, labels, ordered=True)

    frame = pd.DataFrame({n: column(n) for n in names}, pd.RangeIndex(table.height), copy=False)
    if isinstance(data, pd.DataFrame):
        label_of = {str(label): label for label in data.columns}
        frame.index = data.index
        is_same = list(names) == list(label_of)
        frame.columns = data.columns if is_same else [label_of.get(name, name) for name in names]
    return frame


def _numpy_matrix(table: Table, names: Sequence[str], new: Mapping[str, NewColumn]) -> NDArray[Any]:
    """Build a two-dimensional array: of numbers if all columns are, and else of objects."""

    def column(name: str) -> Any:
        if name not in new:
            return table.native_column(name)
        values, labels = new[name]
        return values if labels is None else np.array(labels, dtype=object)[values]

    columns = list(map(column, names))
    if not columns:
        return np.empty((table.height, 0))
    block: NDArray[Any] | None = columns[0].base
    if all(name in new for name in names) and block is not None and _are_rows_of(columns, block):
        return block.T
    kinds = {values.dtype.kind for values in columns}
    return np.stack(columns, dtype=None if kinds <= set("biuf") else object).T


def _are_rows_of(columns: Sequence[NDArray[Any]], block: NDArray[Any]) -> bool:
    """Return whether `columns` are all the rows of `block`, which then needs no copy."""
    return block.shape[:-1] == (len(columns),) and all(values.base is block for values in columns)
