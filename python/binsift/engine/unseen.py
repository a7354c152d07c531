"""Values that were not met in fitting: how many there are, and when they are too many."""

from __future__ import annotations

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift.engine import assign
from binsift.engine.assign import Reader, Strays
from binsift.errors import DataError
from binsift.input import dtypes, labels

# A column with at most FEW_LEVELS has been spelled or coded differently if this share of its values
# is unseen. A handful of values among nulls proves nothing.
FEW_LEVELS = 100
MOSTLY = 0.9
MANY_VALUES = 100
_EXAMPLES = 5


def examples(source: Reader, numbers: NDArray[np.uint32]) -> list[str]:
    """The first few unseen values, as text, given the number of each row's bin."""
    is_unseen = pl.Series(numbers == source.rule.unseen)
    values = source.column.series.filter(is_unseen).head(10_000).unique(maintain_order=True)
    values = values.head(_EXAMPLES)
    physical = values.cast(pl.String) if dtypes.is_text(values.dtype) else dtypes.physical(values)
    return labels.texts(physical.to_list(), values.dtype)


def _known(source: Reader) -> list[Any]:
    return [level for _, levels in source.rule.members() for level in levels]


def is_respelled(source: Reader, strays: Strays) -> bool:
    """Whether a column of few levels is almost wholly unseen."""
    values = len(source.column.series) - strays.missing
    is_mostly = strays.unseen >= max(MANY_VALUES, MOSTLY * values)
    return is_mostly and bool(source.rule.groups) and len(_known(source)) <= FEW_LEVELS


def refusal(source: Reader, strays: Strays, way_out: str) -> DataError:
    """The error for a column's unseen values, with examples of both sides."""
    values = len(source.column.series) - strays.missing
    new = examples(source, assign.numbers(source, 1)[0])
    old = labels.texts(_known(source)[:_EXAMPLES], source.rule.dtype)
    return DataError(
        f"{strays.unseen:,} of the {values:,} values of column {source.column.name!r} were not "
        f"seen in fitting: it now has {new}, and then had {old}; {way_out}"
    )
