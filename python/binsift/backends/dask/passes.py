"""Passes over a Dask DataFrame. Workers read its partitions, and send back only summaries."""

import pickle
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, NamedTuple
from uuid import uuid4

import polars as pl

from binsift.backends import table
from binsift.backends.base import Backend
from binsift.backends.dask import partitions, tree
from binsift.backends.libraries import is_dask
from binsift.backends.passes import Key, PassRunner, Role, Visit
from binsift.errors import OptionError, UnsupportedTypeError
from binsift.input.column import Column, supported
from binsift.input.options import Source
from binsift.input.schema import Schema, is_name
from binsift.progress import Bar

# Takes a partition's number of rows, and its pandas series by key.
type _Step = Callable[[int, Mapping[Key, Any]], Any]


class _RowwiseExpr(NamedTuple):
    """A role's expression, which is computed on each partition and so must go row by row."""

    role: str
    expression: pl.Expr
    # The columns that it reads, and all of the table's.
    inputs: Sequence[str]
    names: Sequence[str]

    def declare(self, templates: Mapping[Key, Column]) -> Column:
        """Return the result without rows, or refuse an expression that looks at other rows."""
        types = {n: templates[n].dtype if n in templates else pl.Null() for n in self.names}
        column = table.evaluate_role(pl.LazyFrame(schema=types), self.expression, self.role)
        # Polars moves a filter ahead of an expression only if other rows cannot change its values.
        frame = pl.LazyFrame(schema={n: pl.Int8 if t == pl.Null else t for n, t in types.items()})
        query = frame.with_columns(self.expression.alias("\0")).filter(pl.first().is_null())
        if query.explain().startswith("FILTER"):
            raise OptionError(
                f"{self.role} {self.expression} does not go row by row, so it would mean something "
                "else in each partition of a Dask frame; add it as a column with Dask"
            )
        return column

    def compute(self, read: Callable[[str], pl.Series]) -> pl.Series:
        """Return the role's values in the partition whose columns `read` gives."""
        frame = pl.DataFrame({name: read(name) for name in self.inputs})
        partition = table.Table.open(frame, Schema(self.names), self.inputs)
        return partition.resolve(self.expression, self.role).series


class DaskRunner(PassRunner):
    """Passes over a Dask DataFrame, with a task for each partition.

    Dask supplies the *inputs* of a pass: columns of the frame, and roles that are Dask series. A
    role that is a name or an expression is made from the inputs on the worker.
    """

    def __init__(
        self, backend: Backend, names: Sequence[str], sources: Mapping[str, Source]
    ) -> None:
        """Declare the columns `names` and the roles, which takes a pass if a type is vague."""
        frame, schema = backend.data, backend.schema
        self._frame, self._progress = frame, backend.progress
        self._labels = dict(zip(schema.names, frame.columns, strict=True))
        self._role_names: dict[Key, Key] = {}
        self._role_exprs: dict[Key, _RowwiseExpr] = {}
        self._role_series: dict[Key, Any] = {}
        for role, source in sources.items():
            if is_name(source):
                self._role_names[Role(role)] = str(source)
            elif isinstance(source, pl.Expr):
                inputs = schema.inputs(source, role)
                self._role_exprs[Role(role)] = _RowwiseExpr(role, source, inputs, schema.names)
            else:
                self._role_series[Role(role)] = _as_series(source, role, frame.npartitions)
        self._input_types = self._declare(self._inputs([*names, *map(Role, sources)]))
        declared: dict[Key, Column | str] = {name: self._input_types[name] for name in names}
        for role, source in sources.items():
            with table.used_as(source, role):
                templates = self._templates([Role(role)])
                if expression := self._role_exprs.get(Role(role)):
                    declared[Role(role)] = expression.declare(templates)
                else:
                    (declared[Role(role)],) = templates.values()
        super().__init__(declared, backend.progress)

    def _inputs(self, keys: Sequence[Key]) -> list[Key]:
        """Return the inputs that `keys` are, or are made from."""
        inputs: list[Key] = []
        for key in keys:
            expression = self._role_exprs.get(key)
            inputs += expression.inputs if expression else [self._role_names.get(key, key)]
        return list(dict.fromkeys(inputs))

    def _templates(self, keys: Sequence[Key]) -> dict[Key, Column]:
        """Return the inputs of `keys` without rows, or refuse one that cannot be analysed."""
        return {key: supported(self._input_types[key]) for key in self._inputs(keys)}

    def _declare(self, inputs: Sequence[Key]) -> dict[Key, Column | str]:
        """Return the types of `inputs`, by a pass over just those whose type Dask does not know."""
        from dask.dataframe.utils import make_meta

        declared, vague, meta = {}, {}, make_meta(self._frame)
        for key in inputs:
            if isinstance(key, Role):
                empty = make_meta(self._role_series[key])
                name = str(key.name if empty.name is None else empty.name)
                is_vague = partitions.is_vague(empty, self._role_series, key)
            else:
                name, empty = key, meta[self._labels[key]]
                is_vague = partitions.is_vague(empty, self._frame, self._labels[key])
            if is_vague:
                vague[key] = name
            declared[key] = partitions.declare(name, empty)
        if vague:
            types = self._reduce(list(vague), partial(_observe_types, vague), "types") or {}
            declared |= {key: observed.settle() for key, observed in types.items() if observed}
        return declared

    def _visit_parts(self, keys: Sequence[Key], visit: Visit, title: str) -> Any:
        templates = self._templates(keys)
        step = partial(_visit_partition, templates, self._role_names, self._role_exprs, visit)
        return self._reduce(list(templates), step, title)

    def _reduce(self, inputs: Sequence[Key], step: _Step, title: str) -> Any:
        """Return the merged results of `step` on the `inputs` of each partition that has rows."""
        import dask.dataframe as dd

        names = [key for key in inputs if isinstance(key, str)]
        roles = [key for key in inputs if isinstance(key, Role)]
        leaves = dd.map_partitions(
            _PartitionTask(step, names, roles),
            # Without a column, the rows could not be counted.
            self._frame[[self._labels[name] for name in names or list(self._labels)[:1]]],
            *(self._role_series[role] for role in roles),
            meta=(None, object),
            enforce_metadata=False,
            align_dataframes=False,
        ).to_delayed()
        return tree.merge_leaves(leaves, Bar(self._progress, len(leaves), "partition", title))


def _as_series(source: Any, role: str, npartitions: int) -> Any:
    """Return a role's values as a Dask series, which must have as many partitions as the table."""
    if is_dask(source, "DataFrame") and len(source.columns) == 1:
        source = source[source.columns[0]]
    if not is_dask(source, "Series"):
        raise UnsupportedTypeError(
            f"with a Dask DataFrame, {role} must be a column name, a Polars expression or a Dask "
            f"Series, not {type(source).__name__}"
        )
    if source.npartitions != npartitions:
        raise OptionError(
            f"{role} has {source.npartitions:,} partitions, but the table has {npartitions:,}; "
            "add it to the table as a column"
        )
    return source


@dataclass(frozen=True)
class _PartitionTask:
    """The task that runs `step` on a partition and on its `roles`, and pickles the result."""

    step: _Step
    names: Sequence[str]
    roles: Sequence[Role]
    token: str = field(default_factory=lambda: uuid4().hex)

    def __call__(self, frame: Any, *role_series: Any) -> bytes:
        columns = (series for _, series in frame.items())
        values: dict[Key, Any] = dict(zip(self.names, columns, strict=False))
        for role, series in zip(self.roles, role_series, strict=True):
            table.require_length(f"in one partition, {role.name}", len(series), len(frame))
            values[role] = series
        return pickle.dumps(self.step(len(frame), values) if len(frame) else None)

    def __dask_tokenize__(self) -> str:
        # Dask would hash all that the step holds, which can take longer than the pass.
        return self.token


def _observe_types(names: Mapping[Key, str], _: int, values: Mapping[Key, Any]) -> Any:
    return {key: partitions.ObservedType.of(name, values[key]) for key, name in names.items()}


def _visit_partition(
    templates: Mapping[Key, Column],
    role_names: Mapping[Key, Key],
    role_exprs: Mapping[Key, _RowwiseExpr],
    visit: Visit,
    height: int,
    values: Mapping[Key, Any],
) -> Any:
    """Call `visit` on a partition's pandas `values`, each of which is converted at most once."""

    @cache
    def read_input(key: Key) -> pl.Series:
        return partitions.conform(templates[key], values[key])

    def read(key: Key) -> pl.Series:
        if key in role_exprs:
            return role_exprs[key].compute(read_input)
        return read_input(role_names.get(key, key))

    return visit(height, read)
