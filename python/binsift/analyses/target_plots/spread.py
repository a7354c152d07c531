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
from binsift.fold import driver as fold
from binsift.fold.rows import EncodedRows
from binsift.input import dtypes
from binsift.input.column import Column
from binsift.mapping import assign
from binsift.ndarrays import Floats
from binsift.plots.ruler import BULK, Ruler
from binsift.targets.detection import counting

# The bars of a histogram, and the finer ones that a smooth outline is made from.
BARS, FINE = 40, 160
_QUANTILES = 128
_BLOCK = 2**18


@dataclass(frozen=True, eq=False)
class Plain(Column):
    """A column of numbers whose `special` codes, which are physical values, count as missing."""

    special: Sequence[Any] = ()

    @classmethod
    def of_fit(cls, fitter: Fitter, fitted: FittedColumn) -> Plain:
        like = assign.column(fitter.feed.columns, fitted.name, fitted.mapping)
        special = [code for group in fitted.mapping.special for code in group]
        return cls(like.name, like.series, like.kind, None, like.part, special)

    def holding(self, series: pl.Series) -> Column:
        if self.special:
            values = dtypes.physical(series)
            codes = pl.Series(self.special, dtype=values.dtype, strict=False)
            series = pl.select(pl.when(~values.is_in(codes.implode())).then(series)).to_series()
        return super().holding(series)


@dataclass(frozen=True)
class Cells:
    """Each knot is a cell, as is each gap between knots. So a tied value keeps its place."""

    ruler: Ruler
    knots: Floats

    @classmethod
    def of(cls, fitter: Fitter, like: Column | None, threads: int, *, finely: bool) -> Cells:
        """For a column, or else for the target. `finely`, they serve for quantiles too."""
        domain = like.domain if like else fitter.target.domain
        plans: Any = ("survey", domain, 1), ("knots", domain, _QUANTILES)
        lanes = [counting(plan)._replace(column=like) for plan in plans]
        batches = fitter.encoded.samples.map(EncodedRows.counted)
        survey, fit = fold.fold(lanes, batches, threads)
        ends, cuts = [*map(float, survey["range"] or ())], [*map(float, fit["layout"])]
        rows = np.cumsum(fit["rows"][: len(cuts) + 1])
        # Half a step short, so that rounding cannot reach for the greatest value.
        ranks = rows[-1] * (np.array(BULK) - 0.5 / _QUANTILES)
        bulk = np.array([*cuts, *ends[1:]])[np.searchsorted(rows, ranks)] if ends else []
        is_whole = all(value.is_integer() for value in [*ends, *cuts])
        dtype = like.dtype if like else pl.Float64()
        ruler = Ruler.of(dtype, ends, [*bulk], is_whole=is_whole or not (dtype.is_float()))
        knots = [ruler.edges(BARS)]
        if finely:
            knots += [ruler.edges(FINE), np.array([*ends, *cuts])]
            knots += [np.floor(ruler.edges(FINE))] if ruler.is_whole else []
        own = np.unique(np.concatenate(knots))
        return cls(ruler, own[np.isfinite(own)])

    def __len__(self) -> int:
        return 2 * len(self.knots) + 1

    def numbers(self, values: pl.Series, sample: EncodedRows) -> NDArray[Any]:
        """The cell of each value; of a missing one, the number after the last."""
        below = np.nextafter(self.knots, -np.inf)
        cuts, places = np.unique(np.column_stack([below, self.knots]), return_index=True)
        mapping, size = _core.Rule("float64", cuts.tolist(), []), len(self)
        items = np.array([*places, size - 1, size, size], np.uint16)
        out, floats = np.empty(len(values), np.uint16), dtypes.physical(values).cast(pl.Float64)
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
        else assign.column(fitter.feed.columns, fitted.name, mapping)
    )
    height, width = len(x or fitted), len(y or fitter.target.labels)

    def across(sample: EncodedRows) -> NDArray[Any]:
        column = sample.part.column(like)
        if x:
            return x.numbers(column.series, sample)
        out, bins = np.empty(sample.part.height, np.uint32), np.arange(mapping.unseen + 1)
        job = assign.reader(column, mapping), bins.clip(0, height).astype(np.uint32), out
        assign.assign([job], sample.part.threads)
        return out

    def step(sample: EncodedRows) -> Floats:
        assert sample.coded is not None
        down = (
            y.numbers(sample.coded, sample)
            if y
            else sample.coded.cast(pl.UInt16, strict=False).fill_null(0).to_numpy()
        )
        return _crossed(across(sample), down, sample.row_weights(), height + 1, width + 1)

    counts: Floats = fitter.encoded.samples.reduce(step, [fitted.name])
    return counts[:height, :width]


def _crossed(
    a: NDArray[Any], b: NDArray[Any], weights: Floats | None, height: int, width: int
) -> Floats:
    """In blocks, which stay in the cache."""
    counts = np.zeros(height * width)
    for start in range(0, len(a), _BLOCK):
        rows = slice(start, start + _BLOCK)
        cells = a[rows].astype(np.intp) * width + np.minimum(b[rows], width - 1)
        counts += np.bincount(cells, None if weights is None else weights[rows], len(counts))
    return counts.reshape(height, width)
