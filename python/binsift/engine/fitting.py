"""Fits the bins of many columns against one target."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from binsift import _core
from binsift.engine import assign, plans, unseen
from binsift.engine.fitted import Fitted
from binsift.engine.fold import Batch, fold
from binsift.engine.progress import Progress
from binsift.engine.refusals import refusal
from binsift.engine.request import Request
from binsift.engine.sample import Sample
from binsift.engine.target import count_only, encode
from binsift.errors import BinsiftError, DataError, UnsupportedTypeError
from binsift.input.column import Column
from binsift.input.forms import Groups, column_names
from binsift.input.options import Options, Source
from binsift.input.table import Schema, Table

if TYPE_CHECKING:
    from binsift._core import _Layout, _Settings

# Columns are fitted this many at a time, which bounds the memory for sketches and conversions.
GROUP = 64
# Rows are then only counted.
NO_TARGET = object()


class Skipped(NamedTuple):
    """A column without bins, and why."""

    name: str
    reason: str
    error: BinsiftError


def roles(schema: Schema, target: Source | None, options: Options) -> dict[str, str]:
    """The columns behind the target, weights and frequency. Checks every name in the options."""
    schema.require(options.nominal, "nominal=")
    schema.require(options.ordinal, "ordinal=")
    schema.require(options.per_column, "per_column=")
    sources = {"weights": options.weights, "frequency": options.frequency, "target": target}
    return {name: role for role, each in sources.items() for name in schema.inputs(each, role)}


def chosen(
    schema: Schema, columns: object, exclude: object, roles: Mapping[str, str]
) -> tuple[list[str], dict[str, str]]:
    """The columns to fit, and the reason for each that was asked for but has a role."""
    asked, excluded = column_names("columns", columns), column_names("exclude", exclude) or []
    schema.require(asked or [], "columns=")
    schema.require(excluded, "exclude=")
    left_out = {*excluded, *roles}
    names = [name for name in (schema.names if asked is None else asked) if name not in left_out]
    return names, {name: f"it is used as {roles[name]}" for name in asked or [] if name in roles}


class Fitter:
    """A table with its target encoded, for so many `readers`."""

    def __init__(self, table: Table, target: Source, options: Options, readers: int) -> None:
        if table.height == 0:
            raise DataError("the table has no rows")
        self.table, sample = table, Sample.of(table, options)
        if target is NO_TARGET:
            self.target, self._rows, self._task = count_only(sample)
        else:
            column = _as_asked(table.resolve(target, "target"), options)
            self.target, self._rows, self._task = encode(column, sample, options, readers)

    def fit(
        self, names: Sequence[str], options: Options, validation: Fitter | None = None
    ) -> Iterator[Fitted | Skipped]:
        """Each column's bins, or else why it has none. They must hold on `validation` too."""
        if validation is not None:
            plans.require_order("validation=", self._task)
        size = max(GROUP, 4 * options.n_jobs)
        with Progress(len(names), options.progress) as progress:
            for start in range(0, len(names), size):
                group, report = names[start : start + size], partial(progress.reach, before=start)
                yield from self._fit_group(group, options, validation, report)
                report(len(group))

    def _fit_group(
        self,
        names: Sequence[str],
        options: Options,
        validation: Fitter | None,
        report: Callable[[int], None],
    ) -> Iterator[Fitted | Skipped]:
        def settings(own: Options) -> _Settings:
            rows, weighted = self.target.n_effective, self.target.weighted
            return plans.settings(
                own, self._task, rows=rows, weighted=weighted, validate=validation is not None
            )

        shared, requests, planned, values = settings(options), [], [], []
        for name in names:
            try:
                request = Request.of(self._column(name, options), options)
                plan, exported = request.plan, request.column.export()
            except UnsupportedTypeError as error:
                refused = UnsupportedTypeError(f"cannot analyse column {name!r}: {error}")
                yield Skipped(name, str(error), refused)
                continue
            own = shared if request.options is options else settings(request.options)
            if request.special:
                own = {**own, "special": request.coded(request.special)}
            requests.append(request)
            planned.append((plan, own))
            values.append(exported)

        def validated(pending: Sequence[int], cells: Sequence[_Layout]) -> Batch:
            assert validation is not None
            pairs = zip((requests[index] for index in pending), cells, strict=True)
            return Batch([validation._coded(*pair) for pair in pairs], validation._rows)

        fits = fold(planned, [Batch(values, self._rows)], options.n_jobs, validated, report)
        for request, (_, own), fit in zip(requests, planned, fits, strict=True):
            if "conflict" in fit:
                conflict = refusal(request.column.name, request.options, fit["conflict"])
                yield Skipped(request.column.name, str(conflict), conflict)
            else:
                yield Fitted.of(request, own["criterion"], fit)

    def _column(self, name: str, options: Options) -> Column:
        has_groups = isinstance(options.per_column.get(name, {}).get("bins"), Groups)
        is_levels = has_groups or name in options.nominal or name in options.ordinal
        return _as_asked(self.table.levels(name) if is_levels else self.table.column(name), options)

    def _coded(self, request: Request, cells: _Layout) -> _core.Column:
        source = assign.reader(self.table, request.column.name, request.rule(cells))
        numbers, strays = assign.numbers(source, request.options.n_jobs)
        if unseen.is_respelled(source, strays):
            raise unseen.refusal(source, strays, "spell the validation rows alike, or exclude it")
        return _core.Column(pl.Series(numbers))


def _as_asked(column: Column, options: Options) -> Column:
    if column.name in options.nominal:
        return column.as_nominal()
    if column.name in options.ordinal:
        return column.as_ordinal(options.ordinal[column.name])
    return column
