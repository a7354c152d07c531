"""`describe`: a row a column, and the share of repeated rows."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Unpack

import polars as pl

from binsift.analyses.describe.result import Described, Description
from binsift.analyses.describe.values import Values
from binsift.analyses.overview.columns import TOP, Overview, idleness, set_up
from binsift.binning.fitted import FittedColumn, sentinel_note
from binsift.binning.fitter import requests_for
from binsift.fold.rows import EncodedRows
from binsift.input import dtypes
from binsift.input.column import Column
from binsift.input.options import Names, ViewKeywords

# What is kept of a column's shape, for its figure.
_LEVELS, _BARS = 6, 30


def describe(
    data: Any,
    columns: Names | None = None,
    exclude: Names | None = None,
    *,
    top: int = TOP,
    **options: Unpack[ViewKeywords],
) -> Description:
    """Give each column's kind, missing share, distinct count, commonest value and quantiles.

    Args:
        data: A Polars, pandas, PyArrow or Dask frame, or a path or glob of files.
        columns: The columns to describe, as names or Polars selectors; by default all.
        exclude: Columns to leave out.
        top: How many columns the repr shows.
        **options: See docs/views.md.

    Returns:
        A row a column, and the share of repeated rows.
    """
    setup = set_up(data, options, top)
    names = setup.chosen(columns, exclude)
    overview = Overview.of(setup, names, setup.misused(columns))
    if not overview.idle:
        overview.require(1, "describe")
    fits = {each.name: each.fitted for each in overview.binned} | {**overview.idle}
    known = {*overview.names, *fits}
    requests, _ = requests_for(
        overview.fitter.feed, [n for n in names if n in known], setup.options
    )
    likes = [request.column for request in requests]
    notes = {name: overview.skipped[name] for name in overview.idle}
    notes |= {n: own.numerals.note for n, own in fits.items() if own.numerals and n not in notes}
    coded = {each.name: each for each in overview.numbers if each.survey.sentinels}
    apart = {n: sentinel_note(own.survey.sentinels, own.like.dtype) for n, own in coded.items()}
    described = {each.name: each for each in _described(overview, likes, fits, notes | apart)}
    for name, fitted in overview.idle.items():
        described[name] = described[name]._replace(idleness=idleness(fitted))
    for name, fitted in fits.items():
        described[name] = described[name]._replace(numerals=fitted.numerals)
    labelling = {name for name, each in described.items() if each.idleness == "identifier"}
    return Description(
        [described[like.name] for like in likes],
        _distinct_rows(overview, likes, labelling),
        overview.rows,
        {name: reason for name, reason in overview.skipped.items() if name not in notes},
        top,
    )


def _described(
    overview: Overview,
    likes: Sequence[Column],
    fits: Mapping[str, FittedColumn],
    notes: Mapping[str, str],
) -> Iterator[Described]:
    """Levels that were not pooled have been counted already. All else takes another pass."""
    left = []
    for like in likes:
        fitted = fits.get(like.name)
        if fitted is None or not fitted.mapping.groups or fitted.mapping.other is not None:
            left.append(like)
            continue
        counts = [
            (own[0], n) for own, n in zip(fitted.mapping.groups, fitted.fit.rows, strict=False)
        ]
        frequent = sorted(counts, key=lambda own: (-own[1], own[0]))[:_LEVELS]
        rows = sum(n for _, n in counts)
        own = like.name, Described.kind_of(like), like.dtype
        yield Described(*own, rows, len(counts), frequent, (), notes.get(like.name))
    feed = overview.fitter.feed
    size = min(feed.width, 64) if feed.streams else 1
    for start in range(0, len(left), size):
        some = left[start : start + size]
        for like, values in zip(some, _values(overview, some), strict=True):
            yield _of_values(like, values, notes.get(like.name))


def _values(overview: Overview, likes: Sequence[Column]) -> tuple[Values, ...]:
    def step(sample: EncodedRows) -> tuple[Values, ...]:
        return tuple(Values.of(sample.part.column(like), sample.frequency) for like in likes)

    return tuple(overview.fitter.encoded.rows.reduce(step, [like.name for like in likes]))


def _of_values(like: Column, values: Values, note: str | None) -> Described:
    rows, notes = values.rows, [note] if note else []
    if not values.is_exact:
        notes.append("estimated: it has too many distinct values to count in a stream")
    return Described(
        *(like.name, Described.kind_of(like), like.dtype, rows, values.distinct()),
        values.frequent(1 if like.kind == "number" else _LEVELS) if rows else (),
        values.quantiles(range(5)) if rows and like.kind == "number" else (),
        "; ".join(notes) or None,
        values.histogram(like.dtype, _BARS) if rows and like.kind == "number" else None,
    )


def _distinct_rows(overview: Overview, likes: Sequence[Column], labelling: set[str]) -> list[int]:
    """By all columns, and if some are `labelling` rows and others not, by those others."""
    others = [place for place, like in enumerate(likes) if like.name not in labelling]
    choices = [range(len(likes)), *([others] if 0 < len(others) < len(likes) else [])]

    def step(sample: EncodedRows) -> tuple[Values, ...]:
        own = (sample.part.column(like).series for like in likes)
        values = (each.fill_nan(None) if each.dtype.is_float() else each for each in own)
        frame = pl.DataFrame({str(n): dtypes.physical(each) for n, each in enumerate(values)})
        hashes = (frame[:, list(places)].hash_rows() for places in choices)
        return tuple(Values.of(Column.of("", each), sample.frequency) for each in hashes)

    found = overview.fitter.encoded.rows.reduce(step, [like.name for like in likes])
    return [each.distinct() for each in found]
