"""Train beside test, and period by period."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift import wording
from binsift.analyses.validation.comparison import Pair
from binsift.binning.chart import mean_axis, require_drawable, series
from binsift.ndarrays import largest_positions
from binsift.plots.builders import limits_from_zero
from binsift.plots.chart import BLUE, COLOURS, ORANGE, Axis, Bars, Chart, Curve, Mark, Panels
from binsift.targets.target import Target


def of_columns(
    columns: Sequence[Sequence[Pair]], target: Target, keys: Sequence[pl.Series], n_columns: int
) -> Panels:
    """Return a panel for each of `columns`, which are the first of `n_columns`."""
    title = f"{wording.shorten(target.name, 60)}: {'by period' if keys else 'train beside test'}"
    subtitle = wording.sentence(wording.truncation_note(len(columns), n_columns, "columns"))
    charts = []
    for pairs in columns:
        full, name = of_column(pairs, target, keys), wording.shorten(pairs[0].bins.feature, 40)
        charts.append(replace(full, title=name, x=replace(full.x, title=""), size=(3.5, 1.9)))
    return Panels(title, subtitle, charts, 2, shares_legend=not keys)


def of_column(pairs: Sequence[Pair], target: Target, keys: Sequence[pl.Series]) -> Chart:
    """Return the chart of one column, which has a pair for each period that `keys` name."""
    own, axis = pairs[0].bins, mean_axis(target)
    require_drawable(own)
    samples = [pairs[0].samples[0], *(pair.samples[1] for pair in pairs)]
    rows = np.sum([sample.rows for sample in samples], 0)
    # The missing and the unseen bin are shown only if they have rows.
    kept = np.flatnonzero((rows > 0) | (np.arange(len(rows)) < own.mapping.missing))
    # With more than two classes, the commonest stands for all.
    number = int(np.argmax(own.statistics.overall)) if target.kind.classes else 0
    if labels := target.kind.classes:
        axis = Axis(f"share of {wording.shorten(labels[number])}", "percent")
    shares = np.array([sample.shares[kept] for sample in samples])
    estimates = np.array([np.stack([s.means, s.low, s.high], -1)[kept, number] for s in samples])
    names = [own.mapping.labels[n] for n in kept]
    title = f"{wording.shorten(target.name, 60)} by {wording.shorten(own.feature, 60)}"
    if keys:
        return replace(_periods(keys, pairs, names, shares, estimates[..., 0], axis), title=title)
    marks: list[Mark] = []
    for side, (name, colour) in enumerate((("train", BLUE), ("test", ORANGE))):
        at = np.arange(len(kept)) + 0.4 * side - 0.2
        marks.append(
            Bars(at, shares[side], width=0.38, opacity=0.3, colour=colour, name=f"{name} rows")
        )
        if np.isfinite(estimates[side]).any():
            what = f"{name} {target.kind.mean_word}"
            at = np.arange(len(kept)) + 0.1 * side - 0.05
            marks += series(own, at, estimates[side, :, 0], estimates[side, :, 1:], colour, what)
    row = pairs[0].summary()
    axis = replace(axis, limits=limits_from_zero(estimates)) if target.kind.has_classes else axis
    x, y = Axis.across(names, own.feature), Axis("share of the rows", "percent")
    subtitle = f"{row['verdict']}; PSI {row['psi']:.3f}"
    if row["verdict"] in ("stable", "weaker", "overfit"):
        subtitle += f"; retained {row['retained']:.2f}"
    return Chart(title, subtitle, x, y, marks, second=axis)


def _periods(
    keys: Sequence[pl.Series],
    pairs: Sequence[Pair],
    names: Sequence[str],
    shares: NDArray[Any],
    means: NDArray[Any],
    axis: Axis,
) -> Chart:
    """A line a bin: of the target there, or else of its share of the rows."""
    periods = ["train"] * (len(keys[0]) < len(shares))
    periods += [
        ", ".join("(missing)" if own is None else str(own) for own in key)
        for key in zip(*keys, strict=True)
    ]
    if not np.isfinite(means[1:]).any():
        means, axis = shares, Axis("share of the rows", "percent")
    kept = largest_positions(shares.sum(0), len(COLOURS))
    style: Any = "both" if len(periods) <= 40 else "line"
    marks = [
        Curve(range(len(periods)), means[:, n], style, colour=colour, name=names[n])
        for n, colour in zip(kept, COLOURS, strict=False)
    ]
    verdicts = [pair.summary()["verdict"] for pair in pairs]
    told = ", ".join(f"{verdicts.count(each)} {each}" for each in dict.fromkeys(verdicts))
    subtitle = wording.sentence(
        f"periods: {told}", wording.truncation_note(len(kept), len(names), "bins", "largest")
    )
    x = Axis.across(periods, ", ".join(key.name for key in keys))
    return Chart("", subtitle, x, axis, marks, legend=pairs[0].bins.feature)
