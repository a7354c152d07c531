"""The columns that a view takes, each as numbers or in a few bins that owe nothing to a target."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from binsift import _core
from binsift.analyses.overview.numbers import Finite, Number
from binsift.backends.feed import Columns, Feed
from binsift.backends.registry import open_table
from binsift.binning.byte_matrix import ByteMatrix
from binsift.binning.fitted import IDENTIFIER, FittedColumn
from binsift.binning.fitter import Fitter, requests_for, split_outcomes
from binsift.binning.setup import NO_TARGET, Setup
from binsift.errors import nothing_left
from binsift.fold.driver import Batch, Lane, run_surveys
from binsift.forks import require_engine
from binsift.input import dtypes
from binsift.input.column import Column, attempt
from binsift.input.forms import check_integer
from binsift.input.options import ByFrequency, Options, ViewKeywords, check_names

# So many items fit on a screen.
TOP = 35
# A bin's number is a byte, with room for missing and unseen values.
MAX_LEVELS = 250
MAX_QUANTILES = 100
# By default a column keeps one level for so many rows, so that chance alone gives it an association
# of at most 0.2 with another. It may always keep a few.
_ROWS_A_LEVEL, _FEW_LEVELS = 25, 20
# Pairs of so many columns take about 2 GB.
MAX_PAIRED = 5000

type Idleness = Literal["constant", "identifier", "rare"]


class Binned(NamedTuple):
    """A column in its bins."""

    fitted: FittedColumn
    # How many bins, from the first on, count as values. The missing bin does only if having a value
    # at all is what the column tells.
    values: int

    @classmethod
    def of(cls, fitted: FittedColumn) -> Binned:
        return cls(fitted, len(fitted) if fitted.mapping.size == 1 else fitted.mapping.size)

    @property
    def name(self) -> str:
        return self.fitted.name

    @property
    def bins(self) -> int:
        return len(self.fitted)

    @property
    def rows(self) -> NDArray[np.float64]:
        return np.array(self.fitted.fit.rows, float)

    @property
    def is_pooled(self) -> bool:
        return self.fitted.mapping.other is not None


def as_matrix(
    columns: Sequence[Binned], codes: Sequence[NDArray[np.uint8]], n_rows: int, frequency: Any
) -> ByteMatrix:
    """Return the byte matrix of `columns`, which have these `codes` in `n_rows` fitted rows."""
    bins, value_bins = [c.bins for c in columns], [c.values for c in columns]
    return ByteMatrix(n_rows, codes, bins, value_bins, frequency)


class _Remembered:
    """Converts each column of pandas or PyArrow once, however many passes read it."""

    def __init__(self, columns: Columns) -> None:
        self._column, self._levels = cache(columns.column), cache(columns.levels)

    def column(self, name: str) -> Column:
        return self._column(name)

    def levels(self, name: str) -> Column:
        column = attempt(self._column, name)
        return self._levels(name) if isinstance(column, str) else column


def set_up(data: Any, keywords: Mapping[str, Any], top: object) -> Setup:
    """For a view without a target."""
    require_engine("a view")
    check_names(keywords, ViewKeywords.__annotations__, " for this view")
    check_integer("top", top, 2)
    return Setup.of(open_table(data), NO_TARGET, keywords)


def remembering(feed: Feed) -> Feed:
    """The same feed, for a view that reads all its columns at once, and more than once."""
    return replace(feed, columns=_Remembered(feed.columns))


def level_limit(rows: int) -> int:
    """The default `max_levels`."""
    return min(MAX_LEVELS, max(_FEW_LEVELS, rows // _ROWS_A_LEVEL))


@dataclass(frozen=True, eq=False)
class Overview:
    """The rows of a table, the columns that take part in a view, and why the others do not."""

    fitter: Fitter
    options: Options
    # In the order of the table.
    columns: Sequence[Binned | Number]
    skipped: Mapping[str, str]
    # Those of the skipped columns that are constant or only label rows.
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
        """Numbers are cut into so many `quantiles`, or else stay numbers."""
        if max_levels is not None:
            check_integer("max_levels", max_levels, 2, MAX_LEVELS)
        fitter = Fitter.of(remembering(setup.feed(names)), setup.options, names)
        limit = max_levels or level_limit(fitter.target.n_effective)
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
        """The same, for rows that have been counted. A `wanted` number may well count up."""
        likes = [request.column for request in requests_for(fitter.feed, names, options)[0]]
        # Only unordered levels can be pooled.
        many = {like.name for like in likes if len(like.all_levels or ()) > max_levels}
        options = replace(
            options,
            nominal=[*options.nominal, *many],
            ordinal={name: own for name, own in options.ordinal.items() if name not in many},
            by_frequency=ByFrequency(int(quantiles or 2), max_levels=int(max_levels)),
        )
        numbers = {} if quantiles else _surveyed(fitter, likes, options.n_jobs)
        unsure = [name for name in names if name not in numbers or numbers[name].is_suspect]
        fitted, reasons = split_outcomes(fitter.fit(unsure, options))
        found: dict[str, Binned | Number] = dict(numbers)
        idle = {}
        for each in fitted:
            is_wanted = each.name in wanted and each.kind == "number"
            if is_wanted and each.fit.remark == "identifier":
                continue
            if idleness(each):
                reasons[each.name], idle[each.name] = _idle_reason(each), each
            elif each.name not in numbers or each.mapping.size == 1:
                found[each.name] = Binned.of(each)
        columns = [found[name] for name in names if name not in reasons]
        in_order = {name: reasons[name] for name in names if name in reasons}
        return cls(fitter, options, columns, {**skipped, **in_order}, idle)

    @property
    def rows(self) -> int:
        return self.fitter.target.n_effective

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.columns]

    @property
    def binned(self) -> list[Binned]:
        return [each for each in self.columns if isinstance(each, Binned)]

    @property
    def numbers(self) -> list[Number]:
        return [each for each in self.columns if isinstance(each, Number)]

    def require(self, fewest: int, view: str) -> Overview:
        """Refuse fewer columns."""
        if len(self.columns) < fewest:
            needed = "a column that varies" if fewest == 1 else "two columns that vary"
            raise nothing_left(f"{view} needs {needed}", self.skipped)
        return self


def _surveyed(fitter: Fitter, likes: Sequence[Column], threads: int) -> dict[str, Number]:
    batches = fitter.encoded.rows.map(lambda sample: Batch(sample.part, sample.export()))
    options = Options()

    def surveys(some: Sequence[Column]) -> Iterator[tuple[Column, _core.Survey]]:
        plans = (_core.Plan.survey(dtypes.domain(like.dtype), 1) for like in some)
        lanes = [Lane(plan, like, options=options) for plan, like in zip(plans, some, strict=True)]
        return zip(some, run_surveys(lanes, batches, threads), strict=True)

    rows, numbers = fitter.target.n_effective, [like for like in likes if like.kind == "number"]
    found = {like.name: Number(like, own, rows) for like, own in surveys(numbers)}
    endless = [
        Finite(n, own.like.series, "number") for n, own in found.items() if own.has_infinities
    ]
    return found | {e.name: replace(found[e.name], finite=own) for e, own in surveys(endless)}


def idleness(fitted: FittedColumn) -> Idleness | None:
    """Why a column can tell nothing about another."""
    remark = fitted.fit.remark
    if remark in ("identifier", "all_rare"):
        return "identifier" if fitted.is_identifier else "rare"
    return "constant" if remark or fitted.occupied < 2 else None


def _idle_reason(fitted: FittedColumn) -> str:
    if idleness(fitted) != "identifier":
        return fitted.note or "constant: it has a single value"
    way_in = " (as floats, it would take part)" * (fitted.kind == "number")
    way_in = f"; {fitted.numerals.note}" if fitted.numerals else way_in
    return f"{IDENTIFIER}: nearly every row has a value of its own{way_in}"
