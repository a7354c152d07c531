"""A Dask DataFrame. Its partitions are read and scanned on the workers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from operator import getitem
from typing import Any, NamedTuple
from uuid import uuid4

import polars as pl

from binsift.backends import table
from binsift.backends.dask import partitions, tree
from binsift.backends.libraries import is_dask
from binsift.backends.passes import Key, Passes, Role, Visit
from binsift.errors import OptionError, UnsupportedTypeError
from binsift.input.column import Column, supported
from binsift.input.options import Source
from binsift.input.schema import Schema, is_name
from binsift.progress import Bar, Progress


class _Formula(NamedTuple):
    """An expression for a role, the columns that it reads, and all of the table's."""

    role: str
    expression: pl.Expr
    inputs: Sequence[str]
    names: Sequence[str]

    def declare(self, likes: Mapping[Key, Column]) -> Column:
        """It is computed on each partition, so it must go row by row."""
        types = pl.Schema({n: likes[n].dtype if n in likes else pl.Null() for n in self.names})
        column = table.computed(pl.LazyFrame(schema=types), self.expression, self.role)
        # Polars moves a filter ahead of an expression only if other rows cannot change its values.
        frame = pl.LazyFrame(schema={n: pl.Int8 if t == pl.Null else t for n, t in types.items()})
        query = frame.with_columns(self.expression.alias("\0")).filter(pl.first().is_null())
        if query.explain().startswith("FILTER"):
            raise OptionError(
                f"{self.role} {self.expression} does not go row by row, so it would mean something "
                "else in each partition of a Dask frame; add it as a column with Dask"
            )
        return column

    def compute(self, stored: Callable[[str], pl.Series]) -> pl.Series:
        frame = pl.DataFrame({name: stored(name) for name in self.inputs})
        own = table.Table.open(frame, Schema(self.names), self.inputs)
        return own.resolve(self.expression, self.role).series


class DaskPasses(Passes):
    """Only summaries leave the workers."""

    def __init__(
        self,
        frame: Any,
        schema: Schema,
        names: Sequence[str],
        sources: Mapping[str, Source],
        progress: Progress,
    ) -> None:
        self._frame, self._progress = frame, progress
        self._labels = dict(zip(schema.names, frame.columns, strict=True))
        # A role is a series of its own, another name for a column, or computed from some.
        self._beside: dict[Key, Any] = {}
        self._aliases: dict[Key, Key] = {}
        self._formulas: dict[Key, _Formula] = {}
        for role, source in sources.items():
            if is_name(source):
                self._aliases[Role(role)] = str(source)
            elif isinstance(source, pl.Expr):
                inputs = schema.inputs(source, role)
                self._formulas[Role(role)] = _Formula(role, source, inputs, schema.names)
            else:
                self._beside[Role(role)] = _series(source, role, frame.npartitions)
        self._stored = self._declare(self._behind([*names, *map(Role, sources)]))
        declared: dict[Key, Column | str] = {name: self._stored[name] for name in names}
        for role, source in sources.items():
            with table.used_as(source, role):
                likes, formula = self._likes([Role(role)]), self._formulas.get(Role(role))
                declared[Role(role)] = formula.declare(likes) if formula else likes.popitem()[1]
        super().__init__(declared, progress)

    def _behind(self, keys: Sequence[Key]) -> list[Key]:
        """The columns and series to read for `keys`."""
        stored: list[Key] = []
        for key in keys:
            formula = self._formulas.get(key)
            stored += formula.inputs if formula else [self._aliases.get(key, key)]
        return list(dict.fromkeys(stored))

    def _likes(self, keys: Sequence[Key]) -> dict[Key, Column]:
        return {key: supported(self._stored[key]) for key in self._behind(keys)}

    def _declare(self, keys: Sequence[Key]) -> dict[Key, Column | str]:
        """Takes a pass over just those columns whose type Dask does not know."""
        from dask.dataframe.utils import make_meta

        declared, vague, meta = {}, {}, make_meta(self._frame)
        for key in keys:
            if isinstance(key, Role):
                empty, whole = make_meta(self._beside[key]), partial(getitem, self._beside, key)
                name = str(key.name if empty.name is None else empty.name)
            else:
                name, label = key, self._labels[key]
                empty, whole = meta[label], partial(getitem, self._frame, label)
            if partitions.is_vague(empty, whole):
                vague[key] = name
            declared[key] = partitions.declared(name, empty)
        if vague:
            seen = self._reduce(list(vague), partial(_sight, vague), "types") or {}
            declared |= {key: each.settled() for key, each in seen.items() if each}
        return declared

    def _visit_all(self, keys: Sequence[Key], visit: Visit, title: str) -> Any:
        likes = self._likes(keys)
        step = partial(_read, likes, self._aliases, self._formulas, visit)
        return self._reduce(list(likes), step, title)

    def _reduce(self, keys: Sequence[Key], step: Callable[[int, Any], Any], title: str) -> Any:
        """The merged results of `step` for each partition's height and its pandas series."""
        import dask.dataframe as dd

        names = [key for key in keys if isinstance(key, str)]
        roles = [key for key in keys if isinstance(key, Role)]
        leaves = dd.map_partitions(
            _Leaf(step, names, roles),
            self._frame[[self._labels[name] for name in names or list(self._labels)[:1]]],
            *(self._beside[role] for role in roles),
            meta=(None, object),
            enforce_metadata=False,
            align_dataframes=False,
        ).to_delayed()
        return tree.reduced(leaves, Bar(self._progress, len(leaves), "partition", title))


def _series(source: Any, role: str, npartitions: int) -> Any:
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
class _Leaf:
    """The task for each partition."""

    step: Callable[[int, Any], Any]
    names: Sequence[str]
    roles: Sequence[Role]
    token: str = field(default_factory=lambda: uuid4().hex)

    def __call__(self, frame: Any, *beside: Any) -> bytes:
        values: dict[Key, Any] = {
            n: own for n, (_, own) in zip(self.names, frame.items(), strict=False)
        }
        for role, series in zip(self.roles, beside, strict=True):
            table.require_length(f"in one partition, {role.name}", len(series), len(frame))
            values[role] = series
        return tree.packed(self.step(len(frame), values) if len(frame) else None)

    def __dask_tokenize__(self) -> str:
        # Dask would hash all that the step holds, which can take longer than the pass.
        return self.token


def _sight(names: Mapping[Key, str], _: int, values: Mapping[Key, Any]) -> Any:
    return {key: partitions.Sighting.of(name, values[key]) for key, name in names.items()}


def _read(
    likes: Mapping[Key, Column],
    aliases: Mapping[Key, Key],
    formulas: Mapping[Key, _Formula],
    visit: Visit,
    height: int,
    values: Mapping[Key, Any],
) -> Any:
    @cache
    def stored(key: Key) -> pl.Series:
        return partitions.conformed(likes[key], values[key])

    def read(key: Key) -> pl.Series:
        return formulas[key].compute(stored) if key in formulas else stored(aliases.get(key, key))

    return visit(height, read)
