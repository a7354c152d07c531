"""A path, a glob, a folder or a URL as a LazyFrame, by the reader of its format."""

import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeGuard

import polars as pl

from binsift.errors import DataError, OptionError
from binsift.forks import require_engine
from binsift.io import archive, columnar, excel, formats, hive, json_lines, statistical
from binsift.io.data_file import DataFile, without_secrets
from binsift.io.errors import reading
from binsift.io.formats import Format
from binsift.io.location import Location
from binsift.io.options import ReadOptions
from binsift.io.stacking import stack
from binsift.io.text.lines import in_utf8
from binsift.io.text.strings import StringTable

# The formats that an option of `read` applies to. Any other option is for text and Excel.
_FORMATS_BY_OPTION: dict[str, tuple[Format, ...]] = {
    "separator": ("text",),
    "encoding": ("text", "SAS", "Stata", "SPSS"),
    "sheet": ("Excel",),
    "storage_options": tuple(formats.SUFFIXES),
}


def is_path(data: object) -> TypeGuard[str | os.PathLike[str]]:
    """Return whether `data` names files."""
    return isinstance(data, str | os.PathLike)


class FileSet(os.PathLike[str]):
    """The table behind a user's path, of one file or many. They are opened on first use.

    An unnamed index that pandas has stored is dropped, unless its name is in `kept`.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        options: ReadOptions | None = None,
        kept: Collection[str] = (),
    ) -> None:
        self._path = os.path.expanduser(path)
        if self._path.startswith("file://"):
            from urllib.request import url2pathname

            self._path = url2pathname(self._path.removeprefix("file://").removeprefix("localhost"))
        self.options, self._kept = options or ReadOptions(), kept
        self.name = without_secrets(self._path)
        # How messages refer to the table.
        self.what = repr(self.name)

    @classmethod
    def of(cls, path: str | os.PathLike[str], kept: Collection[str] = ()) -> FileSet:
        """Return `path` as a `FileSet`. One that has the `kept` index already is reused."""
        if not isinstance(path, FileSet):
            return cls(path, None, kept)
        lacks_index = columnar.stored_index(kept, path._kept)
        return cls(path._path, path.options, kept) if lacks_index else path

    def __fspath__(self) -> str:
        return self._path

    @cached_property
    def _location(self) -> Location:
        with reading(self.what):
            return Location.of(self._path, self.options.storage_options)

    @property
    def paths(self) -> list[str]:
        """The path of each file, after that of the folder if one was named."""
        folders = [self._path] if self._location.is_folder else []
        return [*folders, *self._location.paths]

    @cached_property
    def sources(self) -> list[DataFile]:
        """The files that hold the rows. A zip archive is replaced by the table in it."""
        files = list(map(DataFile.at, self._location.paths))
        if not self._location.is_folder:
            with reading(self.what):
                return [archive.only_table(f) if f.suffix == ".zip" else f for f in files]
        # Hive and Athena write Parquet files without a suffix.
        tables = [file for file in files if file.size and (formats.of(file) or not file.suffix)]
        if files and not any(formats.of(file) in ("Parquet", "IPC", None) for file in tables):
            raise DataError(
                f"the folder {self.what} has no Parquet or IPC files; for others, give a glob "
                f"such as {os.path.join(self.name, '**', '*' + (tables or files)[0].suffix)!r}"
            )
        return [file for file in tables if file.suffix != ".txt"]

    @cached_property
    def partitions(self) -> pl.DataFrame:
        """The Hive partitions in the folders of each file, as strings."""
        return hive.partitions(self._location.paths, self._location.root)

    @cached_property
    def format(self) -> Format:
        """The format of all the files. Refuses a mix, and options that do not apply to it."""
        default: Format | None = "text" if self.options.separator else None
        default = "Parquet" if self._location.is_folder else default
        examples: dict[Format, str] = {}
        for file in self.sources:
            if not (kind := formats.of(file) or default):
                formats.refuse_unknown(file)
            examples.setdefault(kind, file.subject)
        if len(examples) > 1:
            mix = " and ".join(f"{kind} such as {example}" for kind, example in examples.items())
            raise DataError(f"{self.what} holds {mix}; give a glob for one of them")
        kind = next(iter(examples), "Parquet")
        for name, value in vars(self.options).items():
            suited = _FORMATS_BY_OPTION.get(name, ("text", "Excel"))
            if value is not None and kind not in suited:
                raise OptionError(
                    f"{name}= applies to {' and '.join(suited)} files, not to {self.what}; drop it"
                )
        return kind

    @cached_property
    def text(self) -> StringTable | None:
        """The cells of text or Excel files, as strings; None if the format stores types."""
        require_engine(self.what)
        options = self.options
        with reading(self.what):
            if self.format == "Excel":
                files = [excel.as_csv(file, options.sheet) for file in self.sources]
                options = replace(options, separator=",")
            elif self.format == "text":
                files = [in_utf8(file, options.encoding) for file in self.sources]
            else:
                return None
            return StringTable.of(files, options, self.partitions)

    @cached_property
    def frame(self) -> pl.LazyFrame:
        """The rows of all the files. For text and Excel, every column holds strings."""
        if self.text:
            return self.text.frame
        with reading(self.what):
            frame = self._scan({})
            # A damaged file is to fail here, where the error can name it.
            frame.collect_schema()
        return frame

    def advice(self, name: str) -> str | None:
        """Return any option of `read` that would make `name` one of a text file's columns."""
        return self.text.layout.advice(name, self.options) if self.text else None

    @cached_property
    def numeric_levels(self) -> dict[str, list[Any] | None]:
        """The columns that the files store as categoricals of numbers, each with any order."""
        with reading(self.what):
            return columnar.numeric_levels(self.sources) if self.format == "IPC" else {}

    def with_partitions(self, as_text: Mapping[str, bool]) -> pl.LazyFrame:
        """Return `frame`, with the Hive partitions in `as_text` read as text or as values."""
        types = self.frame.collect_schema()
        hinted = as_text.keys() & self.partitions.columns
        # The files are opened again only if a partition is to change its type.
        if all(as_text[name] == (types.get(name) == pl.String) for name in hinted):
            return self.frame
        with reading(self.what):
            return self._scan(as_text)

    def _scan(self, as_text: Mapping[str, bool]) -> pl.LazyFrame:
        """Return the rows of files that store their types."""
        files, root, storage = self.sources, self._location.root, self.options.storage_options
        if self._location.is_delta:
            return columnar.scan_delta(root, self.what, storage, self._kept)
        if self.format in ("Parquet", "IPC"):
            is_ipc = self.format == "IPC"
            return columnar.scan(files, root, storage, self._kept, as_text, is_ipc=is_ipc)
        if self.format == "zip":
            raise DataError(f"{self.what} holds another zip archive; unpack it first")
        partitions = hive.typed(self.partitions, as_text)
        if self.format == "JSON Lines":
            return json_lines.scan(files, storage, partitions)
        frames = [statistical.read(f, self.format, self.options.encoding).lazy() for f in files]
        return stack(files, hive.attach(frames, partitions)).collect().lazy()
