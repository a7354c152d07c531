"""The range of a column's values that a figure shows, and the unit that it shows them in."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from binsift.input import dtypes
from binsift.ndarrays import Floats

# The bulk lies between these shares of the rows. A figure reaches half as far again on both sides.
BULK = (1 / 128, 127 / 128)
_UNITS_A_DAY = {"days": 1, "hours": 24, "minutes": 1440, "seconds": 86_400}
# The days of the years 100 and 9900, within which plotting libraries can label dates.
_CALENDAR = (-683_000, 2_896_000)
# Plotting libraries overflow beyond this.
FARTHEST = 1e300


@dataclass(frozen=True)
class AxisRange:
    """The range of an axis for a column of `dtype`, from `low` to `high` in physical values."""

    low: float
    high: float
    # Whether all values are whole numbers.
    is_whole: bool
    dtype: pl.DataType

    @classmethod
    def of(
        cls, dtype: pl.DataType, ends: Sequence[float], bulk: Sequence[float], *, is_whole: bool
    ) -> AxisRange:
        """Return the range for a column with these `ends`, and these values at the shares `BULK`.

        It stops short of an end that is far out, so that a few values do not squeeze all others
        into one bar.
        """
        finite = [float(value) for value in (*ends, *bulk) if abs(value) < FARTHEST] or [0.0]
        inner = [float(value) for value in bulk if abs(value) < FARTHEST] or finite
        reach = (max(inner) - min(inner)) / 2 or math.inf
        low, high = max(min(finite), min(inner) - reach), min(max(finite), max(inner) + reach)
        # A range of a single value is widened, unless that is a whole number, which gets one bar.
        if high - low <= (precision := 1e-12 * abs(high)):
            is_whole &= precision < 0.5
            if not is_whole:
                low, high = low - max(precision, 0.5), high + max(precision, 0.5)
        return cls(low, high, is_whole, dtype)

    def edges(self, n_bars: int) -> Floats:
        """Return the edges of about `n_bars` equal bars, each with as many whole numbers."""
        if not self.is_whole or self.high - self.low > 20 * n_bars:
            return np.linspace(self.low, self.high, n_bars + 1)
        low = math.ceil(self.low)
        count = math.floor(self.high) - low + 1
        step = max(1, round(count / n_bars - 0.2))
        return np.asarray(low - 0.5 + step * np.arange(math.ceil(count / step) + 1), float)

    @property
    def unit(self) -> str | None:
        """The unit of a time: "date", or a length such as "hours". None for a number."""
        if not isinstance(day := dtypes.domain(self.dtype), int):
            return None
        if self.dtype in (pl.Date, pl.Datetime):
            is_in_calendar = _CALENDAR[0] < self.low / day and self.high / day < _CALENDAR[1]
            return "date" if is_in_calendar else "days"
        days = max(abs(self.low), abs(self.high)) / day
        return next((unit for unit, n in _UNITS_A_DAY.items() if days * n > 3), "seconds")

    def to_axis_units(self, values: Sequence[float] | Floats) -> Floats:
        """Return physical `values` in the axis's `unit`. Dates become days since 1970."""
        scale: float = dtypes.scale(self.dtype)
        if isinstance(day := dtypes.domain(self.dtype), int):
            scale = day / _UNITS_A_DAY.get(self.unit or "", 1)
        return np.asarray(np.asarray(values, float) / float(scale))
