"""Type aliases for NumPy arrays, and one selection that many figures and views need."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Indices = NDArray[np.intp]


def largest_positions(sizes: NDArray[Any], count: int) -> Indices:
    """Return the positions of the `count` largest `sizes`, ascending. Ties go to the first."""
    return np.sort(np.argsort(-sizes, kind="stable")[:count])
