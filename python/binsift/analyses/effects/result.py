"""The result of `effects`: importances, curves, and the performance of the model."""

from collections.abc import Hashable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np
import polars as pl

from binsift.analyses.effects import chart
from binsift.analyses.effects.ale import AleCurve
from binsift.analyses.effects.study import Feature, Study
from binsift.forks import require_engine
from binsift.input.docstrings import documented
from binsift.input.labels import printable
from binsift.ndarrays import Floats
from binsift.plots.chart import Chart, Panels
from binsift.plots.output import draw
from binsift.results.display import plain
from binsift.results.result import Result, Skipping, not_in_result

# For each metric, the least that a model must reach to be read, and what no skill at all gives.
_THRESHOLDS = {"auc": (0.6, 0.5), "r2": (0.1, 0.0)}
# Of two classes, one with a smaller share is rare.
_RARE = 0.2


@dataclass(frozen=True)
class Performance:
    """How well a model predicts rows that it has not seen. `Effects.performance` gives it.

    Attributes:
        metric: "auc" for classes, of which each counts against the rest; or else "r2".
        value: The mean of the metric over five folds. `float(performance)` gives it too.
        spread: Its standard deviation among the folds.
        method: How the model was judged, in words.
        note: A warning if the model is weak or the classes are unbalanced; otherwise None.

    Example:
        >>> import binsift as bs
        >>> from sklearn.linear_model import LogisticRegression
        >>> loans = bs.datasets.loans(1000).select("debt_ratio", "defaulted")
        >>> result = bs.effects(loans, "defaulted", LogisticRegression(), grid=4)
        >>> result.performance.metric, round(float(result.performance), 2)
        ('auc', 0.64)
    """

    metric: str
    value: float
    spread: float
    method: str
    note: str | None

    @classmethod
    def _of(cls, study: Study, qualities: Floats, method: str) -> Performance:
        """Summarise the metric of each fold, with a note on a weak model or on unbalanced classes.

        `effects` calls this with its sample, the metric in each fold, and its `method` in words.
        """
        target, notes = study.target, []
        performance = cls(target.kind.metric, *_mean_and_spread(qualities), method, None)
        if performance.is_weak:
            notes.append("the model is too weak to read: its importances and effects may be noise")
        if target.kind.has_classes:
            weights = study.weights(np.arange(len(study.y)))
            shares = np.bincount(study.y, weights, len(target.labels)) / weights.sum()
            if shares.min() < 2 * _RARE / len(shares) or shares.max() > 1 - _RARE:
                rarest = target.labels[int(shares.argmin())]
                notes.append(
                    f"the classes are unbalanced beyond 20/80: {rarest!r} has "
                    f"{100 * shares.min():.3g}% of the rows, so its effects are small and unsure"
                )
        return replace(performance, note="; ".join(notes) or None)

    @property
    def is_weak(self) -> bool:
        """Whether the model's importances and effects may be noise.

        That is so if the AUC is under 0.6, the R² is under 0.1, or either is within one `spread`
        of chance.

        Example:
            >>> import binsift as bs
            >>> bs.Performance("auc", 0.55, 0.02, "5-fold cross-validation", None).is_weak
            True
        """
        least, unskilled = _THRESHOLDS[self.metric]
        return not (self.value >= least and self.value - self.spread > unskilled)

    def __float__(self) -> float:
        return self.value


class Effects(Result, Skipping):
    """How much each column matters to a model, and how. `effects` gives it.

    It keeps neither the rows nor the model.

    Example:
        >>> import binsift as bs
        >>> from sklearn.linear_model import LogisticRegression
        >>> loans = bs.datasets.loans(1000).select("debt_ratio", "defaulted")
        >>> result = bs.effects(loans, "defaulted", LogisticRegression(), grid=4)
        >>> result.ale("debt_ratio")["effect"].round(2).to_list()
        [-0.09, -0.06, -0.03, 0.02, 0.22]
    """

    def __init__(
        self,
        study: Study,
        model: str,
        performance: Performance,
        losses: Mapping[str, Floats],
        curves: Mapping[str, AleCurve],
        skipped: Mapping[str, str],
        top: int,
    ) -> None:
        """Take each column's curve, and the `losses` in each fold that shuffling it causes."""
        super().__init__(study.target)
        self._model, self._performance = model, performance
        self._skipped, self._top = skipped, top
        self._n_sample, self._seed = len(study.y), study.seed
        self._losses = [(name, *_mean_and_spread(by_fold)) for name, by_fold in losses.items()]
        self._curves = {f.name: _curve_table(study, f, curves[f.name]) for f in study.features}

    @property
    def model(self) -> str:
        """The kind of model, in words.

        Example:
            >>> import binsift as bs
            >>> from sklearn.linear_model import LogisticRegression
            >>> loans = bs.datasets.loans(1000).select("debt_ratio", "defaulted")
            >>> result = bs.effects(loans, "defaulted", LogisticRegression(), grid=4)
            >>> result.model
            'LogisticRegression'
        """
        return self._model

    @property
    def n_sample(self) -> int:
        """The number of rows that were drawn for the model.

        Example:
            >>> import binsift as bs
            >>> from sklearn.linear_model import LogisticRegression
            >>> loans = bs.datasets.loans(1000).select("debt_ratio", "defaulted")
            >>> result = bs.effects(loans, "defaulted", LogisticRegression(), grid=4)
            >>> result.n_sample
            1000
        """
        return self._n_sample

    @property
    def seed(self) -> int:
        """The seed of the sample, the folds, the shuffles and the forest.

        Example:
            >>> import binsift as bs
            >>> from sklearn.linear_model import LogisticRegression
            >>> loans = bs.datasets.loans(1000).select("debt_ratio", "defaulted")
            >>> result = bs.effects(loans, "defaulted", LogisticRegression(), grid=4)
            >>> result.seed
            0
        """
        return self._seed

    @property
    def performance(self) -> Performance:
        """How well the model predicts rows that it has not seen.

        Example:
            >>> import binsift as bs
            >>> from sklearn.linear_model import LogisticRegression
            >>> loans = bs.datasets.loans(1000).select("debt_ratio", "defaulted")
            >>> result = bs.effects(loans, "defaulted", LogisticRegression(), grid=4)
            >>> result.performance.method
            '5-fold cross-validation'
        """
        return self._performance

    @property
    def importance(self) -> pl.DataFrame:
        """The permutation importance of each column, the greatest first.

        The columns are `feature`; `importance`, the AUC or R² that is lost on held-out rows when
        the column is shuffled; its `spread` among the folds; and its `share` of all losses.

        Example:
            >>> import binsift as bs
            >>> from sklearn.linear_model import LogisticRegression
            >>> loans = bs.datasets.loans(1000).select("debt_ratio", "defaulted")
            >>> result = bs.effects(loans, "defaulted", LogisticRegression(), grid=4)
            >>> result.importance.select("feature", "share").rows()
            [('debt_ratio', 1.0)]
        """
        require_engine("a view")
        schema = {"feature": str, "importance": float, "spread": float}
        table, loss = pl.DataFrame(self._losses, schema, orient="row"), pl.col("importance").clip(0)
        table = table.with_columns(share=(loss / loss.sum()).fill_nan(0))
        return table.sort("importance", descending=True, maintain_order=True)

    def ale(self, feature: Hashable) -> pl.DataFrame:
        """Return a column's accumulated local effects: how the prediction moves with its value.

        Args:
            feature: The column's name.

        Returns:
            A row for each point of the curve: `value`, `effect`, and its 95% interval `low` and
            `high`. With more than two classes, a first column has the `class`. An effect is in
            the target's unit or in probability, or else in the unit of the model's
            `decision_function`. It averages zero over the rows.

        Raises:
            ColumnNotFoundError: The column was skipped, or is not in the model.

        Example:
            >>> import binsift as bs
            >>> from sklearn.linear_model import LogisticRegression
            >>> loans = bs.datasets.loans(1000).select("debt_ratio", "defaulted")
            >>> result = bs.effects(loans, "defaulted", LogisticRegression(), grid=4)
            >>> result.ale("debt_ratio").columns
            ['value', 'effect', 'low', 'high']
        """
        if str(feature) not in self._curves:
            raise not_in_result(str(feature), self._curves, self._skipped, "is not in the model")
        return self._curves[str(feature)].clone()

    @documented()
    def plot(
        self,
        feature: Hashable | None = None,
        ax: Any = None,
        *,
        kind: Literal["importance", "ale"] | None = None,
        top: int | None = None,
    ) -> Any:
        """Draw the importances, one column's curve, or the curves of the most important columns.

        Args:
            feature: The column whose curve to draw. None draws the most important columns.
            {ax}
            kind: "importance" for bars, or "ale" for curves. None is "ale" with a `feature`, and
                else "importance".
            top: How many columns to draw without a `feature`. None is 20 bars, or 6 curves.

        Returns:
            The matplotlib axes; or the figure, for `kind="ale"` without a `feature`.

        Raises:
            ColumnNotFoundError: `feature` is not in the model.
            OptionError: `kind` or `top` is not allowed.
            MissingExtraError: matplotlib is not installed.

        Example:
            >>> import binsift as bs
            >>> from sklearn.linear_model import LogisticRegression
            >>> loans = bs.datasets.loans(1000).select("debt_ratio", "defaulted")
            >>> result = bs.effects(loans, "defaulted", LogisticRegression(), grid=4)
            >>> result.plot("debt_ratio").get_xlabel()
            'debt_ratio'
        """
        return draw(self._chart(feature, kind, top), ax)

    def to_dict(self) -> dict[str, Any]:
        """Return the whole result in types that `json.dumps` takes.

        Returns:
            The facts, each table as a list of rows, and under "ale" each column's curve.

        Example:
            >>> import binsift as bs
            >>> from sklearn.linear_model import LogisticRegression
            >>> loans = bs.datasets.loans(1000).select("debt_ratio", "defaulted")
            >>> result = bs.effects(loans, "defaulted", LogisticRegression(), grid=4)
            >>> list(result.to_dict()["ale"])
            ['debt_ratio']
        """
        curves = {name: table.to_dicts() for name, table in self._curves.items()}
        return super().to_dict() | {"model": self._model, "ale": plain(curves)}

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


def _mean_and_spread(by_fold: Floats) -> tuple[float, float]:
    """Return the mean and the standard deviation over the folds that have a value."""
    values = by_fold[~np.isnan(by_fold)]
    return float(values.mean()), float(values.std(ddof=1 if len(values) > 1 else 0))


def _curve_table(study: Study, feature: Feature, curve: AleCurve) -> pl.DataFrame:
    """Return a column's curve as the table that `Effects.ale` gives."""
    if feature.binned is None:
        values = printable(study.frame[feature.name].alias("").gather(curve.points))
    else:
        values = pl.Series(feature.binned.fitted.bins.labels).gather(feature.codes[curve.points])
    effect, margin = curve.effect.T.ravel(), curve.margin.T.ravel()
    n_outputs = curve.effect.shape[1]
    figures = {"effect": effect, "low": effect - margin, "high": effect + margin}
    table = pl.DataFrame({"value": pl.concat([values] * n_outputs), **figures})
    if n_outputs == 1:
        return table
    classes = study.target.classes.gather(np.repeat(range(n_outputs), len(values)))
    return table.insert_column(0, classes.alias("class"))
