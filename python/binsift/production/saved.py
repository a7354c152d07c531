"""The saved form of a fitted table: JSON with a format version, as docs/production.md describes."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple, get_args

import polars as pl

from binsift._core import __version__
from binsift.errors import SavedFileError
from binsift.input.options import Task
from binsift.io.options import ReadOptions
from binsift.io.text.inference import SAVED_OPTIONS
from binsift.production import json_values, saved_bins
from binsift.production.fitted_table import FittedTable
from binsift.production.saved_bins import require, typed, typed_items
from binsift.targets.kinds import kind_named

FORMAT = "binsift"
VERSION = 4
# In bytes. Reading JSON takes many times that in memory.
MAX_SIZE = 2**30


class Content(NamedTuple):
    """What a saved file holds."""

    class_name: str
    fitted: FittedTable
    # The keywords of a binner, or the points of a scorecard.
    options: dict[str, Any]


def dumps(class_name: str, fitted: FittedTable, options: Mapping[str, Any]) -> str:
    """Return the JSON of a `fitted` table, and of the class and `options` of its transformer."""
    content = {
        "kind": class_name,
        "options": {name: json_values.encode(value) for name, value in options.items()},
        "task": fitted.task,
        "classes": fitted.classes,
        "event": json_values.encode(fitted.event),
        "weighted": fitted.weighted,
        "n_effective": fitted.n_effective,
        "n_dropped": fitted.n_dropped,
        "unit": fitted.unit,
        "notes": fitted.notes,
        "read": dict(fitted.read_options),
        "inputs": fitted.inputs,
        "named": fitted.named,
        "selected": fitted.selected,
        "skipped": list(fitted.skipped.items()),
        "columns": list(map(saved_bins.encode, fitted.bins.values())),
    }
    head = {"format": FORMAT, "version": VERSION, "written_by": __version__}
    document = head | {"sha256": _digest(content)} | content
    return _within_limit(json.dumps(document, indent=1, allow_nan=False))


def _within_limit[Text: str | bytes](text: Text) -> Text:
    """Return `text`, unless it is longer than `MAX_SIZE`."""
    if len(text) > MAX_SIZE:
        raise SavedFileError(f"saved bins take at most {MAX_SIZE:,} bytes; these have more")
    return text


def loads(text: str | bytes) -> Content:
    """Read what `dumps` wrote in any version of the format, and check every part of it."""
    with errors_as_damage():
        content = json.loads(_within_limit(text))
    if not (isinstance(content, dict) and content.pop("format", None) == FORMAT):
        raise SavedFileError("this JSON does not hold bins that binsift saved")
    with errors_as_damage():
        version, writer = content.pop("version"), content.pop("written_by", "?")
        if version > VERSION:
            raise SavedFileError(
                f"these bins were saved in format version {version}, which is newer than the "
                f"version {VERSION} that binsift {__version__} reads; upgrade to binsift {writer}"
            )
        require(version in range(1, VERSION + 1), "it has no valid format version")
        require(content.pop("sha256") == _digest(content), "its checksum does not match")
        task, classes = content["task"], typed_items(content["classes"], str)
        require(task in (None, *get_args(Task.__value__)), "it has no valid task")
        columns = (saved_bins.decode(c, kind_named(task, classes)) for c in content["columns"])
        bins = {column.feature: column for column in columns}
        fitted = FittedTable(
            bins=bins,
            selected=typed_items(content["selected"], str),
            skipped=dict(typed_items(pair, str) for pair in content["skipped"]),
            inputs=typed_items(content["inputs"], str),
            named=typed(content["named"], bool),
            task=task,
            classes=classes,
            event=json_values.decode(content["event"]),
            weighted=typed(content["weighted"], bool),
            n_effective=int(content["n_effective"]),
            n_dropped=int(content["n_dropped"]),
            read_options=_read_options(content.get("read", {})),
            # Versions 1 and 2 had neither.
            unit=typed(content.get("unit"), str, None),
            notes=typed_items(content.get("notes", []), str),
        )
        require(bins and set(fitted.selected) <= set(bins), "a column has no bins")
        sources = {mapping.source(name) for name, mapping in fitted.mappings.items()}
        require(sources <= set(fitted.inputs), "a fitted column is not among the inputs")
        options = {name: json_values.decode(value) for name, value in content["options"].items()}
        return Content(content["kind"], fitted, options)


def _read_options(saved: Mapping[str, Any]) -> dict[str, Any]:
    """Check the saved options of `read`. Version 1 had none; 2 and 3 none for single columns."""

    def checked(options: Mapping[str, Any]) -> dict[str, Any]:
        require(set(options) <= set(SAVED_OPTIONS), "it has an unknown option of read")
        parsed = ReadOptions.parse(options)
        return {name: getattr(parsed, name) for name in options}

    shared = {name: value for name, value in saved.items() if name != "columns"}
    columns = {name: checked(options) for name, options in saved.get("columns", {}).items()}
    return checked(shared) | ({"columns": columns} if columns else {})


@contextmanager
def errors_as_damage() -> Iterator[None]:
    """Turn whatever goes wrong in using a file's content into a `SavedFileError`."""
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
class Picklable:
    """A fitted table that pickles as its saved form, which later releases can read."""

    table: FittedTable

    def __reduce__(self) -> tuple[Any, ...]:
        return unpickle, (dumps("Model", self.table, {}),)


def unpickle(text: str) -> Picklable:
    """Restore a `Picklable`. Pickles name this function, so it must stay where it is."""
    return Picklable(loads(text).fitted)


def _digest(content: Mapping[str, Any]) -> str:
    """Return a checksum that holds however a tool lays the JSON out, or writes its numbers."""
    numbers = json.loads(
        json.dumps(content), parse_int=float, parse_float=lambda text: float(text) + 0.0
    )
    return hashlib.sha256(json.dumps(numbers, sort_keys=True).encode()).hexdigest()
