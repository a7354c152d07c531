"""`describe`: a row of figures for each column, and the share of repeated rows."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import batched
from typing import Any, Unpack

import polars as pl

from binsift import _core
from binsift.analyses.describe.result import ColumnDescription, Description, Histogram
from binsift.analyses.overview.columns import TOP, Overview, idleness, open_view
from binsift.backends.feed import NARROW
from binsift.binning.fitted import FittedColumn, sentinel_note
from binsift.binning.fitter import requests_for
from binsift.fold.rows import EncodedRows
from binsift.input import dtypes
from binsift.input.column import Column
from binsift.input.docstrings import documented
from binsift.input.options import Names, ViewKeywords
from binsift.plots.axis_range import BULK, AxisRange

# The parts of a table merge exactly up to this many distinct values. A single part is always exact.
_MAX_EXACT_VALUES = 2**18
# A column's figure shows this many levels, or about this many bars.
_LEVELS, _BARS = 6, 30
_ESTIMATED = "estimated: it has too many distinct values to count in a stream"


@documented(ViewKeywords)
def describe(
    data: Any,
    columns: Names | None = None,
    exclude: Names | None = None,
    *,
    top: int = TOP,
    **options: Unpack[ViewKeywords],
) -> Description:
    """Give each column's kind, missing share, distinct count, commonest value and quantiles.

    Constants and identifiers are described too, with a note. In memory every figure is exact. In a
    stream or on Dask, a column with more than 262,144 distinct values is estimated, and its note
    says so. So are the repeated shares beyond that many distinct rows, to about 0.002.

    Args:
        {data columns exclude}
        top: How many columns the repr and `plot` show.
        {**options}

    Returns:
        A `Description`, with a `table` of a row for each column, and the share of repeated rows.

    Raises:
        ColumnNotFoundError: A name is not a column.
        DataError: The table has no rows, or no column of a type that can be described.
        OptionError: An option's value is not allowed.

    Example:
        >>> import binsift as bs
        >>> table = bs.describe(bs.datasets.loans(2000), ["age", "grade"]).table
        >>> table["feature", "kind", "distinct", "max"].rows()
        [('age', 'number', 61, 78.0), ('grade', 'ordered', 5, None)]
    """
    setup = open_view(data, options, top)
    names = setup.columns_to_fit(columns, exclude)
    overview = Overview.of(setup, names, setup.role_conflicts(columns))
    if not overview.idle:
        overview.require(1, "describe")
    skipped = {name: why for name, why in overview.skipped.items() if name not in overview.idle}
    names = [name for name in names if name not in skipped]
    templates = [r.column for r in requests_for(overview.fitter.feed, names, setup.options)[0]]
    by_name = {column.name: column for column in _describe_columns(overview, templates)}
    described = [by_name[name] for name in names]
    is_identifier = [column.idleness == "identifier" for column in described]
    distinct_rows = _count_distinct_rows(overview, templates, is_identifier)
    return Description(described, distinct_rows, overview.n_rows, skipped, top)


def _describe_columns(
    overview: Overview, templates: Sequence[Column]
) -> Iterator[ColumnDescription]:
    """Describe the columns in any order. Only levels that were not pooled need no further pass."""
    fits = {column.name: column.fitted for column in overview.binned} | {**overview.idle}
    notes, uncounted = _notes(overview, fits), {}
    for template in templates:
        column = ColumnDescription(
            template.name, _kind(template), template.dtype, notes.get(template.name)
        )
        if (fitted := fits.get(template.name)) is not None:
            column = column._replace(idleness=idleness(fitted), numerals=fitted.numerals)
        if fitted is not None and fitted.mapping.groups and fitted.mapping.other is None:
            yield _with_levels(column, fitted)
        else:
            uncounted[template] = column
    # In memory, counts take as much room as their column, and a pass for each costs nothing.
    feed = overview.fitter.feed
    for batch in batched(uncounted, min(feed.width, NARROW) if feed.streams else 1, strict=False):
        for template, counts in zip(batch, _count_values(overview, batch), strict=True):
            yield _with_values(uncounted[template], counts)


def _kind(template: Column) -> str:
    if template.kind == "number":
        return "time" if template.dtype.is_temporal() else "number"
    return "levels" if template.kind == "nominal" else "ordered"


def _notes(overview: Overview, fits: Mapping[str, FittedColumn]) -> dict[str, str]:
    """Return a note for each column that is idle, is numbers read as text, or has sentinels."""
    notes = {name: fitted.numerals.note for name, fitted in fits.items() if fitted.numerals}
    for number in overview.numbers:
        if codes := number.survey.sentinels:
            notes[number.name] = sentinel_note(codes, number.template.dtype)
    return notes | {name: overview.skipped[name] for name in overview.idle}


def _with_levels(column: ColumnDescription, fitted: FittedColumn) -> ColumnDescription:
    """Return `column` with the figures of its bins, which hold one level each."""
    groups = fitted.mapping.groups or ()
    counts = [(group[0], rows) for group, rows in zip(groups, fitted.fit.rows, strict=False)]
    commonest = sorted(counts, key=lambda level: (-level[1], level[0]))[:_LEVELS]
    return column._replace(
        rows=sum(n for _, n in counts), distinct=len(counts), commonest=commonest
    )


def _with_values(column: ColumnDescription, counts: _core.ValueCounts) -> ColumnDescription:
    """Return `column` with the figures that follow from the `counts` of its values."""
    column = column._replace(rows=counts.rows, distinct=counts.distinct)
    if not counts.is_exact:
        column = column._replace(note="; ".join(filter(None, [column.note, _ESTIMATED])))
    if column.kind not in ("number", "time") or not counts.rows:
        return column._replace(commonest=counts.commonest(_LEVELS))
    ends, bulk = counts.quantiles([0, 1]), counts.quantiles(BULK)
    axis_range = AxisRange.of(column.dtype, ends, bulk, is_whole=counts.look_whole)
    edges = axis_range.edges(_BARS)
    return column._replace(
        commonest=counts.commonest(1),
        quartiles=counts.quartiles(are_ticks=column.kind == "time"),
        histogram=Histogram(axis_range, edges, counts.histogram(edges.tolist())),
    )


def _count_values(overview: Overview, templates: Sequence[Column]) -> Sequence[_core.ValueCounts]:
    """Count the values of some columns in one pass."""

    def step(rows: EncodedRows) -> tuple[_core.ValueCounts, ...]:
        return tuple(_value_counts(rows.part.column(t).series, rows) for t in templates)

    return tuple(overview.fitter.encoded.rows.reduce(step, [t.name for t in templates]))


def _count_distinct_rows(
    overview: Overview, templates: Sequence[Column], is_identifier: Sequence[bool]
) -> list[int]:
    """Count the distinct rows. If only some columns are identifiers, count without those too."""
    subsets = [list(range(len(templates)))]
    if any(is_identifier) and not all(is_identifier):
        subsets.append([position for position in subsets[0] if not is_identifier[position]])

    def step(rows: EncodedRows) -> tuple[_core.ValueCounts, ...]:
        columns = (dtypes.physical(rows.part.column(template).series) for template in templates)
        columns = (s.fill_nan(None) if s.dtype.is_float() else s for s in columns)
        frame = pl.DataFrame({str(position): series for position, series in enumerate(columns)})
        return tuple(_value_counts(frame[:, subset].hash_rows(), rows) for subset in subsets)

    by_subset = overview.fitter.encoded.rows.reduce(step, [t.name for t in templates])
    return [counts.distinct for counts in by_subset]


def _value_counts(series: pl.Series, rows: EncodedRows) -> _core.ValueCounts:
    """Count the strings or the physical values of `series`, which has one for each of `rows`."""
    column, threads = _core.Column(dtypes.physical_or_text(series)), rows.part.threads
    return _core.ValueCounts(column, rows.export(), _MAX_EXACT_VALUES, threads)
