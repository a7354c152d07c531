"""A fitted logistic regression's coefficients, their columns, and the class that it models."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from binsift.binning.bins import Bins, outputs_of
from binsift.errors import DataError, UnsupportedTypeError
from binsift.ndarrays import Floats
from binsift.production.cross_fitting import needs_cross_fitting
from binsift.production.fitted_table import FittedTable

# How far a WoE may have moved on its way to the model, through Float32 or rounding.
_WOE_TOLERANCE = 1e-3
_REQUIREMENT = (
    "a scorecard needs a fitted logistic model of two classes, such as scikit-learn's "
    "LogisticRegression or statsmodels' Logit"
)


@dataclass(frozen=True)
class Logistic:
    """The log-odds of the bins' event: `intercept` plus `slopes` times the WoE of `features`."""

    intercept: float
    slopes: Floats
    features: tuple[str, ...]
    # The model's own labels, as `class_key` gives them, with the event last.
    classes: tuple[object, ...]
    # Whether the model named no columns, so that their order is an assumption.
    is_order_assumed: bool
    # Whether the model kept its training rows, and those hold the present WoE values.
    is_verified: bool = False
    # The inverse of scikit-learn's C, and whether some of that penalty is a lasso.
    penalty: float = 0.0
    is_lasso: bool = False
    # Whether it was fitted by stochastic gradient descent, which stops far from the optimum.
    is_stochastic: bool = False
    # The scikit-learn model that it was read from.
    estimator: Any = None

    def log_odds(self, values: Floats) -> Floats:
        """Return the log-odds for rows of `values`, which has a column for each slope."""
        return np.asarray(self.intercept + values @ self.slopes)

    def reversed(self) -> Logistic:
        """Return the model of the other class."""
        return replace(
            self, intercept=-self.intercept, slopes=-self.slopes, classes=self.classes[::-1]
        )

    def refit_distance(self, values: Floats, events: Floats, weights: Floats | None) -> float:
        """Return how far the slopes move if a clone of the estimator is fitted on these rows."""
        if not hasattr(self.estimator, "__sklearn_clone__"):
            return np.inf
        labels = np.asarray(self.estimator.classes_)
        sign = 1 if class_key(labels[1]) == self.classes[1] else -1
        try:
            with warnings.catch_warnings(action="ignore"):
                clone = self.estimator.__sklearn_clone__()
                clone.fit(values, labels[::sign][events.astype(int)], sample_weight=weights)
        except TypeError, ValueError:
            # These rows are too few for its cross-validation, say, so it was not fitted on them.
            return np.inf
        return float(np.abs(sign * np.ravel(clone.coef_) - self.slopes).max())


def read_logistic(estimator: Any, fitted: FittedTable) -> Logistic:
    """Read a scikit-learn or statsmodels `estimator` of the WoE columns of `fitted`.

    Refuses one that is not logistic, has other columns or classes, or ranks the rows backwards.
    """
    if hasattr(estimator, "params") and hasattr(getattr(estimator, "model", None), "exog_names"):
        logistic = _from_statsmodels(estimator, fitted)
    else:
        logistic = _from_scikit_learn(estimator, fitted)
    # On its training rows, any fit gives the events higher log-odds than the others on average,
    # however many single slopes collinearity has turned.
    covariances = [_event_covariance(fitted.bins[name]) for name in logistic.features]
    if (shares := logistic.slopes * covariances).sum() < -1e-12:
        worst = int(shares.argmin())
        raise DataError(
            f"the scorecard would be backwards: in the model, the odds of the event "
            f"{fitted.event!r} rise with the WoE of column {logistic.features[worst]!r} (slope "
            f"{logistic.slopes[worst]:+.3g}), but a higher WoE means fewer events. It is a model "
            "of the other class, or not of these WoE columns; refit it on the output of "
            "transform, with the target that the bins were fitted on"
        )
    return logistic


def woe_values(bins: Bins) -> Floats:
    """Return the WoE that `transform` puts out for each bin, with that of unseen values last."""
    return np.array(outputs_of(bins, "woe")[0].values, float)


def sigmoid(log_odds: Floats) -> Floats:
    """Return the probabilities for `log_odds`, without overflow."""
    return np.exp(-np.logaddexp(0, -log_odds))


def class_key(label: object) -> object:
    """Return one value for all spellings of a class label, such as 1, 1.0, "1" and True."""
    text = str(label).strip()
    try:
        return float({"true": "1", "false": "0"}.get(text.lower(), text))
    except ValueError:
        return text


def _from_scikit_learn(estimator: Any, fitted: FittedTable) -> Logistic:
    """Read a classifier with `coef_`, `intercept_` and `predict_proba`."""
    attributes = ("coef_", "intercept_", "predict_proba")
    # Discriminant analysis has logistic probabilities, but fits them as if WoE were Gaussian.
    is_discriminant = any("Discriminant" in kind.__name__ for kind in type(estimator).__mro__)
    if is_discriminant or not all(hasattr(estimator, name) for name in attributes):
        remedy = ", or is not fitted"
        if hasattr(estimator, "steps"):
            remedy = "; pass its last step, model[-1], if that was fitted on plain WoE"
        elif hasattr(estimator, "best_estimator_"):
            remedy = "; pass its best_estimator_"
        raise _not_logistic(estimator, remedy)
    classes = np.asarray(getattr(estimator, "classes_", (0, 1))).tolist()
    if len(classes) != 2:
        raise _other_classes(classes, fitted)
    coefficients = estimator.coef_
    dense = coefficients.toarray() if hasattr(coefficients, "toarray") else coefficients
    intercept, slopes = float(np.ravel(estimator.intercept_)[0]), np.ravel(dense).astype(float)
    _require_logistic(
        estimator, lambda rows: estimator.predict_proba(rows)[:, 1], slopes, intercept
    )
    names = list(map(str, getattr(estimator, "feature_names_in_", ())))
    l1_ratio = getattr(estimator, "l1_ratio_", getattr(estimator, "l1_ratio", None))
    logistic = Logistic(
        intercept,
        slopes,
        _features(names, len(slopes), fitted),
        tuple(map(class_key, classes)),
        is_order_assumed=not names,
        penalty=_penalty(estimator),
        is_lasso=bool(np.any(l1_ratio)) or getattr(estimator, "penalty", None) == "l1",
        is_stochastic=hasattr(estimator, "t_"),
        estimator=estimator,
    )
    event = class_key(fitted.event)
    if event not in logistic.classes and logistic.classes != (0, 1):
        raise _other_classes(classes, fitted)
    return logistic.reversed() if event == logistic.classes[0] else logistic


def _penalty(estimator: Any) -> float:
    """Return the weight of the penalty: `alpha` from scikit-learn 1.10 on, and else `1 / C`."""
    if hasattr(estimator, "alpha_"):
        return float(np.ravel(estimator.alpha_)[0])
    inverse = getattr(estimator, "C_", getattr(estimator, "C", None))
    if inverse is not None and not isinstance(inverse, str):
        return 1 / float(np.ravel(inverse)[0])
    # The `alpha` of stochastic gradient descent is on another scale.
    return 0.0 if hasattr(estimator, "t_") else float(getattr(estimator, "alpha", 0))


def _from_statsmodels(result: Any, fitted: FittedTable) -> Logistic:
    """Read the result of a Logit or a GLM. Its training rows, if kept, identify its columns."""
    model, params = result.model, np.asarray(result.params, float)
    # `remove_data` takes the training rows away, and their names unless those have been read.
    exog = None if model.exog is None else np.asarray(model.exog, float)
    names = np.array(list(map(str, model.exog_names or [""] * params.size)), object)
    if params.shape != names.shape:
        raise _not_logistic(model)
    _require_logistic(model, lambda rows: model.predict(params, rows), params, 0.0)
    if exog is not None:
        is_constant = (exog == 1).all(0)
    elif model.exog_names:
        is_constant = np.isin(names, ("const", "Intercept"))
    else:
        is_constant = np.arange(len(params)) == model.data.const_idx
    terms = names[~is_constant].tolist() if model.exog_names else []
    # statsmodels numbers the columns of an array from 1, which may pass for real names.
    is_numbered = terms == [f"x{n + 1}" for n in range(len(terms))]
    if is_numbered and not (exog is None and fitted.named and set(terms) <= set(fitted.selected)):
        terms = []
    slopes = params[~is_constant]
    is_reversed = class_key(fitted.event) == 0
    if exog is None:
        terms = terms or list(map(str, getattr(result, "feature_names_in_", ())))
        features = _features(terms, len(slopes), fitted)
    else:
        features = _features_by_values(exog[:, ~is_constant], terms, fitted)
        # A higher WoE means fewer events, so a clear correlation shows which class is 1.
        total, target = exog[:, ~is_constant].sum(1), np.asarray(model.endog, float)
        covariance = (total - total.mean()) @ target
        if abs(covariance) > 4 * total.std() * target.std() * np.sqrt(len(total)):
            is_reversed = bool(covariance > 0)
    logistic = Logistic(
        float(params[is_constant].sum()),
        slopes,
        features,
        (0, 1),
        is_order_assumed=exog is None and not terms,
        is_verified=exog is not None,
        is_lasso=not slopes.all(),
    )
    return logistic.reversed() if is_reversed else logistic


def _require_logistic(
    estimator: Any, predict: Callable[[Floats], Any], slopes: Floats, intercept: float
) -> None:
    """Refuse an `estimator` whose probabilities are not the sigmoid of its linear predictor."""
    if not (len(slopes) and np.isfinite([intercept, *slopes]).all()):
        raise DataError("the model's coefficients are missing or not finite; refit it")
    # Rows whose log-odds run from -3 to 3, where other links differ most from the logistic.
    rows = np.outer(np.linspace(-3, 3, 7) - intercept, slopes / (slopes @ slopes or 1))
    try:
        # scikit-learn warns that the rows have no column names.
        with warnings.catch_warnings(action="ignore"):
            is_logistic = np.allclose(predict(rows), sigmoid(rows @ slopes + intercept), atol=1e-4)
    except (TypeError, ValueError, IndexError, NotImplementedError) as error:
        raise _not_logistic(estimator) from error
    if not is_logistic:
        raise _not_logistic(estimator, ": it does not predict the sigmoid of its linear terms")


def _not_logistic(estimator: Any, ending: str = "") -> UnsupportedTypeError:
    return UnsupportedTypeError(
        f"{_REQUIREMENT}; this {type(estimator).__name__} is not one{ending}"
    )


def _other_classes(classes: Sequence[object], fitted: FittedTable) -> DataError:
    return DataError(
        f"the model has the classes {classes}, but the bins {list(fitted.classes)}; refit it on "
        "the target that the bins were fitted on"
    )


def output_order(fitted: FittedTable, inputs: Sequence[str]) -> tuple[str, ...]:
    """Return the WoE columns in the order that `transform` gives for a table of `inputs`."""
    features = (feature for name in inputs for feature in fitted.derived_from(name))
    return tuple(feature for feature in features if feature in fitted.selected)


def _features(names: Sequence[str], n_slopes: int, fitted: FittedTable) -> tuple[str, ...]:
    """Return the WoE column of each slope: by `names`, or else in the order of the fit."""
    features = tuple(names) or output_order(fitted, fitted.inputs)
    if foreign := [name for name in features if name not in fitted.selected]:
        raise DataError(
            f"the model uses {foreign}, which are not among the WoE columns; refit it on columns "
            "of selected_ only"
        )
    if len(features) != n_slopes:
        raise DataError(
            f"the model has {n_slopes} coefficients, for {len(features)} WoE columns, and no "
            "column names; set model.feature_names_in_ = woe.columns, or refit it on a pandas frame"
        )
    return features


def _features_by_values(exog: Floats, names: Sequence[str], fitted: FittedTable) -> tuple[str, ...]:
    """Return the WoE column whose values each column of `exog` holds. `names` may be empty."""
    order = output_order(fitted, fitted.inputs)
    features: list[str] = []
    woe = {feature: np.unique(woe_values(fitted.bins[feature])) for feature in order}
    for position, values in enumerate(map(np.unique, exog.T)):
        name = names[position] if names else None
        candidates = [name] if name in woe else [f for f in order if f not in features]
        gaps = {feature: _largest_gap(values, woe[feature]) for feature in candidates}
        if min(gaps.values(), default=np.inf) > _WOE_TOLERANCE:
            # `fit_transform` gives such a column the WoE of other bins, of about the same range.
            cross_fitted = (name for name in candidates if needs_cross_fitting(fitted.bins[name]))
            gaps = {f: 0.0 for f in cross_fitted if abs(values).max() < 2 * abs(woe[f]).max() + 1}
        least = min(gaps.values(), default=np.inf)
        column = "the model's column " + (repr(name) if name else f"x{position + 1}")
        if least > _WOE_TOLERANCE:
            raise DataError(
                f"{column} does not hold the WoE of {'its bins' if name in woe else 'any column'}, "
                "so the model was fitted on raw values, or before a rebin; refit it on the "
                "present output of transform"
            )
        matches = [feature for feature, gap in gaps.items() if gap <= least + 1e-9]
        in_order = exog.shape[1] == len(order) and (*features, matches[0]) == order[: position + 1]
        if len(matches) > 1 and not in_order and values.any():
            raise DataError(
                f"{column} could be any of {matches}, which have the same WoE values; refit it on "
                "a pandas frame, which keeps the names"
            )
        # A column of zeros adds nothing, so it must not take the place of one that does.
        features.append(min(matches, key=lambda feature: not values.any() and woe[feature].any()))
    if len(set(features)) < len(features):
        raise DataError(f"the model uses a column twice, in {features}; refit it with each once")
    return tuple(features)


def _largest_gap(values: Floats, allowed: Floats) -> float:
    """Return the furthest that any of `values` lies from the nearest of the sorted `allowed`."""
    nearest = allowed[np.searchsorted((allowed[1:] + allowed[:-1]) / 2, values)]
    return float(np.abs(values - nearest).max())


def _event_covariance(bins: Bins) -> float:
    """Return the covariance of a column's WoE with the event, on the rows it was fitted on."""
    statistics = bins.statistics
    rows = zip(statistics.shares, statistics.means[0], woe_values(bins), strict=False)
    filled = ((share, rate, woe) for share, rate, woe in rows if share and rate is not None)
    return float(sum(share * (rate - statistics.overall[0]) * woe for share, rate, woe in filled))
