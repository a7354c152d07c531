"""The command line."""

import csv
import io
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import binsift as bs
from binsift.cli import main
from tests.helpers import hostile, two

LOANS = bs.datasets.loans(3000).cast({pl.Enum: pl.String, pl.Categorical: pl.String})
PROGRAM = Path(sys.executable).with_name("binsift")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Gives what a command printed, once it has ended with the expected status."""
    monkeypatch.chdir(tmp_path)
    LOANS.write_csv("t.csv")

    def run(command, *more, status=0):
        try:
            found = main([*command.split(), *more])
        except SystemExit as stop:
            found = stop.code
        printed = capsys.readouterr()
        assert found == status, printed.err
        assert printed.err.count("\n") == 1 or not status
        return printed.err if status else printed.out + printed.err

    return run


def test_screen(run):
    expected = bs.screen(LOANS, "defaulted", exclude=["age", "grade", "income"])
    command = "screen t.csv --target defaulted --exclude age,grade --exclude income"
    assert run(command) == repr(expected) + "\n"
    assert_frame_equal(pl.read_csv(io.StringIO(run(f"{command} --format csv"))), expected.ranking)
    ranking = json.loads(run(f"{command} --format json"))["ranking"]
    assert_frame_equal(pl.DataFrame(ranking), expected.ranking)
    assert "task regression" in run("screen t.csv -t defaulted --task regression")
    assert "event False" in run("screen t.csv -t defaulted --event false")
    assert "noise_date_month" in run("screen t.csv -t defaulted --date-parts --unit distinct_rows")


def test_summary(run):
    two(1, 2).write_csv("two.csv", separator=";")
    table = json.loads(run("summary two.csv --target y --by x --event 0 --format json"))["table"]
    assert [row["event_rate"] for row in table] == [0.8, 0.2]
    two(float("-inf"), -1.7976931348623157e308).write_csv("two.csv")
    text = run("summary two.csv -t y --by x --format json")
    assert json.loads(text, parse_constant=pytest.fail)["intervals"] == ["-inf"]


def test_text_stays_text_in_a_spreadsheet(run):
    frame = hostile().rename({"$x^2$": "@x"}).with_columns(code=pl.lit("-5"), sum=pl.lit("-5+1"))
    frame.write_parquet("h.parquet")
    rows = csv.reader(io.StringIO(run("summary h.parquet -t <i>$y$ --by <b>x</b> --format csv")))
    assert "'=1+1" in [row[0] for row in rows]
    assert "\n'@x," in run("screen h.parquet -t <i>$y$ --format csv")
    run("fit h.parquet -t <i>$y$ --columns @x -o b.json")
    run("apply b.json h.parquet -o out.csv")
    written = pl.read_csv("out.csv", infer_schema=False)
    assert written["code", "sum"].row(0) == ("-5", "'-5+1")
    assert "'@x" in written.columns
    run("apply b.json h.parquet -o out.csv --raw")
    assert pl.read_csv("out.csv")["<b>x</b>"].equals(frame["<b>x</b>"])


@pytest.mark.parametrize("suffix", ["parquet", "arrow", "tsv"])
def test_fit_and_apply(run, suffix):
    assert "debt_ratio" in run("fit t.csv --target defaulted --exclude loan_id -o bins.json")
    run(f"apply bins.json t.csv -o out.{suffix}")
    expected = bs.Binner(exclude="loan_id").fit(LOANS, "defaulted").transform(LOANS)
    assert_frame_equal(bs.read(f"out.{suffix}"), expected)


def test_unseen_values_are_told(run):
    run("fit t.csv -t defaulted --columns purpose --values label -o bins.json")
    LOANS.with_columns(pl.col("purpose").replace("car", "boat")).write_csv("new.csv")
    assert "such as 'boat'" in run("apply bins.json new.csv -o out.parquet")
    assert "(unseen)" in pl.read_parquet("out.parquet")["purpose"]
    assert "'boat'" in run("apply bins.json new.csv -o out.parquet --unseen error", status=1)
    LOANS.with_columns(pl.col("purpose").str.to_uppercase()).write_csv("new.csv")
    assert "set --unseen 'allow'" in run("apply bins.json new.csv -o out.parquet", status=1)


def test_report(run):
    printed = run("report t.csv --target defaulted --test t.csv --sections findings,validation")
    assert "The strongest are “debt_ratio”" in " ".join(printed.split())
    assert '<section id="validation">' in Path("report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("screen t.csv --target defualted", 1, "did you mean 'defaulted'"),
        ("screen t.csv -t defaulted --exclude agee", 1, "and 1 more; did you mean 'age'"),
        ("summary t.csv -t defaulted --by incme", 1, "did you mean 'income'"),
        ("screen t.csv -t defaulted --max-bins 0", 1, "at least 1"),
        ("screen absent.csv -t y", 1, "absent.csv"),
        ("screen latin.csv -t y", 1, "with --encoding 'cp1252'"),
        ("screen ragged.csv -t y", 1, "more cells than the header"),
        ("screen bad.parquet -t y", 1, "cannot read 'bad.parquet'"),
        ("apply absent.json t.csv -o o.csv", 1, "'absent.json': no such file"),
        ("apply t.csv t.csv -o o.csv", 1, "cannot load 't.csv'"),
        ("apply b.json t.csv -o o.xml", 1, "must end in one of"),
        ("fit t.csv -t defaulted -o no/b.json", 1, "no existing folder"),
        ("screen t.csv", 2, "--target"),
        ("scren t.csv", 2, "did you mean 'screen'"),
        ("", 2, "COMMAND"),
    ],
)
def test_an_error_is_one_line(run, command, status, message):
    Path("latin.csv").write_bytes(b"x,y\n\xe9,1\n")
    Path("ragged.csv").write_text("x,y\n1,0\n2,0\n1,1,1\n")
    Path("bad.parquet").write_text("x,y\n1,0\n2,0\n1,1\n")
    assert message in run(command, status=status)


def test_no_input_is_written_over(run):
    run("fit t.csv -t defaulted -o bins.json")
    os.symlink("t.csv", "soft.csv")
    os.link("t.csv", "hard.csv")
    os.link("bins.json", "bins.csv")
    LOANS.write_parquet("folder", partition_by="grade")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    for command in (
        "fit t.csv -t defaulted -o ./t.csv",
        "report t.csv -o soft.csv",
        "report folder -t defaulted --test t.csv -o t.csv",
        "apply bins.json t*.csv -o hard.csv",
        "apply bins.json t.csv -o bins.csv",
        "apply bins.json folder -o folder/out.parquet",
    ):
        assert "would change the input" in run(command, status=1)
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_a_failed_write_leaves_the_old_file(run):
    run("fit t.csv -t defaulted --columns age -o bins.json")
    LOANS.with_columns(nested=pl.concat_list("age")).write_parquet("n.parquet")
    Path("out.csv").write_text("old")
    run("apply bins.json n.parquet -o out.csv", status=1)
    assert Path("out.csv").read_text() == "old"
    assert sorted(os.listdir()) == ["bins.json", "n.parquet", "out.csv", "t.csv"]


@pytest.mark.slow
def test_the_installed_program_in_an_ascii_locale(tmp_path):
    hostile().write_csv(tmp_path / "h.csv")
    plain = os.environ | {"PYTHONIOENCODING": "ascii"}
    command = [PROGRAM, "screen", tmp_path / "h.csv", "-t", "<i>$y$"]
    assert rb"\u5e74\u9f62" in subprocess.check_output(command, env=plain)
    assert "年齢".encode() in subprocess.check_output([*command, "--format", "csv"], env=plain)


@pytest.mark.slow
def test_demo(run):
    assert "debt_ratio" in run("demo")
    assert '<section id="effects">' in Path("binsift-demo.html").read_text(encoding="utf-8")


def test_saved_bins_remember_how_values_were_spelled(run):
    rows = ["990\t0\t+49\t1.10", "1.234\t1\t+50\tNone", "-999\t0\t+51\t2"]
    Path("de.tsv").write_text("\n".join(["x\ty\tphone\tversion", *rows * 50]))
    run("fit de.tsv -t y --columns x --decimal , --null-values -999 --values index -o b.json")
    run("apply b.json de.tsv -o out.csv")
    written = pl.read_csv("out.csv", infer_schema=False).drop("y").rows()[:3]
    assert written == [("0", "+49", "1.10"), ("1", "+50", "None"), ("2", "+51", "2")]


@pytest.mark.parametrize("select", ["", "--select informative"])
@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
def test_apply_keeps_identifiers(run, select, output):
    (keyed := LOANS.with_row_index("row").cast({"row": pl.Int64})).write_csv("t.csv")
    run(f"fit t.csv -t defaulted -o bins.json {select}")
    (later := keyed.with_columns(pl.col("loan_id") + "b", pl.col("row") + 10**6)).write_csv("u.csv")
    assert "loan_id" not in run(f"apply bins.json u.csv -o {output}")
    found = bs.read(output)
    assert_frame_equal(found["row", "loan_id"], later["row", "loan_id"])
    assert found["age"].dtype == pl.Float64


@pytest.mark.parametrize(
    ("flag", "keywords"),
    [
        ("--special -1 30", {"special": [-1, 30]}),
        ("--special -1,30,home", {"special": [-1, 30, "home"]}),
        ("--special age=30,31", {"per_column": {"age": {"special": [30, 31]}}}),
        ("--special", {"special": []}),
    ],
)
def test_special(run, flag, keywords):
    coded = LOANS.with_columns(age=pl.when(pl.col("age") > 20).then("age").otherwise(-999))
    coded.write_csv("t.csv")
    run(f"fit t.csv -t defaulted -o bins.json {flag}")
    expected = bs.Binner(**keywords).fit(coded, "defaulted")
    assert_frame_equal(bs.load("bins.json").summary(), expected.summary())
    assert not expected.summary().equals(bs.Binner().fit(coded, "defaulted").summary())


def test_the_advised_flags_work(run, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    expected, text = run("screen t.csv -t defaulted"), LOANS.write_csv()
    Path("two.csv").write_text(",".join("abcdefghijklm") + "\n" + text)
    assert "--skip-rows 1" in run("screen two.csv -t defaulted", status=1)
    assert run("screen two.csv -t defaulted --skip-rows 1") == expected
    Path("none.csv").write_text(text.partition("\n")[2])
    assert "--names" in run("screen none.csv -t defaulted", status=1)
    assert run(f"screen ~/none.csv -t defaulted --names {','.join(LOANS.columns)}") == expected
    assert "would change the input" in run("fit t.csv -t defaulted -o ~/t.csv", status=1)


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_leaves_no_temporary_file(run, tmp_path, sent):
    run("fit t.csv -t defaulted -o bins.json")
    pl.concat([LOANS] * 1000).write_parquet("long.parquet")
    before = set(tmp_path.iterdir())
    command = [sys.executable, "-m", "binsift", "apply", "bins.json", "long.parquet", "-o", "o.csv"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not any(f.stat().st_size for f in tmp_path.glob(".*.tmp")):
            time.sleep(0.002)
        process.send_signal(sent)
        assert process.stderr.read() == b""
    assert process.returncode == (130 if sent == signal.SIGINT else -sent)
    assert set(tmp_path.iterdir()) == before
