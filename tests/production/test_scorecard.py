"""Scorecards give the model's own odds, in points."""

import pickle

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import (
    LinearRegression,
    LogisticRegression,
    LogisticRegressionCV,
    SGDClassifier,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import binsift as bs

LOANS = bs.datasets.loans(5000)
X, Y = LOANS.select("income", "age", "purpose", "debt_ratio"), LOANS["defaulted"]
WORDS = Y.replace_strict({True: "bad", False: "good"})


def points(chance, base=600, odds=50, pdo=20):
    return base + pdo * np.log2((1 - chance) / chance / odds)


@pytest.mark.parametrize(("binned_on", "model_on"), [(Y, Y), (WORDS, WORDS), (WORDS, Y.cast(int))])
@pytest.mark.parametrize("columns", [X.columns, ["purpose", "age"]])
def test_the_score_is_the_models_odds(binned_on, model_on, columns):
    binner = bs.Binner().fit(X, binned_on)
    woe = binner.transform(X).select(columns)
    card = binner.scorecard(LogisticRegression().fit(woe, model_on), points=500, odds=20, pdo=40)
    chance = LogisticRegression().fit(woe, Y).predict_proba(woe)[:, 1]
    found = card.transform(X)
    assert found["score"].to_numpy() == pytest.approx(points(chance, 500, 20, 40), abs=1e-3)
    assert set(found.columns) == {*columns, "score"}
    assert set(found["age"]) <= set(card.table.filter(feature="age")["points"])


@pytest.mark.parametrize("form", [pl.DataFrame.to_pandas, pl.DataFrame.to_numpy])
def test_models_with_and_without_names(form):
    binner = bs.Binner(columns=X.columns[::-1]).fit(X, Y)
    woe = form(binner.transform(X))
    logit = sm.Logit(Y.to_pandas(), sm.add_constant(woe)).fit(disp=False)
    assert binner.scorecard(logit).transform(X)["score"].to_numpy() == pytest.approx(
        points(logit.predict())
    )
    model = LogisticRegression().fit(woe, Y)
    found = binner.scorecard(model).transform(X.to_numpy())[:, -1]
    assert found == pytest.approx(points(model.predict_proba(woe)[:, 1]))


def test_whole_points_and_rows_for_unseen_values():
    binner = bs.Binner().fit(X, Y)
    card = binner.scorecard(
        LogisticRegression().fit(binner.transform(X), Y), decimals=0, name="total"
    )
    assert (card.table["points"] % 1 == 0).all()
    new = pl.DataFrame(
        {"income": [None], "age": [None], "purpose": ["yacht"], "debt_ratio": [None]}
    )
    rows = card.table.filter(
        pl.col("bin")
        == pl.when(feature="purpose").then(pl.lit("(unseen)")).otherwise(pl.lit("(missing)"))
    )
    assert card.transform(new).row(0) == (*rows["points"], rows["points"].sum())
    assert "(unseen)" not in card.table.filter(feature="age")["bin"]


def test_an_unfit_model_is_refused():
    binner = bs.Binner().fit(X, Y)
    woe = binner.transform(X)
    for model, message in [
        (LogisticRegression(), "fitted logistic model"),
        (LinearRegression().fit(woe, Y), "this LinearRegression is not one"),
        (LogisticRegression().fit(woe.with_columns(raw=1), Y), r"\['raw'\]"),
        (LogisticRegression().fit(woe.to_numpy()[:, :2], Y), "2 coefficients, for 4"),
        (LogisticRegression().fit(woe, WORDS), "classes"),
    ]:
        with pytest.raises(bs.BinsiftError, match=message):
            binner.scorecard(model)
    with pytest.raises(bs.OptionError, match="puts out 'mean'"):
        bs.Binner(output="mean").fit(X, Y).scorecard(LogisticRegression().fit(woe, Y))
    with pytest.raises(bs.OptionError, match="pdo must be a number above 0"):
        binner.scorecard(LogisticRegression().fit(woe, Y), pdo=0)


BINNER = bs.Binner().fit(X, Y)
WOE, EVENTS = BINNER.transform(X), Y.to_numpy()
SHUFFLED = ["debt_ratio", "purpose", "age", "income"]


def scores(model, binner=BINNER, **options):
    return binner.scorecard(model, **options).transform(X)["score"].to_numpy()


@pytest.mark.sweep
@pytest.mark.parametrize("event", [True, False])
@pytest.mark.parametrize("labels", [(False, True), (0, 1), (1, 2), ("good", "bad")])
def test_no_coding_of_the_classes_gives_a_backwards_card(labels, event):
    target = np.where(EVENTS, labels[1], labels[0])
    binner = bs.Binner(event=labels[event]).fit(X, target)
    woe, is_event = binner.transform(X).to_numpy(), target == labels[event]
    right = scores(LogisticRegression().fit(woe, target), binner)
    assert right[is_event].mean() < right[~is_event].mean()
    with pytest.raises(bs.DataError, match=r"backwards.*column '\w+'"):
        scores(LogisticRegression().fit(woe, np.where(EVENTS, *labels)), binner)
    for ones in (is_event, ~is_event):
        logit = sm.Logit(ones, sm.add_constant(woe)).fit(disp=False)
        chance = logit.predict() if ones is is_event else 1 - logit.predict()
        assert scores(logit, binner) == pytest.approx(points(chance))


def test_a_positive_slope_from_collinearity_is_kept():
    rng = np.random.default_rng(0)
    signal, noise = rng.normal(size=(2, 5000))
    table = pl.DataFrame({"a": signal + noise, "b": noise + 0.4 * signal})
    y = rng.random(5000) < 1 / (1 + np.exp(-2 * signal))
    binner = bs.Binner().fit(table, y)
    model = LogisticRegression().fit(binner.transform(table), y)
    assert model.coef_.max() > 0
    binner.scorecard(model, data=(table, y))


@pytest.mark.parametrize("prepend", [True, False])
@pytest.mark.parametrize("columns", [SHUFFLED, ["debt_ratio", "income"]])
def test_statsmodels_columns_are_known_by_their_values(columns, prepend):
    exog = sm.add_constant(WOE.select(columns).cast(pl.Float32), prepend=prepend)
    for model in (sm.Logit(EVENTS, exog), sm.GLM(EVENTS, exog, sm.families.Binomial())):
        result = model.fit(disp=False)
        assert scores(result) == pytest.approx(points(result.predict()))


def test_statsmodels_shows_raw_values_and_old_bins_without_data():
    raw = sm.Logit(EVENTS, sm.add_constant(X.select("age").to_pandas())).fit(disp=False)
    with pytest.raises(bs.DataError, match="'age' does not hold the WoE"):
        scores(raw)
    result = sm.Logit(EVENTS, sm.add_constant(WOE)).fit(disp=False)
    with pytest.raises(bs.DataError, match="x2 does not hold the WoE"):
        scores(result, bs.Binner().fit(X, Y).rebin(X, Y, "age", [40]))
    expected = scores(result)
    result.remove_data()
    assert scores(result) == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore")
def test_only_logistic_models_are_taken():
    woe, y = WOE.to_numpy()[:1000], EVENTS[:1000]
    exog, probit = sm.add_constant(woe), sm.families.Binomial(sm.families.links.Probit())
    estimators = [
        LinearDiscriminantAnalysis(),
        SGDClassifier(loss="modified_huber", random_state=0),
        GaussianNB(),
        SVC(kernel="linear", probability=True, random_state=0),
        make_pipeline(StandardScaler(), LogisticRegression()),
    ]
    results = [kind(y * 1, exog) for kind in (sm.Probit, sm.MNLogit, sm.OLS, sm.Poisson)]
    results = [model.fit() for model in (*results, sm.GLM(y, exog, probit))]
    for model in [*(estimator.fit(woe, y) for estimator in estimators), *results, None]:
        with pytest.raises(bs.UnsupportedTypeError, match="is not one"):
            scores(model)
    for model in (
        LogisticRegressionCV(cv=2, scoring="neg_log_loss").fit(woe, y),
        SGDClassifier(loss="log_loss", random_state=0).fit(woe, y),
        LogisticRegression().fit(woe, y).sparsify(),
    ):
        assert scores(model, data=(X, Y))[:1000] == pytest.approx(
            points(model.predict_proba(woe)[:, 1])
        )


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_rows_show_what_the_model_was_fitted_on(class_weight):
    def fitted(frame):
        return LogisticRegression(class_weight=class_weight).fit(np.asarray(frame), Y)

    with pytest.raises(bs.DataError, match="reordered columns"):
        scores(fitted(WOE.select(SHUFFLED)), data=(X, Y))
    with pytest.raises(bs.DataError, match="standardised"):
        scores(fitted(StandardScaler().fit_transform(WOE)), data=(X, Y))
    binner = bs.Binner().fit(X, Y).rebin(X, Y, "age", [40]).rebin(X, Y, "age", [30, 50])
    with pytest.raises(bs.DataError, match=r"before the rebin of \['age'\]"):
        scores(fitted(WOE), pickle.loads(pickle.dumps(binner)), data=(X, Y))
    scores(fitted(binner.transform(X)), binner, data=(X, Y))


def test_rows_show_a_model_of_raw_values():
    rng = np.random.default_rng(0)
    table = pl.DataFrame({"tenure": rng.uniform(0, 40, 4000), "limit": rng.uniform(5, 9, 4000)})
    y = rng.random(4000) < 1 / (1 + np.exp(table["tenure"] / 10 + table["limit"] - 8).to_numpy())
    binner = bs.Binner().fit(table[:3000], y[:3000])
    model = LogisticRegression().fit(table[:3000], y[:3000])
    for data in ((table[:3000], y[:3000]), (table[3000:], y[3000:]), table[:3000]):
        with pytest.raises(bs.DataError, match=r"raw values of \['tenure', 'limit'\]"):
            binner.scorecard(model, data=data)


def test_rows_show_a_slope_that_is_far_off():
    model = LogisticRegression().fit(WOE.with_columns(pl.col("debt_ratio") / 5), Y)
    with pytest.raises(bs.DataError, match=r"does not fit the rows.*'debt_ratio'"):
        scores(model, data=(X, Y))


def test_an_unnamed_model_of_a_table_in_another_order():
    table = X.select(SHUFFLED)
    model = LogisticRegression().fit(BINNER.transform(table).to_numpy(), Y)
    for data in (table, (table, Y)):
        with pytest.raises(bs.DataError, match="feature_names_in_"):
            scores(model, data=data)
    expected = points(model.predict_proba(BINNER.transform(table).to_numpy())[:, 1])
    model.feature_names_in_ = SHUFFLED
    assert scores(model, data=(table, Y)) == pytest.approx(expected)
    scores(LogisticRegression().fit(WOE.to_numpy(), Y), data=(table, Y))


@pytest.mark.sweep
@pytest.mark.parametrize("options", [{}, {"alpha": 1e3}, {"class_weight": "balanced"}])
@pytest.mark.parametrize("weights", [None, np.random.default_rng(0).lognormal(size=3000)])
def test_sound_models_pass_on_any_rows(options, weights):
    binner = bs.Binner(preset="scorecard").fit(X[:3000], Y[:3000])
    woe = binner.transform(X[:3000]).to_numpy()
    model = LogisticRegression(**options).fit(woe, Y[:3000], sample_weight=weights)
    for rows in (slice(3000), slice(3000, None), slice(-50, None), slice(1)):
        binner.scorecard(model, data=(X[rows], Y[rows]))
        binner.scorecard(model, data=X[rows])
    binner.scorecard(model, data=(X[:3000], Y[:3000], weights))


def test_every_form_of_data_is_read(tmp_path):
    import dask.dataframe as dd

    table = X.with_columns(outcome=WORDS)
    binner = bs.Binner().fit(table, "outcome")
    right, wrong = (
        LogisticRegression().fit(binner.transform(X).select(columns).to_numpy(), Y)
        for columns in (X.columns, SHUFFLED)
    )
    table.write_csv(tmp_path / "loans.csv")
    table.write_parquet(tmp_path / "loans.parquet")
    frames = [table, table.lazy(), table.to_pandas(), table.to_arrow(), *tmp_path.iterdir()]
    pairs = [(X, Y), (X.to_numpy(), WORDS.to_list()), (table, pl.col("outcome") == "bad")]
    for data in [*frames, dd.from_pandas(table.to_pandas(), 2), *pairs]:
        binner.scorecard(right, data=data)
        with pytest.raises(bs.DataError, match="reordered"):
            binner.scorecard(wrong, data=data)
    for data, message in [
        (table.drop("age"), "'age'"),
        (table.head(0), "no rows"),
        ((X, X["purpose"]), "the target in data="),
        ((X, Y[:9]), "9 values"),
        ((X, Y, -np.ones(len(X))), "weights"),
        ((X, Y, WORDS), "weights"),
        ((X,), "data= must be"),
        (table.with_columns(again="outcome"), "could be the target"),
    ]:
        with pytest.raises(bs.BinsiftError, match=message):
            binner.scorecard(right, data=data)


def test_counted_rows_are_weighed_by_the_binners_frequency():
    table = LOANS.group_by("purpose", "grade", "defaulted").len().sort(pl.all())
    binner = bs.Binner(frequency="len").fit(table, "defaulted")
    woe = binner.transform(table).select("purpose", "grade")
    model = LogisticRegression().fit(woe, table["defaulted"], sample_weight=table["len"])
    for data in (table, table.drop("len")):
        binner.scorecard(model, data=data)


@pytest.mark.parametrize("prepend", [True, False])
@pytest.mark.parametrize("form", [pl.DataFrame.to_pandas, pl.DataFrame.to_numpy])
def test_statsmodels_results_whose_names_were_removed_with_the_data(form, prepend):
    def without_data(columns):
        exog = sm.add_constant(form(WOE.select(columns)), prepend=prepend)
        result = sm.Logit(EVENTS, exog).fit(disp=False)
        expected = points(result.predict())
        result.remove_data()
        return result, pytest.approx(expected)

    result, expected = without_data(WOE.columns)
    assert scores(result) == expected
    with pytest.raises(bs.DataError, match="reordered columns"):
        scores(without_data(SHUFFLED)[0], data=(X, Y))
    result, expected = without_data(["debt_ratio", "income"])
    with pytest.raises(bs.DataError, match=r"2 coefficients, for 4 .* model.feature_names_in_"):
        scores(result)
    result.feature_names_in_ = ["debt_ratio", "income"]
    assert scores(result) == expected
