"""Reads the two sides of a validation: fits or takes the bins, and counts rows in them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from binsift import _core
from binsift.analyses.validation.comparison import Watched
from binsift.analyses.validation.counting import Counted, Recount
from binsift.backends.feed import Feed
from binsift.backends.registry import open_table
from binsift.binning.bins import Bins
from binsift.binning.fitted import FittedColumn
from binsift.binning.fitter import Fitter, raise_conflicts, split_outcomes
from binsift.binning.setup import NO_TARGET, Setup, spelled_out
from binsift.errors import ColumnNotFoundError, DataError, OptionError
from binsift.fold.driver import Lane, run_surveys
from binsift.fold.rows import EncodedRows
from binsift.input.options import Names, Options, Source, Subdivision
from binsift.input.schema import Schema, is_name
from binsift.mapping.bin_mapping import date_parts_of
from binsift.targets.encoded import EncodedTable
from binsift.targets.groups import first_group
from binsift.targets.target import Target

# A shift inside a bin would not show, so a column's bins are divided at so many quantiles.
_EVEN_BINS = 10


@dataclass(frozen=True)
class Call:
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
        if self.prediction is None or not (must or _has(setup.backend.schema, self.prediction)):
            return setup
        return setup.with_roles({"prediction": self.prediction})


def _has(schema: Schema, source: Source) -> bool:
    try:
        schema.inputs(source, "")
    except ColumnNotFoundError:
        return False
    return True


@dataclass(frozen=True)
class Train:
    """The bins, and the train rows in them. Without test rows, these are all periods."""

    setup: Setup
    feed: Feed
    target: Target
    columns: Mapping[str, Watched]
    recount: Recount | None
    counts: Mapping[str, Sequence[Counted] | str]
    skipped: Mapping[str, str]

    @classmethod
    def of(
        cls, call: Call, data: Any, ready: Mapping[str, Bins] | None, *, has_test: bool
    ) -> Train:
        mappings = {name: each.mapping for name, each in (ready or {}).items()}
        setup = Setup.of(open_table(data, kept=mappings), call.target, call.keywords, mappings)
        if has_test:
            call.require_columns()
            with suppress(ColumnNotFoundError):
                # Only the test rows are split into periods, but these are nothing to validate.
                setup = replace(setup, roles=setup.with_keys("by", call.by).roles)
        else:
            setup = setup.with_keys("by", call.by)
        setup = call.predicting(setup, must=not has_test).with_clusters(call.unit, call.exclude)
        names, skipped = setup.chosen(call.columns, call.exclude), setup.misused(call.columns)
        if ready is not None:
            asked = spelled_out(call.columns)
            skipped |= {
                name: "bins= has no bins for it"
                for name in names
                if name in asked and name not in ready
            }
            absent = (n for n in ready if call.columns is None and n not in setup.backend.schema)
            skipped |= dict.fromkeys(absent, "the train rows have no such column")
            names = [name for name in names if name in ready]

        feed, options = (
            setup.feed(names),
            replace(setup.options, subdivision=Subdivision(_EVEN_BINS, _EVEN_BINS)),
        )
        fits_all = has_test and ready is None
        fitter = Fitter.of(feed, options, names if fits_all else [])
        target, recount = fitter.target, None
        if not fits_all or "prediction" in feed.roles:
            recount = Recount.of(feed, target, options)
            fitter = fitter if has_test else Fitter(feed, _first_period(recount, options))
        fitted: list[FittedColumn] = []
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
            counts = recount.count({name: each.mapping for name, each in columns.items()})
        return cls(setup, feed, target, columns, recount, counts, skipped)

    def singletons(self, names: Sequence[str]) -> Mapping[str, _core.Tally]:
        """The sums by bin of the rows that are alone in their level. This takes another pass."""
        mappings = {
            name: self.columns[name].mapping for name in names if self.columns[name].mapping.groups
        }
        if not mappings:
            return {}
        recount = self.recount or Recount.of(self.feed, self.target, self.setup.options)
        return recount.singletons(mappings)


def _fit(
    fitter: Fitter, names: Sequence[str], options: Options
) -> tuple[list[FittedColumn], dict[str, str]]:
    """A number that never varies becomes a level, beside which any other value will show."""
    fitted, reasons = split_outcomes(raise_conflicts(fitter.fit(names, options), options))
    searched = (f for f in fitted if f.kind == "number" and f.mapping.size == 1)
    constant = [each.name for each in searched if each.fit.remark == "constant"]
    as_levels = Options(nominal=constant, n_jobs=options.n_jobs, subdivision=options.subdivision)
    again = {each.name: each for each in split_outcomes(fitter.fit(constant, as_levels))[0]}
    return [again.get(each.name, each) for each in fitted], reasons


def _first_period(recount: Recount, options: Options) -> EncodedTable:
    assert recount.periods is not None
    keys, encoded = recount.periods.columns(), recount.first_period()
    first = first_group(keys)
    if len(keys[0]) == 1:
        raise DataError(f"by= makes a single period ({first}), which leaves none to compare")
    plan = _core.Plan.survey("float64" if encoded.target.mapping is None else "integer", 1)
    batches = encoded.rows.map(EncodedRows.target_as_column)
    (survey,) = run_surveys([Lane(plan)], batches, options.n_jobs)
    if survey.rows == 0 or survey.distinct is not None:
        raise DataError(
            f"the target {encoded.target.name!r} is constant or missing in the first period "
            f"({first}), which all others are compared with; drop its rows, or take longer periods"
        )
    return encoded


def count_test(
    call: Call, data: Any, train: Train
) -> tuple[Recount, Mapping[str, Sequence[Counted] | str]]:
    mappings = {name: each.mapping for name, each in train.columns.items()}
    backend, hints = open_table(data, kept=mappings), {}
    schema = backend.schema.with_date_parts(date_parts_of(mappings))
    if is_name(call.target) and train.target.mapping:
        hints[str(call.target)] = train.target.mapping.hint
    schema.require(
        (name for name in spelled_out(call.columns) if name in train.columns), "columns="
    )
    keywords = {
        k: v
        for k, v in call.keywords.items()
        if k in ("weights", "frequency", "n_jobs", "progress")
    }
    setup = Setup.of(
        backend,
        call.target if _has(schema, call.target) else NO_TARGET,
        keywords,
        mappings,
        hints,
        {"columns": train.setup.backend.read_options.get("columns", {})},
    )
    setup = call.predicting(
        setup.with_keys("by", call.by), must="prediction" not in train.setup.sources
    )
    excluded = train.setup.backend.select_names("exclude=", call.exclude) or ()
    if call.unit is None:
        setup = setup.with_clusters_of(train.setup)
    else:
        setup = setup.with_clusters(
            call.unit, [name for name in excluded if name in schema.positions]
        )
    mappings = {name: each for name, each in mappings.items() if name in schema}
    options = replace(train.setup.options, inferred_clusters=setup.options.inferred_clusters)
    recount = Recount.of(setup.feed(list(mappings)), train.target, options)
    return recount, recount.count(mappings)
