"""The saved form of a model: JSON with a format version. docs/production.md describes it."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, get_args

import polars as pl

from binsift._core import __version__
from binsift.engine.rule import Rule
from binsift.errors import SavedFileError
from binsift.input import dtypes
from binsift.input.dates import DatePart, Unit
from binsift.production import plain
from binsift.production.model import Model
from binsift.results.bins import Bins
from binsift.results.statistics import Statistics

FORMAT = "binsift"
VERSION = 2

_TYPE_PARAMETERS = ("time_unit", "time_zone", "precision", "scale")


def dumps(kind: str, model: Model, details: Mapping[str, Any]) -> str:
    """A model, with the name and the details of the object that holds it."""
    content = {
        "kind": kind,
        "options": {name: plain.encode(value) for name, value in details.items()},
        "task": model.task,
        "classes": model.classes,
        "event": plain.encode(model.event),
        "weighted": model.weighted,
        "n_effective": model.n_effective,
        "n_dropped": model.n_dropped,
        "inputs": model.inputs,
        "named": model.named,
        "selected": model.selected,
        "skipped": list(model.skipped.items()),
        "columns": list(map(_column, model.bins.values())),
    }
    head = {"format": FORMAT, "version": VERSION, "written_by": __version__}
    return json.dumps(head | {"sha256": _digest(content)} | content, indent=1, allow_nan=False)


def loads(text: str | bytes) -> tuple[str, Model, dict[str, Any]]:
    """The inverse of `dumps`."""
    with damage():
        content = json.loads(text)
    if not (isinstance(content, dict) and content.pop("format", None) == FORMAT):
        raise SavedFileError("this JSON does not hold bins that binsift saved")
    with damage():
        version, writer = content.pop("version"), content.pop("written_by", "?")
        if version > VERSION:
            raise SavedFileError(
                f"these bins were saved in format version {version}, which is newer than the "
                f"version {VERSION} that binsift {__version__} reads; upgrade to binsift {writer}"
            )
        _require(version in range(1, VERSION + 1), "it has no valid format version")
        _require(content.pop("sha256") == _digest(content), "its checksum does not match")
        bins = {column["feature"]: _bins(column) for column in content["columns"]}
        model = Model(
            bins=bins,
            selected=tuple(content["selected"]),
            skipped=dict(content["skipped"]),
            inputs=tuple(content["inputs"]),
            named=content["named"],
            task=content["task"],
            classes=tuple(content["classes"]),
            event=plain.decode(content["event"]),
            weighted=content["weighted"],
            n_effective=content["n_effective"],
            n_dropped=content["n_dropped"],
        )
        _require(set(model.selected) <= set(bins) != set(), "a column has no bins")
        return content["kind"], model, {k: plain.decode(v) for k, v in content["options"].items()}


@contextmanager
def damage() -> Iterator[None]:
    """Report whatever is wrong with a file's content as damage to it."""
    try:
        yield
    except SavedFileError:
        raise
    except (
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        cause = f"{error} is absent" if type(error) is KeyError else error
        raise SavedFileError(f"the saved bins are damaged: {cause}") from error


@dataclass(frozen=True)
class Lasting:
    """A model that pickles as its saved form, which later releases can read."""

    model: Model

    def __reduce__(self) -> tuple[Any, ...]:
        return unpickle, (dumps("Model", self.model, {}),)


def unpickle(text: str) -> Lasting:
    """Pickles name this function, so it must stay where it is."""
    return Lasting(loads(text)[1])


def _digest(content: Mapping[str, Any]) -> str:
    """The same however a tool has laid the JSON out, or written its numbers."""
    numbers = json.loads(
        json.dumps(content), parse_int=float, parse_float=lambda text: float(text) + 0.0
    )
    return hashlib.sha256(json.dumps(numbers, sort_keys=True).encode()).hexdigest()


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)


def _column(bins: Bins) -> dict[str, Any]:
    rule, statistics, dtype = bins._rule, bins._statistics, bins._rule.dtype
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
        "size": rule.size,
        "cuts": texts(rule.cuts),
        "groups": texts(rule.groups),
        "other": rule.other,
        "pooled": texts(rule.pooled),
        "special": texts(rule.special),
        "missing_in": rule.missing_in,
        "part": rule.part and rule.part._asdict(),
        "names": bins._names,
        "trend": bins.trend,
        "note": bins.note,
        "counts": statistics.counts,
        "shares": statistics.shares,
        "classes": statistics.classes,
        "means": statistics.means,
        "overall": statistics.overall,
        "woe": statistics.woe,
        "iv": statistics.iv,
        "deviations": statistics.deviations,
    }


def _bins(column: Mapping[str, Any]) -> Bins:
    parameters = dict(column["type"])
    kind = getattr(pl, parameters.pop("name"))
    _require(issubclass(kind, pl.DataType), "a column has no valid type")
    dtype = kind(**parameters)

    def values(texts: Any) -> Any:
        if isinstance(texts, list):
            return tuple(map(values, texts))
        if texts is None or dtypes.is_text(dtype):
            return texts
        return int(texts) if texts.lstrip("-").isdigit() else float(texts)

    def floats(numbers: Any) -> Any:
        if isinstance(numbers, list):
            return tuple(map(floats, numbers))
        return None if numbers is None else float(numbers)

    rule = Rule(
        dtype,
        size=column["size"],
        other=column["other"],
        missing_in=column["missing_in"],
        # Version 1 had no parts of dates.
        part=DatePart(**column["part"]) if column.get("part") else None,
        **{name: values(column[name]) for name in ("cuts", "groups", "pooled", "special")},
    )
    figures = ("shares", "means", "overall", "woe", "iv", "deviations")
    statistics = Statistics(
        counts=tuple(map(int, column["counts"])),
        classes=tuple(column["classes"]),
        **{name: floats(column[name]) for name in figures},
    )
    names = tuple((int(number), name) for number, name in column["names"])
    bins = Bins(column["feature"], rule, names, statistics, column["trend"], column["note"])
    _check(bins)
    return bins


def _check(bins: Bins) -> None:
    rule, statistics = bins._rule, bins._statistics
    cuts = rule.cuts or ()
    size = (
        len(rule.groups) if rule.groups is not None else len(cuts) + 1 if rule.size or cuts else 0
    )
    lists = (statistics.shares, *statistics.means, *statistics.woe)
    _require(
        dtypes.is_supported(rule.dtype)
        and (rule.cuts is None) != (rule.groups is None)
        and size == rule.size
        and (rule.part is None or rule.part.unit in get_args(Unit))
        and all(low < high for low, high in pairwise(cuts))
        and not any(map(math.isnan, cuts))
        and all(number is None or number in range(size) for number in (rule.other, rule.missing_in))
        and len(bins) in (rule.missing, rule.missing + 1)
        and all(len(values) == len(bins) for values in lists),
        f"the bins of column {bins.feature!r} do not add up",
    )
