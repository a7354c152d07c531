"""Which columns of a table explain a target, and how."""

import importlib
import warnings
from typing import TYPE_CHECKING

from binsift import _core, datasets, expr
from binsift._core import __version__
from binsift.analyses.joint import best_subsets, interactions
from binsift.analyses.screening import screen, target_summary
from binsift.analyses.validation import validate
from binsift.analyses.views.associations import associations
from binsift.analyses.views.dendrogram import dendrogram
from binsift.analyses.views.description import describe
from binsift.analyses.views.effects import effects
from binsift.analyses.views.lifts import lifts
from binsift.analyses.views.segments import segments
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
from binsift.feeds.reading import read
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
from binsift.results.views.associations import Associations
from binsift.results.views.dendrogram import Dendrogram
from binsift.results.views.description import Description
from binsift.results.views.effects import Effects, Performance
from binsift.results.views.lifts import Lifts
from binsift.results.views.segments import Segments

# Figures and reports load when they are first named, which spares the command line their time.
_LATER = {
    **dict.fromkeys(("plot_crosstabs", "plot_target"), "binsift.plots.functions"),
    **dict.fromkeys(("Report", "report"), "binsift.reporting.report"),
}
if TYPE_CHECKING:
    from binsift.plots.functions import plot_crosstabs, plot_target
    from binsift.reporting.report import Report, report
else:

    def __getattr__(name: str) -> object:
        if name not in _LATER:
            raise AttributeError(f"module 'binsift' has no attribute {name!r}")
        return getattr(importlib.import_module(_LATER[name]), name)

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Associations",
    "Binner",
    "Bins",
    "BinsiftError",
    "ColumnNotFoundError",
    "ConstraintError",
    "DataError",
    "Dendrogram",
    "Description",
    "Discretizer",
    "Effects",
    "GroupedScreening",
    "Interactions",
    "JointTable",
    "Lifts",
    "MissingExtraError",
    "NoSuchFileError",
    "NotFittedError",
    "OptionError",
    "Performance",
    "Quantiles",
    "RegressionTargetSummary",
    "Report",
    "SavedFileError",
    "Scorecard",
    "Screening",
    "Segments",
    "Subsets",
    "TargetSummary",
    "UnsupportedTypeError",
    "Validation",
    "__version__",
    "associations",
    "best_subsets",
    "datasets",
    "dendrogram",
    "describe",
    "effects",
    "expr",
    "interactions",
    "lifts",
    "load",
    "plot_crosstabs",
    "plot_target",
    "quantiles",
    "read",
    "report",
    "screen",
    "segments",
    "target_summary",
    "validate",
]

if _core.DEBUG:
    warnings.warn("this debug build of binsift is very slow; build with --release", stacklevel=2)
