"""Lays charts out in a matplotlib figure: each at its size, with the room that its labels need."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.transforms import offset_copy

from binsift import wording
from binsift.plots import static
from binsift.plots.chart import Chart, Panels, Texts
from binsift.plots.fonts import as_text
from binsift.plots.ticks import LETTERS_PER_INCH

# In inches: around everything, and between panels.
_PAD = 0.12


def draw_on_axes(chart: Chart, ax: Any) -> None:
    """Draw `chart` on the user's axes, which keep their position and size."""
    width, height = ax.get_position().size * ax.figure.bbox.size / ax.figure.dpi
    # Texts inside bars were placed for the width that the chart asks for.
    is_narrow = width < 0.75 * chart.size[0] and chart.x.style != "none"
    marks = [m for m in chart.marks if not (is_narrow and isinstance(m, Texts) and m.is_centred)]
    static.draw(replace(chart, size=(width, height), marks=marks), ax)


def draw_on_figure(plot: Chart | Panels, figure: Any, within: Any = None) -> Any:
    """Draw `plot` on new axes, and return those of its first chart.

    The charts fill the area of the axes `within`, or else set the size of `figure`.
    """
    is_panel = isinstance(plot, Panels)
    panels = plot if isinstance(plot, Panels) else Panels("", "", [plot], shares_legend=False)
    figure_inches = figure.bbox.size / figure.dpi
    legend: list[static.LegendEntry] = []
    chart_axes, margins = [], []
    for chart in panels.charts:
        n_before = len(figure.axes)
        ax = figure.add_axes((0, 0, *(chart.size / figure_inches)))
        entries = static.draw(chart, ax, is_panel=is_panel, has_legend=not panels.shares_legend)
        if panels.shares_legend:
            legend = max(legend, entries, key=len)
        # A chart with a second vertical axis has added two axes.
        chart_axes.append(figure.axes[n_before:])
        boxes = np.array([added.get_tightbbox().extents for added in chart_axes[-1]])
        outer = np.append(boxes[:, :2].min(0), boxes[:, 2:].max(0))
        margins.append(np.abs(outer - ax.bbox.extents) / figure.dpi + _PAD)
    sizes = np.array([chart.size for chart in panels.charts])
    corners, total = _grid(sizes, np.array(margins), panels.columns)
    if is_panel:
        # The heading needs five inches, under which a narrower grid is centred.
        extra = max(0, 5 - total[0])
        corners[:, 0] += extra / 2
        total[0] += extra
        total[1] += _draw_heading(panels, within or figure, legend, total[0])
    origin, scale = np.zeros(2), 1 / total
    if within is None:
        figure.set_layout_engine("none")
        figure.set_size_inches(1 / scale)
    else:
        within.set_axis_off()
        origin, scale = within.get_position().min, scale * within.get_position().size
    for axes, size, corner in zip(chart_axes, sizes, corners, strict=True):
        for ax in axes:
            ax.set_position((*(origin + corner * scale), *(size * scale)))
    return chart_axes[0][0]


def _grid(sizes: Any, margins: Any, n_columns: int) -> tuple[Any, Any]:
    """Return the lower left corner of each chart in a grid, and the grid's size, in inches.

    `sizes` has each chart's width and height, and `margins` its left, bottom, right and top.
    """
    rows, columns = np.divmod(np.arange(len(sizes)), n_columns)

    def max_by(values: Any, groups: Any) -> Any:
        return np.array([values[groups == group].max() for group in range(groups.max() + 1)])

    left, top = max_by(margins[:, 0], columns), max_by(margins[:, 3], rows)
    widths = left + max_by(sizes[:, 0] + margins[:, 2], columns)
    heights = top + max_by(sizes[:, 1] + margins[:, 1], rows)
    x = (widths.cumsum() - widths + left)[columns]
    y = heights.sum() - (heights.cumsum() - heights + top)[rows] - sizes[:, 1]
    return np.column_stack([x, y]), np.array([widths.sum(), heights.sum()])


def _draw_heading(
    panels: Panels, owner: Any, legend: Sequence[static.LegendEntry], width: float
) -> float:
    """Draw the titles and the legend atop `owner`, a figure or axes, and return their inches."""
    figure, height = owner.figure, _PAD
    frame = owner.transFigure if owner is figure else owner.transAxes
    for title, size, weight, colour in (
        (panels.title, 13, "bold", static.text_colour(figure)),
        (panels.subtitle, 9, "normal", static.text_colour(figure, muted=True)),
    ):
        text = wording.wrapped(title, int(width * 108 / size))
        placing = {"transform": offset_copy(frame, figure, y=-height), "ha": "center", "va": "top"}
        owner.text(0.5, 1, text, size=size, weight=weight, color=colour, **placing, **as_text(text))
        height += len(text.splitlines()) * size * 1.35 / 72
    if legend:
        letters = max(wording.width(wording.shorten(name)) for _, name in legend)
        n_columns = max(1, int(width / (0.7 + letters / LETTERS_PER_INCH)))
        below = offset_copy(frame, figure, y=-height)
        placing = {"loc": "upper center", "bbox_transform": below, "bbox_to_anchor": (0.5, 1)}
        static.draw_legend(owner, legend, "", ncols=n_columns, **placing)
        height += 0.12 + 0.19 * math.ceil(len(legend) / n_columns)
    return height
