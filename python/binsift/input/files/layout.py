"""Where the table lies in a text file: its separator and its header, as its first lines show."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, pairwise
from typing import NamedTuple

from binsift.errors import DataError, OptionError
from binsift.input.files.dialect import Dialect, option

_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")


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
        cls, what: str, lines: Sequence[str], separators: Sequence[str], dialect: Dialect
    ) -> Layout:
        """`lines` follow any `skip_rows`. In a tie, the earlier of `separators` wins."""
        tries = {each: _rows(lines, each) for each in separators}
        separator = max(tries, key=lambda each: _evidence(tries[each]))
        separator = separator if _evidence(tries[separator]) else separators[-1]
        rows = tries[separator]
        if not any(row.filled for row in rows):
            raise DataError(f"{what} is empty{' below skip_rows' if dialect.skip_rows else ''}")
        is_told = dialect.skip_rows is not None or dialect.names is not None
        header = _first(rows) if is_told else _header(what, rows)
        below = [row for row in rows if row.line > header.line]
        names = list(dialect.names or _completed(header.cells, below))
        if dialect.names and len(names) != len(header.cells):
            raise OptionError(
                f"names= has {len(names)} names, but {what} {len(header.cells)} columns"
            )
        for name, times in Counter(filter(None, names)).items():
            if times > 1:
                raise DataError(f"more than one column of {what} is named {name!r}; rename them")
        return cls(separator, header, names, below)


def _completed(names: list[str], below: Sequence[Row]) -> list[str]:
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


def _rows(lines: Sequence[str], separator: str) -> list[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    rows, line = [], 0
    # A giant cell ends the look, with the rows before it.
    with suppress(csv.Error):
        for cells in reader:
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


def _first(rows: Sequence[Row]) -> Row:
    return next(row for row in rows if row.filled)
