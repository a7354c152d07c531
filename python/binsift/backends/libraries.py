"""Recognises the tables of other libraries, and brings them to a form that a back end accepts."""

from collections.abc import Collection
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np
import polars as pl

from binsift.errors import DataError, UnsupportedTypeError
from binsift.input import dtypes
from binsift.io import columnar
from binsift.io.errors import reading
from binsift.io.file import FileSet, is_path
from binsift.optional import is_instance, needs


@dataclass(frozen=True)
class ForeignScan:
    """A DuckDB relation or a PyArrow Dataset, as a LazyFrame that can run any number of times."""

    frame: pl.LazyFrame


def is_dask(data: object, *kinds: str) -> bool:
    """Return whether `data` is a Dask "DataFrame" or "Series", whichever `kinds` names."""
    return is_instance(data, "dask.dataframe", *kinds)


def is_eager_frame(data: object) -> bool:
    """Return whether `data` is a Polars, pandas or PyArrow table in memory."""
    return (
        isinstance(data, pl.DataFrame)
        or is_instance(data, "pandas", "DataFrame")
        or is_instance(data, "pyarrow", "Table", "RecordBatch")
    )


def column_labels(data: Any) -> list[Any]:
    """Return the column labels of a table in memory. An array has x0, x1 and so on."""
    if isinstance(data, np.ndarray):
        return [f"x{position}" for position in range(data.shape[1])]
    is_arrow = is_instance(data, "pyarrow", "Table", "RecordBatch")
    return list(data.column_names if is_arrow else data.columns)


def materialized(data: Any) -> Any:
    """Return a lazy frame or series with its rows in memory, and anything else as it is."""
    data = data.frame if isinstance(data, ForeignScan) else data
    if isinstance(data, pl.LazyFrame):
        return data.collect()
    return data.compute() if is_dask(data, "DataFrame", "Series") else data


def is_narwhals(data: object) -> bool:
    """Return whether `data` is a narwhals frame or series, which wraps one of another library."""
    return is_instance(data, "narwhals", "DataFrame", "LazyFrame", "Series")


def opened(data: Any, kept: Collection[str] = ()) -> Any:
    """Return `data` in a form that can be read any number of times. A second call changes nothing.

    A path becomes a `FileSet`, and a source that can be read again a `ForeignScan`. One that cannot
    is read into memory. An index that pandas has stored is dropped, unless its name is in `kept`.
    """
    if is_narwhals(data):
        data = data.to_native()
    if is_path(data):
        return FileSet.of(data, kept)
    if isinstance(data, pl.DataFrame | pl.LazyFrame) or is_instance(data, "pandas", "DataFrame"):
        return data
    if is_instance(data, "duckdb", "DuckDBPyRelation"):
        return ForeignScan(_from_relation(data))
    if is_instance(data, "pyarrow.dataset", "Dataset"):
        return ForeignScan(_from_dataset(data, kept))
    if is_instance(data, "pyarrow", "Table", "RecordBatch"):
        index = columnar.stored_index(data.column_names, kept)
        return data.drop_columns(index) if index else data
    # A series offers the same interface, and has a single type.
    is_series = hasattr(type(data), "dtype") or hasattr(type(data), "type")
    if hasattr(data, "__arrow_c_stream__") and not is_series:
        return opened(_from_stream(data), kept)
    return data


def _from_relation(relation: Any) -> pl.LazyFrame:
    """Scan a DuckDB relation. Polars cannot take its intervals, so they come as microseconds."""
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
    with reading("the DuckDB relation"):
        frame: pl.LazyFrame = relation.pl(lazy=True)
    return frame.with_columns(dtypes.casts(dict.fromkeys(intervals, pl.Duration("us"))))


def _from_dataset(dataset: Any, kept: Collection[str]) -> pl.LazyFrame:
    """Scan a PyArrow Dataset, keeping the order of its ordered levels."""
    from pyarrow import types

    for field in dataset.schema:
        if types.is_interval(field.type) or types.is_decimal256(field.type):
            raise UnsupportedTypeError(
                f"column {field.name!r} has the type {field.type}, which cannot be streamed; pass "
                "dataset.to_table(), or a dataset without that column"
            )
    frame = pl.scan_pyarrow_dataset(dataset)
    if ordered := columnar.ordered_columns(dataset.schema):
        frame = frame.with_columns(dtypes.casts(columnar.enums(dataset.to_batches(ordered))))
    return frame.drop(columnar.stored_index(dataset.schema.names, kept))


def _from_stream(stream: Any) -> Any:
    """Read an Arrow stream into memory: with PyArrow if possible, which keeps levels in order."""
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
