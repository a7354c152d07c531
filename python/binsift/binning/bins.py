"""Bins: the one representation behind every table, transform and export."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift.binning import chart
from binsift.binning.statistics import Statistics
from binsift.errors import OptionError
from binsift.input import dtypes
from binsift.input.forms import check_choice
from binsift.mapping import expression
from binsift.mapping.bin_mapping import BinMapping
from binsift.plots.output import draw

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
    statistics: Statistics
    trend: str | None
    note: str | None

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
    def labels(self) -> list[str]:
        """The label of each bin of the table."""
        return list(self.mapping.labels[: len(self)])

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
        return draw(chart.of_bins(self, kind), ax)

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
        outputs, classes = outputs_of(self, output), self.statistics.kind.classes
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
        return self.bins.mapping.labels if isinstance(self.values[0], str) else None

    @property
    def unseen(self) -> list[int]:
        """The numbers of the bins that stand for values not met in fitting."""
        mapping = self.bins.mapping
        return [mapping.unseen] if met_missing(self.bins) else [mapping.missing, mapping.unseen]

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


def met_missing(bins: Bins) -> bool:
    """Return whether any value was missing in fitting, be it in a bin of its own or merged."""
    return bins.has_missing or bins.mapping.missing_in is not None


def outputs_of(bins: Bins, output: OutputKind) -> list[Output]:
    """Return the column that `bins` put out, or one for each of more than two classes."""
    check_choice("output", output, get_args(OutputKind.__value__))
    feature, statistics = bins.feature, bins.statistics
    if output in ("label", "index"):
        numbers = range(bins.mapping.unseen + 1)
        return [Output(feature, bins, bins.mapping.labels if output == "label" else numbers)]
    if not (by_class := statistics.put_out(output)):
        needed = "two classes or more" if output == "woe" else "a target"
        raise OptionError(
            f"output={output!r} needs {needed}, which the bins of {feature!r} were not "
            "fitted on; use 'label' or 'index'"
        )
    names = [f"{feature}_{label}" for label in statistics.kind.classes] or [feature]
    outputs = []
    for name, values, overall in zip(names, by_class, statistics.overall, strict=True):
        neutral = 0.0 if output == "woe" else overall
        padded = (*values, None, None)[: bins.mapping.unseen + 1]
        outputs.append(Output(name, bins, [neutral if v is None else v for v in padded]))
    return outputs
