"""LazyFrames in batches give what frames in memory give, in few passes."""

import io
import itertools
import sys

import numpy as np
import polars as pl
import pytest
from polars.io.plugins import register_io_source

import binsift as bs
from binsift import progress
from tests.helpers import (
    assert_same,
    assert_same_binner,
    mixed,
    stable_id,
    streamed,
    two,
    with_roles,
)


class Source:
    """A query that notes the columns read in each pass. `change` alters every other one."""

    def __init__(self, frame, change=None):
        self.passes = []

        def read(columns, predicate, *_):
            self.passes.append(sorted(columns or frame.columns))
            rows = change(frame) if change and len(self.passes) % 2 == 0 else frame
            yield rows.select(columns or frame.columns)

        self.lazy = register_io_source(read, schema=frame.schema)


def smooth(rows=5000):
    rng = np.random.default_rng(0)
    x = rng.normal(size=rows)
    return pl.DataFrame(
        {
            "x": x,
            "single": rng.normal(size=rows).astype(np.float32),
            "count": rng.integers(100, size=rows),
            "text": rng.choice(["a", "b", "a rather long level", "another long level"], rows),
            "y": x + rng.logistic(size=rows) > 0,
        }
    )


@pytest.mark.sweep
@pytest.mark.parametrize("kind", ["two", "many", "continuous"])
@pytest.mark.parametrize(("rows", "size"), [(40, 1), (700, 33), (5000, 1025), (90_000, 20_011)])
def test_any_batch_size_gives_the_same_bins(batch_size, kind, rows, size):
    batch_size(size)
    frame = mixed(rows, rows, kind)
    # Sorted, most batches lack a class, some levels and most of the range.
    for data in (frame, frame.sort("y", "few")):
        assert_same(bs.screen(streamed(data), "y"), bs.screen(frame, "y"))


@pytest.mark.sweep
@pytest.mark.parametrize(
    "options",
    [
        {"weights": "w"},
        {"frequency": "f", "weights": pl.col("w") ** 2},
        {"target": "label"},
        {"target": pl.col("label").cast(pl.Categorical), "event": "high"},
        {"target": pl.col("y") > pl.col("y").median()},
        {"target": pl.col("y").cast(pl.Decimal(12, 4))},
        {"target_bins": "quantile"},
        {"target_bins": [0.5], "preset": "scorecard"},
        {"bins": bs.quantiles(7), "special": [0, "1.0"], "missing": "merge"},
        {"columns": ["step", "cents"], "bins": [0.1, 1]},
        {"nominal": ["cents"], "ordinal": {"f": [3, 2, 1, 0]}, "max_candidates": 2000},
        {"per_column": {"category": {"bins": [["0.0", "1.0"], ["never"]]}}},
    ],
    ids=stable_id,
)
def test_options_mean_the_same_in_a_stream(batch_size, options):
    batch_size(900)
    frame, options = with_roles(mixed(1, 6000, "continuous")), {"target": "y"} | options
    held, stream = bs.screen(frame, **options), bs.screen(streamed(frame), **options)
    assert_same(stream, held)
    assert (stream.n_effective, stream.n_dropped) == (held.n_effective, held.n_dropped)
    assert (stream.event, stream.target) == (held.event, held.target)


def test_production_on_streams(batch_size):
    batch_size(700)
    frame = mixed(2, 6000, "two")
    train, test = frame[:4000], frame[4000:]
    hierarchy = {"few": [{"-3.0": "low", "-4.0": "low", "3.0": "high"}]}
    for fit in (
        lambda s: bs.Binner(select=5).fit(s(train), "y", validation=(s(test), "y")),
        lambda s: bs.Binner().fit(s(train.drop("y")), train["y"].to_numpy()),
        lambda s: bs.Binner().fit(s(train.drop("y")), s(train.select("y"))),
        lambda s: bs.Binner().fit(s(train), "y").rebin(s(train), "y", "step", [0, 1]),
        lambda s: bs.Discretizer(hierarchy=hierarchy).fit(s(train), "y"),
        lambda s: bs.Discretizer().fit(s(train)),
    ):
        assert_same_binner(fit(streamed), held := fit(lambda frame: frame))
        assert held.check(streamed(test)).equals(held.check(test))


def test_values_beside_a_stream_must_be_one_a_row():
    with pytest.raises(bs.DataError, match="target has 99 values, but the table has 100 rows"):
        bs.screen(streamed(two(1, 2)), np.arange(99) % 2)


@pytest.mark.parametrize(
    ("call", "passes"),
    [
        (lambda data: bs.screen(data, "y"), [["count", "single", "text", "x", "y"]] * 2),
        # The columns that are not analysed may still show a unit.
        (
            lambda data: bs.screen(data, "y", "x"),
            [["x", "y"], ["count", "single", "text", "y"], ["x", "y"]],
        ),
        (
            lambda data: bs.screen(data, "y", exclude="single", unit=False),
            [["count", "text", "x", "y"]] * 2,
        ),
        (
            lambda data: bs.target_summary(data, "text", "x", weights="y", unit=False),
            [["text", "x", "y"]] * 2,
        ),
        (lambda data: bs.target_summary(data, "y", "x", bins=[0], unit=False), [["y"], ["x", "y"]]),
        (
            lambda data: bs.Binner(columns="x", unit=False).fit(data, pl.col("count") > 9),
            [["count", "x"]] * 2,
        ),
        (lambda data: bs.Discretizer(columns="text").fit(data), [["text"]]),
        (lambda data: bs.Binner(columns="x").fit(smooth(), "y").check(data), [["x"]]),
        (lambda data: bs.Binner().fit(smooth(), "y").transform(data), []),
    ],
)
def test_only_needed_columns_are_read_in_few_passes(call, passes):
    source = Source(smooth())
    call(source.lazy)
    assert source.passes == passes


def test_a_wide_table_is_read_some_columns_at_a_time():
    frame = smooth(300).select("y", *(pl.col("x").shift(i).alias(f"x{i}") for i in range(260)))
    source = Source(frame)
    assert_same(bs.screen(source.lazy, "y"), bs.screen(frame, "y"))
    assert list(map(len, source.passes)) == [257, 5, 257, 5, 5]


def test_later_passes_read_only_the_column_with_a_threshold():
    source = Source(smooth(100_000).with_columns(y=pl.col("x") > 0.4321))
    assert bs.screen(source.lazy, "y")["x"].n_bins == 2
    assert source.passes[2:] in ([["x", "y"]], [["x", "y"]] * 2)


def one(name, value):
    return pl.when(pl.int_range(pl.len()) == 17).then(value).otherwise(name).alias(name)


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame.head(4999),
        lambda frame: frame.clear(),
        lambda frame: frame.sample(5000, with_replacement=True, seed=0),
        *(
            lambda frame, name=name: frame.with_columns(pl.col(name).shuffle(0))
            for name in ("x", "single", "count", "text", "y")
        ),
        lambda frame: frame.with_columns(one("x", pl.col("x") + 0.01)),
        lambda frame: frame.with_columns(pl.col("far").shuffle(0)),
        lambda frame: frame.with_columns(one("count", None)),
        lambda frame: frame.with_columns(one("text", pl.lit("a rather long label"))),
    ],
)
def test_rows_that_change_between_passes_are_refused(change):
    with pytest.raises(bs.DataError, match=r"changed between two passes.*give that a seed"):
        bs.screen(Source(smooth().with_columns(far=1e4 + pl.col("x")), change).lazy, "y")


@pytest.mark.parametrize("factor", [2, 1 + 2**-52])
def test_groups_that_change_between_passes_are_refused(factor):
    frame = smooth().cast({"count": pl.Float64})
    source = Source(frame, lambda rows: rows.with_columns(pl.col("count") * factor))
    with pytest.raises(bs.DataError, match="changed between two passes"):
        bs.screen(source.lazy, "y", by="count")


def test_a_random_sample_needs_a_seed():
    def sample(seed):
        return smooth().lazy().filter(pl.int_range(pl.len()).shuffle(seed) < 2000)

    with pytest.raises(bs.DataError, match="changed between two passes"):
        bs.screen(sample(None), "y")
    assert_same(bs.screen(sample(1), "y"), bs.screen(sample(1).collect(), "y"))


def test_a_random_target_on_a_file_is_refused(tmp_path, batch_size):
    batch_size(1000)
    smooth().write_parquet(tmp_path / "t.parquet")
    with pytest.raises(bs.DataError, match="changed between two passes"):
        bs.screen(tmp_path / "t.parquet", pl.col("y").shuffle())


def test_another_order_or_rounding_is_no_change():
    def rerun(frame):
        nudge = pl.Series(np.random.default_rng(1).integers(-2, 3, frame.height))
        return frame.reverse().with_columns(
            pl.col("x") * (1 + nudge * 2.0**-52),
            (pl.col("single") * (1 + nudge * 2.0**-23)).cast(pl.Float32),
        )

    assert_same(bs.screen(Source(smooth(), rerun).lazy, "y"), bs.screen(smooth(), "y"))


def test_sums_from_a_parallel_query_can_be_screened():
    rng = np.random.default_rng(0)
    sales = pl.LazyFrame({"customer": rng.integers(20_000, size=10**6), "paid": rng.random(10**6)})
    totals = sales.group_by("customer").agg(pl.col("paid").sum(), y=pl.len() > 50)
    assert_same(bs.screen(totals, "y"), bs.screen(totals.collect(), "y"))


def test_text_with_a_level_for_most_rows(batch_size):
    batch_size(50_000)
    row = pl.int_range(400_000)
    # Past the sketch's capacity, with a frequent level that starts late.
    x = pl.when((row > 390_000) & (row % 50 == 0)).then(-1).otherwise(row).cast(pl.String)
    frame = pl.select(x=x, y=(row % 50 == 0) | (row % 3 == 0))
    result = bs.screen(streamed(frame), "y")
    assert_same(result, bs.screen(frame, "y"))
    assert result["x"].bins.labels == ["-1", "(other)"]


def test_a_column_found_unreadable_late_is_skipped(batch_size):
    batch_size(30)
    frame = two(1, 2).with_columns(big=pl.Series([1] * 99 + [2**127], dtype=pl.UInt128))
    assert bs.screen(streamed(frame), "y").skipped.equals(bs.screen(frame, "y").skipped)
    with pytest.raises(bs.UnsupportedTypeError, match=r"'big' as target: .* 2\*\*127"):
        bs.screen(streamed(frame), "big")


def test_an_error_does_not_wait_for_the_rest_of_the_query(batch_size):
    batch_size(100)
    frame = two(1, 2).with_columns(w=-1)
    endless = register_io_source(lambda *_: itertools.repeat(frame), schema=frame.schema)
    with pytest.raises(bs.DataError, match="negative"):
        bs.screen(endless, "y", weights="w")


def test_a_failing_query_is_a_data_error():
    with pytest.raises(bs.DataError, match=r"cannot read the LazyFrame.*conversion"):
        bs.screen(streamed(two("a", "b")).cast({"x": pl.Int8}), "y")


def test_transform_runs_under_a_sink(tmp_path):
    frame = smooth()
    binner = bs.Binner().fit(frame, "y")
    binner.transform(streamed(frame)).sink_parquet(tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").equals(binner.transform(frame))


class Terminal(io.StringIO):
    def isatty(self):
        return True


Cell = type("OutStream", (io.StringIO,), {"__module__": "ipykernel.iostream"})


@pytest.mark.parametrize(
    ("stream", "patience", "option", "shown"),
    [
        (Terminal, 0, None, True),
        (Cell, 0, None, True),
        (io.StringIO, 0, None, False),
        (Terminal, 600, None, False),
        (Terminal, 0, False, False),
        (io.StringIO, 600, True, True),
    ],
)
def test_long_runs_show_progress_where_someone_watches(
    monkeypatch, stream, patience, option, shown
):
    monkeypatch.setattr(progress, "PATIENCE", patience)
    monkeypatch.setattr(sys, "stderr", stream())
    bs.screen(streamed(smooth()), "y", progress=option)
    text = sys.stderr.getvalue()
    assert ("pass 2: 100%" in text and "5.00k/5.00k" in text) if shown else text == ""
