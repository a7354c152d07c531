"""By default the score allows for the dependent rows that a table shows, and for no others."""

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest

import binsift as bs
from binsift import cli
from tests.helpers import assert_same, letters, logistic, make_target, noise, streamed

KINDS = ["two", "many", "continuous"]


def customers(kind, count=1200, sizes=4, seed=0, own=0.0):
    """Noise that is constant for a customer, beside two columns that vary with each row."""
    rng = np.random.default_rng(seed)
    key = rng.permutation(np.repeat(range(count), sizes))
    visit = rng.normal(size=len(key))
    y = make_target(rng, np.zeros(count), kind)[key]
    if own:
        y = make_target(rng, 2 * rng.normal(size=count)[key] + own * visit, kind)
    return noise(rng, count, 60)[key].with_columns(
        key=letters(key), visit=visit, balance=rng.normal(size=len(key)), y=y
    )


def passing(result, prefix=("number", "flag", "text", "count")):
    return np.mean([result[name].informative for name in result if name.startswith(prefix)])


@pytest.mark.sweep
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "sizes", [2, 25, np.random.default_rng(0).zipf(2, 1200).clip(max=150)], ids=np.size
)
def test_a_key_is_found_and_named(kind, sizes):
    frame = customers(kind, sizes=sizes)
    result = bs.screen(frame, "y")
    assert (result.unit, result.n_units) == ("key", 1200)
    assert passing(result) <= 0.05
    assert "taken as the unit" in result["key"].note
    assert "identifier" not in result["key"].note
    assert "same 'key'" in result.notes[0]


@pytest.mark.parametrize("dtype", [pl.Int64, pl.Float64, pl.Categorical], ids=str)
def test_a_key_of_any_type_is_found_even_if_it_is_excluded(dtype):
    key = pl.col("key").str.head(-1)
    frame = customers("two").with_columns(
        (key if dtype == pl.Categorical else key.cast(int)).cast(dtype)
    )
    result = bs.screen(frame, "y", exclude="key")
    assert (result.unit, passing(result)) == ("key", 0)


def test_it_can_be_overridden_or_switched_off():
    frame = customers("two")
    off = bs.screen(frame, "y", unit=False)
    assert (off.unit, off.n_units, off.notes) == (None, None, [])
    assert passing(off) > 0.25
    assert bs.screen(frame, "y", unit="flag 1").unit == "flag 1"
    assert frame.select(bs.expr.score("number 0", "y", unit=False)).item() == off["number 0"].score


@pytest.mark.parametrize("kind", KINDS)
def test_a_column_that_varies_within_units_keeps_its_evidence(kind):
    frame = customers(kind, count=300, sizes=30, own=0.4)
    found, off = bs.screen(frame, "y"), bs.screen(frame, "y", unit=False)
    assert found.unit == "key"
    assert found["visit"].score == pytest.approx(off["visit"].score, rel=0.02)
    assert found["visit"].informative
    assert passing(found) <= 0.02
    # The textbook figure of the same bins is the same.
    assert found["text 2"].delta_aic == pytest.approx(off["text 2"].delta_aic)


@pytest.mark.parametrize("kind", KINDS)
def test_copies_count_once(kind):
    rng = np.random.default_rng(1)
    once = noise(rng, 900, 8).with_columns(x=(x := rng.integers(4, size=900)))
    once = once.with_columns(y=make_target(rng, x / 2, kind))
    frame = pl.concat([once] * 6).with_row_index("id")
    result = bs.screen(frame, "y", exclude="id")
    assert (result.unit, result.n_units) == ("distinct_rows", 900)
    assert result["x"].score == pytest.approx(bs.screen(once, "y")["x"].score, rel=0.02)
    counted = bs.screen(once.with_columns(times=6), "y", frequency="times")
    assert counted.unit is None
    assert_same(counted, bs.screen(frame, "y", exclude="id", unit=False))


@pytest.mark.parametrize("kind", KINDS)
def test_without_a_key_numbers_allow_for_their_own_overdispersion(kind):
    frame = customers(kind, count=3000, sizes=5).drop("key")
    result = bs.screen(frame, "y")
    assert result.unit is None
    assert passing(result, "number") == 0
    assert passing(bs.screen(frame, "y", unit=False), "number") > 0.5
    task = "regression" if kind == "continuous" else None
    assert (
        frame.select(bs.expr.score("number 0", "y", task=task)).item() == result["number 0"].score
    )


def test_every_function_and_back_end_agrees(batch_size, tmp_path, capsys):
    frame = customers("two", own=0.5)[:, 52:]
    expected = bs.screen(frame, "y")
    assert expected.unit == "key"
    batch_size(700)
    frame.write_parquet(path := tmp_path / "visits.parquet")
    partitioned = dd.from_pandas(frame.to_pandas(), npartitions=3)
    for data in (frame.sort("y"), frame.to_pandas(), streamed(frame), path, partitioned):
        assert_same(bs.screen(data, "y"), expected)
    for name in ("text 54", "visit"):
        assert bs.target_summary(path, "y", name).score == pytest.approx(expected[name].score)
    binner = bs.Binner(select="informative", exclude="key").fit(frame, "y")
    assert (binner.unit_, binner.selected_) == ("key", ["visit"])
    assert bs.Binner.from_json(binner.to_json()).notes_ == expected.notes
    assert bs.screen(frame, "y", by="flag 53").unit == "key"
    assert passing(bs.screen(frame, "y", given="visit")) == 0
    assert next(iter(bs.best_subsets(frame, "y", 2))) == ("visit",)
    other = customers("two", own=0.5, seed=1)[:, 52:]
    verdicts = bs.validate(frame, other, "y", exclude="key").summary["verdict"].to_list()
    assert verdicts == ["stable"] + ["no signal"] * 9
    for flags, told in (([], True), (["--no-unit"], False)):
        assert cli.main(["screen", str(path), "-t", "y", "--format", "csv", *flags]) == 0
        assert ("same 'key'" in capsys.readouterr().err) == told


@pytest.mark.slow
def test_a_long_table_is_sampled_whatever_its_order():
    rng = np.random.default_rng(2)
    sizes = rng.zipf(2.2, 150_000).clip(max=400)
    key = np.repeat(range(len(sizes)), sizes)
    frame = noise(rng, len(sizes), 24)[key].with_columns(
        key=key, balance=rng.normal(size=len(key)), y=(rng.random(len(sizes)) < 0.2)[key]
    )
    result = bs.screen(frame, "y")
    assert result.n_units == pytest.approx(len(sizes), rel=0.02)
    assert passing(result) == 0
    assert_same(result, bs.screen(frame.sample(fraction=1, shuffle=True, seed=0), "y"))


def test_independent_rows_get_no_allowance():
    rng, rows = np.random.default_rng(3), 20_000
    income, region = rng.normal(size=rows), rng.integers(600, size=rows)
    tables = [
        # Whole numbers that tie by chance, and levels with effects of their own.
        pl.DataFrame({"income": (2000 * income).astype(int), "region": letters(region)}),
        # So few values that rows must repeat.
        pl.DataFrame({name: (income + rng.normal(size=rows)).round() for name in "abcde"}),
        pl.DataFrame(
            {f"rare {i}": rng.random(rows) < 0.02 + 0.1 * (income > 1) for i in range(20)}
        ),
    ]
    y = logistic(rng, 2 * income + rng.normal(size=600)[region] / 2)
    for frame in tables:
        found = bs.screen(frame.with_columns(y=y).sort("y"), "y")
        assert found.unit is None
        assert_same(found, bs.screen(frame, y, unit=False))


@pytest.mark.parametrize(
    ("file", "target", "unit"),
    [
        ("adult.csv.gz", "income", None),
        ("titanic.csv", "survived", None),
        ("HelloGoodbye.csv.gz", "Isay", None),
        ("diamonds.csv.gz", "price", None),
        ("hotel_reservations.csv.gz", "booking_status", "distinct_rows"),
        ("winequality-white.csv", "quality", "distinct_rows"),
    ],
)
def test_public_tables(data_dir, file, target, unit):
    assert bs.screen(data_dir / file, target).unit == unit


@pytest.mark.sweep
@pytest.mark.parametrize("rows", [5000, 15_000, 20_000, 25_000, 30_000])
def test_copies_are_found_though_some_differ_in_one_column(data_dir, rows):
    hotel = bs.read(data_dir / "hotel_reservations.csv.gz")
    for part in (hotel[:rows], hotel[-rows:], hotel.sample(rows, seed=0)):
        assert bs.screen(part, "booking_status").unit == "distinct_rows"


def test_weeks_as_units_tame_autocorrelated_series():
    rng, hours = np.random.default_rng(4), 20_000

    def series():
        return np.convolve(rng.normal(size=hours + 47), np.ones(48), "valid")

    frame = pl.DataFrame({f"x{i}": series() for i in range(40)}).with_columns(
        time=(np.arange(hours) * 3600_000).astype("datetime64[ms]"), y=series()
    )
    assert passing(bs.screen(frame, "y"), "x") > 0.25
    assert passing(bs.screen(frame, "y", unit=pl.col("time").dt.truncate("1w")), "x") <= 0.025


@pytest.mark.parametrize("rows", [150, 5000, 200_000])
def test_an_identifier_is_one_thing_everywhere(rows):
    rng = np.random.default_rng(rows)
    numbers = np.r_[0, 0, np.delete(np.arange(2, rows + 1), rows // 2)]
    frame = pl.DataFrame(
        {
            "number": numbers,
            "text": letters(numbers),
            "measured": rng.integers(10 * rows, size=rows),
            "pairs": letters(np.arange(rows) // 2),
            "y": rng.random(rows) < 0.5,
        }
    )
    for notes in (bs.screen(frame, "y").ranking, bs.describe(frame).table):
        named = notes.filter(pl.col("note").str.contains("identifier"))["feature"]
        assert sorted(named) == ["number", "text"]
    assert bs.screen(frame["number", "text", "y"], "y", unit="distinct_rows").n_units == 2
