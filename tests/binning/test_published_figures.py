"""Figures on public tables that other programs agree on."""

import json

import polars as pl
import pytest

import binsift as bs
from tests.helpers import assert_expr_matches_table


@pytest.fixture
def aged(titanic):
    return titanic.drop_nulls("age")


def test_titanic_ranking(titanic, convert):
    result = bs.screen(convert(titanic), "survived", exclude=["alive", "who", "adult_male"])
    assert result.ranking["feature"][0] == "sex"
    assert result["sex"].delta_aic == pytest.approx(-266.851212, abs=1e-6)
    assert result["class"].delta_aic == pytest.approx(-99.547124, abs=1e-6)


@pytest.mark.parametrize(("bins", "delta_aic"), [(4, 0.622595), ([12, 18, 35, 60], -4.559931)])
def test_age_in_fixed_bins(aged, bins, delta_aic):
    summary = bs.target_summary(aged, "survived", "age", bins=bins)
    assert summary.n_effective == 714
    assert summary.score == summary.delta_aic == pytest.approx(delta_aic, abs=1e-6)


def test_age_by_default(aged):
    summary = bs.target_summary(aged, "survived", "age")
    assert summary.intervals == [6]
    assert summary.score == pytest.approx(-7.0854, abs=1e-4)
    assert summary.trend == "decreasing"


def test_age_at_the_plain_minimum(aged):
    options = {"search_cost": False, "max_bins": None, "min_bin_size": 1}
    summary = bs.target_summary(aged, "survived", "age", **options)
    assert summary.score == summary.delta_aic == pytest.approx(-46.6521, abs=1e-4)


@pytest.mark.parametrize(
    ("criterion", "delta_aic"),
    [(None, -307.049507), ("bic", -307.049507), ("aic", -316.191272), ("aicc", -316.151733)],
)
def test_fare_by_class(aged, criterion, delta_aic):
    summary = bs.target_summary(aged, "fare", "class", criterion=criterion)
    assert summary.delta_aic == pytest.approx(delta_aic, abs=1e-6)
    assert summary.r_squared == pytest.approx(0.361381, abs=1e-6)
    assert summary.bin_stats.row(0) == pytest.approx(("First", 186, 87.961582, 80.639538))


def test_fare_in_quartiles_by_class(aged):
    summary = bs.target_summary(aged, "fare", "class", target_bins="quantile")
    assert summary.delta_aic == pytest.approx(-587.150299, abs=1e-6)
    assert summary.counts["fare"][0] == "(-inf, 8.1]"


def test_catdap1(data_dir):
    cases = json.loads((data_dir / "catdap_reference.json").read_text())["cases"]
    checked = 0
    for case in (case for case in cases if case["program"] == "catdap1"):
        frame = pl.read_csv(data_dir / case["data_file"])
        result = bs.screen(frame, case["response"], nominal=frame.columns)
        for single in case["single"]:
            ours = result[single["variable"]].delta_aic
            assert ours == pytest.approx(single["plain_delta_aic"], abs=1e-9)
            assert single["zero_cells"] or ours == pytest.approx(single["aic"], abs=1e-9)
            checked += 1
    assert checked == 102


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("file", "target", "best"),
    [
        ("adult.csv.gz", "income", "relationship"),
        ("california_housing.csv.gz", "median_house_value", "median_income"),
        ("german_credit.csv", "class", "checking_status"),
        ("hotel_reservations.csv.gz", "booking_status", "lead_time"),
        ("winequality-white.csv", "quality", "alcohol"),
        ("diamonds.csv.gz", "price", "y"),
        ("penguins.csv", "species", "flipper_length_mm"),
    ],
)
def test_public_tables(data_dir, file, target, best):
    separator = ";" if file.startswith("wine") else ","
    frame = pl.read_csv(
        data_dir / file, separator=separator, null_values="NA", infer_schema_length=None
    )
    result = bs.screen(frame, target)
    assert result.ranking["feature"][0] == best
    assert len(result) == frame.width - 1
    for name in result:
        assert_expr_matches_table(result[name], frame.drop_nulls(target))
