"""The one table in a zip archive."""

import re
import zipfile
import zlib

from binsift.errors import DataError, listing
from binsift.io import formats
from binsift.io.location import Source, parts

_NOTE = re.compile(r"(readme|licen[cs]e)(\.(txt|md|pdf|html))?", re.IGNORECASE)


def only_table(archive: Source) -> Source:
    """The table's file, in memory. Notes beside it, such as a readme.txt, are ignored."""
    try:
        with zipfile.ZipFile(archive.local()) as opened:
            members = [
                Source(name, b"", f"{name!r} in {archive.what}")
                for name in opened.namelist()
                if not (name.endswith("/") or any(map(_is_litter, parts(name))))
            ]
            others = [each for each in members if not _NOTE.fullmatch(parts(each.name)[-1])]
            known = [each for each in others if formats.named_by(each)]
            # A .txt file may as well describe a table whose suffix is unknown.
            tables = known if any(each.suffix != ".txt" for each in known) else others
            if len(tables) != 1:
                held = listing([each.name for each in tables]) or "no file"
                raise DataError(f"{archive.what} holds {held}, and not one table; unpack it first")
            return Source(tables[0].name, opened.read(tables[0].name), tables[0].what)
    # A password gives a RuntimeError, and so does an unknown compression.
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise DataError(f"cannot read {archive.what} as a zip archive: {error}") from None


def _is_litter(part: str) -> bool:
    return part == "__MACOSX" or (part.startswith(".") and part != ".")
