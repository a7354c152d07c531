"""Counts of the numbers in a column of text, and the note for one that is mostly numbers."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from binsift import _core
from binsift.errors import listing

# With no more different numbers than this, each gets a level and nothing is lost.
_FEW_NUMBERS = 10
_MAX_SHOWN = 5
# A Categorical or an Enum is turned into strings only if a sample of this size has a number.
_PROBES = 64


@dataclass(frozen=True)
class Numerals:
    """How many values of a column of text are numbers, with examples of both kinds."""

    values: int
    numbers: int
    # The values that have nothing but digits, as a serial number has.
    digits: int
    number_examples: list[str]
    other_examples: list[str]

    @classmethod
    def of(cls, text: pl.Series) -> Self:
        """Count the numbers in a series of strings, or in a Categorical or an Enum."""
        values = len(text) - text.null_count()
        if text.dtype != pl.String:
            rows = np.linspace(0, len(text) - 1, min(len(text), _PROBES), dtype=np.int64)
            probes = text.gather(rows).cast(pl.String)
            has_only_words = probes.null_count() < len(probes) and not cls.of(probes).numbers
            text = probes if has_only_words else text.cast(pl.String)
        counts = _core.NumeralCounts(_core.Column(text))
        return cls(
            values, counts.numbers, counts.digits, counts.number_examples, counts.other_examples
        )

    def merge(self, other: Numerals) -> Numerals:
        """Return the counts of both parts of a column."""
        return Numerals(
            self.values + other.values,
            self.numbers + other.numbers,
            self.digits + other.digits,
            list(dict.fromkeys(self.number_examples + other.number_examples))[: _FEW_NUMBERS + 1],
            list(dict.fromkeys(self.other_examples + other.other_examples))[: _MAX_SHOWN + 1],
        )

    @property
    def finding(self) -> str:
        """The share of numbers in words, with the other values."""
        if not self.other_examples:
            return "all its values are numbers"
        share = math.floor(1000 * self.numbers / self.values) / 10
        others = listing(self.other_examples[:_MAX_SHOWN])
        if len(self.other_examples) > _MAX_SHOWN:
            others += " and more"
        return f"{share:g}% of its values are numbers (the others: {others})"

    @property
    def is_mostly_numbers(self) -> bool:
        """Whether most values are numbers, and too many different ones to serve as levels."""
        return 2 * self.numbers > self.values and len(self.number_examples) > _FEW_NUMBERS

    @property
    def note(self) -> str:
        """The finding, with advice on how to read the column as numbers or as codes."""
        nulls = ", or read its file with those as null_values= (--null-values)"
        return (
            f"read as text, though {self.finding}: to bin the numbers, cast it"
            f"{nulls if self.other_examples else ''}; if they are codes, list it in nominal= "
            "(--nominal)"
        )
