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

# An identifier may repeat in so many of its rows, by accident.
TIES = 0.01
# Integers label rows if chance would have made so many times more of them equal.
TIES_BY_CHANCE = 7


@dataclass(frozen=True)
class _Seen:
    """The distinct integers of each part, or hashes of its text, unless too many have repeated."""

    parts: Sequence[pl.Series]
    rows: int
    allowed: float

    @classmethod
    def of(cls, values: pl.Series, allowed: float) -> _Seen:
        # Most columns repeat too often in their first rows already.
        for some in (values.head(int(2 * allowed) + 1000), values):
            own = some.drop_nulls()
            seen = cls(
                [(own if own.dtype.is_integer() else own.hash()).unique()], len(own), allowed
            )
            if seen.ties > allowed:
                return cls([], seen.rows, allowed)
        return seen

    @property
    def ties(self) -> int:
        """At least so many rows repeat another."""
        return self.rows - sum(map(len, self.parts))

    def merge(self, other: _Seen) -> _Seen:
        both = _Seen([*self.parts, *other.parts], self.rows + other.rows, self.allowed)
        return both if both.ties <= self.allowed else _Seen([], both.rows, self.allowed)

    def labels_rows(self, dtype: pl.DataType, rows: int) -> bool:
        values: Any = pl.concat(self.parts).unique() if self.parts else ()
        ties = self.rows - len(values)
        if ties > self.allowed or len(values) <= rows / 2:
            return False
        by_chance = len(values) ** 2 / 2 / (values.max() - values.min() + 1)
        return not dtype.is_integer() or bool(by_chance >= TIES_BY_CHANCE * (1 + ties))


def _look(sample: Sample, roles: Mapping[str, Column], allowed: float) -> dict[str, _Seen]:
    return {
        role: _Seen.of(sample.part.role(role, like).series, allowed) for role, like in roles.items()
    }


def without(samples: Parts[Sample], roles: Mapping[str, Column]) -> dict[str, Column]:
    """`roles`, but for text that differs in nearly every row, and integers that do by design."""
    suspects = {
        role: each
        for role, each in roles.items()
        if each.dtype.is_integer() or dtypes.is_text(each.dtype)
    }
    if not suspects:
        return dict(roles)
    rows = samples.reduce(lambda sample: sample.part.height)
    found = samples.reduce(partial(_look, roles=suspects, allowed=TIES * rows))
    labelling = {role for role, seen in found.items() if seen.labels_rows(roles[role].dtype, rows)}
    return {role: each for role, each in roles.items() if role not in labelling}
