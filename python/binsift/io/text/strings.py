"""Text files as one LazyFrame of strings, whose types `inference` then finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_

import polars as pl

from binsift.errors import DataError, read_option
from binsift.io import hive
from binsift.io.data_file import DataFile
from binsift.io.options import ReadOptions
from binsift.io.stacking import unshared_column
from binsift.io.text import cells, quotes
from binsift.io.text.layout import Layout
from binsift.io.text.lines import UNUSED_CHARACTER, Lines

# Files within about both these limits are parsed once, and held in memory.
HELD_CELLS = 2**25
_HELD_BYTES = 2**28
# A row that is not blank nearly always has a value in its first few cells.
_LEADING_CELLS = 8


@dataclass(frozen=True)
class StringTable:
    """The cells of one or more text files, as a `frame` of strings."""

    frame: pl.LazyFrame
    # The layout of the first file.
    layout: Layout
    # Whether the frame is in memory.
    is_held: bool

    @classmethod
    def of(
        cls, files: Sequence[DataFile], options: ReadOptions, partitions: pl.DataFrame
    ) -> StringTable:
        """Read UTF-8 `files` end to end, each with its Hive `partitions`. Columns match by name."""
        total_bytes = sum(file.size for file in files)
        tables = [_read_file(Lines.of(file, options), total_bytes) for file in files]
        layout, names = tables[0].layout, set(tables[0].frame.collect_schema())
        for file, table in zip(files[1:], tables[1:], strict=True):
            if unshared := set(table.frame.collect_schema()) ^ names:
                raise unshared_column(files[0], file, min(unshared))
            if table.layout.separator != layout.separator and len(names) > 1:
                raise DataError(
                    f"{files[0].subject} and {file.subject} have other separators; read each alone"
                )
        frame = pl.concat(
            hive.attach([table.frame for table in tables], partitions), how="diagonal"
        )
        return cls(frame, layout, all(table.is_held for table in tables))


def _read_file(lines: Lines, total_bytes: float) -> StringTable:
    """Read one file. It is held in memory if the `total_bytes` of all the files allow."""
    options, subject = lines.options, lines.file.subject
    is_csv = lines.file.suffix == ".csv"
    separator = options.separator or cells.detect_separator(lines.head, is_csv=is_csv)
    if separator == " " and cells.is_aligned(lines.head):
        lines = _with_single_blanks(lines)
    quoted = not (separator in "\t|" and quotes.are_plain_text(lines, separator))
    layout = Layout.of(lines, separator, quoted=quoted)
    header, names, body = layout.header, layout.names, layout.body
    # A header that lacks a cell is no guide to the rows, nor is one with a cell for its # sign.
    is_comment = options.names is None and lines.head[header.line].startswith("# ")
    skips_header = bool(body) and (len(names) > len(header.cells) or is_comment)
    n_skipped = (options.skip_rows or 0) + (body[0] if skips_header else header).line
    if options.loose_quotes or (
        quoted and options.loose_quotes is None and quotes.are_loose(lines, separator)
    ):
        lines, n_skipped = quotes.requoted(lines, separator, n_skipped), 0
    frame = lines.scan_csv(
        has_header=options.names is None and not skips_header,
        separator=separator,
        quote_char='"' if quoted or options.loose_quotes else None,
        skip_lines=n_skipped,
        infer_schema=False,
    )
    sample = lines.head[-len(body) :]
    n_cells = total_bytes * len(names) * len(sample) / sum(map(len, sample))
    if is_held := total_bytes <= _HELD_BYTES and n_cells <= HELD_CELLS:
        frame = frame.collect().lazy()
    if (width := len(frame.collect_schema())) != len(names) and skips_header:
        raise DataError(
            f"line {header.line + 1} of {subject} names {len(names)} columns, but the rows have "
            f"{width}; use {read_option('skip_rows', n_skipped)} and "
            + read_option("names", ["a", "b"])
        )
    frame = _without_blank_rows(_with_names(frame, layout))
    if options.skip_footer:
        frame = frame.head(max(0, frame.select(pl.len()).collect().item() - options.skip_footer))
    if separator == " " and frame.select(pl.last().has_nulls()).collect().item():
        _refuse_short_rows(lines, layout)
    return StringTable(frame.collect().lazy() if is_held else frame, layout, is_held)


def _with_single_blanks(lines: Lines) -> Lines:
    """Return a file of aligned columns in memory, with one blank between its cells."""
    joined = lines.scan().select(pl.first().str.extract_all(cells.WORD).list.join(" ")).collect()
    text = joined.write_csv(include_header=False, quote_style="never")
    return Lines.of(lines.file.with_content(text.encode()), lines.options)


def _refuse_short_rows(lines: Lines, layout: Layout) -> None:
    """Refuse a blank-separated file if a row above any footer has too few cells."""
    line, options = pl.first(), lines.options
    rows = lines.scan().slice(layout.body[0].line + (options.skip_rows or 0))
    is_short = line.str.count_matches(" ", literal=True) < len(layout.names) - 1
    is_above_footer = pl.int_range(pl.len()) + (options.skip_footer or 0) < pl.len()
    rows = rows.filter(line.str.contains(r"\S"))
    if rows.select((is_short & is_above_footer).any()).collect().item():
        raise DataError(
            f"a row of {lines.file.subject} has fewer cells than the header, and its blanks do not "
            "show which is missing; write NA there, or if it is a note at the end, "
            + read_option("skip_footer", 1)
        )


def _with_names(frame: pl.LazyFrame, layout: Layout) -> pl.LazyFrame:
    """Name the columns, and drop those that have neither a name nor a value."""
    filled = {position for row in layout.body for position, cell in enumerate(row.cells) if cell}
    empty = [p for p, name in enumerate(layout.names) if not name and p not in filled]
    if empty:
        has_value = (pl.nth(p).str.contains(r"\S").fill_null(False).any() for p in empty)
        answers = frame.select(has_value).collect().row(0)
        empty = [p for p, is_filled in zip(empty, answers, strict=True) if not is_filled]
    positions: dict[str, int] = {}
    for position, name in enumerate(layout.names):
        if position not in empty:
            positions[f"column_{position + 1}" if name in positions else name] = position
    if list(positions) == frame.collect_schema().names():
        return frame
    return frame.select(pl.nth(position).alias(name) for name, position in positions.items())


def _without_blank_rows(frame: pl.LazyFrame) -> pl.LazyFrame:
    """Drop the blank rows, except from a single column, where they are missing values.

    They are dropped by their numbers, since a filter takes time in the square of its columns.
    """
    width = len(frame.collect_schema())
    if width == 1:
        return frame
    starts_blank = _is_blank(pl.first()).any().alias(UNUSED_CHARACTER)
    # Polars notices a row with too many cells only when it reads every column.
    if not frame.select(starts_blank, pl.all().null_count()).collect().item(0, 0):
        return frame
    numbered = frame.with_row_index(UNUSED_CHARACTER)
    leading = pl.nth(range(1, 1 + min(width, _LEADING_CELLS)))
    suspects = numbered.filter(pl.all_horizontal(_is_blank(leading)))
    if (blank_rows := suspects.select(pl.first()).collect().to_series()).is_empty():
        return frame
    if width > _LEADING_CELLS:
        # Memory holds only which of the suspects' cells are empty.
        is_empty = suspects.select(pl.nth(range(1, 1 + width)).fill_null("") == "").collect()
        blank_rows = blank_rows.filter(reduce(and_, is_empty.get_columns()[_LEADING_CELLS:]))
    return numbered.filter(~pl.first().is_in(blank_rows.implode())).drop(UNUSED_CHARACTER)


def _is_blank(text: pl.Expr) -> pl.Expr:
    return text.str.strip_chars().fill_null("") == ""
