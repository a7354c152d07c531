"""Turns options into what the core is to do with each column."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import polars as pl

from binsift.errors import OptionError, UnsupportedTypeError
from binsift.input import dtypes
from binsift.input.column import Column
from binsift.input.options import Criterion, Options, Quantiles

if TYPE_CHECKING:
    from binsift._core import _Plan, _Settings, _Task


def plan(column: Column, bins: int | Quantiles | Sequence[Any] | None) -> _Plan:
    """`bins` applies to numbers and times; levels have no cuts."""
    if column.kind != "number":
        return (column.kind, column.domain, None)
    if bins is None:
        return ("search", column.domain, None)
    if isinstance(bins, Quantiles):
        return ("quantiles", column.domain, bins.count)
    if isinstance(bins, int):
        return ("equal_width", column.domain, bins)
    return ("cuts", column.domain, _physical_cuts(column, bins))


def _physical_cuts(column: Column, given: Sequence[Any]) -> list[float]:
    # The outer bins are open already, so infinite edges add nothing.
    finite = [cut for cut in given if not (isinstance(cut, float) and math.isinf(cut))]
    try:
        cuts = [dtypes.physical_value(cut, column.dtype) for cut in finite]
    except UnsupportedTypeError as error:
        raise UnsupportedTypeError(f"the cut {error}") from None
    compared = pl.Series(cuts, dtype=pl.Float32) if column.domain == "float32" else cuts
    if any(low >= high for low, high in pairwise(compared)):
        raise OptionError(
            f"the cuts for column {column.name!r} must increase, as values of type "
            f"{column.dtype}: {given!r}"
        )
    return cuts


def criterion(options: Options, task: _Task) -> Criterion:
    """The criterion asked for, or else the default for the kind of target."""
    return options.criterion or ("aic" if task[0] == "classes" else "bic")


def settings(options: Options, task: _Task, *, weighted: bool) -> _Settings:
    """The options that the core needs."""
    return {
        "task": task,
        "weighted": weighted,
        "criterion": criterion(options, task),
        "search_cost": bool(options.search_cost),
        "max_bins": options.max_bins,
        "min_bin_size": options.min_bin_size,
        "max_candidates": options.max_candidates,
        "group_levels": bool(options.group_levels),
    }
