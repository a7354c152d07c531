"""Where the table lies in a text file: its header and its names, as the first lines show."""

import re
from collections.abc import Sequence
from itertools import count, pairwise, takewhile, zip_longest
from typing import NamedTuple

from binsift.errors import DataError, OptionError, read_option
from binsift.io.options import ReadOptions
from binsift.io.text.cells import NUMBER, Row, commonest_width, is_number, split_rows
from binsift.io.text.lines import Lines

# The most rows that a header is taken to be spread over.
_MAX_HEADER_ROWS = 5
_COMMENT = re.compile(r"#(#|\s)")


class Layout(NamedTuple):
    """The separator, the header and the column names of a text file, and its first rows."""

    separator: str
    header: Row
    # There may be one more name than the header has cells.
    names: list[str]
    body: list[Row]

    @classmethod
    def of(cls, lines: Lines, separator: str, *, quoted: bool) -> Layout:
        """Find the layout in the first `lines`. Unless they are `quoted`, a quote is plain text."""
        subject, options = lines.file.subject, lines.options
        rows = split_rows(lines.head, separator, quoted=quoted)
        if not any(row.n_filled for row in rows):
            raise DataError(f"{subject} is empty{' below skip_rows' if options.skip_rows else ''}")
        if options.skip_rows is None and options.names is None:
            header = _find_header(subject, _from_last_comment(rows, lines.head))
        else:
            header = _first_filled(rows)
        body = [row for row in rows if row.line > header.line]
        names = options.names or _names(header, body, lines.head, separator)
        if options.names and len(names) != len(header.cells):
            raise OptionError(
                f"names= has {len(names)} names, but {subject} {len(header.cells)} columns"
            )
        return cls(separator, header, _deduplicated(names), body)

    @property
    def columns(self) -> list[tuple[str, ...]]:
        """The cells of the first rows, column by column."""
        return _columns(self.body)

    def advice(self, name: str, options: ReadOptions) -> str:
        """Return the option that would make `name` a column, or "" if the lines suggest none."""
        cells = self.header.cells
        for row in self.body[:_MAX_HEADER_ROWS]:
            if name in row.cells:
                line = (options.skip_rows or 0) + row.line
                return f"line {line + 1} has that name, so use {read_option('skip_rows', line)}"
        for mark in re.findall(r"[^\w\x80-\U0010ffff]", cells[0]) if len(cells) == 1 else ():
            if name in cells[0].split(mark):
                return f"if {mark!r} parts its cells, use {read_option('separator', mark)}"
        if options.names is None and _looks_like_data(cells, self.columns):
            remedy = read_option("names", ["a", "b"])
            return f"if the file has no header, name its columns with {remedy}"
        return ""


def without_hash(names: Sequence[str]) -> list[str]:
    """Return `names` without the # by which NumPy and others make the header a comment."""
    first, *others = names
    # In "# of rooms", the sign is a word.
    bare = re.sub(r"^#+\s*(?!of\b)(?=[^#\s])", "", first)
    return [first if any(name.startswith("#") for name in others) else bare, *others]


def _deduplicated(names: Sequence[str]) -> list[str]:
    """Give a repeated name the suffix .1, .2 and so on, as pandas and R do."""
    taken, seen, result = set(names), set[str](), []
    for name in names:
        if name and name in seen:
            name = next(new for n in count(1) if (new := f"{name}.{n}") not in taken)
        taken.add(name)
        seen.add(name)
        result.append(name)
    return result


def _names(header: Row, body: Sequence[Row], lines: Sequence[str], separator: str) -> list[str]:
    """Return the names in `header`, with an empty one added if every row has a cell too many.

    Some programs end each row with a separator, and R gives row names no header.
    """
    names = without_hash(header.cells)
    rows = [row.cells for row in body if row.n_filled]
    if not rows or any(len(cells) != len(names) + 1 for cells in rows) or not body[0].n_filled:
        return names
    if not any(cells[-1] for cells in rows):
        return [*names, ""]
    may_be_names = len({cells[0] for cells in rows}) == len(rows) > 1 and len(names) > 1
    has_row_names = may_be_names and (separator != " " or _has_row_names(body, lines))
    return ["", *names] if has_row_names else names


def _has_row_names(body: Sequence[Row], lines: Sequence[str]) -> bool:
    """Return whether blank-separated rows start with R's row names: quoted, or counting up.

    Between blanks, a cell too many is as likely half of "New York", or the time after a date.
    """
    rows = [row for row in body if row.n_filled]
    numbers = [row.cells[0] for row in rows]
    counts_up = any(
        all(cell == str(n).zfill(len(cell)) for n, cell in enumerate(numbers, start))
        for start in (0, 1)
    )
    has_times = any(re.search(r"\d \d\d:\d\d", lines[row.line]) for row in rows)
    return all(lines[row.line].startswith('"') for row in rows) or (counts_up and not has_times)


def _from_last_comment(rows: list[Row], lines: Sequence[str]) -> list[Row]:
    """Drop the comments that open a file, except the last, which may be its header."""
    n_comments = len(list(takewhile(_COMMENT.match, lines)))
    rows = [row for row in rows if row.line >= n_comments - 1]
    if n_comments and len(rows) > 1 and len(rows[0].cells) == 1:
        # NumPy writes the header as it is given, often with blanks between the names.
        words, values = rows[0].cells[0].split()[1:], rows[1].cells
        if len(words) == len(values) > 1 and all(map(is_number, values)):
            rows[0] = Row(rows[0].line, words)
    return rows


def _find_header(subject: str, rows: Sequence[Row]) -> Row:
    """Return the first row that is no title or note. Those fill few cells, or have a gap below."""
    width, _ = commonest_width(rows)
    rows = _without_split_titles(rows, width)
    n_used = len({n for row in rows for n, cell in enumerate(row.cells[:width]) if cell})
    # A full row may lack its first cell, since an index is often saved without a name.
    is_full = [row.n_filled and sum(map(bool, row.cells[1:width])) >= n_used - 1 for row in rows]
    if any(is_full):
        first_full = is_full.index(True)
        last_gap = max((n for n in range(first_full) if not rows[n].n_filled), default=0)
        candidates, fallback = rows[last_gap:first_full], rows[first_full]
    else:
        candidates, fallback = rows, _first_filled(rows)
    header = next((row for row in candidates if row.n_filled > n_used / 2), fallback)
    _refuse_header_of_values(subject, header, rows)
    return header


def _without_split_titles(rows: Sequence[Row], width: int) -> Sequence[Row]:
    """Drop the titles that hold the separator: comments, or rows narrower than the names below."""
    filled = [row for row in rows if row.n_filled]
    for number, (title, below) in enumerate(pairwise(filled)):
        is_narrow = len(title.cells) < width == len(below.cells) == below.n_filled
        is_comment = title.cells[0].startswith("# ")
        if is_comment and len(title.cells) == width:
            # The comment may itself be the header, above a row without numbers.
            columns = _columns(filled[number + 2 :])
            is_above_names = (
                not any(cell[:1].isdigit() for cell in below.cells)
                and not _looks_like_data(below.cells, columns)
                and any(re.match(r"\W?\d", column[0]) for column in columns)
            )
        else:
            is_above_names = not any(map(is_number, below.cells))
        if not (is_above_names and (is_narrow or is_comment)) or len(title.cells) == 1:
            break
        rows = [row for row in rows if row is not title]
    return rows


def _refuse_header_of_values(subject: str, header: Row, rows: Sequence[Row]) -> None:
    """Refuse a `header` that has numbers in the same columns as the row below it."""
    numbers = [match for cell in header.cells if (match := NUMBER.fullmatch(cell))]
    below = next((row.cells for row in rows if row.line > header.line and row.n_filled), [])
    pairs = zip(header.cells, below, strict=False)
    is_like_below = all(is_number(a) == is_number(b) for a, b in pairs if a and b)
    # In the first row, whole numbers may well be names, such as years.
    may_be_names = header is _first_filled(rows) and not any(match[1] for match in numbers)
    if numbers and is_like_below and not may_be_names:
        raise DataError(
            f"line {header.line + 1} of {subject} holds values such as {numbers[-1][0]}, where the "
            "header should be; say how many lines precede the header with "
            f"{read_option('skip_rows', 0)}, or if there is none, use "
            + read_option("names", ["a", "b"])
        )


def _looks_like_data(cells: Sequence[str], columns: Sequence[Sequence[str]]) -> bool:
    """Return whether a row has a number, or a cell that recurs in its column."""
    pairs = zip(cells, columns, strict=False)
    return any(map(is_number, cells)) or any(cell and cell in column for cell, column in pairs)


def _columns(rows: Sequence[Row]) -> list[tuple[str, ...]]:
    return list(zip_longest(*(row.cells for row in rows), fillvalue=""))


def _first_filled(rows: Sequence[Row]) -> Row:
    return next(row for row in rows if row.n_filled)
