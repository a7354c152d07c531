"""The user's model, which gets the rows in the form that it was fitted on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from binsift.analyses.effects.importance import metric
from binsift.analyses.effects.study import Study
from binsift.backends.base import Backend
from binsift.errors import BinsiftError, DataError, UnsupportedTypeError
from binsift.input import dtypes
from binsift.ndarrays import Floats, Indices

# The ways to get predictions, the preferred first.
_METHODS = ("predict_proba", "decision_function", "predict")
# A model that does this much better on its training rows than on others cannot be judged on them.
_OVERFIT = 0.02


def check_model(model: Any) -> None:
    """Refuse a `model` that cannot predict."""
    if isinstance(model, type) or not any(hasattr(model, name) for name in _METHODS):
        raise UnsupportedTypeError(
            "model must be an estimator with predict, predict_proba or decision_function, not "
            f"{model!r}"
        )


def is_classifier(model: Any) -> bool:
    """Return whether `model` has classes, or a method that only classifiers have."""
    return any(hasattr(model, name) for name in ("classes_", "predict_proba", "decision_function"))


def is_fitted(model: Any) -> bool:
    """Return whether `model` is fitted. Only one in scikit-learn's manner can say it is not."""
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        if hasattr(model, "__sklearn_tags__") and hasattr(model, "fit"):
            check_is_fitted(model)
    except NotFittedError:
        return False
    return True


def named_inputs(model: Any, columns: Sequence[str]) -> list[str] | None:
    """Return the columns that `model` was fitted on, spelled as in `columns`; None if unnamed."""
    names = getattr(model, "feature_names_in_", None)
    # LightGBM writes underscores for blanks, and makes up names for the columns of an array.
    spelled = {name.replace(" ", "_"): name for name in columns} | {name: name for name in columns}
    if names is None or all(n == f"Column_{p}" and n not in spelled for p, n in enumerate(names)):
        return None
    return [spelled.get(name, name) for name in map(str, names)]


@dataclass(frozen=True, eq=False)
class NativeRows:
    """A study's rows in the user's types, as a Polars or pandas frame of the columns `names`."""

    frame: Any
    names: Sequence[str]
    as_array: bool

    @classmethod
    def for_model(cls, model: Any, backend: Backend, study: Study, names: list[str]) -> NativeRows:
        """Fetch the rows. A model that was fitted on an array gets them as an array."""
        is_unnamed = hasattr(model, "n_features_in_") and named_inputs(model, names) is None
        return cls(backend.native_rows(names, study.positions, study.frame), names, is_unnamed)

    def take(self, rows: Indices, name: str | None = None, donors: Indices | None = None) -> Any:
        """Return these `rows`, with any column `name` taken from the rows `donors` instead."""
        if isinstance(self.frame, pl.DataFrame):
            taken = self.frame[rows]
            if name is not None and donors is not None:
                taken.replace_column(self.names.index(name), self.frame[name].gather(donors))
        else:
            taken = self.frame.take(rows).reset_index(drop=True)
            if name is not None:
                position = self.names.index(name)
                taken.isetitem(position, self.frame.iloc[donors, position].reset_index(drop=True))
        return taken.to_numpy() if self.as_array else taken


class UserModel:
    """A `Holdout` of the user's fitted `model`, on these `rows` of a study."""

    def __init__(self, model: Any, study: Study, table: NativeRows, rows: Indices) -> None:
        self.model, self.rows, self._table, self._study = model, rows, table, study
        self._method = next(name for name in _METHODS if hasattr(model, name))

    @classmethod
    def fit_copy(cls, model: Any, study: Study, table: NativeRows, rows: Indices) -> UserModel:
        """Fit a copy of `model` on all rows but these `rows`."""
        from sklearn.base import clone

        train, target = study.rows_outside(rows), study.target
        y = study.y[train]
        if target.kind.has_classes:
            y = target.classes.gather(y).to_numpy()
        with _blaming_model("be fitted on"):
            fitted = clone(model)
            fitted.fit(table.take(train), y)
        return cls(fitted, study, table, rows)

    def predict(self, name: str | None = None, donors: Indices | None = None) -> Floats:
        """Predict `Study.outputs` for the rows, with any column `name` taken from the `donors`."""
        as_outputs = self._by_class if self._study.target.kind.has_classes else self._scaled
        with _blaming_model("predict"):
            raw = getattr(self.model, self._method)(self._table.take(self.rows, name, donors))
            outputs = as_outputs(np.asarray(raw).reshape(len(self.rows), -1))
        if not np.isfinite(outputs).all():
            moved = "" if name is None else f", once column {name!r} is changed"
            raise DataError(f"the model predicts NaN or infinity for some rows{moved}")
        return outputs

    def _scaled(self, raw: Any) -> Floats:
        """Return the predictions of a continuous target in the units of `Study.outputs`."""
        if raw.shape[1] != 1:
            raise DataError(f"the model gives {raw.shape[1]} values a row, and not one")
        return self._study.standardised(raw.astype(float))

    def _by_class(self, raw: Any) -> Floats:
        """Return a column of predictions for each reported class. An unknown class gets zeros."""
        target = self._study.target
        physical = dtypes.physical(target.classes).to_list()
        classes = dtypes.python_values(physical, target.classes.dtype)
        reported = [classes[number] for number in target.reported]
        model_classes = list(getattr(self.model, "classes_", classes))
        gives_labels = self._method == "predict" and is_classifier(self.model)
        if raw.shape[1] == 1 and not gives_labels:
            # One figure stands for the last of two classes.
            raw = np.hstack([0 - raw if self._method == "decision_function" else 1 - raw, raw])
        has_width = gives_labels or raw.shape[1] == len(model_classes)
        if not (has_width and _are_same_classes(model_classes, classes)):
            gives = "labels" if gives_labels else f"{raw.shape[1]} values a row"
            raise DataError(
                f"the model gives {gives} for the classes {np.array(model_classes).tolist()}, but "
                f"the target {target.name!r} has {classes}; pass it as the model knows it"
            )
        if gives_labels:
            return np.column_stack([raw[:, 0] == label for label in reported]).astype(float)
        columns = (
            raw[:, model_classes.index(label)] if label in model_classes else np.zeros(len(raw))
            for label in reported
        )
        return np.column_stack(list(columns)).astype(float)


def _are_same_classes(first: Sequence[Any], second: Sequence[Any]) -> bool:
    """Return whether two lists of labels can be of one target, of which either may lack classes."""
    # True equals 1, but a Boolean target was never a sample of one with the classes 0, 1 and 2.
    if isinstance(first[0], bool | np.bool_) != isinstance(second[0], bool | np.bool_):
        return set(first) == set(second)
    return sum(label in first for label in second) >= 2


def has_memorised(model: Any, study: Study, table: NativeRows) -> bool:
    """Return whether a fitted model does as well on these rows as only training on them explains.

    A copy shows how much better such a model does on its training rows than on others.
    """
    held = study.folds[0]
    try:
        copy = UserModel.fit_copy(model, study, table, held).model
    except DataError:
        return False

    def judge(fitted: Any, rows: Indices) -> float:
        return metric(study, study.outputs(rows), UserModel(fitted, study, table, rows).predict())

    unseen, seen = judge(copy, held), judge(copy, study.rows_outside(held))
    return seen - unseen > _OVERFIT and judge(model, held) > (seen + unseen) / 2


@contextmanager
def _blaming_model(action: str) -> Iterator[None]:
    """Turn whatever the model raises into a `DataError` that says it cannot do `action`."""
    try:
        yield
    except BinsiftError:
        raise
    except Exception as error:
        raise DataError(
            f"the model cannot {action} these rows; give it the columns that it expects with "
            f"columns=, and data in pandas if it needs that. It raised "
            f"{type(error).__name__}: {error}"
        ) from error
