"""The format of a file by its suffix, and the signatures that give a wrong suffix away."""

from typing import Literal

from binsift.errors import DataError, UnsupportedTypeError
from binsift.io.dialect import option
from binsift.io.location import Source

type Format = Literal[
    "Parquet", "IPC", "text", "Excel", "JSON Lines", "SAS", "Stata", "SPSS", "zip"
]
SUFFIXES: dict[Format, tuple[str, ...]] = {
    "Parquet": (".parquet", ".pq"),
    "IPC": (".ipc", ".arrow", ".feather"),
    "text": (".csv", ".tsv", ".txt"),
    "Excel": (".xlsx", ".xlsm", ".xls", ".ods"),
    "JSON Lines": (".jsonl", ".ndjson"),
    "SAS": (".sas7bdat", ".xpt"),
    "Stata": (".dta",),
    "SPSS": (".sav", ".zsav", ".por"),
    "zip": (".zip",),
}
_BY_SUFFIX = {suffix: name for name, suffixes in SUFFIXES.items() for suffix in suffixes}
# The first bytes of formats that are read under another suffix, and of those that are not read.
_MISNAMED = {
    b"PAR1\x15": ("a Parquet file", ".parquet"),
    b"ARROW1\0": ("an Arrow IPC file", ".arrow"),
    b"PK\x03\x04": ("a zip archive or an Excel file", ".zip or .xlsx"),
    b"\xd0\xcf\x11\xe0": ("an old Excel file", ".xls"),
}
_UNREAD = {
    b"SQLite format 3\0": "an SQLite database",
    b"\x89HDF": "an HDF5 file",
    b"\x93NUMPY": "a NumPy file",
    b"Obj\x01": "an Avro file",
    b"%PDF-": "a PDF file",
    b"\x80\x04": "a Python pickle",
    b"\x80\x05": "a Python pickle",
    b"BZh91AY": "a bzip2 archive",
    b"\xfd7zXZ": "an xz archive",
    b"7z\xbc\xaf": "a 7-Zip archive",
}
_UTF_16 = (b"\xff\xfe", b"\xfe\xff")


def named_by(source: Source) -> Format | None:
    """The format that the suffix of `source` stands for, if any."""
    return _BY_SUFFIX.get(source.suffix)


def refuse_binary(source: Source) -> None:
    """Refuse a file that is to be read as text, if it starts like a known binary format."""
    start = source.start()
    for signature, (kind, suffix) in _MISNAMED.items():
        if start.startswith(signature):
            raise DataError(f"{source.what} is {kind}; to read it, end its name in {suffix}")
    for signature, kind in _UNREAD.items():
        if start.startswith(signature):
            raise _unread(source, f"{kind}, a binary format")


def unknown(source: Source) -> UnsupportedTypeError:
    """The error for a file whose suffix stands for no format."""
    refuse_binary(source)
    start = source.start()
    if b"\0" in start and not start.startswith(_UTF_16) and not source.is_packed:
        return _unread(source, "in a binary format")
    way = f"if it is a table in text, say so with {option('separator', ',')}"
    if source.suffix == ".json":
        way = "if it has an object on each line, end its name in .jsonl"
    return UnsupportedTypeError(
        f"the path {source.what} is no folder and ends in none of {', '.join(_BY_SUFFIX)}; {way}"
    )


def _unread(source: Source, kind: str) -> UnsupportedTypeError:
    return UnsupportedTypeError(
        f"{source.what} is {kind} that binsift does not read; load it with its own library and "
        "pass the frame, or save it as Parquet or CSV"
    )
