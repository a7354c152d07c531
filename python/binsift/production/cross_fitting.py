"""Cross-fitting: outputs for the fitted rows that do not know those rows' own targets.

Groups of many small levels fit their own rows far better than new ones, however they are shrunk. A
model that was trained on them would lean on such a column too much.
"""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import polars as pl

from binsift.binning.bins import Bins, OutputKind, outputs_of
from binsift.binning.fitted import FittedColumn
from binsift.binning.fitter import Fitter
from binsift.fold.rows import EncodedRows
from binsift.input.column import Column
from binsift.mapping import assign
from binsift.ndarrays import Floats, Indices
from binsift.production.training import TrainingSet, production_bins
from binsift.targets.groups import key_frame

FOLDS = 5
# Fewer levels than this add too little noise to matter.
_MANY_LEVELS = 20


def needs_cross_fitting(bins: Bins) -> bool:
    """Return whether `bins` group many levels, and had their values shrunk for it."""
    levels = sum(map(len, bins.mapping.groups or ()))
    return bool(bins.statistics.shrunk_means) and levels > _MANY_LEVELS


def cross_fitted(
    training: TrainingSet, names: Sequence[str], kind: OutputKind
) -> dict[str, Floats]:
    """Return the cross-fitted outputs of the columns `names`, for a table in memory.

    Each fold of the rows gets the values of bins that were fitted on the other folds, or NaN if
    those have none.
    """
    feed, encoded = training.fitter.feed, training.fitter.encoded
    folds = encoded.rows.reduce(partial(_folds, cluster_keys=encoded.holdout_keys))
    outputs: dict[str, Floats] = {}
    for fold in range(FOLDS):
        held = folds == fold
        others = encoded.then(partial(EncodedRows.where, mask=pl.Series(~held)), encoded.target)
        for column in Fitter(feed, others).fit(names, training.options):
            if not isinstance(column, FittedColumn):
                continue
            template = assign.template(feed.columns, column.name, column.mapping)
            source = assign.bind(template, column.mapping)
            for output in outputs_of(production_bins(column), kind):
                values = assign.look_up(source, output.coded(np.float64), training.options.n_jobs)
                outputs.setdefault(output.name, np.full(len(folds), np.nan))[held] = values[held]
    return outputs


def _folds(rows: EncodedRows, cluster_keys: Mapping[str, Column] | None) -> Indices:
    """Return the fold of each row. The rows of a cluster stay together."""
    if cluster_keys:
        return np.asarray(key_frame(rows.part, cluster_keys).hash_rows() % FOLDS, np.intp)
    return np.random.default_rng(0).permutation(rows.part.height) % FOLDS
