"""Hive partitions: columns whose values are in the names of folders, such as year=2024/."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from urllib.parse import unquote

import polars as pl

from binsift.errors import DataError
from binsift.io.data_file import DataFile, path_parts
from binsift.io.text import spellings

# As numbers, 007, 1.10 and 1E5 would be the same as other values.
_CODE = re.compile(r"0\d+|\d+\.\d+0|\d+[eE]\d+")
_NULL = "__HIVE_DEFAULT_PARTITION__"


def partitions(paths: Iterable[str], root: str) -> pl.DataFrame:
    """Return the partitions in the folders below `root`, as strings, with a row for each path."""
    depth, rows = len(path_parts(root)), []
    for path in paths:
        pairs = (folder.split("=", 1) for folder in path_parts(path)[depth:-1] if "=" in folder)
        rows.append({name: None if text in (_NULL, "") else unquote(text) for name, text in pairs})
    names = dict.fromkeys(name for row in rows for name in row)
    return pl.DataFrame(
        {n: pl.Series([row.get(n) for row in rows], dtype=pl.String) for n in names}
    )


def text_columns(strings: pl.DataFrame, as_text: Mapping[str, bool]) -> list[str]:
    """Return the partitions that are text: as `as_text` says, or else if one is such as 007."""
    has_codes = {c.name: any(map(_CODE.fullmatch, c.drop_nulls())) for c in strings}
    return [name for name, has_code in has_codes.items() if as_text.get(name, has_code)]


def typed(strings: pl.DataFrame, as_text: Mapping[str, bool]) -> pl.DataFrame:
    """Parse the partitions that hold plain numbers, Booleans or times, and are not text."""
    texts = text_columns(strings, as_text)
    plain = zip(strings, spellings.first_plain(strings.get_columns()), strict=True)
    return strings.with_columns(
        spelling.parse(pl.nth(position)).name.keep()
        for position, (column, spelling) in enumerate(plain)
        if spelling and column.name not in texts
    )


def attach(frames: Sequence[pl.LazyFrame], values: pl.DataFrame) -> Sequence[pl.LazyFrame]:
    """Add a row of partition `values` to each file's frame. A column of the file itself stays."""
    if not values.width:
        return frames
    return [
        frame.with_columns(
            pl.lit(column[row], column.dtype).alias(column.name)
            for column in values
            if column.name not in frame.collect_schema()
        )
        for row, frame in enumerate(frames)
    ]


def schema(
    scan: Callable[..., pl.LazyFrame],
    files: Sequence[DataFile],
    root: str,
    stored: pl.Schema,
    as_text: Mapping[str, bool],
) -> tuple[dict[str, pl.DataType] | None, list[str]]:
    """Return the `hive_schema` for Polars' `scan`, and the columns it adds from above `root`.

    There is no schema if the files' `stored` columns include the partitions.
    """
    below_root = partitions((file.name for file in files), root)
    if set(below_root.columns) <= stored.keys():
        return None, []
    names = partitions([files[0].name], "").columns
    above_root = [name for name in names if name not in below_root]
    if clashes := [name for name in above_root if name in stored]:
        raise DataError(
            f"a folder above the partitions of {files[0].subject} would replace its column "
            f"{clashes[0]!r}; give a path above that folder, or rename it"
        )
    inferred = scan([file.data for file in files], hive_partitioning=True).collect_schema()
    types = {name: inferred[name] for name in names}
    return types | dict.fromkeys(text_columns(below_root, as_text), pl.String()), above_root
