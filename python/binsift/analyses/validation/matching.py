"""Codes the target of other rows as a fitted one was coded, and finds classes that are new."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift.errors import DataError, UnsupportedTypeError
from binsift.fold.rows import EncodedRows
from binsift.input import dtypes, labels
from binsift.input.column import Column
from binsift.mapping import assign
from binsift.mapping.bin_mapping import BinMapping
from binsift.targets.target import Target

# Rows of classes that the train rows lack are left out. They are an error if there are at least
# this many, and they either exceed this share of the rows or replace a class that has gone.
_MANY_NEW_ROWS, _MANY_NEW_SHARE = 5, 0.05
# Of a part's new classes, only this many of the commonest are kept by name.
_MAX_NAMED_CLASSES = 1000


class ClassCounts(NamedTuple):
    """How many rows have each class of a fitted target, and how many have a new class."""

    # For each fitted class, then for missing values, and last for all new classes together.
    rows: NDArray[np.float64]
    new: Counter[str]

    @classmethod
    def of(cls, rows: EncodedRows, mapping: BinMapping | None) -> ClassCounts | None:
        """Count the rows by their frequency. Return None unless they have a target of levels."""
        if not (mapping and mapping.groups and rows.target and rows.target.present().any()):
            return None
        numbers = _class_numbers(rows.target, mapping, rows.part.threads)
        counts = np.ones(len(numbers)) if rows.frequency is None else rows.frequency.to_numpy()
        counts = counts if rows.keep is None else counts * rows.keep.to_numpy()
        is_new, new = (numbers == mapping.unseen) & (counts > 0), Counter[str]()
        if is_new.any():
            values = rows.target.series.filter(pl.Series(is_new))
            table = pl.DataFrame({"value": dtypes.physical_or_text(values), "rows": counts[is_new]})
            table = table.group_by("value").sum().top_k(_MAX_NAMED_CLASSES, by=["rows", "value"])
            names = labels.texts(table["value"].to_list(), values.dtype)
            new.update(dict(zip(names, map(int, table["rows"]), strict=True)))
        return cls(np.bincount(numbers, counts, mapping.unseen + 1), new)

    def merge(self, other: ClassCounts) -> ClassCounts:
        """Return the counts of two runs of rows together."""
        return ClassCounts(self.rows + other.rows, self.new + other.new)

    def commonest_new(self) -> dict[str, int]:
        """Return the rows of each new class, the commonest first."""
        return dict(sorted(self.new.items(), key=lambda item: (-item[1], item[0])))

    def require_few_new(self, name: str, fitted: Target) -> None:
        """Refuse new classes that look like another spelling of the `fitted` ones."""
        old, n_new = self.rows[:-2], self.rows[-1]
        is_many = n_new >= _MANY_NEW_ROWS and n_new > _MANY_NEW_SHARE * (n_new + old.sum())
        is_replaced = not old.all() and max(self.new.values(), default=0) >= _MANY_NEW_ROWS
        if is_many or is_replaced or n_new > old.sum():
            raise DataError(
                f"the target {name!r} has the classes {list(self.commonest_new())[:5]} in "
                f"{int(n_new):,} of its rows, which the train rows lack: those have "
                f"{list(fitted.labels[:10])}; spell them alike, or drop these rows"
            )


def coded_as(rows: EncodedRows, fitted: Target) -> tuple[pl.Series, pl.Series]:
    """Return the target of `rows` in the codes of a `fitted` one, and which rows have a code."""
    column, mapping = rows.target, fitted.mapping
    if column is None or not (present := column.present()).any():
        all_false = pl.Series([False]).new_from_index(0, rows.part.height)
        return all_false.cast(pl.UInt8 if mapping else pl.Float64), all_false
    if mapping is None:
        return finite_floats(column, rows.keep, "the target").fill_null(fitted.task.center), present
    numbers = _class_numbers(column, mapping, rows.part.threads)
    return pl.Series(numbers.astype(np.uint16)), present & pl.Series(numbers != mapping.unseen)


def finite_floats(column: Column, keep: pl.Series | None, role: str) -> pl.Series:
    """Return `column` as floats with null for NaN. Refuse infinity in the rows to `keep`."""
    if not (column.dtype.is_numeric() or column.dtype == pl.Boolean):
        raise UnsupportedTypeError(f"{role} {column.name!r} must be numbers, not {column.dtype}")
    values = column.series.cast(pl.Float64).fill_nan(None)
    if (values.is_infinite() if keep is None else values.is_infinite() & keep).any():
        raise DataError(f"{role} {column.name!r} has infinite values; cap them or drop those rows")
    return values


def _class_numbers(column: Column, mapping: BinMapping, threads: int) -> NDArray[np.uint32]:
    """Return each row's class number, or `mapping.missing`, or `mapping.unseen` for a new class."""
    numbers = np.arange(mapping.unseen + 1, dtype=np.uint32)
    return assign.look_up(assign.bind(column, mapping), numbers, threads)
