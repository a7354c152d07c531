"""The saved form of a model: JSON with a format version. docs/production.md describes it."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, get_args

import polars as pl

from binsift._core import __version__
from binsift.errors import SavedFileError
from binsift.input.options import Task
from binsift.io.options import ReadOptions
from binsift.io.text.inference import SAVED_OPTIONS
from binsift.production import json_values, saved_bins
from binsift.production.fitted_table import Model
from binsift.production.saved_bins import each_of, one_of, require
from binsift.targets.kinds import kind_named

FORMAT = "binsift"
VERSION = 4
# In bytes. Reading JSON takes many times that in memory.
MAX_SIZE = 2**30


def dumps(kind: str, model: Model, details: Mapping[str, Any]) -> str:
    """A model, with the name and the details of the object that holds it."""
    content = {
        "kind": kind,
        "options": {name: json_values.encode(value) for name, value in details.items()},
        "task": model.task,
        "classes": model.classes,
        "event": json_values.encode(model.event),
        "weighted": model.weighted,
        "n_effective": model.n_effective,
        "n_dropped": model.n_dropped,
        "unit": model.unit,
        "notes": model.notes,
        "read": dict(model.read_options),
        "inputs": model.inputs,
        "named": model.named,
        "selected": model.selected,
        "skipped": list(model.skipped.items()),
        "columns": list(map(saved_bins.encode, model.bins.values())),
    }
    head = {"format": FORMAT, "version": VERSION, "written_by": __version__}
    whole = head | {"sha256": _digest(content)} | content
    return _within_limit(json.dumps(whole, indent=1, allow_nan=False))


def _within_limit[Text: str | bytes](text: Text) -> Text:
    if len(text) > MAX_SIZE:
        raise SavedFileError(f"saved bins take at most {MAX_SIZE:,} bytes; these have more")
    return text


def loads(text: str | bytes) -> tuple[str, Model, dict[str, Any]]:
    """The inverse of `dumps`."""
    with damage():
        content = json.loads(_within_limit(text))
    if not (isinstance(content, dict) and content.pop("format", None) == FORMAT):
        raise SavedFileError("this JSON does not hold bins that binsift saved")
    with damage():
        version, writer = content.pop("version"), content.pop("written_by", "?")
        if version > VERSION:
            raise SavedFileError(
                f"these bins were saved in format version {version}, which is newer than the "
                f"version {VERSION} that binsift {__version__} reads; upgrade to binsift {writer}"
            )
        require(version in range(1, VERSION + 1), "it has no valid format version")
        require(content.pop("sha256") == _digest(content), "its checksum does not match")
        task, classes = content["task"], each_of(content["classes"], str)
        require(task in (None, *get_args(Task.__value__)), "it has no valid task")
        columns = (saved_bins.decode(c, kind_named(task, classes)) for c in content["columns"])
        bins = {column.feature: column for column in columns}
        model = Model(
            bins=bins,
            selected=each_of(content["selected"], str),
            skipped=dict(each_of(own, str) for own in content["skipped"]),
            inputs=each_of(content["inputs"], str),
            named=one_of(content["named"], bool),
            task=task,
            classes=classes,
            event=json_values.decode(content["event"]),
            weighted=one_of(content["weighted"], bool),
            n_effective=int(content["n_effective"]),
            n_dropped=int(content["n_dropped"]),
            read_options=_read_options(content.get("read", {})),
            # Versions 1 and 2 had neither.
            unit=one_of(content.get("unit"), str, None),
            notes=each_of(content.get("notes", []), str),
        )
        require(set(model.selected) <= set(bins) != set(), "a column has no bins")
        sources = {mapping.source(name) for name, mapping in model.mappings.items()}
        require(sources <= set(model.inputs), "a fitted column is not among the inputs")
        return (
            content["kind"],
            model,
            {k: json_values.decode(v) for k, v in content["options"].items()},
        )


def _read_options(saved: Mapping[str, Any]) -> dict[str, Any]:
    """Version 1 had none, and versions 2 and 3 had none for single columns."""

    def checked(options: Mapping[str, Any]) -> dict[str, Any]:
        require(set(options) <= set(SAVED_OPTIONS), "it has an unknown option of read")
        dialect = ReadOptions.parse(options)
        return {name: getattr(dialect, name) for name in options}

    shared = {name: value for name, value in saved.items() if name != "columns"}
    columns = {name: checked(options) for name, options in saved.get("columns", {}).items()}
    return checked(shared) | ({"columns": columns} if columns else {})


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
        pl.exceptions.PolarsError,
    ) as error:
        cause = f"{error} is absent" if type(error) is KeyError else error
        raise SavedFileError(f"the saved bins are damaged: {cause}") from error


@dataclass(frozen=True)
class PortableModel:
    """A model that pickles as its saved form, which later releases can read."""

    model: Model

    def __reduce__(self) -> tuple[Any, ...]:
        return unpickle, (dumps("Model", self.model, {}),)


def unpickle(text: str) -> PortableModel:
    """Pickles name this function, so it must stay where it is."""
    return PortableModel(loads(text)[1])


def _digest(content: Mapping[str, Any]) -> str:
    """The same however a tool has laid the JSON out, or written its numbers."""
    numbers = json.loads(
        json.dumps(content), parse_int=float, parse_float=lambda text: float(text) + 0.0
    )
    return hashlib.sha256(json.dumps(numbers, sort_keys=True).encode()).hexdigest()
