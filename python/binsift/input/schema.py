"""The kinds of table that binsift takes, and the names of their columns."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from copy import copy
from typing import Any

import numpy as np
import polars as pl

from binsift import io as files
from binsift.backends.libraries import is_instance, opened
from binsift.errors import ColumnNotFoundError, DataError, UnsupportedTypeError, listing, suggest
from binsift.input.dates import DatePart
from binsift.input.options import Source


def is_dask(data: object, kind: str = "DataFrame") -> bool:
    """Whether `data` is a Dask DataFrame, or a Dask object of another `kind`."""
    return is_instance(data, "dask.dataframe", kind)


def is_name(source: object) -> bool:
    """Whether `source` names a column."""
    return isinstance(source, str | int | float | tuple | np.generic)


def is_frame(data: object) -> bool:
    """Whether `data`, once `opened`, has named columns."""
    return (
        isinstance(data, pl.DataFrame | pl.LazyFrame)
        or is_instance(data, "pandas", "DataFrame")
        or is_instance(data, "pyarrow", "Table", "RecordBatch")
        or is_dask(data)
        or files.is_path(data)
    )


def own_names(data: Any) -> list[Any]:
    """A table's names for its columns, which in pandas need not be strings."""
    if isinstance(data, np.ndarray) and data.ndim == 2:
        return [f"x{position}" for position in range(data.shape[1])]
    if not is_frame(data):
        raise UnsupportedTypeError(
            "data must be a frame (Polars, pandas, Dask, PyArrow, DuckDB, narwhals, or any with "
            "__arrow_c_stream__), a two-dimensional NumPy array or a path, not "
            + type(data).__name__
        )
    if isinstance(data, files.File):
        data = data.frame
    if isinstance(data, pl.LazyFrame):
        with files.reading("the LazyFrame"):
            return data.collect_schema().names()
    is_arrow = is_instance(data, "pyarrow", "Table", "RecordBatch")
    return list(data.column_names if is_arrow else data.columns)


class Schema:
    """The names of a frame's columns, as strings. An array's are x0, x1, ..."""

    def __init__(
        self, data: Any, names: Iterable[object] | None = None, kept: Collection[str] = ()
    ) -> None:
        """`names` stand in for the frame's own, by position. `kept` is as in `opened`."""
        self.data: Any = opened(data, kept)
        self.names = [str(name) for name in (own_names(self.data) if names is None else names)]
        # The parts of dates that can be named as if they were columns.
        self.parts: dict[str, DatePart] = {}
        self.positions = {name: position for position, name in enumerate(self.names)}
        if len(self.positions) < len(self.names):
            repeated = ", ".join(repr(name) for name, n in Counter(self.names).items() if n > 1)
            raise DataError(f"more than one column is named {repeated}; rename them")

    def knowing(self, parts: Mapping[str, DatePart]) -> Schema:
        """The same, with those of `parts` whose date it has."""
        schema = copy(self)
        schema.parts = {name: each for name, each in parts.items() if each.source in self.positions}
        return schema

    def __contains__(self, name: str) -> bool:
        return name in self.positions or name in self.parts

    def require(self, names: Iterable[str], role: str, *, parts: bool = True) -> None:
        """Refuse names that are neither columns nor, if those will do, `parts`."""
        for name in names:
            if name not in (self if parts else self.positions):
                hint = suggest(name, [*self.names, *(self.parts if parts else ())])
                raise ColumnNotFoundError(
                    f"there is no column {name!r} (given as {role}){self._advice(name, hint)}"
                )

    def _advice(self, name: str, suggestion: str) -> str:
        """The names that were read, and a near one or an option that would make `name` one."""
        file = self.data if isinstance(self.data, files.File) else None
        advice = file and file.text and file.text.layout.advice(name, file.dialect)
        known = f"among {listing(self.names)}" if self.names else "or any other"
        return f" {known}" + (f"; {advice}" if advice else suggestion)

    def inputs(self, source: Source | None, role: str) -> list[str]:
        """The columns that `source` is, or is computed from."""
        names: list[str] = []
        if isinstance(source, pl.Expr):
            is_polars = isinstance(self.data, pl.DataFrame | pl.LazyFrame)
            frame = self.data.lazy() if is_polars else pl.LazyFrame(schema=self.names)
            names = _expression_inputs(source, frame)
        elif is_name(source):
            names = [str(source)]
        self.require(names, role, parts=False)
        return names


def _expression_inputs(expression: pl.Expr, frame: pl.LazyFrame) -> list[str]:
    """Root names alone would miss the columns picked by a selector, such as `pl.nth(0)`."""
    meta = expression.meta
    if meta.is_column():
        return meta.root_names()
    if meta.is_column_selection():
        return frame.select(expression).collect_schema().names()
    return [name for part in meta.pop() for name in _expression_inputs(part, frame)]


def kind_of(role: str) -> str:
    """The option behind a role: "by" for "by=" and for "by[1]"."""
    return role.partition("[")[0].removesuffix("=")
