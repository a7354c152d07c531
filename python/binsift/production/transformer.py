"""What binners and scorecards share: applying their bins, here or elsewhere."""

import os
import pickle
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from operator import getitem
from typing import Any, Literal, Self, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift import atomic
from binsift import io as files
from binsift.backends.base import Dataset
from binsift.backends.dask import partitions
from binsift.backends.date_parts import Derived
from binsift.backends.feed import Part
from binsift.backends.libraries import is_narwhals
from binsift.backends.table import Table
from binsift.binning.bins import Bins, Output
from binsift.errors import DataError, SavedFileError
from binsift.input import forms
from binsift.input.options import Names, Task
from binsift.input.schema import Schema, is_dask
from binsift.io.text.inference import Hint
from binsift.mapping import assign, expression, unseen
from binsift.mapping import bin_mapping as rule
from binsift.mapping.bin_mapping import Rule
from binsift.production import frames, saved
from binsift.production.export import sql
from binsift.production.frames import Container, Made
from binsift.production.model import Model

type Unseen = Literal["neutral", "error", "allow"]
# A smaller frame may well hold nothing but a new level.
MANY_ROWS = 1000


class Transformer(ABC):
    """Fitted bins, and a value to put out for each."""

    unseen: Unseen
    n_jobs: int | None
    # The name of a last column that adds up the others, if there is one.
    _total: str | None = None

    @property
    @abstractmethod
    def _model(self) -> Model: ...

    @abstractmethod
    def _outputs(self) -> list[Output]: ...

    @abstractmethod
    def _details(self) -> dict[str, Any]:
        """What is saved besides the model."""

    @classmethod
    @abstractmethod
    def _restore(cls, model: Model, details: Mapping[str, Any]) -> Self: ...

    @property
    def task_(self) -> Task | None:
        """Either "classification" or "regression"; None without a target."""
        return self._model.task

    @property
    def event_(self) -> Any:
        """Of two classes, the one whose rate is reported; otherwise None."""
        return self._model.event

    def _container(self) -> Container:
        return "default"

    def transform(self, X: Any) -> Any:
        """The same kind of frame, with each fitted column replaced and the others passed through.

        A pandas index is kept. A LazyFrame or a Dask frame stays lazy; a path, a DuckDB relation
        or a PyArrow Dataset gives a LazyFrame, and an Arrow stream gives a table. Fitted columns
        that were not selected are dropped. `X` itself is never changed.
        """
        return self._in_kind_of(X, self._transform(self._open(X)))

    def _in_kind_of(self, X: Any, result: Any) -> Any:
        """Return `result`, as a narwhals frame if `X` is one and no other kind was asked for."""
        if not (is_narwhals(X) and self._container() == "default"):
            return result
        import narwhals

        return narwhals.from_native(result)

    def _transform(self, schema: Schema) -> Any:
        data = self._typed(schema) if files.is_path(schema.data) else schema.data
        if is_dask(data):
            return self._transform_dask(data, schema)
        if isinstance(data, pl.LazyFrame):
            return self._transform_lazy(data)
        return self._apply(data, schema, forms.threads(self.n_jobs), self._container())

    def _transform_lazy(self, frame: pl.LazyFrame, keys: Collection[str] = ()) -> pl.LazyFrame:
        """The `keys` stay as they are, though they were fitted."""
        types, replaced = frame.collect_schema(), self._replaced(self._outputs())
        made = {each.meta.output_name(): each for each in self.exprs(types)}
        made |= {name: expression.column(name) for name in keys}
        names = frames.arranged(types.names(), replaced | {key: [key] for key in keys}, self._total)
        return frame.select(made.get(name, expression.column(name)) for name in names)

    def _typed(self, schema: Schema, others: Hint = "passed") -> pl.LazyFrame:
        """A file, with the fitted columns read as they were in fitting."""
        return frames.renamed(self._dataset(schema, others).lazy(schema.names), schema.names)

    def _transform_dask(self, data: Any, schema: Schema) -> Any:
        from dask.dataframe.utils import make_meta

        empty = Table.open(meta := make_meta(data), schema)
        for name, each in self._rules().items():
            if each.part or each.is_empty:
                continue
            whole = partial(getitem, data, meta.columns[schema.positions[name]])
            if not partitions.is_vague(empty.own(name), whole):
                each.reads(name, assign.column(empty, name, each).dtype)
        # A copy leaves later changes of options, and any weights among them, out of the graph.
        own = self._restore(self._model, self._details())
        # One partition may well hold nothing but a new level.
        own.unseen = "error" if self._refuses() else "allow"
        apply = partial(
            own._apply, schema=Schema(None, schema.names), threads=1, container="default"
        )
        return data.map_partitions(apply, meta=apply(meta))

    def _apply(
        self,
        data: Any,
        schema: Schema,
        threads: int,
        container: Container,
        cross_fitted: Mapping[str, NDArray[np.float64]] | None = None,
    ) -> Any:
        """`transform` for a frame in memory. Any `cross_fitted` values replace an output's own."""
        outputs, table = self._outputs(), Table.open(data, schema)
        names = frames.arranged(schema.names, self._replaced(outputs), self._total)
        columns = Derived(table, rule.parts(rules := self._rules()))
        readers = {
            n: assign.reader(assign.column(columns, n, own), own) for n, own in rules.items()
        }
        block = np.empty((len(outputs), table.height), storage := _storage(outputs))
        # In the order of the output, so that an array needs no second copy.
        places = {name: place for place, name in enumerate(names)}
        rows = dict(
            zip(sorted((o.name for o in outputs), key=places.__getitem__), block, strict=True)
        )
        jobs = [(readers[o.bins.feature], o.coded(storage), rows[o.name]) for o in outputs]
        for output, strays in zip(outputs, assign.assign(jobs, threads), strict=True):
            self._guard(output.bins, readers[output.bins.feature], strays)
        for name, values in (cross_fitted or {}).items():
            np.copyto(rows[name], values, where=~np.isnan(values))
        new = [Made(o.name, rows[o.name], o.labels) for o in outputs]
        if self._total is not None:
            new.append(Made(self._total, sum((each.values for each in new[1:]), new[0].values + 0)))
        return frames.rebuild(data, table, names, new, container)

    def check(self, data: Any) -> pl.DataFrame:
        """How much of each selected column of `data` was not met in fitting.

        A row a column: `feature`, `unseen_share` (of all rows: unseen levels, and missing values if
        there were none in fitting), `missing_share`, and up to five `examples` of unseen levels.
        """
        rules, threads = self._rules(), forms.threads(self.n_jobs)
        feed = self._dataset(self._open(data)).feed(list(rules), {}, threads)
        likes = [assign.column(feed.columns, name, own) for name, own in rules.items()]

        def step(part: Part) -> dict[str, assign.Strays]:
            readers = (assign.reader(part.column(like), rules[like.name]) for like in likes)
            return {each.column.name: unseen.inspect(each, part.threads)[1] for each in readers}

        found, rows = feed.parts.reduce(step, list(rules)) or {}, []
        assign.require_read(feed)
        for feature in rules:
            strays = found.get(feature, assign.Strays(1, 0, 0))
            new = strays.unseen + (0 if self._model.bins[feature]._met_missing else strays.missing)
            shares = (new / strays.rows, strays.missing / strays.rows)
            rows.append((feature, *shares, list(strays.examples)))
        types = {
            "feature": str,
            "unseen_share": float,
            "missing_share": float,
            "examples": list[str],
        }
        return pl.DataFrame(rows, types, orient="row")

    def _guard(self, bins: Bins, source: assign.Reader, strays: assign.Strays) -> None:
        rows, refuse = strays.rows, self._refuses()
        if refuse and strays.missing and not bins._met_missing:
            raise DataError(
                f"column {bins.feature!r} is missing in {strays.missing:,} of {rows:,} rows, but "
                "never was in fitting, and unseen='error'"
            )
        # A month that was not met in fitting is no change of spelling.
        is_guarded = self.unseen == "neutral" and rows >= MANY_ROWS and not source.rule.part
        if (refuse and strays.unseen) or (is_guarded and unseen.is_respelled(source.rule, strays)):
            way_out = (
                "unseen='error' refuses them" if refuse else "if they are right, set unseen='allow'"
            )
            raise unseen.refusal(bins.feature, source.rule, unseen.inspect(source, 1)[1], way_out)

    def exprs(self, schema: Mapping[str, pl.DataType] | None = None) -> list[pl.Expr]:
        """A plain Polars expression for each output column, for `select` or `with_columns`.

        They suit any column of a type like the fitted one. Given the frame's `schema`, they suit
        every type that `transform` takes, and a wrong one is refused at once.
        """
        refuse, types = self._refuses(), schema or {}
        exprs = [
            output.expr(types.get(output.bins._rule.source(output.bins.feature)), refuse=refuse)
            for output in self._outputs()
        ]
        if self._total is not None:
            exprs.append(sum(exprs[1:], exprs[0]).alias(self._total))
        return exprs

    def to_sql(
        self, table: str | Sequence[str], dialect: str = "duckdb", *, keep: Names = ()
    ) -> str:
        """A whole SELECT that computes the output columns from `table`.

        Args:
            table: A name, such as "loans" or "risk.loans", or a list of its parts.
            dialect: "duckdb", "sqlite", "postgres", "mysql" (also for MariaDB), "clickhouse" or
                "spark", which were run against `transform`; or "snowflake", "bigquery", "tsql"
                (SQL Server), "oracle" or "trino", which were not run. Any other is refused, as
                is a type, name or value that the engine cannot hold.
            keep: Columns to pass through, such as a key.

        With `unseen="error"`, an unseen value gives NULL.
        """
        kept = forms.column_names("keep", keep) or []
        return sql.select(
            table, dialect, kept, self._outputs(), self._total, refuse=self._refuses()
        )

    def to_json(self) -> str:
        """The bins and the options as JSON, exactly. Later releases will load it."""
        return saved.dumps(self._kind(), self._model, self._details())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `to_json()` to `path`. An old file there is replaced whole or not at all."""
        atomic.write_text(path, self.to_json())

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """The inverse of `to_json`."""
        kind, model, details = saved.loads(text)
        if kind != cls._kind():
            raise SavedFileError(f"this is a saved {kind}, not a {cls._kind()}; use binsift.load")
        return cls._load(model, details)

    @classmethod
    def _load(cls, model: Model, details: Mapping[str, Any]) -> Self:
        with saved.damage():
            restored = cls._restore(model, details)
            restored._outputs()
        return restored

    @classmethod
    def _kind(cls) -> str:
        """The name of binsift's own class, even for a user's subclass."""
        return next(c.__name__ for c in cls.__mro__ if c.__module__.startswith("binsift."))

    def __dask_tokenize__(self) -> object:
        # Dask would go by the options alone, and take binners with other bins for the same.
        return type(self).__qualname__, pickle.dumps(vars(self))

    def _refuses(self) -> bool:
        forms.check_choice("unseen", self.unseen, get_args(Unseen.__value__))
        return self.unseen == "error"

    def _replaced(self, outputs: Sequence[Output]) -> dict[str, list[str]]:
        """The names of the output columns that take the place of each fitted one."""
        model = self._model
        own: dict[str, list[str]] = {name: [] for name in model.bins}
        for output in outputs:
            own[output.bins.feature].append(output.name)
        # A date stays if only its parts were fitted.
        return {
            name: [name] * (name not in own) + [new for each in fitted for new in own[each]]
            for name in model.inputs
            if (fitted := model.derived_from(name))
        }

    def _rules(self) -> dict[str, Rule]:
        return {name: self._model.bins[name]._rule for name in self._model.selected}

    def _dataset(self, schema: Schema, others: Hint = "passed") -> Dataset:
        hints: dict[str, Hint] = {}
        if files.is_path(schema.data):
            hints = {**dict.fromkeys(schema.names, others), **rule.hints(self._model.rules)}
        schema = schema.knowing(rule.parts(self._rules()))
        return Dataset(schema, getattr(self, "progress", None), hints, self._model.habits)

    def _open(self, data: Any) -> Schema:
        model, name = self._model, type(self).__name__
        schema = frames.matched(data, model.inputs, model.named, name)
        read = (own.source(feature) for feature, own in self._rules().items())
        schema.require(read, f"a fitted column of the {name}")
        return schema


def _storage(outputs: Sequence[Output]) -> type[np.generic]:
    """The type of array for outputs of one kind. Labels are stored as their numbers."""
    if all(isinstance(output.values[0], float) for output in outputs):
        return np.float64
    are_few_labels = all(output.labels and len(output.labels) < 256 for output in outputs)
    return np.uint8 if are_few_labels else np.uint32
