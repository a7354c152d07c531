"""The back end for a Polars, pandas or PyArrow table, or a NumPy array, in memory."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self, override

import numpy as np
import polars as pl

from binsift.backends.base import Backend, Transform, selector_dtype
from binsift.backends.feed import Feed
from binsift.backends.libraries import column_labels, is_eager_frame
from binsift.backends.table import Table
from binsift.input.column import attempt
from binsift.input.options import Source
from binsift.input.schema import Schema
from binsift.ndarrays import Indices
from binsift.optional import is_instance


class MemoryBackend(Backend):
    """A table whose rows are all at hand. It is a single part."""

    is_in_memory = True
    labels_of = staticmethod(column_labels)

    @staticmethod
    @override
    def accepts(data: object) -> bool:
        return is_eager_frame(data) or (isinstance(data, np.ndarray) and data.ndim == 2)

    @classmethod
    @override
    def open(cls, data: Any, names: Iterable[object] | None = None) -> Self:
        polars_frame = data if isinstance(data, pl.DataFrame) else None
        return cls(data, Schema(column_labels(data) if names is None else names, polars_frame))

    @cached_property
    def _table(self) -> Table:
        """The rows. All feeds share them, so that each column is converted once."""
        return Table.open(self.data, self.schema)

    @override
    def _dtypes(self) -> Iterable[pl.DataType]:
        if isinstance(self.data, pl.DataFrame):
            return self.data.lazy().collect_schema().dtypes()
        return [selector_dtype(attempt(self._table.column, name)) for name in self.schema.names]

    @override
    def _feed(self, names: Sequence[str], sources: Mapping[str, Source], threads: int) -> Feed:
        return Feed.of_table(self._table, sources, threads, self.progress)

    @override
    def transformed(self, transform: Transform) -> Any:
        return transform.of_frame(self.data, self.schema)

    @override
    def fractional_columns(self) -> set[str]:
        return self._table.fractional_columns()

    @property
    @override
    def has_native_rows(self) -> bool:
        return isinstance(self.data, pl.DataFrame) or is_instance(self.data, "pandas", "DataFrame")

    @override
    def native_rows(self, names: Sequence[str], positions: Indices, sample: pl.DataFrame) -> Any:
        columns = [self.schema.positions[name] for name in names]
        if isinstance(self.data, pl.DataFrame):
            return self.data[:, columns][positions]
        return self.data.iloc[positions, columns] if self.has_native_rows else sample
