"""The back end for a Dask DataFrame."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from operator import getitem
from typing import Any, override

import polars as pl

from binsift.backends.base import Backend, Transform, selector_dtype
from binsift.backends.dask import partitions
from binsift.backends.dask.passes import DaskPasses
from binsift.backends.feed import Feed
from binsift.backends.libraries import is_dask
from binsift.backends.table import Table
from binsift.input.options import Source
from binsift.ndarrays import Indices


class DaskBackend(Backend):
    """A Dask DataFrame. Each partition is a part, which is read where it lies."""

    @staticmethod
    @override
    def accepts(data: object) -> bool:
        return is_dask(data, "DataFrame")

    @staticmethod
    @override
    def labels_of(data: Any) -> list[Any]:
        return list(data.columns)

    @override
    def _dtypes(self) -> Iterable[pl.DataType]:
        passes = DaskPasses(self.data, self.schema, self.schema.names, {}, self.progress)
        return map(selector_dtype, passes.declared.values())

    @override
    def _feed(self, names: Sequence[str], sources: Mapping[str, Source], threads: int) -> Feed:
        # Dask runs a task on each core.
        return DaskPasses(self.data, self.schema, names, sources, self.progress).feed(threads=1)

    @override
    def transformed(self, transform: Transform) -> Any:
        from dask.dataframe.utils import make_meta

        empty = Table.open(meta := make_meta(self.data), self.schema)

        def is_typed(name: str) -> bool:
            whole = partial(getitem, self.data, meta.columns[self.schema.positions[name]])
            return not partitions.is_vague(empty.own(name), whole)

        apply = partial(transform.for_partitions(empty, is_typed).of_frame, schema=self.schema)
        return self.data.map_partitions(apply, meta=apply(meta))

    @override
    def native_rows(self, names: Sequence[str], positions: Indices, sample: pl.DataFrame) -> Any:
        types = self.data.dtypes.iloc[[self.schema.positions[name] for name in names]]
        frame = sample.to_pandas().set_axis(types.index, axis=1)
        return frame.astype({n: "category" if t == "category" else t for n, t in types.items()})
