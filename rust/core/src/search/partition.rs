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

/// The greatest `a[i] + b[i]`.
#[inline(always)]
fn max_sum(a: &[f64], b: &[f64]) -> f64 {
    const LANES: usize = 16;
    let max = |a: f64, b: f64| if a > b { a } else { b };
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut best = [f64::NEG_INFINITY; LANES];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        best = std::array::from_fn(|i| max(a[i] + b[i], best[i]));
    }
    a_rest.iter().zip(b_rest).map(|(a, b)| a + b).chain(best).fold(f64::NEG_INFINITY, max)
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
    // `sums[s * len + last]` is sum `s` of the cells from `start` to `last`.
    let mut sums = vec![0.0; cells.width() * len];
    let mut row = vec![0.0; len];
    let gains_from = |start: usize, sums: &[f64], row: &mut [f64]| {
        objective.gains(start, Sums { values: &sums[start..], stride: len }, row);
        let too_small = sums[start..len].partition_point(|&rows| rows < min_rows);
        row[..too_small].fill(f64::NEG_INFINITY);
    };

    // `best[bins][start]` is the greatest gain of the cells from `start` on in so many bins.
    let mut best = vec![vec![f64::NEG_INFINITY; len + 1]; max_bins + 1];
    best[0][len] = 0.0;
    for start in (0..len).rev() {
        if start % 16 == 0 {
            workers.check()?;
        }
        let row = &mut row[start..];
        vectorized(
            #[inline(always)]
            || {
                for (sums, own) in sums.chunks_exact_mut(len).zip(cells.cell(start)) {
                    sums[start..].iter_mut().for_each(|sum| *sum += own);
                }
            },
        );
        gains_from(start, &sums, row);
        vectorized(
            #[inline(always)]
            || {
                for bins in 1..=max_bins.min(len - start) {
                    best[bins][start] = max_sum(row, &best[bins - 1][start + 1..]);
                }
            },
        );
    }

    let score = |penalty: f64, gain: f64| {
        if gain.is_finite() { penalty - objective.evidence(gain) } else { f64::INFINITY }
    };
    let scores: Vec<f64> =
        (1..=max_bins).map(|bins| score(objective.penalty(bins), best[bins][0])).collect();
    let least = scores.iter().copied().fold(f64::INFINITY, f64::min);
    let tied = least + TIE * least.abs().max(1.0);
    let bins = 1 + scores.iter().position(|&score| score <= tied).unwrap_or(0);

    let (mut edges, mut gained, penalty) = (vec![0], 0.0, objective.penalty(bins));
    for left in (1..bins).rev() {
        let start = edges[edges.len() - 1];
        let mut running = vec![0.0; cells.width()];
        for last in start..len {
            add(&mut running, cells.cell(last));
            running.iter().enumerate().for_each(|(index, &sum)| sums[index * len + last] = sum);
        }
        let (row, rest) = (&mut row[start..], &best[left][start + 1..]);
        gains_from(start, &sums, row);
        // The best step always qualifies, even if rounding has moved its score past the tie.
        let top = max_sum(row, rest);
        let qualifies = |gain: f64| gain == top || score(penalty, gained + gain) <= tied;
        let step = row.iter().zip(rest).position(|(own, rest)| qualifies(own + rest)).unwrap_or(0);
        gained += row[step];
        edges.push(start + step + 1);
    }
    edges.push(len);
    Ok(edges)
}
