"""Saved bins load exactly, in this release and in every later one."""

import datetime as dt
import errno
import json
import math
import os
import pickle
import stat
from decimal import Decimal

import numpy as np
import polars as pl
import pytest

import binsift as bs
from binsift.production import saved
from tests.helpers import ROOT, two

SAVED = ROOT / "tests" / "saved"
MOMENT = 1_700_000_000_000_000_001

# For binner-1.json: a value on the cut, one just above it, another, and a null.
ROWS = pl.DataFrame(
    {
        "float": [0.1 + 0.2, 0.3000000000000001, -999.0, None],
        "single": pl.Series([0.1, 0.10000001, 0, None], dtype=pl.Float32),
        "big": [2**53, 2**53 + 1, 0, None],
        "decimal": [Decimal("1.25"), Decimal("1.26"), Decimal(0), None],
        "moment": pl.Series([MOMENT, MOMENT + 1, 0, None]).cast(pl.Datetime("ns", "UTC")),
        "day": pl.Series([1, 2, 0, None]).cast(pl.Date),
        "text": ["年齢", "rare", "new", None],
        "flag": [False, True, False, None],
    }
)


def test_version_1_loads():
    binner = bs.load(SAVED / "binner-1.json")
    assert binner.transform(ROWS)["float", "day", "text"].rows() == [
        ("(-inf, 0.30000000000000004]", "(-inf, 1970-01-02], (missing)", "named"),
        ("(0.30000000000000004, inf)", "(1970-01-02, inf)", "(other)"),
        ("refused", "(-inf, 1970-01-02], (missing)", "(unseen)"),
        ("(missing)", "(-inf, 1970-01-02], (missing)", "(missing)"),
    ]
    numbers = binner.set_params(output="index").transform(ROWS)
    for name in ("single", "big", "decimal", "moment", "flag"):
        assert numbers[name].to_list() == [0, 1, 0, 2]
    assert (binner.event_, binner.n_effective_, binner.min_bin_size) == (1, 100, 0.05)
    assert binner.per_column["float"] == {"special": {"refused": [-999]}}
    assert binner.bins_["big"].iv == pytest.approx(1.663553)
    woe = binner.set_params(output="woe").transform(ROWS)
    assert woe["big"].to_list() == pytest.approx([1.386294, -1.386294, 1.386294, 0])


def test_version_1_of_the_other_kinds_loads():
    card, discretizer = (bs.load(SAVED / f"{kind}-1.json") for kind in ("scorecard", "discretizer"))
    assert card.transform(pl.DataFrame({"x": [1, 2, None]}))["score"].to_list() == [640, 560, 600]
    assert discretizer.min_freq == 0.2
    assert discretizer.transform(two("a", "b"))["x"].unique().sort().to_list() == ["a", "b"]


def test_version_2_loads():
    binner = bs.load(SAVED / "binner-2.json")
    # In Tokyo, noon on a Friday and three o'clock on a Saturday morning.
    times = [dt.datetime(2024, 1, 5, hour, tzinfo=dt.UTC) for hour in (3, 18)]
    assert binner.transform(pl.DataFrame({"at": times})).drop("at").rows() == [
        ("Mon, Tue, Wed, Thu, Fri", "(5, inf)"),
        ("Sat, Sun", "(-inf, 5]"),
    ]


def test_version_2_unpickles():
    binner = pickle.loads((SAVED / "binner-2.pickle").read_bytes())
    # The first bin has no events, and keeps the WoE that it was saved with.
    assert binner.transform(pl.DataFrame({"x": [1, 2]}))["x"].to_list() == pytest.approx(
        [3.547151, -0.847298]
    )
    assert (binner.unit_, binner.notes_, binner.get_params()["max_pvalue"]) == (None, [], None)


def test_version_3_loads():
    binner = bs.load(SAVED / "binner-3.json")
    shrunk = binner.transform(pl.DataFrame({"shop": ["s1", "s11", "new"]}))["shop"]
    assert shrunk.to_list() == pytest.approx([0.914807, -0.969713, 0], abs=1e-6)
    assert binner.summary()["woe"].to_list() == pytest.approx([1.09656, -1.209117], abs=1e-6)
    assert binner.unit_ == "customer"
    assert "150 of them" in binner.notes_[0]


def test_version_4_loads(tmp_path):
    # It was fitted on a file whose dates have the day first.
    (tmp_path / "t.csv").write_text("day,n\n05/03/2024,1\n03/05/2024,2\n")
    binned = bs.load(SAVED / "binner-4.json").transform(tmp_path / "t.csv").collect()
    assert binned["day"].to_list() == pytest.approx([1.386294, -1.386294], abs=1e-6)


@pytest.fixture
def binner():
    return bs.Binner(special=[0]).fit(two(1.5, 2.5), "y")


@pytest.mark.parametrize(
    "cut",
    [
        *(5e-324, 0.1 + 0.2, 1e22, -(2**100), Decimal("1.000000000000000001")),
        *(dt.date(2024, 2, 29), dt.datetime(2024, 1, 1, tzinfo=dt.UTC), dt.time(1, 2, 3, 4)),
        *(dt.timedelta(days=-3, microseconds=1), np.datetime64(MOMENT, "ns")),
    ],
)
def test_cuts_and_options_come_back_exactly(cut):
    x = pl.Series(np.array([cut] * 4) if isinstance(cut, np.datetime64) else [cut] * 4)
    options = {"per_column": {"x": {"bins": [cut]}}, "bins": bs.quantiles(3), "min_bin_size": 1.0}
    fitted = bs.Binner(**options).fit(x.to_frame("x"), [0, 1, 0, 1])
    loaded = bs.Binner.from_json(fitted.to_json())
    assert loaded.bins_ == fitted.bins_
    assert loaded.bins_["x"].cuts == [cut]
    assert repr(loaded.get_params()) == repr(fitted.get_params())


def test_the_json_is_strict_and_survives_other_tools():
    fitted = bs.Binner(special=[math.inf], min_bin_size=0.1).fit(two(-math.inf, 2**60 * 1.0), "y")

    def as_javascript(text):
        number = float(text)
        return int(number) if number.is_integer() else number

    def refuse(constant):
        raise AssertionError(constant)

    parsed = json.loads(fitted.to_json(), parse_float=as_javascript, parse_constant=refuse)
    loaded = bs.Binner.from_json(json.dumps(parsed, sort_keys=True).encode("utf-8-sig"))
    assert loaded.bins_ == fitted.bins_


def test_a_newer_file_says_so(binner):
    newer = json.loads(binner.to_json()) | {"version": 99, "written_by": "9.9", "columns": None}
    with pytest.raises(bs.SavedFileError, match=r"version 99, which is newer.*binsift 9\.9"):
        bs.Binner.from_json(json.dumps(newer))


@pytest.mark.parametrize(
    ("file", "path", "value"),
    [
        ("binner-1", ("inputs", 0), "other"),
        ("binner-1", ("columns", 0, "cuts", 0), "nan"),
        ("binner-1", ("columns", 2, "cuts", 0), "9" * 50),
        ("binner-1", ("columns", 0, "note"), []),
        ("binner-1", ("columns", 0, "iv"), 1.5),
        ("binner-1", ("columns", 0, "woe"), []),
        ("binner-1", ("columns", 0, "counts", 0), 2**63),
        ("binner-1", ("columns", 0, "classes"), ["a", "b", "c"]),
        ("binner-2", ("columns", 0, "groups", 0), "Mon"),
        ("binner-2", ("columns", 0, "part", "zone"), "Mars"),
        ("binner-2", ("columns", 0, "part", "source"), [1]),
        ("binner-2", ("read",), {"decimal": ";"}),
        ("scorecard-1", ("selected",), []),
        ("scorecard-1", ("options", "name"), -1),
    ],
)
def test_nonsense_is_refused_even_with_the_right_checksum(file, path, value):
    whole = place = json.loads((SAVED / f"{file}.json").read_text(encoding="utf-8"))
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = value
    whole["sha256"] = saved._digest(dict(list(whole.items())[4:]))
    with pytest.raises(bs.SavedFileError, match="damaged") as caught:
        getattr(bs, whole["kind"]).from_json(json.dumps(whole))
    assert "checksum" not in str(caught.value)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "bins.json").open("wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(bs.SavedFileError, match="at most 1,073,741,824 bytes"):
        bs.load(tmp_path / "bins.json")


def test_a_damaged_file_says_so(binner, tmp_path):
    text, path = binner.to_json(), tmp_path / "bins.json"
    edits = [
        text[:-20],
        "",
        text.replace('"2.0"', '"3.0"'),
        text.replace("1.38", "1.39"),
        "[" * 10**5,
    ]
    edits += [json.dumps({k: v for k, v in json.loads(text).items() if k != "columns"})]
    for damaged in [*(edit.encode() for edit in edits), b"\xff\x00\x80"]:
        path.write_bytes(damaged)
        with pytest.raises(bs.SavedFileError, match=r"bins\.json.*damaged"):
            bs.load(path)
    for other in ("{}", "[1]", '{"format": "csv"}'):
        with pytest.raises(bs.SavedFileError, match="does not hold bins"):
            bs.Binner.from_json(other)
    with pytest.raises(bs.SavedFileError, match="a saved Binner, not a Discretizer"):
        bs.Discretizer.from_json(text)


def test_a_failed_save_leaves_the_old_file(binner, tmp_path, monkeypatch):
    path = tmp_path / "bins.json"
    path.write_text("old")

    def fail(_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        with pytest.raises(OSError, match=r"No space left.*bins\.json"):
            binner.save(path)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("bins.json", "old")]
    with pytest.raises(FileNotFoundError, match="nowhere"):
        binner.save(tmp_path / "nowhere" / "bins.json")


@pytest.mark.skipif(os.name != "posix", reason="modes and links")
def test_saving_keeps_a_files_mode_and_links(binner, tmp_path):
    path, link = tmp_path / "bins.json", tmp_path / "current.json"
    path.touch(mode=0o600)
    link.symlink_to(path)
    binner.save(link)
    assert link.is_symlink()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert bs.load(path).bins_ == binner.bins_


def test_no_rows_are_saved():
    loans = bs.datasets.loans(50_000)
    fitted = bs.Binner(weights=np.ones(len(loans))).fit(loans, "defaulted")
    assert len(fitted.to_json()) < 50_000
    assert len(pickle.dumps(bs.Binner().fit(loans, "defaulted", np.ones(len(loans))))) < 50_000


@pytest.mark.parametrize("path", [3, None, b"bins.json", ["bins.json"]])
def test_load_refuses_what_is_no_path(path):
    with pytest.raises(bs.UnsupportedTypeError, match="path must be a string or a Path, not "):
        bs.load(path)


@pytest.mark.parametrize("kind", [str, lambda path: path])
def test_load_names_a_file_that_is_not_there(tmp_path, kind):
    with pytest.raises(bs.NoSuchFileError, match=r"none\.json") as caught:
        bs.load(kind(tmp_path / "none.json"))
    assert (caught.value.errno, caught.value.filename) == (
        errno.ENOENT,
        str(tmp_path / "none.json"),
    )
