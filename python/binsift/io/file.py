"""A path, a glob, a folder or a URL as a LazyFrame."""

import os
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import TypeGuard

import polars as pl

from binsift.errors import DataError, OptionError
from binsift.forks import require_engine
from binsift.io import archive, columnar, excel, formats, json_lines, statistical
from binsift.io.dialect import Dialect, reading
from binsift.io.formats import Format
from binsift.io.location import Location, Source, without_secrets
from binsift.io.text.strings import Text
from binsift.optional import needs

_ALL_TEXT: tuple[Format, ...] = ("text", "Excel")
# The formats that an option applies to, if not to those above.
_APPLIES: dict[str, tuple[Format, ...]] = {
    "separator": ("text",),
    "encoding": ("text", "SAS", "Stata", "SPSS"),
    "sheet": ("Excel",),
    "storage_options": tuple(formats.SUFFIXES),
}


def is_path(data: object) -> TypeGuard[str | os.PathLike[str]]:
    """Whether `data` names files."""
    return isinstance(data, str | os.PathLike)


class File(os.PathLike[str]):
    """A path that knows how to read its files."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        dialect: Dialect | None = None,
        kept: Collection[str] = (),
    ) -> None:
        """A stored index is a column only if its name is among those to be `kept`."""
        self._path, self.dialect, self._kept = os.path.expanduser(path), dialect or Dialect(), kept
        if self._path.startswith("file://"):
            from urllib.request import url2pathname

            self._path = url2pathname(self._path.removeprefix("file://").removeprefix("localhost"))
        self.name = without_secrets(self._path)
        self.what = repr(self.name)
        self._storage = self.dialect.storage_options

    @classmethod
    def of(cls, path: str | os.PathLike[str], kept: Collection[str] = ()) -> File:
        """The same file if it is one already, so that it is opened once."""
        if not isinstance(path, File):
            return cls(path, None, kept)
        is_same = not columnar.stored_index(kept, path._kept)
        return path if is_same else cls(path._path, path.dialect, kept)

    def __fspath__(self) -> str:
        return self._path

    @cached_property
    def _location(self) -> Location:
        with reading(self.what):
            return Location.of(self._path, self._storage)

    @property
    def paths(self) -> list[str]:
        """Any folder that was named, and each file."""
        return [self._path] * self._location.is_folder + [*self._location.files]

    @cached_property
    def sources(self) -> list[Source]:
        """The files that hold the rows."""
        sources = list(map(Source.at, self._location.files))
        if not self._location.is_folder:
            with reading(self.what):
                return [archive.only_table(s) if s.suffix == ".zip" else s for s in sources]
        # Hive and Athena write Parquet files without a suffix.
        tables = [s for s in sources if s.size and (formats.named_by(s) or not s.suffix)]
        if sources and not any(formats.named_by(s) in ("Parquet", "IPC", None) for s in tables):
            raise DataError(
                f"the folder {self.what} has no Parquet or IPC files; for others, give a glob "
                f"such as {os.path.join(self.name, '**', '*' + (tables or sources)[0].suffix)!r}"
            )
        return [each for each in tables if each.suffix != ".txt"]

    @cached_property
    def format(self) -> Format:
        """That of every file. The options must apply to it."""
        other: Format | None = "Parquet" if self._location.is_folder else None
        other = other or ("text" if self.dialect.separator else None)
        found: dict[Format, Source] = {}
        for source in self.sources:
            if not (own := formats.named_by(source) or other):
                raise formats.unknown(source)
            found.setdefault(own, source)
        if len(found) > 1:
            mixed = " and ".join(f"{own} such as {each.what}" for own, each in found.items())
            raise DataError(f"{self.what} holds {mixed}; give a glob for one of them")
        kind: Format = next(iter(found), "Parquet")
        for name, value in vars(self.dialect).items():
            if value is not None and kind not in (suited := _APPLIES.get(name, _ALL_TEXT)):
                raise OptionError(
                    f"{name}= applies to {' and '.join(suited)} files, not to {self.what}; drop it"
                )
        return kind

    @cached_property
    def text(self) -> Text | None:
        """The cells as strings, of files that do not say which type a column has."""
        require_engine(self.what)
        dialect = self.dialect
        with reading(self.what):
            if self.format == "Excel":
                sheets = [each.holding(excel.as_text(each, dialect.sheet)) for each in self.sources]
                return Text.of(sheets, [","], dialect)
            if self.format != "text":
                return None
            # Names and numbers hold commas more often than any of the others.
            separators = dialect.separator or "\t;|,"
            texts = [_in_utf8(each, dialect.encoding) for each in self.sources]
            return Text.of(texts, list(separators), dialect)

    def advice(self, name: str) -> str | None:
        """Return any option of `read` that would make `name` one of a text file's columns."""
        return self.text.layout.advice(name, self.dialect) if self.text else None

    def with_partitions(self, as_text: Mapping[str, bool]) -> pl.LazyFrame:
        """The frame, with the Hive partitions that `as_text` names read as text or as values."""
        keys = columnar.partitions(self.sources, self._location.root)
        if self.format not in ("Parquet", "IPC") or keys.keys().isdisjoint(as_text):
            return self.frame
        with reading(self.what):
            return self._scan(as_text)

    @cached_property
    def frame(self) -> pl.LazyFrame:
        """The columns of a text file are all strings."""
        if self.text:
            return self.text.frame
        with reading(self.what):
            frame = self._scan({})
            frame.collect_schema()
        return frame

    def _scan(self, as_text: Mapping[str, bool]) -> pl.LazyFrame:
        sources, storage, kind = self.sources, self._storage, self.format
        if self._location.is_delta:
            errors = needs("deltalake", f"reading the Delta table {self.what}").exceptions
            root = self._location.root
            try:
                frame = pl.scan_delta(root, storage_options=storage)
                return frame.drop(columnar.stored_index(frame.collect_schema(), self._kept))
            except errors.DeltaError as error:
                raise DataError(f"cannot read {self.what} as a Delta table: {error}") from None
        if kind in ("Parquet", "IPC"):
            root = self._location.root
            return columnar.scan(sources, root, storage, self._kept, as_text, is_ipc=kind == "IPC")
        if kind == "JSON Lines":
            hold = sum(each.size for each in sources) <= json_lines.HELD_BYTES
            parts = [(each, json_lines.scan(each, storage, hold=hold)) for each in sources]
            frame = json_lines.with_times(columnar.stacked(parts))
            return frame.collect().lazy() if hold else frame
        if kind == "zip":
            raise DataError(f"{self.what} holds another zip archive; unpack it first")
        encoding = self.dialect.encoding
        tables = [(each, statistical.read(each, kind, encoding).lazy()) for each in sources]
        return columnar.stacked(tables).collect().lazy()


def _in_utf8(source: Source, encoding: str | None) -> Source:
    """Polars reads nothing else, so text in another encoding is held in memory."""
    formats.refuse_binary(source)
    if encoding is None:
        return source
    try:
        return source.holding(source.content().decode(encoding).encode())
    except LookupError:
        raise OptionError(f"encoding={encoding!r} is not one that Python knows") from None
    except UnicodeError as error:
        raise DataError(f"cannot read {source.what} with encoding={encoding!r}: {error}") from None
