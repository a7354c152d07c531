//! The one dynamic program: the exact best way to cut ordered cells into bins.

use super::cost::Sums;
use crate::count::{Tally, add};
use crate::simd::vectorized;
use crate::{Result, Workers};

/// Scores this close, relative to their size, tie.
const TIE: f64 = 1e-9;

/// A score to minimise: `penalty(bins) - evidence(total gain)`.
pub(crate) trait Objective {
    /// Writes the gain of the bins that start at cell `start` and hold 1, 2, ... cells.
    fn gains(&self, start: usize, sums: Sums, out: &mut [f64]);
    fn penalty(&self, bins: usize) -> f64;
    /// Must not decrease as the gain grows.
    fn evidence(&self, gain: f64) -> f64;
}

/// Numbers of bins that are tried side by side.
const LANES: usize = 24;

#[inline(always)]
fn max(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// `(start, bins)` holds the greatest gain of the cells from `start` on, in so many bins.
struct Best {
    gains: Vec<f64>,
    stride: usize,
}

impl Best {
    fn new(cells: usize, max_bins: usize) -> Self {
        let stride = max_bins.next_multiple_of(LANES) + 1;
        let mut gains = vec![f64::NEG_INFINITY; (cells + 1) * stride];
        gains[cells * stride] = 0.0;
        Self { gains, stride }
    }

    fn get(&self, start: usize, bins: usize) -> f64 {
        self.gains[start * self.stride + bins]
    }

    /// Fills in `start`, given the gain of each first bin, and all later starts.
    #[inline(always)]
    fn fill(&mut self, start: usize, first_bins: &[f64]) {
        let (own, later) = self.gains[start * self.stride..].split_at_mut(self.stride);
        let groups = own[1..].as_chunks_mut::<LANES>().0.iter_mut();
        for (fewest, out) in (0..first_bins.len()).step_by(LANES).zip(groups) {
            let mut best = [f64::NEG_INFINITY; LANES];
            for (first, rest) in first_bins.iter().zip(later.chunks_exact(self.stride)) {
                let rest = &rest[fewest..][..LANES];
                best = std::array::from_fn(|i| max(first + rest[i], best[i]));
            }
            *out = best;
        }
    }
}

/// The edges, from 0 to the number of cells, of the partition with the least score.
///
/// Every bin has `min_rows` or more, unless there is just one. Ties go to fewer bins, then to
/// lower cuts.
pub(crate) fn partition(
    cells: &Tally,
    objective: &impl Objective,
    max_bins: usize,
    min_rows: f64,
    workers: &Workers,
) -> Result<Vec<usize>> {
    let len = cells.len();
    let max_bins = max_bins.min(len).min((cells.sum(0..len)[0] / min_rows) as usize);
    if max_bins <= 1 {
        return Ok(vec![0, len]);
    }
    // `sums[s * stride + last]` is sum `s` of the cells from `start` to `last`. The padding lets
    // gains be computed in whole vectors.
    let stride = len + 8;
    let (mut sums, mut row) = (vec![0.0; cells.width() * stride], vec![0.0; stride]);
    let gains_from = |start: usize, sums: &[f64], row: &mut [f64]| {
        let padded = &mut row[..(len - start).next_multiple_of(8)];
        objective.gains(start, Sums { values: &sums[start..], stride }, padded);
        let too_small = sums[start..len].partition_point(|&rows| rows < min_rows);
        row[..too_small].fill(f64::NEG_INFINITY);
    };

    let mut best = Best::new(len, max_bins);
    for start in (0..len).rev() {
        if start % 16 == 0 {
            workers.check()?;
        }
        vectorized(
            #[inline(always)]
            || {
                for (sums, own) in sums.chunks_exact_mut(stride).zip(cells.cell(start)) {
                    sums[start..].iter_mut().for_each(|sum| *sum += own);
                }
            },
        );
        gains_from(start, &sums, &mut row);
        vectorized(
            #[inline(always)]
            || best.fill(start, &row[..len - start]),
        );
    }

    let score = |penalty: f64, gain: f64| {
        if gain.is_finite() { penalty - objective.evidence(gain) } else { f64::INFINITY }
    };
    let scores: Vec<f64> =
        (1..=max_bins).map(|bins| score(objective.penalty(bins), best.get(0, bins))).collect();
    let least = scores.iter().copied().fold(f64::INFINITY, f64::min);
    let tied = least + TIE * least.abs().max(1.0);
    let bins = 1 + scores.iter().position(|&score| score <= tied).unwrap_or(0);

    let (mut edges, mut gained, penalty) = (vec![0], 0.0, objective.penalty(bins));
    for left in (1..bins).rev() {
        let start = edges[edges.len() - 1];
        let mut running = vec![0.0; cells.width()];
        for last in start..len {
            add(&mut running, cells.cell(last));
            running.iter().enumerate().for_each(|(index, &sum)| sums[index * stride + last] = sum);
        }
        gains_from(start, &sums, &mut row);
        let totals = (0..len - start).map(|step| row[step] + best.get(start + step + 1, left));
        // The best step always qualifies, even if rounding has moved its score past the tie.
        let top = totals.clone().fold(f64::NEG_INFINITY, max);
        let qualifies = |gain: f64| gain == top || score(penalty, gained + gain) <= tied;
        let step = totals.clone().position(qualifies).unwrap_or(0);
        gained += row[step];
        edges.push(start + step + 1);
    }
    edges.push(len);
    Ok(edges)
}
