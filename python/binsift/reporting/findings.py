"""The findings that open a report, in plain sentences. Each function yields those of one topic."""

import math
from collections.abc import Iterator, Sized
from itertools import combinations

import polars as pl

from binsift import wording
from binsift.analyses.screening.summary import Summary
from binsift.reporting import verdicts
from binsift.reporting.analyses import N_COMPARED, Analyses
from binsift.reporting.shapes import describe_shape
from binsift.reporting.verdicts import quoted_list
from binsift.targets.notes import target_notes
from binsift.wording import counted, percent, quoted

# The most columns, or groups of them, that get a sentence each on one topic.
_MAX_SENTENCES_PER_TOPIC = 5
_NOTABLE_MISSING_SHARE = 0.2


def findings(analyses: Analyses) -> list[str]:
    """Return all findings, the most important first."""
    if analyses.has_target:
        topics = [verdicts.overall, _leaks, _strongest, _shapes, _redundant, _given, _interactions]
        topics += [verdicts.columns, _repeats, _target_notes, _missing, _idle, _skipped, _weights]
    else:
        topics = [_table_size, _redundant, _closest_pair, _repeats, _missing, _idle, _skipped]
    return [sentence for topic in topics for sentence in topic(analyses)]


def _agree(things: Sized, singular: str, plural: str) -> str:
    """Return the words that agree with the number of `things`."""
    return singular if len(things) == 1 else plural


def _table_size(analyses: Analyses) -> Iterator[str]:
    rows = counted(analyses.description.n_rows, "row")
    yield f"The table has {rows} and {counted(len(analyses.names), 'column')}."


def _leaks(analyses: Analyses) -> Iterator[str]:
    if leaks := analyses.leaks:
        are_leaks = _agree(leaks, "is a likely leak: it", "are likely leaks: each")
        yield (
            f"{quoted_list(leaks)} {are_leaks} all but determines {quoted(analyses.target.name)}. "
            "The other findings, the sets, the interactions and the model do without "
            f"{_agree(leaks, 'it', 'them')}."
        )


def _strongest(analyses: Analyses) -> Iterator[str]:
    """Yield how many columns explain the target, and which do so best."""
    significant, leaks, target = analyses.significant, analyses.leaks, quoted(analyses.target.name)
    others = [summary for summary in analyses.summaries if summary.feature not in leaks]
    n_parts = sum(summary.feature in analyses.date_parts for summary in others)
    total = counted(len(others) - n_parts, "other column" if leaks else "column")
    total += f" and {counted(n_parts, 'part')} of dates" if n_parts else ""
    if significant:
        shares = [percent(summary.explained) for summary in significant[:3]]
        shares[0] += f" of its {analyses.target.kind.variation_word}"
        best = [
            f"{quoted(s.feature)} ({share})" for s, share in zip(significant, shares, strict=False)
        ]
        yield (
            f"Of {total}, {len(significant):,} {_agree(significant, 'explains', 'explain')} "
            f"{target} beyond chance. The strongest {_agree(significant, 'is', 'are')} "
            f"{wording.join_and(best)}."
        )
    else:
        yield f"Taken alone, none of the {total} explains {target} beyond chance."
        if near := [summary for summary in others if summary.score < 0]:
            yield f"{quoted(near[0].feature)} comes nearest, with a score of {near[0].score:.1f}."
    n_informative = sum(summary.informative for summary in analyses.summaries)
    if n_narrow := n_informative - len(significant) - len(leaks):
        yield f"{counted(n_narrow, 'more column')} passed narrowly, as chance allows among so many."


def _shapes(analyses: Analyses) -> Iterator[str]:
    """Yield how the target moves with the strongest columns, of which none repeats another."""
    redundant = analyses.redundant_pairs
    chosen: list[Summary] = []
    for summary in analyses.significant[:N_COMPARED]:
        # Two numbers get their thresholds stated, even if they rank behind five columns of levels.
        is_due_number = summary.intervals and sum(bool(other.intervals) for other in chosen) < 2
        is_new = all(frozenset((summary.feature, c.feature)) not in redundant for c in chosen)
        if is_new and (len(chosen) < _MAX_SENTENCES_PER_TOPIC or is_due_number):
            chosen.append(summary)
            yield describe_shape(summary, analyses)


def _redundant(analyses: Analyses) -> Iterator[str]:
    """Yield the groups of columns that say the same thing."""
    pairs, order = analyses.redundant_pairs, analyses.candidates("associations")
    # Every pair within a group must be redundant, so a chain of pairs makes no group.
    groups: list[list[str]] = []
    for a, b in (sorted(pair, key=order.index) for pair in pairs):
        for group in groups:
            if all(frozenset((new, old)) in pairs for new in (a, b) for old in group if old != new):
                group += [name for name in (a, b) if name not in group]
                break
        else:
            groups.append([a, b])
    for group in sorted(groups, key=lambda names: order.index(names[0]))[:_MAX_SENTENCES_PER_TOPIC]:
        least = min(pairs[frozenset(pair)] for pair in combinations(group, 2))
        # A lower bound must not be rounded up.
        figure = (
            f"{math.floor(100 * least) / 100:.2f} or more" if len(group) > 2 else f"{least:.2f}"
        )
        yield f"{quoted_list(group)} say much the same thing (association {figure})."
    if len(groups) > _MAX_SENTENCES_PER_TOPIC:
        yield f"So do {counted(len(groups) - _MAX_SENTENCES_PER_TOPIC, 'more group')} of columns."


def _closest_pair(analyses: Analyses) -> Iterator[str]:
    """Yield the strongest association beyond chance, unless some columns are redundant."""
    if not analyses.redundant_pairs and (result := analyses.result_or_none("associations")):
        pairs = result.pairs.filter(pl.col("value").abs() > 4 * pl.col("chance"))
        for a, b, _, strength, *_ in pairs.head(1).rows():
            yield f"{quoted_list([a, b])} go together most closely (association {strength:.2f})."


def _given(analyses: Analyses) -> Iterator[str]:
    """Yield which effects reverse or vanish once the strongest column is known."""
    if len(analyses.significant) < 2 or not (result := analyses.result_or_none("given")):
        return
    strongest = quoted(result.given[0])
    if names := analyses.reversing:
        yield (
            f"The {_agree(names, 'effect', 'effects')} of {quoted_list(names)} "
            f"{_agree(names, 'reverses', 'reverse')} once {strongest} is known: among rows that "
            "are alike in it, the direction is the opposite of that overall."
        )
    compared = (summary.feature for summary in analyses.significant[:N_COMPARED])
    if names := [name for name in compared if name in result and result[name].score >= 0]:
        verb = _agree(names, "adds", "add")
        yield f"Once {strongest} is known, nothing shows that {quoted_list(names)} {verb} to it."


def _interactions(analyses: Analyses) -> Iterator[str]:
    result = analyses.result_or_none("interactions")
    if result and (pairs := result.ranking.filter("informative")).height:
        best, others = quoted_list(pairs.row(0)[:2]), pairs[1:]
        also = f", as {_agree(others, 'is', 'are')} {counted(len(others), 'other pair')}"
        also = also if len(others) else ""
        yield f"{best} are together more than the sum of their effects{also}."


def _repeats(analyses: Analyses) -> Iterator[str]:
    """Yield the share of rows that repeat an earlier one, if chance does not account for it."""
    description = analyses.description
    share = description.repeated_but_for_ids
    # Were the columns independent, two rows would be equal with at least this probability.
    varied = description.table.filter(pl.Series([not c.idleness for c in analyses.described]))
    by_column = pl.max_horizontal(pl.col("commonest_share") ** 2, 1 / pl.col("distinct").clip(1))
    is_chance = description.n_rows * varied.select(by_column.product()).item() > share / 2
    if share and not is_chance and analyses.keywords.get("frequency") is None:
        proviso = ", but for identifiers" if share > description.repeated_share else ""
        proviso += ", in these columns" if analyses.is_partial else ""
        yield f"{percent(share)} of the rows repeat an earlier one{proviso}."


def _target_notes(analyses: Analyses) -> Iterator[str]:
    yield from target_notes(analyses.target)


def _missing(analyses: Analyses) -> Iterator[str]:
    table = analyses.description.table.filter(pl.col("missing_share") >= _NOTABLE_MISSING_SHARE)
    table = table.sort("missing_share", descending=True, maintain_order=True)
    if rows := table["feature", "missing_share"].rows():
        columns = wording.join_and([f"{quoted(name)} ({percent(share)})" for name, share in rows])
        yield f"Many values are missing in {columns}."


def _idle(analyses: Analyses) -> Iterator[str]:
    """Yield the identifiers, the constants, and the columns of text that are mostly numbers."""
    columns = analyses.described
    if names := [column.name for column in columns if column.idleness == "identifier"]:
        verb = _agree(names, "looks like an identifier", "look like identifiers")
        yield f"{quoted_list(names)} {verb}."
    if names := [column.name for column in columns if column.idleness == "constant"]:
        yield f"{quoted_list(names)} {_agree(names, 'is', 'are')} constant."
    misread = [(column.name, column.numerals) for column in columns if column.numerals]
    for name, numerals in misread[:_MAX_SENTENCES_PER_TOPIC]:
        yield f"{quoted(name)} was {numerals.note}."
    if names := [name for name, _ in misread[_MAX_SENTENCES_PER_TOPIC:]]:
        yield f"{quoted_list(names)} {_agree(names, 'is', 'are')} mostly numbers too."


def _skipped(analyses: Analyses) -> Iterator[str]:
    skipped = dict(analyses.description.skipped.rows())
    skipped |= analyses.screening.skipped.rows() if analyses.has_target else ()
    by_reason: dict[str, list[str]] = {}
    for name, reason in skipped.items():
        by_reason.setdefault(reason, []).append(name)
    for reason, names in list(by_reason.items())[:_MAX_SENTENCES_PER_TOPIC]:
        yield f"{quoted_list(names)} {_agree(names, 'was', 'were')} skipped: {reason}."
    if rest := [
        name for names in list(by_reason.values())[_MAX_SENTENCES_PER_TOPIC:] for name in names
    ]:
        yield f"{quoted_list(rest)} {_agree(rest, 'was', 'were')} skipped too."


def _weights(analyses: Analyses) -> Iterator[str]:
    """Yield what is weighted, and how many rows were dropped for lack of a target or a weight."""
    if is_weighted := analyses.keywords.get("weights") is not None:
        yield "Rates and means of the target are weighted; the overview and the views count rows."
    if dropped := analyses.screening.n_dropped:
        lack = "no target or no weight" if is_weighted else "no target"
        yield f"{counted(dropped, 'row')} with {lack} {'was' if dropped == 1 else 'were'} dropped."
