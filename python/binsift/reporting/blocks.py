"""The tables and figures of a page, as the values that its template takes."""

import base64
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from binsift import wording
from binsift.plots import output
from binsift.plots.chart import Chart, Panels
from binsift.wording import cell

# Figures in columns of these names, or that start so, are shares.
_SHARES = ("share", "missing", "explained", "event_rate", "overall")
# A longer text is cut short.
_LETTERS = 200


class Cell(NamedTuple):
    text: str
    # What it sorts by, if that is not its text.
    number: float | None = None
    # From 0 to 100: the length of a bar behind it.
    bar: int | None = None
    link: str | None = None
    # The heights of a small histogram, from 0 to 20.
    heights: Sequence[int] = ()


@dataclass(frozen=True)
class Table:
    names: Sequence[str]
    is_numeric: Sequence[bool]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    is_searchable: bool = False

    @classmethod
    def of(
        cls,
        table: pl.DataFrame,
        caption: str = "",
        *,
        bars: Sequence[str] = (),
        links: Mapping[str, str] | None = None,
        is_searchable: bool = False,
    ) -> Table:
        """`links` lead from the first column. An empty column is left out."""
        kept = [own for own in table.get_columns() if own.null_count() < len(own) or not len(own)]
        columns = [_cells(own, has_bar=own.name.startswith(tuple(bars))) for own in kept]
        if links:
            columns[0] = [
                own._replace(link=links.get(name))
                for own, name in zip(columns[0], kept[0], strict=True)
            ]
        names, is_numeric = (
            [cell(own.name) for own in kept],
            [own.dtype.is_numeric() for own in kept],
        )
        return cls(names, is_numeric, list(zip(*columns, strict=True)), caption, is_searchable)


def _cells(column: pl.Series, *, has_bar: bool) -> list[Cell]:
    values = column.to_list()
    if not column.dtype.is_numeric():
        own = ({True: "yes", False: "no"}[v] if isinstance(v, bool) else v for v in values)
        return [Cell(wording.shorten(value, _LETTERS)) for value in own]
    known = [value if value is not None and math.isfinite(value) else None for value in values]
    is_share = column.name.startswith(_SHARES)
    top = 1 if column.name == "missing" else max((abs(v) for v in known if v), default=1)
    return [
        Cell(cell(value))
        if number is None
        else Cell(
            wording.percent(number) if is_share else _figure(number),
            number,
            round(100 * (abs(number) / top)) if has_bar else None,
        )
        for value, number in zip(values, known, strict=True)
    ]


def _figure(number: float) -> str:
    """A year is not to read 2,024.0."""
    is_whole = isinstance(number, float) and number.is_integer() and abs(number) < 1e15
    return cell(number) if not is_whole else f"{number + 0:{',' * (abs(number) >= 1e4)}.0f}"


class Image(NamedTuple):
    # An SVG file, in base 64. As an image it can neither run nor clash with another.
    content: str
    description: str

    @classmethod
    def of(cls, shown: Chart | Panels) -> Image:
        return cls(base64.b64encode(output.svg(shown)).decode(), f"{shown.title}. {shown.subtitle}")


class Card(NamedTuple):
    """One column's bins."""

    anchor: str
    name: str
    facts: str
    table: Table
    image: Image | None


class Section(NamedTuple):
    name: str
    lead: str = ""
    images: Sequence[Image] = ()
    tables: Sequence[Table] = ()
    cards: Sequence[Card] = ()
    sentences: Sequence[str] = ()
