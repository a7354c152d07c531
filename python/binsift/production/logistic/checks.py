"""Checks of a logistic model against rows, to show one that was fitted on other columns.

Penalties, weights and other rows all move a sound model away from the best fit, so that alone
refuses none. A model is refused if it is the best fit to a rival reading of the rows (raw values,
another order, earlier bins), which is sharp but needs its training rows; or if it fits grossly ill.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from binsift.binning.bins import Bins
from binsift.errors import DataError
from binsift.ndarrays import Floats
from binsift.production.fitted_table import FittedTable
from binsift.production.logistic.reading import Logistic, sigmoid
from binsift.production.logistic.rows import ScorecardRows

# A solver leaves no more than this of the mean gradient. scikit-learn's stops at 1e-4.
_TOLERANCE = 1.1e-4
# A model's training rows are unknown, so it may be as noisy as one fitted on this few.
_FEW_ROWS = 1000
_REFIT = "refit it on the present output of transform"
_ADD_NAMES = (
    "name its columns, with model.feature_names_in_ = woe.columns or a fit on a pandas frame"
)


@dataclass(frozen=True)
class _LabelledRows:
    """The WoE `values` of the rows that have a target, with weights that average 1."""

    values: Floats
    events: Floats
    weights: Floats

    @cached_property
    def event_rate(self) -> float:
        return float(np.average(self.events, weights=self.weights))

    def max_gradient(self, logistic: Logistic, values: Floats) -> float:
        """Return the largest mean gradient of the model's loss on `values`: 0 at the best fit.

        It allows for any class weights, with or without the penalty. It is infinite if the model
        all but ignores a class.
        """
        is_event = self.events == 1
        residuals = self.weights * (self.events - sigmoid(logistic.log_odds(values)))
        # The model's class weights are those under which its residuals add up to zero.
        ratio = max(-residuals[~is_event].sum(), 1e-99) / max(residuals[is_event].sum(), 1e-99)
        class_weights = np.where(is_event, ratio, 1)
        class_weights /= np.mean(class_weights * self.weights)
        # A model that always predicts one class would be balanced by ignoring the other.
        shares = np.bincount(is_event, class_weights * self.weights) / len(values)
        if shares.min() < 0.2 * np.bincount(is_event, self.weights).min() / len(values):
            return np.inf
        residuals *= class_weights
        # A raw column may be of any size; one of WoE has about the size that solvers expect.
        sizes = np.maximum(np.sqrt(np.mean(values**2, 0)), 1) * len(values)
        gradient, penalty_gradient = residuals @ values, logistic.penalty * logistic.slopes
        return min(float(np.abs((gradient - p) / sizes).max()) for p in (0, penalty_gradient))

    def balanced(self) -> _LabelledRows:
        """Return a copy in which both classes have the same total weight."""
        shares = np.where(self.events == 1, self.event_rate, 1 - self.event_rate)
        return replace(self, weights=self.weights / (2 * shares))

    def gain(self, logistic: Logistic, values: Floats) -> float:
        """Return the model's log-likelihood on `values`, less that of a constant event rate."""
        rate, signs = self.event_rate, 1 - 2 * self.events
        losses = np.logaddexp(0, signs * (logistic.log_odds(values)))
        return float(self.weights @ (np.logaddexp(0, signs * np.log(rate / (1 - rate))) - losses))

    def best_slopes(self, penalty: float) -> tuple[Floats, Floats]:
        """Return the slopes of a ridge fit by Newton's method, and the information on each."""
        weights = self.weights
        design = np.column_stack([np.ones(len(weights)), self.values])
        params = np.zeros(design.shape[1])
        ridge = np.full(design.shape[1], penalty + 1e-6)
        ridge[0] = 1e-6
        for _ in range(8):
            predicted = sigmoid(design @ params)
            hessian = (design.T * (weights * predicted * (1 - predicted))) @ design + np.diag(ridge)
            gradient = (weights * (self.events - predicted)) @ design - ridge * params
            params += np.linalg.solve(hessian, gradient)
        return params[1:], hessian.diagonal()[1:]


def check_against(
    rows: ScorecardRows, logistic: Logistic, fitted: FittedTable, replaced: Sequence[Bins]
) -> None:
    """Refuse `logistic` if `rows` show that it was not fitted on the WoE columns of `fitted`.

    `replaced` holds the bins that `rebin` has replaced, oldest first.
    """
    features = logistic.features
    # This also refuses a table whose columns do not suit the bins.
    woe = np.column_stack([rows.woe(fitted.bins[name]) for name in features])
    if logistic.is_verified:
        return
    labelled = np.zeros(rows.height, bool) if rows.events is None else ~np.isnan(rows.events)
    if rows.weights is not None:
        labelled &= rows.weights > 0
    is_reordered = logistic.is_order_assumed and rows.order != features
    # Rows that have lost their weights may say nothing of the target, as when they are counts.
    is_usable = rows.weights is not None or not fitted.weighted or rows.height == fitted.n_effective
    if rows.events is None or not is_usable or len(np.unique(rows.events[labelled])) < 2:
        if is_reordered:
            raise _ambiguous_order_error(rows, logistic)
        _check_mean(rows, logistic, fitted, woe)
        return
    _check_rebins(rows, logistic, woe, labelled, replaced)
    # The model may have been fitted with the weights or without.
    weightings = [np.ones(labelled.sum())]
    if rows.weights is not None:
        weightings.append(rows.weights[labelled] / rows.weights[labelled].mean())
    rows_by_weighting = [_LabelledRows(woe[labelled], rows.events[labelled], w) for w in weightings]
    weighted = rows_by_weighting[-1]
    gradient = min(variant.max_gradient(logistic, variant.values) for variant in rows_by_weighting)
    if is_reordered and gradient > _TOLERANCE:
        reordered = weighted.values[:, [features.index(name) for name in rows.order]]
        if weighted.gain(logistic, reordered) > weighted.gain(logistic, weighted.values):
            raise _ambiguous_order_error(rows, logistic)
    if logistic.is_stochastic or gradient < 1e-6:
        return
    # A rival comes this much closer by chance about once in 1,000 times, or less.
    bound = min(3 * _TOLERANCE, gradient * min(0.1, 0.001 ** (1 / len(features))))
    # On the rows of the fit, it is enough that a solver would stop at the rival, and not here.
    if labelled.sum() == fitted.n_effective and gradient > _TOLERANCE:
        bound = max(bound, min(_TOLERANCE, gradient / 2))
    for values, problem in _rivals(rows, logistic, woe, rows_by_weighting):
        if any(
            variant.max_gradient(logistic, values[labelled]) < bound
            for variant in rows_by_weighting
        ):
            raise DataError(problem)
    # Even on rows that it was not fitted on, a model of raw values predicts better from those.
    raw, problem = _raw(rows, logistic, woe)
    woe_gain, raw_gain = (
        max(variant.gain(logistic, values) for variant in (weighted, weighted.balanced()))
        for values in (weighted.values, raw[labelled])
    )
    if woe_gain < 0 and raw_gain > 5:
        raise DataError(problem)
    misfits = [
        _misfit(variant, logistic, min(fitted.n_effective, _FEW_ROWS))
        for variant in rows_by_weighting
    ]
    if all(misfits):
        raise DataError(misfits[-1])


def _raw(rows: ScorecardRows, logistic: Logistic, woe: Floats) -> tuple[Floats, str]:
    """Return `woe` with raw values in each column that has numbers, and the matching refusal."""
    raw = {name: values for name in logistic.features if (values := rows.raw(name)) is not None}
    columns = [raw.get(name, woe[:, n]) for n, name in enumerate(logistic.features)]
    problem = f"the model was fitted on the raw values of {list(raw)}, not on their WoE; {_REFIT}"
    return np.column_stack(columns), problem


def _check_rebins(
    rows: ScorecardRows,
    logistic: Logistic,
    woe: Floats,
    labelled: NDArray[np.bool_],
    replaced: Sequence[Bins],
) -> None:
    """Refuse a model that a refit on the `labelled` rows reproduces only with `replaced` bins.

    A rebin often moves the gradient by less than a solver leaves of it, so this takes a refit.
    """
    assert rows.events is not None
    events = rows.events[labelled]
    # The WoE as it was before the rebins of these columns, which are undone one by one.
    earlier, rebinned = woe[labelled], set[str]()
    weightings = [None] if rows.weights is None else [None, rows.weights[labelled]]
    for bins in (bins for bins in reversed(replaced) if bins.feature in logistic.features):
        earlier[:, logistic.features.index(bins.feature)] = rows.woe(bins)[labelled]
        rebinned.add(bins.feature)
        for weights in weightings:
            distance = partial(logistic.refit_distance, events=events, weights=weights)
            if (gap := distance(earlier)) < 1e-5 and distance(woe[labelled]) > 100 * gap + 1e-6:
                raise DataError(
                    f"the model was fitted before the rebin of {sorted(rebinned)}; {_REFIT}"
                )


def _rivals(
    rows: ScorecardRows, logistic: Logistic, woe: Floats, rows_by_weighting: Sequence[_LabelledRows]
) -> Iterator[tuple[Floats, str]]:
    """Yield the raw, standardised and reordered columns, each with its refusal."""
    features = logistic.features
    yield _raw(rows, logistic, woe)
    standard = (woe - woe.mean(0)) / np.where(woe.std(0) > 1e-9, woe.std(0), 1)
    yield standard, f"the model was fitted on standardised WoE of {list(features)}; {_REFIT}"
    if not logistic.is_order_assumed:
        return
    orders = [[features.index(name) for name in rows.order]]
    for variant in (*rows_by_weighting, rows_by_weighting[0].balanced()):
        best, information = variant.best_slopes(logistic.penalty)
        # Each column takes the nearest slope that is left, the most precise column first.
        order = np.full(len(features), -1)
        for column in np.argsort(-information):
            distances = np.where(order < 0, abs(logistic.slopes - best[column]), np.inf)
            order[distances.argmin()] = column
        orders.append(order.tolist())
    for positions in orders:
        problem = f"reordered columns, perhaps {[features[n] for n in positions]}, and not on"
        yield woe[:, positions], f"the model was fitted on {problem} {list(features)}; {_ADD_NAMES}"


def _ambiguous_order_error(rows: ScorecardRows, logistic: Logistic) -> DataError:
    return DataError(
        f"the model has no column names, and transform gives {list(rows.order)} for data=, but "
        f"{list(logistic.features)} for the table that the bins were fitted on; {_ADD_NAMES}"
    )


def _check_mean(rows: ScorecardRows, logistic: Logistic, fitted: FittedTable, woe: Floats) -> None:
    """For rows without a target, refuse a model that gets the event rate from raw values only."""
    raw, problem = _raw(rows, logistic, woe)
    rate = fitted.bins[logistic.features[0]].statistics.overall[0]
    raw_gap, woe_gap = (
        abs(sigmoid(logistic.log_odds(values)).mean() - rate) for values in (raw, woe)
    )
    if raw_gap < 0.002 * min(rate, 1 - rate) and woe_gap > 0.1 * min(rate, 1 - rate):
        raise DataError(problem)


def _misfit(rows: _LabelledRows, logistic: Logistic, n_training: int) -> str | None:
    """Describe any slope that neither chance, class weights, a penalty nor overfitting explains.

    `n_training` is the number of rows that the model is taken to have been trained on.
    """
    values, events, weights = rows.values, rows.events, rows.weights
    slopes = logistic.slopes
    if min(events.sum(), (1 - events).sum()) < 10:
        return None
    # Bisection finds the intercept that suits these rows, whatever the model's class weights.
    log_odds = values @ slopes
    low, high = -log_odds.max() - 40, -log_odds.min() + 40
    for _ in range(30):
        predicted = sigmoid(log_odds + (middle := (low + high) / 2))
        is_too_low = np.average(predicted, weights=weights) < rows.event_rate
        low, high = (middle, high) if is_too_low else (low, middle)
    # Squared residuals keep the variance honest where the model is sure and wrong.
    variances = weights * np.maximum(predicted * (1 - predicted), (events - predicted) ** 2 / 2)
    centred = values - variances @ values / (variances.sum() + 1e-9)
    covariance = np.linalg.inv((centred.T * variances) @ centred + np.eye(len(slopes)))
    gradient = (weights * (events - predicted)) @ centred
    # A penalty of any strength leaves a gradient along the slopes, or for a lasso their signs.
    basis = np.column_stack([slopes, np.sign(slopes)] if logistic.is_lasso else [slopes])
    strengths = np.linalg.lstsq(basis.T @ covariance @ basis, basis.T @ covariance @ gradient)[0]
    if logistic.is_lasso or strengths[0] > 0:
        gradient -= basis @ strengths
    steps = covariance @ gradient
    noise = covariance.diagonal() * (np.mean(weights**2) + len(events) / n_training)
    # Overfitted bins have a slope near -1 on their training rows, and a flatter one on any others.
    is_excused = ((steps > 0) & (slopes > -2) & (slopes < 0)) | (logistic.is_lasso & (slopes == 0))
    scores = np.where(is_excused | (abs(steps) < 0.5), 0, abs(steps) / np.sqrt(noise))
    if scores[worst := int(scores.argmax())] < 4.5:
        return None
    return (
        f"the model does not fit the rows in data=: it has the slope {slopes[worst]:.3g} for the "
        f"WoE of column {logistic.features[worst]!r}, where they call for about "
        f"{slopes[worst] + steps[worst]:.2g}. It may have been fitted on raw or scaled values, "
        f"reordered columns, other bins or another target; {_REFIT}"
    )
