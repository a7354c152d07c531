"""The tables and figures of a page, as the values that its template takes."""

import base64
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import polars as pl

from binsift import wording
from binsift.plots import output
from binsift.plots.chart import Chart, Panels
from binsift.wording import cell

# Columns whose names start with one of these hold shares, which are shown as percentages.
_SHARES = ("share", "missing", "explained", "event_rate", "overall")
# A longer text is cut short.
_MAX_LETTERS = 200


class Cell(NamedTuple):
    """A cell of a table."""

    text: str
    # What it sorts by, if that is not its text.
    number: float | None = None
    # The length of a bar behind it, from 0 to 100.
    bar: int | None = None
    # The anchor that it links to.
    link: str | None = None
    # The heights of a small histogram, from 0 to 20.
    heights: Sequence[int] = ()


@dataclass(frozen=True)
class Table:
    """A table that the reader can sort. `names` and `is_numeric` describe its columns."""

    names: Sequence[str]
    is_numeric: Sequence[bool]
    rows: Sequence[Sequence[Cell]]
    caption: str
    is_searchable: bool

    @classmethod
    def of(
        cls,
        frame: pl.DataFrame,
        caption: str = "",
        *,
        bars: Sequence[str] = (),
        links: Mapping[str, str] | None = None,
        is_searchable: bool = False,
    ) -> Table:
        """Format `frame`, without its empty columns.

        Columns whose names start with one of `bars` get bars. `links` has anchors for the values
        of the first column.
        """
        shown = [series for series in frame if series.null_count() < len(series) or not len(series)]
        columns = [_cells(series, has_bars=series.name.startswith(tuple(bars))) for series in shown]
        if links:
            first = zip(columns[0], shown[0], strict=True)
            columns[0] = [unlinked._replace(link=links.get(value)) for unlinked, value in first]
        names = [cell(series.name) for series in shown]
        is_numeric = [series.dtype.is_numeric() for series in shown]
        return cls(names, is_numeric, list(zip(*columns, strict=True)), caption, is_searchable)

    def with_column(self, at: int, name: str, cells: Sequence[Cell]) -> Table:
        """Return a copy with one more column, which is not numeric, at the position `at`."""
        names = [*self.names[:at], name, *self.names[at:]]
        is_numeric = [*self.is_numeric[:at], False, *self.is_numeric[at:]]
        rows = [[*row[:at], new, *row[at:]] for row, new in zip(self.rows, cells, strict=True)]
        return replace(self, names=names, is_numeric=is_numeric, rows=rows)


def _cells(column: pl.Series, *, has_bars: bool) -> list[Cell]:
    """Format a column's values. The longest bar is its greatest value, or all rows if missing."""
    values = column.to_list()
    if not column.dtype.is_numeric():
        texts = (("yes" if v else "no") if isinstance(v, bool) else v for v in values)
        return [Cell(wording.shorten(text, _MAX_LETTERS)) for text in texts]
    finite = [value if value is not None and math.isfinite(value) else None for value in values]
    as_text = wording.percent if column.name.startswith(_SHARES) else _number_text
    longest = 1 if column.name == "missing" else max((abs(v) for v in finite if v), default=1)
    return [
        Cell(cell(value))
        if number is None
        else Cell(
            as_text(number), number, round(100 * (abs(number) / longest)) if has_bars else None
        )
        for value, number in zip(values, finite, strict=True)
    ]


def _number_text(number: float) -> str:
    """Format a number. A whole float loses its decimals, so that a year does not read 2,024.0."""
    if not (isinstance(number, float) and number.is_integer() and abs(number) < 1e15):
        return cell(number)
    # Adding zero takes the sign off -0.0.
    return f"{number:,.0f}" if abs(number) >= 1e4 else f"{number + 0:.0f}"


class Image(NamedTuple):
    """A figure, with a text for those who cannot see it."""

    # An SVG file, in base 64. As an image it can neither run nor clash with another.
    content: str
    description: str

    @classmethod
    def of(cls, chart: Chart | Panels) -> Image:
        """Draw `chart`."""
        return cls(base64.b64encode(output.svg(chart)).decode(), f"{chart.title}. {chart.subtitle}")


class Card(NamedTuple):
    """One column's bins, in a box that the reader can unfold."""

    anchor: str
    name: str
    facts: str
    table: Table
    image: Image | None


class Section(NamedTuple):
    """The content of a section. `lead` is its opening paragraph, and `sentences` are a list."""

    lead: str = ""
    images: Sequence[Image] = ()
    tables: Sequence[Table] = ()
    cards: Sequence[Card] = ()
    sentences: Sequence[str] = ()
