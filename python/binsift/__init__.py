"""Which columns of a table explain a target, and how.

binsift finds each column's best bins, and charges the score for that search, so that noise does not
pass. A table is a Polars, pandas, PyArrow, DuckDB or Dask frame, a NumPy array, or a path. Start
with `screen`:

    >>> import binsift as bs
    >>> loans = bs.datasets.loans(5000)
    >>> result = bs.screen(loans, "defaulted")
    >>> result.informative
    ['debt_ratio', 'grade', 'age', 'purpose', 'income']
    >>> result["debt_ratio"].table["bin", "count"].rows()
    [('(-inf, 0.431]', 3546), ('(0.431, inf)', 1454)]

`result.ranking` has a row for each column. A lower score is better, and one below -6 is called
informative. Results print as text, their tables are Polars frames, and most have `plot()`.

| question | call |
|---|---|
| Which columns explain the target? | `screen`; for one column, `target_summary` |
| Do their effects hold on other rows? | `validate` |
| What do columns say together? | `best_subsets`, `interactions` |
| What is in the table? | `describe`, `associations`, `lifts`, `dendrogram`, `segments` |
| What does a model make of each column? | `effects` |
| How does it look? | `plot_target`, `plot_crosstabs`; all on one page, `report` |
| How do I bin other rows? | `Binner`, `Discretizer`, `Scorecard`, `load` |
| How do I bin each group of a Polars query? | `expr.score`, `expr.cuts`, `expr.bin` |
| How do I read an awkward file? | `read` |

`help()` on any of these lists its options, with an example. All errors derive from `BinsiftError`.
"""

import importlib
import warnings
from typing import TYPE_CHECKING

from binsift import _core, datasets, expr
from binsift._core import __version__
from binsift.analyses.associations.function import associations
from binsift.analyses.associations.result import Associations
from binsift.analyses.dendrogram.function import dendrogram
from binsift.analyses.dendrogram.result import Dendrogram
from binsift.analyses.describe.function import describe
from binsift.analyses.describe.result import Description
from binsift.analyses.effects.function import effects
from binsift.analyses.effects.result import Effects, Performance
from binsift.analyses.joint.function import best_subsets, interactions
from binsift.analyses.joint.result import Interactions, JointTable, Subsets
from binsift.analyses.lifts.function import lifts
from binsift.analyses.lifts.result import Lifts
from binsift.analyses.screening.function import screen, target_summary
from binsift.analyses.screening.grouped import GroupedScreening
from binsift.analyses.screening.result import Screening
from binsift.analyses.screening.summary import RegressionTargetSummary, TargetSummary
from binsift.analyses.segments.function import segments
from binsift.analyses.segments.result import Segments
from binsift.analyses.validation.function import validate
from binsift.analyses.validation.result import Validation
from binsift.binning.bins import Bins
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
from binsift.io.read import read
from binsift.production.binner import Binner
from binsift.production.discretizer import Discretizer
from binsift.production.loading import load
from binsift.production.scorecard import Scorecard

# Figures and reports load when they are first named, which spares the command line their time.
_LAZY_MODULES = {
    **dict.fromkeys(("plot_crosstabs", "plot_target"), "binsift.analyses.target_plots.function"),
    **dict.fromkeys(("Report", "report"), "binsift.reporting.report"),
}
if TYPE_CHECKING:
    from binsift.analyses.target_plots.function import plot_crosstabs, plot_target
    from binsift.reporting.report import Report, report
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY_MODULES:
            raise AttributeError(f"module 'binsift' has no attribute {name!r}")
        return getattr(importlib.import_module(_LAZY_MODULES[name]), name)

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
