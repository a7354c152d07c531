"""The types of a text file's columns, decided by all its rows in bounded memory.

Polars' own inference goes by the first rows, or else holds the whole file.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, TypeAlias

import polars as pl

from binsift.errors import DataError
from binsift.feeds import spellings
from binsift.feeds.progress import Bar, Progress
from binsift.feeds.spellings import MARKS, PLAIN, Spelling
from binsift.feeds.stream import batches
from binsift.input import files
from binsift.input.files.dialect import option

_FIRST_ROWS = 1000
# A column of numbers or times may have so many different words; with more, it holds codes.
_STRAYS = 5
# Stands for digits with a leading zero, which no spelling is to take.
_CODE = "\0code"
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|合計):?", re.IGNORECASE)

# What is known of a column beforehand: that it is "text", or text whose blanks count ("verbatim");
# that it is none ("value"); that it is read as "levels", whatever they look like; or that it is
# only "passed" on, so that any text must stay as it is.
Hint: TypeAlias = Literal["text", "verbatim", "value", "levels", "passed"]


class TextFile:
    """A file of strings, and the types found for its columns so far. Columns go by place."""

    def __init__(self, file: files.File, hints: Mapping[int, Hint], progress: Progress) -> None:
        assert file.text is not None
        self._frame, self._what, self._dialect = file.frame, file.what, file.dialect
        self._names, self._progress = file.frame.collect_schema().names(), progress
        self._decimal = file.dialect.decimal or spellings.decimal_mark(file.text.cells)
        # Where semicolons separate, 1.234 is as likely a thousand as one.
        self._doubts_points = self._decimal == "," or (
            not self._decimal and file.text.separator == ";"
        )
        self._hints = dict(hints)
        # None for text.
        self._chosen: dict[int, Spelling | None] = {
            place: None for place, hint in hints.items() if hint in ("text", "verbatim")
        }

    def typed(self, places: Iterable[int]) -> pl.LazyFrame:
        """The frame, with at least these columns in their types."""
        if new := sorted(set(places) - self._chosen.keys()):
            with files.reading(self._what):
                self._find(new)
        exprs = []
        for place, spelling in self._chosen.items():
            if spelling:
                exprs.append(spelling.parse(self._stripped(place)).alias(self._names[place]))
            elif self._hints.get(place) not in ("verbatim", "passed"):
                exprs.append(self._stripped(place).replace("", None))
        return self._frame.with_columns(exprs)

    def _stripped(self, place: int) -> pl.Expr:
        text, nulls = pl.nth(place).str.strip_chars(), self._dialect.null_values
        return text.replace([each.strip() for each in nulls], None) if nulls else text

    def _evidence(self, place: int) -> pl.Expr:
        text = self._stripped(place)
        if self._hints.get(place) != "value" and not self._dialect.date_format:
            text = pl.when(text.str.contains(r"^0\d+$")).then(pl.lit(_CODE)).otherwise(text)
        return text.alias(str(place))

    def _find(self, places: Sequence[int]) -> None:
        """The first rows suggest a type, and a pass looks for values that rule it out."""
        texts = self._frame.select(map(self._evidence, dict.fromkeys([*places, 0])))
        head = texts.head(_FIRST_ROWS).collect()
        is_whole = head.height < _FIRST_ROWS
        last: object = head["0"].last()
        samples = {place: head[str(place)].alias("") for place in places}
        # The spellings that a pass has held against all rows of each column.
        checked: set[tuple[int, Spelling]] = set()
        found: dict[int, list[Spelling]] = {}
        while samples:
            found |= self._candidates(samples)
            due = [(p, each) for p in samples for each in found[p] if (p, each) not in checked]
            if is_whole or not due:
                break
            missed, last = self._missed(due)
            checked.update(due)
            for place, more in missed:
                known = samples[place]
                samples[place] = pl.concat([known.filter(~known.is_in(more.implode())), more])
            for place in samples.keys() - {place for place, _ in missed}:
                self._choose(place, found[place], samples.pop(place))
        self._refuse_total(head["0"], last)
        for place, sample in samples.items():
            self._choose(place, found[place], sample)

    def _candidates(self, samples: Mapping[int, pl.Series]) -> dict[int, list[Spelling]]:
        """For each column, the spelling that reads it or nearly does, and any rival to that."""
        lists = pl.concat(each.implode() for each in samples.values()).to_frame("text")
        fails = lists.select(
            pl.first().list.eval(each.misses(pl.element())).list.any().alias(str(number))
            for number, each in enumerate(PLAIN)
        )
        found = {}
        for (place, sample), row in zip(samples.items(), fails.iter_rows(), strict=True):
            plain = [] if all(row) else [PLAIN[row.index(False)]]
            is_settled = plain and row[0] and not self._dialect.date_format
            is_doubted = is_settled and self._doubts_points and plain[0].option
            if self._hints.get(place) in ("levels", "passed") or not row[0]:
                found[place] = plain
            else:
                found[place] = (
                    plain if is_settled and not is_doubted else self._others(sample, plain)
                )
        return found

    def _others(self, sample: pl.Series, plain: list[Spelling]) -> list[Spelling]:
        values = sample.filter(~sample.is_in(MARKS)).unique(maintain_order=True)
        few, told = values.gather([0, len(values) // 2, -1]).to_list(), self._dialect.date_format
        if _CODE in values or not (told or re.search(r"\d|true|false", "".join(few), re.I)):
            return plain
        others = [*spellings.typed_by_people(few, self._decimal)]
        tried = [*([spellings.dated(told)] if told else ()), *(plain or PLAIN[1:]), *others]
        frame, text = values.to_frame("text"), pl.first()
        misses = frame.select(each.misses(text).sum().alias(str(n)) for n, each in enumerate(tried))
        least = min(misses.row(0))
        if least > _STRAYS or least >= len(values) - 1 > 0 or least == len(values):
            return []
        best, *rest = (each for each, n in zip(tried, misses.row(0), strict=True) if n == least)
        if told and best is tried[0]:
            return [best]
        rival = next((e for e in rest if best.option and e.option not in (None, best.option)), None)
        if rival and self._decimal and rival.option == ("decimal", self._decimal):
            return [rival]
        return [best, rival] if rival else [best]

    def _missed(
        self, due: Sequence[tuple[int, Spelling]]
    ) -> tuple[list[tuple[int, pl.Series]], object]:
        """Some values that each spelling cannot read, if it has any; and the last first cell."""
        texts = self._frame.select(map(self._evidence, dict.fromkeys([0, *(p for p, _ in due)])))
        own = (
            pl.when(each.misses(pl.col(str(place)))).then(str(place)).alias(f"missed {number}")
            for number, (place, each) in enumerate(due)
        )
        missed: dict[int, pl.Series] = {}
        last, bar = None, Bar(self._progress, None, "row", "types")
        for batch in batches(texts.select(*own, "0"), self._what, bar):
            last = batch["0"].last()
            for number, values in enumerate(batch.get_columns()[:-1]):
                known = missed.get(number, values.clear())
                if values.null_count() < len(values) and known.n_unique() <= _STRAYS:
                    missed[number] = _few(pl.concat([known, values.drop_nulls()]))
        return [(due[number][0], more.alias("")) for number, more in missed.items()], last

    def _choose(self, place: int, found: Sequence[Spelling], sample: pl.Series) -> None:
        """Refuses a column that could be read in two ways, or that a few words would make text."""
        self._chosen[place] = found[0] if found else None
        if not found or (len(found) == 1 and self._hints.get(place) in ("levels", "passed")):
            return
        where, text = f"column {self._names[place]!r} of {self._what}", pl.first()
        frame = sample.filter(~sample.is_in(MARKS)).to_frame("text")
        strays = frame.filter(found[0].misses(text)).to_series()
        if len(strays):
            self._chosen[place], words = None, strays.unique(maintain_order=True).to_list()
            is_rare = len(strays) == 1 and frame.height >= 10
            if is_rare or frame.n_unique() - len(words) >= max(10, 4 * len(words)):
                raise DataError(
                    f"{where} holds {found[0].kind}, but also {', '.join(map(repr, words))}. If "
                    f"that means missing, use {option('null_values', words)}; if the column is "
                    f"text, {option('text', [self._names[place]])}; else mend that row"
                )
        elif len(found) > 1:
            first, second = (each.option or ("", "") for each in found)
            differing = frame.filter(found[0].parse(text) != found[1].parse(text))
            if differing.height:
                raise DataError(
                    f"{where} has values such as {differing.item(0, 0)!r}, which can be read in "
                    f"two ways; say which with {option(first[0], first[1], second[1])}"
                )

    def _refuse_total(self, head: pl.Series, last: object) -> None:
        is_total = isinstance(last, str) and _TOTAL.fullmatch(last)
        if is_total and self._dialect.skip_footer is None and last not in head[:-1]:
            raise DataError(
                f"the last row of {self._what} starts with {last!r}; drop it with "
                f"{option('skip_footer', 1)}, or keep it with 0"
            )


def _few(values: pl.Series) -> pl.Series:
    """The first different values, and one more if any repeats."""
    is_new = values.is_first_distinct()
    return pl.concat([values.filter(is_new).head(_FIRST_ROWS), values.filter(~is_new).head(1)])
