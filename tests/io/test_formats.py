"""Archives, JSON Lines, and the files of SAS, Stata and SPSS."""

import datetime as dt
import gzip
import pickle
import sqlite3
import zipfile
from contextlib import closing

import pandas as pd
import polars as pl
import pyreadstat
import pytest
from polars.testing import assert_frame_equal

import binsift as bs
from binsift.io import json_lines

TABLE = pl.DataFrame(
    {"x": [1.5, None, 3], "name": ["Zoë", "b", None], "day": [dt.date(1959, 12, 31)] * 3}
)


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("kind", ["csv", "ndjson", "parquet"])
def test_a_zip_of_one_table(tmp_path, kind):
    getattr(TABLE, f"write_{kind}")(plain := tmp_path / f"t.{kind}")
    litter = {f"__MACOSX/data/._t.{kind}": "\0", "README.txt": "Notes", "data/.DS_Store": ""}
    archive = zipped(tmp_path / "t.zip", {f"data/t.{kind}": plain.read_bytes(), **litter})
    assert_frame_equal(bs.read(archive), TABLE)


def test_a_zip_of_two_tables_names_them(tmp_path):
    with pytest.raises(bs.DataError, match=r"'a.csv', 'b.csv', and not one table"):
        bs.read(zipped(tmp_path / "t.zip", {"a.csv": "x\n1", "b.csv": "x\n2"}))


@pytest.mark.parametrize("held_bytes", [0, 2**30])
@pytest.mark.parametrize(
    ("last", "name", "value"),
    [
        ('{"x": 1, "late": "a"}', "late", "a"),
        ('{"x": 0.5}', "x", 0.5),
        ('{"day": "?!"}', "day", "?!"),
    ],
)
def test_json_lines_go_by_all_rows(tmp_path, monkeypatch, held_bytes, last, name, value):
    monkeypatch.setattr(json_lines, "HELD_BYTES", held_bytes)
    text = '{"x": 1, "day": "2024-01-31"}\n' * 500 + last
    (tmp_path / "t.jsonl").write_text(text)
    (tmp_path / "t.jsonl.gz").write_bytes(gzip.compress(text.encode()))
    for file in tmp_path.iterdir():
        found = bs.read(file)
        assert (found.height, found[name][-1]) == (501, value)
        assert (found["day"].dtype == pl.Date) == (name != "day")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"x": 1}\n\n{"x": NaN}', "line 3 .*JSON has no NaN; write null"),
        ('[\n{"x": 1}\n]', "line 1 is not one whole object"),
        ("", "it is empty"),
    ],
)
def test_bad_json_lines_name_the_line(tmp_path, text, cause):
    (tmp_path / "t.jsonl").write_text(text)
    with pytest.raises(bs.DataError, match=cause):
        bs.read(tmp_path / "t.jsonl")


@pytest.mark.parametrize("suffix", ["dta", "sav", "xpt"])
def test_statistical_files_keep_their_dates(tmp_path, suffix):
    frame = TABLE.with_columns(at=dt.datetime(2024, 2, 29, 13, 30, 5), n=pl.lit(7, pl.Int64))
    rows = pd.DataFrame(frame.to_dict(as_series=False)).astype({"name": object})
    write = getattr(pyreadstat, f"write_{suffix.replace('xpt', 'xport')}")
    write(rows, path := tmp_path / f"t.{suffix}")
    assert_frame_equal(bs.read(path), frame)


def test_spss_labels_and_missing_codes(tmp_path):
    rows = pd.DataFrame({"grade": [3, 1, 2, 9], "scale": [1, 5, 10, 99], "town": [1, 2, 1, 1]})
    labels = {
        "grade": {1: "low", 2: "mid", 3: "high", 9: "refused"},
        "scale": {1: "never", 10: "always"},
        "town": {1: "Ulm", 2: "Aue"},
    }
    pyreadstat.write_sav(
        rows,
        path := tmp_path / "t.sav",
        variable_value_labels=labels,
        missing_ranges={"grade": [9], "scale": [{"lo": 90, "hi": 99}]},
        variable_measure={"grade": "ordinal", "town": "nominal"},
    )
    found = bs.read(path)
    assert found.dtypes == [pl.Enum(labels["grade"].values()), pl.Int64, pl.String]
    assert found.rows() == [
        ("high", 1, "Ulm"),
        ("low", 5, "Aue"),
        ("mid", 10, "Ulm"),
        (None, None, "Ulm"),
    ]


def test_stata_labels_months_and_missing_codes(tmp_path):
    months = pd.to_datetime(["1959-11-01", "2024-03-01"])
    sizes = pd.Categorical(["large", "small"], ["small", "large"])
    rows = pd.DataFrame({"month": months, "size": sizes})
    rows.to_stata(path := tmp_path / "t.dta", write_index=False, convert_dates={"month": "tm"})
    expected = {
        "month": months.date.tolist(),
        "size": pl.Series(sizes.tolist(), dtype=pl.Enum(["small", "large"])),
    }
    assert_frame_equal(bs.read(path), pl.DataFrame(expected))
    coded = pd.DataFrame({"x": [1.5, "a"]})
    pyreadstat.write_dta(coded, path, missing_user_values={"x": ["a"]})
    assert bs.read(path)["x"].to_list() == [1.5, None]


def test_a_binary_format_is_named(tmp_path):
    with closing(sqlite3.connect(tmp_path / "t.db")) as database:
        database.execute("CREATE TABLE t (x)")
    (tmp_path / "t.pkl").write_bytes(pickle.dumps(TABLE))
    (tmp_path / "t.bin").write_bytes(bytes(range(9)))
    TABLE.write_parquet(tmp_path / "t.csv")
    (tmp_path / "t.sav").write_text("x,y")
    causes = {
        "t.db": "an SQLite database, a binary format",
        "t.pkl": "a Python pickle",
        "t.bin": "in a binary format",
        "t.csv": "is a Parquet file",
        "t.sav": "cannot read .* as SPSS",
    }
    for name, cause in causes.items():
        with pytest.raises(bs.BinsiftError, match=cause):
            bs.read(tmp_path / name)


def test_notes_in_a_zip_are_not_taken_for_the_table(tmp_path):
    assert bs.read(
        zipped(tmp_path / "t.zip", {"licenses.csv": "x\n1", "README.txt": "a"})
    ).columns == ["x"]
    for table in ("adult.data", "licenses.csv"):
        with pytest.raises(bs.DataError, match="and not one table"):
            bs.read(zipped(tmp_path / "t.zip", {table: "x\n1", "notes.txt": "a"}))


def test_a_code_without_a_label_is_a_new_level(tmp_path):
    labels = {"x": {1: "low", 2: "mid", 3: "high"}}
    for name, codes in (("old", [1, 2, 3] * 50), ("new", [1, 4, 3])):
        rows = pd.DataFrame({"x": codes, "y": [code % 2 for code in codes]})
        pyreadstat.write_sav(rows, tmp_path / f"{name}.sav", variable_value_labels=labels)
    binner = bs.Binner(output="label").fit(tmp_path / "old.sav", "y")
    assert binner.transform(tmp_path / "new.sav").collect()["x"].to_list() == [
        "low",
        "(unseen)",
        "high",
    ]
