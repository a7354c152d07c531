"""`screen` and `target_summary`: single columns against a target."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any, Unpack

from binsift.engine import fitting
from binsift.engine.fitted import ranked
from binsift.engine.fitting import Fitter, Skipped
from binsift.errors import ConstraintError
from binsift.input.forms import column_names
from binsift.input.options import Keywords, Options, Source
from binsift.input.table import Schema, Table
from binsift.results.screening import Screening
from binsift.results.summary import RegressionTargetSummary, TargetSummary, summarize


def screen(
    data: Any,
    target: Source,
    columns: Hashable | Iterable[Hashable] | None = None,
    exclude: Hashable | Iterable[Hashable] | None = None,
    **options: Unpack[Keywords],
) -> Screening:
    """Rank columns by how well their best bins explain the target.

    Args:
        data: A Polars DataFrame or LazyFrame, a pandas DataFrame or a PyArrow Table.
        target: A column name, or a Polars expression. The columns behind the target, the weights
            and the frequencies are not screened.
        columns: The columns to screen; by default all.
        exclude: Columns to leave out.
        **options: See docs/api.md.

    Returns:
        The ranking, and each column's summary. A column that cannot be analysed is listed in
        `skipped` with the reason. So is one that cannot meet the constraints, but that is an error
        if it is in `per_column`, or if no column can.
    """
    schema, parsed = Schema(data), Options.parse(options)
    roles = fitting.roles(schema, target, parsed)
    names, skipped = fitting.chosen(schema, columns, exclude, roles)

    fitter = Fitter(Table.open(data, schema, [*names, *roles]), target, parsed, len(names))
    fitted, conflicts = [], []
    for outcome in fitter.fit(names, parsed):
        if not isinstance(outcome, Skipped):
            fitted.append(outcome)
            continue
        skipped[outcome.name] = outcome.reason
        if isinstance(outcome.error, ConstraintError):
            conflicts.append(outcome)
    for conflict in conflicts:
        if not fitted or conflict.name in parsed.per_column:
            raise conflict.error
    summaries = [summarize(each, fitter.target) for each in ranked(fitted)]
    return Screening(summaries, skipped, fitter.target)


def target_summary(
    data: Any, target: Source, explanatory: Hashable, **options: Unpack[Keywords]
) -> TargetSummary | RegressionTargetSummary:
    """Bin one column, and show how the target behaves across its bins.

    Args:
        data: A Polars DataFrame or LazyFrame, a pandas DataFrame or a PyArrow Table.
        target: A column name, or a Polars expression.
        explanatory: The name of the column to bin.
        **options: See docs/api.md. `bins=` is None for the best bins, a number of equal-width
            bins, a list of cuts or of groups of levels, or `binsift.quantiles(n)`.

    Returns:
        A `TargetSummary` for classes, or a `RegressionTargetSummary` for a continuous target.
    """
    schema, parsed = Schema(data), Options.parse(options)
    roles = fitting.roles(schema, target, parsed)
    names: Sequence[str] = column_names("explanatory", [explanatory]) or []
    schema.require(names, "explanatory")

    # With a single column, an option that does not apply to it is a mistake.
    own = {name: getattr(parsed, name) for name in ("bins", "special", "monotonic")}
    parsed = replace(parsed, per_column={names[0]: own | dict(parsed.per_column.get(names[0], {}))})

    fitter = Fitter(Table.open(data, schema, [*names, *roles]), target, parsed, 1)
    (outcome,) = fitter.fit(names, parsed)
    if isinstance(outcome, Skipped):
        raise outcome.error
    return summarize(outcome, fitter.target)
