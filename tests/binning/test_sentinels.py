"""Sentinel codes get a special bin by themselves, and values that only look like them do not."""

import datetime as dt

import numpy as np
import polars as pl
import pytest

import binsift as bs
from tests.helpers import assert_expr_matches_table, assert_same, logistic, streamed

ROWS = 6000
VALUES = {
    "ages": lambda rng: rng.integers(18, 80, ROWS),
    "ratings": lambda rng: rng.integers(1, 6, ROWS),
    "counts": lambda rng: rng.poisson(3, ROWS),
    "normal": lambda rng: rng.normal(size=ROWS),
    "amounts": lambda rng: rng.lognormal(8, 1, ROWS),
    "narrow": lambda rng: rng.uniform(64, 80, ROWS),
}


def coded(values, codes, share=0.06):
    rng = np.random.default_rng(0)
    x = VALUES[values](rng)
    y = logistic(rng, 4 * np.argsort(np.argsort(x)) / ROWS - 2)
    is_code = rng.random(ROWS) < share
    x[is_code], y[is_code] = rng.choice(codes, is_code.sum()), min(codes) < x.min()
    return pl.DataFrame({"x": x, "y": y})


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ("ages", [-1]),
        ("ages", [999]),
        ("ages", [-999, 9999]),
        ("ratings", [9]),
        ("ratings", [98, 99]),
        ("counts", [-9, -8, -7]),
        ("normal", [-999]),
        ("normal", [365_243]),
        ("amounts", [-1]),
        ("amounts", [9_999_999]),
        ("narrow", [99.9]),
    ],
    ids=str,
)
def test_codes_are_set_apart_as_if_they_had_been_named(values, codes):
    frame = coded(values, codes)
    found = bs.screen(frame, "y")
    assert found["x"].bins.special == [[code] for code in codes]
    assert found["x"].trend == "increasing"
    assert all(str(code) in found["x"].note for code in codes)
    assert_same(found, bs.screen(frame, "y", special=codes))
    assert_same(found, bs.screen(streamed(frame.reverse()), "y"))
    assert_expr_matches_table(found["x"], frame)


def test_a_rare_code_counts_only_if_it_lies_far_away():
    assert bs.screen(coded("ages", [99_999], 0.003), "y")["x"].bins.special == [[99_999]]
    assert not bs.screen(coded("ages", [150], 0.003), "y")["x"].bins.special


def test_a_date_can_be_a_code():
    frame = coded("ages", [2_900_000]).with_columns(
        (pl.col("x") + 19_000).cast(pl.Int32).cast(pl.Date)
    )
    assert bs.screen(frame, "y")["x"].bins.special == [
        [dt.date(1970, 1, 1) + dt.timedelta(2_919_000)]
    ]


def test_ordinary_ends_are_no_codes():
    rng = np.random.default_rng(1)
    some, amounts = rng.random(ROWS) < 0.3, rng.lognormal(8, 1, ROWS)
    columns = {
        "zeros": np.where(some, 0, rng.uniform(5000, 6000, ROWS)),
        "capped": amounts.clip(max=9999),
        "floored": amounts.clip(min=1000),
        "rating": rng.choice([1, 2, 3, 4, 5], ROWS, p=[0.3, 0.02, 0.03, 0.05, 0.6]),
        "signed rating": rng.integers(-1, 6, ROWS),
        "percent": np.where(some, 100, rng.integers(0, 100, ROWS)),
        "deductible": rng.choice([250, 500, 1000, 5000], ROWS),
        "term": rng.choice([6, 12, 18, 24, 36, 48, 60, 72, 84, 120], ROWS),
        "flag": rng.choice([-1, 1], ROWS),
        "repeated tail": np.repeat(rng.pareto(1, ROWS // 10), 10),
        "counts": rng.zipf(2, ROWS),
    }
    result = bs.screen(pl.DataFrame(columns), some)
    assert not [name for name in result if result[name].bins.special]


def test_special_says_otherwise():
    frame = coded("ages", [-9])
    assert not bs.screen(frame, "y", special=[])["x"].bins.special
    assert bs.screen(frame, "y", special=[18])["x"].bins.special == [[18]]
    assert not bs.Binner(per_column={"x": {"special": []}}).fit(frame, "y").bins_["x"].special
    assert not bs.target_summary(frame, "y", "x", bins=[30]).bins.special


def test_production_and_joint_tables_keep_a_code_apart():
    frame = coded("ages", [-9]).with_columns(other=pl.col("y").shuffle(0))
    held = bs.Binner(preset="scorecard").fit(frame[::2], "y", validation=(frame[1::2], "y"))
    for binner in (held, bs.Discretizer(0.2).fit(frame), bs.Binner.from_json(held.to_json())):
        assert binner.bins_["x"].special == [[-9]]
    assert bs.best_subsets(frame, "y")["x",].bins["x"].special == [[-9]]
    assert bs.validate(frame[::2], frame[1::2], "y").bins["x"].labels[-1] == "-9"
    assert "Where “x” is -9" in " ".join(bs.report(frame, "y", sections=["findings"]).findings)


def test_a_code_takes_no_part_in_a_correlation():
    rng = np.random.default_rng(2)
    a, b, lacking = rng.normal(size=ROWS), rng.normal(size=ROWS), rng.random(ROWS) < 0.1
    frame = pl.DataFrame({"a": np.where(lacking, -999, a), "b": np.where(lacking, -999, a + b)})
    (pair,) = bs.associations(frame).pairs.to_dicts()
    assert pair["value"] == pytest.approx(np.corrcoef(a[~lacking], (a + b)[~lacking])[0, 1])
    assert pair["n"] == (~lacking).sum()
    assert bs.describe(frame).table["note"].to_list() == ["-999 is taken as a code"] * 2
