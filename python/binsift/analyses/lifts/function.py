"""`lifts`: the levels of two columns that occur together more often than by chance."""

from typing import Any, Literal, Unpack

from binsift.analyses.lifts import significance
from binsift.analyses.lifts.result import Lifts
from binsift.analyses.overview.columns import MAX_PAIRED, MAX_QUANTILES, TOP, Overview, set_up
from binsift.analyses.overview.pairs import Pairs
from binsift.input.forms import check_choice, check_integer, check_number, check_width
from binsift.input.options import Names, ViewKeywords
from binsift.optional import needs


def lifts(
    data: Any,
    columns: Names | None = None,
    exclude: Names | None = None,
    *,
    min_lift: float = 1.2,
    min_count: int = 10,
    max_p: float = 0.05,
    correction: Literal["bonferroni", "none"] = "bonferroni",
    quantiles: int = 5,
    max_levels: int | None = None,
    top: int = TOP,
    **options: Unpack[ViewKeywords],
) -> Lifts:
    """List the pairs of levels, from two columns, that occur together more often than by chance.

    Args:
        data: A Polars, pandas, PyArrow or Dask frame, or a path or glob of files.
        columns: The columns to pair, as names or Polars selectors; by default all.
        exclude: Columns to leave out.
        min_lift: The least ratio of a pair's count to what independence would give.
        min_count: The fewest rows with both levels.
        max_p: The greatest p-value, after the correction.
        correction: How p-values allow for the number of pairs.
        quantiles: About how many bins of equal frequency a number is cut into.
        max_levels: Of more levels, all but the commonest are pooled.
        top: How many pairs the repr shows.
        **options: See docs/views.md.

    Returns:
        The pairs, the greatest lift first.
    """
    check_number("min_lift", min_lift, 0)
    check_integer("min_count", min_count, 0)
    check_number("max_p", max_p, 0, 1, above=True)
    check_choice("correction", correction, ("bonferroni", "none"))
    check_integer("quantiles", quantiles, 2, MAX_QUANTILES)
    stats, setup = needs("scipy.stats", "lifts"), set_up(data, options, top)
    check_width("lifts", names := setup.chosen(columns, exclude), MAX_PAIRED)
    overview = Overview.of(setup, names, setup.misused(columns), quantiles, max_levels)
    pairs = Pairs.of(overview.require(2, "lifts"))
    limits = significance.Limits(min_lift, min_count, max_p, correction != "none")
    found = significance.lifts(pairs, overview.rows, limits, stats)
    return Lifts(pairs, found, overview.rows, overview.skipped, top)
