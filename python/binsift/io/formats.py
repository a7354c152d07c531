"""The format of a file by its suffix, and the signatures that give a wrong suffix away."""

from typing import Literal, NoReturn

from binsift.errors import DataError, UnsupportedTypeError, read_option
from binsift.io.data_file import DataFile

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
# The first bytes of binary formats that are read, and the suffix that they need.
_READABLE_SIGNATURES = {
    b"PAR1\x15": ("a Parquet file", ".parquet"),
    b"ARROW1\0": ("an Arrow IPC file", ".arrow"),
    b"PK\x03\x04": ("a zip archive or an Excel file", ".zip or .xlsx"),
    b"\xd0\xcf\x11\xe0": ("an old Excel file", ".xls"),
}
# The first bytes of binary formats that are not read.
_UNREADABLE_SIGNATURES = {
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
_UTF_16_BOMS = (b"\xff\xfe", b"\xfe\xff")


def of(file: DataFile) -> Format | None:
    """Return the format that the suffix of `file` stands for, if any."""
    return _BY_SUFFIX.get(file.suffix)


def refuse_binary(file: DataFile) -> None:
    """Refuse a file that is to be read as text, if it starts like a known binary format."""
    start = file.first_bytes()
    for signature, (kind, suffix) in _READABLE_SIGNATURES.items():
        if start.startswith(signature):
            raise DataError(f"{file.subject} is {kind}; to read it, end its name in {suffix}")
    for signature, kind in _UNREADABLE_SIGNATURES.items():
        if start.startswith(signature):
            raise _unsupported(file, f"{kind}, a binary format")


def refuse_unknown(file: DataFile) -> NoReturn:
    """Refuse a file whose suffix stands for no format, with advice from its first bytes."""
    refuse_binary(file)
    start = file.first_bytes()
    if b"\0" in start and not start.startswith(_UTF_16_BOMS) and not file.is_gzipped:
        raise _unsupported(file, "in a binary format")
    remedy = f"if it is a table in text, say so with {read_option('separator', ',')}"
    if file.suffix == ".json":
        remedy = "if it has an object on each line, end its name in .jsonl"
    suffixes = ", ".join(_BY_SUFFIX)
    raise UnsupportedTypeError(
        f"the path {file.subject} is no folder and ends in none of {suffixes}; {remedy}"
    )


def _unsupported(file: DataFile, kind: str) -> UnsupportedTypeError:
    return UnsupportedTypeError(
        f"{file.subject} is {kind} that binsift does not read; load it with its own library and "
        "pass the frame, or save it as Parquet or CSV"
    )
