"""`screen(by=...)` against a screening of each group's rows."""

import datetime as dt
import json
import pickle

import numpy as np
import polars as pl
import polars.selectors as cs
import pytest
from polars.testing import assert_frame_equal

import binsift as bs
from tests.helpers import assert_same, grouped, mixed, streamed, two, with_roles


@pytest.mark.sweep
@pytest.mark.parametrize("kind", ["two", "many", "continuous"])
def test_by_equals_a_screening_of_each_group(convert, batch_size, kind):
    batch_size(777)
    frame = with_roles(grouped(kind)).drop("label").sort("g")
    options = {"weights": "w", "frequency": "f"}
    result = bs.screen(convert(frame), "y", by="g", **options)
    assert list(result) == ["e", "n", "s"]
    for g in result:
        alone = bs.screen(frame.filter(g=g).drop("g"), "y", **options)
        assert_same(result[g], alone)
        assert result.groups.filter(g=g).row(0) == (g, alone.n_effective, alone.n_dropped)
        assert_frame_equal(result.ranking.filter(g=g).drop("g"), alone.ranking, rel_tol=1e-9)


def test_a_group_that_lacks_one_of_many_classes():
    frame = grouped("many").filter((pl.col("g") != "n") | (pl.col("y") != 1))
    result, alone = (
        bs.screen(frame, "y", by="g")["n"],
        bs.screen(frame.filter(g="n"), "y", exclude="g"),
    )
    assert [result[x].score for x in alone] == pytest.approx([alone[x].score for x in alone])
    assert frame.select(result["step"].bins.expr("woe", of=1)).to_series().eq(0).all()


def test_many_groups_of_several_keys(batch_size):
    batch_size(5000)
    row = pl.int_range(pl.len())
    frame = mixed(0, 21_000, "two").select("step", "few", "y", a=row % 700, score=row % 2 == 0)
    frame = frame.with_columns(pl.when(pl.col("a") > 0).then(pl.col("a") / 2).otherwise(np.nan))
    by = [cs.starts_with("sc"), "a"]
    result = bs.screen(frame, "y", by=by)
    assert result.ranking.columns[:4] == ["score (group)", "a", "feature", "score"]
    assert (len(result), list(result)[-2:]) == (700, [(True, 349.0), (True, None)])
    assert_same(result[False, 1.5], bs.screen(frame.filter(a=1.5), "y", ["step", "few"]))
    assert_frame_equal(bs.screen(streamed(frame), "y", by=by).ranking, result.ranking, rel_tol=1e-9)


def test_ordered_keys_keep_their_order():
    frame = pl.concat([two(1, 2).with_columns(g=pl.lit(g)) for g in ("high", None, "low")])
    for data, options in (
        (frame.cast({"g": pl.Enum(["low", "high"])}), {}),
        (frame, {"ordinal": {"g": ["low", "high"]}}),
    ):
        assert list(bs.screen(data, "y", by="g", **options)) == ["low", "high", None]
    with pytest.raises(bs.OptionError, match="'g' leaves out 'high'"):
        bs.screen(frame, "y", by="g", ordinal={"g": ["low"]})


def test_groups_that_cannot_be_screened_are_listed():
    good = two(1, 2).with_columns(lists=[1])
    parts = {"good": good, "pure": good[:10], "<b>tiny</b>": good[8:12]}
    frame = pl.concat(part.with_columns(g=pl.lit(g)) for g, part in parts.items())
    result = bs.screen(frame, "y", by="g")
    assert result.ranking.select("g", "feature").rows() == [("good", "x")]
    assert result.skipped.filter(feature="x").drop("feature").rows() == [
        ("<b>tiny</b>", "the group has 4 usable rows, and two bins need 10"),
        ("pure", "the target is constant in this group"),
    ]
    assert result.skipped.filter(feature="lists").height == 3
    assert "in 3 groups of 'g'" in repr(pickle.loads(pickle.dumps(result)))
    assert "<b>tiny" not in result.to_html()
    with pytest.raises(KeyError, match="no group 'god'; did you mean 'good'"):
        result["god"]


def test_keys_of_any_type_are_plain_in_a_dict():
    frame = two(1, 2).with_columns(day=dt.date(2020, 1, 1))
    content = json.loads(json.dumps(bs.screen(frame, "y", by="day").to_dict()))
    assert content["groups"] == [{"day": "2020-01-01", "n_effective": 100, "n_dropped": 0}]


def test_bad_groups():
    frame = pl.select(id=pl.int_range(100_001), y=pl.int_range(100_001) % 2)
    with pytest.raises(bs.DataError, match="more than 100,000 groups of 'id'"):
        bs.screen(frame, "y", by="id")
    with pytest.raises(bs.ColumnNotFoundError, match=r"'idd' \(given as by=\)"):
        bs.screen(frame, "y", by="idd")
    with pytest.raises(bs.OptionError, match="names no column"):
        bs.screen(frame, "y", by=[])
