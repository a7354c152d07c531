"""The files behind a path, a glob, a folder or a URL."""

import glob
import gzip
import io
import math
import os
import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any

import polars as pl

from binsift.errors import DataError, NoSuchFileError, UnsupportedTypeError

_WILDCARD = re.compile(r"[*?[]")
_WEB = ("http://", "https://")
# Gzip is taken to leave a tenth of the bytes.
_PACKING = 10
# Beside these, a folder's Parquet files include rows that were deleted or replaced.
_LOGS = {"_delta_log/*": "Delta", "metadata/*.metadata.json": "Iceberg", ".hoodie/*": "Hudi"}


def is_url(path: str) -> bool:
    return "://" in path


def without_secrets(path: str) -> str:
    """The path to show. A web address may hold a password, or a token in its query."""
    return re.sub(r"(?<=://)[^/]*@|\?.*", "", path) if path.startswith(_WEB) else path


def parts(path: str) -> list[str]:
    """The folders and the file name in a path or URL."""
    return path.replace(os.sep, "/").split("/")


@dataclass(frozen=True)
class Source:
    """One file. Its `data` is its path or URL, or its bytes once they are in memory."""

    name: str
    data: str | bytes = field(repr=False)
    # The name in messages.
    what: str

    @classmethod
    def at(cls, path: str) -> Source:
        return cls(name := without_secrets(path), path, repr(name))

    @property
    def is_packed(self) -> bool:
        return self.name.lower().endswith(".gz")

    @property
    def suffix(self) -> str:
        return os.path.splitext(self.name.lower().removesuffix(".gz"))[1]

    @property
    def is_remote(self) -> bool:
        return isinstance(self.data, str) and is_url(self.data)

    @property
    def size(self) -> float:
        """About how many bytes it has when unpacked; infinite for a remote file."""
        if self.is_remote:
            return math.inf
        stored = len(self.data) if isinstance(self.data, bytes) else os.path.getsize(self.data)
        return stored * (_PACKING if self.is_packed else 1)

    def holding(self, content: bytes) -> Source:
        """The same file, with this unpacked `content`."""
        return Source(re.sub(r"(?i)\.gz$", "", self.name), content, self.what)

    def local(self) -> str | io.BytesIO:
        """A path or a stream, for a library that does not read URLs."""
        if self.is_remote:
            raise UnsupportedTypeError(
                f"cannot read {self.what} from a URL, which takes Parquet, IPC, Delta, JSON Lines "
                "or text in UTF-8; download it first"
            )
        return io.BytesIO(self.data) if isinstance(self.data, bytes) else self.data

    def start(self) -> bytes:
        """The first bytes as they are stored; none of a remote file."""
        if isinstance(self.data, bytes) or self.is_remote:
            return self.data[:1024] if isinstance(self.data, bytes) else b""
        with open(self.data, "rb") as file:
            return file.read(1024)

    def may_have(self, mark: bytes) -> bool:
        """False if a quick search shows that the file lacks `mark`."""
        if self.is_remote or self.is_packed or not self.size:
            return True
        if isinstance(self.data, bytes):
            return mark in self.data
        with open(self.data, "rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as whole:
            return whole.find(mark) >= 0

    def content(self) -> bytes:
        """All bytes, unpacked."""
        stored = self.local()
        whole = Path(stored).read_bytes() if isinstance(stored, str) else stored.getvalue()
        try:
            return gzip.decompress(whole) if self.is_packed else whole
        except zlib.error as error:
            raise DataError(f"cannot read {self.what}: {error}") from None


@dataclass(frozen=True)
class Location:
    """What a path stands for."""

    files: Sequence[str]
    # The folder that was named, or the part of a glob before its first wildcard.
    root: str
    is_folder: bool = False
    is_delta: bool = False

    @classmethod
    def of(cls, path: str, storage: dict[str, Any] | None) -> Location:
        """Hidden folders, and in a named folder hidden files too, hold no data."""
        what = repr(without_secrets(path))
        if not is_url(path) and Path(path).is_fifo():
            raise DataError(f"{what} is a pipe, which can be read only once; save it first")
        if os.path.isfile(path) or _is_remote_file(path, storage):
            return cls([path], path)
        # A name may have brackets in it.
        is_glob = bool(_WILDCARD.search(path)) and not os.path.exists(path)
        if is_glob:
            root = "/".join(parts(_WILDCARD.split(path)[0])[:-1])
            found = _matching(path, storage)
        else:
            root = path.rstrip("/" + os.sep)
            if _has_log(root, "_delta_log/*", storage):
                return cls([], root, is_folder=True, is_delta=True)
            found = _matching(f"{_escaped(root)}/**/*", storage)
        asked = [part for part in parts(path) if part.startswith(("_", "."))] * is_glob
        depth, end = len(parts(root)) if root else 0, -1 if is_glob else None
        files = [f for f in found if not any(_is_hidden(p, asked) for p in parts(f)[depth:end])]
        if not files:
            raise NoSuchFileError(f"no file matches the path {what}")
        _refuse_logged(what, root, files, storage)
        return cls(files, root, is_folder=not is_glob)


def _is_remote_file(path: str, storage: dict[str, Any] | None) -> bool:
    """Spark names a folder like a file, so only a listing tells them apart."""
    if path.startswith(_WEB):
        return True
    if not is_url(path) or _WILDCARD.search(path) or "." not in parts(path)[-1]:
        return False
    try:
        return not _matching(f"{path}/**/*", storage)
    except OSError, pl.exceptions.PolarsError:  # A reader may not be allowed to list the store.
        return True


def _escaped(folder: str) -> str:
    return folder if is_url(folder) else glob.escape(folder)


def _matching(pattern: str, storage: dict[str, Any] | None) -> list[str]:
    if not is_url(pattern):
        return sorted(filter(os.path.isfile, glob.glob(pattern, recursive=True)))
    # Polars has no public way to list a store.
    from polars.io._expand_paths import _expand_paths

    listing = _expand_paths(pattern, storage_options=storage)
    return sorted(listing.collect().to_series())


def _is_hidden(part: str, asked: Sequence[str]) -> bool:
    """A partition's column may start with an underscore, and a glob may ask for a hidden name."""
    is_marked = part.startswith(".") or (part.startswith("_") and "=" not in part)
    return is_marked and not any(fnmatch(part, pattern) for pattern in asked)


def _has_log(folder: str, log: str, storage: dict[str, Any] | None) -> bool:
    return bool(_matching(f"{_escaped(folder)}/{log}", storage))


def _refuse_logged(
    what: str, root: str, files: Sequence[str], storage: dict[str, Any] | None
) -> None:
    """Refuse `files` of a table whose log says which of its files count."""
    whole: Callable[[str], str] = str if is_url(root) else os.path.abspath
    top = parts(whole(root))
    while "=" in top[-1]:
        top.pop()
    parents = {tuple(parts(whole(file))[:-1]) for file in files if file.endswith(".parquet")}
    folders = {each[:end] for each in parents for end in range(len(top), len(each) + 1)}
    for folder in sorted(each for each in folders if "=" not in each[-1]):
        for log, kind in _LOGS.items():
            table = "/".join(folder[: -1 if kind == "Iceberg" else None])
            if _has_log(table, log, storage):
                way = "give that folder" if kind == "Delta" else "read it with its own library"
                raise DataError(
                    f"{what} has files of the {kind} table {table!r}, which may hold deleted "
                    f"rows; {way}"
                )
