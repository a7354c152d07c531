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
BARS, FINE = 40, 160
_QUANTILES = 128


@dataclass(frozen=True, eq=False)
class Plain(Column):
    """A column of numbers whose `special` codes, which are physical values, count as missing."""

    special: Sequence[Any] = ()

    @classmethod
    def of_fit(cls, fitter: Fitter, fitted: FittedColumn) -> Plain:
        like = assign.template(fitter.feed.columns, fitted.name, fitted.mapping)
        special = [code for group in fitted.mapping.special for code in group]
        return cls(like.name, like.series, like.kind, None, like.date_part, special)

    def holding(self, series: pl.Series) -> Column:
        if self.special:
            values = dtypes.physical(series)
            codes = pl.Series(self.special, dtype=values.dtype, strict=False)
            series = pl.select(pl.when(~values.is_in(codes.implode())).then(series)).to_series()
        return super().holding(series)


@dataclass(frozen=True)
class Cells:
    """Each knot is a cell, as is each gap between knots. So a tied value keeps its place."""

    axis_range: AxisRange
    knots: Floats

    @classmethod
    def of(cls, fitter: Fitter, like: Column | None, threads: int, *, finely: bool) -> Cells:
        """For a column, or else for the target. `finely`, they serve for quantiles too."""
        domain = dtypes.domain(like.dtype) if like else fitter.target.domain
        plans = _core.Plan.survey(domain, 1), _core.Plan.knots(domain, _QUANTILES)
        batches = fitter.encoded.rows.map(EncodedRows.target_as_column)
        survey, fit = run_fold([Lane(plan, like) for plan in plans], batches, threads)
        assert isinstance(survey, _core.Survey)
        assert isinstance(fit, _core.Fit)
        ends, cuts = [*map(float, survey.range or ())], [*map(float, fit.layout.cuts)]
        rows = np.cumsum(fit.rows[: len(cuts) + 1])
        # Half a step short, so that rounding cannot reach for the greatest value.
        ranks = rows[-1] * (np.array(BULK) - 0.5 / _QUANTILES)
        bulk = np.array([*cuts, *ends[1:]])[np.searchsorted(rows, ranks)] if ends else []
        is_whole = all(value.is_integer() for value in [*ends, *cuts])
        dtype = like.dtype if like else pl.Float64()
        axis_range = AxisRange.of(dtype, ends, [*bulk], is_whole=is_whole or not (dtype.is_float()))
        knots = [axis_range.edges(BARS)]
        if finely:
            knots += [axis_range.edges(FINE), np.array([*ends, *cuts])]
            knots += [np.floor(axis_range.edges(FINE))] if axis_range.is_whole else []
        own = np.unique(np.concatenate(knots))
        return cls(axis_range, own[np.isfinite(own)])

    def __len__(self) -> int:
        return 2 * len(self.knots) + 1

    def numbers(self, values: pl.Series, sample: EncodedRows) -> NDArray[Any]:
        """The cell of each value; of a missing one, the number after the last."""
        below = np.nextafter(self.knots, -np.inf)
        cuts, places = np.unique(np.column_stack([below, self.knots]), return_index=True)
        mapping, size = _core.BinMapping("float64", cuts.tolist(), []), len(self)
        items = np.array([*places, size - 1, size, size], np.uint32)
        out, floats = np.empty(len(values), np.uint32), dtypes.physical(values).cast(pl.Float64)
        _core.assign([(_core.Column(floats), mapping, items, out)], sample.part.threads)
        return out

    def histogram(self, counts: Floats, edges: Floats) -> Floats:
        """`counts` of cells, along their last axis, between `edges` that are knots."""
        ends = 2 * np.searchsorted(self.knots, edges) + 1
        # The first bar holds its left edge too.
        ends[0] -= 1
        return np.diff(counts.cumsum(-1)[..., ends])

    def quantiles(self, counts: Floats, shares: Sequence[float]) -> Floats:
        """Between knots, values are taken to lie evenly."""
        bounds = np.repeat(self.knots, 2)[np.arange(-1, len(self)).clip(0, len(self) - 2)]
        totals = counts.cumsum()
        ranks = totals[-1] * np.array(shares)
        cells = np.searchsorted(totals, ranks).clip(0, len(counts) - 1)
        beyond = (totals[cells] - ranks) / counts[cells]
        return np.asarray(bounds[cells + 1] * (1 - beyond) + bounds[cells] * beyond)


def counted(fitter: Fitter, fitted: FittedColumn, x: Cells | None, y: Cells | None) -> Floats:
    """The weight in each pair of cells. Without `x` those are the bins; without `y`, classes."""
    mapping = fitted.mapping
    like = (
        Plain.of_fit(fitter, fitted)
        if x
        else assign.template(fitter.feed.columns, fitted.name, mapping)
    )
    height, width = len(x or fitted), len(y or fitter.target.labels)

    def across(sample: EncodedRows) -> NDArray[Any]:
        column = sample.part.column(like)
        if x:
            return x.numbers(column.series, sample)
        by_bin = np.arange(mapping.unseen + 1, dtype=np.uint32).clip(0, height)
        return assign.look_up(assign.bind(column, mapping), by_bin, sample.part.threads)

    def step(sample: EncodedRows) -> Floats:
        assert sample.coded_target is not None
        down = (
            y.numbers(sample.coded_target, sample)
            if y
            else sample.coded_target.cast(pl.UInt32, strict=False).fill_null(0).to_numpy()
        )
        return _core.contingency(across(sample), down, height, width, sample.export(weighted=True))

    counts: Floats = fitter.encoded.rows.reduce(step, [fitted.name])
    return counts
