"""`effects`: importance, accumulated local effects and performance."""

import json
import pickle
import re

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from PyALE import ale
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

import binsift as bs
from tests.helpers import gaps, letters, logistic, noise, streamed

STEPS = {"0x": 0.0, "1x": 2.0, "2x": -1.0, "3x": 0.5}


class Truth:
    def predict(self, rows):
        steps = np.array([STEPS[level] for level in rows["g"]])
        return np.sin(2 * np.asarray(rows["a"])) + 2 * np.asarray(rows["b"]) + steps


def additive(rows, seed=0):
    """`a`, `b` and `idle` go together."""
    rng = np.random.default_rng(seed)
    a = rng.uniform(-2, 2, rows)
    own = {"a": a, "b": a / 4 + rng.uniform(-1, 1, rows), "idle": a + rng.normal(size=rows)}
    frame = pl.DataFrame({**own, "g": letters(rng.integers(4, size=rows))})
    return frame.with_columns(y=Truth().predict(frame) + rng.normal(0, 0.3, rows))


def misfit(curve, truth):
    gap = curve["effect"].to_numpy() - np.array([truth(value) for value in curve["value"]])
    return np.abs(gap - np.median(gap))


@pytest.mark.slow
def test_adult(adult):
    result = bs.effects(adult, "income")
    assert "capital-gain" in result.importance["feature"][:3]
    assert result.importance["share"].sum() == pytest.approx(1)
    age = result.ale("age")
    assert age.columns == ["value", "effect", "low", "high"]
    rising = np.interp([20, 25, 30, 35, 40, 45], age["value"], age["effect"])
    assert (np.diff(rising) > 0).all()
    assert 40 <= age["value"][age["effect"].arg_max()] < 60
    assert (result.performance.metric, result.performance.note) == ("auc", None)
    assert not result.performance.is_weak
    assert result.performance.value > 0.9
    assert (result.event, result.n_sample) == (">50K", adult.height)


@pytest.mark.parametrize(("model", "tolerance"), [(Truth(), 1e-9), (None, 0.2)])
def test_ale_recovers_an_additive_function(model, tolerance):
    result = bs.effects(additive(8000), "y", model)
    truths = {
        "a": lambda a: np.sin(2 * a),
        "b": lambda b: 2 * b,
        "g": STEPS.get,
        "idle": lambda _: 0,
    }
    for name, truth in truths.items():
        curve = result.ale(name)
        # A forest is flat beyond its last cuts.
        assert misfit(curve if model or name == "g" else curve[1:-1], truth).max() < tolerance
        assert (curve["low"] <= curve["effect"]).all()
        assert (curve["effect"] <= curve["high"]).all()
    assert result.importance["feature"].to_list() == ["b", "g", "a", "idle"]
    assert result.performance.metric == "r2"
    assert result.performance.value > 0.95


def test_ale_and_importance_agree_with_other_libraries():
    def table(seed):
        frame = additive(1500, seed).with_columns(pl.col("g").str.head(1).cast(pl.Int64))
        return frame.with_columns(pl.col("y") + pl.col("a") * pl.col("g")).to_pandas()

    train, test = table(0), table(1)
    model = RandomForestRegressor(10, random_state=0).fit(train.drop(columns="y"), train["y"])
    result, rows = bs.effects(test, "y", model), test.drop(columns="y")
    for name in rows:
        expected = ale(rows, model, [name], grid_size=20, include_CI=False, plot=False)
        assert result.ale(name)["value"].to_list() == expected.index.tolist()
        assert result.ale(name)["effect"].to_list() == pytest.approx(expected["eff"].tolist())
    expected = permutation_importance(model, rows, test["y"], n_repeats=10, random_state=0)
    found = dict(result.importance.select("feature", "importance").rows())
    assert [found[name] for name in rows] == pytest.approx(expected.importances_mean, abs=0.03)
    assert result.performance.value == pytest.approx(model.score(rows, test["y"]), abs=1e-3)
    assert "as given" in result.performance.method


@pytest.mark.calibration
def test_the_interval_of_a_given_model_covers_its_true_curve():
    class Product:
        def predict(self, rows):
            return rows["a"] * rows["b"]

    covered = []
    for seed in range(40):
        frame = pl.DataFrame(np.random.default_rng(seed).normal(size=(300, 3)), ["a", "b", "y"])
        curve = bs.effects(frame, "y", Product(), grid=5).ale("a")
        covered += list((curve["low"] < 0) & (curve["high"] > 0))
    assert 0.9 < np.mean(covered) < 0.99


@pytest.mark.calibration
def test_noise_is_called_weak_and_has_flat_curves():
    rng = np.random.default_rng(0)
    frame = noise(rng, 2000, 16)
    result = bs.effects(frame.with_columns(y=rng.random(2000) < 0.1), "y")
    assert "too weak" in result.performance.note
    assert result.performance.is_weak
    assert "20/80" in result.performance.note
    curves = pl.concat(result.ale(name).drop("value") for name in frame.columns)
    assert ((curves["low"] <= 0) & (curves["high"] >= 0)).mean() > 0.93


def test_each_of_several_classes_has_a_curve(data_dir):
    result = bs.effects(pl.read_csv(data_dir / "penguins.csv", null_values="NA"), "species")
    curve = result.ale("bill_length_mm")
    assert curve.columns[0] == "class"
    assert curve.group_by("value").agg(pl.sum("effect"))["effect"].abs().max() < 1e-9
    adelie = curve.filter(pl.col("class") == "Adelie")["effect"]
    assert adelie[0] - adelie[-1] > 0.3
    assert "(missing)" in result.ale("sex")["value"]
    assert result.performance.value > 0.98


def test_a_model_that_has_learnt_the_rows_is_judged_by_copies():
    frame = pl.DataFrame(np.random.default_rng(0).normal(size=(600, 4)), [*"abcy"])
    model = RandomForestRegressor(10, random_state=0).fit(frame.drop("y"), frame["y"])
    before = model.predict(frame.drop("y"))
    result, trusted = bs.effects(frame, "y", model), bs.effects(frame, "y", model, held_out=True)
    assert result.performance.value < 0.05 < 0.7 < trusted.performance.value
    assert "has seen these rows" in result.performance.method
    assert result.importance["importance"].max() < 0.1
    assert_frame_equal(result.ale("a"), trusted.ale("a"))
    assert model.predict(frame.drop("y")).tolist() == before.tolist()


def labelled(rows):
    frame = additive(rows)
    is_event = logistic(np.random.default_rng(1), frame["y"].to_numpy() - 1)
    return frame.with_columns(y=pl.Series(np.where(is_event, "bad", "good")))


@pytest.mark.sweep
def test_a_pipeline_sees_whole_columns(convert):
    frame = labelled(1000)
    encoder = make_column_transformer((OneHotEncoder(), ["g"]), remainder="passthrough")
    model = make_pipeline(encoder, LogisticRegression()).fit(frame["g", "b"], frame["y"])
    result = bs.effects(convert(frame), "y", model)
    assert set(result.importance["feature"]) == {"g", "b"}
    assert result.skipped.rows() == [(name, "the model does not read it") for name in ("a", "idle")]
    assert result.event == "bad"
    assert result.ale("b")["effect"].is_sorted()
    auc = roc_auc_score(frame["y"] == "bad", model.predict_proba(frame["g", "b"])[:, 0])
    assert result.performance.value == pytest.approx(auc, abs=0.005)


@pytest.mark.slow
def test_pandas_types_reach_the_model():
    frame = labelled(600).to_pandas().astype({"g": "category"}).set_axis(np.zeros(600))
    frame["id"], seen = np.arange(600), []

    class Watched(HistGradientBoostingClassifier):
        def predict_proba(self, X):
            seen.append(X.dtypes.to_dict())
            return super().predict_proba(X)

    model = Watched(max_iter=5).fit(frame.drop(columns="y"), frame["y"])
    result = bs.effects(frame, "y", model, held_out=True)
    assert all(own == frame.drop(columns="y").dtypes.to_dict() for own in seen)
    assert "id" in result.importance["feature"]


@pytest.mark.parametrize("kind", [LogisticRegression, LinearSVC])
@pytest.mark.parametrize("is_fitted", [True, False])
def test_models_without_names_or_probabilities(kind, is_fitted):
    frame, model = labelled(500), kind()
    if is_fitted:
        model.fit(frame["b", "a"].to_numpy(), frame["y"])
    result = bs.effects(frame, "y", model, columns=["b", "a"])
    assert result.importance["feature"][0] == "b"
    assert result.ale("b")["effect"].is_sorted()
    assert hasattr(model, "coef_") == is_fitted


@pytest.mark.slow
def test_a_sample_is_stated_and_seeded(batch_size):
    frame = gaps(additive(3000), "y", where=np.arange(3000) % 3 == 0)
    first, again, other = (
        bs.effects(frame, "y", sample=300, seed=seed, n_jobs=jobs)
        for seed, jobs in ((0, 1), (0, 2), (1, 2))
    )
    assert (first.n_sample, first.n_effective, first.n_dropped) == (300, 2000, 1000)
    assert first.to_dict() == pickle.loads(pickle.dumps(again)).to_dict() != other.to_dict()
    assert json.loads(json.dumps(first.to_dict()))["ale"]["g"][0].keys() == {
        *first.ale("g").columns
    }
    batch_size(170)
    ordered = bs.effects(streamed(frame.sort("a")), "y", Truth(), sample=300)
    assert ordered.n_sample == 300
    assert ordered.ale("a")["value"].to_list() == pytest.approx(np.linspace(-2, 2, 21), abs=0.2)


@pytest.mark.slow
def test_rows_of_a_unit_stay_in_one_fold():
    rng = np.random.default_rng(0)
    frame = pl.concat([noise(rng, 200, 4).with_columns(y=rng.normal(size=200))] * 5)
    assert bs.effects(frame, "y", unit="distinct_rows").performance.value < 0.05
    visits = frame.with_columns(pl.col("y") + rng.normal(0, 0.1, 1000))
    assert bs.effects(visits, "y").performance.value > 0.5
    assert bs.effects(visits, "y", unit=pl.int_range(1000) % 200).performance.value < 0.05


@pytest.mark.slow
def test_awkward_columns_and_targets_change_nothing():
    frame = additive(300).with_columns(pl.col("a").rank().cast(pl.Int64) * 2, pl.col("y").round())
    frame = gaps(frame, "b", where=np.arange(300) < 30)
    changed = frame.with_columns(
        (pl.col("a") + 17 * 10**17).cast(pl.Datetime("ns")),
        pl.col("b").fill_null(np.nan) * 1e300,
        pl.col("idle").replace(frame["idle"].max(), np.inf),
        pl.col("y") + 2**40,
    )
    first, second = bs.effects(frame, "y"), bs.effects(changed, "y")
    assert_frame_equal(first.importance, second.importance)
    assert_frame_equal(first.ale("a").drop("value"), second.ale("a").drop("value"))
    assert second.ale("a")["value"].dtype == pl.Datetime("ns")


def test_refusals():
    frame = labelled(200)
    numbers = frame["a", "b"]
    with pytest.raises(bs.UnsupportedTypeError, match="model must be"):
        bs.effects(frame, "y", LogisticRegression)
    with pytest.raises(bs.OptionError, match="2 unnamed columns"):
        bs.effects(frame, "y", LogisticRegression().fit(numbers.to_numpy(), frame["y"]))
    with pytest.raises(bs.ColumnNotFoundError, match="'b'"):
        bs.effects(frame.drop("b"), "y", LogisticRegression().fit(numbers, frame["y"]))
    with pytest.raises(bs.DataError, match=r"classes \[False, True\]"):
        bs.effects(frame, "y", LogisticRegression().fit(numbers, frame["y"] == "bad"))
    with pytest.raises(bs.DataError, match="cannot be fitted on"):
        bs.effects(frame, "a", LinearRegression())
    with pytest.raises(bs.DataError, match="only 2 of 200 rows"):
        bs.effects(frame, pl.int_range(pl.len()) < 2)
    with pytest.raises(bs.DataError, match="needs 20 rows"):
        bs.effects(pd.DataFrame({"x": [1, 2, 3], "y": [1, 0, 1]}), "y")
    with pytest.raises(bs.ColumnNotFoundError, match="did you mean 'idle'"):
        bs.effects(additive(50), "y", Truth()).ale("idel")


def test_a_mostly_tied_number_keeps_its_shape_and_its_zero():
    rng = np.random.default_rng(0)
    gain = np.where(rng.random(5000) < 0.96, 0, rng.uniform(0, 10, 5000))
    frame = pl.DataFrame(
        {"gain": gain, "x": rng.normal(size=5000), "y": 3 * np.sin(gain * np.pi / 10)}
    )
    curve = bs.effects(frame, "y").ale("gain")
    expected = 3 * np.sin(curve["value"] * np.pi / 10) - frame["y"].mean()
    assert curve.height > 15
    assert curve["effect"].to_list() == pytest.approx(expected.to_list(), abs=0.6)
    assert curve["effect"][0] == pytest.approx(expected[0], abs=0.03)


def test_a_counter_takes_part_if_the_model_or_the_user_wants_it():
    z = np.random.default_rng(0).normal(size=365)
    frame = pl.DataFrame({"day": np.arange(365), "z": z, "y": np.arange(365) / 10 + z})
    model = LinearRegression().fit(frame["day", "z"], frame["y"])
    for result in (bs.effects(frame, "y", model), bs.effects(frame, "y", columns=["day", "z"])):
        assert result.importance["feature"].to_list() == ["day", "z"]
    assert "as floats" in bs.effects(frame, "y").skipped["reason"][0]


@pytest.mark.slow
def test_copies_of_rows_are_not_learnt_by_heart():
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(
        {"a": rng.normal(size=500), "b": rng.normal(size=500), "y": rng.random(500) < 0.5}
    )
    performance = bs.effects(pl.concat([frame] * 4), "y").performance
    assert performance.value == pytest.approx(0.5, abs=0.08)
    assert "copies of a row" in performance.method
    # Rows that only share their levels are no copies.
    level = rng.integers(60, size=2000)
    alike = pl.DataFrame({"a": level.astype(str), "b": level.astype(str), "y": level % 2})
    assert bs.effects(alike, "y").performance.value > 0.99


@pytest.mark.sweep
@pytest.mark.parametrize("kind", [lambda frame: frame, streamed], ids=["held", "streamed"])
@pytest.mark.parametrize("classes", [2, 3])
def test_a_class_that_a_sample_would_miss(kind, classes):
    rng = np.random.default_rng(0)
    x, noise = rng.random((2, 1_000_000))
    y = np.where(rng.random(len(x)) < 0.002 * (x > 0.8), 2, rng.integers(classes - 1, size=len(x)))
    result = bs.effects(kind(pl.DataFrame({"x": x, "noise": noise, "y": y})), "y", sample=10_000)
    assert result.n_sample == 10_000
    assert result.importance["feature"][0] == "x"
    assert float(re.search("'2' has (.*?)%", result.performance.note)[1]) == pytest.approx(
        100 * np.mean(y == 2), rel=0.05
    )
    curve = result.ale("x")
    effect = (curve if classes == 2 else curve.filter(pl.col("class") == 2))["effect"]
    assert effect[-3:].mean() - effect[:14].mean() == pytest.approx(0.002, rel=0.4)


def test_many_classes_in_few_rows():
    frame = pl.DataFrame({"x": np.arange(120.0), "y": np.arange(120) // 2})
    assert bs.effects(frame, "y", task="classification").performance.value > 0.7


@pytest.mark.parametrize("as_array", [False, True])
def test_lightgbm_with_blanks_in_its_names(as_array):
    loans = bs.datasets.loans(3000).select(
        "age", pl.col("debt_ratio").alias("debt ratio"), "defaulted"
    )
    X = loans.drop("defaulted").to_pandas()
    model = lightgbm.LGBMClassifier(n_estimators=10, num_leaves=4, verbose=-1, n_jobs=1)
    model.fit(X.to_numpy() if as_array else X, loans["defaulted"].to_numpy())
    found = bs.effects(loans.to_pandas(), "defaulted", model)
    assert found.importance["feature"].to_list() == ["debt ratio", "age"]
