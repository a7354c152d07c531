"""What the views without a target share."""

from collections.abc import Mapping, Sequence

import polars as pl

from binsift.analyses.overview.columns import Binned
from binsift.results.display import Displayable
from binsift.results.result import Skipping, unused


class View(Displayable, Skipping):
    """A view of so many rows, whose repr shows the `top` items."""

    def __init__(self, rows: int, skipped: Mapping[str, str], top: int) -> None:
        self._rows, self._skipped, self._top = rows, skipped, int(top)

    @property
    def n_rows(self) -> int:
        """The number of rows, counted by their frequency."""
        return self._rows


def items_of(columns: Sequence[Binned]) -> pl.DataFrame:
    """A row for each bin of each column: feature, level."""
    rows = [(each.name, label) for each in columns for label in each.fitted.bins.labels]
    return pl.DataFrame(rows, {"feature": str, "level": str}, orient="row")


def square(names: Sequence[str], columns: pl.DataFrame, first: str = "feature") -> pl.DataFrame:
    """A matrix's `columns` under `names`, after a column of those."""
    own = [*names]
    if first in own:
        own[own.index(first)] = unused(first, own, "column")
    columns.columns = own
    return columns.insert_column(0, pl.Series(first, names, pl.String))
