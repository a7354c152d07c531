"""Finds the groups that `by=` makes, and puts a part's rows in their order."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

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
    """The distinct values of some roles."""

    by: Mapping[str, Column]
    # A column for each role, under its name, and then "rows": their number, counted by frequency.
    table: pl.DataFrame

    def __post_init__(self) -> None:
        if self.table.height > MAX_GROUPS:
            names = ", ".join(repr(column.name) for column in self.by.values())
            raise DataError(
                f"by= makes more than {MAX_GROUPS:,} groups of {names}; group by something coarser"
            )

    @classmethod
    def of(cls, sample: EncodedRows, by: Mapping[str, Column]) -> RowGroups:
        require_engine("by=")
        frame = values_of(sample.part, by)
        if sample.frequency is None:
            rows = pl.len()
        else:
            frame, rows = frame.with_columns(rows=sample.frequency), pl.col("rows").sum()
        return cls(by, frame.group_by(*by).agg(rows=rows.cast(pl.Int64, strict=False)))

    def merge(self, other: RowGroups) -> RowGroups:
        return RowGroups(self.by, pl.concat([self.table, other.table]).group_by(*self.by).sum())

    def sorted(self) -> RowGroups:
        """Ordered levels keep their order, and missing values come last."""
        keys = []
        for role, like in self.by.items():
            key = _shown(role, like)
            if (order := like.order) is not None:
                key = key.replace_strict(dtypes.typed(order, like.dtype), range(len(order)))
            keys.append(key)
        return RowGroups(self.by, self.table.sort(keys, nulls_last=True))

    def columns(self) -> list[pl.Series]:
        """The value of each role in each group, under the name of its column."""
        values = self.table.select(_shown(role, like) for role, like in self.by.items())
        pairs = zip(values, self.by.values(), strict=True)
        return [labels.printable(own).alias(like.name) for own, like in pairs]

    def numbers(self, part: Part) -> pl.Series:
        """The number of each row's group."""
        own = self.table.select(*self.by).with_row_index("number")
        rows = values_of(part, self.by).join(
            own, list(self.by), "left", nulls_equal=True, maintain_order="left"
        )
        # A row without a group means that the table has changed, which the pass is about to report.
        return rows["number"].fill_null(0)

    def arrange(self, part: Part) -> Part:
        """The same rows, with those of each group together."""
        rows = values_of(part, self.by).with_row_index("row").group_by(*self.by).agg("row")
        own = self.table.join(rows, list(self.by), "left", nulls_equal=True, maintain_order="left")
        sizes = own["row"].list.len().fill_null(0).to_numpy()
        order = own["row"].explode(empty_as_null=False, keep_nulls=False)
        if len(order) < part.height:
            # The table has changed, which the pass is about to report.
            order = order.extend_constant(0, part.height - len(order))
        return replace(part, offsets=[0, *np.cumsum(sizes).tolist()], order=order)


def roles_of(roles: Mapping[str, Column], *kinds: str) -> dict[str, Column]:
    """The roles that these options make."""
    return {role: column for role, column in roles.items() if option_of(role) in kinds}


def first_group(keys: Sequence[pl.Series]) -> str:
    """The first group of `Keys.columns`, in words."""
    return ", ".join(f"{key.name} = {key[0]}" for key in keys)


def finder(feed: Feed, options: Options) -> Callable[[EncodedRows], RowGroups]:
    """A step that finds the groups of a feed's `by=`."""
    by = {role: options.read_as(each) for role, each in roles_of(feed.roles, "by").items()}
    return partial(RowGroups.of, by=by)


def _shown(role: str, like: Column) -> pl.Expr:
    """Unordered text is String, as it is in a stream."""
    is_text = like.kind == "nominal" and dtypes.is_text(like.dtype)
    return pl.col(role).cast(pl.String) if is_text else pl.col(role)


def values_of(part: Part, by: Mapping[str, Column]) -> pl.DataFrame:
    """NaN is missing, as null is."""
    columns = {role: part.role(role, like) for role, like in by.items()}
    for column in columns.values():
        if column.order is not None:
            column.export()  # Refuses a level that the order leaves out.
    return pl.DataFrame({role: each.series for role, each in columns.items()}).fill_nan(None)
