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
        lazy: Whether to return a LazyFrame, for files larger than memory.
        **options: How a text or Excel file was saved, where the file does not show it. An error
            names the keyword that it needs.
            separator=None: The character between cells. None takes the comma, semicolon, tab or
                bar that parts most of the first 100 lines alike, or failing those blanks.
            encoding=None: Any encoding that Python knows, also for SAS, Stata and SPSS. None is
                UTF-8 for text. With any other, the file is held in memory.
            null_values=None: Texts that are missing in every column. With None, only an empty cell
                is missing in text; `NA`, `null`, `?` and the like are too among other types.
            decimal=None: The decimal mark, "." or ",". None goes by the values.
            date_format=None: A format of `strptime`, for each column that mostly follows it. None
                goes by the values.
            text=None: Columns that are to stay text, whatever their values.
            names=None: The names of the columns, for a file without a header. None reads a header.
            skip_rows=None: How many lines come before the header. None skips titles and notes.
            skip_footer=None: How many last rows to drop. None drops none, but refuses a last row
                that looks like a total; 0 keeps that.
            loose_quotes=None: Whether a bare value may have quotes inside, as `5" pipe` has. None
                allows that if the first lines have any. The file is then held in memory.
            sheet=None: The sheet of a spreadsheet. None takes the only one that holds a table.
            storage_options=None: Credentials and settings for a URL, as Polars takes them.

    Returns:
        A Polars DataFrame, or with `lazy` a LazyFrame. Each column of a text file has the type that
        all its values allow.

    Raises:
        NoSuchFileError: `path` matches no file.
        DataError: A file is damaged, or a column can be read in two ways, as `1,234` can.
        OptionError: An option's value is not allowed.
        UnsupportedTypeError: `path` is no path, or a keyword is unknown.
        MissingExtraError: The format needs a library that is not installed.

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
