"""The commands and their flags. A flag is named as the keyword that it stands for."""

import argparse
import re
from typing import Any, NoReturn, get_args

from binsift._core import __version__
from binsift.binning.bins import OutputKind
from binsift.errors import suggest
from binsift.input.options import Monotonic, Task
from binsift.production.application import Unseen
from binsift.reporting import TITLES
from binsift.wording import cell

_SEVERAL: dict[str, Any] = {"nargs": "+", "action": "extend"}
_COLUMNS: dict[str, Any] = {**_SEVERAL, "metavar": "COLUMN"}
_COUNT: dict[str, Any] = {"type": int, "metavar": "N"}


class _Parser(argparse.ArgumentParser):
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        # Or else a list of codes, such as -999,-1, would be taken for a flag.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        typed = re.search(r"invalid choice: '(.*?)' \(choose from (.*)\)", message)
        hint = typed and suggest(typed[1], re.findall(r"\w+", typed[2]))
        self.exit(2, f"binsift: error: {cell(message)}{hint or f'; see {self.prog} --help'}\n")


def _separator(text: str) -> str:
    return "\t" if text in ("\\t", "tab") else text


def _size(text: str) -> int | float:
    try:
        return int(text) if text.isdigit() else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError("give a number of rows, or a share such as 0.05") from None


def _setting(text: str) -> tuple[str, str]:
    key, is_pair, value = text.partition("=")
    if not is_pair:
        raise argparse.ArgumentTypeError("give each as KEY=VALUE")
    return key, value


def _file(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "file",
        metavar="FILE",
        help="Parquet, IPC, text, JSON Lines, Excel, SAS, Stata, SPSS or zip; or a folder, a URL "
        "or a quoted glob",
    )
    add = command.add_argument_group("how the file was saved, where it does not show").add_argument
    add("--separator", type=_separator, metavar="CHAR", help="such as ';' or tab")
    add("--encoding", help="such as cp1252, utf-16 or cp932; by default UTF-8")
    add("--null-values", **_SEVERAL, metavar="TEXT", help="what else stands for a missing value")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: . or ,")
    add("--date-format", metavar="FORMAT", help="such as %%d/%%m/%%Y")
    add("--text", **_COLUMNS, help="columns to keep as text")
    add("--names", **_SEVERAL, metavar="NAME", help="the columns of a file without a header")
    add("--skip-rows", **_COUNT, help="the lines above the header")
    add("--skip-footer", **_COUNT, help="rows to drop at the end")
    add("--loose-quotes", action="store_const", const=True, help="quotes may stand inside a value")
    add("--sheet", help="of an Excel file")
    add(
        "--storage-options",
        **_SEVERAL,
        type=_setting,
        metavar="KEY=VALUE",
        help="for a URL, as Polars takes them",
    )


def _analysis(
    command: argparse.ArgumentParser, *, needs_target: bool = True, picks: bool = True
) -> Any:
    _file(command)
    command.add_argument(
        "-t", "--target", metavar="COLUMN", required=needs_target, help="the column to explain"
    )
    add = command.add_argument_group("the analysis").add_argument
    add(
        "--task",
        choices=get_args(Task.__value__),
        help="by default as the target's values suggest",
    )
    add("--event", help="of two classes, the one whose rate is reported")
    if picks:
        add("--columns", **_COLUMNS, help="take only these")
        add("--exclude", **_COLUMNS, help="leave these out")
    add("--nominal", **_COLUMNS, help="numbers to read as levels")
    add(
        "--special",
        nargs="*",
        action="extend",
        metavar="CODE",
        help="codes that get a bin each, such as -999, or income=-1 for one column; alone, it "
        "switches the search for such codes off",
    )
    add("--weights", metavar="COLUMN", help="relative weights")
    add("--frequency", metavar="COLUMN", help="how often each row occurs")
    add("--max-bins", **_COUNT, help="the most bins of a column")
    add("--min-bin-size", type=_size, metavar="SIZE", help="in rows, or as a share such as 0.05")
    add(
        "--date-parts",
        action=argparse.BooleanOptionalAction,
        help="try the weekday, month and hour of dates",
    )
    add("--unit", **_COLUMNS, help="columns that name what rows belong to, or distinct_rows")
    add(
        "--no-unit",
        dest="unit",
        action="store_const",
        const=False,
        help="take the rows to be independent, whatever the table shows",
    )
    add("--n-jobs", **_COUNT, help="threads; by default every core")
    return add


def parser() -> argparse.ArgumentParser:
    about = "Which columns of a table explain a target, and how."
    main = _Parser("binsift", description=about, allow_abbrev=False)
    main.add_argument("--version", action="version", version=f"binsift {__version__}")
    commands = main.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, does: str, writes: str | None = None, default: str | None = None) -> Any:
        own = commands.add_parser(name, help=does, description=does, allow_abbrev=False)
        if writes:
            told = f"{writes} to write" + f"; by default {default}" * bool(default)
            own.add_argument(
                "-o", "--output", metavar="PATH", help=told, default=default, required=not default
            )
        elif name != "demo":
            own.add_argument(
                "--format",
                choices=("table", "json", "csv"),
                default="table",
                help="by default table",
            )
        return own

    given = {**_COLUMNS, "help": "score what a column adds to these"}
    add = _analysis(command("screen", "rank the columns by how well they explain the target"))
    add("--given", **given)

    own = command("summary", "show the target in each bin of one column")
    own.add_argument("--by", metavar="COLUMN", required=True, help="the column to bin")
    add = _analysis(own, picks=False)
    add("--bins", **_COUNT, help="so many bins of equal width, in place of the best")
    add("--given", **given)

    own = command("report", "write every analysis to one HTML file", "the page", "report.html")
    own.add_argument("--test", metavar="FILE", help="other rows to validate on, saved alike")
    own.add_argument("--sections", **_SEVERAL, metavar="NAME", help=", ".join(TITLES))
    own.add_argument("--title", help="the heading of the page")
    _analysis(own, needs_target=False)

    add = _analysis(command("fit", "find the bins of every column, and save them", "the JSON file"))
    add("--preset", choices=("scorecard",), help="monotonic bins that differ, for a scorecard")
    add(
        "--monotonic",
        choices=get_args(Monotonic.__value__),
        metavar="TREND",
        help=", ".join(get_args(Monotonic.__value__)),
    )
    add("--max-pvalue", type=float, metavar="P", help="neighbouring bins must differ at this level")
    add("--select", choices=("informative",), help="keep only such columns")
    values = {"choices": get_args(OutputKind.__value__), "help": "what stands for a bin"}
    add("--values", **values)

    own = command("apply", "bin a file with saved bins", "the Parquet, IPC, CSV or TSV file")
    own.add_argument("saved", metavar="BINS", help="a file that fit or save wrote")
    _file(own)
    own.add_argument("--values", **values)
    own.add_argument(
        "--unseen", choices=get_args(Unseen.__value__), help="what a value without a bin leads to"
    )
    own.add_argument(
        "--raw", action="store_true", help="in CSV, do not guard text that a spreadsheet would run"
    )

    command(
        "demo",
        "screen a million generated loans, and report on them",
        "the page",
        "binsift-demo.html",
    )
    return main


def flags(asked: argparse.Namespace) -> list[str]:
    """The keywords that the command at hand has a flag for."""
    return [name for name in vars(asked) if name not in ("command", "file", "saved", "output")] or [
        "$^"
    ]
