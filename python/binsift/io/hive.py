"""Hive partitions: columns whose values are in the names of folders, such as year=2024/."""

import re
from collections.abc import Callable, Mapping, Sequence

import polars as pl

from binsift.errors import DataError
from binsift.io.data_file import DataFile, path_parts

# As numbers, 007, 1.10 and 1E5 would be the same as other values.
_CODE = re.compile(r"0\d+|\d+\.\d+0|\d+[eE]\d+")


def partitions(files: Sequence[DataFile], root: str) -> dict[str, set[str]]:
    """Return the values of each partition column, from the folders below `root`."""
    values: dict[str, set[str]] = {}
    depth = len(path_parts(root))
    for file in files:
        for folder in path_parts(file.name)[depth:-1]:
            name, is_partition, value = folder.partition("=")
            if is_partition:
                values.setdefault(name, set()).add(value)
    return values


def schema(
    scan: Callable[..., pl.LazyFrame],
    files: Sequence[DataFile],
    root: str,
    stored: pl.Schema,
    as_text: Mapping[str, bool],
) -> tuple[dict[str, pl.DataType] | None, list[str]]:
    """Return the `hive_schema` for Polars' `scan`, and the columns it adds from above `root`.

    There is no schema if the files' `stored` columns include the partitions. A partition is text
    as `as_text` says, or else if it holds a code such as 007.
    """
    below_root = partitions(files, root)
    if below_root.keys() <= stored.keys():
        return None, []
    names = partitions(files[:1], "")
    above_root = [name for name in names if name not in below_root]
    if clashes := [name for name in above_root if name in stored]:
        raise DataError(
            f"a folder above the partitions of {files[0].subject} would replace its column "
            f"{clashes[0]!r}; give a path above that folder, or rename it"
        )
    inferred = scan([file.data for file in files], hive_partitioning=True).collect_schema()
    types = {name: inferred[name] for name in names}
    for name, values in below_root.items():
        if as_text.get(name, any(map(_CODE.fullmatch, values))):
            types[name] = pl.String()
    return types, above_root
