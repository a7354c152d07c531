"""The core's result for a column, with no tie to its rows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl

from binsift import _core
from binsift.binning import refusals
from binsift.binning.bins import Bins
from binsift.binning.request import Request
from binsift.binning.statistics import Statistics
from binsift.input import dtypes, labels
from binsift.input.column import Kind
from binsift.input.numerals import Numerals
from binsift.input.options import Criterion
from binsift.mapping.bin_mapping import BinMapping
from binsift.targets.kinds import TargetKind

# A note names so many levels or codes.
_NAMED = 10
IDENTIFIER = "looks like an identifier"
_REMARKS = {
    "all_missing": "constant: every value is missing",
    "constant": "constant: it has a single value",
    "identifier": IDENTIFIER,
    "all_rare": "all its levels are too rare to compare",
    "too_small": "min_bin_size prevented a split: too few rows have a value for two bins of that "
    "size (a share counts all rows, missing ones too)",
}


@dataclass(frozen=True, eq=False)
class FittedColumn:
    """A column's rule, and the statistics of its bins."""

    name: str
    kind: Kind
    criterion: Criterion
    mapping: BinMapping
    target_kind: TargetKind
    fit: _core.Fit
    # When binning by frequency, all ordered levels that are listed anywhere, with rows or not.
    order: Sequence[Any] | None
    # The constraints that left it one bin, in words.
    limits: str
    # What else its note is to say.
    remarks: tuple[str, ...] = ()
    # Of text that is mostly numbers.
    numerals: Numerals | None = None

    @classmethod
    def of(
        cls, request: Request, criterion: Criterion, target_kind: TargetKind, fit: _core.Fit
    ) -> FittedColumn:
        column, special, given = request.column, request.special, request.given
        layout = fit.layout
        aside = len(special) + len(layout.sentinels)
        mapping = request.mapping(layout, len(fit.rows) - fit.has_missing - aside)
        groups = [*enumerate(given or ()), *enumerate(special, mapping.size)]
        names = tuple((number, group.name) for number, group in groups if group.name is not None)
        mapping = replace(mapping, missing_in=fit.missing_in, names=names)
        needs_order = column.kind == "ordinal" and request.options.by_frequency
        order = column.all_levels if needs_order else None
        limits = (
            refusals.listed(binding, request.options)
            if (binding := fit.binding_constraints)
            else ""
        )
        fitted = cls(column.name, column.kind, criterion, mapping, target_kind, fit, order, limits)
        if given and not request.options.by_frequency and (absent := request.absent(fit.absent)):
            fitted = fitted.with_remark(
                f"bins= lists {_listed(absent, mapping.dtype)}, which no row has"
            )
        # Groups keep their order, which is by target or as given. Single levels go by name.
        if column.kind != "nominal" or given is not None:
            return fitted
        if all(len(group) == 1 for group in layout.groups):
            return fitted.by_name()
        if request.options.subdivision and fit.origin == "fixed":
            # The commonest levels, and last the group of all others.
            levels = mapping.groups or ()
            return fitted.sorted(lambda n: (n == mapping.size - 1, n == mapping.other, levels[n]))
        return fitted

    @cached_property
    def bins(self) -> Bins:
        """The bins as users get them."""
        statistics = Statistics.of(self.fit, self.target_kind)
        return Bins(self.name, self.mapping, statistics, self.fit.trend, self.note)

    def with_remark(self, remark: str) -> FittedColumn:
        """Return a copy whose note also says this."""
        return replace(self, remarks=(*self.remarks, remark))

    def __len__(self) -> int:
        """The number of rows of the table."""
        return len(self.fit.rows)

    @property
    def occupied(self) -> int:
        """The number of bins with rows."""
        return sum(map(bool, self.fit.rows))

    @property
    def informative(self) -> bool:
        return self.fit.informative

    @property
    def is_leak(self) -> bool:
        return self.fit.is_leak

    @property
    def is_identifier(self) -> bool:
        """Whether it only labels rows. Measurements that were read as text do not."""
        is_measured = self.numerals is not None and self.numerals.digits < self.numerals.values
        return self.fit.remark == "identifier" and not is_measured

    @property
    def note(self) -> str | None:
        remark = self.fit.remark
        is_told = remark and (remark != "identifier" or self.is_identifier)
        notes = [_REMARKS[remark]] if remark and is_told else []
        if self.numerals:
            notes.append(self.numerals.note)
        if codes := self.fit.layout.sentinels:
            notes.append(sentinel_note(codes, self.mapping.dtype) + ", and set apart")
        if (factor := self.fit.dispersion) > 1:
            notes.append(
                f"neighbouring values differ {factor:.1f} times as much as independent rows would, "
                "so its evidence is divided by that"
            )
        notes += self.remarks
        if self.limits:
            notes.append(f"the constraints prevented a split: {self.limits}")
        if self.is_leak:
            notes.append("likely leak: it all but determines the target")
        if self.informative and self.fit.reverses:
            notes.append("its direction reverses once the given columns are known")
        if self.informative and self.fit.varies:
            notes.append("its effect depends on the given columns")
        return "; ".join(notes) or None

    def by_name(self) -> FittedColumn:
        """The same groups in the order of their levels, the pooled ones last."""
        groups, other = self.mapping.groups or (), self.mapping.other
        return self.sorted(lambda number: (number == other, groups[number]))

    def sorted(self, key: Callable[[int], Any]) -> FittedColumn:
        """Return a copy whose groups of levels are in the order of a `key` of their numbers."""
        order = sorted(range(self.mapping.size), key=key)
        return replace(self, mapping=self.mapping.reordered(order), fit=self.fit.reordered(order))


def _listed(values: Sequence[Any], dtype: pl.DataType) -> str:
    """The first few physical `values` or levels, as text."""
    texts = labels.texts(values[:_NAMED], dtype)
    more = f" and {len(values) - _NAMED:,} more" if len(values) > _NAMED else ""
    return ", ".join(map(repr, texts) if dtypes.is_text(dtype) else texts) + more


def sentinel_note(codes: Sequence[Any], dtype: pl.DataType) -> str:
    """Names a column's sentinel codes."""
    taken = "is taken as a code" if len(codes) == 1 else "are taken as codes"
    return f"{_listed(codes, dtype)} {taken}"


def ranked(columns: Sequence[FittedColumn]) -> list[FittedColumn]:
    """By score. Scores within 1e-9 tie, and keep the table's order, columns with a remark last."""
    places, leader = {}, math.nan
    for fitted in sorted(columns, key=lambda fitted: fitted.fit.score):
        if not math.isclose(fitted.fit.score, leader, rel_tol=1e-9):
            leader = fitted.fit.score
        places[fitted.name] = (leader, fitted.fit.remark is not None)
    return sorted(columns, key=lambda fitted: places[fitted.name])
