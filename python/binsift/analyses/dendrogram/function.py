"""`dendrogram`: the levels and numbers that carry a table's main structure, as a tree."""

from typing import Any, Unpack

import numpy as np
import polars as pl

from binsift.analyses.dendrogram.result import Dendrogram
from binsift.analyses.overview.columns import TOP, Overview, open_view
from binsift.analyses.overview.pairs import MAX_PAIRED, sum_pairs
from binsift.analyses.overview.result import item_table
from binsift.errors import nothing_left
from binsift.input.docstrings import documented
from binsift.input.forms import check_integer, check_width
from binsift.input.options import Names, ViewKeywords
from binsift.ndarrays import Floats, largest_positions
from binsift.optional import needs
from binsift.results.result import unused_name

# Putting the leaves in their best order takes time in the cube of their number.
_MAX_LEAVES = 1000
# The correlations of this many items take 0.5 GB.
_MAX_ITEMS = 8000
# A column with pooled levels has at most this many items, each with this share of the rows.
_MAX_POOLED_ITEMS, _MIN_SHARE = 5, 0.01
_COMPONENTS = 4
# With more items, an iterative method finds the first components far sooner.
_FEW_ITEMS = 500


@documented(ViewKeywords)
def dendrogram(
    data: Any,
    columns: Names | None = None,
    exclude: Names | None = None,
    *,
    top: int = TOP,
    max_levels: int | None = None,
    **options: Unpack[ViewKeywords],
) -> Dendrogram:
    """Cluster the levels and numbers that weigh most in the first four principal components.

    An item is a column of numbers, or one level of a column. Items are joined by average linkage on
    1 - correlation, and a missing value counts as the mean. A column with pooled levels has at most
    five items, each with 1% of the rows or more. Constants and identifiers are skipped.

    Args:
        {data columns exclude}
        top: The most items in the tree, from 2 to 1,000.
        {max_levels}
        {**options}

    Returns:
        A `Dendrogram`, with the `items` in the order of the tree and their `linkage`.

    Raises:
        ColumnNotFoundError: A name is not a column.
        DataError: The table has no rows, or fewer than two items that vary.
        MissingExtraError: SciPy is not installed.
        OptionError: An option's value is not allowed, or there are more than 5,000 columns or 8,000
            levels and numbers in all.

    Example:
        >>> import binsift as bs
        >>> tree = bs.dendrogram(bs.datasets.loans(2000), ["debt_ratio", "defaulted"])
        >>> sorted(tree.labels)
        ['debt_ratio', 'defaulted = false', 'defaulted = true']
    """
    check_integer("top", top, 2, _MAX_LEAVES)
    hierarchy = needs("scipy.cluster.hierarchy", "dendrogram")
    setup = open_view(data, options, top)
    check_width("dendrogram", names := setup.columns_to_fit(columns, exclude), MAX_PAIRED)
    overview = Overview.of(setup, names, setup.role_conflicts(columns), None, max_levels)
    items, correlations, skipped = _correlate(overview.require(1, "dendrogram"))
    loadings = _loadings(correlations)
    # Rounding keeps the tree free of the order in which sums were taken.
    chosen = largest_positions(loadings.round(9), top)
    distances = (1 - correlations[np.ix_(chosen, chosen)]).round(11)
    condensed = distances[np.triu_indices(len(chosen), 1)]
    linkage = hierarchy.linkage(condensed, "average", optimal_ordering=True)
    # Number the leaves in the order of the tree. The joins keep their numbers.
    order = hierarchy.leaves_list(linkage)
    renumbered = np.concatenate([np.argsort(order), np.arange(len(order), 2 * len(order))])
    linkage[:, :2] = renumbered[linkage[:, :2].astype(int)]
    chosen = chosen[order]
    leaves = _named(items[chosen]).with_columns(loading=loadings[chosen])
    correlations = correlations[np.ix_(chosen, chosen)]
    return Dendrogram(leaves, correlations, linkage, items.height, overview.n_rows, skipped)


def _correlate(overview: Overview) -> tuple[pl.DataFrame, Floats, dict[str, str]]:
    """Return the items that vary, their correlations, and why each other column has no item."""
    pools = [column.fitted.mapping.other for column in overview.binned]
    varying = sum_pairs(overview, _MAX_ITEMS).correlations(pools, _MAX_POOLED_ITEMS, _MIN_SHARE)
    items = item_table(overview.binned, overview.numbers)[varying.items]
    skipped, listed = {**overview.skipped}, set(items["feature"])
    for columns, reason in (
        (overview.binned, f"none of its many levels has {_MIN_SHARE:.0%} of the rows"),
        (overview.numbers, "constant: it has at most one finite value"),
    ):
        skipped |= {column.name: reason for column in columns if column.name not in listed}
    if items.height < 2:
        raise nothing_left("dendrogram needs two levels or numbers that vary", skipped)
    return items, varying.matrix, skipped


def _loadings(correlations: Floats) -> Floats:
    """Return each item's absolute correlations with the first principal components, summed."""
    from scipy.sparse.linalg import eigsh

    if len(correlations) <= _FEW_ITEMS:
        variances, axes = np.linalg.eigh(correlations)
    else:
        start = np.random.default_rng(0).normal(size=len(correlations))
        variances, axes = eigsh(correlations, _COMPONENTS, which="LA", v0=start)
    # A root would turn the rounding error of a variance of zero into 1e-8.
    deviations = np.sqrt(np.where(variances > 1e-14, variances, 0))
    loadings: Floats = np.abs(axes[:, -_COMPONENTS:]) @ deviations[-_COMPONENTS:]
    return loadings


def _named(items: pl.DataFrame) -> pl.DataFrame:
    """Return `items` with a unique name for each in a first column, `item`."""
    names: list[str] = []
    for feature, level in items.rows():
        names.append(
            unused_name(feature if level is None else f"{feature} = {level}", names, "other")
        )
    return items.insert_column(0, pl.Series("item", names))
