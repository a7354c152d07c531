"""Groups of similar rows, each with its commonest value of every column."""

from collections.abc import Mapping, Sequence
from operator import itemgetter
from statistics import fmean
from typing import Any

import numpy as np
import polars as pl

from binsift import _core
from binsift.analyses.overview.columns import Binned
from binsift.analyses.overview.result import View
from binsift.analyses.segments import chart
from binsift.analyses.segments.prediction import nearest_segments
from binsift.binning.bins import Bins
from binsift.forks import require_engine
from binsift.input import labels
from binsift.input.docstrings import documented
from binsift.ndarrays import Floats
from binsift.plots.output import draw
from binsift.wording import counted

# A mode is weak if a smaller share of its segment has it.
WEAK = 0.5
# If a greater share of a segment's values is missing, the profile shows that instead of the mode.
_MOSTLY = 0.75


class Segments(View):
    """Groups of similar rows, numbered from 0 with the largest first. `segments` gives it.

    Example:
        >>> import binsift as bs
        >>> result = bs.segments(bs.datasets.loans(500), k=2, columns=["secured", "channel"])
        >>> result.sizes["count"].to_list()
        [264, 236]
    """

    _FACTS = ("n_rows", "where", "k", "cost", "silhouette", "stability")
    _TABLES = ("profile", "frequencies", "sizes", "skipped")

    def __init__(
        self,
        columns: Sequence[Binned],
        k_modes: _core.Segments,
        where: str | None,
        skipped: Mapping[str, str],
        top: int,
        n_jobs: int | None,
    ) -> None:
        self._columns, self._k_modes, self._where, self._n_jobs = columns, k_modes, where, n_jobs
        self._sizes = k_modes.counts[:, : columns[0].bins].sum(1)
        super().__init__(int(self._sizes.sum()), skipped, top)

    @property
    def k(self) -> int:
        """The number of segments.

        Example:
            >>> import binsift as bs
            >>> result = bs.segments(bs.datasets.loans(500), k=2, columns=["secured", "channel"])
            >>> result.k
            2
        """
        return len(self._sizes)

    @property
    def where(self) -> str | None:
        """The condition of `where=` as text, or None if all rows were grouped.

        Example:
            >>> import binsift as bs
            >>> bs.segments(bs.datasets.loans(500), k=2, where="secured").where
            'secured'
        """
        return self._where

    @property
    def cost(self) -> int:
        """The number of values that differ from their segment's mode, missing ones included.

        Example:
            >>> import binsift as bs
            >>> result = bs.segments(bs.datasets.loans(500), k=2, columns=["secured", "channel"])
            >>> result.cost
            233
        """
        return int(self._k_modes.cost)

    @property
    def silhouette(self) -> float | None:
        """How much nearer rows are to their segment than to the next, from -1 to 1.

        Near 0, the segments blur into each other. It is None for a single segment.

        Example:
            >>> import binsift as bs
            >>> result = bs.segments(bs.datasets.loans(500), k=2, columns=["secured", "channel"])
            >>> round(result.silhouette, 2)
            0.67
        """
        return float(self._sizes @ self._k_modes.silhouettes) / self.n_rows if self.k > 1 else None

    @property
    def stability(self) -> float | None:
        """The mean adjusted Rand index with the other restarts, or None if there were none.

        It is 1 if all found these segments, and near 0 if the segments are arbitrary.

        Example:
            >>> import binsift as bs
            >>> result = bs.segments(bs.datasets.loans(500), k=2, columns=["secured", "channel"])
            >>> round(result.stability, 2)
            0.89
        """
        return fmean(self._k_modes.agreements) if self._k_modes.agreements else None

    @property
    def sizes(self) -> pl.DataFrame:
        """A row for each segment: `segment`, `count`, `share` and `silhouette`.

        Example:
            >>> import binsift as bs
            >>> result = bs.segments(bs.datasets.loans(500), k=2, columns=["secured", "channel"])
            >>> result.sizes.select("segment", "count").rows()
            [(0, 264), (1, 236)]
        """
        columns = {
            "segment": range(self.k),
            "count": self._sizes.astype(int),
            "share": self._sizes / self.n_rows,
            "silhouette": self._k_modes.silhouettes if self.k > 1 else [None],
        }
        return pl.DataFrame(columns, schema_overrides={"silhouette": pl.Float64})

    @property
    def bins(self) -> dict[str, Bins]:
        """The `Bins` of each column. They are those of the whole table, even with `where=`.

        Example:
            >>> import binsift as bs
            >>> result = bs.segments(bs.datasets.loans(500), k=2, columns=["secured", "channel"])
            >>> result.bins["channel"].labels
            ['branch', 'online']
        """
        return {column.name: column.fitted.bins for column in self._columns}

    @property
    def frequencies(self) -> pl.DataFrame:
        """How common each mode is, with a row for each column and segment in `profile`'s order.

        The columns are `feature`, `segment`, `mode`, its `share` of the segment, its share of the
        whole table (`overall`), and whether it is `weak`, with a `share` under half.

        Example:
            >>> import binsift as bs
            >>> result = bs.segments(bs.datasets.loans(500), k=2, columns=["secured", "channel"])
            >>> result.frequencies.select("feature", "segment", "mode", "weak").row(0)
            ('secured', 0, 'false', False)
        """
        ends = np.cumsum([column.bins for column in self._columns])
        counts = np.split(self._k_modes.counts, ends[:-1], axis=1)
        keyed = map(self._column_modes, self._columns, counts, self._k_modes.modes.T, strict=True)
        rows = [row for _, rows in sorted(keyed, key=itemgetter(0)) for row in rows]
        schema = {"feature": str, "segment": int, "mode": str, "share": float, "overall": float}
        return pl.DataFrame(rows, schema, orient="row").with_columns(weak=pl.col("share") < WEAK)

    def _column_modes(self, column: Binned, counts: Floats, modes: Any) -> tuple[Any, list[Any]]:
        """Return a key to sort `column` by, and its rows of `frequencies`.

        `counts` has each segment's rows in each of the column's bins.
        """
        n_missing = counts[:, column.values :].sum(1)
        modes = np.where(n_missing > _MOSTLY * self._sizes, column.bins - 1, modes)
        shares = counts[range(self.k), modes] / self._sizes
        overall = column.rows[modes] / column.rows.sum()
        texts = _labels(column)
        rows = [(column.name, n, texts[modes[n]], shares[n], overall[n]) for n in range(self.k)]
        # Among equals, first the modes that most exceed their share of the whole table.
        n_modes, excess = len(set(modes)), round(self._sizes @ (shares - overall), 6)
        return (n_modes if self._where else -n_modes, -excess), rows

    @property
    def profile(self) -> pl.DataFrame:
        """A row for each column: `feature`, `n_modes`, and the modes of `segment_0` and so on.

        Columns with the most different modes come first; with `where=`, those with the fewest.
        Where over 75% of a segment's values are missing, `(missing)` stands for the mode.

        Example:
            >>> import binsift as bs
            >>> result = bs.segments(bs.datasets.loans(500), k=2, columns=["secured", "channel"])
            >>> result.profile.rows()
            [('secured', 2, 'false', 'true'), ('channel', 1, 'branch', 'branch')]
        """
        return self._pivot(pl.col("mode"))

    def _pivot(self, cell: pl.Expr) -> pl.DataFrame:
        """Return the profile, with this expression of `frequencies` for each segment."""
        require_engine("a view")
        cells = {f"segment_{number}": cell.get(number) for number in range(self.k)}
        by_feature = self.frequencies.group_by("feature", maintain_order=True)
        return by_feature.agg(n_modes=pl.col("mode").n_unique().cast(pl.Int64), **cells)

    def predict(self, data: Any) -> pl.Series:
        """Assign each row to the segment whose modes it matches most; in a tie, to the larger.

        Args:
            data: A table of any kind that `segments` takes, with the same columns. A missing value
                or an unseen level matches no mode.

        Returns:
            A Polars Series named `segment`, of type UInt32.

        Raises:
            ColumnNotFoundError: `data` lacks a column.
            UnsupportedTypeError: A column is of a type that its bins cannot apply to.

        Example:
            >>> import binsift as bs
            >>> result = bs.segments(bs.datasets.loans(500), k=2, columns=["secured", "channel"])
            >>> result.predict(bs.datasets.loans(4, seed=1)).to_list()
            [0, 1, 0, 0]
        """
        segments = nearest_segments(data, self._columns, self._k_modes, self._n_jobs)
        return pl.Series("segment", segments).cast(pl.UInt32)

    @documented()
    def plot(self, ax: Any = None, *, top: int | None = None) -> Any:
        """Draw the profile of the ten largest segments as a heatmap.

        Args:
            {ax}
            top: How many columns to draw. None is the `top` that `segments` was given.

        Returns:
            The matplotlib axes.

        Raises:
            OptionError: `top` is under 1.
            MissingExtraError: matplotlib is not installed.

        Example:
            >>> import binsift as bs
            >>> result = bs.segments(bs.datasets.loans(500), k=2, columns=["secured", "channel"])
            >>> result.plot().get_xlabel()
            'segment (its share of the rows)'
        """
        return draw(chart.of_segments(self, self._top if top is None else top), ax)

    def _heading(self) -> str:
        return f"{counted(self.k, 'segment')} by {len(self._columns):,} columns"

    def _readable(self, rows: int | None) -> Mapping[str, pl.DataFrame]:
        percent = (100 * pl.col("share")).floor().cast(pl.Int64)
        mark = pl.when("weak").then(pl.lit("*")).otherwise(pl.lit(""))
        profile = self._pivot(pl.format("{} {}%{}", "mode", percent, mark))
        return {"sizes": self.sizes, "profile (* under half)": profile, "skipped": self.skipped}


def _labels(column: Binned) -> list[str]:
    """Return the labels of a column's bins. Those of numbers start with their rank, as "Q2/5"."""
    mapping, plain = column.fitted.mapping, column.fitted.bins.labels
    return labels.ranked(plain[: mapping.size]) + plain[mapping.size :] if mapping.is_cut else plain
