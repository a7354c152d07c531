"""Which columns of a table explain a target, and how."""

import warnings

from binsift import _core, datasets, expr
from binsift._core import __version__
from binsift.analyses.joint import best_subsets, interactions
from binsift.analyses.screening import screen, target_summary
from binsift.analyses.validation import validate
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
from binsift.results.joint import Interactions, JointTable, Subsets
from binsift.results.screening import Screening
from binsift.results.summary import RegressionTargetSummary, TargetSummary
from binsift.results.validation import Validation

__all__ = [
    "Binner",
    "Bins",
    "BinsiftError",
    "ColumnNotFoundError",
    "ConstraintError",
    "DataError",
    "Discretizer",
    "GroupedScreening",
    "Interactions",
    "JointTable",
    "MissingExtraError",
    "NoSuchFileError",
    "NotFittedError",
    "OptionError",
    "Quantiles",
    "RegressionTargetSummary",
    "SavedFileError",
    "Scorecard",
    "Screening",
    "Subsets",
    "TargetSummary",
    "UnsupportedTypeError",
    "Validation",
    "__version__",
    "best_subsets",
    "datasets",
    "expr",
    "interactions",
    "load",
    "quantiles",
    "screen",
    "target_summary",
    "validate",
]

if _core.DEBUG:
    warnings.warn("this debug build of binsift is very slow; build with --release", stacklevel=2)
