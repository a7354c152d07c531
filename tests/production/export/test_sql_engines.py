"""The SQL of each engine that can be run gives the rows that `transform` does."""

import contextlib
import datetime as dt
import functools
import math
import sqlite3
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

import binsift as bs
from tests.helpers import two
from tests.production.columns import COLUMNS, NAMES, NASTY, edges, table_of
from tests.production.sql_engines import ENGINES


@pytest.fixture(scope="module")
def start():
    """Start an engine by name, once, and stop them all at the end."""
    with contextlib.ExitStack() as stack:
        yield functools.cache(lambda name: ENGINES[name](stack))


@pytest.fixture(params=ENGINES)
def engine(request, start):
    return start(request.param)


def only(*names):
    """Run a test on just these engines."""
    return pytest.mark.parametrize("engine", names, indirect=True)


def assert_agrees(engine, fitted, frame, **options):
    """Assert the same values and Python types as `transform` gives, and return those rows."""
    expected, found = fitted.transform(frame).rows(), engine.run(fitted, frame, **options)
    assert expected
    assert found == expected
    assert [list(map(type, row)) for row in found] == [list(map(type, row)) for row in expected]
    return found


def as_levels(levels):
    """Return a discretizer that gives each of these levels a bin."""
    frame = pl.DataFrame({"x": levels})
    return bs.Discretizer(nominal="x", merge_rare=False).fit(frame)


# The columns that each dialect has no SQL for.
REFUSED = {"sqlite": (pl.Duration,), "clickhouse": (pl.Duration,), "spark": (pl.Time,)}
# The zones in which a dialect has the parts of dates, if not in all.
ZONES = {"sqlite": (None, "UTC"), "mysql": (None, "UTC"), "spark": (None,)}


def is_refused(engine, fitted, dtype):
    """Return whether the engine is one that lacks `dtype`, and if so assert the refusal."""
    if dtype not in REFUSED.get(engine.dialect, ()):
        return False
    with pytest.raises(bs.UnsupportedTypeError, match=r"column 'x' is of type (Duration|Time)"):
        fitted.to_sql("t", engine.dialect)
    return True


@pytest.mark.parametrize("kind", COLUMNS)
def test_every_type_and_output(engine, kind):
    train = table_of(kind)
    values = train["x"].unique(maintain_order=True)
    special = [] if kind == "boolean" else [train["x"][1]]
    for fitted, outputs in [
        (bs.Binner(special=special), ["label", "woe"]),
        (bs.Discretizer(special=special), ["mean", "index"]),
    ]:
        bins, rows = fitted.fit(train, "y").bins_["x"], values
        if is_refused(engine, fitted, values.dtype):
            return
        if kind not in ("boolean", "enum"):
            extra = pl.Series(["never met"]) if bins.cuts is None else edges(bins, values.dtype)
            rows = pl.concat([values, extra.cast(values.dtype)])
        if kind == "ns":
            rows = pl.concat([rows, rows.dt.truncate("1us"), rows.dt.round("1us")])
        for output in outputs:
            assert_agrees(engine, fitted.set_params(output=output), engine.holds(rows).to_frame())


def ticks(dtype, *values):
    return pl.Series(values).cast(dtype)


def decimals(precision, scale, *texts):
    return pl.Series(list(map(Decimal, texts)), dtype=pl.Decimal(precision, scale))


YEAR = 31_557_600
# Values that are easily taken for each other, or lie at the ends of a type.
NEIGHBOURS = {
    "doubles": pl.Series([-1e300, -0.1, 0.0, 1e-300, 0.1, math.nextafter(0.1, 1), 2.0**53, 1e300]),
    "infinite": pl.Series([-math.inf, -1.0, 1.0, math.inf]),
    "float32": ticks(pl.Float32, -3e38, 0.0, 0.1, 0.10000001, 16_777_216.0, 3e38),
    "int64": pl.Series([-(2**63), 1 - 2**63, -1, 2**53, 2**53 + 1, 2**63 - 2, 2**63 - 1]),
    "uint64": pl.Series([0, 2**63 - 1, 2**63, 2**63 + 1, 2**64 - 2, 2**64 - 1], dtype=pl.UInt64),
    "cents": decimals(9, 2, "-999.99", "-0.07", "0", "0.07", "0.29", "0.57", "1.1", "9999999.99"),
    "long decimals": decimals(38, 18, "-1e-18", f"1.{1:018}", f"1.{2:018}", "1e19", "2e19"),
    "dates": ticks(pl.Date, -200_000, -25_568, -1, 0, 1, 65_536, 130_000, 2_932_895, 2_932_896),
    "ms": ticks(pl.Datetime("ms"), -99 * YEAR * 1000, -1001, -1000, -1, 0, 1, 500, 2 * 10**14),
    "us": ticks(pl.Datetime("us"), -(10**6) - 1, -1, 0, 1, 1000, 1001, 10**15, 10**15 + 1),
    "ns": ticks(pl.Datetime("ns"), -1001, -1000, -1, 0, 1, 999, 1000, 1001, 2000, 10**18),
    # Clocks in St. John's went back at 1,699,158,600.
    "zoned": ticks(
        pl.Datetime("us", "Europe/Paris"),
        *(1_699_158_600 * 10**6 + step for step in (-18 * 10**8, -1, 0, 1, 18 * 10**8)),
    ),
    "zoned ns": ticks(pl.Datetime("ns", "UTC"), *(10**18 + n for n in (0, 1, 999, 1000, 1001))),
    "zoned µs as ns": ticks(pl.Datetime("ns", "UTC"), 10**18, 10**18 + 1000, 10**18 + 1001),
    "times": ticks(pl.Time, 0, 1, 1000, 5 * 10**8, 10**9, 86_400 * 10**9 - 1000),
    "durations": ticks(pl.Duration("us"), -(10**12), -(10**6), -1, 0, 1, 9 * 10**10, 10**12),
    "ns durations": ticks(pl.Duration("ns"), -1000, -1, 0, 1000, 1001, 2000),
}


@pytest.mark.parametrize("kind", NEIGHBOURS)
def test_neighbours_are_told_apart_by_cuts_and_as_levels(engine, kind):
    values = NEIGHBOURS[kind].alias("x")
    by_cuts = bs.Discretizer(min_freq=0.001, merge_rare=False, special=[])
    by_cuts.fit(pl.concat([values] * 20).to_frame())
    assert by_cuts.transform(values.to_frame()).n_unique() >= len(values) - 1
    for fitted in (by_cuts, as_levels(NEIGHBOURS[kind][::2]), as_levels(NEIGHBOURS[kind][1::2])):
        if not is_refused(engine, fitted, values.dtype):
            assert_agrees(engine, fitted, engine.holds(values).to_frame())


@only("postgresql", "mariadb", "clickhouse")
def test_integers_beyond_64_bits(engine):
    values = pl.Series("x", [-(2**100), 2**100, 2**100 + 1, 2**100 + 2], dtype=pl.Int128)
    fitted = bs.Binner(bins=[2**100], special=[2**100 + 2], output="index")
    found = assert_agrees(engine, fitted.fit(two(1, 2, pl.Int128), "y"), values.to_frame())
    assert found == [(0,), (0,), (1,), (2,)]


def test_every_cut_is_read_exactly(engine):
    rng = np.random.default_rng(0)
    cuts = np.unique(
        [*rng.normal(size=300) * 10.0 ** rng.integers(-9, 9, 300), *rng.random(300).round(6)]
    )
    fitted = bs.Binner(bins=cuts, output="index").fit(two(1.0, 2.0), "y")
    found = assert_agrees(engine, fitted, pl.DataFrame({"x": [*cuts, *np.nextafter(cuts, np.inf)]}))
    assert [row[0] for row in found] == [*range(len(cuts)), *range(1, len(cuts) + 1)]


@pytest.mark.parametrize(
    ("fitted_on", "code", "values"),
    [
        (two(1, 2), 0, pl.Series([-0.0, 1.0, 1.5, math.nan, None])),
        (two(1.5, 2.5), 0.5, pl.Series([0, 1, 2, 3, None])),
        (two(1, 2), 0, decimals(9, 2, "0", "1", "1.01")),
        (two(Decimal("0.1"), Decimal("0.2")), 10**12, decimals(3, 2, "0.1", "0.11", "9")),
        (two(1, 200), 300, pl.Series([1, 44, 127], dtype=pl.Int8)),
        (two(0.2, 0.3, pl.Float32), 0.1, pl.Series([0.1, 0.2, 0.3], dtype=pl.Float32)),
        (two(0.2, 0.3, pl.Float32), 0.1, pl.Series([0.1, 0.2, 0.21, 0.3])),
    ],
)
def test_numbers_stored_as_another_type(engine, fitted_on, code, values):
    fitted = bs.Binner(special=[code], output="label").fit(fitted_on, "y")
    assert_agrees(engine, fitted, engine.holds(values).to_frame("x"))


LATIN = ["yes", "Yes", "YES", "yes ", "yes  ", " yes", "Peru", "Perú", "ss", "ß", "", " ", "?"]
ODD = ["\\n", "\\'", "a\r\nb", "\t\a\x1a", "%", "_", "{}", "{0}", "${x}", "$$", "`", "--", "/*"]
UNICODE = ["Peru\u0301", "東京", "か", "カ", "\u200b", "😀", "😁"]


def assert_levels_stay_apart(engine, levels, stored=None, **options):
    """Fit all the `levels`, then every other one: the rest must be unseen."""
    frame = pl.DataFrame({"x": [*(stored or levels), None]})
    for known in (levels, levels[::2], levels[1::2]):
        assert_agrees(engine, as_levels(known), frame, **options)


def test_levels_are_compared_exactly(engine):
    assert_levels_stay_apart(engine, list(dict.fromkeys([*LATIN, *ODD, *UNICODE, *NASTY])))


@pytest.mark.parametrize(
    ("engine", "stored_as", "stored"),
    [
        ("mariadb", "VARCHAR(9) CHARACTER SET latin1", LATIN),
        ("mariadb", "VARCHAR(9) CHARACTER SET utf8mb3", LATIN + UNICODE[:-2]),
        ("mariadb", "TEXT CHARACTER SET utf16", LATIN + UNICODE),
        ("mariadb", "VARCHAR(9) COLLATE utf8mb4_bin", LATIN + UNICODE),
        ("mariadb", "ENUM('Perú', 'yes')", ["Perú", "yes"]),
        ("postgresql", "CITEXT", LATIN),
        ("postgresql", "TEXT COLLATE loose", LATIN + UNICODE),
        ("postgresql", "answer", ["Yes", "yes"]),
        ("postgresql", "CHAR(5)", ["Peru"]),
        ("clickhouse", "Nullable(Enum('yes', 'Yes'))", ["Yes", "yes"]),
        ("clickhouse", "Nullable(FixedString(9))", LATIN),
    ],
    indirect=["engine"],
)
def test_levels_in_other_types_of_text(engine, stored_as, stored):
    if engine.dialect == "postgres":
        engine.execute("""
            CREATE EXTENSION IF NOT EXISTS citext;
            CREATE COLLATION IF NOT EXISTS loose
                (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
            DROP TYPE IF EXISTS answer CASCADE;
            CREATE TYPE answer AS ENUM ('yes', 'Yes')
        """)
    assert_levels_stay_apart(engine, LATIN + UNICODE, stored, stored_as=stored_as)


@only("postgresql")
def test_levels_that_were_read_from_a_padded_column(engine):
    assert_levels_stay_apart(engine, ["a  ", "A  ", "ab ", "abc"], stored_as="CHAR(3)")


@pytest.mark.parametrize(
    ("engine", "setting", "reset"),
    [
        ("mariadb", "SET sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES'", "SET sql_mode = DEFAULT"),
        ("mariadb", "SET character_set_connection = latin1", "SET NAMES utf8mb4"),
        (
            "postgresql",
            "SET standard_conforming_strings = off",
            "RESET standard_conforming_strings",
        ),
    ],
    indirect=["engine"],
)
def test_levels_do_not_depend_on_settings(engine, setting, reset):
    levels = list(dict.fromkeys([*LATIN, *ODD, *UNICODE, *NASTY]))
    fitted = as_levels(levels)
    expected = assert_agrees(engine, fitted, pl.DataFrame({"x": levels}))
    engine.execute(setting)
    try:
        assert list(engine.execute(fitted.to_sql("t", engine.dialect))[1]) == expected
    finally:
        engine.execute(reset)


@pytest.mark.parametrize("dtype", [pl.String, pl.Date])
def test_thousands_of_levels(engine, dtype):
    values = pl.int_range(1500, eager=True).alias("x").cast(dtype)
    fitted = bs.Discretizer(nominal="x").fit(values.extend_constant(values[0], 3000).to_frame())
    assert_agrees(engine, fitted, pl.int_range(0, 1600, 40, eager=True).cast(dtype).to_frame("x"))


@pytest.mark.parametrize("name", [*NAMES, "`", "]", "{0}", "%s ?", "a\nb", "\\n", "é" * 25])
def test_names_stay_text(engine, name):
    frame = two("a", "b").rename({"x": name})
    fitted = bs.Binner(output="label").fit(frame, "y")
    assert_agrees(engine, fitted, frame[48:52].drop("y"), table=name.replace(".", ""))


@pytest.mark.parametrize(
    ("engine", "name"), [("postgresql", "é" * 31 + "x"), ("mariadb", "é" * 64)], indirect=["engine"]
)
def test_the_longest_name(engine, name):
    frame = two(1, 2).rename({"x": name})
    assert_agrees(engine, bs.Binner().fit(frame, "y"), frame.drop("y"))
    with pytest.raises(bs.DataError, match=f"column '{name}x': it is longer than 6[34]"):
        bs.Binner().fit(frame.rename({name: name + "x"}), "y").to_sql("t", engine.dialect)


@pytest.mark.parametrize("places", [None, 0])
def test_a_scorecard_sums_the_points_of_its_inputs(engine, places):
    loans = bs.datasets.loans(3000)
    frame, y = loans.select("income", "purpose", "age", "grade"), loans["defaulted"]
    binner = bs.Binner().fit(frame, y)
    card = binner.scorecard(LogisticRegression().fit(binner.transform(frame), y), decimals=places)
    # The table is named as one of its columns, as are all outputs but the total.
    assert len(assert_agrees(engine, card, frame.head(300), table="age")[0]) == 5


def test_merged_missing_values_and_many_classes(engine):
    loans = bs.datasets.loans(3000)
    frame = loans.select("income", "purpose", "noise_branch")
    fitted = bs.Binner(missing="merge", output="woe").fit(frame, loans["age"] // 30)
    assert len(assert_agrees(engine, fitted, frame.head(300))[0]) == 9


def test_unseen_values_can_be_null(engine):
    fitted = bs.Binner(output="index", unseen="error").fit(two("a", "b"), "y")
    assert engine.run(fitted, pl.DataFrame({"x": ["b", "z", None]})) == [(1,), (None,), (None,)]


def test_a_column_that_had_no_values(engine):
    fitted = bs.Discretizer().fit(pl.DataFrame({"x": pl.Series([None] * 9, dtype=pl.Time)}))
    assert_agrees(engine, fitted, pl.DataFrame({"x": ["a", None]}))


@pytest.mark.parametrize(
    "dtype",
    [pl.Date, *(pl.Datetime("us", zone) for zone in (None, "UTC", "America/New_York", "CET"))],
    ids=str,
)
def test_the_parts_of_dates(engine, dtype):
    zone, rng = getattr(dtype, "time_zone", None), np.random.default_rng(0)
    # Time zone databases disagree about CET before 1970.
    earliest = 1 if zone == "CET" or (zone and engine.dialect == "mysql") else -500_000
    hours = rng.integers(earliest, 500_000, 600) * 3600 * 10**6
    days = hours[hours > 10**11] // (86_400 * 10**6) * (86_400 * 10**6)
    at = pl.Series("at", np.concatenate([hours, hours - 1, days - 1]))
    at = at.cast(pl.Datetime("us", zone)).cast(dtype).scatter(0, None)
    names = ["weekday", "month"] + ["hour"] * (dtype != pl.Date)
    for name in names:
        part = f"at_{name}" + "_utc" * (zone == "UTC")
        frame = at.to_frame().with_columns(y=getattr(at.dt, name)().fill_null(0) ** 2.0)
        fitted = bs.Binner(date_parts=True, columns=part, output="index", max_bins=24)
        fitted.fit(frame, "y")
        if zone not in ZONES.get(engine.dialect, [zone]):
            with pytest.raises(bs.DataError, match=f"{name} of column 'at' in the zone {zone}"):
                fitted.to_sql("t", engine.dialect)
            continue
        expected = fitted.transform(frame).select(part)
        assert expected.n_unique() > 7
        assert engine.run(fitted, at.to_frame()) == expected.rows()


@only("clickhouse")
@pytest.mark.parametrize(
    ("stored_as", "dtype"),
    [("Date", pl.Date), ("DateTime", pl.Datetime("ms")), ("DateTime64(1)", pl.Datetime("ms"))],
)
def test_cuts_beyond_a_narrow_type_of_time(engine, stored_as, dtype):
    noon = dt.datetime(2020, 6, 1, 12)
    cuts = [dt.datetime(1950, 1, 1), noon - dt.timedelta(milliseconds=1), dt.datetime(2200, 1, 1)]
    fitted = bs.Binner(bins=pl.Series(cuts).cast(dtype).to_list(), output="index")
    fitted.fit(two(1, 2, dtype), "y")
    values = [dt.datetime(1971, 1, 1), noon - dt.timedelta(seconds=1), noon.replace(day=2), noon]
    frame = pl.DataFrame({"x": values}).cast(dtype)
    assert len(set(assert_agrees(engine, fitted, frame, stored_as=stored_as))) == 2


@only("mariadb")
def test_zoned_times_in_a_datetime_column_and_a_utc_session(engine):
    frame = ticks(pl.Datetime("us", "UTC"), -(10**15), 0, 10**15, 10**15 + 1, 10**16).to_frame("x")
    fitted = bs.Binner(bins=[frame["x"][2]], output="index").fit(two(1, 2, frame["x"].dtype), "y")
    engine.execute("DROP TABLE IF EXISTS t")
    engine.store("t", frame.select(pl.col("x").dt.replace_time_zone(None)), ["DATETIME(6)"])
    engine.execute("SET time_zone = '+00:00'")
    try:
        found = engine.execute(fitted.to_sql("t", "mysql"))[1]
    finally:
        engine.execute("SET time_zone = DEFAULT")
    assert list(found) == [(0,), (0,), (0,), (1,), (1,)]


@only("sqlite")
def test_sqlite_takes_each_spelling_of_a_time(engine):
    cut = dt.datetime(2020, 6, 1, 12, tzinfo=dt.UTC)
    fitted = bs.Binner(bins=[cut], output="index").fit(two(1, 2, pl.Datetime("us", "UTC")), "y")
    ends = ["", "Z", "+00:00", ".000Z", ".001Z", ".000001+00:00"]
    frame = pl.DataFrame({"x": [f"2020-06-01T12:00:00{end}" for end in ends]})
    assert engine.run(fitted, frame) == [(0,)] * 4 + [(1,)] * 2


@only("sqlite")
def test_sqlite_does_not_take_an_absent_column_for_a_string(engine):
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        engine.run(as_levels(["a"]), pl.DataFrame({"other": ["a"]}))


@only("duckdb", "postgresql", "mariadb", "clickhouse")
def test_a_table_in_a_schema(engine):
    is_clickhouse = engine.dialect == "clickhouse"
    engine.execute(f"CREATE {'DATABASE' if is_clickhouse else 'SCHEMA'} risk")
    engine.execute(f"CREATE TABLE risk.t {'ENGINE = Memory' * is_clickhouse} AS SELECT 7 id, 'b' x")
    query = as_levels(["a", "b"]).to_sql("risk.t", engine.dialect, keep="id")
    assert list(engine.execute(query)[1]) == [(7, "b")]
