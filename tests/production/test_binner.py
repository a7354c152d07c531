"""Binner: fitting, outputs, selection, and values that it has not met."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

import binsift as bs
from tests.helpers import Y, assert_expr_matches_table, two

WOE = [1.386294, -1.386294]


@pytest.fixture(scope="module")
def loans():
    return bs.datasets.loans(30_000)


def as_polars(frame):
    return frame.collect() if isinstance(frame, pl.LazyFrame) else pl.DataFrame(frame)


def test_the_frame_comes_back_in_its_own_kind(convert):
    frame = two(1, 2).select("y", "x", note=pl.lit("kept"))
    data = convert(frame)
    found = bs.Binner(exclude="note").fit_transform(data, "y")
    assert type(found) is type(data)
    assert_frame_equal(as_polars(found), frame.with_columns(x=pl.Series(np.repeat(WOE, 50))))
    assert_frame_equal(as_polars(data), frame)


def test_pandas_keeps_its_index_and_labels():
    frame = pd.DataFrame({0: two(1, 2)["x"], 7: [[1]] * 100}).set_axis([3, 3, 1, 2] * 25)
    binner = bs.Binner(output="label").fit(frame, pd.Series(Y))
    found = binner.transform(frame)
    assert found.index.equals(frame.index)
    assert list(found.columns) == [0, 7]
    assert found[0].cat.ordered
    assert found[0].tolist() == ["(-inf, 1]"] * 50 + ["(1, inf)"] * 50
    assert found[7].tolist() == frame[7].tolist()
    assert list(binner.skipped_) == ["7"]
    assert binner.bins_[0].cuts == [1]
    woe = binner.set_params(output="woe").transform(frame)
    woe.iloc[0, 0] = 5.0
    assert woe.iloc[0, 0] == 5.0


def test_labels_are_ordered_in_every_frame():
    binner = bs.Binner(output="label").fit(two(10, 2), "y")
    labels = ["(-inf, 2]", "(2, inf)", "(missing)", "(unseen)"]
    assert binner.transform(two(1, 2))["x"].dtype == pl.Enum(labels)
    assert binner.transform(pa.table({"x": [3]}))["x"].type.ordered
    many = bs.Binner(output="label", bins=range(300)).fit(two(1, 2), "y")
    assert many.transform(pl.DataFrame({"x": [299]})).item() == "(298, 299]"


@pytest.mark.parametrize("order", ["C", "F"])
def test_arrays(order):
    X = np.array([[1.0, 5.0]] * 50 + [[2.0, np.nan]] * 50, order=order)
    binner = bs.Binner(per_column={0: {"bins": [0, 1]}}).fit(X, Y)
    assert binner.bins_["x0"].cuts == [0, 1]
    assert binner.transform(X[[0, 99]]) == pytest.approx(np.array([WOE, WOE]).T)
    assert list(binner.get_feature_names_out()) == ["x0", "x1"]
    with pytest.raises(bs.DataError, match="1 features, but Binner is expecting 2"):
        binner.transform(X[:, :1])


def test_an_array_of_objects():
    X = np.array([[1, "a", 7]] * 50 + [[2.5, np.nan, 7]] * 50, dtype=object)
    found = bs.Binner(output="label", exclude=[2]).fit_transform(X, Y)
    assert found[[0, 99]].tolist() == [["(-inf, 1]", "a", 7], ["(1, inf)", "(missing)", 7]]


def test_columns_may_be_reordered_or_added(loans):
    binner = bs.Binner().fit(loans, "defaulted")
    X = loans.drop("defaulted")
    shuffled = X.select(*reversed(X.columns), extra=1)
    assert_frame_equal(binner.transform(shuffled).select(X.columns), binner.transform(X))
    for frame in (X.drop("age"), X.drop("age").lazy()):
        with pytest.raises(bs.ColumnNotFoundError, match="'age'"):
            binner.transform(frame)


def test_a_large_table_gets_the_bins_of_screen(loans):
    binner = bs.Binner().fit(loans, "defaulted")
    result = bs.screen(loans, "defaulted", max_bins=10, group_levels=True)
    assert binner.bins_ == {name: result[name].bins for name in result}
    stacked = binner.summary()
    assert stacked.columns == ["feature", *result["age"].table.columns]
    assert_frame_equal(stacked.filter(feature="age").drop("feature"), result["age"].table)
    assert binner.overview().filter(feature="age").row(0) == (
        *("age", result["age"].n_bins, result["age"].iv, "valley", True, None),
    )


def test_a_small_table_keeps_weak_trends_but_buys_no_turn():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 30))
    y = 0.25 * X.sum(axis=1) + rng.logistic(size=400) > 0
    light, full = (bs.Binner(search_cost=cost).fit(X, y).overview() for cost in ("auto", True))
    assert (full["n_bins"] == 1).mean() > 0.6
    assert (light["n_bins"] == 1).mean() < 0.1
    assert set(light["trend"].drop_nulls()) <= {"increasing", "decreasing"}


def test_outputs_follow_the_target():
    frame = two(1, 2).with_columns(y=pl.int_range(100) * 1.5)
    assert bs.Binner().fit_transform(frame, "y")["x"].unique().sort().to_list() == [36.75, 111.75]
    with pytest.raises(bs.OptionError, match="'woe' needs two classes"):
        bs.Binner(output="woe").fit(frame, "y")


def test_many_classes_give_a_column_each():
    frame = two(1, 2).with_columns(y=pl.Series([*"aaabc" * 10, *"abbcc" * 10]))
    binner = bs.Binner().fit(frame, "y")
    new = pl.DataFrame({"x": [1, None]})
    assert binner.transform(new).to_dict(as_series=False) == {
        "x_a": [0.6, 0.4],
        "x_b": [0.2, 0.3],
        "x_c": [0.2, 0.3],
    }
    assert list(binner.get_feature_names_out()) == ["x_a", "x_b", "x_c"]
    alone = bs.Binner().fit(frame, pl.col("y") == "b").transform(new)["x"]
    assert binner.set_params(output="woe").transform(new)["x_b"].equals(alone, check_names=False)
    assert new.select(binner.bins_["x"].expr("mean", of="a"))["x"].to_list() == [0.6, 0.4]
    with pytest.raises(bs.DataError, match="two columns named 'x_a'"):
        binner.transform(new.with_columns(x_a=0))


@pytest.mark.parametrize("options", [{}, {"preset": "scorecard"}])
def test_select(options):
    loans = bs.datasets.loans(12_000, seed=2)
    X, y = loans.drop("defaulted"), loans["defaulted"]
    informative = bs.Binner(select="informative", **options).fit(X, y)
    assert informative.transform(X).columns == ["debt_ratio", "age", "income", "grade", "purpose"]
    assert list(informative.get_feature_names_out()) == informative.selected_
    assert informative.transform(X.select(informative.selected_)).width == 5
    assert set(bs.Binner(select=2, **options).fit(X, y).selected_) == set(list(bs.screen(X, y))[:2])
    overview = bs.Binner(select=0.1, **options).fit(X, y).overview()
    assert overview["selected"].to_list() == (overview["iv"] > 0.105).to_list()
    assert set(overview["selected"]) == {True, False}


def test_rebin_changes_one_column(loans):
    options = {"per_column": {"age": {"special": [18]}}, "monotonic": "auto"}
    binner = bs.Binner(**options).fit(loans, "defaulted")
    before = binner.bins_
    binner.rebin(loans, "defaulted", "age", [25, 60]).rebin(
        loans, "defaulted", "purpose", [["car"]]
    )
    assert (
        binner.bins_["age"]
        == bs.target_summary(loans, "defaulted", "age", bins=[25, 60], special=18).bins
    )
    assert binner.bins_["purpose"].labels == ["car", "(other)"]
    assert binner.bins_["income"] == before["income"]
    assert binner.per_column == options["per_column"]
    with pytest.raises(bs.BinsiftError, match="target"):
        binner.rebin(loans, "channel", "age", [25])
    with pytest.raises(bs.ColumnNotFoundError, match="did you mean 'age'"):
        binner.rebin(loans, "defaulted", "Age", [25])


def test_given_bins_are_obeyed_even_if_empty_or_pure():
    frame = two(1, 2).with_columns(text=two("a", "b")["x"], y=pl.col("x") == 2)
    groups = {"unused": ["z"], "both": ["b", "y"], "first": "a"}
    per_column = {"x": {"bins": [0, 1, 1.5]}, "text": {"bins": groups}}
    binner = bs.Binner(preset="scorecard", min_bins=9, per_column=per_column).fit(frame, "y")
    assert binner.summary()["bin", "count"].rows() == [
        *[("(-inf, 0]", 0), ("(0, 1]", 50), ("(1, 1.5]", 0), ("(1.5, inf)", 50)],
        *[("unused", 0), ("both", 50), ("first", 50)],
    ]
    new = binner.transform(pl.DataFrame({"x": [0, 1], "text": ["z", "y"]}))
    assert new.rows() == [(0, 0), pytest.approx((np.log(101), -np.log(101)))]


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum(["a", "refused", "b"])])
def test_special_levels(dtype):
    frame = pl.concat([two("a", "b"), two("refused", None)]).cast({"x": dtype})
    summary = bs.target_summary(frame, "y", "x", special=["refused", "never"], max_bins=1)
    assert summary.table["bin", "count"].rows() == [
        *[("a, b", 100), ("refused", 50), ("never", 0), ("(missing)", 50)]
    ]
    assert_expr_matches_table(summary, frame)


def test_special_codes_have_their_own_bins_and_leave_the_others_alone(loans):
    codes = pl.Series(
        np.random.default_rng(0).choice([0.0, -1.0, -2.0, 0.3], len(loans), p=[0.7, 0.1, 0.1, 0.1])
    )
    frame = loans.select(
        "defaulted", "purpose", x=pl.when(codes == 0).then("debt_ratio").otherwise(codes)
    )
    special = {"refused": [-1, -2], "default": 0.3}
    for bins in (None, 4, bs.quantiles(4)):
        binner = bs.Binner(special=special, bins=bins, search_cost=True).fit(frame, "defaulted")
        rest = bs.Binner(bins=bins, search_cost=True).fit(frame.filter(codes == 0), "defaulted")
        assert binner.bins_["x"].cuts == rest.bins_["x"].cuts
        assert binner.bins_["x"].table["bin", "count"].rows()[-2:] == [
            ("refused", (codes < 0).sum()),
            ("default", (codes == 0.3).sum()),
        ]
        assert binner.bins_["purpose"].special == []


def test_a_special_code_beyond_exact_floats():
    frame = pl.concat([two(1, 2**53), two(2**53 + 1, 2**53 + 1)])
    table = bs.target_summary(frame, "y", "x", special=[2**53 + 1]).table
    assert table["count"].to_list() == [50, 50, 100]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"special": [None]}, "missing='merge'"),
        ({"special": {"a": [1], "b": [1.0]}}, "'1' of column 'x' in more than one bin"),
        ({"per_column": {"x": {"special": ["n/a"]}}}, "'n/a', which is not a value of type Int64"),
        ({"per_column": {"text": {"bins": [1, 2]}}}, "'text' is read as levels"),
        ({"per_column": {"text": {"bins": [["a"], ["a", "b"]]}}}, "more than one bin"),
        ({"output": "points"}, "output must be"),
        ({"unseen": "ignore"}, "unseen must be"),
        ({"select": "best"}, "select must be"),
        ({"select": 0}, "select must be"),
        ({"exclude": ["x", "text"]}, "no column left"),
        ({"weights": "x"}, "sample_weight= means the same"),
    ],
)
def test_bad_options(options, message):
    frame = two(1, 2).with_columns(text=pl.lit("a"))
    with pytest.raises(bs.BinsiftError, match=message):
        bs.Binner(**options).fit(frame, "y", sample_weight=np.ones(100))


def test_an_unfitted_binner_says_so():
    for use in (lambda b: b.transform(two(1, 2)), lambda b: b.bins_, bs.Binner.to_json):
        with pytest.raises(bs.NotFittedError, match="call fit"):
            use(bs.Binner())


def test_unseen_values_are_neutral_and_apart():
    binner = bs.Binner().fit(two("a", "b"), "y")
    new = pl.DataFrame({"x": ["z", None]})
    expected = {
        "woe": [0, 0],
        "mean": [0.5, 0.5],
        "index": [3, 2],
        "label": ["(unseen)", "(missing)"],
    }
    for output, values in expected.items():
        assert binner.set_params(output=output).transform(new)["x"].to_list() == values


@pytest.mark.parametrize(("value", "message"), [("z", r"\['z'\]"), (None, "missing in 1 of 2")])
def test_unseen_values_can_be_refused(value, message):
    binner = bs.Binner(unseen="error").fit(two("a", "b"), "y")
    new = pl.DataFrame({"x": ["a", value]})
    with pytest.raises(bs.DataError, match=f"column 'x'.*{message}"):
        binner.transform(new)
    with pytest.raises(pl.exceptions.InvalidOperationError, match="unseen value in x"):
        binner.transform(new.lazy()).collect()


def test_a_pooled_level_is_not_unseen():
    frame = pl.concat(
        [two("a", "b"), two("c", "d").with_columns(x=pl.int_range(100) // 4).cast({"x": str})]
    )
    binner = bs.Binner(output="label", group_levels=False).fit(frame, "y")
    assert binner.transform(pl.DataFrame({"x": ["7", "z"]}))["x"].to_list() == [
        "(other)",
        "(unseen)",
    ]


def test_identifiers_are_not_saved():
    frame = two(1, 2).with_columns(x=pl.format("secret{}@example.com", pl.int_range(100)))
    binner = bs.Binner(output="label").fit(frame, "y")
    assert "secret" not in binner.to_json() + binner.to_sql("t")
    assert binner.transform(pl.DataFrame({"x": ["new"]})).item() == "(other)"


@pytest.mark.parametrize(("nulls", "is_neutral"), [(4, True), (5, False)])
def test_a_tiny_missing_bin_is_neutral(nulls, is_neutral):
    frame = pl.concat([two(1, 2), two(None, None, pl.Int64).head(nulls)])
    binner = bs.Binner().fit(frame, "y")
    row = binner.summary().row(-1, named=True)
    assert (row["bin"], row["count"]) == ("(missing)", nulls)
    assert (row["woe"] == row["iv"] == 0) == is_neutral
    assert row["event_rate"] == (frame["y"].mean() if is_neutral else 1)
    for output, column in (("woe", "woe"), ("mean", "event_rate")):
        assert binner.set_params(output=output).transform(frame)["x"][-1] == row[column]


def test_a_respelled_column_is_refused(convert):
    binner = bs.Binner().fit(two("Private", "State"), "y")
    new = pl.DataFrame({"x": [" Private"] * 940 + ["State"] * 50 + [None] * 10})
    assert binner.check(convert(new)).rows() == [("x", 0.95, 0.01, [" Private"])]
    if not isinstance(convert(new), pl.LazyFrame):
        with pytest.raises(bs.DataError, match=r"'x'.*\[' Private'\].*\['Private', 'State'\]"):
            binner.transform(convert(new))
    assert len(binner.transform(new[1:])) == 999
    assert len(binner.transform(pl.DataFrame({"x": ["new"] + [None] * 999}))) == 1000
    assert len(binner.set_params(unseen="allow").transform(new)) == 1000


@pytest.mark.parametrize("options", [{}, {"preset": "scorecard"}, {"missing": "merge"}])
def test_bins_hold_on_the_validation_rows(options):
    train, other = bs.datasets.loans(3000, seed=3), bs.datasets.loans(1500, seed=4)
    other = other.cast({"age": pl.Float64, "purpose": pl.Categorical})
    binner = bs.Binner(output="index", min_bin_size=0.03, exclude="loan_id", **options)
    binner.fit(train, "defaulted", validation=(other.to_pandas(), "defaulted"))
    coded = binner.transform(other)
    for name, bins in binner.bins_.items():
        size = len(bins) - bins.has_missing
        held = coded.filter(pl.col(name) < size).group_by(name).agg(pl.len(), pl.mean("defaulted"))
        _, counts, rates = held.sort(name)
        own = bins.table["event_rate"][:size].to_numpy()
        assert counts.min() >= 45
        assert (np.subtract.outer(own, own) * np.subtract.outer(*[rates.to_numpy()] * 2)).min() >= 0
    assert binner.bins_["age"].trend == "valley"


def test_an_effect_that_reverses_on_the_validation_rows_is_dropped():
    for a, b in [(1, 2), ("a", "b"), (False, True)]:
        bins = bs.Binner().fit(two(a, b), "y", validation=(two(b, a), "y")).bins_["x"]
        assert len(bins) == 1
        assert "constraints prevented" in bins.note


@pytest.mark.parametrize(
    ("validation", "message"),
    [
        (two(1, 2), r"takes \(X, y\)"),
        ((two(1, 2).rename({"x": "z"}), "y"), "in validation=, there is no column 'x'"),
        ((two(1, 2), pl.col("y") * 2 - 1), r"classes \[-1, 1\], not \[0, 1\]"),
        ((two("a", "b"), "y"), "column 'x' was fitted on numbers"),
    ],
)
def test_bad_validation_rows(validation, message):
    with pytest.raises(bs.BinsiftError, match=message):
        bs.Binner().fit(two(1, 2), "y", validation=validation)


def test_progress(capsys):
    bs.Binner().fit(two(1, 2), "y")
    assert capsys.readouterr().err == ""
    bs.Discretizer(progress=True).fit(two(1, 2))
    shown = capsys.readouterr().err
    assert "2/2" in shown
    assert shown.count("\n") == 1


def test_an_empty_frame(convert):
    frame = two(1, 2).with_columns(text=two("a", "b")["x"]).drop("y")
    for output in ("woe", "label"):
        found = bs.Binner(output=output).fit(frame, Y).transform(convert(frame.head(0)))
        assert as_polars(found).shape == (0, 2)


def test_rebin_never_loses_the_weights():
    frame, weights = two(1, 2).with_columns(code=1), np.arange(1, 101)
    binner = bs.Binner(nominal="code").fit(frame, "y", weights)
    before = binner.bins_["x"]
    with pytest.raises(bs.OptionError, match="fitted with weights"):
        binner.rebin(frame, "y", "x", [1])
    assert binner.rebin(frame.drop("code"), "y", "x", [1], weights).bins_["x"] == before


def test_the_names_out_include_a_column_of_weights():
    X = two(1, 2).select("x", w=pl.lit(1.0))
    binner = bs.Binner(weights="w").fit(X, Y)
    assert list(binner.get_feature_names_out()) == binner.transform(X).columns == ["x", "w"]


def test_validation_rows_match_as_in_transform():
    X, turned = two(1, 2).drop("y"), two(2, 1).drop("y")
    for own, other in [(X, turned.to_numpy()), (X.to_numpy(), turned)]:
        (bins,) = bs.Binner().fit(own, Y, validation=(other, Y)).bins_.values()
        assert bins.note.endswith("holding on the validation rows")
    with pytest.raises(bs.DataError, match=r"\[' a', ' b'\].*validation rows"):
        bs.Binner().fit(two("a", "b"), "y", validation=(two(" a", " b"), "y"))


def test_an_identifier_has_no_iv_however_many_bins_are_allowed():
    frame = pl.concat([two(1, 2)] * 3).with_columns(x=pl.int_range(300).cast(pl.String))
    bins = bs.Binner(criterion="iv", max_bins=None).fit(frame, "y").bins_["x"]
    assert (bins.iv, bins.note.split(";")[0]) == (0, "looks like an identifier")


def test_the_target_may_be_a_frame_of_one_column(convert):
    binner = bs.Binner().fit(two(1, 2).drop("y"), convert(two(1, 2).select("y")))
    assert binner.summary()["woe"].to_list() == pytest.approx(WOE)


def test_rows_are_kept_when_no_column_is():
    assert bs.Binner(select=9.0).fit_transform(two(1, 2).drop("y"), Y).shape == (100, 0)
