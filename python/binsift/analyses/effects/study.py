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
    # For a number, each row's rank among the distinct values, or -1 if it has none. Else its bin.
    codes: Indices
    # None for a number.
    binned: Binned | None

    @property
    def is_unordered(self) -> bool:
        return self.binned is not None and self.binned.fitted.kind == "nominal"


@dataclass(frozen=True, eq=False)
class Study:
    """Rows that have a target, in the order of the table."""

    target: Target
    # Each row's place in its part of the table.
    places: Indices
    # Its class, or its value.
    y: NDArray[Any]
    frame: pl.DataFrame
    features: Sequence[Feature]
    # A hash of each row's unit.
    units: NDArray[np.uint64] | None
    seed: int
    # For each class, how many times as likely its rows were to be drawn as most; None if alike.
    favour: Floats | None

    @classmethod
    def draw(
        cls, overview: Overview, names: Sequence[str], size: int, seed: int, *, evenly: bool
    ) -> Study:
        """`names` are the columns of `frame`: those of the overview, and any more.

        Unless drawn `evenly`, a rare class gets more than its share of the rows.
        """
        fitter = overview.fitter
        likes = [fitter.feed.columns.levels(name) for name in names]
        shares = None if evenly else sampling.class_shares(fitter, size)
        shared, frame = sampling.drawn(fitter, likes, size, seed, shares)
        favour = None if shares is None else shares / shares.min()
        coder = Coder(fitter.feed.columns, [column.fitted for column in overview.binned])
        codes = iter(coder.codes(Part(frame.height, 1, {}, frame.to_dict())))
        features = [
            Feature(each.name, next(codes).astype(np.intp), each)
            if isinstance(each, Binned)
            else Feature(each.name, _ranks(frame[each.name]), None)
            for each in overview.columns
        ]
        y = shared["y"].cast(pl.Int64 if fitter.target.labels else pl.Float64).to_numpy()
        units = shared["unit"].to_numpy() if "unit" in shared else None
        places = shared["place"].to_numpy()
        return cls(fitter.target, places, y, frame, features, units, seed, favour)

    def __post_init__(self) -> None:
        name, rows = f"the target {self.target.name!r}", len(self.y)
        if rows < 4 * FOLDS:
            raise DataError(f"effects needs {4 * FOLDS} rows with {name}, and there are {rows}")
        others = rows - np.unique(self.y, return_counts=True)[1].max()
        if others < FOLDS:
            way = ", so raise sample= if the table has more" * (rows < self.target.n_effective)
            raise DataError(
                f"{name} differs from its commonest value in only {others} of {rows:,} rows, too "
                f"few to judge a model by; it needs {FOLDS}{way}"
            )

    def rng(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *purpose])

    @cached_property
    def folds(self) -> list[Indices]:
        """The rows of each fold. A class is spread evenly, unless rows stay with their unit."""
        order = self.rng().permutation(len(self.y))
        if self.units is not None or self.has_copies:
            keys = self._keys if self.units is None else self.units
            distinct, numbers = np.unique(keys, return_inverse=True)
            if len(distinct) < FOLDS:
                raise DataError(f"effects needs {FOLDS} units, and unit= makes {len(distinct)}")
            numbers = self.rng().permutation(len(distinct))[numbers] % FOLDS
            return [order[numbers[order] == fold] for fold in range(FOLDS)]
        order = order[np.argsort(self.y[order], kind="stable")]
        return [self.rng(fold).permutation(order[fold::FOLDS]) for fold in range(FOLDS)]

    @cached_property
    def _keys(self) -> Indices:
        """A number for each distinct row of the features, in the order of their first rows."""
        hashes = pl.DataFrame([own.codes for own in self.features], orient="col").hash_rows()
        _, firsts, numbers = np.unique(hashes.to_numpy(), return_index=True, return_inverse=True)
        return np.asarray(firsts[numbers])

    @cached_property
    def has_copies(self) -> bool:
        """Whether many rows were copied: a model would know them by heart from another fold.

        Rows that are merely alike, as with a few levels, are about as many as independent columns
        would give, or differ in their target.
        """
        rows, sizes = len(self.y), np.bincount(self._keys)
        repeats = self._keys != np.arange(rows)
        if (
            self.units is not None
            or repeats.mean() < 0.01
            or sizes.max() > rows / 20
            or repeats.mean() > 0.9
        ):
            return False
        shares = (np.bincount(own.codes + 1) / rows for own in self.features)
        by_chance = rows**2 * math.prod(float(own @ own) for own in shares)
        agree = (self.y == self.y[self._keys])[repeats].mean()
        return bool(sizes @ (sizes - 1) > 10 * by_chance and agree >= 0.9)

    def weights(self, rows: Indices) -> Floats:
        """What each counts for, so that the classes have their shares of the whole table."""
        return np.ones(len(rows)) if self.favour is None else 1 / self.favour[self.y[rows]]

    def unfavoured(self, outputs: Floats) -> Floats:
        """The chances that a model of these rows gives, as they are in the whole table."""
        if self.favour is None:
            return outputs
        odds = outputs / self.favour[self.classes]
        # Of two classes, the other one has no output.
        rest = (1 - outputs.sum(1, keepdims=True)) * np.sum(
            1 / np.delete(self.favour, self.classes)
        )
        return np.asarray(odds / (odds.sum(1, keepdims=True) + rest))

    def others(self, rows: Indices) -> Indices:
        return np.delete(np.arange(len(self.y)), rows)

    @property
    def classes(self) -> Sequence[int]:
        """Those that a model is to give a figure for: of two, only the event."""
        return self.target.reported

    @property
    def center_and_scale(self) -> tuple[float, float]:
        """Outputs are taken in these terms, in which their squares neither cancel nor overflow."""
        return self.target.task.center, self.target.task.scale

    def outputs(self, rows: Indices) -> Floats:
        """What a model is to predict: the value, or whether the row is of each of the `classes`."""
        y, (center, scale) = self.y[rows, None], self.center_and_scale
        return np.asarray(y == self.classes if self.classes else y / scale - center / scale, float)


def _ranks(series: pl.Series) -> Indices:
    values = dtypes.physical(series.alias(""))
    values = values.fill_nan(None) if values.dtype.is_float() else values
    return (values.rank("dense").cast(pl.Int64).fill_null(0) - 1).to_numpy()


def level_order(codes: Indices, values: Floats, bins: int, prior: float) -> Indices:
    """Bins along the main axis of their mean `values`, which `prior` rows pull towards the rest."""
    centred, sizes = values - values.mean(0), np.bincount(codes, minlength=bins)[:, None]
    means = np.column_stack([np.bincount(codes, own, bins) for own in centred.T]) / (sizes + prior)
    axis = np.linalg.svd(means * np.sqrt(sizes), full_matrices=False)[2][0]
    return np.argsort(means @ (axis * np.sign(axis[np.abs(axis).argmax()])), kind="stable")
