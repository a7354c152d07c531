"""The cells of a text file's first lines, and the separator that parts them best."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

NUMBER = re.compile(r"[-+]?\d+([.,]\d+([eE][-+]?\d+)?)?")
# One cell of a line whose cells are parted by blanks.
WORD = r'"(?:[^"]|"")*"|\S+'
# In a tie the earlier wins: names and numbers hold commas more often than any of the others.
_SEPARATORS = "\t;|,"


class Row(NamedTuple):
    """The stripped cells of one row, and the number of its first line, from 0."""

    line: int
    cells: list[str]

    @property
    def n_filled(self) -> int:
        return sum(map(bool, self.cells))


def is_number(cell: str) -> bool:
    """Return whether `cell` is a plain number, with either decimal mark."""
    return bool(NUMBER.fullmatch(cell))


def split_rows(lines: Sequence[str], separator: str, *, quoted: bool = True) -> list[Row]:
    """Split `lines` into rows. Unless they are `quoted`, a quote is plain text."""
    quote = '"' if quoted else None
    reader = csv.reader(
        lines, delimiter=separator, quotechar=quote, skipinitialspace=separator != " "
    )
    rows, line = [], 0
    # A cell that is too large for the reader leaves the rows before it.
    with suppress(csv.Error):
        for cells in reader:
            if separator == " " and cells[:1] == ["#"]:
                cells[:2] = [" ".join(cells[:2])]
            rows.append(Row(line, [cell.strip() for cell in cells]))
            line = reader.line_num
    return rows


def commonest_width(rows: Sequence[Row]) -> tuple[int, int]:
    """Return the commonest number of cells in a row, the larger in a tie, and its count of rows."""
    counts = Counter(len(row.cells) for row in rows if row.n_filled)
    width = max(counts, key=lambda width: (counts[width], width), default=0)
    return width, counts[width]


def detect_separator(lines: Sequence[str], *, is_csv: bool) -> str:
    """Return the separator that parts most `lines` alike. Blanks are the last resort."""
    scores = {
        mark: max(_score(lines, mark, quoted=quoted) for quoted in {True, mark != "\t"})
        for mark in _SEPARATORS
        if any(mark in line for line in lines)
    }
    best = max(scores, key=scores.__getitem__, default=",")
    body = [line for line in lines if line.strip() and not line.startswith("#")]
    if 2 * scores.get(best, 0) < len(body) and _is_blank_separated(body, is_csv=is_csv):
        return " "
    return best if scores.get(best) else ","


def is_aligned(lines: Sequence[str]) -> bool:
    """Return whether runs of blanks line the columns up, and do not enclose empty cells."""
    collapsed = _with_single_blanks(lines)
    return _score(collapsed, " ") >= _score(lines, " ") and collapsed != list(lines)


def _is_blank_separated(lines: Sequence[str], *, is_csv: bool) -> bool:
    rows = split_rows(_with_single_blanks(lines), " ")
    width, n_rows = commonest_width(rows)
    columns = zip(*(row.cells for row in rows[1:] if len(row.cells) == width), strict=True)
    # Without numbers, the blanks may as well lie inside the values of a single column.
    has_numbers = any(2 * sum(map(is_number, column)) > len(column) for column in columns)
    # In a CSV file, "36 months" is more likely one value than two.
    is_wide = width >= (3 if is_csv else 2)
    return is_wide and 2 * n_rows > len(rows) and has_numbers and len(rows[0].cells) > 1


def _with_single_blanks(lines: Sequence[str]) -> list[str]:
    return [" ".join(re.findall(WORD, line)) + "\n" for line in lines]


def _score(lines: Sequence[str], separator: str, *, quoted: bool = True) -> int:
    """Return how many rows `separator` parts into the same number of cells, if that is several."""
    width, n_rows = commonest_width(split_rows(lines, separator, quoted=quoted))
    return n_rows if width > 1 else 0
