"""The pass that counts and sums all pairs of columns."""

from binsift import _core
from binsift.analyses.overview.columns import Overview, byte_matrix_of
from binsift.binning.byte_matrix import Coder
from binsift.errors import OptionError
from binsift.fold.rows import EncodedRows

# The pairs of this many columns take about 2 GB, and those of this many bins 1.6 GB.
MAX_PAIRED = 5000
_MAX_ITEMS = 20_000


def sum_pairs(overview: Overview, max_items: int = _MAX_ITEMS) -> _core.PairSums:
    """Count and sum all pairs of columns. Refuse more than `max_items` bins and numbers in all."""
    binned, numbers = overview.binned, overview.numbers
    if (n_items := sum(column.bins for column in binned) + len(numbers)) > max_items:
        raise OptionError(
            f"these columns have {n_items:,} levels, bins and numbers, and this view pairs at "
            f"most {max_items:,}; pick some with columns=, or lower max_levels="
        )
    coder = Coder(overview.fitter.feed.columns, [column.fitted for column in binned])

    def step(rows: EncodedRows) -> _core.PairSums:
        part = rows.part
        frequency = None if rows.frequency is None else rows.frequency.to_numpy()
        matrix = byte_matrix_of(binned, coder.codes(part), part.height, frequency)
        return _core.PairSums(matrix, [number.export(part) for number in numbers], part.threads)

    sums: _core.PairSums = overview.fitter.encoded.rows.reduce(step, overview.names)
    return sums
