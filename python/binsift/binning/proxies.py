"""Fits columns within the strata of `given=`, and sees through proxies of a given number.

Several given numbers share the strata, so each gets few bins, and a proxy of one would be credited
with what those bins leave of its effect. A column that passes, and that goes with a given number,
must therefore pass again with that number cut finely.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace

from binsift.binning.fitted import FittedColumn
from binsift.binning.fitter import ColumnOutcome, Fitter
from binsift.binning.stratify import finely_stratified, stratified
from binsift.input.options import Options
from binsift.ndarrays import Indices
from binsift.targets.encoded import EncodedTable

# A column goes with a given one whose bins explain at least this share of its own.
_ASSOCIATED = 0.02


def fit_given[Key: Hashable](
    fitter: Fitter,
    options: Options,
    fit: Callable[[EncodedTable, Sequence[str]], Mapping[Key, ColumnOutcome]],
    names: Sequence[str],
) -> tuple[EncodedTable, dict[Key, ColumnOutcome]]:
    """Return the rows in any strata, and the outcomes of `fit` there. A proxy loses its score."""
    encoded, given_columns = stratified(fitter, options)
    outcomes, strata = dict(fit(encoded, names)), encoded.target.strata
    if strata is None or len(given_columns) < 2 or not options.search_cost:
        return encoded, outcomes
    for given, given_bins in zip(given_columns, strata.bins, strict=True):
        suspects = {
            key: column
            for key, column in outcomes.items()
            if given.kind == "number"
            and isinstance(column, FittedColumn)
            and column.informative
            and _goes_with(column, given_bins)
        }
        if not suspects or (finer := finely_stratified(fitter, options, given)) is None:
            continue
        refitted = fit(finer, list(dict.fromkeys(column.name for column in suspects.values())))
        for key, column in suspects.items():
            if isinstance(again := refitted[key], FittedColumn) and not again.informative:
                proxy = replace(column, fit=column.fit.as_proxy(again.fit.score))
                outcomes[key] = proxy.with_remark(
                    f"it adds nothing once {given.name!r} is cut finely"
                )
    return encoded, outcomes


def _goes_with(column: FittedColumn, given_bins: Indices) -> bool:
    """Return whether a given column, with these bins in the strata, explains the column's bins."""
    association = column.fit.tally.association_with_strata(given_bins.tolist())
    return association.informative and association.explained >= _ASSOCIATED
