"""Applies rules to columns in memory."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift import _core
from binsift.backends.feed import Columns, Feed, Part
from binsift.errors import UnsupportedTypeError
from binsift.input import dtypes
from binsift.input.column import Column
from binsift.mapping.bin_mapping import BinMapping

EXAMPLES = 5


class Reader(NamedTuple):
    """A column, and a rule in the form that suits its type."""

    column: Column
    mapping: BinMapping
    values: _core.Column
    compiled: _core.Rule


class Strays(NamedTuple):
    """How many of a column's rows are missing, and how many have no bin."""

    rows: int
    missing: int
    unseen: int
    # The first few of the latter, as text, if they were looked for.
    examples: tuple[str, ...] = ()

    def merge(self, other: Strays) -> Strays:
        rows, missing, unseen = (a + b for a, b in zip(self[:3], other[:3], strict=True))
        examples = tuple(dict.fromkeys(self.examples + other.examples))
        return Strays(rows, missing, unseen, examples[:EXAMPLES])


def column(columns: Columns, feature: str, mapping: BinMapping) -> Column:
    """The column that `rule` is to be applied to."""
    try:
        series = (columns.levels(feature) if mapping.groups else columns.column(feature)).series
        dtypes.physical(series)
    except UnsupportedTypeError as error:
        raise _unsupported(feature, str(error)) from None
    return replace(Column.of(feature, series), part=mapping.part)


def require_read(feed: Feed) -> None:
    """Refuse a feed in which a pass has found a column unreadable."""
    for feature, reason in feed.refused.items():
        raise _unsupported(feature, reason)


def _unsupported(feature: str, reason: str) -> UnsupportedTypeError:
    return UnsupportedTypeError(f"cannot bin column {feature!r}: {reason}")


def reader(column: Column, mapping: BinMapping) -> Reader:
    """Prepare rows of such a `column` for `assign`."""
    feature, values = column.name, column.export()
    try:
        dtype = mapping.reads(feature, column.dtype)
    except UnsupportedTypeError:
        # Without a single value, a column has whatever type its library guesses.
        if not mapping.is_empty and column.present().any():
            raise
        return Reader(column, mapping, values, _core.Rule(column.domain, None, []))
    if dtype != column.dtype:
        column = Column.of(feature, column.series.cast(pl.Float64).cast(dtype))
        values = column.export()
    listed = mapping.listed_as(dtype)
    first = mapping.size if mapping.is_cut else 0
    pairs = zip(column.codes(list(listed)), listed.values(), strict=True)
    codes = [(code, number - first) for code, number in pairs if code is not None]
    cuts = mapping.cuts_as(dtype) if mapping.is_cut else None
    return Reader(column, mapping, values, _core.Rule(column.domain, cuts, codes))


def assign(jobs: Sequence[tuple[Reader, NDArray[Any], NDArray[Any]]], threads: int) -> list[Strays]:
    """For each reader, fill the second array with the item of the first for each row's bin."""
    if not all(len(out) for *_, out in jobs):
        # Empty arrays share an address, so the core could not tell them apart.
        return [Strays(0, 0, 0)] * len(jobs)
    calls = []
    for (_, mapping, values, compiled), by_bin, out in jobs:
        items = by_bin[[*range(mapping.missing), mapping.of_missing, mapping.of_unlisted]]
        calls.append((values, compiled, items, out))
    counts = zip(jobs, _core.assign(calls, threads), strict=True)
    return [
        Strays(len(out), missing, unlisted if own.mapping.of_unlisted == own.mapping.unseen else 0)
        for (own, _, out), (missing, unlisted) in counts
    ]


def numbered(values: _core.Column, mapping: _core.Rule, bins: int, part: Part) -> pl.Series:
    """The number of each row's bin, of so many. A row without one gets an arbitrary number."""
    numbers = np.empty(part.height, np.uint16)
    _core.assign([(values, mapping, np.arange(bins + 2, dtype=np.uint16), numbers)], part.threads)
    return pl.Series(numbers)
