"""The charts of a model's importances and accumulated local effects."""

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
from binsift.plots.axis_range import AxisRange
from binsift.plots.builders import axis_of, ranking_chart
from binsift.plots.chart import COLOURS, GREY, INK, Axis, Chart, Curve, Mark, Panels, ReferenceLines
from binsift.targets.target import Target

if TYPE_CHECKING:
    from binsift.analyses.effects.result import Effects


_METRICS = {"auc": "AUC", "r2": "R²"}


def of_effects(
    result: Effects, target: Target, feature: Hashable | None, kind: str | None, top: int | None
) -> Chart | Panels:
    """Return the chart that these arguments of `Effects.plot` ask for."""
    check_choice("kind", kind, (None, "importance", "ale") if feature is None else (None, "ale"))
    if top is None:
        top = 6 if kind == "ale" else 20
    check_integer("top", top, 1)
    if feature is not None:
        return _curve(result, target, str(feature))
    table, name = result.importance.head(top), wording.shorten(result.target, 60)
    truncation = wording.truncation_note(table.height, result.importance.height, "columns")
    if kind != "ale":
        return _importances(result, table, f"What the model of {name} relies on", truncation)
    panels = [_as_panel(_curve(result, target, column), column) for column in table["feature"]]
    subtitle = wording.sentence(_effect_axis(target).title, "with 95% intervals", truncation)
    return Panels(f"How each column moves {name}", subtitle, panels)


def _importances(result: Effects, table: pl.DataFrame, title: str, truncation: str) -> Chart:
    """Return a bar for each row of `table`, with a line for its spread."""
    performance, metric = result.performance, _METRICS[result.performance.metric]
    quality = f"{metric} {performance.value:.2f}"
    quality += ", too weak to read" if performance.is_weak else ""
    titles = title, wording.sentence(quality, "lines show the spread among folds", truncation)
    names = table["feature"].to_list()
    values, spreads = table["importance"].to_numpy(), table["spread"].to_numpy()
    low, high = values - spreads, values + spreads
    # One curve holds all the lines, with a NaN after each.
    x = np.column_stack([low, high, low * np.nan]).ravel()
    lines = Curve(x, np.repeat(range(table.height), 3), "line", colour=INK)
    axis = Axis(f"{metric} lost when the column is shuffled")
    texts = list(map(wording.percent, table["share"]))
    return ranking_chart(titles, names, values, axis, texts, extra_marks=[lines], ends=high)


def _as_panel(chart: Chart, feature: str) -> Chart:
    """Return a small copy of a column's `chart`, with no title but the column's name."""
    x, y = replace(chart.x, title=""), replace(chart.y, title="")
    return replace(chart, title=wording.shorten(feature), subtitle="", x=x, y=y, size=(2.9, 1.8))


def _effect_axis(target: Target) -> Axis:
    axis = mean_axis(target)
    return replace(axis, title=f"change in the {axis.title}")


def _curve(result: Effects, target: Target, feature: str) -> Chart:
    """Return a column's effect: a line for numbers or points for levels, for each class."""
    table, n_curves = result.ale(feature), len(target.kind.mean_columns())
    values = table["value"].head(table.height // n_curves)
    curves = table["effect", "low", "high"].to_numpy().reshape(n_curves, -1, 3)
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
    shown = largest_positions(np.abs(curves[..., 0]).sum(1), len(COLOURS))
    marks: list[Mark] = [ReferenceLines([0], colour=GREY)]
    for turn, number in enumerate(shown):
        # The points of the classes stand side by side.
        shift = 0.5 * (turn - (len(shown) - 1) / 2) / len(shown) if style == "points" else 0
        effect, low, high = curves[number].T
        name = target.labels[number] if n_curves > 1 else None
        marks.append(Curve(at + shift, effect, style, low, high, colour=COLOURS[turn], name=name))
    title = f"How {wording.shorten(feature, 40)} moves {wording.shorten(result.target, 40)}"
    subtitle = wording.sentence(
        "accumulated local effects, with 95% intervals",
        wording.truncation_note(len(shown), n_curves, "classes", "most moved"),
    )
    return Chart(title, subtitle, x, _effect_axis(target), marks, legend=result.target)
