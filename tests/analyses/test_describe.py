"""`describe`: a row a column, and repeated rows."""

import datetime as dt
from decimal import Decimal

import numpy as np
import polars as pl
import pytest

import binsift as bs
from binsift.analyses.describe import function
from tests.helpers import letters, streamed

QUANTILES = ["min", "q25", "median", "q75", "max"]


def row(result, name):
    return result.table.row(by_predicate=pl.col("feature") == name, named=True)


def test_figures_equal_those_of_pandas(titanic, convert):
    result, frame = bs.describe(convert(titanic)), titanic.to_pandas()
    assert result.table["feature"].to_list() == titanic.columns
    assert result.repeated_share == pytest.approx(frame.duplicated().mean())
    for name, column in frame.items():
        own = row(result, name)
        assert own["distinct"] == column.nunique()
        assert own["missing_share"] == pytest.approx(column.isna().mean())
        assert own["commonest_share"] == pytest.approx(column.value_counts().max() / len(column))
        if own["kind"] == "number":
            assert [own[q] for q in QUANTILES] == pytest.approx(column.quantile(np.arange(5) / 4))
            assert float(own["commonest"]) == column.mode()[0]
    assert (row(result, "embarked")["kind"], row(result, "embarked")["commonest"]) == (
        "levels",
        "S",
    )


def test_each_type_keeps_its_values():
    days = [dt.date(2024, 1, day) for day in (1, 3, 3, 9, 29)]
    frame = pl.DataFrame(
        {
            "day": days,
            "money": [Decimal(each) for each in ("1.50", "2.25", "2.25", "3.00", "9.99")],
            "huge": [2**60, 2**60 + 1, 2**60 + 1, 2**60 + 2, None],
            "ends": [-np.inf, -0.0, 0.0, np.nan, np.inf],
            "flag": [True, False, False, None, None],
            "same": "a",
            "none": None,
            "list": [[1]] * 5,
        }
    )
    result = bs.describe(frame)
    assert result.times.rows() == [("day", *map(str, days))]
    assert result.table.select("kind", "distinct", "commonest").rows() == [
        ("time", 4, "2024-01-03"),
        ("number", 4, "2.25"),
        ("number", 3, str(2**60 + 1)),
        ("number", 3, "0"),
        ("ordered", 2, "false"),
        ("levels", 1, "a"),
        ("ordered", 0, None),
    ]
    assert [row(result, "money")[q] for q in QUANTILES] == [1.5, 2.25, 2.25, 3, 9.99]
    assert [row(result, "ends")[q] for q in QUANTILES] == [-np.inf, -np.inf, 0, np.inf, np.inf]
    assert all("constant" in row(result, name)["note"] for name in ("same", "none"))
    assert result.skipped["feature"].to_list() == ["list"]


def test_a_quantile_between_two_infinities_is_null():
    own = row(bs.describe(pl.DataFrame({"x": [-np.inf, np.inf]})), "x")
    assert (own["min"], own["median"], own["max"]) == (-np.inf, None, np.inf)


def test_repeated_rows_are_also_counted_without_identifiers(data_dir):
    hotel = pl.read_csv(data_dir / "hotel_reservations.csv.gz")
    result = bs.describe(hotel)
    assert result.repeated_share == 0
    assert result.repeated_but_for_ids == pytest.approx(1 - hotel[:, 1:].n_unique() / hotel.height)
    assert "identifier" in row(result, "Booking_ID")["note"]
    assert row(result, "Booking_ID")["distinct"] == hotel.height


def test_null_and_nan_repeat_each_other():
    frame = pl.DataFrame({"x": [None, np.nan, 0.0, -0.0], "y": "a"})
    assert bs.describe(frame).repeated_share == 0.5


def test_a_long_stream_is_estimated_and_says_so(monkeypatch, batch_size):
    monkeypatch.setattr(function, "_MAX_EXACT_VALUES", 4096)
    batch_size(5000)
    rng = np.random.default_rng(0)
    x = np.where(rng.random(100_000) < 0.01, 0.5, rng.normal(size=100_000))
    frame = pl.DataFrame({"x": x, "text": letters(rng.integers(30_000, size=100_000))})
    exact, estimated = bs.describe(frame), bs.describe(streamed(frame))
    assert row(exact, "x")["note"] is None
    assert row(exact, "x")["distinct"] == len(set(x))
    for name in frame.columns:
        assert "estimated" in row(estimated, name)["note"]
        assert row(estimated, name)["distinct"] == pytest.approx(row(exact, name)["distinct"], 0.05)
    own = row(estimated, "x")
    assert [own[q] for q in QUANTILES] == pytest.approx(np.quantile(x, np.arange(5) / 4), abs=0.02)
    assert (own["min"], own["max"], own["commonest"]) == (x.min(), x.max(), "0.5")
    assert estimated.repeated_share < 0.05
