"""The types of a text file's columns, decided by all its rows in bounded memory.

Polars' own inference goes by the first rows, or else holds the whole file.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

import polars as pl

from binsift.feeds.progress import Bar, Progress
from binsift.feeds.stream import batches
from binsift.input import files

# In a column of numbers, times or Booleans, these stand for a missing value.
_MARKS = ["", "NA", "N/A", "#N/A", "NaN", "nan", "null", "NULL", "None"]
_FIRST_ROWS = 1000

Parser: TypeAlias = Callable[[pl.Expr], pl.Expr]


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


def _text(place: int) -> pl.Expr:
    return pl.nth(place).str.strip_chars()


def _is_unread(text: pl.Expr, parser: Parser) -> pl.Expr:
    return parser(text).is_null() & ~text.is_in(_MARKS) & text.is_not_null()


def parsers(
    frame: pl.LazyFrame, what: str, places: Iterable[int], progress: Progress
) -> dict[int, Parser | None]:
    """How to read the columns at `places` of a `frame` of strings; None for text.

    The first rows suggest a type, and a pass looks for a value that rules it out.
    """
    places = list(places)
    with files.reading(what):
        head = frame.select(map(_text, places)).head(_FIRST_ROWS).collect()
    samples = dict(zip(places, head.get_columns(), strict=True))
    found: dict[int, Parser | None] = {}
    while samples:
        found |= (guesses := _guesses(samples))
        checked = {place: parser for place, parser in guesses.items() if parser}
        if head.height < _FIRST_ROWS or not checked:
            break
        query = frame.select(
            pl.when(_is_unread(_text(place), parser)).then(_text(place)).alias(str(place))
            for place, parser in checked.items()
        )
        unread: dict[int, pl.Series] = {}
        for batch in batches(query, what, Bar(progress, None, "row", "types")):
            for place, values in zip(checked, batch, strict=True):
                if place not in unread and values.null_count() < len(values):
                    unread[place] = values.drop_nulls().head(_FIRST_ROWS)
        samples = {place: pl.concat([samples[place], more]) for place, more in unread.items()}
    return found


def _guesses(samples: Mapping[int, pl.Series]) -> dict[int, Parser | None]:
    texts = pl.DataFrame({"text": list(samples.values())}, {"text": pl.List(pl.String)})
    fails = texts.select(
        pl.first().list.eval(_is_unread(pl.element(), parser)).list.any().alias(str(number))
        for number, parser in enumerate(_PARSERS)
    )
    return {
        place: None if all(row) else _PARSERS[row.index(False)]
        for place, row in zip(samples, fails.iter_rows(), strict=True)
    }


def typed(frame: pl.LazyFrame, parsers: Mapping[int, Parser | None]) -> pl.LazyFrame:
    """`frame` with these columns parsed. Blanks around a value do not count."""
    names = frame.collect_schema().names()
    return frame.with_columns(
        (parser(_text(place)) if parser else _text(place).replace("", None)).alias(names[place])
        for place, parser in parsers.items()
    )
