"""Builds each section of the report from its analysis."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from binsift import wording
from binsift.analyses.associations.result import Associations
from binsift.analyses.dendrogram.chart import of_dendrogram
from binsift.analyses.dendrogram.result import Dendrogram
from binsift.analyses.describe.result import ColumnDescription
from binsift.analyses.effects.result import Effects
from binsift.analyses.joint.chart import of_interactions, of_subsets
from binsift.analyses.joint.result import Interactions, Subsets
from binsift.analyses.lifts.result import Lifts
from binsift.analyses.screening.chart import strength_text
from binsift.analyses.screening.summary import Summary
from binsift.analyses.segments.chart import of_segments
from binsift.analyses.segments.result import Segments
from binsift.analyses.target_plots.crosstabs import crosstab_panels
from binsift.analyses.validation.result import Validation
from binsift.binning.chart import MAX_BINS
from binsift.errors import BinsiftError
from binsift.reporting import verdicts
from binsift.reporting.analyses import Analyses
from binsift.reporting.blocks import Card, Cell, Image, Section, Table
from binsift.reporting.findings import findings

# The cards and the cross tables draw this many of the strongest columns.
_N_DRAWN = 6
# The most rows of a table that goes with a figure.
_MAX_ROWS = 100

# The anchor of each column's card, if the page has cards.
type Links = dict[str, str]


def card_links(analyses: Analyses) -> Links:
    """Return an anchor for each column's card. Anchors hold no names, which could be any text."""
    return {summary.feature: f"card-{number}" for number, summary in enumerate(analyses.summaries)}


def build_section(name: str, analyses: Analyses, links: Links) -> Section:
    """Return the section `name`, or the reason why these data do not allow it."""
    if name in _FROM_ANALYSES:
        return _FROM_ANALYSES[name](analyses, links)
    if isinstance(result := analyses.result(name), BinsiftError):
        return _not_shown(result)
    section, n_used = _FROM_RESULT[name](result), analyses.n_used.get(name, 0)
    if name in ("subsets", "effects"):
        used = f"the columns with the most evidence: {n_used:,}"
    elif n_used and n_used < (total := len(analyses.candidates(name))):
        which = "strongest" if analyses.has_target else "first"
        used = wording.truncation_note(n_used, total, "columns", which)
    else:
        return section
    return section._replace(lead=f"{section.lead} It takes {used}.")


def _not_shown(error: BinsiftError) -> Section:
    return Section(f"Not shown: {error}.")


def _overview(analyses: Analyses, links: Links) -> Section:
    result = analyses.description
    # A value that is hardly ever repeated says nothing, and might name a person.
    is_common = pl.col("commonest_share") * result.n_rows > max(1.5, result.n_rows / 1000)
    shown = result.table.drop("q25", "q75").with_columns(
        pl.when(is_common).then(pl.col("commonest", "commonest_share")),
        pl.col("note").str.replace(":.*", ""),
    )
    shown = shown.rename({"missing_share": "missing", "commonest_share": "share"})
    table = Table.of(shown, bars=["missing"], links=links, is_searchable=True)
    table = table.with_column(2, "distribution", list(map(_sparkline, analyses.described)))
    tables = [table, Table.of(result.times, "Dates and times"), Table.of(result.skipped, "Skipped")]
    n_with_gaps = shown.filter(pl.col("missing") > 0).height
    lead = f"Values are missing in {n_with_gaps:,} of {wording.counted(shown.height, 'column')}."
    return Section(lead if n_with_gaps else "No value is missing.", tables=tables)


def _sparkline(column: ColumnDescription) -> Cell:
    """Return a cell with a column's histogram, or else with the counts of its commonest levels."""
    counts = (
        column.histogram.counts if column.histogram else np.array([n for _, n in column.commonest])
    )
    heights = np.ceil(20 * counts / max(1, counts.max(initial=0)))
    return Cell("", heights=heights.astype(int).tolist())


def _ranking(analyses: Analyses, links: Links) -> Section:
    result, names = analyses.screening, [summary.feature for summary in analyses.summaries]
    ranking = result.ranking.filter(pl.col("feature").is_in(names))
    table = Table.of(ranking, bars=["explained"], links=links, is_searchable=True)
    lead = (
        "A lower score is stronger evidence, after paying for the search of the bins. Below "
        "\N{MINUS SIGN}6, a column is informative. Click a heading to sort."
    )
    tables = [table, Table.of(result.skipped, "Skipped")]
    return Section(lead, [Image.of(result._chart(15))], tables)


def _cards(analyses: Analyses, links: Links) -> Section:
    drawn = {s.feature for s in analyses.significant[:_N_DRAWN] if s.n_bins <= MAX_BINS}

    def card(summary: Summary) -> Card:
        name, trend = summary.feature, summary.trend if summary.informative else None
        facts = wording.sentence(strength_text(summary), trend or "", summary.note or "")
        table = Table.of(summary.table, bars=["share", "event_rate", "target_mean"])
        image = Image.of(summary._chart("rate")) if name in drawn else None
        return Card(links[name], wording.shorten(name, 200), facts, table, image)

    lead = "The target in each column's best bins, strongest first."
    return Section(lead, cards=list(map(card, analyses.summaries)))


def _crosstabs(analyses: Analyses, links: Links) -> Section:
    try:
        panels = crosstab_panels(
            analyses.data, analyses.target_source, analyses.screening, _N_DRAWN, analyses.keywords
        )
    except BinsiftError as error:
        return _not_shown(error)
    return Section(images=[Image.of(panels)])


def _subsets(result: Subsets) -> Section:
    lead = "The sets whose joint table explains the most, after paying for its size."
    table = Table.of(result.best, "The best of each size")
    return Section(lead, [Image.of(of_subsets(result, 5))], [table])


def _interactions(result: Interactions) -> Section:
    pairs = result.ranking.filter("informative").drop("informative")
    if pairs.is_empty():
        tried = wording.counted(len(result), "pair")
        return Section(f"None of {tried} is more than its two effects.")
    charts = [of_interactions(result, 12)] if pairs.height > 1 else []
    charts += [result[pair]._chart() for pair in pairs.head(2)["first", "second"].rows()]
    lead = "Pairs that are more than the sum of their effects."
    return Section(lead, list(map(Image.of, charts)), [Table.of(pairs.head(_MAX_ROWS))])


def _validation(result: Validation) -> Section:
    tables = [
        Table.of(result.summary.drop("psi_fine", "trend_test", "order_holds"), is_searchable=True),
        Table.of(result.overall, "The target overall, and the 95% interval of its difference"),
        Table.of(result.new_classes, "Left out: classes that only the test rows have"),
        Table.of(result.skipped, "Skipped"),
    ]
    lead = f"The same bins on the train and the test rows. {verdicts.legend(result)}"
    return Section(lead, [Image.of(result._chart(None, 4))], tables)


def _associations(result: Associations) -> Section:
    lead, pairs = "How strongly each column goes with each other.", result.pairs.head(_MAX_ROWS)
    table = Table.of(pairs, "The strongest pairs", bars=["value"], is_searchable=True)
    return Section(lead, [Image.of(result._chart(20))], [table])


def _dendrogram(result: Dendrogram) -> Section:
    lead = "The levels and numbers that carry the table's structure."
    return Section(lead, [Image.of(of_dendrogram(result))])


def _lifts(result: Lifts) -> Section:
    lead = "Values that occur together more often than by chance."
    table = Table.of(result.table.head(_MAX_ROWS), "The greatest lifts", is_searchable=True)
    return Section(lead, [Image.of(result._chart(15))], [table])


def _segments(result: Segments) -> Section:
    lead = (
        f"Groups of similar rows. Their silhouette is {result.silhouette:.2f} and their stability "
        f"{result.stability:.2f}; near 0, they are just one way to slice the table."
    )
    return Section(lead, [Image.of(of_segments(result, 15))])


def _effects(result: Effects) -> Section:
    note = f" Note that {result.performance.note}." if result.performance.note else ""
    lead = f"From {result.model}, on {result.n_sample:,} rows drawn with seed {result.seed}.{note}"
    return Section(lead, [Image.of(result._chart(None, kind, None)) for kind in (None, "ale")])


# The sections that draw on several analyses, and those that show the result of one.
_FROM_ANALYSES: dict[str, Callable[[Analyses, Links], Section]] = {
    "findings": lambda analyses, _: Section(sentences=findings(analyses)),
    "overview": _overview,
    "ranking": _ranking,
    "cards": _cards,
    "crosstabs": _crosstabs,
}
_FROM_RESULT: dict[str, Callable[[Any], Section]] = {
    "subsets": _subsets,
    "interactions": _interactions,
    "validation": _validation,
    "associations": _associations,
    "dendrogram": _dendrogram,
    "lifts": _lifts,
    "segments": _segments,
    "effects": _effects,
}
