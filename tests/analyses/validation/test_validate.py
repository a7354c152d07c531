"""`validate`: its figures against other programs', and its verdicts."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import stats
from sklearn.metrics import roc_auc_score

import binsift as bs
from tests.helpers import logistic, make_target, noise, streamed, two


def rows(seed, count=6000, kind="two"):
    rng = np.random.default_rng(seed)
    x, level = rng.normal(size=count), rng.integers(4, size=count)
    columns = {
        "x": x,
        "level": pl.Series(list("abcd")).gather(level),
        "idle": rng.normal(size=count),
    }
    return pl.DataFrame(columns | {"y": make_target(rng, x + 0.3 * level, kind)})


def verdicts(*arguments, **options):
    return dict(bs.validate(*arguments, **options).summary.select("feature", "verdict").rows())


@pytest.mark.parametrize("seed", range(5))
def test_white_wine(data_dir, seed):
    wine = pl.read_csv(data_dir / "winequality-white.csv", separator=";", infer_schema_length=None)
    wine, target = wine.sample(fraction=1, shuffle=True, seed=seed), pl.col("quality") >= 8
    train, test = wine[:3429], wine[3429:]
    result = bs.validate(train, test, target)
    assert result.summary.row(0)[:2] == ("alcohol", "stable")
    assert "quality" not in result
    # A few hundred weak wines are rated well too, so only the bins above those rise throughout.
    large = result["alcohol"].filter(pl.col("share_train") > 0.15)
    assert large.height > 1
    assert large["event_rate_train"].is_sorted()
    assert large["event_rate_test"].is_sorted()
    summary = bs.validate(train, test, target, bins=bs.quantiles(3)).summary.row(0, named=True)
    assert summary["feature"] == "alcohol"
    assert (summary["trend"], summary["trend_test"]) == ("increasing", "increasing")
    assert summary["order_holds"]


@pytest.mark.parametrize("kind", ["two", "many", "continuous"])
def test_verdicts(kind):
    train, test = (rows(seed, kind=kind) for seed in (0, 1))
    train = train.with_columns(moved="x", lost="x", flipped="x", idle_moved="idle")
    test = test.with_columns(
        moved=pl.col("x") + 1, lost="idle", flipped=-pl.col("x"), idle_moved=pl.col("idle") + 0.5
    )
    expected = {"x": "stable", "level": "stable", "idle": "no signal"}
    expected |= {"moved": "shifted", "idle_moved": "shifted"}
    assert verdicts(train, test, "y") == expected | {"lost": "overfit", "flipped": "overfit"}
    expected |= dict.fromkeys(["x", "level", "lost", "flipped"], "inconclusive")
    assert verdicts(train, test.drop("y"), "y") == expected


def test_a_rarer_event_is_no_loss():
    train, test = rows(0), rows(1, 60_000)
    test = test.filter((pl.col("y") == 0) | (pl.int_range(pl.len()) % 20 == 0))
    summary = bs.validate(train, test, "y", "level").summary
    assert summary["verdict"][0] == "stable"
    assert summary["retained"][0] == pytest.approx(1, abs=0.25)


@pytest.mark.calibration
def test_few_test_rows_rarely_raise_an_alarm():
    rng = np.random.default_rng(0)
    frame = noise(rng, 3040, 200)
    found = verdicts(frame[:3000].with_columns(y=rng.random(3000) < 0.3), frame[3000:], "y")
    assert list(found.values()).count("shifted") <= 6


def test_plain_search_overfits_noise():
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(rng.normal(size=(2000, 20))).with_columns(y=rng.random(2000) < 0.5)
    assert set(verdicts(frame[:1000], frame[1000:], "y", search_cost=False).values()) == {"overfit"}
    assert set(verdicts(frame[:1000], frame[1000:], "y").values()) == {"no signal"}


def test_figures_of_two_classes():
    train, test = rows(0), rows(1, 2000).with_columns(pl.col("x") * 1.3, p=pl.col("idle").abs())
    result = bs.validate(train, test, "y", prediction="p")
    table, bins = result["x"], result.bins["x"]
    assert bins == bs.screen(train, "y")["x"].bins
    assert table["prediction_train"].null_count() == table.height
    summary = result.summary.filter(feature="x").row(0, named=True)
    for side, frame in (("train", train), ("test", test)):
        own = frame.group_by(bins.expr("index")).agg(pl.len(), pl.sum("y")).sort("x")
        rate = own["y"] / own["len"]
        assert table[f"count_{side}"].to_list() == own["len"].to_list()
        assert table[f"share_{side}"].to_list() == pytest.approx(own["len"] / frame.height)
        assert table[f"event_rate_{side}"].to_list() == pytest.approx(rate)
        assert table[f"lift_{side}"].to_list() == pytest.approx(rate / frame["y"].mean())
        wilson = [stats.binomtest(k, n).proportion_ci(method="wilson") for _, n, k in own.rows()]
        assert table.select(f"low_{side}", f"high_{side}").to_numpy() == pytest.approx(
            np.array(wilson)
        )
        alone = bs.target_summary(frame, "y", "x", bins=bins.cuts)
        assert summary[f"explained_{side}"] == pytest.approx(alone.explained)
        assert summary[f"iv_{side}"] == pytest.approx(alone.iv)
        predicted = frame.select(bins.expr("mean"))
        assert summary[f"auc_{side}"] == pytest.approx(roc_auc_score(frame["y"], predicted))
    means = test.group_by(bins.expr("index")).agg(pl.mean("p")).sort("x")["p"]
    assert table["prediction_test"].to_list() == pytest.approx(means)
    a, b = table["share_train"], table["share_test"]
    assert summary["psi"] == pytest.approx(((a - b) * (a / b).log()).sum())


@pytest.mark.parametrize("count", [12, 300, 9000])
def test_figures_of_a_continuous_target(count):
    train, test = rows(0, kind="continuous"), rows(1, count, "continuous")
    table = bs.validate(train, test, "y", bins=[0])["x"]
    for row, above in zip(table.iter_rows(named=True), (False, True), strict=True):
        y = test.filter((pl.col("x") > 0) == above)["y"]
        interval = stats.ttest_1samp(y, 0).confidence_interval()
        assert (row["low_test"], row["high_test"]) == pytest.approx(interval, rel=1e-6)
        assert (row["target_mean_test"], row["lift_test"]) == pytest.approx(
            (y.mean(), y.mean() / test["y"].mean())
        )


@pytest.mark.parametrize("kind", ["two", "many", "continuous"])
def test_the_same_rows_retain_everything(kind):
    frame = rows(0, kind=kind)
    summary = bs.validate(frame, frame, "y").summary
    assert summary["psi"].to_list() == pytest.approx([0, 0, 0], abs=1e-12)
    assert summary["retained"].to_list() == pytest.approx([1, 1, 1])
    assert summary["explained_test"].to_list() == pytest.approx(summary["explained_train"])


def test_order_goes_by_neighbours_or_for_levels_by_all_pairs():
    def frame(events):
        return pl.DataFrame(
            {"x": np.repeat([1, 2, 3], 100), "y": [i < k for k in events for i in range(100)]}
        )

    train, test = frame([10, 80, 20]), frame([20, 80, 10])
    assert bs.validate(train, test, "y").summary["order_holds"][0]
    assert not bs.validate(train, test, "y", nominal="x").summary["order_holds"][0]
    assert not bs.validate(train, frame([20, 10, 80]), "y").summary["order_holds"][0]


def test_fitted_bins_are_used_as_they_are():
    train, test = rows(0), rows(1)
    screening = bs.screen(train[:1000], "y", event=0)
    for fitted in (bs.Binner(event=0).fit(train[:1000], "y"), screening):
        own = screening["x"].bins if fitted is screening else fitted.bins_["x"]
        result = bs.validate(train, test, "y", bins=fitted)
        assert result.event == 0
        assert_frame_equal(result["x"], bs.validate(train, test, "y", bins=own.cuts, event=0)["x"])
        with pytest.raises(bs.OptionError, match="max_bins="):
            bs.validate(train, test, "y", bins=fitted, max_bins=3)
    deciles = bs.validate(train, test, "y", bins=bs.quantiles(10))["idle"]["share_train"]
    assert deciles.to_list() == pytest.approx([0.1] * 10, abs=0.002)


def test_new_levels_and_gaps_get_rows_of_their_own():
    test = pl.DataFrame({"x": ["a", "z", "z", None], "y": [0, 0, 1, 1]})
    table = bs.validate(two("a", "b"), test, "y")["x"]
    assert table.select("bin", "count_train", "count_test", "event_rate_test").rows() == [
        ("a", 50, 1, 0),
        ("b", 50, 0, None),
        ("(missing)", 0, 1, 1),
        ("(unseen)", 0, 2, 0.5),
    ]


def test_special_merged_and_pooled_values_fall_where_the_bins_put_them():
    def frame(seed):
        rng, own = np.random.default_rng(seed), rows(seed)
        x = np.select([rng.random(6000) < 0.1, rng.random(6000) < 0.1], [np.nan, -9], own["x"])
        return own.with_columns(
            x=x, level=pl.col("level") + pl.Series(rng.zipf(1.5, 6000)).cast(pl.String)
        )

    test = frame(1).with_columns(pl.col("x").cast(pl.Float32), pl.col("level").cast(pl.Categorical))
    result = bs.validate(frame(0), test, "y", special=[-9], missing="merge")
    for name in ("x", "level"):
        counts = dict(test.select(result.bins[name].expr()).to_series().value_counts().rows())
        assert dict(result[name].select("bin", "count_test").rows()) == counts


def test_the_test_target_is_coded_as_the_train_one():
    train = two(1, 2).with_columns(y=pl.Series(["no", "yes"]).gather(two(1, 2)["y"]))
    only = train.filter(y="yes").with_columns(pl.col("y").cast(pl.Categorical))
    result = bs.validate(train, only, "y")
    assert result.table["event_rate_test"].to_list() == [1, 1]
    assert (
        result.summary.select("explained_test", "iv_test", "auc_test", "order_holds").row(0)
        == (None,) * 4
    )
    with pytest.raises(bs.DataError, match=r"in the test rows.*'y' has the classes \['YES'\]"):
        bs.validate(train, only.with_columns(y=pl.lit("YES")), "y")
    numbers = rows(0, kind="continuous")
    binned = bs.validate(
        numbers, numbers.with_columns(pl.col("y") + 99), "y", target_bins=bs.quantiles(2)
    )
    assert set(binned.table["event_rate_test"]) == {1}


def test_periods_are_compared_with_the_first():
    months = [rows(0), rows(1).with_columns(pl.col("x") + 1), rows(2).with_columns(y=None)]
    months[1] = months[1].with_columns(pl.when(pl.col("idle") < 1).then("y"))
    frame = pl.concat(
        [own.with_columns(month=n) for n, own in enumerate(months)][::-1], how="vertical_relaxed"
    )
    result = bs.validate(frame, target="y", by="month")
    assert "month = 0" in repr(result)
    split = bs.validate(months[0], frame.filter(pl.col("month") > 0), "y", by="month")
    for month in (1, 2):
        alone = bs.validate(months[0], months[month], "y")
        for found in (result, split):
            assert_frame_equal(found.summary.filter(month=month).drop("month"), alone.summary)
            assert_frame_equal(found.table.filter(month=month).drop("month"), alone.table)
    assert result.summary.filter(feature="x")["verdict"].to_list() == ["shifted", "inconclusive"]
    assert result.overall["test"].to_list() == [pytest.approx(months[1]["y"].mean()), None]
    assert result["x"].group_by("month", maintain_order=True).agg(pl.sum("count_test")).rows() == [
        (1, months[1]["y"].count()),
        (2, 6000),
    ]


def test_units_widen_the_intervals():
    rng = np.random.default_rng(0)
    x = rng.normal(size=500)
    frame = pl.DataFrame({"id": range(500), "x": x, "y": logistic(rng, x)})
    repeated = pl.concat([frame] * 9)
    found = bs.validate(repeated, repeated, "y", bins=[0], unit="id").table
    expected = bs.validate(frame, frame, "y", "x", bins=[0]).table
    assert_frame_equal(found.drop("^count.*$"), expected.drop("^count.*$"))


def test_columns_that_the_test_rows_cannot_give():
    train, test = rows(0), rows(1).drop("idle").with_columns(x=pl.lit("text"))
    skipped = dict(bs.validate(train, test, "y").skipped.rows())
    assert "no such column" in skipped["idle"]
    assert "fitted on numbers" in skipped["x"]
    with pytest.raises(bs.ColumnNotFoundError, match=r"in the test rows.*'idle'"):
        bs.validate(train, test, "y", ["idle", "level"])
    with pytest.raises(bs.DataError, match=r"no column is left.*'x'"):
        bs.validate(train, test, "y", "x")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda f: bs.validate(f, "y", by="level"), "validate.data, target="),
        (lambda f: bs.validate(f, target="y"), "validate.train, test, target"),
        (lambda f: bs.validate(f, f, f["y"]), "target must be a column name"),
        (lambda f: bs.validate(f, f.clear(), "y"), "test rows, the table has no rows"),
        (lambda f: bs.validate(f, f, "y", prediction="p"), "no column 'p'"),
        (lambda f: bs.validate(f, f, "y", prediction="level"), "'level' must be numbers"),
        (lambda f: bs.validate(f, target="y", by=pl.col("x") > 99), "a single period"),
        (lambda f: bs.validate(f, target="y", by="x"), "more than 2,000 periods"),
        (lambda f: bs.validate(f, target="y", by=f["y"]), r"constant or missing in the first"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(bs.BinsiftError, match=message):
        call(rows(0))


@pytest.mark.parametrize("missing", ["separate", "merge"])
def test_a_shift_inside_a_bin_is_flagged(missing):
    def frame(least):
        rng = np.random.default_rng(least)
        x = np.r_[rng.uniform(90, 100, 500), rng.uniform(least, 90, 4400), [np.nan] * 100]
        return pl.DataFrame({"x": x, "fixed": least, "y": rng.random(5000) < 0.1 + 0.4 * (x > 90)})

    result = bs.validate(frame(0), frame(80), "y", missing=missing, prediction=pl.col("y") * 1)
    screened = bs.target_summary(frame(0), "y", "x", missing=missing)
    assert_frame_equal(result.bins["x"].table, screened.table)
    assert result["x"]["prediction_test"].to_list() == pytest.approx(result["x"]["event_rate_test"])
    row = result.summary.row(0, named=True)
    assert (row["score"], row["psi"] < 0.01, row["psi_fine"] > 1) == (screened.score, True, True)
    assert result.summary["verdict"].to_list() == ["shifted", "shifted"]


def test_a_batch_without_any_continuous_target(batch_size):
    batch_size(50)
    y = pl.Series([None] * 50 + [*np.random.default_rng(0).normal(size=150)])
    frame = pl.DataFrame({"x": np.arange(200) % 7, "period": np.arange(200) % 2, "y": y})
    found, expected = (
        bs.validate(each, target="y", by="period") for each in (streamed(frame), frame)
    )
    assert_frame_equal(found.summary, expected.summary)


def test_periods_and_groups_beyond_the_calendar():
    days = pl.Series([0, 2**31 - 1] * 50, dtype=pl.Int32).cast(pl.Date)
    frame = two(1, 2).with_columns(day=days)
    for result in (bs.validate(frame, target="y", by="day"), bs.screen(frame, "y", by="day")):
        assert "5881580-07-11" in repr(result)
    last = frame.with_columns(pl.col("day").clip(upper_bound=dt.date.max))
    assert list(bs.screen(last, "y", by="day"))[-1] == dt.date.max
