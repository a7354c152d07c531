"""`segments`: groups of similar rows, by k-modes."""

from typing import Any, Unpack

import polars as pl

from binsift import _core
from binsift.analyses.overview.columns import MAX_QUANTILES, TOP, Overview, as_matrix, set_up
from binsift.analyses.segments.result import Segments
from binsift.binning import byte_matrix
from binsift.errors import DataError, UnsupportedTypeError
from binsift.input.forms import check_integer, check_width
from binsift.input.options import Names, Source, ViewKeywords
from binsift.input.schema import is_name

MAX_RESTARTS = 10_000
# The core counts a row's matches in two bytes.
MAX_COLUMNS = 65_535


def segments(
    data: Any,
    k: int = 5,
    *,
    columns: Names | None = None,
    exclude: Names | None = None,
    where: Source | None = None,
    quantiles: int = 5,
    restarts: int = 10,
    seed: int = 0,
    max_levels: int | None = None,
    top: int = TOP,
    **options: Unpack[ViewKeywords],
) -> Segments:
    """Group similar rows by k-modes, and profile each group by its commonest values.

    Args:
        data: A Polars, pandas, PyArrow or Dask frame, or a path or glob of files.
        k: The number of segments.
        columns: The columns to go by, as names or Polars selectors; by default all.
        exclude: Columns to leave out.
        where: A Boolean expression or column. Only its rows are grouped, by the other columns.
        quantiles: About how many bins of equal frequency a number is cut into.
        restarts: How many starts to take the best of.
        seed: Where the starts are drawn from.
        max_levels: Of more levels, all but the commonest are pooled.
        top: How many columns the repr shows.
        **options: See docs/views.md.

    Returns:
        The profile, the sizes and the quality of the segments, which can assign other rows.
    """
    check_integer("k", k, 1, _core.MAX_SEGMENTS)
    check_integer("quantiles", quantiles, 2, MAX_QUANTILES)
    check_integer("restarts", restarts, 1, MAX_RESTARTS)
    check_integer("seed", seed, 0)
    setup = set_up(data, options, top).with_roles({} if where is None else {"where=": where})
    check_width("segments", names := setup.chosen(columns, exclude), MAX_COLUMNS)
    used = [name for name, role in setup.roles.items() if role == "where="]
    skipped = setup.misused(columns) | setup.misused(used)
    overview = Overview.of(setup, names, skipped, quantiles, max_levels).require(1, "segments")
    if where is not None and (dtype := overview.fitter.feed.roles["where="].dtype) != pl.Boolean:
        raise UnsupportedTypeError(
            f"where= must be True or False in each row, not {dtype}; compare it with a value"
        )
    binned = overview.binned
    codes, shared = byte_matrix.collect(overview.fitter, [c.fitted for c in binned], "where=")
    if not len(codes[0]):
        raise DataError("where= holds in no row, which leaves none to profile")
    matrix = as_matrix(binned, codes, len(codes[0]), shared.get("frequency"))
    found = _core.Segments(matrix, int(k), int(restarts), int(seed), setup.options.n_jobs)
    if (filled := found.counts.any(1).sum()) < k:
        raise DataError(
            f"the rows differ too little in their bins for {k} segments; try k={filled}"
        )
    is_told = is_name(where) or isinstance(where, pl.Expr)
    group = None if where is None else str(where) if is_told else "the rows given"
    return Segments(binned, found, group, overview.skipped, top, options.get("n_jobs"))
