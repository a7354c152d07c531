"""Values that were not met in fitting: how many there are, and when they are too many."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift.errors import DataError
from binsift.input import dtypes, labels
from binsift.mapping import assign
from binsift.mapping.assign import MAX_EXAMPLES, BoundMapping, Unassigned
from binsift.mapping.bin_mapping import BinMapping

# A column has been spelled or coded differently if it had few levels, and most of its values are
# now unseen. They must be many too, since a handful of values among nulls proves nothing.
_FEW_LEVELS = 100
_MIN_UNSEEN_SHARE = 0.9
_MIN_UNSEEN_VALUES = 100


def inspect(bound: BoundMapping, threads: int) -> tuple[NDArray[np.uint32], Unassigned]:
    """Return the number of each row's bin, and the counts of rows without one, with examples."""
    series, unseen = bound.column.series, bound.mapping.unseen
    numbers = np.empty(len(series), np.uint32)
    (counts,) = assign.fill([(bound, np.arange(unseen + 1, dtype=np.uint32), numbers)], threads)
    if not counts.unseen:
        return numbers, counts
    values = series.filter(pl.Series(numbers == unseen)).head(10_000).unique(maintain_order=True)
    examples = dtypes.physical_or_text(values.head(MAX_EXAMPLES)).to_list()
    return numbers, counts._replace(examples=tuple(labels.texts(examples, values.dtype)))


def is_respelled(mapping: BinMapping, counts: Unassigned) -> bool:
    """Return whether a column of few levels is now almost wholly unseen."""
    least = max(_MIN_UNSEEN_VALUES, _MIN_UNSEEN_SHARE * (counts.rows - counts.missing))
    is_mostly_unseen = counts.unseen >= least
    return is_mostly_unseen and bool(mapping.groups) and len(mapping.listed_values()) <= _FEW_LEVELS


def refusal(feature: str, mapping: BinMapping, counts: Unassigned, advice: str) -> DataError:
    """Return the error for a column's unseen values, with examples of new and of fitted ones."""
    fitted = labels.texts(mapping.listed_values()[:MAX_EXAMPLES], mapping.dtype)
    return DataError(
        f"{counts.unseen:,} of the {counts.rows - counts.missing:,} values of column {feature!r} "
        f"were not seen in fitting: it now has {list(counts.examples)}, and then had {fitted}; "
        f"{advice}"
    )
