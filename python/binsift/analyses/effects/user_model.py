"""A model of the user's, which is shown the rows in the form that it knows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from binsift.analyses.effects.importance import quality
from binsift.analyses.effects.study import Study
from binsift.errors import BinsiftError, DataError, UnsupportedTypeError
from binsift.input import dtypes
from binsift.ndarrays import Floats, Indices

_METHODS = ("predict_proba", "decision_function", "predict")
# A model that does this much better on its own rows than on others would mislead about itself.
_MEMORY = 0.02


def check_model(model: Any) -> None:
    """Refuse what cannot predict."""
    if isinstance(model, type) or not any(hasattr(model, name) for name in _METHODS):
        raise UnsupportedTypeError(
            "model must be an estimator with predict, predict_proba or decision_function, not "
            f"{model!r}"
        )


def is_classifier(model: Any) -> bool:
    return any(hasattr(model, name) for name in ("classes_", *_METHODS[:2]))


def is_fitted(model: Any) -> bool:
    """Only an estimator in scikit-learn's manner can tell that it is not."""
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        if hasattr(model, "__sklearn_tags__") and hasattr(model, "fit"):
            check_is_fitted(model)
    except NotFittedError:
        return False
    return True


def inputs(model: Any, columns: Sequence[str]) -> list[str] | None:
    """Those of the table's `columns` that a model was fitted on, if it knows their names."""
    names = getattr(model, "feature_names_in_", None)
    # LightGBM writes underscores for blanks, and makes up names for the columns of an array.
    spelled = {name.replace(" ", "_"): name for name in columns} | {name: name for name in columns}
    if names is None or all(n == f"Column_{p}" and n not in spelled for p, n in enumerate(names)):
        return None
    return [spelled.get(name, name) for name in map(str, names)]


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows of a study, as a Polars or pandas frame of the columns `names`."""

    frame: Any
    names: Sequence[str]
    as_array: bool

    def take(self, rows: Indices, name: str | None = None, donors: Indices | None = None) -> Any:
        """With a column, each row takes that from its donor."""
        if isinstance(self.frame, pl.DataFrame):
            taken = self.frame[rows]
            if name is not None and donors is not None:
                taken.replace_column(self.names.index(name), self.frame[name].gather(donors))
        else:
            taken = self.frame.take(rows).reset_index(drop=True)
            if name is not None:
                place = self.names.index(name)
                taken.isetitem(place, self.frame.iloc[donors, place].reset_index(drop=True))
        return taken.to_numpy() if self.as_array else taken


class Given:
    """A fitted `model`, to be questioned on these `rows` of a study."""

    def __init__(self, model: Any, study: Study, table: Rows, rows: Indices) -> None:
        self.rows, self._model, self._table, self._study = rows, model, table, study
        self._method = next(name for name in _METHODS if hasattr(model, name))

    @classmethod
    def copy(cls, model: Any, study: Study, table: Rows, rows: Indices) -> Given:
        """A copy of the model, fitted on the other rows."""
        from sklearn.base import clone

        train, target = study.others(rows), study.target
        y = target.classes.gather(study.y[train]).to_numpy() if target.labels else study.y[train]
        with _blamed("be fitted on"):
            fitted = clone(model)
            fitted.fit(table.take(train), y)
        return cls(fitted, study, table, rows)

    def predict(self, name: str | None = None, donors: Indices | None = None) -> Floats:
        with _blamed("predict"):
            found = np.asarray(
                getattr(self._model, self._method)(self._table.take(self.rows, name, donors))
            )
            outputs = self._outputs(found.reshape(len(self.rows), -1))
        if not np.isfinite(outputs).all():
            moved = "" if name is None else f", once column {name!r} is changed"
            raise DataError(f"the model predicts NaN or infinity for some rows{moved}")
        return outputs

    def _outputs(self, found: Any) -> Floats:
        """As `Study.outputs`."""
        target, (center, scale) = self._study.target, self._study.center_and_scale
        if not target.labels:
            if found.shape[1] != 1:
                raise DataError(f"the model gives {found.shape[1]} values a row, and not one")
            return np.asarray(found.astype(float) / scale - center / scale)
        classes = dtypes.python_values(
            dtypes.physical(target.classes).to_list(), target.classes.dtype
        )
        wanted = [target.event] if len(classes) == 2 else classes
        if self._method == "predict" and is_classifier(self._model):
            return np.column_stack([found[:, 0] == each for each in wanted]).astype(float)
        known = list(getattr(self._model, "classes_", classes))
        if found.shape[1] == 1:
            # One figure stands for the last of two classes.
            found = np.hstack([(self._method != "decision_function") - found, found])
        if found.shape[1] != len(known) or sum(each in known for each in classes) < 2:
            raise DataError(
                f"the model gives {found.shape[1]} values a row for the classes "
                f"{np.array(known).tolist()}, but the target {target.name!r} has {classes}; pass "
                "it as the model knows it"
            )
        own = (found[:, known.index(e)] if e in known else np.zeros(len(found)) for e in wanted)
        return np.column_stack(list(own)).astype(float)


def has_learnt(model: Any, study: Study, table: Rows) -> bool:
    """Whether a fitted model does as well on these rows as only having learnt them by heart would.

    A copy shows how much better such a model does on its own rows than on others.
    """
    held = study.folds[0]
    try:
        copy = Given.copy(model, study, table, held)
    except DataError:
        return False

    def judged(fitted: Any, rows: Indices) -> float:
        predicted = Given(fitted, study, table, rows).predict()
        return quality(study.outputs(rows), predicted, classes=bool(study.target.labels))

    unseen, seen = judged(copy._model, held), judged(copy._model, study.others(held))
    return seen - unseen > _MEMORY and judged(model, held) > (seen + unseen) / 2


@contextmanager
def _blamed(action: str) -> Iterator[None]:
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
