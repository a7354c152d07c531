"""`associations`: how strongly each column goes with each other."""

from dataclasses import replace
from typing import Any, Literal, Unpack

import numpy as np
import polars as pl

from binsift.analyses.associations.result import Associations
from binsift.analyses.overview.columns import TOP, Binned, Overview, open_view
from binsift.analyses.overview.numbers import Number
from binsift.analyses.overview.pairs import MAX_PAIRED, sum_pairs
from binsift.binning.fitter import Fitter, split_outcomes
from binsift.binning.setup import Setup
from binsift.errors import NothingToExplainError, OptionError
from binsift.input.docstrings import documented
from binsift.input.forms import check_choice, check_width
from binsift.input.options import Names, Source, ViewKeywords
from binsift.mapping import expression
from binsift.progress import Bar, Progress

# The attributes of a fit that `measure="score"` reports.
_SCORES = ("score", "delta_aic", "explained")


@documented(ViewKeywords)
def associations(
    data: Any,
    columns: Names | None = None,
    exclude: Names | None = None,
    *,
    measure: Literal["auto", "score"] = "auto",
    max_levels: int | None = None,
    unit: Source | None = None,
    top: int = TOP,
    **options: Unpack[ViewKeywords],
) -> Associations:
    """Measure how strongly each column goes with each other.

    Times count as numbers, and Booleans and ordered levels as levels. Constants and identifiers
    are skipped.

    Args:
        {data columns exclude}
        measure: "auto" is Pearson's r for two numbers, Cramér's V for two columns of levels, and
            the correlation ratio (eta) for one of each, on the rows where both have a finite value.
            "score" takes each column as the target in turn, and screens all others for it.
        {max_levels unit}
        top: How many pairs the repr shows, and how many columns `plot` draws.
        {**options}

    Returns:
        An `Associations`, with the `matrix` and the `pairs` in order of strength.

    Raises:
        ColumnNotFoundError: A name is not a column.
        DataError: The table has no rows, or fewer than two columns that vary.
        OptionError: An option's value is not allowed; `unit` comes without `measure="score"`; or
            there are more than 5,000 columns, or for "auto" 20,000 levels and numbers in all.

    Example:
        >>> import binsift as bs
        >>> loans = bs.datasets.loans(2000)
        >>> pairs = bs.associations(loans, ["debt_ratio", "age", "defaulted"]).pairs
        >>> pairs["feature_a", "feature_b", "measure"].row(0)
        ('debt_ratio', 'defaulted', 'eta')
    """
    check_choice("measure", measure, ("auto", "score"))
    if unit is not None and measure != "score":
        raise OptionError("unit= applies to evidence, so it needs measure='score'")
    setup = open_view(data, options, top)
    setup = setup if unit is None else setup.with_clusters(unit, exclude)
    check_width("associations", names := setup.columns_to_fit(columns, exclude), MAX_PAIRED)
    overview = Overview.of(setup, names, setup.role_conflicts(columns), None, max_levels)
    overview.require(2, "associations")
    if measure == "score":
        return _screen_each(setup, overview, top, exclude)
    is_number = [isinstance(column, Number) for column in overview.columns]
    measured = sum_pairs(overview).associations(is_number)
    matrices = {"value": measured.values, "n": measured.rows, "chance": measured.chance}
    return Associations(overview.names, is_number, matrices, overview.n_rows, overview.skipped, top)


def _screen_each(setup: Setup, overview: Overview, top: int, exclude: Names | None) -> Associations:
    """Screen the other columns for each. All share the converted columns and one progress bar."""
    names, shared_feed, skipped = overview.names, overview.fitter.feed, {**overview.skipped}
    positions = {name: position for position, name in enumerate(names)}
    matrices = {name: np.full((len(names), len(names)), np.nan) for name in _SCORES}
    with Bar(shared_feed.progress, len(names), "target") as bar:
        for position, column in enumerate(overview.columns):
            others = names[:position] + names[position + 1 :]
            with_target = setup.with_roles({"target": _as_target(column)})
            if setup.options.infer_clusters:
                with_target = with_target.with_clusters(None, exclude)
            is_binned = isinstance(column, Binned)
            options = replace(with_target.options, task="classification" if is_binned else None)
            feed = with_target.feed(others)
            feed = replace(feed, columns=shared_feed.columns, progress=Progress(show=False))
            try:
                fits, _ = split_outcomes(Fitter.of(feed, options, others).fit(others, options))
            except NothingToExplainError:
                fits = []
                skipped[column.name] = "it is no target, as it has at most one finite value"
            for fitted in fits:
                for name, matrix in matrices.items():
                    matrix[positions[fitted.name], position] = getattr(fitted.fit, name)
            bar.reach(position + 1)
    return Associations(names, None, matrices, overview.n_rows, skipped, top)


def _as_target(column: Binned | Number) -> Source:
    """Return the name of `column`, or a stand-in for it if `screen` would refuse it as a target."""
    # Under the column's name, nominal= and ordinal= would apply to the stand-in.
    alias = f"{column.name} as a target"
    if isinstance(column, Binned):
        if not column.is_pooled and column.fitted.mapping.size > 1:
            return column.name
        bins = expression.bin_numbers(column.name, column.fitted.mapping, None)
        return pl.when(bins < column.values).then(bins).alias(alias)
    values = expression.column(column.name)
    if sentinels := column.survey.sentinels:
        least, most = column.survey.range or (0, 0)
        values = pl.when(values.to_physical().is_between(least, most)).then(values)
    if column.offset or column.template.dtype.is_temporal():
        values = (values.to_physical().cast(pl.Int128) - column.offset).cast(pl.Float64)
    elif column.finite is not None:
        values = pl.when(values.is_finite()).then(values)
    elif not sentinels:
        return column.name
    return values.alias(alias)
