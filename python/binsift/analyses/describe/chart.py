"""The views of a whole table that have no target."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from binsift import wording
from binsift.analyses.associations.result import Associations
from binsift.analyses.dendrogram.result import Dendrogram
from binsift.analyses.describe.result import Described, Description
from binsift.analyses.lifts.result import Lifts
from binsift.analyses.screening import chart as rankings
from binsift.analyses.segments.result import Segments
from binsift.analyses.target_plots import distributions as target
from binsift.forks import require_engine
from binsift.input import forms, labels
from binsift.input.forms import check_integer
from binsift.plots import builders as rows
from binsift.plots.chart import (
    COLOURS,
    GREY,
    INK,
    ORANGE,
    Axis,
    Bars,
    Chart,
    Curve,
    Heat,
    Mark,
    Notes,
    Panels,
    ReferenceLines,
)
from binsift.results.result import absent

_PANEL = (1.75, 1.0)


def of_description(result: Description, columns: Any, top: int) -> Panels:
    check_integer("top", top, 1)
    known = {each.name: each for each in result._columns}
    names = forms.column_names("columns", columns) or list(known)[:top]
    for name in (name for name in names if name not in known):
        raise absent(name, known, result._skipped, "was not described")
    subtitle = wording.sentence(
        wording.counted(result.n_rows, "row"),
        "the orange strip is the missing share",
        "" if columns else wording.first_of(len(names), len(known), "columns"),
    )
    charts = [_distribution(known[name], result.n_rows) for name in names]
    return Panels("Each column's distribution", subtitle, charts, 5 if len(names) > 16 else 4)


def _distribution(column: Described, total: int) -> Chart:
    missing, title = 1 - column.rows / total, wording.short(column.name, 20)
    subtitle = f"{wording.percent(missing)} missing" if missing else f"{column.distinct:,} distinct"
    if column.histogram:
        ruler, edges, counts = column.histogram
        shown, x = ruler.shown(edges), target.axis_of(ruler, "", edges)
        marks: list[Mark] = [
            Bars(
                (shown[1:] + shown[:-1]) / 2,
                counts / (counts.max() or 1),
                width=0.88 * np.diff(shown),
            )
        ]
        marks.append(Bars([1.1], [missing * np.ptp(shown)], shown[0], 0.07, True, colour=ORANGE))
        return Chart(title, subtitle, x, Axis(style="none", limits=(0, 1.15)), marks, _PANEL)
    values = labels.texts([value for value, _ in column.frequent], column.dtype)
    names, at = [wording.short(name, 18) for name in values], np.arange(len(values))
    shares = np.array([count / total for _, count in column.frequent])
    texts = [f"{name}  {wording.percent(share)}" for name, share in zip(names, shares, strict=True)]
    marks = [Bars(at, shares, flat=True, opacity=0.3), Notes(at * 0, at, texts, colour=INK)]
    marks.append(Bars([-0.85], [missing], width=0.4, flat=True, colour=ORANGE))
    x, y = Axis(style="none", limits=(0, 1)), Axis(style="none", limits=(5.5, -1.1))
    return Chart(title, subtitle, x, y, marks, _PANEL)


def of_associations(result: Associations, top: int) -> Chart:
    """Of many columns, those of the strongest pairs."""
    check_integer("top", top, 2)
    names, is_score = result.features, result.measure == "score"
    if len(names) > top:
        pairs = result.pairs.head(top * top)
        names = rankings.leading(pairs[:, 0].to_list(), pairs[:, 1].to_list(), top) or names[:top]
    places = [result._names.index(name) for name in names]
    values = result._matrices["explained" if is_score else "value"][np.ix_(places, places)]
    np.fill_diagonal(values, np.nan)
    some = wording.first_of(len(names), len(result._names), "columns", "most associated")
    if is_score:
        titles = "What each column explains of each other", wording.sentence(some)
        down, across = Axis.down(names, "explanatory"), Axis.across(names, "target")
        return rows.cells(
            titles, down, across, values, Axis("explained", "percent", (0, 1)), "{:.0%}".format
        )
    measures = "Pearson's r for two numbers, Cramér's V for two columns of levels, else eta"
    titles, scale = (
        ("Associations", wording.sentence(measures, some)),
        Axis("association", limits=(-1, 1)),
    )

    def written(value: float) -> str:
        return f"{round(value, 2) + 0:.2f}".replace("0.", ".")

    return rows.cells(
        titles, Axis.down(names), Axis.across(names), values, scale, written, middle=0
    )


def of_lifts(result: Lifts, top: int) -> Chart:
    check_integer("top", top, 1)
    table, title = result._varied(top).head(top), "Values that occur together"
    if table.is_empty():
        return rows.nothing(title, f"None of {result.n_tests:,} pairs of levels is beyond chance")
    names = [
        "  &  ".join(
            f"{wording.short(own[n], 20)} = {wording.short(own[n + 1], 20)}" for n in (0, 2)
        )
        for own in table.rows()
    ]
    texts = [
        f"{lift:,.1f}\N{MULTIPLICATION SIGN} ({count:,} rows)"
        for count, lift in table["count", "lift"].rows()
    ]
    subtitle = wording.sentence(
        wording.first_of(table.height, result._table.height, "pairs", "leading")
    )
    axis, chance = (
        Axis("lift: rows with both, over what chance would give"),
        ReferenceLines([1], True, colour=INK),
    )
    chart = rows.ranked(
        (title, subtitle), names, table["lift"].to_numpy(), axis, texts, more=[chance]
    )
    return replace(chart, y=replace(chart.y, letters=100))


def of_dendrogram(result: Dendrogram) -> Chart:
    linkage, count = result.linkage, len(result.labels)
    # Each branch's distance and place, and one of its items.
    nodes = [(0.0, float(item), item) for item in range(count)]
    links = []
    for upper, lower, distance, _ in linkage:
        (x1, y1, item), (x2, y2, _) = nodes[int(upper)], nodes[int(lower)]
        nodes.append((distance, (y1 + y2) / 2, item))
        links.append(([x1, distance, distance, x2, np.nan], [y1, y1, y2, y2, np.nan]))
    is_close = linkage[:, 2] < 0.85
    branches = result.branches(int((~is_close).sum()) + 1)["branch"].to_numpy()
    owners = np.where(is_close, branches[[item for *_, item in nodes[count:]]], -1)
    marks: list[Mark] = []
    for turn, owner in enumerate(np.unique(owners), -int(not is_close.all())):
        x, y = np.concatenate(
            [own for own, each in zip(links, owners, strict=True) if each == owner], 1
        )
        marks.append(Curve(x, y, "line", colour=GREY if owner < 0 else COLOURS[turn % 6]))
    subtitle = wording.sentence(
        "items that join early go together",
        wording.first_of(count, result.n_candidates, "levels and numbers", "weightiest"),
    )
    axis = Axis("1 \N{MINUS SIGN} correlation", limits=(-0.01, 1.04 * max(0.1, linkage[-1, 2])))
    return Chart(
        "What goes with what",
        subtitle,
        axis,
        Axis.down(result.labels),
        marks,
        (4.6, 0.2 * max(6, count)),
    )


def of_segments(result: Segments, top: int) -> Chart:
    check_integer("top", top, 1)
    require_engine("a view")
    k = min(result.k, 10)
    table = result.frequencies.filter(pl.col("segment") < k).head(top * k)
    names, shares = table["feature"][::k].to_list(), table["share"].to_numpy().reshape(-1, k)
    own = table.select("mode", "share").rows()
    texts = [f"{wording.short(mode, 22)}\n{wording.percent(share)}" for mode, share in own]
    width = 0.2 + max(wording.width(line) for text in texts for line in text.splitlines()) / 15
    scale = Axis("share of the segment with that value", "percent", (0.15, 1))
    heat = Heat(
        shares, (0.15, 1.9), False, scale, [texts[n : n + k] for n in range(0, len(texts), k)]
    )
    heads = [f"{n} ({wording.percent(share)})" for n, share in enumerate(result.sizes["share"][:k])]
    subtitle = wording.sentence(
        "each segment's commonest values",
        f"rows where {wording.short(result.where, 60)}" if result.where else "",
        wording.first_of(len(names), len(result._columns), "columns"),
        wording.first_of(k, result.k, "segments", "largest"),
    )
    size = max(2.5, k * max(width, 0.8)), 0.37 * max(4, len(names))
    return Chart(
        "Segments",
        subtitle,
        Axis.across(heads, "segment (its share of the rows)"),
        Axis.down(names),
        [heat],
        size,
    )
