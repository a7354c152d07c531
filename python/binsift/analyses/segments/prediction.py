"""Assigns the rows of any table to fitted segments."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binsift import _core
from binsift.analyses.overview.columns import Binned, byte_matrix_of
from binsift.backends.feed import Part
from binsift.backends.registry import open_table
from binsift.binning.byte_matrix import Coder
from binsift.binning.setup import NO_TARGET, Setup
from binsift.mapping import assign


def nearest_segments(
    data: Any, columns: Sequence[Binned], k_modes: _core.Segments, n_jobs: int | None
) -> NDArray[np.uint8]:
    """Return the segment whose modes each row of `data` matches in the most `columns`."""
    mappings = {column.name: column.fitted.mapping for column in columns}
    backend, names = open_table(data), list(mappings)
    backend.schema.require(names, "a column of the segments")
    feed = Setup.of(backend, NO_TARGET, {"n_jobs": n_jobs}, mappings).feed(names)
    coder = Coder(feed.columns, [column.fitted for column in columns])

    def assign_part(part: Part) -> list[NDArray[np.uint8]]:
        matrix = byte_matrix_of(columns, coder.codes(part, are_new=True), part.height, None)
        # New rows need one more code, for values that were not met in fitting.
        matrix = matrix._replace(bins=[bins + 1 for bins in matrix.bins])
        return [k_modes.nearest(matrix, part.threads)]

    by_part = feed.parts.reduce(assign_part, names) or [np.empty(0, np.uint8)]
    assign.require_read(feed)
    return np.concatenate(by_part)
