"""Cross-fitting: outputs for the fitted rows that do not know those rows' own targets.

Groups of many small levels fit their own rows far better than new ones, however they are shrunk. A
model that was trained on them would lean on such a column too much.
"""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift.binning.bins import Bins, OutputKind, outputs_of
from binsift.binning.fitted import FittedColumn
from binsift.binning.fitter import Fitter
from binsift.fold.rows import EncodedRows
from binsift.input.column import Column
from binsift.mapping import assign
from binsift.production.training import TrainingSet, bins_of
from binsift.targets.groups import values_of

FOLDS = 5
# Fewer levels than this add too little noise to matter.
_MANY_LEVELS = 20


def needs_cross_fitting(bins: Bins) -> bool:
    """Whether the bins group many levels, and had to be shrunk."""
    levels = sum(map(len, bins.mapping.groups or ()))
    return bool(bins.statistics.shrunk_means) and levels > _MANY_LEVELS


def cross_fitted(
    job: TrainingSet, names: Sequence[str], kind: OutputKind
) -> dict[str, NDArray[np.float64]]:
    """The output columns of `names`, for rows in memory.

    Each fold of the rows gets the values of bins that were fitted on the other folds, or NaN if
    those have none.
    """
    feed, encoded = job.fitter.feed, job.fitter.encoded
    folds = encoded.rows.reduce(partial(_folds, units=encoded.holdout_keys))
    made: dict[str, NDArray[np.float64]] = {}
    for fold in range(FOLDS):
        held = folds == fold
        others = encoded.then(partial(EncodedRows.where, mask=pl.Series(~held)), encoded.target)
        for fitted in Fitter(feed, others).fit(names, job.options):
            if not isinstance(fitted, FittedColumn):
                continue
            source = assign.bind(
                assign.template(feed.columns, fitted.name, fitted.mapping), fitted.mapping
            )
            for output in outputs_of(bins_of(fitted), kind):
                values = assign.look_up(source, output.coded(np.float64), job.options.n_jobs)
                made.setdefault(output.name, np.full(len(folds), np.nan))[held] = values[held]
    return made


def _folds(sample: EncodedRows, units: Mapping[str, Column] | None) -> NDArray[np.intp]:
    """The fold of each row. The rows of any `units` stay together."""
    if units:
        return np.asarray(values_of(sample.part, units).hash_rows() % FOLDS, np.intp)
    return np.random.default_rng(0).permutation(sample.part.height) % FOLDS
