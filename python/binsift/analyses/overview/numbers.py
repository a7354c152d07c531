"""A column that a view reads as numbers, in a form whose sums neither cancel nor overflow."""

import math
from dataclasses import dataclass

import polars as pl

from binsift import _core
from binsift.backends.feed import Part
from binsift.input import dtypes
from binsift.input.column import Column

# Floats tell integers apart well enough if those span this share of their size.
_RESOLVED = 2**-20


@dataclass(frozen=True, eq=False)
class Finite(Column):
    """A column of floats whose infinite values count as missing."""

    def holding(self, series: pl.Series) -> Column:
        return super().holding(series - series + series)


@dataclass(frozen=True, eq=False)
class Number:
    """A column, and the survey of its values in so many rows."""

    like: Column
    survey: _core.Survey
    rows: int
    # If it has infinite values, the survey of the others.
    finite: _core.Survey | None = None

    @property
    def name(self) -> str:
        return self.like.name

    @property
    def _range(self) -> tuple[float, float]:
        return self.survey.range or (0, 0)

    @property
    def is_suspect(self) -> bool:
        """Whether it has one value at most, or may be an identifier."""
        return self.survey.may_identify or self.survey.distinct is not None

    @property
    def has_infinities(self) -> bool:
        return not all(map(math.isfinite, self._range))

    @property
    def has_gaps(self) -> bool:
        """Whether any value is missing, infinite or a sentinel code."""
        return self.survey.rows < self.rows or self.has_infinities

    @property
    def offset(self) -> float:
        """What to take off integers that floats could not tell apart."""
        least, most = self._range
        return least if isinstance(least, int) and most - least < _RESOLVED * abs(most) else 0

    def export(self, part: Part) -> _core.ScaledColumn:
        """These rows, for `_core.cross_products`."""
        values, survey = dtypes.physical(part.column(self.like).series), self.finite or self.survey
        (least, most), center = survey.range or (0, 0), survey.center
        for code in self.survey.sentinels:
            values = values.set(values == pl.Series([code], dtype=values.dtype), None)
        if self.offset:
            values = values - pl.Series([least], dtype=values.dtype)
            least, center, most = 0, center - least, most - least
        task = _core.Task.continuous(least, center, most)
        return _core.ScaledColumn(_core.Column(values), task, self.has_gaps)
