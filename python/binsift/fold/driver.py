"""Drives the core's fold: every pass scans each batch, merges the scans and moves on."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, cast

from binsift import _core
from binsift.backends.feed import Part, Parts
from binsift.input.column import Column
from binsift.input.options import Options

type Outcome = _core.Fit | _core.Survey | _core.Refusal

ROWS_ONLY = _core.Target(_core.Task.ROWS_ONLY)
_UNCONSTRAINED = Options(max_bins=None, find_sentinels=False)


class Lane(NamedTuple):
    """One column's way through the fold. By default, its rows are only counted."""

    plan: _core.Plan
    # None for the target itself.
    column: Column | None = None
    target: _core.Target = ROWS_ONLY
    options: Options = _UNCONSTRAINED
    # The codes of each special bin, as the core meets them.
    special: Sequence[Sequence[Any]] = ()
    # The number of the group of rows that the column is fitted on; None for all rows.
    group: int | None = None


class Batch:
    """A part as the core reads it. Each column is exported once, when it is first needed."""

    def __init__(self, part: Part, rows: _core.Rows, target: _core.Column | None = None) -> None:
        """Any `target` is read by the lanes that have no column."""
        self.part, self.rows = part, rows
        self._exported: dict[Column | None, _core.Column] = {} if target is None else {None: target}

    def without_columns(self) -> Batch:
        """Return the batch with no exported columns, so that they do not pile up in memory."""
        return Batch(self.part, self.rows)

    def scan(
        self, fold: _core.Fold, columns: Sequence[Column | None], groups: Sequence[int]
    ) -> _core.Scan:
        """Scan the `columns` that are pending in `fold`, each within any of the `groups`."""
        exported, offsets = self._exported, self.part.offsets
        for column in set(columns) - exported.keys():
            assert column is not None
            exported[column] = self.part.column(column).export()
        spans = [(offsets[g], offsets[g + 1]) for g in groups] if offsets and groups else None
        return fold.scan([exported[c] for c in columns], self.rows, self.part.threads, spans)


def scanner(fold: _core.Fold, lanes: Sequence[Lane]) -> Callable[[Batch], _core.Scan]:
    """Return the step that scans a batch for `lanes`, which are those pending in `fold`."""
    groups = [lane.group for lane in lanes if lane.group is not None]
    return partial(Batch.scan, fold=fold, columns=[lane.column for lane in lanes], groups=groups)


def names_read(lanes: Sequence[Lane]) -> list[str]:
    """Return the names of the columns that a pass over `lanes` reads."""
    return list(dict.fromkeys(lane.column.name for lane in lanes if lane.column))


def run_fold(
    lanes: Sequence[Lane],
    batches: Parts[Batch],
    threads: int,
    fold: _core.Fold | None = None,
    scan_validation: Callable[[_core.Fold], _core.Scan] | None = None,
    report: Callable[[int], None] | None = None,
) -> list[Outcome]:
    """Make passes until every lane is done, and return the outcome of each.

    Args:
        lanes: The columns, and what is to be done with them.
        batches: The rows.
        threads: How many threads may search for bins between passes.
        fold: A fold of `lanes` that has had its first pass already.
        scan_validation: Scans the validation rows, for lanes whose options ask for that.
        report: Is told before each pass how many lanes are done.
    """
    fold = fold or _core.Fold(lanes)
    while pending := [lanes[index] for index in fold.pending()]:
        if report:
            report(len(lanes) - len(pending))
        if scan_validation and fold.validating():
            scan = scan_validation(fold)
        else:
            scan = batches.reduce(scanner(fold, pending), names_read(pending))
        fold.advance(scan, threads)
    return fold.finish()


def run_surveys(lanes: Sequence[Lane], batches: Parts[Batch], threads: int) -> list[_core.Survey]:
    """Return the outcomes of `lanes` whose plans are all `Plan.survey`."""
    return cast("list[_core.Survey]", run_fold(lanes, batches, threads))
