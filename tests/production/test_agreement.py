"""The table, transform, expressions, SQL and a reloaded file agree on every row."""

import contextlib
import copy
import datetime as dt
import io
import math
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import binsift as bs
from tests.helpers import Y, two
from tests.production.columns import COLUMNS, NAMES, ROWS, edges, table_of
from tests.production.sql_engines import DuckDB, SQLite


def assert_all_agree(fitted, frame, engines=(DuckDB, SQLite)):
    """Returns what `transform` gives."""
    expected = fitted.transform(frame)
    assert_frame_equal(fitted.transform(frame.lazy()).collect(), expected, check_exact=True)
    sent = [pl.Expr.deserialize(io.BytesIO(each.meta.serialize())) for each in fitted.exprs()]
    streamed = frame.lazy().select(sent).collect(engine="streaming")
    assert_frame_equal(streamed, expected, check_exact=True)
    for same in (
        type(fitted).from_json(fitted.to_json()),
        pickle.loads(pickle.dumps(fitted)),
        copy.deepcopy(fitted),
    ):
        assert same.bins_ == fitted.bins_
        assert_frame_equal(same.transform(frame), expected, check_exact=True)
    for engine in engines:
        with contextlib.ExitStack() as stack:
            assert engine(stack).run(fitted, frame) == expected.rows(), engine.__name__
    return expected


@pytest.mark.sweep
@pytest.mark.parametrize("make", [bs.Binner, bs.Discretizer])
@pytest.mark.parametrize("kind", COLUMNS)
def test_every_type(kind, make):
    train = table_of(kind)
    frame, dtype = train.drop("y"), train["x"].dtype
    special = [] if kind == "boolean" else [train["x"][1]]
    fitted = make(special=special).fit(train, "y")
    bins, table = fitted.bins_["x"], fitted.summary()
    assert len(bins) > 2
    assert bins.special == [[code] for code in special]

    index = fitted.set_params(output="index").transform(frame)["x"]
    assert np.bincount(index).tolist() == table["count"].to_list()
    extra = pl.Series(["never met"]) if bins.cuts is None else edges(bins, dtype)
    if bins.cuts is not None:
        numbers, cuts = fitted.transform(extra.to_frame("x"))["x"], len(bins.cuts)
        ordinary = (numbers[:cuts] <= cuts).to_numpy()
        assert (numbers[:cuts].to_numpy() == np.arange(cuts))[ordinary].all()
    if kind not in ("boolean", "enum"):
        frame = frame.vstack(extra.cast(dtype).to_frame("x"))
    engines = [DuckDB] if kind == "duration" else [DuckDB, SQLite]
    for output, column in [
        ("label", "bin"),
        ("woe", "woe"),
        ("mean", "event_rate"),
        ("index", None),
    ]:
        found = assert_all_agree(fitted.set_params(output=output), frame, engines)["x"]
        assert column is None or found[:ROWS].to_list() == table[column].gather(index).to_list()
    for part in (frame.head(0), frame.head(1), frame.tail(1)):
        assert_all_agree(fitted.set_params(output="label"), part, engines)


@pytest.mark.parametrize("name", NAMES)
def test_names_stay_text(name):
    frame = two("a", "b").rename({"x": name})
    fitted = bs.Binner(output="label").fit(frame, "y")
    assert assert_all_agree(fitted, frame.drop("y")).columns == [name]


STAMP = dt.datetime(2024, 1, 1)


@pytest.mark.parametrize(
    ("fitted_on", "applied_to", "expected"),
    [
        (two(1, 2), pl.Series([1.0, 1.5, 2.0, math.nan]), [0, 1, 1, 2]),
        (two(1.5, 1.7), pl.Series([1, 2, None]), [0, 1, 2]),
        (two(1000, 2000), pl.Series([127], dtype=pl.Int8), [0]),
        (two(-math.inf, 0.0), pl.Series([0, 5], dtype=pl.UInt64), [1, 1]),
        (two(0.1, 0.2), pl.Series([0.1, 0.2], dtype=pl.Float32), [0, 1]),
        (two(0.1, 0.2, pl.Float32), pl.Series([0.1, float(np.float32(0.1)), 0.11]), [0, 0, 1]),
        (two(0.7, 0.8), pl.Series([Decimal("0.70"), Decimal("0.71")]), [0, 1]),
        (two(Decimal("0.3"), Decimal("0.4")), pl.Series([0.3, 0.31, math.nan]), [0, 1, 2]),
        (two(1000, 2000, pl.Datetime("ns")), pl.Series([1, 2]).cast(pl.Datetime("us")), [0, 1]),
        (two(1, 2, pl.Datetime("ms")), pl.Series([1000, 1001]).cast(pl.Datetime("us")), [0, 1]),
        (two(1, 2, pl.Duration("ms")), pl.Series([1000, 1001]).cast(pl.Duration("us")), [0, 1]),
        (two(1, 2, pl.Datetime("ns")), pl.Series([dt.datetime(9999, 12, 31)]), [1]),
        (two(STAMP.date(), dt.date(2024, 1, 2)), pl.Series([STAMP, STAMP.replace(day=2)]), [0, 1]),
        (two("a", "b"), pl.Series(["b", "a", "z"], dtype=pl.Categorical), [1, 0, 3]),
        (two("a", "b", pl.Categorical), pl.Series(["b", None], dtype=pl.Enum(["z", "b"])), [1, 2]),
        (two("a", "b", pl.Enum(["a", "b"])), pl.Series(["b", "z"]), [1, 3]),
        (two("a", "b"), pl.Series([None]), [2]),
        (two(1, 2), pl.Series([None]), [2]),
        (two(False, True), pl.Series([1.0, 0.0, 0.5, math.nan]), [1, 0, 3, 2]),
    ],
)
def test_another_type_gets_the_same_bins(fitted_on, applied_to, expected):
    fitted = bs.Binner(output="index").fit(fitted_on, "y")
    assert assert_all_agree(fitted, applied_to.to_frame("x"), ())["x"].to_list() == expected


@pytest.mark.parametrize("codes", [(1, 2), (1.0, 2.0), ("1", "2")])
@pytest.mark.parametrize(
    "applied",
    [[1, 2, 3, None], [1.0, 2.0, 1.5, math.nan], ["1", "2", "01", None], ["1", "2", "nan", None]],
)
def test_codes_are_levels_in_any_type(codes, applied):
    fitted = bs.Discretizer(nominal="x").fit(two(*codes), "y")
    frame = pl.DataFrame({"x": applied})
    assert assert_all_agree(fitted, frame, ())["x"].to_list() == ["1", "2", "(unseen)", "(missing)"]


@pytest.mark.parametrize("kind", [pl.Datetime, pl.Duration])
def test_times_that_the_columns_unit_cannot_hold(kind):
    cut, code = pl.Series([-1500, 1500]).cast(kind("us"))
    fitted = bs.Binner(bins=[cut], special=[code], output="index").fit(two(1, 2, kind("us")), "y")
    frame = pl.DataFrame({"x": [-2, -1, 1, 2]}).cast(kind("ms"))
    assert assert_all_agree(fitted, frame, ())["x"].to_list() == [0, 1, 1, 1]


@pytest.mark.parametrize(
    ("fitted_on", "applied_to"),
    [
        (two(1, 2, pl.Datetime("ms")), pl.Series([1000, 1001]).cast(pl.Datetime("us"))),
        (two(Decimal("0.1"), Decimal("0.2")), pl.Series([0.1, 0.11])),
        (two(1, 2**60), pl.Series([1.0, 1.2])),
    ],
)
def test_no_value_is_rounded_into_a_level(fitted_on, applied_to):
    fitted = bs.Binner(nominal="x", output="index").fit(fitted_on, "y")
    assert assert_all_agree(fitted, applied_to.to_frame("x"), ())["x"].to_list() == [0, 3]


def test_mixed_codes_are_one_level():
    frame = pd.DataFrame({"x": [1, 1.0, "1", "1", 1] * 10 + [2, "2"] * 25, "y": Y})
    fitted = bs.Discretizer(nominal=["x"]).fit(frame, "y")
    assert fitted.summary()["bin", "count"].rows() == [("1", 50), ("2", 50)]
    assert fitted.transform(frame)["x"].tolist() == ["1"] * 50 + ["2"] * 50


@pytest.mark.parametrize("values", [[0, 5], [0.0, 5.0, math.nan], [-0.0, 5.0]])
def test_a_special_code_in_any_type(values):
    frame = pl.concat([two(1, 2), two(0, None)])
    fitted = bs.Binner(special=[0], output="label").fit(frame, "y")
    found = assert_all_agree(fitted, pl.DataFrame({"x": values}))["x"]
    assert found.to_list() == ["0", "(1, inf)", "(missing)"][: len(values)]


@pytest.mark.parametrize(
    ("fitted_on", "applied_to"),
    [
        (two(1, 2), ["1", "2"]),
        (two(0.1, 0.2, pl.Float32), ["1", "2"]),
        (two("a", "b"), [1, 2]),
        (two(1, 2), [STAMP]),
        (two(STAMP, STAMP.replace(day=2)), [STAMP.replace(tzinfo=dt.UTC)]),
        (two(1, 2), [[1]]),
    ],
)
def test_an_unlike_type_is_refused(fitted_on, applied_to, convert):
    fitted = bs.Binner().fit(fitted_on, "y")
    with pytest.raises(bs.UnsupportedTypeError, match="column 'x'"):
        fitted.transform(convert(pl.DataFrame({"x": applied_to})))


def test_expressions_refuse_an_unlike_type():
    for fitted_on in (two(1, 2), two(0.1, 0.2, pl.Float32)):
        for values in (["1"], [STAMP.date()]):
            with pytest.raises(pl.exceptions.PolarsError):
                pl.DataFrame({"x": values}).select(bs.Binner().fit(fitted_on, "y").exprs())


def test_many_times_as_levels():
    frame = pl.DataFrame(
        {"x": pl.int_range(1500, eager=True).cast(pl.Date).extend_constant(0, 3000)}
    )
    assert_all_agree(bs.Discretizer(nominal="x").fit(frame), frame.head(9))


def test_merged_missing_values_and_many_classes():
    loans = bs.datasets.loans(3000)
    frame = loans.select("income", "purpose", "noise_branch")
    fitted = bs.Binner(missing="merge", output="woe").fit(frame, loans["age"] // 30)
    assert assert_all_agree(fitted, frame).width == 9
    assert assert_all_agree(fitted, frame.head(0)).shape == (0, 9)


def test_a_scorecard_ships_like_a_binner():
    from sklearn.linear_model import LogisticRegression

    loans = bs.datasets.loans(3000)
    frame, y = loans.select("income", "purpose", "age", "grade"), loans["defaulted"]
    fitted = bs.Binner().fit(frame, y)
    card = fitted.scorecard(LogisticRegression().fit(fitted.transform(frame), y))
    assert assert_all_agree(card, frame).columns == [*frame.columns, "score"]


def test_a_lazy_transform_streams_to_a_file(tmp_path):
    loans = bs.datasets.loans(3000)
    fitted = bs.Binner(output="label", unseen="error").fit(loans, "defaulted")
    fitted.transform(loans.lazy()).sink_parquet(tmp_path / "out.parquet")
    assert_frame_equal(pl.read_parquet(tmp_path / "out.parquet"), fitted.transform(loans))
