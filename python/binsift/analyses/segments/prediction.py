"""Assigns the rows of any table to fitted segments."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binsift import _core
from binsift.analyses.overview.columns import Binned, as_matrix
from binsift.backends.feed import Part
from binsift.backends.registry import open_table
from binsift.binning.byte_matrix import Coder
from binsift.binning.setup import NO_TARGET, Setup
from binsift.mapping import assign


def nearest(
    data: Any, columns: Sequence[Binned], segments: _core.Segments, jobs: int | None
) -> NDArray[np.uint8]:
    """The segment of each row of another table."""
    backend, names = open_table(data), [each.name for each in columns]
    backend.schema.require(names, "a column of the segments")
    mappings = {each.name: each.fitted.mapping for each in columns}
    feed = Setup.of(backend, NO_TARGET, {"n_jobs": jobs}, mappings).feed(names)
    coder = Coder(feed.columns, [column.fitted for column in columns])

    def step(part: Part) -> list[NDArray[np.uint8]]:
        matrix = as_matrix(columns, coder.codes(part, are_new=True), part.height, None)
        matrix = matrix._replace(bins=[bins + 1 for bins in matrix.bins])
        return [segments.nearest(matrix, part.threads)]

    found = feed.parts.reduce(step, names) or [np.empty(0, np.uint8)]
    assign.require_read(feed)
    return np.concatenate(found)
