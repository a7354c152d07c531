"""Bar charts of rankings, heat maps, and other pieces that many results' charts share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift import wording
from binsift.ndarrays import Floats, largest_positions
from binsift.plots.axis_range import AxisRange
from binsift.plots.chart import COLOURS, INK, Axis, Bars, Chart, HeatMap, Mark, Numbers, Texts

# A larger heat map has no room for a number in each cell.
_MAX_WRITTEN_CELLS = 400
# The axis of a ranking by score.
EVIDENCE = Axis("evidence (\N{MINUS SIGN}score)")


def ranking_chart(
    titles: tuple[str, str],
    names: Sequence[str],
    values: Numbers,
    axis: Axis,
    texts: Sequence[str],
    kinds: Sequence[str] = (),
    colours: Mapping[str, str] | None = None,
    extra_marks: Sequence[Mark] = (),
    ends: Numbers | None = None,
) -> Chart:
    """Return a chart with a horizontal bar for each name, from the top down.

    Args:
        titles: The title and the subtitle.
        names: The label of each bar.
        values: The length of each bar.
        axis: The axis of those values. If it has no limits, they leave room for the texts.
        texts: The text after each bar.
        kinds: The key of each bar in `colours`. The legend lists them if they differ.
        colours: The colour of each kind; by default, all bars are blue.
        more: Further marks, which are drawn over the bars.
        ends: Where those marks end in each row, so that the texts clear them.
    """
    lengths, rows = np.asarray(values, float), np.arange(len(names))
    marks: list[Mark] = [] if colours else [Bars(rows, lengths, horizontal=True, width=0.72)]
    for kind, colour in (colours or {}).items():
        if at := [row for row, row_kind in enumerate(kinds) if row_kind == kind]:
            name = kind if len(set(kinds)) > 1 else None
            marks.append(
                Bars(at, lengths[at], horizontal=True, width=0.72, colour=colour, name=name)
            )
    reach = np.nan_to_num(lengths if ends is None else np.fmax(ends, lengths)).clip(0)
    marks += [*extra_marks, Texts(reach, rows, texts, colour=INK)]
    # Each bar may take only the share of the axis that its text leaves.
    room = np.array([1 - min(0.6, (wording.width(text) + 2) / 68) for text in texts])
    limits = 1.05 * np.nanmin(lengths, initial=0), (reach / room).max(initial=0) or 1
    x = Axis(axis.title, axis.style, axis.limits or limits)
    return Chart(*titles, x, Axis.down(names), marks, (5.0, 0.26 * max(2, len(names))))


def empty_chart(title: str, reason: str) -> Chart:
    """Return a chart that only gives the `reason` why there is nothing to show."""
    blank = Axis(style="none", limits=(-1, 1))
    note = Texts([0], [0], [reason], is_centred=True, colour=INK)
    return Chart(title, "", blank, blank, [note], (5.0, 0.8))


def heat_map(
    titles: tuple[str, str],
    rows: Axis,
    columns: Axis,
    values: NDArray[Any],
    scale: Axis,
    cell_text: Callable[[float], str],
    *,
    middle: float | None = None,
    is_bold: NDArray[Any] | None = None,
) -> Chart:
    """Return a heat map of `values`, with `cell_text` of each in its cell if there are few.

    Colours span the limits of `scale`, or else the values, and diverge from any `middle`.
    """
    finite = values[np.isfinite(values)]
    low, high = scale.limits or ((finite.min(), finite.max()) if finite.size else (0, 1))
    if middle is not None:
        reach = max(high - middle, middle - low) or 1
        low, high = middle - reach, middle + reach
    texts = None
    width = height = 0.2  # Of a cell, in inches.
    if values.size <= _MAX_WRITTEN_CELLS:
        texts = [["" if np.isnan(value) else cell_text(value) for value in row] for row in values]
        width, height = 0.14 + max(wording.width(t) for row in texts for t in row) / 14, 0.29
    limits = (low, high if high > low else low + 1)
    heat = HeatMap(values, limits, middle is not None, scale, texts, is_bold)
    size = np.clip(values.shape[1] * width, 3, 12), np.clip(values.shape[0] * height, 1.3, 10)
    return Chart(*titles, columns, rows, [heat], size)


def pool_rare_classes(
    labels: Sequence[str], counts: NDArray[Any], max_classes: int = len(COLOURS)
) -> tuple[list[str], NDArray[Any]]:
    """Return the `labels` and `counts`, a column a class, with the rarest classes pooled to fit."""
    if len(labels) <= max_classes:
        return list(labels), counts
    kept = largest_positions(counts.sum(0), max_classes - 1)
    rest = np.delete(counts, kept, 1).sum(1)
    names = [*(labels[n] for n in kept), f"({len(labels) - len(kept):,} other classes)"]
    return names, np.column_stack([counts[:, kept], rest])


def shares(counts: NDArray[Any]) -> NDArray[Any]:
    """Return `counts` as shares of their row. A row of zeros gives NaN."""
    totals = counts.sum(-1, keepdims=True)
    return np.asarray(counts / np.where(totals > 0, totals, np.nan))


def leading_names(a: Sequence[str], b: Sequence[str], top: int) -> list[str]:
    """Return the first `top` different names in the pairs of `a` and `b`, taken in order."""
    names: dict[str, None] = {}
    for pair in zip(a, b, strict=True):
        names |= dict.fromkeys(pair)
        if len(names) >= top:
            break
    return list(names)[:top]


def explained_texts(table: pl.DataFrame) -> list[str]:
    """Return the text for each row of a ranking: its explained share, or "not informative"."""
    rows = zip(table["informative"], table["explained"], strict=True)
    return [wording.percent(share) if is_real else "not informative" for is_real, share in rows]


def limits_from_zero(rates: NDArray[Any]) -> tuple[float, float]:
    """Return the limits of an axis that shows `rates` from zero, with a margin."""
    top = float(np.nanmax(rates, initial=0)) or 1
    return -0.03 * top, 1.05 * top


def axis_of(axis_range: AxisRange, name: str, ends: Floats) -> Axis:
    """Return the axis for the column `name`, from the first to the last of physical `ends`."""
    low, high = axis_range.to_axis_units(ends[[0, -1]])
    is_date = axis_range.unit == "date"
    zone = "UTC" if getattr(axis_range.dtype, "time_zone", None) else None
    unit = zone if is_date else axis_range.unit
    title = f"{name} ({unit})".strip() if unit else name
    return Axis(title, "date" if is_date else "number", (low, high))
