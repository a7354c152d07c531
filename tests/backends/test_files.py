"""Paths and globs of Parquet, IPC and CSV files."""

import datetime as dt
import gzip

import polars as pl
import pytest

import binsift as bs
from tests.helpers import assert_same, assert_standard, two

LOANS = bs.datasets.loans(3000)
WRITERS = {
    "parquet": pl.DataFrame.write_parquet,
    "arrow": pl.DataFrame.write_ipc,
    "csv": pl.DataFrame.write_csv,
    "tsv": lambda frame, path: frame.write_csv(path, separator="\t"),
    "CSV.gz": lambda frame, path: path.write_bytes(gzip.compress(frame.write_csv().encode())),
}


@pytest.fixture(params=["held", "streamed"], autouse=True)
def _either_way(request, batch_size):
    batch_size(10**6 if request.param == "held" else 70)


@pytest.mark.sweep
@pytest.mark.parametrize("suffix", WRITERS)
def test_a_path_or_a_glob_gives_what_the_frame_gives(tmp_path, suffix):
    # Text files keep no order of levels.
    frame = LOANS.cast({pl.Enum: pl.String}) if "sv" in suffix.lower() else LOANS
    WRITERS[suffix](frame, tmp_path / f"all [1].{suffix}")
    for number, part in enumerate([frame.clear(), *frame.sort("defaulted").iter_slices(1100)]):
        WRITERS[suffix](part, tmp_path / f"part-{number}.{suffix}")
    expected, binner = bs.screen(frame, "defaulted"), bs.Binner().fit(frame, "defaulted")
    for path in (str(tmp_path / f"part-*.{suffix}"), tmp_path / f"all [1].{suffix}"):
        assert_same(bs.screen(path, "defaulted"), expected)
    assert bs.Binner().fit(path, "defaulted").overview().equals(binner.overview())
    assert binner.check(path).equals(binner.check(frame))
    assert binner.transform(path).collect().equals(binner.transform(frame))


def test_a_folder_of_partitions(tmp_path):
    LOANS.write_parquet(tmp_path / "loans", partition_by="purpose")
    (tmp_path / "loans" / ".part.crc").write_text("checksum")
    assert_same(
        bs.screen(tmp_path / "loans", "defaulted", ["age", "purpose"]),
        bs.screen(LOANS, "defaulted", ["age", "purpose"]),
    )


@pytest.mark.parametrize(
    ("first", "last", "expected"),
    [
        ("1", "2.5", [1.0, 2.5]),
        ("1", str(2**70), [1, 2**70]),
        ("1", "n/a?", ["1", "n/a?"]),
        ("10", "02", ["10", "02"]),
        (" 1", "NA", [1, None]),
        ("", "2020-02-29", [None, dt.date(2020, 2, 29)]),
        ("TRUE", "false ", [True, False]),
        (" a", "NA", ["a", "NA"]),
        ("a", " ", ["a", None]),
        ("2020-01-01 10:00:00", "2020-01-01T11:00:00.5", None),
        ("2020-01-01T10:00:00Z", "2020-01-01T13:00:00+02:00", None),
    ],
)
def test_a_text_files_types_go_by_all_its_rows(tmp_path, first, last, expected):
    if expected is None:
        expected = [dt.datetime.fromisoformat(text) for text in (first, last)]
    y = [0, 0, 0, 1] * 400 + [0, 1, 1, 1] * 100
    rows = (f"{x},{own}\r\n" for x, own in zip([first] * 1600 + [last] * 400, y, strict=True))
    (tmp_path / "t.csv").write_text("x,y\r\n" + "".join(rows), "utf-8-sig", newline="")
    x = pl.Series(expected, dtype=pl.Int128 if last == str(2**70) else None)
    frame = pl.DataFrame({"x": x.gather([0] * 1600 + [1] * 400), "y": y})
    assert_same(bs.screen(tmp_path / "t.csv", "y"), bs.screen(frame, "y"))


@pytest.mark.parametrize(
    ("fitted", "written"),
    [(("7", "A1"), "7"), ((" a", " b"), " a"), (("a", "b"), " a"), ((7, 8), "007")],
)
def test_a_text_file_is_read_as_the_fitted_columns_were(tmp_path, fitted, written):
    binner = bs.Binner().fit(two(*fitted), "y")
    (tmp_path / "t.csv").write_text(f"x,zip,note,n\n{written},007, as is ,5\n")
    expected = (pytest.approx(1.386294), "007", " as is ", 5)
    assert binner.transform(tmp_path / "t.csv").collect().rows() == [expected]
    assert binner.check(tmp_path / "t.csv")["unseen_share"].to_list() == [0]


def test_validation_rows_in_a_text_file(tmp_path):
    frame, path = pl.concat([two(" a", " b")] * 2), tmp_path / "t.csv"
    frame.write_csv(path)
    for data in (frame, path):
        assert len(bs.Binner().fit(data, "y", validation=(path, "y")).bins_["x"]) == 2


def test_an_empty_column_suits_bins_of_any_type(tmp_path):
    binner = bs.Binner(output="label").fit(two(dt.date(2020, 1, 1), dt.date(2021, 1, 1)), "y")
    (tmp_path / "t.csv").write_text("id,x\n1,\n2,NA\n")
    assert binner.transform(tmp_path / "t.csv").collect()["x"].to_list() == ["(missing)"] * 2


@pytest.mark.parametrize("name", ["*", "^a$", "年齢"])
def test_odd_column_names(tmp_path, name):
    for suffix in ("csv", "parquet"):
        WRITERS[suffix](
            pl.DataFrame({name: two(1, 2)["x"], "y": two(1, 2)["y"]}), tmp_path / f"t.{suffix}"
        )
        assert_standard(bs.screen(tmp_path / f"t.{suffix}", "y")[name])


@pytest.mark.sweep
def test_public_text_files(data_dir):
    adult = bs.screen(data_dir / "adult.csv.gz", "income", ["capital-gain", "sex"])
    assert adult["capital-gain"].intervals is not None
    assert adult["sex"].bins.labels == ["Female", "Male"]
    assert bs.screen(data_dir / "penguins.csv", "species")["body_mass_g"].missing_share == 2 / 344


@pytest.mark.parametrize(
    ("name", "content", "error", "message"),
    [
        ("absent.parquet", None, FileNotFoundError, "absent.parquet"),
        ("absent.csv", None, FileNotFoundError, "absent.csv"),
        ("absent-*.parquet", None, FileNotFoundError, r"absent-\*.parquet"),
        ("absent-*.csv", None, FileNotFoundError, r"absent-\*.csv"),
        ("t.xml", b"", TypeError, "ends in none of .parquet"),
        ("t.parquet", b"x,y\n1,2\n3,4\n5,6\n", ValueError, "cannot read .*t.parquet"),
        ("t.arrow", b"x,y\n1,2\n3,4\n5,6\n", ValueError, "cannot read .*t.arrow"),
        ("t.csv.gz", gzip.compress(b"x,y\n" + b"1,0\n" * 99, mtime=0)[:25], ValueError, "t.csv.gz"),
        ("t.csv", b"", ValueError, "t.csv"),
        ("t.csv", b"x,y\n", ValueError, "no rows"),
        ("t.csv", b"x,y\n" + b"1,0\n" * 2000 + b"1,1,3\n", ValueError, "cannot read .*t.csv"),
        ("t.csv", b"x,y\n\xe9,1\na,0\n", ValueError, "(?i)utf-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files(tmp_path, name, content, error, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(error, match=message) as caught:
        bs.screen(tmp_path / name, "y")
    assert isinstance(caught.value, bs.BinsiftError)


@pytest.mark.parametrize("width", [3, 100])
def test_a_row_with_too_many_cells_is_refused_whichever_columns_are_read(
    tmp_path, batch_size, width
):
    batch_size(500)
    rows = [
        [f"c{n}" for n in range(width)],
        *([str(n)] * width for n in range(2000)),
        ["9"] * (width + 1),
    ]
    (path := tmp_path / "t.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    with pytest.raises(bs.DataError, match="more cells than the header"):
        bs.describe(path, columns="c1")
