"""How a column and the target are spread together, as counts that a figure can be drawn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift import _core
from binsift.binning.fitted import FittedColumn
from binsift.binning.fitter import Fitter
from binsift.fold.driver import Lane, run_fold
from binsift.fold.rows import EncodedRows
from binsift.input import dtypes
from binsift.input.column import Column
from binsift.mapping import assign
from binsift.ndarrays import Floats
from binsift.plots.axis_range import BULK, AxisRange

# The bars of a histogram, and the finer ones that a smooth outline is made from.
BARS, FINE_BARS = 40, 160
_QUANTILES = 128


@dataclass(frozen=True, eq=False)
class _WithoutSpecial(Column):
    """A column of numbers whose `special` codes, which are physical values, count as missing."""

    special: Sequence[Any] = ()

    def with_series(self, series: pl.Series) -> Column:
        if self.special:
            values = dtypes.physical(series)
            codes = pl.Series(self.special, dtype=values.dtype, strict=False)
            series = pl.select(pl.when(~values.is_in(codes.implode())).then(series)).to_series()
        return super().with_series(series)


def without_special(fitter: Fitter, fitted: FittedColumn) -> Column:
    """Return the template of a column of numbers, in which its special codes count as missing."""
    column = assign.template(fitter.feed.columns, fitted.name, fitted.mapping)
    special = [code for group in fitted.mapping.special for code in group]
    return _WithoutSpecial(column.name, column.series, column.kind, None, column.date_part, special)


@dataclass(frozen=True)
class Cells:
    """An axis in cells: each knot is one, as is each gap. So a tied value keeps its exact place."""

    axis_range: AxisRange
    knots: Floats

    @classmethod
    def of(cls, fitter: Fitter, template: Column | None, threads: int, *, finely: bool) -> Cells:
        """Return the cells of a column, or for None of the target.

        Their knots are the edges of `BARS`. Cut `finely`, they serve for quantiles and violins too.
        """
        domain = dtypes.domain(template.dtype) if template else fitter.target.domain
        plans = _core.Plan.survey(domain, 1), _core.Plan.knots(domain, _QUANTILES)
        batches = fitter.encoded.rows.map(EncodedRows.target_as_column)
        survey, fit = run_fold([Lane(plan, template) for plan in plans], batches, threads)
        assert isinstance(survey, _core.Survey)
        assert isinstance(fit, _core.Fit)
        ends, cuts = [*map(float, survey.range or ())], [*map(float, fit.layout.cuts)]
        rows = np.cumsum(fit.rows[: len(cuts) + 1])
        # Half a step short, so that rounding cannot reach for the greatest value.
        ranks = rows[-1] * (np.array(BULK) - 0.5 / _QUANTILES)
        bulk = np.array([*cuts, *ends[1:]])[np.searchsorted(rows, ranks)] if ends else []
        dtype = template.dtype if template else pl.Float64()
        is_whole = not dtype.is_float() or all(value.is_integer() for value in [*ends, *cuts])
        axis_range = AxisRange.of(dtype, ends, [*bulk], is_whole=is_whole)
        knots = axis_range.edges(BARS)
        if finely:
            edges = axis_range.edges(FINE_BARS)
            knots = np.concatenate([knots, edges, ends, cuts])
            if axis_range.is_whole:
                knots = np.append(knots, np.floor(edges))
        return cls(axis_range, np.unique(knots[np.isfinite(knots)]))

    def __len__(self) -> int:
        return 2 * len(self.knots) + 1

    def locate(self, values: pl.Series, threads: int) -> NDArray[np.uint32]:
        """Return the cell of each of `values`. A missing one gets the number after the last."""
        just_below = np.nextafter(self.knots, -np.inf)
        cuts, cells = np.unique(np.column_stack([just_below, self.knots]), return_index=True)
        mapping = _core.BinMapping("float64", cuts.tolist(), [])
        by_bin = np.array([*cells, len(self) - 1, len(self), len(self)], np.uint32)
        out, floats = np.empty(len(values), np.uint32), dtypes.physical(values).cast(pl.Float64)
        _core.assign([(_core.Column(floats), mapping, by_bin, out)], threads)
        return out

    def histogram(self, counts: Floats, edges: Floats) -> Floats:
        """Sum the `counts` of cells, along their last axis, between `edges` that are knots."""
        last_cells = 2 * np.searchsorted(self.knots, edges) + 1
        # The first bar holds its left edge too.
        last_cells[0] -= 1
        return np.diff(counts.cumsum(-1)[..., last_cells])

    def quantiles(self, counts: Floats, shares: Sequence[float]) -> Floats:
        """Return quantiles from the `counts` of cells. In a gap, values are taken to lie evenly."""
        bounds = np.repeat(self.knots, 2)[np.arange(-1, len(self)).clip(0, len(self) - 2)]
        totals = counts.cumsum()
        ranks = totals[-1] * np.array(shares)
        cells = np.searchsorted(totals, ranks).clip(0, len(counts) - 1)
        beyond = (totals[cells] - ranks) / counts[cells]
        return np.asarray(bounds[cells + 1] * (1 - beyond) + bounds[cells] * beyond)


def count_jointly(fitter: Fitter, fitted: FittedColumn, x: Cells | None, y: Cells | None) -> Floats:
    """Return the weight in each of the column's cells `x` and each of the target's cells `y`.

    Without `x`, the column's bins take their place; without `y`, the target's classes.
    """
    mapping, shape = fitted.mapping, (len(x or fitted), len(y or fitter.target.labels))
    template = assign.template(fitter.feed.columns, fitted.name, mapping)
    template = without_special(fitter, fitted) if x else template
    by_bin = np.arange(mapping.unseen + 1, dtype=np.uint32).clip(0, len(fitted))

    def step(rows: EncodedRows) -> Floats:
        column, target, threads = rows.part.column(template), rows.coded_target, rows.part.threads
        assert target is not None
        if x:
            x_codes = x.locate(column.series, threads)
        else:
            x_codes = assign.look_up(assign.bind(column, mapping), by_bin, threads)
        if y:
            y_codes = y.locate(target, threads)
        else:
            y_codes = target.cast(pl.UInt32, strict=False).fill_null(0).to_numpy()
        return _core.contingency(x_codes, y_codes, *shape, rows.export(weighted=True))

    counts: Floats = fitter.encoded.rows.reduce(step, [fitted.name])
    return counts
