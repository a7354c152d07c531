"""The correlations and principal components of levels and numbers, from counts and sums."""

from typing import NamedTuple

import numpy as np

from binsift.analyses.overview.pairs import Pairs
from binsift.ndarrays import Floats, Indices

# The matrix of so many items takes 0.5 GB.
MAX_ITEMS = 8000
# Of a column with too many levels to keep, so many are items, if they have this share of rows.
_OF_MANY, LEAST_SHARE = 5, 0.01
_COMPONENTS = 4
# With more items, an iterative method finds the first components far sooner.
_FEW_ITEMS = 500


class Items(NamedTuple):
    """Indicators of levels, and then numbers. Those of a column count as its mean in its gaps."""

    # An item's own number among those of `Pairs`, with the numbers following on.
    places: Indices
    correlations: Floats

    @classmethod
    def of(cls, pairs: Pairs) -> Items:
        from scipy import sparse

        products, (kept, centring) = _products(pairs), _centring(pairs)
        centred = sparse.csr_array(centring, shape=(len(kept), len(products)))
        scatter = centred @ (centred @ products).T
        # A number whose only other values are infinite does not vary.
        varies = scatter.diagonal() > 1e-11 * products.diagonal()[kept]
        scatter = scatter[np.ix_(varies, varies)]
        spread = np.sqrt(scatter.diagonal())
        return cls(kept[varies], (scatter / spread / spread[:, None]).clip(-1, 1))

    def loadings(self) -> Floats:
        """Each item's absolute correlations with the first principal components, summed."""
        from scipy.sparse.linalg import eigsh

        if len(self.places) <= _FEW_ITEMS:
            variances, axes = np.linalg.eigh(self.correlations)
        else:
            start = np.random.default_rng(0).normal(size=len(self.places))
            variances, axes = eigsh(self.correlations, _COMPONENTS, which="LA", v0=start)
        summed: Floats = np.abs(axes[:, -_COMPONENTS:]) @ np.sqrt(variances[-_COMPONENTS:].clip(0))
        return summed


def _products(pairs: Pairs) -> Floats:
    """The sums of products among the indicators of all bins, and then the terms of the numbers."""
    bins, terms = len(pairs.owners), pairs.terms
    products = np.diag(np.concatenate([pairs.rows, np.zeros(terms)]))
    for strip in pairs.strips():
        own, later = (
            slice(pairs.starts[strip.column], strip.items.start),
            slice(strip.items.start, bins),
        )
        products[own, later], products[later, own] = strip.counts, strip.counts.T
    products[bins:, bins:] = pairs.moments[:terms, :terms]
    products[:bins, bins:] = pairs.moments[terms:, :terms]
    products[bins:, :bins] = products[:bins, bins:].T
    return products


def _centring(pairs: Pairs) -> tuple[Indices, tuple[Floats, tuple[Indices, Indices]]]:
    """The items; and as a sparse matrix over `_products`, each less its mean where it is known."""
    # Each item with its mean, and the terms that add up to 1 where it is known.
    items: list[tuple[int, float, range]] = []
    for start, each in zip(pairs.starts, pairs.binned, strict=False):
        rows, known = each.rows, range(start, start + each.values)
        own = [n for n in range(each.values) if n != each.fitted.mapping.other]
        if each.is_pooled:
            commonest = sorted(own, key=lambda n: -rows[n])[:_OF_MANY]
            own = [n for n in commonest if rows[n] >= LEAST_SHARE * rows.sum()]
        items += [(start + n, rows[n] / rows[: each.values].sum(), known) for n in own]
    first = len(pairs.owners)
    for number, term in enumerate(pairs.present):
        mean = pairs.moments[term, number] / max(1, pairs.moments[term, term])
        items.append((first + number, mean, range(first + term, first + term + 1)))
    weights = np.concatenate([[], *([1, *[-mean] * len(known)] for _, mean, known in items)])
    columns = np.array([place for own, _, known in items for place in (own, *known)], np.intp)
    places = np.repeat(np.arange(len(items)), [1 + len(known) for *_, known in items])
    return np.array([own for own, *_ in items], np.intp), (weights, (places, columns))
