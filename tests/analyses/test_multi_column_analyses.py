"""What the analyses of several columns share: any input, any order, and results that travel."""

import json
import pickle

import numpy as np
import polars as pl
import pytest

import binsift as bs
from tests.helpers import assert_same_tables, mixed, streamed, tables_beyond_one_column, with_roles

KINDS = ["two", "many", "continuous"]


def frames(kind):
    return [with_roles(mixed(seed, 3000, kind)) for seed in (1, 2)]


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_frame_gives_the_same(kind, convert):
    train, test = frames(kind)
    found = tables_beyond_one_column(convert(train), convert(test))
    assert_same_tables(found, tables_beyond_one_column(train, test))


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("roles", [{}, {"weights": "w", "frequency": "f"}], ids=["plain", "roles"])
def test_order_batches_and_threads_do_not_matter(kind, roles, batch_size):
    train, test = frames(kind)
    expected = tables_beyond_one_column(train, test, n_jobs=1, **roles)
    batch_size(700)
    parts = (streamed(each.sort("cents")) for each in (train, test))
    assert_same_tables(tables_beyond_one_column(*parts, n_jobs=3, **roles), expected)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_a_frequency_equals_repeating_the_row(kind):
    train, test = frames(kind)
    repeated = (each[np.repeat(np.arange(3000), each["f"])] for each in (train, test))
    found = tables_beyond_one_column(train, test, False, frequency="f")
    assert_same_tables(found, tables_beyond_one_column(*repeated, False))


@pytest.fixture(scope="module")
def results():
    # The names are patterns to Polars, markup, and columns of the results' own tables.
    names = {
        "age": "*",
        "grade": "count",
        "income": "<b>x</b>",
        "channel": "^a$",
        "secured": "unit",
    }
    loans = bs.datasets.loans(3000).select(*names, "defaulted").rename(names)
    sets, pairs = bs.best_subsets(loans, "defaulted"), bs.interactions(loans, "defaulted")
    return [
        *(sets, pairs, pairs["count", "<b>x</b>"], sets["<b>x</b>", "*", "^a$"]),
        bs.validate(loans[:2000], loans[2000:], "defaulted"),
        bs.validate(loans, target="defaulted", by="^a$"),
        bs.screen(loans, "defaulted", given=["*", "count"], unit="distinct_rows"),
        bs.target_summary(loans, "defaulted", "<b>x</b>", given="^a$", unit="*"),
    ]


def test_results_show_and_pickle(results):
    for result in results:
        assert "<b>x</b>" in repr(result)
        assert "&lt;b&gt;x&lt;/b&gt;" in result.to_html()
        assert "<b>x</b>" not in result._repr_html_()
        plain = json.loads(json.dumps(result.to_dict(), allow_nan=False))
        assert (plain["task"], plain["event"], plain["n_dropped"]) == ("classification", True, 0)
        assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


def test_a_column_named_like_a_figure_keeps_apart_from_it(results):
    assert results[2].table.columns[:3] == ["count (bin)", "<b>x</b>", "count"]
    assert results[2].table["count"].sum() == 3000


@pytest.mark.parametrize(
    "option",
    [
        {"monotonic": "auto"},
        {"criterion": "iv"},
        {"preset": "scorecard"},
        {"search_cost": "auto"},
        {"per_column": {"age": {"min_rate_gap": 0.1}}},
    ],
    ids=str,
)
def test_options_for_a_columns_own_rates_are_refused(option):
    loans = bs.datasets.loans(200)
    for call in (bs.best_subsets, bs.interactions):
        with pytest.raises(bs.OptionError, match="does not apply to joint tables"):
            call(loans, "defaulted", **option)
    with pytest.raises(bs.OptionError, match="does not apply with given="):
        bs.screen(loans, "defaulted", given="grade", **option)


def test_too_few_columns_with_bins():
    frame = pl.DataFrame({"same": [1] * 40, "x": range(40), "y": [0, 1] * 20})
    with pytest.raises(bs.DataError, match=r"two columns.*'same': constant"):
        bs.interactions(frame, "y")
    with pytest.raises(bs.DataError, match=r"a column.*'same': constant"):
        bs.best_subsets(frame, "y", exclude="x")
    assert bs.best_subsets(frame, "y").skipped["feature"].to_list() == ["same"]
