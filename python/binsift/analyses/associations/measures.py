"""Pearson's r, Cramér's V and the correlation ratio, each on the rows that have both values."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from binsift.analyses.overview.pairs import Pairs
from binsift.ndarrays import Floats

# A share this close to none or to all is rounding.
_ROUNDING = 1e-11
# If gaps leave a pair under half of the rows, it has no value where chance alone would give more.
_MOST_CHANCE = 0.2


class Measures(NamedTuple):
    """Matrices over the columns."""

    values: Floats
    rows: Floats
    # The root of the mean squared value if the columns were independent.
    chance: Floats


def measures(pairs: Pairs, names: Sequence[str], rows: int) -> Measures:
    """For the columns in the order of `names`. A pair without a measure has NaN."""
    places = {name: place for place, name in enumerate(names)}
    binned = np.array([places[each.name] for each in pairs.binned], np.intp)
    numbers = np.array([places[each.name] for each in pairs.numbers], np.intp)
    # Each measure comes with its rows, and with its degrees of freedom for one variance.
    found = np.ones((3, len(names), len(names)))
    with np.errstate(divide="ignore", invalid="ignore"):
        found[:, binned[:, None], binned] = _cramer(pairs)
        if len(numbers):
            found[:, numbers[:, None], numbers] = _pearson(pairs)
        if len(numbers) and len(binned):
            found[:, binned[:, None], numbers] = found[:, numbers, binned[:, None]] = _eta(pairs)
        values, shared, freedom = found
        chance = np.sqrt(freedom / (shared - 1))
    values = np.where(np.abs(values) > 1 - _ROUNDING, np.sign(values), values)
    values[(shared < rows / 2) & ~(chance <= _MOST_CHANCE)] = np.nan
    np.fill_diagonal(values, 1)
    return Measures(values, shared, chance)


def _scatter(rows: Floats, sums: Floats, squares: Floats) -> Floats:
    """The sum of squares about the mean; NaN if the values are all alike."""
    scatter = squares - sums**2 / rows
    return np.where(scatter > _ROUNDING * squares, scatter, np.nan)


def _pearson(pairs: Pairs) -> list[Floats]:
    count, shared = len(pairs.numbers), pairs.moments[pairs.present]
    rows, sums = shared[:, pairs.present], shared[:, :count]
    spread = np.sqrt(_scatter(rows, sums, shared[:, pairs.terms :]))
    products = pairs.moments[:count, :count] - sums * sums.T / rows
    return [products / (spread * spread.T), rows, np.ones_like(rows)]


def _eta(pairs: Pairs) -> list[Floats]:
    def by_column(values: Floats) -> Floats:
        return np.add.reduceat(values, pairs.starts[:-1])

    own = pairs.moments[pairs.terms :] * pairs.is_value[:, None]
    sizes, sums = own[:, pairs.present], own[:, : len(pairs.numbers)]
    rows, total, levels = by_column(sizes), by_column(sums), by_column(np.sign(sizes))
    gaps = np.nan_to_num(sums / sizes - (total / rows)[pairs.owners])
    # A column without missing values shares every row that a number has.
    is_whole = np.array([[each.values == each.bins] for each in pairs.binned])
    every = pairs.moments[pairs.terms - 1, pairs.terms :]
    squares = np.where(is_whole, every, by_column(own[:, pairs.terms :]))
    share = by_column(sizes * gaps**2) / _scatter(rows, total, squares)
    return [np.where(levels > 1, np.sqrt(share), np.nan), rows, levels - 1]


def _cramer(pairs: Pairs) -> Floats:
    found = np.ones((3, len(pairs.binned), len(pairs.binned)))
    for strip in pairs.strips():
        first = strip.column
        counts = strip.counts[: pairs.binned[first].values] * pairs.is_value[strip.items]
        across, down = strip.by_table(counts), counts.sum(0)
        rows = across.sum(0)
        expected = (across / rows)[:, strip.tables] * down
        statistic = strip.by_table(np.nansum((counts - expected) ** 2 / expected, 0))
        fewer, more = np.sort([(across > 0).sum(0), strip.by_table(down > 0)], 0) - 1
        values = np.where(fewer > 0, np.sqrt(statistic / rows / fewer), np.nan)
        found[:, first, first + 1 :] = found[:, first + 1 :, first] = values, rows, more
    return found
