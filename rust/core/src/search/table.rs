//! What the dynamic program remembers, and its plain table for bins that do not depend on each
//! other.

use super::trend::{Means, Phase};
use crate::runtime::simd::vectorized;

/// The bins that start at one cell and hold 1, 2, ... cells.
#[derive(Default)]
pub(super) struct TableRow {
    /// Minus infinity for a bin that is not allowed.
    pub gains: Vec<f64>,
    /// The means of each bin, filled only if the table is [linked](Table::LINKED).
    pub means: Vec<Means>,
    /// The means of all earlier cells together, if there are any and the table is linked.
    pub before: Option<Means>,
}

/// The greatest gain of the cells from each start on, in each number of bins.
pub(super) trait Table {
    /// Whether the table is linked: whether the gains from a start on depend on the bin before it.
    const LINKED: bool;

    /// Fills in `start`, given all later starts. False if the table has grown too large.
    fn fill(&mut self, start: usize, row: &TableRow) -> bool;
    /// The greatest gain of all cells in `bins` bins, the first of them in `phase`.
    fn whole(&self, phase: Phase, bins: usize) -> f64;
    /// The greatest gain from `start` on, after a bin in `phase` with these means.
    fn after(&self, phase: Phase, means: Means, start: usize, bins: usize) -> f64;
}

/// The greater of two floats, in the one instruction that `f64::max` is not.
#[inline(always)]
pub(super) fn max(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// Numbers of bins that are tried side by side.
const LANES: usize = 24;

/// The table for bins that are each allowed or not by themselves.
pub(super) struct UnlinkedTable {
    gains: Vec<f64>,
    stride: usize,
}

impl UnlinkedTable {
    pub fn new(cells: usize, max_bins: usize) -> Self {
        let stride = max_bins.next_multiple_of(LANES) + 1;
        let mut gains = vec![f64::NEG_INFINITY; (cells + 1) * stride];
        gains[cells * stride] = 0.0;
        Self { gains, stride }
    }
}

impl Table for UnlinkedTable {
    const LINKED: bool = false;

    fn fill(&mut self, start: usize, row: &TableRow) -> bool {
        let (stride, first_bins) = (self.stride, &row.gains[..]);
        let (current, later) = self.gains[start * stride..].split_at_mut(stride);
        vectorized(
            #[inline(always)]
            move || {
                let groups = current[1..].as_chunks_mut::<LANES>().0.iter_mut();
                for (fewest, out) in (0..first_bins.len()).step_by(LANES).zip(groups) {
                    let mut best = [f64::NEG_INFINITY; LANES];
                    for (first, rest) in first_bins.iter().zip(later.chunks_exact(stride)) {
                        let rest = &rest[fewest..][..LANES];
                        best = std::array::from_fn(|i| max(first + rest[i], best[i]));
                    }
                    *out = best;
                }
            },
        );
        true
    }

    fn whole(&self, _: Phase, bins: usize) -> f64 {
        self.gains[bins]
    }

    fn after(&self, _: Phase, _: Means, start: usize, bins: usize) -> f64 {
        self.gains[start * self.stride + bins]
    }
}
