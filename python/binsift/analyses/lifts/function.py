"""`lifts`: the levels of two columns that occur together more often than by chance."""

from typing import Any, Literal, Unpack

from binsift.analyses.lifts.result import Lifts
from binsift.analyses.overview.columns import MAX_QUANTILES, TOP, Overview, open_view
from binsift.analyses.overview.pairs import MAX_PAIRED, sum_pairs
from binsift.input.docstrings import documented
from binsift.input.forms import check_choice, check_integer, check_number, check_width
from binsift.input.options import Names, ViewKeywords


@documented(ViewKeywords)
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

    A pair's lift is its count over what independence would give. `(missing)` is a level, but is not
    paired with another `(missing)`. Constants and identifiers are skipped.

    Args:
        {data columns exclude}
        min_lift: The least lift that a pair must have.
        min_count: The fewest rows that must have both levels.
        max_p: The greatest p-value of Fisher's one-sided exact test, after the correction.
        correction: "bonferroni" multiplies each p-value by the number of pairs; "none" does not.
        quantiles: About how many bins of equal frequency a number is cut into, from 2 to 100.
        {max_levels}
        top: How many pairs the repr, `highlights` and `plot` show.
        {**options}

    Returns:
        A `Lifts`, whose `table` has the pairs, the greatest lift first.

    Raises:
        ColumnNotFoundError: A name is not a column.
        DataError: The table has no rows, or fewer than two columns that vary.
        OptionError: An option's value is not allowed, or there are more than 5,000 columns or
            20,000 levels and bins in all.

    Example:
        >>> import binsift as bs
        >>> import polars as pl
        >>> days = pl.DataFrame({"sky": ["wet", "dry", "dry", "dry"] * 20})
        >>> days = days.with_columns(umbrella=pl.col("sky") == "wet")
        >>> bs.lifts(days).table["level_a", "level_b", "count", "lift"].row(0)
        ('wet', 'true', 20, 4.0)
    """
    check_number("min_lift", min_lift, 0)
    check_integer("min_count", min_count, 0)
    check_number("max_p", max_p, 0, 1, above=True)
    check_choice("correction", correction, ("bonferroni", "none"))
    check_integer("quantiles", quantiles, 2, MAX_QUANTILES)
    setup = open_view(data, options, top)
    check_width("lifts", names := setup.columns_to_fit(columns, exclude), MAX_PAIRED)
    overview = Overview.of(setup, names, setup.role_conflicts(columns), quantiles, max_levels)
    sums = sum_pairs(overview.require(2, "lifts"))
    corrected, threads = correction == "bonferroni", setup.options.n_jobs
    pairs = sums.lifts(min_lift, min_count, max_p, corrected=corrected, threads=threads)
    return Lifts(overview, pairs, top)
