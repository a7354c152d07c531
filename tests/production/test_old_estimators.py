"""Estimators that commit 505c72a saved, as JSON and as pickles, give what they gave then.

The files in tests/saved/505c72a were written by running this module with that commit's wheel, from
the root of the repository:

    PYTHONPATH=<the unpacked wheel> python -m tests.production.test_old_estimators

Never write them again with later code. `rows.parquet` holds the new rows, and `outputs.json` what
the old code gave for them.
"""

import json
import pickle

import duckdb
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

import binsift as bs
from tests.helpers import ROOT

FOLDER = ROOT / "tests" / "saved" / "505c72a"
# Each estimator, with the values of `output=` that it takes besides its default.
ESTIMATORS = {
    "two-classes": ["label", "index", "mean"],
    "several-classes": ["label", "index", "mean"],
    "continuous": ["label", "index"],
    "quantiles": ["label"],
    "date-parts": ["label"],
    "rebinned": ["label"],
    "discretizer": ["index"],
    "scorecard": [],
}
LOADERS = {"json": bs.load, "pickle": lambda path: pickle.loads(path.read_bytes())}


def old_outputs(name):
    return json.loads((FOLDER / "outputs.json").read_text("utf-8"))[name]


def outputs_of(name, fitted):
    """Return what an estimator gives, as plain values, without the columns that pass through."""
    rows = pl.read_parquet(FOLDER / "rows.parquet")
    outputs = {"type": type(fitted).__name__}
    tables = {"summary": fitted.summary(), "transform": fitted.transform(rows)}
    if name != "scorecard":
        outputs["selected"] = fitted.selected_
        outputs |= {f"{option}=": repr(value) for option, value in fitted.get_params().items()}
        tables["overview"] = fitted.overview()
    for output in ESTIMATORS[name]:
        tables[output] = fitted.set_params(output=output).transform(rows)
    for title, table in tables.items():
        outputs[f"{title} schema"] = str(table.schema)
        for column in table:
            if column.name not in rows.columns or not column.equals(rows[column.name]):
                outputs[f"{title}: {column.name}"] = column.to_list()
    return outputs


@pytest.mark.parametrize("form", LOADERS)
@pytest.mark.parametrize("name", ESTIMATORS)
def test_it_loads_and_gives_the_same(name, form):
    expected = old_outputs(name)
    outputs = outputs_of(name, LOADERS[form](FOLDER / f"{name}.{form}"))
    # Estimators may have gained options since.
    assert {key: outputs.get(key) for key in expected} == expected


@pytest.mark.parametrize("name", ESTIMATORS)
def test_its_sql_gives_the_same(name):
    # The text of the SQL has changed since, so it is run.
    fitted, expected = bs.load(FOLDER / f"{name}.json"), old_outputs(name)
    with duckdb.connect() as connection:
        connection.register("loans", pl.read_parquet(FOLDER / "rows.parquet").to_arrow())
        binned = connection.sql(fitted.to_sql("loans")).pl()
    for column in binned:
        assert column.to_list() == expected[f"transform: {column.name}"]


@pytest.mark.parametrize("form", LOADERS)
def test_its_options_can_be_fitted_again(form):
    binner = LOADERS[form](FOLDER / f"quantiles.{form}")
    assert binner.bins == bs.quantiles(4)
    bins = binner.fit(bs.datasets.loans(1000, seed=2), "defaulted").bins_
    assert (len(bins["debt_ratio"].cuts), len(bins["income"].cuts)) == (3, 2)
    assert bins["age"].cuts == [30, 60]


def fit_estimators():
    loans, numbers = bs.datasets.loans(3000), ["debt_ratio", "age", "income"]
    columns = ["debt_ratio", "income", "grade", "purpose"]
    per_column = {"age": {"bins": [30, 60], "special": [18]}, "income": {"bins": bs.quantiles(3)}}
    risk = pl.col("defaulted").cast(pl.Int8) + (pl.col("age") > 50)
    is_weekend = pl.col("noise_date").dt.weekday() > 5
    binner = bs.Binner(columns=columns).fit(loans, "defaulted")
    model = LogisticRegression().fit(binner.transform(loans)[columns], loans["defaulted"])
    return {
        "two-classes": binner,
        "several-classes": bs.Binner(columns=["debt_ratio", "grade"]).fit(loans, risk),
        "continuous": bs.Binner(columns=columns, weights="age").fit(loans, risk * 1.5),
        "quantiles": bs.Binner(columns=numbers, bins=bs.quantiles(4), per_column=per_column).fit(
            loans, "defaulted"
        ),
        "date-parts": bs.Binner(columns=["noise_date"], date_parts=True).fit(
            loans, loans.select(y=pl.col("defaulted") ^ is_weekend)["y"]
        ),
        "rebinned": bs.Binner(columns=["age", "purpose"])
        .fit(loans, "defaulted")
        .rebin(loans, "defaulted", "age", [25, 40, 65])
        .rebin(loans, "defaulted", "purpose", {"work": ["small business", "education"]}),
        "discretizer": bs.Discretizer(0.1, columns=["income", "purpose"]).fit(loans),
        "scorecard": binner.scorecard(model, decimals=1),
    }


def write_files():
    FOLDER.mkdir()
    # The first rows have a level that was never seen, a special code, and gaps.
    rows = bs.datasets.loans(16, seed=1).drop("loan_id")
    rows[0, "purpose"], rows[1, "age"], rows[2, "income"] = "boat", 18, None
    rows[3, "debt_ratio"], rows[4, "noise_date"] = None, None
    rows.write_parquet(FOLDER / "rows.parquet")
    entries = []
    for name, fitted in fit_estimators().items():
        fitted.save(FOLDER / f"{name}.json")
        (FOLDER / f"{name}.pickle").write_bytes(pickle.dumps(fitted))
        entries.append(f'"{name}": {json.dumps(outputs_of(name, fitted))}')
    (FOLDER / "outputs.json").write_text("{\n" + ",\n".join(entries) + "\n}\n", "utf-8")


if __name__ == "__main__":
    write_files()
