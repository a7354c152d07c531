"""One column against the target in each window of a Polars query: a group, or the whole frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import cast

import numpy as np
import polars as pl

from binsift.backends.feed import Feed
from binsift.backends.table import Table, used_as
from binsift.binning.bins import OutputKind, outputs_of
from binsift.binning.by_group import GroupFitter
from binsift.binning.fitted import FittedColumn
from binsift.errors import ConstraintError, DataError, NothingToExplainError, OptionError
from binsift.input import dtypes
from binsift.input.column import Column
from binsift.input.options import DIRECTIONS, Options, Task
from binsift.input.schema import Schema
from binsift.mapping import assign
from binsift.progress import Progress
from binsift.targets.detection import FEW_WHOLE_NUMBERS, event_by_word
from binsift.targets.encoded import encode
from binsift.targets.target import Target


@dataclass(frozen=True)
class Windows:
    """A column's values in some windows, and its bins in each.

    Polars may hand over the windows of one query in several calls, so nothing about one window may
    depend on the values in the others.
    """

    # The values of all windows end to end, and where each window starts and the last ends.
    values: pl.Series
    offsets: list[int]
    # The bins of each window; None if it has none.
    fitted: Sequence[FittedColumn | None]
    target_name: str
    threads: int

    @classmethod
    def fit(
        cls, x: pl.Series, roles: Mapping[str, pl.Series], options: Options, output: str | None
    ) -> Windows:
        """Fit `x` in each window. It and the `roles` have a list of values for each window."""
        sizes, sources = x.alias("").list.len(), {}
        for role, lists in roles.items():
            if not lists.alias("").list.len().equals(sizes):
                raise DataError(f"{x.name!r} and the {role} {lists.name!r} differ in length")
            with used_as(lists.name, role):
                sources[role] = Column.of(lists.name, _flat(lists)).series.alias(lists.name)
        values, offsets = _flat(x), [0, *np.cumsum(sizes.to_numpy(), dtype=np.int64).tolist()]
        table = Table.open(pl.DataFrame({x.name: values}), Schema([x.name]))
        feed = Feed.of_table(table, sources, options.n_jobs, Progress(show=False), offsets)

        target = feed.roles["target"]
        options = replace(options, task=_task_by_type(target, options, output), rarer_event=False)
        fitted: list[FittedColumn | None] = [None] * len(x)
        try:
            encoded = encode(feed, options, 1)
        except NothingToExplainError:
            return cls(values, offsets, fitted, target.name, options.n_jobs)
        _refuse_guesses(target, encoded.target, options, output)
        for number, outcome in GroupFitter(feed, encoded, len(x), options).fit([x.name]):
            if isinstance(outcome, FittedColumn):
                fitted[cast(int, number)] = outcome
            elif not isinstance(outcome.error, ConstraintError):
                raise outcome.error
        return cls(values, offsets, fitted, target.name, options.n_jobs)

    def scores(self) -> pl.Series:
        """Return the score of each window."""
        return pl.Series([column and column.fit.score for column in self.fitted], dtype=pl.Float64)

    def cuts(self) -> pl.Series:
        """Return the list of cuts of each window, in the column's type; null for levels."""
        dtype, lists = self.values.dtype, []
        for column in self.fitted:
            cuts = None
            if column and column.mapping.cuts is not None:
                # A cut that the user listed may lie beyond what the type holds.
                cuts = dtypes.typed(column.mapping.cuts_as(dtype), dtype).cast(dtype, strict=False)
            lists.append(cuts.drop_nulls() if cuts is not None and cuts.has_nulls() else cuts)
        return _nested(lists, dtype)

    def binned(self, kind: OutputKind, dtype: pl.DataType) -> pl.Series:
        """Return a list for each window, with the output of this `kind` for each of its rows."""
        lists = []
        for column, (start, end) in zip(self.fitted, pairwise(self.offsets), strict=True):
            if column is None:
                lists.append(pl.Series(dtype=dtype).clear(end - start))
                continue
            output, *other_classes = outputs_of(column.bins, kind)
            if other_classes:
                raise OptionError(
                    f"output={kind!r} needs two classes, but the target {self.target_name!r} has "
                    "more; to set one against the rest, pass it as "
                    f"pl.col({self.target_name!r}) == ..."
                )
            rows = Column.of(column.name, self.values.slice(start, end - start))
            by_bin = output.coded(np.float64 if dtype.is_float() else np.uint32)
            out = assign.look_up(assign.bind(rows, column.mapping), by_bin, self.threads)
            lists.append(pl.Series(output.labels).gather(out) if output.labels else pl.Series(out))
        return _nested(lists, dtype)


def _nested(lists: Sequence[pl.Series | None], dtype: pl.DataType) -> pl.Series:
    """Return `lists` as one series, which `pl.Series` would copy value by value in Python."""
    null = pl.Series([None], dtype=pl.List(dtype))
    return pl.concat([null.clear(), *(null if s is None else s.implode() for s in lists)])


def _flat(lists: pl.Series) -> pl.Series:
    """Return the values of all `lists` end to end."""
    return lists.alias("").explode(empty_as_null=False, keep_nulls=False)


def _task_by_type(target: Column, options: Options, output: str | None) -> Task | None:
    """Return the task that the options or the target's type imply, without a look at its values."""
    if options.event is not None or options.target_bins is not None or output == "woe":
        return options.task or "classification"
    is_discrete = target.dtype.is_integer() or target.dtype == pl.Boolean
    return options.task or (None if is_discrete or dtypes.is_text(target.dtype) else "regression")


def _refuse_guesses(column: Column, target: Target, options: Options, output: str | None) -> None:
    """Refuse what would let the task or the event depend on a window's values."""
    if not target.kind.has_classes and options.task is None:
        raise OptionError(
            f"in an expression, a target of integers is taken as classes, but {column.name!r} has "
            f"more than {FEW_WHOLE_NUMBERS} values; pass task='regression' or task='classification'"
        )
    classes = target.classes.to_list()
    if dtypes.is_text(column.dtype):
        is_settled = event_by_word(classes) is not None
    else:
        is_zero_one = set(classes) == {0, 1}
        is_settled = not target.kind.has_event or options.target_bins is not None or is_zero_one
    needs_event = options.monotonic in DIRECTIONS or options.min_events or output in ("woe", "mean")
    if needs_event and options.event is None and not is_settled:
        raise OptionError(
            f"say with event= which class of the target {column.name!r} is the event: unless that "
            "is Boolean, 0 and 1, or yes and no, it could differ from group to group"
        )
