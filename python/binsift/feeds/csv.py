"""The types of a text file's columns, decided by all its rows in bounded memory.

Polars' own inference goes by the first rows, or else holds the whole file.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, TypeAlias

import polars as pl

from binsift.feeds import spellings
from binsift.feeds.doubts import Doubts
from binsift.feeds.progress import Bar, Progress
from binsift.feeds.spellings import MARKS, PLAIN, Spelling
from binsift.feeds.stream import batches
from binsift.input import files

# The options of `read` that saved bins remember.
HABITS = ("null_values", "decimal", "date_format")
_FIRST_ROWS = 1000
# A column of numbers or times may have so many different words; with more, it holds codes.
_STRAYS = 5
# Stands for digits with a leading zero, which no spelling is to take.
_CODE = "\0code"
# So many of the last rows may be totals and notes.
_LAST_ROWS = 3

# What is known of a column beforehand: that it is "text", or text whose blanks count ("verbatim");
# that it is none ("value"); that it is read as "levels", whatever they look like; that it is
# only "passed" on, so that any text must stay as it is; or that it is the "target".
Hint: TypeAlias = Literal["text", "verbatim", "value", "levels", "passed", "target"]


class TextFile:
    """A file of strings, and the types found for its columns so far. Columns go by place."""

    def __init__(
        self,
        file: files.File,
        hints: Mapping[int, Hint],
        progress: Progress,
        habits: Mapping[str, Any],
    ) -> None:
        """`habits` are those of the file that bins were fitted on; options overrule them."""
        assert file.text is not None
        self._file, self._frame, self._what = file, file.frame, file.what
        self._names, self._progress = file.frame.collect_schema().names(), progress
        shown = spellings.decimal_mark(file.text.columns)
        # Between commas, decimal commas are too rare to overrule a number with a point.
        shown = None if shown == "," == file.text.separator else shown
        own = {name: getattr(file.dialect, name) for name in HABITS}
        own["decimal"] = own["decimal"] or habits.get("decimal") or shown
        self.habits = {**habits, **{name: value for name, value in own.items() if value}}
        self._dialect = replace(file.dialect, **self.habits)
        self._decimal = self._dialect.decimal
        # Where semicolons separate, 1.234 is as likely a thousand as one.
        is_unsure = not self._decimal and file.text.separator == ";"
        self._doubts_points = self._decimal == "," or is_unsure
        self._hints = dict(hints)
        # The columns whose plain spelling, as far as they have been read, leaves nothing to doubt.
        self._plain: dict[int, bool] = {}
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
        ends = head["0"].tail(_LAST_ROWS).to_list() if is_whole else []
        samples = {place: head[str(place)].alias("") for place in places}
        # The spellings that a pass has held against all rows of each column.
        checked: set[tuple[int, Spelling]] = set()
        found: dict[int, list[Spelling]] = {}
        unsure = dict(samples)
        while unsure:
            found |= self._candidates(unsure)
            due = [(p, each) for p in unsure for each in found[p] if (p, each) not in checked]
            if is_whole or not due:
                break
            missed, ends = self._missed(due)
            checked.update(due)
            for place, more in missed:
                known = samples[place]
                samples[place] = pl.concat([known.filter(~known.is_in(more.implode())), more])
            unsure = {place: samples[place] for place, _ in missed}
        doubts = Doubts(self._file, ends)
        doubts.totals(head["0"])
        for place, sample in samples.items():
            self._choose(place, found[place], sample, doubts)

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
            is_told = self._hints.get(place) in ("levels", "passed")
            self._plain[place] = bool(is_told or not row[0] or (is_settled and not is_doubted))
            found[place] = plain if self._plain[place] else self._others(sample, plain)
        return found

    def _others(self, sample: pl.Series, plain: list[Spelling]) -> list[Spelling]:
        told, values = self._dialect.date_format, sample.unique(maintain_order=True)
        first = [own for own in values.head(len(MARKS) + _STRAYS + 2) if own and own not in MARKS]
        if not (told or any(map(spellings.may_be_value, first[: _STRAYS + 1]))):
            return plain
        if _CODE in (values := values.filter(~values.is_in(MARKS))):
            return plain
        others = [*spellings.typed_by_people(values, self._decimal)]
        tried = [*([spellings.dated(told)] if told else ()), *(plain or PLAIN[1:]), *others]
        frame, text = values.to_frame("text"), pl.first()
        misses = frame.select(each.misses(text).sum().alias(str(n)) for n, each in enumerate(tried))
        least = min(misses.row(0))
        if told and misses.item(0, 0) < len(values) / 2:
            return tried[:1]
        if least > _STRAYS or least >= len(values) - 1 > 0 or least == len(values):
            return []
        best, *rest = (each for each, n in zip(tried, misses.row(0), strict=True) if n == least)
        rival = next((e for e in rest if _are_rivals(best, e)), None)
        if rival and self._decimal and rival.option == ("decimal", self._decimal):
            return [rival]
        return [best, rival] if rival else [best]

    def _missed(
        self, due: Sequence[tuple[int, Spelling]]
    ) -> tuple[list[tuple[int, pl.Series]], list[str | None]]:
        """Some values that each spelling cannot read, if it has any; and the last first cells."""
        texts = self._frame.select(map(self._evidence, dict.fromkeys([0, *(p for p, _ in due)])))
        own = (
            pl.when(each.misses(pl.col(str(place)))).then(str(place)).alias(f"missed {number}")
            for number, (place, each) in enumerate(due)
        )
        missed: dict[int, pl.Series] = {}
        ends: list[str | None] = []
        bar = Bar(self._progress, None, "row", "types")
        for batch in batches(texts.select(*own, "0"), self._what, bar):
            ends = [*ends, *batch["0"].tail(_LAST_ROWS)][-_LAST_ROWS:]
            for number, values in enumerate(batch.get_columns()[:-1]):
                known = missed.get(number, values.clear())
                if values.null_count() < len(values) and known.n_unique() <= _STRAYS:
                    missed[number] = _few(pl.concat([known, values.drop_nulls()]))
        return [(due[number][0], more.alias("")) for number, more in missed.items()], ends

    def _choose(
        self, place: int, found: Sequence[Spelling], sample: pl.Series, doubts: Doubts
    ) -> None:
        name, hint = self._names[place], self._hints.get(place)
        self._chosen[place] = found[0] if found else None
        if found and not self._plain[place]:
            values = sample.filter(~sample.is_in(MARKS))
            if len(strays := values.to_frame().filter(found[0].misses(pl.first())).to_series()):
                doubts.strays(name, found[0], strays, values)
                self._chosen[place] = None
            else:
                doubts.rivals(name, found, values)
        if hint == "target" and self._chosen[place] is None:
            doubts.target(name, self._stripped(place))


def _few(values: pl.Series) -> pl.Series:
    """The first different values, and one more if any repeats."""
    is_new = values.is_first_distinct()
    return pl.concat([values.filter(is_new).head(_FIRST_ROWS), values.filter(~is_new).head(1)])


def _are_rivals(first: Spelling, second: Spelling) -> bool:
    """Whether they take other values of one option."""
    a, b = first.option, second.option
    return bool(a and b and a[0] == b[0] and a[1] != b[1])
