"""The strata of `given=`: the non-empty cells of the given columns' joint table."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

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
# What a number's bins leave of its effect, its proxies would seem to add. So it may have many.
_BINS = 256
# A column without an effect of its own may still decide another's.
_EVEN_BINS = 4
# A finely cut number gets so many bins times the cube root of the rows. The other given columns
# then divide those, as far as that leaves so many rows to a stratum.
_FINE_BINS, _STRATUM_ROWS = 4, 10


@dataclass(frozen=True)
class _Cells:
    numbers: NDArray[np.int64]

    def merge(self, other: _Cells) -> _Cells:
        return _Cells(np.union1d(self.numbers, other.numbers)[: MAX_STRATA + 1])


def stratified(fitter: Fitter, options: Options) -> tuple[EncodedTable, list[FittedColumn]]:
    """Return the rows in the strata of any `given=`, and the bins of those columns."""
    names, encoded = _given(fitter), fitter.encoded
    if not names:
        return encoded, []
    fitted = _fit(fitter, names, options, _most(fitter))
    for each in fitted:
        is_sparse = each.fit.rows.count(1) > encoded.target.n_effective / 2
        if each.kind == "nominal" and (is_sparse or each.fit.remark in ("identifier", "all_rare")):
            raise DataError(
                f"given= column {each.name!r} looks like an identifier, which leaves too few rows "
                "to compare within each value; if it names the rows' entity, pass it as unit="
            )
    return _in_strata(fitter, fitted), fitted


def finely_stratified(
    fitter: Fitter, options: Options, coarse: FittedColumn
) -> EncodedTable | None:
    """The rows in strata that cut one given number finely, and the other given columns coarsely.

    None if the table is too small to cut it more finely than the `coarse` bins do.
    """
    rows, others = fitter.target.n_effective, [n for n in _given(fitter) if n != coarse.name]
    bins = min(_BINS, round(_FINE_BINS * rows ** (1 / 3)), _most(fitter) // 2)
    (fine,) = _fit_as(
        fitter,
        [coarse.name],
        options,
        max_bins=bins,
        subdivision=Subdivision(bins, bins),
        search_cost=False,
    )
    if len(fine) <= len(coarse):
        return None
    fitted, room = [fine], min(_most(fitter), rows // _STRATUM_ROWS) // len(fine)
    for place, name in enumerate(others):
        share = max(2, int(room ** (1 / (len(others) - place))))
        (own,) = _fit_as(
            fitter, [name], options, max_bins=share, subdivision=Subdivision(share, share)
        )
        if len(own) <= room:
            fitted, room = [*fitted, own], room // len(own)
    return _in_strata(fitter, fitted)


def _given(fitter: Fitter) -> list[str]:
    return [column.name for column in roles_of(fitter.feed.roles, "given").values()]


def _most(fitter: Fitter) -> int:
    """The most strata that the target allows."""
    return min(MAX_STRATA, MAX_SUMS // max(1, len(fitter.target.labels)))


def _in_strata(fitter: Fitter, fitted: Sequence[FittedColumn]) -> EncodedTable:
    """The rows of `fitter`, in the cells of these given columns."""
    roles = {like.name: (role, like) for role, like in roles_of(fitter.feed.roles, "given").items()}
    names, encoded, most = [each.name for each in fitted], fitter.encoded, _most(fitter)
    given, size = dict(map(roles.__getitem__, names)), math.prod(map(len, fitted))
    cell_of, cells = (
        partial(_cell_of, given=given, fitted=fitted),
        np.arange(min(size, MAX_STRATA + 1)),
    )
    if len(fitted) > 1 and size < 2**63:
        cells = encoded.rows.reduce(lambda sample: _occupied(sample, cell_of(sample))).numbers
    if len(cells) > most:
        raise DataError(
            f"the bins of given={names} make more than {most:,} strata; give fewer columns, or "
            "fewer bins with per_column={column: {'max_bins': ...}}"
        )

    def step(sample: EncodedRows) -> EncodedRows:
        numbers = pl.Series(cell_of(sample))
        if len(cells) < size:
            mapping = _core.BinMapping("integer", cells[:-1].tolist(), [])
            numbers = assign.cell_numbers(_core.Column(numbers), mapping, len(cells), sample.part)
        return replace(sample, strata=numbers.cast(pl.UInt16))

    bins = np.unravel_index(cells, [len(column) for column in fitted])
    strata = Strata({column.name: column.bins.labels for column in fitted}, bins)
    target = replace(encoded.target, n_strata=len(cells), strata=strata)
    return encoded.then(step, target).with_clusters_within_strata()


def _fit(fitter: Fitter, names: Sequence[str], options: Options, strata: int) -> list[FittedColumn]:
    """Levels stay as they are, and numbers share what those leave of so many `strata`."""
    columns = [each.column for each in requests_for(fitter.feed, names, _shaping(options))[0]]
    numbers = [column.name for column in columns if column.kind == "number"]
    levels = [name for name in names if name not in numbers]
    fitted = _fit_as(fitter, levels, options, max_bins=strata - 1, search_cost=False)
    if numbers:
        share = (strata / math.prod(map(len, fitted))) ** (1 / len(numbers))
        bins = max(_EVEN_BINS, min(_BINS, int(share) - 2))
        # The guard would leave wide bins where a continuous target varies most. Without it, the
        # default criterion of such a target still keeps bins few.
        is_guarded = fitter.target.kind.has_classes
        fitted += _fit_as(fitter, numbers, options, max_bins=bins, search_cost=is_guarded)
    return sorted(fitted, key=lambda each: names.index(each.name))


def _shaping(options: Options) -> Options:
    """What shapes the bins of the other columns is not meant for the given ones."""
    shared = ("special", "find_sentinels", "nominal", "ordinal", "per_column", "n_jobs")
    return Options(
        **{name: getattr(options, name) for name in shared},
        subdivision=Subdivision(_EVEN_BINS, _EVEN_BINS),
    )


def _fit_as(
    fitter: Fitter, names: Sequence[str], options: Options, **settings: Any
) -> list[FittedColumn]:
    return list(map(required, fitter.fit(names, replace(_shaping(options), **settings))))


def _cell_of(
    sample: EncodedRows, given: Mapping[str, Column], fitted: Sequence[FittedColumn]
) -> NDArray[np.int64]:
    part, cells = sample.part, np.zeros(sample.part.height, np.int64)
    columns = [Column.of(like.name, part.role(role, like).series) for role, like in given.items()]
    for each, bins in zip(
        fitted, bin_numbers(columns, fitted, part.threads, np.uint32), strict=True
    ):
        cells *= len(each)
        cells += bins
    return cells


def _occupied(sample: EncodedRows, cells: NDArray[np.int64]) -> _Cells:
    kept = cells if sample.keep is None else cells[sample.keep.to_numpy()]
    return _Cells(np.unique(kept)[: MAX_STRATA + 1])
