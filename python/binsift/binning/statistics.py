"""What is known of the target in each bin."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import polars as pl

from binsift import _core
from binsift.targets.kinds import TargetKind

# A figure for each bin. The mean of an empty bin is None.
Values = tuple[float | None, ...]


@dataclass(frozen=True)
class Statistics:
    """The figures of a column's bins. Each `Values` has an item for each bin of the table."""

    kind: TargetKind
    counts: tuple[int, ...]
    shares: Values
    # `means`, `overall` and `woe` have an item for each of the kind's `mean_columns`, or none if
    # the target has no such figure.
    means: tuple[Values, ...]
    overall: tuple[float, ...]
    woe: tuple[Values, ...]
    iv: Values
    deviations: Values
    # For groups of levels that overstate their effect, what replaces `means` and `woe`.
    shrunk_means: tuple[Values, ...] = ()
    shrunk_woe: tuple[Values, ...] = ()

    @classmethod
    def of(cls, fit: _core.Fit, kind: TargetKind) -> Statistics:
        """Copy the statistics out of the core's `fit`."""
        return cls(
            kind=kind,
            counts=tuple(fit.rows),
            shares=tuple(fit.shares),
            means=tuple(map(_values, fit.means)),
            overall=tuple(fit.overall),
            woe=tuple(map(_values, fit.woe)),
            iv=_values(fit.iv),
            deviations=_values(fit.deviations),
            shrunk_means=tuple(map(_values, fit.shrunk_means)),
            shrunk_woe=tuple(map(_values, fit.shrunk_woe)),
        )

    def output_values(self, output: str) -> tuple[Values, ...]:
        """Return the "woe" or the "mean" that stands for each bin: the shrunk one, if any."""
        if output == "woe":
            return self.shrunk_woe or self.woe
        return self.shrunk_means or self.means

    def with_last_neutral(self) -> Statistics:
        """Return a copy in which the last bin says nothing about the target."""

        def ending(values: Values, last: float | None) -> Values:
            return values and (*values[:-1], last)

        return replace(
            self,
            means=tuple(map(ending, self.means, self.overall, strict=False)),
            woe=tuple(ending(values, 0.0) for values in self.woe),
            iv=ending(self.iv, 0.0),
            deviations=ending(self.deviations, None),
            shrunk_means=tuple(map(ending, self.shrunk_means, self.overall, strict=False)),
            shrunk_woe=tuple(ending(values, 0.0) for values in self.shrunk_woe),
        )

    def columns(self) -> list[pl.Series]:
        """Return the columns of the bins' table, all but the labels."""
        kind = self.kind
        details = {"woe": next(iter(self.woe), ()), "iv": self.iv, "target_std": self.deviations}
        floats = {"share": self.shares, **dict(zip(kind.mean_columns(), self.means, strict=True))}
        floats |= {name: details[name] for name in kind.detail_columns}
        floats |= zip(kind.mean_columns("shrunk"), self.shrunk_means, strict=False)
        if self.shrunk_woe and kind.has_event:
            floats["shrunk_woe"] = self.shrunk_woe[0]
        return [
            pl.Series("count", self.counts, pl.Int64),
            *(pl.Series(name, values, pl.Float64) for name, values in floats.items()),
        ]


def _values(values: Iterable[float]) -> Values:
    return tuple(None if math.isnan(value) else value for value in values)
