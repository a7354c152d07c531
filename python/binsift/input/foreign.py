"""pandas and PyArrow columns as binsift's, without a copy of numbers."""

from typing import Any

import numpy as np
import polars as pl

from binsift.errors import UnsupportedTypeError
from binsift.input import dtypes
from binsift.input.arrays import from_numpy, mixed_types_error
from binsift.input.column import Column
from binsift.optional import needs


def from_pandas(name: str, series: Any) -> Column:
    """Return a pandas series or index as a column, whose rows count by position."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "iuf" and dtype.itemsize <= 8:
        return from_numpy(name, series.to_numpy())
    if dtype.name == "category":
        # The code of a missing value, -1, picks the null at the end.
        levels = _categories(dtype.categories)
        levels = pl.concat([levels, pl.Series([None], dtype=levels.dtype)])
        return _categorical(name, levels, pl.Series(series.array.codes), dtype.ordered)
    if hasattr(series.array, "to_dense"):
        return from_pandas(name, series.sparse.to_dense())
    pa = _pyarrow()
    try:
        array = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError) as error:
        problem = f"its {dtype} values are not of one plain type ({error})"
        raise mixed_types_error(problem, series) from None
    return from_arrow(name, array)


def from_arrow(name: str, array: Any) -> Column:
    """Return a PyArrow array or chunked array as a column."""
    pa = _pyarrow()
    try:
        if not pa.types.is_dictionary(array.type):
            return Column.of(name, _to_polars(array))
        # The chunks' dictionaries together may outgrow a narrow index.
        array = array.cast(pa.dictionary(pa.int32(), array.type.value_type, array.type.ordered))
        combined = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
        levels, codes = _to_polars(combined.dictionary), _to_polars(combined.indices)
        return _categorical(name, levels, codes, array.type.ordered)
    except (pa.ArrowException, pl.exceptions.PolarsError) as error:
        raise UnsupportedTypeError(f"its type {array.type} cannot be read: {error}") from None


def _to_polars(array: Any) -> pl.Series:
    """Return a PyArrow array as a Polars series, or refuse a type that Polars would misread."""
    pa = _pyarrow()
    # Polars would read the storage of an extension type, and panics on a few other types.
    unread = (pa.types.is_nested, pa.types.is_decimal256, pa.types.is_interval)
    if isinstance(array.type, pa.BaseExtensionType) or any(test(array.type) for test in unread):
        raise UnsupportedTypeError(
            f"its type {array.type} holds no single number, time or level; derive one from it"
        )
    if pa.types.is_timestamp(array.type) and (array.type.tz or "").startswith(("+", "-")):
        # Polars knows named zones only. The instants stay the same.
        array = array.cast(pa.timestamp(array.type.unit, "UTC"))
    series = pl.from_arrow(array, rechunk=False)
    assert isinstance(series, pl.Series)
    return series


def _categories(categories: Any) -> pl.Series:
    """Return the categories of a pandas series; as text, if their type cannot be read."""
    try:
        return from_pandas("", categories).series
    except UnsupportedTypeError:  # Such as the intervals of pandas.cut: their text will do.
        return pl.Series([str(category) for category in categories], dtype=pl.String)


def _categorical(name: str, levels: pl.Series, codes: pl.Series, ordered: bool) -> Column:
    """Return the column of `levels` picked by `codes`.

    Polars' own conversion would lose the order, and read integer levels as numbers.
    """
    order = levels.drop_nulls().unique(maintain_order=True)
    if dtypes.is_text(levels.dtype):
        column = Column.of(name, levels.cast(pl.Enum(order)).gather(codes))
        return column if ordered else column.as_nominal()
    column = Column.of(name, levels.gather(codes))
    if ordered:
        return Column(name, column.series, "ordinal", dtypes.physical(order).to_list())
    return column.as_nominal()


def _pyarrow() -> Any:
    return needs("pyarrow", "reading this pandas column")
