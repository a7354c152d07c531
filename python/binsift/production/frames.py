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
    """A new column. With `labels`, its values are their numbers."""

    name: str
    values: NDArray[Any]
    labels: Sequence[str] | None = None


def matched(data: Any, inputs: Sequence[str], named: bool, owner: str) -> Backend:
    """Open `data`, whose columns match the fitted `inputs` by name, or else by position."""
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


def arranged(
    names: Sequence[str], replaced: Mapping[str, Sequence[str]], last: str | None
) -> list[str]:
    """The output's columns: each of `names` or else those that replace it, and then any `last`."""
    result = [new for name in names for new in replaced.get(name, [name])]
    result += [] if last is None else [last]
    if len(set(result)) < len(result):
        twice = next(name for name in result if result.count(name) > 1)
        raise DataError(f"the output would have two columns named {twice!r}; rename the input's")
    return result


def rebuild(
    data: Any, table: Table, names: Sequence[str], made: Sequence[NewColumn], container: Container
) -> Any:
    """The columns `names`: those `made`, and the others as they are in `data`."""
    new = {each.name: each for each in made}
    is_pandas = is_instance(data, "pandas", "DataFrame")
    if container == "pandas" or (container == "default" and is_pandas):
        return _pandas(data, table, names, new)
    if container == "polars" or isinstance(data, pl.DataFrame):
        columns = {n: _series(new[n]) if n in new else table.series(n) for n in names}
        return pl.DataFrame(columns or None, height=table.height)
    if isinstance(data, np.ndarray):
        return _array(table, names, new)
    return type(data).from_pydict(
        {n: _arrow(new[n]) if n in new else table.native_column(n) for n in names}
    )


def _series(made: NewColumn) -> pl.Series:
    values = pl.Series(made.values)
    if made.labels is None:
        return values
    dtype = pl.Enum(made.labels)
    return values.cast(pl.Series([], dtype=dtype).to_physical().dtype).cat.to(dtype)


def _arrow(made: NewColumn) -> Any:
    import pyarrow as pa

    if made.labels is None:
        return pa.array(made.values)
    return pa.DictionaryArray.from_arrays(made.values.astype(np.int32), made.labels, ordered=True)


def _pandas(data: Any, table: Table, names: Sequence[str], new: Mapping[str, NewColumn]) -> Any:
    pd = needs("pandas", "pandas output")
    is_pandas = isinstance(data, pd.DataFrame)

    def column(name: str) -> Any:
        if name not in new:
            own = table.native_column(name)
            values = own.to_pandas() if hasattr(own, "to_pandas") else pd.Series(own, copy=False)
            return values.reset_index(drop=True).copy()
        _, values, labels = new[name]
        return values if labels is None else pd.Categorical.from_codes(values, labels, ordered=True)

    frame = pd.DataFrame({n: column(n) for n in names}, pd.RangeIndex(table.height), copy=False)
    if is_pandas:
        own = {str(label): label for label in data.columns}
        frame.index = data.index
        is_same = list(names) == list(own)
        frame.columns = data.columns if is_same else [own.get(name, name) for name in names]
    return frame


def _array(table: Table, names: Sequence[str], new: Mapping[str, NewColumn]) -> NDArray[Any]:
    def column(name: str) -> Any:
        if name not in new:
            return table.native_column(name)
        _, values, labels = new[name]
        return values if labels is None else np.array(labels, dtype=object)[values]

    columns = list(map(column, names))
    if not columns:
        return np.empty((table.height, 0))
    block: NDArray[Any] | None = columns[0].base
    if all(name in new for name in names) and block is not None and _are_rows(columns, block):
        return block.T
    kinds = {each.dtype.kind for each in columns}
    return np.stack(columns, dtype=None if kinds <= set("biuf") else object).T


def _are_rows(columns: Sequence[NDArray[Any]], block: NDArray[Any]) -> bool:
    """Whether `columns` are the rows of `block` already, as `assign` leaves them."""
    return block.shape[:-1] == (len(columns),) and all(each.base is block for each in columns)
