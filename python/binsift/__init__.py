"""Which columns of a table explain a target, and how."""

import warnings

from binsift import _core, datasets
from binsift._core import __version__
from binsift.analyses.screening import screen, target_summary
from binsift.errors import (
    BinsiftError,
    ColumnNotFoundError,
    DataError,
    MissingExtraError,
    OptionError,
    UnsupportedTypeError,
)
from binsift.input.options import Quantiles, quantiles
from binsift.results.bins import Bins
from binsift.results.screening import Screening
from binsift.results.summary import RegressionTargetSummary, TargetSummary

__all__ = [
    "Bins",
    "BinsiftError",
    "ColumnNotFoundError",
    "DataError",
    "MissingExtraError",
    "OptionError",
    "Quantiles",
    "RegressionTargetSummary",
    "Screening",
    "TargetSummary",
    "UnsupportedTypeError",
    "__version__",
    "datasets",
    "quantiles",
    "screen",
    "target_summary",
]

if _core.DEBUG:
    warnings.warn("this debug build of binsift is very slow; build with --release", stacklevel=2)
