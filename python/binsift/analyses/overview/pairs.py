"""The counts and sums of all pairs of columns, from one pass."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from binsift import _core
from binsift.analyses.overview.columns import Binned, Overview, as_matrix
from binsift.analyses.overview.numbers import Number
from binsift.binning.byte_matrix import Coder
from binsift.errors import OptionError
from binsift.fold.rows import EncodedRows
from binsift.ndarrays import Floats, Indices

# The pairs of so many bins take 1.6 GB.
MAX_ITEMS = 20_000


class Strip(NamedTuple):
    """The tables of one column with each later one, side by side: a row for each of its bins."""

    column: int
    counts: Floats
    # The items of the later columns.
    items: slice
    # Where each table starts, and the table of each item.
    starts: Indices
    tables: Indices

    def by_table(self, values: NDArray[Any]) -> Floats:
        """`values` of the items, along their last axis, summed within each table."""
        return np.add.reduceat(values, self.starts, axis=-1, dtype=float)


@dataclass(frozen=True, eq=False)
class Pairs:
    """An item is one bin of one column, numbered column by column."""

    binned: Sequence[Binned]
    numbers: Sequence[Number]
    _counts: Sequence[Floats]
    # As `_core.cross_products` gives them.
    moments: Floats

    @classmethod
    def of(cls, overview: Overview, most: int = MAX_ITEMS) -> Pairs:
        """Refuses more than `most` items and numbers."""
        binned, numbers = overview.binned, overview.numbers
        if (items := sum(each.bins for each in binned) + len(numbers)) > most:
            raise OptionError(
                f"these columns have {items:,} levels, bins and numbers, and this view pairs at "
                f"most {most:,}; pick some with columns=, or lower max_levels="
            )
        coder = Coder(overview.fitter.feed.columns, [column.fitted for column in binned])

        def step(sample: EncodedRows) -> tuple[Any, ...]:
            part, frequency = sample.part, sample.frequency
            frequencies = None if frequency is None else frequency.to_numpy()
            matrix = as_matrix(binned, coder.codes(part), part.height, frequencies)
            values = [number.export(part) for number in numbers]
            products = _core.cross_products(matrix, values, part.threads) if values else None
            return tuple(_core.pair_counts(matrix, part.threads)), products

        counts, moments = overview.fitter.encoded.rows.reduce(step, overview.names)
        return cls(
            binned, numbers, counts, np.zeros((1 + items, 1)) if moments is None else moments
        )

    @cached_property
    def starts(self) -> Indices:
        """The first item of each binned column, and last the number of items."""
        return np.cumsum([0, *(each.bins for each in self.binned)])

    @cached_property
    def owners(self) -> Indices:
        """The binned column of each item."""
        return np.repeat(np.arange(len(self.binned)), np.diff(self.starts))

    @cached_property
    def rows(self) -> Floats:
        """The rows of each item."""
        return np.concatenate([[], *(each.rows for each in self.binned)])

    @cached_property
    def is_value(self) -> NDArray[np.bool_]:
        """Which items are not missing values."""
        ends = self.starts[:-1] + np.array([each.values for each in self.binned], np.intp)
        return np.asarray(np.arange(len(self.owners)) < ends[self.owners])

    @property
    def terms(self) -> int:
        """The rows of `moments` before those of the items."""
        return len(self.moments) - len(self.owners)

    @cached_property
    def present(self) -> Indices:
        """For each number, the term that is 1 where it has a value."""
        has_gaps = np.array([each.has_gaps for each in self.numbers], bool)
        return np.where(has_gaps, len(has_gaps) + has_gaps.cumsum() - 1, self.terms - 1)

    def strips(self) -> Iterator[Strip]:
        for column, counts in enumerate(self._counts[:-1]):
            items = slice(self.starts[column + 1], None)
            starts = self.starts[column + 1 : -1] - items.start
            yield Strip(column, counts, items, starts, self.owners[items] - column - 1)
