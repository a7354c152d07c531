"""One matrix over all columns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift import _core
from binsift.analyses.associations import chart
from binsift.analyses.overview.result import View, square
from binsift.plots.chart import Chart
from binsift.plots.output import draw

# By how many of the two columns are numbers.
_MEASURES = pl.Series(["cramers_v", "eta", "pearson"])
# A repr shows the matrix of so few columns.
_READABLE = 10


class Associations(View):
    """The result of `associations`."""

    _FACTS = ("n_rows", "measure")
    _TABLES = ("pairs", "matrix", "skipped")

    def __init__(
        self,
        names: Sequence[str],
        is_number: Sequence[bool] | None,
        matrices: Mapping[str, NDArray[Any]],
        rows: int,
        skipped: Mapping[str, str],
        top: int,
    ) -> None:
        """The first of `matrices` has the values. Scores come without `is_number`."""
        super().__init__(rows, skipped, top)
        self._names, self._is_number, self._matrices = names, is_number, matrices
        self._values = next(iter(matrices.values()))

    @property
    def features(self) -> list[str]:
        """The columns of the matrix, in the order of the data."""
        return list(self._names)

    @property
    def measure(self) -> str:
        """Either "auto" or "score"."""
        return "score" if self._is_number is None else "auto"

    @property
    def matrix(self) -> pl.DataFrame:
        """First `feature`, then a column a feature. Of scores, each such column is a target."""
        return square(self._names, pl.DataFrame(self._values, orient="row", nan_to_null=True))

    @property
    def measures(self) -> pl.DataFrame:
        """As `matrix`, with the name of the measure in each cell."""
        places = np.arange(len(self._names))
        own = {str(place): self._measures(places, np.array([place])) for place in places}
        return square(self._names, pl.DataFrame(own))

    def _measures(self, a: NDArray[np.intp], b: NDArray[np.intp]) -> pl.Series:
        if self._is_number is None:
            return pl.Series(["score"] * len(a))
        numbers = np.array(self._is_number, np.uint8)
        return _MEASURES.gather(numbers[a] + numbers[b])

    @property
    def pairs(self) -> pl.DataFrame:
        """A row for each pair that has a value, the strongest first."""
        is_listed, is_directed = ~np.isnan(self._values), self._is_number is None
        a, b = np.nonzero(is_listed if is_directed else np.triu(is_listed, 1))
        weakness = self._values[a, b] if is_directed else -np.abs(self._values[a, b])
        # Rounding keeps the order free of the order in which sums were taken.
        order = np.argsort(weakness.astype(np.float32), kind="stable")
        a, b, names = a[order], b[order], pl.Series(self._names, dtype=pl.String)
        own = {name: matrix[a, b] for name, matrix in self._matrices.items()}
        if is_directed:
            table = pl.DataFrame({"feature": names.gather(a), "target": names.gather(b), **own})
            return table.insert_column(4, (table["score"] < _core.INFORMATIVE).alias("informative"))
        features = {"feature_a": names.gather(a), "feature_b": names.gather(b)}
        table = pl.DataFrame({**features, "measure": self._measures(a, b), **own})
        return table.cast({"n": pl.Int64})

    def plot(self, ax: Any = None, *, top: int | None = None) -> Any:
        """Draw the matrix as a heatmap. Returns the matplotlib axes."""
        return draw(self._chart(self._top if top is None else top), ax)

    def _chart(self, top: int) -> Chart:
        is_score = self.measure == "score"
        return chart.of_associations(
            self, self._matrices["explained" if is_score else "value"], top
        )

    def _heading(self) -> str:
        return f"Associations among {len(self._names):,} columns"

    def _readable(self, rows: int | None) -> Mapping[str, pl.DataFrame]:
        if rows is None or len(self._names) <= _READABLE:
            return self._tables()
        return {"pairs": self.pairs, "skipped": self.skipped}
