"""The types of a text file's columns, decided by all its rows in bounded memory.

Polars' own inference goes by the first rows, or else holds the whole file.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal, TypeAlias

import polars as pl

from binsift.feeds.progress import Bar, Progress
from binsift.feeds.stream import batches
from binsift.input import files

# In a column of numbers, times or Booleans, these stand for a missing value.
_MARKS = ["", "NA", "N/A", "#N/A", "NaN", "nan", "null", "NULL", "None"]
_FIRST_ROWS = 1000

Parser: TypeAlias = Callable[[pl.Expr], pl.Expr]
# What is known of a column beforehand: that it is "text", or text whose blanks count ("verbatim");
# that it is none ("value"); or that it is only "passed" on, so that any text must stay as it is.
Hint: TypeAlias = Literal["text", "verbatim", "value", "passed"]


def _times(form: str) -> Parser:
    return lambda text: text.str.replace("T", " ").str.to_datetime(
        form, time_unit="us", strict=False
    )


# Each gives null for what it cannot read. A column takes the first that reads all its values.
_PARSERS: list[Parser] = [
    lambda text: pl.when(text.is_null()).then(None),
    lambda text: text.cast(pl.Int64, strict=False),
    lambda text: text.cast(pl.Int128, strict=False),
    lambda text: text.cast(pl.Float64, strict=False),
    lambda text: text.str.to_lowercase().replace_strict(
        {"true": True, "false": False}, default=None, return_dtype=pl.Boolean
    ),
    lambda text: text.str.to_date("%Y-%m-%d", strict=False),
    *map(_times, ("%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S%.f%#z")),
]


def _stripped(place: int) -> pl.Expr:
    return pl.nth(place).str.strip_chars()


def _is_unread(text: pl.Expr, parser: Parser) -> pl.Expr:
    return parser(text).is_null() & ~text.is_in(_MARKS) & text.is_not_null()


class TextFile:
    """A `frame` of strings, and the types found for its columns so far. Columns go by place."""

    def __init__(
        self, frame: pl.LazyFrame, what: str, hints: Mapping[int, Hint], progress: Progress
    ) -> None:
        self._frame, self._what, self._hints, self._progress = frame, what, hints, progress
        # None for text.
        self._parsers: dict[int, Parser | None] = {
            place: None for place, hint in hints.items() if hint in ("text", "verbatim")
        }

    def typed(self, places: Iterable[int]) -> pl.LazyFrame:
        """The frame, with at least these columns in their types."""
        if new := sorted(set(places) - self._parsers.keys()):
            self._find(new)
        names, exprs = self._frame.collect_schema().names(), []
        for place, parser in self._parsers.items():
            if parser:
                exprs.append(parser(_stripped(place)).alias(names[place]))
            elif self._hints.get(place) not in ("verbatim", "passed"):
                exprs.append(_stripped(place).replace("", None))
        return self._frame.with_columns(exprs)

    def _evidence(self, place: int) -> pl.Expr:
        """The column's text. A number with leading zeros is a code, which no parser is to take."""
        text = _stripped(place)
        if self._hints.get(place) == "value":
            return text
        return pl.when(text.str.contains(r"^0\d+$")).then(pl.lit("code")).otherwise(text)

    def _find(self, places: Sequence[int]) -> None:
        """The first rows suggest a type, and a pass looks for a value that rules it out."""
        with files.reading(self._what):
            texts = (self._evidence(place).alias(str(place)) for place in places)
            head = self._frame.select(texts).head(_FIRST_ROWS).collect()
        samples = dict(zip(places, head.get_columns(), strict=True))
        while samples:
            self._parsers |= (guesses := _guesses(samples))
            checked = {place: parser for place, parser in guesses.items() if parser}
            unread = self._unread(checked) if checked and head.height == _FIRST_ROWS else {}
            samples = {place: pl.concat([samples[place], more]) for place, more in unread.items()}

    def _unread(self, parsers: Mapping[int, Parser]) -> dict[int, pl.Series]:
        """Some values of each column that its parser cannot read, if it has any."""
        texts = self._frame.select(self._evidence(place).alias(str(place)) for place in parsers)
        query = texts.select(
            pl.when(_is_unread(pl.col(str(place)), parser)).then(str(place))
            for place, parser in parsers.items()
        )
        unread: dict[int, pl.Series] = {}
        for batch in batches(query, self._what, Bar(self._progress, None, "row", "types")):
            for place, values in zip(parsers, batch, strict=True):
                if place not in unread and values.null_count() < len(values):
                    unread[place] = values.drop_nulls().head(_FIRST_ROWS)
        return unread


def _guesses(samples: Mapping[int, pl.Series]) -> dict[int, Parser | None]:
    texts = pl.DataFrame({"text": pl.concat(each.alias("").implode() for each in samples.values())})
    fails = texts.select(
        pl.first().list.eval(_is_unread(pl.element(), parser)).list.any().alias(str(number))
        for number, parser in enumerate(_PARSERS)
    )
    return {
        place: None if all(row) else _PARSERS[row.index(False)]
        for place, row in zip(samples, fails.iter_rows(), strict=True)
    }
