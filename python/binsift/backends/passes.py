"""Passes over a table that is read anew each time, and the check that its rows stay the same."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from binsift import _core
from binsift.backends.feed import WIDE, Feed, Part, Parts
from binsift.errors import DataError, UnsupportedTypeError
from binsift.input import dtypes
from binsift.input.column import Column, supported
from binsift.input.numerals import Numerals
from binsift.input.schema import kind_of
from binsift.progress import Progress

# These roles are keys of groups, in which even the last digit counts.
_KEYS = ("by", "unit", "row")


class Role(NamedTuple):
    """Stands for the target, say, beside the names of columns."""

    name: str


type Key = str | Role
# Takes a part's height, and a function that gives its values in the declared type.
type Visit = Callable[[int, Callable[[Key], pl.Series]], Any]


class Passes(ABC):
    """A table whose types are known, and whose rows come a part at a time."""

    def __init__(self, declared: Mapping[Key, Column | str], progress: Progress) -> None:
        """`declared` has each column without its rows, or else why it cannot be analysed."""
        self.declared, self._progress = declared, progress
        self._roles = [key for key in declared if isinstance(key, Role)]
        self._digests: dict[Key, _core.Digest] = {}
        self._refused: dict[str, str] = {}
        self._numerals: dict[str, Numerals] = {}
        self._passes = 0
        self._height: int | None = None

    @abstractmethod
    def _visit_all(self, keys: Sequence[Key], visit: Visit, title: str) -> Any:
        """The merged results of `visit` for the parts that have rows."""

    def feed(self, threads: int, width: int = WIDE, *, stored: bool = False) -> Feed:
        """A pass is to use so many `threads` on each part.

        Rows that are `stored` change only if their files are replaced, and the number of rows and
        the roles are check enough for that.
        """
        roles = {role.name: self.column(role) for role in self._roles}
        parts = _Deferred(partial(self._sweep, threads, stored), lambda part: part)
        return Feed(self, roles, parts, self._progress, width, True, self._refused, self._numerals)

    def column(self, name: Key) -> Column:
        """Raises UnsupportedTypeError, with the reason alone, if it cannot be analysed."""
        column = supported(self.declared[name])
        # The codes of a Categorical mean nothing in another process, or once its rows are gone.
        is_coded = isinstance(column.dtype, pl.Categorical)
        return replace(column, series=column.series.cast(pl.String)) if is_coded else column

    levels = column

    def _sweep(
        self, threads: int, stored: bool, step: Callable[[Part], Any], names: Sequence[str]
    ) -> Any:
        keys: list[Key] = [*self._roles, *names]
        likes = {key: self.column(key) for key in keys}
        self._passes += 1
        texts = [n for n in names if likes[n].dtype == pl.String and n not in self._numerals]
        visit = partial(_visit, likes, self._roles if stored else keys, texts, step, threads)
        found = self._visit_all(keys, visit, f"pass {self._passes}")
        height, digests, refused, numerals, result = found or (0, {}, {}, {}, None)
        if self._height not in (None, height):
            raise _changed(f"it had {self._height:,} rows, and then {height:,}")
        self._height = height
        self._refused.update((name, refusal.reason) for name, refusal in refused.items())
        self._numerals.update(numerals)
        for key, digest in digests.items():
            if not self._digests.setdefault(key, digest).matches(digest):
                which = key.name if isinstance(key, Role) else f"column {key!r}"
                raise _changed(f"{which} had other values")
        return result


def _changed(how: str) -> DataError:
    return DataError(
        f"the table changed between two passes over it: {how}. If its query samples or shuffles, "
        "give that a seed; or else collect it, persist it or write it to a file first"
    )


@dataclass(frozen=True)
class Refusal:
    """Why a part's column cannot be read."""

    reason: str

    def merge(self, _: object) -> Refusal:
        return self


def _visit(
    likes: Mapping[Key, Column],
    checked: Sequence[Key],
    texts: Sequence[str],
    step: Callable[[Part], Any],
    threads: int,
    height: int,
    read: Callable[[Key], pl.Series],
) -> Any:
    series, physical, refused = {}, {}, {}
    for key, like in likes.items():
        try:
            series[key] = read(key).alias("").cast(like.dtype)
            physical[key] = dtypes.physical(series[key])
        except UnsupportedTypeError as error:
            if isinstance(key, Role):
                message = f"cannot use {like.name!r} as {key.name}: {error}"
                raise UnsupportedTypeError(message) from None
            refused[key], series[key] = Refusal(str(error)), like.series.clear(height)
            physical[key] = dtypes.physical(series[key])
    roles = {key.name: own for key, own in series.items() if isinstance(key, Role)}
    values = {key: own for key, own in series.items() if isinstance(key, str)}
    for role in roles:
        if kind_of(role) in _KEYS and roles[role].dtype.is_float():
            physical[Role(role)] = roles[role].hash()
    exported = {key: _core.Column(physical[key]) for key in checked}
    shared = [exported[Role(role)] for role in roles]
    digests = _core.digest(list(exported.values()), shared, threads)
    result = step(Part(height, threads, roles, values))
    numerals = {name: Numerals.of(values[name]) for name in texts}
    return height, dict(zip(checked, digests, strict=True)), refused, numerals, result


@dataclass(frozen=True)
class _Deferred[T](Parts[T]):
    sweep: Callable[[Callable[[Part], Any], Sequence[str]], Any]
    read: Callable[[Part], T]

    def map[U](self, function: Callable[[T], U]) -> Parts[U]:
        return _Deferred(self.sweep, partial(_chained, self.read, function))

    def reduce(self, step: Callable[[T], Any], names: Sequence[str] = ()) -> Any:
        return self.sweep(partial(_chained, self.read, step), names)


def _chained[T, U](first: Callable[[Part], T], second: Callable[[T], U], part: Part) -> U:
    return second(first(part))
