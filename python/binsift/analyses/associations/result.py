"""The result of `associations`: one matrix over all columns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from binsift import _core
from binsift.analyses.associations import chart
from binsift.analyses.overview.result import View, labelled_matrix
from binsift.input.docstrings import documented
from binsift.ndarrays import Floats, Indices
from binsift.plots.chart import Chart
from binsift.plots.output import draw

# The name of a pair's measure, by how many of its two columns are numbers.
_MEASURES = pl.Series(["cramers_v", "eta", "pearson"])
# A repr shows the matrix only of this many columns or fewer.
_MAX_SHOWN_COLUMNS = 10


class Associations(View):
    """How strongly each column goes with each other, as `binsift.associations` returns it.

    Example:
        >>> import binsift as bs
        >>> result = bs.associations(bs.datasets.loans(2000), ["debt_ratio", "age", "defaulted"])
        >>> round(result.pairs["value"][0], 2)
        0.15
    """

    _FACTS = ("n_rows", "measure")
    _TABLES = ("pairs", "matrix", "skipped")

    def __init__(
        self,
        names: Sequence[str],
        is_number: Sequence[bool] | None,
        matrices: Mapping[str, Floats],
        rows: int,
        skipped: Mapping[str, str],
        top: int,
    ) -> None:
        """Keep `matrices` by their column in `pairs`. For scores, `is_number` is None."""
        super().__init__(rows, skipped, top)
        self._names, self._is_number, self._matrices = names, is_number, matrices
        self._values = matrices["score" if is_number is None else "value"]

    @property
    def features(self) -> list[str]:
        """The names of the columns that took part, in the order of the matrix.

        Example:
            >>> import binsift as bs
            >>> bs.associations(bs.datasets.loans(500), ["loan_id", "age", "grade"]).features
            ['age', 'grade']
        """
        return list(self._names)

    @property
    def measure(self) -> str:
        """The `measure` that was asked for: "auto" or "score".

        Example:
            >>> import binsift as bs
            >>> bs.associations(bs.datasets.loans(500), ["age", "grade"]).measure
            'auto'
        """
        return "score" if self._is_number is None else "auto"

    @property
    def matrix(self) -> pl.DataFrame:
        """The value of each pair: first `feature`, then a column for each feature.

        A pair is null if one column is constant where both have a value, or if gaps leave it under
        half of the rows and its `chance` is above 0.2. With `measure="score"`, each column of the
        matrix is a target, and holds the score that `screen` gives every other feature for it.

        Example:
            >>> import binsift as bs
            >>> import polars as pl
            >>> frame = pl.DataFrame({"x": [1.0, 2.0, 4.0], "y": [8.0, 6.0, 2.0]})
            >>> bs.associations(frame).matrix.rows()
            [('x', 1.0, -1.0), ('y', -1.0, 1.0)]
        """
        values = pl.DataFrame(self._values, orient="row", nan_to_null=True)
        return labelled_matrix(self._names, values, "feature")

    @property
    def measures(self) -> pl.DataFrame:
        """The name of the measure in each cell of `matrix`, in a table of the same shape.

        Example:
            >>> import binsift as bs
            >>> bs.associations(bs.datasets.loans(500), ["age", "grade"]).measures.rows()
            [('age', 'pearson', 'eta'), ('grade', 'eta', 'cramers_v')]
        """
        positions = np.arange(len(self._names))
        columns = {str(p): self._measure_names(positions, np.array([p])) for p in positions}
        return labelled_matrix(self._names, pl.DataFrame(columns), "feature")

    def _measure_names(self, a: Indices, b: Indices) -> pl.Series:
        """Return the name of the measure of each pair of the columns at positions `a` and `b`."""
        if self._is_number is None:
            return pl.Series(["score"] * len(a))
        is_number = np.array(self._is_number, np.uint8)
        return _MEASURES.gather(is_number[a] + is_number[b])

    @property
    def pairs(self) -> pl.DataFrame:
        """A row for each pair that has a value, the strongest first.

        The columns are `feature_a`, `feature_b`, `measure`, `value`, `n` (the rows used) and
        `chance` (what unrelated columns typically give). With `measure="score"` they are `feature`,
        `target`, `score`, `delta_aic`, `informative` and `explained`. Scores compare only within a
        target, and `explained` across targets too.

        Example:
            >>> import binsift as bs
            >>> pairs = bs.associations(bs.datasets.loans(2000), ["income", "defaulted"]).pairs
            >>> pairs["feature_a", "feature_b", "n"].rows()
            [('income', 'defaulted', 1830)]
        """
        has_value, is_score = ~np.isnan(self._values), self.measure == "score"
        a, b = np.nonzero(has_value if is_score else np.triu(has_value, 1))
        weakness = self._values[a, b] if is_score else -np.abs(self._values[a, b])
        # Rounding keeps the order free of the order in which sums were taken.
        order = np.argsort(weakness.astype(np.float32), kind="stable")
        a, b = a[order], b[order]
        names = pl.Series(self._names, dtype=pl.String)
        figures = {name: matrix[a, b] for name, matrix in self._matrices.items()}
        if is_score:
            table = pl.DataFrame({"feature": names.gather(a), "target": names.gather(b), **figures})
            return table.insert_column(4, (table["score"] < _core.INFORMATIVE).alias("informative"))
        features = {"feature_a": names.gather(a), "feature_b": names.gather(b)}
        table = pl.DataFrame({**features, "measure": self._measure_names(a, b), **figures})
        return table.cast({"n": pl.Int64})

    @documented()
    def plot(self, ax: Any = None, *, top: int | None = None) -> Any:
        """Draw the matrix as a heatmap. With `measure="score"`, it shows `explained`.

        Args:
            {ax}
            top: The most columns to draw, which are those of the strongest pairs. None is the `top`
                that `associations` was called with.

        Returns:
            The matplotlib axes.

        Raises:
            MissingExtraError: matplotlib is not installed.
            OptionError: `top` is not a whole number of at least 2.

        Example:
            >>> import binsift as bs
            >>> ax = bs.associations(bs.datasets.loans(500), ["age", "grade"]).plot()
            >>> [label.get_text() for label in ax.get_yticklabels()]
            ['age', 'grade']
        """
        return draw(self._chart(self._top if top is None else top), ax)

    def _chart(self, top: int) -> Chart:
        return chart.of_associations(self, self._matrices.get("explained", self._values), top)

    def _heading(self) -> str:
        return f"Associations among {len(self._names):,} columns"

    def _readable(self, rows: int | None) -> Mapping[str, pl.DataFrame]:
        if rows is None or len(self._names) <= _MAX_SHOWN_COLUMNS:
            return self._tables()
        return {"pairs": self.pairs, "skipped": self.skipped}
