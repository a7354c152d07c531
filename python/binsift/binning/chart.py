"""One column's bins: their rows, and the target in each."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binsift import wording
from binsift.analyses.screening.result import Screening
from binsift.analyses.screening.summary import Summary, TargetSummary
from binsift.binning.bins import Bins
from binsift.errors import OptionError
from binsift.input.forms import check_choice
from binsift.ndarrays import largest
from binsift.plots import builders as rows
from binsift.plots.chart import (
    COLOURS,
    INK,
    PALE,
    RED,
    Axis,
    Bars,
    Chart,
    Curve,
    Heat,
    Mark,
    Panels,
    ReferenceLines,
)
from binsift.targets.target import Target

# A Pearson residual beyond this is marked.
_UNUSUAL = 2
_MOST_CLASSES = 12
MAX_BINS = 500


def require_drawable(bins: Bins) -> None:
    if len(bins) > MAX_BINS:
        raise OptionError(
            f"a figure shows at most {MAX_BINS} bins, and column {bins.feature!r} has "
            f"{len(bins):,}; take fewer with max_bins= or bins="
        )


def of_summary(summary: Summary, kind: str) -> Chart:
    check_choice("kind", kind, ("rate", "woe", "residuals"))
    require_drawable(summary.bins)
    if kind == "residuals":
        if not isinstance(summary, TargetSummary):
            raise OptionError("kind='residuals' needs classes; make some with target_bins=")
        return _residuals(summary)
    chart = of_bins(summary.bins, kind, summary._intervals(), measure(summary._target))
    limits = "lines show 95% intervals" if kind == "rate" else ""
    subtitle = wording.sentence(strength(summary), limits, chart.subtitle.lower())
    return replace(chart, title=title(summary), subtitle=subtitle)


def title(summary: Summary) -> str:
    return f"{wording.short(summary.target, 60)} by {wording.short(summary.feature, 60)}"


def strength(summary: Summary) -> str:
    if not summary.informative:
        return f"not informative (score {summary.score:,.1f})"
    return f"explains {wording.percent(summary.explained)} (score {summary.score:,.0f})"


def measure(target: Target) -> Axis:
    """What is shown of the target in a bin."""
    name = wording.short(target.name)
    if len(target.labels) == 2:
        event = wording.short(target.labels[int(target.measure[2])])
        return Axis(f"rate of {name} = {event}", "percent")
    return Axis(f"share of each {name}", "percent") if target.labels else Axis(f"mean {name}")


def of_bins(
    bins: Bins, kind: str, intervals: NDArray[Any] | None = None, axis: Axis | None = None
) -> Chart:
    """`intervals` has both ends for each bin and each rate or mean."""
    check_choice("kind", kind, ("rate", "woe"))
    require_drawable(bins)
    known, at = bins.statistics, np.arange(len(bins))
    if kind == "woe" and not known.woe:
        raise OptionError(f"kind='woe' needs classes, which {bins.feature!r} was not fitted on")
    axis = axis or (Axis("rate", "percent") if known.woe else Axis("mean"))
    lines = np.array(known.woe if kind == "woe" else known.means, float)
    marks: list[Mark] = [Bars(at, known.counts, colour=PALE, name="rows")]
    chosen = largest(np.array(known.overall), len(COLOURS))
    alone = {"woe": "WoE", "rate": "rate" if known.woe else "mean"}[kind]
    for turn, number in enumerate(chosen):
        name = known.classes[number] if known.classes else alone
        ends = None if intervals is None or kind == "woe" else intervals[:, number]
        colour = COLOURS[turn] if known.classes else RED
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
            axis, limits=from_zero(lines[chosen] if intervals is None else intervals[:, chosen])
        )
    x = Axis.across(bins.labels, bins.feature)
    return Chart(
        f"Bins of {wording.short(bins.feature, 60)}",
        wording.sentence(wording.first_of(len(chosen), len(lines), "classes", "commonest")),
        *(x, Axis("rows"), marks, (float(np.clip(0.45 * len(bins), 5, 9)), 3.0)),
        axis if len(lines) else None,
    )


def from_zero(rates: NDArray[Any]) -> tuple[float, float]:
    top = float(np.nanmax(rates, initial=0)) or 1
    return -0.03 * top, 1.05 * top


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


def _residuals(summary: TargetSummary) -> Chart:
    labels, values = summary._target.labels, summary.pearson_residuals[:, 1:].to_numpy().T
    kept = largest(summary._counts.sum(1), _MOST_CLASSES)
    subtitle = wording.sentence(
        f"* beyond ±{_UNUSUAL}: more (red) or fewer (blue) rows than independence would give",
        wording.first_of(len(kept), len(labels), "classes", "commonest"),
    )
    reach = max(2 * _UNUSUAL, float(np.nanmax(np.abs(values), initial=0)))
    return rows.cells(
        (title(summary), subtitle),
        Axis.down(summary.bins.labels, summary.feature),
        Axis.across([labels[n] for n in kept], summary.target),
        values[:, kept],
        Axis("Pearson residual", limits=(-reach, reach)),
        lambda value: f"{value:+.1f}{'*' * bool(abs(value) > _UNUSUAL)}",
        middle=0,
        is_bold=np.abs(values[:, kept]) > _UNUSUAL,
    )


def crosstabs(screening: Screening, names: Sequence[str], total: int) -> Panels:
    """Of these `names` among so many columns, for a target of classes."""
    title = f"{wording.short(screening.target, 60)} by each column"
    subtitle = wording.sentence(
        "each strip adds up to 100%",
        "strongest first",
        wording.first_of(len(names), total, "columns"),
    )
    charts = [_crosstab(screening[name]) for name in names]
    return Panels(title, subtitle, charts, 3 if len(screening._target.labels) <= 3 else 2)


def _crosstab(summary: Summary) -> Chart:
    require_drawable(summary.bins)
    labels, counts = rows.pooled(summary._target.labels, np.array(summary._fit["classes"]))
    values = rows.shares(np.vstack([counts, counts.sum(0)]))
    texts = [list(map(wording.percent, row)) for row in values]
    is_overall = np.arange(values.size).reshape(values.shape) >= counts.size
    heat = Heat(values, (0, 1), texts=texts, is_bold=is_overall)
    marks = [heat, ReferenceLines([len(counts) - 0.5], colour=INK)]
    names = [*(wording.short(label, 26) for label in summary.bins.labels), "overall"]
    size = max(1.8, 0.52 * len(labels)), 0.23 * len(values)
    note = (
        f"explains {wording.percent(summary.explained)}"
        if summary.informative
        else "not informative"
    )
    return Chart(
        wording.short(summary.feature, 40), note, Axis.across(labels), Axis.down(names), marks, size
    )
