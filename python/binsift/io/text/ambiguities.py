"""Refuses a text file where any guess could be wrong, and names the option that settles it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from binsift.errors import DataError
from binsift.io.dialect import option
from binsift.io.file import File
from binsift.io.text.spellings import Spelling

_TOTAL = re.compile(
    r"((grand |sub)?totals?( général)?|sum|summe|gesamt\w*|all|合計|総計):?", re.IGNORECASE
)
# In a target of text, these are more likely missing values than a class.
_NO_CLASS = ["NA", "N/A", "#N/A", "NaN", "nan", "NULL", "\\N"]
# A later year in two digits is more likely one of the last century.
_LAST_YEAR = 2045


@dataclass(frozen=True)
class Doubts:
    """About the columns of a `file`, whose `ends` are the first cells of its last few rows."""

    file: File
    ends: Sequence[str | None]

    def _where(self, name: str) -> str:
        return f"column {name!r} of {self.file.what}"

    def strays(self, name: str, spelling: Spelling, strays: pl.Series, values: pl.Series) -> None:
        """A few words must not turn a column of numbers or dates into text unnoticed."""
        words = strays.unique(maintain_order=True).to_list()
        if spelling.option == ("date_format", self.file.dialect.date_format):
            raise DataError(
                f"{self._where(name)} has {words[0]!r}, which does not follow "
                f"date_format={self.file.dialect.date_format!r} as others do"
            )
        is_rare = len(strays) == 1 and len(values) >= 10
        if not (is_rare or values.n_unique() - len(words) >= max(10, 4 * len(words))):
            return
        way = "else mend that row"
        if name in words:
            way = "if the header is repeated, drop those rows"
        elif words[-1] in self.ends:
            way = f"if it is a note below the table, {option('skip_footer', len(words))}"
        elif words == [values[0]] and (text := self.file.text):
            above = (self.file.dialect.skip_rows or 0) + text.layout.below[0].line
            way = f"if that is the header, {option('skip_rows', above)}"
        raise DataError(
            f"{self._where(name)} holds {spelling.kind}, but also {', '.join(map(repr, words))}. "
            f"If that means missing, use {option('null_values', words)}; if the column is text, "
            f"{option('text', [name])}; {way}"
        )

    def rivals(self, name: str, found: Sequence[Spelling], values: pl.Series) -> None:
        """Each of the spellings that were `found` reads all `values`."""
        frame, (key, chosen) = values.to_frame(), found[0].option or ("", "")
        parsed = [each.parse(pl.first()) for each in found]
        if len(found) > 1 and (differing := frame.filter(parsed[0] != parsed[1])).height:
            others = (each.option[1] for each in found if each.option)
            raise DataError(
                f"{self._where(name)} has values such as {differing.item(0, 0)!r}, which can be "
                f"read in two ways; say which with {option(key, *others)}"
            )
        is_short = key == "date_format" and "%y" in chosen and not self.file.dialect.date_format
        if is_short and (late := frame.filter(parsed[0].dt.year() > _LAST_YEAR)).height:
            raise DataError(
                f"{self._where(name)} has {late.item(0, 0)!r}, whose century is unsure; save it "
                f"with four digits, or take years up to 2069 with {option(key, chosen)}"
            )

    def target(self, name: str, text: pl.Expr) -> None:
        """For a target of text."""
        marked = self.file.frame.select(text.alias("")).filter(pl.first().is_in(_NO_CLASS))
        for (mark,) in marked.head(1).collect().rows():
            raise DataError(
                f"the target, {self._where(name)}, has the value {mark!r}. If that means missing, "
                f"use {option('null_values', [mark])}; if it is a class, {option('text', [name])}"
            )

    def totals(self, head: pl.Series) -> None:
        """`head` has the first cells of the first rows, among which a total's label is new."""
        if self.file.dialect.skip_footer is not None:
            return
        for above, label in enumerate(reversed(self.ends)):
            is_new = head.eq_missing(label).sum() <= len(self.file.sources) < len(head) - 1
            if is_new and (_TOTAL.fullmatch(label) if label else not above and self._adds_up()):
                sign = f"starts with {label!r}" if label else "holds sums"
                raise DataError(
                    f"a last row of {self.file.what} {sign}; "
                    f"drop it with {option('skip_footer', above + 1)}, or keep it with 0"
                )

    def _adds_up(self) -> bool:
        """Whether the last row has the sum of a column of several values."""
        numbers = pl.all().str.strip_chars().cast(pl.Float64, strict=False)
        is_sum = numbers.sum().is_close(2 * numbers.last(), rel_tol=1e-6) & (
            (numbers != 0).sum() > 3
        )
        return any(self.file.frame.select(is_sum & (numbers.last() != 0)).collect().row(0))
