"""A path or a glob of Parquet, IPC or CSV files, as a LazyFrame."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from glob import iglob
from typing import Any, TypeGuard

import polars as pl

from binsift.errors import DataError, NoSuchFileError, UnsupportedTypeError

_PARQUET = (".parquet", ".pq")
_IPC = (".ipc", ".arrow", ".feather")
_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def is_path(data: object) -> TypeGuard[str | os.PathLike[str]]:
    """Whether `data` names files."""
    return isinstance(data, str | os.PathLike)


def _suffix(path: str) -> str:
    return os.path.splitext(path.lower().removesuffix(".gz"))[1]


def is_text(path: str | os.PathLike[str]) -> bool:
    """Whether the files do not say which type a column has."""
    return _suffix(os.fspath(path)) in _SEPARATORS


def scan(given: str | os.PathLike[str]) -> pl.LazyFrame:
    """The columns of a text file are all strings. A folder is taken to hold Parquet files."""
    path = os.path.expanduser(given)
    # A file may have brackets in its name.
    suffix, glob = _suffix(path), not os.path.exists(path)
    if glob and "://" not in path and not any(iglob(path, recursive=True)):
        raise NoSuchFileError(f"data is the path {path!r}, but no file matches it")
    if suffix in _SEPARATORS:
        frame = pl.scan_csv(path, separator=_SEPARATORS[suffix], infer_schema=False, glob=glob)
    elif suffix in _IPC:
        frame = pl.scan_ipc(path, glob=glob)
    elif suffix in _PARQUET or os.path.isdir(path):
        # Spark leaves checksums and markers beside its files.
        hidden = [".", "_"] if os.path.isdir(path) else None
        frame = pl.scan_parquet(path, glob=glob, hidden_file_prefix=hidden)
    else:
        raise UnsupportedTypeError(
            f"data is the path {path!r}, which is no folder and ends in none of "
            f"{', '.join([*_PARQUET, *_IPC, *_SEPARATORS])}"
        )
    with reading(repr(path)):
        first, *others = frame.collect_schema().names()
    for mark in ";\t|," if is_text(path) and not others else ():
        if mark in first:
            raise DataError(
                f"the columns of {path!r} seem to be separated by {mark!r}; pass "
                f"polars.scan_csv(path, separator={mark!r})"
            )
    return frame


@contextmanager
def reading(what: str) -> Iterator[Any]:
    """Turns what Polars raises while it reads into binsift's errors."""
    try:
        yield
    except FileNotFoundError as error:
        raise NoSuchFileError(f"cannot read {what}: {error}") from None
    except (pl.exceptions.PolarsError, OSError) as error:
        raise DataError(f"cannot read {what}: {error}") from error
