"""Holds the bins of all rows in memory, and has the core find their modes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from binsift import _core
from binsift.analyses.overview.columns import Binned, Coder, Overview
from binsift.backends.feed import Part
from binsift.backends.registry import open_table
from binsift.binning.setup import NO_TARGET, Setup
from binsift.errors import DataError
from binsift.fold.rows import EncodedRows
from binsift.mapping import assign

if TYPE_CHECKING:
    from binsift._core import _Codes


def collect(overview: Overview, columns: Sequence[Binned]) -> _Codes:
    """The rows of the role "where=", or all, from one more pass."""
    coder = Coder(overview.fitter.feed.columns, columns)

    def step(sample: EncodedRows) -> list[list[NDArray[Any]]]:
        _, coded, times, _ = coder.coded(sample)
        arrays = [codes for codes, *_ in coded] + ([] if times is None else [times])
        if (where := sample.part.roles.get("where=")) is not None:
            sample = sample.where(where.fill_null(False))
        rows = slice(None) if sample.keep is None else sample.keep.arg_true().to_numpy()
        return [[own[rows] for own in arrays]]

    parts = overview.fitter.encoded.samples.reduce(step, overview.names)
    arrays = parts[0]
    if len(parts) > 1:
        arrays = [np.concatenate([part.pop(0) for part in parts]) for _ in range(len(arrays))]
    if not len(arrays[0]):
        raise DataError("where= holds in no row, which leaves none to profile")
    coded = [(codes, each.bins, each.values) for codes, each in zip(arrays, columns, strict=False)]
    times = arrays[-1] if len(arrays) > len(columns) else None
    return len(arrays[0]), coded, times, overview.options.n_jobs


def nearest(
    data: Any, columns: Sequence[Binned], modes: NDArray[np.uint8], jobs: int | None
) -> NDArray[np.uint8]:
    """The segment of each row of another table."""
    backend, names = open_table(data), [each.name for each in columns]
    backend.schema.require(names, "a column of the segments")
    mappings = {each.name: each.fitted.mapping for each in columns}
    feed = Setup.of(backend, NO_TARGET, {"n_jobs": jobs}, mappings).feed(names)
    coder = Coder(feed.columns, columns)

    def step(part: Part) -> list[NDArray[np.uint8]]:
        own = zip(coder.codes(part, new=True), columns, strict=True)
        coded = [(codes, each.bins + 1, each.values) for codes, each in own]
        return [_core.nearest((part.height, coded, None, part.threads), modes)]

    found = feed.parts.reduce(step, names) or [np.empty(0, np.uint8)]
    assign.require_read(feed)
    return np.concatenate(found)
