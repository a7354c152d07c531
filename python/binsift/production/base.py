"""What `Binner` and `Discretizer` share: all but how they choose a column's bins."""

from abc import abstractmethod
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift.backends.libraries import opened
from binsift.binning.bins import Bins, Output, OutputKind, outputs_of
from binsift.errors import ColumnNotFoundError, DataError, OptionError, not_fitted, suggest
from binsift.input import forms
from binsift.input.options import FixedBins, Missing, Names, Source, Task
from binsift.production import saved
from binsift.production.estimator import Estimator
from binsift.production.fitted_table import Model
from binsift.production.logistic.checks import check_against
from binsift.production.logistic.reading import read_logistic
from binsift.production.logistic.rows import ScorecardRows
from binsift.production.scorecard import Scorecard
from binsift.production.training import TrainingSet, by_name, with_names
from binsift.production.transform_plan import Unseen
from binsift.production.transformer import Transformer


class _ByName(dict[str, Bins]):
    def __missing__(self, feature: Hashable) -> Bins:
        if (name := str(feature)) not in self:
            raise ColumnNotFoundError(f"column {name!r} was not fitted{suggest(name, self)}")
        return self[name]


@dataclass(kw_only=True, eq=False, repr=False)
class Binning(Estimator, Transformer):
    """The keywords are explained in docs/production.md."""

    columns: Names | None = None
    exclude: Names | None = None
    output: OutputKind | None = None
    unseen: Unseen = "neutral"
    special: object = None
    missing: Missing = "separate"
    nominal: Names | None = None
    ordinal: Mapping[Any, Iterable[Any]] | None = None
    task: Task | None = None
    event: object = None
    weights: Source | None = None
    frequency: Source | None = None
    n_jobs: int | None = None
    progress: bool | None = None

    @abstractmethod
    def _default_output(self, model: Model) -> OutputKind: ...

    def _output_kind(self, model: Model) -> OutputKind:
        return self.output or self._default_output(model)

    def _prepare(self, X: Any, y: Any, sample_weight: Any) -> TrainingSet:
        """Check the options, and read the target."""
        forms.check_choice("output", self.output, (None, *get_args(OutputKind.__value__)))
        self._refuses()
        if y is None and self._needs_target:
            raise DataError(
                f"{type(self).__name__} requires y to be passed, but the target y is None; give "
                "its values or its column's name"
            )
        job = TrainingSet.of(X, y, sample_weight, self.get_params())
        self._picked = {
            option: job.setup.backend.select_names(option, job.params[option]) or []
            for option in ("columns", "exclude", "nominal")
            if _has_selector(job.params[option])
        }
        return job

    def _adopt(self, model: Model) -> Self:
        """Take on `model`, unless it cannot give the output asked for."""
        outputs_of(next(iter(model.bins.values())), self._output_kind(model))
        self._fitted = saved.PortableModel(model)
        self._rebinned: tuple[saved.PortableModel, ...] = ()
        return self

    @abstractmethod
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the bins of every column."""

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Any:
        """`fit`, then `transform` the same rows."""
        data = opened(X)
        return self._in_kind_of(X, self.fit(data, y, **fit_params).transform(data))

    def rebin(
        self, X: Any, y: Any, feature: Hashable, bins: FixedBins, sample_weight: Any = None
    ) -> Self:
        """Give one fitted column these `bins`, and count `X` and `y` in them. The others stay.

        `bins` is as in `per_column`: cuts, groups of levels, or a number of bins or quantiles.
        """
        model, params = self._model, self.get_params()
        if model.inputs == tuple(by_name(range(len(model.inputs)))):
            params, feature = with_names(params), by_name(feature)
        name = self.bins_[feature].feature
        if bins is None:
            raise OptionError("rebin needs bins; to search again, call fit")
        own = {str(key): value for key, value in (params.get("per_column") or {}).items()}
        nominal = forms.as_list(params["nominal"])
        params |= {
            "columns": [name],
            "per_column": {name: {**own.get(name, {}), "bins": bins}},
            "nominal": [n for n in nominal if isinstance(n, pl.Expr) or str(n) == name],
            "ordinal": {k: v for k, v in (params["ordinal"] or {}).items() if str(k) == name},
        }
        job = TrainingSet.like(model, X, y, sample_weight, params)
        new = job.model(job.fitter.fit([name], job.options))
        if (new.task, new.classes) != (model.task, model.classes):
            raise DataError(f"the target for column {name!r} is not like the one fitted on before")
        if new.weighted != model.weighted:
            raise OptionError(
                f"the other columns were fitted with{'' if model.weighted else 'out'} weights, so "
                f"column {name!r} must be too; see sample_weight="
            )
        # `scorecard` tries the replaced bins, to recognise a model that was fitted on them.
        old = saved.PortableModel(replace(model, bins={name: model.bins[name]}, selected=(name,)))
        rebinned = (*getattr(self, "_rebinned", ()), old)
        self._adopt(replace(model, bins={**model.bins, **new.bins}))
        self._rebinned = rebinned
        return self

    @property
    def _model(self) -> Model:
        if not self.__sklearn_is_fitted__():
            raise not_fitted(f"this {type(self).__name__} is not fitted yet; call fit first")
        return self._fitted.model

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fitted")

    def _outputs(self) -> list[Output]:
        model = self._model
        kind = self._output_kind(model)
        return [output for name in model.selected for output in outputs_of(model.bins[name], kind)]

    def _details(self) -> dict[str, Any]:
        # Weights that were given as values belong to the rows, and an expression has no saved form.
        of_rows = [k for k in ("weights", "frequency") if not isinstance(getattr(self, k), str)]
        unit = getattr(self, "unit", None)
        if not all(isinstance(each, str | int) for each in forms.as_list(unit)):
            of_rows.append("unit")
        details = {k: v for k, v in self.get_params().items() if k not in of_rows}
        # Nor has a selector, so the columns that it picked stand for it.
        for option, names in getattr(self, "_picked", {}).items():
            if _has_selector(details[option]):
                details[option] = list(self._model.bins) if option == "columns" else names
        return details

    @classmethod
    def _restore(cls, model: Model, details: Mapping[str, Any]) -> Self:
        return cls(**details)._adopt(model)

    @property
    def bins_(self) -> dict[Any, Bins]:
        """The bins of each fitted column, selected or not."""
        return _ByName(self._model.bins)

    @property
    def selected_(self) -> list[str]:
        """The fitted columns that `transform` puts out."""
        return list(self._model.selected)

    @property
    def skipped_(self) -> dict[str, str]:
        """The columns that could not be binned, each with the reason. They are passed through."""
        return dict(self._model.skipped)

    @property
    def n_effective_(self) -> int:
        """The number of rows fitted on, counted by their frequency."""
        return self._model.n_effective

    @property
    def n_dropped_(self) -> int:
        """The number of rows left out, for a missing target or a weight of zero."""
        return self._model.n_dropped

    @property
    def unit_(self) -> str | None:
        """The key columns of any units that the bins allowed for, or "distinct_rows"."""
        return self._model.unit

    @property
    def notes_(self) -> list[str]:
        """What was found in the table as a whole, such as dependent rows or a heavy tail."""
        return list(self._model.notes)

    @property
    def n_features_in_(self) -> int:
        """The number of columns at `fit`, bar those behind the target."""
        return len(self._model.inputs)

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The names of those columns, if they had any."""
        if not self._model.named:
            raise AttributeError("feature_names_in_ needs a fit on a frame with names for columns")
        return np.array(self._model.inputs, dtype=object)

    def get_feature_names_out(
        self, input_features: Iterable[str] | None = None
    ) -> NDArray[np.object_]:
        """The names of the columns that `transform` gives for the columns that `fit` was given."""
        model = self._model
        given = model.inputs if input_features is None else tuple(map(str, input_features))
        if model.named and given != model.inputs:
            raise DataError("input_features is not equal to feature_names_in_")
        if len(given) != len(model.inputs):
            raise DataError(
                f"input_features should have length equal to the {len(model.inputs)} fitted columns"
            )
        pairs, replaced = zip(model.inputs, given, strict=True), self._application().replaced()
        names = [
            new + out.removeprefix(old) for old, new in pairs for out in replaced.get(old, [old])
        ]
        return np.array(names, dtype=object)

    def summary(self) -> pl.DataFrame:
        """Every fitted column's table, stacked, with a first column `feature`."""
        tables = []
        for name, bins in self._model.bins.items():
            tables.append(bins.table.insert_column(0, pl.Series("feature", [name] * len(bins))))
        return pl.concat(tables, how="diagonal")

    def overview(self) -> pl.DataFrame:
        """A row a fitted column: feature, n_bins, iv (two classes), trend, selected, note."""
        model = self._model
        rows = [
            (n, len(b), b.iv, b.trend, n in model.selected, b.note) for n, b in model.bins.items()
        ]
        schema = {
            "feature": str,
            "n_bins": int,
            "iv": float,
            "trend": str,
            "selected": bool,
            "note": str,
        }
        table = pl.DataFrame(rows, schema, orient="row")
        return table if model.kind.has_event else table.drop("iv")

    def scorecard(
        self,
        model: Any,
        points: float = 600,
        odds: float = 50,
        pdo: float = 20,
        *,
        decimals: int | None = None,
        name: str = "score",
        data: Any = None,
    ) -> Scorecard:
        """Turn a logistic model of the WoE columns into points for each bin.

        Args:
            model: A logistic regression that was fitted on the output of `transform`, such as
                scikit-learn's `LogisticRegression` or the result of statsmodels' `Logit`. A
                scikit-learn model without column names must have all the WoE columns, in the
                order of the table that the bins were fitted on.
            points: The score at which the odds against the event are `odds` to one.
            odds: See `points`.
            pdo: The points that double those odds.
            decimals: Round each bin's points to so many decimals.
            name: The name of the column that adds up the points.
            data: Untransformed rows to check the model against: a table with the target's column,
                `(X, y)` or `(X, y, sample_weight)`. They are read into memory. The model's own
                training rows show best whether it was fitted on raw values, on reordered columns
                or before a `rebin`.

        Returns:
            A `Scorecard`, in which more points mean a less likely event.

        Raises:
            UnsupportedTypeError: The model is not a fitted logistic regression.
            DataError: The model has other columns or classes than the bins, would give a
                backwards card, or is contradicted by `data`.
            OptionError: The output is not the WoE of two classes, or an option is out of range.

        Example:
            >>> import binsift as bs
            >>> from sklearn.linear_model import LogisticRegression
            >>> loans = bs.datasets.loans(5000)
            >>> X, y = loans.select("income", "age"), loans["defaulted"]
            >>> binner = bs.Binner().fit(X, y)
            >>> model = LogisticRegression().fit(binner.transform(X), y)
            >>> binner.scorecard(model, data=(X, y)).transform(X).columns
            ['income', 'age', 'score']
        """
        if (output := self._output_kind(self._model)) != "woe":
            raise OptionError(
                "a scorecard needs a model of the WoE columns of two classes, but this "
                f"{type(self).__name__} puts out {output!r}; set output='woe', and refit that"
            )
        if not self._model.kind.has_event:
            raise OptionError("a scorecard needs bins that were fitted on two classes")
        logistic = read_logistic(model, self._model)
        if data is not None:
            rebinned = getattr(self, "_rebinned", ())
            replaced = [bins for old in rebinned for bins in old.model.bins.values()]
            check_against(ScorecardRows.read(data, self, logistic), logistic, self._model, replaced)
        card = Scorecard._of(self._model, logistic, (points, odds, pdo), decimals, name)
        card.unseen, card.n_jobs = self.unseen, self.n_jobs
        return card


def _has_selector(names: object) -> bool:
    return any(isinstance(each, pl.Expr) for each in forms.as_list(names))
