"""`associations`: how strongly each column goes with each other."""

from dataclasses import replace
from typing import Any, Literal, Unpack

import numpy as np
import polars as pl

from binsift.analyses.associations.measures import measures
from binsift.analyses.associations.result import Associations
from binsift.analyses.overview.columns import MAX_PAIRED, TOP, Binned, Overview, set_up
from binsift.analyses.overview.numbers import Number
from binsift.analyses.overview.pairs import Pairs
from binsift.binning.fitted import FittedColumn
from binsift.binning.fitter import Fitter
from binsift.binning.setup import Setup
from binsift.errors import NothingToExplainError, OptionError
from binsift.input.forms import check_choice, check_width
from binsift.input.options import Names, Source, ViewKeywords
from binsift.mapping import expression
from binsift.progress import Bar, Progress

_SCORES = ("score", "delta_aic", "explained")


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

    Args:
        data: A Polars, pandas, PyArrow or Dask frame, or a path or glob of files.
        columns: The columns to pair, as names or Polars selectors; by default all.
        exclude: Columns to leave out.
        measure: "auto" is Pearson's r for two numbers, Cramér's V for two columns of levels, and
            the correlation ratio for one of each. "score" screens each column as the target.
        max_levels: Of more levels, all but the commonest are pooled.
        unit: For `measure="score"`, as in `screen`.
        top: How many pairs the repr shows.
        **options: See docs/views.md.

    Returns:
        The matrix, the measure in each cell, and the pairs in order of strength.
    """
    check_choice("measure", measure, ("auto", "score"))
    if unit is not None and measure != "score":
        raise OptionError("unit= applies to evidence, so it needs measure='score'")
    setup = set_up(data, options, top)
    setup = setup if unit is None else setup.with_clusters(unit, exclude)
    check_width("associations", names := setup.chosen(columns, exclude), MAX_PAIRED)
    overview = Overview.of(setup, names, setup.misused(columns), None, max_levels)
    names, rows = overview.require(2, "associations").names, overview.rows
    if measure == "score":
        return _scores(setup, overview, top, exclude)
    values, shared, chance = measures(Pairs.of(overview), names, rows)
    is_number = [isinstance(each, Number) for each in overview.columns]
    matrices = {"value": values, "n": shared, "chance": chance}
    return Associations(names, is_number, matrices, rows, overview.skipped, top)


def _scores(setup: Setup, overview: Overview, top: int, exclude: Names | None) -> Associations:
    """A screening for each column. They share the converted columns, and one progress bar."""
    names, whole, skipped = overview.names, overview.fitter.feed, {**overview.skipped}
    places, found = (
        {n: p for p, n in enumerate(names)},
        np.full((3, len(names), len(names)), np.nan),
    )
    with Bar(whole.progress, len(names), "target") as bar:
        for place, column in enumerate(overview.columns):
            source, others = _as_target(column), names[:place] + names[place + 1 :]
            is_binned = isinstance(column, Binned)
            aimed = setup.with_roles({"target": source})
            aimed = aimed.with_clusters(None, exclude) if setup.options.infer_clusters else aimed
            options = replace(aimed.options, task="classification" if is_binned else None)
            feed = aimed.feed(others)
            feed = replace(feed, columns=whole.columns, progress=Progress(show=False))
            try:
                for each in Fitter.of(feed, options, others).fit(others, options):
                    if isinstance(each, FittedColumn):
                        found[:, places[each.name], place] = [
                            getattr(each.fit, name) for name in _SCORES
                        ]
            except NothingToExplainError:
                skipped[column.name] = "it is no target, as it has at most one finite value"
            bar.reach(place + 1)
    return Associations(
        names, None, dict(zip(_SCORES, found, strict=True)), overview.rows, skipped, top
    )


def _as_target(column: Binned | Number) -> Source:
    """The column itself, or what stands for it where `screen` would refuse it."""
    values = expression.column(column.name)
    if isinstance(column, Binned):
        if not column.is_pooled and column.fitted.mapping.size > 1:
            return column.name
        numbers = expression.bin_numbers(column.name, column.fitted.mapping, None)
        return pl.when(numbers < column.values).then(numbers).alias(f"{column.name} as a target")
    if codes := column.survey.sentinels:
        least, most = column.survey.range or (0, 0)
        values = pl.when(values.to_physical().is_between(least, most)).then(values)
    if column.offset or column.like.dtype.is_temporal():
        values = (values.to_physical().cast(pl.Int128) - column.offset).cast(pl.Float64)
    elif column.has_infinities:
        values = pl.when(values.is_finite()).then(values)
    elif not codes:
        return column.name
    # Under its own name, nominal= and ordinal= would apply to it.
    return values.alias(f"{column.name} as a target")
