"""Applies rules to columns in memory."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift import _core
from binsift.engine.rule import Rule
from binsift.errors import UnsupportedTypeError
from binsift.input.column import Column
from binsift.input.table import Table


class Reader(NamedTuple):
    """A column, and a rule in the form that suits its type."""

    column: Column
    rule: Rule
    values: _core.Column
    compiled: _core.Rule


class Strays(NamedTuple):
    """How many of a column's values are missing, and how many have no bin."""

    missing: int
    unseen: int


def reader(table: Table, feature: str, rule: Rule) -> Reader:
    """Prepare a column of `table` for `assign`."""
    try:
        column = table.levels(feature) if rule.groups else table.column(feature)
        column = Column.of(feature, column.series)
        values = column.export()
    except UnsupportedTypeError as error:
        raise UnsupportedTypeError(f"cannot bin column {feature!r}: {error}") from None
    try:
        dtype = rule.reads(feature, column.dtype)
    except UnsupportedTypeError:
        # Without a single value, a column has whatever type its library guesses.
        if not rule.is_empty and column.present().any():
            raise
        return Reader(column, rule, values, _core.Rule(column.domain, None, []))
    if dtype != column.dtype:
        column = Column.of(feature, column.series.cast(pl.Float64).cast(dtype))
        values = column.export()
    listed = rule.listed_as(dtype)
    first = rule.size if rule.is_cut else 0
    pairs = zip(column.codes(list(listed)), listed.values(), strict=True)
    codes = [(code, number - first) for code, number in pairs if code is not None]
    cuts = rule.cuts_as(dtype) if rule.is_cut else None
    return Reader(column, rule, values, _core.Rule(column.domain, cuts, codes))


def assign(jobs: Sequence[tuple[Reader, NDArray[Any], NDArray[Any]]], threads: int) -> list[Strays]:
    """For each reader, fill the second array with the item of the first for each row's bin."""
    if not all(len(out) for *_, out in jobs):
        # Empty arrays share an address, so the core could not tell them apart.
        return [Strays(0, 0)] * len(jobs)
    calls = []
    for (_, rule, values, compiled), by_bin, out in jobs:
        items = by_bin[[*range(rule.missing), rule.of_missing, rule.of_unlisted]]
        calls.append((values, compiled, items, out))
    return [
        Strays(missing, unlisted if job[0].rule.of_unlisted == job[0].rule.unseen else 0)
        for job, (missing, unlisted) in zip(jobs, _core.assign(calls, threads), strict=True)
    ]


def numbers(source: Reader, threads: int) -> tuple[NDArray[np.uint32], Strays]:
    """The number of each row's bin."""
    out = np.empty(len(source.column.series), np.uint32)
    (strays,) = assign([(source, np.arange(source.rule.unseen + 1, dtype=np.uint32), out)], threads)
    return out, strays
