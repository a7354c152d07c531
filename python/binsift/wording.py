"""Names and numbers, as a figure or a sentence has room for them."""

import math
import textwrap
import unicodedata
from collections.abc import Sequence


def width(text: str) -> int:
    """In the widths of Latin letters."""
    return len(text) + sum(unicodedata.east_asian_width(each) in "WF" for each in text)


def short(value: object, most: int = 32) -> str:
    """Long names often differ only at their end, so the middle gives way."""
    text = cell(value)
    if width(text) <= most:
        return text
    room = max(2, (most - 1) * len(text) // width(text))
    return f"{text[: room - room // 3]}…{text[len(text) - room // 3 :]}"


def wrapped(text: str, most: int) -> str:
    """In lines of about so many letters."""
    return textwrap.fill(text, max(4, most * len(text) // max(1, width(text))))


def percent(share: float) -> str:
    """Never 0% or 100% unless it is so."""
    if math.isnan(share):
        return ""
    if 0.9995 <= share < 1 or 0 < share < 0.0001:
        return ">99.9%" if share > 0.5 else "<0.01%"
    is_round = share in (0, 1) or 0.1 <= abs(share) <= 0.99
    return f"{share:.{0 if is_round else 1 if abs(share) >= 0.001 else 2}%}"


def figure(value: float, spread: float) -> str:
    """With the digits that it takes to tell apart values of that `spread`."""
    if 1e-6 < spread < 1e12 and abs(value) < 1e15:
        return f"{value:,.{max(0, 2 - math.floor(math.log10(spread)))}f}"
    more = math.log10(abs(value)) - math.log10(spread) if 0 < spread < abs(value) < math.inf else 0
    return f"{value:.{min(17, 3 + int(more))}g}"


def quoted(name: object) -> str:
    return f"“{short(name, 60)}”"


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def listed(items: Sequence[str], most: int = 8) -> str:
    """As in "a, b and c"."""
    *own, last = (
        items if len(items) <= most else [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    )
    return f"{', '.join(own)} and {last}" if own else last


def first_of(shown: int, total: int, things: str, which: str = "first") -> str:
    """Says so if a figure leaves some out."""
    return f"the {which} {shown:,} of {total:,} {things}" if shown < total else ""


def sentence(*parts: str) -> str:
    """Those of `parts` that say anything, as one line."""
    text = "; ".join(filter(None, parts))
    return text[:1].upper() + text[1:]


def cell(value: object) -> str:
    """A value as a table shows it."""
    if isinstance(value, list):
        return ", ".join(map(cell, value))
    if isinstance(value, float):
        return f"{value:,.1f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    # Control characters in a name or level must not steer a terminal.
    text = "" if value is None else str(value)
    return "".join(repr(c)[1:-1] if unicodedata.category(c) == "Cc" else c for c in text)
