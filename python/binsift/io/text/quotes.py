"""Quotes that break the rules of CSV: those that are plain text, and those inside a value."""

import csv
import io
import re
from collections import Counter
from itertools import islice

import polars as pl

from binsift.errors import DataError
from binsift.io.text.errors import not_utf8
from binsift.io.text.lines import UNUSED_CHARACTER, Lines


def are_plain_text(lines: Lines, separator: str) -> bool:
    """Return whether quotes are plain text, as in most files of tabs, and would swallow cells.

    That is so if a line is a whole row though it leaves a quote open, and either more cells follow
    that quote or the line that would close it is a whole row too. A quoted cell that spans lines or
    holds the separator leaves neither so.
    """
    counts = Counter(line.count(separator) for line in lines.head if line.strip())
    n_separators = max(counts, key=counts.__getitem__, default=0)
    if not (n_separators and lines.file.may_contain(b'"')):
        return False
    sep, line = re.escape(separator), pl.first()
    # Part of one cell, with an even number of quotes.
    paired = rf'[^"{sep}]*("[^"{sep}]*"[^"{sep}]*)*'
    unpaired = lines.scan().filter(line.str.contains(f'(^|{sep}){paired}"{paired}({sep}|$)'))
    is_whole_row = line.str.count_matches(separator, literal=True) == n_separators
    opens_inner_cell = line.str.contains(f'(^|{sep})"{paired}{sep}')
    opens_last_cell = line.str.contains(f'(^|{sep})"{paired}$')
    next_is_whole_row = is_whole_row.shift(-1, fill_value=True)
    is_plain = is_whole_row & (opens_inner_cell | (opens_last_cell & next_is_whole_row))
    return bool(unpaired.select(is_plain.any()).collect(engine="streaming").item())


def are_loose(lines: Lines, separator: str) -> bool:
    """Return whether, in the first lines, a quote follows a blank or stands inside a bare value."""
    sep = re.escape(separator)
    quoted_cell = re.compile(rf'(^|{sep})"([^"]|"")*("(?={sep}|$)|\Z)', re.MULTILINE)
    return '"' in quoted_cell.sub(separator, "".join(lines.head))


def requoted(lines: Lines, separator: str, n_skipped: int) -> Lines:
    """Return the file below `n_skipped` lines, in memory and strictly quoted.

    Python's reader takes loose quotes, and Polars' does not.
    """
    file, output = lines.file, io.StringIO()
    try:
        text = io.StringIO(f"{file.content().decode('utf-8-sig')}\n{UNUSED_CHARACTER}", newline="")
        body = islice(text, n_skipped, None)
        rows = csv.reader(body, delimiter=separator, skipinitialspace=separator != " ")
        csv.writer(output, delimiter=separator).writerows(rows)
        # An open quote would have swallowed the line that was added at the end.
        content, is_closed, _ = output.getvalue().rpartition(f"\n{UNUSED_CHARACTER}\r\n")
        if not is_closed:
            raise csv.Error("it runs to the end")
    except UnicodeError:
        raise not_utf8(file.subject) from None
    except csv.Error as error:
        message = f"cannot read {file.subject}, where a quote is never closed: {error}"
        raise DataError(message) from None
    return lines._replace(file=file.with_content(f"{content}\n".encode()), terminator="\n")
