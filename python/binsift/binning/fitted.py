"""One column's fitted bins, with their note, and the ranking of such columns."""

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
from binsift.errors import abridged
from binsift.input import dtypes, labels
from binsift.input.column import Kind
from binsift.input.numerals import Numerals
from binsift.input.options import Criterion
from binsift.mapping.bin_mapping import BinMapping
from binsift.targets.kinds import TargetKind

# The most levels or codes that a note names.
_MAX_NAMED = 10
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
    """A column's mapping, and the core's statistics of its bins. It holds no rows."""

    name: str
    kind: Kind
    criterion: Criterion
    mapping: BinMapping
    target_kind: TargetKind
    fit: _core.Fit
    # When binning by frequency, all ordered levels that are listed anywhere, with rows or not.
    order: Sequence[Any] | None
    # The constraints that left it one bin, in words.
    binding_constraints: str
    # Further remarks for its note.
    remarks: tuple[str, ...] = ()
    # How much of the column is numbers, if it is text that mostly is.
    numerals: Numerals | None = None

    @classmethod
    def of(
        cls, request: Request, criterion: Criterion, target_kind: TargetKind, fit: _core.Fit
    ) -> FittedColumn:
        """Return the column that the core has fitted for `request`."""
        column, layout, options = request.column, fit.layout, request.options
        n_set_aside = len(request.special) + len(layout.sentinels) + fit.has_missing
        mapping = request.mapping(layout, len(fit.rows) - n_set_aside)
        groups = [*enumerate(request.fixed_groups), *enumerate(request.special, mapping.size)]
        names = tuple((number, group.name) for number, group in groups if group.name is not None)
        mapping = replace(mapping, missing_in=fit.missing_in, names=names)
        order = column.all_levels if column.kind == "ordinal" and options.by_frequency else None
        binding = refusals.constraints_text(fit.binding_constraints, options)
        fitted = cls(column.name, column.kind, criterion, mapping, target_kind, fit, order, binding)
        if request.fixed_groups:
            if options.by_frequency or not (absent := request.absent_levels(fit.absent)):
                return fitted
            levels = _values_text(absent, mapping.dtype)
            return fitted.with_remark(f"bins= lists {levels}, which no row has")
        # Single levels go by name. Groups keep their order, which is by the target.
        if column.kind == "nominal" and all(len(group) == 1 for group in layout.groups):
            return fitted.by_name()
        if column.kind == "nominal" and options.subdivision and fit.origin == "fixed":
            # The commonest levels, and last the group of all others.
            members = mapping.groups or ()
            return fitted.sorted(lambda n: (n == mapping.size - 1, n == mapping.other, members[n]))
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
        """Return the number of bins, the special and missing ones included."""
        return len(self.fit.rows)

    @property
    def n_occupied(self) -> int:
        """The number of bins with rows."""
        return sum(map(bool, self.fit.rows))

    @property
    def informative(self) -> bool:
        """Whether the score is below -6."""
        return self.fit.informative

    @property
    def is_leak(self) -> bool:
        """Whether the bins all but determine the target."""
        return self.fit.is_leak

    @property
    def is_identifier(self) -> bool:
        """Whether the column only labels rows. Measurements that were read as text do not."""
        is_measured = self.numerals is not None and self.numerals.digits < self.numerals.values
        return self.fit.remark == "identifier" and not is_measured

    @property
    def note(self) -> str | None:
        """All that users should know about the column besides its figures, in one text."""
        remark = self.fit.remark
        applies = remark != "identifier" or self.is_identifier
        notes = [_REMARKS[remark]] if remark and applies else []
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
        if self.binding_constraints:
            notes.append(f"the constraints prevented a split: {self.binding_constraints}")
        if self.is_leak:
            notes.append("likely leak: it all but determines the target")
        if self.informative and self.fit.reverses:
            notes.append("its direction reverses once the given columns are known")
        if self.informative and self.fit.varies:
            notes.append("its effect depends on the given columns")
        return "; ".join(notes) or None

    def by_name(self) -> FittedColumn:
        """Return a copy whose groups are in the order of their levels, the pooled ones last."""
        groups, other = self.mapping.groups or (), self.mapping.other
        return self.sorted(lambda number: (number == other, groups[number]))

    def sorted(self, key: Callable[[int], Any]) -> FittedColumn:
        """Return a copy whose groups of levels are in the order of a `key` of their numbers."""
        order = sorted(range(self.mapping.size), key=key)
        return replace(self, mapping=self.mapping.reordered(order), fit=self.fit.reordered(order))


def _values_text(values: Sequence[Any], dtype: pl.DataType) -> str:
    """Return the first few physical `values` or levels, as text."""
    texts = labels.texts(values[:_MAX_NAMED], dtype)
    return abridged(list(map(repr, texts)) if dtypes.is_text(dtype) else texts, len(values))


def sentinel_note(codes: Sequence[Any], dtype: pl.DataType) -> str:
    """Return the note that names a column's sentinel codes."""
    predicate = "is taken as a code" if len(codes) == 1 else "are taken as codes"
    return f"{_values_text(codes, dtype)} {predicate}"


def ranked(columns: Sequence[FittedColumn]) -> list[FittedColumn]:
    """Return `columns` by score, best first.

    Scores within a relative 1e-9 tie. Ties keep their order, but columns with a remark come last.
    """
    sort_keys, tied_score = {}, math.nan
    for column in sorted(columns, key=lambda column: column.fit.score):
        if not math.isclose(column.fit.score, tied_score, rel_tol=1e-9):
            tied_score = column.fit.score
        sort_keys[column.name] = (tied_score, column.fit.remark is not None)
    return sorted(columns, key=lambda column: sort_keys[column.name])
