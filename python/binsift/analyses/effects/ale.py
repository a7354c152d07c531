"""Accumulated local effects: how a prediction moves between neighbouring values, added up."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from binsift.analyses.effects.importance import Holdout
from binsift.analyses.effects.study import Feature, Study, level_order
from binsift.ndarrays import Floats, Indices, largest_positions

# Levels are ordered by their likeness in at most so many numbers and levels of other columns.
_LIKENESS = 200
# Beside a heavily tied value, an interval has at least about so many rows.
_FEW_ROWS = 10


class Curve(NamedTuple):
    """Each has a row a point, and a column an output of the model."""

    # A row of the study that has each point's value.
    points: Indices
    effect: Floats
    # Half of the 95% interval.
    margin: Floats


class _Grid(NamedTuple):
    points: Indices
    # For each row of the study, its point, or else the end of its interval; -1 if it has neither.
    places: Indices
    # The rows at each point that many share; None if all rows lie on points.
    tied: Indices | None = None

    def weights(self) -> Floats:
        """What each point counts for in the mean effect."""
        rows = np.bincount(self.places[self.places >= 0], minlength=len(self.points))
        if self.tied is not None:
            # The others count at the middle of their interval. The first holds its left end too.
            rows = rows - np.append([0, self.tied[:2].sum()], self.tied[2:])
            rows = rows + np.append(rows[1:], 0) + 2 * self.tied
        return np.asarray(rows / rows.sum())


class Curves:
    """A number's curve has so many `intervals`, and one of levels has the `top` commonest."""

    def __init__(self, study: Study, holdouts: Sequence[Holdout], intervals: int, top: int) -> None:
        self._study, self._holdouts, self._intervals, self._top = study, holdouts, intervals, top
        self._predicted = [each.predict() for each in holdouts]

    def of(self, feature: Feature) -> Curve:
        from scipy.stats import t

        grid = self._grid(feature)
        count, outputs = len(grid.points) - 1, self._predicted[0].shape[1]
        if count < 1:
            return Curve(grid.points, *np.zeros((2, len(grid.points), outputs)))
        # For each model, each step's number of changes, their sum and the sum of their squares.
        sums = np.zeros((len(self._holdouts), 3, count, outputs))
        for own, holdout, predicted in zip(sums, self._holdouts, self._predicted, strict=True):
            steps, changes, moved = _changes(feature.name, grid, holdout, predicted)
            weights = self._study.weights(moved)[:, None]
            for power in range(3):
                np.add.at(own[power], steps, weights * changes**power)
        rows, total, squares = sums.sum(0)
        means = total / rows.clip(1e-9)
        # Each step's part in each point's effect, once the mean effect is taken off.
        parts = np.tri(count + 1, count, -1)
        parts -= grid.weights() @ parts
        # A step with a single change is taken to vary as the others do.
        scatter = (squares - total * means).clip(0)
        pooled = scatter.sum(0) / (rows - 1).clip(0).sum(0).clip(1)
        variances = np.where(rows > 1, scatter / (rows - 1).clip(1), pooled) / rows.clip(1)
        margin = t.ppf(0.975, max(1, rows[:, 0].sum() - count)) * np.sqrt(parts**2 @ variances)
        if (models := len(sums)) > 1:
            # Each model lacks one fold, so their scatter gives the jackknife's standard error.
            each = parts @ np.where(sums[:, 0] > 0, sums[:, 1] / sums[:, 0].clip(1e-9), means)
            between = each.std(0) * np.sqrt(models - 1)
            margin = np.maximum(margin, t.ppf(0.975, models - 1) * between)
        _, scale = self._study.center_and_scale
        return Curve(grid.points, scale * parts @ means, scale * margin)

    def _grid(self, feature: Feature) -> _Grid:
        codes = feature.codes
        held, firsts, sizes = np.unique(codes, return_index=True, return_counts=True)
        firsts, sizes, held = firsts[held >= 0], sizes[held >= 0], held[held >= 0]
        if feature.binned is None and len(held) > self._intervals + 1:
            edges, is_heavy = _edges(sizes, self._intervals)
            places = np.where(codes < 0, -1, np.searchsorted(held[edges], codes).clip(1))
            return _Grid(firsts[edges], places, (sizes * is_heavy)[edges])
        if feature.binned is not None:
            kept = largest_positions(sizes, self._top)
            firsts, held = firsts[kept], held[kept]
        if feature.binned and feature.is_unordered:
            owners, traits = self._traits
            order = level_order(codes, traits[:, owners != feature.name], feature.binned.bins, 1e-9)
            kept = np.argsort(np.argsort(order)[held])
            firsts, held = firsts[kept], held[kept]
        # The code -1 takes the last of these.
        places = np.full(codes.max() + 2, -1)
        places[held] = np.arange(len(held))
        return _Grid(firsts, places[codes])

    @cached_property
    def _traits(self) -> tuple[np.ndarray, Floats]:
        """Ranks and the indicators of common levels, each with its column; and first a constant."""
        owners: list[str | None] = [None]
        traits = [np.zeros(len(self._study.y))]
        for each in self._study.features:
            if each.is_unordered:
                common = np.flatnonzero(np.bincount(each.codes) >= len(each.codes) / 20)
                own = [1.0 * (each.codes == code) for code in common]
            else:
                own = [each.codes / max(1, int(each.codes.max()))]
            owners, traits = owners + [each.name] * len(own), traits + own
            if len(traits) >= _LIKENESS:
                break
        return np.array(owners, object), np.array(traits).T


def _edges(sizes: Indices, intervals: int) -> tuple[Indices, NDArray[np.bool_]]:
    """Among values with these `sizes`, the ends of intervals; and which values fill one alone.

    Such a value counts as no more than that, which leaves intervals for the rest.
    """
    most = np.sort(sizes)[::-1][:intervals]
    # The rows of an interval, if so many of the commonest values take one each.
    shares = (sizes.sum() - most.cumsum() + most) / np.arange(intervals, 0, -1)
    share = int(max(shares[np.argmax(np.append(most[:-1] <= shares[:-1], True))], 1))
    counted = np.minimum(sizes, max(share, _FEW_ROWS))
    count = (
        int(np.clip(counted.sum() // _FEW_ROWS, 1, intervals))
        if (counted < sizes).any()
        else intervals
    )
    ranks = np.arange(count + 1) * (counted.sum() - 1) // count
    return np.unique(np.searchsorted(counted.cumsum(), ranks, "right")), counted < sizes


def _changes(
    name: str, grid: _Grid, holdout: Holdout, predicted: Floats
) -> tuple[Indices, Floats, Indices]:
    """Steps between points, how a row's prediction changes along each, and that row."""
    places, last = grid.places[holdout.rows], len(grid.points) - 1

    def moved(is_moved: np.ndarray, to: Indices) -> Floats:
        donors = np.where(is_moved, grid.points[to.clip(0, last)], holdout.rows)
        return holdout.predict(name, donors).compress(is_moved, 0)

    down = places > 0
    if grid.tied is not None:
        return places[down] - 1, moved(down, places) - moved(down, places - 1), holdout.rows[down]
    up = (places >= 0) & (places < last)
    changes = predicted[down] - moved(down, places - 1), moved(up, places + 1) - predicted[up]
    rows = np.concatenate([holdout.rows[down], holdout.rows[up]])
    return np.concatenate([places[down] - 1, places[up]]), np.concatenate(changes), rows
