"""The distinct values of a column, in order, with how often each occurs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift.input import dtypes
from binsift.input.column import Column
from binsift.plots.axis_range import BULK, AxisRange

# Parts merge exactly up to so many distinct values. Beyond, about half as many stand for them all.
EXACT = 2**18

type Counts = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Values:
    """Strings or physical values. Those of a single part are exact, however many."""

    values: pl.Series
    # The rows known to have each; and those together with the rows of values that were thinned out.
    counts: Counts
    sizes: Counts
    # Once any were thinned out, the least hashes of all that were met until then.
    hashes: NDArray[np.uint64] | None = None

    @classmethod
    def of(cls, column: Column, frequency: pl.Series | None) -> Values:
        series, is_text = column.series, dtypes.is_text(column.dtype)
        values = series.cast(pl.String) if is_text else dtypes.physical(series)
        kept = column.present() if frequency is None else column.present() & (frequency > 0)
        values = values if kept.all() else values.filter(kept)
        if frequency is None:
            starts = _starts(values := values.sort())
            counts = np.diff(starts, append=len(values))
            return cls(
                values if len(starts) == len(values) else values.gather(starts), counts, counts
            )
        counts = frequency.filter(kept).to_numpy().astype(np.int64)
        return cls(values, counts, counts)._summed()

    def merge(self, other: Values) -> Values:
        both = self._thinned(), other._thinned()
        hashes = [own.hashes for own in both if own.hashes is not None]
        merged = Values(
            pl.concat([own.values for own in both]),
            np.concatenate([own.counts for own in both]),
            np.concatenate([own.sizes for own in both]),
            _least(hashes) if hashes else None,
        )
        return merged._summed()._thinned()

    def _summed(self) -> Values:
        """In order, and each value once."""
        order = self.values.arg_sort().to_numpy()
        starts = _starts(values := self.values.gather(order))
        counts, sizes = (np.add.reduceat(own[order], starts) for own in (self.counts, self.sizes))
        return Values(values.gather(starts), counts, sizes, self.hashes)

    def _thinned(self) -> Values:
        """Keeps the ends, and the value at every so many rows: a frequent one is sure to stay."""
        if len(self.values) <= EXACT:
            return self
        ranks = self.sizes.cumsum()
        is_kept = np.diff(ranks // (ranks[-1] // (EXACT // 2)), prepend=-1) > 0
        kept = np.flatnonzero(np.append(is_kept[:-1], True))
        sizes = np.diff(ranks[kept], prepend=0)
        return Values(self.values.gather(kept), self.counts[kept], sizes, self._hashed())

    def _hashed(self) -> NDArray[np.uint64]:
        own = self.values.hash().to_numpy()
        return _least([own] if self.hashes is None else [own, self.hashes])

    @property
    def rows(self) -> int:
        return int(self.sizes.sum())

    @property
    def is_exact(self) -> bool:
        return self.hashes is None

    def distinct(self) -> int:
        """If not exact, estimated from how closely the least hashes lie."""
        if self.hashes is None:
            return len(self.values)
        least = self._hashed()
        return min(self.rows, round((len(least) - 1) * 2**64 / int(least[-1])))

    def quantiles(self, quarters: Sequence[int]) -> list[tuple[Any, Any, int]]:
        """For each, the values around it, and how many quarters of the way between them it lies."""
        ranks, found = self.sizes.cumsum(), []
        for each in quarters:
            below, rest = divmod(each * (int(ranks[-1]) - 1), 4)
            low, high = np.searchsorted(ranks, [below, below + bool(rest)], "right").tolist()
            found.append((self.values[low], self.values[high], rest))
        return found

    def frequent(self, most: int) -> list[tuple[Any, int]]:
        """So many of the commonest values, each with its rows. In a tie, the least come first."""
        counts, found = self.counts.copy(), []
        for _ in range(min(most, len(counts))):
            place = int(counts.argmax())
            found.append((self.values[place], int(counts[place])))
            counts[place] = -1
        return found

    def histogram(
        self, dtype: pl.DataType, bars: int
    ) -> tuple[AxisRange, NDArray[Any], NDArray[Any]]:
        """For numbers, the stretch to show, the edges of about so many bars, and their rows."""
        values = self.values.cast(pl.Float64).to_numpy()
        ranks = np.append(0, self.sizes.cumsum())
        bulk = values[np.searchsorted(ranks[1:], ranks[-1] * np.array(BULK))]
        some = values[:: 1 + len(values) // 1000]
        is_whole = bool((some == np.floor(some)).all())
        axis_range = AxisRange.of(dtype, [values[0], values[-1]], bulk.tolist(), is_whole=is_whole)
        edges = axis_range.edges(bars)
        ends = np.append(
            np.searchsorted(values, edges[0]), np.searchsorted(values, edges[1:], "right")
        )
        return axis_range, edges, np.diff(ranks[ends])


def _starts(ordered: pl.Series) -> NDArray[np.intp]:
    """Where each run of equal values starts."""
    differs = (ordered[1:] != ordered[:-1]).to_numpy()
    return np.flatnonzero(np.append(True, differs)[: len(ordered)])


def _least(hashes: Sequence[NDArray[np.uint64]]) -> NDArray[np.uint64]:
    """Each array is free of repeats."""
    few = [np.partition(own, EXACT)[:EXACT] if len(own) > EXACT else own for own in hashes]
    ordered = np.sort(np.concatenate(few))
    return np.compress(np.append(True, ordered[1:] != ordered[:-1]), ordered)[:EXACT]
