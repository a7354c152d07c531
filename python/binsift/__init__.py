"""Which columns of a table explain a target, and how."""

import warnings

from binsift import _core, datasets, expr
from binsift._core import __version__
from binsift.analyses.screening import screen, target_summary
from binsift.errors import (
    BinsiftError,
    ColumnNotFoundError,
    ConstraintError,
    DataError,
    MissingExtraError,
    NoSuchFileError,
    NotFittedError,
    OptionError,
    SavedFileError,
    UnsupportedTypeError,
)
from binsift.input.forms import Quantiles, quantiles
from binsift.production.binner import Binner
from binsift.production.discretizer import Discretizer
from binsift.production.loading import load
from binsift.production.scorecard import Scorecard
from binsift.results.bins import Bins
from binsift.results.grouped import GroupedScreening
from binsift.results.screening import Screening
from binsift.results.summary import RegressionTargetSummary, TargetSummary

__all__ = [
    "Binner",
    "Bins",
    "BinsiftError",
    "ColumnNotFoundError",
    "ConstraintError",
    "DataError",
    "Discretizer",
    "GroupedScreening",
    "MissingExtraError",
    "NoSuchFileError",
    "NotFittedError",
    "OptionError",
    "Quantiles",
    "RegressionTargetSummary",
    "SavedFileError",
    "Scorecard",
    "Screening",
    "TargetSummary",
    "UnsupportedTypeError",
    "__version__",
    "datasets",
    "expr",
    "load",
    "quantiles",
    "screen",
    "target_summary",
]

if _core.DEBUG:
    warnings.warn("this debug build of binsift is very slow; build with --release", stacklevel=2)
