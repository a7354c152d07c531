"""Drives the core's fold: every pass scans each batch, merges the scans and moves on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple

from binsift import _core

if TYPE_CHECKING:
    from binsift._core import _Layout, _Plan, _Settings


class Batch(NamedTuple):
    """Some rows: a column for each plan, and their target and weights."""

    columns: Sequence[_core.Column]
    rows: _core.Rows


def fold(
    plans: Sequence[tuple[_Plan, _Settings]],
    batches: Iterable[Batch],
    threads: int,
    validation: Callable[[Sequence[int], Sequence[_Layout]], Batch] | None = None,
    report: Callable[[int], None] | None = None,
) -> list[Any]:
    """The outcome of each plan. `batches` must give the same rows each time it is iterated.

    `validation` gives the validation rows for some of the plans, coded by the cells of each.
    `report` is told before each pass how many plans take no part in it.
    """
    state = _core.Fold(plans)
    while pending := state.pending():
        if report:
            report(len(plans) - len(pending))
        source: Iterable[Batch]
        if validation and (cells := state.validating()):
            source = [validation(pending, cells)]
        else:
            source = (Batch([each.columns[i] for i in pending], each.rows) for each in batches)
        scans = (state.scan(columns, rows, threads) for columns, rows in source)
        state.advance(reduce(_core.Scan.merge, scans), threads)
    return state.finish()
