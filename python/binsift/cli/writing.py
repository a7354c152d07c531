"""Results on standard output, and tables in files."""

import json
import math
import os
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import polars as pl

from binsift import atomic
from binsift.errors import OptionError
from binsift.input import dtypes
from binsift.io.formats import SUFFIXES

_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def print_json(data: Any) -> None:
    """Print `data` as strict JSON."""
    print(json.dumps(_finite(data), indent=1, ensure_ascii=False))


def print_csv(table: pl.DataFrame) -> None:
    """Print `table` as CSV that is safe to open in a spreadsheet."""
    sys.stdout.write(_without_formulas(table.lazy()).collect().write_csv())


def _finite(value: Any) -> Any:
    """Return `value` with null for NaN and a string for infinity, since JSON has neither."""
    if isinstance(value, dict):
        return {name: _finite(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def _escaped(text: pl.Expr) -> pl.Expr:
    is_formula = text.str.contains(r"^(\s*[=+\-@]|[\t\r])(?s:.)")
    is_number = text.str.contains(r"^\s*[-+]\d+(\.\d+)?$")
    return pl.when(is_formula & ~is_number).then("'" + text).otherwise(text)


def _without_formulas(frame: pl.LazyFrame) -> pl.LazyFrame:
    """Put an apostrophe before each name or value that a spreadsheet would take for a formula."""
    schema = frame.collect_schema()
    names = pl.select(_escaped(pl.lit(pl.Series(schema.names())))).to_series()
    return frame.select(
        (_escaped(pl.nth(n).cast(pl.String)) if dtypes.is_text(dtype) else pl.nth(n)).alias(name)
        for n, (name, dtype) in enumerate(zip(names, schema.dtypes(), strict=True))
    )


def check_output(path: str, inputs: Iterable[str]) -> None:
    """Refuse an output `path` that is a folder, lies in none, or would change any of `inputs`."""
    target = Path(os.path.expanduser(path)).resolve()
    if target.is_dir():
        raise OptionError(f"the output {path!r} is a folder; name a file")
    if not target.parent.is_dir():
        raise OptionError(f"the output {path!r} is in no existing folder")
    for other in filter(os.path.exists, map(os.path.expanduser, inputs)):
        if Path(other).resolve() in target.parents or (target.exists() and target.samefile(other)):
            raise OptionError(f"the output {path!r} would change the input {other!r}; name another")


def check_suffix(path: str) -> None:
    """Refuse an output `path` whose suffix stands for no format that `write_table` writes."""
    suffixes = (*SUFFIXES["Parquet"], *SUFFIXES["IPC"], *_SEPARATORS)
    if _suffix(path) not in suffixes:
        raise OptionError(f"the output {path!r} must end in one of {', '.join(suffixes)}")


def is_text(path: str) -> bool:
    """Return whether `path` names a CSV or TSV file."""
    return _suffix(path) in _SEPARATORS


def write_table(frame: pl.LazyFrame, path: str, *, raw: bool) -> None:
    """Stream `frame` to `path` in the format of its suffix. Unless `raw`, text has no formulas."""
    with atomic.replacing(path) as draft:
        if separator := _SEPARATORS.get(_suffix(path)):
            text = frame if raw else _without_formulas(frame)
            query = text.sink_csv(draft, separator=separator, lazy=True)
        elif _suffix(path) in SUFFIXES["Parquet"]:
            query = frame.sink_parquet(draft, lazy=True)
        else:
            query = frame.sink_ipc(draft, lazy=True)
        # Python handles a signal only while the main thread is not inside Polars. A `with` block
        # would wait for the query even then.
        pool = ThreadPoolExecutor(1)
        pool.submit(query.collect, engine="streaming").result()
        pool.shutdown()


def _suffix(path: str) -> str:
    return os.path.splitext(path.lower())[1]
