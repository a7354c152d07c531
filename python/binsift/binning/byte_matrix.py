"""Holds each row's bins in memory, a byte a column, for joint tables."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift import _core
from binsift.binning.fitted import FittedColumn
from binsift.binning.fitter import Fitter
from binsift.errors import OptionError
from binsift.fold.rows import EncodedRows
from binsift.forks import require_engine
from binsift.input.column import Column
from binsift.input.options import Options
from binsift.mapping import assign

if TYPE_CHECKING:
    from binsift._core import _Coded

MAX_BINS = 256
# With no limit of the user's, this leaves room for special bins.
_UNLIMITED = 200
# A column without an effect gets the first number of even bins from so many rows on.
_EVEN_BINS = ((8, 400), (4, 0))
# What bins hide of a strong effect would pass for an interaction, so there it gets up to so many,
# of at least so many rows.
_FINE_BINS, _FINE_ROWS = 32, 200
_SAMPLE = 2048


def for_crossing(options: Options, rows: int, *, finely: bool) -> Options:
    """The options that give columns the bins to start from in joint tables."""
    even = next(bins for bins, least in _EVEN_BINS if rows >= least)
    strong = max(even, min(_FINE_BINS, rows // _FINE_ROWS)) if finely else even
    return replace(options, even=(even, strong), max_bins=options.max_bins or _UNLIMITED)


def table_rows(
    columns: Sequence[Column],
    fitted: Sequence[FittedColumn],
    storage: type[np.generic],
    threads: int,
) -> list[NDArray[Any]]:
    """Each value's row in its column's table. Only a row that was dropped can lack one."""
    jobs = []
    for column, each in zip(columns, fitted, strict=True):
        by_bin = np.minimum(np.arange(each.mapping.unseen + 1), len(each) - 1).astype(storage)
        jobs.append(
            (assign.reader(column, each.mapping), by_bin, np.empty(len(column.series), storage))
        )
    assign.assign(jobs, threads)
    return [out for *_, out in jobs]


def collect(fitter: Fitter, fitted: Sequence[FittedColumn], options: Options) -> _Coded:
    """The rows that take part, from one more pass."""
    for each in fitted:
        if len(each) > MAX_BINS:
            raise OptionError(
                f"column {each.name!r} has {len(each):,} bins, and a joint table takes {MAX_BINS}; "
                "give it fewer"
            )
    likes = [assign.column(fitter.feed.columns, each.name, each.mapping) for each in fitted]

    def step(sample: EncodedRows) -> list[dict[str, NDArray[Any]]]:
        columns = list(map(sample.part.column, likes))
        codes = table_rows(columns, fitted, np.uint8, sample.part.threads)
        arrays = {str(number): own for number, own in enumerate(codes)}
        shared = {
            "target": sample.coded,
            "frequency": sample.frequency,
            "weights": sample.weights,
            "reach": sample.reach,
        }
        require_engine("a joint table")
        for name, own in shared.items():
            if own is not None:
                arrays[name] = (
                    (own.cast(pl.Float64) if own.dtype == pl.Int128 else own)
                    .fill_null(0)
                    .to_numpy()
                )
        if sample.keep is not None:
            kept = sample.keep.to_numpy()
            arrays = {key: own[kept] for key, own in arrays.items()}
        return [arrays]

    parts = fitter.encoded.samples.reduce(step, [each.name for each in fitted])

    def whole(key: str) -> NDArray[Any]:
        pieces = [part.pop(key) for part in parts]
        return np.concatenate(pieces) if len(pieces) > 1 else np.asarray(pieces[0])

    arrays = _without_repeats({key: whole(key) for key in list(parts[0])})
    axes = [
        (arrays.pop(str(n)), len(each), each.mapping.size, each.fit["origin"])
        for n, each in enumerate(fitted)
    ]
    shared = {name: _core.Column(pl.Series(own)) for name, own in arrays.items()}
    plain = Options(criterion=options.criterion, search_cost=options.search_cost, max_bins=None)
    # A table bears the share in any units of its most clustered column.
    units, settings = fitter.target.units, fitter.target.settings(plain)
    if units:
        settings = fitter.target.for_column(
            settings, max((f.name for f in fitted), key=units.share)
        )
    return axes, _core.Rows(len(axes[0][0]), **shared), settings, options.n_jobs


def _without_repeats(arrays: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """If a sample shows that coded rows repeat a lot, each of them once, with its frequency."""
    step, keys = len(arrays["0"]) // _SAMPLE, [key for key in arrays if key != "frequency"]
    if step < 4:
        return arrays
    sample = pl.DataFrame({key: arrays[key][::step] for key in keys})
    if sample.hash_rows().n_unique() > sample.height / 2:
        return arrays
    times = pl.sum("frequency") if "frequency" in arrays else pl.len()
    distinct = pl.DataFrame(arrays).group_by(keys, maintain_order=True).agg(frequency=times)
    return {column.name: column.to_numpy() for column in distinct}
