"""The types of a text file's columns, decided by all its rows in bounded memory.

Polars' own inference goes by the first rows, or else holds the whole file.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any, Literal

import numpy as np
import polars as pl

from binsift.errors import DataError
from binsift.input.schema import Schema
from binsift.io import hive
from binsift.io.batches import batches
from binsift.io.errors import reading
from binsift.io.file import FileSet
from binsift.io.text import ambiguities, spellings
from binsift.io.text.ambiguities import Tail
from binsift.io.text.spellings import NULL_MARKS, PLAIN, Spelling
from binsift.progress import Bar, Progress

# The options of `read` that saved bins remember. Under "columns" they also keep the `decimal` or
# `date_format` that the values of a single column showed.
SAVED_OPTIONS = ("null_values", "decimal", "date_format")
_HEAD_ROWS = 1000
# The last rows, which may be totals and notes.
_TAIL_ROWS = 3
# The most distinct words in a column of numbers or times. With more, it holds codes.
_MAX_WORDS = 5
# Stands for digits with a leading zero, which no spelling is to parse.
_CODE = "\0code"

# What is known of a column beforehand: that it is "text", or text whose blanks count ("verbatim");
# that it is none ("value"); that it is read as "levels", whatever they look like; that it is
# only "passed" on, so that any text must stay as it is; or that it is the "target".
type Hint = Literal["text", "verbatim", "value", "levels", "passed", "target"]
# Cells of one column, with the column's position.
type _Cells = tuple[int, pl.Series]


class TypedText:
    """A text file whose columns get their types on demand. Columns are known by position.

    `saved_options` are those of the file that bins were fitted on; the `file`'s overrule them.
    """

    def __init__(
        self,
        file: FileSet,
        schema: Schema,
        hints: Mapping[str, Hint],
        progress: Progress,
        saved_options: Mapping[str, Any],
    ) -> None:
        assert file.text is not None
        schema.require(file.options.text or (), "text=")
        self._file, self._progress = file, progress
        self._names = file.frame.collect_schema().names()
        self._separator = file.text.layout.separator
        self.is_held = file.text.is_held

        options = {
            name: getattr(file.options, name) or saved_options.get(name) for name in SAVED_OPTIONS
        }
        decimal = spellings.decimal_mark(file.text.layout.columns)
        # Between commas, decimal commas are too rare to overrule a number with a point.
        if not (options["decimal"] or decimal == "," == self._separator):
            options["decimal"] = decimal
        self._options: dict[str, Any] = {name: value for name, value in options.items() if value}
        self._date_format: str | None = options["date_format"]

        positions, by_name = schema.positions, saved_options.get("columns", {})
        self._column_options = {positions[n]: dict(by_name[n]) for n in by_name if n in positions}
        values = {name: False for name, hint in hints.items() if hint == "value"}
        # A Hive partition of codes is text, as it is beside Parquet.
        codes = [
            n for n in hive.text_columns(file.partitions, values) if n not in file.text.layout.names
        ]
        hints = {**hints, **dict.fromkeys([*codes, *(file.options.text or ())], "text")}
        self._hints = {positions[name]: hint for name, hint in hints.items() if name in positions}
        # Whether a column's plain spelling, as far as it has been read, leaves no ambiguity.
        self._is_certain: dict[int, bool] = {}
        # The spelling of each column that has its type; None for text.
        self._spellings: dict[int, Spelling | None] = {
            position: None for position, hint in self._hints.items() if hint in ("text", "verbatim")
        }

    def read_options(self, names: Sequence[str]) -> dict[str, Any]:
        """Return the options to save with bins, from the columns typed so far, under `names`."""
        columns = {names[p]: options for p, options in sorted(self._column_options.items())}
        return self._options | ({"columns": columns} if columns else {})

    def typed(self, positions: Iterable[int]) -> pl.LazyFrame:
        """Return the frame, with at least the columns at these `positions` in their types."""
        if untyped := sorted(set(positions) - self._spellings.keys()):
            before = dict(self._spellings)
            try:
                with reading(self._file.what):
                    self._infer(untyped)
            except DataError:
                # A column that was refused is to be refused again.
                self._spellings = before
                raise
        # Columns of the same spelling share an expression.
        groups: dict[Spelling | None, list[int]] = {}
        for position, spelling in self._spellings.items():
            if spelling or self._hints.get(position) not in ("verbatim", "passed"):
                groups.setdefault(spelling, []).append(position)
        texts = ((spelling, self._cleaned(pl.nth(group))) for spelling, group in groups.items())
        return self._file.frame.with_columns(
            (spelling.parse(text) if spelling else text.replace("", None)).name.keep()
            for spelling, text in texts
        )

    def _decimal(self, position: int) -> str | None:
        """Return the decimal mark of a column: that of the file, or else its own."""
        return self._options.get("decimal") or self._column_options.get(position, {}).get("decimal")

    def _cleaned(self, text: pl.Expr) -> pl.Expr:
        """Strip `text`, and make its `null_values` null."""
        text, nulls = text.str.strip_chars(), self._options.get("null_values")
        return text.replace([null.strip() for null in nulls], None) if nulls else text

    def _prepared(self, *columns: _Cells) -> list[pl.Series]:
        """Return the cells of `columns` cleaned, and with `_CODE` for such as 007, in one query."""
        sizes = [len(cells) for _, cells in columns]
        may_be_code = [self._hints.get(p) != "value" and not self._date_format for p, _ in columns]
        joined = pl.concat(cells for _, cells in columns)
        frame = pl.DataFrame({"text": joined, "may_be_code": np.repeat(may_be_code, sizes)})
        text = self._cleaned(pl.col("text"))
        is_code = pl.col("may_be_code") & text.str.contains(r"^0\d+$")
        prepared = frame.select(pl.when(is_code).then(pl.lit(_CODE)).otherwise(text).alias(""))
        starts = accumulate(sizes, initial=0)
        return list(map(prepared.to_series().slice, starts, sizes, strict=False))

    def _infer(self, positions: Sequence[int]) -> None:
        """Choose the spellings. The first rows suggest some, and passes try to rule them out."""
        # The first column shows any row of totals.
        needed = list(dict.fromkeys([*positions, 0]))
        head = self._file.frame.select(pl.nth(needed)).head(_HEAD_ROWS).collect()
        samples = dict(zip(needed, self._prepared(*zip(needed, head, strict=True)), strict=True))
        first_column = samples[0] if 0 in positions else samples.pop(0)
        is_whole = head.height < _HEAD_ROWS
        tail: Tail = first_column.tail(_TAIL_ROWS).to_list() if is_whole else []
        candidates: dict[int, list[Spelling]] = {}
        # The spellings that a pass has tried on all rows of a column.
        checked: set[tuple[int, Spelling]] = set()
        unsure = list(samples)
        while unsure:
            plain = spellings.first_plain([samples[position] for position in unsure])
            for position, spelling in zip(unsure, plain, strict=True):
                candidates[position] = self._candidates(position, samples[position], spelling)
            trials = [(p, s) for p in unsure for s in candidates[p] if (p, s) not in checked]
            if is_whole or not trials:
                break
            failures, tail = self._try_on_all_rows(trials)
            checked.update(trials)
            for position, cells in failures:
                sample = samples[position]
                samples[position] = pl.concat(
                    [sample.filter(~sample.is_in(cells.implode())), cells]
                )
            unsure = list(dict(failures))
        ambiguities.refuse_totals(self._file, first_column, tail)
        for position, sample in samples.items():
            self._spellings[position] = self._choose(position, candidates[position], sample, tail)
            if self._hints.get(position) == "target" and self._spellings[position] is None:
                target = self._cleaned(pl.nth(position))
                ambiguities.refuse_null_like_class(self._file, self._names[position], target)

    def _candidates(
        self, position: int, sample: pl.Series, plain: Spelling | None
    ) -> list[Spelling]:
        """Return the spelling that parses `sample` or nearly does, and any rival; none for text.

        `plain` is the first plain spelling that parses all of it.
        """
        # Where semicolons separate, 1.234 is as likely a thousand as one.
        decimal = self._decimal(position) or ("," if self._separator == ";" else ".")
        is_ambiguous = self._date_format or (plain is spellings.FLOATS and decimal == ",")
        self._is_certain[position] = is_certain = (
            self._hints.get(position) in ("levels", "passed")
            or plain is spellings.NULLS
            or (plain is not None and not is_ambiguous)
        )
        fitting = [plain] if plain else []
        return fitting if is_certain else self._search(position, sample, fitting)

    def _search(self, position: int, sample: pl.Series, plain: list[Spelling]) -> list[Spelling]:
        """Return the candidates for `sample` among all spellings, beside any `plain` one."""
        values = sample.unique(maintain_order=True)
        head = values.head(len(NULL_MARKS) + _MAX_WORDS + 2)
        first = [value for value in head if value and value not in NULL_MARKS][: _MAX_WORDS + 1]
        if not (self._date_format or any(map(spellings.may_be_value, first))):
            return plain
        values = values.filter(~values.is_in(NULL_MARKS))
        if _CODE in values:
            return plain
        decimal = self._decimal(position)
        saved_format = self._column_options.get(position, {}).get("date_format")
        saved = spellings.with_day_of(saved_format) if saved_format else []
        asked = [spellings.of_date_format(self._date_format)] if self._date_format else []
        tried = [*asked, *(plain or PLAIN[1:]), *saved, *spellings.formatted(values, decimal)]
        counts = (s.fails(pl.first()).sum().alias(str(n)) for n, s in enumerate(tried))
        n_failures = values.to_frame("text").select(counts).row(0)
        if asked and n_failures[0] < len(values) / 2:
            return asked
        fewest = min(n_failures)
        if fewest > _MAX_WORDS or fewest >= len(values) - 1 > 0 or fewest == len(values):
            return []
        best, *tied = (s for s, n in zip(tried, n_failures, strict=True) if n == fewest)
        rival = next(filter(best.is_rival, tied), None)
        if rival and rival.option == ("decimal", decimal):
            return [rival]
        return [best, rival] if rival and best not in saved else [best]

    def _try_on_all_rows(self, trials: Sequence[tuple[int, Spelling]]) -> tuple[list[_Cells], Tail]:
        """Return some unparsed cells for each of the `trials` that fails, and the file's tail."""
        suspects = (_suspects(pl.nth(p), s).alias(str(n)) for n, (p, s) in enumerate(trials))
        query = self._file.frame.select(*suspects, first=pl.first())
        failures: dict[int, pl.Series] = {}
        tail = empty = pl.Series(dtype=pl.String)
        for batch in batches(query, self._file.what, Bar(self._progress, None, "row", "types")):
            tail = pl.concat([tail, batch["first"]]).tail(_TAIL_ROWS)
            for number, cells in enumerate(batch.get_columns()[:-1]):
                position, spelling = trials[number]
                earlier = failures.get(number, empty)
                if cells.null_count() == len(cells) or earlier.n_unique() > _MAX_WORDS:
                    continue
                unparsed = spelling.unparsed(*self._prepared((position, cells.drop_nulls())))
                if len(unparsed):
                    failures[number] = _thinned(pl.concat([earlier, unparsed]))
        by_column = [(trials[number][0], cells.alias("")) for number, cells in failures.items()]
        return by_column, self._prepared((0, tail))[0].to_list()

    def _choose(
        self, position: int, candidates: Sequence[Spelling], sample: pl.Series, tail: Tail
    ) -> Spelling | None:
        """Return the best of the `candidates`, or None for text. Refuses an ambiguous column."""
        if not candidates or self._is_certain[position]:
            return next(iter(candidates), None)
        name, best = self._names[position], candidates[0]
        values = sample.filter(~sample.is_in(NULL_MARKS))
        if len(unparsed := best.unparsed(values)):
            ambiguities.refuse_rare_words(self._file, name, best, values, unparsed, tail)
            return None
        ambiguities.refuse_two_readings(self._file, name, candidates, values)
        if best.option and len(candidates) == 1:
            self._column_options[position] = dict([best.option])
        return best


def _suspects(text: pl.Expr, spelling: Spelling) -> pl.Expr:
    """Return `text`, with null where it parses uncleaned and is no code: that is quick to tell."""
    parses = text.is_in(NULL_MARKS) | spelling.parse(text).is_not_null()
    lacks_leading_zero = (text < "00") | (text >= "0:")
    return pl.when(~(parses & lacks_leading_zero)).then(text)


def _thinned(values: pl.Series) -> pl.Series:
    """Return the first distinct values, and one repeat if there is any."""
    is_new = values.is_first_distinct()
    return pl.concat([values.filter(is_new).head(_HEAD_ROWS), values.filter(~is_new).head(1)])
