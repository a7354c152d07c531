"""`segments`: groups of similar rows, by k-modes."""

from typing import Any, Unpack

import polars as pl

from binsift import _core
from binsift.analyses.overview.columns import (
    MAX_QUANTILES,
    TOP,
    Overview,
    byte_matrix_of,
    open_view,
)
from binsift.analyses.segments.result import Segments
from binsift.binning import byte_matrix
from binsift.errors import DataError, UnsupportedTypeError
from binsift.input.docstrings import documented
from binsift.input.forms import check_integer, check_width
from binsift.input.options import Names, Source, ViewKeywords
from binsift.input.schema import is_name

MAX_RESTARTS = 10_000
# The core counts a row's matches in two bytes.
MAX_COLUMNS = 65_535


@documented(ViewKeywords)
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
        {data}
        k: The number of segments, at most 64.
        {columns exclude}
        where: A Boolean expression or column. Only its rows are grouped, in the bins of the whole
            table, and the columns that it reads are left out. None groups all rows.
        quantiles: About how many bins of equal frequency a number is cut into, from 2 to 100.
        restarts: How many random starts to take the best of.
        seed: The seed of the starts.
        {max_levels}
        top: How many columns the repr shows.
        {**options}

    Returns:
        A `Segments`, with the `profile`, the `sizes` and the quality of the segments. Its
        `predict` assigns other rows. Constants and identifiers are listed in its `skipped`.

    Raises:
        ColumnNotFoundError: A name is not a column.
        DataError: No column varies, `where` holds in no row, or the rows differ too little for `k`.
        OptionError: An option's value is not allowed.
        UnsupportedTypeError: `where` is not Boolean.

    Example:
        >>> import binsift as bs
        >>> import polars as pl
        >>> rows = [("cat", "flat")] * 40 + [("dog", "farm")] * 20
        >>> pets = pl.DataFrame(rows, ["pet", "home"], orient="row")
        >>> bs.segments(pets, k=2).profile.rows()
        [('pet', 2, 'cat', 'dog'), ('home', 2, 'flat', 'farm')]
    """
    check_integer("k", k, 1, _core.MAX_SEGMENTS)
    check_integer("quantiles", quantiles, 2, MAX_QUANTILES)
    check_integer("restarts", restarts, 1, MAX_RESTARTS)
    check_integer("seed", seed, 0)
    setup = open_view(data, options, top).with_roles({} if where is None else {"where=": where})
    names = setup.columns_to_fit(columns, exclude)
    check_width("segments", names, MAX_COLUMNS)
    in_where = [name for name, role in setup.roles.items() if role == "where="]
    skipped = setup.role_conflicts(columns) | setup.role_conflicts(in_where)
    overview = Overview.of(setup, names, skipped, quantiles, max_levels).require(1, "segments")
    if where is not None and (dtype := overview.fitter.feed.roles["where="].dtype) != pl.Boolean:
        raise UnsupportedTypeError(
            f"where= must be True or False in each row, not {dtype}; compare it with a value"
        )
    binned = overview.binned
    codes, roles = byte_matrix.collect(overview.fitter, [c.fitted for c in binned], "where=")
    if not len(codes[0]):
        raise DataError("where= holds in no row, which leaves none to profile")
    matrix = byte_matrix_of(binned, codes, len(codes[0]), roles.get("frequency"))
    k_modes = _core.Segments(matrix, int(k), int(restarts), int(seed), setup.options.n_jobs)
    if (most := k_modes.counts.any(1).sum()) < k:
        raise DataError(f"the rows differ too little in their bins for {k} segments; try k={most}")
    has_text = is_name(where) or isinstance(where, pl.Expr)
    condition = None if where is None else (str(where) if has_text else "the rows given")
    return Segments(binned, k_modes, condition, overview.skipped, top, options.get("n_jobs"))
