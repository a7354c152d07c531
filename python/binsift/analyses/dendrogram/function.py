"""`dendrogram`: the levels and numbers that carry a table's main structure, as a tree."""

from typing import Any, Unpack

import numpy as np
import polars as pl

from binsift.analyses.dendrogram.items import LEAST_SHARE, MAX_ITEMS, Items
from binsift.analyses.dendrogram.result import Dendrogram
from binsift.analyses.overview.columns import MAX_PAIRED, TOP, Overview, set_up
from binsift.analyses.overview.pairs import Pairs
from binsift.analyses.overview.result import items_of
from binsift.errors import nothing_left
from binsift.input.forms import check_integer, check_width
from binsift.input.options import Names, ViewKeywords
from binsift.ndarrays import largest_positions
from binsift.optional import needs
from binsift.results.result import unused

# Putting the leaves in their best order takes time in the cube of their number.
MAX_LEAVES = 1000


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

    Args:
        data: A Polars, pandas, PyArrow or Dask frame, or a path or glob of files.
        columns: The columns to take, as names or Polars selectors; by default all.
        exclude: Columns to leave out.
        top: How many items the tree has.
        max_levels: Of a column with more levels, only the commonest are items.
        **options: See docs/views.md.

    Returns:
        The items in the order of the tree, their correlations, and the linkage.
    """
    check_integer("top", top, 2, MAX_LEAVES)
    hierarchy = needs("scipy.cluster.hierarchy", "dendrogram")
    setup = set_up(data, options, top)
    check_width("dendrogram", names := setup.chosen(columns, exclude), MAX_PAIRED)
    overview = Overview.of(setup, names, setup.misused(columns), None, max_levels)
    pairs = Pairs.of(overview.require(1, "dendrogram"), MAX_ITEMS)
    found = Items.of(pairs)
    numbers = pl.DataFrame({"feature": [each.name for each in pairs.numbers]}, {"feature": str})
    items = pl.concat([items_of(pairs.binned), numbers], how="diagonal")[found.places]
    skipped, listed = {**overview.skipped}, set(items["feature"])
    for each in (each for each in overview.binned if each.name not in listed):
        skipped[each.name] = f"none of its many levels has {LEAST_SHARE:.0%} of the rows"
    for name in (name for name in numbers["feature"] if name not in listed):
        skipped[name] = "constant: it has at most one finite value"
    if items.height < 2:
        raise nothing_left("dendrogram needs two levels or numbers that vary", skipped)

    loadings = found.loadings()
    # Rounding keeps the tree free of the order in which sums were taken.
    chosen = largest_positions(loadings.round(9), top)
    distances = (1 - found.correlations[np.ix_(chosen, chosen)]).round(11)
    above = distances[np.triu_indices(len(chosen), 1)]
    linkage = hierarchy.linkage(above, "average", optimal_ordering=True)
    leaves = hierarchy.leaves_list(linkage)
    renumbered = np.concatenate([np.argsort(leaves), np.arange(len(leaves), 2 * len(leaves))])
    linkage[:, :2], chosen = renumbered[linkage[:, :2].astype(int)], chosen[leaves]
    return Dendrogram(
        _named(items[chosen]).with_columns(loading=loadings[chosen]),
        found.correlations[np.ix_(chosen, chosen)],
        linkage,
        items.height,
        overview.rows,
        skipped,
    )


def _named(items: pl.DataFrame) -> pl.DataFrame:
    names: list[str] = []
    for feature, level in items.rows():
        names.append(unused(feature if level is None else f"{feature} = {level}", names, "other"))
    return items.insert_column(0, pl.Series("item", names))
