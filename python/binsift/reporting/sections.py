"""Each section of the report, from a survey."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from binsift import wording
from binsift.analyses.dendrogram.chart import of_dendrogram
from binsift.analyses.joint.chart import of_interactions, of_subsets
from binsift.analyses.screening.chart import strength
from binsift.analyses.screening.summary import Summary
from binsift.analyses.segments.chart import of_segments
from binsift.analyses.target_plots.crosstabs import crosstab_panels
from binsift.binning.chart import MAX_BINS
from binsift.errors import BinsiftError
from binsift.reporting import verdicts
from binsift.reporting.analyses import Analyses
from binsift.reporting.blocks import Card, Cell, Image, Section, Table

# The columns whose cards and cross tables are drawn, and the rows of a table that backs a figure.
_DRAWN, _ROWS = 6, 100


def anchors(analyses: Analyses) -> dict[str, str]:
    """Where each column's card is. Names stay out of these."""
    return {each.feature: f"card-{number}" for number, each in enumerate(analyses.summaries)}


def overview(analyses: Analyses, links: Mapping[str, str]) -> Section:
    found = analyses.description
    # A value that is hardly ever repeated says nothing, and might name a person.
    is_common = pl.col("commonest_share") * found.n_rows > max(1.5, found.n_rows / 1000)
    shown = found.table.drop("q25", "q75").with_columns(
        pl.when(is_common).then(pl.col("commonest", "commonest_share")),
        pl.col("note").str.replace(":.*", ""),
    )
    shown = shown.rename({"missing_share": "missing", "commonest_share": "share"})
    table = Table.of(shown, bars=["missing"], links=links, is_searchable=True)
    rows = []
    for row, column in zip(table.rows, found._columns, strict=True):
        counts = (
            column.histogram[2] if column.histogram else np.array([n for _, n in column.frequent])
        )
        heights = np.ceil(20 * counts / max(1, counts.max(initial=0))).astype(int).tolist()
        rows.append([*row[:2], Cell("", heights=heights), *row[2:]])
    names, is_numeric = [*table.names], [*table.is_numeric]
    names.insert(2, "distribution")
    is_numeric.insert(2, False)
    tables = [replace(table, names=names, is_numeric=is_numeric, rows=rows)]
    tables += [Table.of(found.times, "Dates and times"), Table.of(found.skipped, "Skipped")]
    gaps = shown.filter(pl.col("missing") > 0).height
    lead = f"Values are missing in {gaps:,} of {wording.counted(shown.height, 'column')}."
    return Section("overview", lead if gaps else "No value is missing.", tables=tables)


def ranking(analyses: Analyses, links: Mapping[str, str]) -> Section:
    found, names = analyses.screening, [each.feature for each in analyses.summaries]
    table = found.ranking.filter(pl.col("feature").is_in(names))
    tables = [Table.of(table, bars=["explained"], links=links, is_searchable=True)]
    lead = (
        "A lower score is stronger evidence, after paying for the search of the bins. Below "
        "\N{MINUS SIGN}6, a column is informative. Click a heading to sort."
    )
    image = Image.of(found._chart(15))
    return Section("ranking", lead, [image], [*tables, Table.of(found.skipped, "Skipped")])


def cards(analyses: Analyses, links: Mapping[str, str]) -> Section:
    drawn = {each.feature for each in analyses.firm[:_DRAWN] if each.n_bins <= MAX_BINS}

    def card(summary: Summary) -> Card:
        trend = summary.trend if summary.informative else None
        facts = wording.sentence(strength(summary), trend or "", summary.note or "")
        table = Table.of(summary.table, bars=["share", "event_rate", "target_mean"])
        image = Image.of(summary._chart("rate")) if summary.feature in drawn else None
        return Card(
            links[summary.feature], wording.shorten(summary.feature, 200), facts, table, image
        )

    lead = "The target in each column's best bins, strongest first."
    return Section("cards", lead, cards=list(map(card, analyses.summaries)))


def crosstabs(analyses: Analyses, _: object) -> Section:
    try:
        panels = crosstab_panels(
            analyses.data, analyses.target, analyses.screening, _DRAWN, analyses.keywords
        )
    except BinsiftError as error:
        return absent("crosstabs", error)
    return Section("crosstabs", images=[Image.of(panels)])


def absent(name: str, error: BinsiftError) -> Section:
    """In place of a section that these data do not allow."""
    return Section(name, f"Not shown: {error}.")


# What a section says first, its charts, and its tables.
_Content = tuple[str, Sequence[Any], Sequence[Table]]


def _subsets(found: Any) -> _Content:
    lead = "The sets whose joint table explains the most, after paying for its size."
    return lead, [of_subsets(found, 5)], [Table.of(found.best, "The best of each size")]


def _interactions(found: Any) -> _Content:
    real = found.ranking.filter("informative").drop("informative")
    if real.is_empty():
        return (
            f"None of {wording.counted(len(found), 'pair')} is more than its two effects.",
            [],
            [],
        )
    charts = [of_interactions(found, 12)] * (real.height > 1)
    charts += [found[pair]._chart() for pair in real.head(2)["first", "second"].rows()]
    return (
        "Pairs that are more than the sum of their effects.",
        charts,
        [Table.of(real.head(_ROWS))],
    )


def _validation(found: Any) -> _Content:
    summary = found.summary.drop("psi_fine", "trend_test", "order_holds")
    tables = [
        Table.of(summary, is_searchable=True),
        Table.of(found.overall, "The target overall, and the 95% interval of its difference"),
        Table.of(found.new_classes, "Left out: classes that only the test rows have"),
        Table.of(found.skipped, "Skipped"),
    ]
    return (
        f"The same bins on the train and the test rows. {verdicts.legend(found)}",
        [found._chart(None, 4)],
        tables,
    )


def _associations(found: Any) -> _Content:
    table = Table.of(
        found.pairs.head(_ROWS), "The strongest pairs", bars=["value"], is_searchable=True
    )
    return (
        "How strongly each column goes with each other.",
        [found._chart(20)],
        [table],
    )


def _lifts(found: Any) -> _Content:
    table = Table.of(found.table.head(_ROWS), "The greatest lifts", is_searchable=True)
    return (
        "Values that occur together more often than by chance.",
        [found._chart(15)],
        [table],
    )


def _dendrogram(found: Any) -> _Content:
    return (
        "The levels and numbers that carry the table's structure.",
        [of_dendrogram(found)],
        [],
    )


def _segments(found: Any) -> _Content:
    lead = (
        f"Groups of similar rows. Their silhouette is {found.silhouette:.2f} and their stability "
        f"{found.stability:.2f}; near 0, they are just one way to slice the table."
    )
    return lead, [of_segments(found, 15)], []


def _effects(found: Any) -> _Content:
    note = f" Note that {found.performance.note}." if found.performance.note else ""
    lead = f"From {found.model}, on {found.n_sample:,} rows drawn with seed {found.seed}.{note}"
    return lead, [found._chart(None, kind, None) for kind in (None, "ale")], []


_CONTENTS: dict[str, Callable[[Any], _Content]] = {
    each.__name__[1:]: each
    for each in (
        _subsets,
        _interactions,
        _validation,
        _associations,
        _lifts,
        _dendrogram,
        _segments,
        _effects,
    )
}
_OWN: dict[str, Callable[[Analyses, Mapping[str, str]], Section]] = {
    each.__name__: each for each in (overview, ranking, cards, crosstabs)
}


def section(name: str, analyses: Analyses, links: Mapping[str, str]) -> Section:
    """Any but the findings."""
    if name in _OWN:
        return _OWN[name](analyses, links)
    if isinstance(found := analyses.result(name), BinsiftError):
        return absent(name, found)
    lead, charts, tables = _CONTENTS[name](found)
    taken = len(analyses.taken.get(name, ()))
    if name in ("subsets", "effects"):
        lead += f" It takes the columns with the most evidence: {taken:,}."
    elif taken and taken < (total := len(analyses.candidates(name))):
        which = "first" if analyses.target is None else "strongest"
        lead += f" It takes {wording.truncation_note(taken, total, 'columns', which)}."
    return Section(name, lead, list(map(Image.of, charts)), tables)
