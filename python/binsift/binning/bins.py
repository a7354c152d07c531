"""Bins: the one representation behind every table, transform and export."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift.binning.fitted import FittedColumn
from binsift.binning.statistics import Statistics
from binsift.errors import OptionError
from binsift.input import dtypes, labels
from binsift.input.forms import check_choice
from binsift.mapping import expression
from binsift.mapping.bin_mapping import BinMapping

type OutputKind = Literal["label", "index", "woe", "mean"]


@dataclass(frozen=True, repr=False)
class Bins:
    """Which bin each value of a column falls in, and what is known of the target there.

    Bins are numbered from 0 in the order of the table: those of values, the special ones, then the
    missing bin. Missing values keep that number even if the table has no such bin, and any other
    unseen value takes the next.
    """

    feature: str
    mapping: BinMapping
    # The names that the user gave, each with the number of its bin.
    _names: tuple[tuple[int, str], ...]
    statistics: Statistics
    trend: str | None
    note: str | None

    @classmethod
    def _of(cls, fitted: FittedColumn, classes: Sequence[str]) -> Bins:
        fit, names = fitted.fit, tuple(sorted(fitted.names.items()))
        statistics = Statistics.of(fit, classes)
        return cls(fitted.name, fitted.mapping, names, statistics, fit["trend"], fitted.note)

    @property
    def cuts(self) -> list[Any] | None:
        """The inner cuts, in the column's type; None for levels. A bin holds its right cut."""
        cuts = self.mapping.cuts
        return None if cuts is None else dtypes.python_values(cuts, self.mapping.dtype)

    @property
    def levels(self) -> list[list[Any]] | None:
        """The levels of each bin, without those pooled into `(other)`; None for numbers."""
        groups = self.mapping.groups
        return None if groups is None else self._python(groups)

    @property
    def special(self) -> list[list[Any]]:
        """The codes of each special bin."""
        return self._python(self.mapping.special)

    def _python(self, groups: Sequence[Sequence[Any]]) -> list[list[Any]]:
        return [dtypes.python_values(group, self.mapping.dtype) for group in groups]

    @property
    def has_missing(self) -> bool:
        """Whether the table ends with a bin of missing values."""
        return len(self) > self.mapping.missing

    @property
    def _met_missing(self) -> bool:
        """Whether any value was missing in fitting, be it in a bin of its own or merged."""
        return self.has_missing or self.mapping.missing_in is not None

    @property
    def labels(self) -> list[str]:
        """The label of each bin of the table."""
        return list(self._labels[: len(self)])

    @cached_property
    def _labels(self) -> tuple[str, ...]:
        mapping = self.mapping
        intervals = labels.intervals(mapping.cuts or (), mapping.dtype) if mapping.is_cut else []
        groups = [*(mapping.groups or ()), *mapping.special]
        names = dict(self._names)
        own = labels.bins(
            intervals, groups, mapping.dtype, names, mapping.other, mapping.missing_in
        )
        return (*own, labels.MISSING, labels.UNSEEN)

    @property
    def table(self) -> pl.DataFrame:
        """A row a bin: bin, count, share, then what is known of the target there."""
        return pl.DataFrame([pl.Series("bin", self.labels, pl.String), *self.statistics.columns()])

    @property
    def iv(self) -> float | None:
        """The information value, for two classes."""
        parts = self.statistics.iv
        return math.fsum(part or 0.0 for part in parts) if parts else None

    def plot(self, ax: Any = None, *, kind: Literal["rate", "woe"] = "rate") -> Any:
        """Draw each bin's rows with its rate or mean, or its WoE. Returns the matplotlib axes."""
        from binsift.binning import chart as charts
        from binsift.plots import output

        return output.plotted(charts.of_bins(self, kind), ax)

    def __len__(self) -> int:
        return len(self.statistics.counts)

    def __repr__(self) -> str:
        return f"Bins({self.feature!r}: {' | '.join(self.labels)})"

    def expr(self, output: OutputKind = "label", *, of: object = None) -> pl.Expr:
        """A native Polars expression that bins the column, under the column's name.

        `output` is "label" (an Enum), "index", "woe" or "mean" (the event rate, or the mean of a
        continuous target). With more than two classes, the last two are `of` one class against the
        rest. Unseen values get the neutral value: a WoE of 0, or the overall mean.
        """
        outputs, classes = self._outputs(output), self.statistics.classes
        if len(outputs) > 1 and str(of) in classes:
            return outputs[classes.index(str(of))].expr().alias(self.feature)
        if len(outputs) > 1:
            raise OptionError(
                f"output={output!r} needs two classes, but the bins of {self.feature!r} were "
                f"fitted on {len(classes)}; pick one with of=, such as of={classes[0]!r}"
            )
        if of is not None:
            raise OptionError("of= picks one of more than two classes, for 'woe' or 'mean'")
        return outputs[0].expr()

    def _outputs(self, kind: OutputKind) -> list[Output]:
        """One column, or one for each of many classes."""
        check_choice("output", kind, get_args(OutputKind.__value__))
        statistics, size = self.statistics, self.mapping.unseen + 1
        if kind in ("label", "index"):
            return [Output(self.feature, self, self._labels if kind == "label" else range(size))]
        known = statistics.put_out(kind)
        if not known:
            needed = "two classes or more" if kind == "woe" else "a target"
            raise OptionError(
                f"output={kind!r} needs {needed}, which the bins of {self.feature!r} were not "
                "fitted on; use 'label' or 'index'"
            )
        names = [f"{self.feature}_{label}" for label in statistics.classes] or [self.feature]
        outputs = []
        for name, values, overall in zip(names, known, statistics.overall, strict=True):
            neutral = 0.0 if kind == "woe" else overall
            padded = (*values, None, None)[:size]
            outputs.append(Output(name, self, [neutral if v is None else v for v in padded]))
        return outputs


class Output(NamedTuple):
    """A column to be made from `bins`: a label, a number or a float for each bin, unseen last."""

    name: str
    bins: Bins
    values: Sequence[str] | range | Sequence[float]

    @property
    def source(self) -> str:
        """The table's column that the output is made from."""
        return self.bins.mapping.source(self.bins.feature)

    @property
    def dtype(self) -> pl.DataType:
        if isinstance(self.values, range):
            return pl.UInt32()
        return pl.Float64() if self.labels is None else pl.Enum(self.labels)

    @property
    def labels(self) -> Sequence[str] | None:
        return self.bins._labels if isinstance(self.values[0], str) else None

    @property
    def unseen(self) -> list[int]:
        """The numbers of the bins that stand for values not met in fitting."""
        mapping = self.bins.mapping
        return [mapping.unseen] if self.bins._met_missing else [mapping.missing, mapping.unseen]

    def coded(self, storage: type[np.generic]) -> NDArray[Any]:
        """The values as an array, with labels as their numbers."""
        return np.array(range(len(self.values)) if self.labels else self.values, storage)

    def expr(self, dtype: pl.DataType | None = None, *, refuse: bool = False) -> pl.Expr:
        """For a column of `dtype`, if that is known. With `refuse`, an unseen value is an error."""
        feature = self.bins.feature
        numbers = expression.bin_numbers(feature, self.bins.mapping, dtype)
        if refuse:
            numbers = expression.refusing(numbers, self.unseen, f"unseen value in {feature}")
        if not isinstance(self.values, range):
            numbers = expression.pick(pl.Series(self.values, dtype=self.dtype), numbers)
        return numbers.alias(self.name)
