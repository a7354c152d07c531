"""The one table in a zip archive."""

import re
import zipfile
import zlib

from binsift.errors import DataError, listing
from binsift.io import formats
from binsift.io.data_file import DataFile

_README = re.compile(r"(readme|licen[cs]e)(\.(txt|md|pdf|html))?", re.IGNORECASE)


def only_table(archive: DataFile) -> DataFile:
    """Return the one table in `archive`, in memory. A readme or licence beside it is ignored."""
    try:
        with zipfile.ZipFile(archive.local()) as opened:
            members = [DataFile(name, b"", "") for name in opened.namelist() if _may_be_table(name)]
            readable = list(filter(formats.of, members))
            # A .txt file may as well describe a table whose suffix is unknown.
            tables = readable if any(file.suffix != ".txt" for file in readable) else members
            names = [table.name for table in tables]
            if len(names) != 1:
                raise DataError(
                    f"{archive.subject} holds {listing(names) or 'no file'}, and not one table; "
                    "unpack it first"
                )
            return DataFile(names[0], opened.read(names[0]), f"{names[0]!r} in {archive.subject}")
    # A password gives a RuntimeError, and so does an unknown compression.
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise DataError(f"cannot read {archive.subject} as a zip archive: {error}") from None


def _may_be_table(name: str) -> bool:
    parts = name.split("/")
    is_hidden = any(part == "__MACOSX" or (part.startswith(".") and part != ".") for part in parts)
    return not (name.endswith("/") or is_hidden or _README.fullmatch(parts[-1]))
