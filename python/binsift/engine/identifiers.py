"""Finds the columns that only label rows, and would make each one distinct."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from binsift.engine.sample import Sample
from binsift.feeds.feed import Parts
from binsift.input import dtypes
from binsift.input.column import Column

# Integers that all differ label rows if chance would have made so many pairs of them equal.
TIES_BY_CHANCE = 7
# Most columns repeat a value within so many rows.
_FIRST_ROWS = 1000


@dataclass(frozen=True)
class _Unique:
    """The integers of a column, or hashes of its text, as long as no part has repeated one."""

    parts: Sequence[pl.Series] | None

    @classmethod
    def of(cls, values: pl.Series) -> _Unique:
        if _repeats(values.head(_FIRST_ROWS)) or _repeats(values):
            return cls(None)
        return cls([values if values.dtype.is_integer() else values.hash()])

    def merge(self, other: _Unique) -> _Unique:
        is_over = self.parts is None or other.parts is None
        return _Unique(None if is_over else [*(self.parts or ()), *(other.parts or ())])

    def labels_rows(self, dtype: pl.DataType) -> bool:
        if self.parts is None:
            return False
        values: Any = pl.concat(self.parts)
        if len(self.parts) > 1 and _repeats(values):
            return False
        if not dtype.is_integer() or len(values) < 2:
            return True
        return bool(len(values) ** 2 / 2 >= TIES_BY_CHANCE * (values.max() - values.min() + 1))


def _repeats(values: pl.Series) -> bool:
    return values.n_unique() < len(values)


def _look(sample: Sample, roles: Mapping[str, Column]) -> dict[str, _Unique]:
    return {role: _Unique.of(sample.part.role(role, like).series) for role, like in roles.items()}


def without(samples: Parts[Sample], roles: Mapping[str, Column]) -> dict[str, Column]:
    """`roles`, but for text that differs in every row, and integers that do by design."""
    suspects = {
        role: each
        for role, each in roles.items()
        if each.dtype.is_integer() or dtypes.is_text(each.dtype)
    }
    found = samples.reduce(partial(_look, roles=suspects)) if suspects else {}
    return {
        role: each
        for role, each in roles.items()
        if not (role in found and found[role].labels_rows(each.dtype))
    }
