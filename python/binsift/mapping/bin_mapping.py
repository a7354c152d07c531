"""Which bin each value falls in, for a column of the fitted type or of a comparable one."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

import polars as pl

from binsift.errors import UnsupportedTypeError
from binsift.input import casting, dtypes, labels
from binsift.input.dates import DatePart
from binsift.io.text.inference import Hint


@dataclass(frozen=True)
class BinMapping:
    """The rule that gives each value of a column the number of its bin.

    Bins of values are numbered from 0. Special bins follow, then `missing`, then `unseen`. Cuts and
    levels are physical values of `dtype`, or strings.
    """

    dtype: pl.DataType
    # The number of bins of values.
    size: int
    # A mapping has either the cuts between its bins, or the levels of each.
    cuts: tuple[float, ...] | None = None
    groups: tuple[tuple[Any, ...], ...] | None = None
    # The bin that holds the pooled levels, and those levels. Unless they are listed, it holds any.
    other: int | None = None
    pooled: tuple[Any, ...] | None = None
    # The codes of each special bin.
    special: tuple[tuple[Any, ...], ...] = ()
    # The bin that missing values have joined.
    missing_in: int | None = None
    # What the values are derived from, if they are no column of the table.
    date_part: DatePart | None = None
    # The names that the user gave to bins, each with the number of its bin.
    names: tuple[tuple[int, str], ...] = ()

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The label of every bin, `missing` and `unseen` included."""
        intervals = labels.intervals(self.cuts or (), self.dtype) if self.is_cut else []
        groups, names = [*(self.groups or ()), *self.special], dict(self.names)
        texts = labels.bins(intervals, groups, self.dtype, names, self.other, self.missing_in)
        return (*texts, labels.MISSING, labels.UNSEEN)

    @property
    def missing(self) -> int:
        """The number that is kept for a separate bin of missing values."""
        return self.size + len(self.special)

    @property
    def unseen(self) -> int:
        """The number that is kept for values that have no bin."""
        return self.missing + 1

    @property
    def is_cut(self) -> bool:
        """Whether cuts give every number a bin. If not, only the listed values have one."""
        return self.cuts is not None and self.size > 0

    @property
    def of_missing(self) -> int:
        """The bin that a missing value falls in: `missing`, or the one that they have joined."""
        return self.missing if self.missing_in is None else self.missing_in

    @property
    def of_unlisted(self) -> int:
        """The bin of a level that is not listed."""
        return self.other if self.other is not None and self.pooled is None else self.unseen

    def is_reachable(self, number: int) -> bool:
        """Return whether any value can fall in the bin of this `number`."""
        is_unseen = not self.is_cut and number == self.of_unlisted
        return number < self.missing or number == self.of_missing or is_unseen

    def members(self) -> Iterator[tuple[int, tuple[Any, ...]]]:
        """Yield the number of each bin that lists levels or special codes, and its values."""
        for number, group in enumerate(self.groups or ()):
            yield number, group + ((self.pooled or ()) if number == self.other else ())
        yield from enumerate(self.special, self.size)

    def listed_values(self) -> list[Any]:
        """Return all levels and special codes that the bins list."""
        return [value for _, values in self.members() for value in values]

    def merged(self, edges: Sequence[int]) -> BinMapping:
        """Return the mapping once the bins of values between successive `edges` have merged."""

        def moved(number: int | None) -> int | None:
            return None if number is None else bisect_right(edges, number) - 1

        spans, cuts, groups = list(pairwise(edges)), self.cuts, self.groups
        return replace(
            self,
            size=len(spans),
            cuts=cuts and tuple(cuts[edge - 1] for edge in edges[1:-1]),
            groups=groups and tuple(tuple(chain(*groups[start:end])) for start, end in spans),
            other=moved(self.other),
            missing_in=moved(self.missing_in),
            # Bins that the user listed never merge, so only special bins can move with a name.
            names=tuple((number - edges[-1] + len(spans), name) for number, name in self.names),
        )

    def reordered(self, order: Sequence[int]) -> BinMapping:
        """Return the mapping whose groups of levels are those numbered `order` here."""
        moved = {old: new for new, old in enumerate(order)}
        return replace(
            self,
            groups=tuple((self.groups or ())[number] for number in order),
            other=None if self.other is None else moved[self.other],
            missing_in=None if self.missing_in is None else moved[self.missing_in],
            names=tuple(sorted((moved.get(number, number), name) for number, name in self.names)),
        )

    def source(self, feature: str) -> str:
        """Return the table's column that the mapping of `feature` reads."""
        return self.date_part.source if self.date_part else feature

    @property
    def hint(self) -> Hint:
        """How to read the column from a text file, to get values like those fitted on."""
        if self.date_part or not dtypes.is_text(self.dtype):
            return "value"
        levels = self.listed_values()
        return "text" if all(level and level == level.strip() for level in levels) else "verbatim"

    def cuts_as(self, dtype: pl.DataType) -> list[float]:
        """Return the cuts as physical values of a column of `dtype`."""
        if dtype.is_float() and self.dtype.is_float():
            return list(map(float, self.cuts or ()))
        return [casting.cut(cut, self.dtype, dtype) for cut in self.cuts or ()]

    def listed_as(self, dtype: pl.DataType) -> dict[Any, int]:
        """Return the bin of each listed level or code that a column of `dtype` can hold."""
        listed: dict[Any, int] = {}
        is_same = dtype == self.dtype or (dtypes.is_text(dtype) and dtypes.is_text(self.dtype))
        for number, values in self.members():
            for value in values:
                for level in [value] if is_same else casting.levels(value, self.dtype, dtype):
                    listed.setdefault(level, number)
        return listed

    def comparison_type(self, feature: str, dtype: pl.DataType) -> pl.DataType:
        """Return the type to read a column of `dtype` as, or refuse one that bins cannot take."""
        fitted, current = dtypes.family(self.dtype), dtypes.family(dtype)
        if dtypes.is_supported(dtype) and fitted == current:
            # A Float32 column was compared with cuts rounded to Float32, so round a wider one too.
            is_float32 = dtypes.domain(self.dtype) == "float32" or isinstance(dtype, pl.Float16)
            return pl.Float32() if is_float32 else dtype
        # Codes may be numbers in one table, and text in another.
        has_boolean = pl.Boolean in (dtype, self.dtype)
        are_codes = {fitted, current} == {"text", "numbers"} and not has_boolean
        if dtypes.is_supported(dtype) and are_codes and not self.is_cut and self.listed_as(dtype):
            return dtype
        raise UnsupportedTypeError(
            f"column {feature!r} was fitted on {fitted} ({self.dtype}), but is now of type "
            f"{dtype}; convert it"
        )

    @property
    def is_empty(self) -> bool:
        """Whether no value has a bin, as when all were missing. The column's type is then moot."""
        return self.missing == 0


def text_hints(mappings: Mapping[str, BinMapping]) -> dict[str, Hint]:
    """Return the `BinMapping.hint` of each column that `mappings` read."""
    return {mapping.source(name): mapping.hint for name, mapping in mappings.items()}


def date_parts_of(mappings: Mapping[str, BinMapping]) -> dict[str, DatePart]:
    """Return the parts of dates that `mappings` read, by name."""
    return {name: mapping.date_part for name, mapping in mappings.items() if mapping.date_part}
