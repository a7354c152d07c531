"""A column that a view reads as numbers, in a form whose sums neither cancel nor overflow."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from binsift import _core
from binsift.backends.feed import Part
from binsift.binning.fitter import Fitter
from binsift.fold.driver import Batch, Lane, run_surveys
from binsift.input import dtypes
from binsift.input.column import Column
from binsift.input.options import Options

# Floats tell integers apart well enough if those span this share of their size.
_MIN_RELATIVE_RANGE = 2**-20


@dataclass(frozen=True, eq=False)
class _FiniteColumn(Column):
    """A column of floats whose infinite values count as missing."""

    def with_series(self, series: pl.Series) -> Column:
        # An infinity less itself is NaN.
        return super().with_series(series - series + series)


@dataclass(frozen=True, eq=False)
class Number:
    """A column of numbers, with the survey of its values in a table of `n_rows`."""

    template: Column
    survey: _core.Survey
    n_rows: int
    # The survey of its finite values, if it has others.
    finite: _core.Survey | None

    @property
    def name(self) -> str:
        """The column's name."""
        return self.template.name

    @property
    def may_be_idle(self) -> bool:
        """Whether the column has one value at most, or may be an identifier."""
        return self.survey.may_identify or self.survey.distinct is not None

    @property
    def offset(self) -> float:
        """The least value, if the values are integers that floats could not tell apart; else 0."""
        least, most = self.survey.range or (0, 0)
        is_narrow = most - least < _MIN_RELATIVE_RANGE * abs(most)
        return least if isinstance(least, int) and is_narrow else 0

    def export(self, part: Part) -> _core.ScaledColumn:
        """Return the column's rows in `part`, for `_core.PairSums`. Sentinels count as missing."""
        values = dtypes.physical(part.column(self.template).series)
        survey = self.finite or self.survey
        least, most = survey.range or (0, 0)
        for code in self.survey.sentinels:
            values = values.set(values == pl.Series([code], dtype=values.dtype), None)
        if offset := self.offset:
            values = values - pl.Series([offset], dtype=values.dtype)
        task = _core.Task.continuous(least - offset, survey.center - offset, most - offset)
        has_gaps = self.survey.rows < self.n_rows or self.finite is not None
        return _core.ScaledColumn(_core.Column(values), task, has_gaps)


def survey_numbers(fitter: Fitter, templates: Iterable[Column], threads: int) -> dict[str, Number]:
    """Survey the columns of numbers among `templates`. Any with infinities take a second pass."""
    batches = fitter.encoded.rows.map(lambda rows: Batch(rows.part, rows.export()))
    # Unlike a lane's default options, these look for sentinels.
    options = Options()

    def survey(columns: Sequence[Column]) -> dict[str, _core.Survey]:
        plans = {column: _core.Plan.survey(dtypes.domain(column.dtype), 1) for column in columns}
        lanes = [Lane(plan, column, options=options) for column, plan in plans.items()]
        surveys = run_surveys(lanes, batches, threads)
        return dict(zip((column.name for column in columns), surveys, strict=True))

    numbers = [template for template in templates if template.kind == "number"]
    surveys, n_rows = survey(numbers), fitter.target.n_effective
    unbounded = [t for t in numbers if any(map(math.isinf, surveys[t.name].range or ()))]
    finite = survey([_FiniteColumn(t.name, t.series, "number") for t in unbounded])
    return {t.name: Number(t, surveys[t.name], n_rows, finite.get(t.name)) for t in numbers}
