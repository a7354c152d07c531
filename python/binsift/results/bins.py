"""Bins: the one representation behind every table and expression."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import polars as pl

from binsift.engine.fitting import Fitted
from binsift.errors import OptionError
from binsift.input import dtypes, labels
from binsift.input.options import check_choice

Output = Literal["label", "index", "woe", "mean"]


@dataclass(frozen=True, repr=False)
class Bins:
    """Which bin each value of a column falls in, and what is known of the target there.

    Bins are numbered from 0 in the order of the table, the missing bin last. Missing values that
    were not met in fitting take the next number, and then so does any other unseen value.
    """

    feature: str
    _dtype: pl.DataType
    _cuts: tuple[float, ...] | None
    _groups: tuple[tuple[Any, ...], ...] | None
    _other: int | None
    # The number of bins, the missing bin aside.
    _size: int
    has_missing: bool
    _woe: tuple[float, ...]
    _means: tuple[float, ...]
    _overall_mean: float | None

    @classmethod
    def _of(cls, fitted: Fitted) -> Bins:
        fit, overall = fitted.fit, fitted.fit["overall_mean"]
        return cls(
            feature=fitted.name,
            _dtype=fitted.dtype,
            _cuts=fitted.cuts,
            _groups=fitted.groups,
            _other=fitted.other,
            _size=len(fit["rows"]) - fit["has_missing"],
            has_missing=fit["has_missing"],
            _woe=tuple(fit["woe"]),
            _means=tuple((overall or 0.0) if math.isnan(mean) else mean for mean in fit["means"]),
            _overall_mean=overall,
        )

    @property
    def cuts(self) -> list[Any] | None:
        """The inner cuts, in the column's type; None for levels. A bin holds its right cut."""
        return None if self._cuts is None else dtypes.python_values(self._cuts, self._dtype)

    @property
    def levels(self) -> list[list[Any]] | None:
        """The levels of each bin, without those pooled into `(other)`; None for numbers."""
        if self._groups is None:
            return None
        return [dtypes.python_values(group, self._dtype) for group in self._groups]

    @property
    def labels(self) -> list[str]:
        """The label of each bin of the table."""
        return list(self._labels[: len(self)])

    @cached_property
    def _labels(self) -> tuple[str, ...]:
        if self._groups is None:
            own = labels.intervals(self._cuts or (), self._dtype)[: self._size]
        else:
            own = labels.groups(self._groups, self._other, self._dtype)
        return (*own, labels.MISSING, labels.UNSEEN)

    def __len__(self) -> int:
        return self._size + self.has_missing

    def __repr__(self) -> str:
        return f"Bins({self.feature!r}: {' | '.join(self.labels)})"

    def expr(self, output: Output = "label") -> pl.Expr:
        """A native Polars expression that bins the column, under the column's name.

        `output` is "label" (an Enum), "index", "woe" (two classes) or "mean" (the event rate of two
        classes, or the mean of a continuous target). Unseen values get the neutral value: a WoE
        of 0, or the overall mean.
        """
        check_choice("output", output, ("label", "index", "woe", "mean"))
        index = self._index().cast(pl.UInt32)
        if output != "index":
            values = self._values(output)
            index = index.replace_strict(range(len(values)), values, return_dtype=values.dtype)
        return index.alias(self.feature)

    def _values(self, output: Output) -> pl.Series:
        if output == "label":
            return pl.Series(self._labels, dtype=pl.Enum(self._labels))
        known, neutral = (self._woe, 0.0) if output == "woe" else (self._means, self._overall_mean)
        if not known:
            kinds = "two classes" if output == "woe" else "two classes or a continuous target"
            raise OptionError(
                f"output={output!r} needs {kinds}, which the bins of {self.feature!r} were not "
                "fitted on; use 'label' or 'index'"
            )
        return pl.Series([*known, neutral, neutral][: self._size + 2], dtype=pl.Float64)

    def _index(self) -> pl.Expr:
        column, dtype = _column(self.feature), self._dtype
        missing = column.is_null()
        if dtype.is_float() or dtype.is_integer():
            missing |= column.is_nan()
        if isinstance(dtype, pl.Float16):
            column, dtype = column.cast(pl.Float32), pl.Float32()

        unseen = self._size + 1
        if self._size == 0:
            index = pl.lit(unseen)
        elif self._groups is None:
            index = self._count_cuts_below(column)
        else:
            index = (column.cast(pl.String) if dtypes.is_text(dtype) else column).replace_strict(
                dtypes.typed([level for group in self._groups for level in group], dtype),
                [number for number, group in enumerate(self._groups) for _ in group],
                default=unseen if self._other is None else self._other,
                return_dtype=pl.UInt32,
            )
        return pl.when(missing).then(self._size).otherwise(index)

    def _count_cuts_below(self, column: pl.Expr) -> pl.Expr:
        cuts: Sequence[Any] = self._cuts or ()
        # A plain number takes on the type of the column it meets, as it did in the core.
        if self._dtype.is_temporal():
            cuts = [pl.lit(cut, pl.Int64).cast(self._dtype) for cut in cuts]
        elif isinstance(self._dtype, pl.Decimal):
            cuts = self.cuts or ()
        return pl.sum_horizontal([column > cut for cut in cuts]) if cuts else pl.lit(0)


def _column(name: str) -> pl.Expr:
    """`pl.col` would read some names as patterns."""
    is_pattern = name == "*" or (name.startswith("^") and name.endswith("$"))
    return pl.selectors.by_name(name).as_expr() if is_pattern else pl.col(name)
