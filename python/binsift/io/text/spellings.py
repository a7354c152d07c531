"""The ways in which a text file spells numbers, Booleans and times."""

import datetime as dt
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, reduce
from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl

# In a column of numbers, times or Booleans, these stand for a missing value.
NULL_MARKS = [
    *("", "NA", "N/A", "n/a", "na", "N/a", "n.a.", "NaN", "nan", "NaT", "<NA>", "\\N"),
    *("null", "NULL", "Null", "None", "?", ".", "-", "--", "\N{EN DASH}", "\N{EM DASH}"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
]
_UNIT_SYMBOL = re.compile("[%$€£¥₹]")
# For each decimal mark, the cells that can be read with it alone.
_PROOF_OF_MARK = {
    mark: re.compile(
        rf"[-+]?((\d+{point}(\d\d?|\d{{4,}}))|(0|\d{{4,}}|\d+({group}\d{{3}})+){point}\d+)"
    )
    for mark, point, group in ((".", r"\.", ","), (",", ",", r"\."))
}
_NUMBER_LIKE = re.compile(r"[-+]?\d[\d.,]*")
# A list such as 1,2,3 proves nothing about the decimal mark.
_LIST = re.compile(r"[.,]\d\d?[.,]")
_DAY_FORMATS = [
    *(mark.join(("%Y", "%m", "%d")) for mark in "/."),
    *(mark.join(("%d", "%m", year)) for year in ("%y", "%Y") for mark in "/.-"),
    # With dots, no country puts the month first.
    *(mark.join(("%m", "%d", year)) for year in ("%y", "%Y") for mark in "/-"),
    *(mark.join(("%y", "%m", "%d")) for mark in "/.-"),
    *("%d-%b-%y", "%d-%b-%Y", "%d%b%Y", "%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y"),
    *("%b %d %Y", "%Y年%m月%d日"),
]
_TIME_FORMATS = ("%H:%M:%S", "%H:%M:%S.%f", "%H:%M", "%I:%M:%S %p", "%I:%M %p", "%I:%M%p")
# What may follow the day in a format.
_TIME_SUFFIXES = [*(f" {t}" for t in _TIME_FORMATS), ", %H:%M:%S", ", %I:%M:%S %p", ":%H:%M:%S"]
_TIME_START = "[ ,:T]*%[HITRscX+]"
_DATE_LIKE = re.compile(r"\w+\W+\w+\W+\d\d.*|\d{4}\D\d+\D\d+.*|\d\d?[A-Za-z]{3}\d{4}.*")
_VALUE_LIKE = re.compile(
    r"[\W\d]*\d[\W\deapm]*|[-+]?inf(inity)?|true|false|-?\d+ days?\W+[\d:.]+", re.IGNORECASE
)
# A version has dots too, but no zeros in front.
_VERSION = re.compile(r"\d\.\d+\.\d\d?|\d+\.\d\.\d\d?")


class Spelling(NamedTuple):
    """One way to write values of one type. `parse` gives null for text that does not follow it."""

    parse: Callable[[pl.Expr], pl.Expr]
    # What a message calls the values.
    noun: str = "numbers"
    # The option of `read` that picks this spelling over a rival, and its setting for that.
    option: tuple[str, str] | None = None

    def fails(self, text: pl.Expr) -> pl.Expr:
        """Return whether each cell is neither missing nor in this spelling."""
        return self.parse(text).is_null() & ~text.is_in(NULL_MARKS) & text.is_not_null()

    def unparsed(self, cells: pl.Series) -> pl.Series:
        """Return the `cells` that are neither missing nor in this spelling."""
        return cells.alias("").to_frame().filter(self.fails(pl.first())).to_series()

    def is_rival(self, other: Spelling) -> bool:
        """Return whether the two spellings are different settings of one option."""
        a, b = self.option, other.option
        return bool(a and b and a[0] == b[0] and a[1] != b[1])


def _iso_datetime(pattern: str) -> Spelling:
    def parse(text: pl.Expr) -> pl.Expr:
        return text.str.replace("T", " ").str.to_datetime(pattern, time_unit="us", strict=False)

    return Spelling(parse, "times")


def _iso_date(text: pl.Expr) -> pl.Expr:
    # The format alone would take the year 1 from 01-02-03.
    has_full_year = text.str.find("-", literal=True) == 4
    return pl.when(has_full_year).then(text).str.to_date("%Y-%m-%d", strict=False)


def _either(*spellings: Spelling, option: tuple[str, str] | None = None) -> Spelling:
    """Return a spelling of times that parses each cell by the first of `spellings` that can."""

    def parse(text: pl.Expr) -> pl.Expr:
        # `coalesce` would mix the columns, if `text` stands for several.
        return reduce(pl.Expr.fill_null, (spelling.parse(text) for spelling in spellings))

    return Spelling(parse, "times", option)


@cache
def _in_all_cases(word: str) -> list[str]:
    """Return `word` in every mix of cases. Looking those up is faster than lowering a column."""
    return list(map("".join, product(*zip(word, word.upper(), strict=True))))


def _boolean(text: pl.Expr) -> pl.Expr:
    true, false = _in_all_cases("true"), _in_all_cases("false")
    return pl.when(text.is_in(true + false)).then(text.is_in(true))


NULLS = Spelling(lambda text: pl.when(text.is_null()).then(None))
FLOATS = Spelling(lambda text: text.cast(pl.Float64, strict=False), option=("decimal", "."))
_ISO_DATES = Spelling(_iso_date, "dates")
_ISO_SECONDS = _iso_datetime("%Y-%m-%d %H:%M:%S%.f")
_ISO_MINUTES = _iso_datetime("%Y-%m-%d %H:%M")
# The plain spellings are those that programs write. A column takes the first that parses it all.
PLAIN = [
    NULLS,
    Spelling(lambda text: text.cast(pl.Int64, strict=False)),
    Spelling(lambda text: text.cast(pl.Int128, strict=False)),
    FLOATS,
    Spelling(_boolean, "Booleans"),
    _ISO_DATES,
    _ISO_SECONDS,
    _ISO_MINUTES,
    _iso_datetime("%Y-%m-%d %H:%M:%S%.f%#z"),
]
# A spreadsheet leaves out a time of midnight.
_ISO_MIXED = _either(_ISO_SECONDS, _ISO_MINUTES, _ISO_DATES)
_ISO_UTC = Spelling(
    lambda text: _ISO_SECONDS.parse(text.str.extract("^(.*) UTC$")).dt.replace_time_zone("UTC"),
    "times",
)


def _time_of_day(pattern: str) -> Spelling:
    return Spelling(lambda text: text.str.to_time(pattern, strict=False), "times")


_TIMES_OF_DAY = _either(*map(_time_of_day, ("%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p")))


def _duration(text: pl.Expr) -> pl.Expr:
    """Parse a duration such as 26:30:00, or with days in front as Python and pandas write it."""
    pattern = r"^(?:(-?\d+) days?,? \+?|(-))?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)$"
    days, hours, minutes, seconds = (
        text.str.extract(pattern, group).cast(pl.Float64) for group in (1, 3, 4, 5)
    )
    seconds = ((days.fill_null(0) * 24 + hours) * 60 + minutes) * 60 + seconds
    sign = 1 - 2 * text.str.contains(r"^-\d+:").cast(pl.Int8)
    return (sign * seconds * 1e6).round().cast(pl.Int64, strict=False).cast(pl.Duration("us"))


def first_plain(samples: Sequence[pl.Series]) -> list[Spelling | None]:
    """Return for each sample the first of `PLAIN` that parses all of it, or None."""
    chosen: list[Spelling | None] = [None] * len(samples)
    # Most spellings fail in the first values, so those are tried first.
    heads = [sample.head(4) for sample in samples]
    for spelling in PLAIN:
        passing = [number for number, choice in enumerate(chosen) if choice is None]
        for cells in (heads, samples):
            if passing:
                text = pl.concat(cells[number] for number in passing).to_frame("text")
                fails = text.select(spelling.fails(pl.first())).to_series().to_numpy()
                owners = np.repeat(passing, [len(cells[number]) for number in passing])
                passing = np.setdiff1d(passing, owners[fails]).tolist()
        for number in passing:
            chosen[number] = spelling
    return chosen


def may_be_value(text: str) -> bool:
    """Return whether `text` may be a number, Boolean or time. Most words fail this quick test."""
    return bool(_VALUE_LIKE.fullmatch(text) or _DATE_LIKE.fullmatch(text))


def decimal_mark(columns: Iterable[Sequence[str]]) -> str | None:
    """Return the decimal mark that some numbers in `columns` need, if none needs the other."""
    marks = set()
    for cells in (set(column).difference(NULL_MARKS) for column in columns):
        if all(map(_NUMBER_LIKE.fullmatch, cells)) and not any(map(_LIST.search, cells)):
            marks |= {m for m, proof in _PROOF_OF_MARK.items() if any(map(proof.fullmatch, cells))}
    return marks.pop() if len(marks) == 1 else None


@cache
def _formatted_numbers(decimal: str, symbol: str, *, whole: bool) -> Spelling:
    """Return a spreadsheet's spelling: digits in groups, any `symbol`, negatives in brackets."""
    group, mark = ("[, ']", r"\.") if decimal == "." else ("[. ']", ",")
    fraction = "" if whole else rf"({mark}\d+)?([eE][-+]?\d+)?"
    lakhs = r"|[1-9]\d?(,\d\d)+,\d{3}" if decimal == "." else ""
    number = rf"^[-+]?([1-9]\d{{0,2}}({group}\d{{3}})+{lakhs}|\d+){fraction}$"

    def parse(text: pl.Expr) -> pl.Expr:
        text = text.str.normalize("NFKC").str.replace_many(["\N{MINUS SIGN}", "\u2019"], ["-", "'"])
        if symbol == "%":
            # Without its sign, 15 could be either share.
            text = pl.when(text.str.contains("%|^0$")).then(text)
        if symbol:
            # Accountants write a dash for zero.
            text = text.str.replace(rf" *[{symbol}] *", "").replace("-", "0")
        text = text.str.replace(r"^\((.+)\)$|^(.+)-$", "-${1}${2}")
        text = pl.when(text.str.contains(number)).then(text.str.replace_all(group, ""))
        text = text.str.replace(",", ".")
        values = text.cast(pl.Int64 if whole else pl.Float64, strict=False)
        if symbol != "%":
            return values
        # A division would round once more, and miss 0.83.
        return (text + "e-2").cast(pl.Float64, strict=False).fill_null(values / 100)

    return Spelling(parse, option=("decimal", decimal))


@cache
def of_date_format(date_format: str) -> Spelling:
    """Return the spelling of dates or times in a format of `strptime`. Midnight may be left out."""
    time = re.search(_TIME_START, date_format)
    pattern = date_format.replace(".%f", "%.f")

    def parse(text: pl.Expr) -> pl.Expr:
        if time:
            parsed = text.str.to_datetime(pattern, time_unit="us", strict=False)
        else:
            parsed = text.str.to_date(pattern, strict=False)
        # Polars would take 24 for a whole year.
        return pl.when(parsed.dt.year() >= 100).then(parsed)

    exact = Spelling(parse, "dates", ("date_format", date_format))
    if time and "%d" in (day := date_format[: time.start()]) and "%z" not in date_format:
        return _either(exact, of_date_format(day), option=exact.option)
    return exact


def with_day_of(date_format: str) -> list[Spelling]:
    """Return the spellings that write the day as `date_format` does, with any time or none."""
    day = re.split(_TIME_START, date_format)[0]
    formats = [day, date_format, *(day + suffix for suffix in _TIME_SUFFIXES)]
    return list(map(of_date_format, dict.fromkeys(formats)))


def formatted(values: pl.Series, decimal: str | None) -> Iterator[Spelling]:
    """Yield the spellings beyond `PLAIN` that a column with these distinct `values` may have."""
    examples = values.gather([0, len(values) // 2, -1]).to_list()
    if any(re.fullmatch(r"[\W\d]*\d[\W\deE]*", value) for value in examples):
        symbol = match[0] if (match := _UNIT_SYMBOL.search("".join(examples))) else ""
        for mark in decimal or ".,":
            yield from (_formatted_numbers(mark, symbol, whole=whole) for whole in (True, False))
    with_time = values.filter(values.str.contains(":")).head(1)
    yield from map(of_date_format, _date_formats([*examples, *with_time], values))
    if any(re.match(r"\d{4}-", value) for value in examples):
        yield from (_ISO_MIXED, _ISO_UTC)
    if any(re.match(r"\d\d?:\d\d", value) for value in examples):
        yield _TIMES_OF_DAY
    if any(re.search(r"\d:\d\d:\d\d", value) for value in examples):
        yield Spelling(_duration, "durations")


def _date_formats(examples: Sequence[str], values: pl.Series) -> list[str]:
    """Return the date formats that parse any of the `examples` from a column's `values`."""
    formats: dict[str, None] = {}
    for value in examples:
        if _DATE_LIKE.fullmatch(value) and not _VERSION.fullmatch(value):
            for day, time in product(_DAY_FORMATS, _TIME_SUFFIXES if ":" in value else [""]):
                with suppress(ValueError):
                    dt.datetime.strptime(value, day + time)
                    formats[day + time] = None
    others = [date_format for date_format in formats if not date_format.startswith("%y")]
    if 0 < len(others) < len(formats):
        # Days are more varied than years, so a varied first number is no year.
        n_first, n_third = (
            values.str.extract(p).n_unique() for p in (r"^(\d+)", r"^\d+.\d+.(\d+)")
        )
        if n_first > n_third:
            return others
    return list(formats)
