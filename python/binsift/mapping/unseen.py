"""Values that were not met in fitting: how many there are, and when they are too many."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift.errors import DataError
from binsift.input import dtypes, labels
from binsift.mapping import assign
from binsift.mapping.assign import MAX_EXAMPLES, BoundMapping, Unassigned
from binsift.mapping.bin_mapping import BinMapping

# A column with at most FEW_LEVELS has been spelled or coded differently if this share of its values
# is unseen. A handful of values among nulls proves nothing.
FEW_LEVELS = 100
MOSTLY = 0.9
MANY_VALUES = 100


def inspect(source: BoundMapping, threads: int) -> tuple[NDArray[np.uint32], Unassigned]:
    """The number of each row's bin, and the strays with their examples."""
    series, last = source.column.series, source.mapping.unseen
    numbers = np.empty(len(series), np.uint32)
    (unassigned,) = assign.fill([(source, np.arange(last + 1, dtype=np.uint32), numbers)], threads)
    if not unassigned.unseen:
        return numbers, unassigned
    values = series.filter(pl.Series(numbers == last)).head(10_000).unique(maintain_order=True)
    values = values.head(MAX_EXAMPLES)
    physical = values.cast(pl.String) if dtypes.is_text(values.dtype) else dtypes.physical(values)
    return numbers, unassigned._replace(
        examples=tuple(labels.texts(physical.to_list(), values.dtype))
    )


def _known(mapping: BinMapping) -> list[Any]:
    return [level for _, levels in mapping.members() for level in levels]


def is_respelled(mapping: BinMapping, unassigned: Unassigned) -> bool:
    """Whether a column of few levels is almost wholly unseen."""
    is_mostly = unassigned.unseen >= max(
        MANY_VALUES, MOSTLY * (unassigned.rows - unassigned.missing)
    )
    return is_mostly and bool(mapping.groups) and len(_known(mapping)) <= FEW_LEVELS


def refusal(feature: str, mapping: BinMapping, unassigned: Unassigned, way_out: str) -> DataError:
    """The error for a column's unseen values, with examples of both sides."""
    old = labels.texts(_known(mapping)[:MAX_EXAMPLES], mapping.dtype)
    return DataError(
        f"{unassigned.unseen:,} of the {unassigned.rows - unassigned.missing:,} values of column {feature!r} "
        f"were not seen in fitting: it now has {list(unassigned.examples)}, and then had {old}; "
        f"{way_out}"
    )
