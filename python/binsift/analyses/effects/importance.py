"""How well a model does on rows that it has not seen, and how much worse with a column shuffled."""

from typing import Protocol

import numpy as np

from binsift.analyses.effects.study import Study
from binsift.ndarrays import Floats, Indices

# A column is shuffled again until about so many rows have been predicted, up to so many times.
_ROWS, _MOST_REPEATS = 10_000, 5


class Holdout(Protocol):
    """A fitted model, and the `rows` of a study to question it on."""

    rows: Indices

    def predict(self, name: str | None = None, donors: Indices | None = None) -> Floats:
        """A row as in `Study.outputs` for each row. With a column, each has its donor's in it."""


def quality(outputs: Floats, predicted: Floats, *, classes: bool) -> float:
    """R², or the mean AUC of each class against the rest. NaN if the `outputs` do not vary."""
    from scipy.stats import rankdata

    if not (varies := (outputs != outputs[0]).any(0)).any():
        return np.nan
    if not classes:
        return float(1 - np.mean((outputs - predicted) ** 2) / np.var(outputs))
    outputs, ranks = outputs[:, varies], rankdata(predicted[:, varies], axis=0)
    own = outputs.sum(0)
    return float(np.mean(((ranks * outputs).sum(0) / own - (own + 1) / 2) / (len(outputs) - own)))


def repeats(study: Study) -> int:
    """How often each column is shuffled."""
    return min(_MOST_REPEATS, -(-_ROWS // len(study.y)))


def qualities(
    study: Study, holdout: Holdout, parts: list[Indices], place: int | None = None
) -> Floats:
    """The quality in these `parts` of the rows, as they are or with one feature shuffled."""
    outputs, classes = study.outputs(holdout.rows), bool(study.target.labels)

    def by_part(predicted: Floats) -> Floats:
        return np.array([quality(outputs[own], predicted[own], classes=classes) for own in parts])

    if place is None:
        return by_part(holdout.predict())
    name, rng = study.features[place].name, study.rng(len(holdout.rows), place)
    shuffled = (holdout.predict(name, rng.permutation(holdout.rows)) for _ in range(repeats(study)))
    return np.asarray(np.mean(list(map(by_part, shuffled)), 0))
