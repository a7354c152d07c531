"""Decides what kind of target a column is, and encodes it once for all columns."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from binsift import _core
from binsift.engine import plans
from binsift.engine.fold import Batch, fold
from binsift.engine.sample import Sample
from binsift.errors import DataError, OptionError, UnsupportedTypeError
from binsift.input import dtypes, labels
from binsift.input.column import Column
from binsift.input.options import Criterion, Options, Task

if TYPE_CHECKING:
    from binsift._core import _Fit, _Plan, _Survey, _Task

MAX_CLASSES = 1000
# Whole numbers with at most this many distinct values are classes.
FEW_WHOLE_NUMBERS = 10
# For so few columns, a compact copy of classes that are numbered from 0 already does not pay.
FEW_READERS = 2
_COUNT: _Task = ("classes", 1, 0)


@dataclass(frozen=True, eq=False)
class Target:
    """What results say about their target."""

    name: str
    task: Task
    criterion: Criterion
    n_effective: int
    n_dropped: int
    weighted: bool
    # The classes in order, and the text that stands for each; empty for a continuous target.
    classes: pl.Series
    labels: Sequence[str]
    event: Any
    # False if there is no target, and rows are only counted.
    exists: bool = True


@dataclass(frozen=True)
class _Encoding:
    task: _Task
    values: _core.Column
    rows: int
    classes: Sequence[Any] = ()
    dtype: pl.DataType = pl.String()  # noqa: RUF009 - data types are immutable


def encode(
    column: Column, sample: Sample, options: Options, readers: int
) -> tuple[Target, _core.Rows, _Task]:
    """Describe the target, and give the rows and the task for a fold of so many columns."""
    encoding = _Encoder(column, sample, options, readers).encode()
    dropped = sample.total - encoding.rows
    classes = dtypes.python_values(encoding.classes, encoding.dtype)
    target = Target(
        name=column.name,
        task="classification" if classes else "regression",
        criterion=plans.criterion(options, encoding.task),
        n_effective=encoding.rows,
        n_dropped=dropped,
        weighted=sample.weights is not None,
        classes=dtypes.typed(encoding.classes, encoding.dtype),
        labels=labels.texts(encoding.classes, encoding.dtype),
        event=classes[int(encoding.task[2])] if len(classes) == 2 else None,
    )
    rows = (sample.where(column.present()) if dropped else sample).rows(encoding.values)
    return target, rows, encoding.task


def count_only(sample: Sample) -> tuple[Target, _core.Rows, _Task]:
    """The same without a target: all rows are of one, nameless class."""
    kept = sample.kept
    target = Target(
        "",
        "classification",
        "aic",
        kept,
        sample.total - kept,
        False,
        pl.Series(),
        [],
        None,
        exists=False,
    )
    return target, sample.rows(), _COUNT


class _Encoder:
    """The target goes through the same fold as any column, with its rows only counted."""

    def __init__(self, column: Column, sample: Sample, options: Options, readers: int) -> None:
        self.column, self.sample, self.options, self.readers = column, sample, options, readers
        self.name = f"the target {column.name!r}"
        self.values = column.export()

    def encode(self) -> _Encoding:
        column, options = self.column, self.options
        if dtypes.is_text(column.dtype):
            if options.task == "regression" or options.target_bins is not None:
                raise UnsupportedTypeError(
                    f"{self.name} is text, so it can only be classes; cast it to a number"
                )
            return self._levels()
        if column.order is not None:
            if options.task != "regression" and options.target_bins is None:
                return self._levels()
            column = self.column = column.as_nominal()
            self.values = column.export()

        survey: _Survey = self._scan(("survey", column.domain, None))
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
        if distinct is None or len(distinct) > MAX_CLASSES:
            raise self._too_many()
        are_codes = not column.dtype.is_float() and distinct == list(range(len(distinct)))
        if are_codes and self.readers <= FEW_READERS:
            return self._classes(
                distinct, column.dtype, self.values, survey["rows"], len(distinct) - 1
            )
        return self._cut(distinct, distinct[:-1], column.dtype, survey["rows"])

    def _scan(self, plan: _Plan) -> Any:
        settings = plans.settings(Options(max_bins=None), _COUNT)
        batch = Batch([self.values], self.sample.rows())
        return fold([(plan, settings)], [batch], self.options.n_jobs)[0]

    def _is_classes(self, distinct: Sequence[float] | None) -> bool:
        dtype = self.column.dtype
        if self.column.kind != "number" or (distinct is not None and len(distinct) == 2):
            return True
        if distinct is None or len(distinct) > FEW_WHOLE_NUMBERS or dtype.is_temporal():
            return False
        unit = 10**dtype.scale if isinstance(dtype, pl.Decimal) else 1
        return all(value % unit == 0 for value in distinct)

    def _require_variety(self, rows: int, distinct: Sequence[Any] | None) -> None:
        if rows == 0:
            raise DataError(f"{self.name} is missing in every row, which leaves no rows")
        if distinct is not None and len(distinct) == 1:
            value = labels.texts(distinct, self.column.dtype)[0]
            raise DataError(
                f"{self.name} is constant (always {value}): with one class there is "
                "nothing to explain"
            )

    def _too_many(self) -> DataError:
        return DataError(
            f"{self.name} has more than {MAX_CLASSES:,} classes; merge rare ones, or cut a number "
            "into a few with target_bins="
        )

    def _continuous(self, survey: _Survey) -> _Encoding:
        dtype, values = self.column.dtype, self.values
        if dtype.is_temporal():
            raise UnsupportedTypeError(
                f"{self.name} is of type {dtype}; turn it into a number, such as a count of days, "
                "or into classes with target_bins="
            )
        if self.options.event is not None:
            raise OptionError(f"event= needs two classes, but {self.name} is continuous")
        (least, most), center = survey["range"] or (0, 0), survey["center"]
        if isinstance(dtype, pl.Decimal):
            values = _core.Column(self.column.series.cast(pl.Float64))
            least, center, most = (value / 10**dtype.scale for value in (least, center, most))
        if float(least) == float(most):
            raise DataError(f"{self.name} varies too little for its size; subtract its minimum")
        # A power of two scales without rounding.
        scale = math.ldexp(1, max(-1000, math.frexp(most / 2 - least / 2)[1] - 1))
        return _Encoding(("continuous", center, scale), values, survey["rows"])

    def _binned(self, survey: _Survey) -> _Encoding:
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
        fit: _Fit = self._scan(plan)
        cuts = fit["layout"]
        if isinstance(bins, str) and len(cuts) >= MAX_CLASSES:
            raise DataError(
                f"target_bins='fd' would cut {self.name} into more than {MAX_CLASSES:,} classes, "
                "as its middle half is so narrow; use 'quantile' or give cuts"
            )
        names = labels.intervals(cuts, column.dtype)
        used = [index for index in range(len(names)) if fit["rows"][index]]
        if len(used) == 1:
            raise DataError(f"target_bins= puts all of {self.name} in one class; give other cuts")
        if len(used) > MAX_CLASSES:
            raise self._too_many()
        classes, bounds = [names[index] for index in used], [cuts[index] for index in used[:-1]]
        return self._cut(classes, bounds, pl.String(), survey["rows"])

    def _cut(
        self, classes: Sequence[Any], cuts: Sequence[float], dtype: pl.DataType, rows: int
    ) -> _Encoding:
        domain = dtypes.domain(self.column.dtype)
        codes = self._codes(_core.Rule(domain, cuts, []), len(classes))
        return self._classes(classes, dtype, codes, rows, len(classes) - 1)

    def _levels(self) -> _Encoding:
        column = self.column
        domain = "integer" if column.order is not None else column.domain
        fit: _Fit = self._scan(("nominal", domain, None))
        found = [level for group in fit["layout"] for level in group]
        if None in found or len(found) > MAX_CLASSES:
            raise self._too_many()
        names, sizes = column.levels(found), fit["rows"][: len(found)]
        self._require_variety(sum(sizes), names)
        keys = found if column.kind == "ordinal" else names
        order = sorted(range(len(found)), key=keys.__getitem__)
        levels, classes = [found[i] for i in order], [names[i] for i in order]
        listed = [(level, code) for code, level in enumerate(levels)]
        codes = self._codes(_core.Rule(domain, None, listed), len(levels))
        if dtypes.is_text(column.dtype):
            event = int(sizes[order[1]] <= sizes[order[0]])
        else:
            event = classes.index(max(classes))
        return self._classes(classes, column.dtype, codes, sum(sizes), event)

    def _codes(self, rule: _core.Rule, count: int) -> _core.Column:
        """The class of each row. A row without one gets an arbitrary code, and is to be dropped."""
        codes = np.empty(self.sample.height, np.uint16)
        by_class = np.arange(count + 2, dtype=np.uint16)
        _core.assign([(self.values, rule, by_class, codes)], self.options.n_jobs)
        return _core.Column(pl.Series(codes))

    def _classes(
        self, classes: Sequence[Any], dtype: pl.DataType, codes: _core.Column, rows: int, event: int
    ) -> _Encoding:
        if (wanted := self.options.event) is not None:
            values = dtypes.python_values(classes, dtype)
            if len(values) != 2:
                raise OptionError(
                    f"event= needs two classes, but {self.name} has {len(values)}; to set one "
                    f"against the rest, pass the target as pl.col({self.column.name!r}) == ..."
                )
            if not isinstance(wanted, Hashable) or wanted not in set(values):
                raise OptionError(
                    f"event={wanted!r} is not a class of {self.name}, which has "
                    f"{values[0]!r} and {values[1]!r}"
                )
            event = values.index(wanted)
        task: _Task = ("classes", len(classes), event if len(classes) == 2 else len(classes) - 1)
        return _Encoding(task, codes, rows, classes, dtype)
