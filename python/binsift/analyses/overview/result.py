"""What the results of the views without a target share."""

from collections.abc import Mapping, Sequence

import polars as pl

from binsift.analyses.overview.columns import Binned
from binsift.analyses.overview.numbers import Number
from binsift.results.display import Displayable
from binsift.results.result import Skipping, unused_name


class View(Displayable, Skipping):
    """The result of a view of a whole table. Its repr shows the first `top` rows of each table."""

    def __init__(self, rows: int, skipped: Mapping[str, str], top: int) -> None:
        self._rows, self._skipped, self._top = rows, skipped, int(top)

    @property
    def n_rows(self) -> int:
        """The number of rows, counted by their frequency.

        Example:
            >>> import binsift as bs
            >>> bs.describe(bs.datasets.loans(500)).n_rows
            500
        """
        return self._rows


def item_table(binned: Sequence[Binned], numbers: Sequence[Number] = ()) -> pl.DataFrame:
    """Return the `feature` and `level` of each item of `_core.PairSums`. A number has no level."""
    bins = [(column.name, label) for column in binned for label in column.fitted.bins.labels]
    rows = [*bins, *((number.name, None) for number in numbers)]
    return pl.DataFrame(rows, {"feature": str, "level": str}, orient="row")


def labelled_matrix(names: Sequence[str], matrix: pl.DataFrame, corner: str) -> pl.DataFrame:
    """Give the columns of a square `matrix` these `names`, and list them first, under `corner`."""
    matrix.columns = [
        unused_name(name, names, "column") if name == corner else name for name in names
    ]
    return matrix.insert_column(0, pl.Series(corner, names, pl.String))
