"""A row a column."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl
from numpy.typing import NDArray

from binsift.analyses.describe import chart
from binsift.analyses.overview.columns import Idleness
from binsift.analyses.overview.result import View
from binsift.forks import require_engine
from binsift.input import dtypes, forms, labels
from binsift.input.column import Column
from binsift.input.forms import check_integer
from binsift.input.numerals import Numerals
from binsift.plots.axis_range import AxisRange
from binsift.plots.output import draw
from binsift.results.result import absent

QUANTILES = ("min", "q25", "median", "q75", "max")
_COLUMNS: dict[str, Any] = {
    "feature": str,
    "kind": str,
    "missing_share": float,
    "distinct": int,
    "commonest": str,
    "commonest_share": float,
    **dict.fromkeys(QUANTILES, float),
    "note": str,
}


class Described(NamedTuple):
    """What is known of a column. Values are physical ones, or strings."""

    name: str
    kind: str
    dtype: pl.DataType
    # The rows with a value.
    rows: int
    distinct: int
    # The commonest few, each with its rows.
    frequent: Sequence[tuple[Any, int]]
    # For each, the two values around it and the quarters of the way between them.
    quantiles: Sequence[tuple[Any, Any, int]]
    note: str | None
    # Of numbers and times: the stretch to show, the edges of bars, and the rows in each.
    histogram: tuple[AxisRange, NDArray[Any], NDArray[Any]] | None = None
    idleness: Idleness | None = None
    # Of text that is mostly numbers.
    numerals: Numerals | None = None

    @staticmethod
    def kind_of(like: Column) -> str:
        if like.kind == "number":
            return "time" if like.dtype.is_temporal() else "number"
        return "levels" if like.kind == "nominal" else "ordered"

    def numbers(self) -> list[float | None]:
        if self.kind != "number" or not self.quantiles:
            return [None] * len(QUANTILES)
        unit = dtypes.scale(self.dtype)
        return [
            (low if low == high else low / 4 * (4 - rest) + high / 4 * rest) / unit
            for low, high, rest in self.quantiles
        ]

    def times(self) -> list[str]:
        ticks = [low + (high - low) * rest // 4 for low, high, rest in self.quantiles]
        return labels.texts(ticks, self.dtype)

    def row(self, rows: int) -> tuple[Any, ...]:
        commonest: tuple[str | None, float | None] = None, None
        if self.frequent:
            value, count = self.frequent[0]
            value = value + 0.0 if dtypes.domain(self.dtype) in ("float32", "float64") else value
            commonest = labels.texts([value], self.dtype)[0], count / rows
        missing = (rows - self.rows) / rows
        return self.name, self.kind, missing, self.distinct, *commonest, *self.numbers(), self.note


class Description(View):
    """The result of `describe`."""

    _TABLES = ("table", "times", "skipped")

    def __init__(
        self,
        columns: Sequence[Described],
        distinct_rows: Sequence[int],
        rows: int,
        skipped: Mapping[str, str],
        top: int,
    ) -> None:
        """`distinct_rows` go by all columns, and then by those that are no identifiers."""
        super().__init__(rows, skipped, top)
        self._columns, self._distinct_rows = columns, distinct_rows

    @property
    def table(self) -> pl.DataFrame:
        """A row a column, in the order of the data."""
        require_engine("a view")
        rows = [each.row(self._rows) for each in self._columns]
        return pl.DataFrame(rows, _COLUMNS, orient="row").fill_nan(None)

    @property
    def times(self) -> pl.DataFrame:
        """The quantiles of dates, times and durations, as text."""
        own = (each for each in self._columns if each.kind == "time" and each.quantiles)
        rows = [(each.name, *each.times()) for each in own]
        return pl.DataFrame(rows, dict.fromkeys(("feature", *QUANTILES), str), orient="row")

    @property
    def repeated_share(self) -> float:
        """The share of rows that repeat an earlier one in every column."""
        return (self._rows - self._distinct_rows[0]) / self._rows

    @property
    def repeated_but_for_ids(self) -> float:
        """The share of rows that repeat an earlier one in every column but the identifiers."""
        return (self._rows - self._distinct_rows[-1]) / self._rows

    def plot(self, columns: Any = None, ax: Any = None, *, top: int | None = None) -> Any:
        """Draw each column's distribution and missing share. Returns the matplotlib figure."""
        check_integer("top", top := self._top if top is None else top, 1)
        known = {column.name: column for column in self._columns}
        names = forms.column_names("columns", columns) or list(known)[:top]
        for name in (name for name in names if name not in known):
            raise absent(name, known, self._skipped, "was not described")
        shown = [known[name] for name in names]
        return draw(
            chart.of_description(shown, self._rows, len(names) if columns else len(known)), ax
        )

    def _heading(self) -> str:
        return f"Description of {len(self._columns):,} columns"

    def _facts(self) -> dict[str, Any]:
        shares = ("repeated_share", "repeated_but_for_ids")[: len(self._distinct_rows)]
        return {name: getattr(self, name) for name in ("n_rows", *shares)}
