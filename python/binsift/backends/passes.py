"""Passes over a table that is read anew each time, and the check that its rows stay the same.

`PassRunner` is the base for every back end whose rows are not in memory. `stream.StreamRunner`
visits batches in this process, and `dask.passes.DaskRunner` visits partitions on workers.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from binsift import _core
from binsift.backends.feed import WIDE, Feed, Part, Parts, merge_results
from binsift.errors import DataError, UnsupportedTypeError
from binsift.input import dtypes
from binsift.input.column import Column, supported
from binsift.input.numerals import Numerals
from binsift.input.schema import option_of
from binsift.progress import Progress

# These roles are keys of groups, in which even the last digit of a float counts.
_KEY_ROLES = ("by", "unit", "row")


class Role(NamedTuple):
    """The name of a role, such as "target", wrapped so that it differs from any column's name."""

    name: str


type Key = str | Role
# Takes a part's number of rows, and a function that returns the part's values for a key.
type Visit = Callable[[int, Callable[[Key], pl.Series]], Any]


class PassRunner(ABC):
    """A table whose types are known, and whose rows come a part at a time.

    A subclass declares its columns and roles to `__init__`, and defines `_visit_parts`. This class
    does the rest: it casts values to the declared types, notes the columns that cannot be read,
    and raises DataError if a pass meets other rows than an earlier one did.
    """

    def __init__(self, declared: Mapping[Key, Column | str], progress: Progress) -> None:
        """Keep the types of the columns and roles that passes may read.

        Args:
            declared: For each column's name and each `Role`, a `Column` without rows, such as
                `Column.of(name, pl.Series(dtype=dtype))`. For a column that cannot be analysed,
                the reason instead, as `column.attempt` gives it. Such a role is an error, which
                the subclass raises inside `table.used_as`.
            progress: Whether `_visit_parts` is to show a `progress.Bar`.
        """
        self.declared = declared
        self._progress = progress
        self._roles = [key for key in declared if isinstance(key, Role)]
        self._digests: dict[Key, _core.Digest] = {}
        self._refused: dict[str, str] = {}
        self._numerals: dict[str, Numerals] = {}
        self._n_passes = 0
        # The number of rows, once a pass has counted them.
        self._height: int | None = None

    @abstractmethod
    def _visit_parts(self, keys: Sequence[Key], visit: Visit, title: str) -> Any:
        """Call `visit(height, read)` on each part that has rows, and return the merged results.

        Merge with `feed.merge_results`, in any grouping but in row order, and return None if there
        are no rows. Merging uses results up, so keep them pickled if a task may be retried.

        Args:
            keys: The columns and roles that this pass reads. With none, rows must still be counted.
            visit: The work on a part. It can be sent to a worker with cloudpickle, and its result
                back with pickle. `read(key)` must return the part's values as a Polars series that
                casts to the declared type. If they do not fit that type, it is to raise
                UnsupportedTypeError with the reason, which skips a column but is fatal for a role.
            title: The title of the progress bar.
        """

    def feed(self, threads: int, width: int = WIDE, *, is_stored: bool = False) -> Feed:
        """Return the feed whose passes this runner makes.

        Args:
            threads: The threads to use on each part; 1 if parts run side by side on every core.
            width: How many columns to fit at a time.
            is_stored: Whether the rows change only if their files are replaced. The number of rows
                and the roles are then check enough, and other columns are not compared.
        """
        roles = {role.name: self.column(role) for role in self._roles}
        parts = _LazyParts(partial(self._run_pass, threads, is_stored), lambda part: part)
        return Feed(self, roles, parts, self._progress, width, True, self._refused, self._numerals)

    def column(self, name: Key) -> Column:
        """Return a declared column, without rows, or raise UnsupportedTypeError with the reason."""
        column = supported(self.declared[name])
        # The codes of a Categorical mean nothing in another process, or once its rows are gone.
        is_coded = isinstance(column.dtype, pl.Categorical)
        return replace(column, series=column.series.cast(pl.String)) if is_coded else column

    levels = column

    def _run_pass(
        self, threads: int, is_stored: bool, step: Callable[[Part], Any], names: Sequence[str]
    ) -> Any:
        """Return the merged results of `step`, having checked the rows against earlier passes."""
        keys: list[Key] = [*self._roles, *names]
        templates = {key: self.column(key) for key in keys}
        uncounted = [
            n for n in names if templates[n].dtype == pl.String and n not in self._numerals
        ]
        checked = self._roles if is_stored else keys
        visit = partial(_visit_part, templates, checked, uncounted, step, threads)
        self._n_passes += 1
        summary = self._visit_parts(keys, visit, f"pass {self._n_passes}")
        summary = summary or _Summary(0, {}, {}, {}, None)
        if self._height not in (None, summary.height):
            raise _changed_error(f"it had {self._height:,} rows, and then {summary.height:,}")
        self._height = summary.height
        self._refused.update(summary.refused)
        self._numerals.update(summary.numerals)
        for key, digest in summary.digests.items():
            if not self._digests.setdefault(key, digest).matches(digest):
                subject = key.name if isinstance(key, Role) else f"column {key!r}"
                raise _changed_error(f"{subject} had other values")
        return summary.result


def _changed_error(how: str) -> DataError:
    return DataError(
        f"the table changed between two passes over it: {how}. If its query samples or shuffles, "
        "give that a seed; or else collect it, persist it or write it to a file first"
    )


class _Summary(NamedTuple):
    """What a pass learns from some parts: the `result` of its step, and the runner's records."""

    height: int
    digests: dict[Key, _core.Digest]
    refused: dict[str, str]
    numerals: dict[str, Numerals]
    result: Any

    def merge(self, other: _Summary) -> _Summary:
        return _Summary(*map(merge_results, self, other, strict=True))


def _visit_part(
    templates: Mapping[Key, Column],
    checked: Sequence[Key],
    uncounted: Sequence[str],
    step: Callable[[Part], Any],
    threads: int,
    height: int,
    read: Callable[[Key], pl.Series],
) -> _Summary:
    """Run `step` on one part, digest the `checked` keys, and count numerals in `uncounted` text."""
    series, physical, refused = {}, {}, {}
    for key, template in templates.items():
        try:
            series[key] = read(key).alias("").cast(template.dtype)
            physical[key] = dtypes.physical(series[key])
        except UnsupportedTypeError as error:
            if isinstance(key, Role):
                message = f"cannot use {template.name!r} as {key.name}: {error}"
                raise UnsupportedTypeError(message) from None
            refused[key] = str(error)
            series[key] = template.series.clear(height)
            physical[key] = dtypes.physical(series[key])
    roles = {key.name: series[key] for key in series if isinstance(key, Role)}
    values = {key: series[key] for key in series if isinstance(key, str)}
    for role in roles:
        # A digest forgives the rounding of floats, but not a change in their hashes.
        if option_of(role) in _KEY_ROLES and roles[role].dtype.is_float():
            physical[Role(role)] = roles[role].hash()
    exported = {key: _core.Column(physical[key]) for key in checked}
    role_columns = [exported[Role(role)] for role in roles]
    digests = _core.digest(list(exported.values()), role_columns, threads)
    result = step(Part(height, threads, roles, values))
    numerals = {name: Numerals.of(values[name]) for name in uncounted}
    return _Summary(height, dict(zip(checked, digests, strict=True)), refused, numerals, result)


@dataclass(frozen=True)
class _LazyParts[T](Parts[T]):
    """Values that `prepare` makes anew from each part, in every pass."""

    run_pass: Callable[[Callable[[Part], Any], Sequence[str]], Any]
    prepare: Callable[[Part], T]

    def map[U](self, function: Callable[[T], U]) -> Parts[U]:
        return _LazyParts(self.run_pass, partial(_chain, self.prepare, function))

    def reduce(self, step: Callable[[T], Any], names: Sequence[str] = ()) -> Any:
        return self.run_pass(partial(_chain, self.prepare, step), names)


def _chain[T, U](first: Callable[[Part], T], second: Callable[[T], U], part: Part) -> U:
    return second(first(part))
