"""A model's importances and accumulated local effects."""

from collections.abc import Hashable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from binsift import wording
from binsift.binning.chart import mean_axis
from binsift.input import dtypes
from binsift.input.forms import check_choice, check_integer
from binsift.ndarrays import largest_positions
from binsift.plots import builders
from binsift.plots.axis_range import AxisRange
from binsift.plots.builders import axis_of
from binsift.plots.chart import COLOURS, GREY, INK, Axis, Chart, Curve, Mark, Panels, ReferenceLines
from binsift.targets.target import Target

if TYPE_CHECKING:
    from binsift.analyses.effects.result import Effects


_METRICS = {"auc": "AUC", "r2": "R²"}


def of_effects(
    result: Effects, target: Target, feature: Hashable | None, kind: str | None, top: int | None
) -> Chart | Panels:
    check_choice(
        "kind", kind, (None, "ale") if feature is not None else (None, "importance", "ale")
    )
    check_integer("top", top := (6 if kind == "ale" else 20) if top is None else top, 1)
    if feature is not None:
        return _ale(result, target, str(feature))
    table, name = result.importance.head(top), wording.shorten(result.target, 60)
    some = wording.truncation_note(table.height, result.importance.height, "columns")
    if kind == "ale":
        charts = [(each, _ale(result, target, each)) for each in table["feature"]]
        small = [
            replace(
                own,
                title=wording.shorten(each),
                subtitle="",
                x=replace(own.x, title=""),
                y=replace(own.y, title=""),
                size=(2.9, 1.8),
            )
            for each, own in charts
        ]
        return Panels(
            f"How each column moves {name}",
            wording.sentence(charts[0][1].y.title, "with 95% intervals", some),
            small,
        )
    metric, (_, values, spreads, shares) = _METRICS[result.performance.metric], table
    quality = f"{metric} {result.performance.value:.2f}"
    quality += ", too weak to read" if result.performance.is_weak else ""
    titles = (
        f"What the model of {name} relies on",
        wording.sentence(quality, "lines show the spread among folds", some),
    )
    low, high = (values - spreads).to_numpy(), (values + spreads).to_numpy()
    x = np.column_stack([low, high, low * np.nan]).ravel()
    lines = Curve(x, np.repeat(range(table.height), 3), "line", colour=INK)
    axis, texts = (
        Axis(f"{metric} lost when the column is shuffled"),
        list(map(wording.percent, shares)),
    )
    return builders.ranking_chart(
        titles,
        table["feature"].to_list(),
        values.to_numpy(),
        axis,
        texts,
        extra_marks=[lines],
        ends=high,
    )


def _ale(result: Effects, target: Target, feature: str) -> Chart:
    table, labels = result.ale(feature), target.labels
    count = len(target.kind.mean_columns())
    values = table["value"].head(table.height // count)
    curves = table["effect", "low", "high"].to_numpy().reshape(count, -1, 3)
    style: Any = "points"
    if values.dtype == pl.String:
        at, x = np.arange(len(values), dtype=float), Axis.across(values.to_list(), feature)
    else:
        at = dtypes.physical(values).cast(pl.Float64).to_numpy()
        at = np.where(np.isfinite(at), at, np.nan)
        # The outermost points of the grid are the extremes, which may lie far out.
        inner = at[1:-1] if len(at) > 10 else at
        axis_range = AxisRange.of(values.dtype, at.tolist(), inner.tolist(), is_whole=False)
        x = axis_of(axis_range, feature, np.array([axis_range.low, axis_range.high]))
        at, style = axis_range.to_axis_units(at), "line"
    kept = largest_positions(np.abs(curves[..., 0]).sum(1), len(COLOURS))
    marks: list[Mark] = [ReferenceLines([0], colour=GREY)]
    for turn, number in enumerate(kept):
        shift = 0.5 * (turn - (len(kept) - 1) / 2) / len(kept) if style == "points" else 0
        (effect, low, high), name = curves[number].T, labels[number] if count > 1 else None
        marks.append(Curve(at + shift, effect, style, low, high, colour=COLOURS[turn], name=name))
    axis = mean_axis(target)
    y = replace(axis, title=f"change in the {axis.title}")
    title = f"How {wording.shorten(feature, 40)} moves {wording.shorten(result.target, 40)}"
    subtitle = wording.sentence(
        "accumulated local effects, with 95% intervals",
        wording.truncation_note(len(kept), count, "classes", "most moved"),
    )
    return Chart(title, subtitle, x, y, marks, legend=result.target)
