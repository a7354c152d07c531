"""The result of `describe`: a row of figures for each column."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl
from numpy.typing import NDArray

from binsift.analyses.describe import chart
from binsift.analyses.overview.columns import Idleness
from binsift.analyses.overview.result import View
from binsift.forks import require_engine
from binsift.input import dtypes, labels
from binsift.input.forms import check_integer, column_names
from binsift.input.numerals import Numerals
from binsift.ndarrays import Floats
from binsift.plots.axis_range import AxisRange
from binsift.plots.output import draw
from binsift.results.result import not_in_result

_QUARTILES = ("min", "q25", "median", "q75", "max")
_SCHEMA: dict[str, Any] = {
    "feature": str,
    "kind": str,
    "missing_share": float,
    "distinct": int,
    "commonest": str,
    "commonest_share": float,
    **dict.fromkeys(_QUARTILES, float),
    "note": str,
}


class Histogram(NamedTuple):
    """The range of a column that a figure shows, the edges of its bars, and the rows in each."""

    axis_range: AxisRange
    edges: Floats
    counts: NDArray[Any]


class ColumnDescription(NamedTuple):
    """The figures of one column. Its values are strings or physical values."""

    name: str
    # "number", "time", "levels" or "ordered".
    kind: str
    dtype: pl.DataType
    note: str | None
    idleness: Idleness | None = None
    # For text that is mostly numbers, how much of it is.
    numerals: Numerals | None = None
    # The rows with a value.
    rows: int = 0
    distinct: int = 0
    # The few commonest values, each with its rows.
    commonest: Sequence[tuple[Any, int]] = ()
    # Only numbers and times have these two. The quartiles include both ends.
    quartiles: Sequence[float] = ()
    histogram: Histogram | None = None

    def table_row(self, n_rows: int) -> dict[str, Any]:
        """Return the column's row of `Description.table`, without the figures that it lacks."""
        row = {"feature": self.name, "kind": self.kind, "distinct": self.distinct}
        row |= {"missing_share": (n_rows - self.rows) / n_rows, "note": self.note}
        if self.commonest:
            value, count = self.commonest[0]
            # Adding 0 takes the sign off a -0 that ordinal= lists.
            value = value + 0.0 if self.dtype.is_float() else value
            row["commonest"] = labels.texts([value], self.dtype)[0]
            row["commonest_share"] = count / n_rows
        if self.kind == "number":
            scale = dtypes.scale(self.dtype)
            row |= zip(_QUARTILES, (value / scale for value in self.quartiles), strict=False)
        return row


class Description(View):
    """The figures of each column of a table, as `binsift.describe` returns them.

    Example:
        >>> import binsift as bs
        >>> result = bs.describe(bs.datasets.loans(2000))
        >>> result.table.filter(feature="income")["missing_share"].round(2).item()
        0.08
    """

    _TABLES = ("table", "times", "skipped")

    def __init__(
        self,
        columns: Sequence[ColumnDescription],
        distinct_rows: Sequence[int],
        rows: int,
        skipped: Mapping[str, str],
        top: int,
    ) -> None:
        """Keep `distinct_rows`: the count by all columns, then any count without identifiers."""
        super().__init__(rows, skipped, top)
        self._columns, self._distinct_rows = columns, distinct_rows

    @property
    def table(self) -> pl.DataFrame:
        """A row for each column, in the order of the data.

        The columns are `feature`, `kind` ("number", "time", "levels" or "ordered"),
        `missing_share`, `distinct`, `commonest` (as text; in a tie, the least), `commonest_share`,
        `min`, `q25`, `median`, `q75`, `max` (only of numbers) and `note`. A missing value counts
        neither as distinct nor as the commonest.

        Example:
            >>> import binsift as bs
            >>> import polars as pl
            >>> bs.describe(pl.DataFrame({"x": [1.0, 2.0, 2.0, None]})).table.rows()
            [('x', 'number', 0.25, 2, '2', 0.5, 1.0, 1.5, 2.0, 2.0, 2.0, None)]
        """
        require_engine("a view")
        rows = [column.table_row(self._rows) for column in self._columns]
        return pl.DataFrame(rows, _SCHEMA).fill_nan(None)

    @property
    def times(self) -> pl.DataFrame:
        """The quantiles of each column of dates, times or durations, as text.

        Example:
            >>> import binsift as bs
            >>> times = bs.describe(bs.datasets.loans(500)).times
            >>> times.columns, times["feature"].to_list()
            (['feature', 'min', 'q25', 'median', 'q75', 'max'], ['noise_date'])
        """
        columns = (column for column in self._columns if column.kind == "time" and column.rows)
        rows = [(column.name, *labels.texts(column.quartiles, column.dtype)) for column in columns]
        return pl.DataFrame(rows, dict.fromkeys(("feature", *_QUARTILES), str), orient="row")

    @property
    def repeated_share(self) -> float:
        """The share of rows that repeat an earlier one in every column.

        Example:
            >>> import binsift as bs
            >>> import polars as pl
            >>> bs.describe(pl.DataFrame({"x": [1, 1, 1, 2], "y": [*"aabb"]})).repeated_share
            0.25
        """
        return (self._rows - self._distinct_rows[0]) / self._rows

    @property
    def repeated_but_for_ids(self) -> float:
        """The share of rows that repeat an earlier one in every column but the identifiers.

        Example:
            >>> import binsift as bs
            >>> result = bs.describe(bs.datasets.loans(500), ["loan_id", "grade"])
            >>> result.repeated_share, result.repeated_but_for_ids
            (0.0, 0.99)
        """
        return (self._rows - self._distinct_rows[-1]) / self._rows

    def plot(self, columns: Any = None, ax: Any = None, *, top: int | None = None) -> Any:
        """Draw each column's distribution and missing share in a small panel.

        Args:
            columns: The name of a column to draw, or a list of names. None is the first `top`.
            ax: Matplotlib axes whose place the panels take. None makes a new figure.
            top: How many columns to draw if none is named. None is the `top` that `describe` was
                called with.

        Returns:
            The matplotlib figure.

        Raises:
            ColumnNotFoundError: A column was not described.
            MissingExtraError: matplotlib is not installed.
            OptionError: `top` is not a whole number of at least 1.

        Example:
            >>> import binsift as bs
            >>> figure = bs.describe(bs.datasets.loans(500)).plot(["age", "grade"])
            >>> len(figure.axes)
            2
        """
        check_integer("top", top := self._top if top is None else top, 1)
        by_name = {column.name: column for column in self._columns}
        names = column_names("columns", columns) or list(by_name)[:top]
        for name in names:
            if name not in by_name:
                raise not_in_result(name, by_name, self._skipped, "was not described")
        shown, n_columns = [by_name[name] for name in names], len(names if columns else by_name)
        return draw(chart.of_description(shown, self._rows, n_columns), ax)

    def _heading(self) -> str:
        return f"Description of {len(self._columns):,} columns"

    def _facts(self) -> dict[str, Any]:
        shares = ("repeated_share", "repeated_but_for_ids")[: len(self._distinct_rows)]
        return {name: getattr(self, name) for name in ("n_rows", *shares)}
