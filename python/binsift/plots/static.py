"""Draws a chart on matplotlib's axes. No setting of matplotlib is changed."""

from collections.abc import Sequence
from typing import Any

from binsift import wording
from binsift.plots.chart import INK, Axis, Chart, HeatMap
from binsift.plots.fonts import as_text
from binsift.plots.marks import SMALL_FONT, paint
from binsift.plots.ticks import LETTERS_PER_INCH, set_ticks

# The artist that stands for a mark, and the mark's name.
type LegendEntry = tuple[Any, str]


def draw(
    chart: Chart, ax: Any, *, is_panel: bool = False, has_legend: bool = True
) -> list[LegendEntry]:
    """Draw `chart` on `ax`, and return the entries of its legend, drawn or not."""
    width, height = chart.size
    second_ax: Any = ax.twinx() if chart.second else None
    sides = [(ax.xaxis, chart.x, width), (ax.yaxis, chart.y, height)]
    if chart.second:
        sides.append((second_ax.yaxis, chart.second, height))

    def set_limits() -> None:
        for mpl_axis, axis, _ in sides:
            if axis.limits:
                getattr(mpl_axis.axes, f"set_{mpl_axis.axis_name}lim")(axis.limits)

    set_limits()
    entries = []
    for mark in chart.marks:
        artist = paint(mark, second_ax if mark.is_second else ax)
        # Drawing a mark may move the limits, and the next mark may read them.
        set_limits()
        if mark.name is not None:
            entries.append((artist, mark.name))
        if isinstance(mark, HeatMap) and mark.scale:
            share = min(1, 2.2 / height)
            bar = ax.inset_axes((1 + 0.12 / width, 1 - share, 0.14 / width, share))
            ax.figure.colorbar(artist, cax=bar).outline.set_linewidth(0)
            bar.set_ylim(mark.limits if mark.diverges else mark.scale.limits)
            _label_axis(bar.yaxis, mark.scale, share * height)
    for side in sides:
        _label_axis(*side)
    _draw_frame(chart, ax, second_ax)
    _draw_titles(chart, ax, is_panel=is_panel)
    if entries and has_legend:
        gap = 0.75 if chart.second else 0.95 if chart.has_colour_bar else 0.1
        draw_legend(
            ax, entries, chart.legend, loc="upper left", bbox_to_anchor=(1 + gap / width, 1)
        )
    return entries


def text_colour(artist: Any, *, muted: bool = False) -> str:
    """Return the colour for text around the axes, which may lie in the user's dark figure."""
    *rgb, alpha = artist.figure.get_facecolor()
    if alpha > 0.5 and sum(rgb) < 1.2:
        return "#BBBBBB" if muted else "#EEEEEE"
    return "#555555" if muted else INK


def draw_legend(owner: Any, entries: Sequence[LegendEntry], title: str, **placing: Any) -> None:
    """Draw a legend on `owner`, which is axes or a figure."""
    artists, names = zip(*entries, strict=True)
    # The names are set afterwards, since matplotlib drops those that start with an underscore.
    legend = owner.legend(
        artists, ["."] * len(names), frameon=False, fontsize=SMALL_FONT, **placing
    )
    legend.set_title(title := wording.shorten(title), {"size": SMALL_FONT, "weight": "bold"})
    legend.set_alignment("left")
    labels = [*legend.get_texts(), legend.get_title()]
    for label, text in zip(labels, [*map(wording.shorten, names), title], strict=True):
        label.set(text=text, color=text_colour(owner), **as_text(text))


def _draw_titles(chart: Chart, ax: Any, *, is_panel: bool) -> None:
    letters = int(max(chart.size[0], 0 if is_panel else 4.5) * LETTERS_PER_INCH)
    subtitle = wording.wrapped(chart.subtitle, letters + 4)
    title = wording.wrapped(chart.title, letters * 5 // 6 if is_panel else letters * 7 // 10)
    style = {"fontsize": 9.5 if is_panel else 12, "weight": "bold", "color": text_colour(ax)}
    ax.set_title(title, y=1, pad=7 + 11.5 * len(subtitle.splitlines()), **style, **as_text(title))
    placing = {"xycoords": "axes fraction", "textcoords": "offset points", "va": "bottom"}
    style = {"ha": "center", "size": SMALL_FONT, "color": text_colour(ax, muted=True)}
    ax.annotate(subtitle, (0.5, 1), (0, 5), **placing, **style, **as_text(subtitle))


def _draw_frame(chart: Chart, ax: Any, second_ax: Any) -> None:
    """Keep only the bottom spine, and grid lines for the axis from which values are read."""
    is_heat = any(isinstance(mark, HeatMap) for mark in chart.marks)
    for axes in filter(None, (ax, second_ax)):
        axes.grid(visible=False)
        axes.set_axisbelow(True)
        axes.spines[:].set(visible=False, color="#999999")
    ax.set_facecolor("white")
    ax.spines["bottom"].set_visible(not is_heat and chart.x.style != "none")
    side, axis = ("y", chart.y) if chart.y.names is None else ("x", chart.x)
    if axis.names is None and axis.style != "none" and not (is_heat or chart.second):
        ax.grid(axis=side, color="#E6E6E6", linewidth=0.7)


def _label_axis(mpl_axis: Any, axis: Axis, inches: float) -> None:
    """Give matplotlib's axis, which is `inches` long, the title and the ticks of `axis`."""
    letters, colour = int(max(inches, 1.6) * 13), text_colour(mpl_axis)
    title = wording.wrapped(wording.shorten(axis.title, 2 * letters - 6), letters)
    mpl_axis.set_label_text(title, size=9.5, color=colour, **as_text(title))
    length = 3 if mpl_axis.axis_name == "x" else 0
    mpl_axis.set_tick_params(
        labelsize=SMALL_FONT, labelcolor=colour, color="#999999", length=length
    )
    mpl_axis.get_offset_text().set_size(SMALL_FONT)
    set_ticks(mpl_axis, axis, inches)
