"""The raw lines of a text file, before they are split into cells."""

from typing import Any, NamedTuple

import polars as pl

from binsift.errors import DataError, OptionError
from binsift.io import formats
from binsift.io.data_file import DataFile
from binsift.io.options import ReadOptions
from binsift.io.text.errors import not_utf8

# A control character that no text holds. As a separator, it leaves a whole line in one cell.
UNUSED_CHARACTER = "\x1f"
_HEAD_LINES = 100


def in_utf8(file: DataFile, encoding: str | None) -> DataFile:
    """Return a text file in UTF-8, which is all that Polars reads. Refuses a binary file.

    Text in another `encoding` is converted, and held in memory.
    """
    formats.refuse_binary(file)
    if encoding is None:
        return file
    try:
        return file.with_content(file.content().decode(encoding).encode())
    except LookupError:
        raise OptionError(f"encoding={encoding!r} is not one that Python knows") from None
    except UnicodeError as error:
        raise DataError(f"cannot read {file.subject} with encoding={encoding!r}: {error}") from None


class Lines(NamedTuple):
    """A text file, the character that ends its lines, and its first lines after `skip_rows`."""

    file: DataFile
    options: ReadOptions
    terminator: str
    head: list[str]

    @classmethod
    def of(cls, file: DataFile, options: ReadOptions) -> Lines:
        """Read the first lines of `file`."""
        n_skipped = options.skip_rows or 0
        n_lines = n_skipped + _HEAD_LINES
        lines = cls(file, options, "\n", [])
        head = lines.scan().head(n_lines).collect()["line"].fill_null("").to_list()
        if len(head) == 1 and "\r" in head[0]:
            head = head[0].split("\r", n_lines)[:n_lines]
            lines = lines._replace(terminator="\r")
        if head and "\0" in head[0]:
            raise not_utf8(file.subject)
        return lines._replace(head=[line.rstrip("\r") + "\n" for line in head[n_skipped:]])

    def scan(self) -> pl.LazyFrame:
        """Return every line of the file, skipped ones too, as one column."""
        return self.scan_csv(
            has_header=False,
            separator=UNUSED_CHARACTER,
            quote_char=None,
            schema={"line": pl.String},
            truncate_ragged_lines=True,
            raise_if_empty=False,
        )

    def scan_csv(self, **keywords: Any) -> pl.LazyFrame:
        """Return the file as `polars.scan_csv` reads it with these `keywords`."""
        keywords |= {"eol_char": self.terminator, "storage_options": self.options.storage_options}
        return pl.scan_csv(self.file.data, glob=False, **keywords)
