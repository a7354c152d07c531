"""Groups in a Polars query, files larger than memory, and what Dask sends."""

import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

import dask.dataframe as dd
import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

import binsift as bs
import tables
from binsift.backends.dask import tree
from timing import Row, fastbinning_fit, ms, seconds

MILLION = 1_000_000


def _peer(frame: pl.DataFrame) -> object:
    return [fastbinning_fit(group)() for group in frame.partition_by("g", include_key=False)]


def groups() -> Iterator[Row]:
    """group_by().agg(expr.score), against a loop of fastbinning over partition_by"""
    for count, rows in ((1000, 1000), (10, MILLION)):
        plain = tables.plain(count * rows, 1).with_columns(g=np.arange(count * rows) // rows)
        orders = {
            "sorted by Polars": plain.sort("g"),
            "together": plain,
            "shuffled": plain.sample(fraction=1, shuffle=True, seed=0),
        }
        for order, frame in orders.items():
            ours, lists = seconds(
                partial(frame.group_by("g").agg, bs.expr.score("x0", "y")),
                partial(frame.group_by("g").agg, "x0", "y"),
            )
            (theirs,) = seconds(partial(_peer, frame), rounds=3)
            yield {
                "groups x rows": f"{count:,} x {rows:,}",
                "rows of a group": order,
                "binsift": ms(ours),
                "of which Polars' grouping": ms(lists),
                "fastbinning": ms(theirs),
                "speed-up": f"{theirs / ours:.1f}x",
            }


def _write(path: Path, millions: int, *, identifier: bool = False) -> None:
    def part(number: int) -> pl.DataFrame:
        # Another length gives another seed.
        rows = tables.plain(MILLION + number, 1 if identifier else 10).head(MILLION)
        if identifier:
            return rows.with_columns(
                x0=pl.format("customer {}", pl.int_range(MILLION) + number * MILLION)
            )
        return rows.with_columns(step=pl.col("x0") > 0.4321987)

    source = register_io_source(lambda *_: map(part, range(millions)), schema=part(0).schema)
    if path.suffix == ".csv":
        source.sink_csv(path)
    else:
        source.sink_parquet(path, compression="zstd")


def _measure(path: Path, *jobs: str) -> list[tuple[float, float]]:
    """The median seconds and peak bytes of each job, each time in a fresh process, taking turns."""
    script = Path(__file__).with_name("streamed.py")

    def run(job: str) -> list[float]:
        return list(
            map(float, subprocess.check_output([sys.executable, script, path, job]).split())
        )

    run("sum")  # Brings the file into the page cache.
    rounds = [[run(job) for job in jobs] for _ in range(3)]
    return [
        (median(time for time, _ in own), median(peak for _, peak in own))
        for own in zip(*rounds, strict=True)
    ]


def files() -> Iterator[Row]:
    """Files, against Polars' scan and sum of the same columns (Linux; 8 GB of disk)"""
    cases = [
        ("10 Float64", "parquet", (10, 100), ("path", "query", "threshold")),
        ("1 identifier", "parquet", (10, 100), ("path",)),
        ("10 Float64", "csv", (10,), ("path",)),
    ]
    for columns, suffix, sizes, jobs in cases if sys.platform == "linux" else ():
        for millions in sizes:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, f"table.{suffix}")
                _write(path, millions, identifier=columns == "1 identifier")
                (base, _), *measured = _measure(path, "sum", *jobs)
            for job, (time, peak) in zip(jobs, measured, strict=True):
                yield {
                    "table": f"{millions * MILLION:,} x {columns}, {suffix}",
                    "case": job,
                    "binsift": f"{time:.2f} s",
                    "Polars": f"{base:.2f} s",
                    "ratio": f"{time / base:.2f}x",
                    "peak memory": f"{peak / 1e6:.0f} MB",
                }


def dask() -> Iterator[Row]:
    """The bytes that one partition with one column sends in each pass"""
    for rows in (100_000, 10 * MILLION):
        plain, row = tables.plain(rows, 1), pl.int_range(rows)
        cases = {
            "Float64": plain,
            "Float64, continuous target": tables.plain(rows, 1, continuous=True),
            "Float64, a sharp threshold": plain.with_columns(y=pl.col("x0") > 0.4321987),
            "text, 50 levels": plain.with_columns(x0=pl.format("level {}", row % 50)),
            "text, identifier": plain.with_columns(x0=pl.format("customer {}", row)),
        }
        for name, frame in cases.items():
            data = dd.from_pandas(frame.to_pandas(), npartitions=1)
            with patch.object(tree, "pickle", wraps=pickle) as watched:
                bs.screen(data, "y")
            sizes = (f"{len(call.args[0]) / 1000:,.1f} kB" for call in watched.loads.call_args_list)
            yield {"rows": f"{rows:,}", "column": name, "each pass": ", ".join(sizes)}
