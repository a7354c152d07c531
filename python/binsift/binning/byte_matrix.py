"""The byte matrix: each row's bin in each column, as one byte, for counting columns together."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift.backends.feed import Columns, Part
from binsift.binning.fitted import FittedColumn
from binsift.binning.fitter import Fitter
from binsift.fold.rows import EncodedRows
from binsift.input.column import Column
from binsift.mapping import assign
from binsift.ndarrays import Floats

MAX_BINS = 256
# This many rows show whether the coded rows repeat a lot.
_PROBED_ROWS = 2048


class ByteMatrix(NamedTuple):
    """Some rows of some columns, each value replaced by the number of its bin."""

    n_rows: int
    # These three have an item for each column. Its bins of values come first.
    codes: Sequence[NDArray[np.uint8]]
    bins: Sequence[int]
    value_bins: Sequence[int]
    # How often each row occurs; None if once.
    frequency: Floats | None = None


def bin_numbers(
    columns: Iterable[Column],
    fitted: Sequence[FittedColumn],
    threads: int,
    storage: type[np.generic] = np.uint8,
    *,
    are_new: bool = False,
) -> list[NDArray[Any]]:
    """Return each value's row in its column's table.

    Of the fitted rows, only a dropped one can lack such a row, and it gets the last. In rows that
    `are_new`, a value without a bin gets the number after the last.
    """
    jobs = []
    for column, fit in zip(columns, fitted, strict=True):
        by_bin = np.minimum(np.arange(fit.mapping.unseen + 1), len(fit) - 1 + are_new)
        out = np.empty(len(column.series), storage)
        jobs.append((assign.bind(column, fit.mapping), by_bin.astype(storage), out))
    assign.fill(jobs, threads)
    return [out for *_, out in jobs]


class Coder:
    """Codes the `fitted` columns of any part. It holds no rows if the feed streams."""

    def __init__(self, columns: Columns, fitted: Sequence[FittedColumn]) -> None:
        self._fitted = fitted
        self._templates = [assign.template(columns, fit.name, fit.mapping) for fit in fitted]

    def codes(self, part: Part, *, are_new: bool = False) -> list[NDArray[np.uint8]]:
        """Return the `bin_numbers` of each column in `part`."""
        columns = map(part.column, self._templates)
        return bin_numbers(columns, self._fitted, part.threads, are_new=are_new)


def collect(
    fitter: Fitter, fitted: Sequence[FittedColumn], where: str | None = None
) -> tuple[list[NDArray[np.uint8]], dict[str, NDArray[Any]]]:
    """Bring the rows that take part into memory, in one pass. `where` is a Boolean role to keep.

    Returns the codes of each column, and the arrays that `_core.Rows` takes, by its keywords.
    """
    coder = Coder(fitter.feed.columns, fitted)

    def step(rows: EncodedRows) -> list[dict[int | str, NDArray[Any]]]:
        arrays: dict[int | str, NDArray[Any]] = dict(enumerate(coder.codes(rows.part)))
        shared = {
            "target": rows.coded_target,
            "frequency": rows.frequency,
            "weights": rows.weights,
            "correlated_weights": rows.correlated_weights,
        }
        for name, series in shared.items():
            if series is not None:
                plain = series.cast(pl.Float64) if series.dtype == pl.Int128 else series
                arrays[name] = plain.fill_null(0).to_numpy()
        if where and where in rows.part.roles:
            rows = rows.where(rows.part.roles[where].fill_null(False))
        kept = slice(None) if rows.keep is None else rows.keep.arg_true().to_numpy()
        return [{key: array[kept] for key, array in arrays.items()}]

    parts = fitter.encoded.rows.reduce(step, [fit.name for fit in fitted])
    whole = parts[0]
    if len(parts) > 1:
        # Each part lets go of a column once that has been copied.
        whole = {key: np.concatenate([part.pop(key) for part in parts]) for key in list(whole)}
    return [whole.pop(position) for position in range(len(fitted))], whole


def without_repeats(
    codes: list[NDArray[np.uint8]], shared: dict[str, NDArray[Any]]
) -> tuple[list[NDArray[np.uint8]], dict[str, NDArray[Any]]]:
    """Return the result of `collect`, with each distinct row once if rows repeat a lot."""
    arrays = {str(position): column for position, column in enumerate(codes)} | shared
    stride, keys = len(codes[0]) // _PROBED_ROWS, [key for key in arrays if key != "frequency"]
    if stride < 4:
        return codes, shared
    probe = pl.DataFrame({key: arrays[key][::stride] for key in keys})
    if probe.hash_rows().n_unique() > probe.height / 2:
        return codes, shared
    frequency = pl.sum("frequency") if "frequency" in arrays else pl.len()
    distinct = pl.DataFrame(arrays).group_by(keys, maintain_order=True).agg(frequency=frequency)
    arrays = {column.name: column.to_numpy() for column in distinct}
    return [arrays.pop(str(position)) for position in range(len(codes))], arrays
