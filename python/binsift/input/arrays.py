"""NumPy arrays and Python objects as columns."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift.errors import DataError, UnsupportedTypeError
from binsift.input import casting
from binsift.input.column import Column
from binsift.input.forms import plain_values
from binsift.input.numerals import Numerals

# How many values of a row-major array stay in the cache while they are copied to its columns.
_TILE_VALUES = 2**15


def as_matrix(data: Any) -> NDArray[Any]:
    """Return anything that NumPy reads as a two-dimensional array as one, and refuse the rest."""
    if hasattr(data, "toarray"):
        raise UnsupportedTypeError("sparse data is not supported; pass data.toarray()")
    first = data[0] if isinstance(data, list | tuple) and data else None
    is_named = isinstance(first, Mapping) or hasattr(first, "_fields")
    if is_named or any(hasattr(data, names) for names in ("columns", "column_names", "colnames")):
        raise UnsupportedTypeError(
            f"this {type(data).__name__} names its columns, but is no frame that binsift reads; "
            "convert it to one of Polars, pandas or PyArrow"
        )
    array = np.asarray(data, dtype=object if isinstance(data, list | tuple) else None)
    if array.ndim == 0:
        raise UnsupportedTypeError(f"data must be a frame or an array, not {type(data).__name__}")
    if array.ndim != 2:
        raise DataError(
            f"data must have two dimensions, rows and columns, not {array.ndim}. Reshape your "
            "data, with reshape(-1, 1) if it is one column"
        )
    if array.dtype.kind == "c":
        raise DataError("Complex data not supported; take its real part or its magnitude")
    return data if isinstance(data, np.ma.MaskedArray) else array


def by_column(array: NDArray[Any]) -> NDArray[Any]:
    """Return `array` with its columns of numbers contiguous. A tiled copy takes half the time."""
    if array.flags.f_contiguous or array.dtype.kind not in "iuf" or np.ma.isMaskedArray(array):
        return array
    columns = np.empty_like(array, order="F")
    step = max(64, _TILE_VALUES // max(1, array.shape[1]))
    for start in range(0, len(array), step):
        columns[start : start + step] = array[start : start + step]
    return columns


def from_numpy(name: str, values: NDArray[Any]) -> Column:
    """Return a one-dimensional array as a column."""
    dtype = values.dtype
    if dtype.kind in "OU" or isinstance(values, np.ma.MaskedArray):
        return from_objects(name, values.tolist())
    if dtype.kind in "Mm" and np.datetime_data(dtype)[0] not in ("D", "ms", "us", "ns"):
        values = values.astype(f"{dtype.kind}8[us]")
    elif dtype.kind not in "biufMm" or dtype.itemsize > 8:
        raise UnsupportedTypeError(f"its type {dtype} holds no single number, time or level")
    return Column.of(name, pl.Series(values.astype(values.dtype.newbyteorder("="), copy=False)))


def from_objects(name: str, objects: Iterable[Any]) -> Column:
    """Return Python objects as a column. They must be of one type, or all be numbers."""
    values = _nan_as_none(objects)
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) > 1 and not kinds <= {bool, int, float}:
        names = " and ".join(sorted(kind.__name__ for kind in kinds))
        raise mixed_types_error(f"its values are of the types {names}", values)
    return Column.of(name, pl.Series(values, strict=False))


def mixed_types_error(problem: str, objects: Iterable[Any]) -> UnsupportedTypeError:
    """Return the error for `objects` of several types, which shows any few words among numbers."""
    texts = [None if value is None else repr(value).strip("'") for value in _nan_as_none(objects)]
    numerals = Numerals.of(pl.Series(texts, dtype=pl.String))
    finding = f", and {numerals.finding}" if numerals.is_mostly_numbers else ""
    return UnsupportedTypeError(f"{problem}{finding}; convert them to one")


def from_codes(name: str, objects: Iterable[Any]) -> Column:
    """Return a mix of text and numbers as a column of levels, in which 1, 1.0 and "1" are one."""
    values = _nan_as_none(objects)
    texts = [casting.code_text(v) if isinstance(v, int | float) else v for v in values]
    return from_objects(name, texts)


def _nan_as_none(objects: Iterable[Any]) -> list[Any]:
    """Return `objects` as plain Python values, with None for NaN and for pandas' NA and NaT."""

    def is_missing(value: object) -> bool:
        is_nan = isinstance(value, float) and math.isnan(value)
        return is_nan or type(value).__name__ in ("NAType", "NaTType")

    return [None if is_missing(value) else value for value in plain_values(objects)]
