"""Parquet, Arrow IPC and Delta tables, with the index and the categoricals that pandas stores."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from itertools import groupby
from typing import Any

import polars as pl

from binsift.errors import DataError
from binsift.input import dtypes
from binsift.io import hive
from binsift.io.data_file import DataFile
from binsift.io.options import StorageOptions
from binsift.io.stacking import stack
from binsift.optional import needs

# The names under which pandas and Dask store an index that has none.
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")
# The keys of Parquet metadata under which most writers also store the schema as text.
_SCHEMA_KEYS = ("ARROW:schema", "org.apache.spark.sql.parquet.row.metadata")
_CONCURRENT_REQUESTS = 16


def stored_index(names: Iterable[str], kept: Container[str]) -> list[str]:
    """Return the columns among `names` that hold an unnamed index, except the `kept` ones."""
    return [name for name in names if _UNNAMED_INDEX.fullmatch(name) and name not in kept]


def ordered_columns(schema: Any) -> list[str]:
    """Return the columns of a PyArrow schema that hold ordered levels of text."""
    fields = (field for field in schema if getattr(field.type, "ordered", False))
    return [field.name for field in fields if "string" in str(field.type.value_type)]


def enums(batches: Iterable[Any]) -> dict[str, pl.DataType]:
    """Return an Enum for each column whose levels the PyArrow `batches` put in one order."""
    return {name: pl.Enum(order) for name, order in _level_orders(batches).items()}


def _level_orders(batches: Iterable[Any]) -> dict[str, list[Any]]:
    """Return the order of each column's levels, if all the PyArrow `batches` keep to one."""
    orders: dict[str, set[tuple[Any, ...]]] = {}
    for batch in batches:
        for name, column in zip(batch.schema.names, batch.columns, strict=True):
            # One file may hold plain text where the others have levels.
            levels = column.dictionary if hasattr(column, "dictionary") else column.unique().sort()
            orders.setdefault(name, set()).add(tuple(levels.drop_null().to_pylist()))
    return {name: order for name in orders if (order := dtypes.common_order(orders[name]))}


def scan_delta(
    folder: str, subject: str, storage: StorageOptions, kept: Container[str]
) -> pl.LazyFrame:
    """Return the latest version of a Delta table, without any index that is not `kept`."""
    deltalake = needs("deltalake", f"reading the Delta table {subject}")
    try:
        frame = pl.scan_delta(folder, storage_options=storage)
        return frame.drop(stored_index(frame.collect_schema(), kept))
    except deltalake.exceptions.DeltaError as error:
        raise DataError(f"cannot read {subject} as a Delta table: {error}") from None


def scan(
    files: Sequence[DataFile],
    root: str,
    storage: StorageOptions,
    kept: Container[str],
    as_text: Mapping[str, bool],
    *,
    is_ipc: bool,
) -> pl.LazyFrame:
    """Return the rows of Parquet or IPC `files`, without any index that is not `kept`.

    The Hive partitions below `root` are columns, and `as_text` may say which of them are text.
    """
    reader: Any = pl.scan_ipc if is_ipc else pl.scan_parquet
    reader = partial(reader, glob=False, storage_options=storage, hive_partitioning=False)
    schemas = _schemas(reader, files, is_ipc=is_ipc)
    hive_schema, above_root = hive.schema(reader, files, root, schemas[0], as_text)
    if hive_schema is not None:
        reader = partial(reader, hive_partitioning=True, hive_schema=hive_schema)
    is_from_pandas = is_ipc and _is_from_pandas(files[0])
    may_have_levels = is_from_pandas or pl.Categorical in schemas[0].dtypes()
    fields = _arrow_fields(files[0], is_ipc=is_ipc) if may_have_levels else []
    # One scan serves each run of files with the same schema.
    first_files, frames = [], []
    for _, pairs in groupby(zip(files, schemas, strict=True), lambda pair: pair[1]):
        run = [file for file, _ in pairs]
        frame = reader([file.data for file in run] if len(run) > 1 else run[0].data)
        if is_from_pandas and fields:
            frame = _with_missing_levels(frame, run)
        unwanted = [*above_root, *stored_index(frame.collect_schema(), kept)]
        first_files.append(run[0])
        frames.append(frame.drop(unwanted) if unwanted else frame)
    frame = stack(first_files, frames)
    # Polars forgets that levels are ordered, unless it has written them itself.
    if names := [name for name in ordered_columns(fields) if schemas[0][name] == pl.Categorical]:
        types = enums(batch for file in files for batch in _batches(file, names, is_ipc=is_ipc))
        return frame.with_columns(dtypes.casts(types)) if types else frame
    return frame


def numeric_levels(files: Sequence[DataFile]) -> dict[str, list[Any] | None]:
    """Return the categoricals of numbers in IPC `files` from pandas, each with any order.

    Polars reads them as plain numbers. In Parquet they are plain numbers, for pandas too.
    """
    if not (_is_from_pandas(files[0]) and (fields := _arrow_fields(files[0], is_ipc=True))):
        return {}
    from pyarrow import types

    levels: dict[str, list[Any] | None] = {}
    for field in (field for field in fields if types.is_dictionary(field.type)):
        if types.is_integer(field.type.value_type) or types.is_floating(field.type.value_type):
            levels[field.name] = None
            if field.type.ordered:
                batches = (b for file in files for b in _batches(file, [field.name], is_ipc=True))
                levels[field.name] = _level_orders(batches).get(field.name)
    return levels


def _is_from_pandas(file: DataFile) -> bool:
    """Return whether an IPC file starts with the metadata that pandas writes."""
    return bool(re.search(b"pandas|index_columns", file.first_bytes()))


def _schemas(
    reader: Callable[..., pl.LazyFrame], files: Sequence[DataFile], *, is_ipc: bool
) -> list[pl.Schema]:
    """Return each file's schema. Its text in Parquet's metadata is quicker to get and compare."""
    cache: dict[str, pl.Schema] = {}

    def schema_of(file: DataFile) -> pl.Schema:
        uses_metadata = len(files) > 1 and not (is_ipc or file.is_remote)
        metadata = pl.read_parquet_metadata(file.local()) if uses_metadata else {}
        key = next(filter(None, map(metadata.get, _SCHEMA_KEYS)), file.subject)
        if key not in cache:
            cache[key] = reader(file.data).collect_schema()
        return cache[key]

    with ThreadPoolExecutor(_CONCURRENT_REQUESTS) as pool:
        return list((pool.map if files[0].is_remote else map)(schema_of, files))


def _with_missing_levels(frame: pl.LazyFrame, files: Sequence[DataFile]) -> pl.LazyFrame:
    """Return `frame`, or the same rows through PyArrow if a categorical has missing values.

    In a Feather file, pandas gives a missing level the code -1, which Polars refuses.
    """
    from pyarrow import dataset, feather, types

    if paths := [file.data for file in files if isinstance(file.data, str)]:
        stored = dataset.dataset(paths, format="ipc")
    else:
        stored = dataset.dataset([feather.read_table(file.local()) for file in files])
    names = [field.name for field in stored.schema if types.is_dictionary(field.type)]
    columns = (column for batch in stored.to_batches(names) for column in batch.columns)
    if not (names and any(column.null_count for column in columns)):
        return frame
    rows, partitions = pl.scan_pyarrow_dataset(stored), frame.drop(stored.schema.names)
    has_partitions = len(partitions.collect_schema())
    return pl.concat([rows, partitions], how="horizontal_extend") if has_partitions else rows


def _arrow_fields(file: DataFile, *, is_ipc: bool) -> list[Any]:
    """Return the fields of the file's PyArrow schema, or none if PyArrow cannot read it."""
    if file.is_remote or not find_spec("pyarrow"):
        return []
    from pyarrow import ipc, parquet

    if not is_ipc:
        return list(parquet.read_schema(file.local()))
    try:
        with ipc.open_file(file.local()) as opened:
            return list(opened.schema)
    except TypeError:  # pandas cannot restore the type of its own `cut`.
        return []


def _batches(file: DataFile, names: list[str], *, is_ipc: bool) -> Iterator[Any]:
    """Yield the columns of these `names`, as PyArrow batches."""
    from pyarrow import feather, parquet

    if is_ipc:
        yield from feather.read_table(file.local(), names).to_batches()
    else:
        with parquet.ParquetFile(file.local()) as opened:
            yield from opened.iter_batches(2**20, columns=names)
