"""`best_subsets` and `interactions`: several columns at once against a target."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal, Unpack, get_args

import polars as pl

from binsift import _core
from binsift.analyses.joint.result import Interactions, Search, Subsets
from binsift.backends.registry import open_table
from binsift.binning import byte_matrix
from binsift.binning.byte_matrix import ByteMatrix
from binsift.binning.fitted import FittedColumn
from binsift.binning.fitter import Fitter, required, split_outcomes
from binsift.binning.setup import Setup
from binsift.errors import DataError, OptionError, nothing_left
from binsift.forks import require_engine
from binsift.input.forms import check_choice, check_integer, check_width
from binsift.input.options import Keywords, Names, Options, Source, Subdivision

# A table is kept for each pair, and for each set that is reported.
MAX_PAIRED = 2000
MAX_TOP = 100_000
MAX_EXHAUSTIVE = 10**9
# The default `max_bins` of interactions.
PAIRED_BINS = 64
# With no `max_bins`, this leaves room in a byte for the special bins.
_UNLIMITED_BINS = 200
# A column without an effect gets 8 bins of equal frequency from this many rows on, and else 4.
_MANY_ROWS = 400
# What bins hide of a strong effect would pass for an interaction. So there a column gets up to
# this many bins, of at least this many rows.
_FINE_BINS, _FINE_ROWS = 32, 200


@dataclass(frozen=True)
class _Columns:
    """The columns that take part, with the bins that they start from."""

    fitter: Fitter
    options: Options
    fitted: list[FittedColumn]
    skipped: dict[str, str]

    @classmethod
    def of(
        cls, setup: Setup, names: list[str], skipped: dict[str, str] | None, *, finely: bool = False
    ) -> _Columns:
        """Without `skipped`, each of `names` must take part."""
        reason = "to joint tables, whose bins are chosen together"
        setup.options.refuse_marginal(reason, "min_bins", "max_bin_size", "min_events")
        # What some columns leave may move with the unit, even if the target does not.
        fitter = Fitter.of(
            setup.feed(names), replace(setup.options, min_intraclass_correlation=1), names
        )
        rows = fitter.target.n_effective
        bins = 8 if rows >= _MANY_ROWS else 4
        bins_if_strong = max(bins, min(_FINE_BINS, rows // _FINE_ROWS)) if finely else bins
        max_bins = setup.options.max_bins or _UNLIMITED_BINS
        options = replace(
            setup.options, subdivision=Subdivision(bins, bins_if_strong), max_bins=max_bins
        )
        outcomes = fitter.fit(names, options)
        if skipped is None:
            return cls(fitter, options, list(map(required, outcomes)), {})
        fitted, reasons = split_outcomes(outcomes)
        single = {f.name: f.note or "it has a single bin" for f in fitted if f.occupied < 2}
        fitted = [each for each in fitted if each.name not in single]
        return cls(fitter, options, fitted, skipped | reasons | single)

    def rows(self, fewest: int) -> _core.JointColumns:
        """Bring the coded rows into memory, or refuse fewer columns than `fewest`."""
        if len(self.fitted) < fewest:
            needed = "a column" if fewest == 1 else "two columns"
            raise nothing_left(f"this needs {needed} with more than one bin", self.skipped)
        fitted, target, options = self.fitted, self.fitter.target, self.options
        for column in fitted:
            if len(column) > byte_matrix.MAX_BINS:
                raise OptionError(
                    f"column {column.name!r} has {len(column):,} bins, and a joint table takes "
                    f"{byte_matrix.MAX_BINS}; give it fewer"
                )
        require_engine("a joint table")
        codes, shared = byte_matrix.without_repeats(*byte_matrix.collect(self.fitter, fitted))
        exported = {name: _core.Column(pl.Series(array)) for name, array in shared.items()}
        # A table bears the cluster share of its most clustered column.
        most_clustered = max((column.name for column in fitted), key=target.cluster_share)
        return _core.JointColumns(
            ByteMatrix(len(codes[0]), codes, [*map(len, fitted)], [c.mapping.size for c in fitted]),
            [column.fit for column in fitted],
            _core.Rows(len(codes[0]), **exported),
            target.export(most_clustered),
            Options(criterion=options.criterion, search_cost=options.search_cost, max_bins=None),
            options.n_jobs,
        )


def best_subsets(
    data: Any,
    target: Source,
    max_size: int = 3,
    *,
    columns: Names | None = None,
    exclude: Names | None = None,
    unit: Source | None = None,
    search: Search | Literal["auto"] = "auto",
    top: int = 100,
    **options: Unpack[Keywords],
) -> Subsets:
    """Rank sets of columns by how well their joint table explains the target.

    Args:
        data: A Polars, pandas, PyArrow or Dask frame, or a path or glob of files.
        target: A column name, or a Polars expression.
        max_size: The most columns in a set.
        columns: One set to score, in place of a search.
        exclude: Columns to leave out of the search.
        unit: As in `screen`.
        search: "auto" tries all sets while that is cheap, and then extends the best.
        top: How many sets of each size to report.
        **options: See docs/api.md.

    Returns:
        The ranking, the best set of each size, and each set's table.
    """
    check_integer("max_size", max_size, 1, _core.MAX_COLUMNS)
    check_integer("top", top, 1, MAX_TOP)
    check_choice("search", search, ("auto", *get_args(Search.__value__)))
    setup = Setup.of(open_table(data), target, options).with_clusters(unit, exclude)
    names = setup.chosen(columns, exclude)
    if columns is not None:
        return _one_set(setup, names, setup.misused(columns))
    return subsets_among(setup, names, max_size, top, search)


def subsets_among(
    setup: Setup, names: list[str], max_size: int, top: int, search: Search | Literal["auto"]
) -> Subsets:
    """The search of `best_subsets`."""
    sets = sum(math.comb(len(names), size + 1) for size in range(max_size))
    if search == "exhaustive" and sets > MAX_EXHAUSTIVE:
        raise OptionError(
            f"search='exhaustive' would try more than {MAX_EXHAUSTIVE:,} sets; lower max_size, "
            "exclude columns, or leave search= at 'auto'"
        )
    own, exhaustive = _Columns.of(setup, names, {}), None if search == "auto" else search != "beam"
    tables = own.rows(1).best_subsets(int(max_size), int(top), exhaustive)
    return Subsets(own.fitted, tables, own.skipped, own.fitter.target)


def _one_set(setup: Setup, names: list[str], misused: dict[str, str]) -> Subsets:
    for name, reason in misused.items():
        raise OptionError(f"column {name!r} cannot be in the set: {reason}")
    if not 1 <= len(names) <= _core.MAX_COLUMNS:
        raise OptionError(
            f"columns= is one set to score, of 1 to {_core.MAX_COLUMNS} columns, not "
            f"{len(names):,}; to search among fewer columns, exclude= the others"
        )
    own = _Columns.of(setup, names, None)
    if not (found := own.rows(1).whole()):
        raise DataError(f"the table of {names} has too many cells; give fewer columns or bins")
    return Subsets(own.fitted, found, {}, own.fitter.target)


def interactions(
    data: Any,
    target: Source,
    columns: Names | None = None,
    exclude: Names | None = None,
    *,
    unit: Source | None = None,
    **options: Unpack[Keywords],
) -> Interactions:
    """Rank pairs of columns by what their joint table gains over their two effects added up.

    Args:
        data: A Polars, pandas, PyArrow or Dask frame, or a path or glob of files.
        target: A column name, or a Polars expression.
        columns: The columns to pair, as names or Polars selectors; by default all.
        exclude: Columns to leave out.
        unit: As in `screen`.
        **options: See docs/api.md.

    Returns:
        The ranking, and each pair's table.
    """
    setup = Setup.of(open_table(data), target, {"max_bins": PAIRED_BINS, **options})
    setup = setup.with_clusters(unit, exclude)
    check_width("interactions", names := setup.chosen(columns, exclude), MAX_PAIRED)
    own = _Columns.of(setup, names, setup.misused(columns), finely=True)
    found = own.rows(2).interactions()
    return Interactions(own.fitted, found, own.skipped, own.fitter.target)
