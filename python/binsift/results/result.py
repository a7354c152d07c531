"""What all results share: their target's facts, and how they show themselves."""

from __future__ import annotations

import os
import textwrap
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from binsift.engine.target import Target
from binsift.errors import ColumnNotFoundError, suggest
from binsift.input.options import Criterion, Task

if TYPE_CHECKING:
    import jinja2

# A repr, in text or in a notebook, shows at most this many rows of a table.
_PREVIEW_ROWS = 40
_IN_TABLES_OR_HEADING = ("target", "feature", "intervals")


class Result(ABC):
    """A heading, a few facts and some tables, about one target."""

    def __init__(self, target: Target) -> None:
        self._target = target

    @property
    def target(self) -> str:
        """The target's name."""
        return self._target.name

    @property
    def task(self) -> Task:
        """Either "classification" or "regression"."""
        return self._target.task

    @property
    def event(self) -> Any:
        """Of two classes, the one whose rate is reported; otherwise None."""
        return self._target.event

    @property
    def criterion(self) -> Criterion:
        """The penalty behind `delta_aic` and `score`."""
        return self._target.criterion

    @property
    def n_effective(self) -> int:
        """The number of rows used, counted by their frequency."""
        return self._target.n_effective

    @property
    def n_dropped(self) -> int:
        """The number of rows left out, for a missing target or a weight of zero."""
        return self._target.n_dropped

    @property
    def n_units(self) -> int | None:
        """With `unit=`, the number of units among the rows used."""
        return self._target.units.count if self._target.units else None

    @property
    def given(self) -> list[str]:
        """The columns of `given=`."""
        return [each.name for each in self._target.strata.columns] if self._target.strata else []

    @abstractmethod
    def _heading(self) -> str: ...

    @abstractmethod
    def _tables(self) -> Mapping[str, pl.DataFrame]: ...

    def _facts(self) -> dict[str, Any]:
        names = ("target", "task", "event", "criterion", "n_effective", "n_dropped")
        asked = [name for name in ("n_units", "given") if getattr(self, name)]
        return {name: getattr(self, name) for name in (*names, *asked)}

    def to_dict(self) -> dict[str, Any]:
        """The facts, and each table as a list of rows, in types that `json.dumps` takes."""
        tables = {name: table.to_dicts() for name, table in self._tables().items()}
        return {name: _plain(value) for name, value in (self._facts() | tables).items()}

    def show(self) -> None:
        """Print the whole result."""
        print(self._text(None))

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """The whole result as a page of its own, also written to `path` if one is given."""
        page = _template("page.html").render(self._view(None))
        if path is not None:
            Path(path).write_text(page, encoding="utf-8")
        return page

    def __repr__(self) -> str:
        return self._text(_PREVIEW_ROWS)

    def _repr_html_(self) -> str:
        return _template("result.html").render(self._view(_PREVIEW_ROWS))

    def _view(self, rows: int | None) -> dict[str, Any]:
        """Everything to show, as text, with at most so many rows of each table."""
        facts = self._facts().items()
        tables = [
            {
                "name": name,
                "columns": list(map(_cell, table.columns)),
                "numeric": [dtype.is_numeric() for dtype in table.dtypes],
                "rows": [list(map(_cell, row)) for row in table.slice(0, rows).rows()],
                "hidden": 0 if rows is None else max(0, table.height - rows),
            }
            for name, table in self._tables().items()
            if table.height
        ]
        shown = {k: _cell(v) for k, v in facts if v is not None and k not in _IN_TABLES_OR_HEADING}
        return {"heading": self._heading(), "facts": shown, "tables": tables}

    def _text(self, rows: int | None) -> str:
        from tabulate import tabulate

        view = self._view(rows)
        facts = ", ".join(f"{name} {value}" for name, value in view["facts"].items())
        lines = [view["heading"], *textwrap.wrap(facts, 100)]
        for table in view["tables"]:
            columns = table["columns"]
            aligned = ["right" if numeric else "left" for numeric in table["numeric"]]
            body = tabulate(
                table["rows"],
                columns,
                colalign=aligned,
                disable_numparse=True,
                preserve_whitespace=True,
            )
            lines += ["", *([f"{table['name']}:"] if table is not view["tables"][0] else []), body]
            if table["hidden"]:
                lines.append(f"... and {table['hidden']:,} more rows; show() prints them all")
        return "\n".join(lines)


def skipped_table(reasons: Mapping[str, str]) -> pl.DataFrame:
    """A row for each column that could not be analysed."""
    return pl.DataFrame(list(reasons.items()), {"feature": str, "reason": str}, orient="row")


def absent(
    name: str, known: Iterable[str], skipped: Mapping[str, str], how: str
) -> ColumnNotFoundError:
    """The error for asking a result about a column that is not among those `known` to it."""
    if name in skipped:
        return ColumnNotFoundError(f"column {name!r} was skipped: {skipped[name]}")
    return ColumnNotFoundError(f"column {name!r} {how}{suggest(name, known)}")


def unused(name: str, taken: Container[str], suffix: str) -> str:
    """A name for a user's column in a result's table, which has these names already."""
    while name in taken:
        name += f" ({suffix})"
    return name


def _cell(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    if isinstance(value, float):
        return f"{value:,.1f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    # Control characters in a name or level must not steer a terminal.
    text = "" if value is None else str(value)
    return "".join(repr(c)[1:-1] if unicodedata.category(c) == "Cc" else c for c in text)


def _plain(value: object) -> object:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    return value if isinstance(value, str | int | float | None) else str(value)


@cache
def _template(name: str) -> jinja2.Template:
    import jinja2

    loader = jinja2.PackageLoader("binsift.results")
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True).get_template(name)
