"""What is asked for one column, in its own type, and the rule that the answer amounts to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import polars as pl

from binsift.backends.feed import Columns
from binsift.errors import OptionError
from binsift.fold import plans
from binsift.fold.driver import Lane
from binsift.input import casting, dtypes, labels
from binsift.input.column import Column
from binsift.input.forms import Group, Groups
from binsift.input.options import DIRECTIONS, Options
from binsift.mapping.bin_mapping import BinMapping

if TYPE_CHECKING:
    from binsift._core import _Layout, _Plan, _Settings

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
        column = as_asked(columns.levels(name) if is_levels else columns.column(name), options)
        request = cls.of(column, options)
        # Either may find the column unsuitable.
        _ = request.plan, dtypes.physical(column.series)
        return request

    @classmethod
    def of(cls, column: Column, shared: Options) -> Request:
        """An option for all columns applies where it can; one for this column must apply."""
        name, options = column.name, shared.of(column.name)
        special = _typed(column, shared, "special", options.special)
        given = None
        if isinstance(options.bins, Groups):
            given = _typed(column, shared, "bins", options.bins) or None
        elif options.bins is not None and column.kind != "number" and shared.is_own(name, "bins"):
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
        if has_direction and column.kind == "nominal" and shared.is_own(name, "monotonic"):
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

    @cached_property
    def plan(self) -> _Plan:
        if self.given is not None:
            return ("groups", self.column.domain, self.coded(self.given))
        bins = self.options.bins
        return plans.plan(self.column, None if isinstance(bins, Groups) else bins)

    def lane(self, settings: _Settings) -> Lane:
        """The column's way through a fold with these `settings`."""
        (kind, classes, _), asked = settings["task"], self.plan[2]
        if settings["frequency"] and self.column.kind == "number":
            asked = settings["frequency"][0]
        bins = asked if isinstance(asked, int) else len(asked or ())
        cells = bins * int(classes if kind == "classes" else 1) * max(1, settings["strata"])
        if cells > MAX_CELLS:
            raise OptionError(
                f"the {bins:,} bins of column {self.column.name!r} would make a table of {cells:,} "
                f"cells, and the limit is {MAX_CELLS:,}; take fewer bins or classes"
            )
        if self.special:
            settings = {**settings, "special": self.coded(self.special)}
        return Lane(self.plan, settings, self.column)

    def absent(self, codes: Sequence[Any]) -> list[Any]:
        """The levels of given groups that no row has: those with these `codes`, or with none."""
        levels = [level for group in self.given or () for level in group.values]
        pairs, lacking = zip(levels, self.column.codes(levels), strict=True), {None, *codes}
        absent = [level for level, code in pairs if code in lacking]
        # Groups for all columns may well be meant for others.
        is_own = "bins" in self.options.per_column.get(self.column.name, ())
        return absent if is_own or len(absent) < len(levels) else []

    def coded(self, groups: Sequence[Group]) -> list[list[Any]]:
        """The groups as the core meets them. A level that the column cannot hold has no code."""
        return [[c for c in self.column.codes(values) if c is not None] for _, values in groups]

    def mapping(self, found: _Layout, size: int | None = None) -> BinMapping:
        """The rule for the core's layout, which has `size` bins if it is one of cuts."""
        column, layout = self.column, found["layout"]
        dtype = pl.String() if dtypes.is_text(column.dtype) else column.dtype
        special = tuple(tuple(group.values) for group in self.special)
        if column.kind == "number":
            special += tuple((code,) for code in found["sentinels"])
            size = len(layout) + 1 if size is None else size
            return BinMapping(dtype, size, cuts=tuple(layout), special=special, part=column.part)
        if column.kind == "ordinal":
            aside = {code for group in self.coded(self.special) for code in group}
            layout = [[c for c in range(low, high + 1) if c not in aside] for low, high in layout]
        levels = iter(column.levels([c for group in layout for c in group if c is not None]))
        groups = [tuple(next(levels) for c in group if c is not None) for group in layout]
        if column.kind == "nominal":
            # The core knows codes, not names.
            groups = [tuple(sorted(group)) for group in groups]
            groups[: len(self.given or ())] = [tuple(group.values) for group in self.given or ()]
        other = next((number for number, group in enumerate(layout) if None in group), None)
        pooled = None
        if other is not None and found["pooled"] is not None:
            pooled = tuple(sorted(column.levels(found["pooled"])))
        return BinMapping(
            dtype, len(groups), None, tuple(groups), other, pooled, special, part=column.part
        )


def as_asked(column: Column, options: Options) -> Column:
    """The column as `nominal=` or `ordinal=` has it read."""
    if column.name in options.nominal:
        return column.as_nominal()
    if column.name in options.ordinal:
        return column.as_ordinal(options.ordinal[column.name])
    return column


def _typed(column: Column, shared: Options, option: str, groups: Groups) -> list[Group]:
    """The groups in the column's type."""
    if not groups:
        return []
    is_own = shared.is_own(column.name, option)
    loosely = is_own or column.name in shared.nominal
    typed = []
    for name, values in groups:
        physical = [casting.given_level(value, column.dtype, loosely=loosely) for value in values]
        if is_own and None in physical:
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
