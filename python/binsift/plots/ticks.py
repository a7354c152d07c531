"""Chooses the ticks of a matplotlib axis, of numbers, dates or names, so that they fit."""

import datetime as dt
import textwrap
from typing import Any

import numpy as np
from matplotlib import dates as _dates
from matplotlib import ticker

from binsift import wording
from binsift.plots.chart import Axis
from binsift.plots.fonts import as_text

# Its functions have no type annotations.
dates: Any = _dates

# Both are for the small font.
LETTERS_PER_INCH = 14
_LINE_INCHES = 0.15
_EPOCH = dt.datetime(1970, 1, 1)


def set_ticks(mpl_axis: Any, axis: Axis, inches: float) -> None:
    """Set the ticks of matplotlib's axis, which is `inches` long, as `axis` asks."""
    is_x = mpl_axis.axis_name == "x"
    max_ticks = int(np.clip(inches * (1.2 if is_x else 2.4), 3 if is_x and inches < 2 else 4, 8))
    if axis.style == "none":
        mpl_axis.set_ticks([])
    elif axis.names is not None:
        positions, names, style = _name_ticks(mpl_axis, axis, inches)
        mpl_axis.set_ticks(positions, names, **style, **as_text("".join(names)))
        mpl_axis.set_tick_params(length=0)
    elif axis.style == "date":
        mpl_axis.set_ticks(*_date_ticks(mpl_axis, max_ticks))
    else:
        low, high = sorted(mpl_axis.get_view_interval())
        mpl_axis.set_major_locator(ticker.MaxNLocator(max_ticks, steps=[1, 2, 5, 10]))
        if axis.style == "percent":
            # Adding 0 turns -0.0 into 0.0.
            mpl_axis.set_major_formatter(lambda value, _: f"{round(100 * value, 10) + 0:g}%")
        elif 1e4 <= max(-low, high) < 1e15 and high - low > max(-low, high) / 1000:
            mpl_axis.set_major_formatter(lambda value, _: _abridged(value, high - low))


def _abridged(value: float, span: float) -> str:
    """Return `value` as "20k" or "1.5M", in the unit that suits an axis of that `span`."""
    power = int(np.log10(span / 5) // 3)
    return f"{value / 1000**power:,g}{' kMBT'[power]}".strip() if value else "0"


def _date_ticks(mpl_axis: Any, max_ticks: int) -> tuple[Any, list[str]]:
    """Return the positions and texts of ticks for days since 1970, whatever matplotlib's epoch."""
    shift = dates.date2num(_EPOCH)
    low, high = (dates.num2date(end + shift, dt.UTC) for end in mpl_axis.get_view_interval())
    locator = dates.AutoDateLocator(dt.UTC, minticks=2, maxticks=max(max_ticks, 6))
    ticks = [t for t in locator.tick_values(low, high) if low <= dates.num2date(t, dt.UTC) <= high]
    ticks = ticks[:: 1 + (len(ticks) - 1) // max_ticks] if ticks else ticks
    days = (high - low).total_seconds() / 86_400
    form = "%Y" if days > 1100 else "%Y-%m" if days > 95 else "%Y-%m-%d"
    form += "" if days > 3.2 else "\n%H:%M" if days > 0.003 else "\n%H:%M:%S"
    return np.array(ticks) - shift, [dates.num2date(t, dt.UTC).strftime(form) for t in ticks]


def _name_ticks(mpl_axis: Any, axis: Axis, inches: float) -> tuple[Any, list[str], dict[str, Any]]:
    """Return the positions, texts and text properties of the ticks of an axis of names.

    Names that would touch are wrapped or else turned, and some are left out if they still would.
    """
    is_x, full_names = mpl_axis.axis_name == "x", axis.names or ()
    names = [wording.shorten(name, 30 if is_x else axis.max_name_width) for name in full_names]
    positions = np.asarray(axis.positions, float)
    low, high = sorted(mpl_axis.get_view_interval())
    # From here on, lengths are in inches.
    offsets = (positions - low) / (high - low) * inches
    gaps = np.diff(offsets)
    half_widths = np.array([wording.width(name) + 1.5 for name in names]) / LETTERS_PER_INCH / 2
    style: dict[str, Any] = {}
    min_gap = _LINE_INCHES * 0.85
    if is_x and (gaps < half_widths[1:] + half_widths[:-1]).any():
        letters = int(gaps.min() * LETTERS_PER_INCH) - 2
        if letters >= 12 and all(name.isascii() for name in full_names):
            names = [
                textwrap.fill(wording.shorten(n, 3 * letters - 6), letters) for n in full_names
            ]
            return positions, names, style
        if np.median(gaps) < 0.24:
            style, min_gap = {"rotation": 90}, _LINE_INCHES * 0.9
        else:
            style = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
            min_gap = _LINE_INCHES * 1.4
    kept: list[int] = []
    for index, offset in enumerate(offsets):
        if not kept or offset - offsets[kept[-1]] >= min_gap:
            kept.append(index)
    return positions[kept], [names[index] for index in kept], style
