"""The charts of sets of columns, of pairs, and of one joint table."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from binsift import wording
from binsift.binning.chart import mean_axis
from binsift.input.forms import check_integer
from binsift.ndarrays import Indices
from binsift.plots import builders
from binsift.plots.builders import EVIDENCE, explained_texts
from binsift.plots.chart import COLOURS, Axis, Chart
from binsift.targets.target import Target

if TYPE_CHECKING:
    from binsift.analyses.joint.result import Interactions, JointTable, Subsets


# The most cells of a joint table that are drawn as bars.
_MAX_BARS = 25


def of_subsets(result: Subsets, top: int) -> Chart:
    """Return a bar for each of the `top` sets of each size, coloured by size."""
    check_integer("top", top, 1)
    table = result.ranking.filter(pl.int_range(pl.len()).over("size") < top)
    labels = [
        " + ".join(wording.shorten(name, max(8, 46 // len(names) - 2)) for name in names)
        for names in table["features"].to_list()
    ]
    legend = {size: wording.counted(size, "column") for size in sorted(set(table["size"]))}
    colours = {text: COLOURS[(size - 1) % len(COLOURS)] for size, text in legend.items()}
    title = f"Sets of columns that explain {wording.shorten(result.target, 60)}"
    titles = title, f"The best {top} of each size; labels give the share that a set explains"
    values, texts = (-table["score"].to_numpy()).clip(0), explained_texts(table)
    kinds = [legend[size] for size in table["size"]]
    return builders.ranking_chart(titles, labels, values, EVIDENCE, texts, kinds, colours)


def of_interactions(result: Interactions, top: int) -> Chart:
    """Return a heat map of the informative pairs among the first `top` columns in them."""
    check_integer("top", top, 2)
    table = result.ranking.filter("informative")
    title = f"Interactions for {wording.shorten(result.target, 60)}"
    if table.is_empty():
        reason = f"None of {wording.counted(len(result), 'pair')} is more than its two effects"
        return builders.empty_chart(title, reason)
    names = builders.leading_names(table["first"].to_list(), table["second"].to_list(), top)
    values = np.full((len(names), len(names)), np.nan)
    shown = table.filter(pl.col("first").is_in(names), pl.col("second").is_in(names))
    for first, second, score in shown.select("first", "second", "score").rows():
        a, b = names.index(first), names.index(second)
        values[a, b] = values[b, a] = -score
    subtitle = wording.sentence(
        "evidence that a pair is more than its two effects",
        wording.truncation_note(shown.height, table.height, "informative pairs"),
    )
    down, across = Axis.down(names), Axis.across(names)
    scale = Axis(EVIDENCE.title, limits=(0, float(np.nanmax(values))))
    return builders.heat_map((title, subtitle), down, across, values, scale, "{:,.0f}".format)


def of_joint(result: JointTable, target: Target, cell_bins: Indices) -> Chart:
    """Return the rate or mean in each cell; of more than two classes, that of the commonest.

    `cell_bins` has each column's bin in every cell.
    """
    bins, table, axis = list(result.bins.values()), result.table, mean_axis(target)
    n_columns, overall = len(bins), bins[0].statistics.overall
    component = int(np.argmax(overall))
    # The table has each column's bin, the count, the share, and then the rates or the mean.
    counts, values = table[:, n_columns].to_numpy(), table[:, n_columns + 2 + component].to_numpy()
    if target.kind.classes:
        label = wording.shorten(target.kind.classes[component])
        axis = Axis(f"share of {wording.shorten(result.target)} = {label}", "percent")

    def text(value: float) -> str:
        if axis.style == "percent":
            return wording.percent(value)
        return wording.number(value, float(np.ptp(values / 2)))

    features = wording.join_and([*map(wording.shorten, result.features)])
    title = f"{wording.shorten(result.target, 40)} by {features}"
    baseline = f"overall {text(overall[component])}"
    if n_columns == 2:
        first, second = bins
        grid = np.full((len(first), len(second)), np.nan)
        grid[tuple(cell_bins)] = values
        down = Axis.down(first.labels, first.feature)
        across = Axis.across(second.labels, second.feature)
        about_gaps = "grey cells have no rows" if np.isnan(grid).any() else ""
        titles = title, wording.sentence(baseline, about_gaps)
        return builders.heat_map(titles, down, across, grid, axis, text)
    shown = np.argsort(-counts, kind="stable")[:_MAX_BARS]
    shown = shown[np.argsort(-values[shown], kind="stable")]
    names = [
        " | ".join(wording.shorten(label, 90 // n_columns - 3) for label in row)
        for row in table[shown, :n_columns].rows()
    ]
    texts = [f"{text(values[i])} of {wording.counted(int(counts[i]), 'row')}" for i in shown]
    left_out = wording.truncation_note(len(shown), len(counts), "cells", "largest")
    titles = title, wording.sentence(baseline, left_out)
    chart = builders.ranking_chart(titles, names, values[shown], axis, texts)
    return replace(chart, y=replace(chart.y, max_name_width=90))
