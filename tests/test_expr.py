"""`binsift.expr` and `pipe`, against `screen` on the same rows."""

import polars as pl
import polars.selectors as cs
import pytest
from polars.testing import assert_frame_equal, assert_series_equal

import binsift as bs
from tests.helpers import assert_same, grouped, mixed, stable_id, two, with_roles

ENGINES = {
    "eager": lambda frame, query: query(frame),
    "in-memory": lambda frame, query: query(frame.lazy()).collect(engine="in-memory"),
    "streaming": lambda frame, query: query(frame.lazy()).collect(engine="streaming"),
}


@pytest.mark.slow
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("kind", ["two", "many", "continuous"])
def test_expressions_equal_a_summary_of_each_group(engine, kind):
    frame, run = grouped(kind), ENGINES[engine]
    output = {"two": "woe", "many": "index", "continuous": "mean"}[kind]
    for x in ("step", "zeros", "integer", "time", "flag", "levels", "category"):
        exprs = {
            "score": bs.expr.score(x, "y"),
            "cuts": bs.expr.cuts(pl.col(x), pl.col("y")),
            "label": bs.expr.bin(x, "y"),
            "value": bs.expr.bin(x, "y", output=output),
        }
        over = {name: each.over("g") for name, each in exprs.items()}
        queries = [
            lambda data, exprs=exprs: data.group_by("g").agg(**exprs),
            lambda data, over=over: data.with_columns(**over),
            lambda data, exprs=exprs: data.filter(g="n").with_columns(**exprs),
        ]
        by_group, windowed, alone = results = [run(frame, query) for query in queries]
        for query, result in zip(queries, results, strict=True):
            assert query(frame.lazy()).collect_schema() == result.schema
        assert_frame_equal(alone, windowed.filter(g="n"), rel_tol=1e-9)
        for g, score, cuts, labels, values in by_group.iter_rows():
            rows = frame.filter(g=g)
            summary = bs.target_summary(rows, "y", x)
            assert score == pytest.approx(summary.score, rel=1e-9)
            assert (
                cuts == pytest.approx(summary.intervals)
                if x == "zeros"
                else cuts == summary.intervals
            )
            assert labels == rows.select(summary.bins.expr()).to_series().to_list()
            assert values == pytest.approx(rows.select(summary.bins.expr(output)).to_series())
            assert windowed.filter(g=g)["label"].to_list() == labels


def test_select_gives_one_row_named_as_x():
    result = two(1, 2).select(bs.expr.score("x", "y", search_cost=False))
    assert result.to_dicts() == [{"x": pytest.approx(-36.548951)}]
    assert two(1, 2).select(bs.expr.cuts("x", "y")).to_dicts() == [{"x": [1]}]
    frame = grouped("two")
    scores = frame.select(bs.expr.score(cs.float(), "y")).row(0, named=True)
    ranking = bs.screen(frame, "y", cs.float()).ranking
    cuts = frame.select(bs.expr.cuts(cs.by_name("step", "integer"), "y")).row(0)
    assert list(cuts) == [bs.target_summary(frame, "y", x).intervals for x in ("step", "integer")]
    assert scores == pytest.approx(dict(ranking.select("feature", "score").rows()))


def test_later_filters_do_not_change_the_rows_that_are_fitted():
    query = two(1, 2).lazy().with_columns(woe=bs.expr.bin("x", "y", "woe")).filter(x=1).head(1)
    assert query.collect()["woe"].item() == pytest.approx(1.386294)


@pytest.mark.parametrize(
    "options",
    [
        {"weights": "w", "frequency": pl.col("f") + 1},
        {"monotonic": "increasing", "max_bins": 3, "special": [0]},
        {"bins": bs.quantiles(4)},
        {"target_bins": [1], "preset": "scorecard"},
        {"nominal": "zeros", "criterion": "aicc"},
    ],
    ids=stable_id,
)
def test_expressions_take_the_usual_options(options):
    frame = with_roles(grouped("continuous"))
    for g, score in frame.group_by("g").agg(bs.expr.score("zeros", "y", **options)).rows():
        expected = bs.target_summary(frame.filter(g=g), "y", "zeros", **options).score
        assert score == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    "y", [pl.col("y"), pl.col("y") * 0.5, pl.col("y").cast(pl.String)], ids=str
)
def test_a_degenerate_group_gives_null(y):
    good = two(1, 2)
    parts = [good, good.with_columns(y=pl.col("y") * 0), good[46:55], good.with_columns(y=None)]
    frame = pl.concat(
        (part.with_columns(g=g) for g, part in enumerate(parts)), how="vertical_relaxed"
    )
    exprs = {"s": bs.expr.score("x", y), "c": bs.expr.cuts("x", y), "b": bs.expr.bin("x", y)}
    result = frame.select("g", **{name: each.over("g") for name, each in exprs.items()})
    for name in exprs:
        assert result[name].is_null().equals(result["g"] > 0)
    for part in [*parts[1:3], good.clear()]:
        assert part.select(exprs["s"], exprs["c"].alias("c")).rows() == [(None, None)]
        assert part.select(exprs["b"]).to_series().to_list() == [None] * part.height
    assert good.clear().group_by("x").agg(**exprs).is_empty()
    assert good.select(bs.expr.score("x", y, min_bins=3)).item() is None


@pytest.mark.parametrize("engine", ENGINES)
def test_an_empty_group_gives_null(engine):
    frame = pl.concat([two(1, 2).with_columns(g=g) for g in range(3)])
    x, y = (pl.col(name).filter(pl.col("g") == 1) for name in "xy")
    exprs = {"s": bs.expr.score(x, y), "c": bs.expr.cuts(x, y), "b": bs.expr.bin(x, y)}
    result = ENGINES[engine](frame, lambda data: data.group_by("g").agg(**exprs).sort("g"))
    assert result["s"].is_null().to_list() == [True, False, True]
    assert result["c"].to_list() == [None, [1], None]
    assert result["b"].list.len().to_list() == [0, 100, 0]


def test_the_task_goes_by_the_targets_type():
    frame = two(1, 2)

    def score(y, **options):
        return frame.select(bs.expr.score("x", y, **options)).item()

    classes, continuous = (
        bs.screen(frame, "y", task=task)["x"].score for task in ("classification", "regression")
    )
    for dtype in (pl.Int8, pl.Boolean, pl.String):
        assert score(pl.col("y").cast(dtype)) == pytest.approx(classes)
    assert score(pl.col("y") * 1.0) == score("y", task="regression") == pytest.approx(continuous)
    assert score(pl.col("y") * 1.0, task="classification") == pytest.approx(classes)
    with pytest.raises(bs.OptionError, match="more than 10 values; pass task="):
        score(pl.int_range(100))


def test_the_event_never_varies_by_group():
    # The rarer label is "bad" in one group and "good" in the other.
    rows = pl.concat([two(1, 2)[:70].with_columns(g=0), two(1, 2)[30:].with_columns(g=1)])
    frame = rows.with_columns(label=pl.col("y").replace_strict({1: "bad", 0: "good"}))

    def woe(y, **options):
        return frame.select(bs.expr.bin("x", y, "woe", **options).over("g")).to_series()

    assert_series_equal(woe("label", event="bad"), woe("y"))
    assert_series_equal(woe("label", event="good"), -woe(pl.col("y") == 1))
    assert_series_equal(woe("label"), woe("y"))
    for y in (pl.col("label") + "!", pl.col("y") + 1):
        with pytest.raises(bs.OptionError, match="say with event="):
            woe(y)
    with pytest.raises(bs.OptionError, match="say with event="):
        frame.select(bs.expr.score("x", pl.col("label") + "!", monotonic="increasing"))
    result = bs.screen(frame, "label", "x", by="g")
    assert [result[g].event for g in result] == [result.event] * 2


def test_groups_far_apart_keep_their_precision():
    frame = mixed(0, 2000, "continuous").with_columns(g=pl.int_range(2000) % 3)
    far = frame.with_columns(pl.col("y") + 1e9 * pl.col("g"))
    scores = (f.group_by("g").agg(bs.expr.score("nan", "y")).sort("g") for f in (far, frame))
    assert_frame_equal(*scores, rel_tol=1e-9)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: bs.expr.score("x", "y", maxbins=2), "did you mean 'max_bins'"),
        (lambda: bs.expr.score("x", [0, 1]), "y must be a column name or an expression"),
        (lambda: bs.expr.score("x", "y", target_bins=4), "must be a list of cuts"),
        (lambda: bs.expr.bin("x", "y", output="rate"), "output must be one of"),
        (lambda: bs.expr.score(pl.struct("x"), "y"), "cannot analyse column 'x'"),
        (lambda: bs.expr.score(pl.col("x").head(50), "y"), "differ in length"),
        (lambda: bs.expr.score("x", "y", weights=-pl.col("x")), "negative"),
        (lambda: bs.expr.bin("x", pl.col("x") + pl.col("y"), "woe"), "needs two classes"),
    ],
)
def test_bad_expressions(make, message):
    with pytest.raises(bs.BinsiftError, match=message):
        two(1, 2).select(make())


def test_pipe():
    frame = bs.datasets.loans(1000)
    assert_same(frame.lazy().pipe(bs.screen, "defaulted"), frame.pipe(bs.screen, "defaulted"))
