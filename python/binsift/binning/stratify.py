"""The strata of `given=`: the non-empty cells of the given columns' joint table."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift import _core
from binsift.binning.byte_matrix import bin_numbers
from binsift.binning.fitted import FittedColumn
from binsift.binning.fitter import Fitter, requests_for, required
from binsift.errors import DataError
from binsift.fold.rows import EncodedRows
from binsift.input.column import Column
from binsift.input.options import Options, Subdivision
from binsift.mapping import assign
from binsift.targets.encoded import EncodedTable
from binsift.targets.groups import roles_of
from binsift.targets.target import Strata

MAX_STRATA = 4096
# The most strata times classes.
MAX_SUMS = 2**15
# A given number may have many bins, since its proxies would seem to add what those bins leave.
_MAX_NUMBER_BINS = 256
# A given number without an effect may still decide another column's, so it gets quartiles.
_MIN_NUMBER_BINS = 4
# A finely cut number gets this many bins times the cube root of the rows.
_FINE_BINS_FACTOR = 4
# The other given columns divide those bins as far as that leaves this many rows to a stratum.
_MIN_STRATUM_ROWS = 10


class _OccupiedCells(NamedTuple):
    """The sorted numbers of the cells that have rows, up to one more than there may be strata."""

    numbers: NDArray[np.int64]

    def merge(self, other: _OccupiedCells) -> _OccupiedCells:
        return _OccupiedCells(np.union1d(self.numbers, other.numbers)[: MAX_STRATA + 1])


def stratified(fitter: Fitter, options: Options) -> tuple[EncodedTable, list[FittedColumn]]:
    """Return the rows in the strata of any `given=`, and the bins of the given columns."""
    if not (names := list(_given_roles(fitter))):
        return fitter.encoded, []
    given = _fit_given_columns(fitter, names, _options_for_given(options))
    for column in given:
        is_sparse = column.fit.rows.count(1) > fitter.target.n_effective / 2
        is_identifier = is_sparse or column.fit.remark in ("identifier", "all_rare")
        if column.kind == "nominal" and is_identifier:
            raise DataError(
                f"given= column {column.name!r} looks like an identifier, which leaves too few "
                "rows to compare within each value; if it names the rows' entity, pass it as unit="
            )
    return _in_strata(fitter, given), given


def finely_stratified(
    fitter: Fitter, options: Options, coarse: FittedColumn
) -> EncodedTable | None:
    """Return the rows in strata that cut the given number `coarse` finely, and the rest coarsely.

    Return None if the table is too small for more bins than that column has already.
    """
    n_rows, max_strata = fitter.target.n_effective, _max_strata(fitter)

    def fit_evenly(name: str, n_bins: int, **settings: Any) -> FittedColumn:
        settings |= {"max_bins": n_bins, "subdivision": Subdivision(n_bins, n_bins)}
        return _fit(fitter, [name], _options_for_given(options), **settings)[0]

    n_bins = min(_MAX_NUMBER_BINS, round(_FINE_BINS_FACTOR * n_rows ** (1 / 3)), max_strata // 2)
    fine = fit_evenly(coarse.name, n_bins, search_cost=False)
    if len(fine) <= len(coarse):
        return None
    given, others = [fine], [name for name in _given_roles(fitter) if name != coarse.name]
    # Each other column takes an even share of the strata that a bin can still be divided into.
    room = min(max_strata, n_rows // _MIN_STRATUM_ROWS) // len(fine)
    for position, name in enumerate(others):
        column = fit_evenly(name, max(2, int(room ** (1 / (len(others) - position)))))
        if len(column) <= room:
            given.append(column)
            room //= len(column)
    return _in_strata(fitter, given)


def _given_roles(fitter: Fitter) -> dict[str, str]:
    """Return the role of each given column, by its name."""
    return {column.name: role for role, column in roles_of(fitter.feed.roles, "given").items()}


def _max_strata(fitter: Fitter) -> int:
    return min(MAX_STRATA, MAX_SUMS // max(1, len(fitter.target.labels)))


def _options_for_given(options: Options) -> Options:
    """Return the options for given columns, which the constraints on the others do not bind."""
    shared = ("special", "find_sentinels", "nominal", "ordinal", "per_column", "n_jobs")
    subdivision = Subdivision(_MIN_NUMBER_BINS, _MIN_NUMBER_BINS)
    return Options(**{name: getattr(options, name) for name in shared}, subdivision=subdivision)


def _fit(
    fitter: Fitter, names: Sequence[str], options: Options, **settings: Any
) -> list[FittedColumn]:
    """Return the bins of all `names` under `options`, which `settings` overrule."""
    return list(map(required, fitter.fit(names, replace(options, **settings))))


def _fit_given_columns(fitter: Fitter, names: list[str], options: Options) -> list[FittedColumn]:
    """Return the bins of the given columns. Levels stay, and numbers share the strata left."""
    columns = [request.column for request in requests_for(fitter.feed, names, options)[0]]
    numeric = [column.name for column in columns if column.kind == "number"]
    categorical, max_strata = [name for name in names if name not in numeric], _max_strata(fitter)
    given = _fit(fitter, categorical, options, max_bins=max_strata - 1, search_cost=False)
    if numeric:
        bins_per_number = (max_strata / math.prod(map(len, given))) ** (1 / len(numeric))
        max_bins = max(_MIN_NUMBER_BINS, min(_MAX_NUMBER_BINS, int(bins_per_number) - 2))
        # The score's discount would leave wide bins where a continuous target varies most. Without
        # it, the default criterion of such a target still keeps bins few.
        search_cost = fitter.target.kind.has_classes
        given += _fit(fitter, numeric, options, max_bins=max_bins, search_cost=search_cost)
    return sorted(given, key=lambda column: names.index(column.name))


def _in_strata(fitter: Fitter, given: Sequence[FittedColumn]) -> EncodedTable:
    """Return the rows of `fitter`, with a stratum for each occupied cell of the `given` bins."""
    names, role_of = [column.name for column in given], _given_roles(fitter)
    templates = {role_of[name]: fitter.feed.roles[role_of[name]] for name in names}
    cells_of = partial(_joint_cells, templates, given)

    def find_occupied(rows: EncodedRows) -> _OccupiedCells:
        kept = cells_of(rows) if rows.keep is None else cells_of(rows)[rows.keep.to_numpy()]
        return _OccupiedCells(np.unique(kept)[: MAX_STRATA + 1])

    shape = list(map(len, given))
    n_cells = math.prod(shape)
    occupied = np.arange(min(n_cells, MAX_STRATA + 1))
    if len(given) > 1 and n_cells < 2**63:
        occupied = fitter.encoded.rows.reduce(find_occupied).numbers
    if len(occupied) > (max_strata := _max_strata(fitter)):
        raise DataError(
            f"the bins of given={names} make more than {max_strata:,} strata; give fewer columns, "
            "or fewer bins with per_column={column: {'max_bins': ...}}"
        )

    def add_strata(rows: EncodedRows) -> EncodedRows:
        strata = pl.Series(cells_of(rows))
        if len(occupied) < n_cells:
            # Cutting after each occupied cell numbers those cells from 0.
            mapping = _core.BinMapping("integer", occupied[:-1].tolist(), [])
            strata = assign.cell_numbers(_core.Column(strata), mapping, len(occupied), rows.part)
        return replace(rows, strata=strata.cast(pl.UInt16))

    labels = {column.name: column.bins.labels for column in given}
    strata = Strata(labels, np.unravel_index(occupied, shape))
    target = replace(fitter.target, n_strata=len(occupied), strata=strata)
    return fitter.encoded.then(add_strata, target).with_clusters_within_strata()


def _joint_cells(
    templates: Mapping[str, Column], given: Sequence[FittedColumn], rows: EncodedRows
) -> NDArray[np.int64]:
    """Return each row's cell in the joint table of the `given` bins, in row-major order."""
    part, cells = rows.part, np.zeros(rows.part.height, np.int64)
    columns = [Column.of(c.name, part.role(role, c).series) for role, c in templates.items()]
    bins_by_column = bin_numbers(columns, given, part.threads, np.uint32)
    for column, bins in zip(given, bins_by_column, strict=True):
        cells *= len(column)
        cells += bins
    return cells
