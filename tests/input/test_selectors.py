"""Polars selectors in place of the names of columns."""

import datetime as dt
import pickle

import polars as pl
import polars.selectors as cs
import pytest

import binsift as bs
from tests.helpers import two

TYPES = pl.DataFrame(
    {
        "n1": two(1, 2)["x"],
        "n2": two(0.5, 1.5)["x"],
        "text": two("a", "b")["x"],
        "coded": two("a", "b", pl.Categorical)["x"],
        "when": two(dt.datetime(2020, 1, 1), dt.datetime(2021, 1, 1))["x"],
        "lists": two([1], [2])["x"],
        "y": two(1, 2)["y"],
    }
)


@pytest.mark.parametrize(
    ("columns", "exclude", "expected"),
    [
        (cs.numeric(), None, ["n1", "n2"]),
        ([cs.string(), "n2", pl.col("when")], None, ["text", "n2", "when"]),
        (cs.categorical() | cs.temporal(), None, ["coded", "when"]),
        (pl.col("^n.$"), cs.float(), ["n1"]),
        (None, ~cs.starts_with("n"), ["n1", "n2"]),
        (cs.boolean(), None, []),
    ],
)
def test_selectors(convert, columns, exclude, expected):
    result = bs.screen(convert(TYPES), "y", columns, exclude)
    assert list(result) == expected
    assert result.skipped.is_empty()


def test_selectors_in_a_binner_are_saved_as_names():
    binner = bs.Binner(columns=~cs.temporal(), exclude=cs.float(), nominal=cs.integer())
    binner.fit(TYPES, "y").rebin(TYPES, "y", "text", [["a", "b"]])
    assert (list(binner.skipped_), binner.bins_["n1"].levels) == (["lists"], [[1], [2]])
    loaded = bs.Binner.from_json(pickle.loads(pickle.dumps(binner)).to_json())
    assert (loaded.columns, loaded.exclude) == (["n1", "text", "coded"], ["n2"])
    assert loaded.transform(TYPES).equals(binner.transform(TYPES))


def test_bad_selectors():
    with pytest.raises(bs.UnsupportedTypeError, match="columns= takes names and selectors"):
        bs.screen(TYPES, "y", pl.col("n1") + 1)
    for selector in (cs.by_name("absent"), pl.col("absent")):
        with pytest.raises(bs.ColumnNotFoundError, match="absent"):
            bs.screen(TYPES, "y", exclude=selector)
