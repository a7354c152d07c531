"""Train beside test, and period by period."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binsift import wording
from binsift.analyses.validation.compared import Pair
from binsift.analyses.validation.result import Validation
from binsift.binning import chart as bins
from binsift.input.forms import check_integer
from binsift.ndarrays import largest
from binsift.plots.chart import BLUE, COLOURS, ORANGE, Axis, Bars, Chart, Curve, Mark, Panels


def of_validation(result: Validation, feature: Hashable | None, top: int) -> Chart | Panels:
    check_integer("top", top, 1)
    if feature is not None:
        return _column(result, result._place(feature))
    places = range(min(top, len(result)))
    how = "by period" if result._periods else "train beside test"
    title = f"{wording.short(result.target, 60)}: {how}"
    subtitle = wording.sentence(wording.first_of(len(places), len(result), "columns"))
    charts = [_column(result, place) for place in places]
    small = [
        replace(each, title=wording.short(name, 40), x=replace(each.x, title=""), size=(3.5, 1.9))
        for each, name in zip(charts, result, strict=False)
    ]
    return Panels(title, subtitle, small, 2, shares_legend=not result._periods)


def _column(result: Validation, place: int) -> Chart:
    pairs = [period[place] for period in result._pairs]
    own, axis = pairs[0].bins, bins.measure(result._target)
    bins.require_drawable(own)
    figures = np.array([pairs[0].fits[0]["bins"], *(pair.fits[1]["bins"] for pair in pairs)])
    # The missing and the unseen bin are shown only if they have rows.
    kept = np.flatnonzero(
        figures[:, :, 0].any(0) | (np.arange(figures.shape[1]) < own.mapping.missing)
    )
    # With more than two classes, the commonest stands for all.
    number = int(np.argmax(own.statistics.overall)) if own.statistics.classes else 0
    if len(labels := result._target.labels) > 2:
        axis = Axis(f"share of {wording.short(labels[number])}", "percent")
    shares, estimates = figures[:, kept, 1], figures[:, kept, 2 + 4 * number :][..., :3]
    names = [own._labels[n] for n in kept]
    title = f"{wording.short(result.target, 60)} by {wording.short(own.feature, 60)}"
    if result._periods:
        return replace(_periods(result, pairs, names, shares, estimates[..., 0], axis), title=title)
    marks: list[Mark] = []
    for side, (name, colour) in enumerate((("train", BLUE), ("test", ORANGE))):
        at = np.arange(len(kept)) + 0.4 * side - 0.2
        marks.append(
            Bars(at, shares[side], width=0.38, opacity=0.3, colour=colour, name=f"{name} rows")
        )
        if np.isfinite(estimates[side]).any():
            what = f"{name} {'rate' if labels else 'mean'}"
            at = np.arange(len(kept)) + 0.1 * side - 0.05
            marks += bins.series(
                own, at, estimates[side, :, 0], estimates[side, :, 1:], colour, what
            )
    row = pairs[0].summary()
    axis = replace(axis, limits=bins.from_zero(estimates)) if labels else axis
    x, y = Axis.across(names, own.feature), Axis("share of the rows", "percent")
    subtitle = f"{row['verdict']}; PSI {row['psi']:.3f}"
    if row["verdict"] in ("stable", "weaker", "overfit"):
        subtitle += f"; retained {row['retained']:.2f}"
    return Chart(title, subtitle, x, y, marks, second=axis)


def _periods(
    result: Validation,
    pairs: Sequence[Pair],
    names: Sequence[str],
    shares: NDArray[Any],
    means: NDArray[Any],
    axis: Axis,
) -> Chart:
    """A line a bin: of the target there, or else of its share of the rows."""
    keys = zip(*result._keys, strict=True)
    periods = ["train"] * (len(result._keys[0]) < len(shares))
    periods += [", ".join("(missing)" if own is None else str(own) for own in key) for key in keys]
    if not np.isfinite(means[1:]).any():
        means, axis = shares, Axis("share of the rows", "percent")
    kept = largest(shares.sum(0), len(COLOURS))
    style: Any = "both" if len(periods) <= 40 else "line"
    marks = [
        Curve(range(len(periods)), means[:, n], style, colour=colour, name=names[n])
        for n, colour in zip(kept, COLOURS, strict=False)
    ]
    verdicts = [pair.summary()["verdict"] for pair in pairs]
    told = ", ".join(f"{verdicts.count(each)} {each}" for each in dict.fromkeys(verdicts))
    subtitle = wording.sentence(
        f"periods: {told}", wording.first_of(len(kept), len(names), "bins", "largest")
    )
    x = Axis.across(periods, ", ".join(key.name for key in result._keys))
    return Chart("", subtitle, x, axis, marks, legend=pairs[0].bins.feature)
