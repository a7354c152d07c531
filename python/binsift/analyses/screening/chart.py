"""Columns, sets and pairs, by how well they explain the target."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from binsift import wording
from binsift.analyses.joint.result import Interactions, JointTable, Subsets
from binsift.analyses.screening.grouped import GroupedScreening
from binsift.analyses.screening.result import Screening
from binsift.binning import chart as bins
from binsift.input.forms import check_integer
from binsift.plots import builders as rows
from binsift.plots.chart import BLUE, COLOURS, GREY, ORANGE, Axis, Chart

_EVIDENCE = Axis("evidence (\N{MINUS SIGN}score)")
_KINDS = {"informative": BLUE, "likely leak": ORANGE, "not informative": GREY}
_MOST_CELLS = 25


def _explains(table: pl.DataFrame) -> list[str]:
    own = zip(table["informative"], table["explained"], strict=True)
    return [
        wording.percent(explained) if is_real else "not informative" for is_real, explained in own
    ]


def _kind(is_leak: bool, is_informative: bool) -> str:
    if is_leak:
        return "likely leak"
    return "informative" if is_informative else "not informative"


def of_screening(result: Screening, top: int) -> Chart:
    check_integer("top", top, 1)
    table, title = result.ranking.head(top), f"What explains {wording.short(result.target, 60)}"
    if result.given:
        title += f", given {wording.short(result.given, 40)}"
    if table.is_empty():
        return rows.nothing(title, "No column could be analysed")
    verdicts = list(zip(table["informative"], table["feature"], strict=True))
    kinds = [_kind(result[name]._fitted.is_leak, is_real) for is_real, name in verdicts]
    subtitle = wording.sentence(
        f"labels give the share of its {wording.spread(result.task)} that a column explains",
        wording.first_of(table.height, len(result), "columns"),
    )
    values = (-table["score"].to_numpy()).clip(0) * table["informative"].to_numpy()
    names = table["feature"].to_list()
    return rows.ranked((title, subtitle), names, values, _EVIDENCE, _explains(table), kinds, _KINDS)


def of_groups(result: GroupedScreening, top: int) -> Chart:
    check_integer("top", top, 1)
    keys = sorted(result, key=lambda key: -result[key].n_effective)[:top]
    keys = [key for key in result if key in keys]
    totals: dict[str, float] = {}
    for summary in (result[key][name] for key in keys for name in result[key]):
        if summary.informative:
            totals[summary.feature] = totals.get(summary.feature, 0) + summary.score
    names, title = (
        sorted(totals, key=totals.__getitem__)[:top],
        f"What explains {wording.short(result.target, 60)} in each group",
    )
    if not names:
        return rows.nothing(title, "No column is informative in any group")
    found = [[result[key]._summaries.get(name) for key in keys] for name in names]
    values = np.array(
        [[s.explained if s and s.informative else np.nan for s in row] for row in found]
    )
    subtitle = wording.sentence(
        "grey where a column is not informative",
        wording.first_of(len(names), len(totals), "columns"),
        wording.first_of(len(keys), len(result), "groups", "largest"),
    )
    groups = [
        "(missing)" if key is None else wording.short([*key] if isinstance(key, tuple) else key)
        for key in keys
    ]
    across = Axis.across(groups, ", ".join(key.name for key in result._keys))
    scale = Axis("explained", "percent", (0, float(np.nanmax(values, initial=0))))
    return rows.cells((title, subtitle), Axis.down(names), across, values, scale, wording.percent)


def of_subsets(result: Subsets, top: int) -> Chart:
    check_integer("top", top, 1)
    table = result.ranking.filter(pl.int_range(pl.len()).over("size") < top)
    names = [
        " + ".join(wording.short(n, max(8, 46 // len(own) - 2)) for n in own)
        for own in table["features"].to_list()
    ]
    kinds = [wording.counted(size, "column") for size in table["size"]]
    sizes = sorted(set(table["size"]))
    colours = {
        wording.counted(size, "column"): COLOURS[(size - 1) % len(COLOURS)] for size in sizes
    }
    titles = (
        f"Sets of columns that explain {wording.short(result.target, 60)}",
        f"The best {top} of each size; labels give the share that a set explains",
    )
    values = (-table["score"].to_numpy()).clip(0)
    return rows.ranked(titles, names, values, _EVIDENCE, _explains(table), kinds, colours)


def leading(a: Sequence[str], b: Sequence[str], top: int) -> list[str]:
    """The first so many columns of pairs that come strongest first."""
    names: dict[str, None] = {}
    for pair in zip(a, b, strict=True):
        names |= dict.fromkeys(pair)
        if len(names) >= top:
            break
    return list(names)[:top]


def of_interactions(result: Interactions, top: int) -> Chart:
    check_integer("top", top, 2)
    table, title = (
        result.ranking.filter("informative"),
        f"Interactions for {wording.short(result.target, 60)}",
    )
    if table.is_empty():
        return rows.nothing(
            title, f"None of {wording.counted(len(result), 'pair')} is more than its two effects"
        )
    names = leading(table["first"].to_list(), table["second"].to_list(), top)
    values = np.full((len(names), len(names)), np.nan)
    shown = table.filter(pl.col("first").is_in(names), pl.col("second").is_in(names))
    for first, second, score in shown.select("first", "second", "score").rows():
        a, b = names.index(first), names.index(second)
        values[a, b] = values[b, a] = -score
    subtitle = wording.sentence(
        "evidence that a pair is more than its two effects",
        wording.first_of(shown.height, table.height, "informative pairs"),
    )
    scale = Axis(_EVIDENCE.title, limits=(0, float(np.nanmax(values))))
    return rows.cells(
        (title, subtitle), Axis.down(names), Axis.across(names), values, scale, "{:,.0f}".format
    )


def of_joint(result: JointTable) -> Chart:
    """With more than two classes, of the commonest."""
    own, axis = list(result.bins.values()), bins.measure(result._target)
    known, number = own[0].statistics, int(np.argmax(own[0].statistics.overall))
    table, count = result.table, len(own)
    values, sizes = table[:, count + 2 + number].to_numpy(), table[:, count].to_numpy()
    if known.classes:
        axis = Axis(
            f"share of {wording.short(result.target)} = {wording.short(known.classes[number])}",
            "percent",
        )
    written = (
        wording.percent
        if axis.style == "percent"
        else lambda value: wording.figure(value, float(np.ptp(values / 2)))
    )
    title = f"{wording.short(result.target, 40)} by {wording.listed([*map(wording.short, result.features)])}"
    overall = f"overall {written(known.overall[number])}"
    if count == 2:
        grid = np.full((len(own[0]), len(own[1])), np.nan)
        grid[tuple(result._places)] = values
        down, across = (
            Axis.down(own[0].labels, own[0].feature),
            Axis.across(own[1].labels, own[1].feature),
        )
        subtitle = wording.sentence(overall, "grey cells have no rows" * bool(np.isnan(grid).any()))
        return rows.cells((title, subtitle), down, across, grid, axis, written)
    kept = np.argsort(-sizes, kind="stable")[:_MOST_CELLS]
    kept = kept[np.argsort(-values[kept], kind="stable")]
    names = [
        " | ".join(wording.short(label, 90 // count - 3) for label in row)
        for row in table[kept, :count].rows()
    ]
    texts = [f"{written(values[n])} of {wording.counted(int(sizes[n]), 'row')}" for n in kept]
    subtitle = wording.sentence(
        overall, wording.first_of(len(kept), len(sizes), "cells", "largest")
    )
    chart = rows.ranked((title, subtitle), names, values[kept], axis, texts)
    return replace(chart, y=replace(chart.y, letters=90))
