"""Fits the bins of many columns against one target."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import batched
from typing import NamedTuple

from binsift import _core
from binsift.backends.feed import Feed
from binsift.binning import holdout
from binsift.binning.early_sketches import EarlySketches
from binsift.binning.fitted import FittedColumn
from binsift.binning.refusals import refusal
from binsift.binning.request import Request
from binsift.errors import BinsiftError, ConstraintError, UnsupportedTypeError
from binsift.fold.driver import Batch, Lane, Outcome, run_fold
from binsift.fold.rows import EncodedRows
from binsift.input.options import Options
from binsift.progress import Bar, Progress
from binsift.targets.encoded import EncodedTable, SideTask, encode
from binsift.targets.target import Target


class Skipped(NamedTuple):
    """A column without bins: the reason for a table, and the error if it cannot be done without."""

    name: str
    reason: str
    error: BinsiftError

    @classmethod
    def unsupported(cls, name: str, reason: str) -> Skipped:
        """Return the outcome of a column whose type cannot be analysed."""
        return cls(name, reason, UnsupportedTypeError(f"cannot analyse column {name!r}: {reason}"))


type ColumnOutcome = FittedColumn | Skipped


class Fitter:
    """A table whose target has been encoded, ready for its columns to be fitted."""

    def __init__(
        self, feed: Feed, encoded: EncodedTable, sketches: EarlySketches | None = None
    ) -> None:
        self.feed, self.encoded, self.target = feed, encoded, encoded.target
        self._sketches = sketches or EarlySketches([])
        self._batches = encoded.rows.map(EncodedRows.batch)

    @classmethod
    def of(
        cls,
        feed: Feed,
        options: Options,
        names: Sequence[str],
        *,
        sketch: bool = True,
        side_tasks: Sequence[SideTask] = (),
    ) -> Fitter:
        """Encode the target. With `sketch`, a stream's first `names` are sketched in that pass."""
        early = names[: feed.width] if feed.streams and sketch else ()
        sketches = EarlySketches(requests_for(feed, early, options)[0])
        side_tasks = [*side_tasks, sketches.side_task()] if early else side_tasks
        return cls(feed, encode(feed, options, len(names), side_tasks), sketches)

    def with_rows(self, encoded: EncodedTable) -> Fitter:
        """Return a fitter for the same rows, once more is known about them, such as strata."""
        return Fitter(self.feed, encoded, self._sketches)

    def fit(
        self, names: Sequence[str], options: Options, validation: Fitter | None = None
    ) -> Iterator[ColumnOutcome]:
        """Yield each column's bins, or why it has none. They must hold on `validation` too."""
        options = replace(options, validate=True) if validation else options
        with column_bar(self.feed, len(names)) as bar:
            for number, chunk in enumerate(batched(names, self.feed.width, strict=False)):
                report = partial(bar.reach, before=number * self.feed.width)
                yield from self._fit_chunk(chunk, options, validation, report)
                report(len(chunk))

    def _fit_chunk(
        self,
        names: Sequence[str],
        options: Options,
        validation: Fitter | None,
        report: Callable[[int], None],
    ) -> Iterator[ColumnOutcome]:
        self.target.kind.require_suited(options)
        requests, skipped = requests_for(self.feed, names, options)
        yield from skipped
        lanes, threads = [lane_for(request, self.target) for request in requests], options.n_jobs
        fold, scan_validation = self._sketches.start(requests, lanes, threads), None
        if validation is not None:
            scan_validation = partial(holdout.scan, validation.feed, validation._batches, requests)
        batches = self._batches.map(Batch.without_columns)
        outcomes = run_fold(lanes, batches, threads, fold, scan_validation, report)
        yield from map(partial(interpret, self.feed, self.target), requests, outcomes, strict=True)


def column_bar(feed: Feed, total: int) -> Bar:
    """Return a bar that counts finished columns. A stream shows its passes instead."""
    return Bar(Progress(show=False) if feed.streams else feed.progress, total, "column")


def requests_for(
    feed: Feed, names: Sequence[str], options: Options
) -> tuple[list[Request], list[Skipped]]:
    """Return the request for each column that can be analysed, and why the others cannot."""
    requests, skipped = [], []
    for name in names:
        try:
            requests.append(Request.named(feed.columns, name, options))
        except UnsupportedTypeError as error:
            skipped.append(Skipped.unsupported(name, str(error)))
    return requests, skipped


def lane_for(request: Request, target: Target) -> Lane:
    """Return the lane that fits a column against `target`, which must suit its options."""
    target.kind.require_suited(request.options)
    return request.lane(target.export(request.column.name))


def interpret(feed: Feed, target: Target, request: Request, outcome: Outcome) -> ColumnOutcome:
    """Return the bins that the core's `outcome` for a column amounts to, or why it has none."""
    name = request.column.name
    if name in feed.refused:
        return Skipped.unsupported(name, feed.refused[name])
    if isinstance(outcome, _core.Refusal):
        error = refusal(name, request.options, outcome.conflict)
        return Skipped(name, str(error), error)
    assert isinstance(outcome, _core.Fit)
    criterion = request.options.criterion or target.task.default_criterion
    fitted = FittedColumn.of(request, criterion, target.kind, outcome)
    numerals = feed.numerals(request.column) if request.may_be_numbers else None
    if numerals and numerals.is_mostly_numbers:
        fitted = replace(fitted, numerals=numerals)
    if target.clusters and target.clusters.inferred and target.clusters.inferred.key == name:
        return fitted.with_remark("taken as the unit: its rows share the target beyond chance")
    return fitted


def required(outcome: ColumnOutcome) -> FittedColumn:
    """Return the bins of a column that the analysis cannot do without, or raise its error."""
    if isinstance(outcome, Skipped):
        raise outcome.error
    return outcome


def split_outcomes(outcomes: Iterable[ColumnOutcome]) -> tuple[list[FittedColumn], dict[str, str]]:
    """Return the columns that have bins, and for each of the others the reason."""
    outcomes = list(outcomes)
    fitted = [column for column in outcomes if isinstance(column, FittedColumn)]
    reasons = {column.name: column.reason for column in outcomes if isinstance(column, Skipped)}
    return fitted, reasons


def raise_conflicts(outcomes: Iterable[ColumnOutcome], options: Options) -> list[ColumnOutcome]:
    """Return `outcomes`, but raise a conflict of constraints in `per_column` or in every column."""
    outcomes = list(outcomes)
    skipped = [column for column in outcomes if isinstance(column, Skipped)]
    for name, _, error in skipped:
        is_essential = len(skipped) == len(outcomes) or name in options.per_column
        if isinstance(error, ConstraintError) and is_essential:
            raise error
    return outcomes
