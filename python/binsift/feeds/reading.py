"""`read`: a file as a Polars frame."""

from __future__ import annotations

import os
from typing import Literal, Unpack, overload

import polars as pl

from binsift.errors import UnsupportedTypeError
from binsift.feeds.dataset import Dataset
from binsift.input import files
from binsift.input.files import Dialect, File, FileKeywords
from binsift.input.schema import Schema


@overload
def read(
    path: str | os.PathLike[str], *, lazy: Literal[False] = False, **options: Unpack[FileKeywords]
) -> pl.DataFrame: ...


@overload
def read(
    path: str | os.PathLike[str], *, lazy: Literal[True], **options: Unpack[FileKeywords]
) -> pl.LazyFrame: ...


def read(
    path: str | os.PathLike[str], *, lazy: bool = False, **options: Unpack[FileKeywords]
) -> pl.DataFrame | pl.LazyFrame:
    """Read Parquet, IPC, CSV, TSV or Excel files, as every function does that is given a path.

    Args:
        path: A file, a glob, or a folder of Parquet files.
        lazy: Give a LazyFrame, for files larger than memory.
        **options: How a text or Excel file was saved, where it does not show: `separator`,
            `encoding`, `null_values`, `decimal`, `date_format`, `text`, `names`, `skip_rows`,
            `skip_footer` and `sheet`. See docs/files.md.

    Returns:
        The table. Each column of a text file has the type that all its values allow.
    """
    if not files.is_path(path):
        raise UnsupportedTypeError(f"read takes a path, not {type(path).__name__}")
    file = File(path, Dialect.parse(options))
    schema = Schema(file)
    frame = Dataset(file, schema, None).lazy(schema.names)
    with files.reading(file.what):
        return frame if lazy else frame.collect()
