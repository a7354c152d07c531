"""The protocol behind which every kind of table stands. No other package asks which kind it is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Protocol, Self

import polars as pl

from binsift.backends.date_parts import with_parts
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
    """Turns a table into another, in whichever of three ways suits its back end."""

    def of_frame(self, data: Any, schema: Schema) -> Any:
        """Transform a frame or an array in memory."""

    def of_query(self, frame: pl.LazyFrame) -> pl.LazyFrame:
        """Return the query that transforms `frame`."""

    def for_partitions(self, empty: Table, is_typed: Callable[[str], bool]) -> Self:
        """Return a copy that workers can run on each partition.

        `empty` has the table's columns without rows. Only those that are `is_typed` are sure to
        have the same type in every partition.
        """


@dataclass(eq=False)
class Backend(ABC):
    """The user's table, opened. Nothing is read until it is needed.

    A back end must define `accepts`, `labels_of`, `_dtypes`, `_feed` and `transformed`. The other
    methods have defaults that are correct for any table.

    Attributes:
        data: The table as `libraries.opened` gave it.
        schema: The names of its columns.
        progress: Whether passes show a bar.
        hints: What is known beforehand of columns that a file holds as text.
        fitted_habits: How the text file that bins were fitted on spelled its values.
    """

    data: Any
    schema: Schema
    progress: Progress = field(default_factory=lambda: Progress(show=False))
    hints: Mapping[str, Hint] = field(default_factory=dict)
    fitted_habits: Mapping[str, Any] = field(default_factory=dict)

    # Whether all rows are at hand, so that a pass costs no reading.
    is_in_memory: ClassVar[bool] = False
    # Whether `hints` and `fitted_habits` have any effect, and so are worth working out.
    takes_hints: ClassVar[bool] = False

    @staticmethod
    @abstractmethod
    def accepts(data: object) -> bool:
        """Return whether `data` is a table of this back end's kind."""

    @staticmethod
    @abstractmethod
    def labels_of(data: Any) -> list[Any]:
        """Return the table's own labels for its columns, which need not be strings."""

    @abstractmethod
    def _dtypes(self) -> Iterable[pl.DataType]:
        """Return the type of each column, in order."""

    @abstractmethod
    def _feed(self, names: Sequence[str], sources: Mapping[str, Source], threads: int) -> Feed:
        """Open passes over the table's own columns `names`, and over the source of each role."""

    @abstractmethod
    def transformed(self, transform: Transform) -> Any:
        """Return the transformed table, which is lazy if this one is."""

    @classmethod
    def open(cls, data: Any, names: Iterable[object] | None = None) -> Self:
        """Open `data`. Any `names` stand in for its own labels, by position."""
        return cls(data, Schema(cls.labels_of(data) if names is None else names))

    def whole(self) -> Any:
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
    def habits(self) -> dict[str, Any]:
        """How a text file spells the values that have been read, for reading another alike."""
        return {}

    def readable(self, names: Sequence[str]) -> Sequence[str]:
        """Return `names` without the columns whose type cannot be settled."""
        return names

    def fractional(self) -> set[str]:
        """Return the columns whose first rows show fractions, if those rows are cheap to get."""
        return set()

    def for_many_calls(self, names: Sequence[str], most_rows: int) -> Any:
        """Return the table for several analyses of `names`: in memory, up to `most_rows` rows."""
        return self.data

    @property
    def has_native_rows(self) -> bool:
        """Whether `native_rows` can do without its `sample`."""
        return False

    def native_rows(self, names: Sequence[str], positions: Indices, sample: pl.DataFrame) -> Any:
        """Return some rows of the columns `names`, in the library and types that a model knows.

        `positions` are their places in a table in memory, and `sample` has them as Polars columns.
        """
        return sample

    @cached_property
    def types(self) -> dict[str, pl.DataType]:
        """Each column's type. A pandas or PyArrow column that cannot be analysed is Object."""
        return dict(zip(self.schema.names, self._dtypes(), strict=True))

    def feed(self, names: Sequence[str], sources: Mapping[str, Source], threads: int) -> Feed:
        """Open passes over `names`, which may be parts of dates, and the source of each role."""
        parts = self.schema.parts
        return with_parts(self._feed(source_columns(names, parts), sources, threads), parts)

    def named(self, option: str, given: Any) -> list[str] | None:
        """The columns that names and Polars selectors stand for. All names must be columns."""
        names: list[str] = []
        for each in forms.listed(given):
            if not isinstance(each, pl.Expr):
                names.append(str(each))
            elif each.meta.is_column():
                names += each.meta.root_names()
            else:
                names += self._selected(option, each)
        self.schema.require(names, option)
        return None if given is None else list(dict.fromkeys(names))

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
    """The type that a selector is to see in a pandas or PyArrow column."""
    if isinstance(column, str):
        return pl.Object()
    is_categorical = column.order is not None or (
        column.kind == "nominal" and column.dtype != pl.String
    )
    return pl.Categorical() if is_categorical else column.dtype
