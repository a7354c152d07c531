"""One column against the target in each window of a Polars query: a group, or the whole frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from binsift.backends.feed import Feed
from binsift.backends.table import Table, used_as
from binsift.binning.bins import Output, OutputKind, outputs_of
from binsift.binning.by_group import GroupFitter
from binsift.binning.fitted import FittedColumn
from binsift.errors import ConstraintError, DataError, NothingToExplainError, OptionError
from binsift.input import dtypes
from binsift.input.column import Column
from binsift.input.options import DIRECTIONS, Options
from binsift.input.schema import Schema
from binsift.mapping import assign
from binsift.progress import Progress
from binsift.targets.detection import FEW_WHOLE_NUMBERS, event_by_word
from binsift.targets.encoded import encode
from binsift.targets.target import Target


@dataclass(frozen=True)
class Windows:
    """The bins of each window that has any, by its number.

    Polars may hand over the windows of one query in several lots, so nothing about one window may
    depend on the values in the others.
    """

    x: pl.Series
    offsets: list[int]
    fitted: Mapping[int, FittedColumn]
    target: Target | None
    threads: int

    @classmethod
    def of(
        cls, x: pl.Series, roles: Mapping[str, pl.Series], options: Options, output: str | None
    ) -> Windows:
        """Each series has a list of values for each window."""
        sizes, sources = x.alias("").list.len(), {}
        for role, lists in roles.items():
            if not lists.alias("").list.len().equals(sizes):
                raise DataError(f"{x.name!r} and the {role} {lists.name!r} differ in length")
            with used_as(lists.name, role):
                sources[role] = Column.of(lists.name, _flat(lists)).series.alias(lists.name)
        values, offsets = _flat(x), [0, *np.cumsum(sizes.to_numpy(), dtype=np.int64).tolist()]
        table = Table.open(pl.DataFrame({x.name: values}), Schema([x.name]))
        feed = Feed.of_table(table, sources, options.n_jobs, Progress(show=False), offsets)

        options, needs_event = _by_type(feed.roles["target"], options, output)
        try:
            encoded = encode(feed, options, 1)
        except NothingToExplainError:
            return cls(values, offsets, {}, None, options.n_jobs)
        _check_guess(feed.roles["target"], encoded.target, options, needs_event)
        fitted = {}
        for number, each in GroupFitter(feed, encoded, len(x), options).fit([x.name]):
            if isinstance(each, FittedColumn) and number is not None:
                fitted[number] = each
            elif not isinstance(each, FittedColumn) and not isinstance(each.error, ConstraintError):
                raise each.error
        return cls(values, offsets, fitted, encoded.target, options.n_jobs)

    def _each(self) -> list[FittedColumn | None]:
        return [self.fitted.get(number) for number in range(len(self.offsets) - 1)]

    def scores(self) -> pl.Series:
        """A number for each window."""
        return pl.Series([each and each.fit.score for each in self._each()], dtype=pl.Float64)

    def cuts(self) -> pl.Series:
        """A list for each window, in the column's type; null for levels."""
        dtype, lists = self.x.dtype, []
        for each in self._each():
            own = None
            if each and each.mapping.cuts is not None:
                # A given cut may lie beyond what the type holds.
                own = dtypes.typed(each.mapping.cuts_as(dtype), dtype).cast(dtype, strict=False)
            lists.append(own.drop_nulls() if own is not None and own.has_nulls() else own)
        return _nested(lists, dtype)

    def binned(self, kind: OutputKind, dtype: pl.DataType) -> pl.Series:
        """A list for each window, with the output for each of its rows."""
        lists, offsets = [], self.offsets
        for each, start, end in zip(self._each(), offsets, offsets[1:], strict=False):
            if each is None:
                lists.append(pl.Series(dtype=dtype).clear(end - start))
                continue
            output, rows = self._output(each, kind), self.x.slice(start, end - start)
            by_bin = output.coded(np.float64 if dtype.is_float() else np.uint32)
            out = assign.look_up(
                assign.bind(Column.of(each.name, rows), each.mapping), by_bin, self.threads
            )
            lists.append(pl.Series(output.labels).gather(out) if output.labels else pl.Series(out))
        return _nested(lists, dtype)

    def _output(self, fitted: FittedColumn, kind: OutputKind) -> Output:
        assert self.target is not None
        output, *others = outputs_of(fitted.bins, kind)
        if others:
            raise OptionError(
                f"output={kind!r} needs two classes, but the target {self.target.name!r} has more; "
                f"to set one against the rest, pass it as pl.col({self.target.name!r}) == ..."
            )
        return output


def _nested(lists: Sequence[pl.Series | None], dtype: pl.DataType) -> pl.Series:
    """The constructor of a series would copy these value by value, in Python."""
    null = pl.Series([None], dtype=pl.List(dtype))
    return pl.concat([null.clear(), *(null if own is None else own.implode() for own in lists)])


def _flat(lists: pl.Series) -> pl.Series:
    return lists.alias("").explode(empty_as_null=False, keep_nulls=False)


def _by_type(target: Column, options: Options, output: str | None) -> tuple[Options, bool]:
    """The options with the task that the target's type implies, and whether the event matters."""
    dtype, task = target.dtype, options.task
    if options.event is not None or options.target_bins is not None or output == "woe":
        task = task or "classification"
    elif not (dtype.is_integer() or dtype == pl.Boolean or dtypes.is_text(dtype)):
        task = task or "regression"
    has_direction = options.monotonic in DIRECTIONS or bool(options.min_events)
    needs_event = (has_direction or output in ("woe", "mean")) and options.event is None
    return replace(options, task=task, rarer_event=False), needs_event


def _check_guess(column: Column, target: Target, options: Options, needs_event: bool) -> None:
    """Refuse what would let the task or the event depend on a window's values."""
    if not target.kind.has_classes and options.task is None:
        raise OptionError(
            f"in an expression, a target of integers is taken as classes, but {column.name!r} has "
            f"more than {FEW_WHOLE_NUMBERS} values; pass task='regression' or task='classification'"
        )
    values: list[Any] = target.classes.to_list()
    if dtypes.is_text(column.dtype):
        is_settled = event_by_word(values) is not None
    else:
        is_settled = len(values) != 2 or options.target_bins is not None or set(values) == {0, 1}
    if needs_event and not is_settled:
        raise _no_event(column)


def _no_event(target: Column) -> OptionError:
    return OptionError(
        f"say with event= which class of the target {target.name!r} is the event: unless that is "
        "Boolean, 0 and 1, or yes and no, it could differ from group to group"
    )
