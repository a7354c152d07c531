"""Turns one column's options into a plan for the core, and the core's layout into a mapping."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import polars as pl

from binsift import _core
from binsift.backends.feed import Columns
from binsift.errors import OptionError
from binsift.fold.cuts import cutting_plan
from binsift.fold.driver import Lane
from binsift.input import casting, dtypes, labels
from binsift.input.column import Column
from binsift.input.forms import Group, Groups, Quantiles
from binsift.input.options import DIRECTIONS, Options
from binsift.mapping.bin_mapping import BinMapping

# The most bins times classes times strata that can be asked for in one column.
MAX_CELLS = 2**22


@dataclass(frozen=True, eq=False)
class Request:
    """A column, and the options that apply to it. Groups hold its physical values, or strings."""

    column: Column
    options: Options
    # The codes of each special bin.
    special: Sequence[Group]
    # The groups of levels that `bins=` lists, if any suit the column.
    fixed_groups: Sequence[Group]

    @classmethod
    def named(cls, columns: Columns, name: str, options: Options) -> Request:
        """Return the request for a column, or raise UnsupportedTypeError with only the reason."""
        has_groups = isinstance(options.per_column.get(name, {}).get("bins"), Groups)
        is_levels = has_groups or name in options.nominal or name in options.ordinal
        column = options.read_as(columns.levels(name) if is_levels else columns.column(name))
        request = cls.of(column, options)
        # Either may find the column unsuitable.
        _ = request.plan, dtypes.physical(column.series)
        return request

    @classmethod
    def of(cls, column: Column, shared: Options) -> Request:
        """Return the request for `column`, given the options that all columns share.

        An option for all columns applies where it can. One that is set for this column must apply.
        """
        name, options = column.name, shared.for_column(column.name)
        special, groups = _typed_groups(column, shared, "special", options.special), []
        has_column_bins = options.bins is not None and shared.is_set_for(name, "bins")
        if isinstance(options.bins, Groups):
            groups = _typed_groups(column, shared, "bins", options.bins)
        elif has_column_bins and column.kind != "number":
            raise OptionError(
                f"bins= cuts numbers and times, but column {name!r} is read as levels; give "
                "groups of levels as a list of lists, or pass group_levels=True to search for some"
            )
        _refuse_repeats(column, [*special, *groups])
        if groups:
            column = column.as_nominal()
        elif special and column.order is not None:
            codes = (code for group in special for code in group.values)
            column = replace(column, order=list(dict.fromkeys([*column.order, *codes])))
        may_split_ties = options.max_bin_size or (options.min_bins or 1) > 1
        if may_split_ties and column.kind == "nominal" and dtypes.is_text(column.dtype):
            # Levels of equal rate are then split by name, which the core cannot see behind codes.
            column = replace(column, series=column.series.cast(pl.String))
        has_direction = options.monotonic in DIRECTIONS
        if has_direction and column.kind == "nominal" and shared.is_set_for(name, "monotonic"):
            raise OptionError(
                f"monotonic={options.monotonic!r} needs an order, which the levels of column "
                f"{name!r} do not have; give one with ordinal="
            )
        return cls(column, options, special, groups)

    @property
    def may_be_numbers(self) -> bool:
        """Whether the column is text that nobody has declared to be levels."""
        column = self.column
        is_declared = self.fixed_groups or column.name in self.options.nominal
        return column.kind == "nominal" and dtypes.is_text(column.dtype) and not is_declared

    @property
    def fixed_cuts(self) -> int | Quantiles | Sequence[Any] | None:
        """How `bins=` asks for the column's numbers to be cut; None for a search, or for levels."""
        bins = self.options.bins
        return None if isinstance(bins, Groups) or self.column.kind != "number" else bins

    @cached_property
    def plan(self) -> _core.Plan:
        """What the core is to do with the column."""
        if self.fixed_groups:
            return _core.Plan.groups(self.column.domain, self.core_codes(self.fixed_groups))
        if self.column.kind == "number":
            return cutting_plan(self.column, self.fixed_cuts)
        is_ordered = self.column.kind == "ordinal"
        return _core.Plan.ordinal() if is_ordered else _core.Plan.nominal(self.column.domain)

    def lane(self, target: _core.Target, options: Options | None = None) -> Lane:
        """Return the column's lane in a fold. Any `options` replace those of the request."""
        options, bins = options or self.options, self.plan.fixed_bins
        if options.by_frequency and self.column.kind == "number":
            bins = options.by_frequency.quantiles
        if (cells := bins * target.cells_per_bin) > MAX_CELLS:
            raise OptionError(
                f"the {bins:,} bins of column {self.column.name!r} would make a table of {cells:,} "
                f"cells, and the limit is {MAX_CELLS:,}; take fewer bins or classes"
            )
        return Lane(self.plan, self.column, target, options, self.core_codes(self.special))

    def absent_levels(self, absent_codes: Sequence[Any]) -> list[Any]:
        """Return the levels of `fixed_groups` that no row has, given the codes that none has."""
        levels = [level for group in self.fixed_groups for level in group.values]
        pairs, lacking = zip(levels, self.column.codes(levels), strict=True), {None, *absent_codes}
        absent = [level for level, code in pairs if code in lacking]
        # Groups for all columns that match nothing here may well be meant for other columns.
        is_meant = self.options.is_set_for(self.column.name, "bins") or len(absent) < len(levels)
        return absent if is_meant else []

    def core_codes(self, groups: Sequence[Group]) -> list[list[Any]]:
        """Return `groups` as the core meets them, without levels that the column cannot hold."""
        return [[c for c in self.column.codes(values) if c is not None] for _, values in groups]

    def mapping(self, layout: _core.Layout, size: int | None = None) -> BinMapping:
        """Return the mapping for the core's `layout`, which has `size` bins if it is of cuts."""
        column, codes = self.column, layout.groups
        dtype = pl.String() if dtypes.is_text(column.dtype) else column.dtype
        mapping = partial(BinMapping, dtype, date_part=column.date_part)
        special = tuple(tuple(group.values) for group in self.special)
        if column.kind == "number":
            special += tuple((code,) for code in layout.sentinels)
            cuts = tuple(layout.cuts)
            return mapping(len(cuts) + 1 if size is None else size, cuts=cuts, special=special)
        if column.kind == "ordinal":
            set_aside = {code for group in self.core_codes(self.special) for code in group}
            codes = [[c for c in range(a, b + 1) if c not in set_aside] for a, b in layout.ranges]
        # A code of None stands for the pooled levels.
        levels = iter(column.levels([c for group in codes for c in group if c is not None]))
        groups = [tuple(next(levels) for c in group if c is not None) for group in codes]
        if column.kind == "nominal":
            # The core knows codes, not names.
            groups = [tuple(sorted(group)) for group in groups]
            groups[: len(self.fixed_groups)] = [tuple(group.values) for group in self.fixed_groups]
        other = next((number for number, group in enumerate(codes) if None in group), None)
        pooled = None
        if other is not None and layout.pooled is not None:
            pooled = tuple(sorted(column.levels(layout.pooled)))
        size = len(groups)
        return mapping(size, groups=tuple(groups), other=other, pooled=pooled, special=special)


def _typed_groups(column: Column, shared: Options, option: str, groups: Groups) -> list[Group]:
    """Return the `groups` of an `option` as physical values of the column.

    A value of another type is dropped, or refused if the option is set for this very column.
    """
    is_set_for = shared.is_set_for(column.name, option)
    typed = []
    for name, values in groups:
        loosely = is_set_for or column.name in shared.nominal
        physical = [casting.physical_level(v, column.dtype, loosely=loosely) for v in values]
        if is_set_for and None in physical:
            raise OptionError(
                f"{option}= for column {column.name!r} lists {values[physical.index(None)]!r}, "
                f"which is not a value of type {column.dtype}"
            )
        valid = [value for value in physical if value is not None]
        if column.domain == "float32":
            valid = pl.Series(valid, dtype=pl.Float32).to_list()
        if valid:
            typed.append(Group(name, list(dict.fromkeys(valid))))
    return typed


def _refuse_repeats(column: Column, groups: Sequence[Group]) -> None:
    """Refuse a value that is in more than one of `groups`."""
    if not groups:
        return
    ((value, times),) = Counter(v for group in groups for v in group.values).most_common(1)
    if times > 1:
        (text,) = labels.texts([value], column.dtype)
        raise OptionError(
            f"special= and bins= put {text!r} of column {column.name!r} in more than one bin"
        )
