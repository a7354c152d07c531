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
from binsift.binning.fitter import ColumnOutcome, Fitter, raise_conflicts, required, split_outcomes
from binsift.binning.proxies import fit_given
from binsift.binning.setup import Setup
from binsift.errors import DataError, OptionError
from binsift.input.docstrings import documented
from binsift.input.forms import column_names
from binsift.input.options import Keywords, Names, Options, Source
from binsift.targets.encoded import EncodedTable, SideTask, encode
from binsift.targets.groups import RowGroups, group_finder
from binsift.targets.target import Target

# The most groups times classes.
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


@documented(Keywords)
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

    The columns behind the target, the weights, the frequencies, `by`, `given` and `unit` are not
    screened.

    Args:
        {data target columns exclude}
        by: A column or an expression, or a list of them. Each group of rows gets a separate
            ranking. None ranks on all rows.
        {given unit}
        {**options}

    Returns:
        A `Screening`, or with `by` a `GroupedScreening`. A column that cannot be analysed, or
        cannot meet the constraints, is listed in its `skipped` with the reason.

    Raises:
        ColumnNotFoundError: A name is not a column.
        DataError: The table has no rows, the target is constant, or a weight is negative.
        OptionError: An option's value is not allowed, or does not suit the target.
        ConstraintError: Without `by`, no column can meet the constraints, or one in `per_column`
            cannot meet those that are set for it.

    Example:
        >>> import binsift as bs
        >>> loans = bs.datasets.loans(5000)
        >>> bs.screen(loans, "defaulted").informative[0]
        'debt_ratio'
    """
    setup = Setup.of(open_table(data), target, options).with_keys("by", by)
    setup, given_names = _with_given(setup.with_clusters(unit, exclude, defer=by is None), given)
    names, skipped = setup.columns_to_fit(columns, exclude), setup.role_conflicts(columns)
    if by is not None:
        return _screen_groups(setup.feed([*given_names, *names]), setup.options, names, skipped)
    fitter, outcomes = _fit(setup, given_names, names)
    return _screening(raise_conflicts(outcomes, setup.options), skipped, fitter.target)


def _with_given(setup: Setup, given: Names | None) -> tuple[Setup, list[str]]:
    """Return `setup` with the roles of `given=`, and the names of those columns."""
    names = setup.backend.select_names("given=", given) or []
    for name in names:
        if setup.roles.get(name) == "target":
            raise OptionError(f"given= names {name!r}, which is behind the target")
    if names:
        setup.options.refuse_marginal("with given=, as it goes by a column's effect alone")
    return setup.with_keys("given", names or None), names


def _fit(
    setup: Setup, given_names: Sequence[str], names: Sequence[str]
) -> tuple[Fitter, list[ColumnOutcome]]:
    """Return a fitter for the rows in any strata, and the outcome of each column."""
    setup, fitter = setup.fitter(names, given_names)

    def fit(rows: EncodedTable, names: Sequence[str]) -> dict[str, ColumnOutcome]:
        return {column.name: column for column in fitter.with_rows(rows).fit(names, setup.options)}

    encoded, outcomes = fit_given(fitter, setup.options, fit, names)
    return fitter.with_rows(encoded), list(outcomes.values())


def _screening(
    outcomes: Sequence[ColumnOutcome], skipped: dict[str, str], target: Target
) -> Screening:
    fitted, reasons = split_outcomes(outcomes)
    summaries = [summarize(column, target) for column in ranked(fitted)]
    return Screening(summaries, skipped | reasons, target)


def _screen_groups(
    feed: Feed, options: Options, names: Sequence[str], skipped: dict[str, str]
) -> GroupedScreening:
    """Screen the columns `names` within each group of the feed's `by=`."""
    # The groups are found in the target's first pass.
    received: list[RowGroups] = []
    side_task = SideTask((), group_finder(feed, options), received.append)
    encoded = encode(feed, options, len(names), [side_task])
    groups = received[0].sorted()
    n_groups, n_classes = groups.table.height, len(encoded.target.labels)
    if n_groups * n_classes > MAX_GROUP_CLASSES:
        raise DataError(
            f"by= makes {n_groups:,} groups, which for {n_classes:,} classes is beyond the limit "
            f"of {MAX_GROUP_CLASSES:,} for their product; group by something coarser"
        )
    # `fit` runs first for all columns, and again for any that may be proxies of a given one.
    parts, fitters = feed.parts.map(groups.arrange), []

    def fit(rows: EncodedTable, names: Sequence[str]) -> dict[tuple[Any, str], ColumnOutcome]:
        fitters.append(GroupFitter(feed, rows.over(parts), n_groups, options))
        return {(group, column.name): column for group, column in fitters[-1].fit(names)}

    encoded, outcomes = fit_given(Fitter(feed, encoded), options, fit, names)
    by_group: list[list[ColumnOutcome]] = [[] for _ in range(n_groups)]
    for (group, _), outcome in outcomes.items():
        # An outcome without a group is that of a column which no group can analyse.
        for number in range(n_groups) if group is None else [group]:
            by_group[number].append(outcome)
    screenings, targets, refusals = [], fitters[0].targets, fitters[0].refusals
    for group, (target, rows) in enumerate(zip(targets, groups.table["rows"], strict=True)):
        target = replace(target, clusters=None, class_rows=(), n_dropped=rows - target.n_effective)
        reasons = dict.fromkeys(names, refusals[group]) if group in refusals else {}
        screenings.append(_screening(by_group[group], skipped | reasons, target))
    return GroupedScreening(groups.key_columns(), screenings, encoded.target)


@documented(Keywords)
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
        {data target}
        explanatory: The name of the column to bin.
        {given unit}
        {**options}

    Returns:
        A `TargetSummary` for classes, or a `RegressionTargetSummary` for a continuous target.

    Raises:
        ColumnNotFoundError: A name is not a column.
        UnsupportedTypeError: The column is of a type that cannot be binned, such as a list.
        DataError: The table has no rows, the target is constant, or a weight is negative.
        OptionError: An option's value is not allowed, or does not suit the column or the target.
        ConstraintError: No bins can meet the constraints.

    Example:
        >>> import binsift as bs
        >>> loans = bs.datasets.loans(2000)
        >>> summary = bs.target_summary(loans, "defaulted", "age", bins=[30, 65])
        >>> summary.table["bin", "count"].rows()
        [('(-inf, 30]', 421), ('(30, 65]', 1141), ('(65, inf)', 438)]
        >>> summary.table["event_rate"].round(2).to_list()
        [0.17, 0.12, 0.19]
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
    """Fit the column of `target_summary`, and return the fitter of its rows and its bins."""
    setup = Setup.of(open_table(data), target, options)
    setup, given_names = _with_given(setup.with_clusters(unit, defer=True), given)
    (name,) = column_names("explanatory", [explanatory]) or []
    setup.backend.schema.require([name], "explanatory")
    if name in given_names:
        raise OptionError(f"column {name!r} is both the explanatory one and in given=")

    # With a single column, an option that does not suit it is a mistake, as it is in `per_column`.
    shared = setup.options
    per_column = {n: shared.per_column[n] for n in given_names if n in shared.per_column}
    strict = {option: getattr(shared, option) for option in ("bins", "special", "monotonic")}
    per_column[name] = {**strict, **shared.per_column.get(name, {})}
    setup = replace(setup, options=replace(shared, per_column=per_column))
    fitter, (outcome,) = _fit(setup, given_names, [name])
    return fitter, required(outcome)
