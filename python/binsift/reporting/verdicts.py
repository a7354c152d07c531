"""What the test rows say about the target and about each column, in plain sentences."""

from collections.abc import Iterable, Iterator

import polars as pl

from binsift import wording
from binsift.analyses.validation.result import Validation
from binsift.reporting.analyses import Analyses
from binsift.wording import counted, quoted

# The finding about the columns with each of these verdicts, the gravest first.
_FINDINGS = {
    "shifted": "The distribution of {} has shifted in the test rows.",
    "changed": "The effect of {} has changed in the test rows: it is new, stronger or of another "
    "shape.",
    "overfit": "The test rows do not bear out the effect of {}.",
    "weaker": "The test rows show the effect of {}, but it is weaker there.",
}
_MEANINGS = {
    "stable": "the test rows show the effect",
    "weaker": "the test rows show under two thirds of the effect",
    "overfit": "the effect is lost or reversed",
    "changed": "the effect is new, stronger or of another shape",
    "inconclusive": "the test rows cannot tell",
    "shifted": "the rows have moved between the bins",
    "no signal": "there is no effect to check",
}


def overall(analyses: Analyses) -> Iterator[str]:
    """Yield how the target's rate or mean differs in the test rows, if it does beyond chance."""
    if analyses.test is None:
        return
    result: Validation = analyses.result("validation")
    moved = result.overall.filter("beyond_chance")
    if moved.is_empty():
        return
    row = moved.sort(pl.col("difference").abs(), maintain_order=True).row(-1, named=True)
    width, target = row["high"] - row["low"], analyses.target
    label = wording.shorten(row.get("class", target.event_label))
    what = target.kind.phrase(quoted(target.name), label)
    scale, unit = (100, "%") if target.kind.has_classes else (1, "")
    train, test, difference, low, high = (
        wording.number(scale * row[name], 10 * scale * width)
        for name in ("train", "test", "difference", "low", "high")
    )
    points = " points" if unit else ""
    others = f" The rates of {moved.height:,} classes differ in all." if moved.height > 1 else ""
    yield (
        f"The {what} is {test}{unit} in the test rows, against {train}{unit} in the train rows: a "
        f"difference of {difference}{points} (95% interval {low} to {high}).{others}"
    )


def columns(analyses: Analyses) -> Iterator[str]:
    """Yield the columns' verdicts, and what could not be validated."""
    if analyses.test is None:
        return
    result: Validation = analyses.result("validation")
    summary = result.summary
    names = {verdict: summary.filter(verdict=verdict)["feature"].to_list() for verdict in _MEANINGS}
    alarms = [text.format(quoted_list(names[key])) for key, text in _FINDINGS.items() if names[key]]
    yield from alarms
    if result.overall["test"].is_null().all():
        start = "No column has shifted in the test rows, which" if not alarms else "The test rows"
        yield f"{start} have no target, so no effect could be checked."
    else:
        if not alarms:
            stable = names["stable"]
            held = f", and they bear out the effect of {quoted_list(stable)}" if stable else ""
            yield f"No column has shifted in the test rows{held}."
        if unsure := names["inconclusive"]:
            listed = quoted_list(unsure)
            yield f"The test rows are too few to show or rule out the effect of {listed}."
    if (new := result.new_classes).height:
        rows = int(new["rows"].sum())
        yield (
            f"{counted(rows, 'test row')} {'was' if rows == 1 else 'were'} left out: the train "
            f"rows lack the class{'es' if new.height > 1 else ''} {quoted_list(new['class'])}."
        )
    reasons = dict.fromkeys(analyses.untested, "the test rows have no such column")
    reasons |= result.skipped.rows()
    if lacking := [name for name in reasons if name in analyses.screening]:
        yield f"{quoted_list(lacking)} could not be validated: {reasons[lacking[0]]}."


def legend(result: Validation) -> str:
    """Return what each verdict that occurs in `result` means."""
    occurring = set(result.summary["verdict"])
    return " ".join(f"{v.capitalize()}: {text}." for v, text in _MEANINGS.items() if v in occurring)


def quoted_list(names: Iterable[object]) -> str:
    """Return `names` in quotes, joined as in a sentence."""
    return wording.join_and(list(map(quoted, names)))
