"""What is asked for one column, in its own type, and the rule that the answer amounts to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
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
    """A column with its own options. Groups hold physical values, or strings."""

    column: Column
    options: Options
    special: Sequence[Group]
    given: Sequence[Group] | None

    @classmethod
    def named(cls, columns: Columns, name: str, options: Options) -> Request:
        """Raises UnsupportedTypeError, with the reason alone, if it cannot be analysed."""
        has_groups = isinstance(options.per_column.get(name, {}).get("bins"), Groups)
        is_levels = has_groups or name in options.nominal or name in options.ordinal
        column = options.read_as(columns.levels(name) if is_levels else columns.column(name))
        request = cls.of(column, options)
        # Either may find the column unsuitable.
        _ = request.plan, dtypes.physical(column.series)
        return request

    @classmethod
    def of(cls, column: Column, shared: Options) -> Request:
        """An option for all columns applies where it can; one for this column must apply."""
        name, options = column.name, shared.for_column(column.name)
        special = _typed(column, shared, "special", options.special)
        given = None
        if isinstance(options.bins, Groups):
            given = _typed(column, shared, "bins", options.bins) or None
        elif (
            options.bins is not None and column.kind != "number" and shared.is_set_for(name, "bins")
        ):
            raise OptionError(
                f"bins= cuts numbers and times, but column {name!r} is read as levels; give "
                "groups of levels as a list of lists, or pass group_levels=True to search for some"
            )
        _refuse_repeats(column, [*special, *(given or ())])
        if given is not None:
            column = column.as_nominal()
        elif special and column.order is not None:
            codes = (code for group in special for code in group.values)
            column = replace(column, order=list(dict.fromkeys([*column.order, *codes])))
        may_part_ties = options.max_bin_size or (options.min_bins or 1) > 1
        if may_part_ties and column.kind == "nominal" and dtypes.is_text(column.dtype):
            # Alike levels are then parted by name, which the core cannot see behind codes.
            column = replace(column, series=column.series.cast(pl.String))
        has_direction = options.monotonic in DIRECTIONS
        if has_direction and column.kind == "nominal" and shared.is_set_for(name, "monotonic"):
            raise OptionError(
                f"monotonic={options.monotonic!r} needs an order, which the levels of column "
                f"{name!r} do not have; give one with ordinal="
            )
        return cls(column, options, special, given)

    @property
    def may_be_numbers(self) -> bool:
        """Whether the column is text that nobody has declared to be levels."""
        column = self.column
        is_declared = self.given is not None or column.name in self.options.nominal
        return column.kind == "nominal" and dtypes.is_text(column.dtype) and not is_declared

    @property
    def fixed_cuts(self) -> int | Quantiles | Sequence[Any] | None:
        """How `bins=` asks for the column's numbers to be cut; None for a search, or for levels."""
        bins = self.options.bins
        return None if isinstance(bins, Groups) or self.column.kind != "number" else bins

    @cached_property
    def plan(self) -> _core.Plan:
        """What the core is to do with the column."""
        column = self.column
        if self.given is not None:
            return _core.Plan.groups(column.domain, self.coded(self.given))
        if column.kind == "number":
            return cutting_plan(column, self.fixed_cuts)
        return (
            _core.Plan.ordinal() if column.kind == "ordinal" else _core.Plan.nominal(column.domain)
        )

    def lane(self, target: _core.Target, options: Options | None = None) -> Lane:
        """Return the column's lane, with its own options unless others are given."""
        options, bins = options or self.options, self.plan.fixed_bins
        if options.by_frequency and self.column.kind == "number":
            bins = options.by_frequency.quantiles
        if (cells := bins * target.cells_per_bin) > MAX_CELLS:
            raise OptionError(
                f"the {bins:,} bins of column {self.column.name!r} would make a table of {cells:,} "
                f"cells, and the limit is {MAX_CELLS:,}; take fewer bins or classes"
            )
        return Lane(self.plan, self.column, target, options, self.coded(self.special))

    def absent(self, codes: Sequence[Any]) -> list[Any]:
        """The levels of given groups that no row has: those with these `codes`, or with none."""
        levels = [level for group in self.given or () for level in group.values]
        pairs, lacking = zip(levels, self.column.codes(levels), strict=True), {None, *codes}
        absent = [level for level, code in pairs if code in lacking]
        # Groups for all columns may well be meant for others.
        is_set_for = "bins" in self.options.per_column.get(self.column.name, ())
        return absent if is_set_for or len(absent) < len(levels) else []

    def coded(self, groups: Sequence[Group]) -> list[list[Any]]:
        """The groups as the core meets them. A level that the column cannot hold has no code."""
        return [[c for c in self.column.codes(values) if c is not None] for _, values in groups]

    def mapping(self, layout: _core.Layout, size: int | None = None) -> BinMapping:
        """The rule for the core's layout, which has `size` bins if it is one of cuts."""
        column, codes, cuts = self.column, layout.groups, layout.cuts
        dtype = pl.String() if dtypes.is_text(column.dtype) else column.dtype
        special = tuple(tuple(group.values) for group in self.special)
        if column.kind == "number":
            special += tuple((code,) for code in layout.sentinels)
            size = len(cuts) + 1 if size is None else size
            return BinMapping(
                dtype, size, cuts=tuple(cuts), special=special, date_part=column.date_part
            )
        if column.kind == "ordinal":
            aside = {code for group in self.coded(self.special) for code in group}
            codes = [[c for c in range(a, b + 1) if c not in aside] for a, b in layout.ranges]
        levels = iter(column.levels([c for group in codes for c in group if c is not None]))
        groups = [tuple(next(levels) for c in group if c is not None) for group in codes]
        if column.kind == "nominal":
            # The core knows codes, not names.
            groups = [tuple(sorted(group)) for group in groups]
            groups[: len(self.given or ())] = [tuple(group.values) for group in self.given or ()]
        other = next((number for number, group in enumerate(codes) if None in group), None)
        pooled = None
        if other is not None and layout.pooled is not None:
            pooled = tuple(sorted(column.levels(layout.pooled)))
        return BinMapping(
            dtype,
            len(groups),
            None,
            tuple(groups),
            other,
            pooled,
            special,
            date_part=column.date_part,
        )


def _typed(column: Column, shared: Options, option: str, groups: Groups) -> list[Group]:
    """The groups in the column's type."""
    if not groups:
        return []
    is_set_for = shared.is_set_for(column.name, option)
    loosely = is_set_for or column.name in shared.nominal
    typed = []
    for name, values in groups:
        physical = [
            casting.physical_level(value, column.dtype, loosely=loosely) for value in values
        ]
        if is_set_for and None in physical:
            raise OptionError(
                f"{option}= for column {column.name!r} lists {values[physical.index(None)]!r}, "
                f"which is not a value of type {column.dtype}"
            )
        held = [value for value in physical if value is not None]
        if column.domain == "float32":
            held = pl.Series(held, dtype=pl.Float32).to_list()
        if held:
            typed.append(Group(name, list(dict.fromkeys(held))))
    return typed


def _refuse_repeats(column: Column, groups: Sequence[Group]) -> None:
    if not groups:
        return
    ((value, times),) = Counter(v for group in groups for v in group.values).most_common(1)
    if times > 1:
        (text,) = labels.texts([value], column.dtype)
        raise OptionError(
            f"special= and bins= put {text!r} of column {column.name!r} in more than one bin"
        )
