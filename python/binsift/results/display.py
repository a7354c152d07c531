"""How results show themselves: as text, as HTML and as plain values."""

import os
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import polars as pl

from binsift import atomic
from binsift.wording import cell

if TYPE_CHECKING:
    import jinja2

# The facts that the heading, the tables or the notes show, and so the line of facts leaves out.
_SHOWN_APART = ("target", "feature", "intervals", "notes")


class Displayable(ABC):
    """The base of every result: a heading, a few facts and some tables, as text or as HTML."""

    # A repr, in text or in a notebook, shows at most this many rows of a table.
    _top = 40
    # The members that are the result's facts, and its tables, in the order that they are shown.
    _FACTS: tuple[str, ...] = ()
    _TABLES: tuple[str, ...] = ()

    @abstractmethod
    def _heading(self) -> str:
        """Return the first line."""

    def _facts(self) -> dict[str, Any]:
        """Return the single values to show, by name."""
        return {name: getattr(self, name) for name in self._FACTS}

    def _tables(self) -> Mapping[str, pl.DataFrame]:
        """Return the tables by name, as `to_dict` gives them."""
        return {name: getattr(self, name) for name in self._TABLES}

    def _readable(self, rows: int | None) -> Mapping[str, pl.DataFrame]:
        """Return the tables for a person who is to read the first `rows` of each, or all."""
        return self._tables()

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain values, in types that `json.dumps` takes.

        Returns:
            Each fact by its name, and each table as a list with a dict for each row.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> result = bs.screen(loans, "defaulted", "age").to_dict()
            >>> result["target"], result["ranking"][0]["feature"]
            ('defaulted', 'age')
        """
        tables = {name: table.to_dicts() for name, table in self._tables().items()}
        return {name: plain(value) for name, value in (self._facts() | tables).items()}

    def show(self) -> None:
        """Print the whole result. Its `repr` shows only the first rows of a long table.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> bs.screen(loans, "defaulted", "debt_ratio").show()  # doctest: +ELLIPSIS
            Screening for 'defaulted': 1 of 1 columns informative
            task classification, event True, criterion aic, n_effective 2,000, n_dropped 0
            ...
        """
        print(self._text(None))

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """Return the whole result as a self-contained HTML page.

        Args:
            path: A file to write the page to as well. None writes no file.

        Returns:
            The text of the page.

        Raises:
            OSError: The file cannot be written.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> "<table" in bs.screen(loans, "defaulted", "age").to_html()
            True
        """
        page = self._page()
        if path is not None:
            atomic.write_text(path, page)
        return page

    def _page(self) -> str:
        """Return the whole result as an HTML page."""
        return template("page.html").render(self._view(None))

    def __repr__(self) -> str:
        return self._text(self._top)

    def _repr_html_(self) -> str:
        return template("result.html").render(self._view(self._top))

    def _view(self, rows: int | None) -> dict[str, Any]:
        """Return all that a template shows, as text, with each table cut to `rows` rows."""
        facts = self._facts()
        tables = [
            {
                "name": name,
                "columns": list(map(cell, table.columns)),
                "numeric": [dtype.is_numeric() for dtype in table.dtypes],
                "rows": [list(map(cell, row)) for row in table.slice(0, rows).rows()],
                "hidden": 0 if rows is None else max(0, table.height - rows),
            }
            for name, table in self._readable(rows).items()
            if table.height
        ]
        shown = {k: cell(v) for k, v in facts.items() if v is not None and k not in _SHOWN_APART}
        notes = list(map(cell, facts.get("notes") or ()))
        return {"heading": self._heading(), "facts": shown, "notes": notes, "tables": tables}

    def _text(self, rows: int | None) -> str:
        """Return the result as plain text, with each table cut to `rows` rows."""
        from tabulate import tabulate

        view = self._view(rows)
        facts = ", ".join(f"{name} {value}" for name, value in view["facts"].items())
        lines = [view["heading"], *textwrap.wrap(facts, 100)]
        lines += [line for note in view["notes"] for line in textwrap.wrap(f"Note: {note}", 100)]
        for position, table in enumerate(view["tables"]):
            aligned = ["right" if numeric else "left" for numeric in table["numeric"]]
            verbatim: dict[str, Any] = {"disable_numparse": True, "preserve_whitespace": True}
            body = tabulate(table["rows"], table["columns"], colalign=aligned, **verbatim)
            lines += ["", f"{table['name']}:", body] if position else ["", body]
            if table["hidden"]:
                lines.append(f"... and {table['hidden']:,} more rows; show() prints them all")
        return "\n".join(lines)


@dataclass(repr=False, eq=False)
class Listing(Displayable):
    """A heading, facts and tables that belong to no result, shown as a result is."""

    heading: str
    facts: Mapping[str, Any]
    tables: Mapping[str, pl.DataFrame]

    def _heading(self) -> str:
        return self.heading

    def _facts(self) -> dict[str, Any]:
        return dict(self.facts)

    def _tables(self) -> Mapping[str, pl.DataFrame]:
        return self.tables


def plain(value: object) -> object:
    """Return `value` in types that `json.dumps` takes. Any other type becomes text."""
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    return value if isinstance(value, str | int | float | None) else str(value)


@cache
def template(name: str, package: str = "results") -> jinja2.Template:
    """Return a template from the folder `templates` of a subpackage. It escapes every value."""
    import jinja2

    loader = jinja2.PackageLoader(f"binsift.{package}")
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True).get_template(name)
