"""What a model makes of each column."""

from collections.abc import Hashable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np
import polars as pl

from binsift.analyses.effects import chart
from binsift.analyses.effects.ale import Curve
from binsift.analyses.effects.study import Feature, Study
from binsift.forks import require_engine
from binsift.input.labels import printable
from binsift.ndarrays import Floats
from binsift.plots.chart import Chart, Panels
from binsift.plots.output import draw
from binsift.results.display import plain
from binsift.results.result import Result, Skipping, absent

# A model is too weak to read below so much; and what one without any skill gets.
_READABLE = {"auc": (0.6, 0.5), "r2": (0.1, 0.0)}
# Of two classes, one with a smaller share is rare.
_RARE = 0.2


def _is_weak(metric: str, value: float, spread: float) -> bool:
    least, unskilled = _READABLE[metric]
    return not (value >= least and value - spread > unskilled)


@dataclass(frozen=True)
class Performance:
    """How well the model predicts rows that it has not seen."""

    # "auc" or "r2"
    metric: str
    value: float
    # The standard deviation among the five parts of the rows.
    spread: float
    method: str
    note: str | None

    @classmethod
    def of(cls, study: Study, qualities: Floats, method: str) -> Performance:
        metric, notes = study.target.kind.metric, []
        value, spread = _summarised(qualities)
        if _is_weak(metric, value, spread):
            notes.append("the model is too weak to read: its importances and effects may be noise")
        if count := len(study.target.labels):
            weights = study.weights(np.arange(len(study.y)))
            shares = np.bincount(study.y, weights, count) / weights.sum()
            if shares.min() < 2 * _RARE / count or shares.max() > 1 - _RARE:
                rarest = study.target.labels[int(shares.argmin())]
                notes.append(
                    f"the classes are unbalanced beyond 20/80: {rarest!r} has "
                    f"{100 * shares.min():.3g}% of the rows, so its effects are small and unsure"
                )
        return cls(metric, value, spread, method, "; ".join(notes) or None)

    @property
    def is_weak(self) -> bool:
        """Whether the model's importances and effects may be noise."""
        return _is_weak(self.metric, self.value, self.spread)

    def __float__(self) -> float:
        return self.value


class Effects(Result, Skipping):
    """The result of `effects`. It keeps neither the rows nor the model."""

    def __init__(
        self,
        study: Study,
        model: str,
        performance: Performance,
        losses: Mapping[str, Floats],
        curves: Mapping[str, Curve],
        skipped: Mapping[str, str],
        top: int,
    ) -> None:
        """`losses` are each column's, in each part of the rows."""
        super().__init__(study.target)
        self._model, self._performance, self._skipped, self._top = (
            model,
            performance,
            skipped,
            int(top),
        )
        self._sample, self._seed = len(study.y), study.seed
        self._losses = [(name, *_summarised(own)) for name, own in losses.items()]
        self._curves = {
            each.name: _table(study, each, curves[each.name]) for each in study.features
        }

    @property
    def model(self) -> str:
        """The kind of model, in words."""
        return self._model

    @property
    def n_sample(self) -> int:
        """The number of rows that were drawn for the model."""
        return self._sample

    @property
    def seed(self) -> int:
        """The seed of the sample, the folds, the shuffles and the forest."""
        return self._seed

    @property
    def performance(self) -> Performance:
        """`metric`, `value`, `spread`, `method` and `note`."""
        return self._performance

    @property
    def importance(self) -> pl.DataFrame:
        """A row a column, by the AUC or R² that shuffling it loses: importance, spread, share."""
        require_engine("a view")
        schema = {"feature": str, "importance": float, "spread": float}
        table, gain = pl.DataFrame(self._losses, schema, orient="row"), pl.col("importance").clip(0)
        table = table.with_columns(share=(gain / gain.sum()).fill_nan(0))
        return table.sort("importance", descending=True, maintain_order=True)

    def ale(self, feature: Hashable) -> pl.DataFrame:
        """A column's accumulated local effects: value, effect, and low and high at 95%.

        With more than two classes, a first column has the `class`.
        """
        if str(feature) not in self._curves:
            raise absent(str(feature), self._curves, self._skipped, "is not in the model")
        return self._curves[str(feature)].clone()

    def plot(
        self,
        feature: Hashable | None = None,
        ax: Any = None,
        *,
        kind: Literal["importance", "ale"] | None = None,
        top: int | None = None,
    ) -> Any:
        """Draw the importances, one column's effect, or with `kind='ale'` those of the `top`."""
        return draw(self._chart(feature, kind, top), ax)

    def _chart(self, feature: Hashable | None, kind: str | None, top: int | None) -> Chart | Panels:
        return chart.of_effects(self, self._target, feature, kind, top)

    def _heading(self) -> str:
        return f"Effects on {self.target!r} in {self._model}"

    def _facts(self) -> dict[str, Any]:
        facts = {name: value for name, value in super()._facts().items() if name != "criterion"}
        return facts | {"n_sample": self.n_sample, "seed": self.seed}

    def _tables(self) -> Mapping[str, pl.DataFrame]:
        performance = pl.DataFrame([asdict(self._performance)])
        return {"importance": self.importance, "performance": performance, "skipped": self.skipped}

    def to_dict(self) -> dict[str, Any]:
        """The facts and the tables, and under "ale" each column's curve."""
        curves = {name: own.to_dicts() for name, own in self._curves.items()}
        return super().to_dict() | {"model": self._model, "ale": plain(curves)}


def _summarised(values: Floats) -> tuple[float, float]:
    """The mean and the standard deviation of those parts that have a value."""
    known = values[~np.isnan(values)]
    return float(known.mean()), float(known.std(ddof=1 if len(known) > 1 else 0))


def _table(study: Study, feature: Feature, curve: Curve) -> pl.DataFrame:
    if feature.binned is None:
        values = printable(study.frame[feature.name].alias("").gather(curve.points))
    else:
        values = pl.Series(feature.binned.fitted.bins.labels).gather(feature.codes[curve.points])
    effect, margin, outputs = curve.effect.T.ravel(), curve.margin.T.ravel(), curve.effect.shape[1]
    own = {"value": pl.concat([values] * outputs), "effect": effect}
    table = pl.DataFrame({**own, "low": effect - margin, "high": effect + margin})
    if outputs == 1:
        return table
    classes = study.target.classes.gather(np.repeat(range(outputs), len(values)))
    return table.insert_column(0, classes.alias("class"))
