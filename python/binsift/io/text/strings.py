"""Text files as one LazyFrame of strings."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from operator import and_

import polars as pl

from binsift.errors import DataError
from binsift.io.dialect import Dialect, not_utf8, option
from binsift.io.location import Source
from binsift.io.text import layout
from binsift.io.text.layout import Layout, Row

_LINES = 100
# Files of up to about so many cells and bytes are parsed once, and held.
HELD_CELLS, _HELD_BYTES = 2**25, 2**28
# A row that is not blank nearly always has a value in so many first cells.
_TELLING = 8
# No text holds this, so a whole line is one cell.
_NO_SEPARATOR = "\x1f"


@dataclass(frozen=True)
class Text:
    """A `frame` of strings."""

    frame: pl.LazyFrame
    # That of the first file.
    layout: Layout
    # Whether the frame is in memory.
    is_held: bool

    @classmethod
    def of(cls, sources: Sequence[Source], separators: Sequence[str], dialect: Dialect) -> Text:
        """The files end to end. Their columns match by name."""
        size = sum(each.size for each in sources)
        first, *others = (_one(each, separators, dialect, size) for each in sources)
        names, what = first.frame.collect_schema().names(), sources[0].what
        for source, other in zip(sources[1:], others, strict=True):
            if odd := set(other.frame.collect_schema()) ^ set(names):
                raise DataError(f"only one of {what} and {source.what} has a column {min(odd)!r}")
            if other.layout.separator != first.layout.separator and len(names) > 1:
                raise DataError(f"{what} and {source.what} have other separators; read each alone")
        frames = [first.frame, *(each.frame for each in others)]
        frame = pl.concat(frames, how="diagonal") if others else first.frame
        return cls(frame, first.layout, all(each.is_held for each in (first, *others)))


def _one(source: Source, separators: Sequence[str], dialect: Dialect, size: float) -> Text:
    """`size` is that of all the files together."""
    what, skipped = source.what, dialect.skip_rows or 0
    lines, end = _first_lines(source, dialect)
    separator = layout.separator_of(lines, separators, is_csv=source.suffix == ".csv")
    if separator == " " and layout.is_aligned(lines):
        single = pl.first().str.extract_all(layout.WORD).list.join(" ")
        whole = _lines(source, dialect, end).select(single).collect()
        source = source.holding(whole.write_csv(include_header=False, quote_style="never").encode())
        lines, end = _first_lines(source, dialect)
    quoted = not (separator in "\t|" and _has_stray_quotes(source, dialect, lines, separator, end))
    found = Layout.of(what, lines, separator, dialect, quoted=quoted)
    _, header, names, below = found
    # A header that lacks a cell is no guide to the rows, nor is one with a cell for its # sign.
    is_off = len(names) > len(header.cells) or (
        dialect.names is None and lines[header.line].startswith("# ")
    )
    skipped += below[0].line if (is_off := is_off and bool(below)) else header.line
    if dialect.loose_quotes or (
        quoted and dialect.loose_quotes is None and _has_loose_quotes(lines, separator)
    ):
        source, skipped, end = _requoted(source, separator, skipped), 0, "\n"
    frame = pl.scan_csv(
        source.data,
        has_header=dialect.names is None and not is_off,
        separator=separator,
        quote_char='"' if quoted or dialect.loose_quotes else None,
        eol_char=end,
        skip_lines=skipped,
        infer_schema=False,
        glob=False,
        storage_options=dialect.storage_options,
    )
    body = lines[-len(below) :]
    cells = size * len(names) * len(body) / sum(map(len, body))
    if is_held := size <= _HELD_BYTES and cells <= HELD_CELLS:
        frame = frame.collect().lazy()
    if (width := len(frame.collect_schema())) != len(names) and is_off:
        raise DataError(
            f"line {header.line + 1} of {what} names {len(names)} columns, but the rows have "
            f"{width}; use {option('skip_rows', skipped)} and {option('names', ['a', 'b'])}"
        )
    frame = _named(frame, names, below)
    if dialect.skip_footer:
        frame = frame.head(max(0, frame.select(pl.len()).collect().item() - dialect.skip_footer))
    may_be_short = separator == " " and frame.select(pl.last().has_nulls()).collect().item()
    if may_be_short and _has_short_row(source, dialect, end, below[0].line, len(names)):
        raise DataError(
            f"a row of {what} has fewer cells than the header, and its blanks do not show which is "
            f"missing; write NA there, or if it is a note at the end, {option('skip_footer', 1)}"
        )
    return Text(frame.collect().lazy() if is_held else frame, found, is_held)


def _lines(source: Source, dialect: Dialect, end: str = "\n") -> pl.LazyFrame:
    """A column of the whole lines, which `end` ends."""
    return pl.scan_csv(
        source.data,
        has_header=False,
        separator=_NO_SEPARATOR,
        quote_char=None,
        eol_char=end,
        schema={"line": pl.String},
        truncate_ragged_lines=True,
        raise_if_empty=False,
        glob=False,
        storage_options=dialect.storage_options,
    )


def _first_lines(source: Source, dialect: Dialect) -> tuple[list[str], str]:
    """Those after any `skip_rows`, and the character that ends a line."""
    last = (skip := dialect.skip_rows or 0) + _LINES
    lines, end = _lines(source, dialect).head(last).collect()["line"].fill_null("").to_list(), "\n"
    if len(lines) == 1 and "\r" in lines[0]:
        lines, end = lines[0].split("\r", last)[:last], "\r"
    if lines and "\0" in lines[0]:
        raise not_utf8(source.what)
    return [line.rstrip("\r") + "\n" for line in lines[skip:]], end


def _has_stray_quotes(
    source: Source, dialect: Dialect, head: Sequence[str], separator: str, end: str
) -> bool:
    """Whether quotes are plain text, as in most files of tabs, and would swallow other cells.

    That is so if a line is a whole row though it leaves a quote open, and either more cells follow
    that quote or the line that would close it is a whole row too. A quoted cell that spans lines or
    holds the separator leaves neither so.
    """
    own, line = re.escape(separator), pl.first()
    paired = rf'[^"{own}]*("[^"{own}]*"[^"{own}]*)*'
    odd = _lines(source, dialect, end).filter(
        line.str.contains(f'(^|{own}){paired}"{paired}({own}|$)')
    )
    width = Counter(each.count(separator) for each in head if each.strip()).most_common(1)
    if not (width and width[0][0] and source.may_have(b'"')):
        return False
    is_whole = line.str.count_matches(separator, literal=True) == width[0][0]
    opens_inside, opens_last = (line.str.contains(f'(^|{own})"{paired}{end}') for end in (own, "$"))
    is_stray = is_whole & (opens_inside | (opens_last & is_whole.shift(-1, fill_value=True)))
    return bool(odd.select(is_stray.any()).collect(engine="streaming").item())


def _has_short_row(source: Source, dialect: Dialect, end: str, first: int, width: int) -> bool:
    """Whether a row from the line `first` on has too few blanks for its `width`."""
    line, rows = pl.first(), _lines(source, dialect, end)
    rows = rows.slice(first + (dialect.skip_rows or 0)).filter(line.str.contains(r"\S"))
    is_short = line.str.count_matches(" ", literal=True) < width - 1
    is_counted = pl.int_range(pl.len()) + (dialect.skip_footer or 0) < pl.len()
    return bool(rows.select((is_short & is_counted).any()).collect().item())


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


def _requoted(source: Source, separator: str, skipped: int) -> Source:
    """Python's reader takes such quotes, and Polars' does not."""
    what = source.what
    try:
        text = io.StringIO(f"{source.content().decode('utf-8-sig')}\n{_NO_SEPARATOR}", newline="")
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
    return source.holding(f"{whole}\n".encode())
