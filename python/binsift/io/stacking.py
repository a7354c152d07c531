"""The tables of several files, end to end."""

from collections.abc import Mapping, Sequence

import polars as pl

from binsift.errors import DataError
from binsift.input import dtypes
from binsift.io.data_file import DataFile


def stack(files: Sequence[DataFile], frames: Sequence[pl.LazyFrame]) -> pl.LazyFrame:
    """Concatenate the `frames` of `files`. Columns match by name; numbers and times widen."""
    if len(frames) == 1:
        return frames[0]
    # For each column, its types, and the first file that has each.
    types: dict[str, dict[pl.DataType, DataFile]] = {n: {} for n in frames[0].collect_schema()}
    for file, frame in zip(files, frames, strict=True):
        schema = frame.collect_schema()
        if unshared := schema.keys() ^ types.keys():
            raise unshared_column(files[0], file, min(unshared))
        for name, dtype in schema.items():
            types[name].setdefault(dtype, file)
    casts = dtypes.casts({n: _supertype(n, types[n]) for n in types if len(types[n]) > 1})
    return pl.concat([frame.with_columns(casts) for frame in frames], how="diagonal")


def unshared_column(first: DataFile, second: DataFile, name: str) -> DataError:
    """Return the error for a column that only one of two files has."""
    return DataError(f"only one of {first.subject} and {second.subject} has a column {name!r}")


def _supertype(name: str, files_by_type: Mapping[pl.DataType, DataFile]) -> pl.DataType:
    """Return the type that holds all the types of a column. Refuses those of two families."""
    # A file in which all of a column is missing has the type Null.
    types = [dtype for dtype in files_by_type if dtype != pl.Null]
    first, *others = types
    for other in others:
        is_supported = dtypes.is_supported(first) and dtypes.is_supported(other)
        if not is_supported or dtypes.family(first) != dtypes.family(other):
            raise DataError(
                f"column {name!r} is {first} in {files_by_type[first].subject}, but {other} in "
                f"{files_by_type[other].subject}; convert one"
            )
    if others and dtypes.is_text(first):
        return pl.String()
    empty = (pl.LazyFrame(schema={"": dtype}) for dtype in types)
    return pl.concat(empty, how="vertical_relaxed").collect_schema().dtypes()[0]
