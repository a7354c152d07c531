"""One column's bins in their saved form. Reading checks every value, and raises ValueError."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, get_args

import polars as pl

from binsift.binning.bins import Bins
from binsift.binning.statistics import Statistics
from binsift.input import dtypes
from binsift.input.dates import DatePart, Unit
from binsift.mapping.bin_mapping import BinMapping
from binsift.targets.kinds import TargetKind

_TYPE_PARAMETERS = ("time_unit", "time_zone", "precision", "scale")


def require(condition: object, problem: str) -> None:
    """Raise a ValueError that names the `problem`, unless `condition` holds."""
    if not condition:
        raise ValueError(problem)


def typed(value: Any, *types: type | None) -> Any:
    """Return `value`, which must be of exactly one of the `types`. Among them, None allows None."""
    require((None if value is None else type(value)) in types, f"{value!r:.40} is out of place")
    return value


def typed_items(values: Any, *types: type | None) -> tuple[Any, ...]:
    """Return the items of the list `values`, which must each be of one of the `types`."""
    return tuple(typed(value, *types) for value in typed(values, list))


def encode(bins: Bins) -> dict[str, Any]:
    """Return `bins` in types that JSON holds exactly: numbers among cuts and levels become text."""
    mapping, statistics, dtype = bins.mapping, bins.statistics, bins.mapping.dtype
    parameters = {name: getattr(dtype, name) for name in _TYPE_PARAMETERS if hasattr(dtype, name)}

    def texts(values: Any) -> Any:
        if isinstance(values, tuple):
            return list(map(texts, values))
        return values if values is None or isinstance(values, str) else repr(values)

    return {
        "feature": bins.feature,
        "type": {"name": type(dtype).__name__, **parameters},
        # Only for people to read: labels are made anew from the values.
        "labels": bins.labels,
        "size": mapping.size,
        "cuts": texts(mapping.cuts),
        "groups": texts(mapping.groups),
        "other": mapping.other,
        "pooled": texts(mapping.pooled),
        "special": texts(mapping.special),
        "missing_in": mapping.missing_in,
        "part": mapping.date_part and mapping.date_part._asdict(),
        "names": mapping.names,
        "trend": bins.trend,
        "note": bins.note,
        "counts": statistics.counts,
        "shares": statistics.shares,
        "classes": statistics.kind.classes,
        "means": statistics.means,
        "overall": statistics.overall,
        "woe": statistics.woe,
        "iv": statistics.iv,
        "deviations": statistics.deviations,
        "shrunk_means": statistics.shrunk_means,
        "shrunk_woe": statistics.shrunk_woe,
    }


def decode(column: Mapping[str, Any], kind: TargetKind) -> Bins:
    """Return the bins that `encode` turned into `column`, for a target of this `kind`."""
    feature, mapping = typed(column["feature"], str), _decode_mapping(column)
    statistics = _decode_statistics(column, kind)
    trend, note = (typed(column[name], str, None) for name in ("trend", "note"))
    bins = Bins(feature, mapping, statistics, trend, note)
    is_valid = _is_consistent(mapping) and len(bins) in (mapping.missing, mapping.missing + 1)
    require(is_valid and _is_complete(statistics), f"the bins of {feature!r} do not add up")
    # This shows whether each value is one of the column's type.
    _ = bins.labels, mapping.listed_as(mapping.dtype)
    return bins


def _decode_mapping(column: Mapping[str, Any]) -> BinMapping:
    parameters = dict(column["type"])
    dtype_class = getattr(pl, parameters.pop("name"))
    require(issubclass(dtype_class, pl.DataType), "a column has no valid type")
    dtype = dtype_class(**parameters)
    require(dtypes.is_supported(dtype), "a column has no valid type")
    # Version 1 had no parts of dates.
    part = column.get("part") and DatePart(**column["part"])
    if part:
        typed(part.source, str)
        require(part.unit in get_args(Unit.__value__), "a date has no such part")
        # This shows whether the time zone exists.
        part.of(pl.Series([0]).cast(pl.Datetime("ms", typed(part.zone, str, None))))

    def value(text: str) -> Any:
        if dtypes.is_text(dtype):
            return text
        number = int(text) if text.lstrip("-").isdecimal() else float(text)
        require(isinstance(number, float) or abs(number) < 2**128, f"{text:.40} is too large")
        require(not math.isnan(number), "a cut or a level is NaN")
        return number

    def values(texts: Any) -> Any:
        return None if texts is None else tuple(map(value, typed_items(texts, str)))

    def groups(lists: Any) -> Any:
        return tuple(map(values, typed_items(lists, list)))

    return BinMapping(
        dtype,
        size=typed(column["size"], int),
        cuts=values(column["cuts"]),
        groups=None if column["groups"] is None else groups(column["groups"]),
        other=typed(column["other"], int, None),
        pooled=values(column["pooled"]),
        special=groups(column["special"]),
        missing_in=typed(column["missing_in"], int, None),
        date_part=part or None,
        names=tuple((int(number), typed(name, str)) for number, name in column["names"]),
    )


def _decode_statistics(column: Mapping[str, Any], kind: TargetKind) -> Statistics:
    def floats(numbers: Any, *or_none: None) -> Any:
        checked = typed_items(numbers, float, int, *or_none)
        figures = tuple(None if number is None else float(number) for number in checked)
        require(all(math.isfinite(figure or 0) for figure in figures), "a figure is not finite")
        return figures

    def by_class(lists: Any) -> Any:
        return tuple(floats(numbers, None) for numbers in lists)

    counts = tuple(map(int, typed_items(column["counts"], int, float)))
    require(all(0 <= count < 2**63 for count in counts), "a count is out of range")
    classes = typed_items(column["classes"], str)
    require(classes == kind.classes, "the columns have different targets")
    return Statistics(
        counts=counts,
        kind=kind,
        overall=floats(column["overall"]),
        **{name: floats(column[name], None) for name in ("shares", "iv", "deviations")},
        **{name: by_class(column[name]) for name in ("means", "woe")},
        # Versions 1 and 2 shrank nothing.
        **{name: by_class(column.get(name, ())) for name in ("shrunk_means", "shrunk_woe")},
    )


def _is_consistent(mapping: BinMapping) -> bool:
    """Return whether a mapping has either increasing cuts or groups, and its numbers fit those."""
    if mapping.groups is not None:
        is_valid = mapping.cuts is None and mapping.size == len(mapping.groups)
    elif mapping.cuts is None or dtypes.is_text(mapping.dtype):
        return False
    else:
        # Without cuts there is one bin of values, or none.
        sizes = [len(mapping.cuts) + 1] if mapping.cuts else [0, 1]
        is_valid = mapping.size in sizes and all(low < high for low, high in pairwise(mapping.cuts))
    numbers = (mapping.other, mapping.missing_in)
    return is_valid and all(number is None or number in range(mapping.size) for number in numbers)


def _is_complete(statistics: Statistics) -> bool:
    """Return whether `statistics` have each figure of their table for every bin and class."""
    kind, means, woe = statistics.kind, statistics.means, statistics.woe
    n_means, n_bins = len(kind.mean_columns()), len(statistics.counts)
    n_shrunk = len(statistics.shrunk_means), len(statistics.shrunk_woe)
    return (
        len(means) == n_means
        and len(woe) == (n_means if kind.has_classes else 0)
        and (not n_means or len(statistics.overall) == n_means)
        and len(statistics.iv) in (0, n_bins)
        and n_shrunk in ((0, 0), (n_means, len(woe)))
        and all(len(values) == n_bins for values in (*means, *woe, *statistics.shrunk_woe))
        and all(len(column) == n_bins for column in statistics.columns())
    )
