"""Fits the bins of many columns against one target."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import polars as pl

from binsift.engine import plans
from binsift.engine.fold import Batch, fold
from binsift.engine.sample import Sample
from binsift.engine.target import encode
from binsift.errors import UnsupportedTypeError
from binsift.input import dtypes
from binsift.input.column import Column, Kind
from binsift.input.options import Options, Source
from binsift.input.table import Table

if TYPE_CHECKING:
    from binsift._core import _Fit

# Columns are fitted this many at a time, which bounds the memory for sketches and conversions.
GROUP = 64


@dataclass(frozen=True, eq=False)
class Fitted:
    """The core's result for a column, with no tie to its rows."""

    name: str
    dtype: pl.DataType
    kind: Kind
    fit: _Fit
    # Physical cuts for numbers. For levels, each bin's members, and which bin has the pooled ones.
    cuts: tuple[float, ...] | None = None
    groups: tuple[tuple[Any, ...], ...] | None = None
    other: int | None = None


class Fitter:
    """Some columns of a table, with its target encoded."""

    def __init__(
        self, table: Table, target: Source, names: Sequence[str], options: Options
    ) -> None:
        self._table, self._names, self._options = table, names, options
        column = self._read_as_asked(table.resolve(target, "target"))
        sample = Sample.of(table, options)
        self.target, self._rows, self._settings = encode(column, sample, options, len(names))

    def fit(self) -> Iterator[Fitted | tuple[str, str]]:
        """Each column's bins, or else its name and the reason why it cannot be analysed."""
        names, size = self._names, max(GROUP, 4 * self._options.n_jobs)
        for start in range(0, len(names), size):
            columns, planned, values = [], [], []
            for name in names[start : start + size]:
                try:
                    column = self._read_as_asked(self._table.column(name))
                    plan, exported = plans.plan(column, self._options.bins), column.export()
                except UnsupportedTypeError as error:
                    yield name, str(error)
                    continue
                columns.append(column)
                planned.append(plan)
                values.append(exported)
            fits = fold(planned, self._settings, [Batch(values, self._rows)], self._options.n_jobs)
            yield from map(_fitted, columns, fits)

    def _read_as_asked(self, column: Column) -> Column:
        if column.name in self._options.nominal:
            return column.as_nominal()
        if column.name in self._options.ordinal:
            return column.as_ordinal(self._options.ordinal[column.name])
        return column


def _fitted(column: Column, fit: _Fit) -> Fitted:
    name, dtype, layout = column.name, column.dtype, fit["layout"]
    if column.kind == "number":
        return Fitted(name, dtype, "number", fit, cuts=tuple(layout))
    if column.kind == "ordinal":
        layout = [range(first, last + 1) for first, last in layout]
    levels = iter(column.levels([code for group in layout for code in group if code is not None]))
    groups = [[next(levels) for code in group if code is not None] for group in layout]
    pooled = [None in group for group in layout] if column.kind == "nominal" else []
    order: Sequence[int] = range(len(groups))
    if column.kind == "nominal":
        # The core knows codes, not names. Groups keep their order, which is by target.
        groups = [sorted(group) for group in groups]
        if all(len(group) == 1 for group in layout):
            order = sorted(order, key=lambda index: (pooled[index], groups[index]))
            fit = _reordered(fit, order)
    return Fitted(
        name,
        pl.String() if dtypes.is_text(dtype) else dtype,
        column.kind,
        fit,
        groups=tuple(tuple(groups[index]) for index in order),
        other=order.index(pooled.index(True)) if any(pooled) else None,
    )


def _reordered(fit: _Fit, order: Sequence[int]) -> _Fit:
    result = fit.copy()
    for key in ("rows", "weights", "classes", "means", "deviations", "woe", "iv"):
        items: Any = fit[key]
        result[key] = items and [items[index] for index in order] + items[len(order) :]
    return result
