"""The default model: a random forest for each fold, on ranks and ordered levels."""

import warnings
from concurrent.futures import Executor
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from binsift import _core
from binsift.analyses.effects.study import Feature, Study
from binsift.ndarrays import Floats, Indices

# A forest has about this many trees times rows, but its trees stay within this range.
_EFFORT = 250_000
_TREES = (25, 60)
_MAX_TREE_ROWS = 20_000
# The least rows in a leaf are the best of these, each tried with a few trees.
_LEAF_ROWS = (2, 8, 32)
_TRIAL_TREES = 6
# A level counts as having this many more rows at the overall mean.
_PRIOR_ROWS = 10
# Fewer rows do not pay for a thread.
_THREAD_ROWS = 1000


def tree_count(study: Study) -> int:
    """Return the number of trees for each fold."""
    return int(np.clip(_EFFORT // len(study.y), *_TREES))


def fit_forests(study: Study, threads: int, pool: Executor) -> list[Forest]:
    """Fit a forest for each fold."""
    forests = [Forest(study, rows, threads, pool) for rows in study.folds]
    # Noisy targets need large leaves, and intricate ones small leaves.
    leaf = min(_LEAF_ROWS, key=lambda rows: forests[0].fit(_TRIAL_TREES, rows, 0).error())
    return [forest.fit(tree_count(study), leaf, 1 + fold) for fold, forest in enumerate(forests)]


class Forest:
    """A `Holdout` of a random forest, which is fitted on all rows of a study but these `rows`."""

    def __init__(self, study: Study, rows: Indices, threads: int, pool: Executor) -> None:
        self.rows, self._study, self._threads, self._pool = rows, study, threads, pool
        self._train = study.rows_outside(rows)
        outputs = study.outputs(self._train)
        self._columns = {f.name: _as_numbers(f, self._train, outputs) for f in study.features}
        self._positions = {name: position for position, name in enumerate(self._columns)}
        self._held_out = self._matrix(rows)
        # Each tree, with the outputs at each of its nodes.
        self._trees: list[tuple[Any, Floats]] = []

    def _matrix(self, rows: Indices) -> NDArray[np.float32]:
        return np.column_stack([values[rows] for values in self._columns.values()])

    def fit(self, n_trees: int, leaf_rows: int, stream: int) -> Self:
        """Grow the trees anew, from this `stream` of the study's random numbers."""
        from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

        study, width = self._study, len(self._columns)
        matrix, y = self._matrix(self._train), study.y[self._train]
        settings = {
            "n_estimators": n_trees,
            "min_samples_leaf": min(leaf_rows, 1 + len(y) // 20),
            "max_samples": min(len(y), _MAX_TREE_ROWS),
            "max_features": min(max(width // 3, round(width**0.5)), round(2 * width**0.5)),
            "n_jobs": self._threads if len(y) >= _THREAD_ROWS else 1,
            "random_state": study.rng(stream).integers(2**31),
        }
        if study.target.kind.has_classes:
            with warnings.catch_warnings():
                # scikit-learn suspects a continuous target if there are many classes in few rows.
                warnings.filterwarnings("ignore", "The number of unique classes")
                forest = RandomForestClassifier(**settings).fit(matrix, y)
            to_outputs = forest.classes_[:, None] == study.target.reported
            self._trees = [(t.tree_, t.tree_.value[:, 0] @ to_outputs) for t in forest.estimators_]
        else:
            forest = RandomForestRegressor(**settings).fit(matrix, study.outputs(self._train)[:, 0])
            self._trees = [(t.tree_, t.tree_.value[:, 0]) for t in forest.estimators_]
        return self

    def error(self) -> float:
        """Return the held-out squared error to expect of a full forest, judging by these trees."""
        by_tree = np.array([nodes[tree.apply(self._held_out)] for tree, nodes in self._trees])
        error = np.mean((by_tree.mean(0) - self._study.outputs(self.rows)) ** 2)
        # More trees would average out more of their scatter.
        scatter = by_tree.var(0, ddof=1).mean()
        return float(error - scatter * (1 / len(by_tree) - 1 / tree_count(self._study)))

    def predict(self, name: str | None = None, donors: Indices | None = None) -> Floats:
        """Predict `Study.outputs` for the rows, with any column `name` taken from the `donors`."""
        if name is None or donors is None:
            return self._mean_of_trees()
        column, values = self._held_out[:, self._positions[name]], self._columns[name]
        column[:] = values[donors]
        predicted = self._mean_of_trees()
        column[:] = values[self.rows]
        return predicted

    def _mean_of_trees(self) -> Floats:
        # scikit-learn's `predict` would check the rows and start threads in every call.
        def total(rows: NDArray[np.float32]) -> Any:
            return sum(nodes.take(tree.apply(rows), 0) for tree, nodes in self._trees)

        n_parts = max(1, min(self._threads, len(self.rows) // _THREAD_ROWS))
        parts = np.array_split(self._held_out, n_parts)
        totals = (self._pool.map if n_parts > 1 else map)(total, parts)
        return self._study.without_oversampling(np.concatenate(list(totals)) / len(self._trees))


def _as_numbers(feature: Feature, train: Indices, outputs: Floats) -> NDArray[np.float32]:
    """Return a feature's codes as the trees read them.

    Unordered levels are ranked by their `outputs` in the `train` rows, so that a cut can part them.
    """
    codes = feature.codes
    if feature.binned and feature.is_unordered:
        order = _core.level_order(codes[train], outputs, feature.binned.bins, _PRIOR_ROWS)
        codes = np.argsort(order)[codes]
    return np.where(codes < 0, np.nan, codes).astype(np.float32)
