"""Names and numbers as text that fits a figure, a table or a sentence."""

import math
import textwrap
import unicodedata
from collections.abc import Sequence


def width(text: str) -> int:
    """Return the width of `text` in Latin letters. An East Asian letter counts as two."""
    return len(text) + sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)


def shorten(value: object, max_width: int = 32) -> str:
    """Return `value` as text of about `max_width` at most.

    Long names often differ only at their end, so the middle gives way.
    """
    text = cell(value)
    if width(text) <= max_width:
        return text
    room = max(2, (max_width - 1) * len(text) // width(text))
    return f"{text[: room - room // 3]}…{text[len(text) - room // 3 :]}"


def wrapped(text: str, max_width: int) -> str:
    """Return `text` in lines of about `max_width`."""
    return textwrap.fill(text, max(4, max_width * len(text) // max(1, width(text))))


def percent(share: float) -> str:
    """Return `share` as a percentage that never rounds to 0% or 100%. NaN is blank."""
    if math.isnan(share):
        return ""
    if 0.9995 <= share < 1 or 0 < share < 0.0001:
        return ">99.9%" if share > 0.5 else "<0.01%"
    is_round = share in (0, 1) or 0.1 <= abs(share) <= 0.99
    decimals = 0 if is_round else 1 if abs(share) >= 0.001 else 2
    return f"{share:.{decimals}%}"


def number(value: float, spread: float) -> str:
    """Return `value` with the digits that it takes to tell apart values of that `spread`."""
    if 1e-6 < spread < 1e12 and abs(value) < 1e15:
        return f"{value:,.{max(0, 2 - math.floor(math.log10(spread)))}f}"
    extra = math.log10(abs(value)) - math.log10(spread) if 0 < spread < abs(value) < math.inf else 0
    return f"{value:.{min(17, 3 + int(extra))}g}"


def quoted(name: object) -> str:
    """Return `name` in curly quotes, shortened if it is long."""
    return f"“{shorten(name, 60)}”"


def counted(count: int, thing: str) -> str:
    """Return a count with its noun: "1 row", "2,000 rows"."""
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def join_and(items: Sequence[str], max_items: int = 8) -> str:
    """Return `items` as "a, b and c", or as "a, b and 7 more" if there are over `max_items`."""
    if len(items) > max_items:
        items = [*items[: max_items - 1], f"{len(items) - max_items + 1:,} more"]
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def truncation_note(shown: int, total: int, things: str, which: str = "first") -> str:
    """Return "the first 5 of 9 columns" if a figure leaves some out, and else an empty string."""
    return f"the {which} {shown:,} of {total:,} {things}" if shown < total else ""


def sentence(*parts: str) -> str:
    """Join the `parts` that are not empty with semicolons, and start with a capital."""
    text = "; ".join(filter(None, parts))
    return text[:1].upper() + text[1:]


def cell(value: object) -> str:
    """Return `value` as a cell of a table shows it."""
    if isinstance(value, list):
        return ", ".join(map(cell, value))
    if isinstance(value, float):
        return f"{value:,.1f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    # Control characters in a name or level must not steer a terminal.
    text = "" if value is None else str(value)
    return "".join(repr(c)[1:-1] if unicodedata.category(c) == "Cc" else c for c in text)
