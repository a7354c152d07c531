"""`dendrogram` against a dense matrix of indicators."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

import binsift as bs
from binsift.analyses.dendrogram import function
from tests.helpers import gaps, letters, noise


def dense(frame):
    """Indicators and numbers, with their means in the gaps."""
    columns = {}
    for name, column in frame.to_pandas().items():
        if column.dtype.kind in "if":
            columns[name] = column
        else:
            for level in column.dropna().unique():
                label = str(level).lower() if column.dtype == bool else level
                columns[f"{name} = {label}"] = (column == level).astype(float).where(column.notna())
    table = pd.DataFrame(columns)
    return table.fillna(table.mean())


def assert_equals_dense(frame, **options):
    result, correlations = bs.dendrogram(frame, **options), dense(frame).corr()
    variances, axes = np.linalg.eigh(correlations)
    loadings = pd.Series(np.abs(axes[:, -4:]) @ np.sqrt(variances[-4:]), correlations.index)
    labels = result.labels
    assert result.n_candidates == len(loadings)
    assert result.items["loading"].to_list() == pytest.approx(loadings[labels].tolist())
    assert loadings[labels].min() >= loadings.drop(labels).max() - 1e-9
    own = correlations.loc[labels, labels].to_numpy()
    assert result.correlations.drop("item").to_numpy() == pytest.approx(own, abs=1e-9)
    expected = hierarchy.linkage(squareform(1 - own, checks=False), "average")
    assert hierarchy.cophenet(result.linkage) == pytest.approx(
        hierarchy.cophenet(expected), abs=1e-9
    )
    assert hierarchy.leaves_list(result.linkage).tolist() == list(range(len(labels)))
    return result


@pytest.mark.sweep
@pytest.mark.parametrize("few", [500, 10])
def test_adult(adult, few, monkeypatch):
    monkeypatch.setattr(function, "_FEW_ITEMS", few)
    labels = assert_equals_dense(adult).labels
    assert len(labels) == 35
    married = labels.index("marital-status = Married-civ-spouse")
    assert abs(married - labels.index("relationship = Husband")) == 1


def test_gaps_count_as_the_mean(titanic):
    assert_equals_dense(titanic, top=20)


def test_items_of_a_branch_go_together():
    rng = np.random.default_rng(0)
    causes = dict(zip("abc", rng.normal(size=(3, 5000)), strict=True))
    near = {f"{name}{n}": z + rng.normal(size=5000) for name, z in causes.items() for n in range(3)}
    frame = noise(rng, 5000, 24)
    frame = gaps(frame, *frame.columns, where=rng.random(5000) < 0.5).with_columns(**near)
    branches = bs.dendrogram(frame, top=9).branches(3).group_by("branch").agg("item")
    assert sorted(map(sorted, branches["item"].to_list())) == [
        [f"{c}{n}" for n in range(3)] for c in "abc"
    ]


def test_the_text_shows_the_tree():
    x = np.random.default_rng(0).normal(size=(3, 1000))
    text = repr(bs.dendrogram(pl.DataFrame({"a": x[0], "b": x[0] + x[1], "c": x[2]})))
    drawn = [line[:24].replace("─", "").replace(" ", "") for line in text.splitlines()[-3:]]
    assert drawn in (["┌┬", "│└", "└"], ["┌", "└┬", "└"])


def test_one_column_of_two_levels_is_enough():
    assert bs.dendrogram(pl.DataFrame({"a": letters([1, 2, 2])})).linkage.tolist() == [[0, 1, 2, 2]]
    with pytest.raises(bs.DataError, match="two levels or numbers"):
        bs.dendrogram(pl.DataFrame({"a": [1.5, 2.5]}))
