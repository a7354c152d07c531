"""Each analysis through each kind of input."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import dask.dataframe as dd
import polars as pl

import binsift as bs
import tables
from timing import Row, ms, seconds


def transformed(binner: bs.Binner, data: Any) -> object:
    rows = binner.transform(data)
    return (
        rows.compute()
        if isinstance(rows, dd.DataFrame)
        else rows.collect()
        if isinstance(rows, pl.LazyFrame)
        else rows
    )


def doors() -> Iterator[Row]:
    """Numbers and levels: the time on a Polars frame, and that of other inputs as a multiple"""
    for height, width in ((1000, 20), (100_000, 20), (1000, 5000)):
        frame = tables.mixed(height, width)
        binner = bs.Binner().fit(frame, "y")
        calls: dict[str, Callable[[Any], object]] = {
            "screen": lambda data: bs.screen(data, "y").ranking,
            "transform": partial(transformed, binner),
            "validate": lambda data: bs.validate(data, data, "y").summary,
            "describe": lambda data: bs.describe(data).table,
        }
        with tempfile.TemporaryDirectory() as folder:
            frame.write_parquet(parquet := Path(folder, "t.parquet"))
            frame.write_csv(csv := Path(folder, "t.csv"))
            held, text = frame.to_pandas(), frame.select(pl.selectors.string()).columns
            inputs = {
                "lazy": frame.lazy(),
                "pandas": held,
                "objects": held.astype(dict.fromkeys(text, object)),
                "PyArrow": frame.to_arrow(),
                "Parquet": parquet,
                "CSV": csv,
                "Dask": dd.from_pandas(held, npartitions=2).persist(),
            }
            for name, call in calls.items():
                own = (partial(call, data) for data in (frame, *inputs.values()))
                base, *others = seconds(*own, rounds=1 if width > 1000 else 3)
                ratios = {
                    kind: f"{each / base:.1f}x" for kind, each in zip(inputs, others, strict=True)
                }
                yield {
                    "table": f"{height:,} x {width + 1:,}",
                    "call": name,
                    "Polars": ms(base),
                    **ratios,
                }
