"""The text of cuts and levels, and the labels of bins. No other module prints them."""

import json
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from binsift.input import dtypes

MISSING = "(missing)"
OTHER = "(other)"
UNSEEN = "(unseen)"
# A group's label lists at most this many of its levels.
_MAX_LISTED = 5


def texts(values: Sequence[Any], dtype: pl.DataType) -> list[str]:
    """Return physical `values` of `dtype` as text, each printed exactly."""
    if dtypes.is_text(dtype):
        return list(values)
    if dtype.is_float() or dtype.is_integer():
        is_float32 = dtypes.domain(dtype) == "float32"
        return [_number_text(value, is_float32=is_float32) for value in values]
    if dtypes.is_beyond_calendar(values, dtype):
        return list(map(str, dtypes.python_values(values, dtype)))
    series = dtypes.typed(values, dtype)
    if isinstance(dtype, pl.Duration):
        return series.dt.to_string("polars").to_list()
    if isinstance(dtype, pl.Datetime | pl.Time):
        day = "%Y-%m-%d " if isinstance(dtype, pl.Datetime) else ""
        zone = "%:z" if getattr(dtype, "time_zone", None) else ""
        return series.dt.to_string(f"{day}%H:%M:%S%.f{zone}").to_list()
    return series.cast(pl.String).to_list()


def printable(series: pl.Series) -> pl.Series:
    """Return `series`, but as text if it has a time that Python, and so Polars, cannot show."""
    if not series.dtype.is_temporal():
        return series
    ticks = dtypes.physical(series.alias(""))
    present = ticks.drop_nulls().to_list()
    if not dtypes.is_beyond_calendar(present, series.dtype, margin=0):
        return series
    text_of = dict(zip(present, texts(present, series.dtype), strict=True))
    return ticks.replace_strict(text_of).alias(series.name)


def _number_text(value: float, *, is_float32: bool) -> str:
    if is_float32 and abs(value) <= float(np.finfo(np.float32).max):
        value = float(str(np.float32(value)))
    return repr(value).removesuffix(".0")


def intervals(cuts: Sequence[float], dtype: pl.DataType) -> list[str]:
    """Return the label of each bin that `cuts` make, such as "(1, 2]"."""
    edges = ["-inf", *texts(cuts, dtype), "inf"]
    # A cut at minus infinity sets that value apart.
    if edges[1] == "-inf":
        return ["[-inf, -inf]", *intervals(cuts[1:], dtype)]
    return [f"({low}, {high}{')' if high == 'inf' else ']'}" for low, high in pairwise(edges)]


def ranked(intervals: Sequence[str]) -> list[str]:
    """Return the labels of quantile bins, each after its rank: "Q1/4 (-inf, 2]"."""
    return [f"Q{rank}/{len(intervals)} {label}" for rank, label in enumerate(intervals, 1)]


def bins(
    intervals: Sequence[str],
    groups: Sequence[Sequence[Any]],
    dtype: pl.DataType,
    names: Mapping[int, str],
    other: int | None,
    missing: int | None,
) -> list[str]:
    """Return the label of each bin: `intervals`, and then `groups` of levels or codes.

    A bin whose number is in `names` goes by that name. Bin `other` also holds the pooled levels,
    and bin `missing` the missing values. A label that would repeat another, or pass for a reserved
    one such as "(missing)", is put in quotes.
    """
    taken = {MISSING, OTHER, UNSEEN, ""}
    listed = iter(texts([level for group in groups for level in group[:_MAX_LISTED]], dtype))
    members = [[interval] for interval in intervals]
    for group in groups:
        members.append([next(listed) for _ in group[:_MAX_LISTED]])
        if len(group) > _MAX_LISTED:
            members[-1].append(f"+{len(group) - _MAX_LISTED:,} more")
    result = []
    for number, member_texts in enumerate(members):
        parts = [names[number]] if number in names else member_texts
        parts = [_quoted(part) if part in (MISSING, OTHER, UNSEEN) else part for part in parts]
        parts += [text for text, at in ((OTHER, other), (MISSING, missing)) if at == number]
        label = ", ".join(parts)
        while member_texts and label in taken:
            label = _quoted(label)
        taken.add(label)
        result.append(label)
    return result


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
