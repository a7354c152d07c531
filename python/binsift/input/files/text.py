"""Text files as one LazyFrame of strings."""

from __future__ import annotations

import csv
import gzip
import io
import math
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import islice, zip_longest
from operator import and_
from pathlib import Path
from typing import Any

import polars as pl

from binsift.errors import DataError
from binsift.input.files.dialect import Dialect, not_utf8
from binsift.input.files.layout import Layout, Row

_LINES = 100
# Files of up to about so many cells and bytes are parsed once, and held. Gzip is taken to leave a
# tenth of the bytes.
HELD_CELLS, _HELD_BYTES = 2**25, 2**28
# A row that is not blank nearly always has a value in so many first cells.
_TELLING = 8
# No text holds this, so a whole line is one cell.
_NO_SEPARATOR = "\x1f"


@dataclass(frozen=True)
class Text:
    """A `frame` of strings."""

    frame: pl.LazyFrame
    separator: str
    # The cells of the first rows, column by column.
    columns: Sequence[Sequence[str]]
    # Whether the frame is in memory.
    is_held: bool

    @classmethod
    def of(
        cls, sources: Sequence[tuple[str, str | bytes]], separators: Sequence[str], dialect: Dialect
    ) -> Text:
        """Each source has its name for messages."""
        size = sum(_size(each) for _, each in sources)
        first, *others = (_one(*each, separators, dialect, size) for each in sources)
        names = first.frame.collect_schema().names()
        for (what, _), other in zip(sources[1:], others, strict=True):
            if odd := set(other.frame.collect_schema()) ^ set(names):
                raise DataError(f"only one of {sources[0][0]} and {what} has a column {min(odd)!r}")
            if other.separator != first.separator and len(names) > 1:
                raise DataError(
                    f"{sources[0][0]} and {what} have other separators; read each alone"
                )
        frames = [first.frame, *(each.frame for each in others)]
        frame = pl.concat(frames, how="diagonal") if others else first.frame
        return cls(frame, first.separator, first.columns, all(e.is_held for e in (first, *others)))


def _size(source: str | bytes) -> float:
    if isinstance(source, bytes):
        return len(source)
    packing = 10 if source.lower().endswith(".gz") else 1
    return math.inf if "://" in source else packing * Path(source).stat().st_size


def _one(
    what: str, source: str | bytes, separators: Sequence[str], dialect: Dialect, size: float
) -> Text:
    """`size` is that of all the files together."""
    skipped = dialect.skip_rows or 0
    lines, end = _first_lines(what, source, skipped)
    separator, header, names, below = Layout.of(what, lines, separators, dialect)
    # A header that lacks a cell is no guide to the rows.
    is_short = len(names) > len(header.cells)
    skipped += below[0].line if is_short else header.line
    if dialect.loose_quotes or (
        dialect.loose_quotes is None and _has_loose_quotes(lines, separator)
    ):
        source, skipped, end = _requoted(what, source, separator, skipped), 0, "\n"
    frame = pl.scan_csv(
        source,
        has_header=dialect.names is None and not is_short,
        separator=separator,
        eol_char=end,
        skip_lines=skipped,
        infer_schema=False,
        glob=isinstance(source, str) and "://" in source,
    )
    body = lines[-len(below) :]
    cells = size * len(names) * len(body) / sum(map(len, body))
    if is_held := size <= _HELD_BYTES and cells <= HELD_CELLS:
        frame = frame.collect().lazy()
    frame = _named(frame, names, below)
    if dialect.skip_footer:
        frame = frame.head(max(0, frame.select(pl.len()).collect().item() - dialect.skip_footer))
    columns = list(zip_longest(*(row.cells for row in below), fillvalue=""))
    return Text(frame.collect().lazy() if is_held else frame, separator, columns, is_held)


def _first_lines(what: str, source: str | bytes, skip: int) -> tuple[list[str], str]:
    """Those after so many, and the character that ends a line."""
    whole: dict[str, Any] = {"separator": _NO_SEPARATOR, "quote_char": None, "has_header": False}
    whole |= {"schema": {"line": pl.String}, "truncate_ragged_lines": True, "raise_if_empty": False}
    scan = pl.scan_csv(source, glob=isinstance(source, str) and "://" in source, **whole)
    lines, end = scan.head(skip + _LINES).collect()["line"].fill_null("").to_list(), "\n"
    if len(lines) == 1 and "\r" in lines[0]:
        lines, end = lines[0].split("\r", skip + _LINES)[: skip + _LINES], "\r"
    if lines and "\0" in lines[0]:
        raise not_utf8(what)
    return [line.rstrip("\r") + "\n" for line in lines[skip:]], end


def _named(frame: pl.LazyFrame, names: Sequence[str], rows: Sequence[Row]) -> pl.LazyFrame:
    """Without the rows that are blank, and the columns that have neither a name nor a value."""

    def is_filled(place: int) -> pl.Expr:
        return pl.nth(place).str.contains(r"\S").fill_null(False)

    seen = {place for row in rows for place, cell in enumerate(row.cells) if cell}
    unsure = [place for place, name in enumerate(names) if not name and place not in seen]
    if unsure:
        found = frame.select(is_filled(place).any() for place in unsure).collect().row(0)
        unsure = [place for place, has_value in zip(unsure, found, strict=True) if not has_value]
    kept: dict[str, int] = {}
    for place, name in enumerate(names):
        if place not in unsure:
            kept[name if name not in kept else f"column_{place + 1}"] = place
    if list(kept) != frame.collect_schema().names():
        frame = frame.select(pl.nth(place).alias(name) for name, place in kept.items())
    return frame if len(kept) == 1 else _without_blank_rows(frame)


def _without_blank_rows(frame: pl.LazyFrame) -> pl.LazyFrame:
    """By their number, since a filter on many columns takes time in the square of those."""
    names = frame.collect_schema().names()
    # Polars notices a row with too many cells only when it reads every column.
    is_suspect = pl.first().str.strip_chars().fill_null("") == ""
    if (
        not frame.select(is_suspect.any().alias(_NO_SEPARATOR), pl.all().null_count())
        .collect()
        .item(0, 0)
    ):
        return frame
    first = pl.nth(range(1, 1 + min(len(names), _TELLING)))
    numbered = frame.with_row_index(_NO_SEPARATOR)
    suspects = numbered.filter(pl.all_horizontal(first.str.strip_chars().fill_null("") == ""))
    if (blank := suspects.select(pl.first()).collect().to_series()).is_empty():
        return frame
    if len(names) > _TELLING:
        # Of the suspects, only which cells are empty is held.
        is_empty = suspects.select(pl.nth(range(1, 1 + len(names))).fill_null("") == "").collect()
        blank = blank.filter(reduce(and_, is_empty.get_columns()[_TELLING:]))
    return numbered.filter(~pl.first().is_in(blank.implode())).drop(_NO_SEPARATOR)


def _has_loose_quotes(lines: Sequence[str], separator: str) -> bool:
    """Whether a quote follows a blank at the start of a value, or stands inside a bare one."""
    own = re.escape(separator)
    bare = re.sub(rf'(^|{own})"([^"]|"")*("(?={own}|$)|\Z)', separator, "".join(lines), flags=re.M)
    return '"' in bare


def _requoted(what: str, source: str | bytes, separator: str, skipped: int) -> bytes:
    """Python's reader takes such quotes, and Polars' does not."""
    try:
        text = io.StringIO(f"{content(source).decode('utf-8-sig')}\n{_NO_SEPARATOR}", newline="")
        lines, written = islice(text, skipped, None), io.StringIO()
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
        csv.writer(written, delimiter=separator).writerows(rows)
        # An open quote would have swallowed that last line.
        whole, is_closed, _ = written.getvalue().rpartition(f"\n{_NO_SEPARATOR}\r\n")
        if not is_closed:
            raise csv.Error("it runs to the end")
    except UnicodeError:
        raise not_utf8(what) from None
    except csv.Error as error:
        raise DataError(f"cannot read {what}, where a quote is never closed: {error}") from None
    return f"{whole}\n".encode()


def content(source: str | bytes) -> bytes:
    """All bytes of a text file."""
    if isinstance(source, bytes):
        return source
    try:
        whole = Path(source).read_bytes()
        return gzip.decompress(whole) if source.lower().endswith(".gz") else whole
    except zlib.error as error:
        raise DataError(f"cannot read {source!r}: {error}") from None
