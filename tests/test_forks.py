"""How binsift behaves in a process: imports, memory, threads, signals and forks."""

import multiprocessing
import os
import shutil
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

import binsift as bs
from binsift.input.foreign import from_arrow, from_pandas
from tests.helpers import assert_same, require

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and fork")
linux = pytest.mark.skipif(sys.platform != "linux", reason="reads memory as Linux counts it")
# In kB. getrusage would start from the parent's.
PEAK = "int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"


def run(script):
    command = [sys.executable, "-c", textwrap.dedent(script)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout


def test_work_on_a_polars_frame_loads_no_extra():
    assert "[]" in run("""
        import sys, binsift
        loans = binsift.datasets.loans(100)
        binsift.screen(loans, "defaulted")
        for kind in (binsift.Binner, binsift.Discretizer):
            kind.from_json(kind().fit(loans, "defaulted").to_json()).transform(loans)
        extras = ("dask", "pandas", "pyarrow", "jinja2", "scipy", "sklearn", "sqlglot", "tqdm")
        print([name for name in extras if name in sys.modules])
    """)


def test_a_missing_extra_names_the_install_command(monkeypatch):
    frame = pd.DataFrame({"x": pd.Series(["a", "b"], dtype=object), "y": [0, 1]})
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(bs.MissingExtraError, match=r"pip install pyarrow$"):
        bs.screen(frame, "y")
    monkeypatch.setitem(sys.modules, "sqlglot", None)
    with pytest.raises(bs.MissingExtraError, match=r"pip install sqlglot$"):
        bs.Binner().fit(np.eye(4), [0, 1, 0, 1]).to_sql("t")


@pytest.mark.parametrize("dtype", ["float64", "float32", "int16"])
def test_numbers_are_not_copied(dtype):
    values = np.arange(1000, dtype=dtype)
    for column in (
        from_pandas("x", pd.Series(values, copy=False)),
        from_pandas("x", pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values)))),
        from_arrow("x", pa.chunked_array([values[:300], values[300:]])),
    ):
        assert all(np.shares_memory(c.to_numpy(), values) for c in column.series.get_chunks())


def test_the_callers_frame_is_not_rechunked():
    frame = bs.datasets.loans(100).vstack(bs.datasets.loans(100))
    chunks = frame.n_chunks("all")
    bs.screen(frame, "defaulted")
    assert frame.n_chunks("all") == chunks


def test_eight_python_threads_at_once():
    frame = bs.datasets.loans(50_000)
    binner = bs.Binner().fit(frame, "defaulted")
    jobs = [
        lambda: bs.screen(frame, "defaulted").ranking,
        lambda: bs.screen(frame.to_pandas(), "income", given="grade").ranking,
        lambda: bs.validate(frame, frame.lazy(), "defaulted").summary,
        lambda: bs.interactions(frame, "defaulted").ranking,
        lambda: bs.associations(frame).matrix,
        lambda: bs.segments(frame).profile,
        lambda: frame.group_by("grade").agg(bs.expr.score("age", "defaulted")).sort("grade"),
        lambda: binner.transform(frame),
    ]
    expected = [job() for job in jobs] * 3
    with ThreadPoolExecutor(8) as pool:
        for found, own in zip(pool.map(lambda job: job(), jobs * 3), expected, strict=True):
            assert_frame_equal(found, own)


def test_a_spawned_child_takes_frames_and_bins():
    frame = bs.datasets.loans(5000)
    binner = bs.Binner().fit(frame, "defaulted")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert_same(pool.apply(bs.screen, (frame, "defaulted")), bs.screen(frame, "defaulted"))
        assert pool.apply(binner.transform, (frame,)).equals(binner.transform(frame))


@linux
def test_memory_stays_flat_over_10_000_calls():
    growth = run(f"""
        import binsift as bs
        frame = bs.datasets.loans(300)["age", "purpose", "defaulted"]
        binner = bs.Binner().fit(frame, "defaulted")

        def peak(calls):
            for _ in range(calls):
                bs.screen(frame, "defaulted", n_jobs=2)
                binner.transform(frame)
            return {PEAK}

        print(-peak(1000) + peak(10_000))
    """)
    assert int(growth) < 2000  # kB


@linux
@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("screen(rows, 'id')", "more than 1,000 classes"),
        ("screen(rows, 'y', by='id')", "more than 100,000 groups"),
        ("screen(rows, 'k', by='level')", "2,000,000 for their product"),
        ("screen(rows, 'k', 'x', bins=100_000)", "limit is 4,194,304"),
        ("Discretizer(min_freq=0.0001, columns='x').fit(rows, 'k')", "limit is 4,194,304"),
        ("effects(rows, 'k', columns='x')", "at most 100 classes"),
        ("plot_target(rows, 'y', 'x', bins=5000)", "at most 500 bins"),
        ("screen(rows, 'k', 'level', given='x')", "0 of 1 columns"),
    ],
)
def test_limits_hold_within_bounded_memory_and_time(call, expected):
    assert expected in run(f"""
        import resource, numpy as np, polars as pl, binsift as bs
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
        rng, size = np.random.default_rng(0), 1_000_000
        codes = dict(id=rng.permutation(size), k=rng.integers(1000, size=size))
        rows = pl.DataFrame(codes | dict(level=rng.integers(60_000, size=size))).cast(pl.String)
        rows = rows.with_columns(x=rng.normal(size=size), y=rng.random(size) < 0.3)
        try:
            print(bs.{call})
        except bs.BinsiftError as error:
            print(error)
        assert {PEAK} < 2**21  # kB
    """)


@posix
@pytest.mark.parametrize(
    ("rows", "options"),
    [
        # One call into the core then runs for many seconds: counting, or searching.
        ("pl.concat([rows] * 300, rechunk=False)", ""),
        ("rows.with_columns(y=pl.int_range(200_000) % 1000)", "task='classification'"),
    ],
)
def test_ctrl_c_stops_a_long_run(rows, options):
    # The signal is sent by a Python thread, which can only run if the GIL is released.
    assert "stopped in the core" in run(f"""
        import os, signal, sys, threading, time
        import numpy as np, polars as pl, binsift as bs
        signal.signal(signal.SIGINT, signal.default_int_handler)
        x = np.random.default_rng(0).normal(size=200_000)
        rows = pl.DataFrame(dict(x=x, y=x))
        rows = {rows}
        frame = pl.DataFrame({{str(i): rows["x"] for i in range(64)}} | dict(y=rows["y"]))
        returned = []

        def interrupt():
            time.sleep(0.2)
            os.kill(os.getpid(), signal.SIGINT)

        def watch(frame, event, function):
            name = getattr(function, "__qualname__", "")
            if name == "Fold.{"advance" if options else "scan"}" and len(returned) < 9:
                returned.append(event)
                if returned.count("c_call") == {3 if options else 2} and event == "c_call":
                    threading.Thread(target=interrupt).start()

        sys.setprofile(watch)
        try:
            bs.screen(frame, "y", n_jobs=2, max_candidates=4096, {options})
        except KeyboardInterrupt:
            print("stopped in the core" if returned[-1] == "c_exception" else returned)
    """)


@posix
def test_a_forked_child_can_screen():
    assert "True" in run("""
        import multiprocessing, binsift as bs
        frame = bs.datasets.loans(300_000)
        pandas_frame = frame.to_pandas()

        def job(target):
            order = dict(noise_count=range(30, -1, -1))
            options = dict(weights="age", frequency="secured", ordinal=order, n_jobs=2)
            return [bs.screen(data, target, **options).to_dict() for data in (frame, pandas_frame)]

        targets = ["defaulted", "income", "channel"]
        expected = list(map(job, targets))
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map_async(job, targets).get(30) == expected)
    """)


@linux
def test_a_call_in_a_forked_child_works_or_advises_to_spawn(tmp_path):
    printed = run(f"""
        import faulthandler, os, polars as pl, binsift as bs
        os.chdir({str(tmp_path)!r})
        y, loans = "defaulted", bs.datasets.loans(20_000)
        loans.write_csv("t.csv"), loans.write_parquet("t.parquet")
        described, checked = bs.describe("t.parquet"), bs.validate(loans, loans, y)

        def outcome(call):
            if not (child := os.fork()):
                faulthandler.dump_traceback_later(20, exit=True)
                try:
                    repr(eval(call))
                except bs.BinsiftError as error:
                    os._exit(3 if "spawn" in str(error) else 1)
                os._exit(0)
            return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

        works = [
            "bs.Binner().fit(loans, y).summary()",
            "bs.Discretizer().fit_transform(loans)",
            "bs.screen(loans, 'income', given=['age', 'grade'])",
            "bs.target_summary(loans, pl.col(y), 'age')",
        ]
        may_be_refused = [
            *(f"bs.{{view}}(loans)" for view in ("describe", "associations", "lifts", "segments")),
            *(f"bs.{{f}}(loans, y)" for f in ("effects", "interactions", "best_subsets", "report")),
            *(f"bs.screen({{data}}, y)" for data in ("'t.csv'", "'t.parquet'", "loans.lazy()")),
            *("bs.read('t.parquet')", "described", "checked", "checked.table"),
            "bs.screen(loans, y, by='grade')",
            "bs.screen(loans, pl.col('age').rank() + pl.col('income').fill_null(0))",
        ]
        print([call for call in works if outcome(call)])
        print([call for call in may_be_refused if outcome(call) not in (0, 3)])
    """)
    assert printed == "[]\n[]\n"


@linux
def test_a_child_of_a_parent_that_ran_no_query_can_do_all(tmp_path):
    bs.datasets.loans(500).write_csv(tmp_path / "t.csv")
    assert "(13, " in run(f"""
        import multiprocessing, binsift as bs
        def job(path):
            return bs.describe(path).table.shape
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply_async(job, [{str(tmp_path / "t.csv")!r}]).get(30))
    """)


@linux
def test_the_extension_needs_no_static_thread_local_storage():
    # Other libraries may have used that up, and it would then fail to load.
    require(shutil.which("readelf"), "binutils are not installed")
    listing = subprocess.run(["readelf", "-d", bs._core.__file__], capture_output=True, text=True)
    assert "NEEDED" in listing.stdout
    assert "STATIC_TLS" not in listing.stdout


def test_an_extra_that_fails_to_import_shows_why(tmp_path, monkeypatch):
    (tmp_path / "sqlglot.py").write_text("import an_absent_dependency")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "sqlglot", raising=False)
    with pytest.raises(bs.MissingExtraError, match=r"installed but .*an_absent_dependency"):
        bs.Binner().fit(np.eye(4), [0, 1, 0, 1]).to_sql("t")
