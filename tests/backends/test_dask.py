"""Dask frames, on a cluster of two worker processes and on Dask's own threads."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import psutil
import pytest
from distributed import Client, LocalCluster
from sklearn.linear_model import LogisticRegression

import binsift as bs
from tests.helpers import (
    Y,
    assert_same,
    assert_same_binner,
    assert_same_tables,
    assert_standard,
    mixed,
    tables_beyond_one_column,
    view_tables,
    with_roles,
)


@contextmanager
def two_workers(*, default=False):
    local = {"host": "127.0.0.1", "processes": True, "dashboard_address": None}
    # Even without a dashboard, the scheduler would want port 8787.
    any_port = {"dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            **local, scheduler_kwargs=any_port, n_workers=2, threads_per_worker=1
        ) as cluster,
        Client(cluster, set_as_default=default) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def client():
    with two_workers() as client:
        yield client


@pytest.fixture
def cluster(client):
    with dask.config.set(scheduler=client):
        yield client


def parted(*partitions, meta=None):
    """These pandas frames as they are, whatever their types."""
    with dask.config.set({"dataframe.convert-string": False}):
        meta = partitions[0].iloc[:0] if meta is None else meta
        return dd.from_delayed(list(map(dask.delayed, partitions)), meta, verify_meta=False)


def cut(frame, *edges):
    rows = frame.to_pandas()
    return parted(*(rows.iloc[a:b] for a, b in zip((0, *edges), (*edges, None), strict=True)))


def test_the_cluster_stays_on_loopback(client):
    own = [psutil.Process(), *(psutil.Process(w.pid) for w in client.cluster.workers.values())]
    assert {link.laddr.ip for each in own for link in each.net_connections()} == {"127.0.0.1"}


@pytest.mark.parametrize("kind", ["two", "many", "continuous"])
def test_any_partitioning_gives_the_same_bins(cluster, kind):
    frame = mixed(3, 20_000, kind)
    expected = bs.screen(frame, "y")
    # Empty partitions, one of a single row, and sorted ones that lack classes and levels.
    for data in (
        cut(frame),
        dd.from_pandas(frame.to_pandas(), npartitions=19),
        cut(frame.sort("y", "few"), 0, 1, 1, 3000, 9000, 20_000),
    ):
        assert_same(bs.screen(data, "y"), expected)


def test_options_and_production_on_a_cluster(cluster):
    frame = with_roles(mixed(4, 5000, "continuous"))
    data, held = cut(frame, 500, 500, 2600), frame.to_pandas()
    for options in (
        {"target": "label", "weights": "w", "frequency": pl.col("f") * 2},
        {"target": pl.col("y") > 1, "special": [0], "monotonic": "auto"},
        {"target": "y", "target_bins": "quantile", "columns": pl.selectors.float()},
    ):
        assert_same(bs.screen(data, **options), bs.screen(held, **options))
    grouped = bs.screen(data, "label", by="few")
    for key in (expected := bs.screen(held, "label", by="few")):
        assert_same(grouped[key], expected[key])
    for fit in (
        lambda X: bs.Binner().fit(X.drop(columns="y"), X["y"], sample_weight=X["w"]),
        lambda X: bs.Binner(select=3).fit(X[X["f"] > 0], "y", validation=(X[X["f"] == 0], "y")),
        lambda X: bs.Discretizer().fit(X),
    ):
        assert_same_binner(fit(data), binner := fit(held))
        assert binner.check(data).equals(binner.check(held))


def test_parquet_files_with_unknown_categories(cluster, tmp_path):
    loans = bs.datasets.loans(4000).to_pandas()
    dd.from_pandas(loans, npartitions=3).to_parquet(tmp_path)
    data = dd.read_parquet(tmp_path)
    assert not data["grade"].cat.known
    assert_same(bs.screen(data, "defaulted"), bs.screen(loans, "defaulted"))
    bs.datasets.loans(4000).write_parquet(path := tmp_path / "from polars.parquet")
    assert_same(bs.screen(dd.read_parquet(path), "defaulted"), bs.screen(path, "defaulted"))


@pytest.mark.parametrize("output", ["woe", "label"])
def test_transform_is_lazy(cluster, output):
    loans = bs.datasets.loans(4000).to_pandas().set_index("loan_id")
    binner = bs.Binner(output=output).fit(loans, "defaulted")
    data = dd.from_pandas(loans, npartitions=3)
    result, expected = binner.transform(data), binner.transform(data.compute())
    binner.set_params(output="index")
    assert (result.divisions, dict(result.dtypes)) == (data.divisions, dict(expected.dtypes))
    pd.testing.assert_frame_equal(result.compute(), expected)

    def fail(_):
        raise RuntimeError("computed")

    lazy = binner.transform(data.map_partitions(fail, meta=loans.iloc[:0]))
    with pytest.raises(RuntimeError, match="computed"):
        lazy.compute()


def test_binners_with_the_same_options_are_not_confused():
    rows = pd.DataFrame({"x": [1] * 50 + [2] * 50})
    data, binner = dd.from_pandas(rows, npartitions=2), bs.Binner()
    lazy = [binner.fit(rows, y).transform(data) for y in (Y, Y[::-1])]
    lazy += [data.map_partitions(bs.Binner().fit(rows, y).transform) for y in (Y, Y[::-1])]
    first = [each["x"][0] for each in dask.compute(*lazy)]
    assert first == pytest.approx([1.386294, -1.386294] * 2)


def test_transform_of_unseen_values_and_wrong_types():
    binner = bs.Binner().fit(pd.DataFrame({"x": ["a"] * 50 + ["b"] * 50}), Y)
    data = dd.from_pandas(pd.DataFrame({"x": ["a"] * 2000 + ["new"] * 2000}), npartitions=2)
    assert binner.transform(data).compute()["x"].iloc[-1] == 0
    with pytest.raises(bs.DataError, match="'new'"):
        binner.set_params(unseen="error").transform(data).compute()
    with pytest.raises(bs.UnsupportedTypeError, match="'x' was fitted on numbers"):
        bs.Binner().fit(pd.DataFrame({"x": range(100)}), Y).transform(data)


def test_no_rows_reach_the_client(cluster):
    def rows(seed):
        x = np.random.default_rng(seed).normal(size=500_000)
        return pd.DataFrame({"x": x, "y": np.random.default_rng(seed + 9).normal(x) > 0})

    received, gather = [], cluster.gather

    def spy(*arguments, **keywords):
        received.append(gather(*arguments, **keywords))
        return received[-1]

    data = dd.from_map(rows, range(4), meta=rows(0).iloc[:0])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cluster, "gather", spy)
        patch.setattr(type(cluster.submit(int)), "result", lambda future: cluster.gather(future))
        assert bs.screen(data, "y").n_effective == 2_000_000
    assert [type(each) for each in received] == [bytes, bytes]
    assert sum(map(len, received)) < 100_000


@pytest.mark.cluster
@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_killed_worker_changes_nothing(tmp_path):
    frame = mixed(5, 12_000, "two").to_pandas()

    def rows(number, folder=str(tmp_path)):
        """The second time that partition 7 is read, its worker says who it is, and waits."""
        with Path(folder, f"reads-{number}").open("a") as reads:
            reads.write("x")
            is_second = reads.tell() == 2
        if number == 7 and is_second:
            Path(folder, "writing").write_text(str(os.getpid()))
            Path(folder, "writing").rename(Path(folder, "pid"))
            time.sleep(120)
        return frame.iloc[1000 * number : 1000 * (number + 1)]

    data = dd.from_map(rows, range(12), meta=frame.iloc[:0])
    with two_workers(default=True) as own, ThreadPoolExecutor(1) as pool:
        workers = {worker.pid for worker in own.cluster.workers.values()}
        run = pool.submit(bs.screen, data, "y")
        while not ((tmp_path / "pid").exists() or run.done()):
            time.sleep(0.02)
        pid = int((tmp_path / "pid").read_text())
        assert pid in workers
        os.kill(pid, signal.SIGKILL)
        assert_same(run.result(100), bs.screen(frame, "y"))
        # A cluster may hang if it is closed while it replaces a worker.
        own.wait_for_workers(2, timeout=100)


def test_errors_on_workers_keep_their_type(cluster):
    frame = pl.DataFrame({"x": range(100), "y": Y, "w": [1] * 99 + [-1]})
    with pytest.raises(bs.DataError, match="weights column 'w' has negative values"):
        bs.screen(cut(frame, 50), "y", weights="w")
    noisy = cut(frame, 50).map_partitions(
        lambda rows: rows.assign(x=np.random.default_rng().random(len(rows)))
    )
    with pytest.raises(bs.DataError, match="changed between two passes"):
        bs.screen(noisy, "y")


def test_progress_counts_partitions(client, capsys):
    data = cut(pl.DataFrame({"x": range(100), "y": Y}), 10, 20)
    for scheduler in (client, "threads"):
        with dask.config.set(scheduler=scheduler):
            bs.screen(data, "y")
            assert capsys.readouterr().err == ""
            bs.screen(data, "y", progress=True)
            assert capsys.readouterr().err.rstrip().rpartition("\r")[2].count("3/3") == 1


def halves(first, second):
    """The standard table, with a type of its own for each half."""
    frames = [
        pd.DataFrame({"x": half.repeat(50).array, "y": y})
        for half, y in ((first, Y[:50]), (second, Y[50:]))
    ]
    for frame, half in zip(frames, (first, second), strict=True):
        frame["x"] = frame["x"].astype(half.dtype)
    data = parted(*frames)
    is_coded = first.dtype.name == "category"
    return data.assign(x=data["x"].cat.as_unknown()) if is_coded else data


def coded(value, categories, ordered=False):
    return pd.Series(pd.Categorical([value], categories, ordered))


def objects(value):
    return pd.Series([value], dtype=object)


@pytest.mark.parametrize(
    ("first", "second", "labels"),
    [
        (pd.Series([1]), pd.Series([2.0]), ["(-inf, 1]", "(1, inf)"]),
        (pd.Series([1]), pd.Series([np.nan]), ["(-inf, inf)", "(missing)"]),
        (pd.Series([True]), objects(None), ["true", "(missing)"]),
        (objects("a"), objects(None), ["a", "(missing)"]),
        (objects(1), objects(2.5), ["(-inf, 1]", "(1, inf)"]),
        (objects(Decimal("1.5")), objects(Decimal("1.51")), ["(-inf, 1.50]", "(1.50, inf)"]),
        (coded("a", ["a"]), coded("b", ["c", "b"]), ["a", "b"]),
        (coded(1, [1]), coded(2, [2]), ["1", "2"]),
        (coded("z", ["z"], True), coded("a", ["z", "m", "a"], True), ["z", "a"]),
        (coded(1, [1], True), coded(2, [2], True), ["1", "2"]),
    ],
)
def test_partitions_of_differing_types(first, second, labels):
    summary = bs.target_summary(halves(first, second), "y", "x")
    assert_standard(summary)
    assert summary.bins.labels == labels


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        (pd.Series([1]), pd.Series([2.5]), "declares it as Int64, but a partition has Float64"),
        (pd.Series([1]), objects("a"), "declares it as Int64, but a partition has String"),
        (objects(1), objects("a"), "of the types Int64 and String"),
        (objects("a"), objects([1]), "holds no single number"),
        (coded("a", ["a", "b"], True), coded("b", ["b", "a"], True), "order their categories"),
    ],
)
def test_partitions_that_disagree_are_skipped(first, second, reason):
    data = halves(first, second).assign(other=1)
    result = bs.screen(data, "y")
    assert list(result) == ["other"]
    assert reason in result.skipped["reason"].item()
    with pytest.raises(bs.UnsupportedTypeError, match=f"'x' as target: .*{reason}"):
        bs.screen(data, "x")


def test_targets_that_dask_cannot_take():
    data = cut(pl.DataFrame({"x": range(100), "y": Y}), 50)
    for target, message in (
        (pl.col("x") > pl.col("x").median(), "does not go row by row"),
        (pl.col("x").shift(), "does not go row by row"),
        (pl.col("x").mean().over("y"), "does not go row by row"),
        (pl.int_range(pl.len()) % 2, "does not go row by row"),
        (np.array(Y), "must be a column name, a Polars expression or a Dask Series"),
        (data["y"].repartition(npartitions=1), "has 1 partitions, but the table has 2"),
        (data["y"][data["x"] > 3], "in one partition, target has 46 values"),
    ):
        with pytest.raises(bs.BinsiftError, match=message):
            bs.screen(data, target)
    with pytest.raises(bs.UnsupportedTypeError, match="go with a Dask DataFrame only"):
        bs.screen(data.compute(), data["y"])
    with pytest.raises(bs.DataError, match="no rows"):
        bs.screen(data[data["x"] < 0], "y")


def test_analyses_beyond_one_column(cluster):
    train, test = (with_roles(mixed(seed, 3000, "two")) for seed in (1, 2))
    parts = cut(train.sort("y"), 0, 1, 1200), cut(test, 700)
    found = tables_beyond_one_column(*parts, weights="w")
    assert_same_tables(found, tables_beyond_one_column(train, test, weights="w"))
    many = dd.from_pandas(train.to_pandas(), npartitions=9)
    assert_same(*(bs.screen(data, "y", unit="integer") for data in (many, train)))


def test_views_of_a_whole_table(cluster):
    frame = mixed(0, 2000, "two")["step", "nan", "time", "flag", "few", "category", "y"]
    parts = cut(frame, 700, 700, 1500)
    assert_same_tables(view_tables(parts), view_tables(frame))
    groups = bs.segments(parts, where=pl.col("y") == 1)
    assert groups.predict(parts).equals(bs.segments(frame, where=pl.col("y") == 1).predict(frame))
    assert bs.effects(parts, "y").to_dict() == bs.effects(frame, "y").to_dict()
    model = LogisticRegression().fit(frame["flag", "step"].to_pandas(), frame["y"])
    assert bs.effects(parts, "y", model).importance["feature"][0] == "step"
