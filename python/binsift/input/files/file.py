"""A path or a glob, as a LazyFrame."""

from __future__ import annotations

import os
from functools import cached_property
from glob import glob
from pathlib import Path
from typing import TypeGuard

import polars as pl

from binsift.errors import DataError, NoSuchFileError, OptionError, UnsupportedTypeError
from binsift.input.files import excel
from binsift.input.files.dialect import Dialect, option, reading
from binsift.input.files.text import Text, content

PARQUET = (".parquet", ".pq")
IPC = (".ipc", ".arrow", ".feather")
_TEXT = (".csv", ".tsv", ".txt")
_EXCEL = (".xlsx", ".xlsm", ".xls", ".ods")


def is_path(data: object) -> TypeGuard[str | os.PathLike[str]]:
    """Whether `data` names files."""
    return isinstance(data, str | os.PathLike)


class File(os.PathLike[str]):
    """A path that knows how to read its files. A folder is taken to hold Parquet files."""

    def __init__(self, path: str | os.PathLike[str], dialect: Dialect | None = None) -> None:
        self._path, self.dialect = os.path.expanduser(path), dialect or Dialect()
        self._suffix = os.path.splitext(self._path.lower().removesuffix(".gz"))[1]
        self.what = repr(self._path)

    @classmethod
    def of(cls, path: str | os.PathLike[str]) -> File:
        return path if isinstance(path, File) else cls(path)

    def __fspath__(self) -> str:
        return self._path

    @cached_property
    def paths(self) -> list[str]:
        # A file may have brackets in its name.
        if Path(self._path).is_fifo():
            raise DataError(f"{self.what} is a pipe, which can be read only once; save it first")
        if os.path.exists(self._path) or "://" in self._path:
            return [self._path]
        if not (matched := sorted(glob(self._path, recursive=True))):
            raise NoSuchFileError(f"no file matches the path {self.what}")
        return matched

    @cached_property
    def text(self) -> Text | None:
        """The cells as strings, of files that do not say which type a column has."""
        paths, dialect = self.paths, self.dialect
        if self._suffix in PARQUET + IPC or os.path.isdir(self._path):
            self._refuse([name for name in vars(dialect) if name != "sheet"], "text and Excel")
            self._refuse(["sheet"], "Excel")
            return None
        with reading(self.what):
            if self._suffix in _EXCEL:
                self._refuse(["separator", "encoding"], "text")
                sheets = [(repr(path), excel.as_text(path, dialect.sheet)) for path in paths]
                return Text.of(sheets, [","], dialect)
            if self._suffix not in _TEXT and dialect.separator is None:
                raise UnsupportedTypeError(
                    f"the path {self.what} is no folder and ends in none of "
                    f"{', '.join([*PARQUET, *IPC, *_TEXT, *_EXCEL])}; if it is a table in "
                    f"text, say so with {option('separator', ',')}"
                )
            self._refuse(["sheet"], "Excel")
            # Names and numbers hold commas more often than any of the others.
            separators = dialect.separator or "\t;|,"
            sources = [(repr(path), _in_utf8(path, dialect.encoding)) for path in paths]
            return Text.of(sources, list(separators), dialect)

    def _refuse(self, options: list[str], kind: str) -> None:
        for name in options:
            if getattr(self.dialect, name) is not None:
                raise OptionError(f"{name}= applies to {kind} files, not to {self.what}; drop it")

    @cached_property
    def frame(self) -> pl.LazyFrame:
        """The columns of a text file are all strings."""
        if self.text:
            return self.text.frame
        path, is_glob = self._path, not os.path.exists(self._path)
        if self._suffix in IPC:
            frame = pl.scan_ipc(path, glob=is_glob)
        else:
            # Spark leaves checksums and markers beside its files.
            hidden = [".", "_"] if os.path.isdir(path) else None
            frame = pl.scan_parquet(path, glob=is_glob, hidden_file_prefix=hidden)
        folder = " as Parquet files (for others, give a glob)" * os.path.isdir(path)
        with reading(self.what + folder):
            frame.collect_schema()
        return frame


def _in_utf8(path: str, encoding: str | None) -> str | bytes:
    """Polars reads nothing else, so text in another encoding is held in memory."""
    if encoding is None:
        return path
    try:
        return content(path).decode(encoding).encode()
    except LookupError:
        raise OptionError(f"encoding={encoding!r} is not one that Python knows") from None
    except UnicodeError as error:
        raise DataError(f"cannot read {path!r} with encoding={encoding!r}: {error}") from None
