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
from binsift.targets.groups import RowGroups, finder
from binsift.targets.target import Target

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
        by: A column or an expression, or a list of them. Each group of rows gets its own ranking.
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
            cannot meet its own.

    Example:
        >>> import binsift as bs
        >>> loans = bs.datasets.loans(5000)
        >>> bs.screen(loans, "defaulted").informative[0]
        'debt_ratio'
    """
    setup = Setup.of(open_table(data), target, options).with_keys("by", by)
    setup, known = _knowing(setup.with_clusters(unit, exclude, later=by is None), given)
    names, skipped = setup.chosen(columns, exclude), setup.misused(columns)
    if by is not None:
        return _screen_groups(setup.feed([*known, *names]), setup.options, names, skipped)
    fitter, outcomes = _fit(setup, known, names)
    return _screening(raise_conflicts(outcomes, setup.options), skipped, fitter.target)


def _knowing(setup: Setup, given: Names | None) -> tuple[Setup, list[str]]:
    """The setup with the roles of `given=`, and those columns."""
    known = setup.backend.select_names("given=", given) or []
    for name in known:
        if setup.roles.get(name) == "target":
            raise OptionError(f"given= names {name!r}, which is behind the target")
    if known:
        setup.options.refuse_marginal("with given=, as it goes by a column's effect alone")
    return setup.with_keys("given", known or None), known


def _fit(
    setup: Setup, known: Sequence[str], names: Sequence[str]
) -> tuple[Fitter, list[ColumnOutcome]]:
    """The rows, in any strata, and the outcome of each column."""
    setup, fitter = setup.fitter(names, known)
    options = setup.options

    def fit(rows: EncodedTable, names: Sequence[str]) -> dict[str, ColumnOutcome]:
        return {each.name: each for each in fitter.with_rows(rows).fit(names, options)}

    encoded, outcomes = fit_given(fitter, options, fit, names)
    return fitter.with_rows(encoded), list(outcomes.values())


def _screening(
    outcomes: Sequence[ColumnOutcome], skipped: dict[str, str], target: Target
) -> Screening:
    fitted, reasons = split_outcomes(outcomes)
    return Screening(
        [summarize(each, target) for each in ranked(fitted)], skipped | reasons, target
    )


def _screen_groups(
    feed: Feed, options: Options, names: Sequence[str], skipped: dict[str, str]
) -> GroupedScreening:
    found: list[RowGroups] = []
    encoded = encode(feed, options, len(names), [SideTask((), finder(feed, options), found.append)])
    keys = found[0].sorted()
    if (groups := keys.table.height) * (classes := len(encoded.target.labels)) > MAX_GROUP_CLASSES:
        raise DataError(
            f"by= makes {groups:,} groups, which for {classes:,} classes is beyond the limit of "
            f"{MAX_GROUP_CLASSES:,} for their product; group by something coarser"
        )
    parts, fitters = feed.parts.map(keys.arrange), []

    def fit(
        rows: EncodedTable, names: Sequence[str]
    ) -> dict[tuple[int | None, str], ColumnOutcome]:
        fitters.append(GroupFitter(feed, rows.over(parts), groups, options))
        return {(group, column.name): column for group, column in fitters[-1].fit(names)}

    encoded, outcomes = fit_given(Fitter(feed, encoded), options, fit, names)
    by_group: list[list[ColumnOutcome]] = [[] for _ in range(groups)]
    for (group, _), outcome in outcomes.items():
        for listed in by_group if group is None else [by_group[group]]:
            listed.append(outcome)
    screenings, refusals = [], fitters[0].refusals
    for group, (target, rows) in enumerate(
        zip(fitters[0].targets, keys.table["rows"], strict=True)
    ):
        target = replace(target, clusters=None, class_rows=(), n_dropped=rows - target.n_effective)
        reasons = dict.fromkeys(names, refusals[group]) if group in refusals else {}
        screenings.append(_screening(by_group[group], skipped | reasons, target))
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
    setup, known = _knowing(setup.with_clusters(unit, later=True), given)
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
