"""The weekday, month and hour of a date column, as further columns."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import polars as pl

from binsift.errors import UnsupportedTypeError

type Unit = Literal["weekday", "month", "hour"]
LEVELS = {
    "weekday": ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"),
    "month": ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"),
}
_UNITS: dict[object, tuple[Unit, ...]] = {
    pl.Date: ("weekday", "month"),
    pl.Datetime: ("weekday", "month", "hour"),
}


class DatePart(NamedTuple):
    """The weekday, month or hour of the column `source`, by the clock of any time `zone`."""

    source: str
    unit: Unit
    zone: str | None

    @property
    def dtype(self) -> pl.DataType:
        """The part's type: an Enum of names, or an integer for the hour."""
        return pl.Enum(LEVELS[self.unit]) if self.unit in LEVELS else pl.Int8()

    def expr(self, times: pl.Expr, dtype: pl.DataType | None) -> pl.Expr:
        """Return the expression for this part of `times`, which may be in any unit and zone.

        Refuse a `dtype`, if it is known, that is no date or that differs in having a zone.
        """
        matches = dtype in (pl.Date, pl.Datetime) and bool(_zone(dtype)) == bool(self.zone)
        if not (matches or dtype is None or dtype == pl.Null):
            zone = "with" if self.zone else "without"
            raise UnsupportedTypeError(
                f"column {self.source!r} was fitted on dates or times {zone} a time zone, but is "
                f"now of type {dtype}; convert it"
            )
        local = times.cast(pl.Datetime("ms", self.zone)).dt
        if self.unit == "hour":
            return local.hour()
        numbers = local.weekday() if self.unit == "weekday" else local.month()
        return (numbers - 1).cast(pl.UInt8).cat.to(self.dtype)

    def of(self, times: pl.Series) -> pl.Series:
        """Return this part of a series of dates or times."""
        # Without a single value, a column has whatever type its library guesses.
        if times.null_count() == len(times):
            return pl.Series(dtype=self.dtype).clear(len(times))
        return times.alias("").to_frame().select(self.expr(pl.first(), times.dtype)).to_series()


def _zone(dtype: pl.DataType | None) -> str | None:
    return getattr(dtype, "time_zone", None)


def parts_of(types: Mapping[str, pl.DataType]) -> dict[str, DatePart]:
    """Return the parts of every date column in `types`, each under a name that no column has."""
    parts: dict[str, DatePart] = {}
    for source, dtype in types.items():
        for unit in _UNITS.get(dtype.base_type(), ()):
            # Offsets in a text file end up as UTC, whose hours must not pass for local ones.
            name = f"{source}_{unit}_utc" if _zone(dtype) == "UTC" else f"{source}_{unit}"
            while name in types or name in parts:
                name += "_"
            parts[name] = DatePart(source, unit, _zone(dtype))
    return parts


def source_columns(names: Sequence[str], parts: Mapping[str, DatePart]) -> list[str]:
    """Return the stored columns to read for `names`, with a date in place of its `parts`."""
    return list(dict.fromkeys(parts[name].source if name in parts else name for name in names))
