"""Drives the core's fold: every pass scans each batch, merges the scans and moves on."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple

from binsift import _core

if TYPE_CHECKING:
    from binsift._core import _Plan, _Settings


class Batch(NamedTuple):
    """Some rows: a column for each plan, and their target and weights."""

    columns: Sequence[_core.Column]
    rows: _core.Rows


def fold(
    plans: Sequence[_Plan], settings: _Settings, batches: Iterable[Batch], threads: int
) -> list[Any]:
    """The outcome of each plan. `batches` must give the same rows each time it is iterated."""
    state = _core.Fold(plans, settings)
    while pending := state.pending():
        scans = (
            state.scan([columns[index] for index in pending], rows, threads)
            for columns, rows in batches
        )
        state.advance(reduce(_core.Scan.merge, scans), threads)
    return state.finish()
