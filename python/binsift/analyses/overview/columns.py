"""The columns that a view takes, each as numbers or in a few bins that owe nothing to a target."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from binsift.analyses.overview.numbers import Number, survey_numbers
from binsift.backends.feed import Columns, Feed
from binsift.backends.registry import open_table
from binsift.binning.byte_matrix import ByteMatrix
from binsift.binning.fitted import IDENTIFIER, FittedColumn
from binsift.binning.fitter import Fitter, requests_for, split_outcomes
from binsift.binning.setup import NO_TARGET, Setup
from binsift.errors import nothing_left
from binsift.forks import require_engine
from binsift.input.column import Column, attempt
from binsift.input.forms import check_integer
from binsift.input.options import ByFrequency, Options, ViewKeywords, check_names

# The default of `top=`: about as many rows as fit on a screen.
TOP = 35
# A bin's number is a byte, with room for missing and unseen values.
MAX_LEVELS = 250
MAX_QUANTILES = 100
# By default a column keeps one level for this many rows, so that chance alone gives it an
# association of at most 0.2 with another.
_ROWS_PER_LEVEL = 25
_MIN_LEVEL_LIMIT = 20

# Why a column can tell nothing about another: "rare" means that all its levels are.
type Idleness = Literal["constant", "identifier", "rare"]


class Binned(NamedTuple):
    """A column that a view reads by its bins."""

    fitted: FittedColumn

    @property
    def name(self) -> str:
        """The column's name."""
        return self.fitted.name

    @property
    def bins(self) -> int:
        """The number of bins, the special and missing ones included."""
        return len(self.fitted)

    @property
    def values(self) -> int:
        """The number of bins, from the first on, that count as values.

        The missing bin counts only if having a value at all is what the column tells.
        """
        return self.bins if self.fitted.mapping.size == 1 else self.fitted.mapping.size

    @property
    def rows(self) -> NDArray[np.float64]:
        """The rows in each bin."""
        return np.array(self.fitted.fit.rows, float)

    @property
    def is_pooled(self) -> bool:
        """Whether one bin holds all the rare levels."""
        return self.fitted.mapping.other is not None


def byte_matrix_of(
    columns: Sequence[Binned], codes: Sequence[NDArray[np.uint8]], n_rows: int, frequency: Any
) -> ByteMatrix:
    """Return the byte matrix of `columns`, which have these `codes` in `n_rows` fitted rows."""
    bins, value_bins = [c.bins for c in columns], [c.values for c in columns]
    return ByteMatrix(n_rows, codes, bins, value_bins, frequency)


class _CachedColumns:
    """Columns of pandas or PyArrow that are converted once, however many passes read them."""

    def __init__(self, columns: Columns) -> None:
        self._column, self._levels = cache(columns.column), cache(columns.levels)

    def column(self, name: str) -> Column:
        return self._column(name)

    def levels(self, name: str) -> Column:
        column = attempt(self._column, name)
        return self._levels(name) if isinstance(column, str) else column


def open_view(data: Any, keywords: Mapping[str, Any], top: object) -> Setup:
    """Check the arguments that all views without a target take, and open their table."""
    require_engine("a view")
    check_names(keywords, ViewKeywords.__annotations__, " for this view")
    check_integer("top", top, 2)
    return Setup.of(open_table(data), NO_TARGET, keywords)


def with_cached_columns(feed: Feed) -> Feed:
    """Return a copy of `feed` that converts each column once, for a view that rereads them all."""
    return replace(feed, columns=_CachedColumns(feed.columns))


def default_max_levels(rows: int) -> int:
    """Return the default of `max_levels=` for a table of this many `rows`."""
    return min(MAX_LEVELS, max(_MIN_LEVEL_LIMIT, rows // _ROWS_PER_LEVEL))


@dataclass(frozen=True, eq=False)
class Overview:
    """The rows of a table, the columns that take part in a view, and why the others do not.

    Attributes:
        fitter: The table's rows, open for more passes.
        options: The options that the columns were binned with.
        columns: The columns that take part, in the order of the table.
        skipped: The reason why each other column does not.
        idle: The skipped columns that have an `idleness`, such as constants and identifiers.
    """

    fitter: Fitter
    options: Options
    columns: Sequence[Binned | Number]
    skipped: Mapping[str, str]
    idle: Mapping[str, FittedColumn]

    @classmethod
    def of(
        cls,
        setup: Setup,
        names: Sequence[str],
        skipped: Mapping[str, str],
        quantiles: int | None = None,
        max_levels: int | None = None,
    ) -> Overview:
        """Count the rows of a table without a target, and `fit` its columns `names`."""
        if max_levels is not None:
            check_integer("max_levels", max_levels, 2, MAX_LEVELS)
        fitter = Fitter.of(with_cached_columns(setup.feed(names)), setup.options, names)
        limit = max_levels or default_max_levels(fitter.target.n_effective)
        return cls.fit(fitter, setup.options, names, skipped, quantiles, limit)

    @classmethod
    def fit(
        cls,
        fitter: Fitter,
        options: Options,
        names: Sequence[str],
        skipped: Mapping[str, str],
        quantiles: int | None,
        max_levels: int,
        wanted: Container[str] = (),
    ) -> Overview:
        """Bin or survey the columns `names`, beside some that are `skipped` already.

        Numbers are cut into about `quantiles` bins, or for None stay numbers. A number that is
        `wanted` then takes part even if it looks like an identifier.
        """
        templates = [request.column for request in requests_for(fitter.feed, names, options)[0]]
        # Only unordered levels can be pooled.
        to_pool = {t.name for t in templates if len(t.all_levels or ()) > max_levels}
        options = replace(
            options,
            nominal=[*options.nominal, *to_pool],
            ordinal={name: order for name, order in options.ordinal.items() if name not in to_pool},
            by_frequency=ByFrequency(int(quantiles or 2), max_levels=int(max_levels)),
        )
        numbers = {} if quantiles else survey_numbers(fitter, templates, options.n_jobs)
        to_bin = [name for name in names if name not in numbers or numbers[name].may_be_idle]
        fits, reasons = split_outcomes(fitter.fit(to_bin, options))
        by_name: dict[str, Binned | Number] = dict(numbers)
        idle = {}
        for fitted in fits:
            is_wanted = fitted.name in wanted and fitted.kind == "number"
            if is_wanted and fitted.fit.remark == "identifier":
                continue
            if idleness(fitted):
                idle[fitted.name] = fitted
                reasons[fitted.name] = _idle_reason(fitted)
            elif fitted.name not in numbers or fitted.mapping.size == 1:
                by_name[fitted.name] = Binned(fitted)
        columns = [by_name[name] for name in names if name not in reasons]
        reasons = {name: reasons[name] for name in names if name in reasons}
        return cls(fitter, options, columns, {**skipped, **reasons}, idle)

    @property
    def n_rows(self) -> int:
        """The number of rows, counted by their frequency."""
        return self.fitter.target.n_effective

    @property
    def names(self) -> list[str]:
        """The names of the columns that take part."""
        return [column.name for column in self.columns]

    @property
    def binned(self) -> list[Binned]:
        """The columns that are read by their bins."""
        return [column for column in self.columns if isinstance(column, Binned)]

    @property
    def numbers(self) -> list[Number]:
        """The columns that are read as numbers."""
        return [column for column in self.columns if isinstance(column, Number)]

    def require(self, min_columns: Literal[1, 2], view: str) -> Overview:
        """Refuse fewer than `min_columns` columns in the name of a `view`, or else return self."""
        if len(self.columns) < min_columns:
            needed = "a column that varies" if min_columns == 1 else "two columns that vary"
            raise nothing_left(f"{view} needs {needed}", self.skipped)
        return self


def idleness(fitted: FittedColumn) -> Idleness | None:
    """Return why a column can tell nothing about another, or None if it can."""
    remark = fitted.fit.remark
    if remark in ("identifier", "all_rare"):
        return "identifier" if fitted.is_identifier else "rare"
    return "constant" if remark or fitted.n_occupied < 2 else None


def _idle_reason(fitted: FittedColumn) -> str:
    """Return the entry in `skipped` of a column that has an `idleness`."""
    if idleness(fitted) != "identifier":
        return fitted.note or "constant: it has a single value"
    reason = f"{IDENTIFIER}: nearly every row has a value of its own"
    if fitted.numerals:
        return f"{reason}; {fitted.numerals.note}"
    return f"{reason} (as floats, it would take part)" if fitted.kind == "number" else reason
