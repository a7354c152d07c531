"""Turns options into what the core is to do with each column."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from binsift.errors import OptionError, UnsupportedTypeError
from binsift.input import dtypes
from binsift.input.column import Column
from binsift.input.forms import Quantiles
from binsift.input.options import Criterion, Options

if TYPE_CHECKING:
    from binsift._core import _Plan, _Settings, _Task

MIN_BIN_SIZE = 5
# Rows are only counted.
COUNT: _Task = ("classes", 1, 0)
UNSCALED: _Task = ("continuous", 0.0, 1.0)
# The search takes time in the strata times the square of the candidates. By default, about this.
_STRATIFIED_EFFORT = 2**20


class Reading(NamedTuple):
    """What the core is to expect of a batch, besides its target."""

    weighted: bool = False
    # With units, how many rows are worth one independent row.
    repeats: float | None = None
    strata: int = 0
    # If the units were inferred, how much of their dependence applies to the column at hand.
    unit_share: float | None = None
    # The limits that the score clips a heavy-tailed target to.
    clip: Sequence[float] | None = None
    # Whether to allow for overdispersion between a column's neighbouring values.
    find_dispersion: bool = False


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


def settings(
    options: Options,
    task: _Task,
    reading: Reading | None = None,
    *,
    validate: bool = False,
) -> _Settings:
    """The options that the core needs."""
    monotonic = None if options.monotonic == "none" else options.monotonic
    if options.both_classes or options.criterion == "iv" or options.min_events:
        asked = "criterion='iv'" if options.criterion == "iv" else "min_events="
        _require_two_classes("preset='scorecard'" if options.both_classes else asked, task)
    if monotonic or options.min_rate_gap:
        require_order("monotonic=" if monotonic else "min_rate_gap=", task)
    if options.pvalue_limit:
        require_order("max_pvalue=", task)
    weighted, repeats, strata, unit_share, clip, find_dispersion = reading or Reading()
    candidates = 1024 if options.criterion == "iv" else 256
    if strata:
        candidates = min(candidates, math.isqrt(_STRATIFIED_EFFORT // strata))
    return {
        "task": task,
        "weighted": weighted or repeats is not None,
        "repeats": repeats,
        "unit_share": unit_share,
        "clip": clip,
        "find_dispersion": find_dispersion,
        "find_sentinels": options.find_sentinels,
        "max_pvalue": options.pvalue_limit,
        "spares_flags": options.max_pvalue is None,
        "strata": strata,
        "even": options.even,
        "criterion": criterion(options, task),
        "search_cost": "auto"
        if options.search_cost == "auto"
        else "on"
        if options.search_cost
        else "off",
        "monotonic": monotonic,
        "min_bins": options.min_bins or 1,
        "max_bins": options.max_bins,
        "min_bin_size": options.min_bin_size or MIN_BIN_SIZE,
        "max_bin_size": options.max_bin_size,
        "min_events": options.min_events or 0,
        "both_classes": options.both_classes,
        "min_rate_gap": float(options.min_rate_gap or 0),
        "max_candidates": options.max_candidates or candidates,
        "group_levels": bool(options.group_levels),
        "validate": validate,
        "special": (),
        "merge_missing": options.missing == "merge",
        "frequency": options.by_frequency,
    }


def _described(task: _Task) -> str:
    return "is continuous" if task[0] == "continuous" else f"has {task[1]} classes"


def _require_two_classes(option: str, task: _Task) -> None:
    if task[:2] != ("classes", 2):
        raise OptionError(
            f"{option} needs a target of two classes, but this one {_described(task)}"
        )


def require_order(option: str, task: _Task) -> None:
    """Refuse an `option` that compares the bins' targets, if those are not single numbers."""
    if task[0] == "classes" and task[1] != 2:
        raise OptionError(
            f"{option} needs an event rate or a mean, but the target {_described(task)}; if those "
            "are numbers, pass task='regression'"
        )
