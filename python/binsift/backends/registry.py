"""The list of back ends, and the choice among them for a user's table."""

from collections.abc import Collection
from typing import Any

import numpy as np

from binsift.backends.base import Backend
from binsift.backends.dask.backend import DaskBackend
from binsift.backends.files import FileBackend
from binsift.backends.libraries import opened
from binsift.backends.memory import MemoryBackend
from binsift.backends.query import QueryBackend
from binsift.errors import UnsupportedTypeError

BACKENDS: tuple[type[Backend], ...] = (MemoryBackend, QueryBackend, FileBackend, DaskBackend)


def is_frame(data: object) -> bool:
    """Return whether `data`, as `opened` gave it, is a table with named columns."""
    return not isinstance(data, np.ndarray) and any(backend.accepts(data) for backend in BACKENDS)


def open_table(data: Any, kept: Collection[str] = ()) -> Backend:
    """Return the back end for `data`. A stored pandas index is dropped unless it is `kept`."""
    data = opened(data, kept)
    for backend in BACKENDS:
        if backend.accepts(data):
            return backend.open(data)
    raise UnsupportedTypeError(
        "data must be a frame (Polars, pandas, Dask, PyArrow, DuckDB, narwhals, or any with "
        "__arrow_c_stream__), a two-dimensional NumPy array or a path, not " + type(data).__name__
    )
