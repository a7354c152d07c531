"""The commands and their flags. A flag is named as the keyword that it stands for."""

import argparse
import re
from collections.abc import Callable
from typing import Any, NoReturn, get_args

from binsift._core import __version__
from binsift.binning.bins import OutputKind
from binsift.errors import suggest
from binsift.input.options import Monotonic, Task
from binsift.production.transform_plan import Unseen
from binsift.reporting import TITLES
from binsift.wording import cell

_SEVERAL: dict[str, Any] = {"nargs": "+", "action": "extend"}
_COLUMNS: dict[str, Any] = {**_SEVERAL, "metavar": "COLUMN"}
_COUNT: dict[str, Any] = {"type": int, "metavar": "N"}


class _Parser(argparse.ArgumentParser):
    """A parser that takes negative codes as values, and reports an error on one line."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        # Or else a list of codes, such as -999,-1, would be taken for a flag.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        typo = re.search(r"invalid choice: '(.*?)' \(choose from (.*)\)", message)
        hint = typo and suggest(typo[1], re.findall(r"\w+", typo[2]))
        self.exit(2, f"binsift: error: {cell(message)}{hint or f'; see {self.prog} --help'}\n")


def _separator(text: str) -> str:
    return "\t" if text in ("\\t", "tab") else text


def _bin_size(text: str) -> int | float:
    try:
        return int(text) if text.isdigit() else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError("give a number of rows, or a share such as 0.05") from None


def _key_value(text: str) -> tuple[str, str]:
    key, is_pair, value = text.partition("=")
    if not is_pair:
        raise argparse.ArgumentTypeError("give each as KEY=VALUE")
    return key, value


def _add_file(command: argparse.ArgumentParser) -> None:
    """Add the FILE argument, and a flag for each option of `read`."""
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
    about = "for a URL, as Polars takes them"
    add("--storage-options", **_SEVERAL, type=_key_value, metavar="KEY=VALUE", help=about)


def _add_analysis(
    command: argparse.ArgumentParser, *, needs_target: bool = True, picks_columns: bool = True
) -> Callable[..., object]:
    """Add the file and the flags that all analyses share. Returns a function that adds more."""
    _add_file(command)
    command.add_argument(
        "-t", "--target", metavar="COLUMN", required=needs_target, help="the column to explain"
    )
    add = command.add_argument_group("the analysis").add_argument
    add(
        "--task", choices=get_args(Task.__value__), help="by default as the target's values suggest"
    )
    add("--event", help="of two classes, the one whose rate is reported")
    if picks_columns:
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
    add(
        "--min-bin-size", type=_bin_size, metavar="SIZE", help="in rows, or as a share such as 0.05"
    )
    about = "try the weekday, month and hour of dates"
    add("--date-parts", action=argparse.BooleanOptionalAction, help=about)
    add("--unit", **_COLUMNS, help="columns that name what rows belong to, or distinct_rows")
    about = "take the rows to be independent, whatever the table shows"
    add("--no-unit", dest="unit", action="store_const", const=False, help=about)
    add("--n-jobs", **_COUNT, help="threads; by default every core")
    return add


def build_parser() -> argparse.ArgumentParser:
    """Return the parser of the whole command line."""
    about = "Which columns of a table explain a target, and how."
    parser = _Parser("binsift", description=about, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"binsift {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def add_command(
        name: str, about: str, output: str | None = None, default: str | None = None
    ) -> argparse.ArgumentParser:
        """Add a command that writes an `output` file, by `default` at that path, or else prints."""
        command = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        add = command.add_argument
        if output:
            about = f"{output} to write" + (f"; by default {default}" if default else "")
            add("-o", "--output", metavar="PATH", help=about, default=default, required=not default)
        else:
            formats = ("table", "json", "csv")
            add("--format", choices=formats, default="table", help="by default table")
        return command

    given = {**_COLUMNS, "help": "score what a column adds to these"}
    outputs = get_args(OutputKind.__value__)

    screen = add_command("screen", "rank the columns by how well they explain the target")
    _add_analysis(screen)("--given", **given)

    summary = add_command("summary", "show the target in each bin of one column")
    summary.add_argument("--by", metavar="COLUMN", required=True, help="the column to bin")
    add = _add_analysis(summary, picks_columns=False)
    add("--bins", **_COUNT, help="so many bins of equal width, in place of the best")
    add("--given", **given)

    about = "write every analysis to one HTML file"
    report = add_command("report", about, "the page", "report.html")
    report.add_argument("--test", metavar="FILE", help="other rows to validate on, saved alike")
    report.add_argument("--sections", **_SEVERAL, metavar="NAME", help=", ".join(TITLES))
    report.add_argument("--title", help="the heading of the page")
    _add_analysis(report, needs_target=False)

    fit = add_command("fit", "find the bins of every column, and save them", "the JSON file")
    add, trends = _add_analysis(fit), get_args(Monotonic.__value__)
    add("--preset", choices=("scorecard",), help="monotonic bins that differ, for a scorecard")
    add("--monotonic", choices=trends, metavar="TREND", help=", ".join(trends))
    add("--max-pvalue", type=float, metavar="P", help="neighbouring bins must differ at this level")
    add("--select", choices=("informative",), help="keep only such columns")
    add("--values", choices=outputs, help="what stands for a bin")

    apply = add_command("apply", "bin a file with saved bins", "the Parquet, IPC, CSV or TSV file")
    add = apply.add_argument
    add("saved", metavar="BINS", help="a file that fit or save wrote")
    _add_file(apply)
    add("--values", choices=outputs, help="what stands for a bin")
    add("--unseen", choices=get_args(Unseen.__value__), help="what a value without a bin leads to")
    add("--raw", action="store_true", help="in CSV, do not guard text that a spreadsheet would run")

    about = "screen a million generated loans, and report on them"
    add_command("demo", about, "the page", "binsift-demo.html")
    return parser


def flag_keywords(args: argparse.Namespace) -> list[str]:
    """Return the Python keywords for which the parsed command has a flag of the same name."""
    return [name for name in vars(args) if name not in ("command", "file", "saved", "output")]
