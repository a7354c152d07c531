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
from binsift.input.docstrings import documented
from binsift.input.forms import check_choice
from binsift.mapping import expression
from binsift.mapping.bin_mapping import BinMapping
from binsift.plots.output import draw

type OutputKind = Literal["label", "index", "woe", "mean"]


@dataclass(frozen=True, repr=False)
class Bins:
    """Which bin each value of a column falls in, and what is known of the target there.

    It is an immutable value, which a summary's `bins` and a fitted `Binner`'s `bins_` give.
    `len(bins)` is the number of bins.

    Bins are numbered from 0 in the order of `table`: those of values, the special ones, then the
    missing bin. Missing values keep that number even if the table has no such bin, and any other
    unseen value takes the next.

    Attributes:
        feature: The column's name.
        trend: How the rate or mean moves: "increasing", "decreasing", "peak", "valley" or
            "mixed". None for unordered levels, more than two classes, or when nothing moves.
        note: A remark on the column, such as on a sentinel code or a likely leak; or else None.
        mapping: One of binsift's internals, which is not for users and may change in any release.
            Use `cuts`, `levels` and `special`.
        statistics: Likewise internal, and not for users. Use `table`.

    Example:
        >>> import binsift as bs
        >>> loans = bs.datasets.loans(2000)
        >>> bins = bs.target_summary(loans, "defaulted", "age", bins=[30, 65]).bins
        >>> bins
        Bins('age': (-inf, 30] | (30, 65] | (65, inf))
        >>> bins.feature, bins.trend, len(bins)
        ('age', 'valley', 3)
    """

    feature: str
    mapping: BinMapping
    statistics: Statistics
    trend: str | None
    note: str | None

    @property
    def cuts(self) -> list[Any] | None:
        """The inner cuts, in the column's type; None for levels. A bin holds its right cut.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> bins = bs.target_summary(loans, "defaulted", "age", bins=[30, 65]).bins
            >>> bins.cuts
            [30, 65]
        """
        cuts = self.mapping.cuts
        return None if cuts is None else dtypes.python_values(cuts, self.mapping.dtype)

    @property
    def levels(self) -> list[list[Any]] | None:
        """The levels of each bin, without those pooled into `(other)`; None for numbers.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> bins = bs.target_summary(loans, "defaulted", "grade", bins=[["A", "B"]]).bins
            >>> bins.levels
            [['A', 'B'], []]
        """
        groups = self.mapping.groups
        return None if groups is None else self._python_values(groups)

    @property
    def special(self) -> list[list[Any]]:
        """The codes of each special bin.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> bins = bs.target_summary(loans, "defaulted", "age", special=[18, 78]).bins
            >>> bins.special
            [[18], [78]]
        """
        return self._python_values(self.mapping.special)

    def _python_values(self, groups: Sequence[Sequence[Any]]) -> list[list[Any]]:
        return [dtypes.python_values(group, self.mapping.dtype) for group in groups]

    @property
    def has_missing(self) -> bool:
        """Whether the table ends with a bin of missing values.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> bins = bs.target_summary(loans, "defaulted", "income").bins
            >>> bins.has_missing
            True
        """
        return len(self) > self.mapping.missing

    @property
    def labels(self) -> list[str]:
        """The label of each bin of the table.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> bins = bs.target_summary(loans, "defaulted", "age", bins=[30, 65]).bins
            >>> bins.labels
            ['(-inf, 30]', '(30, 65]', '(65, inf)']
        """
        return list(self.mapping.labels[: len(self)])

    @property
    def table(self) -> pl.DataFrame:
        """A row for each bin: `bin`, `count`, `share`, and then what is known of the target there.

        That is `event_rate`, `woe` and `iv` for two classes, `share_<class>` for more, or
        `target_mean` and `target_std`. Where levels were grouped by rates that overstate them, the
        table ends with the values that `expr` gives in their place: `shrunk_rate` and `shrunk_woe`,
        `shrunk_share_<class>`, or `shrunk_mean`.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> bins = bs.target_summary(loans, "defaulted", "age", bins=[30, 65]).bins
            >>> bins.table.columns
            ['bin', 'count', 'share', 'event_rate', 'woe', 'iv']
            >>> bins.table["count"].to_list()
            [421, 1141, 438]
        """
        return pl.DataFrame([pl.Series("bin", self.labels, pl.String), *self.statistics.columns()])

    @property
    def iv(self) -> float | None:
        """The information value, for two classes; otherwise None.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> bins = bs.target_summary(loans, "defaulted", "age", bins=[30, 65]).bins
            >>> round(bins.iv, 3)
            0.047
        """
        parts = self.statistics.iv
        return math.fsum(part or 0.0 for part in parts) if parts else None

    @documented()
    def plot(self, ax: Any = None, *, kind: Literal["rate", "woe"] = "rate") -> Any:
        """Draw each bin's rows as a bar, and the target there as a point.

        Args:
            {ax}
            kind: "rate" draws the rate or mean, and "woe" the weight of evidence.

        Returns:
            The matplotlib axes.

        Raises:
            OptionError: "woe" is asked of a target without classes, or there are over 500 bins.
            MissingExtraError: matplotlib is not installed.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> bins = bs.target_summary(loans, "defaulted", "age", bins=[30, 65]).bins
            >>> bins.plot().get_xlabel()
            'age'
        """
        return draw(chart.of_bins(self, kind), ax)

    def __len__(self) -> int:
        return len(self.statistics.counts)

    def __repr__(self) -> str:
        return f"Bins({self.feature!r}: {' | '.join(self.labels)})"

    def expr(self, output: OutputKind = "label", *, of: object = None) -> pl.Expr:
        """Return a native Polars expression that bins the column.

        A value that was not met in fitting is labelled `(unseen)` or `(missing)`, and gets the
        neutral value: a weight of evidence of 0, or the overall rate or mean. The weight of
        evidence is negative in a bin where the event is commoner than overall.

        Args:
            output: What stands for a bin: its "label" (an Enum), its "index" in `table`, its "woe"
                (weight of evidence), or its "mean" (the event rate, or the target's mean).
            of: With more than two classes, the class that "woe" or "mean" sets against the rest.
                It must be None otherwise.

        Returns:
            An expression that reads the column, and has its name.

        Raises:
            OptionError: `output` does not suit the target, or `of` is lacking or out of place.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> bins = bs.target_summary(loans, "defaulted", "age", bins=[30, 65]).bins
            >>> import polars as pl
            >>> new = pl.DataFrame({"age": [25, 70, None]})
            >>> new.select(bins.expr())["age"].to_list()
            ['(-inf, 30]', '(65, inf)', '(missing)']
            >>> new.select(bins.expr("woe").round(2))["age"].to_list()
            [-0.14, -0.3, 0.0]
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
        """The type of the output."""
        if isinstance(self.values, range):
            return pl.UInt32()
        return pl.Float64() if self.labels is None else pl.Enum(self.labels)

    @property
    def labels(self) -> Sequence[str] | None:
        """The label of each bin, if the output is of labels."""
        return self.bins.mapping.labels if isinstance(self.values[0], str) else None

    @property
    def unseen(self) -> list[int]:
        """The numbers of the bins that stand for values not met in fitting."""
        mapping = self.bins.mapping
        return [mapping.unseen] if met_missing(self.bins) else [mapping.missing, mapping.unseen]

    def coded(self, storage: type[np.generic]) -> NDArray[Any]:
        """Return the values as an array, with labels as their numbers."""
        return np.array(range(len(self.values)) if self.labels else self.values, storage)

    def expr(self, dtype: pl.DataType | None = None, *, refuse: bool = False) -> pl.Expr:
        """Return the output as an expression, for a column of `dtype` if that is known.

        With `refuse`, an unseen value makes the query fail.
        """
        feature = self.bins.feature
        numbers = expression.bin_numbers(feature, self.bins.mapping, dtype)
        if refuse:
            numbers = expression.refusing(numbers, self.unseen, f"unseen value in {feature}")
        if not isinstance(self.values, range):
            numbers = expression.pick(pl.Series(self.values, dtype=self.dtype), numbers)
        return numbers.alias(self.name)


def met_missing(bins: Bins) -> bool:
    """Return whether any value was missing in fitting, be it in a separate bin or merged."""
    return bins.has_missing or bins.mapping.missing_in is not None


def outputs_of(bins: Bins, output: OutputKind) -> list[Output]:
    """Return the column that `bins` put out, or one for each of more than two classes."""
    check_choice("output", output, get_args(OutputKind.__value__))
    feature, statistics = bins.feature, bins.statistics
    if output in ("label", "index"):
        numbers = range(bins.mapping.unseen + 1)
        return [Output(feature, bins, bins.mapping.labels if output == "label" else numbers)]
    if not (by_class := statistics.output_values(output)):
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
