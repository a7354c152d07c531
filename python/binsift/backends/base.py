"""The protocol behind which every kind of table stands. No other package asks which kind it is.

An analysis opens the user's table as a `Backend`, asks it for a `feed.Feed` of some columns, and
makes passes over that. To add a back end for a partitioned table, as `dask/` does:

1. Subclass `passes.PassRunner`, which calls a function on each partition and merges the results.
2. Subclass `Backend` and define its five abstract methods. `_feed` returns the runner's `feed`.
3. Add the subclass to `registry.BACKENDS`.
4. In `libraries`, see that `opened` returns such a table untouched: it reads anything unknown that
   has `__arrow_c_stream__` into memory. Add the table to `materialized`, which scorecards use.

The table's library is optional: recognise its objects with `optional.is_instance`, and import it
only inside methods.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Protocol, Self

import polars as pl

from binsift.backends.date_parts import with_date_parts
from binsift.backends.feed import Feed
from binsift.backends.table import Table
from binsift.errors import ColumnNotFoundError, UnsupportedTypeError
from binsift.input import forms
from binsift.input.column import Column
from binsift.input.dates import source_columns
from binsift.input.options import Source
from binsift.input.schema import Schema
from binsift.io.text.inference import Hint
from binsift.ndarrays import Indices
from binsift.progress import Progress


class Transform(Protocol):
    """The work of an estimator's `transform`. A back end calls the methods that suit it."""

    def of_frame(self, data: Any, schema: Schema) -> Any:
        """Transform a Polars, pandas or PyArrow table, or an array, that is in memory."""

    def of_query(self, frame: pl.LazyFrame) -> pl.LazyFrame:
        """Return the query that transforms `frame`."""

    def for_partitions(self, empty: Table, is_typed: Callable[[str], bool]) -> Self:
        """Return a copy whose `of_frame` workers can run, giving a frame of the partition's kind.

        `empty` has the table's columns without rows. A column for which `is_typed` holds has that
        type in every partition, and is refused at once if it does not suit its fitted bins.
        """


@dataclass(eq=False)
class Backend(ABC):
    """The user's table, opened. Nothing is read until it is needed.

    A subclass must define `accepts`, `labels_of`, `_dtypes`, `_feed` and `transformed`. The other
    methods have defaults that are correct for any table. Callers copy a back end with
    `dataclasses.replace`, so any other attribute must be a cache that can be lost.

    Attributes:
        data: The table as `libraries.opened` gave it.
        schema: The names of its columns. They may differ from the table's labels, so find a
            column by `schema.positions[name]`.
        progress: Whether passes show a bar.
        hints: What is known beforehand of columns that a file holds as text.
        fitted_read_options: How the text file that bins were fitted on spelled its values.
    """

    data: Any
    schema: Schema
    progress: Progress = field(default_factory=lambda: Progress(show=False))
    hints: Mapping[str, Hint] = field(default_factory=dict)
    fitted_read_options: Mapping[str, Any] = field(default_factory=dict)

    # Whether all rows are at hand, so that a pass costs no reading.
    is_in_memory: ClassVar[bool] = False
    # Whether the last two attributes above have any effect, and so are worth working out.
    takes_hints: ClassVar[bool] = False

    @staticmethod
    @abstractmethod
    def accepts(data: object) -> bool:
        """Return whether `data` is a table of this back end's kind, without importing a library."""

    @staticmethod
    @abstractmethod
    def labels_of(data: Any) -> list[Any]:
        """Return the table's labels for its columns, in order. They need not be strings."""

    @abstractmethod
    def _dtypes(self) -> Iterable[pl.DataType]:
        """Return the Polars type of each column, in order, for selectors and parts of dates."""

    @abstractmethod
    def _feed(self, names: Sequence[str], sources: Mapping[str, Source], threads: int) -> Feed:
        """Return a feed of some columns and roles. One call of an analysis may open several.

        Args:
            names: The columns that passes may read. They exist, and none is a part of a date. One
                that cannot be analysed is no error here: the feed says why when it is asked for.
            sources: For each role, such as "target", "weights" or "by[0]", what the user gave: a
                column's name (`schema.is_name` tells), a Polars expression (`Schema.inputs` lists
                its columns), or a value for each row. Raise UnsupportedTypeError for a form that
                cannot be matched to the rows.
            threads: The threads that the user allows on this machine.
        """

    @abstractmethod
    def transformed(self, transform: Transform) -> Any:
        """Return the table with `transform` applied: of the same library, and lazy if it is."""

    @classmethod
    def open(cls, data: Any, names: Iterable[object] | None = None) -> Self:
        """Return a back end for `data`. Any `names` replace its labels, by position."""
        return cls(data, Schema(cls.labels_of(data) if names is None else names))

    def as_frame(self) -> Any:
        """Return the table as a frame, lazy or not, with every column typed and named."""
        return self.data

    def matched_to(self, fitted_names: Sequence[str]) -> Self:
        """Return the table with any names restored that saving it has changed since fitting."""
        return self

    @property
    def is_text(self) -> bool:
        """Whether the table is a text file, whose columns have no stored types."""
        return False

    @property
    def read_options(self) -> dict[str, Any]:
        """How a text file spells the values read so far, so that another can be read alike."""
        return {}

    def readable_columns(self, names: Sequence[str]) -> Sequence[str]:
        """Return `names` without the columns whose type cannot be settled."""
        return names

    def fractional_columns(self) -> set[str]:
        """Return the columns whose first rows show fractions, if those rows are cheap to get."""
        return set()

    def for_many_calls(self, names: Sequence[str], max_rows: int) -> Any:
        """Return the table for several analyses of `names`, in memory if it has few enough rows."""
        return self.data

    @property
    def has_native_rows(self) -> bool:
        """Whether `native_rows` takes its rows from the table, and so ignores its `sample`."""
        return False

    def native_rows(self, names: Sequence[str], positions: Indices, sample: pl.DataFrame) -> Any:
        """Return sampled rows of the columns `names`, in the library and types that a model knows.

        `positions` are the rows' numbers, if the table is in memory. `sample` is the same rows as
        a Polars frame.
        """
        return sample

    @cached_property
    def types(self) -> dict[str, pl.DataType]:
        """Each column's type. A pandas or PyArrow column that cannot be analysed is Object."""
        return dict(zip(self.schema.names, self._dtypes(), strict=True))

    def feed(self, names: Sequence[str], sources: Mapping[str, Source], threads: int) -> Feed:
        """Return a feed as `_feed` does, except that `names` may also be parts of dates."""
        parts = self.schema.date_parts
        return with_date_parts(self._feed(source_columns(names, parts), sources, threads), parts)

    def select_names(self, option: str, selection: Any) -> list[str] | None:
        """Return the columns that an `option`'s names and Polars selectors pick; None for None."""
        names: list[str] = []
        for item in forms.as_list(selection):
            if not isinstance(item, pl.Expr):
                names.append(str(item))
            elif item.meta.is_column():
                names += item.meta.root_names()
            else:
                names += self._selected(option, item)
        self.schema.require(names, option)
        return None if selection is None else list(dict.fromkeys(names))

    def _selected(self, option: str, selector: pl.Expr) -> list[str]:
        if not selector.meta.is_column_selection():
            raise UnsupportedTypeError(
                f"{option} takes names and selectors, not {selector}; add that as a column first"
            )
        try:
            return pl.LazyFrame(schema=self.types).select(selector).collect_schema().names()
        except pl.exceptions.ColumnNotFoundError as error:
            raise ColumnNotFoundError(f"in {option}, {str(error).splitlines()[0]}") from None


def selector_dtype(column: Column | str) -> pl.DataType:
    """Return the type that selectors see in a converted column; Object, if it was refused."""
    if isinstance(column, str):
        return pl.Object()
    is_unordered = column.kind == "nominal" and column.dtype != pl.String
    return pl.Categorical() if is_unordered or column.order is not None else column.dtype
