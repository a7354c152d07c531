"""Where the table lies in a text file: its separator and its header, as its first lines show."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import count, islice, pairwise, takewhile, zip_longest
from typing import NamedTuple

from binsift.errors import DataError, OptionError
from binsift.io.dialect import Dialect, option

_NUMBER = re.compile(r"[-+]?\d+([.,]\d+([eE][-+]?\d+)?)?")
# Where blanks part the cells, this is one of them.
WORD = r'"(?:[^"]|"")*"|\S+'
# A header may be spread over so many rows.
_HEADER_ROWS = 5
_COMMENT = re.compile(r"#(#|\s)")


class Row(NamedTuple):
    # The lines before it.
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


class Layout(NamedTuple):
    separator: str
    header: Row
    # They may be one more than the header's cells.
    names: list[str]
    below: list[Row]

    @classmethod
    def of(
        cls, what: str, lines: Sequence[str], separator: str, dialect: Dialect, *, quoted: bool
    ) -> Layout:
        """`lines` follow any `skip_rows`. Unless they are `quoted`, a quote is plain text."""
        rows = _rows(lines, separator, quoted=quoted)
        if not any(row.filled for row in rows):
            raise DataError(f"{what} is empty{' below skip_rows' if dialect.skip_rows else ''}")
        is_told = dialect.skip_rows is not None or dialect.names is not None
        header = _first(rows) if is_told else _header(what, _from_last_comment(rows, lines))
        below = [row for row in rows if row.line > header.line]
        may_name_rows = separator != " " or _has_row_names(below, lines)
        names = list(dialect.names or _completed(without_hash(header.cells), below, may_name_rows))
        if dialect.names and len(names) != len(header.cells):
            raise OptionError(
                f"names= has {len(names)} names, but {what} {len(header.cells)} columns"
            )
        return cls(separator, header, _distinct(names), below)

    @property
    def columns(self) -> list[tuple[str, ...]]:
        """The cells of the first rows, column by column."""
        return list(zip_longest(*(row.cells for row in self.below), fillvalue=""))

    def advice(self, name: str, dialect: Dialect) -> str:
        """The option that would make `name` a column, if the first lines suggest one."""
        skipped, cells = dialect.skip_rows or 0, self.header.cells
        for row in self.below[:_HEADER_ROWS]:
            if name in row.cells:
                line = skipped + row.line
                return f"line {line + 1} has that name, so use {option('skip_rows', line)}"
        for mark in re.findall(r"[^\w\x80-\U0010ffff]", cells[0]) if len(cells) == 1 else ():
            if name in cells[0].split(mark):
                return f"if {mark!r} parts its cells, use {option('separator', mark)}"
        if dialect.names is None and _are_values(cells, self.columns):
            return f"if the file has no header, name its columns with {option('names', ['a', 'b'])}"
        return ""


def separator_of(lines: Sequence[str], separators: Sequence[str], *, is_csv: bool) -> str:
    """The one that parts most lines alike; in a tie, the earlier. Blanks are the last resort."""
    evidence = {
        each: max(_evidence(_rows(lines, each, quoted=quoted)) for quoted in (True, each != "\t"))
        for each in separators
        if any(each in line for line in lines)
    }
    best = max(evidence, key=evidence.__getitem__, default=separators[-1])
    body = [line for line in lines if line.strip() and not line.startswith("#")]
    if len(separators) > 1 and 2 * evidence.get(best, 0) < len(body):
        rows = _rows(with_single_blanks(body), " ")
        times, width = _commonest_width(rows)
        columns = zip(*(row.cells for row in rows[1:] if len(row.cells) == width), strict=True)
        # Without numbers, the blanks may as well lie inside the values of a single column.
        has_numbers = any(2 * sum(map(_is_number, own)) > len(own) for own in columns)
        # In a CSV file, "36 months" is more likely one value than two.
        if width > 1 + is_csv and 2 * times > len(rows) and has_numbers and len(rows[0].cells) > 1:
            return " "
    return best if evidence.get(best) else separators[-1]


def with_single_blanks(lines: Sequence[str]) -> list[str]:
    return [" ".join(re.findall(WORD, line)) + "\n" for line in lines]


def is_aligned(lines: Sequence[str]) -> bool:
    """Whether several blanks in a row line the columns up, and do not enclose empty cells."""
    single = with_single_blanks(lines)
    is_no_worse = _evidence(_rows(single, " ")) >= _evidence(_rows(lines, " "))
    return is_no_worse and single != list(lines)


def without_hash(names: Sequence[str]) -> list[str]:
    """NumPy and others write the header as a comment. In "# of rooms", the sign is a word."""
    first, *others = names
    bare = re.sub(r"^#+\s*(?!of\b)(?=[^#\s])", "", first)
    return [first if any(name.startswith("#") for name in others) else bare, *others]


def _distinct(names: Sequence[str]) -> list[str]:
    """A name that is repeated gets the suffix .1, .2 and so on, as in pandas and R."""
    taken, seen, result = set(names), set[str](), []
    for name in names:
        if name and name in seen:
            name = next(new for n in count(1) if (new := f"{name}.{n}") not in taken)
        taken.add(name)
        seen.add(name)
        result.append(name)
    return result


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _are_values(cells: Sequence[str], columns: Iterable[Sequence[str]]) -> bool:
    """Whether a row looks like data: it has a number, or a cell that recurs in its column."""
    pairs = zip(cells, columns, strict=False)
    return any(map(_is_number, cells)) or any(cell and cell in own for cell, own in pairs)


def _from_last_comment(rows: list[Row], lines: Sequence[str]) -> list[Row]:
    """Of the comments that open a file, only the last can be its header."""
    comments = len(list(takewhile(_COMMENT.match, lines)))
    rows = [row for row in rows if row.line >= comments - 1]
    if comments and len(rows) > 1 and len(rows[0].cells) == 1:
        # NumPy writes the header as it is given, often with blanks between the names.
        words, values = rows[0].cells[0].split()[1:], rows[1].cells
        if len(words) == len(values) > 1 and all(map(_is_number, values)):
            rows[0] = Row(rows[0].line, words)
    return rows


def _has_row_names(below: Sequence[Row], lines: Sequence[str]) -> bool:
    """Between blanks, a cell too many is as likely half of "New York", or the time after a date."""
    rows = [row for row in below if row.filled]
    is_counted = all(row.cells[0].isdigit() for row in rows) and any(
        all(int(row.cells[0]) == number for number, row in enumerate(rows, start))
        for start in (0, 1)
    )
    has_times = any(re.search(r"\d \d\d:\d\d", lines[row.line]) for row in rows)
    return all(lines[row.line].startswith('"') for row in rows) or (is_counted and not has_times)


def _completed(names: list[str], below: Sequence[Row], may_name_rows: bool) -> list[str]:
    """R gives row names no header, and some programs end each row with a separator."""
    filled = [row.cells for row in below if row.filled]
    if not filled or any(len(cells) != len(names) + 1 for cells in filled) or not below[0].filled:
        return names
    if not any(cells[-1] for cells in filled):
        return [*names, ""]
    return (
        ["", *names]
        if may_name_rows and len({cells[0] for cells in filled}) == len(filled) > 1 < len(names)
        else names
    )


def _rows(lines: Sequence[str], separator: str, *, quoted: bool = True) -> list[Row]:
    quote = '"' if quoted else None
    reader = csv.reader(
        lines, delimiter=separator, quotechar=quote, skipinitialspace=separator != " "
    )
    rows, line = [], 0
    # A giant cell ends the look, with the rows before it.
    with suppress(csv.Error):
        for cells in reader:
            if separator == " " and cells[:1] == ["#"]:
                cells[:2] = [" ".join(cells[:2])]
            rows.append(Row(line, [cell.strip() for cell in cells]))
            line = reader.line_num
    return rows


def _commonest_width(rows: Sequence[Row]) -> tuple[int, int]:
    """The rows that have it, and that width."""
    widths = Counter(len(row.cells) for row in rows if row.filled)
    return max(((times, width) for width, times in widths.items()), default=(0, 0))


def _evidence(rows: Sequence[Row]) -> int:
    """How many rows a separator parts alike."""
    times, width = _commonest_width(rows)
    return times if width > 1 else 0


def _header(what: str, rows: Sequence[Row]) -> Row:
    """The first row that is no title or note: those fill few cells, or have a gap below them."""
    width, filled = _commonest_width(rows)[1], [row for row in rows if row.filled]
    # A title may hold the separator. It is then a comment, or narrower than the names below it.
    for place, (first, second) in enumerate(pairwise(filled)):
        is_narrow = len(first.cells) < width == len(second.cells) == second.filled
        is_named = not any(map(_is_number, second.cells))
        is_comment = first.cells[0].startswith("# ")
        if is_comment and len(first.cells) == width:
            # The comment may itself be the header, above a row without numbers.
            columns = list(zip_longest(*(row.cells for row in filled[place + 2 :]), fillvalue=""))
            has_digits = any(cell[:1].isdigit() for cell in second.cells)
            is_named = not (has_digits or _are_values(second.cells, columns))
            is_named &= any(re.match(r"\W?\d", cell) for own in columns for cell in own[:1])
        if not (is_named and (is_narrow or is_comment)) or len(first.cells) == 1:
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
        _is_number(a) == _is_number(b) for a, b in zip(header.cells, below, strict=False) if a and b
    )
    if is_alike and any(is_below or found[1] for found in numbers):
        raise DataError(
            f"line {header.line + 1} of {what} holds values such as {numbers[-1][0]}, where the "
            f"header should be; say how many lines precede the header with "
            f"{option('skip_rows', 0)}, or if there is none, use {option('names', ['a', 'b'])}"
        )
    return header


def _first(rows: Sequence[Row]) -> Row:
    return next(row for row in rows if row.filled)
