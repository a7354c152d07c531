"""One file of a table: on disk, behind a URL, or in memory."""

import gzip
import io
import math
import os
import re
import zlib
from dataclasses import dataclass, field
from mmap import ACCESS_READ, mmap
from pathlib import Path

from binsift.errors import DataError, UnsupportedTypeError

WEB_SCHEMES = ("http://", "https://")
# Gzip is taken to leave a tenth of the bytes.
_GZIP_RATIO = 10
_HEAD_BYTES = 1024


def is_url(path: str) -> bool:
    """Return whether `path` has a scheme, such as s3://."""
    return "://" in path


def without_secrets(path: str) -> str:
    """Return `path` fit to be shown: a web address loses its password and its query's tokens."""
    return re.sub(r"(?<=://)[^/]*@|\?.*", "", path) if path.startswith(WEB_SCHEMES) else path


def path_parts(path: str) -> list[str]:
    """Return the folders and the file name in a path or URL. An empty path has none."""
    return path.replace(os.sep, "/").split("/") if path else []


@dataclass(frozen=True)
class DataFile:
    """One file. Its `data` is its path or URL, or its bytes once they are in memory."""

    name: str
    data: str | bytes = field(repr=False)
    # How messages refer to the file.
    subject: str

    @classmethod
    def at(cls, path: str) -> DataFile:
        """Return the file at a path or URL, without opening it."""
        name = without_secrets(path)
        return cls(name, path, repr(name))

    @property
    def is_gzipped(self) -> bool:
        return self.name.lower().endswith(".gz")

    @property
    def suffix(self) -> str:
        """The suffix before any .gz, in lower case."""
        return os.path.splitext(self.name.lower().removesuffix(".gz"))[1]

    @property
    def is_remote(self) -> bool:
        return isinstance(self.data, str) and is_url(self.data)

    @property
    def size(self) -> float:
        """An estimate of the bytes after decompression; infinite for a remote file."""
        if self.is_remote:
            return math.inf
        stored = len(self.data) if isinstance(self.data, bytes) else os.path.getsize(self.data)
        return stored * (_GZIP_RATIO if self.is_gzipped else 1)

    def with_content(self, content: bytes) -> DataFile:
        """Return a file in memory that has this one's name, and the uncompressed `content`."""
        return DataFile(re.sub(r"(?i)\.gz$", "", self.name), content, self.subject)

    def local(self) -> str | io.BytesIO:
        """Return a path or a stream, for a library that reads no URLs. Refuses a remote file."""
        if self.is_remote:
            raise UnsupportedTypeError(
                f"cannot read {self.subject} from a URL, which takes Parquet, IPC, Delta, JSON "
                "Lines or text in UTF-8; download it first"
            )
        return io.BytesIO(self.data) if isinstance(self.data, bytes) else self.data

    def first_bytes(self) -> bytes:
        """Return the first bytes as they are stored, or none if the file is remote."""
        if isinstance(self.data, bytes):
            return self.data[:_HEAD_BYTES]
        if self.is_remote:
            return b""
        with open(self.data, "rb") as file:
            return file.read(_HEAD_BYTES)

    def may_contain(self, needle: bytes) -> bool:
        """Return True unless a quick search shows that the file lacks `needle`."""
        if self.is_remote or self.is_gzipped or not self.size:
            return True
        if isinstance(self.data, bytes):
            return needle in self.data
        with open(self.data, "rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as mapped:
            return mapped.find(needle) >= 0

    def content(self) -> bytes:
        """Return all the file's bytes, decompressed."""
        local = self.local()
        stored = Path(local).read_bytes() if isinstance(local, str) else local.getvalue()
        try:
            return gzip.decompress(stored) if self.is_gzipped else stored
        except zlib.error as error:
            raise DataError(f"cannot read {self.subject}: {error}") from None
