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
_NUMBER_LIKE = re.compile(r"[-+]?\d[\d.,]*")
_LIST = re.compile(r"[.,]\d\d?[.,]")
_DAYS = [
    *(mark.join(("%Y", "%m", "%d")) for mark in "/."),
    *(mark.join(("%d", "%m", year)) for year in ("%y", "%Y") for mark in "/.-"),
    # With dots, no country puts the month first.
    *(mark.join(("%m", "%d", year)) for year in ("%y", "%Y") for mark in "/-"),
    *(mark.join(("%y", "%m", "%d")) for mark in "/.-"),
    *("%d-%b-%y", "%d-%b-%Y", "%d%b%Y", "%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y"),
    *("%b %d %Y", "%Y年%m月%d日"),
]
_TIMES = ("%H:%M:%S", "%H:%M:%S.%f", "%H:%M", "%I:%M:%S %p", "%I:%M %p", "%I:%M%p")
_CLOCKS = [*(f" {time}" for time in _TIMES), ", %H:%M:%S", ", %I:%M:%S %p", ":%H:%M:%S"]
_CLOCK_START = "[ ,:T]*%[HITRscX+]"
_DATE_LIKE = re.compile(r"\w+\W+\w+\W+\d\d.*|\d{4}\D\d+\D\d+.*|\d\d?[A-Za-z]{3}\d{4}.*")
_VALUE_LIKE = re.compile(
    r"[\W\d]*\d[\W\deapm]*|[-+]?inf(inity)?|true|false|-?\d+ days?\W+[\d:.]+", re.IGNORECASE
)
# A version has dots too, but no zeros in front.
_VERSION = re.compile(r"\d\.\d+\.\d\d?|\d+\.\d\.\d\d?")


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

    def missed(self, values: pl.Series) -> pl.Series:
        """Those values."""
        return values.alias("").to_frame().filter(self.misses(pl.first())).to_series()


def _iso(form: str) -> Spelling:
    return Spelling(
        lambda text: text.str.replace("T", " ").str.to_datetime(form, time_unit="us", strict=False),
        "times",
    )


def _either(*spellings: Spelling, option: tuple[str, str] | None = None) -> Spelling:
    def parse(text: pl.Expr) -> pl.Expr:
        # `coalesce` would mix the columns, if `text` stands for several.
        return reduce(pl.Expr.fill_null, (each.parse(text) for each in spellings))

    return Spelling(parse, "times", option)


@cache
def _cased(word: str) -> list[str]:
    """In every mix of cases. Looking those up is faster than lowering a column's case."""
    return list(map("".join, product(*zip(word, word.upper(), strict=True))))


_SECONDS, _MINUTES = _iso("%Y-%m-%d %H:%M:%S%.f"), _iso("%Y-%m-%d %H:%M")
_FLOATS = Spelling(lambda text: text.cast(pl.Float64, strict=False), option=("decimal", "."))
# What programs write. A column takes the first that reads all its values.
PLAIN = [
    Spelling(lambda text: pl.when(text.is_null()).then(None)),
    Spelling(lambda text: text.cast(pl.Int64, strict=False)),
    Spelling(lambda text: text.cast(pl.Int128, strict=False)),
    _FLOATS,
    Spelling(
        lambda text: pl.when(text.is_in(_cased("true") + _cased("false"))).then(
            text.is_in(_cased("true"))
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
_MIXED = _either(_SECONDS, _MINUTES, PLAIN[5])
_UTC = Spelling(
    lambda text: _SECONDS.parse(text.str.extract("^(.*) UTC$")).dt.replace_time_zone("UTC"), "times"
)


def _clock(form: str) -> Spelling:
    return Spelling(lambda text: text.str.to_time(form, strict=False), "times")


_CLOCK = _either(*map(_clock, ("%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p")))


def _duration(text: pl.Expr) -> pl.Expr:
    """As 26:30:00, or with the days in front, as Python and pandas write it."""
    pattern = r"^(?:(-?\d+) days?,? \+?|(-))?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)$"

    def part(number: int) -> pl.Expr:
        return text.str.extract(pattern, number).cast(pl.Float64)

    seconds = ((part(1).fill_null(0) * 24 + part(3)) * 60 + part(4)) * 60 + part(5)
    sign = 1 - 2 * text.str.contains(r"^-\d+:").cast(pl.Int8)
    return (sign * seconds * 1e6).round().cast(pl.Int64, strict=False).cast(pl.Duration("us"))


def plainest(samples: Sequence[pl.Series]) -> list[Spelling | None]:
    """For each sample, the first of `PLAIN` that reads it. Most fail in their first values."""
    found: list[Spelling | None] = [None] * len(samples)
    heads = [each.head(4) for each in samples]
    for spelling in PLAIN:
        places = [place for place, own in enumerate(found) if own is None]
        for tried in (heads, samples):
            if places:
                text = pl.concat(tried[place] for place in places).to_frame("text")
                missed = text.select(spelling.misses(pl.first())).to_series().to_numpy()
                owners = np.repeat(places, [len(tried[place]) for place in places])
                places = np.setdiff1d(places, owners[missed]).tolist()
        for place in places:
            found[place] = spelling
    return found


def may_be_value(text: str) -> bool:
    """A quick test that any number, Boolean or time passes, and most words do not."""
    return bool(_VALUE_LIKE.fullmatch(text) or _DATE_LIKE.fullmatch(text))


def decimal_mark(columns: Iterable[Sequence[str]]) -> str | None:
    """The one that some cells of numbers must have, if none must have the other."""
    marks = set()
    for cells in (set(own).difference(MARKS) for own in columns):
        if all(map(_NUMBER_LIKE.fullmatch, cells)) and not any(map(_LIST.search, cells)):
            marks |= {mark for mark, sure in _SURE.items() if any(map(sure.fullmatch, cells))}
    return marks.pop() if len(marks) == 1 else None


@cache
def _numbers(decimal: str, symbol: str, *, whole: bool) -> Spelling:
    """As a spreadsheet shows them: in groups of three, with a `symbol`, negatives in brackets."""
    group, mark = ("[, ']", r"\.") if decimal == "." else ("[. ']", ",")
    fraction = "" if whole else rf"({mark}\d+)?([eE][-+]?\d+)?"
    lakhs = r"|[1-9]\d?(,\d\d)+,\d{3}" * (decimal == ".")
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
def dated(form: str) -> Spelling:
    """Dates, or dates with times, in a format of `strptime`. Midnight may be left out."""
    clock, own = re.search(_CLOCK_START, form), form.replace(".%f", "%.f")

    def parse(text: pl.Expr) -> pl.Expr:
        if clock:
            times = text.str.to_datetime(own, time_unit="us", strict=False)
        else:
            times = text.str.to_date(own, strict=False)
        # Polars would take 24 for a whole year.
        return pl.when(times.dt.year() >= 100).then(times)

    whole = Spelling(parse, "dates", ("date_format", form))
    if clock and "%d" in form[: clock.start()] and "%z" not in form:
        return _either(whole, dated(form[: clock.start()]), option=whole.option)
    return whole


def on_days_like(form: str) -> Iterator[Spelling]:
    """The spellings that write the day as the format `form` does, with any time or none."""
    day = re.split(_CLOCK_START, form)[0]
    return map(dated, dict.fromkeys([day, form, *(day + clock for clock in _CLOCKS)]))


def typed_by_people(values: pl.Series, decimal: str | None) -> Iterator[Spelling]:
    """The other spellings that a column with these different `values` may have."""
    few = values.gather([0, len(values) // 2, -1]).to_list()
    if any(re.fullmatch(r"[\W\d]*\d[\W\deE]*", value) for value in few):
        symbol = found[0] if (found := _SYMBOL.search("".join(few))) else ""
        for mark in decimal or ".,":
            yield from (_numbers(mark, symbol, whole=whole) for whole in (True, False))
    yield from map(
        dated, _formats([*few, *values.filter(values.str.contains(":")).head(1)], values)
    )
    if any(re.match(r"\d{4}-", value) for value in few):
        yield from (_MIXED, _UTC)
    if any(re.match(r"\d\d?:\d\d", value) for value in few):
        yield _CLOCK
    if any(re.search(r"\d:\d\d:\d\d", value) for value in few):
        yield Spelling(_duration, "durations")


def _formats(few: Sequence[str], values: pl.Series) -> list[str]:
    """Those that read any of a `few` of the `values`."""
    forms: dict[str, None] = {}
    for value in few:
        if _DATE_LIKE.fullmatch(value) and not _VERSION.fullmatch(value):
            for day, clock in product(_DAYS, _CLOCKS if ":" in value else [""]):
                with suppress(ValueError):
                    dt.datetime.strptime(value, day + clock)
                    forms[day + clock] = None
    if any(form.startswith("%y") for form in forms):
        # Days are more varied than years.
        first, last = (values.str.extract(own).n_unique() for own in (r"^(\d+)", r"^\d+.\d+.(\d+)"))
        others = [form for form in forms if not form.startswith("%y")]
        return others if first > last and others else list(forms)
    return list(forms)
