"""`screen` and `target_summary`: single columns against a target."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack, overload

import polars as pl

from binsift.engine.fitted import Fitted, ranked
from binsift.engine.fitting import Fitter, Skipped
from binsift.engine.groups import GroupFitter
from binsift.engine.keys import Keys
from binsift.engine.request import as_asked
from binsift.engine.setup import Setup, spelled_out
from binsift.engine.target import Along, Target, encode
from binsift.errors import ConstraintError, OptionError
from binsift.input.forms import column_names
from binsift.input.options import Keywords, Names, Source
from binsift.input.schema import Schema
from binsift.results.grouped import GroupedScreening
from binsift.results.screening import Screening
from binsift.results.summary import RegressionTargetSummary, TargetSummary, summarize


@overload
def screen(
    data: Any,
    target: Source,
    columns: Names | None = None,
    exclude: Names | None = None,
    *,
    by: None = None,
    **options: Unpack[Keywords],
) -> Screening: ...


@overload
def screen(
    data: Any,
    target: Source,
    columns: Names | None = None,
    exclude: Names | None = None,
    *,
    by: str | int | pl.Expr | Iterable[Any],
    **options: Unpack[Keywords],
) -> GroupedScreening: ...


def screen(
    data: Any,
    target: Source,
    columns: Names | None = None,
    exclude: Names | None = None,
    *,
    by: Source | None = None,
    **options: Unpack[Keywords],
) -> Screening | GroupedScreening:
    """Rank columns by how well their best bins explain the target.

    Args:
        data: A Polars, pandas, PyArrow or Dask frame, or a path or glob of files.
        target: A column name, or a Polars expression. The columns behind the target, the weights,
            the frequencies and `by` are not screened.
        columns: The columns to screen, as names or Polars selectors; by default all.
        exclude: Columns to leave out.
        by: A column or an expression, or a list of them. Each group of rows gets its own ranking.
        **options: See docs/api.md.

    Returns:
        The ranking, and each column's summary. A column that cannot be analysed is listed in
        `skipped` with the reason. So is one that cannot meet the constraints; without `by`, that is
        an error if it is in `per_column`, or if no column can.
    """
    setup = Setup.of(data, Schema(data), target, options)
    keys = {} if by is None else _keys(setup, by)
    setup = setup.having(keys)
    names, roles = setup.chosen(columns, exclude), setup.roles
    skipped = {
        name: f"it is used as {roles[name]}" for name in spelled_out(columns) if name in roles
    }
    if keys:
        return _screen_groups(setup, list(keys), names, skipped)

    fitter = Fitter(setup.feed(names), setup.options, names)
    outcomes = list(fitter.fit(names, setup.options))
    is_any = any(isinstance(outcome, Fitted) for outcome in outcomes)
    for name, _, error in (each for each in outcomes if isinstance(each, Skipped)):
        if isinstance(error, ConstraintError) and (not is_any or name in setup.options.per_column):
            raise error
    return _screening(outcomes, skipped, fitter.target)


def _screening(
    outcomes: Sequence[Fitted | Skipped], skipped: dict[str, str], target: Target
) -> Screening:
    fitted = ranked([each for each in outcomes if isinstance(each, Fitted)])
    reasons = {each.name: each.reason for each in outcomes if isinstance(each, Skipped)}
    return Screening([summarize(each, target) for each in fitted], skipped | reasons, target)


def _keys(setup: Setup, by: Any) -> dict[str, Source]:
    """A role for each column of `by`."""
    sources: list[Source] = []
    for each in by if isinstance(by, list | tuple) else [by]:
        is_selector = isinstance(each, pl.Expr) and each.meta.is_column_selection()
        sources += (setup.dataset.named("by=", each) or ()) if is_selector else [each]
    if not sources:
        raise OptionError("by= names no column")
    if len(sources) == 1:
        return {"by=": sources[0]}
    return {f"by[{place}]": source for place, source in enumerate(sources)}


def _screen_groups(
    setup: Setup, roles: Sequence[str], names: Sequence[str], skipped: dict[str, str]
) -> GroupedScreening:
    feed, options = setup.feed(names), setup.options
    find = partial(Keys.of, by={role: as_asked(feed.roles[role], options) for role in roles})
    encoded = encode(feed, options, len(names), Along((), find))
    keys: Keys = encoded.along.sorted()
    fitter = GroupFitter(feed, feed.parts.map(keys.arrange), keys.table.height, encoded, options)
    outcomes: list[list[Fitted | Skipped]] = [[] for _ in fitter.groups]
    for number, outcome in fitter.fit(names):
        for own in outcomes if number is None else [outcomes[number]]:
            own.append(outcome)
    screenings = []
    for (rows, task), own, total in zip(fitter.groups, outcomes, keys.table["rows"], strict=True):
        target = replace(encoded.target, n_effective=rows, n_dropped=total - rows)
        reasons = dict.fromkeys(names, task) if isinstance(task, str) else {}
        screenings.append(_screening(own, skipped | reasons, target))
    return GroupedScreening(keys.columns(), screenings, encoded.target)


def target_summary(
    data: Any, target: Source, explanatory: Hashable, **options: Unpack[Keywords]
) -> TargetSummary | RegressionTargetSummary:
    """Bin one column, and show how the target behaves across its bins.

    Args:
        data: A Polars, pandas, PyArrow or Dask frame, or a path or glob of files.
        target: A column name, or a Polars expression.
        explanatory: The name of the column to bin.
        **options: See docs/api.md. `bins=` is None for the best bins, a number of equal-width
            bins, a list of cuts or of groups of levels, or `binsift.quantiles(n)`.

    Returns:
        A `TargetSummary` for classes, or a `RegressionTargetSummary` for a continuous target.
    """
    setup = Setup.of(data, schema := Schema(data), target, options)
    parsed = setup.options
    names: Sequence[str] = column_names("explanatory", [explanatory]) or []
    schema.require(names, "explanatory")

    # With a single column, an option that does not apply to it is a mistake.
    own = {name: getattr(parsed, name) for name in ("bins", "special", "monotonic")}
    parsed = replace(parsed, per_column={names[0]: own | dict(parsed.per_column.get(names[0], {}))})

    fitter = Fitter(setup.feed(names), parsed, names)
    (outcome,) = fitter.fit(names, parsed)
    if isinstance(outcome, Skipped):
        raise outcome.error
    return summarize(outcome, fitter.target)
