"""`screen` and `target_summary`: single columns against a target."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any, Unpack, overload

import polars as pl

from binsift.analyses.screening.grouped import GroupedScreening
from binsift.analyses.screening.result import Screening
from binsift.analyses.screening.summary import RegressionTargetSummary, TargetSummary, summarize
from binsift.backends.feed import Feed
from binsift.backends.registry import open_table
from binsift.binning.by_group import GroupFitter
from binsift.binning.fitted import FittedColumn, ranked
from binsift.binning.fitter import Fitter, Skipped, raising_conflicts, required, sorted_out
from binsift.binning.proxies import without_proxies
from binsift.binning.setup import Setup
from binsift.binning.stratify import stratified
from binsift.errors import DataError, OptionError
from binsift.input.forms import column_names
from binsift.input.options import Keywords, Names, Options, Source
from binsift.targets.groups import Keys, finder
from binsift.targets.target import Along, EncodedTable, Target, encode

MAX_GROUP_CLASSES = 2_000_000


@overload
def screen(
    data: Any,
    target: Source,
    columns: Names | None = None,
    exclude: Names | None = None,
    *,
    by: None = None,
    given: Names | None = None,
    unit: Source | None = None,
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
    given: Names | None = None,
    unit: Source | None = None,
    **options: Unpack[Keywords],
) -> GroupedScreening: ...


def screen(
    data: Any,
    target: Source,
    columns: Names | None = None,
    exclude: Names | None = None,
    *,
    by: Source | None = None,
    given: Names | None = None,
    unit: Source | None = None,
    **options: Unpack[Keywords],
) -> Screening | GroupedScreening:
    """Rank columns by how well their best bins explain the target.

    Args:
        data: A Polars, pandas, PyArrow or Dask frame, or a path or glob of files.
        target: A column name, or a Polars expression. The columns behind the target, the weights,
            the frequencies, `by`, `given` and `unit` are not screened.
        columns: The columns to screen, as names or Polars selectors; by default all.
        exclude: Columns to leave out.
        by: A column or an expression, or a list of them. Each group of rows gets its own ranking.
        given: Columns that are known already. Each other is scored by what it adds to them.
        unit: The columns that name the entity whose rows are not independent, or "distinct_rows".
            By default the score allows for any such unit that the table shows, which the result
            then names. False takes the rows to be independent.
        **options: See docs/api.md.

    Returns:
        The ranking, and each column's summary. A column that cannot be analysed is listed in
        `skipped` with the reason. So is one that cannot meet the constraints; without `by`, that is
        an error if it is in `per_column`, or if no column can.
    """
    setup = Setup.of(open_table(data), target, options).keyed("by", by)
    setup, known = _knowing(setup.in_units(unit, exclude, later=by is None), given)
    names, skipped = setup.chosen(columns, exclude), setup.misused(columns)
    if by is not None:
        return _screen_groups(setup.feed([*known, *names]), setup.options, names, skipped)
    fitter, outcomes = _fit(setup, known, names)
    return _screening(raising_conflicts(outcomes, setup.options), skipped, fitter.target)


def _knowing(setup: Setup, given: Names | None) -> tuple[Setup, list[str]]:
    """The setup with the roles of `given=`, and those columns."""
    known = setup.backend.named("given=", given) or []
    for name in known:
        if setup.roles.get(name) == "target":
            raise OptionError(f"given= names {name!r}, which is behind the target")
    if known:
        setup.options.refuse((), "with given=, as it goes by a column's effect alone")
    return setup.keyed("given", known or None), known


def _fit(
    setup: Setup, known: Sequence[str], names: Sequence[str]
) -> tuple[Fitter, list[FittedColumn | Skipped]]:
    """The rows, in any strata, and the outcome of each column."""
    setup, fitter = setup.fitter(names, known)
    options = setup.options

    def fit(rows: EncodedTable, names: Sequence[str]) -> dict[str, FittedColumn | Skipped]:
        return {each.name: each for each in fitter.reading(rows).fit(names, options)}

    rows = stratified(fitter, options)
    return fitter.reading(rows), [*without_proxies(fitter, options, rows, fit, names).values()]


def _screening(
    outcomes: Sequence[FittedColumn | Skipped], skipped: dict[str, str], target: Target
) -> Screening:
    fitted, reasons = sorted_out(outcomes)
    return Screening(
        [summarize(each, target) for each in ranked(fitted)], skipped | reasons, target
    )


def _screen_groups(
    feed: Feed, options: Options, names: Sequence[str], skipped: dict[str, str]
) -> GroupedScreening:
    found: list[Keys] = []
    encoded = encode(feed, options, len(names), [Along((), finder(feed, options), found.append)])
    keys = found[0].sorted()
    if (groups := keys.table.height) * (classes := len(encoded.target.labels)) > MAX_GROUP_CLASSES:
        raise DataError(
            f"by= makes {groups:,} groups, which for {classes:,} classes is beyond the limit of "
            f"{MAX_GROUP_CLASSES:,} for their product; group by something coarser"
        )
    whole, parts = Fitter(feed, encoded), feed.parts.map(keys.arrange)
    encoded = stratified(whole, options)
    fitter = GroupFitter(feed, encoded.over(parts), keys.table.height, options)

    def fit(
        rows: EncodedTable, names: Sequence[str]
    ) -> dict[tuple[int | None, str], FittedColumn | Skipped]:
        own = fitter if rows is encoded else GroupFitter(feed, rows.over(parts), groups, options)
        return {(number, each.name): each for number, each in own.fit(names)}

    outcomes: list[list[FittedColumn | Skipped]] = [[] for _ in fitter.groups]
    for (number, _), outcome in without_proxies(whole, options, encoded, fit, names).items():
        for own in outcomes if number is None else [outcomes[number]]:
            own.append(outcome)
    screenings = []
    for group, own, total in zip(fitter.groups, outcomes, keys.table["rows"], strict=True):
        target = replace(encoded.target.clipped(group.clip), units=None, sizes=())
        target = replace(target, n_effective=group.rows, n_dropped=total - group.rows)
        reasons = dict.fromkeys(names, group.task) if isinstance(group.task, str) else {}
        target = target if isinstance(group.task, str) else replace(target, measure=group.task)
        screenings.append(_screening(own, skipped | reasons, target))
    return GroupedScreening(keys.columns(), screenings, encoded.target)


def target_summary(
    data: Any,
    target: Source,
    explanatory: Hashable,
    *,
    given: Names | None = None,
    unit: Source | None = None,
    **options: Unpack[Keywords],
) -> TargetSummary | RegressionTargetSummary:
    """Bin one column, and show how the target behaves across its bins.

    Args:
        data: A Polars, pandas, PyArrow or Dask frame, or a path or glob of files.
        target: A column name, or a Polars expression.
        explanatory: The name of the column to bin.
        given, unit: As in `screen`.
        **options: See docs/api.md. `bins=` is None for the best bins, a number of equal-width
            bins, a list of cuts or of groups of levels, or `binsift.quantiles(n)`.

    Returns:
        A `TargetSummary` for classes, or a `RegressionTargetSummary` for a continuous target.
    """
    fitter, fitted = fitted_column(data, target, explanatory, given, unit, options)
    return summarize(fitted, fitter.target)


def fitted_column(
    data: Any,
    target: Source,
    explanatory: Hashable,
    given: Names | None,
    unit: Source | None,
    options: Keywords,
) -> tuple[Fitter, FittedColumn]:
    """One column's bins, and the rows that they were fitted on."""
    setup = Setup.of(open_table(data), target, options)
    setup, known = _knowing(setup.in_units(unit, later=True), given)
    parsed = setup.options
    names: Sequence[str] = column_names("explanatory", [explanatory]) or []
    setup.backend.schema.require(names, "explanatory")
    if names[0] in known:
        raise OptionError(f"column {names[0]!r} is both the explanatory one and in given=")

    # With a single column, an option that does not apply to it is a mistake.
    own = {name: getattr(parsed, name) for name in ("bins", "special", "monotonic")}
    own |= parsed.per_column.get(names[0], {})
    parsed = replace(
        parsed,
        per_column={
            **{n: parsed.per_column[n] for n in known if n in parsed.per_column},
            names[0]: own,
        },
    )

    fitter, (outcome,) = _fit(replace(setup, options=parsed), known, names)
    return fitter, required(outcome)
