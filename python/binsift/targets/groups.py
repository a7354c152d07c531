"""Finds the groups that `by=` makes, and puts a part's rows in their order."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import starmap

import numpy as np
import polars as pl

from binsift.backends.feed import Feed, Part
from binsift.errors import DataError
from binsift.fold.rows import EncodedRows
from binsift.forks import require_engine
from binsift.input import dtypes, labels
from binsift.input.column import Column
from binsift.input.options import Options
from binsift.input.schema import option_of

MAX_GROUPS = 100_000


@dataclass(frozen=True, eq=False)
class RowGroups:
    """The groups of rows that have the same values in the key columns of `by=`."""

    # The template of each key column, by its role.
    keys: Mapping[str, Column]
    # A row for each group: a column for each role, and then "rows", counted by frequency.
    table: pl.DataFrame

    def __post_init__(self) -> None:
        if self.table.height > MAX_GROUPS:
            names = ", ".join(repr(column.name) for column in self.keys.values())
            raise DataError(
                f"by= makes more than {MAX_GROUPS:,} groups of {names}; group by something coarser"
            )

    @classmethod
    def of(cls, rows: EncodedRows, keys: Mapping[str, Column]) -> RowGroups:
        """Return the groups of one part, in no particular order."""
        require_engine("by=")
        frame, n_rows = key_frame(rows.part, keys), pl.len()
        if rows.frequency is not None:
            frame, n_rows = frame.with_columns(rows=rows.frequency), pl.col("rows").sum()
        return cls(keys, frame.group_by(*keys).agg(rows=n_rows.cast(pl.Int64, strict=False)))

    def merge(self, other: RowGroups) -> RowGroups:
        """Return the groups of two runs of rows together."""
        return replace(self, table=pl.concat([self.table, other.table]).group_by(*self.keys).sum())

    def sorted(self) -> RowGroups:
        """Return the groups sorted by key. Ordered levels keep their order; missing come last."""
        sort_keys = []
        for role, template in self.keys.items():
            key = _key_expr(role, template)
            if (order := template.order) is not None:
                key = key.replace_strict(dtypes.typed(order, template.dtype), range(len(order)))
            sort_keys.append(key)
        return replace(self, table=self.table.sort(sort_keys, nulls_last=True))

    def key_columns(self) -> list[pl.Series]:
        """Return each key's value in each group, under the name that the user knows."""
        values = self.table.select(starmap(_key_expr, self.keys.items()))
        return [labels.printable(values[role]).alias(key.name) for role, key in self.keys.items()]

    def group_numbers(self, part: Part) -> pl.Series:
        """Return the number of each row's group."""
        numbered = self.table.select(*self.keys).with_row_index("number")
        # A row without a group means that the table has changed, which the pass is about to report.
        return self._left_join(key_frame(part, self.keys), numbered)["number"].fill_null(0)

    def arrange(self, part: Part) -> Part:
        """Return `part` with the rows of each group together, in the order of the groups."""
        members = key_frame(part, self.keys).with_row_index("row").group_by(*self.keys).agg("row")
        rows_by_group = self._left_join(self.table, members)["row"]
        sizes = rows_by_group.list.len().fill_null(0).to_numpy()
        order = rows_by_group.explode(empty_as_null=False, keep_nulls=False)
        if len(order) < part.height:
            # The table has changed, which the pass is about to report.
            order = order.extend_constant(0, part.height - len(order))
        return replace(part, offsets=[0, *np.cumsum(sizes).tolist()], order=order)

    def _left_join(self, left: pl.DataFrame, right: pl.DataFrame) -> pl.DataFrame:
        return left.join(right, list(self.keys), "left", nulls_equal=True, maintain_order="left")


def roles_of(roles: Mapping[str, Column], *options: str) -> dict[str, Column]:
    """Return the `roles` that come from any of `options`: "by[0]" and "by[1]" for "by"."""
    return {role: column for role, column in roles.items() if option_of(role) in options}


def first_group_text(key_columns: Sequence[pl.Series]) -> str:
    """Return the first group of `RowGroups.key_columns` in words, such as "year = 2020"."""
    return ", ".join(f"{key.name} = {key[0]}" for key in key_columns)


def group_finder(feed: Feed, options: Options) -> Callable[[EncodedRows], RowGroups]:
    """Return the step of a pass that finds the groups of the feed's `by=`."""
    keys = {role: options.read_as(key) for role, key in roles_of(feed.roles, "by").items()}
    return partial(RowGroups.of, keys=keys)


def key_frame(part: Part, keys: Mapping[str, Column]) -> pl.DataFrame:
    """Return a column for each role in `keys`, with the values in `part`. NaN becomes null."""
    columns = {role: part.role(role, template) for role, template in keys.items()}
    for column in columns.values():
        if column.order is not None:
            column.export()  # Refuses a level that the order leaves out.
    return pl.DataFrame({role: column.series for role, column in columns.items()}).fill_nan(None)


def _key_expr(role: str, template: Column) -> pl.Expr:
    """Return a key as results show it: unordered text is String, as it is in a stream."""
    is_text = template.kind == "nominal" and dtypes.is_text(template.dtype)
    return pl.col(role).cast(pl.String) if is_text else pl.col(role)
