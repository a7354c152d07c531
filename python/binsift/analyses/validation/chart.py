"""The charts of a validation: train beside test, or period by period."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from binsift import wording
from binsift.analyses.validation.comparison import Comparison
from binsift.binning.chart import mean_axis, point_marks, require_drawable
from binsift.ndarrays import Floats, largest_positions
from binsift.plots.builders import limits_from_zero
from binsift.plots.chart import BLUE, COLOURS, ORANGE, Axis, Bars, Chart, Curve, Mark, Panels
from binsift.targets.target import Target

_SHARES = Axis("share of the rows", "percent")


def of_columns(
    columns: Sequence[Sequence[Comparison]],
    target: Target,
    keys: Sequence[pl.Series],
    n_columns: int,
) -> Panels:
    """Return a panel for each of `columns`, which are the first of `n_columns`."""
    title = f"{wording.shorten(target.name, 60)}: {'by period' if keys else 'train beside test'}"
    subtitle = wording.sentence(wording.truncation_note(len(columns), n_columns, "columns"))
    charts = []
    for periods in columns:
        full, name = of_column(periods, target, keys), wording.shorten(periods[0].bins.feature, 40)
        charts.append(replace(full, title=name, x=replace(full.x, title=""), size=(3.5, 1.9)))
    return Panels(title, subtitle, charts, 2, shares_legend=not keys)


def of_column(periods: Sequence[Comparison], target: Target, keys: Sequence[pl.Series]) -> Chart:
    """Return the chart of one column, which has a comparison for each period that `keys` name."""
    bins, axis = periods[0].bins, mean_axis(target)
    require_drawable(bins)
    sides = [periods[0].sides[0], *(period.sides[1] for period in periods)]
    rows = np.sum([side.rows for side in sides], 0)
    # The missing and the unseen bin are shown only if they have rows.
    shown = np.flatnonzero((rows > 0) | (np.arange(len(rows)) < bins.mapping.missing))
    component = 0
    if target.kind.classes:
        # With more than two classes, the commonest stands for all.
        component = int(np.argmax(bins.statistics.overall))
        axis = Axis(f"share of {wording.shorten(target.kind.classes[component])}", "percent")
    shares = np.array([side.shares[shown] for side in sides])
    # For each side and bin: the rate or mean, and the ends of its interval.
    estimates = np.array([np.stack([s.means, s.low, s.high], -1)[shown, component] for s in sides])
    labels = [bins.mapping.labels[number] for number in shown]
    title = f"{wording.shorten(target.name, 60)} by {wording.shorten(bins.feature, 60)}"
    if keys:
        return _over_periods(title, keys, periods, labels, shares, estimates[..., 0], axis)
    marks: list[Mark] = []
    for side, (name, colour) in enumerate((("train", BLUE), ("test", ORANGE))):
        at, legend = np.arange(len(shown)) + 0.4 * side - 0.2, f"{name} rows"
        marks.append(Bars(at, shares[side], width=0.38, opacity=0.3, colour=colour, name=legend))
        if np.isfinite(estimates[side]).any():
            at = np.arange(len(shown)) + 0.1 * side - 0.05
            means, ends = estimates[side, :, 0], estimates[side, :, 1:]
            marks += point_marks(bins, at, means, ends, colour, f"{name} {target.kind.mean_word}")
    row = periods[0].summary()
    subtitle = f"{row['verdict']}; PSI {row['psi']:.3f}"
    if row["verdict"] in ("stable", "weaker", "overfit"):
        subtitle += f"; retained {row['retained']:.2f}"
    axis = replace(axis, limits=limits_from_zero(estimates)) if target.kind.has_classes else axis
    return Chart(title, subtitle, Axis.across(labels, bins.feature), _SHARES, marks, second=axis)


def _over_periods(
    title: str,
    keys: Sequence[pl.Series],
    periods: Sequence[Comparison],
    labels: Sequence[str],
    shares: Floats,
    means: Floats,
    axis: Axis,
) -> Chart:
    """Return a line for each bin: of the target there, or without one of its share of the rows."""
    rows = zip(*keys, strict=True)
    ticks = [", ".join("(missing)" if key is None else str(key) for key in row) for row in rows]
    if len(ticks) < len(shares):
        ticks.insert(0, "train")
    if not np.isfinite(means[1:]).any():
        means, axis = shares, _SHARES
    shown = largest_positions(shares.sum(0), len(COLOURS))
    style: Any = "both" if len(ticks) <= 40 else "line"
    marks = [
        Curve(range(len(ticks)), means[:, number], style, colour=colour, name=labels[number])
        for number, colour in zip(shown, COLOURS, strict=False)
    ]
    verdicts = Counter(period.summary()["verdict"] for period in periods)
    counts = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.items())
    left_out = wording.truncation_note(len(shown), len(labels), "bins", "largest")
    subtitle = wording.sentence(f"periods: {counts}", left_out)
    x = Axis.across(ticks, ", ".join(key.name for key in keys))
    return Chart(title, subtitle, x, axis, marks, legend=periods[0].bins.feature)
