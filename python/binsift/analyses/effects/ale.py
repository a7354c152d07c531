"""Accumulated local effects: how a prediction moves between neighbouring values, added up."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from binsift import _core
from binsift.analyses.effects.importance import Holdout
from binsift.analyses.effects.study import Feature, Study
from binsift.ndarrays import Floats, Indices, largest_positions

# Levels are ordered by how similar they are in about this many numbers and levels of other columns.
_MAX_TRAITS = 200
# Beside a heavily tied value, an interval has at least about this many rows.
_FEW_ROWS = 10


class AleCurve(NamedTuple):
    """A column's curve. Its figures have a row for each point, and a column for each output."""

    # A row of the study that has each point's value.
    points: Indices
    effect: Floats
    # Half of the 95% interval.
    margin: Floats


class _Grid(NamedTuple):
    """The points of a column's curve, and where the rows of a study lie among them."""

    # A row of the study that has each point's value.
    points: Indices
    # For each row of the study, its point, or else the end of its interval; -1 if it has neither.
    point_of: Indices
    # The rows at each point that many share; None if all rows lie on points.
    tied: Indices | None = None

    def weights(self) -> Floats:
        """Return what each point counts for in the mean effect."""
        rows = np.bincount(self.point_of[self.point_of >= 0], minlength=len(self.points))
        if self.tied is not None:
            # The others count at the middle of their interval. The first holds its left end too.
            rows = rows - np.append([0, self.tied[:2].sum()], self.tied[2:])
            rows = rows + np.append(rows[1:], 0) + 2 * self.tied
        return np.asarray(rows / rows.sum())


class AleEstimator:
    """Estimates curves: with about `intervals` steps for a number, or for the `top` levels."""

    def __init__(self, study: Study, holdouts: Sequence[Holdout], intervals: int, top: int) -> None:
        self._study, self._holdouts, self._intervals, self._top = study, holdouts, intervals, top
        self._predicted = [holdout.predict() for holdout in holdouts]

    def curve(self, feature: Feature) -> AleCurve:
        """Return the curve of `feature`, centred on zero and in the target's unit."""
        from scipy.stats import t

        grid = self._grid(feature)
        n_steps, n_outputs = len(grid.points) - 1, self._predicted[0].shape[1]
        if n_steps < 1:
            return AleCurve(grid.points, *np.zeros((2, len(grid.points), n_outputs)))
        # For each model, each step's number of changes, their sum and the sum of their squares.
        sums = np.zeros((len(self._holdouts), 3, n_steps, n_outputs))
        for moments, holdout, predicted in zip(sums, self._holdouts, self._predicted, strict=True):
            steps, changes, moved = _changes(feature.name, grid, holdout, predicted)
            weights = self._study.weights(moved)[:, None]
            for power in range(3):
                np.add.at(moments[power], steps, weights * changes**power)
        rows, total, squares = sums.sum(0)
        means = total / rows.clip(1e-9)
        # This matrix adds up the steps to each point, and takes the mean effect off.
        accumulate = np.tri(n_steps + 1, n_steps, -1)
        accumulate -= grid.weights() @ accumulate
        # A step with a single change is taken to vary as the others do.
        scatter = (squares - total * means).clip(0)
        pooled = scatter.sum(0) / (rows - 1).clip(0).sum(0).clip(1)
        variances = np.where(rows > 1, scatter / (rows - 1).clip(1), pooled) / rows.clip(1)
        degrees = max(1, rows[:, 0].sum() - n_steps)
        margin = t.ppf(0.975, degrees) * np.sqrt(accumulate**2 @ variances)
        if (n_models := len(sums)) > 1:
            # Each model lacks one fold, so their scatter gives the jackknife's standard error.
            by_model = np.where(sums[:, 0] > 0, sums[:, 1] / sums[:, 0].clip(1e-9), means)
            error = (accumulate @ by_model).std(0) * np.sqrt(n_models - 1)
            margin = np.maximum(margin, t.ppf(0.975, n_models - 1) * error)
        scale = self._study.target.task.scale
        return AleCurve(grid.points, scale * accumulate @ means, scale * margin)

    def _grid(self, feature: Feature) -> _Grid:
        """Return the ends of a number's intervals, or else its few values or commonest levels."""
        codes = feature.codes
        distinct, firsts, sizes = np.unique(codes, return_index=True, return_counts=True)
        is_value = distinct >= 0
        distinct, firsts, sizes = distinct[is_value], firsts[is_value], sizes[is_value]
        if feature.binned is None and len(distinct) > self._intervals + 1:
            edges, is_heavy = _interval_ends(sizes, self._intervals)
            point_of = np.where(codes < 0, -1, np.searchsorted(distinct[edges], codes).clip(1))
            return _Grid(firsts[edges], point_of, (sizes * is_heavy)[edges])
        if feature.binned is not None:
            kept = largest_positions(sizes, self._top)
            firsts, distinct = firsts[kept], distinct[kept]
        if feature.binned and feature.is_unordered:
            owners, traits = self._traits
            order = _core.level_order(
                codes, traits[:, owners != feature.name], feature.binned.bins, 1e-9
            )
            kept = np.argsort(np.argsort(order)[distinct])
            firsts, distinct = firsts[kept], distinct[kept]
        # The code -1 takes the last of these.
        point_of = np.full(codes.max() + 2, -1)
        point_of[distinct] = np.arange(len(distinct))
        return _Grid(firsts, point_of[codes])

    @cached_property
    def _traits(self) -> tuple[np.ndarray, Floats]:
        """The feature behind each trait, and the rows' values of those, to compare levels by.

        A trait is a feature's ranks or the indicator of a common level. The first is constant.
        """
        owners: list[str | None] = [None]
        traits = [np.zeros(len(self._study.y))]
        for feature in self._study.features:
            codes = feature.codes
            if feature.is_unordered:
                common = np.flatnonzero(np.bincount(codes) >= len(codes) / 20)
                traits += [1.0 * (codes == code) for code in common]
            else:
                traits.append(codes / max(1, int(codes.max())))
            owners += [feature.name] * (len(traits) - len(owners))
            if len(traits) >= _MAX_TRAITS:
                break
        return np.array(owners, object), np.array(traits).T


def _interval_ends(sizes: Indices, intervals: int) -> tuple[Indices, NDArray[np.bool_]]:
    """Return which of the values with these `sizes` end intervals, and which fill one alone.

    A value that fills one counts as no more than that, which leaves intervals for the rest.
    """
    largest = np.sort(sizes)[::-1][:intervals]
    # The rows of an interval, if 0, 1, 2 and so on of the commonest values take one each.
    shares = (sizes.sum() - largest.cumsum() + largest) / np.arange(intervals, 0, -1)
    share = int(max(shares[np.argmax(np.append(largest[:-1] <= shares[:-1], True))], 1))
    counted = np.minimum(sizes, max(share, _FEW_ROWS))
    is_heavy = counted < sizes
    if is_heavy.any():
        intervals = int(np.clip(counted.sum() // _FEW_ROWS, 1, intervals))
    ranks = np.arange(intervals + 1) * (counted.sum() - 1) // intervals
    return np.unique(np.searchsorted(counted.cumsum(), ranks, "right")), is_heavy


def _changes(
    name: str, grid: _Grid, holdout: Holdout, predicted: Floats
) -> tuple[Indices, Floats, Indices]:
    """Move rows along the grid. Return each move's step, its change in prediction, and its row.

    A row inside an interval moves from end to end of it, and one on a point to both neighbours.
    """
    point, last = grid.point_of[holdout.rows], len(grid.points) - 1

    def predict_at(points: Indices, is_moved: NDArray[np.bool_]) -> Floats:
        donors = np.where(is_moved, grid.points[points.clip(0, last)], holdout.rows)
        return holdout.predict(name, donors).compress(is_moved, 0)

    down = point > 0
    if grid.tied is not None:
        changes = predict_at(point, down) - predict_at(point - 1, down)
        return point[down] - 1, changes, holdout.rows[down]
    up = (point >= 0) & (point < last)
    from_below = predicted[down] - predict_at(point - 1, down)
    to_above = predict_at(point + 1, up) - predicted[up]
    steps = np.concatenate([point[down] - 1, point[up]])
    rows = np.concatenate([holdout.rows[down], holdout.rows[up]])
    return steps, np.concatenate([from_below, to_above]), rows
