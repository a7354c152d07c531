"""The chart of one column's bins: their rows as bars, and the target in each as points."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from binsift import wording
from binsift.errors import OptionError
from binsift.input.forms import check_choice
from binsift.ndarrays import Floats, largest_positions
from binsift.plots.builders import limits_from_zero
from binsift.plots.chart import (
    COLOURS,
    INK,
    PALE,
    RED,
    Axis,
    Bars,
    Chart,
    Curve,
    Mark,
    ReferenceLines,
)
from binsift.targets.target import Target

if TYPE_CHECKING:
    from binsift.binning.bins import Bins


MAX_BINS = 500


def require_drawable(bins: Bins) -> None:
    """Refuse more bins than a figure can show."""
    if len(bins) > MAX_BINS:
        raise OptionError(
            f"a figure shows at most {MAX_BINS} bins, and column {bins.feature!r} has "
            f"{len(bins):,}; take fewer with max_bins= or bins="
        )


def mean_axis(target: Target) -> Axis:
    """Return the axis for the rates or the mean of `target` in a bin."""
    kind, name = target.kind, wording.shorten(target.name)
    title = kind.axis_title(name, wording.shorten(target.event_label))
    return Axis(title, "percent" if kind.has_classes else "number")


def of_bins(
    bins: Bins, kind: str, intervals: Floats | None = None, axis: Axis | None = None
) -> Chart:
    """Return the chart of `bins`, with their "rate" or their "woe" on the second axis.

    `intervals` has both ends for each bin and each rate or mean. `axis` is that of the rates.
    """
    check_choice("kind", kind, ("rate", "woe"))
    require_drawable(bins)
    statistics, target_kind, is_woe = bins.statistics, bins.statistics.kind, kind == "woe"
    if is_woe and not statistics.woe:
        raise OptionError(f"kind='woe' needs classes, which {bins.feature!r} was not fitted on")
    by_class = np.array(statistics.woe if is_woe else statistics.means, float)
    shown = largest_positions(np.array(statistics.overall), len(COLOURS))
    positions = np.arange(len(bins))
    marks: list[Mark] = [Bars(positions, statistics.counts, colour=PALE, name="rows")]
    for rank, number in enumerate(shown):
        name, colour = "WoE" if is_woe else target_kind.mean_word, RED
        if target_kind.classes:
            name, colour = target_kind.classes[number], COLOURS[rank]
        ends = None if intervals is None or is_woe else intervals[:, number]
        # Each class is shifted a little, so that intervals do not hide each other.
        shifted = positions + 0.05 * (rank - (len(shown) - 1) / 2)
        marks += point_marks(bins, shifted, by_class[number], ends, colour, name)
    if len(by_class) == 1 or is_woe:
        level = 0 if is_woe else statistics.overall[0]
        marks.append(ReferenceLines([level], colour=INK, name="overall", is_second=True))
    axis = axis or Axis(target_kind.mean_word, "percent" if target_kind.has_classes else "number")
    if is_woe:
        axis = Axis("weight of evidence")
    elif axis.style == "percent":
        rates = by_class[shown] if intervals is None else intervals[:, shown]
        axis = replace(axis, limits=limits_from_zero(rates))
    title = f"Bins of {wording.shorten(bins.feature, 60)}"
    left_out = wording.truncation_note(len(shown), len(by_class), "classes", "commonest")
    x, second = Axis.across(bins.labels, bins.feature), axis if len(by_class) else None
    size = float(np.clip(0.45 * len(bins), 5, 9)), 3.0
    return Chart(title, wording.sentence(left_out), x, Axis("rows"), marks, size, second)


def point_marks(
    bins: Bins, x: Floats, y: Floats, ends: Floats | None, colour: str, name: str
) -> list[Mark]:
    """Return a point for each bin on the second axis, with any `ends` of its interval.

    A line joins the bins that have an order.
    """
    low, high = (None, None) if ends is None else ends.T
    points = Curve(x, y, "points", low, high, colour=colour, name=name, is_second=True)
    n_ordered = bins.mapping.size if bins.mapping.is_cut or bins.trend else 0
    line = Curve(x[:n_ordered], y[:n_ordered], "line", colour=colour, is_second=True)
    return [line, points] if n_ordered > 1 else [points]
