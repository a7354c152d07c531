"""The weekday, month and hour of dates, from the screening to production."""

import datetime as dt

import dask.dataframe as dd
import duckdb
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.linear_model import LogisticRegression

import binsift as bs
from tests.helpers import assert_same, visits

PARTS = ["at_weekday", "at_month", "at_hour"]


def by_hand(frame):
    at = pl.col("at").dt
    days, months = "Mon Tue Wed Thu Fri Sat Sun", "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"
    return frame.with_columns(
        at_weekday=at.to_string("%a").cast(pl.Enum(days.split())),
        at_month=at.to_string("%b").cast(pl.Enum(months.split())),
        at_hour=at.hour(),
    ).select("at", *PARTS, "x", "y")


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_parts_are_screened_as_columns_of_their_own_would_be(convert, zone):
    frame = visits(zone)
    result = bs.screen(convert(frame), "y", date_parts=True)
    assert_same(result, bs.screen(by_hand(frame), "y"))
    assert {name for name in result if result[name].informative} == set(PARTS)
    assert result["at_hour"].intervals == [5]
    assert sorted(bs.screen(convert(frame), "y")) == ["at", "x"]


def test_which_parts_there_are():
    frame = visits().with_columns(pl.col("at").dt.date(), at_month=pl.col("x"))

    def names(*arguments, **options):
        return sorted(bs.screen(frame, "y", *arguments, date_parts=True, **options))

    assert names() == ["at", "at_month", "at_month_", "at_weekday", "x"]
    assert names(exclude="at") == ["at_month", "x"]
    assert names("at", exclude="at_month_") == ["at", "at_weekday"]
    assert names("at_weekday") == ["at_weekday"]
    assert bs.target_summary(frame, "y", "at_weekday", date_parts=True).n_bins == 8
    with pytest.raises(bs.OptionError, match="date_parts"):
        bs.expr.score("at", "y", date_parts=True)


def test_dates_beyond_the_calendar_are_missing_in_their_parts():
    at = pl.Series([2**31 - 1] * 50 + [0] * 50, dtype=pl.Int32).cast(pl.Date)
    result = bs.screen(pl.DataFrame({"at": at, "y": [0, 1] * 50}), "y", date_parts=True)
    assert result["at_month"].missing_share == 0.5


@pytest.mark.sweep
@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_every_way_of_applying_them_agrees(convert, tmp_path, zone):
    train, test = visits(zone), visits(zone, seed=1)
    binner = bs.Binner(date_parts=True).fit(convert(train), "y")
    expected = bs.Binner().fit(by_hand(train), "y").transform(by_hand(test))
    binner = bs.Binner.from_json(binner.to_json())
    other = test.with_columns(pl.col("at").cast(pl.Datetime("ns", zone and "UTC")))
    for rows in (test, other):
        assert_frame_equal(binner.transform(rows), expected)
        assert_frame_equal(binner.transform(rows.lazy()).collect(), expected)
    assert_frame_equal(test.select(*binner.exprs(), "y"), expected)
    assert binner.get_feature_names_out().tolist() == expected.columns[:-1]
    assert binner.check(convert(test))["feature"].to_list() == expected.columns[:-1]
    test.write_csv(tmp_path / "t.csv")
    assert_frame_equal(binner.transform(tmp_path / "t.csv").collect(), expected)
    assert_frame_equal(duckdb.sql(binner.to_sql("test", keep="y")).pl()[expected.columns], expected)


def test_dask():
    frame = visits()
    parts = dd.from_pandas(frame.to_pandas(), npartitions=3)
    binner = bs.Binner(date_parts=True).fit(parts, "y")
    expected = bs.Binner(date_parts=True).fit(frame, "y").transform(frame)
    assert_frame_equal(pl.from_pandas(binner.transform(parts).compute()), expected)


def test_a_date_passes_through_if_only_its_parts_are_fitted():
    frame = visits()
    binner = bs.Binner(date_parts=True, columns=PARTS, output="index").fit(frame, "y")
    assert binner.transform(frame)["at"].equals(frame["at"])


def test_selection_validation_rebinning_and_points():
    train, test = visits(), visits(seed=1)
    binner = bs.Binner(date_parts=True, select="informative", per_column={"at_hour": {"bins": [5]}})
    binner.fit(train, "y", validation=(test, "y")).rebin(train, "y", "at_hour", [5, 11])
    assert binner.bins_["at_hour"].cuts == [5, 11]
    woe = binner.transform(train.drop("y"))
    assert woe.columns == PARTS
    for options in ({"bins": binner}, {"date_parts": True}):
        summary = bs.validate(train, test, "y", **options).summary
        assert set(summary.filter(verdict="stable")["feature"]) == set(PARTS)
    model = LogisticRegression().fit(woe.to_numpy(), train["y"])
    score = binner.scorecard(model).transform(train)["score"]
    assert np.corrcoef(score, model.decision_function(woe.to_numpy()))[0, 1] == pytest.approx(-1)


def test_a_new_month_is_neutral_and_another_type_is_refused():
    frame, month = visits(rows=20_000), pl.col("at").dt.month()
    binner = bs.Binner(date_parts=True).fit(frame.filter(month > 6), "y")
    assert binner.transform(frame.filter(month == 3))["at_month"].unique().to_list() == [0]
    binner = bs.Binner(date_parts=True, columns="at_hour").fit(frame, "y")
    for at in ("2024-01-01", dt.datetime(2024, 1, 1, tzinfo=dt.UTC)):
        with pytest.raises(bs.UnsupportedTypeError, match="column 'at' was fitted on dates"):
            binner.transform(pl.DataFrame({"at": [at]}))
