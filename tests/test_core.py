"""The extension in a process: Python threads, Ctrl-C, and loading beside other libraries."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from polars.testing import assert_frame_equal

import binsift as bs
from tests.helpers import linux_only, posix_only, require, run_script


@pytest.mark.slow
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


@pytest.mark.slow
@posix_only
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
    assert "stopped in the core" in run_script(f"""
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


@linux_only
def test_the_extension_needs_no_static_thread_local_storage():
    # Other libraries may have used that up, and it would then fail to load.
    require(shutil.which("readelf"), "binutils are not installed")
    listing = subprocess.run(["readelf", "-d", bs._core.__file__], capture_output=True, text=True)
    assert "NEEDED" in listing.stdout
    assert "STATIC_TLS" not in listing.stdout
