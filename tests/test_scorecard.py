"""Scorecards give the model's own odds, in points."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from sklearn.linear_model import LinearRegression, LogisticRegression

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
