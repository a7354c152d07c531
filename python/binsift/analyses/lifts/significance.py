"""The pairs of levels that occur together more often than chance would have it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from binsift.analyses.overview.pairs import Pairs
from binsift.ndarrays import Floats

# Beyond so many rows, Fisher's test takes too long, and its limits are as good.
_EXACT_ROWS = 2**31


class Limits(NamedTuple):
    """What a pair of levels must reach to be listed."""

    min_lift: float
    min_count: int
    max_p: float
    corrected: bool


def count_tests(pairs: Pairs) -> int:
    """The pairs of bins from two columns, but for those of two missing values."""

    def across(sizes: Any) -> int:
        return int(sizes.sum() ** 2 - (sizes**2).sum()) // 2

    bins = np.diff(pairs.starts)
    return across(bins) - across(bins - np.array([each.values for each in pairs.binned]))


def lifts(pairs: Pairs, rows: int, limits: Limits, stats: Any) -> pl.DataFrame:
    """The items a and b, count, lift and p_value, the greatest lift first. `stats` is SciPy's."""
    a, b, count, lift, *margins = map(
        np.concatenate, zip(*_cells(pairs, rows, limits), strict=True)
    )
    tests = count_tests(pairs) if limits.corrected else 1
    if rows > _EXACT_ROWS:
        (fewer, more), among = np.sort(margins[1:], 0), margins[0].clip(2)
        mean = fewer * more / among
        variance = mean * (1 - more / among) * (among - fewer) / (among - 1)
        normal = stats.norm.sf((count - 0.5 - mean) / np.sqrt(variance.clip(1e-9)))
        rare = stats.binom.sf(count - 1, fewer, more / among)
        p_value = tests * np.where(fewer < among / 1000, rare, normal)
    else:
        p_value = tests * _tail(count, *margins, law=stats.hypergeom)
    table = {
        "a": a,
        "b": b,
        "count": count.astype(int),
        "lift": lift,
        "p_value": p_value.clip(0, 1),
    }
    kept = pl.DataFrame(table).filter(pl.col("p_value") <= limits.max_p)
    return kept.sort("lift", "count", "a", "b", descending=[True, True, False, False])


def _tail(count: Floats, rows: Floats, a: Floats, b: Floats, *, law: Any) -> Floats:
    """The chance of `count` or more, by its ratios to that of just `count`.

    SciPy's own takes up to a millisecond for each cell of a table under 100,000 rows.
    """
    # Below the mean, it is the rest of the chance that so many of `a` or more lie outside `b`.
    is_low = count * rows < a * b
    count, b = np.where(is_low, a - count + 1, count), np.where(is_low, rows - b, b)
    term = np.exp(law.logpmf(count, rows, a, b))
    total, due = term.copy(), np.arange(len(term))
    while len(due := due[term[due] > 1e-14 * total[due]]):
        k, own, other = count[due], a[due], b[due]
        term[due] *= (own - k) * (other - k) / ((k + 1) * (rows[due] - own - other + k + 1))
        total[due] += term[due]
        count[due] += 1
    return np.asarray(np.where(is_low, 1 - total, total))


def _cells(pairs: Pairs, rows: int, limits: Limits) -> Iterator[tuple[Any, ...]]:
    """Those that are frequent enough, each with the rows and the two margins to test it on.

    A level's partner can only occur where the partner's column has a value. So columns that are
    missing together do not make their levels go together.
    """
    for strip in pairs.strips():
        own, counts = slice(pairs.starts[strip.column], strip.items.start), strip.counts
        lift = counts * rows / np.outer(pairs.rows[own], pairs.rows[strip.items])
        is_a, is_b = pairs.is_value[own], pairs.is_value[strip.items]
        is_listed = (
            (lift >= limits.min_lift) & (counts >= limits.min_count) & (is_a[:, None] | is_b)
        )
        a, b = np.nonzero(is_listed)
        table, across, down = strip.tables[b], strip.by_table(counts * is_b), counts[is_a].sum(0)
        with_a, with_b = pairs.rows[own][is_a].sum(), across.sum(0)[table]
        both = across[is_a].sum(0)[table]
        yield (
            *(own.start + a, strip.items.start + b, counts[a, b], lift[a, b]),
            np.where(is_a[a], np.where(is_b[b], both, with_a), with_b),
            np.where(is_b[b], across[a, table], pairs.rows[own][a]),
            np.where(is_a[a], down[b], pairs.rows[strip.items][b]),
        )
