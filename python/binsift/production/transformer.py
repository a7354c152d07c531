"""What binners and scorecards share: applying their bins, exporting them and saving them."""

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
from binsift.mapping.bin_mapping import date_parts_of
from binsift.production import frames, saved
from binsift.production.export import sql
from binsift.production.fitted_table import FittedTable
from binsift.production.frames import Container
from binsift.production.transform_plan import TransformPlan, Unseen
from binsift.progress import Progress

_CHECK = {"feature": str, "unseen_share": float, "missing_share": float, "examples": list[str]}


class Transformer(ABC):
    """Fitted bins, and a value to put out for each bin."""

    unseen: Unseen
    n_jobs: int | None
    # The name of a last column that adds up the others, if there is one.
    _total: str | None = None

    @property
    @abstractmethod
    def _fitted_table(self) -> FittedTable:
        """The result of the fit."""

    @abstractmethod
    def _outputs(self) -> list[Output]:
        """Return the columns to put out, without any total."""

    @abstractmethod
    def _saved_options(self) -> dict[str, Any]:
        """Return what is saved besides the fitted table."""

    @classmethod
    @abstractmethod
    def _restore(cls, fitted: FittedTable, options: Mapping[str, Any]) -> Self:
        """Return the transformer that has this fitted table and these saved `options`."""

    @property
    def task_(self) -> Task | None:
        """The task of the fit: "classification" or "regression", or None without a target.

        Example:
            >>> import binsift as bs
            >>> bs.Binner(columns="age").fit(bs.datasets.loans(2000), "defaulted").task_
            'classification'
        """
        return self._fitted_table.task

    @property
    def event_(self) -> Any:
        """The class whose rate is reported, if the target has two classes; otherwise None.

        Example:
            >>> import binsift as bs
            >>> bs.Binner(columns="age").fit(bs.datasets.loans(2000), "defaulted").event_
            True
        """
        return self._fitted_table.event

    def transform(self, X: Any) -> Any:
        """Replace each fitted column of a table by its bins' values, or by a scorecard's points.

        Args:
            X: A table of any kind that `fit` takes. It is never changed. Its columns match the
                fitted ones by name, or by position if either side is an array.

        Returns:
            The same kind of frame, with any pandas index. Fitted columns that were not selected
            are dropped, and all other columns pass through. A scorecard adds the sum of the points
            as the last column. A LazyFrame or a Dask frame stays lazy; a path, a DuckDB relation
            or a PyArrow Dataset gives a LazyFrame, and an Arrow stream gives a table.

        Raises:
            NotFittedError: `fit` has not been called.
            ColumnNotFoundError: A selected column is absent.
            UnsupportedTypeError: A column is of a type that its bins cannot apply to.
            DataError: The option `unseen` refuses values that were not met in fitting.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000).select("debt_ratio", "defaulted")
            >>> binner = bs.Binner(max_bins=2, output="label").fit(loans, "defaulted")
            >>> binner.transform(loans).head(2).rows()
            [('(-inf, 0.447]', False), ('(-inf, 0.447]', True)]
        """
        return self._rewrapped(self._open(X).transformed(self._plan()), X)

    def check(self, data: Any) -> pl.DataFrame:
        """Measure how much of each selected column of a table was not met in fitting.

        Args:
            data: A table of any kind that `transform` takes.

        Returns:
            A row for each column: `feature`; `unseen_share`, the share of all rows that have an
            unseen level, or a missing value if there was none in fitting; `missing_share`; and up
            to five `examples` of unseen levels.

        Raises:
            ColumnNotFoundError: A selected column is absent.
            UnsupportedTypeError: A column is of a type that its bins cannot apply to.

        Example:
            >>> import binsift as bs
            >>> import polars as pl
            >>> binner = bs.Binner(columns="purpose").fit(bs.datasets.loans(2000), "defaulted")
            >>> binner.check(pl.DataFrame({"purpose": ["car", "home", "boat", None]})).rows()
            [('purpose', 0.5, 0.25, ['boat'])]
        """
        fitted, threads = self._fitted_table, forms.thread_count(self.n_jobs)
        mappings = fitted.selected_mappings
        feed = self._open(data).feed(list(mappings), {}, threads)
        templates = [assign.template(feed.columns, name, mappings[name]) for name in mappings]

        def count(part: Part) -> dict[str, assign.Unassigned]:
            sources = (assign.bind(part.column(t), mappings[t.name]) for t in templates)
            return {bound.column.name: unseen.inspect(bound, part.threads)[1] for bound in sources}

        by_feature = feed.parts.reduce(count, list(mappings)) or {}
        assign.require_read(feed)
        rows = []
        for feature in mappings:
            counts = by_feature.get(feature, assign.Unassigned(1, 0, 0))
            n_unseen = counts.unseen + (0 if met_missing(fitted.bins[feature]) else counts.missing)
            shares = (n_unseen / counts.rows, counts.missing / counts.rows)
            rows.append((feature, *shares, list(counts.examples)))
        return pl.DataFrame(rows, _CHECK, orient="row")

    def exprs(self, schema: Mapping[str, pl.DataType] | None = None) -> list[pl.Expr]:
        """Return plain Polars expressions that compute the output, and need no binsift to run.

        Args:
            schema: The types of the frame's columns. With it, the expressions suit every type that
                `transform` takes. With None they suit types like the fitted ones, but Polars may
                refuse another time zone, or number codes in a Categorical or an Enum.

        Returns:
            An expression for each output column, for `select` or `with_columns`.

        Raises:
            UnsupportedTypeError: `schema` has a type that a column's bins cannot apply to.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> binner = bs.Binner(columns=["debt_ratio", "age"]).fit(loans, "defaulted")
            >>> loans.select(binner.exprs()).columns
            ['debt_ratio', 'age']
        """
        return self._plan().exprs(schema or {})

    def to_sql(
        self, table: str | Sequence[str], dialect: str = "duckdb", *, keep: Names = ()
    ) -> str:
        """Write a SELECT that computes the output columns. It needs the `sql` extra.

        Every name is quoted, so it must match the table's in case. With `unseen="error"`, an
        unseen value gives NULL.

        Args:
            table: A name, such as "loans" or "risk.loans", or a list of its parts.
            dialect: "duckdb", "sqlite", "postgres", "mysql" (also for MariaDB), "clickhouse" or
                "spark", which were run against `transform`; or "snowflake", "bigquery", "tsql"
                (SQL Server), "oracle" or "trino", which were not run.
            keep: Columns to pass through, such as a key.

        Returns:
            The text of the whole statement.

        Raises:
            OptionError: There is no such dialect, or `table` has more than three parts.
            DataError: No column is selected, or the engine cannot hold a name or a value.
            UnsupportedTypeError: The engine lacks a column's type.

        Example:
            >>> import binsift as bs
            >>> binner = bs.Binner(columns="age", bins=[40], output="index")
            >>> print(binner.fit(bs.datasets.loans(2000), "defaulted").to_sql("loans"))
            SELECT
              CASE
                WHEN "loans"."age" IS NULL OR ISNAN(CAST("loans"."age" AS DOUBLE)) THEN 2
                WHEN "loans"."age" <= 40 THEN 0
                ELSE 1
              END AS "age"
            FROM "loans"
        """
        kept, outputs = forms.column_names("keep", keep) or [], self._outputs()
        refuse = self._checked_unseen() == "error"
        return sql.select(table, dialect, kept, outputs, self._total, refuse=refuse)

    def to_json(self) -> str:
        """Write the bins, their statistics and the options as JSON, which later releases will load.

        Weights or a unit that were given as values or as expressions are left out.

        Returns:
            The text, for `from_json`. It holds each bin's counts and levels, rare ones included.

        Raises:
            NotFittedError: `fit` has not been called.
            UnsupportedTypeError: An option has a value that cannot be saved.

        Example:
            >>> import binsift as bs
            >>> import json
            >>> binner = bs.Binner(columns="age").fit(bs.datasets.loans(2000), "defaulted")
            >>> json.loads(binner.to_json())["selected"]
            ['age']
        """
        return saved.dumps(self._class_name(), self._fitted_table, self._saved_options())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `to_json()` to a file, for `binsift.load`.

        Args:
            path: The file. An old one there is replaced whole or not at all.

        Raises:
            NotFittedError: `fit` has not been called.
            OSError: The file cannot be written.

        Example:
            >>> import binsift as bs
            >>> import tempfile
            >>> binner = bs.Binner(columns="age").fit(bs.datasets.loans(2000), "defaulted")
            >>> with tempfile.TemporaryDirectory() as folder:
            ...     binner.save(f"{folder}/bins.json")
            ...     bs.load(f"{folder}/bins.json")
            Binner(columns='age')
        """
        atomic.write_text(path, self.to_json())

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Restore a fitted binner, discretizer or scorecard from its JSON.

        Args:
            text: What `to_json` returned, in this release or an earlier one.

        Returns:
            A fitted object of this class.

        Raises:
            SavedFileError: The text is damaged, holds another class, or is of a newer format.

        Example:
            >>> import binsift as bs
            >>> binner = bs.Binner(columns="age").fit(bs.datasets.loans(2000), "defaulted")
            >>> bs.Binner.from_json(binner.to_json()).bins_ == binner.bins_
            True
        """
        content, expected = saved.loads(text), cls._class_name()
        if content.class_name != expected:
            raise SavedFileError(
                f"this is a saved {content.class_name}, not a {expected}; use binsift.load"
            )
        return cls._load(content)

    @classmethod
    def _load(cls, content: saved.Content) -> Self:
        """Restore a transformer, and refuse one that cannot make its outputs."""
        with saved.errors_as_damage():
            restored = cls._restore(content.fitted, content.options)
            restored._outputs()
        return restored

    @classmethod
    def _class_name(cls) -> str:
        """Return the name of binsift's class, even for a user's subclass of it."""
        return next(c.__name__ for c in cls.__mro__ if c.__module__.startswith("binsift."))

    def __dask_tokenize__(self) -> object:
        # Dask would go by the options alone, and take binners with other bins for the same.
        return type(self).__qualname__, pickle.dumps(vars(self))

    def _container(self) -> Container:
        """Return the kind of frame that `transform` is to give in memory."""
        return "default"

    def _checked_unseen(self) -> Unseen:
        """Return the option `unseen`, which is checked at each use since it can change any time."""
        forms.check_choice("unseen", self.unseen, get_args(Unseen.__value__))
        return self.unseen

    def _plan(self) -> TransformPlan:
        """Return what `transform` is to do under the present options."""
        policy, outputs, fitted = self._checked_unseen(), self._outputs(), self._fitted_table
        return TransformPlan(fitted, outputs, self._total, policy, self.n_jobs, self._container())

    def _rewrapped(self, result: Any, X: Any) -> Any:
        """Return `result`, as a narwhals frame if `X` is one and no other kind was asked for."""
        if not (is_narwhals(X) and self._container() == "default"):
            return result
        import narwhals

        return narwhals.from_native(result)

    def _open(self, data: Any, other_columns: Hint = "passed") -> Backend:
        """Open `data`. A file's fitted columns are read as in fitting, and the rest as hinted."""
        fitted, owner = self._fitted_table, type(self).__name__
        backend = frames.open_matched(data, fitted.inputs, fitted.named, owner)
        mappings = fitted.selected_mappings
        sources = (mapping.source(feature) for feature, mapping in mappings.items())
        backend.schema.require(sources, f"a fitted column of the {owner}")
        backend.schema = backend.schema.with_date_parts(date_parts_of(mappings))
        backend.progress = Progress(getattr(self, "progress", None))
        if backend.takes_hints:
            backend.hints = dict.fromkeys(backend.schema.names, other_columns) | fitted.hints
            backend.fitted_read_options = fitted.read_options
        return backend
