"""The classes in each bin, as stacked bars or a mosaic."""

from typing import Any

import numpy as np

from binsift import wording
from binsift.analyses.screening.chart import strength_text, summary_title
from binsift.analyses.screening.summary import Summary
from binsift.ndarrays import Floats
from binsift.plots import builders
from binsift.plots.chart import COLOURS, INK, Axis, Bars, Chart, Mark, Texts
from binsift.targets.target import Target

# The colours on which white text reads better than dark.
_DARK = {COLOURS[position] for position in (0, 2, 5, 7)}


def stacked(summary: Summary, target: Target, *, is_mosaic: bool) -> Chart:
    """Return a bar of the classes' shares for each bin. In a mosaic, its width shows its rows."""
    classes, counts = builders.pool_rare_classes(target.labels, class_counts(summary))
    shares, names = np.nan_to_num(builders.shares(counts)), summary.bins.labels
    at, widths = np.arange(len(names), dtype=float), np.full(len(names), 0.8)
    x, inches = Axis.across(names, summary.feature), float(np.clip(0.6 * len(names), 4.5, 9))
    notes = [strength_text(summary)]
    if is_mosaic:
        widths, gap = builders.shares(counts.sum(1)), 0.08 / len(names)
        at = (widths + gap).cumsum() - widths / 2
        named = _with_room_for_name(at / (1.08 + gap) * inches, widths)
        x = Axis(summary.feature, "number", (0, 1.08 + gap), [names[n] for n in named], at[named])
        notes.append("widths show the rows")
        if unnamed := len(names) - len(named):
            notes.append(f"{wording.counted(unnamed, 'thin bar')} without a name")
    # The event stands on the axis, where its rate can be read.
    event = target.task.event or 0
    order = [event, *(number for number in range(len(classes)) if number != event)]
    base = np.zeros(len(names))
    has_room = widths * inches / np.ptp(x.limits or ()) > 0.42
    marks: list[Mark] = []
    for number in order:
        share, colour, name = shares[:, number], class_colour(target, number), classes[number]
        marks.append(Bars(at, share, base, widths, texts=names, colour=colour, name=name))
        shown, ink = has_room & (share >= 0.055), "white" if colour in _DARK else INK
        texts = list(map(wording.percent, share[shown]))
        marks.append(Texts(at[shown], (base + share / 2)[shown], texts, True, colour=ink))
        base = base + share
    title, subtitle = summary_title(summary), wording.sentence(*notes)
    y = Axis("share of the rows", "percent", (0, 1))
    return Chart(title, subtitle, x, y, marks, (inches, 3.3), legend=summary.target)


def _with_room_for_name(inches: Floats, widths: Floats) -> list[int]:
    """Return the bars, centred at these `inches`, that can have a name. Wider ones go first."""
    named: list[int] = []
    for bar in np.argsort(-widths, kind="stable").tolist():
        if (np.abs(inches[named] - inches[bar]) >= 0.23).all():
            named.append(bar)
    return sorted(named)


def class_colour(target: Target, number: int) -> str:
    """Return the colour of the class with this `number`. An event is always orange."""
    return COLOURS[number == target.task.event if target.kind.has_event else number % len(COLOURS)]


def class_counts(summary: Any) -> Floats:
    """Return the weight of each class in each bin of a `TargetSummary`, a row a bin."""
    return np.array(summary.counts[:, 1:].to_numpy().T, float)
