"""Counts rows in bins that were fitted elsewhere, against a target that was encoded elsewhere."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift import _core
from binsift.backends.feed import Feed
from binsift.binning.fitted import FittedColumn
from binsift.binning.fitter import column_bar
from binsift.errors import DataError, UnsupportedTypeError
from binsift.fold.driver import Lane, run_surveys
from binsift.fold.rows import EncodedRows, RowTotals
from binsift.input import dtypes, labels
from binsift.input.column import Column
from binsift.input.options import Options
from binsift.mapping import assign
from binsift.mapping.bin_mapping import BinMapping
from binsift.targets.encoded import EncodedTable
from binsift.targets.groups import RowGroups, finder, roles_of
from binsift.targets.target import Target

MAX_PERIODS = 2000
# The most sums to hold for one column, and for all that are counted together.
_MAX_SUMS = 2**24
# Rows of classes that the train rows lack are left out. They are an error if they are at least so
# many, and either more than this share of the rows or in the place of a class that has gone.
_MANY_NEW_ROWS, _MANY_NEW_SHARE = 5, 0.05
# Of a part's new classes, only so many of the commonest are kept by name.
_NAMED_CLASSES = 1000
# A level with up to so many times the rows of a typical unit is taken to be a single unit's.
_ONE_UNIT = 1.5


class Counted(NamedTuple):
    """The rows of one period in a column's bins, which end with the missing and the unseen one."""

    tally: _core.Tally
    # If not, these are all of the period's rows. If so, those without a target are left out.
    has_target: bool = True
    # The tally of any prediction, as if that were the target.
    prediction: _core.Tally | None = None
    # The part of `tally` from rows that are alone in their level, if those were counted.
    singletons: _core.Tally | None = None

    @classmethod
    def of(cls, fitted: FittedColumn) -> Counted:
        """Return the rows that the bins were fitted on."""
        return cls(fitted.fit.tally.regrouped(range(len(fitted)), fitted.mapping.unseen + 1))


class _Classes(NamedTuple):
    """The rows of each class that a target is coded by, and those of any other."""

    # For each known class, then for missing values, and last for all other classes together.
    rows: NDArray[Any]
    new: Counter[str]

    @classmethod
    def of(cls, sample: EncodedRows, mapping: BinMapping) -> _Classes | None:
        """Count the rows that take part, by their frequency. None if no row has a target."""
        if sample.target is None or not sample.target.present().any():
            return None
        numbers = _class_numbers(sample.target, mapping, sample.part.threads)
        times = np.ones(len(numbers)) if sample.frequency is None else sample.frequency.to_numpy()
        times = times if sample.keep is None else times * sample.keep.to_numpy()
        is_new, new = (numbers == mapping.unseen) & (times > 0), Counter[str]()
        if is_new.any():
            values = sample.target.series.filter(pl.Series(is_new))
            plain = values.cast(pl.String) if dtypes.is_text(values.dtype) else values
            table = pl.DataFrame({"value": dtypes.physical(plain), "rows": times[is_new]})
            table = table.group_by("value").sum().top_k(_NAMED_CLASSES, by=["rows", "value"])
            names = labels.texts(table["value"].to_list(), values.dtype)
            new.update(dict(zip(names, map(int, table["rows"]), strict=True)))
        return cls(np.bincount(numbers, times, mapping.unseen + 1), new)

    def merge(self, other: _Classes) -> _Classes:
        return _Classes(self.rows + other.rows, self.new + other.new)

    def commonest_new(self) -> dict[str, int]:
        """The rows of each new class, the commonest first."""
        return dict(sorted(self.new.items(), key=lambda item: (-item[1], item[0])))

    def require_few_new(self, name: str, like: Target) -> None:
        """Refuse new classes that look like another spelling of those of `like`."""
        known, new = self.rows[:-2], self.rows[-1]
        is_many = new >= _MANY_NEW_ROWS and new > _MANY_NEW_SHARE * (new + known.sum())
        is_replaced = not known.all() and max(self.new.values(), default=0) >= _MANY_NEW_ROWS
        if is_many or is_replaced or new > known.sum():
            raise DataError(
                f"the target {name!r} has the classes {list(self.commonest_new())[:5]} in "
                f"{int(new):,} of its rows, which the train rows lack: those have "
                f"{list(like.labels[:10])}; spell them alike, or drop these rows"
            )


@dataclass(frozen=True, eq=False)
class Recount:
    """A period's rows with a target are one stratum, and those without are the next."""

    feed: Feed
    encoded: EncodedTable
    periods: RowGroups | None
    # The rows of each class that the other target lacks. They count as rows without a target.
    new_classes: Mapping[str, int]

    @classmethod
    def of(cls, feed: Feed, like: Target, options: Options) -> Recount:
        """The target is coded `like` another. The feed may lack it."""
        roles = {
            role: Column.of(c.name, c.series) if role == "target" else c
            for role, c in feed.roles.items()
        }
        read, find = partial(EncodedRows.of, roles=roles), finder(feed, options)
        samples, is_keyed = feed.parts.map(read), bool(roles_of(roles, "by"))

        def step(sample: EncodedRows) -> tuple[RowTotals, int, RowGroups | None, _Classes | None]:
            labelled = sample.having_target().totals().kept if sample.target else 0
            classes = (
                _Classes.of(sample, like.mapping) if like.mapping and like.mapping.groups else None
            )
            return sample.totals(), labelled, find(sample) if is_keyed else None, classes

        if (found := samples.reduce(step)) is None:
            raise DataError("the table has no rows")
        totals, labelled, periods, classes = found
        totals.check(roles)
        new_classes = {}
        if classes is not None:
            classes.require_few_new(roles["target"].name, like)
            labelled, new_classes = labelled - int(classes.rows[-1]), classes.commonest_new()
        periods = periods and periods.sorted()
        count = periods.table.height if periods else 1
        if count > MAX_PERIODS:
            raise DataError(f"by= makes more than {MAX_PERIODS:,} periods; take longer ones")
        strata = 2 * count if periods or labelled < totals.kept else 0

        def code(sample: EncodedRows) -> EncodedRows:
            coded, known = _matched(sample, like)
            if new_classes and sample.target:
                values = pl.select(pl.when(known).then(sample.target.series)).to_series()
                sample = replace(sample, target=Column.of(sample.target.name, values))
            # If no row has the target, none is to be left out for that.
            sample = sample if labelled else replace(sample, target=None)
            sample = sample.with_coded_target(coded).with_scaled_weights(totals.max_weight)
            if not strata:
                return sample
            number = (~known).cast(pl.UInt32) + (2 * periods.numbers(sample.part) if periods else 0)
            return replace(sample, strata=number.cast(pl.UInt16))

        samples, clip = samples.map(code), None
        if like.mapping is None and labelled and options.search_cost:
            # These rows may have a wild value of their own, or lack one that the others have.
            counted = samples.map(EncodedRows.having_target).map(EncodedRows.target_as_column)
            lane = Lane(_core.Plan.survey("float64", 1))
            clip = run_surveys([lane], counted, options.n_jobs)[0].clip
        target = replace(like.with_clusters(None), n_effective=labelled, n_strata=strata)
        target = replace(target, weighted="weights" in roles, clip=clip)
        encoded = EncodedTable(target, samples, (read, code))
        used = {role: each for role, each in roles.items() if labelled or role != "target"}
        return cls(feed, encoded.with_clusters(used, options), periods, new_classes)

    @property
    def target(self) -> Target:
        """As the sums of one period have it."""
        return self.encoded.target.without_strata()

    def first_period(self) -> EncodedTable:
        """The rows of the first period that have a target."""

        def step(sample: EncodedRows) -> EncodedRows:
            assert sample.strata is not None
            return replace(sample.subset(sample.strata == 0), strata=None)

        return self.encoded.then(step, self.target)

    def count(self, mappings: Mapping[str, BinMapping]) -> dict[str, list[Counted] | str]:
        """Each column in each period, or else why it cannot be read by its rule."""
        found: dict[str, list[Counted] | str] = {}
        names = list(mappings)
        width = 2 * (1 + self.encoded.target.n_strata) * (1 + 2 * max(3, len(self.target.labels)))
        widest = width * max((mapping.unseen + 1 for mapping in mappings.values()), default=1)
        if widest > 8 * _MAX_SUMS:
            raise DataError("the bins, periods and classes make too large a table; take fewer")
        size = max(1, min(self.feed.width, _MAX_SUMS // widest))
        with column_bar(self.feed, len(names)) as bar:
            for start in range(0, len(names), size):
                found |= self._count_some(
                    {name: mappings[name] for name in names[start : start + size]}
                )
                bar.reach(len(found))
        return found

    def singletons(self, mappings: Mapping[str, BinMapping]) -> dict[str, _core.Tally]:
        """For each column of levels, the tally by bin of the rows that are alone in their level.

        With units, those are the levels of about one unit's rows. Only the first period counts.
        """
        first = replace(self, encoded=self.first_period(), periods=None) if self.periods else self
        most_rows = _ONE_UNIT * (self.target.clusters.size if self.target.clusters else 1)
        by_level, bins = {}, {}
        for name, mapping in mappings.items():
            members = [(n, level) for n, levels in mapping.members() for level in levels]
            bins[name] = [number for number, _ in members]
            levels = tuple((level,) for _, level in members)
            by_level[name] = BinMapping(
                mapping.dtype, len(levels), groups=levels, date_part=mapping.date_part
            )
        found = {}
        for name, counts in first.count(by_level).items():
            if not isinstance(counts, str):
                tally = counts[0].tally
                levels_rows = zip(bins[name], tally.rows, strict=False)
                numbers = [number if rows <= most_rows else None for number, rows in levels_rows]
                found[name] = tally.regrouped([*numbers, None, None], mappings[name].unseen + 1)
        return found

    def _count_some(self, mappings: Mapping[str, BinMapping]) -> dict[str, list[Counted] | str]:
        likes, found = {}, {}
        for name, mapping in mappings.items():
            try:
                likes[name] = assign.template(self.feed.columns, name, mapping)
            except UnsupportedTypeError as error:
                found[name] = str(error)
        target, predicted = self.encoded.target, self.feed.roles.get("prediction")
        step = partial(
            _tabulate, likes=likes, mappings=mappings, target=target, predicted=predicted
        )
        sums, predictions, refused = self.encoded.rows.reduce(step, list(likes))
        found |= {name: reasons[0] for name, reasons in refused.items()} | dict(self.feed.refused)
        return {
            name: found.get(name)
            or _by_period(mapping, target.n_strata, sums[name], predictions.get(name))
            for name, mapping in mappings.items()
        }


def _matched(sample: EncodedRows, like: Target) -> tuple[pl.Series, pl.Series]:
    """The target as the core reads the one that it is `like`, and which rows have it."""
    column, part = sample.target, sample.part
    if column is None or not (known := column.present()).any():
        nothing = pl.Series([False]).new_from_index(0, part.height)
        return nothing.cast(pl.UInt8 if like.mapping else pl.Float64), nothing
    if like.mapping is None:
        used = known if sample.keep is None else known & sample.keep
        return _numbers(column, used, "the target").fill_null(like.task.center), known
    numbers = _class_numbers(column, like.mapping, part.threads)
    return pl.Series(numbers.astype(np.uint16)), known & pl.Series(numbers != like.mapping.unseen)


def _class_numbers(column: Column, mapping: BinMapping, threads: int) -> NDArray[np.uint32]:
    """Return each row's class number, or `mapping.missing`, or `mapping.unseen` for a new class."""
    numbers = np.arange(mapping.unseen + 1, dtype=np.uint32)
    return assign.look_up(assign.bind(column, mapping), numbers, threads)


def _numbers(column: Column, used: pl.Series, what: str) -> pl.Series:
    """Floats that are finite where they are `used`, and null where they are missing."""
    if not (column.dtype.is_numeric() or column.dtype == pl.Boolean):
        raise UnsupportedTypeError(f"{what} {column.name!r} must be numbers, not {column.dtype}")
    values = column.series.cast(pl.Float64).fill_nan(None)
    if (values.is_infinite() & used).any():
        raise DataError(f"{what} {column.name!r} has infinite values; cap them or drop those rows")
    return values


def _tabulate(
    sample: EncodedRows,
    likes: Mapping[str, Column],
    mappings: Mapping[str, BinMapping],
    target: Target,
    predicted: Column | None,
) -> tuple[dict[str, Any], ...]:
    """The sums of the target and of the prediction, and why any column cannot be read."""
    part, columns, refused = sample.part, {}, {}
    for name, like in likes.items():
        try:
            source = assign.bind(part.column(like), mappings[name])
            columns[name] = source.exported, source.compiled, source.mapping.missing
        except UnsupportedTypeError as error:
            refused[name] = [str(error)]

    def count(rows: EncodedRows, counted: Target) -> dict[str, _core.Tally]:
        tallies: dict[str, _core.Tally] = {}
        exported, share = rows.batch().rows, counted.cluster_share
        # Columns that bear the same share of any clusters are counted together.
        for names in (list(alike) for _, alike in groupby(sorted(columns, key=share), share)):
            bound, core_target = [columns[name] for name in names], counted.export(names[0])
            tallies |= zip(
                names, _core.tabulate(bound, exported, core_target, part.threads), strict=True
            )
        return tallies

    predictions = {}
    if predicted is not None:
        column = part.role("prediction", predicted)
        own = sample.where(present := column.present())
        own = own.with_coded_target(
            _numbers(column, present if own.keep is None else own.keep, "the prediction")
        )
        predictions = count(own, replace(target, task=_core.Task.UNSCALED, clip=None))
    return count(sample, target), predictions, refused


def _by_period(
    mapping: BinMapping, n_strata: int, tally: _core.Tally, predictions: _core.Tally | None
) -> list[Counted]:
    """Split a column's tally, which ends with missing and unlisted values, into its periods."""
    numbers = [*range(mapping.missing), mapping.of_missing, mapping.of_unlisted]

    def in_bins(counted: _core.Tally, stratum: int) -> _core.Tally:
        return counted.in_stratum(stratum if n_strata else None).regrouped(numbers, len(numbers))

    periods = []
    for first in range(0, n_strata or 1, 2):
        has_target = any(in_bins(tally, first).rows)
        stratum = first if has_target else first + 1
        predicted = None if predictions is None else in_bins(predictions, stratum)
        periods.append(Counted(in_bins(tally, stratum), has_target, predicted))
    return periods
