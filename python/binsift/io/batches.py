"""Runs a LazyFrame on Polars' streaming engine, a batch of bounded size at a time."""

from collections.abc import Iterator

import polars as pl

from binsift.io.dialect import reading
from binsift.progress import Bar

# A batch has about so many values, but within these numbers of rows.
BATCH_VALUES = 12 * 2**20

BATCH_ROWS = (2**15, 2**20)


def batch_rows(columns: int) -> int:
    """The rows in a batch of so many `columns`."""
    least, most = BATCH_ROWS
    return max(least, min(most, BATCH_VALUES // max(1, columns)))


def batches(frame: pl.LazyFrame, what: str, bar: Bar) -> Iterator[pl.DataFrame]:
    """The rows of `frame`, in order. Polars reads ahead by a bounded amount."""
    done, size = 0, batch_rows(len(frame.collect_schema()))
    with bar, reading(what):
        for batch in frame.collect_batches(chunk_size=size, engine="streaming"):
            if batch.height:
                yield batch
            bar.reach(done := done + batch.height)
