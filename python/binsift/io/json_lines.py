"""JSON Lines files, with the keys and types that all their rows show."""

import json
from collections.abc import Sequence
from contextlib import suppress

import polars as pl

from binsift.errors import DataError
from binsift.io import hive
from binsift.io.data_file import DataFile
from binsift.io.options import StorageOptions
from binsift.io.stacking import stack
from binsift.io.text import spellings

# Files of up to this size in all are parsed once, and held in memory.
HELD_BYTES = 2**30
# A pattern for more keys is slower than Polars' inference from all rows.
_MAX_KEYS = 200
_HEAD_ROWS = 100


def scan(
    files: Sequence[DataFile], storage: StorageOptions, partitions: pl.DataFrame
) -> pl.LazyFrame:
    """Return the rows of JSON Lines `files` end to end, each with its row of Hive `partitions`."""
    hold = sum(file.size for file in files) <= HELD_BYTES
    frames = [_scan_file(file, storage, hold=hold) for file in files]
    times = _time_columns(stack(files, frames))
    frame = stack(files, hive.attach(frames, partitions)).with_columns(times)
    return frame.collect().lazy() if hold else frame


def _scan_file(file: DataFile, storage: StorageOptions, *, hold: bool) -> pl.LazyFrame:
    """Return the rows with all their keys. Polars would silently drop a key of only later rows."""
    if hold:
        # A later value of another type fails.
        with suppress(pl.exceptions.ComputeError):
            frame = pl.read_ndjson(file.data, infer_schema_length=_HEAD_ROWS)
            if frame.width <= _MAX_KEYS and _has_only_keys(file, frame.columns):
                return frame.lazy()
    lazy = pl.scan_ndjson(file.data, infer_schema_length=None, storage_options=storage)
    try:
        schema = lazy.collect_schema()
    except pl.exceptions.PolarsError as error:
        fault = _first_fault(file) if hold else None
        raise DataError(f"cannot read {file.subject} as JSON Lines: {fault or error}") from None
    # Or else each query would infer the types again.
    lazy = pl.scan_ndjson(file.data, schema=schema, storage_options=storage)
    return lazy.collect().lazy() if hold else lazy


def _first_fault(file: DataFile) -> str | None:
    """Describe the first bad line. Polars names neither the line nor the cause."""

    def refuse(constant: str) -> None:
        raise ValueError(f"JSON has no {constant}; write null for it")

    lines = [(n, line) for n, line in enumerate(file.content().split(b"\n"), 1) if line.strip()]
    for number, line in lines:
        try:
            if not isinstance(json.loads(line, parse_constant=refuse), dict):
                return f"line {number} is no object in braces"
        except ValueError as error:
            return f"line {number} is not one whole object ({getattr(error, 'msg', error)})"
    return None if lines else "it is empty"


def _has_only_keys(file: DataFile, keys: Sequence[str]) -> bool:
    """Return whether each string in the file is one of `keys` before a colon, or else a value."""
    any_key = "|".join(pl.escape_regex(json.dumps(key, ensure_ascii=False)) for key in keys)
    line = rf'^(?:[^"]|(?:{any_key}) *:|"(?:[^"\\]|\\.)*" *[,}}\]])*$'
    fits = pl.scan_lines(file.data, glob=False).select(pl.first().str.contains(line).all())
    return bool(fits.collect(engine="streaming").item())


def _time_columns(frame: pl.LazyFrame) -> list[pl.Expr]:
    """Return a parser for each column of only ISO dates or times, for which JSON has no type."""
    head = frame.select(pl.selectors.string()).head(_HEAD_ROWS).collect()
    parsed, failures = [], []
    for name, spelling in zip(head.columns, spellings.first_plain(head.get_columns()), strict=True):
        if spelling and spelling.noun in ("dates", "times"):
            text = pl.selectors.by_name(name).as_expr()
            parsed.append(spelling.parse(text).name.keep())
            failures.append(spelling.fails(text).any().name.keep())
    if not parsed:
        return []
    has_failed = frame.select(failures).collect(engine="streaming").row(0)
    return [column for column, failed in zip(parsed, has_failed, strict=True) if not failed]
