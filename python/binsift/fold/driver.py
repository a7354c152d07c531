"""Drives the core's fold: every pass scans each batch, merges the scans and moves on."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from binsift import _core
from binsift.backends.feed import Part, Parts
from binsift.input.column import Column

if TYPE_CHECKING:
    from binsift._core import _Plan, _Settings


class Lane(NamedTuple):
    """One column's way through the fold."""

    plan: _Plan
    settings: _Settings
    # None for the target itself.
    column: Column | None = None
    # The number of the group that it is fitted on; None for all rows.
    group: int | None = None


class Batch:
    """A part as the core reads it. Each column is converted once, when it is first needed."""

    def __init__(self, part: Part, rows: _core.Rows, target: _core.Column | None = None) -> None:
        self.part, self.rows = part, rows
        self._exported: dict[Column | None, _core.Column] = {} if target is None else {None: target}

    def fresh(self) -> Batch:
        """The same rows, without any column."""
        return Batch(self.part, self.rows)

    def scan(self, state: _core.Fold, lanes: Sequence[Lane]) -> _core.Scan:
        """`lanes` are the pending ones."""
        exported, offsets = self._exported, self.part.offsets
        for column in {lane.column for lane in lanes} - exported.keys():
            assert column is not None
            exported[column] = self.part.column(column).export()
        groups = [lane.group for lane in lanes if lane.group is not None]
        spans = [(offsets[g], offsets[g + 1]) for g in groups] if offsets and groups else None
        columns = [exported[lane.column] for lane in lanes]
        return state.scan(columns, self.rows, self.part.threads, spans)


def start(lanes: Sequence[Lane]) -> _core.Fold:
    """A fold before its first pass."""
    return _core.Fold([(lane.plan, lane.settings) for lane in lanes])


def read(lanes: Sequence[Lane]) -> list[str]:
    """The names of the columns that a pass over `lanes` reads."""
    return list(dict.fromkeys(lane.column.name for lane in lanes if lane.column))


def fold(
    lanes: Sequence[Lane],
    batches: Parts[Batch],
    threads: int,
    state: _core.Fold | None = None,
    validate: Callable[[_core.Fold], _core.Scan] | None = None,
    report: Callable[[int], None] | None = None,
) -> list[Any]:
    """The outcome of each lane, from the start or from a `state` that has had its first pass.

    `validate` scans the validation rows. `report` is told before each pass how many lanes take no
    part in it.
    """
    state = state or start(lanes)
    while pending := [lanes[index] for index in state.pending()]:
        if report:
            report(len(lanes) - len(pending))
        if validate and state.validating():
            scan = validate(state)
        else:
            scan = batches.reduce(partial(Batch.scan, state=state, lanes=pending), read(pending))
        state.advance(scan, threads)
    return state.finish()
