"""The Rust core. Each class wraps the type of the same name in the crate `binsift-core`."""

from collections.abc import Sequence
from typing import Any, ClassVar, Final, Literal, Self, final

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift.binning.byte_matrix import ByteMatrix
from binsift.fold.driver import Lane
from binsift.input.dtypes import Domain
from binsift.input.options import Criterion, Options
from binsift.ndarrays import Floats, Indices

__all__ = [
    "DEBUG",
    "INFORMATIVE",
    "MAX_COLUMNS",
    "MAX_SEGMENTS",
    "MIN_BIN_ROWS",
    "Associations",
    "BinMapping",
    "BinnedSample",
    "ClusterKeys",
    "ClusterSums",
    "Clusters",
    "Column",
    "Comparison",
    "Correlations",
    "Digest",
    "DuplicateRows",
    "Fit",
    "Fold",
    "IntraclassCorrelation",
    "JointColumns",
    "JointTable",
    "JointTables",
    "Layout",
    "Lifts",
    "NumeralCounts",
    "OverallChange",
    "PairSums",
    "Plan",
    "Refusal",
    "Rows",
    "ScaledColumn",
    "Scan",
    "Segments",
    "Survey",
    "Tally",
    "Target",
    "Task",
    "Unassigned",
    "ValueCounts",
    "ValueSample",
    "__version__",
    "assign",
    "available_threads",
    "contingency",
    "correlations",
    "digest",
    "level_order",
    "main_edges",
    "sample_values",
    "tabulate",
]

__version__: str
DEBUG: bool
# A score below this is informative. About one unrelated column in a hundred has one.
INFORMATIVE: float
# The default least size of a bin.
MIN_BIN_ROWS: int
# The most columns in a joint table.
MAX_COLUMNS: int
MAX_SEGMENTS: int

# A level as the core meets it: text, or a physical value.
type _Level = str | float
type _Trend = Literal["increasing", "decreasing", "peak", "valley", "mixed"]

def available_threads() -> int: ...

# Columns and rows

@final
class Column:
    """A series of Booleans, plain numbers or strings, borrowed without a copy."""

    def __new__(cls, series: pl.Series) -> Self: ...

@final
class Rows:
    """What the columns of a batch share. `keep` says which rows take part."""

    def __new__(
        cls,
        len: int,
        *,
        target: Column | None = None,
        keep: Column | None = None,
        frequency: Column | None = None,
        weights: Column | None = None,
        correlated_weights: Column | None = None,
        strata: Column | None = None,
    ) -> Self: ...

@final
class Digest:
    """A checksum of a column's rows, which tells whether a later pass meets the same ones."""

    def merge(self, other: Digest) -> Digest: ...
    def matches(self, other: Digest) -> bool: ...

def digest(columns: Sequence[Column], shared: Sequence[Column], threads: int) -> list[Digest]:
    """Return the digest of each column, whose rows have their target and weights in `shared`."""

@final
class NumeralCounts:
    """How many values of a column of text spell a number, and how many are only digits."""

    def __new__(cls, column: Column) -> Self: ...
    numbers: Final[int]
    digits: Final[int]
    number_examples: Final[list[str]]
    other_examples: Final[list[str]]

# Targets

@final
class Task:
    """The kind of target, with its event or its center and scale."""

    ROWS_ONLY: ClassVar[Task]
    # A continuous target that is summed as it is.
    UNSCALED: ClassVar[Task]
    @staticmethod
    def classes(count: int, event: int) -> Task: ...
    @staticmethod
    def continuous(least: float, center: float, most: float) -> Task: ...
    def rescaled(self, survey: Survey) -> Task:
        """Return the task for a subset of the rows, whose target has this `survey`."""
    event: Final[int | None]
    center: Final[float]
    scale: Final[float]
    # The number of classes, or 1.
    components: Final[int]
    default_criterion: Final[Criterion]

@final
class Target:
    """A task, and how its rows are weighted, clustered, clipped and stratified."""

    def __new__(
        cls,
        task: Task,
        *,
        weighted: bool = False,
        design_effect: float | None = None,
        cluster_share: float | None = None,
        clip: Sequence[float] | None = None,
        strata: int = 0,
        find_dispersion: bool = False,
    ) -> Self: ...
    # The components times the strata.
    cells_per_bin: Final[int]

# The fold

@final
class Plan:
    """What a fold is to do with one column. A domain of None is text."""

    @staticmethod
    def search(domain: Domain) -> Plan: ...
    @staticmethod
    def survey(domain: Domain, max_distinct: int) -> Plan: ...
    @staticmethod
    def cuts(domain: Domain, cuts: Sequence[float]) -> Plan: ...
    @staticmethod
    def equal_width(domain: Domain, bins: int) -> Plan: ...
    @staticmethod
    def quantiles(domain: Domain, bins: int) -> Plan: ...
    @staticmethod
    def knots(domain: Domain, bins: int) -> Plan: ...
    @staticmethod
    def freedman_diaconis(domain: Domain, max_bins: int) -> Plan: ...
    @staticmethod
    def ordinal() -> Plan: ...
    @staticmethod
    def nominal(domain: Domain | None) -> Plan: ...
    @staticmethod
    def groups(domain: Domain | None, groups: Sequence[Sequence[_Level]]) -> Plan: ...
    # About how many bins the plan asks for; 0 if the data decide.
    fixed_bins: Final[int]

@final
class Scan:
    """What one pass learns from some rows. Merging or advancing uses it up."""

    def merge(self, other: Scan) -> Scan: ...

@final
class Fold:
    """Columns on their way to their bins."""

    def __new__(cls, lanes: Sequence[Lane]) -> Self: ...
    def pending(self) -> list[int]: ...
    def validating(self) -> list[Layout]:
        """Return the cells of the pending columns, if the next pass is over validation rows."""
    def scan(
        self,
        columns: Sequence[Column],
        rows: Rows,
        threads: int,
        groups: Sequence[tuple[int, int]] | None = None,
    ) -> Scan:
        """Scan the pending `columns`, each from the start to the end of any of `groups`."""
    def resume(self, scan: Scan, positions: Sequence[tuple[int, int]], threads: int) -> None:
        """Take first passes from another fold's `scan`: pairs of a position here and there."""
    def advance(self, scan: Scan, threads: int) -> None: ...
    def finish(self) -> list[Fit | Survey | Refusal]: ...

@final
class Layout:
    """Which values each bin holds. One of `cuts`, `ranges` and `groups` applies."""

    cuts: Final[list[float]]
    # The codes that were found among numbers. Each has a special bin.
    sentinels: Final[list[float]]
    # The first and last code of each bin of ordered levels.
    ranges: Final[list[tuple[int, int]]]
    # The levels of each bin. None stands for the `pooled` ones, which may be too many to list.
    groups: Final[list[list[Any]]]
    pooled: Final[list[_Level] | None]

@final
class Fit:
    """A column's bins and their statistics: the crate's `Bins`, which explains each.

    Lists have an item for each bin. `means`, `woe` and their shrunk forms have such a list for the
    event or the mean, or else for each class. An empty bin has NaN.
    """

    layout: Final[Layout]
    tally: Final[Tally]
    has_missing: Final[bool]
    missing_in: Final[int | None]
    missing_rows: Final[int]
    rows: Final[list[int]]
    shares: Final[list[float]]
    class_weights: Final[list[list[float]]]
    means: Final[list[list[float]]]
    woe: Final[list[list[float]]]
    shrunk_means: Final[list[list[float]]]
    shrunk_woe: Final[list[list[float]]]
    overall: Final[list[float]]
    deviations: Final[list[float]]
    iv: Final[list[float]]
    chance_iv: Final[float]
    score: Final[float]
    informative: Final[bool]
    delta_aic: Final[float]
    explained: Final[float]
    is_leak: Final[bool]
    dispersion: Final[float]
    absent: Final[list[_Level]]
    trend: Final[_Trend | None]
    remark: Final[Literal["all_missing", "constant", "identifier", "all_rare", "too_small"] | None]
    binding_constraints: Final[list[str]]
    origin: Final[Literal["fixed", "equal_frequency", "searched", "grouped"]]
    # If searched cuts were subdivided, the edges of the best bins among the finer ones.
    best_edges: Final[list[int] | None]
    # Within strata: each bin's adjusted mean or shares, and how the effect compares with the plain.
    adjusted: Final[list[list[float]]]
    reverses: Final[bool]
    varies: Final[bool]
    def reordered(self, order: Sequence[int]) -> Fit:
        """Return a copy with the statistics of the first bins in this `order`."""
    def as_proxy(self, score: float) -> Fit:
        """Return a copy that has this `score`, and is no leak."""

@final
class Survey:
    """The values that a column of numbers takes, bar any sentinel codes."""

    rows: Final[int]
    # The distinct values in order if they are few enough, and the rows of each.
    distinct: Final[list[float] | None]
    counts: Final[list[int]]
    range: Final[tuple[float, float] | None]
    center: Final[float]
    # The limits that tame a heavy tail.
    clip: Final[list[float] | None]
    sentinels: Final[list[float]]
    may_identify: Final[bool]

@final
class Refusal:
    """Why a column has no bins."""

    # The constraints that cannot all hold; None if the search would be too large.
    conflict: Final[list[str] | None]

# Applying bins

@final
class BinMapping:
    """Which bin a value falls in.

    With `cuts`, `listed` has special codes and their bins, numbered from 0. Without, it has levels.
    """

    def __new__(
        cls,
        domain: Domain | None,
        cuts: Sequence[float] | None,
        listed: Sequence[tuple[_Level, int]],
    ) -> Self: ...

@final
class Unassigned:
    """The numbers of a column's missing values and of its unlisted levels."""

    missing: Final[int]
    unlisted: Final[int]

def assign(
    jobs: Sequence[tuple[Column, BinMapping, NDArray[Any], NDArray[Any]]], threads: int
) -> list[Unassigned]:
    """For each job `(column, mapping, values, out)`, write to `out` the value of each row's bin.

    `values` end with one for missing rows and one for unlisted levels. All arrays are of one type.
    """

@final
class Tally:
    """The sums of a target in some cells. Only the core knows how they are laid out."""

    @staticmethod
    def of_strata(rows: Rows, target: Target) -> Tally:
        """Return the tally of a single cell, with the sums of each stratum."""
    def __len__(self) -> int: ...
    def merge(self, other: Tally) -> Tally: ...
    rows: Final[list[float]]
    # The first component's mean in each cell.
    means: Final[list[float]]
    def regrouped(self, numbers: Sequence[int | None], cells: int) -> Tally:
        """Add each cell to the new one of that number, or drop it for None."""
    def between(self, edges: Sequence[int]) -> Tally:
        """Merge the cells between successive `edges`. Those after the last stay as they are."""
    def in_stratum(self, stratum: int | None) -> Tally:
        """Return the sums in one stratum, or for None in all together."""
    def occupied_by_stratum(self) -> tuple[Tally, Indices, Indices]:
        """Return a cell for each pair of stratum and cell that has rows, and those two numbers."""
    def association_with_strata(self, groups: Sequence[int]) -> Fit:
        """Return how well these groups of the strata explain which cell a row is in."""
    def residuals(self, rows: Rows) -> Floats:
        """Return each row's scored target less the mean of its stratum."""
    def describe(self, target: Target, value_bins: int, ordered: bool, has_missing: bool) -> Fit:
        """Return the statistics of bins with these sums. The layout is left empty."""

def tabulate(
    columns: Sequence[tuple[Column, BinMapping, int]], rows: Rows, target: Target, threads: int
) -> list[Tally]:
    """Tally each `(column, mapping, bins)`: its bins, its missing rows, and its unlisted levels."""

def contingency(
    first: NDArray[np.uint32], second: NDArray[np.uint32], height: int, width: int, rows: Rows
) -> Floats:
    """Return the weight of the rows with each pair of codes. Codes beyond the table are dropped."""

# Comparing two sets of rows

@final
class BinnedSample:
    """One set of rows in a column's bins, which are the cells of `tally` merged between `edges`.

    `means`, the ends of their 95% intervals and `lifts` have a row for each bin, and a column for
    the event or the mean, or else for each class.
    """

    def __new__(
        cls,
        target: Target,
        tally: Tally,
        edges: Sequence[int],
        *,
        criterion: Criterion | None = None,
        ordered: bool = False,
        has_target: bool = True,
        cluster_size: float = 1.0,
        singletons: Tally | None = None,
    ) -> Self: ...
    rows: Final[Floats]
    shares: Final[Floats]
    means: Final[Floats]
    low: Final[Floats]
    high: Final[Floats]
    lifts: Final[Floats]
    score: Final[float]
    explained: Final[float]
    iv: Final[float]
    trend: Final[_Trend | None]
    def compare(self, test: BinnedSample, score: float, unpaid_search: float) -> Comparison: ...
    def overall_change(self, test: BinnedSample) -> list[OverallChange]: ...

@final
class Comparison:
    """What became of a column's bins on test rows."""

    psi: Final[float]
    psi_fine: Final[float]
    # On the train and on the test rows.
    auc: Final[list[float | None]]
    retained: Final[float | None]
    order_holds: Final[bool | None]
    verdict: Final[
        Literal["stable", "shifted", "weaker", "overfit", "changed", "inconclusive", "no_signal"]
    ]

@final
class OverallChange:
    """One rate or mean on both sides, and the 95% interval of their difference."""

    train: Final[float]
    test: Final[float]
    difference: Final[float]
    low: Final[float]
    high: Final[float]
    beyond_chance: Final[bool]

# Clusters of rows

@final
class ValueSample:
    """Some values of key columns, sampled by hash, each with all its rows and their tags."""

    def merge(self, other: ValueSample) -> ValueSample: ...
    distinct: Final[float]
    is_identifier: Final[bool]
    has_repeats: Final[bool]
    may_repeat: Final[bool]

def sample_values(
    keys: Sequence[Sequence[Column]],
    tags: Sequence[Column | None],
    skips_common: bool,
    rows: Rows,
    threads: int,
) -> list[ValueSample]:
    """Sample each of `keys`. With `skips_common`, one that plainly has few values is not read."""

@final
class IntraclassCorrelation:
    """How far the tags agree among the rows of a value."""

    value: Final[float]
    is_sure: Final[bool]
    # The rows of the value that a row has, and those of a value, on average.
    size: Final[float]
    mean_size: Final[float]

def correlations(
    samples: Sequence[ValueSample],
    tags_are_ordered: Sequence[bool],
    beyond_neighbours: Sequence[bool],
    threads: int,
) -> list[IntraclassCorrelation]:
    """Measure each sample. `beyond_neighbours` discounts a trend among the values."""

@final
class DuplicateRows:
    """A sample of the rows that are equal in all columns, and of those that differ in one."""

    def __new__(cls, columns: Sequence[Column], rows: Rows, threads: int) -> Self: ...
    def merge(self, other: DuplicateRows) -> DuplicateRows: ...
    are_copies: Final[bool]

@final
class ClusterKeys:
    """The columns that make clusters. A row whose first `naming` are all missing has none."""

    def __new__(cls, columns: Sequence[Column], naming: int) -> Self: ...

@final
class ClusterSums:
    """The sums of the target by cluster. Merging or finishing uses them up."""

    def __new__(
        cls, keys: ClusterKeys, rows: Rows, target: Target, inferred: bool, all_rows: int
    ) -> Self: ...
    def merge(self, other: ClusterSums) -> ClusterSums: ...
    def finish(self, min_correlation: float) -> Clusters: ...

@final
class Clusters:
    """The clusters of a table, and how far their targets move together."""

    count: Final[int]
    size: Final[float]
    intraclass_correlation: Final[float]
    design_effect: Final[float | None]
    def correlated_weights(self, keys: ClusterKeys, rows: Rows) -> Floats: ...

# The byte matrix

@final
class JointColumns:
    """Coded columns with their target, whose joint tables can be searched."""

    def __new__(
        cls,
        matrix: ByteMatrix,
        fits: Sequence[Fit],
        rows: Rows,
        target: Target,
        options: Options,
        threads: int,
    ) -> Self: ...
    def best_subsets(self, max_size: int, top: int, exhaustive: bool | None) -> JointTables: ...
    def whole(self) -> JointTables:
        """Return the table of all the columns, or none if it is too large."""
    def interactions(self) -> JointTables: ...

@final
class JointTables:
    """Joint tables, best first. Each array has an item for each, but for `columns`."""

    def __len__(self) -> int: ...
    def find(self, columns: Sequence[int]) -> JointTable | None: ...
    # The columns of all tables, end to end.
    columns: Final[NDArray[np.int64]]
    size: Final[NDArray[np.int64]]
    n_cells: Final[NDArray[np.int64]]
    score: Final[Floats]
    delta_aic: Final[Floats]
    explained: Final[Floats]
    # For the best subsets: the search for the largest, and the size up to which all were tried.
    search: Final[Literal["exhaustive", "beam"] | None]
    exhaustive_to: Final[int | None]

@final
class JointTable:
    """The non-empty cells of some columns' joint table."""

    # For each column, the edges of its bins among those that it started from.
    edges: Final[list[list[int]]]
    # A row for each cell, with its bin of each column.
    bins: Final[NDArray[np.uint8]]
    tally: Final[Tally]
    # For an interaction, a row for each cell: its mean or shares if the effects added up.
    expected: Final[Floats]
    score: Final[float]
    delta_aic: Final[float]
    explained: Final[float]

@final
class Segments:
    """The best of several starts of k-modes."""

    def __new__(cls, matrix: ByteMatrix, k: int, starts: int, seed: int, threads: int) -> Self: ...
    # A row for each segment: its mode of each column, and its rows in each bin of each column.
    modes: Final[NDArray[np.uint8]]
    counts: Final[Floats]
    cost: Final[float]
    silhouettes: Final[list[float]]
    agreements: Final[list[float]]
    def nearest(self, matrix: ByteMatrix, threads: int) -> NDArray[np.uint8]: ...

# Views of a whole table

@final
class ValueCounts:
    """The distinct values of a column, with the rows of each. Merging uses them up.

    The counts of one batch are exact, and merged ones up to `max_exact` distinct values.
    """

    def __new__(cls, column: Column, rows: Rows, max_exact: int, threads: int) -> Self: ...
    def merge(self, other: ValueCounts) -> ValueCounts: ...
    # The rows that have a value.
    rows: Final[int]
    distinct: Final[int]
    is_exact: Final[bool]
    # Whether the values are whole numbers, to judge by about a thousand of them.
    look_whole: Final[bool]
    def commonest(self, count: int) -> list[tuple[_Level, int]]:
        """Return up to `count` values, each with its rows. In a tie, the least comes first."""
    def quartiles(self, *, are_ticks: bool) -> list[float]:
        """Return the ends and the interpolated quartiles. Ticks of time are rounded down."""
    def quantiles(self, shares: Sequence[float]) -> list[float]:
        """Return the least number with each of these shares of the rows at or below it."""
    def histogram(self, edges: Sequence[float]) -> NDArray[np.int64]:
        """Return the rows in each bar. It holds its right edge, and the first its left edge too."""

@final
class ScaledColumn:
    """Numbers that are summed in the center and scale of `task`. An infinity is a gap."""

    def __new__(cls, column: Column, task: Task, has_gaps: bool) -> Self: ...

@final
class PairSums:
    """The counts and sums of all pairs of coded columns and numbers. Merging uses them up.

    An item is one bin of a coded column, numbered column by column. The numbers follow on.
    """

    def __new__(cls, matrix: ByteMatrix, numbers: Sequence[ScaledColumn], threads: int) -> Self: ...
    def merge(self, other: PairSums) -> PairSums: ...
    def associations(self, is_number: Sequence[bool]) -> Associations:
        """Measure all pairs. `is_number` says how numbers and coded columns are to alternate."""
    def lifts(
        self, min_lift: float, min_count: float, max_p: float, *, corrected: bool, threads: int
    ) -> Lifts:
        """List the pairs of bins that reach the limits. `corrected` multiplies p by `n_tests`."""
    def correlations(
        self, pools: Sequence[int | None], max_bins: int, min_share: float
    ) -> Correlations:
        """Correlate the numbers and the bins of values.

        `pools` has each coded column's bin of pooled levels. A column with one takes part only with
        its `max_bins` commonest levels, if they have `min_share` of the rows.
        """

@final
class Associations:
    """Symmetric matrices over the columns."""

    # Pearson's r, Cramér's V or the correlation ratio; NaN for a pair that has none.
    values: Final[Floats]
    # The rows in which both columns have a value.
    rows: Final[Floats]
    # The root of the mean squared value if the columns were independent.
    chance: Final[Floats]

@final
class Lifts:
    """Pairs of items, the greatest lift first. Each array has an entry for each pair."""

    first: Final[Indices]
    second: Final[Indices]
    count: Final[NDArray[np.int64]]
    lift: Final[Floats]
    p_value: Final[Floats]
    # The number of pairs that could have been listed.
    n_tests: Final[int]

@final
class Correlations:
    """The items that vary, and their correlations. A missing value counts as the mean."""

    items: Final[Indices]
    matrix: Final[Floats]

# Functions of plain arrays

def level_order(codes: Indices, traits: Floats, levels: int, prior_rows: float) -> Indices:
    """Return the levels in order along the main axis of their means in the columns of `traits`.

    A mean is shrunk as if its level had `prior_rows` more, at the overall mean. The axis points the
    way of its greatest loading, and levels that tie go by their number.
    """

def main_edges(weights: Sequence[float] | Floats, means: Sequence[float] | Floats) -> list[int]:
    """Return the edges of the two or three runs of bins that explain the most of their `means`."""
