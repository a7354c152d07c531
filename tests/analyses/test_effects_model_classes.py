"""`effects` refuses a model with other classes than the target."""

import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB

import binsift as bs

LOANS = bs.datasets.loans(400).select("debt_ratio", "age", "defaulted")
X, DEFAULTED, THIRDS = LOANS.drop("defaulted"), LOANS["defaulted"], LOANS["age"] % 3


class OnlyLabels:
    """A classifier that has nothing but `predict`."""

    def fit(self, X, y):
        self.model = GaussianNB().fit(X, y)
        self.classes_ = self.model.classes_
        return self

    def predict(self, X):
        return self.model.predict(X)


MODELS = [LogisticRegression, RidgeClassifier, OnlyLabels]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("held_out", [None, True])
@pytest.mark.parametrize(
    ("fitted_on", "target"),
    [
        pytest.param(THIRDS, DEFAULTED, id="three classes, Boolean target"),
        pytest.param(THIRDS.cast(pl.Float64), DEFAULTED, id="three floats, Boolean target"),
        pytest.param(DEFAULTED, THIRDS, id="Boolean classes, target of three"),
        pytest.param(THIRDS.cast(pl.String), THIRDS, id="no class in common"),
    ],
)
def test_effects_refuses_a_model_of_other_classes(model, held_out, fitted_on, target):
    fitted = model().fit(X, fitted_on.to_numpy())
    with pytest.raises(bs.DataError, match=r"for the classes \[.*\], but the target 'y' has \["):
        bs.effects(X.with_columns(y=target), "y", fitted, held_out=held_out)


@pytest.mark.parametrize("model", MODELS)
def test_effects_takes_0_and_1_for_false_and_true(model):
    def auc(fitted_on, target):
        fitted = model().fit(X, fitted_on.to_numpy())
        return bs.effects(X.with_columns(y=target), "y", fitted, held_out=True).performance.value

    numbers = DEFAULTED.cast(pl.Int8)
    assert auc(numbers, DEFAULTED) == auc(DEFAULTED, numbers) == auc(DEFAULTED, DEFAULTED)


@pytest.mark.parametrize("model", MODELS)
def test_effects_takes_rows_that_lack_a_class_of_the_model(model):
    thirds = LOANS["age"].clip(20, 79) // 20 - 1
    rows = X.with_columns(y=thirds).filter(pl.col("y") < 2)
    fitted = model().fit(X / 10, thirds.to_numpy())
    result = bs.effects(rows.with_columns(pl.exclude("y") / 10), "y", fitted, held_out=True)
    assert result.importance["feature"][0] == "age"
