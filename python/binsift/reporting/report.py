"""`report`: one page that needs no network, and no other file."""

import base64
import hashlib
import os
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from importlib import resources
from typing import Any, Unpack

import polars as pl

from binsift import wording
from binsift._core import __version__
from binsift.analyses.target_plots.function import titled
from binsift.errors import MissingExtraError, OptionError, suggest
from binsift.forks import require_engine
from binsift.input import forms
from binsift.input.options import Keywords, Names, Source
from binsift.input.schema import is_name
from binsift.io.file import FileSet, is_path
from binsift.optional import needs
from binsift.progress import Bar, Progress
from binsift.reporting import TITLES, WITHOUT_TARGET
from binsift.reporting import sections as built
from binsift.reporting.analyses import Analyses
from binsift.reporting.blocks import Section
from binsift.reporting.findings import findings
from binsift.results.display import Displayable, template
from binsift.wording import cell


class Report(Displayable):
    """The result of `report`. It keeps no rows. `result[name]` is the result behind a section."""

    def __init__(
        self,
        title: str,
        facts: Mapping[str, Any],
        sections: Sequence[Section],
        results: Mapping[str, Any],
    ) -> None:
        self._title, self._known, self._sections, self._results = title, facts, sections, results

    @property
    def findings(self) -> list[str]:
        """The sentences that the page opens with."""
        return [sentence for each in self._sections for sentence in each.sentences]

    @property
    def sections(self) -> list[str]:
        """The names of the page's sections."""
        return [each.name for each in self._sections]

    def __getitem__(self, section: str) -> Any:
        if section not in self._results:
            raise OptionError(f"the report has results for {list(self._results)}, not {section!r}")
        return self._results[section]

    def plot(self, ax: Any = None) -> Any:
        """Draw the ranking, or without a target each column's distribution."""
        return self["ranking" if "ranking" in self._results else "overview"].plot(ax=ax)

    def to_dict(self) -> dict[str, Any]:
        """The facts, the findings, and each result's own dict under its section's name."""
        results = {name: each.to_dict() for name, each in self._results.items()}
        return super().to_dict() | {"findings": self.findings} | results

    def _heading(self) -> str:
        return self._title

    def _facts(self) -> dict[str, Any]:
        return dict(self._known)

    def _tables(self) -> Mapping[str, pl.DataFrame]:
        return {}

    def _text(self, rows: int | None) -> str:
        own = (
            textwrap.fill(
                cell(each), 100, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False
            )
            for each in self.findings
        )
        return "\n".join([super()._text(rows), "", *own]).rstrip()

    def _page(self) -> str:
        folder = resources.files("binsift.reporting") / "templates"
        style, script = ((folder / f"report.{kind}").read_text("utf-8") for kind in ("css", "js"))
        # The page runs this script and no other.
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        return template("report.html", "reporting").render(
            self._view(None),
            sections=self._sections,
            titles=TITLES,
            version=__version__,
            style=style,
            script=script,
            digest=digest,
        )

    def _repr_html_(self) -> str:
        """In a frame, which keeps its style and script from the notebook's."""
        return template("frame.html", "reporting").render(page=self._page(), title=self._title)


def report(
    data: Any,
    target: Source | None = None,
    test: Any = None,
    *,
    sections: str | Iterable[str] | None = None,
    title: str | None = None,
    columns: Names | None = None,
    exclude: Names | None = None,
    unit: Source | None = None,
    **options: Unpack[Keywords],
) -> Report:
    """Run every analysis that suits the table, and put the results on one page.

    Args:
        data: A Polars, pandas, PyArrow or Dask frame, or a path or glob of files.
        target: A column name, or a Polars expression. Without one, only the views are made.
        test: Other rows of the same columns, to validate on.
        sections: Which to make; by default all that apply. See docs/report.md.
        title: The heading of the page.
        columns: The columns to report on, as names or Polars selectors; by default all.
        exclude: Columns to leave out.
        unit: As in `screen`.
        **options: See docs/api.md. Here `date_parts` is True by default.

    Returns:
        The report. It shows in a notebook, and `to_html(path)` writes it.
    """
    names = _chosen(sections, has_target=target is not None, has_test=test is not None)
    require_engine("a report")
    needs("matplotlib", "a report")
    keywords = {"date_parts": True, **options, "progress": False}
    analyses = Analyses(data, titled(target), test, (columns, exclude, unit), keywords)
    facts: dict[str, Any] = {}
    if target is not None:
        roles = {role: keywords.get(role) for role in ("weights", "frequency")}
        told = {role: own for role, own in roles.items() if is_name(own)}
        # The findings have the notes.
        facts = {k: v for k, v in analyses.screening._facts().items() if k != "notes"} | told
    links, made = built.anchors(analyses) if "cards" in names else {}, []
    forms.check_choice("progress", options.get("progress"), (None, True, False))
    with Bar(Progress(options.get("progress")), len(names), "section") as bar:
        for name in names:
            is_told = name == "findings"
            made.append(
                Section(name, sentences=findings(analyses))
                if is_told
                else built.section(name, analyses, links)
            )
            bar.reach(len(made))
    results = analyses.results(names)
    for name in names if sections is not None else ():
        if isinstance(results.get(name), MissingExtraError):
            raise results[name]
    facts = facts or {"n_rows": analyses.description.n_rows}
    if title is None:
        title = (
            "The columns"
            if target is None
            else f"What explains {wording.shorten(facts['target'], 80)}"
        )
        if is_path(data):
            title += f" in {os.path.basename(os.path.normpath(FileSet.of(data).name))}"
    results = {name: each for name, each in results.items() if isinstance(each, Displayable)}
    return Report(cell(title), facts, made, results)


def _chosen(sections: Any, *, has_target: bool, has_test: bool) -> list[str]:
    if has_test and not has_target:
        raise OptionError("test= validates bins against a target; give one, or drop test=")
    lacking = (
        {} if has_target else {name: "a target" for name in TITLES if name not in WITHOUT_TARGET}
    )
    lacking = ({} if has_test else {"validation": "test="}) | lacking
    if sections is None:
        return [name for name in TITLES if name not in lacking]
    for name in (asked := list(map(str, forms.as_list(sections)))):
        if name not in TITLES:
            hint = suggest(name, TITLES) or f"; there are {', '.join(TITLES)}"
            raise OptionError(f"there is no section {name!r}{hint}")
        if name in lacking:
            raise OptionError(f"the section {name!r} needs {lacking[name]}")
    if not asked:
        raise OptionError("sections= names none")
    return [name for name in TITLES if name in asked]
