"""How well a model does on rows that it has not seen, and how much worse with a column shuffled."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import Protocol

import numpy as np

from binsift.analyses.effects.study import Study
from binsift.ndarrays import Floats, Indices

# A column is shuffled again until about this many rows have been predicted.
_SHUFFLED_ROWS = 10_000
_MAX_SHUFFLES = 5


class Holdout(Protocol):
    """A fitted model, and the `rows` of a study to judge it on."""

    rows: Indices

    def predict(self, name: str | None = None, donors: Indices | None = None) -> Floats:
        """Predict `Study.outputs` for the rows.

        With a `name`, each row takes its value of that column from its row among the `donors`.
        """


def metric(study: Study, outputs: Floats, predicted: Floats) -> float:
    """Return R², or the mean AUC of each class against the rest; NaN if `outputs` do not vary."""
    from scipy.stats import rankdata

    if not (varies := (outputs != outputs[0]).any(0)).any():
        return np.nan
    if study.target.kind.metric == "r2":
        return float(1 - np.mean((outputs - predicted) ** 2) / np.var(outputs))
    outputs, ranks = outputs[:, varies], rankdata(predicted[:, varies], axis=0)
    n_in_class = outputs.sum(0)
    mean_rank = (ranks * outputs).sum(0) / n_in_class
    return float(np.mean((mean_rank - (n_in_class + 1) / 2) / (len(outputs) - n_in_class)))


def metric_by_fold(
    study: Study, holdouts: Sequence[Holdout], shuffled: int | None = None
) -> Floats:
    """Return the metric in each fold. `shuffled` is the position of any feature to shuffle."""
    # A single model is judged on each fold in turn, to show how much the metric varies.
    splits = list(accumulate(map(len, study.folds[:-1]))) if len(holdouts) == 1 else []
    by_holdout = []
    for holdout in holdouts:
        outputs = np.split(study.outputs(holdout.rows), splits)
        by_shuffle = [
            list(map(partial(metric, study), outputs, np.split(predicted, splits), strict=True))
            for predicted in _predictions(study, holdout, shuffled)
        ]
        by_holdout.append(np.mean(by_shuffle, 0))
    return np.concatenate(by_holdout)


def _predictions(study: Study, holdout: Holdout, shuffled: int | None) -> Iterator[Floats]:
    """Yield the plain predictions, or those for each shuffle of the feature at `shuffled`."""
    if shuffled is None:
        yield holdout.predict()
        return
    rng = study.rng(len(holdout.rows), shuffled)
    for _ in range(min(_MAX_SHUFFLES, math.ceil(_SHUFFLED_ROWS / len(study.y)))):
        yield holdout.predict(study.features[shuffled].name, rng.permutation(holdout.rows))
