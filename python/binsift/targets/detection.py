"""Decides what kind of target a column is, and what its classes are."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import polars as pl

from binsift.backends.feed import Parts
from binsift.errors import DataError, NothingToExplainError, OptionError, UnsupportedTypeError
from binsift.fold import driver as fold
from binsift.fold import plans
from binsift.fold.driver import Batch, Lane
from binsift.fold.rows import EncodedRows
from binsift.input import dtypes, labels
from binsift.input.column import Column
from binsift.input.options import Options
from binsift.mapping.bin_mapping import BinMapping
from binsift.targets.coding import Coding

if TYPE_CHECKING:
    from binsift._core import _Domain, _Fit, _Plan, _Survey, _Task

MAX_CLASSES = 1000
# Whole numbers with at most this many distinct values are classes.
FEW_WHOLE_NUMBERS = 10
# For so few columns, a compact copy of classes that are numbered from 0 already does not pay.
FEW_READERS = 2


# In any letter case, one of the first words is the event against one of the second.
_EVENTS, _NON_EVENTS = {"yes", "y", "true", "bad"}, {"no", "n", "false", "good"}


@dataclass(frozen=True)
class Encoding:
    """The coding, the rows that have a target, and its classes as values of `dtype`."""

    coding: Coding
    rows: int
    classes: Sequence[Any] = ()
    dtype: pl.DataType = pl.String()  # noqa: RUF009 - data types are immutable
    # The cuts of `target_bins`, and the type that they cut.
    cut: BinMapping | None = None
    # The rows of each class.
    sizes: Sequence[int] = ()
    # The limits that tame a continuous target's heavy tail, if it has one.
    clip: Sequence[float] | None = None

    @property
    def mapping(self) -> BinMapping | None:
        """The class of each value, for the target of other rows."""
        groups = tuple((value,) for value in self.classes)
        dtype = pl.String() if dtypes.is_text(self.dtype) else self.dtype
        return self.cut or (BinMapping(dtype, len(groups), groups=groups) if groups else None)


def scaled(least: float, center: float, most: float) -> _Task:
    """The task for a continuous target of that range."""
    # A power of two scales without rounding.
    return "continuous", center, math.ldexp(1, max(-1000, math.frexp(most / 2 - least / 2)[1] - 1))


def counting(plan: _Plan) -> Lane:
    """The lane of a column whose rows are only counted, such as the target itself."""
    return Lane(plan, plans.settings(Options(max_bins=None, find_sentinels=False), plans.COUNT))


def event_by_word(classes: Sequence[str]) -> int | None:
    """The place of the event among two labels such as "Yes" and "No"; None for other labels."""
    words = [label.strip().casefold() for label in classes]
    is_pair = len(words) == 2 and _EVENTS.intersection(words) and _NON_EVENTS.intersection(words)
    return int(words[1] in _EVENTS) if is_pair else None


def first_look(column: Column, options: Options) -> tuple[Column, _Plan]:
    """How to read the target, and whether its first pass is to list levels or survey numbers."""
    is_number = options.task == "regression" or options.target_bins is not None
    if dtypes.is_text(column.dtype) and is_number:
        raise UnsupportedTypeError(
            f"the target {column.name!r} is text, so it can only be classes; cast it to a number"
        )
    if is_number or not (dtypes.is_text(column.dtype) or column.order is not None):
        column = column if column.order is None else column.as_nominal()
        return column, ("survey", column.domain, MAX_CLASSES)
    return column, ("nominal", _level_domain(column), None)


def _level_domain(column: Column) -> _Domain | None:
    return column.domain if column.order is None else "integer"


class Encoder:
    """The target goes through the same fold as any column, with its rows only counted."""

    def __init__(self, column: Column, samples: Parts[EncodedRows], options: Options, readers: int):
        self.column, self.samples, self.options, self.readers = column, samples, options, readers
        self.name = f"the target {column.name!r}"

    def encode(self, first: Any) -> Encoding:
        """`first` is the outcome of the first look."""
        if "layout" in first:
            return self._levels(first)
        column, options = self.column, self.options
        survey: _Survey = first
        distinct = survey["distinct"]
        self._require_variety(survey["rows"], distinct)
        if not all(map(math.isfinite, survey["range"] or ())):
            raise DataError(f"{self.name} has infinite values; cap them or drop those rows")
        if options.target_bins is not None:
            return self._binned(survey)
        if options.task == "regression" or (
            options.task is None and not self._is_classes(distinct)
        ):
            return self._continuous(survey)
        if distinct is None:
            raise self._too_many()
        are_codes = not column.dtype.is_float() and distinct == list(range(len(distinct)))
        if are_codes and self.readers <= FEW_READERS:
            return self._classes(distinct, column.dtype, survey["counts"] or (), len(distinct) - 1)
        return self._cut(distinct, distinct[:-1], column.dtype, survey["counts"] or ())

    def _is_classes(self, distinct: Sequence[float] | None) -> bool:
        dtype = self.column.dtype
        if self.column.kind != "number" or (distinct is not None and len(distinct) == 2):
            return True
        if distinct is None or len(distinct) > FEW_WHOLE_NUMBERS or dtype.is_temporal():
            return False
        return all(value % dtypes.scale(dtype) == 0 for value in distinct)

    def _require_variety(self, rows: int, distinct: Sequence[Any] | None) -> None:
        if rows == 0:
            raise NothingToExplainError(
                f"{self.name} is missing in every row, which leaves no rows"
            )
        if distinct is not None and len(distinct) == 1:
            value = labels.texts(distinct, self.column.dtype)[0]
            raise NothingToExplainError(
                f"{self.name} is constant (always {value}): with one class there is "
                "nothing to explain"
            )

    def _too_many(self) -> DataError:
        return DataError(
            f"{self.name} has more than {MAX_CLASSES:,} classes; merge rare ones, or cut a number "
            "into a few with target_bins="
        )

    def _continuous(self, survey: _Survey) -> Encoding:
        dtype = self.column.dtype
        if dtype.is_temporal():
            raise UnsupportedTypeError(
                f"{self.name} is of type {dtype}; turn it into a number, such as a count of days, "
                "or into classes with target_bins="
            )
        if self.options.event is not None:
            raise OptionError(f"event= needs two classes, but {self.name} is continuous")
        (least, most), center = survey["range"] or (0, 0), survey["center"]
        clip = survey["clip"] if self.options.search_cost else None
        if isinstance(dtype, pl.Decimal):
            least, center, most = (value / dtypes.scale(dtype) for value in (least, center, most))
            clip = clip and [limit / dtypes.scale(dtype) for limit in clip]
        if float(least) == float(most):
            raise DataError(f"{self.name} varies too little for its size; subtract its minimum")
        task, is_decimal = scaled(least, center, most), isinstance(dtype, pl.Decimal)
        coding = Coding(task, self.column.domain, is_decimal=is_decimal)
        return Encoding(coding, survey["rows"], clip=clip)

    def _binned(self, survey: _Survey) -> Encoding:
        column, bins = Column.of(self.column.name, self.column.series), self.options.target_bins
        if column.kind != "number":
            raise OptionError(f"target_bins= cuts numbers, but {self.name} is {column.dtype}")
        try:
            plan: _Plan = (
                ("fd", column.domain, MAX_CLASSES + 1)
                if isinstance(bins, str)
                else plans.plan(column, bins)
            )
        except UnsupportedTypeError as error:
            raise UnsupportedTypeError(f"target_bins= for {self.name}: {error}") from None
        lane = counting(plan)
        lane.settings["weighted"] = self.options.weights is not None
        batches = self.samples.map(lambda own: Batch(own.part, own.rows(weighted=True), own.values))
        fit: _Fit = fold.fold([lane], batches, self.options.n_jobs)[0]
        cuts = fit["layout"]
        if isinstance(bins, str) and len(cuts) >= MAX_CLASSES:
            raise DataError(
                f"target_bins='fd' would cut {self.name} into more than {MAX_CLASSES:,} classes, "
                "as its middle half is so narrow; use 'quantile' or give cuts"
            )
        names = labels.intervals(cuts, column.dtype)
        used = [index for index in range(len(names)) if fit["rows"][index]]
        if len(used) == 1:
            raise NothingToExplainError(
                f"target_bins= puts all of {self.name} in one class; give other cuts"
            )
        if len(used) > MAX_CLASSES:
            raise self._too_many()
        classes, bounds = [names[index] for index in used], [cuts[index] for index in used[:-1]]
        mapping = BinMapping(column.dtype, len(classes), cuts=tuple(bounds))
        sizes = [fit["rows"][index] for index in used]
        return replace(self._cut(classes, bounds, pl.String(), sizes), cut=mapping)

    def _cut(
        self,
        classes: Sequence[Any],
        cuts: Sequence[float],
        dtype: pl.DataType,
        sizes: Sequence[int],
    ) -> Encoding:
        return self._classes(
            classes, dtype, sizes, len(classes) - 1, domain=self.column.domain, cuts=cuts
        )

    def _levels(self, fit: _Fit) -> Encoding:
        column = self.column
        found = [level for group in fit["layout"] for level in group]
        if None in found or len(found) > MAX_CLASSES:
            raise self._too_many()
        names, sizes = column.levels(found), fit["rows"][: len(found)]
        self._require_variety(sum(sizes), names)
        keys = found if column.kind == "ordinal" else names
        order = sorted(range(len(found)), key=keys.__getitem__)
        levels, classes = [found[i] for i in order], [names[i] for i in order]
        sizes = [sizes[i] for i in order]
        if dtypes.is_text(column.dtype):
            event = event_by_word(classes)
            if event is None:
                event = int(sizes[1] <= sizes[0] or not self.options.rarer_event)
        else:
            event = classes.index(max(classes))
        domain = _level_domain(column)
        return self._classes(classes, column.dtype, sizes, event, domain=domain, levels=levels)

    def _classes(
        self,
        classes: Sequence[Any],
        dtype: pl.DataType,
        sizes: Sequence[int],
        event: int,
        **mapping: Any,
    ) -> Encoding:
        if (wanted := self.options.event) is not None:
            values = dtypes.python_values(classes, dtype)
            if len(values) != 2:
                raise OptionError(
                    f"event= needs two classes, but {self.name} has {len(values)}; to set one "
                    f"against the rest, pass the target as pl.col({self.column.name!r}) == ..."
                )
            if isinstance(wanted, str) and not dtypes.is_text(dtype):
                # The command line has only text.
                spelled = zip(labels.texts(classes, dtype), values, strict=True)
                wanted = dict(spelled).get(wanted.lower(), wanted)
            if not isinstance(wanted, Hashable) or wanted not in set(values):
                raise OptionError(
                    f"event={wanted!r} is not a class of {self.name}, which has "
                    f"{values[0]!r} and {values[1]!r}"
                )
            event = values.index(wanted)
        task: _Task = ("classes", len(classes), event if len(classes) == 2 else len(classes) - 1)
        return Encoding(Coding(task, **mapping), sum(sizes), classes, dtype, sizes=sizes)
