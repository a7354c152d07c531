"""A logistic model of WoE columns, as points for each bin."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import polars as pl

from binsift.binning.bins import Bins, Output, outputs_of
from binsift.errors import DataError
from binsift.input.forms import check_integer, check_number
from binsift.production.fitted_table import FittedTable
from binsift.production.logistic.reading import Logistic, woe_values
from binsift.production.saved import Picklable
from binsift.production.transform_plan import Unseen
from binsift.production.transformer import Transformer


class Scorecard(Transformer):
    """Points for each bin of some columns, which add up to a score. `Binner.scorecard` gives it.

    More points mean a less likely event. `transform`, `exprs` and `to_sql` give each column's
    points, and last their sum.

    Attributes:
        unseen: What becomes of values that were not met in fitting: "neutral", "allow" or "error".
            It is the binner's keyword at first, and can be set.
        n_jobs: The number of threads of `transform`. None is every core.

    Example:
        >>> import binsift as bs
        >>> from sklearn.linear_model import LogisticRegression
        >>> loans = bs.datasets.loans(2000)
        >>> X, y = loans.select("debt_ratio"), loans["defaulted"]
        >>> binner = bs.Binner(bins=[0.43]).fit(X, y)
        >>> card = binner.scorecard(LogisticRegression().fit(binner.transform(X), y), decimals=0)
        >>> card.transform(X)["score"].head(3).to_list()
        [548.0, 548.0, 548.0]
    """

    def __init__(
        self,
        model: FittedTable,
        points: Mapping[str, Sequence[float]],
        name: str,
        unseen: Unseen = "neutral",
    ) -> None:
        """Take the `points` of each selected column's bins, and the `name` of their sum."""
        # Pickles hold these attributes under their names.
        self._fitted, self._total = Picklable(model), name
        self._points = {feature: list(map(float, points[feature])) for feature in model.selected}
        self.unseen, self.n_jobs = unseen, None
        if not (isinstance(name, str) and self._points):
            raise DataError("a scorecard needs a column, and a name for the sum")
        for output in self._outputs():
            is_finite = np.isfinite(self._points[output.name]).all()
            if len(output.values) != output.bins.mapping.unseen + 1 or not is_finite:
                raise DataError(f"column {output.name!r} needs points for each of its bins")

    @property
    def bins_(self) -> dict[str, Bins]:
        """The `Bins` of each column that earns points, by the column's name.

        Example:
            >>> import binsift as bs
            >>> from sklearn.linear_model import LogisticRegression
            >>> loans = bs.datasets.loans(2000)
            >>> X, y = loans.select("debt_ratio"), loans["defaulted"]
            >>> binner = bs.Binner(bins=[0.43]).fit(X, y)
            >>> model = LogisticRegression().fit(binner.transform(X), y)
            >>> card = binner.scorecard(model, decimals=0)
            >>> card.bins_["debt_ratio"].cuts
            [0.43]
        """
        return {name: self._fitted_table.bins[name] for name in self._fitted_table.selected}

    @property
    def table(self) -> pl.DataFrame:
        """The card, with a row for each bin: `feature`, `bin`, `count`, `woe` and `points`.

        Missing values and unseen levels have rows too, even if fitting met none.

        Example:
            >>> import binsift as bs
            >>> from sklearn.linear_model import LogisticRegression
            >>> loans = bs.datasets.loans(2000)
            >>> X, y = loans.select("debt_ratio"), loans["defaulted"]
            >>> binner = bs.Binner(bins=[0.43]).fit(X, y)
            >>> model = LogisticRegression().fit(binner.transform(X), y)
            >>> card = binner.scorecard(model, decimals=0)
            >>> card.table.select("bin", "points").rows()
            [('(-inf, 0.43]', 548.0), ('(0.43, inf)', 520.0), ('(missing)', 538.0)]
        """
        rows = []
        for feature, bins in self.bins_.items():
            mapping = bins.mapping
            counts, woe = (*bins.statistics.counts, 0, 0), outputs_of(bins, "woe")[0].values
            by_bin = zip(mapping.labels, counts, woe, self._points[feature], strict=False)
            rows += [
                (feature, *row) for number, row in enumerate(by_bin) if mapping.is_reachable(number)
            ]
        schema = {"feature": str, "bin": str, "count": int, "woe": float, "points": float}
        return pl.DataFrame(rows, schema, orient="row")

    def summary(self) -> pl.DataFrame:
        """Return the card's `table`, under the name that `Binner` has for its table of bins.

        Returns:
            A row for each bin: `feature`, `bin`, `count`, `woe` and `points`.

        Example:
            >>> import binsift as bs
            >>> from sklearn.linear_model import LogisticRegression
            >>> loans = bs.datasets.loans(2000)
            >>> X, y = loans.select("debt_ratio"), loans["defaulted"]
            >>> binner = bs.Binner(bins=[0.43]).fit(X, y)
            >>> model = LogisticRegression().fit(binner.transform(X), y)
            >>> card = binner.scorecard(model, decimals=0)
            >>> card.summary().columns
            ['feature', 'bin', 'count', 'woe', 'points']
        """
        return self.table

    def __repr__(self) -> str:
        low, high = (sum(map(end, self._points.values())) for end in (min, max))
        return f"Scorecard({len(self._points)} columns, {low:.0f} to {high:.0f} points)"

    @property
    def _fitted_table(self) -> FittedTable:
        return self._fitted.table

    def _outputs(self) -> list[Output]:
        bins = self._fitted_table.bins
        return [Output(name, bins[name], points) for name, points in self._points.items()]

    def _saved_options(self) -> dict[str, Any]:
        return {"points": self._points, "name": self._total, "unseen": self.unseen}

    @classmethod
    def _restore(cls, fitted: FittedTable, options: Mapping[str, Any]) -> Self:
        return cls(fitted, **options)


def points_of(
    fitted: FittedTable,
    logistic: Logistic,
    points: float,
    odds: float,
    pdo: float,
    decimals: int | None,
) -> dict[str, list[float]]:
    """Return the points of each bin of the model's columns, which share the intercept evenly.

    A sum of `points` means `odds` against the event, and `pdo` more points double those odds.
    """
    check_number("points", points)
    check_number("odds", odds, 0, above=True)
    check_number("pdo", pdo, 0, above=True)
    if decimals is not None:
        check_integer("decimals", decimals, 0, 15)
    slopes = dict(zip(logistic.features, logistic.slopes, strict=True))
    factor = pdo / math.log(2)
    base = (points - factor * (math.log(odds) + logistic.intercept)) / len(slopes)
    by_feature = {}
    for feature, slope in slopes.items():
        exact = base - factor * slope * woe_values(fitted.bins[feature])
        by_feature[feature] = (exact if decimals is None else exact.round(decimals)).tolist()
    return by_feature
