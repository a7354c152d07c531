"""Checks a logistic model against rows, to show one that was fitted on other columns.

Penalties, weights and other rows all move a sound model away from the best fit, so that alone
refuses none. A model is refused if it is the best fit to a rival reading of the rows (raw values,
another order, earlier bins), which is sharp but needs its training rows; or if it fits grossly ill.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from binsift.binning.bins import Bins
from binsift.errors import DataError
from binsift.ndarrays import Floats
from binsift.production.logistic.reading import Logistic, sigmoid
from binsift.production.logistic.rows import Rows
from binsift.production.model import Model

# A solver leaves no more than this of the mean gradient. scikit-learn's stops at 1e-4.
_SOLVED = 1.1e-4
# A model's training rows are unknown, so it may be as noisy as one fitted on so few.
_FEW_ROWS = 1000
_REFIT = "refit it on the present output of transform"
_NAME = "name its columns, with model.feature_names_in_ = woe.columns or a fit on a pandas frame"


@dataclass(frozen=True)
class _Sample:
    """Rows with a known target, and weights that average 1."""

    values: Floats
    events: Floats
    weights: Floats

    def imbalance(self, logistic: Logistic, values: Floats) -> float:
        """Return the largest mean gradient of the model's loss on `values`: 0 at the best fit."""
        chance, is_event = sigmoid(logistic.intercept + values @ logistic.slopes), self.events == 1
        residuals = self.weights * (self.events - chance)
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
        gradient, pull = residuals @ values, logistic.penalty * logistic.slopes
        return min(float(np.abs((gradient - p) / sizes).max()) for p in (0, pull))

    def balanced(self) -> _Sample:
        """Return a copy in which both classes have the same total weight."""
        rate = np.average(self.events, weights=self.weights)
        shares = np.where(self.events == 1, rate, 1 - rate)
        return replace(self, weights=self.weights / (2 * shares))

    def gain(self, logistic: Logistic, values: Floats) -> float:
        """Return the model's log-likelihood on `values`, less that of a constant event rate."""
        rate, signs = np.average(self.events, weights=self.weights), 1 - 2 * self.events
        losses = np.logaddexp(0, signs * (logistic.intercept + values @ logistic.slopes))
        return float(self.weights @ (np.logaddexp(0, signs * np.log(rate / (1 - rate))) - losses))

    def best_slopes(self, penalty: float) -> tuple[Floats, Floats]:
        """Return the slopes of a ridge fit by Newton's method, and the information on each."""
        weights = self.weights
        design = np.column_stack([np.ones(len(weights)), self.values])
        ridge, params = np.full(design.shape[1], penalty + 1e-6), np.zeros(design.shape[1])
        ridge[0] = 1e-6
        for _ in range(8):
            chance = sigmoid(design @ params)
            hessian = (design.T * (weights * chance * (1 - chance))) @ design + np.diag(ridge)
            gradient = (weights * (self.events - chance)) @ design - ridge * params
            params += np.linalg.solve(hessian, gradient)
        return params[1:], hessian.diagonal()[1:]


def check_against(rows: Rows, logistic: Logistic, model: Model, replaced: Sequence[Bins]) -> None:
    """Refuse `logistic` if `rows` show that it is no model of the WoE columns of `model`.

    `replaced` holds the bins that `rebin` has replaced, oldest first.
    """
    features = logistic.features
    woe = np.column_stack([rows.woe(model.bins[name]) for name in features])
    if logistic.is_verified:
        return
    known = np.zeros(rows.height, bool) if rows.events is None else ~np.isnan(rows.events)
    if rows.weights is not None:
        known &= rows.weights > 0
    is_reordered = logistic.is_order_assumed and rows.order != features
    # Rows that have lost their weights may say nothing of the target, as when they are counts.
    is_usable = rows.weights is not None or not model.weighted or rows.height == model.n_effective
    if rows.events is None or not is_usable or len(np.unique(rows.events[known])) < 2:
        if is_reordered:
            raise _ambiguous_order(rows, logistic)
        _check_mean(rows, logistic, model, woe)
        return
    _check_rebins(rows, logistic, woe, known, replaced)
    # The model may have been fitted with the weights or without.
    weightings = [np.ones(known.sum())] + ([] if rows.weights is None else [rows.weights[known]])
    samples = [_Sample(woe[known], rows.events[known], w / w.mean()) for w in weightings]
    imbalance = min(sample.imbalance(logistic, sample.values) for sample in samples)
    sample = samples[-1]
    if is_reordered and imbalance > _SOLVED:
        other = sample.values[:, [features.index(name) for name in rows.order]]
        if sample.gain(logistic, other) > sample.gain(logistic, sample.values):
            raise _ambiguous_order(rows, logistic)
    if logistic.is_stochastic or imbalance < 1e-6:
        return
    # A rival comes so much closer by chance about once in 1,000 times, or less.
    bound = min(3 * _SOLVED, imbalance * min(0.1, 0.001 ** (1 / len(features))))
    # On the rows of the fit, it is enough that a solver would stop at the rival, and not here.
    if known.sum() == model.n_effective and imbalance > _SOLVED:
        bound = max(bound, min(_SOLVED, imbalance / 2))
    for values, problem in _other_columns(rows, logistic, woe, samples):
        if any(weighted.imbalance(logistic, values[known]) < bound for weighted in samples):
            raise DataError(problem)
    # On other rows than its own, a model of raw values predicts from those, and not from WoE.
    raw, problem = _raw(rows, logistic, woe)
    woe_gain, raw_gain = (
        max(weighted.gain(logistic, values) for weighted in (sample, sample.balanced()))
        for values in (sample.values, raw[known])
    )
    if woe_gain < 0 and raw_gain > 5:
        raise DataError(problem)
    n_training = min(model.n_effective, _FEW_ROWS)
    misfits = [_misfit(sample, logistic, n_training) for sample in samples]
    if all(misfits):
        raise DataError(misfits[-1])


def _raw(rows: Rows, logistic: Logistic, woe: Floats) -> tuple[Floats, str]:
    """Return `woe` with raw values in each column that has numbers, and the matching refusal."""
    raw = {name: values for name in logistic.features if (values := rows.raw(name)) is not None}
    columns = [raw.get(name, woe[:, place]) for place, name in enumerate(logistic.features)]
    problem = f"the model was fitted on the raw values of {list(raw)}, not on their WoE; {_REFIT}"
    return np.column_stack(columns), problem


def _check_rebins(
    rows: Rows, logistic: Logistic, woe: Floats, known: NDArray[np.bool_], replaced: Sequence[Bins]
) -> None:
    """Refuse a model that a refit on the `known` rows reproduces only with `replaced` bins.

    A rebin often moves the gradient by less than a solver leaves of it, so this takes a refit.
    """
    assert rows.events is not None
    events, earlier, rebinned = rows.events[known], woe[known], set[str]()
    weightings = [None] if rows.weights is None else [None, rows.weights[known]]
    for bins in (bins for bins in reversed(replaced) if bins.feature in logistic.features):
        earlier[:, logistic.features.index(bins.feature)] = rows.woe(bins)[known]
        rebinned.add(bins.feature)
        for weights in weightings:
            gap = logistic.refit_distance(earlier, events, weights)
            if (
                gap < 1e-5
                and logistic.refit_distance(woe[known], events, weights) > 100 * gap + 1e-6
            ):
                raise DataError(
                    f"the model was fitted before the rebin of {sorted(rebinned)}; {_REFIT}"
                )


def _other_columns(
    rows: Rows, logistic: Logistic, woe: Floats, samples: Sequence[_Sample]
) -> Iterator[tuple[Floats, str]]:
    """Yield raw, standardised and reordered columns, each time with the refusal."""
    features = logistic.features
    yield _raw(rows, logistic, woe)
    standard = (woe - woe.mean(0)) / np.where(woe.std(0) > 1e-9, woe.std(0), 1)
    yield standard, f"the model was fitted on standardised WoE of {list(features)}; {_REFIT}"
    if not logistic.is_order_assumed:
        return
    orders = [[features.index(name) for name in rows.order]]
    for weighted in (*samples, samples[0].balanced()):
        best, information = weighted.best_slopes(logistic.penalty)
        # Each column takes the nearest slope that is left, the most precise column first.
        order = np.full(len(features), -1)
        for column in np.argsort(-information):
            order[np.where(order < 0, abs(logistic.slopes - best[column]), np.inf).argmin()] = (
                column
            )
        orders.append(order.tolist())
    for places in orders:
        yield (
            woe[:, places],
            f"the model was fitted on reordered columns, perhaps {[features[p] for p in places]}, "
            f"and not on {list(features)}; {_NAME}",
        )


def _ambiguous_order(rows: Rows, logistic: Logistic) -> DataError:
    return DataError(
        f"the model has no column names, and transform gives {list(rows.order)} for data=, but "
        f"{list(logistic.features)} for the table that the bins were fitted on; {_NAME}"
    )


def _check_mean(rows: Rows, logistic: Logistic, model: Model, woe: Floats) -> None:
    """Refuse a model that predicts the fitted event rate from raw values, but not from WoE."""
    raw, problem = _raw(rows, logistic, woe)
    rate = model.bins[logistic.features[0]].statistics.overall[0]
    raw_gap, woe_gap = (
        abs(sigmoid(logistic.intercept + values @ logistic.slopes).mean() - rate)
        for values in (raw, woe)
    )
    if raw_gap < 0.002 * min(rate, 1 - rate) and woe_gap > 0.1 * min(rate, 1 - rate):
        raise DataError(problem)


def _misfit(sample: _Sample, logistic: Logistic, n_training: int) -> str | None:
    """Describe a slope that neither chance, class weights, a penalty nor overfitting explains."""
    values, events, weights, slopes = sample.values, sample.events, sample.weights, logistic.slopes
    if min(events.sum(), (1 - events).sum()) < 10:
        return None
    # Bisection finds the intercept that suits these rows, whatever the model's class weights.
    log_odds, rate = values @ slopes, np.average(events, weights=weights)
    low, high = -log_odds.max() - 40, -log_odds.min() + 40
    for _ in range(30):
        chance = sigmoid(log_odds + (middle := (low + high) / 2))
        low, high = (middle, high) if np.average(chance, weights=weights) < rate else (low, middle)
    # Squared residuals keep the variance honest where the model is sure and wrong.
    variances = weights * np.maximum(chance * (1 - chance), (events - chance) ** 2 / 2)
    centred = values - variances @ values / (variances.sum() + 1e-9)
    covariance = np.linalg.inv((centred.T * variances) @ centred + np.eye(len(slopes)))
    gradient = (weights * (events - chance)) @ centred
    # A penalty of any strength leaves a gradient along the slopes, or for a lasso their signs.
    pulls = np.column_stack([slopes, np.sign(slopes)][: 1 + logistic.is_lasso])
    strengths = np.linalg.lstsq(pulls.T @ covariance @ pulls, pulls.T @ covariance @ gradient)[0]
    if logistic.is_lasso or strengths[0] > 0:
        gradient -= pulls @ strengths
    steps = covariance @ gradient
    noise = covariance.diagonal() * (np.mean(weights**2) + len(events) / n_training)
    # Overfitted bins have a slope near -1 on their own rows, and a flatter one on any others.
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
