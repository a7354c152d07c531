"""Bars that lie in rows, and cells in a table: the forms that many results share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift import wording
from binsift.ndarrays import Floats, largest
from binsift.plots.chart import BLUE, COLOURS, INK, Axis, Bars, Chart, Heat, Mark, Notes, Numbers
from binsift.plots.ruler import Ruler

# So many cells can each hold a number.
_WRITTEN = 400


def ranked(
    titles: tuple[str, str],
    names: Sequence[str],
    values: Numbers,
    axis: Axis,
    texts: Sequence[str],
    kinds: Sequence[str] = (),
    colours: Mapping[str, str] | None = None,
    more: Sequence[Mark] = (),
    ends: Numbers | None = None,
) -> Chart:
    """A bar for each name, in the colour of its kind, with a text after it or after its `ends`."""
    lengths, rows = np.asarray(values, float), np.arange(len(names))
    marks: list[Mark] = [] if colours else [Bars(rows, lengths, flat=True, width=0.72, colour=BLUE)]
    for kind, colour in (colours or {}).items():
        if own := [row for row, each in enumerate(kinds) if each == kind]:
            name = kind if len(set(kinds)) > 1 else None
            marks.append(Bars(own, lengths[own], flat=True, width=0.72, colour=colour, name=name))
    reach = np.nan_to_num(lengths if ends is None else np.fmax(ends, lengths)).clip(0)
    marks += [*more, Notes(reach, rows, texts, colour=INK)]
    # The texts end inside the axes.
    shares = np.array([1 - min(0.6, (wording.width(text) + 2) / 68) for text in texts])
    limits = 1.05 * np.nanmin(lengths, initial=0), (reach / shares).max(initial=0) or 1
    x = Axis(axis.title, axis.style, axis.limits or limits)
    return Chart(*titles, x, Axis.down(names), marks, (5.0, 0.26 * max(2, len(names))))


def nothing(title: str, reason: str) -> Chart:
    """In place of a figure that would be empty."""
    blank, note = Axis(style="none", limits=(-1, 1)), Notes([0], [0], [reason], True, colour=INK)
    return Chart(title, "", blank, blank, [note], (5.0, 0.8))


def cells(
    titles: tuple[str, str],
    rows: Axis,
    columns: Axis,
    values: NDArray[Any],
    scale: Axis,
    written: Callable[[float], str],
    *,
    middle: float | None = None,
    is_bold: NDArray[Any] | None = None,
) -> Chart:
    """Colours span the limits of `scale`, or else the values; they diverge from any `middle`."""
    known = values[np.isfinite(values)]
    low, high = scale.limits or ((known.min(), known.max()) if known.size else (0, 1))
    if middle is not None:
        reach = max(high - middle, middle - low) or 1
        low, high = middle - reach, middle + reach
    texts, width, height = None, 0.2, 0.2
    if values.size <= _WRITTEN:
        texts = [["" if np.isnan(value) else written(value) for value in row] for row in values]
        width, height = 0.14 + max(wording.width(t) for row in texts for t in row) / 14, 0.29
    limits = (low, high if high > low else low + 1)
    heat = Heat(values, limits, middle is not None, scale, texts, is_bold)
    size = np.clip(values.shape[1] * width, 3, 12), np.clip(values.shape[0] * height, 1.3, 10)
    return Chart(*titles, columns, rows, [heat], size)


def pooled(
    labels: Sequence[str], counts: NDArray[Any], most: int = len(COLOURS)
) -> tuple[list[str], NDArray[Any]]:
    """At most so many classes, and their `counts`, a column each. The rarest are taken together."""
    if len(labels) <= most:
        return list(labels), counts
    kept = largest(counts.sum(0), most - 1)
    rest = np.delete(counts, kept, 1).sum(1)
    names = [*(labels[n] for n in kept), f"({len(labels) - len(kept):,} other classes)"]
    return names, np.column_stack([counts[:, kept], rest])


def shares(counts: NDArray[Any]) -> NDArray[Any]:
    """Of each row. An empty one has NaN."""
    totals = counts.sum(-1, keepdims=True)
    return np.asarray(counts / np.where(totals > 0, totals, np.nan))


def leading(a: Sequence[str], b: Sequence[str], top: int) -> list[str]:
    """The first so many columns of pairs that come strongest first."""
    names: dict[str, None] = {}
    for pair in zip(a, b, strict=True):
        names |= dict.fromkeys(pair)
        if len(names) >= top:
            break
    return list(names)[:top]


EVIDENCE = Axis("evidence (\N{MINUS SIGN}score)")


def explained_texts(table: pl.DataFrame) -> list[str]:
    own = zip(table["informative"], table["explained"], strict=True)
    return [
        wording.percent(explained) if is_real else "not informative" for is_real, explained in own
    ]


def from_zero(rates: NDArray[Any]) -> tuple[float, float]:
    top = float(np.nanmax(rates, initial=0)) or 1
    return -0.03 * top, 1.05 * top


def axis_of(ruler: Ruler, name: str, ends: Floats) -> Axis:
    """From the first to the last of `ends`, which are physical values."""
    unit, (low, high) = ruler.unit, ruler.shown(ends[[0, -1]])
    unit = "UTC" if unit == "date" and getattr(ruler.dtype, "time_zone", None) else unit
    title = name if unit in (None, "date") else f"{name} ({unit})".strip()
    return Axis(title, "date" if ruler.unit == "date" else "number", (low, high))
