"""`report`: one page that needs no network, and no other file."""

import base64
import hashlib
import os
import textwrap
from collections.abc import Iterable, Mapping
from importlib import resources
from typing import Any, Unpack

from binsift import wording
from binsift._core import __version__
from binsift.analyses.target_plots.function import with_title
from binsift.errors import MissingExtraError, OptionError, suggest
from binsift.forks import require_engine
from binsift.input import forms
from binsift.input.docstrings import documented
from binsift.input.options import Keywords, Names, Source
from binsift.io.file import FileSet, is_path
from binsift.optional import needs
from binsift.progress import Bar, Progress
from binsift.reporting import TITLES, WITHOUT_TARGET
from binsift.reporting.analyses import Analyses
from binsift.reporting.blocks import Section
from binsift.reporting.sections import build_section, card_links
from binsift.results.display import Displayable, template
from binsift.wording import cell


class Report(Displayable):
    """The analyses of a table, on one page. `report` gives it. It keeps no rows.

    It shows in a notebook, and `to_html(path)` writes it. `report[section]` is the result behind a
    section, such as the `Screening` of "ranking"; a section without one raises `OptionError`.

    Example:
        >>> import binsift as bs
        >>> loans = bs.datasets.loans(1000).select("debt_ratio", "defaulted")
        >>> report = bs.report(loans, "defaulted", sections="findings")
        >>> report["ranking"].informative
        ['debt_ratio']
    """

    def __init__(
        self,
        title: str,
        facts: Mapping[str, Any],
        sections: Mapping[str, Section],
        results: Mapping[str, Any],
    ) -> None:
        self._title, self._head_facts = title, facts
        self._sections, self._results = sections, results

    @property
    def findings(self) -> list[str]:
        """The sentences that the page opens with, the most important first.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(1000).select("debt_ratio", "defaulted")
            >>> report = bs.report(loans, "defaulted", sections="findings")
            >>> report.findings[0].split(".")[0]
            'Of 1 column, 1 explains “defaulted” beyond chance'
        """
        return list(self._sections.get("findings", Section()).sentences)

    @property
    def sections(self) -> list[str]:
        """The names of the page's sections, in order.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(1000).select("debt_ratio", "defaulted")
            >>> report = bs.report(loans, "defaulted", sections="findings")
            >>> report.sections
            ['findings']
        """
        return list(self._sections)

    def __getitem__(self, section: str) -> Any:
        if section not in self._results:
            raise OptionError(f"the report has results for {list(self._results)}, not {section!r}")
        return self._results[section]

    @documented()
    def plot(self, ax: Any = None) -> Any:
        """Draw the ranking, or without a target each column's distribution.

        Args:
            {ax}

        Returns:
            The matplotlib axes of the ranking, or the figure of the distributions.

        Raises:
            OptionError: The report has no target, and neither "overview" nor "findings".

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(1000).select("debt_ratio", "defaulted")
            >>> report = bs.report(loans, "defaulted", sections="findings")
            >>> [label.get_text() for label in report.plot().get_yticklabels()]
            ['debt_ratio']
        """
        return self["ranking" if "ranking" in self._results else "overview"].plot(ax=ax)

    def to_dict(self) -> dict[str, Any]:
        """Return the whole report in types that `json.dumps` takes.

        Returns:
            The facts, the "findings", and each result's `to_dict()` under its section's name.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(1000).select("debt_ratio", "defaulted")
            >>> report = bs.report(loans, "defaulted", sections="findings")
            >>> list(report.to_dict())[-3:]
            ['findings', 'overview', 'ranking']
        """
        results = {name: result.to_dict() for name, result in self._results.items()}
        return super().to_dict() | {"findings": self.findings} | results

    def _heading(self) -> str:
        return self._title

    def _facts(self) -> dict[str, Any]:
        return dict(self._head_facts)

    def _text(self, rows: int | None) -> str:
        bullet = textwrap.TextWrapper(100, "- ", "  ", break_on_hyphens=False)
        findings = (bullet.fill(cell(finding)) for finding in self.findings)
        return "\n".join([super()._text(rows), "", *findings]).rstrip()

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
        """Return the page in an iframe, which keeps its style and script from the notebook's."""
        return template("frame.html", "reporting").render(page=self._page(), title=self._title)


@documented(Keywords, date_parts=True)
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

    The page needs no network. It holds names, levels, cuts, extremes and commonest values, so
    `exclude` any column that its readers must not see.

    Args:
        {data}
        target: What to explain: a column's name, or a Polars expression. With None, only the
            sections that need no target are made.
        test: Other rows of the same columns, to validate on. None leaves out "validation".
        sections: Which to make, of "findings", "overview", "associations", "dendrogram", "lifts"
            and "segments"; with a target, also "ranking", "cards", "crosstabs", "subsets",
            "interactions" and "effects"; and with `test`, "validation". None is all that apply.
        title: The heading of the page. None names the target, and any file.
        {columns exclude unit}
        {**options}

    Returns:
        A `Report`. It shows in a notebook, and `to_html(path)` writes it. A section that the data
        or the options rule out gives the reason instead.

    Raises:
        ColumnNotFoundError: A name is not a column.
        DataError: The table has no rows, or the target is constant.
        OptionError: An option's value is not allowed, or a section lacks its target or `test`.
        MissingExtraError: matplotlib is not installed, or a library that one of `sections` needs.

    Example:
        >>> import binsift as bs
        >>> loans = bs.datasets.loans(1000).select("debt_ratio", "income", "defaulted")
        >>> report = bs.report(loans, "defaulted", sections=["findings", "overview"])
        >>> "<h1>What explains defaulted</h1>" in report.to_html()
        True
    """
    names = _section_names(sections, has_target=target is not None, has_test=test is not None)
    require_engine("a report")
    needs("matplotlib", "a report")
    keywords = {"date_parts": True, **options, "progress": False, "unit": unit}
    analyses = Analyses(data, with_title(target), test, columns, exclude, keywords)
    facts = analyses.target_facts if analyses.has_target else {}
    links = card_links(analyses) if "cards" in names else {}
    forms.check_choice("progress", options.get("progress"), (None, True, False))
    built: dict[str, Section] = {}
    with Bar(Progress(options.get("progress")), len(names), "section") as bar:
        for name in names:
            built[name] = build_section(name, analyses, links)
            bar.reach(len(built))
    results = analyses.results(names)
    for result in results.values():
        # A section that was asked for by name must not be left out for want of a library.
        if sections is not None and isinstance(result, MissingExtraError):
            raise result
    facts = facts or {"n_rows": analyses.description.n_rows}
    title = _default_title(data, facts.get("target")) if title is None else title
    results = {name: result for name, result in results.items() if isinstance(result, Displayable)}
    return Report(cell(title), facts, built, results)


def _default_title(data: Any, target: str | None) -> str:
    title = "The columns" if target is None else f"What explains {wording.shorten(target, 80)}"
    if is_path(data):
        title += f" in {os.path.basename(os.path.normpath(FileSet.of(data).name))}"
    return title


def _section_names(sections: Any, *, has_target: bool, has_test: bool) -> list[str]:
    """Check `sections=`, and return the names of the sections to build, in the page's order."""
    if has_test and not has_target:
        raise OptionError("test= validates bins against a target; give one, or drop test=")
    # What each section that cannot be built lacks.
    lacking = {} if has_test else {"validation": "test="}
    if not has_target:
        lacking |= {name: "a target" for name in TITLES if name not in WITHOUT_TARGET}
    if sections is None:
        return [name for name in TITLES if name not in lacking]
    asked = list(map(str, forms.as_list(sections)))
    for name in asked:
        if name not in TITLES:
            hint = suggest(name, TITLES) or f"; there are {', '.join(TITLES)}"
            raise OptionError(f"there is no section {name!r}{hint}")
        if name in lacking:
            raise OptionError(f"the section {name!r} needs {lacking[name]}")
    if not asked:
        raise OptionError("sections= names none")
    return [name for name in TITLES if name in asked]
