"""Refusals of a text file where any guess could be wrong, each with the option that settles it."""

import re
from collections.abc import Sequence

import polars as pl

from binsift.errors import DataError, read_option
from binsift.io.file import FileSet
from binsift.io.text.spellings import Spelling

_TOTAL = re.compile(
    r"((grand |sub)?totals?( général)?|sum|summe|gesamt\w*|all|合計|総計):?", re.IGNORECASE
)
# In a target of text, these are more likely missing values than a class.
_NULL_LIKE_CLASSES = ["NA", "N/A", "#N/A", "NaN", "nan", "NULL", "\\N"]
# A later year in two digits is more likely one of the last century.
_LAST_YEAR = 2045

# The first cell of each of a file's last few rows, where totals and notes would be.
type Tail = Sequence[str | None]


def refuse_rare_words(
    file: FileSet, name: str, spelling: Spelling, values: pl.Series, unparsed: pl.Series, tail: Tail
) -> None:
    """Refuse a column of numbers or dates with a few values, `unparsed`, that `spelling` misses.

    They would turn it into text. If `date_format=` was given, any number of them is refused.
    """
    words, date_format = unparsed.unique(maintain_order=True).to_list(), file.options.date_format
    if spelling.option == ("date_format", date_format):
        raise DataError(
            f"column {name!r} of {file.what} has {words[0]!r}, which does not follow "
            f"date_format={date_format!r} as others do"
        )
    is_single = len(unparsed) == 1 and len(values) >= 10
    if not (is_single or values.n_unique() - len(words) >= max(10, 4 * len(words))):
        return
    remedy = "else mend that row"
    if name in words:
        remedy = "if the header is repeated, drop those rows"
    elif words[-1] in tail:
        remedy = f"if it is a note below the table, {read_option('skip_footer', len(words))}"
    elif words == [values[0]] and file.text:
        line = (file.options.skip_rows or 0) + file.text.layout.body[0].line
        remedy = f"if that is the header, {read_option('skip_rows', line)}"
    raise DataError(
        f"column {name!r} of {file.what} holds {spelling.noun}, but also "
        f"{', '.join(map(repr, words))}. If that means missing, use "
        f"{read_option('null_values', words)}; if the column is text, "
        f"{read_option('text', [name])}; {remedy}"
    )


def refuse_two_readings(
    file: FileSet, name: str, candidates: Sequence[Spelling], values: pl.Series
) -> None:
    """Refuse `values` that two `candidates` both parse but differently, or of an unsure century."""
    frame = values.to_frame()
    option, setting = candidates[0].option or ("", "")
    parsed = [spelling.parse(pl.first()) for spelling in candidates]
    if len(parsed) > 1 and (differing := frame.filter(parsed[0] != parsed[1])).height:
        settings = (spelling.option[1] for spelling in candidates if spelling.option)
        raise DataError(
            f"column {name!r} of {file.what} has values such as {differing.item(0, 0)!r}, which "
            f"can be read in two ways; say which with {read_option(option, *settings)}"
        )
    has_short_year = option == "date_format" and "%y" in setting and not file.options.date_format
    if has_short_year and (late := frame.filter(parsed[0].dt.year() > _LAST_YEAR)).height:
        raise DataError(
            f"column {name!r} of {file.what} has {late.item(0, 0)!r}, whose century is unsure; "
            "save it with four digits, or take years up to 2069 with "
            + read_option(option, setting)
        )


def refuse_null_like_class(file: FileSet, name: str, target: pl.Expr) -> None:
    """Refuse a `target` of text that has a value such as NA."""
    suspects = file.frame.select(target.alias("")).filter(pl.first().is_in(_NULL_LIKE_CLASSES))
    for (value,) in suspects.head(1).collect().rows():
        raise DataError(
            f"the target, column {name!r} of {file.what}, has the value {value!r}. If that means "
            f"missing, use {read_option('null_values', [value])}; if it is a class, "
            + read_option("text", [name])
        )


def refuse_totals(file: FileSet, head: pl.Series, tail: Tail) -> None:
    """Refuse a row of `tail` that is labelled as a total, or an unlabelled last row of sums.

    The label must be rare in `head`, the first column's start. `skip_footer=` turns this off.
    """
    if file.options.skip_footer is not None:
        return
    for n_below, label in enumerate(reversed(tail)):
        is_rare = head.eq_missing(label).sum() <= len(file.sources) < len(head) - 1
        if is_rare and (_TOTAL.fullmatch(label) if label else not n_below and _ends_in_sum(file)):
            sign = f"starts with {label!r}" if label else "holds sums"
            raise DataError(
                f"a last row of {file.what} {sign}; "
                f"drop it with {read_option('skip_footer', n_below + 1)}, or keep it with 0"
            )


def _ends_in_sum(file: FileSet) -> bool:
    """Return whether the last row has the sum of a column of several values."""
    numbers = pl.all().str.strip_chars().cast(pl.Float64, strict=False)
    is_sum = numbers.sum().is_close(2 * numbers.last(), rel_tol=1e-6) & (numbers.last() != 0)
    return any(file.frame.select(is_sum & ((numbers != 0).sum() > 3)).collect().row(0))
