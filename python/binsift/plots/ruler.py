"""The stretch of a column's values that a figure shows, in the unit that it shows them in."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift.input import dtypes

# The bulk lies between these shares of the rows. A figure reaches half as far again on both sides.
BULK = (1 / 128, 127 / 128)
_UNITS_A_DAY = {"days": 1, "hours": 24, "minutes": 1440, "seconds": 86_400}
# The days of the years 100 and 9900, within which plotting libraries can label dates.
_CALENDAR = (-683_000, 2_896_000)
# Plotting libraries overflow beyond this.
FARTHEST = 1e300


@dataclass(frozen=True)
class Ruler:
    """From `low` to `high`, in physical values."""

    low: float
    high: float
    # Whether all values are whole numbers.
    is_whole: bool
    dtype: pl.DataType

    @classmethod
    def of(
        cls, dtype: pl.DataType, ends: Sequence[float], bulk: Sequence[float], *, is_whole: bool
    ) -> Ruler:
        """A few far values must not squeeze all others into one bar."""
        finite = [float(value) for value in (*ends, *bulk) if abs(value) < FARTHEST] or [0.0]
        inner = [float(value) for value in bulk if abs(value) < FARTHEST] or finite
        reach = (max(inner) - min(inner)) / 2 or math.inf
        low, high = max(min(finite), min(inner) - reach), min(max(finite), max(inner) + reach)
        if high - low <= (least := 1e-12 * abs(high)):
            is_whole &= least < 0.5
            low, high = (low, high) if is_whole else (low - max(least, 0.5), high + max(least, 0.5))
        return cls(low, high, is_whole, dtype)

    def edges(self, most: int) -> NDArray[np.float64]:
        """Of about so many equal bars. Each holds as many whole numbers as the next."""
        if not self.is_whole or self.high - self.low > 20 * most:
            return np.linspace(self.low, self.high, most + 1)
        low, count = math.ceil(self.low), math.floor(self.high) - math.ceil(self.low) + 1
        step = max(1, round(count / most - 0.2))
        return np.asarray(low - 0.5 + step * np.arange(-(-count // step) + 1), float)

    @property
    def unit(self) -> str | None:
        """What a time is shown in: "date", or the name of a length of time."""
        if not isinstance(day := dtypes.domain(self.dtype), int):
            return None
        if self.dtype in (pl.Date, pl.Datetime):
            is_known = _CALENDAR[0] < self.low / day and self.high / day < _CALENDAR[1]
            return "date" if is_known else "days"
        days = max(abs(self.low), abs(self.high)) / day
        return next((name for name, each in _UNITS_A_DAY.items() if days * each > 3), "seconds")

    def shown(self, values: Sequence[float] | NDArray[np.float64]) -> NDArray[np.float64]:
        """Physical `values` in the `unit`. Dates are days since 1970."""
        scale: float = dtypes.scale(self.dtype)
        if isinstance(day := dtypes.domain(self.dtype), int):
            scale = day / _UNITS_A_DAY.get(self.unit or "", 1)
        return np.asarray(np.asarray(values, float) / float(scale))
