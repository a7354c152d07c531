"""The ways in which a text file spells numbers, Booleans and times."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import polars as pl

# In a column of numbers, times or Booleans, these stand for a missing value.
MARKS = [
    *("", "NA", "N/A", "n/a", "na", "N/a", "n.a.", "NaN", "nan", "NaT", "<NA>", "\\N"),
    *("null", "NULL", "Null", "None", "?", ".", "-", "--", "\N{EN DASH}", "\N{EM DASH}"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
]
_SYMBOL = re.compile("[%$€£¥₹]")
# Such a cell can only be read with this decimal mark.
_SURE = {
    mark: re.compile(
        rf"[-+]?((\d+{own}(\d\d?|\d{{4,}}))|(0|\d{{4,}}|\d+({other}\d{{3}})+){own}\d+)"
    )
    for mark, own, other in ((".", r"\.", ","), (",", ",", r"\."))
}
_DAYS = [
    *(mark.join(("%Y", "%m", "%d")) for mark in "/."),
    *(
        mark.join((a, b, year))
        for year in ("%y", "%Y")
        for mark in "/.-"
        for a, b in (("%d", "%m"), ("%m", "%d"))
    ),
    *("%d-%b-%y", "%d-%b-%Y", "%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y", "%Y年%m月%d日"),
]
_CLOCKS = ("", " %H:%M:%S", " %H:%M", " %I:%M:%S %p", " %I:%M %p")
_DATE_LIKE = re.compile(r"\w+\W+\w+\W+\d\d.*|\d{4}\D\d+\D\d+.*")


class Spelling(NamedTuple):
    """`parse` gives null for what it cannot read."""

    parse: Callable[[pl.Expr], pl.Expr]
    # What it reads, in a message.
    kind: str = "numbers"
    # The option that picks it over a rival, and its value for that.
    option: tuple[str, str] | None = None

    def misses(self, text: pl.Expr) -> pl.Expr:
        """Which values it cannot read."""
        return self.parse(text).is_null() & ~text.is_in(MARKS) & text.is_not_null()


def _iso(form: str) -> Spelling:
    return Spelling(
        lambda text: text.str.replace("T", " ").str.to_datetime(form, time_unit="us", strict=False),
        "times",
    )


def _either(*spellings: Spelling) -> Spelling:
    return Spelling(lambda text: pl.coalesce(each.parse(text) for each in spellings), "times")


_SECONDS, _MINUTES = _iso("%Y-%m-%d %H:%M:%S%.f"), _iso("%Y-%m-%d %H:%M")
_FLOATS = Spelling(lambda text: text.cast(pl.Float64, strict=False), option=("decimal", "."))
# What programs write. A column takes the first that reads all its values.
PLAIN = [
    Spelling(lambda text: pl.when(text.is_null()).then(None)),
    Spelling(lambda text: text.cast(pl.Int64, strict=False)),
    Spelling(lambda text: text.cast(pl.Int128, strict=False)),
    _FLOATS,
    Spelling(
        lambda text: text.str.to_lowercase().replace_strict(
            {"true": True, "false": False}, default=None, return_dtype=pl.Boolean
        ),
        "Booleans",
    ),
    # The format alone would take the year 1 from 01-02-03.
    Spelling(
        lambda text: (
            pl.when(text.str.find("-", literal=True) == 4)
            .then(text)
            .str.to_date("%Y-%m-%d", strict=False)
        ),
        "dates",
    ),
    _SECONDS,
    _MINUTES,
    _iso("%Y-%m-%d %H:%M:%S%.f%#z"),
]
# A spreadsheet leaves out a time of midnight.
_MIXED = _either(
    _SECONDS, _MINUTES, Spelling(lambda text: PLAIN[5].parse(text).cast(pl.Datetime("us")))
)


def decimal_mark(cells: Sequence[str]) -> str | None:
    """The one that some of `cells` must have, if none must have the other."""
    marks = [mark for mark, sure in _SURE.items() if any(map(sure.fullmatch, cells))]
    return marks[0] if len(marks) == 1 else None


@cache
def _numbers(decimal: str, symbol: str, *, whole: bool) -> Spelling:
    """As a spreadsheet shows them: in groups of three, with a `symbol`, negatives in brackets."""
    group, mark = ("[, ']", r"\.") if decimal == "." else ("[. ']", ",")
    fraction = "" if whole else rf"({mark}\d+)?([eE][-+]?\d+)?"
    number = rf"^[-+]?([1-9]\d{{0,2}}({group}\d{{3}})+|\d+){fraction}$"

    def parse(text: pl.Expr) -> pl.Expr:
        text = text.str.normalize("NFKC").str.replace_many(["\N{MINUS SIGN}", "\u2019"], ["-", "'"])
        if symbol:
            text = text.str.replace(rf" ?[{symbol}] ?", "")
        text = text.str.replace(r"^\((.+)\)$|^(.+)-$", "-${1}${2}")
        text = pl.when(text.str.contains(number)).then(text.str.replace_all(group, ""))
        values = text.str.replace(",", ".").cast(pl.Int64 if whole else pl.Float64, strict=False)
        return values / 100 if symbol == "%" else values

    return Spelling(parse, option=("decimal", decimal))


@cache
def dated(form: str) -> Spelling:
    """Dates, or dates with times, in a format of `strptime`."""

    def parse(text: pl.Expr) -> pl.Expr:
        if re.search("%[HITRscX+]", form):
            times = text.str.to_datetime(form, time_unit="us", strict=False)
        else:
            times = text.str.to_date(form, strict=False)
        # Polars would take 24 for a whole year.
        return pl.when(times.dt.year() >= 100).then(times)

    return Spelling(parse, "dates", ("date_format", form))


def typed_by_people(values: Sequence[str], decimal: str | None) -> Iterator[Spelling]:
    """The other spellings that a column with these few `values` may have."""
    if any(re.fullmatch(r"[\W\d]*\d[\W\deE]*", value) for value in values):
        symbol = found[0] if (found := _SYMBOL.search("".join(values))) else ""
        for mark in decimal or ".,":
            yield from (_numbers(mark, symbol, whole=whole) for whole in (True, False))
    forms: dict[str, None] = {}
    for value in filter(_DATE_LIKE.fullmatch, values):
        for form in (
            day + clock
            for day in _DAYS
            for clock in _CLOCKS[(":" in value) :][: 1 + 3 * (":" in value)]
        ):
            with suppress(ValueError):
                dt.datetime.strptime(value, form)
                forms[form] = None
    # With dots, no country puts the month first.
    yield from (dated(form) for form in forms if not form.startswith("%m."))
    if any(re.match(r"\d{4}-", value) for value in values):
        yield _MIXED
