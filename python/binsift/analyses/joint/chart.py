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


_MOST_CELLS = 25


def of_subsets(result: Subsets, top: int) -> Chart:
    check_integer("top", top, 1)
    table = result.ranking.filter(pl.int_range(pl.len()).over("size") < top)
    names = [
        " + ".join(wording.shorten(n, max(8, 46 // len(own) - 2)) for n in own)
        for own in table["features"].to_list()
    ]
    kinds = [wording.counted(size, "column") for size in table["size"]]
    sizes = sorted(set(table["size"]))
    colours = {
        wording.counted(size, "column"): COLOURS[(size - 1) % len(COLOURS)] for size in sizes
    }
    titles = (
        f"Sets of columns that explain {wording.shorten(result.target, 60)}",
        f"The best {top} of each size; labels give the share that a set explains",
    )
    values = (-table["score"].to_numpy()).clip(0)
    return builders.ranking_chart(
        titles, names, values, EVIDENCE, explained_texts(table), kinds, colours
    )


def of_interactions(result: Interactions, top: int) -> Chart:
    check_integer("top", top, 2)
    table, title = (
        result.ranking.filter("informative"),
        f"Interactions for {wording.shorten(result.target, 60)}",
    )
    if table.is_empty():
        return builders.empty_chart(
            title, f"None of {wording.counted(len(result), 'pair')} is more than its two effects"
        )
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
    scale = Axis(EVIDENCE.title, limits=(0, float(np.nanmax(values))))
    return builders.heat_map(
        (title, subtitle), Axis.down(names), Axis.across(names), values, scale, "{:,.0f}".format
    )


def of_joint(result: JointTable, target: Target, places: Indices) -> Chart:
    """With more than two classes, of the commonest."""
    own, axis = list(result.bins.values()), mean_axis(target)
    known, number = own[0].statistics, int(np.argmax(own[0].statistics.overall))
    table, count = result.table, len(own)
    values, sizes = table[:, count + 2 + number].to_numpy(), table[:, count].to_numpy()
    if known.kind.classes:
        axis = Axis(
            f"share of {wording.shorten(result.target)} = {wording.shorten(known.kind.classes[number])}",
            "percent",
        )
    written = (
        wording.percent
        if axis.style == "percent"
        else lambda value: wording.number(value, float(np.ptp(values / 2)))
    )
    title = f"{wording.shorten(result.target, 40)} by {wording.join_and([*map(wording.shorten, result.features)])}"
    overall = f"overall {written(known.overall[number])}"
    if count == 2:
        grid = np.full((len(own[0]), len(own[1])), np.nan)
        grid[tuple(places)] = values
        down, across = (
            Axis.down(own[0].labels, own[0].feature),
            Axis.across(own[1].labels, own[1].feature),
        )
        subtitle = wording.sentence(overall, "grey cells have no rows" * bool(np.isnan(grid).any()))
        return builders.heat_map((title, subtitle), down, across, grid, axis, written)
    kept = np.argsort(-sizes, kind="stable")[:_MOST_CELLS]
    kept = kept[np.argsort(-values[kept], kind="stable")]
    names = [
        " | ".join(wording.shorten(label, 90 // count - 3) for label in row)
        for row in table[kept, :count].rows()
    ]
    texts = [f"{written(values[n])} of {wording.counted(int(sizes[n]), 'row')}" for n in kept]
    subtitle = wording.sentence(
        overall, wording.truncation_note(len(kept), len(sizes), "cells", "largest")
    )
    chart = builders.ranking_chart((title, subtitle), names, values[kept], axis, texts)
    return replace(chart, y=replace(chart.y, max_name_width=90))
