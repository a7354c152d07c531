"""Finds the units of `unit=`, and how far the target of a unit's rows moves together."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift.engine import identifiers
from binsift.engine.keys import of_kind, values_of
from binsift.engine.sample import Sample
from binsift.feeds.feed import Part, Parts
from binsift.input.column import Column

if TYPE_CHECKING:
    from binsift._core import _Task

_WEIGHT = pl.col("w")


@dataclass(frozen=True)
class _Sums:
    """Sums by unit and class. The tables of several parts are added up once they have grown."""

    tables: Sequence[pl.DataFrame]

    @classmethod
    def of(cls, sample: Sample, keys: Mapping[str, Column], task: _Task) -> _Sums:
        sample = sample.with_target()
        rows = pl.DataFrame({"unit": _key(sample.part, keys), "y": sample.coded}).with_columns(
            rows=1.0 if sample.frequency is None else sample.frequency,
            weight=1.0 if sample.weights is None else sample.weights,
        )
        once = pl.col("rows") * pl.col("weight")
        sums = {"w": once, "ww": once * pl.col("weight")}
        if task[0] == "continuous":
            d = (pl.col("y").cast(pl.Float64) - task[1]) / task[2]
            sums = {
                name + "d" * power: own * d**power
                for name, own in sums.items()
                for power in range(3)
            }
        label = pl.col("y") if task[0] == "classes" else pl.lit(0)
        kept = rows if sample.keep is None else rows.filter(sample.keep)
        return cls([kept.select("unit", label.cast(pl.UInt16).alias("class"), "rows", **sums)])

    def merge(self, other: _Sums) -> _Sums:
        both = _Sums([*self.tables, *other.tables])
        is_due = sum(map(len, both.tables)) > 2 * len(both.tables[0])
        return _Sums([both.table()]) if is_due else both

    def table(self) -> pl.DataFrame:
        return pl.concat(self.tables).group_by("unit", "class").sum()


@dataclass(frozen=True)
class Clustering:
    """What results keep of the units."""

    count: int
    # The rows of the unit that a row is in, on average.
    size: float
    # The correlation of the target between two rows of a unit, from 0 to 1.
    dependence: float


@dataclass(frozen=True, eq=False)
class Units:
    """A row with no unit is one by itself."""

    keys: Mapping[str, Column]
    clustering: Clustering
    # How many rows are worth one independent row; None if each is.
    repeats: float | None
    # The weight of each unit of several rows.
    weights: pl.DataFrame

    @classmethod
    def find(
        cls, samples: Parts[Sample], keys: Mapping[str, Column], task: _Task, least: float
    ) -> Units:
        """The units that these `keys` make, with at `least` so much dependence."""
        sums: pl.DataFrame = samples.reduce(partial(_Sums.of, keys=keys, task=task)).table()
        units = _spreads(sums, task).drop_nulls("unit").filter(pl.col("rows") > 1)
        own, together, most = units.select(pl.sum("own", "together", "most")).row(0)
        dependence = min(1.0, max(least, (together - own) / (most - own) if most > own else 0.0))
        rows, sizes = sums["rows"].sum(), units["rows"]
        single = float(rows) - float(sizes.sum())
        worth = single + float((sizes / (1 + dependence * (sizes - 1))).sum())
        size = (single + float((sizes * sizes).sum())) / float(rows)
        repeats = float(rows) / worth if dependence > 0 and units.height else None
        clustering = Clustering(round(single) + units.height, size, dependence)
        return cls(keys, clustering, repeats, units.select("unit", "w"))

    def apply(self, sample: Sample) -> Sample:
        """The same rows, with the weight that moves with each."""
        if self.repeats is None:
            return sample
        rows = pl.DataFrame({"unit": _key(sample.part, self.keys)})
        whole = rows.join(self.weights, "unit", "left", maintain_order="left")
        own = pl.lit(1.0 if sample.weights is None else sample.weights)
        reach = own + self.clustering.dependence * (_WEIGHT - own).fill_null(0).clip(0)
        return replace(sample, reach=whole.select(reach).to_series())


def keys_of(samples: Parts[Sample], roles: Mapping[str, Column]) -> dict[str, Column] | None:
    """Those of `roles` that make units, if any do. A unit ends where a group of `by=` does."""
    if not of_kind(roles, "unit", "row"):
        return None
    keys = of_kind(roles, "unit", "by")
    if compared := of_kind(roles, "row"):
        keys |= identifiers.without(samples, compared) | of_kind(roles, "target")
    return keys


def residuals(samples: Parts[Sample], task: _Task, strata: int) -> Parts[Sample]:
    """The same rows, with a target of two classes or of numbers less the mean of its stratum."""

    def read(sample: Sample) -> tuple[NDArray[Any], NDArray[Any]]:
        assert sample.strata is not None
        assert sample.coded is not None
        values = sample.coded.cast(pl.Float64).to_numpy()
        center, scale = (0, 1) if task[0] == "classes" else task[1:]
        return sample.strata.to_numpy(), (values - center) / scale

    def sums(sample: Sample) -> NDArray[Any]:
        (numbers, values), weights = read(sample), sample.row_weights()
        weights = np.ones(len(values)) if weights is None else weights
        both = weights, weights * np.where(weights > 0, values, 0)
        return np.array([np.bincount(numbers, own, strata) for own in both])

    weights, totals = samples.reduce(sums)
    means = totals / np.where(weights > 0, weights, 1)

    def left(sample: Sample) -> Sample:
        numbers, values = read(sample)
        return sample.aimed_at(pl.Series(values - means[numbers]))

    return samples.map(left)


def _key(part: Part, keys: Mapping[str, Column]) -> pl.Series:
    """A hash of each row's unit; null if that is missing."""
    values = values_of(part, keys)
    hashes = values.hash_rows()
    named = [values[role].is_null() for role in of_kind(keys, "unit")]
    return hashes.set(pl.select(pl.all_horizontal(named)).to_series(), None) if named else hashes


def _spreads(sums: pl.DataFrame, task: _Task) -> pl.DataFrame:
    """For each unit, the square of its summed residuals ("together"), and what to expect of that if
    its rows are independent ("own") or move as one ("most")."""
    if task[0] == "continuous":
        mean = pl.sum("wd") / _WEIGHT.sum()

        def squares(weight: str) -> pl.Expr:
            once, twice = pl.col(f"{weight}d"), pl.col(f"{weight}dd")
            return twice - mean * (2 * once - mean * pl.col(weight))

        together = (pl.col("wd") - mean * _WEIGHT) ** 2
        return sums.with_columns(own=squares("ww"), together=together, most=_WEIGHT * squares("w"))
    # A residual is a row's class, as one among zeros, less the share of each class.
    share = pl.col("share")
    sums = sums.with_columns(share=_WEIGHT.sum().over("class") / _WEIGHT.sum())
    purity = sums.select((_WEIGHT * share).sum() / _WEIGHT.sum()).item()
    norm = 1 - 2 * share + purity
    units = sums.select(
        "unit",
        "rows",
        "w",
        own=pl.col("ww") * norm,
        norms=_WEIGHT * norm,
        squares=_WEIGHT**2,
        along=_WEIGHT * share,
    )
    return (
        units.group_by("unit")
        .sum()
        .with_columns(
            together=pl.col("squares") - 2 * _WEIGHT * pl.col("along") + _WEIGHT**2 * purity,
            most=_WEIGHT * pl.col("norms"),
        )
    )
