"""The names of a table's columns, and the errors for names that are not among them."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from copy import copy

import numpy as np
import polars as pl

from binsift.errors import ColumnNotFoundError, DataError, listing, suggest
from binsift.input.dates import DatePart
from binsift.input.options import Source


class Schema:
    """The names of a table's columns, as strings.

    Args:
        names: The table's labels for its columns, in order.
        polars_frame: The table itself if it is from Polars, so that selectors can go by type.
        advise: Gives any hint on how to read a file so that a missing name becomes a column.
    """

    def __init__(
        self,
        names: Iterable[object],
        polars_frame: pl.DataFrame | pl.LazyFrame | None = None,
        advise: Callable[[str], str | None] | None = None,
    ) -> None:
        self.names = list(map(str, names))
        self._polars_frame, self._advise = polars_frame, advise
        # The parts of dates that can be named as if they were columns.
        self.date_parts: dict[str, DatePart] = {}
        self.positions = {name: position for position, name in enumerate(self.names)}
        if len(self.positions) < len(self.names):
            repeated = ", ".join(repr(name) for name, n in Counter(self.names).items() if n > 1)
            raise DataError(f"more than one column is named {repeated}; rename them")

    def with_date_parts(self, parts: Mapping[str, DatePart]) -> Schema:
        """Return a copy that also knows those date `parts` whose date is a column."""
        schema = copy(self)
        schema.date_parts = {
            name: part for name, part in parts.items() if part.source in self.positions
        }
        return schema

    def __contains__(self, name: str) -> bool:
        return name in self.positions or name in self.date_parts

    def require(self, names: Iterable[str], role: str, *, parts: bool = True) -> None:
        """Refuse `names` that are neither columns nor, if `parts` will do, parts of dates."""
        for name in names:
            if name not in (self if parts else self.positions):
                among = f"among {listing(self.names)}" if self.names else "or any other"
                hint = suggest(name, [*self.names, *(self.date_parts if parts else ())])
                if advice := self._advise and self._advise(name):
                    hint = f"; {advice}"
                raise ColumnNotFoundError(
                    f"there is no column {name!r} (given as {role}) {among}{hint}"
                )

    def inputs(self, source: Source | None, role: str) -> list[str]:
        """Return the columns that `source` names or is computed from. They must exist."""
        names: list[str] = []
        if isinstance(source, pl.Expr):
            frame = self._polars_frame
            frame = pl.LazyFrame(schema=self.names) if frame is None else frame.lazy()
            names = _expression_inputs(source, frame)
        elif is_name(source):
            names = [str(source)]
        self.require(names, role, parts=False)
        return names


def is_name(source: object) -> bool:
    """Return whether `source` names a column, and so is no expression or series of values."""
    return isinstance(source, str | int | float | tuple | np.generic)


def _expression_inputs(expression: pl.Expr, frame: pl.LazyFrame) -> list[str]:
    """Return the columns that `expression` reads. Its root names miss selectors and `pl.nth`."""
    meta = expression.meta
    if meta.is_column():
        return meta.root_names()
    if meta.is_column_selection():
        return frame.select(expression).collect_schema().names()
    return [name for operand in meta.pop() for name in _expression_inputs(operand, frame)]


def option_of(role: str) -> str:
    """Return the option behind a role: "by" for "by=" and for "by[1]"."""
    return role.partition("[")[0].removesuffix("=")
