"""Proxies of a given number, which would be credited with what its bins leave of its effect.

Several given numbers share the strata, so each gets few bins. A column that passes, and that goes
with one of them, must therefore pass again with that one cut finely.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from binsift import _core
from binsift.binning.fitted import FittedColumn
from binsift.binning.fitter import Fitter, Skipped
from binsift.binning.stratify import finely_stratified
from binsift.fold import plans
from binsift.input.options import Options
from binsift.targets.target import EncodedTable

type Outcomes[K] = Mapping[K, FittedColumn | Skipped]
# A column goes with a given one whose bins explain this share of its own.
_ASSOCIATED = 0.02


def without_proxies[K: Hashable](
    fitter: Fitter,
    options: Options,
    stratified: EncodedTable,
    fit: Callable[[EncodedTable, Sequence[str]], Outcomes[K]],
    names: Sequence[str],
) -> Outcomes[K]:
    """`fit` the columns `names` in the `stratified` rows of `fitter`. A proxy loses its score."""
    outcomes, strata = dict(fit(stratified, names)), stratified.target.strata
    if strata is None or len(strata.columns) < 2 or not options.search_cost:
        return outcomes
    for given, places in zip(strata.columns, strata.places(), strict=True):
        suspects = {
            key: each
            for key, each in outcomes.items()
            if given.kind == "number"
            and isinstance(each, FittedColumn)
            and each.informative
            and _goes_with(each, places)
        }
        if not suspects or (finer := finely_stratified(fitter, options, given)) is None:
            continue
        again = fit(finer, list(dict.fromkeys(each.name for each in suspects.values())))
        for key, each in suspects.items():
            if isinstance(other := again[key], FittedColumn) and not other.informative:
                proxy = replace(
                    each, fit={**each.fit, "score": other.fit["score"], "is_leak": False}
                )
                outcomes[key] = proxy.remarking(
                    f"it adds nothing once {given.name!r} is cut finely"
                )
    return outcomes


def _goes_with(fitted: FittedColumn, places: NDArray[np.intp]) -> bool:
    """Whether a given column, whose bin in each stratum is in `places`, explains these bins."""
    rows = np.zeros((places.max() + 1, len(fitted)))
    np.add.at(rows, places, fitted.by_stratum(len(places))[:, 1:, 0].T)
    settings = plans.settings(Options(), ("classes", len(fitted), 0))
    table = _core.describe(settings, np.c_[rows.sum(1), rows], len(rows), False, False)
    return table["score"] < _core.INFORMATIVE and table["explained"] >= _ASSOCIATED
