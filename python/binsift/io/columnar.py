"""Parquet and Arrow IPC files, and what pandas and Hive keep beside their values."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from itertools import groupby
from typing import Any

import polars as pl

from binsift.errors import DataError
from binsift.input import dtypes
from binsift.io.location import Source, parts

# The names under which pandas and Dask store an index that has none.
_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")
# As numbers, 007, 1.10 and 1E5 would be the same as other values.
_CODE = re.compile(r"0\d+|\d+\.\d+0|\d+[eE]\d+")
_SCHEMA_KEYS = ("ARROW:schema", "org.apache.spark.sql.parquet.row.metadata")
_REQUESTS_AT_ONCE = 16


def stored_index(names: Iterable[str], kept: Container[str]) -> list[str]:
    """Those of `names` that hold an unnamed index, unless they are to be `kept`."""
    return [name for name in names if _INDEX.fullmatch(name) and name not in kept]


def ordered(schema: Any) -> list[str]:
    """The columns of a PyArrow schema that hold ordered levels of text."""
    types = ((field.name, field.type) for field in schema if getattr(field.type, "ordered", False))
    return [name for name, own in types if "string" in str(own.value_type)]


def enums(batches: Iterable[Any]) -> dict[str, pl.DataType]:
    """The type of each column of ordered levels in PyArrow `batches`, if they agree on an order."""
    orders: dict[str, set[tuple[str, ...]]] = {}
    for batch in batches:
        for name, column in zip(batch.schema.names, batch.columns, strict=True):
            # One file may hold plain text where the others have levels.
            levels = column.dictionary if hasattr(column, "dictionary") else column.unique().sort()
            orders.setdefault(name, set()).add(tuple(levels.drop_null().to_pylist()))
    agreed = {name: dtypes.common_order(own) for name, own in orders.items()}
    return {name: pl.Enum(order) for name, order in agreed.items() if order}


def partitions(sources: Sequence[Source], root: str) -> dict[str, set[str]]:
    """The values of each Hive partition's column, from the folders below `root`."""
    found: dict[str, set[str]] = {}
    depth = len(parts(root)) if root else 0
    for source in sources:
        for name, is_key, value in (part.partition("=") for part in parts(source.name)[depth:-1]):
            if is_key:
                found.setdefault(name, set()).add(value)
    return found


def scan(
    sources: Sequence[Source],
    root: str,
    storage: dict[str, Any] | None,
    kept: Container[str],
    as_text: Mapping[str, bool],
    *,
    is_ipc: bool,
) -> pl.LazyFrame:
    """The rows of all `sources`, with the partitions below `root`. Only a `kept` index stays.

    `as_text` may say of a partition's column whether it is text.
    """
    read: Any = pl.scan_ipc if is_ipc else pl.scan_parquet
    read = partial(read, glob=False, storage_options=storage, hive_partitioning=False)

    known: dict[str, pl.Schema] = {}

    def schema_of(source: Source) -> pl.Schema:
        """Most writers also store the schema as text, which is quicker to get and compare."""
        is_cheap = len(sources) > 1 and not (is_ipc or source.is_remote)
        stored = pl.read_parquet_metadata(source.local()) if is_cheap else {}
        key = next(filter(None, map(stored.get, _SCHEMA_KEYS)), source.what)
        if key not in known:
            known[key] = read(source.data).collect_schema()
        return known[key]

    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        schemas = list((pool.map if sources[0].is_remote else map)(schema_of, sources))
    hive, outer = _hive(read, sources, root, schemas[0], as_text)
    is_from_pandas = is_ipc and re.search(b"pandas|index_columns", sources[0].start())
    may_have_levels = is_from_pandas or pl.Categorical in schemas[0].dtypes()
    fields = _arrow_fields(sources[0], is_ipc=is_ipc) if may_have_levels else []
    runs = []
    for _, alike in groupby(zip(sources, schemas, strict=True), lambda pair: pair[1]):
        files = [source for source, _ in alike]
        frame = read([each.data for each in files] if files[1:] else files[0].data, **hive)
        if is_from_pandas and fields:
            frame = _with_missing_levels(frame, files)
        unwanted = [*outer, *stored_index(frame.collect_schema(), kept)]
        runs.append((files[0], frame.drop(unwanted) if unwanted else frame))
    frame = stacked(runs)
    # Polars forgets that levels are ordered, unless it has written them itself.
    if names := [name for name in ordered(fields) if schemas[0][name] == pl.Categorical]:
        types = enums(batch for each in sources for batch in _batches(each, names, is_ipc=is_ipc))
        return frame.with_columns(dtypes.casts(types)) if types else frame
    return frame


def _hive(
    read: Any, sources: Sequence[Source], root: str, stored: pl.Schema, as_text: Mapping[str, bool]
) -> tuple[dict[str, Any], list[str]]:
    """The keywords that read the partitions, and the columns that those add from above `root`."""
    keys = partitions(sources, root)
    if keys.keys() <= stored.keys():
        return {}, []
    named = partitions(sources[:1], "")
    outer = [name for name in named if name not in keys]
    for name in outer:
        if name in stored:
            raise DataError(
                f"a folder above the partitions of {sources[0].what} would replace its column "
                f"{name!r}; give a path above that folder, or rename it"
            )
    types = read([each.data for each in sources], hive_partitioning=True).collect_schema()
    texts = (n for n, values in keys.items() if as_text.get(n, any(map(_CODE.fullmatch, values))))
    schema = {name: types[name] for name in named} | dict.fromkeys(texts, pl.String())
    return {"hive_partitioning": True, "hive_schema": schema}, outer


def _with_missing_levels(frame: pl.LazyFrame, files: Sequence[Source]) -> pl.LazyFrame:
    """In a Feather file, pandas gives a missing level the code -1, which Polars refuses."""
    from pyarrow import dataset, feather, types

    paths = [each.data for each in files if isinstance(each.data, str)]
    held = (feather.read_table(each.local()) for each in files)
    stored = dataset.dataset(paths, format="ipc") if paths else dataset.dataset(list(held))
    names = [field.name for field in stored.schema if types.is_dictionary(field.type)]
    columns = (column for batch in stored.to_batches(names) for column in batch.columns)
    if not (names and any(column.null_count for column in columns)):
        return frame
    rows, partitioned = pl.scan_pyarrow_dataset(stored), frame.drop(stored.schema.names)
    has_partitions = len(partitioned.collect_schema())
    return pl.concat([rows, partitioned], how="horizontal_extend") if has_partitions else rows


def _arrow_fields(source: Source, *, is_ipc: bool) -> list[Any]:
    """The columns as PyArrow sees them, if it can."""
    if source.is_remote or not find_spec("pyarrow"):
        return []
    from pyarrow import ipc, parquet

    if not is_ipc:
        return list(parquet.read_schema(source.local()))
    try:
        with ipc.open_file(source.local()) as file:
            return list(file.schema)
    except TypeError:  # pandas cannot restore the type of its own `cut`.
        return []


def _batches(source: Source, names: list[str], *, is_ipc: bool) -> Iterator[Any]:
    from pyarrow import feather, parquet

    if is_ipc:
        yield from feather.read_table(source.local(), names).to_batches()
    else:
        with parquet.ParquetFile(source.local()) as file:
            yield from file.iter_batches(2**20, columns=names)


def stacked(tables: Sequence[tuple[Source, pl.LazyFrame]]) -> pl.LazyFrame:
    """The tables end to end. Columns match by name, and numbers or times widen to one type."""
    (first, frame), *others = tables
    if not others:
        return frame
    names = frame.collect_schema().names()
    seen: dict[str, dict[pl.DataType, Source]] = {name: {} for name in names}
    for source, table in tables:
        schema = table.collect_schema()
        if odd := schema.keys() ^ seen.keys():
            raise DataError(f"only one of {first.what} and {source.what} has a column {min(odd)!r}")
        for name, dtype in schema.items():
            seen[name].setdefault(dtype, source)
    wide = {name: _widest(name, own) for name, own in seen.items() if len(own) > 1}
    return pl.concat([t.with_columns(dtypes.casts(wide)) for _, t in tables], how="diagonal")


def _widest(name: str, types: Mapping[pl.DataType, Source]) -> pl.DataType:
    """A file in which all of a column is missing has the type Null."""
    first, *others = own = [dtype for dtype in types if dtype != pl.Null]
    for other in others:
        is_plain = dtypes.is_supported(first) and dtypes.is_supported(other)
        if not is_plain or dtypes.family(first) != dtypes.family(other):
            raise DataError(
                f"column {name!r} is {first} in {types[first].what}, but {other} in "
                f"{types[other].what}; convert one"
            )
    if others and dtypes.is_text(first):
        return pl.String()
    empty = (pl.LazyFrame(schema={"": dtype}) for dtype in own)
    return pl.concat(empty, how="vertical_relaxed").collect_schema().dtypes()[0]
