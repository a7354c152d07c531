"""What each command does."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import polars as pl

import binsift as bs
from binsift import wording
from binsift.backends.registry import open_table
from binsift.cli import writing
from binsift.errors import MissingExtraError, OptionError
from binsift.input.options import Keywords
from binsift.io.dialect import Dialect, FileKeywords, reading
from binsift.io.file import File
from binsift.io.text.inference import Hint
from binsift.results.result import Result, skipped_table
from binsift.results.shown import Listed
from binsift.targets.clusters import DISTINCT_ROWS
from binsift.wording import cell

_LISTS = ("columns", "exclude", "nominal", "given", "unit")
# So many rows are binned in memory first, where a change of spelling is refused.
_TRIAL_ROWS = 100_000


def _file(asked: Namespace, path: str) -> File:
    options = {name: getattr(asked, name) for name in FileKeywords.__annotations__}
    if asked.names and len(asked.names) == 1:
        options["names"] = asked.names[0].split(",")
    if asked.storage_options:
        options["storage_options"] = dict(asked.storage_options)
    return File(path, Dialect.parse(options))


def _keywords(asked: Namespace, file: File) -> dict[str, Any]:
    """Commas part the names in a list, unless they are part of one."""
    given = {name: value for name, value in vars(asked).items() if value is not None}
    own = {name: given[name] for name in Keywords.__annotations__ if name in given}
    if given.get("unit") is False:
        own["unit"] = given.pop("unit")
    for option in given.keys() & _LISTS:
        known = open_table(file).schema.positions
        own[option] = [
            n for each in given[option] for n in ([each] if each in known else each.split(","))
        ]
    if "special" in given:
        own |= _special(given["special"], file)
    return own | ({"unit": DISTINCT_ROWS} if own.get("unit") == [DISTINCT_ROWS] else {})


def _special(arguments: Sequence[str], file: File) -> dict[str, Any]:
    """The keywords for `--special`. A code is for all columns, or as `income=-1` for one."""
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
    return {
        "special": shared if shared or not arguments else None,
        "per_column": per_column or None,
    }


def _code(text: str) -> object:
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return text


def _note(text: str) -> None:
    print(f"binsift: {cell(text)}", file=sys.stderr)


def _show(result: Result, table: pl.DataFrame, form: str) -> None:
    """CSV has no place for the result's notes, so they go to standard error."""
    writing.show(result, table, form)
    for note in result.notes if form == "csv" else ():
        _note(note)


def screen(asked: Namespace) -> None:
    file = _file(asked, asked.file)
    result = bs.screen(file, asked.target, **_keywords(asked, file))
    _show(result, result.ranking, asked.format)
    for name, reason in result.skipped.rows() if asked.format == "csv" else ():
        _note(f"skipped {name!r}: {reason}")


def summary(asked: Namespace) -> None:
    file = _file(asked, asked.file)
    open_table(file).schema.require([] if asked.date_parts else [asked.by], "--by")
    result = bs.target_summary(file, asked.target, asked.by, **_keywords(asked, file))
    _show(result, result.table, asked.format)


def report(asked: Namespace) -> None:
    file, test = _file(asked, asked.file), asked.test and _file(asked, asked.test)
    writing.check_output(asked.output, [*file.paths, *(test.paths if test else ())])
    sections = asked.sections and ",".join(asked.sections).split(",")
    own = _keywords(asked, file)
    _publish(
        bs.report(file, asked.target, test, sections=sections, title=asked.title, **own),
        asked.output,
    )


def _publish(made: bs.Report, path: str) -> None:
    made.to_html(path)
    made.show()
    print(f"\nWrote {cell(path)}")


def fit(asked: Namespace) -> None:
    file = _file(asked, asked.file)
    writing.check_output(asked.output, file.paths)
    binner = bs.Binner(output=asked.values, select=asked.select, **_keywords(asked, file))
    binner.fit(file, asked.target).save(asked.output)
    facts = {
        name: getattr(binner, f"{name}_")
        for name in ("task", "event", "n_effective", "n_dropped", "unit", "notes")
    }
    skipped = skipped_table(binner.skipped_)
    Listed(
        f"Bins for {asked.target!r}", facts, {"overview": binner.overview(), "skipped": skipped}
    ).show()
    print(f"\nWrote {cell(asked.output)}")


def apply(asked: Namespace) -> None:
    file, write = _file(asked, asked.file), writing.sink(asked.output, raw=asked.raw)
    writing.check_output(asked.output, [*file.paths, asked.saved])
    binner = bs.load(asked.saved)
    binner.unseen = asked.unseen or binner.unseen
    if asked.values:
        if isinstance(binner, bs.Scorecard):
            raise OptionError(f"{asked.saved!r} is a scorecard, which gives points; drop --values")
        binner.output = asked.values
    keys = binner._model.keys
    # From text to text, the other columns stay as they are.
    others: Hint = "verbatim" if writing.is_text(asked.output) else "passed"
    rows = binner._open(file, others).whole()
    with reading(file.what):
        binner.transform(rows.head(_TRIAL_ROWS).collect())
    unseen = binner.check(rows).filter(pl.col("unseen_share") > 0, ~pl.col("feature").is_in(keys))
    for name, share, _, examples in unseen.rows():
        what = (
            f"values not met in fitting, such as {examples[0]!r}"
            if examples
            else "no value, unlike in fitting"
        )
        if binner.unseen == "error":
            raise bs.DataError(f"column {name!r} has {what}, and unseen='error'")
        _note(f"in {wording.percent(share)} of the rows, {name!r} has {what}")
    write(binner._application().of_query(rows, keys))
    print(f"Wrote {cell(asked.output)}")


def demo(asked: Namespace) -> None:
    writing.check_output(asked.output, [])
    loans = bs.datasets.loans(1_000_000)
    bs.screen(loans, "defaulted").show()
    print(flush=True)
    try:
        _publish(bs.report(loans[:800_000], "defaulted", loans[800_000:]), asked.output)
    except MissingExtraError as error:
        _note(str(error))
