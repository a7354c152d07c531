"""Turns a user's `bins=` or `target_bins=` for numbers into a plan for the core."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import polars as pl

from binsift import _core
from binsift.errors import OptionError, UnsupportedTypeError
from binsift.input import dtypes
from binsift.input.column import Column
from binsift.input.forms import Quantiles


def cutting_plan(column: Column, bins: int | Quantiles | Sequence[Any] | None) -> _core.Plan:
    """Return the plan that cuts numbers or times as `bins` asks, or searches if that is None."""
    domain = dtypes.domain(column.dtype)
    if bins is None:
        return _core.Plan.search(domain)
    if isinstance(bins, Quantiles):
        return _core.Plan.quantiles(domain, bins.count)
    if isinstance(bins, int):
        return _core.Plan.equal_width(domain, bins)
    # The outer bins are open already, so infinite edges add nothing.
    finite = [cut for cut in bins if not (isinstance(cut, float) and math.isinf(cut))]
    try:
        cuts = [dtypes.physical_value(cut, column.dtype) for cut in finite]
    except UnsupportedTypeError as error:
        raise UnsupportedTypeError(f"the cut {error}") from None
    compared = pl.Series(cuts, dtype=pl.Float32) if domain == "float32" else cuts
    if any(low >= high for low, high in pairwise(compared)):
        raise OptionError(
            f"the cuts for column {column.name!r} must increase, as values of type "
            f"{column.dtype}: {bins!r}"
        )
    return _core.Plan.cuts(domain, cuts)
