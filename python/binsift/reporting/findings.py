"""What a survey found, in plain sentences."""

from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from binsift import wording
from binsift.analyses.screening.summary import Summary
from binsift.reporting import verdicts
from binsift.reporting.analyses import COMPARED, Analyses
from binsift.reporting.shapes import shape
from binsift.targets.notes import target_notes
from binsift.wording import counted, percent, quoted

# So many columns get a sentence of their own.
_TOLD = 5
_MANY_MISSING = 0.2


def findings(analyses: Analyses) -> list[str]:
    """The most important come first."""
    about_target = verdicts.overall, _leaks, _matters, _alike, _given, _together, verdicts.columns
    first = (_size, _alike) if analyses.target is None else about_target
    return [
        each for part in (*first, _repeats, _notes, _missing, _left_out) for each in part(analyses)
    ]


def _size(analyses: Analyses) -> Iterator[str]:
    rows, columns = (
        counted(analyses.description.n_rows, "row"),
        counted(len(analyses.names), "column"),
    )
    yield f"The table has {rows} and {columns}."


def _names(names: Iterable[object]) -> str:
    return wording.join_and(list(map(quoted, names)))


def _verb(things: Sequence[object], one: str, several: str) -> str:
    return one if len(things) == 1 else several


def _leaks(analyses: Analyses) -> Iterator[str]:
    if leaks := [each.feature for each in analyses.leaks]:
        yield (
            f"{_names(leaks)} {_verb(leaks, 'is a likely leak: it', 'are likely leaks: each')} all "
            f"but determines {quoted(analyses.screening.target)}. The other findings, the sets, the "
            f"interactions and the model do without {_verb(leaks, 'it', 'them')}."
        )


def _matters(analyses: Analyses) -> Iterator[str]:
    firm, target = analyses.firm, quoted(analyses.screening.target)
    others = [each for each in analyses.summaries if not each._fitted.is_leak]
    parts = sum(bool(each._fitted.mapping.date_part) for each in others)
    total = counted(len(others) - parts, "other column" if analyses.leaks else "column")
    total += f" and {counted(parts, 'part')} of dates" * bool(parts)
    if not firm:
        yield f"Taken alone, none of the {total} explains {target} beyond chance."
        if near := [
            own for own in analyses.summaries if own.score < 0 and own not in analyses.leaks
        ]:
            yield f"{quoted(near[0].feature)} comes nearest, with a score of {near[0].score:.1f}."
    else:
        whole = analyses.screening._target.kind.variation_word
        best = [
            f"{quoted(own.feature)} ({percent(own.explained)}{f' of its {whole}' * (not place)})"
            for place, own in enumerate(firm[:3])
        ]
        yield (
            f"Of {total}, {len(firm):,} {_verb(firm, 'explains', 'explain')} {target} beyond "
            f"chance. The strongest "
            f"{_verb(firm, 'is', 'are')} {wording.join_and(best)}."
        )
    if (
        narrow := sum(each.informative for each in analyses.summaries)
        - len(firm)
        - len(analyses.leaks)
    ):
        yield f"{counted(narrow, 'more column')} passed narrowly, as chance allows among so many."
    # One column speaks for those that say the same, and two numbers are told even behind levels.
    alike, told = analyses.alike, list[Summary]()
    for own in firm[:COMPARED]:
        is_due = len(told) < _TOLD or (own.intervals and sum(bool(e.intervals) for e in told) < 2)
        if is_due and not any(frozenset((own.feature, each.feature)) in alike for each in told):
            told.append(own)
    yield from map(shape, told)


def _alike(analyses: Analyses) -> Iterator[str]:
    value, order = analyses.alike, analyses.candidates("associations")
    # Each group holds columns that are all alike, so a chain of pairs makes none.
    groups: list[list[str]] = []
    for a, b in (sorted(pair, key=order.index) for pair in value):
        for group in groups:
            if all(frozenset((new, old)) in value for new in (a, b) for old in group if old != new):
                group += [name for name in (a, b) if name not in group]
                break
        else:
            groups.append([a, b])
    for group in sorted(groups, key=lambda own: order.index(own[0]))[:_TOLD]:
        least = min(value[frozenset((a, b))] for a in group for b in group if a != b)
        more = " or more" * (len(group) > 2)
        yield f"{_names(group)} say much the same thing (association {least:.2f}{more})."
    if len(groups) > _TOLD:
        yield f"So do {counted(len(groups) - _TOLD, 'more group')} of columns."
    found = None if groups or analyses.target is not None else analyses.found("associations")
    if found and (pairs := found.pairs.filter(pl.col("value").abs() > 4 * pl.col("chance"))).height:
        a, b, _, strength, *_ = pairs.row(0)
        yield f"{_names([a, b])} go together most closely (association {strength:.2f})."


def _given(analyses: Analyses) -> Iterator[str]:
    if len(analyses.firm) < 2 or not (found := analyses.found("given")):
        return
    top, others = quoted(found.given[0]), [found[name] for name in found]
    if names := [own.feature for own in others if own.informative and own._fit.reverses]:
        yield (
            f"The {_verb(names, 'effect', 'effects')} of {_names(names)} "
            f"{_verb(names, 'reverses', 'reverse')} once {top} is known: among rows that are alike "
            "in it, the direction is the opposite of that overall."
        )
    spent = {own.feature for own in others if own.score >= 0}
    if names := [own.feature for own in analyses.firm[:COMPARED] if own.feature in spent]:
        verb = _verb(names, "adds", "add")
        yield f"Once {top} is known, nothing shows that {_names(names)} {verb} to it."


def _together(analyses: Analyses) -> Iterator[str]:
    found = analyses.found("interactions")
    if found and (pairs := found.ranking.filter("informative")).height:
        others = pairs.height - 1
        more = f", as {'is' if others == 1 else 'are'} {counted(others, 'other pair')}" * bool(
            others
        )
        yield f"{_names(pairs.row(0)[:2])} are together more than the sum of their effects{more}."


def _repeats(analyses: Analyses) -> Iterator[str]:
    found = analyses.description
    share, but = found.repeated_but_for_ids, found.repeated_but_for_ids > found.repeated_share
    # At least so many rows would meet their like by chance, were the columns independent.
    varied = found.table.filter(pl.Series([not each.idleness for each in found._columns]))
    meeting = pl.max_horizontal(pl.col("commonest_share") ** 2, 1 / pl.col("distinct").clip(1))
    is_chance = found.n_rows * varied.select(meeting.product()).item() > share / 2
    if share and not is_chance and analyses.keywords.get("frequency") is None:
        but_for = ", but for identifiers" * but + ", in these columns" * analyses.is_partial
        yield f"{percent(share)} of the rows repeat an earlier one{but_for}."


def _notes(analyses: Analyses) -> Iterator[str]:
    if analyses.target is not None:
        yield from target_notes(analyses.screening._target)


def _missing(analyses: Analyses) -> Iterator[str]:
    table = analyses.description.table.filter(pl.col("missing_share") >= _MANY_MISSING)
    rows = table.sort("missing_share", descending=True, maintain_order=True)[
        "feature", "missing_share"
    ].rows()
    if rows:
        own = wording.join_and([f"{quoted(name)} ({percent(share)})" for name, share in rows])
        yield f"Many values are missing in {own}."


def _left_out(analyses: Analyses) -> Iterator[str]:
    columns = analyses.description._columns
    if names := [each.name for each in columns if each.idleness == "identifier"]:
        verb = _verb(names, "looks like an identifier", "look like identifiers")
        yield f"{_names(names)} {verb}."
    if names := [each.name for each in columns if each.idleness == "constant"]:
        yield f"{_names(names)} {_verb(names, 'is', 'are')} constant."
    misread = [(each.name, each.numerals) for each in columns if each.numerals]
    for name, numerals in misread[:_TOLD]:
        yield f"{quoted(name)} was {numerals.note}."
    if names := [name for name, _ in misread[_TOLD:]]:
        yield f"{_names(names)} {_verb(names, 'is', 'are')} mostly numbers too."
    reasons: dict[str, list[str]] = {}
    skipped = {**analyses.description._skipped}
    skipped |= {} if analyses.target is None else analyses.screening._skipped
    for name, reason in skipped.items():
        reasons.setdefault(reason, []).append(name)
    for reason, names in list(reasons.items())[:_TOLD]:
        yield f"{_names(names)} {_verb(names, 'was', 'were')} skipped: {reason}."
    if rest := [name for names in list(reasons.values())[_TOLD:] for name in names]:
        yield f"{_names(rest)} {_verb(rest, 'was', 'were')} skipped too."
    if analyses.target is not None and analyses.keywords.get("weights") is not None:
        yield "Rates and means of the target are weighted; the overview and the views count rows."
    if analyses.target is not None and (dropped := analyses.screening.n_dropped):
        why = "no target" + " or no weight" * (analyses.keywords.get("weights") is not None)
        yield f"{counted(dropped, 'row')} with {why} {'was' if dropped == 1 else 'were'} dropped."
