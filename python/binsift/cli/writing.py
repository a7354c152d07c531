"""Results on standard output, and tables in files."""

import json
import math
import os
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import polars as pl

from binsift import atomic
from binsift.errors import OptionError
from binsift.input import dtypes
from binsift.io.formats import SUFFIXES
from binsift.results.shown import Shown

_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def show(result: Shown, table: pl.DataFrame, form: str) -> None:
    """CSV holds only the main `table`."""
    if form == "json":
        print(json.dumps(_finite(result.to_dict()), indent=1, ensure_ascii=False))
    elif form == "csv":
        sys.stdout.write(inert(table.lazy()).collect().write_csv())
    else:
        result.show()


def _finite(value: Any) -> Any:
    """JSON has no NaN, and no number for infinity."""
    if isinstance(value, dict):
        return {name: _finite(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def _guarded(text: pl.Expr) -> pl.Expr:
    is_formula = text.str.contains(r"^(\s*[=+\-@]|[\t\r])(?s:.)")
    is_number = text.str.contains(r"^\s*[-+]\d+(\.\d+)?$")
    return pl.when(is_formula & ~is_number).then("'" + text).otherwise(text)


def inert(frame: pl.LazyFrame) -> pl.LazyFrame:
    """With an apostrophe before each name or value that a spreadsheet would take for a formula."""
    schema = frame.collect_schema()
    names = pl.select(_guarded(pl.lit(pl.Series(schema.names())))).to_series()
    return frame.select(
        (_guarded(pl.nth(n).cast(pl.String)) if dtypes.is_text(dtype) else pl.nth(n)).alias(name)
        for n, (name, dtype) in enumerate(zip(names, schema.dtypes(), strict=True))
    )


def check_output(path: str, inputs: Iterable[str]) -> None:
    """Before any work is done: it must have a folder, and be no input under any name."""
    target = Path(os.path.expanduser(path)).resolve()
    if target.is_dir():
        raise OptionError(f"the output {path!r} is a folder; name a file")
    if not target.parent.is_dir():
        raise OptionError(f"the output {path!r} is in no existing folder")
    for each in filter(os.path.exists, map(os.path.expanduser, inputs)):
        if Path(each).resolve() in target.parents or (target.exists() and target.samefile(each)):
            raise OptionError(f"the output {path!r} would change the input {each!r}; name another")


def is_text(path: str) -> bool:
    return path.lower().endswith(tuple(_SEPARATORS))


def sink(path: str, *, raw: bool) -> Callable[[pl.LazyFrame], None]:
    """What writes a table to `path`, in the format of its suffix."""
    suffix = os.path.splitext(path.lower())[1]
    if suffix not in (known := (*SUFFIXES["Parquet"], *SUFFIXES["IPC"], *_SEPARATORS)):
        raise OptionError(f"the output {path!r} must end in one of {', '.join(known)}")

    def write(frame: pl.LazyFrame) -> None:
        with atomic.replacing(path) as draft:
            if suffix in _SEPARATORS:
                text = frame if raw else inert(frame)
                query = text.sink_csv(draft, separator=_SEPARATORS[suffix], lazy=True)
            elif suffix in SUFFIXES["Parquet"]:
                query = frame.sink_parquet(draft, lazy=True)
            else:
                query = frame.sink_ipc(draft, lazy=True)
            # Python handles a signal only while the main thread is not inside Polars.
            pool = ThreadPoolExecutor(1)
            pool.submit(query.collect, engine="streaming").result()
            pool.shutdown()

    return write
