"""Gives each chart its own size, and a figure the room that their labels turn out to need."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.transforms import offset_copy

from binsift import wording
from binsift.plots import static
from binsift.plots.chart import Chart, Notes, Panels
from binsift.plots.fonts import as_text

# In inches: around everything, and between panels.
_PAD = 0.12


def on_axes(chart: Chart, ax: Any) -> Any:
    """The user's axes keep their place."""
    size = ax.get_position().size * ax.figure.bbox.size / ax.figure.dpi
    # Texts inside bars were placed for the chart's own width.
    is_narrow = size[0] < 0.75 * chart.size[0] and chart.x.style != "none"
    marks = [m for m in chart.marks if not (is_narrow and isinstance(m, Notes) and m.is_centred)]
    static.draw(replace(chart, size=(size[0], size[1]), marks=marks), ax)
    return ax


def on_figure(shown: Chart | Panels, figure: Any, within: Any = None) -> list[Any]:
    """The axes of each chart. They fill the axes `within`, or else set the figure's size."""
    is_panel = isinstance(shown, Panels)
    charts = shown.charts if isinstance(shown, Panels) else [shown]
    columns = min(len(charts), shown.columns) if isinstance(shown, Panels) else 1
    is_shared = isinstance(shown, Panels) and shown.shares_legend
    inches = figure.bbox.size / figure.dpi
    entries: list[tuple[Any, str]] = []
    drawn, margins = [], []
    for chart in charts:
        before = len(figure.axes)
        ax = figure.add_axes((0, 0, *(chart.size / inches)))
        listed = static.draw(chart, ax, is_panel=is_panel, has_legend=not is_shared)
        entries = max(entries, listed if is_shared else [], key=len)
        drawn.append(own := figure.axes[before:])
        boxes = np.array([each.get_tightbbox().extents for each in own])
        outer = np.append(boxes[:, :2].min(0), boxes[:, 2:].max(0))
        margins.append(np.abs(outer - ax.bbox.extents) / figure.dpi + _PAD)
    corners, size = _arranged(np.array([each.size for each in charts]), np.array(margins), columns)
    head = 0.0
    if isinstance(shown, Panels):
        wider = max(0, 5 - size[0])
        corners[:, 0] += wider / 2
        size[0] += wider
        head = _head(shown, within or figure, entries, size[0])
    origin, scale = np.zeros(2), 1 / (size + np.array([0, head]))
    if within is None:
        figure.set_layout_engine("none")
        figure.set_size_inches(1 / scale)
    else:
        within.set_axis_off()
        origin, scale = within.get_position().min, scale * within.get_position().size
    for own, chart, corner in zip(drawn, charts, corners, strict=True):
        for ax in own:
            ax.set_position((*(origin + corner * scale), *(chart.size * scale)))
    return [own[0] for own in drawn]


def _arranged(sizes: Any, margins: Any, columns: int) -> tuple[Any, Any]:
    """The lower left corner of each, and the size of all. Margins are left, below, right, above."""
    rows, places = np.divmod(np.arange(len(sizes)), columns)

    def greatest(values: Any, groups: Any) -> Any:
        return np.array([values[groups == group].max() for group in range(groups.max() + 1)])

    left, top = greatest(margins[:, 0], places), greatest(margins[:, 3], rows)
    widths = left + greatest(sizes[:, 0] + margins[:, 2], places)
    heights = top + greatest(sizes[:, 1] + margins[:, 1], rows)
    x = (widths.cumsum() - widths + left)[places]
    y = heights.sum() - (heights.cumsum() - heights + top)[rows] - sizes[:, 1]
    return np.column_stack([x, y]), np.array([widths.sum(), heights.sum()])


def _head(panels: Panels, owner: Any, entries: Sequence[tuple[Any, str]], inches: float) -> float:
    """Writes the title, the subtitle and the legend, and returns the inches that they take."""
    figure, used = owner.figure, _PAD
    frame = owner.transFigure if owner is figure else owner.transAxes
    texts = (
        (panels.title, 13, "bold", static.ink(figure)),
        (panels.subtitle, 9, "normal", static.ink(figure, muted=True)),
    )
    for text, size, weight, colour in texts:
        lines = wording.wrapped(text, int(inches * 108 / size))
        place = {"transform": offset_copy(frame, figure, y=-used), "ha": "center", "va": "top"}
        owner.text(0.5, 1, lines, size=size, weight=weight, color=colour, **place, **as_text(lines))
        used += len(lines.splitlines()) * size * 1.35 / 72
    if entries:
        across = max(
            1, int(inches / (0.7 + max(wording.width(wording.short(n)) for _, n in entries) / 14))
        )
        place = {"bbox_transform": offset_copy(frame, figure, y=-used), "bbox_to_anchor": (0.5, 1)}
        static.legend(owner, entries, "", loc="upper center", ncols=across, **place)
        used += 0.12 + 0.19 * -(-len(entries) // across)
    return used
