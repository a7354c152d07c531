"""A seeded sample of rows in memory, with each column in a form that a forest can read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift.analyses.effects import sampling
from binsift.analyses.overview.columns import Binned, Overview
from binsift.backends.feed import Part
from binsift.binning.byte_matrix import Coder
from binsift.errors import DataError
from binsift.input import dtypes
from binsift.ndarrays import Floats, Indices
from binsift.targets.target import Target

FOLDS = 5


class Feature(NamedTuple):
    """A column of the sample."""

    name: str
    # Each row's bin; or for a number its rank among the distinct values, and -1 if it is missing.
    codes: Indices
    # The column's bins; None for a number.
    binned: Binned | None

    @property
    def is_unordered(self) -> bool:
        """Whether the column has levels without an order."""
        return self.binned is not None and self.binned.fitted.kind == "nominal"


@dataclass(frozen=True, eq=False)
class Study:
    """The sample that models are fitted and judged on: rows with a target, in the table's order.

    Attributes:
        target: The target.
        positions: Each row's position in its part of the table.
        y: Each row's value of the target, or the number of its class.
        frame: The rows' raw values.
        features: The columns to analyse.
        clusters: A hash of each row's cluster, if rows come in clusters.
        seed: The seed of all random choices.
        oversampling: For each class, its rate of sampling over the lowest; None if all are equal.
    """

    target: Target
    positions: Indices
    y: NDArray[Any]
    frame: pl.DataFrame
    features: Sequence[Feature]
    clusters: NDArray[np.uint64] | None
    seed: int
    oversampling: Floats | None

    @classmethod
    def draw(
        cls, overview: Overview, names: Sequence[str], size: int, seed: int, *, oversample: bool
    ) -> Study:
        """Draw `size` rows of the columns `names`, which include those of the `overview`."""
        fitter, target = overview.fitter, overview.fitter.target
        templates = [fitter.feed.columns.levels(name) for name in names]
        rates = sampling.class_rates(fitter, size) if oversample else None
        roles, frame = sampling.draw(fitter, templates, size, seed, rates)
        coder = Coder(fitter.feed.columns, [column.fitted for column in overview.binned])
        codes = iter(coder.codes(Part(frame.height, 1, {}, frame.to_dict())))
        features = [
            Feature(column.name, next(codes).astype(np.intp), column)
            if isinstance(column, Binned)
            else Feature(column.name, _ranks(frame[column.name]), None)
            for column in overview.columns
        ]
        y = roles["y"].cast(pl.Int64 if target.kind.has_classes else pl.Float64).to_numpy()
        clusters = roles["cluster"].to_numpy() if "cluster" in roles else None
        oversampling = None if rates is None else rates / rates.min()
        positions = roles["position"].to_numpy()
        return cls(target, positions, y, frame, features, clusters, seed, oversampling)

    def __post_init__(self) -> None:
        name, n_rows = f"the target {self.target.name!r}", len(self.y)
        if n_rows < 4 * FOLDS:
            raise DataError(f"effects needs {4 * FOLDS} rows with {name}, and there are {n_rows}")
        n_differing = n_rows - np.unique(self.y, return_counts=True)[1].max()
        if n_differing < FOLDS:
            is_sampled = n_rows < self.target.n_effective
            remedy = ", so raise sample= if the table has more" if is_sampled else ""
            raise DataError(
                f"{name} differs from its commonest value in only {n_differing} of {n_rows:,} "
                f"rows, too few to judge a model by; it needs {FOLDS}{remedy}"
            )

    def rng(self, *stream: int) -> np.random.Generator:
        """Return a generator that depends only on the seed and on the numbers `stream`."""
        return np.random.default_rng([self.seed, *stream])

    @cached_property
    def folds(self) -> list[Indices]:
        """The rows of each fold: stratified by the target, unless clusters or copies stay whole."""
        order = self.rng().permutation(len(self.y))
        if self.clusters is not None or self.has_copies:
            keys = self._first_equal if self.clusters is None else self.clusters
            distinct, numbers = np.unique(keys, return_inverse=True)
            if len(distinct) < FOLDS:
                raise DataError(f"effects needs {FOLDS} units, and unit= makes {len(distinct)}")
            fold_of = self.rng().permutation(len(distinct))[numbers] % FOLDS
            return [order[fold_of[order] == fold] for fold in range(FOLDS)]
        order = order[np.argsort(self.y[order], kind="stable")]
        return [self.rng(fold).permutation(order[fold::FOLDS]) for fold in range(FOLDS)]

    @cached_property
    def _first_equal(self) -> Indices:
        """For each row, the first row that has the same features."""
        hashes = pl.DataFrame([f.codes for f in self.features], orient="col").hash_rows()
        _, firsts, numbers = np.unique(hashes.to_numpy(), return_index=True, return_inverse=True)
        return np.asarray(firsts[numbers])

    @cached_property
    def has_copies(self) -> bool:
        """Whether many rows were copied, so that a model would know them from another fold.

        Rows that are merely alike, as with a few levels, are about as many as independent columns
        would give, or differ in their target.
        """
        n_rows, sizes = len(self.y), np.bincount(self._first_equal)
        is_repeat = self._first_equal != np.arange(n_rows)
        is_plausible = 0.01 <= is_repeat.mean() <= 0.9 and sizes.max() <= n_rows / 20
        if self.clusters is not None or not is_plausible:
            return False
        by_feature = (np.bincount(feature.codes + 1) / n_rows for feature in self.features)
        pairs_by_chance = n_rows**2 * math.prod(float(shares @ shares) for shares in by_feature)
        agreement = (self.y == self.y[self._first_equal])[is_repeat].mean()
        return bool(sizes @ (sizes - 1) > 10 * pairs_by_chance and agreement >= 0.9)

    def rows_outside(self, rows: Indices) -> Indices:
        """Return all rows but these."""
        return np.delete(np.arange(len(self.y)), rows)

    def weights(self, rows: Indices) -> Floats:
        """Return weights for `rows` that give the classes their shares of the whole table."""
        rates = self.oversampling
        return np.ones(len(rows)) if rates is None else 1 / rates[self.y[rows]]

    def without_oversampling(self, outputs: Floats) -> Floats:
        """Scale the probabilities from a model of the sample back to those in the whole table."""
        if self.oversampling is None:
            return outputs
        reported = self.target.reported
        odds = outputs / self.oversampling[reported]
        # Of two classes, the other one has no output.
        rest_weight = np.sum(1 / np.delete(self.oversampling, reported))
        rest = (1 - outputs.sum(1, keepdims=True)) * rest_weight
        return np.asarray(odds / (odds.sum(1, keepdims=True) + rest))

    def standardised(self, values: Floats) -> Floats:
        """Center and scale a continuous target, so that its squares neither cancel nor overflow."""
        task = self.target.task
        return np.asarray(values / task.scale - task.center / task.scale)

    def outputs(self, rows: Indices) -> Floats:
        """Return what a model is to predict: the standardised value, or 0 or 1 for each class.

        Of two classes, only the event has a column.
        """
        if self.target.kind.has_classes:
            return np.asarray(self.y[rows, None] == self.target.reported, float)
        return self.standardised(self.y[rows, None])


def _ranks(series: pl.Series) -> Indices:
    """Return each value's rank among the distinct values, from 0; and -1 for a missing one."""
    values = dtypes.physical(series.alias(""))
    values = values.fill_nan(None) if values.dtype.is_float() else values
    return (values.rank("dense").cast(pl.Int64).fill_null(0) - 1).to_numpy()
