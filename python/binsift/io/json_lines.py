"""JSON Lines files, with the keys and types that all their rows show."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import polars as pl

from binsift.errors import DataError
from binsift.io.location import Source
from binsift.io.text import spellings

# Files of up to so many bytes are parsed once, and held.
HELD_BYTES = 2**30
# A pattern for more keys is slower than Polars' inference from all rows.
_MOST_KEYS = 200
_FIRST_ROWS = 100


def scan(source: Source, storage: dict[str, Any] | None, *, hold: bool) -> pl.LazyFrame:
    """Polars goes by the first rows, and silently drops a key that only later ones have."""
    if hold:
        # A later value of another type fails.
        with suppress(pl.exceptions.ComputeError):
            frame = pl.read_ndjson(source.data, infer_schema_length=_FIRST_ROWS)
            if frame.width <= _MOST_KEYS and _has_only(source, frame.columns):
                return frame.lazy()
    lazy = pl.scan_ndjson(source.data, infer_schema_length=None, storage_options=storage)
    try:
        schema = lazy.collect_schema()
    except pl.exceptions.PolarsError as error:
        fault = _first_fault(source) if hold else None
        raise DataError(f"cannot read {source.what} as JSON Lines: {fault or error}") from None
    # Or else each query would infer the types again.
    lazy = pl.scan_ndjson(source.data, schema=schema, storage_options=storage)
    return lazy.collect().lazy() if hold else lazy


def _first_fault(source: Source) -> str | None:
    """Polars names neither the line nor the cause."""

    def refuse(constant: str) -> None:
        raise ValueError(f"JSON has no {constant}; write null for it")

    lines = [(n, line) for n, line in enumerate(source.content().split(b"\n"), 1) if line.strip()]
    for number, line in lines:
        try:
            if not isinstance(json.loads(line, parse_constant=refuse), dict):
                return f"line {number} is no object in braces"
        except ValueError as error:
            return f"line {number} is not one whole object ({getattr(error, 'msg', error)})"
    return None if lines else "it is empty"


def _has_only(source: Source, keys: Sequence[str]) -> bool:
    """Whether each string in the file is one of `keys` before a colon, or else a value."""
    known = "|".join(pl.escape_regex(json.dumps(key, ensure_ascii=False)) for key in keys)
    line = rf'^(?:[^"]|(?:{known}) *:|"(?:[^"\\]|\\.)*" *[,}}\]])*$'
    fits = pl.scan_lines(source.data, glob=False).select(pl.first().str.contains(line).all())
    return bool(fits.collect(engine="streaming").item())


def with_times(frame: pl.LazyFrame) -> pl.LazyFrame:
    """JSON has no type for dates and times, so columns whose text is all ISO become those."""
    head = frame.select(pl.selectors.string()).head(_FIRST_ROWS).collect()
    found = zip(head.columns, spellings.plainest(head.get_columns()), strict=True)
    likely = [
        (pl.selectors.by_name(name).as_expr(), spelling)
        for name, spelling in found
        if spelling and spelling.kind in ("dates", "times")
    ]
    if not likely:
        return frame
    missed = frame.select(own.misses(text).any().name.keep() for text, own in likely)
    pairs = zip(likely, missed.collect(engine="streaming").row(0), strict=True)
    return frame.with_columns(own.parse(t).name.keep() for (t, own), miss in pairs if not miss)
