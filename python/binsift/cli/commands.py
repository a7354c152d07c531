"""A function for each command, under its name, and the keywords that its flags stand for."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import polars as pl

import binsift as bs
from binsift.backends.registry import open_table
from binsift.cli import writing
from binsift.errors import MissingExtraError, OptionError
from binsift.input.options import Keywords
from binsift.io.errors import reading
from binsift.io.file import FileSet
from binsift.io.options import FileKeywords, ReadOptions
from binsift.io.text.inference import Hint
from binsift.results.display import Listing
from binsift.results.result import Result, skipped_table
from binsift.targets.clusters import DISTINCT_ROWS
from binsift.wording import cell, percent

_COLUMN_LISTS = ("columns", "exclude", "nominal", "given", "unit")
# The first rows are binned in memory beforehand, where a change of spelling is refused.
_TRIAL_ROWS = 100_000


def _file(args: Namespace, path: str) -> FileSet:
    """Return the file at `path`, with the options of `read` that the flags give."""
    options = {name: getattr(args, name) for name in FileKeywords.__annotations__}
    if args.names and len(args.names) == 1:
        options["names"] = args.names[0].split(",")
    if args.storage_options:
        options["storage_options"] = dict(args.storage_options)
    return FileSet(path, ReadOptions.parse(options))


def _keywords(args: Namespace, file: FileSet) -> dict[str, Any]:
    """Return the keywords of an analysis of `file` that the flags give."""
    flags = {name: value for name, value in vars(args).items() if value is not None}
    keywords = {name: flags[name] for name in Keywords.__annotations__ if name in flags}
    for option in _COLUMN_LISTS:
        if option in flags:
            # --no-unit gives False.
            keywords[option] = flags[option] and _column_names(flags[option], file)
    if keywords.get("unit") == [DISTINCT_ROWS]:
        keywords["unit"] = DISTINCT_ROWS
    return keywords | (_special(flags["special"], file) if "special" in flags else {})


def _column_names(arguments: Sequence[str], file: FileSet) -> list[str]:
    """Split `arguments` at their commas, except those that name a column as they are."""
    columns = open_table(file).schema.positions
    return [name for text in arguments for name in ([text] if text in columns else text.split(","))]


def _special(arguments: Sequence[str], file: FileSet) -> dict[str, Any]:
    """Return the keywords for `--special`, whose codes are for all columns unless as income=-1."""
    shared: list[object] = []
    by_column: dict[str, list[str]] = {}
    for argument in arguments:
        name, _, codes = argument.rpartition("=")
        if name:
            open_table(file).schema.require([name], "--special")
            by_column.setdefault(name, []).extend(codes.split(","))
        else:
            shared += map(_code, argument.split(","))
    per_column = {name: {"special": codes} for name, codes in by_column.items()}
    # Without arguments, the empty list switches the search for codes off.
    return {"special": (shared or None) if arguments else [], "per_column": per_column or None}


def _code(text: str) -> object:
    """Return `text` as a number, if it is one."""
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return text


def _note(text: str) -> None:
    print(f"binsift: {cell(text)}", file=sys.stderr)


def _show(result: Result, table: pl.DataFrame, output_format: str) -> None:
    """Print `result`. CSV holds only its main `table`, so the notes go to standard error."""
    if output_format == "json":
        writing.print_json(result.to_dict())
    elif output_format == "csv":
        writing.print_csv(table)
        for note in result.notes:
            _note(note)
    else:
        result.show()


def screen(args: Namespace) -> None:
    """Print the ranking of the columns."""
    file = _file(args, args.file)
    result = bs.screen(file, args.target, **_keywords(args, file))
    _show(result, result.ranking, args.format)
    for name, reason in result.skipped.rows() if args.format == "csv" else ():
        _note(f"skipped {name!r}: {reason}")


def summary(args: Namespace) -> None:
    """Print the target in each bin of one column."""
    file = _file(args, args.file)
    open_table(file).schema.require([] if args.date_parts else [args.by], "--by")
    result = bs.target_summary(file, args.target, args.by, **_keywords(args, file))
    _show(result, result.table, args.format)


def report(args: Namespace) -> None:
    """Write the HTML report, and print its findings."""
    file, test = _file(args, args.file), args.test and _file(args, args.test)
    writing.check_output(args.output, [*file.paths, *(test.paths if test else ())])
    sections = args.sections and ",".join(args.sections).split(",")
    keywords = _keywords(args, file)
    result = bs.report(file, args.target, test, sections=sections, title=args.title, **keywords)
    _publish(result, args.output)


def _publish(result: bs.Report, path: str) -> None:
    result.to_html(path)
    result.show()
    print(f"\nWrote {cell(path)}")


def fit(args: Namespace) -> None:
    """Fit a binner, save it, and print its overview."""
    file = _file(args, args.file)
    writing.check_output(args.output, file.paths)
    binner = bs.Binner(output=args.values, select=args.select, **_keywords(args, file))
    binner.fit(file, args.target).save(args.output)
    names = ("task", "event", "n_effective", "n_dropped", "unit", "notes")
    facts = {name: getattr(binner, f"{name}_") for name in names}
    tables = {"overview": binner.overview(), "skipped": skipped_table(binner.skipped_)}
    Listing(f"Bins for {args.target!r}", facts, tables).show()
    print(f"\nWrote {cell(args.output)}")


def apply(args: Namespace) -> None:
    """Bin a file with saved bins, and write the result. Values not met in fitting get a note."""
    file = _file(args, args.file)
    writing.check_suffix(args.output)
    writing.check_output(args.output, [*file.paths, args.saved])
    binner = bs.load(args.saved)
    binner.unseen = args.unseen or binner.unseen
    if args.values:
        if isinstance(binner, bs.Scorecard):
            raise OptionError(f"{args.saved!r} is a scorecard, which gives points; drop --values")
        binner.output = args.values
    keys = binner._fitted_table.key_columns
    # From text to text, the other columns stay as they are.
    others: Hint = "verbatim" if writing.is_text(args.output) else "passed"
    rows = binner._open(file, others).as_frame()
    with reading(file.what):
        binner.transform(rows.head(_TRIAL_ROWS).collect())
    unseen = binner.check(rows).filter(pl.col("unseen_share") > 0, ~pl.col("feature").is_in(keys))
    for name, share, _, examples in unseen.rows():
        problem = "no value, unlike in fitting"
        if examples:
            problem = f"values not met in fitting, such as {examples[0]!r}"
        if binner.unseen == "error":
            raise bs.DataError(f"column {name!r} has {problem}, and unseen='error'")
        _note(f"in {percent(share)} of the rows, {name!r} has {problem}")
    writing.write_table(binner._plan().of_query(rows, keys), args.output, raw=args.raw)
    print(f"Wrote {cell(args.output)}")


def demo(args: Namespace) -> None:
    """Screen generated loans, and report on them if the libraries for figures are installed."""
    writing.check_output(args.output, [])
    loans = bs.datasets.loans(1_000_000)
    bs.screen(loans, "defaulted").show()
    print(flush=True)
    try:
        _publish(bs.report(loans[:800_000], "defaulted", loans[800_000:]), args.output)
    except MissingExtraError as error:
        _note(str(error))
