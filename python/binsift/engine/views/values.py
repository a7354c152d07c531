"""The distinct values of a column, in order, with how often each occurs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift.engine.ruler import BULK, Ruler
from binsift.input import dtypes
from binsift.input.column import Column

# Parts merge exactly up to so many distinct values. Beyond, about half as many stand for them all.
EXACT = 2**18


@dataclass(frozen=True, eq=False)
class Values:
    """Strings or physical values. Those of a single part are exact, however many."""

    # "value"; "count", the rows known to have it; and "rows", with those of values thinned out.
    table: pl.DataFrame
    # Once any were thinned out, the least hashes of all that were met until then.
    hashes: pl.Series | None = None

    @classmethod
    def of(cls, column: Column, frequency: pl.Series | None) -> Values:
        series, is_text = column.series, dtypes.is_text(column.dtype)
        values = (series.cast(pl.String) if is_text else dtypes.physical(series)).alias("value")
        if frequency is None:
            runs = values.filter(column.present()).sort().rle().struct.unnest()
            count = runs["len"].cast(pl.Int64)
            return cls(pl.DataFrame({"value": runs["value"], "count": count, "rows": count}))
        count = frequency.cast(pl.Int64)
        table = pl.DataFrame({"value": values, "count": count, "rows": count})
        return cls(_summed(table.filter(column.present() & (count > 0)).sort("value")))

    def merge(self, other: Values) -> Values:
        table = _summed(self.table.merge_sorted(other.table, "value"))
        hashes = [own for own in (self.hashes, other.hashes) if own is not None]
        if table.height > EXACT:
            hashes.append(table["value"].hash())
            # Keep the ends, and the value at every so many rows: a frequent one is sure to stay.
            ranks = table["rows"].cum_sum()
            steps = ranks // (ranks[-1] // (EXACT // 2))
            kept = (steps != steps.shift(fill_value=-1)).scatter(table.height - 1, True)
            table = table.filter(kept).with_columns(rows=_differences(ranks.filter(kept)))
        return Values(table, _least(hashes) if hashes else None)

    @property
    def rows(self) -> int:
        return int(self.table["rows"].sum())

    @property
    def is_exact(self) -> bool:
        return self.hashes is None

    def distinct(self) -> int:
        """If not exact, estimated from how closely the least hashes lie."""
        if self.hashes is None:
            return self.table.height
        least = _least([self.hashes, self.table["value"].hash()])
        return min(self.rows, round((len(least) - 1) * 2**64 / int(least[-1])))

    def quantiles(self, quarters: Sequence[int]) -> list[tuple[Any, Any, int]]:
        """For each, the values around it, and how many quarters of the way between them it lies."""
        ranks, found = self.table["rows"].cum_sum().to_numpy(), []
        for each in quarters:
            below, rest = divmod(each * (int(ranks[-1]) - 1), 4)
            places = np.searchsorted(ranks, [below, below + bool(rest)], "right")
            low, high = self.table["value"].gather(places)
            found.append((low, high, rest))
        return found

    def frequent(self, most: int) -> list[tuple[Any, int]]:
        """So many of the commonest values, each with its rows. In a tie, the least come first."""
        counts = self.table["count"]
        least = counts.top_k(most).min()
        places = pl.concat([(counts > least).arg_true(), (counts == least).arg_true().head(most)])
        top = sorted(self.table[places].rows(), key=lambda row: -row[1])
        return [(value, count) for value, count, _ in top[:most]]

    def histogram(self, dtype: pl.DataType, bars: int) -> tuple[Ruler, NDArray[Any], NDArray[Any]]:
        """For numbers, the stretch to show, the edges of about so many bars, and their rows."""
        values = self.table["value"].cast(pl.Float64).to_numpy()
        ranks = np.append(0, self.table["rows"].cum_sum().to_numpy())
        bulk = values[np.searchsorted(ranks[1:], ranks[-1] * np.array(BULK))]
        some = values[:: 1 + len(values) // 1000]
        is_whole = bool((some == np.floor(some)).all())
        ruler = Ruler.of(dtype, [values[0], values[-1]], bulk.tolist(), is_whole=is_whole)
        edges = ruler.edges(bars)
        ends = np.append(
            np.searchsorted(values, edges[0]), np.searchsorted(values, edges[1:], "right")
        )
        return ruler, edges, np.diff(ranks[ends])


def _summed(table: pl.DataFrame) -> pl.DataFrame:
    """A row for each value of a sorted table."""
    is_last = table["value"].ne_missing(table["value"].shift(-1))
    sums = [_differences(table[name].cum_sum().filter(is_last)) for name in ("count", "rows")]
    return pl.DataFrame([table["value"].filter(is_last), *sums])


def _differences(totals: pl.Series) -> pl.Series:
    return totals - totals.shift(fill_value=0)


def _least(hashes: Sequence[pl.Series]) -> pl.Series:
    return pl.concat(hashes).sort().unique(maintain_order=True).head(EXACT)
