"""How a part's target becomes what the core reads: the numbers of classes, or plain numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from binsift import _core
from binsift.fold.rows import EncodedRows
from binsift.input import dtypes
from binsift.input.dtypes import Domain
from binsift.input.options import Task
from binsift.mapping import assign
from binsift.mapping.bin_mapping import BinMapping


@dataclass(frozen=True)
class Coding:
    """The way from a target's values to its codes. Without `cuts` or `levels`, they are kept."""

    task: _core.Task
    # How the core reads the values before they are coded.
    domain: Domain | None = None
    # The cuts between classes, or else the level of each class.
    cuts: Sequence[float] | None = None
    levels: Sequence[Any] | None = None
    is_decimal: bool = False

    def apply(self, rows: EncodedRows, *, drops: bool, max_weight: float) -> EncodedRows:
        """Return `rows` with the coded target. `drops` says that some row of the table lacks it."""
        if rows.target is None or rows.exported_target is None:
            return rows
        if self.is_decimal:
            coded = rows.target.series.cast(pl.Float64)
        elif self.cuts is None and self.levels is None:
            coded = dtypes.physical(rows.target.series)
        else:
            # A row without a class gets an arbitrary code, and is dropped.
            listed = [(level, code) for code, level in enumerate(self.levels or ())]
            mapping = _core.BinMapping(self.domain, self.cuts, listed)
            coded = assign.cell_numbers(
                rows.exported_target, mapping, self.task.components, rows.part
            )
        kept = rows.having_target() if drops else rows
        return kept.with_coded_target(coded).with_scaled_weights(max_weight)


@dataclass(frozen=True)
class Detected:
    """What a look at the target's values has shown: its task, its coding and its classes."""

    task_name: Task | None
    coding: Coding
    # The rows that have a target.
    rows: int
    # The classes as physical values of `dtype`, and the rows of each.
    classes: Sequence[Any] = ()
    dtype: pl.DataType = pl.String()  # noqa: RUF009 - data types are immutable
    class_rows: Sequence[int] = ()
    # The cuts of `target_bins=`, and the type that they cut.
    cut_mapping: BinMapping | None = None
    # The limits that tame a continuous target's heavy tail, if it has one.
    clip: Sequence[float] | None = None

    @property
    def mapping(self) -> BinMapping | None:
        """The class of each value, for coding the target of other rows."""
        groups = tuple((value,) for value in self.classes)
        dtype = pl.String() if dtypes.is_text(self.dtype) else self.dtype
        return self.cut_mapping or (
            BinMapping(dtype, len(groups), groups=groups) if groups else None
        )

    @property
    def coded_domain(self) -> Domain:
        """How the core reads the coded values."""
        if self.classes or self.coding.domain is None:
            return "integer"
        return "float64" if self.coding.is_decimal else self.coding.domain
