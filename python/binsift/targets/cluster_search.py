"""Finds what makes a table's rows dependent: a key whose rows share the target, or copied rows.

The whole table is read for this, whichever columns are analysed, so all analyses agree on it.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import batched, chain
from typing import NamedTuple

from binsift import _core
from binsift.backends.base import Backend
from binsift.backends.feed import Feed, Parts
from binsift.errors import BinsiftError
from binsift.fold.rows import EncodedRows
from binsift.input import dtypes
from binsift.input.column import Column, attempt
from binsift.input.options import InferredClusters, Options, Source
from binsift.targets.clusters import export_for_hashing
from binsift.targets.encoded import SideTask

# The design effect that a key must cause. Less will do if the target is clearly correlated in it.
_MIN_DESIGN_EFFECT = 1.5
_MIN_DESIGN_EFFECT_IF_CLEAR = 1.2
_CLEAR_CORRELATION = 0.4
# The most rows that a value of a key may have on average.
_MAX_KEY_ROWS = 100
# A column with this many rows to a value may be an ordinary one. It is then a key only if some
# other column has an intraclass correlation of _NEARLY_CONSTANT within its values.
_ORDINARY_ROWS = 10
_NEARLY_CONSTANT = 0.9
# How many of the likeliest keys are tried.
_MAX_KEYS_TRIED = 3
# A column's intraclass correlation of this size counts even if it could be chance.
_MIN_UNSURE_SHARE = 0.1
# Rows that are equal in this many of the most varied columns are taken to be equal in all.
_MAX_COMPARED_COLUMNS = 64


class _Candidate(NamedTuple):
    """A possible key: a sample of a column's values, and how far the target agrees within them."""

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
        """Whether the column makes small clusters with a design effect that matters."""
        is_clear = self.correlation >= _CLEAR_CORRELATION
        least = _MIN_DESIGN_EFFECT_IF_CLEAR if is_clear else _MIN_DESIGN_EFFECT
        design_effect = 1 + self.correlation * (self.icc.size - 1)
        return design_effect >= least and self.icc.mean_size <= _MAX_KEY_ROWS

    @property
    def strength(self) -> float:
        """A rank that puts a true key before a column that merely goes with one."""
        return self.correlation**2 * (self.icc.size - 1)


class ClusterSearch:
    """A search for clusters of dependent rows among the columns `names`.

    `roles` has the target and any weights. Copies of a row may differ in the `excluded` columns.
    """

    def __init__(
        self,
        backend: Backend,
        roles: Mapping[str, Source],
        names: Sequence[str],
        excluded: set[str],
        options: Options,
    ) -> None:
        self._backend, self._roles = backend, roles
        self._names, self._excluded = names, excluded
        self._nominal, self._threads = options.nominal, options.n_jobs
        self._sampled: dict[str, _Candidate] = {}

    def side_task(self, feed: Feed, names: Sequence[str]) -> SideTask:
        """Return the work of sampling `names` in another pass over `feed`, which spares a pass."""
        templates = next(_readable_chunks(feed, self._worth_sampling(names)), [])
        step = partial(_sample_with_target, templates)
        receive = partial(self._record, templates, feed.roles["target"])
        return SideTask([template.name for template in templates], step, receive)

    def run(self) -> tuple[InferredClusters, list[str]] | None:
        """Return any clusters that the table shows, and the columns that make them."""
        # A fault in a column that is analysed is reported by the analysis; others do not matter.
        with suppress(BinsiftError):
            self._names = self._backend.readable_columns(self._names)
            return self._best_clusters()
        return None

    def candidates(self, names: Sequence[str]) -> list[_Candidate]:
        """Return each readable column of `names` as a possible key, sampling it if need be."""
        if unsampled := [name for name in names if name not in self._sampled]:
            for templates in filter(None, _readable_chunks(self._feed, unsampled)):
                step = partial(_sample_with_target, templates)
                samples = self._rows.reduce(step, [template.name for template in templates])
                self._record(templates, self._feed.roles.get("target"), samples)
        return [self._sampled[name] for name in names if name in self._sampled]

    @cached_property
    def _feed(self) -> Feed:
        return self._backend.feed(self._names, self._roles, self._threads)

    @cached_property
    def _rows(self) -> Parts[EncodedRows]:
        roles = self._feed.roles
        return self._feed.parts.map(lambda part: EncodedRows.of(part, roles).having_target())

    @cached_property
    def _fractional(self) -> set[str]:
        return self._backend.fractional_columns()

    def _worth_sampling(self, names: Sequence[str]) -> list[str]:
        """Return `names` without the columns that have fractions, which are no keys.

        One such column is kept, because it nearly always shows cheaply that no row repeats.
        """
        usable = self._fractional - self._excluded if len(self._names) > 1 else set()
        kept = next((name for name in self._names if name in usable), None)
        return [name for name in names if name not in self._fractional or name == kept]

    def _record(
        self,
        templates: Sequence[Column],
        target: Column | None,
        samples: Sequence[_core.ValueSample] | None,
    ) -> None:
        """Measure the target's correlation in each column's sample, and keep both."""
        if not samples:
            return
        nominal = [c.kind == "nominal" or c.name in self._nominal for c in templates]
        ordered_tags = [bool(target and target.kind == "number")] * len(samples)
        may_have_trend = [not is_nominal for is_nominal in nominal]
        iccs = _core.correlations(samples, ordered_tags, may_have_trend, self._threads)
        for column, is_nominal, sample, icc in zip(templates, nominal, samples, iccs, strict=True):
            self._sampled[column.name] = _Candidate(column.name, is_nominal, sample, icc)

    def _best_clusters(self) -> tuple[InferredClusters, list[str]] | None:
        """Return the clusters of the strongest key that holds up, or else of any copies."""
        candidates = self.candidates(self._worth_sampling(self._names))
        compared = self._columns_to_compare({key.name: key.sample for key in candidates})
        copies = self._sample_copies(compared) if compared else None
        likely = sorted((key for key in candidates if key.is_likely), key=lambda k: -k.strength)
        for key in likely[:_MAX_KEYS_TRIED]:
            # A key within copies is as pure as they are, and replaces them only if it is larger.
            if copies and key.strength < _MIN_DESIGN_EFFECT_IF_CLEAR * (_cluster_size(copies) - 1):
                break
            shares = self._cluster_shares(key.name)
            is_confirmed = max(shares.values(), default=0) >= _NEARLY_CONSTANT
            if key.icc.mean_size < _ORDINARY_ROWS or is_confirmed:
                shares |= _zero_shares(candidates, key.sample.distinct)
                return InferredClusters(key.name, shares), [key.name]
        if copies is None:
            return None
        return InferredClusters(None, _zero_shares(candidates, copies.distinct)), compared

    def _columns_to_compare(self, samples: Mapping[str, _core.ValueSample]) -> list[str]:
        """Return the columns in which copies must be equal; none if `samples` rule copies out."""
        ignored = self._excluded | {name for name in samples if samples[name].is_identifier}
        names = [name for name in self._names if name not in ignored]
        # With one column, rows that agree in the target are merely rows that it explains.
        if len(names) < 2 or not all(samples[n].may_repeat for n in names if n in samples):
            return []
        # A column that was not sampled has fractions, and so is among the most varied.
        varied = sorted(names, key=lambda n: -samples[n].distinct if n in samples else -math.inf)
        return [name for name in names if name in varied[:_MAX_COMPARED_COLUMNS]]

    def _sample_copies(self, names: Sequence[str]) -> _core.ValueSample | None:
        """Return a sample of whole rows, if they repeat more than chance accounts for."""
        templates = list(chain(*_readable_chunks(self._feed, names)))
        names = [template.name for template in templates]

        def export(rows: EncodedRows) -> list[_core.Column]:
            columns = [*map(rows.part.column, templates), *filter(None, [rows.target])]
            return [_core.Column(dtypes.physical(column.series)) for column in columns]

        def equal_rows(rows: EncodedRows) -> _core.ValueSample:
            threads = rows.part.threads
            return _core.sample_values([export(rows)], [None], False, rows.export(), threads)[0]

        def nearly_equal_rows(rows: EncodedRows) -> _core.DuplicateRows:
            return _core.DuplicateRows(export(rows), rows.export(), rows.part.threads)

        sample: _core.ValueSample | None = self._rows.reduce(equal_rows, names)
        if sample and sample.has_repeats and self._rows.reduce(nearly_equal_rows, names).are_copies:
            return sample
        return None

    def _cluster_shares(self, key: str) -> dict[str, float]:
        """Return how far each other column is constant within the values of `key`, if it shows."""
        shares, key_template = {}, self._feed.columns.column(key)
        for templates in _readable_chunks(self._feed, [n for n in self._names if n != key]):
            step = partial(_sample_with_columns, key_template, templates)
            samples = self._rows.reduce(step, [key, *(template.name for template in templates)])
            ordered = [template.kind == "number" for template in templates]
            iccs = _core.correlations(samples, ordered, [False] * len(ordered), self._threads)
            for template, icc in zip(templates, iccs, strict=True):
                if not math.isnan(icc.value):
                    is_real = icc.is_sure or icc.value >= _MIN_UNSURE_SHARE
                    shares[template.name] = round(icc.value, 2) if is_real else 0.0
        return shares


def identifier_columns(backend: Backend, names: Sequence[str], options: Options) -> set[str]:
    """Return the columns among `names` that only label rows."""
    names = [n for n in names if backend.types[n].is_integer() or dtypes.is_text(backend.types[n])]
    candidates = ClusterSearch(backend, {}, names, set(), options).candidates(names)
    return {candidate.name for candidate in candidates if candidate.sample.is_identifier}


def _readable_chunks(feed: Feed, names: Sequence[str]) -> Iterator[list[Column]]:
    """Yield the columns of `names` that can be read, as many at a time as a pass takes."""
    for chunk in batched(names, feed.width, strict=False):
        columns = (attempt(feed.columns.column, name) for name in chunk)
        yield [column for column in columns if isinstance(column, Column)]


def _cluster_size(sample: _core.ValueSample) -> float:
    """Return how many rows share the value of a row, on average."""
    return _core.correlations([sample], [True], [False], 1)[0].size


def _zero_shares(candidates: Sequence[_Candidate], n_clusters: float) -> dict[str, float]:
    """Return a share of 0 for each column whose levels all but name the clusters.

    What such a column shows is the effect of the clusters themselves, which is real for further
    rows of them. Its levels must have enough rows to be scored.
    """
    naming = (c for c in candidates if c.is_nominal and c.sample.distinct >= n_clusters / 4)
    return {column.name: 0.0 for column in naming if column.icc.mean_size >= _ORDINARY_ROWS}


def _sample_with_target(
    templates: Sequence[Column], rows: EncodedRows
) -> tuple[_core.ValueSample, ...]:
    """Return a sample of each column's values, whose rows are tagged with the target."""
    keys = [[_core.Column(dtypes.physical(rows.part.column(c).series))] for c in templates]
    tags, exported = [rows.exported_target] * len(keys), rows.having_target().export()
    return tuple(_core.sample_values(keys, tags, True, exported, rows.part.threads))


def _sample_with_columns(
    key: Column, templates: Sequence[Column], rows: EncodedRows
) -> tuple[_core.ValueSample, ...]:
    """Return a sample of the values of `key` for each column, whose rows are tagged with it."""
    keys = [[export_for_hashing(rows.part.column(key))]] * len(templates)
    tags = [export_for_hashing(rows.part.column(template)) for template in templates]
    return tuple(_core.sample_values(keys, tags, False, rows.export(), rows.part.threads))
