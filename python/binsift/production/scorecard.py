"""A logistic model of WoE columns, as points for each bin."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import polars as pl

from binsift.binning.bins import Bins, Output, outputs_of
from binsift.errors import DataError, OptionError
from binsift.input.forms import check_integer, check_number
from binsift.production import saved
from binsift.production.fitted_table import Model
from binsift.production.logistic.reading import Logistic, woe_values
from binsift.production.transform_plan import Unseen
from binsift.production.transformer import Transformer


class Scorecard(Transformer):
    """The result of `Binner.scorecard`. More points mean a less likely event.

    `transform`, `exprs` and `to_sql` give each column's points, and last their sum.
    """

    def __init__(
        self,
        model: Model,
        points: Mapping[str, Sequence[float]],
        name: str,
        unseen: Unseen = "neutral",
    ) -> None:
        self._fitted, self._total = saved.PortableModel(model), name
        self._points = {feature: list(map(float, points[feature])) for feature in model.selected}
        self.unseen, self.n_jobs = unseen, None
        if not (isinstance(name, str) and self._points):
            raise DataError("a scorecard needs a column, and a name for the sum")
        for output in self._outputs():
            is_finite = np.isfinite(self._points[output.name]).all()
            if len(output.values) != output.bins.mapping.unseen + 1 or not is_finite:
                raise DataError(f"column {output.name!r} needs points for each of its bins")

    @classmethod
    def _of(
        cls,
        model: Model,
        logistic: Logistic,
        scale: Sequence[float],
        decimals: int | None,
        name: str,
    ) -> Self:
        """Return the card of `logistic`, on the `scale` of points, odds and pdo."""
        points, odds, pdo = scale
        check_number("points", points)
        check_number("odds", odds, 0, above=True)
        check_number("pdo", pdo, 0, above=True)
        if decimals is not None:
            check_integer("decimals", decimals, 0, 15)
        slopes = dict(zip(logistic.features, logistic.slopes, strict=True))
        if name in slopes:
            raise OptionError(f"a column is named {name!r} already; give the sum another name=")
        factor = pdo / math.log(2)
        base = (points - factor * (math.log(odds) + logistic.intercept)) / len(slopes)
        table = {}
        for feature, slope in slopes.items():
            own = base - factor * slope * woe_values(model.bins[feature])
            table[feature] = (own if decimals is None else own.round(decimals)).tolist()
        return cls(replace(model, selected=tuple(slopes)), table, str(name))

    @property
    def bins_(self) -> dict[str, Bins]:
        """The bins of each column that earns points."""
        return {name: self._model.bins[name] for name in self._model.selected}

    @property
    def table(self) -> pl.DataFrame:
        """A row a bin: feature, bin, count, woe, points. Unseen values have rows too."""
        rows = []
        for feature, bins in self.bins_.items():
            counts, woe = (*bins.statistics.counts, 0, 0), outputs_of(bins, "woe")[0].values
            own = zip(bins.mapping.labels, counts, woe, self._points[feature], strict=False)
            rows += [
                (feature, *row) for number, row in enumerate(own) if bins.mapping.gives(number)
            ]
        schema = {"feature": str, "bin": str, "count": int, "woe": float, "points": float}
        return pl.DataFrame(rows, schema, orient="row")

    def summary(self) -> pl.DataFrame:
        """The same as `table`."""
        return self.table

    def __repr__(self) -> str:
        low, high = (sum(map(end, self._points.values())) for end in (min, max))
        return f"Scorecard({len(self._points)} columns, {low:.0f} to {high:.0f} points)"

    @property
    def _model(self) -> Model:
        return self._fitted.model

    def _outputs(self) -> list[Output]:
        return [Output(name, self._model.bins[name], own) for name, own in self._points.items()]

    def _details(self) -> dict[str, Any]:
        return {"points": self._points, "name": self._total, "unseen": self.unseen}

    @classmethod
    def _restore(cls, model: Model, details: Mapping[str, Any]) -> Self:
        return cls(model, **details)
