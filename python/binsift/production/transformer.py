"""What binners and scorecards share: applying their bins, here or elsewhere."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self, get_args

import numpy as np
import polars as pl

from binsift.engine import assign, unseen
from binsift.errors import DataError, SavedFileError
from binsift.input import forms
from binsift.input.options import Names
from binsift.input.table import Schema, Table
from binsift.production import frames, saved, sql
from binsift.production.frames import Container, Made
from binsift.production.model import Model
from binsift.results import expression
from binsift.results.bins import Bins, Output

Unseen = Literal["neutral", "error", "allow"]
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

    def _container(self) -> Container:
        return "default"

    def transform(self, X: Any) -> Any:
        """The same kind of frame, with each fitted column replaced and the others passed through.

        A pandas index is kept. A LazyFrame stays lazy. Fitted columns that were not selected are
        dropped. `X` itself is never changed.
        """
        outputs = self._outputs()
        data, schema = self._open(X)
        names = frames.arranged(schema.names, self._replaced(outputs), self._total)
        if isinstance(data, pl.LazyFrame):
            made = {each.meta.output_name(): each for each in self.exprs(data.collect_schema())}
            return data.select(made.get(name, expression.column(name)) for name in names)

        table, threads = Table.open(data, schema, ()), forms.threads(self.n_jobs)
        readers = self._readers(table)
        block = np.empty((len(outputs), table.height), _storage(outputs))
        # In the order of the output, so that an array needs no second copy.
        places = {name: place for place, name in enumerate(names)}
        rows = dict(
            zip(sorted((o.name for o in outputs), key=places.__getitem__), block, strict=True)
        )
        jobs = [
            (
                readers[output.bins.feature],
                np.array(
                    range(len(output.values)) if output.labels else output.values, block.dtype
                ),
                rows[output.name],
            )
            for output in outputs
        ]
        for output, strays in zip(outputs, assign.assign(jobs, threads), strict=True):
            self._guard(output.bins, readers[output.bins.feature], strays)
        new = [Made(o.name, rows[o.name], o.labels) for o in outputs]
        if self._total is not None:
            new.append(Made(self._total, sum((each.values for each in new[1:]), new[0].values + 0)))
        return frames.rebuild(data, table, names, new, self._container())

    def check(self, data: Any) -> pl.DataFrame:
        """How much of each selected column of `data` was not met in fitting.

        A row a column: `feature`, `unseen_share` (of all rows: unseen levels, and missing values if
        there were none in fitting), `missing_share`, and up to five `examples` of unseen levels.
        """
        frame, schema = self._open(data)
        table = Table.open(frame, schema, self._model.selected)
        threads, height, rows = forms.threads(self.n_jobs), max(1, table.height), []
        for feature, source in self._readers(table).items():
            numbers, strays = assign.numbers(source, threads)
            new = strays.unseen + (0 if self._model.bins[feature]._met_missing else strays.missing)
            examples = unseen.examples(source, numbers) if strays.unseen else []
            rows.append((feature, new / height, strays.missing / height, examples))
        types = {
            "feature": str,
            "unseen_share": float,
            "missing_share": float,
            "examples": list[str],
        }
        return pl.DataFrame(rows, types, orient="row")

    def _guard(self, bins: Bins, source: assign.Reader, strays: assign.Strays) -> None:
        rows, refuse = len(source.column.series), self._refuses()
        if refuse and strays.missing and not bins._met_missing:
            raise DataError(
                f"column {bins.feature!r} is missing in {strays.missing:,} of {rows:,} rows, but "
                "never was in fitting, and unseen='error'"
            )
        if refuse and strays.unseen:
            raise unseen.refusal(source, strays, "unseen='error' refuses them")
        if self.unseen == "neutral" and rows >= MANY_ROWS and unseen.is_respelled(source, strays):
            raise unseen.refusal(source, strays, "if they are right, set unseen='allow'")

    def exprs(self, schema: Mapping[str, pl.DataType] | None = None) -> list[pl.Expr]:
        """A plain Polars expression for each output column, for `select` or `with_columns`.

        They suit any column of a type like the fitted one. Given the frame's `schema`, they suit
        every type that `transform` takes, and a wrong one is refused at once.
        """
        refuse = self._refuses()
        exprs = [
            output.expr(None if schema is None else schema.get(output.bins.feature), refuse=refuse)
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
            dialect: Any that sqlglot knows. "duckdb" and "sqlite" are tested.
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
        saved.write(path, self.to_json())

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

    def _refuses(self) -> bool:
        forms.check_choice("unseen", self.unseen, get_args(Unseen))
        return self.unseen == "error"

    def _replaced(self, outputs: Sequence[Output]) -> dict[str, list[str]]:
        """The names of the output columns that take the place of each fitted one."""
        replaced: dict[str, list[str]] = {name: [] for name in self._model.bins}
        for output in outputs:
            replaced[output.bins.feature].append(output.name)
        return replaced

    def _readers(self, table: Table) -> dict[str, assign.Reader]:
        bins = self._model.bins
        return {name: assign.reader(table, name, bins[name]._rule) for name in self._model.selected}

    def _open(self, data: Any) -> tuple[Any, Schema]:
        model, name = self._model, type(self).__name__
        data, schema = frames.matched(data, model.inputs, model.named, name)
        schema.require(model.selected, f"a fitted column of the {name}")
        return data, schema


def _storage(outputs: Sequence[Output]) -> type[np.generic]:
    """The type of array for outputs of one kind. Labels are stored as their numbers."""
    if all(isinstance(output.values[0], float) for output in outputs):
        return np.float64
    are_few_labels = all(output.labels and len(output.labels) < 256 for output in outputs)
    return np.uint8 if are_few_labels else np.uint32
