"""Parquet, IPC and Delta tables as Spark, pandas and Dask leave them, on disk and behind URLs."""

import datetime as dt
import zipfile
from unittest.mock import Mock

import dask.dataframe as dd
import deltalake
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

import binsift as bs
from binsift.io import columnar

TABLE = bs.datasets.loans(2000).select("age", "debt_ratio", "purpose", "defaulted")
SIZES = pd.CategoricalDtype(["small", "medium", "large"], ordered=True)


def write(frame, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    (frame.write_ipc if path.suffix == ".arrow" else frame.write_parquet)(path)


def assert_screens_as(data, expected=TABLE):
    assert_frame_equal(*(bs.screen(each, "defaulted").ranking for each in (data, expected)))


@pytest.mark.parametrize("suffix", [".parquet", ".arrow"])
@pytest.mark.parametrize("pattern", ["", "**/*{}"])
def test_hidden_folders_hold_no_data(tmp_path, suffix, pattern):
    # Only those below the path that is given count.
    root = tmp_path / ".cache/_table"
    for folder in (".", "_temporary/0", ".ipynb_checkpoints", "a/.trash"):
        write(TABLE, root / folder / f"part{suffix}")
    (root / "_SUCCESS").touch()
    (root / f".part{suffix}.crc").write_bytes(b"crc")
    assert_frame_equal(bs.read(root / pattern.format(suffix)), TABLE)


def test_an_unnamed_index_is_no_column(tmp_path):
    shuffled = TABLE.to_pandas().sample(frac=1, random_state=0)
    shuffled.to_parquet(tmp_path / "t.parquet")
    dd.from_pandas(shuffled, 3).to_parquet(tmp_path / "dask")
    for data in (tmp_path / "t.parquet", tmp_path / "dask", pa.table(shuffled)):
        assert_screens_as(data)
    shuffled.rename_axis("key").to_parquet(tmp_path / "named.parquet")
    assert "key" in bs.read(tmp_path / "named.parquet")


def test_bins_that_were_fitted_on_a_stored_index_still_find_it(tmp_path):
    shuffled = TABLE.to_pandas().sample(frac=1, random_state=0)
    shuffled.to_parquet(path := tmp_path / "t.parquet")
    binner = bs.Binner().fit(whole := pl.read_parquet(path), "defaulted")
    assert "__index_level_0__" in binner.bins_
    assert_frame_equal(binner.transform(path).collect(), binner.transform(whole))
    assert binner.transform(pa.table(shuffled)).column_names == whole.columns


@pytest.mark.parametrize("save", [pd.DataFrame.to_parquet, pd.DataFrame.to_feather])
def test_ordered_levels_keep_their_order(tmp_path, save):
    suffix = ".parquet" if save is pd.DataFrame.to_parquet else ".feather"
    for number, sizes in enumerate([["large", "small"], ["medium", None]]):
        frame = pd.DataFrame({"size": pd.Series(sizes, dtype=SIZES), "free": pd.Categorical(sizes)})
        save(frame, tmp_path / f"{number}{suffix}")
    found = bs.read(tmp_path)
    assert found.dtypes == [pl.Enum(list(SIZES.categories)), pl.Categorical]
    assert found["size"].to_list() == ["large", "small", "medium", None]


@pytest.mark.parametrize("pattern", ["", "**/*.parquet", "*/*/*.parquet"])
def test_partitions_keep_their_columns_and_zeros(tmp_path, pattern):
    root = tmp_path / "run=7"
    for year, code in [(2023, "01"), (2024, "1"), (2024, "007")]:
        write(TABLE[:1], root / f"year={year}/code={code}/part.parquet")
    found = bs.read(root / pattern).drop(TABLE.columns)
    assert found.sort("code").rows() == [(2024, "007"), (2023, "01"), (2024, "1")]


def test_bins_of_numbers_take_partitions_with_zeros(tmp_path):
    frame = TABLE.with_columns(month=pl.int_range(pl.len()) % 12 + 1)
    for (month,), part in frame.group_by("month"):
        write(part.drop("month"), tmp_path / f"month={month:02}/part.parquet")
    binner = bs.Binner(per_column={"month": {"bins": [6]}}, output="index").fit(frame, "defaulted")
    assert binner.transform(tmp_path).collect()["month"].sum() == (frame["month"] > 6).sum()


def test_types_widen_across_files(tmp_path, batch_size):
    batch_size(700)
    write(TABLE[:900], tmp_path / "0.parquet")
    write(TABLE[900:].cast({"age": pl.Float64})[:, ::-1], tmp_path / "1.parquet")
    assert_screens_as(tmp_path, TABLE.cast({"age": pl.Float64}))
    write(TABLE.cast({"age": pl.String}), tmp_path / "2.parquet")
    with pytest.raises(bs.DataError, match=r"'age' is Int32 in .*0.parquet.*String in .*2.parquet"):
        bs.read(tmp_path)


def test_a_delta_table_has_no_deleted_rows(tmp_path):
    deltalake.write_deltalake(tmp_path, TABLE.to_arrow())
    deltalake.DeltaTable(tmp_path).delete("age > 60")
    assert_screens_as(tmp_path, TABLE.filter(pl.col("age") <= 60))
    with pytest.raises(bs.DataError, match=r"Delta table .* deleted rows; give that folder"):
        bs.read(tmp_path / "*.parquet")


def test_a_home_folder_and_file_urls(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write(TABLE, tmp_path / "my table/part.parquet")
    TABLE.write_csv(tmp_path / "t.csv")
    url = tmp_path.as_uri()
    for path in ("~/my table", "~/*/*.parquet", "~/t.csv", f"{url}/my%20table", f"{url}/t.csv"):
        assert_screens_as(path)
    assert_frame_equal(bs.read(f"{url}/my%20table/", storage_options={}), TABLE)
    bs.Binner().fit(TABLE, "defaulted").save("~/bins.json")
    assert bs.load("~/bins.json").selected_ == TABLE.columns[:3]
    assert bs.screen(TABLE, "defaulted").to_html("~/r.html") == (tmp_path / "r.html").read_text()


@pytest.fixture
def store():
    """The options for a mock of S3 on this machine, which has a bucket `lake`."""
    from urllib.request import Request, urlopen

    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    url = "http://{}:{}".format(*server.get_host_and_port())
    urlopen(Request(f"{url}/lake", method="PUT")).close()
    keys = dict.fromkeys(("aws_access_key_id", "aws_secret_access_key"), "test")
    yield {**keys, "aws_endpoint_url": url, "aws_region": "us-east-1", "aws_allow_http": "true"}
    server.stop()
    server._server.server_close()


def test_an_object_store(store):
    for key in ("t/code=01/0.parquet", "t/code=2/0.parquet", "t/_temporary/0.parquet"):
        TABLE.write_parquet(f"s3://lake/{key}", storage_options=store)
    TABLE.write_csv("s3://lake/t.csv", storage_options=store)
    for path in ("s3://lake/t", "s3://lake/t/", "s3://lake/t/**/*.parquet"):
        codes = bs.read(path, storage_options=store)["code"]
        assert codes.to_list() == ["01"] * len(TABLE) + ["2"] * len(TABLE)
    assert_screens_as(bs.read("s3://lake/t.csv", lazy=True, storage_options=store))
    assert_screens_as(bs.read("s3://lake/t/code=2/0.parquet", storage_options=store))
    with pytest.raises(bs.NoSuchFileError, match="s3://lake/absent"):
        bs.read("s3://lake/absent", storage_options=store)


def test_a_delta_table_among_other_folders_is_refused(tmp_path):
    write(TABLE, tmp_path / "a/0.parquet"), write(TABLE, tmp_path / "z/0.parquet")
    deltalake.write_deltalake(tmp_path / "t", TABLE.to_arrow(), partition_by="purpose")
    for path in (tmp_path, tmp_path / "t/purpose=car"):
        with pytest.raises(bs.DataError, match=r"Delta table .*/t'"):
            bs.read(path)


@pytest.mark.parametrize("codes", [["1.1", "1.10"], ["1E5", "2E3"], ["True", "False"], ["1", "2"]])
def test_partitions_that_were_fitted_as_text_stay_text(tmp_path, codes):
    frame = pd.DataFrame({"k": codes * 200, "y": [0, 1] * 200})
    frame.to_parquet(tmp_path, partition_cols=["k"])
    binner = bs.Binner().fit(frame, "y")
    found = binner.transform(tmp_path).collect().sort("y")["k"].to_list()
    assert found == binner.transform(frame).sort_values("y")["k"].tolist()
    assert bs.read(tmp_path)["k"].n_unique() == 2


@pytest.mark.parametrize("levels", [["a", None, "b"], [1, None, 2]])
@pytest.mark.parametrize("place", ["t.feather", "k=1/t.feather", "t.zip"])
def test_missing_levels_in_a_feather_file(tmp_path, levels, place):
    (path := tmp_path / place).parent.mkdir(exist_ok=True)
    pd.DataFrame({"x": pd.Categorical(levels), "n": [1, 2, 3]}).to_feather(path)
    if is_zip := place.endswith("zip"):
        content = path.read_bytes()
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("t.feather", content)
    found = bs.read(path if is_zip else tmp_path)
    assert found["x"].to_list() == levels
    assert found.columns == ["x", "n", "k"][: 2 + ("=" in place)]


def test_intervals_beside_levels_in_a_feather_file(tmp_path):
    frame = pd.DataFrame({"g": pd.Categorical(["a", "b"] * 50), "c": pd.cut(range(100), 3)})
    frame.assign(y=[0, 1] * 50).to_feather(tmp_path / "t.feather")
    assert bs.screen(tmp_path / "t.feather", "y")["g"].informative


def test_partitions_of_the_fitted_types_are_opened_once(tmp_path, monkeypatch):
    frame = TABLE.with_columns(year=pl.int_range(pl.len()) % 3 + 2020)
    frame.write_parquet(tmp_path, partition_by="year")
    binner = bs.Binner().fit(frame, "defaulted")
    monkeypatch.setattr(columnar, "scan", scan := Mock(wraps=columnar.scan))
    assert binner.transform(tmp_path).collect().height == len(frame)
    assert scan.call_count == 1


def write_zipped_csv(frame, path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("inner=1/t.csv", frame.write_csv())


WRITERS = {
    "parquet": pl.DataFrame.write_parquet,
    "csv": pl.DataFrame.write_csv,
    "zip": write_zipped_csv,
    "jsonl": pl.DataFrame.write_ndjson,
    "xlsx": lambda frame, path: frame.to_pandas().to_excel(path, index=False),
    "dta": lambda frame, path: frame.to_pandas().to_stata(path, write_index=False),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_has_its_partitions(tmp_path, suffix):
    folders = [
        "year=2020/day=2020-01-31/version=1.1/city=New%20York",
        "year=2021/day=2021-02-01/version=1.10/city=__HIVE_DEFAULT_PARTITION__",
    ]
    for folder in folders:
        (path := tmp_path / "run=7" / folder).mkdir(parents=True)
        WRITERS[suffix](pl.DataFrame({"x": [1, 2]}), path / f"part.{suffix}")
    table = bs.read(tmp_path / f"run=7/**/*.{suffix}")
    assert table.columns == ["x", "year", "day", "version", "city"]
    assert table.rows()[1:3] == [
        (2, 2020, dt.date(2020, 1, 31), "1.1", "New York"),
        (1, 2021, dt.date(2021, 2, 1), "1.10", None),
    ]
    assert bs.read(path / f"part.{suffix}").columns == ["x"]


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_partitions_of_text_files_are_streamed_and_read_as_fitted(tmp_path, batch_size, suffix):
    batch_size(700)
    row = pl.int_range(pl.len())
    frame = TABLE.with_columns(month=row // 500 + 1, shop=(row // 1000).cast(pl.String))
    for (month, shop), part in frame.group_by("month", "shop"):
        (path := tmp_path / f"month={month:02}/shop={shop}").mkdir(parents=True)
        WRITERS[suffix](part.drop("month", "shop"), path / f"part.{suffix}")
    pattern = tmp_path / f"*/*/*.{suffix}"
    assert bs.target_summary(pattern, "defaulted", "shop", bins=[0]).table["count"].sum() == 2000
    options = {"per_column": {"month": {"bins": [2]}}, "output": "label"}
    binner = bs.Binner(columns=["month", "shop"], **options).fit(frame, "defaulted")
    binned = binner.transform(pattern).select("month", "shop").collect()
    assert_frame_equal(binned, binner.transform(frame).select("month", "shop"))


def test_a_column_of_a_text_file_overrules_its_folder(tmp_path):
    for folder, text in [("x=01/k=a", "x,y\n5,0\n"), ("other", "x,y\n6,1\n")]:
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "t.csv").write_text(text)
    assert bs.read(tmp_path / "**/*.csv").rows() == [(6, 1, None), (5, 0, "a")]


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("kind", [int, float])
@pytest.mark.parametrize("is_streamed", [False, True])
def test_categoricals_of_numbers_in_feather_are_levels(
    tmp_path, batch_size, ordered, kind, is_streamed
):
    rng = np.random.default_rng(0)
    codes, order = rng.integers(-1, 12, 3000), rng.permutation(12).astype(kind) * 7
    frame = pd.DataFrame({"x": pd.Categorical.from_codes(codes, order, ordered)})
    frame["y"], frame["z"] = rng.random(3000) < 0.1 + 0.06 * codes, rng.normal(size=3000)
    frame.to_feather(path := tmp_path / "t.feather")
    if is_streamed:
        batch_size(500)
    assert bs.screen(path, "y")["x"].intervals is None
    assert bs.screen(path, "y")["x"].table.equals(bs.screen(frame, "y")["x"].table)
    assert bs.screen(path, "x").task == bs.screen(frame, "x").task == "classification"
    assert bs.describe(path).table["kind"].equals(bs.describe(frame).table["kind"])
    binned = bs.Binner(output="index").fit(path, "y").transform(path).collect()
    expected = bs.Binner(output="index").fit(frame, "y").transform(frame)
    assert binned["x"].to_list() == expected["x"].tolist()
    if not is_streamed:
        ranking = bs.report(path, "y", sections="ranking")["ranking"]
        assert ranking["x"].intervals is None
