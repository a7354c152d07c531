"""Fits the bins of many columns against one target."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from binsift.backends.feed import Feed
from binsift.binning import holdout
from binsift.binning.early_sketches import Preview
from binsift.binning.fitted import FittedColumn
from binsift.binning.refusals import refusal
from binsift.binning.request import Request
from binsift.errors import BinsiftError, ConstraintError, UnsupportedTypeError
from binsift.fold import plans
from binsift.fold.driver import Batch, Lane, fold
from binsift.fold.rows import EncodedRows
from binsift.input.options import Options
from binsift.progress import Bar, Progress
from binsift.targets.target import Along, EncodedTable, Target, encode


class Skipped(NamedTuple):
    """A column without bins, and why."""

    name: str
    reason: str
    error: BinsiftError

    @classmethod
    def unsupported(cls, name: str, reason: str) -> Skipped:
        return cls(name, reason, UnsupportedTypeError(f"cannot analyse column {name!r}: {reason}"))


class Fitter:
    """A table with its target encoded."""

    def __init__(self, feed: Feed, encoded: EncodedTable, preview: Preview | None = None) -> None:
        self.feed, self.encoded, self.target = feed, encoded, encoded.target
        self._preview, self._batches = (
            preview or Preview([]),
            encoded.samples.map(EncodedRows.batch),
        )

    @classmethod
    def of(
        cls,
        feed: Feed,
        options: Options,
        names: Sequence[str],
        *,
        sketch: bool = True,
        along: Sequence[Along] = (),
    ) -> Fitter:
        """With `sketch`, a stream's first `names` are sketched while the target is read."""
        ahead = names[: feed.width] if feed.streams and sketch else ()
        preview = Preview(requested(feed, ahead, options)[0])
        encoded = encode(feed, options, len(names), [*along, preview.along()] if ahead else along)
        return cls(feed, encoded, preview)

    def reading(self, encoded: EncodedTable) -> Fitter:
        """For the same rows, with more known about them."""
        return Fitter(self.feed, encoded, self._preview)

    def fit(
        self, names: Sequence[str], options: Options, validation: Fitter | None = None
    ) -> Iterator[FittedColumn | Skipped]:
        """Each column's bins, or else why it has none. They must hold on `validation` too."""
        if validation is not None:
            plans.require_order("validation=", self.target.measure)
        size = self.feed.width
        with column_bar(self.feed, len(names)) as bar:
            for start in range(0, len(names), size):
                some, report = names[start : start + size], partial(bar.reach, before=start)
                yield from self._fit_some(some, options, validation, report)
                report(len(some))

    def _fit_some(
        self,
        names: Sequence[str],
        options: Options,
        validation: Fitter | None,
        report: Callable[[int], None],
    ) -> Iterator[FittedColumn | Skipped]:
        settings = partial(self.target.settings, validate=validation is not None)
        shared, (requests, skipped) = settings(options), requested(self.feed, names, options)
        yield from skipped
        asked = (shared if each.options is options else settings(each.options) for each in requests)
        pairs = zip(requests, asked, strict=True)
        lanes = [each.lane(self.target.for_column(own, each.column.name)) for each, own in pairs]
        state, validate = self._preview.start(requests, lanes, options.n_jobs), None
        if validation is not None:
            validate = partial(holdout.scan, validation.feed, validation._batches, requests)
        fits = fold(lanes, self._batches.map(Batch.fresh), options.n_jobs, state, validate, report)
        yield from map(partial(outcome, self.feed, self.target), requests, lanes, fits, strict=True)


def column_bar(feed: Feed, total: int) -> Bar:
    """Counts finished columns. A stream shows its passes instead."""
    return Bar(Progress(show=False) if feed.streams else feed.progress, total, "column")


def requested(
    feed: Feed, names: Sequence[str], options: Options
) -> tuple[list[Request], list[Skipped]]:
    """What is asked for each column that can be analysed, and why the others cannot."""
    requests, skipped = [], []
    for name in names:
        try:
            requests.append(Request.named(feed.columns, name, options))
        except UnsupportedTypeError as error:
            skipped.append(Skipped.unsupported(name, str(error)))
    return requests, skipped


def outcome(
    feed: Feed, target: Target, request: Request, lane: Lane, fit: Any
) -> FittedColumn | Skipped:
    """What the core's `fit` amounts to."""
    name = request.column.name
    if name in feed.refused:
        return Skipped.unsupported(name, feed.refused[name])
    if "conflict" in fit:
        conflict = refusal(name, request.options, fit["conflict"])
        return Skipped(name, str(conflict), conflict)
    fitted = FittedColumn.of(request, lane.settings["criterion"], target.kind, fit)
    if request.may_be_numbers and (numerals := feed.numerals(request.column)):
        fitted = replace(fitted, numerals=numerals) if numerals.is_mostly_numbers else fitted
    if target.units and target.units.inferred and target.units.inferred.key == name:
        return fitted.remarking("taken as the unit: its rows share the target beyond chance")
    return fitted


def required(outcome: FittedColumn | Skipped) -> FittedColumn:
    """The bins of a column that the analysis cannot do without."""
    if isinstance(outcome, Skipped):
        raise outcome.error
    return outcome


def sorted_out(
    outcomes: Iterable[FittedColumn | Skipped],
) -> tuple[list[FittedColumn], dict[str, str]]:
    """The columns that have bins, and why each other has none."""
    fitted, reasons = [], {}
    for each in outcomes:
        if isinstance(each, Skipped):
            reasons[each.name] = each.reason
        else:
            fitted.append(each)
    return fitted, reasons


def raising_conflicts(
    outcomes: Iterable[FittedColumn | Skipped], options: Options
) -> list[FittedColumn | Skipped]:
    """Constraints that cannot hold are an error if they are a column's own, or leave no column."""
    outcomes = list(outcomes)
    is_any = any(isinstance(each, FittedColumn) for each in outcomes)
    for name, _, error in (each for each in outcomes if isinstance(each, Skipped)):
        if isinstance(error, ConstraintError) and (not is_any or name in options.per_column):
            raise error
    return outcomes
