"""Memory: numbers are not copied, nothing leaks, and limits hold before it runs out."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import binsift as bs
from binsift.input.foreign import from_arrow, from_pandas
from tests.helpers import linux_only, run_script

# In kB. getrusage would start from the parent's.
PEAK = "int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"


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


@pytest.mark.memory
@linux_only
def test_memory_stays_flat_over_10_000_calls():
    growth = run_script(f"""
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


@pytest.mark.memory
@linux_only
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
    assert expected in run_script(f"""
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
