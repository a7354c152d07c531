"""Values that were not met in fitting: how many there are, and when they are too many."""

from __future__ import annotations

from collections.abc import Mapping

import polars as pl

from binsift.engine import assign
from binsift.engine.assign import Reader, Strays
from binsift.errors import DataError
from binsift.input import dtypes, labels
from binsift.results.bins import Bins

# A column with at most FEW_LEVELS, in a table of at least MANY_ROWS, has been spelled or coded
# differently if this share of its values is unseen. A handful of values among nulls proves nothing.
FEW_LEVELS = 100
MANY_ROWS = 1000
MOSTLY = 0.9
MANY_VALUES = 100
_EXAMPLES = 5


def _new_missing(bins: Bins, strays: Strays) -> int:
    return 0 if bins.has_missing or bins._rule.missing_in is not None else strays.missing


def _examples(source: Reader) -> list[str]:
    """The first few unseen values, as text."""
    is_unseen = pl.Series(assign.numbers(source, 1)[0] == source.rule.unseen)
    values = source.column.series.filter(is_unseen).head(10_000).unique(maintain_order=True)
    values = values.head(_EXAMPLES)
    physical = values.cast(pl.String) if dtypes.is_text(values.dtype) else dtypes.physical(values)
    return labels.texts(physical.to_list(), values.dtype)


def guard(bins: Bins, source: Reader, strays: Strays, *, refuse: bool) -> None:
    """Refuse a column that is almost wholly unseen; with `refuse`, one with any unseen value."""
    rows, feature = len(source.column.series), bins.feature
    if refuse and _new_missing(bins, strays):
        raise DataError(
            f"column {feature!r} is missing in {strays.missing:,} of {rows:,} rows, but never was "
            "in fitting, and unseen='error'"
        )
    if not strays.unseen:
        return
    known = [level for _, levels in bins._rule.members() for level in levels]
    values = rows - strays.missing
    is_lost = (
        bool(bins._rule.groups)
        and len(known) <= FEW_LEVELS
        and rows >= MANY_ROWS
        and strays.unseen >= max(MANY_VALUES, MOSTLY * values)
    )
    if refuse or is_lost:
        new, old = _examples(source), labels.texts(known[:_EXAMPLES], bins._rule.dtype)
        way_out = (
            "unseen='error' refuses them" if refuse else "if they are right, set unseen='allow'"
        )
        raise DataError(
            f"{strays.unseen:,} of the {values:,} values of column {feature!r} were not seen in "
            f"fitting: it now has {new}, and then had {old}; {way_out}"
        )


def report(bins: Mapping[str, Bins], readers: Mapping[str, Reader], threads: int) -> pl.DataFrame:
    """The table of `check`."""
    rows = []
    for feature, source in readers.items():
        strays, height = assign.numbers(source, threads)[1], max(1, len(source.column.series))
        new = strays.unseen + _new_missing(bins[feature], strays)
        examples = _examples(source) if strays.unseen else []
        rows.append((feature, new / height, strays.missing / height, examples))
    schema = {
        "feature": pl.String(),
        "unseen_share": pl.Float64(),
        "missing_share": pl.Float64(),
        "examples": pl.List(pl.String),
    }
    return pl.DataFrame(rows, schema, orient="row")
