"""`unit=`: rows that are not independent."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import binsift as bs
from tests.helpers import assert_expr_matches_table, assert_same, make_target, noise

KINDS = ["two", "many", "continuous"]


@pytest.mark.calibration
def test_noise_drawn_once_for_each_distinct_booking(data_dir):
    hotel = pl.read_csv(data_dir / "hotel_reservations.csv.gz")
    distinct = hotel.select(pl.struct(pl.exclude("Booking_ID")).rank("dense")).to_series() - 1
    drawn = noise(np.random.default_rng(0), 26_000, 200)[distinct]
    frame, numbers = hotel.hstack(drawn), pl.selectors.starts_with("number")
    assert bs.screen(frame, "booking_status", numbers, unit=False).ranking["informative"].all()
    result = bs.screen(frame, "booking_status", unit="distinct_rows")
    assert (result.n_effective, result.n_units) == (36_275, 36_275 - 10_275)
    assert result.ranking["feature"][0] == "lead_time"
    passed = np.mean([result[name].informative for name in drawn.columns])
    print(f"{passed:.2%}")
    assert passed <= 0.05
    few = frame.select(*hotel.columns, "number 0")
    assert (
        bs.target_summary(few, "booking_status", "number 0", unit="distinct_rows").n_units == 26_000
    )


def once(kind):
    rng = np.random.default_rng(0)
    x = rng.integers(6, size=600)
    columns = {
        "id": range(600),
        "x": x,
        "level": pl.Series(x % 3).cast(pl.String),
        "z": rng.normal(size=600),
    }
    return pl.DataFrame(columns | {"y": make_target(rng, x / 3, kind)})


@pytest.mark.parametrize("unit", ["id", "distinct_rows", ["x", "z"], pl.col("id") * 2], ids=str)
@pytest.mark.parametrize("kind", KINDS)
def test_copies_add_no_evidence(kind, unit):
    frame = once(kind).with_columns(copy="x", times=7)
    expected = bs.screen(frame, "y", ["copy", "level"])
    for data, options in ((pl.concat([frame] * 7), {}), (frame, {"frequency": "times"})):
        found = bs.screen(data, "y", ["copy", "level"], unit=unit, **options)
        assert_same(found, expected, counts=False)
        assert (found.n_effective, found.n_units) == (4200, 600)


@pytest.mark.parametrize("kind", KINDS)
def test_evidence_shrinks_by_the_design_effect_and_the_table_stays(kind):
    rng = np.random.default_rng(1)
    unit = rng.integers(400, size=4000)
    x, weights = unit % 3, rng.uniform(1, 3, 4000)
    y = make_target(rng, x / 2 + rng.normal(size=400)[unit], kind)
    frame = pl.DataFrame({"unit": unit, "x": x, "y": y, "w": weights})
    options = {"nominal": "x", "criterion": "aic", "weights": "w"}
    rows, units = (
        bs.target_summary(frame, "y", "x", unit=own, **options) for own in (False, "unit")
    )
    assert_frame_equal(units.table, rows.table)
    d = y[:, None] if kind == "continuous" else np.eye(y.max() + 1)[y]
    d = (d - np.average(d, axis=0, weights=weights)) * weights[:, None]
    effect = sum((np.bincount(unit, own) ** 2).sum() for own in d.T) / (d**2).sum()
    penalty = 4 * (3 if kind == "many" else 1)
    assert effect > 2
    assert units.delta_aic - penalty == pytest.approx((rows.delta_aic - penalty) / effect)


def test_units_of_independent_rows_cost_little():
    frame = once("two").with_columns(shop=pl.col("id") % 20)
    rows, units = (bs.target_summary(frame, "y", "x", unit=own) for own in (False, "shop"))
    assert units.score < 0.6 * rows.score < -6


def test_a_row_without_a_unit_is_its_own():
    frame = pl.concat([once("two")] * 2).with_row_index()
    missing = pl.when(pl.col("id") < 300).then("id")
    found = bs.screen(frame, "y", "x", unit=missing)
    assert found.n_units == 900
    assert_same(found, bs.screen(frame, "y", "x", unit=missing.otherwise(pl.col("index") + 1000)))


def test_identifiers_make_no_row_distinct_but_measurements_do():
    rng, frame = np.random.default_rng(0), pl.concat([once("two").drop("id")] * 2)

    def count(values, **options):
        return bs.screen(
            frame.with_columns(extra=values), "y", unit="distinct_rows", **options
        ).n_units

    assert count(pl.int_range(1200).cast(pl.String)) == 600
    assert count(pl.Series([None, None, 7, *range(1197)]).cast(pl.String)) == 600
    assert count(rng.permutation(5000)[:1200]) == 600
    assert count(rng.integers(10**12, size=1200)) == 1200
    assert count(rng.normal(size=1200)) == 1200
    assert count(rng.normal(size=1200), exclude="extra") == 600
    assert count(rng.random(1200), weights="extra") == 600


@pytest.mark.calibration
@pytest.mark.parametrize("sizes", ["even", "skewed"])
@pytest.mark.parametrize("target", ["same", "rare", "partly", "normal", "lognormal"])
def test_noise_of_units_rarely_passes(target, sizes):
    rng, passed = np.random.default_rng(3), []
    for count in (60, 300, 3000):
        unit = np.repeat(
            range(count), 10 if sizes == "even" else rng.zipf(1.8, count).clip(max=300)
        )
        shared, e = rng.normal(size=count)[unit], rng.normal(size=len(unit))
        y = {
            "same": shared > 0,
            "rare": shared > 1.4,
            "partly": shared + 2 * e > 0,
            "normal": shared + e,
            "lognormal": np.exp(shared),
        }[target]
        frame = noise(rng, count, 100)[unit].with_columns(name=pl.Series(unit).cast(pl.String))
        result = bs.screen(frame, y, unit=unit)
        assert not result["name"].informative
        assert_expr_matches_table(result["name"], frame)
        passed += result.ranking["informative"].to_list()
    print(target, sizes, f"{np.mean(passed):.2%}")
    assert np.mean(passed) <= 0.02


def test_a_unit_ends_with_its_group():
    frame = once("two").select("id", "x", "y")
    doubled = pl.concat([frame.with_columns(group=group) for group in (0, 0, 1, 1)])
    grouped = bs.screen(doubled, "y", by="group", unit="id")
    assert_same(grouped[1], bs.screen(frame, "y", "x"), counts=False)


@pytest.mark.sweep
@pytest.mark.parametrize("kind", KINDS)
def test_what_a_strong_column_leaves_moves_with_the_unit(kind):
    rng, unit = np.random.default_rng(4), np.repeat(range(200), 20)
    strong = rng.normal(size=4000)
    y = make_target(rng, 6 * strong + 2 * rng.normal(size=200)[unit], kind)
    frame = noise(rng, 200, 40)[unit].with_columns(strong=strong, unit=unit)
    assert bs.screen(frame, y, given="strong", unit="unit").ranking["informative"].sum() <= 1
    sets = bs.best_subsets(frame, y, 2, unit="unit")
    assert next(iter(sets)) == ("strong",)
    assert not bs.interactions(frame, y, unit="unit").ranking["informative"].any()


@pytest.mark.parametrize("labelled", [True, False])
def test_a_shift_counts_per_unit_whatever_the_target_does(labelled):
    rng, unit = np.random.default_rng(5), np.repeat(range(100), 30)
    train, test = (
        noise(rng, 100, 60)[unit].with_columns(unit=unit, y=rng.random(3000) < 0.3)
        for _ in range(2)
    )
    test = test.with_columns(pl.col("number 0") + 2).drop([] if labelled else "y")
    shifted = bs.validate(train, test, "y", unit="unit").summary.filter(verdict="shifted")[
        "feature"
    ]
    assert "number 0" in shifted
    assert len(shifted) <= 3
