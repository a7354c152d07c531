"""Groups of similar rows, each with its commonest value of every column."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
import polars as pl

from binsift import _core
from binsift.analyses.overview.columns import Binned
from binsift.analyses.overview.result import View
from binsift.analyses.segments import chart
from binsift.analyses.segments.prediction import nearest
from binsift.binning.bins import Bins
from binsift.forks import require_engine
from binsift.input import labels
from binsift.plots.output import draw

# A mode that fewer of a segment's rows have is weak.
WEAK = 0.5
# Where more of a segment's values are missing, the profile shows that in place of a rare mode.
_MOSTLY = 0.75


class Segments(View):
    """The result of `segments`. Segments are numbered from 0, the largest first."""

    _FACTS = ("n_rows", "where", "k", "cost", "silhouette", "stability")
    _TABLES = ("profile", "frequencies", "sizes", "skipped")

    def __init__(
        self,
        columns: Sequence[Binned],
        found: _core.Segments,
        where: str | None,
        skipped: Mapping[str, str],
        top: int,
        jobs: int | None,
    ) -> None:
        self._columns, self._found, self._where, self._jobs = columns, found, where, jobs
        self._sizes = found.counts[:, : columns[0].bins].sum(1)
        super().__init__(int(self._sizes.sum()), skipped, top)

    @property
    def k(self) -> int:
        """The number of segments."""
        return len(self._sizes)

    @property
    def where(self) -> str | None:
        """The group that was profiled, if not all rows were."""
        return self._where

    @property
    def cost(self) -> int:
        """How many values differ from their segment's mode. A missing one does."""
        return int(self._found.cost)

    @property
    def silhouette(self) -> float | None:
        """From -1 to 1: how much nearer rows are to their own segment than to the next."""
        return float(self._sizes @ self._found.silhouettes) / self._rows if self.k > 1 else None

    @property
    def stability(self) -> float | None:
        """The mean adjusted Rand index with the other restarts: 1 if all found these segments."""
        return fmean(self._found.agreements) if self._found.agreements else None

    @property
    def sizes(self) -> pl.DataFrame:
        """A row a segment: segment, count, share, silhouette."""
        own = {
            "segment": range(self.k),
            "count": self._sizes.astype(int),
            "share": self._sizes / self._rows,
            "silhouette": self._found.silhouettes if self.k > 1 else [None],
        }
        return pl.DataFrame(own, schema_overrides={"silhouette": pl.Float64})

    @property
    def bins(self) -> dict[str, Bins]:
        """Each column's bins, which are those of the whole table."""
        return {each.name: each.fitted.bins for each in self._columns}

    @property
    def frequencies(self) -> pl.DataFrame:
        """A row for each column and segment, in the order of `profile`.

        It has feature, segment, mode, its `share` of the segment, its share of the whole table
        (`overall`), and whether it is `weak`: under half.
        """
        counts, start, found = self._found.counts, 0, []
        for each, modes in zip(self._columns, self._found.modes.T, strict=True):
            names = _ranked(each)
            gaps = counts[:, start + each.values : start + each.bins].sum(1)
            bins = np.where(gaps > _MOSTLY * self._sizes, each.bins - 1, modes)
            shares = counts[range(self.k), start + bins.astype(int)] / self._sizes
            overall = each.rows[bins] / each.rows.sum()
            own = zip(range(self.k), map(names.__getitem__, bins), shares, overall, strict=True)
            # Among equals, first the modes that most exceed their share of the whole table.
            key = (
                len(set(bins)) * (1 if self._where else -1),
                -round(self._sizes @ (shares - overall), 6),
            )
            found.append((key, [(each.name, *row) for row in own]))
            start += each.bins
        listed = [row for _, own in sorted(found, key=lambda own: own[0]) for row in own]
        schema = {"feature": str, "segment": int, "mode": str, "share": float, "overall": float}
        return pl.DataFrame(listed, schema, orient="row").with_columns(weak=pl.col("share") < WEAK)

    @property
    def profile(self) -> pl.DataFrame:
        """A row a column: feature, `n_modes`, and the mode of each segment.

        Columns with the most different modes come first; with `where=`, those with the fewest.
        """
        return self._wide(pl.col("mode"))

    def _wide(self, cell: pl.Expr) -> pl.DataFrame:
        require_engine("a view")
        cells = {f"segment_{number}": cell.get(number) for number in range(self.k)}
        rows = self.frequencies.group_by("feature", maintain_order=True)
        return rows.agg(n_modes=pl.col("mode").n_unique().cast(pl.Int64), **cells)

    def predict(self, data: Any) -> pl.Series:
        """The segment of each row of any table with these columns; in a tie, the larger one."""
        found = nearest(data, self._columns, self._found, self._jobs)
        return pl.Series("segment", found).cast(pl.UInt32)

    def plot(self, ax: Any = None, *, top: int | None = None) -> Any:
        """Draw the profile as a heatmap. Returns the matplotlib axes."""
        return draw(chart.of_segments(self, self._top if top is None else top), ax)

    def _heading(self) -> str:
        return f"{self.k} segment{'s' * (self.k > 1)} by {len(self._columns):,} columns"

    def _readable(self, rows: int | None) -> Mapping[str, pl.DataFrame]:
        percent = (100 * pl.col("share")).floor().cast(pl.Int64)
        mark = pl.when("weak").then(pl.lit("*")).otherwise(pl.lit(""))
        profile = self._wide(pl.format("{} {}%{}", "mode", percent, mark))
        return {"sizes": self.sizes, "profile (* under half)": profile, "skipped": self.skipped}


def _ranked(column: Binned) -> list[str]:
    """The labels of the bins, with the rank of those of numbers."""
    mapping, own = column.fitted.mapping, column.fitted.bins.labels
    return labels.ranked(own[: mapping.size]) + own[mapping.size :] if mapping.is_cut else own
