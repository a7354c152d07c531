"""Reads the two sides of a validation: fits or takes the bins, and counts rows in them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from binsift import _core
from binsift.analyses.validation.comparison import ValidatedColumn
from binsift.analyses.validation.counting import BinCounter, BinCounts, CountsByColumn
from binsift.backends.feed import Feed
from binsift.backends.registry import open_table
from binsift.binning.bins import Bins
from binsift.binning.fitted import FittedColumn
from binsift.binning.fitter import Fitter, raise_conflicts, split_outcomes
from binsift.binning.setup import NO_TARGET, Setup, explicit_names
from binsift.errors import ColumnNotFoundError, DataError, OptionError
from binsift.fold.driver import Lane, run_surveys
from binsift.fold.rows import EncodedRows
from binsift.input.options import WEIGHTING_OPTIONS, Names, Options, Source, Subdivision
from binsift.input.schema import Schema, is_name
from binsift.mapping.bin_mapping import date_parts_of
from binsift.targets.encoded import EncodedTable
from binsift.targets.groups import first_group_text
from binsift.targets.target import Target

# A shift inside a bin would not show, so a column's bins are also divided at its deciles.
_DECILES = Subdivision(10, 10)
# The options that apply to reading the test rows. The others shape the bins.
_TEST_OPTIONS = (*WEIGHTING_OPTIONS, "n_jobs", "progress")


@dataclass(frozen=True)
class Arguments:
    """The arguments of `validate` that name columns, and its options, as `keywords`.

    With a test table, `by` splits only that table, and only `_TEST_OPTIONS` apply to it.
    """

    target: Source
    columns: Names | None
    exclude: Names | None
    by: Source | None
    prediction: Source | None
    unit: Source | None
    keywords: Mapping[str, Any]

    def refuse_values(self) -> None:
        """Refuse a role that is passed as values, which could belong to only one of two tables."""
        sources = [(role, self.keywords.get(role)) for role in WEIGHTING_OPTIONS]
        sources += [("target", self.target), ("prediction", self.prediction)]
        for role, keys in (("by", self.by), ("unit", self.unit)):
            sources += [(role, key) for key in (keys if isinstance(keys, list | tuple) else [keys])]
        for role, source in sources:
            if not (source is None or is_name(source) or isinstance(source, pl.Expr)):
                raise OptionError(
                    f"with train and test rows, {role} must be a column name or an expression; "
                    "add its values to them as a column"
                )

    def add_prediction(self, setup: Setup, *, optional: bool) -> Setup:
        """Return `setup` with any prediction, unless that is `optional` and the table lacks it."""
        source = self.prediction
        if source is None or (optional and not _has(setup.backend.schema, source)):
            return setup
        return setup.with_roles({"prediction": source})


@dataclass(frozen=True)
class TrainSide:
    """The bins, and the train table counted in them.

    Without a test table, `counts` has every period, and the bins are those of the first. `counter`
    is None if fitting the bins has counted all that is needed.
    """

    setup: Setup
    feed: Feed
    target: Target
    columns: Mapping[str, ValidatedColumn]
    counter: BinCounter | None
    counts: CountsByColumn
    skipped: Mapping[str, str]

    @classmethod
    def read(
        cls, data: Any, args: Arguments, prefitted: Mapping[str, Bins] | None, *, has_test: bool
    ) -> TrainSide:
        """Fit the bins on `data`, unless they are `prefitted`, and count its rows in them."""
        mappings = {name: bins.mapping for name, bins in (prefitted or {}).items()}
        setup = Setup.of(open_table(data, kept=mappings), args.target, args.keywords, mappings)
        if has_test:
            args.refuse_values()
            with suppress(ColumnNotFoundError):
                # Only the test rows are split into periods, but the keys are nothing to validate.
                setup = replace(setup, roles=setup.with_keys("by", args.by).roles)
        else:
            setup = setup.with_keys("by", args.by)
        setup = args.add_prediction(setup, optional=has_test).with_clusters(args.unit, args.exclude)
        names, skipped = (
            setup.columns_to_fit(args.columns, args.exclude),
            setup.role_conflicts(args.columns),
        )
        if prefitted is not None:
            requested = explicit_names(args.columns)
            without_bins = (n for n in names if n in requested and n not in prefitted)
            skipped |= dict.fromkeys(without_bins, "bins= has no bins for it")
            if args.columns is None:
                absent = (name for name in prefitted if name not in setup.backend.schema)
                skipped |= dict.fromkeys(absent, "the train rows have no such column")
            names = [name for name in names if name in prefitted]

        feed, options = setup.feed(names), replace(setup.options, subdivision=_DECILES)
        fits_all_rows = has_test and prefitted is None
        fitter = Fitter.of(feed, options, names if fits_all_rows else [])
        target, counter = fitter.target, None
        if not fits_all_rows or "prediction" in feed.roles:
            counter = BinCounter.of(feed, target, options)
            fitter = fitter if has_test else Fitter(feed, _first_period(counter, options))
        if prefitted is None:
            fitted, reasons = _fit(fitter, names, options)
            columns = {c.name: ValidatedColumn.fitted(c, fitter.target) for c in fitted}
            skipped |= reasons
        else:
            columns = {name: ValidatedColumn.prefitted(prefitted[name]) for name in names}
        if counter is not None:
            counts = counter.count({name: column.mapping for name, column in columns.items()})
        else:
            counts = {column.name: [BinCounts.of(column)] for column in fitted}
        return cls(setup, feed, target, columns, counter, counts, skipped)

    def singletons(self, names: Sequence[str]) -> Mapping[str, _core.Tally]:
        """In another pass, tally by bin the rows that are alone in their level of `names`."""
        mappings = {n: mapping for n in names if (mapping := self.columns[n].mapping).groups}
        if not mappings:
            return {}
        counter = self.counter or BinCounter.of(self.feed, self.target, self.setup.options)
        return counter.singletons(mappings)


def count_test(data: Any, args: Arguments, train: TrainSide) -> tuple[BinCounter, CountsByColumn]:
    """Count the test table in the bins of `train`. It may lack the target, and some columns."""
    mappings = {name: column.mapping for name, column in train.columns.items()}
    backend, hints = open_table(data, kept=mappings), {}
    schema = backend.schema.with_date_parts(date_parts_of(mappings))
    if is_name(args.target) and train.target.mapping:
        hints[str(args.target)] = train.target.mapping.hint
    schema.require((name for name in explicit_names(args.columns) if name in mappings), "columns=")
    target = args.target if _has(schema, args.target) else NO_TARGET
    keywords = {name: value for name, value in args.keywords.items() if name in _TEST_OPTIONS}
    read_options = {"columns": train.setup.backend.read_options.get("columns", {})}
    setup = Setup.of(backend, target, keywords, mappings, hints, read_options)
    setup = setup.with_keys("by", args.by)
    setup = args.add_prediction(setup, optional="prediction" in train.setup.sources)
    excluded = train.setup.backend.select_names("exclude=", args.exclude) or ()
    if args.unit is None:
        setup = setup.with_clusters_of(train.setup)
    else:
        setup = setup.with_clusters(args.unit, [n for n in excluded if n in schema.positions])
    mappings = {name: mapping for name, mapping in mappings.items() if name in schema}
    options = replace(train.setup.options, inferred_clusters=setup.options.inferred_clusters)
    counter = BinCounter.of(setup.feed(list(mappings)), train.target, options)
    return counter, counter.count(mappings)


def _has(schema: Schema, source: Source) -> bool:
    """Return whether a table has all the columns that `source` reads."""
    try:
        schema.inputs(source, "")
    except ColumnNotFoundError:
        return False
    return True


def _fit(
    fitter: Fitter, names: Sequence[str], options: Options
) -> tuple[list[FittedColumn], dict[str, str]]:
    """Return the columns that have bins, and why the others have none. Raise a conflict.

    A number that never varies is fitted again as a level, beside which any other value will show.
    """
    fitted, reasons = split_outcomes(raise_conflicts(fitter.fit(names, options), options))
    uncut = (column for column in fitted if column.kind == "number" and column.mapping.size == 1)
    constant = [column.name for column in uncut if column.fit.remark == "constant"]
    as_levels = Options(nominal=constant, n_jobs=options.n_jobs, subdivision=options.subdivision)
    refitted = {c.name: c for c in split_outcomes(fitter.fit(constant, as_levels))[0]}
    return [refitted.get(column.name, column) for column in fitted], reasons


def _first_period(counter: BinCounter, options: Options) -> EncodedTable:
    """Return the rows of the first period, or refuse one that others cannot be compared with."""
    assert counter.periods is not None
    keys, encoded = counter.periods.key_columns(), counter.first_period()
    first = first_group_text(keys)
    if len(keys[0]) == 1:
        raise DataError(f"by= makes a single period ({first}), which leaves none to compare")
    plan = _core.Plan.survey("integer" if encoded.target.kind.has_classes else "float64", 1)
    batches = encoded.rows.map(EncodedRows.target_as_column)
    (survey,) = run_surveys([Lane(plan)], batches, options.n_jobs)
    if survey.rows == 0 or survey.distinct is not None:
        raise DataError(
            f"the target {encoded.target.name!r} is constant or missing in the first period "
            f"({first}), which all others are compared with; drop its rows, or take longer periods"
        )
    return encoded
