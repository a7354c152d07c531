"""`validate`: whether columns' bins hold on other rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Protocol, Unpack

import polars as pl

from binsift.engine import fold
from binsift.engine.encoder import counting
from binsift.engine.fitted import Fitted
from binsift.engine.fitting import Fitter, raising_conflicts, sorted_out
from binsift.engine.recount import Counted, Recount
from binsift.engine.sample import Sample
from binsift.engine.setup import NO_TARGET, Setup, spelled_out
from binsift.engine.target import Encoded, Target
from binsift.errors import BinsiftError, ColumnNotFoundError, DataError, OptionError, nothing_left
from binsift.input.options import (
    ColumnKeywords,
    FixedBins,
    KeywordsButBins,
    Names,
    Options,
    Source,
    Task,
)
from binsift.input.schema import Schema, is_name
from binsift.results.bins import Bins
from binsift.results.screening import Screening
from binsift.results.validation import Compared, Validation, Watched

# A shift inside a bin would not show, so a column's bins are divided at so many quantiles.
_EVEN_BINS = 10


class FittedBinner(Protocol):
    """A `Binner` or a `Discretizer`."""

    @property
    def bins_(self) -> Mapping[str, Bins]: ...

    @property
    def task_(self) -> Task | None: ...

    @property
    def event_(self) -> Any: ...


def validate(
    train: Any,
    test: Any = None,
    target: Source | None = None,
    columns: Names | None = None,
    exclude: Names | None = None,
    *,
    bins: FittedBinner | Screening | FixedBins | None = None,
    by: Source | None = None,
    prediction: Source | None = None,
    unit: Source | None = None,
    **options: Unpack[KeywordsButBins],
) -> Validation:
    """Count the same bins on train and on test rows, and say what became of each column.

    Args:
        train: A Polars, pandas, PyArrow or Dask frame, or a path or glob of files.
        test: Other rows of the same columns. Without the target, they still show any shift.
        target: A column name, or a Polars expression.
        columns: The columns to validate, as names or Polars selectors; by default all.
        exclude: Columns to leave out.
        bins: A fitted `Binner` or `Discretizer`, a `Screening`, or bins as in `screen`. By default
            the best bins on the train rows, and deciles for a number without an effect.
        by: A column or an expression that gives each row's period. Each period of `test` is
            compared with `train`; without `test`, each later period with the first.
        prediction: A column or an expression, whose mean is shown beside the target's.
        unit: As in `screen`.
        **options: See docs/api.md.

    Returns:
        A summary with a row a column, and a table with a row a bin.
    """
    if target is None or (test is None and by is None):
        raise OptionError(
            "call validate(train, test, target), or validate(data, target=..., by=...) to compare "
            "periods"
        )
    ready, keywords = _ready(bins, options)
    call = _Call(target, columns, exclude, by, prediction, unit, keywords)
    first = _Train.of(call, train, ready, has_test=test is not None)
    skipped = dict(first.skipped)
    if test is None:
        assert first.recount is not None
        second, counts = first.recount, first.counts
    else:
        try:
            second, counts = _count_test(call, test, first)
        except BinsiftError as error:
            raise type(error)(f"in the test rows, {error}") from None

    compared, start = [], int(test is None)
    for name, own in first.columns.items():
        before, after = first.counts[name], counts.get(name, "the test rows have no such column")
        if isinstance(before, str) or isinstance(after, str):
            skipped[name] = before if isinstance(before, str) else str(after)
        else:
            compared.append(Compared(own, before[0], after[start:]))
    if not compared:
        raise nothing_left("no column is left to validate", skipped)
    periods = second.periods.columns() if second.periods else []
    sides = first.recount.target if first.recount else first.target, second.target
    return Validation(compared, periods, skipped, first.target, sides, from_first=test is None)


def _ready(
    bins: Any, options: Mapping[str, Any]
) -> tuple[Mapping[str, Bins] | None, dict[str, Any]]:
    """Any bins that are fitted already, and the keywords. Those bins keep their task and event."""
    if isinstance(bins, Screening):
        ready, task, event = {name: bins[name].bins for name in bins}, bins.task, bins.event
    elif hasattr(type(bins), "bins_"):
        ready, task, event = bins.bins_, bins.task_, bins.event_
    else:
        return None, {**options, "bins": bins}
    for option in options.keys() & {*ColumnKeywords.__annotations__, "per_column"}:
        raise OptionError(f"{option}= shapes new bins, but those of bins= are fitted; drop one")
    is_own = options.keys() & {"task", "target_bins"}
    return ready, ({} if is_own else {"task": task, "event": event}) | dict(options)


@dataclass(frozen=True)
class _Call:
    """The arguments that apply to both sets of rows."""

    target: Source
    columns: Names | None
    exclude: Names | None
    by: Source | None
    prediction: Source | None
    unit: Source | None
    keywords: Mapping[str, Any]

    def require_columns(self) -> None:
        """Values could belong to only one of two frames."""
        given = {role: self.keywords.get(role) for role in ("weights", "frequency")}
        given |= {"target": self.target, "prediction": self.prediction}
        sources = [*given.items()]
        for role, own in (("by", self.by), ("unit", self.unit)):
            sources += [(role, each) for each in (own if isinstance(own, list | tuple) else [own])]
        for role, each in sources:
            if not (each is None or is_name(each) or isinstance(each, pl.Expr)):
                raise OptionError(
                    f"with train and test rows, {role} must be a column name or an expression; "
                    "add its values to them as a column"
                )

    def predicting(self, setup: Setup, *, must: bool) -> Setup:
        """With the role of any prediction, unless the rows lack it and need not have it."""
        if self.prediction is None or not (must or _has(setup.dataset.schema, self.prediction)):
            return setup
        return setup.having({"prediction": self.prediction})


def _has(schema: Schema, source: Source) -> bool:
    try:
        schema.inputs(source, "")
    except ColumnNotFoundError:
        return False
    return True


@dataclass(frozen=True)
class _Train:
    """The bins, and the train rows in them. Without test rows, these are all periods."""

    setup: Setup
    target: Target
    columns: Mapping[str, Watched]
    recount: Recount | None
    counts: Mapping[str, Sequence[Counted] | str]
    skipped: Mapping[str, str]

    @classmethod
    def of(
        cls, call: _Call, data: Any, ready: Mapping[str, Bins] | None, *, has_test: bool
    ) -> _Train:
        hints = {name: each._rule.hint for name, each in (ready or {}).items()}
        setup = Setup.of(data, Schema(data), call.target, call.keywords, hints)
        if has_test:
            call.require_columns()
            with suppress(ColumnNotFoundError):
                # Only the test rows are split into periods, but these are nothing to validate.
                setup = replace(setup, roles=setup.keyed("by", call.by).roles)
        else:
            setup = setup.keyed("by", call.by)
        setup = call.predicting(setup, must=not has_test).in_units(call.unit, call.exclude)
        names, skipped = setup.chosen(call.columns, call.exclude), setup.misused(call.columns)
        if ready is not None:
            asked = spelled_out(call.columns)
            skipped |= {
                name: "bins= has no bins for it"
                for name in names
                if name in asked and name not in ready
            }
            absent = ready.keys() - setup.dataset.schema.positions if call.columns is None else ()
            skipped |= {
                name: "the train rows have no such column" for name in ready if name in absent
            }
            names = [name for name in names if name in ready]

        feed, options = setup.feed(names), replace(setup.options, even=(_EVEN_BINS, _EVEN_BINS))
        fits_all = has_test and ready is None
        fitter = Fitter.of(feed, options, names if fits_all else [])
        target, recount = fitter.target, None
        if not fits_all or "prediction" in feed.roles:
            recount = Recount.of(feed, target, options)
            fitter = fitter if has_test else Fitter(feed, _first_period(recount, options))
        fitted: list[Fitted] = []
        if ready is None:
            fitted, reasons = _fit(fitter, names, options)
            columns = {each.name: Watched.fitted(each, fitter.target) for each in fitted}
            skipped |= reasons
        else:
            columns = {name: Watched.ready(ready[name]) for name in names}
        counts: Mapping[str, Sequence[Counted] | str]
        if recount is None:
            counts = {each.name: [Counted.of(each)] for each in fitted}
        else:
            counts = recount.count({name: each.rule for name, each in columns.items()})
        return cls(setup, target, columns, recount, counts, skipped)


def _fit(
    fitter: Fitter, names: Sequence[str], options: Options
) -> tuple[list[Fitted], dict[str, str]]:
    """A number that never varies becomes a level, beside which any other value will show."""
    fitted, reasons = sorted_out(raising_conflicts(fitter.fit(names, options), options))
    searched = (f for f in fitted if f.kind == "number" and f.rule.size == 1)
    constant = [each.name for each in searched if each.fit["remark"] == "constant"]
    as_levels = Options(nominal=constant, n_jobs=options.n_jobs, even=options.even)
    again = {each.name: each for each in sorted_out(fitter.fit(constant, as_levels))[0]}
    return [again.get(each.name, each) for each in fitted], reasons


def _first_period(recount: Recount, options: Options) -> Encoded:
    assert recount.periods is not None
    keys, encoded = recount.periods.columns(), recount.first_period()
    first = ", ".join(f"{key.name} = {key[0]}" for key in keys)
    if len(keys[0]) == 1:
        raise DataError(f"by= makes a single period ({first}), which leaves none to compare")
    lane = counting(("survey", "float64" if encoded.target.rule is None else "integer", 1))
    (survey,) = fold.fold([lane], encoded.samples.map(Sample.counted), options.n_jobs)
    if survey["rows"] == 0 or survey["distinct"] is not None:
        raise DataError(
            f"the target {encoded.target.name!r} is constant or missing in the first period "
            f"({first}), which all others are compared with; drop its rows, or take longer periods"
        )
    return encoded


def _count_test(
    call: _Call, data: Any, train: _Train
) -> tuple[Recount, Mapping[str, Sequence[Counted] | str]]:
    schema, hints = Schema(data), {name: each.rule.hint for name, each in train.columns.items()}
    if is_name(call.target) and train.target.rule:
        hints[str(call.target)] = train.target.rule.hint
    schema.require(
        (name for name in spelled_out(call.columns) if name in train.columns), "columns="
    )
    keywords = {
        k: v
        for k, v in call.keywords.items()
        if k in ("weights", "frequency", "n_jobs", "progress")
    }
    setup = Setup.of(
        data, schema, call.target if _has(schema, call.target) else NO_TARGET, keywords, hints
    )
    setup = call.predicting(
        setup.keyed("by", call.by), must="prediction" not in train.setup.sources
    )
    excluded = train.setup.dataset.named("exclude=", call.exclude) or ()
    setup = setup.in_units(call.unit, [name for name in excluded if name in schema.positions])
    rules = {name: each.rule for name, each in train.columns.items() if name in schema.positions}
    recount = Recount.of(setup.feed(list(rules)), train.target, train.setup.options)
    return recount, recount.count(rules)
