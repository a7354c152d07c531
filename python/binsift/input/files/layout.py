"""Where the table lies in a text file: its separator and its header, as its first lines show."""

from __future__ import annotations

import csv
import gzip
import io
import re
import zlib
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from binsift.errors import DataError, OptionError
from binsift.input.files.dialect import Dialect, not_utf8, option

_LINES = 100
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
# No text holds this, so a whole line is one cell.
_NO_SEPARATOR = "\x1f"


class _Row(NamedTuple):
    # The lines before it.
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


@dataclass(frozen=True)
class Text:
    """A `frame` of strings."""

    frame: pl.LazyFrame
    separator: str
    # The cells of the first rows, column by column.
    columns: Sequence[Sequence[str]]

    @classmethod
    def of(
        cls, sources: Sequence[tuple[str, str | bytes]], separators: Sequence[str], dialect: Dialect
    ) -> Text:
        """Each source has its name for messages. In a tie, the earlier of `separators` wins."""
        first, *others = (_one(what, each, separators, dialect) for what, each in sources)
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
        return cls(frame, first.separator, first.columns)


def _one(what: str, source: str | bytes, separators: Sequence[str], dialect: Dialect) -> Text:
    skipped = dialect.skip_rows or 0
    lines, end = _first_lines(what, source, skipped)
    tries = {each: _rows(lines, each) for each in separators}
    separator = max(tries, key=lambda each: _evidence(tries[each]))
    separator = separator if _evidence(tries[separator]) else separators[-1]
    rows = tries[separator]
    if not any(row.filled for row in rows):
        raise DataError(f"{what} is empty{' below skip_rows' if skipped else ''}")
    is_told = dialect.skip_rows is not None or dialect.names is not None
    header = _first(rows) if is_told else _header(what, rows)
    below = [row for row in rows if row.line > header.line]
    names = list(dialect.names or _completed(header.cells, below))
    if dialect.names and len(names) != len(header.cells):
        raise OptionError(f"names= has {len(names)} names, but {what} {len(header.cells)} columns")
    for name, times in Counter(filter(None, names)).items():
        if times > 1:
            raise DataError(f"more than one column of {what} is named {name!r}; rename them")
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
    frame = _named(frame, names, below)
    if dialect.skip_footer:
        frame = frame.head(max(0, frame.select(pl.len()).collect().item() - dialect.skip_footer))
    return Text(frame, separator, list(zip_longest(*(row.cells for row in below), fillvalue="")))


def _completed(names: list[str], below: Sequence[_Row]) -> list[str]:
    """R gives row names no header, and some programs end each row with a separator."""
    filled = [row.cells for row in below if row.filled]
    if not filled or any(len(cells) != len(names) + 1 for cells in filled) or not below[0].filled:
        return names
    if not any(cells[-1] for cells in filled):
        return [*names, ""]
    return (
        ["", *names]
        if len({cells[0] for cells in filled}) == len(filled) > 1 < len(names)
        else names
    )


def _has_loose_quotes(lines: Sequence[str], separator: str) -> bool:
    """Whether a quote follows a blank at the start of a value, or stands inside a bare one."""
    own = re.escape(separator)
    bare = re.sub(rf'(^|{own})"([^"]|"")*("(?={own}|$)|\Z)', separator, "".join(lines), flags=re.M)
    return '"' in bare


def _requoted(what: str, source: str | bytes, separator: str, skipped: int) -> bytes:
    """Python's reader takes such quotes, and Polars' does not."""
    try:
        text = io.StringIO(content(source).decode("utf-8-sig"), newline="")
        rows = csv.reader(
            islice(text, skipped, None), delimiter=separator, skipinitialspace=separator != " "
        )
        csv.writer(written := io.StringIO(), delimiter=separator).writerows(rows)
    except UnicodeError:
        raise not_utf8(what) from None
    except csv.Error as error:
        raise DataError(f"cannot read {what}, where a quote is never closed: {error}") from None
    return written.getvalue().encode()


def content(source: str | bytes) -> bytes:
    """All bytes of a text file."""
    if isinstance(source, bytes):
        return source
    try:
        whole = Path(source).read_bytes()
        return gzip.decompress(whole) if source.lower().endswith(".gz") else whole
    except zlib.error as error:
        raise DataError(f"cannot read {source!r}: {error}") from None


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


def _rows(lines: Sequence[str], separator: str) -> list[_Row]:
    reader, rows, line = (
        csv.reader(lines, delimiter=separator, skipinitialspace=separator != " "),
        [],
        0,
    )
    # A giant cell ends the look, with the rows before it.
    with suppress(csv.Error):
        for cells in reader:
            rows.append(_Row(line, [cell.strip() for cell in cells]))
            line = reader.line_num
    return rows


def _commonest_width(rows: Sequence[_Row]) -> tuple[int, int]:
    """The rows that have it, and that width."""
    widths = Counter(len(row.cells) for row in rows if row.filled)
    return max(((times, width) for width, times in widths.items()), default=(0, 0))


def _evidence(rows: Sequence[_Row]) -> int:
    """How many rows a separator parts alike. The header does not hold decimal commas."""
    times, width = _commonest_width(rows)
    return times if width > 1 else 0


def _header(what: str, rows: Sequence[_Row]) -> _Row:
    """The first row that is no title or note: those fill few cells, or have a gap below them."""
    width, filled = _commonest_width(rows)[1], [row for row in rows if row.filled]
    # A title may hold the separator. It is then a comment, or narrower than the names below it.
    for first, second in pairwise(filled):
        is_narrow = len(first.cells) < width == len(second.cells) == second.filled
        is_named = not any(map(_NUMBER.fullmatch, second.cells))
        if (
            not (is_named and (is_narrow or first.cells[0].startswith("# ")))
            or len(first.cells) == 1
        ):
            break
        rows = [row for row in rows if row is not first]
    used = len({n for row in rows for n, cell in enumerate(row.cells[:width]) if cell})
    # An index is often saved without a name.
    complete = (
        n
        for n, row in enumerate(rows)
        if row.filled and sum(map(bool, row.cells[1:width])) >= used - 1
    )
    end = next(complete, len(rows))
    gap = max((n for n in range(end) if not rows[n].filled), default=0) if end < len(rows) else 0
    named = (row for row in islice(rows, gap, end + 1) if row.filled > used / 2)
    header = next(named, None) or (rows[end] if end < len(rows) else _first(rows))
    numbers = [found for cell in header.cells if (found := _NUMBER.fullmatch(cell))]
    # Whole numbers may well be names, such as years.
    is_below = header is not _first(rows)
    below = next((row.cells for row in rows if row.line > header.line and row.filled), [])
    is_alike = all(
        bool(_NUMBER.fullmatch(a)) == bool(_NUMBER.fullmatch(b))
        for a, b in zip(header.cells, below, strict=False)
        if a and b
    )
    if is_alike and any(is_below or found[1] for found in numbers):
        raise DataError(
            f"line {header.line + 1} of {what} holds values such as {numbers[-1][0]}, where the "
            f"header should be; say how many lines precede the header with "
            f"{option('skip_rows', 0)}, or if there is none, use {option('names', ['a', 'b'])}"
        )
    return header


def _first(rows: Sequence[_Row]) -> _Row:
    return next(row for row in rows if row.filled)


def _named(frame: pl.LazyFrame, names: Sequence[str], rows: Sequence[_Row]) -> pl.LazyFrame:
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
    frame = frame.select(pl.nth(place).alias(name) for name, place in kept.items())
    if len(kept) == 1:
        return frame
    # Only the first cell of a blank row can hold spaces.
    return frame.filter(is_filled(0) | pl.any_horizontal(pl.nth(range(1, len(kept))) != ""))
