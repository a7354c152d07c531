"""Counts rows in bins that were fitted on other rows, period by period."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched, groupby
from typing import Any, NamedTuple

import polars as pl

from binsift import _core
from binsift.analyses.validation.matching import ClassCounts, coded_as, finite_floats
from binsift.backends.feed import Feed
from binsift.binning.fitted import FittedColumn
from binsift.binning.fitter import column_bar
from binsift.errors import DataError, UnsupportedTypeError
from binsift.fold.driver import Lane, run_surveys
from binsift.fold.rows import EncodedRows
from binsift.input.column import Column
from binsift.input.options import Options
from binsift.mapping import assign
from binsift.mapping.bin_mapping import BinMapping
from binsift.targets.encoded import EncodedTable
from binsift.targets.groups import RowGroups, group_finder, roles_of
from binsift.targets.target import Target

MAX_PERIODS = 2000
# The most sums to hold for all columns of a pass. A single column may take eight times as many.
_MAX_SUMS = 2**24
# A level with up to this many times the rows of a typical cluster is taken to be one cluster's.
_SINGLETON_FACTOR = 1.5

# For each column, its counts in each period, or else why it cannot be counted.
type CountsByColumn = dict[str, list[BinCounts] | str]


class BinCounts(NamedTuple):
    """The rows of one period in a column's bins, which end with the missing and the unseen one."""

    tally: _core.Tally
    # If any row has a target, those without one are left out. If none has, all rows are counted.
    has_target: bool = True
    # The tally of any prediction, as if that were the target.
    prediction: _core.Tally | None = None
    # The part of `tally` from rows that are alone in their level, if those were counted.
    singletons: _core.Tally | None = None

    @classmethod
    def of(cls, fitted: FittedColumn) -> BinCounts:
        """Return the counts of the rows that the bins were fitted on."""
        return cls(fitted.fit.tally.regrouped(range(len(fitted)), fitted.mapping.unseen + 1))


@dataclass(frozen=True, eq=False)
class BinCounter:
    """A table that is ready to be counted in fitted bins.

    One pass counts all periods, as strata: those rows of period `p` that have a target are stratum
    `2 * p`, and the others `2 * p + 1`. A single period whose rows all have one needs no strata.
    """

    feed: Feed
    encoded: EncodedTable
    periods: RowGroups | None
    # The rows of each class that the fitted target lacks. They count as rows without a target.
    new_classes: Mapping[str, int]

    @classmethod
    def of(cls, feed: Feed, fitted: Target, options: Options) -> BinCounter:
        """Find the periods of `feed`, and code any target that it has as the `fitted` one."""
        roles = dict(feed.roles)
        if "target" in roles:
            # Values are matched to the fitted classes, so any order of the levels is dropped.
            roles["target"] = Column.of(roles["target"].name, roles["target"].series)
        read, find_periods = partial(EncodedRows.of, roles=roles), group_finder(feed, options)
        parts, has_periods = feed.parts.map(read), bool(roles_of(roles, "by"))

        def first_pass(rows: EncodedRows) -> tuple[Any, ...]:
            n_with_target = rows.having_target().totals().kept if rows.target else 0
            classes = ClassCounts.of(rows, fitted.mapping)
            periods = find_periods(rows) if has_periods else None
            return rows.totals(), n_with_target, periods, classes

        if (results := parts.reduce(first_pass)) is None:
            raise DataError("the table has no rows")
        totals, n_with_target, periods, classes = results
        totals.check(roles)
        new_classes = {}
        if classes is not None:
            classes.require_few_new(roles["target"].name, fitted)
            new_classes = classes.commonest_new()
            n_with_target -= int(classes.rows[-1])
        periods = periods and periods.sorted()
        n_periods = periods.table.height if periods else 1
        if n_periods > MAX_PERIODS:
            raise DataError(f"by= makes more than {MAX_PERIODS:,} periods; take longer ones")
        n_strata = 2 * n_periods if periods or n_with_target < totals.kept else 0

        def code(rows: EncodedRows) -> EncodedRows:
            coded, has_code = coded_as(rows, fitted)
            if not n_with_target:
                # If no row has the target, none is to be left out for that.
                rows = replace(rows, target=None)
            elif new_classes and rows.target:
                values = pl.select(pl.when(has_code).then(rows.target.series)).to_series()
                rows = replace(rows, target=Column.of(rows.target.name, values))
            rows = rows.with_coded_target(coded).with_scaled_weights(totals.max_weight)
            if not n_strata:
                return rows
            period = periods.group_numbers(rows.part) if periods else 0
            return replace(rows, strata=((~has_code).cast(pl.UInt32) + 2 * period).cast(pl.UInt16))

        parts, clip = parts.map(code), None
        if not fitted.kind.has_classes and n_with_target and options.search_cost:
            # These rows may have a wild value that the fitted ones lack, or the reverse.
            batches = parts.map(EncodedRows.having_target).map(EncodedRows.target_as_column)
            lane = Lane(_core.Plan.survey("float64", 1))
            clip = run_surveys([lane], batches, options.n_jobs)[0].clip
        target = replace(fitted.with_clusters(None), n_effective=n_with_target, n_strata=n_strata)
        target = replace(target, weighted="weights" in roles, clip=clip)
        encoded = EncodedTable(target, parts, (read, code))
        usable = {role: roles[role] for role in roles if n_with_target or role != "target"}
        return cls(feed, encoded.with_clusters(usable, options), periods, new_classes)

    @property
    def target(self) -> Target:
        """The target that describes the tally of a single period."""
        return self.encoded.target.without_strata()

    def first_period(self) -> EncodedTable:
        """Return the rows of the first period that have a target."""

        def step(rows: EncodedRows) -> EncodedRows:
            assert rows.strata is not None
            return replace(rows.subset(rows.strata == 0), strata=None)

        return self.encoded.then(step, self.target)

    def count(self, mappings: Mapping[str, BinMapping]) -> CountsByColumn:
        """Count the rows of each period in the bins of `mappings`."""
        n_strata, n_classes = self.encoded.target.n_strata, len(self.target.labels)
        sums_per_bin = 2 * (1 + n_strata) * (1 + 2 * max(3, n_classes))
        sums_per_column = sums_per_bin * max((m.unseen + 1 for m in mappings.values()), default=1)
        if sums_per_column > 8 * _MAX_SUMS:
            raise DataError("the bins, periods and classes make too large a table; take fewer")
        width = max(1, min(self.feed.width, _MAX_SUMS // sums_per_column))
        counts: CountsByColumn = {}
        with column_bar(self.feed, len(mappings)) as bar:
            for chunk in batched(mappings.items(), width, strict=False):
                counts |= self._count_chunk(dict(chunk))
                bar.reach(len(counts))
        return counts

    def singletons(self, mappings: Mapping[str, BinMapping]) -> dict[str, _core.Tally]:
        """Return for each column of levels the tally by bin of rows that are alone in their level.

        With clusters, those are the levels of about one cluster. Only the first period counts.
        """
        first = replace(self, encoded=self.first_period(), periods=None) if self.periods else self
        max_rows = _SINGLETON_FACTOR * (self.target.clusters.size if self.target.clusters else 1)
        by_level = {name: _bin_for_each_level(mapping) for name, mapping in mappings.items()}
        tallies = {}
        for name, counts in first.count(by_level).items():
            if not isinstance(counts, str):
                mapping, tally = mappings[name], counts[0].tally
                bin_of_level = [number for number, levels in mapping.members() for _ in levels]
                levels = zip(bin_of_level, tally.rows, strict=False)
                numbers = [number if rows <= max_rows else None for number, rows in levels]
                tallies[name] = tally.regrouped([*numbers, None, None], mapping.unseen + 1)
        return tallies

    def _count_chunk(self, mappings: Mapping[str, BinMapping]) -> CountsByColumn:
        """Count as many columns as one pass takes."""
        templates, reasons = [], {}
        for name, mapping in mappings.items():
            try:
                templates.append(assign.template(self.feed.columns, name, mapping))
            except UnsupportedTypeError as error:
                reasons[name] = str(error)
        target, prediction = self.encoded.target, self.feed.roles.get("prediction")
        step = partial(_tabulate, templates, mappings, target, prediction)
        tallies, predictions, refused = self.encoded.rows.reduce(step, [c.name for c in templates])
        reasons |= {**refused, **self.feed.refused}
        return {
            name: reasons.get(name)
            or _by_period(mapping, target.n_strata, tallies[name], predictions.get(name))
            for name, mapping in mappings.items()
        }


def _bin_for_each_level(mapping: BinMapping) -> BinMapping:
    groups = tuple((level,) for level in mapping.listed_values())
    return BinMapping(mapping.dtype, len(groups), groups=groups, date_part=mapping.date_part)


def _tabulate(
    templates: list[Column],
    mappings: Mapping[str, BinMapping],
    target: Target,
    prediction: Column | None,
    rows: EncodedRows,
) -> tuple[dict[str, Any], ...]:
    """Return each column's tally of the target, its tally of any prediction, or why it has none."""
    part, columns, refused = rows.part, {}, {}
    for template in templates:
        try:
            bound = assign.bind(part.column(template), mappings[template.name])
            columns[template.name] = bound.exported, bound.compiled, bound.mapping.missing
        except UnsupportedTypeError as error:
            refused[template.name] = str(error)

    def tally(rows: EncodedRows, target: Target) -> dict[str, _core.Tally]:
        tallies: dict[str, _core.Tally] = {}
        exported, share = rows.batch().rows, target.cluster_share
        # Columns that bear the same share of any clusters are counted together.
        for names in (list(group) for _, group in groupby(sorted(columns, key=share), share)):
            jobs = [columns[name] for name in names]
            results = _core.tabulate(jobs, exported, target.export(names[0]), part.threads)
            tallies |= zip(names, results, strict=True)
        return tallies

    predictions = {}
    if prediction is not None:
        column = part.role("prediction", prediction)
        predicted = rows.where(column.present())
        values = finite_floats(column, predicted.keep, "the prediction")
        as_target = replace(target, task=_core.Task.UNSCALED, clip=None)
        predictions = tally(predicted.with_coded_target(values), as_target)
    return tally(rows, target), predictions, refused


def _by_period(
    mapping: BinMapping, n_strata: int, tally: _core.Tally, predictions: _core.Tally | None
) -> list[BinCounts]:
    """Split a column's tally, which ends with missing and unlisted values, into its periods."""
    numbers = [*range(mapping.missing), mapping.of_missing, mapping.of_unlisted]

    def in_bins(whole: _core.Tally, stratum: int) -> _core.Tally:
        return whole.in_stratum(stratum if n_strata else None).regrouped(numbers, len(numbers))

    periods = []
    for with_target in range(0, n_strata or 1, 2):
        has_target = any(in_bins(tally, with_target).rows)
        stratum = with_target if has_target else with_target + 1
        predicted = None if predictions is None else in_bins(predictions, stratum)
        periods.append(BinCounts(in_bins(tally, stratum), has_target, predicted))
    return periods
