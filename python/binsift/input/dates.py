"""The weekday, month and hour of a date column, as columns of their own."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import polars as pl

from binsift.errors import UnsupportedTypeError

type Unit = Literal["weekday", "month", "hour"]
LEVELS = {
    "weekday": ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"),
    "month": ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"),
}


class DatePart(NamedTuple):
    """One `unit` of the column `source`, by the clock of any `zone`."""

    source: str
    unit: Unit
    zone: str | None

    @property
    def dtype(self) -> pl.DataType:
        return pl.Enum(LEVELS[self.unit]) if self.unit in LEVELS else pl.Int8()

    def expr(self, times: pl.Expr, dtype: pl.DataType | None) -> pl.Expr:
        """Of `times` in any unit and zone. Refuses a known `dtype` of another kind."""
        is_like = dtype in (pl.Date, pl.Datetime) and bool(_zone(dtype)) == bool(self.zone)
        if not (is_like or dtype is None or dtype == pl.Null):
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
        # Without a single value, a column has whatever type its library guesses.
        if times.null_count() == len(times):
            return pl.Series(dtype=self.dtype).clear(len(times))
        return times.alias("").to_frame().select(self.expr(pl.first(), times.dtype)).to_series()


def _zone(dtype: pl.DataType | None) -> str | None:
    return getattr(dtype, "time_zone", None)


def parts_of(types: Mapping[str, pl.DataType]) -> dict[str, DatePart]:
    """Those of every date column, each under a name that no column has."""
    parts: dict[str, DatePart] = {}
    for source, dtype in types.items():
        units: tuple[Unit, ...] = ("weekday", "month", "hour")
        for unit in units[: 3 if dtype == pl.Datetime else 2 if dtype == pl.Date else 0]:
            # Offsets in a text file end up as UTC, whose hours must not pass for local ones.
            name = f"{source}_{unit}{'_utc' * (_zone(dtype) == 'UTC')}"
            while name in types or name in parts:
                name += "_"
            parts[name] = DatePart(source, unit, _zone(dtype))
    return parts


def source_columns(names: Sequence[str], parts: Mapping[str, DatePart]) -> list[str]:
    """The table's own columns that `names` are, or come from."""
    return list(dict.fromkeys(parts[name].source if name in parts else name for name in names))
