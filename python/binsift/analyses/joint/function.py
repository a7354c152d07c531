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
from binsift.input.docstrings import documented
from binsift.input.forms import check_choice, check_integer, check_width
from binsift.input.options import Keywords, Names, Options, Source, Subdivision

# A table is kept for each pair, and for each set that is reported.
MAX_PAIRED = 2000
MAX_TOP = 100_000
# The most sets that search="exhaustive" may try.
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
class _StartingBins:
    """The columns that take part, with the bins that a joint table starts from and may merge."""

    fitter: Fitter
    options: Options
    fitted: list[FittedColumn]
    skipped: dict[str, str]

    @classmethod
    def fit(
        cls, setup: Setup, names: list[str], skipped: dict[str, str] | None, *, finely: bool = False
    ) -> _StartingBins:
        """Fit the columns `names`, and add to `skipped` those that cannot take part.

        If `skipped` is None, every column must take part. `finely` gives strong columns more bins.
        """
        reason = "to joint tables, whose bins are chosen together"
        setup.options.refuse_marginal(reason, "min_bins", "max_bin_size", "min_events")
        # What some columns leave may move with the clusters, even if the target does not.
        cautious = replace(setup.options, min_intraclass_correlation=1)
        fitter = Fitter.of(setup.feed(names), cautious, names)
        n_rows = fitter.target.n_effective
        bins = 8 if n_rows >= _MANY_ROWS else 4
        bins_if_strong = max(bins, min(_FINE_BINS, n_rows // _FINE_ROWS)) if finely else bins
        subdivision = Subdivision(bins, bins_if_strong)
        max_bins = setup.options.max_bins or _UNLIMITED_BINS
        options = replace(setup.options, subdivision=subdivision, max_bins=max_bins)
        outcomes = fitter.fit(names, options)
        if skipped is None:
            return cls(fitter, options, list(map(required, outcomes)), {})
        fitted, reasons = split_outcomes(outcomes)
        unsplit = {c.name: c.note or "it has a single bin" for c in fitted if c.n_occupied < 2}
        fitted = [column for column in fitted if column.name not in unsplit]
        return cls(fitter, options, fitted, skipped | reasons | unsplit)

    def load(self, min_columns: int) -> _core.JointColumns:
        """Bring the coded rows into memory, or refuse fewer columns than `min_columns`."""
        if len(self.fitted) < min_columns:
            needed = "a column" if min_columns == 1 else "two columns"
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


@documented(Keywords)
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

    A byte for each value is held in memory, so a column may have at most 256 bins. The options
    that go by one column's rates alone are refused: `monotonic`, `min_rate_gap`, `max_pvalue`,
    `criterion="iv"`, `preset`, `search_cost="auto"`, `min_bins`, `max_bin_size` and `min_events`.

    Args:
        {data target}
        max_size: The most columns in a set, up to 16.
        columns: One set to score, in place of a search, as names or Polars selectors. None
            searches. To search among fewer columns, use `exclude`.
        {exclude unit}
        search: "exhaustive" tries all sets, "beam" extends the best smaller ones, and "auto" tries
            all sets while that is cheap.
        top: How many sets of each size to report.
        {**options}

    Returns:
        A `Subsets`, with the `ranking`, the `best` set of each size, and each set's `JointTable`.

    Raises:
        ColumnNotFoundError: A name is not a column.
        DataError: The target is constant, or too few columns have more than one bin.
        OptionError: An option is not allowed, or a column has over 256 bins.

    Example:
        >>> import binsift as bs
        >>> loans = bs.datasets.loans(4000)["defaulted", "age", "secured", "channel"]
        >>> result = bs.best_subsets(loans, "defaulted", max_size=2)
        >>> result.best["features"].to_list()
        [['age'], ['secured', 'channel']]
    """
    check_integer("max_size", max_size, 1, _core.MAX_COLUMNS)
    check_integer("top", top, 1, MAX_TOP)
    check_choice("search", search, ("auto", *get_args(Search.__value__)))
    setup = Setup.of(open_table(data), target, options).with_clusters(unit, exclude)
    names = setup.columns_to_fit(columns, exclude)
    if columns is not None:
        return _one_set(setup, names, setup.role_conflicts(columns))
    return subsets_among(setup, names, max_size, top, search)


def subsets_among(
    setup: Setup, names: list[str], max_size: int, top: int, search: Search | Literal["auto"]
) -> Subsets:
    """Search the columns `names` for the `top` sets of each size, as `best_subsets` does."""
    n_sets = sum(math.comb(len(names), size + 1) for size in range(max_size))
    if search == "exhaustive" and n_sets > MAX_EXHAUSTIVE:
        raise OptionError(
            f"search='exhaustive' would try more than {MAX_EXHAUSTIVE:,} sets; lower max_size, "
            "exclude columns, or leave search= at 'auto'"
        )
    start = _StartingBins.fit(setup, names, {})
    exhaustive = None if search == "auto" else search == "exhaustive"
    tables = start.load(1).best_subsets(int(max_size), int(top), exhaustive)
    return Subsets(start.fitted, tables, start.skipped, start.fitter.target)


def _one_set(setup: Setup, names: list[str], role_conflicts: dict[str, str]) -> Subsets:
    """Score the one set that `columns=` names. None of its columns may have another role."""
    for name, reason in role_conflicts.items():
        raise OptionError(f"column {name!r} cannot be in the set: {reason}")
    if not 1 <= len(names) <= _core.MAX_COLUMNS:
        raise OptionError(
            f"columns= is one set to score, of 1 to {_core.MAX_COLUMNS} columns, not "
            f"{len(names):,}; to search among fewer columns, exclude= the others"
        )
    start = _StartingBins.fit(setup, names, None)
    if not (tables := start.load(1).whole()):
        raise DataError(f"the table of {names} has too many cells; give fewer columns or bins")
    return Subsets(start.fitted, tables, {}, start.fitter.target)


@documented(Keywords, max_bins=PAIRED_BINS)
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

    A byte for each value is held in memory, so a column may have at most 256 bins. The options
    that go by one column's rates alone are refused: `monotonic`, `min_rate_gap`, `max_pvalue`,
    `criterion="iv"`, `preset`, `search_cost="auto"`, `min_bins`, `max_bin_size` and `min_events`.

    Args:
        {data target columns exclude unit}
        {**options}

    Returns:
        An `Interactions`, with the `ranking` of all pairs, and each pair's `JointTable`.

    Raises:
        ColumnNotFoundError: A name is not a column.
        DataError: The target is constant, or too few columns have more than one bin.
        OptionError: An option is not allowed, or there are over 2,000 columns or 256 bins.

    Example:
        >>> import binsift as bs
        >>> loans = bs.datasets.loans(4000)
        >>> result = bs.interactions(loans, "defaulted", ["age", "secured", "channel"])
        >>> result.ranking["first", "second", "informative"].row(0)
        ('secured', 'channel', True)
    """
    setup = Setup.of(open_table(data), target, {"max_bins": PAIRED_BINS, **options})
    setup = setup.with_clusters(unit, exclude)
    check_width("interactions", names := setup.columns_to_fit(columns, exclude), MAX_PAIRED)
    start = _StartingBins.fit(setup, names, setup.role_conflicts(columns), finely=True)
    tables = start.load(2).interactions()
    return Interactions(start.fitted, tables, start.skipped, start.fitter.target)
