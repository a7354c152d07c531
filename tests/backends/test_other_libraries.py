"""Frames of other libraries give what a Polars frame gives."""

from collections import namedtuple
from types import SimpleNamespace

import duckdb
import narwhals
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pytest
from polars.testing import assert_frame_equal

import binsift as bs

LOANS = bs.datasets.loans(3000).select("age", "income", "purpose", "defaulted")


class Exporter:
    """Offers nothing but Arrow's stream interface, and that only once."""

    def __init__(self, frame):
        self._reader = frame.to_arrow().to_reader()

    def __arrow_c_stream__(self, requested_schema=None):
        return self._reader.__arrow_c_stream__(requested_schema)


KINDS = {
    "relation": lambda frame: duckdb.from_arrow(
        frame.to_arrow(compat_level=pl.CompatLevel.oldest())
    ),
    "dataset": lambda frame: pyarrow.dataset.dataset(frame.to_arrow()),
    "reader": lambda frame: frame.to_arrow().to_reader(500),
    "exporter": Exporter,
    "narwhals": narwhals.from_native,
    "narwhals of pandas": lambda frame: narwhals.from_native(frame.to_pandas()),
    "lazy narwhals": lambda frame: narwhals.from_native(frame.lazy()),
}


@pytest.fixture(params=[*KINDS, "relation, streamed", "dataset, streamed"])
def kind(request, batch_size):
    name, is_streamed, _ = request.param.partition(",")
    if is_streamed:
        batch_size(700)
    return KINDS[name]


def as_polars(frame):
    native = narwhals.to_native(frame, pass_through=True)
    return native.collect() if isinstance(native, pl.LazyFrame) else pl.DataFrame(native)


def test_analyses(kind):
    for table in (
        lambda make: bs.screen(make(LOANS), "defaulted").ranking,
        lambda make: bs.screen(make(LOANS.drop("defaulted")), LOANS["defaulted"]).ranking,
        lambda make: bs.validate(make(LOANS[:2000]), make(LOANS[2000:]), "defaulted").summary,
        lambda make: bs.describe(make(LOANS)).table,
    ):
        assert_frame_equal(table(kind), table(lambda frame: frame))


@pytest.mark.sweep
def test_a_report_reads_its_tables_many_times(kind):
    sections = ["overview", "ranking", "validation"]
    found = bs.report(kind(LOANS), "defaulted", kind(LOANS), sections=sections)
    assert found.to_html() == bs.report(LOANS, "defaulted", LOANS, sections=sections).to_html()


@pytest.mark.parametrize("estimator", [bs.Binner, lambda: bs.Discretizer(output="woe")])
def test_columns_match_by_name(kind, estimator):
    binner, expected = estimator(), estimator().fit_transform(LOANS, "defaulted")
    assert_frame_equal(as_polars(binner.fit_transform(kind(LOANS), "defaulted")), expected)
    found = binner.transform(data := kind(LOANS[:, ::-1]))
    assert_frame_equal(as_polars(found), expected[:, ::-1])
    assert ("narwhals" in type(found).__module__) == ("narwhals" in type(data).__module__)


def test_what_can_be_read_again_is_not_held():
    binner = bs.Binner().fit(LOANS, "defaulted")
    for name in ("relation", "dataset"):
        assert isinstance(binner.transform(KINDS[name](LOANS)), pl.LazyFrame)


def test_a_spent_stream_is_refused():
    binner = bs.Binner().fit(reader := KINDS["reader"](LOANS), "defaulted")
    with pytest.raises(bs.DataError, match="can be read only once"):
        binner.transform(reader)


@pytest.mark.parametrize("held", [100, 1000])
def test_duckdb_intervals_and_a_target_from_the_same_connection(batch_size, held):
    batch_size(held)
    rows = duckdb.sql(
        'SELECT to_hours(range % 50) AS "a ""b", range % 50 > 30 AS y FROM range(900)'
    )
    summary = bs.target_summary(rows.select('"a ""b"'), rows.select("y"), 'a "b')
    assert summary.bins.cuts == [pd.Timedelta(hours=30)]


def test_a_dataset_keeps_the_order_of_levels_and_drops_the_index(tmp_path):
    sizes = pd.Categorical(["s", "m", "l"] * 50, ["s", "m", "l"], ordered=True)
    frame = pd.DataFrame({"size": sizes, "y": [0, 1, 1] * 50}).sample(frac=1, random_state=0)
    frame.to_parquet(tmp_path / "t.parquet")
    found = bs.screen(pyarrow.dataset.dataset(tmp_path), "y")
    assert_frame_equal(found.ranking, bs.screen(frame, "y").ranking)


def test_a_dataset_with_a_type_that_polars_lacks():
    table = pa.table({"wait": pa.array([(1, 2, 3)], pa.month_day_nano_interval())})
    with pytest.raises(bs.UnsupportedTypeError, match="column 'wait'"):
        bs.describe(pyarrow.dataset.dataset(table))


def test_nothing_with_names_is_matched_by_position():
    binner = bs.Binner().fit(LOANS.select("age", "income"), LOANS["defaulted"])
    values = LOANS.select("income", "age").to_numpy()
    named = SimpleNamespace(columns=["income", "age"], __array__=lambda *_, **__: values)
    for data in (named, [namedtuple("Row", "income age")(*values[0])], [{"income": 1, "age": 2}]):
        with pytest.raises(bs.UnsupportedTypeError, match="names its columns"):
            binner.transform(data)
    with pytest.raises(bs.BinsiftError):
        binner.transform(np.rec.fromarrays(values.T, names="income,age"))


def test_a_join_that_repeats_an_interval():
    waits = "(SELECT range AS n, to_hours(range) AS wait FROM range(50))"
    joined = duckdb.sql(f"SELECT * FROM {waits} a JOIN {waits} b ON a.n = b.n")
    assert bs.describe(joined).table["kind"].to_list() == ["number", "time"] * 2


def test_a_relation_over_a_spent_reader():
    relation = duckdb.connect().from_arrow(LOANS.to_arrow().to_reader())
    binner = bs.Binner().fit(relation, "defaulted")
    with pytest.raises(bs.DataError, match="only once"):
        binner.check(relation)
