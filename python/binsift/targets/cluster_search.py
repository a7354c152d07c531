"""Finds what makes a table's rows dependent: a key whose rows share the target, or copies.

The whole table is read for this, whichever columns are analysed, so all analyses agree on it.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import NamedTuple

from binsift import _core
from binsift.backends.base import Backend
from binsift.backends.feed import Feed, Part, Parts
from binsift.errors import BinsiftError
from binsift.fold.rows import EncodedRows
from binsift.input import dtypes
from binsift.input.column import Column, attempt
from binsift.input.options import InferredClusters, Options, Source
from binsift.targets.clusters import export_for_hashing
from binsift.targets.encoded import SideTask

# A key must raise the variance of a mean by the first factor, or by the second if its rows' targets
# are at least so correlated.
_DESIGN_EFFECTS, _CLEAR_CORRELATION = (1.5, 1.2), 0.4
# It has at most so many rows to a value.
_MOST_ROWS = 100
# With so many rows to a value it may be an ordinary column. It is then a key only if another
# column is at least this constant within its values.
_FEW_ROWS, _CLUSTERED = 10, 0.9
# So many of the likeliest keys are tried.
_TRIED = 3
# A column's correlation within units counts from this on even if it could be chance.
_LEAST_SHARE = 0.1
# Rows that are equal in so many of the most varied columns are taken to be equal in all.
_COMPARED = 64


class _Key(NamedTuple):
    """How the values of a column repeat, and how far the target agrees within them."""

    name: str
    is_nominal: bool
    sample: _core.ValueSample
    icc: _core.IntraclassCorrelation

    @property
    def correlation(self) -> float:
        """The target's intraclass correlation if it is beyond chance, and otherwise NaN."""
        return self.icc.value if self.icc.is_sure else math.nan

    @property
    def is_likely(self) -> bool:
        least = _DESIGN_EFFECTS[self.correlation >= _CLEAR_CORRELATION]
        return (
            1 + self.correlation * (self.icc.size - 1) >= least and self.icc.mean_size <= _MOST_ROWS
        )

    @property
    def strength(self) -> float:
        """Copies and pure keys come before a column that merely goes with them."""
        return self.correlation**2 * (self.icc.size - 1)


class ClusterSearch:
    """Samples the ties among the columns `names`.

    `roles` has the target and any weights. Copies may differ in the `excluded` columns.
    """

    def __init__(
        self,
        backend: Backend,
        roles: Mapping[str, Source],
        names: Sequence[str],
        excluded: set[str],
        options: Options,
    ) -> None:
        self._backend, self._roles, self._names, self._options = backend, roles, names, options
        self._excluded, self._threads = excluded, options.n_jobs
        self._keys: dict[str, _Key] = {}

    def identifiers(self) -> set[str]:
        """The columns that only label rows."""
        types = self._backend.types
        self._names = [n for n in self._names if types[n].is_integer() or dtypes.is_text(types[n])]
        return {key.name for key in self._read_keys(self._names) if key.sample.is_identifier}

    def along(self, feed: Feed, names: Sequence[str]) -> SideTask:
        """Work for another pass over the columns `names` of `feed`, which spares a pass."""
        likes = next(self._columns(feed, self._candidates(names)), [])
        keep = partial(self._keep, likes, feed.roles["target"])
        return SideTask([like.name for like in likes], partial(_key_ties, likes=likes), keep)

    def unit(self) -> tuple[InferredClusters, list[str]] | None:
        """Any unit that the table shows, with the columns that make it."""
        # A fault in a column that is analysed is reported by the analysis; others do not matter.
        with suppress(BinsiftError):
            self._names = self._backend.readable_columns(self._names)
            return self._unit()
        return None

    def _candidates(self, names: Sequence[str]) -> list[str]:
        """A column with fractions is no key, but one nearly always shows that no row repeats."""
        fractional = self._fractional
        witness = next(
            (n for n in self._names if n in fractional and n not in self._excluded), None
        )
        witness = witness if len(self._names) > 1 else None
        return [name for name in names if name not in fractional or name == witness]

    @cached_property
    def _fractional(self) -> set[str]:
        return self._backend.fractional_columns()

    def _unit(self) -> tuple[InferredClusters, list[str]] | None:
        keys = self._read_keys(self._candidates(self._names))
        compared = [name for name in self._names if name not in self._excluded]
        known, copies = {key.name: key for key in keys}, None
        compared = [n for n in compared if not (n in known and known[n].sample.is_identifier)]
        # With one column, rows that agree in the target are merely rows that it explains.
        if len(compared) > 1 and all(
            known[name].sample.may_repeat for name in compared if name in known
        ):
            varied = sorted(
                compared, key=lambda n: -known[n].sample.distinct if n in known else -math.inf
            )
            compared = [name for name in compared if name in varied[:_COMPARED]]
            copies = self._copies(compared)

        likely = sorted((key for key in keys if key.is_likely), key=lambda key: -key.strength)
        for key in likely[:_TRIED]:
            # A key within copies is as pure as they are, and replaces them only if it is larger.
            if copies and key.strength < _DESIGN_EFFECTS[1] * (_size(copies) - 1):
                break
            shares = self._shares(key.name)
            if key.icc.mean_size < _FEW_ROWS or max(shares.values(), default=0) >= _CLUSTERED:
                return InferredClusters(
                    key.name, shares | _of_the_unit(keys, key.sample.distinct)
                ), [key.name]
        return copies and (InferredClusters(None, _of_the_unit(keys, copies.distinct)), compared)

    @cached_property
    def _feed(self) -> Feed:
        return self._backend.feed(self._names, self._roles, self._options.n_jobs)

    @cached_property
    def _samples(self) -> Parts[EncodedRows]:
        return self._feed.parts.map(partial(_with_target, roles=self._feed.roles))

    def _columns(self, feed: Feed, names: Sequence[str]) -> Iterator[list[Column]]:
        """Those of `names` that can be read, as many at a time as a pass takes."""
        for start in range(0, len(names), feed.width):
            columns = (
                attempt(feed.columns.column, name) for name in names[start : start + feed.width]
            )
            yield [column for column in columns if isinstance(column, Column)]

    def _keep(
        self,
        likes: Sequence[Column],
        target: Column | None,
        found: Sequence[_core.ValueSample] | None,
    ) -> None:
        nominal = [like.kind == "nominal" or like.name in self._options.nominal for like in likes]
        is_ordered, found = bool(target and target.kind == "number"), found or ()
        ordered, numeric = [is_ordered] * len(found), [not is_nominal for is_nominal in nominal]
        correlations = _core.correlations(found, ordered, numeric[: len(found)], self._threads)
        for like, is_nominal, ties, icc in zip(likes, nominal, found, correlations, strict=False):
            self._keys[like.name] = _Key(like.name, is_nominal, ties, icc)

    def _read_keys(self, names: Sequence[str]) -> list[_Key]:
        """Each column that can be read, as a key."""
        unread = [name for name in names if name not in self._keys]
        for likes in filter(None, self._columns(self._feed, unread)) if unread else ():
            found = self._samples.reduce(
                partial(_key_ties, likes=likes), [each.name for each in likes]
            )
            self._keep(likes, self._feed.roles.get("target"), found)
        return [self._keys[name] for name in names if name in self._keys]

    def _copies(self, names: Sequence[str]) -> _core.ValueSample | None:
        """The ties of whole rows, if those are copies of each other."""
        likes = [like for some in self._columns(self._feed, names) for like in some]
        names = [like.name for like in likes]

        def columns(sample: EncodedRows) -> list[_core.Column]:
            own = [*map(sample.part.column, likes), *filter(None, [sample.target])]
            return [_core.Column(dtypes.physical(column.series)) for column in own]

        def equal(sample: EncodedRows) -> _core.ValueSample:
            keys, threads = [columns(sample)], sample.part.threads
            return _core.sample_values(keys, [None], False, sample.export(), threads)[0]

        def near(sample: EncodedRows) -> _core.DuplicateRows:
            return _core.DuplicateRows(columns(sample), sample.export(), sample.part.threads)

        ties: _core.ValueSample | None = self._samples.reduce(equal, names)
        are_copies = ties and ties.has_repeats and self._samples.reduce(near, names).are_copies
        return ties if are_copies else None

    def _shares(self, key: str) -> dict[str, float]:
        """How far each other column is constant within the values of `key`, where that shows."""
        shares, own = {}, self._feed.columns.column(key)
        for likes in self._columns(self._feed, [name for name in self._names if name != key]):
            step = partial(_tagged_ties, key=own, likes=likes)
            found = self._samples.reduce(step, [key, *(like.name for like in likes)])
            ordered = [like.kind == "number" for like in likes]
            correlations = _core.correlations(found, ordered, [False] * len(likes), self._threads)
            for like, icc in zip(likes, correlations, strict=True):
                if not math.isnan(icc.value):
                    counts = icc.is_sure or icc.value >= _LEAST_SHARE
                    shares[like.name] = round(icc.value, 2) if counts else 0.0
        return shares


def _with_target(part: Part, roles: Mapping[str, Column]) -> EncodedRows:
    return EncodedRows.of(part, roles).having_target()


def _size(ties: _core.ValueSample) -> float:
    """The rows of the value that a row has, on average."""
    return _core.correlations([ties], [True], [False], 1)[0].size


def _of_the_unit(keys: Sequence[_Key], units: float) -> dict[str, float]:
    """No share for levels that all but name so many `units`, if each has rows enough to be scored.

    What such a column shows is the units' own effect, which is real for further rows of them.
    """
    names = (key for key in keys if key.is_nominal and key.sample.distinct >= units / 4)
    return {key.name: 0.0 for key in names if key.icc.mean_size >= _FEW_ROWS}


def _key_ties(sample: EncodedRows, likes: Sequence[Column]) -> tuple[_core.ValueSample, ...]:
    """The ties of each column, tagged with the target."""
    keys = [[_core.Column(dtypes.physical(sample.part.column(like).series))] for like in likes]
    tags, rows = [sample.exported_target] * len(keys), sample.having_target().export()
    return tuple(_core.sample_values(keys, tags, True, rows, sample.part.threads))


def _tagged_ties(
    sample: EncodedRows, key: Column, likes: Sequence[Column]
) -> tuple[_core.ValueSample, ...]:
    """The ties of `key`, tagged with each of the columns in turn."""
    keys = [[export_for_hashing(sample.part.column(key))]] * len(likes)
    tags = [export_for_hashing(sample.part.column(like)) for like in likes]
    return tuple(_core.sample_values(keys, tags, False, sample.export(), sample.part.threads))
