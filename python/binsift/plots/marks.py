"""Draws each kind of mark with matplotlib."""

from functools import singledispatch
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Normalize, to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from binsift.plots.chart import (
    INK,
    Bars,
    Boxes,
    Curve,
    HeatMap,
    Mark,
    Outline,
    ReferenceLines,
    Texts,
)
from binsift.plots.fonts import as_text

SMALL_FONT = 8.5
# The width that the turned text on a reference line needs.
_LINE_TEXT_INCHES = 0.17


@singledispatch
def paint(mark: Mark, ax: Any) -> Any:
    """Draw `mark` on `ax`, and return the artist that stands for it in a legend or a colour bar."""
    raise TypeError(mark)


@paint.register
def _bars(mark: Bars, ax: Any) -> Any:
    draw = ax.barh if mark.horizontal else ax.bar
    colour = to_rgba(mark.colour, mark.opacity)
    # A white edge sets stacked bars apart.
    edge = 0.5 if mark.opacity == 1 and np.ndim(mark.base) else 0
    draw(mark.at, mark.lengths, mark.width, mark.base, color=colour, edgecolor="white", lw=edge)
    return Patch(color=colour, linewidth=0)


@paint.register
def _curve(mark: Curve, ax: Any) -> Any:
    if mark.low is not None and mark.style == "line":
        ax.fill_between(mark.x, mark.low, mark.high, color=mark.colour, alpha=0.2, linewidth=0)
    elif mark.low is not None:
        draw, at = (ax.hlines, mark.y) if mark.horizontal else (ax.vlines, mark.x)
        draw(at, mark.low, mark.high, color=mark.colour, linewidth=1.3, zorder=3)
    marker, line = {"points": ("o", ""), "line": ("", "-"), "both": ("o", "-")}[mark.style]
    style = {"color": mark.colour, "markersize": 4.5, "linewidth": 1.6, "zorder": 3}
    return ax.plot(mark.x, mark.y, marker=marker, linestyle=line, **style)[0]


@paint.register
def _outline(mark: Outline, ax: Any) -> Any:
    return ax.fill(mark.x, mark.y, facecolor=to_rgba(mark.colour, 0.55), edgecolor=mark.colour)[0]


@paint.register
def _boxes(mark: Boxes, ax: Any) -> Any:
    names = ("whislo", "q1", "med", "q3", "whishi")
    line = {"color": INK, "linewidth": 1}
    colour = to_rgba(mark.colour, 1 if mark.colour == "white" else 0.55)
    if len(mark.at):
        ax.bxp(
            [dict(zip(names, row, strict=True)) for row in mark.five_numbers],
            mark.at,
            widths=mark.width,
            orientation="horizontal" if mark.horizontal else "vertical",
            patch_artist=True,
            showfliers=False,
            showcaps=False,
            manage_ticks=False,
            boxprops={"facecolor": colour, "edgecolor": INK, "linewidth": 0.8},
            whiskerprops=line,
            medianprops=line | {"linewidth": 1.8, "solid_capstyle": "butt"},
        )
    return Patch(color=colour)


@paint.register
def _heat(mark: HeatMap, ax: Any) -> Any:
    colour_map = colormaps["RdBu_r" if mark.diverges else "Blues"].with_extremes(bad=mark.blank)
    norm = Normalize(*mark.limits)
    (left, right), (bottom, top) = ax.get_xlim(), sorted(ax.get_ylim())
    style = {"origin": "lower", "aspect": "auto", "interpolation": "none"}
    image = ax.imshow(mark.values, colour_map, norm, extent=(left, right, bottom, top), **style)
    if mark.texts is not None:
        ax.hlines(np.arange(bottom, top), left, right, color="white", linewidth=1)
        ax.vlines(np.arange(left, right), bottom, top, color="white", linewidth=1)
        brightness = colour_map(norm(np.ma.masked_invalid(mark.values)))[..., :3] @ (0.3, 0.6, 0.1)
        centred = {"ha": "center", "va": "center", "size": 8, "in_layout": False}
        for row, column in np.ndindex(mark.values.shape):
            if text := mark.texts[row][column]:
                colour = "white" if brightness[row, column] < 0.5 else INK
                is_bold = mark.is_bold is not None and mark.is_bold[row, column]
                weight = "bold" if is_bold else "normal"
                ax.text(column, row, text, color=colour, weight=weight, **centred, **as_text(text))
    return image


@paint.register
def _notes(mark: Texts, ax: Any) -> None:
    align, shift = ("center", 0) if mark.is_centred else ("left", 4)
    style = {"ha": align, "va": "center", "color": mark.colour, "size": SMALL_FONT}
    placing = {"xytext": (shift, 0), "textcoords": "offset points", "annotation_clip": False}
    for x, y, text in zip(mark.x, mark.y, mark.texts, strict=True):
        ax.annotate(text, (x, y), **placing, **style, **as_text(text))


@paint.register
def _reference_lines(mark: ReferenceLines, ax: Any) -> Any:
    style: dict[str, Any] = {"color": mark.colour, "linestyle": (0, (4, 3)), "linewidth": 1}
    if len(mark.at) > 5:
        style |= {"alpha": 0.45, "linewidth": 0.7}
    for at in mark.at:
        (ax.axvline if mark.vertical else ax.axhline)(at, zorder=2.5, **style)
    left, right = ax.get_xlim()
    room = _LINE_TEXT_INCHES * ax.figure.dpi / ax.bbox.width
    box = {"facecolor": "white", "linewidth": 0, "pad": 0.3, "alpha": 0.85}
    turned = {"rotation": 90, "va": "top", "bbox": box, "zorder": 4, "size": 8, "color": INK}
    placing = {"xycoords": ("data", "axes fraction"), "textcoords": "offset points"}
    for at, text in zip(mark.at, mark.spaced_texts(left, right, room), strict=False):
        align, shift = ("left", 2.5) if at - left < room * (right - left) else ("right", -1.5)
        ax.annotate(text, (at, 1), (shift, -3), ha=align, **placing, **turned)
    return Line2D([], [], **style)
