"""Tables of other libraries, as one of the kinds that binsift reads itself."""

import sys
from collections.abc import Collection
from importlib.util import find_spec
from typing import Any
from weakref import WeakValueDictionary

import polars as pl

from binsift import io as files
from binsift.errors import DataError, UnsupportedTypeError, needs
from binsift.input import dtypes
from binsift.io import columnar

_SCANS: WeakValueDictionary[int, pl.LazyFrame] = WeakValueDictionary()


def is_instance(value: object, module: str, *classes: str) -> bool:
    """An isinstance check that never imports the module."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, c) for c in classes))


def is_narwhals(data: object) -> bool:
    """Whether `data` is a narwhals frame or series, which wraps one of another library."""
    return is_instance(data, "narwhals", "DataFrame", "LazyFrame", "Series")


def opened(data: Any, kept: Collection[str] = ()) -> Any:
    """Return `data` in a form that can be read any number of times. Opening that changes nothing.

    A source that can be read again becomes a LazyFrame, and one that cannot is read into memory.
    An index that pandas has stored is dropped, unless its name is among those to be `kept`.
    """
    if is_narwhals(data):
        data = data.to_native()
    if files.is_path(data):
        return files.File.of(data, kept)
    if isinstance(data, pl.DataFrame | pl.LazyFrame) or is_instance(data, "pandas", "DataFrame"):
        return data
    if is_instance(data, "duckdb", "DuckDBPyRelation"):
        return _registered(_from_relation(data))
    if is_instance(data, "pyarrow.dataset", "Dataset"):
        return _registered(_from_dataset(data, kept))
    if is_instance(data, "pyarrow", "Table", "RecordBatch"):
        index = columnar.stored_index(data.column_names, kept)
        return data.drop_columns(index) if index else data
    # A series offers the same interface, and has a single type.
    is_series = hasattr(type(data), "dtype") or hasattr(type(data), "type")
    if hasattr(data, "__arrow_c_stream__") and not is_series:
        return opened(_from_stream(data), kept)
    return data


def is_scan(data: object) -> bool:
    """Whether `data` is the LazyFrame that `opened` made of a relation or a dataset."""
    return _SCANS.get(id(data)) is data


def _registered(scan: pl.LazyFrame) -> pl.LazyFrame:
    _SCANS[id(scan)] = scan
    return scan


def _from_relation(relation: Any) -> pl.LazyFrame:
    """Polars cannot take DuckDB's intervals, so those come as microseconds."""
    needs("pyarrow", "reading a DuckDB relation")
    intervals: list[str] = []
    if "INTERVAL" in map(str, relation.types):
        # This gives a suffix to a name that is repeated.
        relation = relation.project("*")
        columns = zip(relation.columns, map(str, relation.types), strict=True)
        intervals = [name for name, dtype in columns if dtype == "INTERVAL"]
        quoted = ('"' + name.replace('"', '""') + '"' for name in intervals)
        replaced = ", ".join(f"epoch_us({name}) AS {name}" for name in quoted)
        relation = relation.project(f"* REPLACE ({replaced})")
    with files.reading("the DuckDB relation"):
        frame: pl.LazyFrame = relation.pl(lazy=True)
    return frame.with_columns(dtypes.casts(dict.fromkeys(intervals, pl.Duration("us"))))


def _from_dataset(dataset: Any, kept: Collection[str]) -> pl.LazyFrame:
    from pyarrow import types

    for field in dataset.schema:
        if types.is_interval(field.type) or types.is_decimal256(field.type):
            raise UnsupportedTypeError(
                f"column {field.name!r} has the type {field.type}, which cannot be streamed; pass "
                "dataset.to_table(), or a dataset without that column"
            )
    frame = pl.scan_pyarrow_dataset(dataset)
    if ordered := columnar.ordered(dataset.schema):
        frame = frame.with_columns(dtypes.casts(columnar.enums(dataset.to_batches(ordered))))
    return frame.drop(columnar.stored_index(dataset.schema.names, kept))


def _from_stream(stream: Any) -> Any:
    """Only PyArrow keeps the order of ordered levels."""
    if find_spec("pyarrow"):
        import pyarrow as pa

        table = pa.RecordBatchReader.from_stream(stream).read_all()
    else:
        table = pl.DataFrame(stream)
    if not len(table):
        raise DataError(
            f"the {type(stream).__name__} has no rows. A stream can be read only once; to use its "
            "rows in several calls, keep them in a table"
        )
    return table
