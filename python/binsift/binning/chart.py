"""One column's bins: their rows, and the target in each."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from binsift import wording
from binsift.errors import OptionError
from binsift.input.forms import check_choice
from binsift.ndarrays import largest_positions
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
    if len(bins) > MAX_BINS:
        raise OptionError(
            f"a figure shows at most {MAX_BINS} bins, and column {bins.feature!r} has "
            f"{len(bins):,}; take fewer with max_bins= or bins="
        )


def mean_axis(target: Target) -> Axis:
    """Return the axis for the rates or the mean of `target` in a bin."""
    title = target.kind.axis_title(
        wording.shorten(target.name), wording.shorten(target.event_label)
    )
    return Axis(title, "percent" if target.kind.has_classes else "number")


def of_bins(
    bins: Bins, kind: str, intervals: NDArray[Any] | None = None, axis: Axis | None = None
) -> Chart:
    """`intervals` has both ends for each bin and each rate or mean."""
    check_choice("kind", kind, ("rate", "woe"))
    require_drawable(bins)
    known, at = bins.statistics, np.arange(len(bins))
    if kind == "woe" and not known.woe:
        raise OptionError(f"kind='woe' needs classes, which {bins.feature!r} was not fitted on")
    axis = axis or Axis(known.kind.mean_word, "percent" if known.kind.has_classes else "number")
    lines = np.array(known.woe if kind == "woe" else known.means, float)
    marks: list[Mark] = [Bars(at, known.counts, colour=PALE, name="rows")]
    chosen = largest_positions(np.array(known.overall), len(COLOURS))
    alone = {"woe": "WoE", "rate": known.kind.mean_word}[kind]
    for turn, number in enumerate(chosen):
        name = known.kind.classes[number] if known.kind.classes else alone
        ends = None if intervals is None or kind == "woe" else intervals[:, number]
        colour = COLOURS[turn] if known.kind.classes else RED
        marks += series(
            bins, at + 0.05 * (turn - (len(chosen) - 1) / 2), lines[number], ends, colour, name
        )
    if len(lines) == 1 or kind == "woe":
        level = 0 if kind == "woe" else known.overall[0]
        marks.append(ReferenceLines([level], colour=INK, name="overall", is_second=True))
    if kind == "woe":
        axis = Axis("weight of evidence")
    elif axis.style == "percent":
        axis = replace(
            axis,
            limits=limits_from_zero(lines[chosen] if intervals is None else intervals[:, chosen]),
        )
    x = Axis.across(bins.labels, bins.feature)
    return Chart(
        f"Bins of {wording.shorten(bins.feature, 60)}",
        wording.sentence(wording.truncation_note(len(chosen), len(lines), "classes", "commonest")),
        *(x, Axis("rows"), marks, (float(np.clip(0.45 * len(bins), 5, 9)), 3.0)),
        axis if len(lines) else None,
    )


def series(
    bins: Bins,
    at: NDArray[Any],
    values: NDArray[Any],
    ends: NDArray[Any] | None,
    colour: str,
    name: str,
) -> list[Mark]:
    """Points on the second axis. A line joins only the bins that have an order."""
    low, high = (None, None) if ends is None else ends.T
    joined = bins.mapping.size if bins.mapping.is_cut or bins.trend else 0
    line = [Curve(at[:joined], values[:joined], "line", colour=colour, is_second=True)]
    return [
        *line[: joined > 1],
        Curve(at, values, "points", low, high, colour=colour, name=name, is_second=True),
    ]
