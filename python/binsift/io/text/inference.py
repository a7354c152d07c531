"""The types of a text file's columns, decided by all its rows in bounded memory.

Polars' own inference goes by the first rows, or else holds the whole file.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any, Literal

import numpy as np
import polars as pl

from binsift.errors import DataError
from binsift.input.schema import Schema
from binsift.io.batches import batches
from binsift.io.dialect import reading
from binsift.io.file import File
from binsift.io.text import spellings
from binsift.io.text.ambiguities import Doubts
from binsift.io.text.spellings import MARKS, PLAIN, Spelling
from binsift.progress import Bar, Progress

# The options of `read` that saved bins remember. Under "columns" they also keep the `decimal` or
# `date_format` that the values of a single column showed.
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
type Hint = Literal["text", "verbatim", "value", "levels", "passed", "target"]


class TextFile:
    """A file of strings, and the types found for its columns so far. Columns go by place."""

    def __init__(
        self,
        file: File,
        schema: Schema,
        hints: Mapping[str, Hint],
        progress: Progress,
        habits: Mapping[str, Any],
    ) -> None:
        """`habits` are those of the file that bins were fitted on; options overrule them."""
        assert file.text is not None
        schema.require(file.dialect.text or (), "text=")
        positions, hints = (
            schema.positions,
            {**hints, **dict.fromkeys(file.dialect.text or (), "text")},
        )
        self._file, self._frame, self._what = file, file.frame, file.what
        self._names, self._progress = file.frame.collect_schema().names(), progress
        shown = spellings.decimal_mark(file.text.layout.columns)
        # Between commas, decimal commas are too rare to overrule a number with a point.
        shown = None if shown == "," == file.text.layout.separator else shown
        own = {name: getattr(file.dialect, name) for name in HABITS}
        own["decimal"] = own["decimal"] or habits.get("decimal") or shown
        own = {name: value or habits.get(name) for name, value in own.items()}
        self._options = {name: value for name, value in own.items() if value}
        self._dialect = replace(file.dialect, **self._options)
        remembered = habits.get("columns", {}).items()
        self._formats = {positions[n]: dict(each) for n, each in remembered if n in positions}
        self._has_semicolons = file.text.layout.separator == ";"
        self._hints = {positions[name]: hint for name, hint in hints.items() if name in positions}
        self.is_held = file.text.is_held
        # The columns whose plain spelling, as far as they have been read, leaves nothing to doubt.
        self._plain: dict[int, bool] = {}
        # None for text.
        self._chosen: dict[int, Spelling | None] = {
            place: None for place, hint in self._hints.items() if hint in ("text", "verbatim")
        }

    def habits(self, names: Sequence[str]) -> dict[str, Any]:
        """How the file spells its values, as far as its columns of these `names` are typed."""
        formats = {names[place]: each for place, each in sorted(self._formats.items())}
        return self._options | ({"columns": formats} if formats else {})

    def _decimal(self, place: int) -> str | None:
        return self._dialect.decimal or self._formats.get(place, {}).get("decimal")

    def typed(self, places: Iterable[int]) -> pl.LazyFrame:
        """The frame, with at least these columns in their types."""
        if new := sorted(set(places) - self._chosen.keys()):
            settled = dict(self._chosen)
            try:
                with reading(self._what):
                    self._find(new)
            except DataError:
                # A column that was refused is to be refused again.
                self._chosen = settled
                raise
        # Columns that are read alike share an expression.
        alike: dict[Spelling | None, list[int]] = {}
        for place, spelling in self._chosen.items():
            if spelling or self._hints.get(place) not in ("verbatim", "passed"):
                alike.setdefault(spelling, []).append(place)
        texts = ((each, self._stripped(pl.nth(own))) for each, own in alike.items())
        return self._frame.with_columns(
            (each.parse(text) if each else text.replace("", None)).name.keep()
            for each, text in texts
        )

    def _stripped(self, text: pl.Expr) -> pl.Expr:
        text, nulls = text.str.strip_chars(), self._dialect.null_values
        return text.replace([each.strip() for each in nulls], None) if nulls else text

    def _evidence(self, texts: Sequence[tuple[int, pl.Series]]) -> list[pl.Series]:
        """Cells of these columns as the spellings are to see them. One query serves all."""
        sizes = [len(each) for _, each in texts]
        may_code = [
            self._hints.get(p) != "value" and not self._dialect.date_format for p, _ in texts
        ]
        cells = {"text": pl.concat(each for _, each in texts), "may": np.repeat(may_code, sizes)}
        text = self._stripped(pl.col("text"))
        is_code = pl.col("may") & text.str.contains(r"^0\d+$")
        seen = pl.DataFrame(cells).select(pl.when(is_code).then(pl.lit(_CODE)).otherwise(text))
        whole, starts = seen.to_series().alias(""), accumulate(sizes, initial=0)
        return list(map(whole.slice, starts, sizes, strict=False))

    def _find(self, places: Sequence[int]) -> None:
        """The first rows suggest a type, and a pass looks for values that rule it out."""
        read = list(dict.fromkeys([*places, 0]))
        head = self._frame.select(pl.nth(read)).head(_FIRST_ROWS).collect()
        samples = dict(zip(read, self._evidence([*zip(read, head, strict=True)]), strict=True))
        first, is_whole = samples[0] if 0 in places else samples.pop(0), head.height < _FIRST_ROWS
        ends = first.tail(_LAST_ROWS).to_list() if is_whole else []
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
        doubts.totals(first)
        for place, sample in samples.items():
            self._choose(place, found[place], sample, doubts)

    def _candidates(self, samples: Mapping[int, pl.Series]) -> dict[int, list[Spelling]]:
        """For each column, the spelling that reads it or nearly does, and any rival to that."""
        found = {}
        first = spellings.plainest(list(samples.values()))
        for (place, sample), spelling in zip(samples.items(), first, strict=True):
            plain, is_empty = [spelling] if spelling else [], spelling is PLAIN[0]
            is_settled = plain and not is_empty and not self._dialect.date_format
            # Where semicolons separate, 1.234 is as likely a thousand as one.
            doubts_points = (self._decimal(place) or "," * self._has_semicolons) == ","
            is_doubted = is_settled and doubts_points and plain[0].option
            is_told = self._hints.get(place) in ("levels", "passed")
            self._plain[place] = bool(is_told or is_empty or (is_settled and not is_doubted))
            found[place] = plain if self._plain[place] else self._others(place, sample, plain)
        return found

    def _others(self, place: int, sample: pl.Series, plain: list[Spelling]) -> list[Spelling]:
        told, values = self._dialect.date_format, sample.unique(maintain_order=True)
        first = [own for own in values.head(len(MARKS) + _STRAYS + 2) if own and own not in MARKS]
        if not (told or any(map(spellings.may_be_value, first[: _STRAYS + 1]))):
            return plain
        if _CODE in (values := values.filter(~values.is_in(MARKS))):
            return plain
        decimal, usual = self._decimal(place), self._formats.get(place, {}).get("date_format")
        habitual = [*spellings.on_days_like(usual)] if usual else []
        others = [*habitual, *spellings.typed_by_people(values, decimal)]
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
        if rival and rival.option == ("decimal", decimal):
            return [rival]
        return [best, rival] if rival and best not in habitual else [best]

    def _missed(
        self, due: Sequence[tuple[int, Spelling]]
    ) -> tuple[list[tuple[int, pl.Series]], list[str | None]]:
        """Some values that each spelling cannot read, if it has any; and the last first cells."""
        own = (
            _doubtful(pl.nth(place), each).alias(str(number))
            for number, (place, each) in enumerate(due)
        )
        missed: dict[int, pl.Series] = {}
        ends, bar = pl.Series(dtype=pl.String), Bar(self._progress, None, "row", "types")
        for batch in batches(self._frame.select(*own, first=pl.first()), self._what, bar):
            ends = pl.concat([ends, batch["first"]]).tail(_LAST_ROWS)
            for number, values in enumerate(batch.get_columns()[:-1]):
                known, (place, spelling) = missed.get(number, ends.clear()), due[number]
                if values.null_count() == len(values) or known.n_unique() > _STRAYS:
                    continue
                if len(more := spelling.missed(*self._evidence([(place, values.drop_nulls())]))):
                    missed[number] = _few(pl.concat([known, more]))
        found = [(due[number][0], more.alias("")) for number, more in missed.items()]
        return found, self._evidence([(0, ends)])[0].to_list()

    def _choose(
        self, place: int, found: Sequence[Spelling], sample: pl.Series, doubts: Doubts
    ) -> None:
        name, hint = self._names[place], self._hints.get(place)
        self._chosen[place] = found[0] if found else None
        if found and not self._plain[place]:
            values = sample.filter(~sample.is_in(MARKS))
            if len(strays := found[0].missed(values)):
                doubts.strays(name, found[0], strays, values)
                self._chosen[place] = None
            else:
                doubts.rivals(name, found, values)
                if (shown := found[0].option) and len(found) == 1:
                    self._formats[place] = dict([shown])
        if hint == "target" and self._chosen[place] is None:
            doubts.target(name, self._stripped(pl.nth(place)))


def _doubtful(text: pl.Expr, spelling: Spelling) -> pl.Expr:
    """Null for the cells that parse as they stand and can be no code, which is quick to tell."""
    is_plain = (text.is_in(MARKS) | spelling.parse(text).is_not_null()) & (
        (text < "00") | (text >= "0:")
    )
    return pl.when(~is_plain).then(text)


def _few(values: pl.Series) -> pl.Series:
    """The first different values, and one more if any repeats."""
    is_new = values.is_first_distinct()
    return pl.concat([values.filter(is_new).head(_FIRST_ROWS), values.filter(~is_new).head(1)])


def _are_rivals(first: Spelling, second: Spelling) -> bool:
    """Whether they take other values of one option."""
    a, b = first.option, second.option
    return bool(a and b and a[0] == b[0] and a[1] != b[1])
