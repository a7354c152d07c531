"""Binner and Discretizer as scikit-learn transformers."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import binsift as bs

EXEMPTIONS = {
    "check_sample_weight_equivalence_on_dense_data": "sample_weight is relative, so it adds no "
    "evidence as repeating rows does; frequency= equals repeating them",
}


@pytest.fixture(scope="module")
def loans():
    frame = bs.datasets.loans(4000).drop("noise_date").to_pandas()
    return frame.drop(columns="defaulted"), frame["defaulted"]


@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit")
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [bs.Binner(), bs.Discretizer(output="index")], ids=repr)
def test_check_estimator(estimator):
    results = estimator_checks.check_estimator(
        estimator, expected_failed_checks=EXEMPTIONS, on_fail=None
    )
    failed = {r["check_name"]: repr(r["exception"]) for r in results if r["status"] == "failed"}
    assert failed == {}
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize(
    "check",
    [
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
        "check_set_output_transform_polars",
    ],
)
def test_names_and_containers(check):
    getattr(estimator_checks, check)("Binner", bs.Binner())


@pytest.mark.slow
def test_a_grid_search_in_two_processes(loans):
    pipeline = make_pipeline(bs.Binner(n_jobs=1), LogisticRegression())
    search = GridSearchCV(pipeline, {"binner__max_bins": [1, 6]}, n_jobs=2, cv=3, scoring="roc_auc")
    assert search.fit(*loans).best_params_ == {"binner__max_bins": 6}
    assert search.best_score_ > 0.65


def test_a_pipeline_passes_names_and_weights(loans):
    X, y = loans
    weights = np.where(y, 1.0, 3.0)
    pipeline = make_pipeline(bs.Binner(select=2), LogisticRegression()).set_output(
        transform="polars"
    )
    pipeline = clone(pipeline).fit(X, y, binner__sample_weight=weights)
    assert list(pipeline[:-1].get_feature_names_out()) == list(pipeline[-1].feature_names_in_)
    assert isinstance(pipeline[0].transform(X), pl.DataFrame)
    assert pipeline[0].bins_ == bs.Binner(weights=weights).fit(X, y).bins_
    assert "Binner" in sklearn.utils.estimator_html_repr(pipeline)


def test_a_column_transformer(loans):
    steps = make_column_transformer((bs.Discretizer(), ["age"]), (bs.Binner(), ["grade"]))
    found = steps.set_output(transform="pandas").fit_transform(*loans)
    assert list(found.columns) == ["discretizer__age", "binner__grade"]
    assert isinstance(found["discretizer__age"].dtype, pd.CategoricalDtype)


def test_parameters_are_stored_untouched():
    per_column = {"age": {"bins": [25, 60]}}
    binner = bs.Binner(per_column=per_column, max_bins="many")
    assert binner.get_params()["per_column"] is per_column
    assert repr(binner) == "Binner(max_bins='many', per_column={'age': {'bins': [25, 60]}})"
    with pytest.raises(ValueError, match="did you mean 'max_bins'"):
        binner.set_params(maxbins=3)


def test_routed_weights_are_never_lost(loans):
    X, y = loans
    weights = np.where(y, 1.0, 3.0)
    with sklearn.config_context(enable_metadata_routing=True):
        model = LogisticRegression().set_fit_request(sample_weight=True)
        with pytest.raises(ValueError, match="not explicitly set as requested"):
            make_pipeline(bs.Binner(), model).fit(X, y, sample_weight=weights)
        pipeline = clone(make_pipeline(bs.Binner().set_fit_request(sample_weight=True), model))
        fitted = pipeline.fit(X, y, sample_weight=weights)[0]
    assert fitted.bins_ == bs.Binner().fit(X, y, weights).bins_


def test_either_not_fitted_error_catches_ours():
    with pytest.raises(NotFittedError) as caught:
        bs.Binner().transform([[1]])
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert isinstance(error, bs.NotFittedError)
        assert isinstance(error, NotFittedError)
