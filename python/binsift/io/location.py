"""The search for the files behind a path, a glob, a folder or a URL."""

import glob
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import polars as pl

from binsift.errors import DataError, NoSuchFileError
from binsift.io.data_file import WEB_SCHEMES, is_url, path_parts, without_secrets
from binsift.io.options import StorageOptions

_WILDCARD = re.compile(r"[*?[]")
# The transaction log of each table format. Beside one, Parquet files may hold deleted rows.
_LOGS = {"Delta": "_delta_log/*", "Iceberg": "metadata/*.metadata.json", "Hudi": ".hoodie/*"}


@dataclass(frozen=True)
class Location:
    """The paths of the files that a user's path stands for. A Delta table lists none."""

    paths: Sequence[str]
    # The file or folder that was named, or the folders of a glob before its first wildcard.
    root: str
    is_folder: bool = False
    is_delta: bool = False

    @classmethod
    def of(cls, path: str, storage: StorageOptions) -> Location:
        """Find the files. Skips hidden folders, and in a named folder hidden files too."""
        subject = repr(without_secrets(path))
        if not is_url(path) and Path(path).is_fifo():
            raise DataError(f"{subject} is a pipe, which can be read only once; save it first")
        if os.path.isfile(path) or _is_remote_file(path, storage):
            return cls([path], path)
        # The name of a real folder may have brackets in it.
        is_glob = bool(_WILDCARD.search(path)) and not os.path.exists(path)
        if is_glob:
            root = "/".join(path_parts(_WILDCARD.split(path)[0])[:-1])
            matches = _glob(path, storage)
            asked_for = [part for part in path_parts(path) if part.startswith(("_", "."))]
        else:
            root = path.rstrip("/" + os.sep)
            if _glob_in(root, _LOGS["Delta"], storage):
                return cls([], root, is_folder=True, is_delta=True)
            matches, asked_for = _glob_in(root, "**/*", storage), []
        below_root = slice(len(path_parts(root)), -1 if is_glob else None)
        paths = [match for match in matches if not _is_hidden(match, below_root, asked_for)]
        if not paths:
            raise NoSuchFileError(f"no file matches the path {subject}")
        _refuse_logged_tables(subject, root, paths, storage)
        return cls(paths, root, is_folder=not is_glob)


def _is_remote_file(path: str, storage: StorageOptions) -> bool:
    if path.startswith(WEB_SCHEMES):
        return True
    if not is_url(path) or _WILDCARD.search(path) or "." not in path_parts(path)[-1]:
        return False
    # Spark names a folder like a file, so only a listing tells them apart.
    try:
        return not _glob_in(path, "**/*", storage)
    except OSError, pl.exceptions.PolarsError:  # A reader may not be allowed to list the store.
        return True


def _glob(pattern: str, storage: StorageOptions) -> list[str]:
    """Return the local or remote files that match `pattern`, sorted."""
    if not is_url(pattern):
        return sorted(filter(os.path.isfile, glob.glob(pattern, recursive=True)))
    # Polars has no public way to list a store.
    from polars.io._expand_paths import _expand_paths

    return sorted(_expand_paths(pattern, storage_options=storage).collect().to_series())


def _glob_in(folder: str, pattern: str, storage: StorageOptions) -> list[str]:
    return _glob(f"{folder if is_url(folder) else glob.escape(folder)}/{pattern}", storage)


def _is_hidden(path: str, checked: slice, asked_for: Sequence[str]) -> bool:
    """Return whether a `checked` part of `path` is hidden, and fits no pattern in `asked_for`."""
    return any(
        # The name of a Hive partition may start with an underscore.
        (part.startswith(".") or (part.startswith("_") and "=" not in part))
        and not any(fnmatch(part, pattern) for pattern in asked_for)
        for part in path_parts(path)[checked]
    )


def _refuse_logged_tables(
    subject: str, root: str, paths: Sequence[str], storage: StorageOptions
) -> None:
    """Refuse `paths` inside a table whose transaction log says which of its files count."""
    absolute: Callable[[str], str] = str if is_url(root) else os.path.abspath
    top = path_parts(absolute(root))
    while "=" in top[-1]:
        top.pop()
    parents = {tuple(path_parts(absolute(p))[:-1]) for p in paths if p.endswith(".parquet")}
    folders = {parent[:end] for parent in parents for end in range(len(top), len(parent) + 1)}
    for folder in sorted(folder for folder in folders if "=" not in folder[-1]):
        for kind, log in _LOGS.items():
            table = "/".join(folder[:-1] if kind == "Iceberg" else folder)
            if _glob_in(table, log, storage):
                remedy = "give that folder" if kind == "Delta" else "read it with its own library"
                raise DataError(
                    f"{subject} has files of the {kind} table {table!r}, which may hold deleted "
                    f"rows; {remedy}"
                )
