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


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)


def one_of(value: Any, *kinds: type | None) -> Any:
    """`value`, which must be of one of these types."""
    require((None if value is None else type(value)) in kinds, f"{value!r:.40} is out of place")
    return value


def each_of(values: Any, *kinds: type | None) -> tuple[Any, ...]:
    """The items of a list, which must each be of one of these types."""
    return tuple(one_of(value, *kinds) for value in one_of(values, list))


def encode(bins: Bins) -> dict[str, Any]:
    """In types that JSON holds exactly."""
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
    """The inverse of `encode`."""
    texts = (one_of(column[name], str, None) for name in ("trend", "note"))
    bins = Bins(one_of(column["feature"], str), _mapping(column), _statistics(column, kind), *texts)
    fits = _is_whole(bins.mapping) and len(bins) in (bins.mapping.missing, bins.mapping.missing + 1)
    require(fits and _is_even(bins.statistics), f"the bins of {bins.feature!r} do not add up")
    # This shows whether each value is one of the column's type.
    _ = bins.labels, bins.mapping.listed_as(bins.mapping.dtype)
    return bins


def _mapping(column: Mapping[str, Any]) -> BinMapping:
    parameters = dict(column["type"])
    kind = getattr(pl, parameters.pop("name"))
    require(issubclass(kind, pl.DataType), "a column has no valid type")
    dtype = kind(**parameters)
    require(dtypes.is_supported(dtype), "a column has no valid type")
    # Version 1 had no parts of dates.
    part = column.get("part") and DatePart(**column["part"])
    if part:
        one_of(part.source, str)
        require(part.unit in get_args(Unit.__value__), "a date has no such part")
        part.of(pl.Series([0]).cast(pl.Datetime("ms", one_of(part.zone, str, None))))

    def value(text: str) -> Any:
        if dtypes.is_text(dtype):
            return text
        number = int(text) if text.lstrip("-").isdecimal() else float(text)
        require(isinstance(number, float) or abs(number) < 2**128, f"{text:.40} is too large")
        require(not math.isnan(number), "a cut or a level is NaN")
        return number

    def values(texts: Any) -> Any:
        return None if texts is None else tuple(map(value, each_of(texts, str)))

    def groups(lists: Any) -> Any:
        return tuple(map(values, each_of(lists, list)))

    return BinMapping(
        dtype,
        size=one_of(column["size"], int),
        cuts=values(column["cuts"]),
        groups=None if column["groups"] is None else groups(column["groups"]),
        other=one_of(column["other"], int, None),
        pooled=values(column["pooled"]),
        special=groups(column["special"]),
        missing_in=one_of(column["missing_in"], int, None),
        date_part=part or None,
        names=tuple((int(number), one_of(name, str)) for number, name in column["names"]),
    )


def _statistics(column: Mapping[str, Any], kind: TargetKind) -> Statistics:
    def floats(numbers: Any, *more: None) -> Any:
        own = tuple(n if n is None else float(n) for n in each_of(numbers, float, int, *more))
        require(all(math.isfinite(n or 0) for n in own), "a figure is not finite")
        return own

    counts = tuple(map(int, each_of(column["counts"], int, float)))
    require(all(0 <= count < 2**63 for count in counts), "a count is out of range")
    require(each_of(column["classes"], str) == kind.classes, "the columns have different targets")
    return Statistics(
        counts=counts,
        kind=kind,
        overall=floats(column["overall"]),
        **{name: floats(column[name], None) for name in ("shares", "iv", "deviations")},
        **{name: tuple(floats(own, None) for own in column[name]) for name in ("means", "woe")},
        # Versions 1 and 2 shrank nothing.
        **{
            name: tuple(floats(own, None) for own in column.get(name, ()))
            for name in ("shrunk_means", "shrunk_woe")
        },
    )


def _is_whole(mapping: BinMapping) -> bool:
    cuts = mapping.cuts or ()
    size = (
        len(mapping.groups)
        if mapping.groups is not None
        else len(cuts) + bool(mapping.size or cuts)
    )
    return (
        (mapping.cuts is None) != (mapping.groups is None)
        and not (mapping.cuts is not None and dtypes.is_text(mapping.dtype))
        and size == mapping.size
        and all(low < high for low, high in pairwise(cuts))
        and all(
            number is None or number in range(size)
            for number in (mapping.other, mapping.missing_in)
        )
    )


def _is_even(known: Statistics) -> bool:
    """Whether it has each figure of its table for every bin and every class."""
    outputs, size = len(known.kind.mean_columns()), len(known.counts)
    return (
        len(known.means) == outputs
        and len(known.woe) == outputs * known.kind.has_classes
        and (not outputs or len(known.overall) == outputs)
        and len(known.iv) in (0, size)
        and (len(known.shrunk_means), len(known.shrunk_woe)) in ((0, 0), (outputs, len(known.woe)))
        and all(len(own) == size for own in (*known.means, *known.woe, *known.shrunk_woe))
        and all(len(own) == size for own in known.columns())
    )
