"""Result objects, and bins applied to new rows."""

import copy
import dataclasses
import datetime as dt
import json
import math
import pickle

import numpy as np
import polars as pl
import pytest

import binsift as bs
from tests.helpers import two


@pytest.fixture(scope="module")
def loans():
    return bs.datasets.loans(3000)


def test_the_columns_of_each_table(loans):
    start = ["feature", "score", "delta_aic", "informative", "explained", "n_bins", "missing_share"]
    for target, ranking, table in [
        ("defaulted", ["iv", "note"], ["event_rate", "woe", "iv"]),
        ("grade", ["note"], [f"share_{grade}" for grade in "ABCDE"]),
        ("income", ["note"], ["target_mean", "target_std"]),
    ]:
        result = bs.screen(loans, target)
        assert result.ranking.columns == start + ranking
        assert result.ranking["score"].is_sorted()
        assert result["age"].table.columns == ["bin", "count", "share", *table]


def test_cross_tables():
    summary = bs.target_summary(two("a", "b").head(90), "y", "x")
    assert summary.counts.to_dict(as_series=False) == {"y": [0, 1], "a": [40, 10], "b": [0, 40]}
    assert summary.row_prop.rows() == [(0, 1, 0), (1, 0.2, 0.8)]
    assert summary.col_prop.rows() == [(0, 0.8, 0), (1, 0.2, 1)]
    assert summary.expected["a"].to_list() == pytest.approx([200 / 9, 250 / 9])
    assert summary.pearson_residuals["b"][0] == pytest.approx(-math.sqrt(160 / 9))
    entropy = -(4 / 9 * math.log(4 / 9) + 5 / 9 * math.log(5 / 9))
    left = -5 / 9 * (0.2 * math.log(0.2) + 0.8 * math.log(0.8))
    assert summary.explained == pytest.approx(1 - left / entropy)


def test_unseen_values_are_neutral():
    bins = bs.target_summary(two("a", "b"), "y", "x").bins
    new = pl.DataFrame({"x": ["a", None, "z"]})
    assert new.select(bins.expr())["x"].to_list() == ["a", "(missing)", "(unseen)"]
    assert new.select(bins.expr("index"))["x"].to_list() == [0, 2, 3]
    assert new.select(bins.expr("woe"))["x"].to_list() == pytest.approx([math.log(4), 0, 0])
    assert new.select(bins.expr("mean"))["x"].to_list() == pytest.approx([0.2, 0.5, 0.5])


def test_a_cut_and_its_neighbours_fall_as_the_label_says():
    bins = bs.target_summary(two(0.7, 0.8), "y", "x").bins
    new = pl.DataFrame({"x": [np.nextafter(0.7, 0), 0.7, np.nextafter(0.7, 1)]})
    assert new.select(bins.expr())["x"].to_list() == ["(-inf, 0.7]"] * 2 + ["(0.7, inf)"]


def test_expressions_stream_and_keep_the_height(loans):
    result = bs.screen(loans, "defaulted", bins=3)
    expressions = [result[name].bins.expr("woe") for name in result]
    eager = loans.select(expressions)
    assert loans.lazy().select(expressions).collect(engine="streaming").equals(eager)
    assert loans.clear().select(expressions).shape == (0, len(result))


def test_outputs_that_the_target_rules_out(loans):
    bins = bs.target_summary(loans, "income", "age").bins
    with pytest.raises(bs.OptionError, match=r"needs two classes.*'age'"):
        bins.expr("woe")
    with pytest.raises(bs.OptionError, match="output must be one of"):
        bins.expr("WoE")


def test_results_are_plain_values(loans):
    result = bs.screen(loans, "defaulted")
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()
    bins = result["age"].bins
    assert copy.deepcopy(bins) == pickle.loads(pickle.dumps(bins)) == bins
    with pytest.raises(dataclasses.FrozenInstanceError):
        bins.feature = "other"


def test_to_dict_is_json():
    summary = bs.target_summary(two(dt.date(2020, 1, 1), dt.date(2021, 1, 1)), "y", "x")
    facts = json.loads(json.dumps(summary.to_dict(), allow_nan=False))
    assert (facts["intervals"], facts["event"], facts["n_dropped"]) == (["2020-01-01"], 1, 0)
    assert [row["count"] for row in facts["table"]] == [50, 50]


def test_users_text_stays_text(tmp_path):
    frame = two("</td><script>", "{{ 7*7 }}\x1b[2J").rename({"x": "<b>年齢</b>", "y": "<i>"})
    result = bs.screen(frame, "<i>")
    summary = result["<b>年齢</b>"]
    for page in (result.to_html(), summary._repr_html_(), summary.to_html(tmp_path / "page.html")):
        assert "&lt;b&gt;年齢&lt;/b&gt;" in page
        assert "<script>" not in page
        assert "<i>" not in page
    assert "{{ 7*7 }}" in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "\x1b" not in repr(summary)


def test_repr_is_short_and_show_is_whole(capsys):
    result = bs.screen(two(1, 2).with_columns(**{f"c{i}": pl.lit(i) for i in range(150)}), "y")
    assert "1 of 151 columns informative" in repr(result)
    assert "111 more rows" in repr(result)
    result.show()
    assert "c149" in capsys.readouterr().out


def test_informative_lists_the_columns_that_pass_best_first(loans):
    result = bs.screen(loans, "defaulted")
    assert result.informative == result.ranking.filter("informative")["feature"].to_list()
    assert result.informative == [name for name in result if result[name].score < -6]
    assert result.informative[0] == "debt_ratio"
    assert 1 < len(result.informative) < len(result)
    assert bs.screen(loans, "defaulted", ["loan_id", "noise_number"]).informative == []
