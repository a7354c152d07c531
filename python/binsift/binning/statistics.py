"""What is known of the target in each bin."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import polars as pl

if TYPE_CHECKING:
    from binsift._core import _Fit

# The mean of an empty bin is None.
Values = tuple[float | None, ...]


@dataclass(frozen=True)
class Statistics:
    """Each tuple of values has an item for each bin of the table."""

    counts: tuple[int, ...]
    shares: Values
    # The labels of more than two classes. `means`, `overall` and `woe` have an item for each of
    # those, or else a single one, or none if the target has no such figure.
    classes: tuple[str, ...]
    means: tuple[Values, ...]
    overall: tuple[float, ...]
    woe: tuple[Values, ...]
    iv: Values
    deviations: Values
    # For groups of levels that overstate their effect, what replaces `means` and `woe`.
    shrunk_means: tuple[Values, ...] = ()
    shrunk_woe: tuple[Values, ...] = ()

    @classmethod
    def of(cls, fit: _Fit, classes: Sequence[str]) -> Statistics:
        weights, rows = fit["weights"], sum(fit["rows"])
        means: Iterable[Iterable[float]] = filter(None, [fit["means"]])
        woe: Iterable[Iterable[float]] = filter(None, [fit["woe"]])
        if len(classes) > 2:
            pairs = zip(fit["classes"], weights, strict=True)
            shares = ([own / (weight or math.nan) for own in counts] for counts, weight in pairs)
            means, woe = zip(*shares, strict=True), zip(*fit["class_woe"], strict=True)
        return cls(
            counts=tuple(fit["rows"]),
            shares=tuple(weight / rows for weight in weights),
            classes=tuple(classes) if len(classes) > 2 else (),
            means=tuple(map(_values, means)),
            overall=tuple(fit["overall"]),
            woe=tuple(map(_values, woe)),
            iv=_values(fit["iv"]),
            deviations=_values(fit["deviations"]),
            shrunk_means=tuple(map(_values, zip(*fit.get("shrunk_means", ()), strict=True))),
            shrunk_woe=tuple(map(_values, zip(*fit.get("shrunk_woe", ()), strict=True))),
        )

    def put_out(self, kind: str) -> tuple[Values, ...]:
        """The "woe" or the "mean" that stands for each bin: the shrunk one, if it has any."""
        return (self.shrunk_woe or self.woe) if kind == "woe" else (self.shrunk_means or self.means)

    def with_last_neutral(self) -> Statistics:
        """The same, with the last bin saying nothing about the target."""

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
        """The columns of the table, but for the labels."""
        own: dict[str, Any] = {}
        if self.classes:
            own = {f"share_{c}": means for c, means in zip(self.classes, self.means, strict=True)}
        elif self.woe:
            own = {"event_rate": self.means[0], "woe": self.woe[0], "iv": self.iv}
        elif self.means:
            own = {"target_mean": self.means[0], "target_std": self.deviations}
        if self.shrunk_means and self.classes:
            own |= zip((f"shrunk_share_{c}" for c in self.classes), self.shrunk_means, strict=True)
        elif self.shrunk_woe:
            own |= {"shrunk_rate": self.shrunk_means[0], "shrunk_woe": self.shrunk_woe[0]}
        elif self.shrunk_means:
            own["shrunk_mean"] = self.shrunk_means[0]
        floats = {"share": self.shares, **own}
        return [
            pl.Series("count", self.counts, pl.Int64),
            *(pl.Series(name, values, pl.Float64) for name, values in floats.items()),
        ]


def _values(values: Iterable[float]) -> Values:
    return tuple(None if math.isnan(value) else value for value in values)
