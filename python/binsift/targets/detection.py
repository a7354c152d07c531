"""Decides what kind of target a column is, and what its classes are."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import polars as pl

from binsift import _core
from binsift.backends.feed import Parts
from binsift.errors import DataError, NothingToExplainError, OptionError, UnsupportedTypeError
from binsift.fold.cuts import cutting_plan
from binsift.fold.driver import Batch, Lane, Outcome, run_fold
from binsift.fold.rows import EncodedRows
from binsift.input import dtypes, labels
from binsift.input.column import Column
from binsift.input.dtypes import Domain
from binsift.input.options import Options
from binsift.mapping.bin_mapping import BinMapping
from binsift.targets.coding import Coding, Detected

MAX_CLASSES = 1000
# Whole numbers with at most this many distinct values are classes.
FEW_WHOLE_NUMBERS = 10
# Up to this many columns, a compact copy of classes that are numbered from 0 already does not pay.
_FEW_COLUMNS = 2
# In any letter case, one of the first words is the event against one of the second.
_EVENTS, _NON_EVENTS = {"yes", "y", "true", "bad"}, {"no", "n", "false", "good"}


def event_by_word(classes: Sequence[str]) -> int | None:
    """Return the position of the event among two labels such as "Yes" and "No", or else None."""
    words = [label.strip().casefold() for label in classes]
    is_pair = len(words) == 2 and _EVENTS.intersection(words) and _NON_EVENTS.intersection(words)
    return int(words[1] in _EVENTS) if is_pair else None


def survey_plan(column: Column, options: Options) -> tuple[Column, _core.Plan]:
    """Return the target as it is to be read, and the plan that lists or surveys its values."""
    is_number = options.task == "regression" or options.target_bins is not None
    if dtypes.is_text(column.dtype) and is_number:
        raise UnsupportedTypeError(
            f"the target {column.name!r} is text, so it can only be classes; cast it to a number"
        )
    if is_number or not (dtypes.is_text(column.dtype) or column.order is not None):
        column = column if column.order is None else column.as_nominal()
        return column, _core.Plan.survey(dtypes.domain(column.dtype), MAX_CLASSES)
    return column, _core.Plan.nominal(_level_domain(column))


def _level_domain(column: Column) -> Domain | None:
    """Return how the core reads levels. Those with an `order` reach it as their ranks."""
    return column.domain if column.order is None else "integer"


@dataclass(frozen=True)
class Detector:
    """Decides the kind and the classes of the target `column`, for a fit of `n_columns`."""

    column: Column
    rows: Parts[EncodedRows]
    max_weight: float
    options: Options
    n_columns: int

    @property
    def name(self) -> str:
        """How a message names the target."""
        return f"the target {self.column.name!r}"

    def detect(self, survey: Outcome) -> Detected:
        """Return what the outcome of `survey_plan` shows, or refuse a target that cannot serve."""
        if isinstance(survey, _core.Fit):
            return self._levels(survey)
        assert isinstance(survey, _core.Survey)
        column, options, distinct = self.column, self.options, survey.distinct
        self._require_variety(survey.rows, distinct)
        if not all(map(math.isfinite, survey.range or ())):
            raise DataError(f"{self.name} has infinite values; cap them or drop those rows")
        if options.target_bins is not None:
            return self._binned()
        if options.task == "regression" or (
            options.task is None and not self._is_classes(distinct)
        ):
            return self._continuous(survey)
        if distinct is None:
            raise self._too_many_classes()
        are_codes = not column.dtype.is_float() and distinct == list(range(len(distinct)))
        cuts = None if are_codes and self.n_columns <= _FEW_COLUMNS else distinct[:-1]
        return self._classes(distinct, column.dtype, survey.counts, len(distinct) - 1, cuts=cuts)

    def _is_classes(self, distinct: Sequence[float] | None) -> bool:
        """Return whether a target with these `distinct` values is classes by default."""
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

    def _too_many_classes(self) -> DataError:
        return DataError(
            f"{self.name} has more than {MAX_CLASSES:,} classes; merge rare ones, or cut a number "
            "into a few with target_bins="
        )

    def _continuous(self, survey: _core.Survey) -> Detected:
        dtype = self.column.dtype
        if dtype.is_temporal():
            raise UnsupportedTypeError(
                f"{self.name} is of type {dtype}; turn it into a number, such as a count of days, "
                "or into classes with target_bins="
            )
        if self.options.event is not None:
            raise OptionError(f"event= needs two classes, but {self.name} is continuous")
        (least, most), center = survey.range or (0, 0), survey.center
        clip = survey.clip if self.options.search_cost else None
        if isinstance(dtype, pl.Decimal):
            least, center, most = (value / dtypes.scale(dtype) for value in (least, center, most))
            clip = clip and [limit / dtypes.scale(dtype) for limit in clip]
        if float(least) == float(most):
            raise DataError(f"{self.name} varies too little for its size; subtract its minimum")
        task = _core.Task.continuous(least, center, most)
        coding = Coding(task, self.column.domain, is_decimal=isinstance(dtype, pl.Decimal))
        return Detected("regression", coding, survey.rows, clip=clip)

    def _binned(self) -> Detected:
        """Return the classes that `target_bins=` cuts the target into. Empty ones are left out."""
        column, bins = Column.of(self.column.name, self.column.series), self.options.target_bins
        if column.kind != "number":
            raise OptionError(f"target_bins= cuts numbers, but {self.name} is {column.dtype}")
        try:
            if isinstance(bins, str):
                plan = _core.Plan.freedman_diaconis(dtypes.domain(column.dtype), MAX_CLASSES + 1)
            else:
                plan = cutting_plan(column, bins)
        except UnsupportedTypeError as error:
            raise UnsupportedTypeError(f"target_bins= for {self.name}: {error}") from None
        target = _core.Target(_core.Task.ROWS_ONLY, weighted=self.options.weights is not None)
        batches = self.rows.map(partial(_weighted_batch, max_weight=self.max_weight))
        (fit,) = run_fold([Lane(plan, target=target)], batches, self.options.n_jobs)
        assert isinstance(fit, _core.Fit)
        cuts, bin_rows = fit.layout.cuts, fit.rows
        if isinstance(bins, str) and len(cuts) >= MAX_CLASSES:
            raise DataError(
                f"target_bins='fd' would cut {self.name} into more than {MAX_CLASSES:,} classes, "
                "as its middle half is so narrow; use 'quantile' or give cuts"
            )
        names = labels.intervals(cuts, column.dtype)
        used = [index for index in range(len(names)) if bin_rows[index]]
        if len(used) == 1:
            raise NothingToExplainError(
                f"target_bins= puts all of {self.name} in one class; give other cuts"
            )
        if len(used) > MAX_CLASSES:
            raise self._too_many_classes()
        classes, bounds = [names[index] for index in used], [cuts[index] for index in used[:-1]]
        mapping = BinMapping(column.dtype, len(classes), cuts=tuple(bounds))
        class_rows = [bin_rows[index] for index in used]
        detected = self._classes(classes, pl.String(), class_rows, len(classes) - 1, cuts=bounds)
        return replace(detected, cut_mapping=mapping)

    def _levels(self, fit: _core.Fit) -> Detected:
        """Return the classes of a target of levels, which `fit` has counted."""
        column = self.column
        core_levels = [level for group in fit.layout.groups for level in group]
        if None in core_levels or len(core_levels) > MAX_CLASSES:
            raise self._too_many_classes()
        names, class_rows = column.levels(core_levels), fit.rows[: len(core_levels)]
        self._require_variety(sum(class_rows), names)
        keys = core_levels if column.kind == "ordinal" else names
        order = sorted(range(len(core_levels)), key=keys.__getitem__)
        levels, classes = [core_levels[i] for i in order], [names[i] for i in order]
        class_rows = [class_rows[i] for i in order]
        if dtypes.is_text(column.dtype):
            event = event_by_word(classes)
            if event is None:
                event = int(class_rows[1] <= class_rows[0] or not self.options.rarer_event)
        else:
            event = classes.index(max(classes))
        return self._classes(classes, column.dtype, class_rows, event, levels=levels)

    def _classes(
        self,
        classes: Sequence[Any],
        dtype: pl.DataType,
        class_rows: Sequence[int],
        event: int,
        cuts: Sequence[float] | None = None,
        levels: Sequence[Any] | None = None,
    ) -> Detected:
        """Return a target of `classes`, whose default `event` the options may overrule."""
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
        domain = self.column.domain if levels is None else _level_domain(self.column)
        coding = Coding(_core.Task.classes(len(classes), event), domain, cuts, levels)
        return Detected("classification", coding, sum(class_rows), classes, dtype, class_rows)


def _weighted_batch(rows: EncodedRows, max_weight: float) -> Batch:
    """Return the batch in which the target is a column, and rows count by their weight."""
    exported = rows.with_scaled_weights(max_weight).export(weighted=True)
    return Batch(rows.part, exported, rows.exported_target)
