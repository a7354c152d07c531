"""Applies bin mappings to columns in memory, through the core."""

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

# The most unseen values that are kept as examples.
MAX_EXAMPLES = 5


class BoundMapping(NamedTuple):
    """A column, and a mapping that has been converted to its type."""

    column: Column
    mapping: BinMapping
    # The column and the mapping as the core takes them.
    exported: _core.Column
    compiled: _core.BinMapping


class Unassigned(NamedTuple):
    """How many of a column's `rows` are missing, and how many have a value without a bin."""

    rows: int
    missing: int
    unseen: int
    # The first few unseen values as text, if they were looked for.
    examples: tuple[str, ...] = ()

    def merge(self, other: Unassigned) -> Unassigned:
        """Return the counts of two runs of rows together."""
        rows, missing, unseen = (a + b for a, b in zip(self[:3], other[:3], strict=True))
        examples = tuple(dict.fromkeys(self.examples + other.examples))
        return Unassigned(rows, missing, unseen, examples[:MAX_EXAMPLES])


def template(columns: Columns, feature: str, mapping: BinMapping) -> Column:
    """Return the column that `mapping` is to be applied to. In a stream, it has no rows."""
    try:
        series = (columns.levels(feature) if mapping.groups else columns.column(feature)).series
        dtypes.physical(series)
    except UnsupportedTypeError as error:
        raise _unsupported(feature, str(error)) from None
    return replace(Column.of(feature, series), date_part=mapping.date_part)


def require_read(feed: Feed) -> None:
    """Refuse a feed in which a pass has found a column unreadable."""
    for feature, reason in feed.refused.items():
        raise _unsupported(feature, reason)


def _unsupported(feature: str, reason: str) -> UnsupportedTypeError:
    return UnsupportedTypeError(f"cannot bin column {feature!r}: {reason}")


def bind(column: Column, mapping: BinMapping) -> BoundMapping:
    """Convert `mapping` to the type of `column`, or refuse a type that it cannot apply to."""
    feature, exported = column.name, column.export()
    try:
        dtype = mapping.comparison_type(feature, column.dtype)
    except UnsupportedTypeError:
        # Without a single value, a column has whatever type its library guesses.
        if not mapping.is_empty and column.present().any():
            raise
        return BoundMapping(column, mapping, exported, _core.BinMapping(column.domain, None, []))
    if dtype != column.dtype:
        column = Column.of(feature, column.series.cast(pl.Float64).cast(dtype))
        exported = column.export()
    listed = mapping.listed_as(dtype)
    # Beside cuts, the core numbers the special bins from 0.
    first = mapping.size if mapping.is_cut else 0
    pairs = zip(column.codes(list(listed)), listed.values(), strict=True)
    codes = [(code, number - first) for code, number in pairs if code is not None]
    cuts = mapping.cuts_as(dtype) if mapping.is_cut else None
    return BoundMapping(column, mapping, exported, _core.BinMapping(column.domain, cuts, codes))


def fill(
    jobs: Sequence[tuple[BoundMapping, NDArray[Any], NDArray[Any]]], threads: int
) -> list[Unassigned]:
    """For each job `(bound, by_bin, out)`, write to `out` the item of `by_bin` for each row's bin.

    All arrays are of one type, which is float64 or unsigned.
    """
    if not all(len(out) for *_, out in jobs):
        # Empty arrays share an address, so the core could not tell them apart.
        return [Unassigned(0, 0, 0)] * len(jobs)
    assignments = []
    for (_, mapping, exported, compiled), by_bin, out in jobs:
        values = by_bin[[*range(mapping.missing), mapping.of_missing, mapping.of_unlisted]]
        assignments.append((exported, compiled, values, out))
    unassigned = []
    for (bound, _, out), counts in zip(jobs, _core.assign(assignments, threads), strict=True):
        is_unseen = bound.mapping.of_unlisted == bound.mapping.unseen
        unassigned.append(Unassigned(len(out), counts.missing, counts.unlisted if is_unseen else 0))
    return unassigned


def look_up(bound: BoundMapping, by_bin: NDArray[Any], threads: int) -> NDArray[Any]:
    """Return the item of `by_bin` for each row's bin."""
    out = np.empty(len(bound.column.series), by_bin.dtype)
    fill([(bound, by_bin, out)], threads)
    return out


def cell_numbers(
    values: _core.Column, mapping: _core.BinMapping, n_cells: int, part: Part
) -> pl.Series:
    """Return the number of each row's cell. A row without one gets an arbitrary number."""
    numbers = np.empty(part.height, np.uint16)
    by_cell = np.arange(n_cells + 2, dtype=np.uint16)
    _core.assign([(values, mapping, by_cell, numbers)], part.threads)
    return pl.Series(numbers)
