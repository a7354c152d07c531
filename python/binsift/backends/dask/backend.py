"""The back end for a Dask DataFrame."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, override

import polars as pl

from binsift.backends.base import Backend, Transform, selector_dtype
from binsift.backends.dask import partitions
from binsift.backends.dask.passes import DaskRunner
from binsift.backends.feed import Feed
from binsift.backends.libraries import is_dask
from binsift.backends.table import Table
from binsift.input.options import Source
from binsift.ndarrays import Indices


class DaskBackend(Backend):
    """A Dask DataFrame. Each partition is a part, which is read on the worker that has it."""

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
        return map(selector_dtype, DaskRunner(self, self.schema.names, {}).declared.values())

    @override
    def _feed(self, names: Sequence[str], sources: Mapping[str, Source], threads: int) -> Feed:
        # Dask runs a task on each core.
        return DaskRunner(self, names, sources).feed(threads=1)

    @override
    def transformed(self, transform: Transform) -> Any:
        from dask.dataframe.utils import make_meta

        meta = make_meta(self.data)
        empty = Table.open(meta, self.schema)

        def is_typed(name: str) -> bool:
            label = meta.columns[self.schema.positions[name]]
            return not partitions.is_vague(empty.native_column(name), self.data, label)

        apply = partial(transform.for_partitions(empty, is_typed).of_frame, schema=self.schema)
        return self.data.map_partitions(apply, meta=apply(meta))

    @override
    def native_rows(self, names: Sequence[str], positions: Indices, sample: pl.DataFrame) -> Any:
        types = self.data.dtypes.iloc[[self.schema.positions[name] for name in names]]
        frame = sample.to_pandas().set_axis(types.index, axis=1)
        # The categories that Dask declares may be unknown, so those of the sample are kept.
        return frame.astype({n: "category" if t == "category" else t for n, t in types.items()})
