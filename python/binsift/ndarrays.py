"""Type aliases for NumPy arrays, and one selection that many figures and views need."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]

type Indices = NDArray[np.intp]


def largest(sizes: NDArray[Any], most: int) -> Indices:
    """The places of at most so many of the greatest, in their own order. Ties go to the first."""
    return np.sort(np.argsort(-sizes, kind="stable")[:most])
