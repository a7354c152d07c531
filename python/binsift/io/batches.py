"""The rows of a LazyFrame in batches of bounded size, from Polars' streaming engine."""

from collections.abc import Iterator

import polars as pl

from binsift.io.errors import reading
from binsift.progress import Bar

# A batch has about this many values, but its rows stay within `BATCH_ROWS`.
BATCH_VALUES = 12 * 2**20
BATCH_ROWS = (2**15, 2**20)


def batch_rows(n_columns: int) -> int:
    """Return the number of rows in a batch of `n_columns`."""
    least, most = BATCH_ROWS
    return max(least, min(most, BATCH_VALUES // max(1, n_columns)))


def batches(frame: pl.LazyFrame, subject: str, bar: Bar) -> Iterator[pl.DataFrame]:
    """Yield the rows of `frame` in order, and advance `bar`. Polars reads a bounded way ahead."""
    n_read, size = 0, batch_rows(len(frame.collect_schema()))
    with bar, reading(subject):
        for batch in frame.collect_batches(chunk_size=size, engine="streaming"):
            if batch.height:
                yield batch
            bar.reach(n_read := n_read + batch.height)
