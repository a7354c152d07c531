"""The classes in each bin, as stacked bars or a mosaic."""

from typing import Any

import numpy as np

from binsift import wording
from binsift.analyses.screening.chart import strength, summary_title
from binsift.analyses.screening.summary import Summary
from binsift.ndarrays import Floats
from binsift.plots import builders
from binsift.plots.chart import COLOURS, INK, Axis, Bars, Chart, Mark, Texts
from binsift.targets.target import Target

# White text reads better on these.
_DARK = (0, 2, 5, 7)


def stacked(summary: Summary, target: Target, *, is_mosaic: bool) -> Chart:
    """In a mosaic, a bin is as wide as its share of the rows."""
    classes, counts = builders.pool_rare_classes(target.labels, class_counts(summary))
    parts, names = np.nan_to_num(builders.shares(counts)), summary.bins.labels
    at, widths = np.arange(len(names), dtype=float), np.full(len(names), 0.8)
    x, inches = Axis.across(names, summary.feature), float(np.clip(0.6 * len(names), 4.5, 9))
    if is_mosaic:
        widths = builders.shares(counts.sum(1))
        at = (widths + (gap := 0.08 / len(names))).cumsum() - widths / 2
        named = _with_room(at / (1.08 + gap) * inches, widths)
        x = Axis(summary.feature, "number", (0, 1.08 + gap), [names[n] for n in named], at[named])
    # The event stands on the axis, where its rate can be read.
    event = target.task.event or 0
    order = [event, *(number for number in range(len(classes)) if number != event)]
    base = np.zeros(len(names))
    has_room = widths * inches / np.ptp(x.limits or ()) > 0.42
    marks: list[Mark] = []
    for number in order:
        own, colour = parts[:, number], shade(target, number)
        marks.append(
            Bars(at, own, base, widths, texts=names, colour=COLOURS[colour], name=classes[number])
        )
        shown, ink = has_room & (own >= 0.055), "white" if colour in _DARK else INK
        texts = list(map(wording.percent, own[shown]))
        marks.append(Texts(at[shown], (base + own / 2)[shown], texts, True, colour=ink))
        base = base + own
    unnamed = len(names) - len(x.names or ())
    thin = f"{wording.counted(unnamed, 'thin bar')} without a name" * bool(unnamed)
    subtitle = wording.sentence(strength(summary), "widths show the rows" * is_mosaic, thin)
    y = Axis("share of the rows", "percent", (0, 1))
    return Chart(
        summary_title(summary), subtitle, x, y, marks, (inches, 3.3), legend=summary.target
    )


def _with_room(inches: Floats, widths: Floats) -> list[int]:
    """The bars at these places that can have a name. Wider ones come first."""
    named: list[int] = []
    for bar in np.argsort(-widths, kind="stable").tolist():
        if (np.abs(inches[named] - inches[bar]) >= 0.23).all():
            named.append(bar)
    return sorted(named)


def shade(target: Target, number: int) -> int:
    """An event is always orange."""
    return int(number == target.task.event) if target.kind.has_event else number % len(COLOURS)


def class_counts(summary: Any) -> Floats:
    """Return the weight of each class in each bin of a `TargetSummary`, a row a bin."""
    return np.array(summary.counts[:, 1:].to_numpy().T, float)
