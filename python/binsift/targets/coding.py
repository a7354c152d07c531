"""How a part's target becomes what the core reads: the codes of classes, or numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import polars as pl

from binsift import _core
from binsift.fold.rows import EncodedRows
from binsift.input import dtypes
from binsift.mapping import assign

if TYPE_CHECKING:
    from binsift._core import _Domain, _Task


@dataclass(frozen=True)
class Coding:
    """Without `cuts` or `levels`, the target's values are read as they are."""

    task: _Task
    domain: _Domain | None = None
    cuts: Sequence[float] | None = None
    # The level of each class.
    levels: Sequence[Any] | None = None
    is_decimal: bool = False
    # Whether any row lacks a target, and the greatest weight.
    drops: bool = False
    heaviest: float = 1.0

    @property
    def result(self) -> _Domain:
        """The domain of the coded values."""
        if self.task[0] == "classes" or self.domain is None:
            return "integer"
        return "float64" if self.is_decimal else self.domain

    def apply(self, sample: EncodedRows) -> EncodedRows:
        """The rows that have a target, with its coded values."""
        if sample.target is None or sample.values is None:
            return sample
        if self.is_decimal:
            coded = sample.target.series.cast(pl.Float64)
        elif self.cuts is None and self.levels is None:
            coded = dtypes.physical(sample.target.series)
        else:
            # A row without a class gets an arbitrary code, and is dropped.
            listed = [(level, code) for code, level in enumerate(self.levels or ())]
            mapping = _core.Rule(self.domain, self.cuts, listed)
            coded = assign.numbered(sample.values, mapping, int(self.task[1]), sample.part)
        kept = sample.with_target() if self.drops else sample
        return kept.aimed_at(coded).lightened(self.heaviest)
