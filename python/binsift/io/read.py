"""`read`: a file as a Polars frame."""

import os
from typing import Literal, Unpack, overload

import polars as pl

from binsift.errors import UnsupportedTypeError
from binsift.input.schema import Schema
from binsift.io.errors import reading
from binsift.io.file import FileSet, is_path
from binsift.io.options import FileKeywords, ReadOptions
from binsift.io.text.inference import TypedText
from binsift.progress import Progress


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
    """Read a table from files, as every function does that is given a path.

    The formats are Parquet, Arrow IPC, Delta, CSV and other delimited text, JSON Lines, Excel,
    SAS, Stata, SPSS, and a zip archive of one table.

    Args:
        path: A file, a glob, or a folder of Parquet or IPC files. It may be a URL.
        lazy: Give a LazyFrame, for files larger than memory.
        **options: How a text or Excel file was saved, where it does not show: `separator`,
            `encoding`, `null_values`, `decimal`, `date_format`, `text`, `names`, `skip_rows`,
            `skip_footer`, `loose_quotes` and `sheet`. For a URL, `storage_options` as Polars takes
            them. See docs/files.md.

    Returns:
        The table. Each column of a text file has the type that all its values allow.

    Example:
        >>> import binsift as bs, pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "prices.csv")
        ...     _ = path.write_text("item;price\\ntea;1,50\\ncake;?\\n")
        ...     bs.read(path).rows()
        [('tea', 1.5), ('cake', None)]
    """
    if not is_path(path):
        raise UnsupportedTypeError(f"read takes a path, not {type(path).__name__}")
    file = FileSet(path, ReadOptions.parse(options))
    frame = file.frame
    if file.text:
        schema = Schema(frame.collect_schema(), None, file.advice)
        frame = TypedText(file, schema, {}, Progress(None), {}).typed(schema.positions.values())
    with reading(file.what):
        return frame if lazy else frame.collect()
