"""A chart on matplotlib's axes. No setting of matplotlib is changed."""

import datetime as dt
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import dates as _dates
from matplotlib import ticker

from binsift import wording
from binsift.plots.chart import INK, Axis, Chart, Heat, Mark
from binsift.plots.fonts import as_text
from binsift.plots.marks import SMALL, paint

dates: Any = _dates

# In small type: the letters in an inch, and the inches that a line needs.
LETTERS, _LINE = 14, 0.15
_EPOCH = dt.datetime(1970, 1, 1)


def draw(
    chart: Chart, ax: Any, *, is_panel: bool = False, has_legend: bool = True
) -> list[tuple[Any, str]]:
    """Returns the entries of the legend."""
    axes = {False: ax} | ({True: ax.twinx()} if chart.second else {})
    sides = [(ax, "x", chart.x), (ax, "y", chart.y)]
    sides += [(axes[True], "y", chart.second)] if chart.second else []
    _limit(sides)
    entries = []
    for mark in chart.marks:
        handle = paint(mark, axes[mark.is_second])
        _limit(sides)
        if mark.name is not None:
            entries.append((handle, mark.name))
        if isinstance(mark, Heat) and mark.scale:
            height = min(1, 2.2 / chart.size[1])
            bar = ax.inset_axes(
                (1 + 0.12 / chart.size[0], 1 - height, 0.14 / chart.size[0], height)
            )
            ax.figure.colorbar(handle, cax=bar).outline.set_linewidth(0)
            bar.set_ylim(mark.limits if mark.diverges else mark.scale.limits)
            _dress(bar.yaxis, mark.scale, height * chart.size[1])
    for own, side, axis in sides:
        _dress(getattr(own, f"{side}axis"), axis, chart.size[side == "y"])
    _frame(chart, list(axes.values()))
    _head(ax, chart, is_panel=is_panel)
    if entries and has_legend:
        left = (
            1 + (0.75 if chart.second else 0.95 if _has_bar(chart.marks) else 0.1) / chart.size[0]
        )
        legend(ax, entries, chart.legend, loc="upper left", bbox_to_anchor=(left, 1))
    return entries


def ink(artist: Any, *, muted: bool = False) -> str:
    """For text around the axes, which may lie in the user's dark figure."""
    *colour, alpha = artist.figure.get_facecolor()
    is_dark = alpha > 0.5 and sum(colour) < 1.2
    return (("#555555", "#BBBBBB") if muted else (INK, "#EEEEEE"))[is_dark]


def _has_bar(marks: Sequence[Mark]) -> bool:
    return any(isinstance(mark, Heat) and mark.scale for mark in marks)


def _limit(sides: Sequence[tuple[Any, str, Axis]]) -> None:
    for ax, side, axis in sides:
        if axis.limits:
            getattr(ax, f"set_{side}lim")(axis.limits)


def legend(owner: Any, entries: Sequence[tuple[Any, str]], title: str, **place: Any) -> Any:
    """Texts are set afterwards, since matplotlib drops those that start with an underscore."""
    handles, names = zip(*entries, strict=True)
    own = owner.legend(handles, ["."] * len(names), frameon=False, fontsize=SMALL, **place)
    own.set_title(title := wording.short(title), {"size": SMALL, "weight": "bold"})
    own.set_alignment("left")
    texts = zip(
        [*own.get_texts(), own.get_title()], [*map(wording.short, names), title], strict=True
    )
    for text, name in texts:
        text.set(text=name, color=ink(owner), **as_text(name))
    return own


def _head(ax: Any, chart: Chart, *, is_panel: bool) -> None:
    letters = int(max(chart.size[0], 0 if is_panel else 4.5) * LETTERS)
    subtitle = wording.wrapped(chart.subtitle, letters + 4)
    title = wording.wrapped(chart.title, letters * 5 // 6 if is_panel else letters * 7 // 10)
    lines, size = len(subtitle.splitlines()), 9.5 if is_panel else 12
    look = {"fontsize": size, "weight": "bold", "color": ink(ax), **as_text(title)}
    ax.set_title(title, y=1, pad=7 + 11.5 * lines, **look)
    place = {"xycoords": "axes fraction", "textcoords": "offset points", "va": "bottom"}
    look = {"ha": "center", "size": SMALL, "color": ink(ax, muted=True), **as_text(subtitle)}
    ax.annotate(subtitle, (0.5, 1), (0, 5), **place, **look)


def _frame(chart: Chart, axes: Sequence[Any]) -> None:
    is_heat = any(isinstance(mark, Heat) for mark in chart.marks)
    for ax in axes:
        ax.grid(visible=False)
        ax.set_axisbelow(True)
        ax.spines[:].set(visible=False, color="#999999")
    axes[0].set_facecolor("white")
    axes[0].spines["bottom"].set_visible(not is_heat and chart.x.style != "none")
    for side, axis in (("x", chart.x), ("y", chart.y)):
        is_read = axis.names is None and axis.style != "none" and not (is_heat or chart.second)
        if is_read and (side == "y" or chart.y.names is not None):
            axes[0].grid(axis=side, color="#E6E6E6", linewidth=0.7)


def _dress(own: Any, axis: Axis, inches: float) -> None:
    letters = int(max(inches, 1.6) * 13)
    title, is_x = (
        wording.wrapped(wording.short(axis.title, 2 * letters - 6), letters),
        own.axis_name == "x",
    )
    own.set_label_text(title, size=9.5, color=ink(own), **as_text(title))
    own.set_tick_params(labelsize=SMALL, labelcolor=ink(own), color="#999999", length=3 * is_x)
    own.get_offset_text().set_size(SMALL)
    most = int(np.clip(inches * (1.2 if is_x else 2.4), 3 if is_x and inches < 2 else 4, 8))
    if axis.style == "none":
        own.set_ticks([])
    elif axis.names is not None:
        _name(own, axis, inches)
    elif axis.style == "date":
        _date(own, most)
    else:
        low, high = sorted(own.get_view_interval())
        own.set_major_locator(ticker.MaxNLocator(most, steps=[1, 2, 5, 10]))
        if axis.style == "percent":
            own.set_major_formatter(lambda value, _: f"{round(100 * value, 10) + 0:g}%")
        elif 1e4 <= max(-low, high) < 1e15 and high - low > max(-low, high) / 1000:
            own.set_major_formatter(lambda value, _: _abridged(value, high - low))


def _abridged(value: float, span: float) -> str:
    power = int(np.log10(span / 5) // 3)
    return f"{value / 1000**power:,g}{' kMBT'[power]}".strip() if value else "0"


def _date(own: Any, most: int) -> None:
    """Days are counted from 1970, whatever matplotlib's own epoch has been set to."""
    shift = dates.date2num(_EPOCH)
    low, high = (dates.num2date(end + shift, dt.UTC) for end in own.get_view_interval())
    locator: Any = dates.AutoDateLocator(dt.UTC, minticks=2, maxticks=max(most, 6))
    ticks = [t for t in locator.tick_values(low, high) if low <= dates.num2date(t, dt.UTC) <= high]
    ticks = ticks[:: 1 + (len(ticks) - 1) // most] if ticks else ticks
    days = (high - low).total_seconds() / 86_400
    form = "%Y" if days > 1100 else "%Y-%m" if days > 95 else "%Y-%m-%d"
    form += "" if days > 3.2 else "\n%H:%M" if days > 0.003 else "\n%H:%M:%S"
    own.set_ticks(
        np.array(ticks) - shift, [dates.num2date(t, dt.UTC).strftime(form) for t in ticks]
    )


def _name(own: Any, axis: Axis, inches: float) -> None:
    """Names turn if they would touch, and some are left out if they still would."""
    low, high = sorted(own.get_view_interval())
    places, names = (
        np.asarray(axis.places, float),
        [wording.short(n, axis.letters if own.axis_name == "y" else 30) for n in axis.names or ()],
    )
    spots = (places - low) / (high - low) * inches
    look: dict[str, Any] = {}
    halves = np.array([wording.width(name) + 1.5 for name in names]) / LETTERS / 2
    room = _LINE * 0.85
    if own.axis_name == "x" and (np.diff(spots) < halves[1:] + halves[:-1]).any():
        letters = int(np.diff(spots).min() * LETTERS) - 2
        folded = [
            textwrap.wrap(wording.short(name, 3 * letters - 6), max(1, letters))
            for name in axis.names or ()
        ]
        if letters >= 12 and all(name.isascii() for name in axis.names or ()):
            return _ticks(own, places, list(map("\n".join, folded)), look)
        is_tight = np.median(np.diff(spots)) < 0.24
        look = (
            {"rotation": 90}
            if is_tight
            else {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
        )
        room = _LINE * (0.9 if is_tight else 1.4)
    kept: list[int] = []
    for number, spot in enumerate(spots):
        if not kept or spot - spots[kept[-1]] >= room:
            kept.append(number)
    return _ticks(own, places[kept], [names[n] for n in kept], look)


def _ticks(own: Any, places: Any, names: Sequence[str], look: dict[str, Any]) -> None:
    own.set_ticks(places, names, **look, **as_text("".join(names)))
    own.set_tick_params(length=0)
