"""What binners and scorecards share: applying their bins, here or elsewhere."""

import os
import pickle
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Self, get_args

import polars as pl

from binsift import atomic
from binsift.backends.base import Backend
from binsift.backends.feed import Part
from binsift.backends.libraries import is_narwhals
from binsift.binning.bins import Output, met_missing
from binsift.errors import SavedFileError
from binsift.input import forms
from binsift.input.options import Names, Task
from binsift.io.text.inference import Hint
from binsift.mapping import assign, unseen
from binsift.mapping.bin_mapping import date_parts_of, text_hints
from binsift.production import frames, saved
from binsift.production.export import sql
from binsift.production.fitted_table import Model
from binsift.production.frames import Container
from binsift.production.transform_plan import Application, Unseen
from binsift.progress import Progress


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
        return self._in_kind_of(X, self._open(X).transformed(self._application()))

    def _application(self) -> Application:
        self._refuses()
        outputs, container = self._outputs(), self._container()
        return Application(self._model, outputs, self._total, self.unseen, self.n_jobs, container)

    def _in_kind_of(self, X: Any, result: Any) -> Any:
        """Return `result`, as a narwhals frame if `X` is one and no other kind was asked for."""
        if not (is_narwhals(X) and self._container() == "default"):
            return result
        import narwhals

        return narwhals.from_native(result)

    def check(self, data: Any) -> pl.DataFrame:
        """How much of each selected column of `data` was not met in fitting.

        A row a column: `feature`, `unseen_share` (of all rows: unseen levels, and missing values if
        there were none in fitting), `missing_share`, and up to five `examples` of unseen levels.
        """
        mappings, threads = self._model.selected_mappings, forms.thread_count(self.n_jobs)
        feed = self._open(data).feed(list(mappings), {}, threads)
        likes = [assign.template(feed.columns, name, own) for name, own in mappings.items()]

        def step(part: Part) -> dict[str, assign.Unassigned]:
            readers = (assign.bind(part.column(like), mappings[like.name]) for like in likes)
            return {each.column.name: unseen.inspect(each, part.threads)[1] for each in readers}

        found, rows = feed.parts.reduce(step, list(mappings)) or {}, []
        assign.require_read(feed)
        for feature in mappings:
            unassigned = found.get(feature, assign.Unassigned(1, 0, 0))
            new = unassigned.unseen + (
                0 if met_missing(self._model.bins[feature]) else unassigned.missing
            )
            shares = (new / unassigned.rows, unassigned.missing / unassigned.rows)
            rows.append((feature, *shares, list(unassigned.examples)))
        types = {
            "feature": str,
            "unseen_share": float,
            "missing_share": float,
            "examples": list[str],
        }
        return pl.DataFrame(rows, types, orient="row")

    def exprs(self, schema: Mapping[str, pl.DataType] | None = None) -> list[pl.Expr]:
        """A plain Polars expression for each output column, for `select` or `with_columns`.

        They suit any column of a type like the fitted one. Given the frame's `schema`, they suit
        every type that `transform` takes, and a wrong one is refused at once.
        """
        return self._application().exprs(schema or {})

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

    def _open(self, data: Any, others: Hint = "passed") -> Backend:
        """Open `data`, and read the fitted columns of a file as in fitting, the rest as `others`."""
        model, owner = self._model, type(self).__name__
        backend, mappings = (
            frames.matched(data, model.inputs, model.named, owner),
            model.selected_mappings,
        )
        sources = (mapping.source(feature) for feature, mapping in mappings.items())
        backend.schema.require(sources, f"a fitted column of the {owner}")
        backend.schema = backend.schema.with_date_parts(date_parts_of(mappings))
        backend.progress = Progress(getattr(self, "progress", None))
        if backend.takes_hints:
            backend.hints = dict.fromkeys(backend.schema.names, others) | text_hints(model.mappings)
            backend.fitted_read_options = model.read_options
        return backend
