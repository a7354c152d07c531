"""The default model: a random forest for each fold, on ranks and ordered levels."""

import warnings
from concurrent.futures import Executor
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from binsift.analyses.effects.study import Feature, Study, level_order
from binsift.ndarrays import Floats, Indices

# A forest has so many trees times rows, but within these numbers of trees.
_EFFORT, _TREES = 250_000, (25, 60)
# A tree is grown on at most so many rows.
_TREE_ROWS = 20_000
# The least rows in a leaf are one of these, each tried with so many trees.
_LEAF_ROWS, _TRIAL_TREES = (2, 8, 32), 6
# A level counts as having so many more rows at the overall mean.
_PRIOR_ROWS = 10
# Fewer rows do not pay for a thread.
_THREAD_ROWS = 1000


def tree_count(study: Study) -> int:
    """The trees for each fold."""
    return int(np.clip(_EFFORT // len(study.y), *_TREES))


def forests(study: Study, threads: int, pool: Executor) -> list[Forest]:
    """One for each fold. Noisy targets need large leaves, and intricate ones small leaves."""
    own = [Forest(study, rows, threads, pool) for rows in study.folds]
    leaf = min(_LEAF_ROWS, key=lambda rows: own[0].fit(_TRIAL_TREES, rows, 0).error())
    return [each.fit(tree_count(study), leaf, 1 + fold) for fold, each in enumerate(own)]


class Forest:
    """To be fitted on all but these `rows` of a study."""

    def __init__(self, study: Study, rows: Indices, threads: int, pool: Executor) -> None:
        self.rows, self._study, self._threads, self._pool = rows, study, threads, pool
        self._train = study.others(rows)
        outputs = study.outputs(self._train)
        self._columns = {f.name: _readable(f, self._train, outputs) for f in study.features}
        self._places = {name: place for place, name in enumerate(self._columns)}
        self._matrix = self._stacked(rows)
        # Each tree, with the outputs at each of its nodes.
        self._trees: list[tuple[Any, Floats]] = []

    def _stacked(self, rows: Indices) -> NDArray[np.float32]:
        return np.column_stack([own[rows] for own in self._columns.values()])

    def fit(self, trees: int, leaf_rows: int, stream: int) -> Self:
        from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

        study, width = self._study, len(self._places)
        matrix, y = self._stacked(self._train), study.y[self._train]
        settings = {
            "n_estimators": trees,
            "min_samples_leaf": min(leaf_rows, 1 + len(y) // 20),
            "max_samples": min(len(y), _TREE_ROWS),
            "max_features": min(max(width // 3, round(width**0.5)), round(2 * width**0.5)),
            "n_jobs": self._threads if len(y) >= _THREAD_ROWS else 1,
            "random_state": study.rng(stream).integers(2**31),
        }
        if study.target.labels:
            with warnings.catch_warnings():
                # It takes many classes in few rows for a continuous target.
                warnings.filterwarnings("ignore", "The number of unique classes")
                forest = RandomForestClassifier(**settings).fit(matrix, y)
            is_own = forest.classes_[:, None] == study.classes
            self._trees = [(t.tree_, t.tree_.value[:, 0] @ is_own) for t in forest.estimators_]
        else:
            forest = RandomForestRegressor(**settings).fit(matrix, study.outputs(self._train)[:, 0])
            self._trees = [(t.tree_, t.tree_.value[:, 0]) for t in forest.estimators_]
        return self

    def error(self) -> float:
        """The squared error to expect of a whole forest, in which the trees' scatter is less."""
        each = np.array([own[tree.apply(self._matrix)] for tree, own in self._trees])
        error = np.mean((each.mean(0) - self._study.outputs(self.rows)) ** 2)
        return float(
            error - each.var(0, ddof=1).mean() * (1 / len(each) - 1 / tree_count(self._study))
        )

    def predict(self, name: str | None = None, donors: Indices | None = None) -> Floats:
        """As `Holdout.predict`."""
        if name is None or donors is None:
            return self._predicted(self._matrix)
        column, values = self._matrix[:, self._places[name]], self._columns[name]
        column[:] = values[donors]
        predicted = self._predicted(self._matrix)
        column[:] = values[self.rows]
        return predicted

    def _predicted(self, matrix: NDArray[np.float32]) -> Floats:
        """The forest's own method would check the rows and start threads in every call."""

        def total(rows: NDArray[np.float32]) -> Any:
            return sum(own.take(tree.apply(rows), 0) for tree, own in self._trees)

        parts = np.array_split(matrix, max(1, min(self._threads, len(matrix) // _THREAD_ROWS)))
        totals = (self._pool.map if len(parts) > 1 else map)(total, parts)
        return self._study.unfavoured(np.concatenate(list(totals)) / len(self._trees))


def _readable(feature: Feature, train: Indices, outputs: Floats) -> NDArray[np.float32]:
    """Unordered levels go by their target in the `train` rows, so that one cut can part them."""
    codes = feature.codes
    if feature.binned and feature.is_unordered:
        order = level_order(codes[train], outputs, feature.binned.bins, _PRIOR_ROWS)
        codes = np.argsort(order)[codes]
    return np.where(codes < 0, np.nan, codes).astype(np.float32)
