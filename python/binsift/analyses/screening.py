"""`screen` and `target_summary`: single columns against a target."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Unpack

from binsift.engine.fitting import Fitted, Fitter
from binsift.errors import OptionError, UnsupportedTypeError
from binsift.input.options import Keywords, Options, Source, column_names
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
        `skipped` with the reason.
    """
    schema, parsed = Schema(data), Options.parse(options)
    roles = _roles(schema, target, parsed)
    asked, excluded = column_names("columns", columns), column_names("exclude", exclude) or []
    schema.require(asked or [], "columns=")
    schema.require(excluded, "exclude=")
    left_out = {*excluded, *roles}
    names = [name for name in (schema.names if asked is None else asked) if name not in left_out]
    skipped = {name: f"it is used as {roles[name]}" for name in asked or [] if name in roles}

    fitter = Fitter(Table.open(data, schema, [*names, *roles]), target, names, parsed)
    summaries = []
    for outcome in fitter.fit():
        if isinstance(outcome, Fitted):
            summaries.append(summarize(outcome, fitter.target))
        else:
            skipped.update([outcome])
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
            bins, a list of cuts, or `binsift.quantiles(n)`.

    Returns:
        A `TargetSummary` for classes, or a `RegressionTargetSummary` for a continuous target.
    """
    schema, parsed = Schema(data), Options.parse(options)
    roles = _roles(schema, target, parsed)
    names: Sequence[str] = column_names("explanatory", [explanatory]) or []
    schema.require(names, "explanatory")

    fitter = Fitter(Table.open(data, schema, [*names, *roles]), target, names, parsed)
    (outcome,) = fitter.fit()
    if not isinstance(outcome, Fitted):
        raise UnsupportedTypeError(f"cannot analyse column {outcome[0]!r}: {outcome[1]}")
    if parsed.bins is not None and outcome.kind != "number":
        raise OptionError(
            f"bins= cuts numbers and times, but column {outcome.name!r} is read as levels; drop "
            "bins=, and pass group_levels=True to merge levels"
        )
    return summarize(outcome, fitter.target)


def _roles(schema: Schema, target: Source, options: Options) -> dict[str, str]:
    """The columns behind the target, weights and frequency. Checks every name in the options."""
    schema.require(options.nominal, "nominal=")
    schema.require(options.ordinal, "ordinal=")
    sources = {"weights": options.weights, "frequency": options.frequency, "target": target}
    return {name: role for role, each in sources.items() for name in schema.inputs(each, role)}
