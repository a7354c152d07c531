//! How well modes fit, how far their segments lie apart, and how far two sets of modes agree.

use std::ops::Range;

use super::modes::Nearest;
use super::{CodedTable, LANES, Lanes};
use crate::count::add;
use crate::input::BLOCK;
use crate::runtime::simd::vectorized;
use crate::{Result, Workers};

impl CodedTable<'_> {
    /// For each of several sets of `modes`, how often a row differs from its nearest modes in a
    /// column.
    pub(super) fn costs(&self, modes: &[Vec<u8>], workers: &Workers) -> Result<Vec<f64>> {
        self.summed(modes.len(), workers, |range, costs| {
            for (modes, cost) in modes.iter().zip(costs) {
                let matches = Nearest::of(self, modes, range.clone()).matches;
                let misses = matches[..range.len()]
                    .iter()
                    .map(|&count| self.columns.len() as u32 - u32::from(count));
                *cost += match self.frequency {
                    None => f64::from(misses.sum::<u32>()),
                    Some(times) => misses
                        .zip(&times[range.clone()])
                        .map(|(count, times)| f64::from(count) * times)
                        .sum(),
                };
            }
        })
    }

    /// The mean silhouette in each segment, given the `counts` of its items.
    ///
    /// Distance is the number of columns that differ, so a row's mean distance to a segment follows
    /// from those counts, and no two rows need be compared.
    pub(super) fn silhouettes(
        &self,
        modes: &[u8],
        counts: &[Vec<f64>],
        workers: &Workers,
    ) -> Result<Vec<f64>> {
        let (k, width) = (counts.len(), self.columns.len() as f64);
        let sizes: Vec<f64> =
            counts.iter().map(|items| items[..self.columns[0].bins].iter().sum()).collect();
        // For each item, its share of each segment; and last 1, to count a row's matches with
        // itself.
        let mut shares = vec![vec![Lanes::default(); self.items()]; (k + 1).div_ceil(LANES)];
        for item in (0..self.columns.len()).flat_map(|column| self.value_items(column)) {
            for lane in 0..=k {
                let share =
                    counts.get(lane).map_or(1.0, |items| items[item] / sizes[lane].max(1.0));
                shares[lane / LANES][item].0[lane % LANES] = share;
            }
        }
        let sums = self.summed(k, workers, |range, sums| {
            let mut matches = vec![[Lanes::default(); BLOCK]; shares.len()];
            vectorized(
                #[inline(always)]
                || {
                    for (matches, shares) in matches.iter_mut().zip(&shares) {
                        for (column, &start) in self.columns.iter().zip(&self.starts) {
                            for (sums, &code) in
                                matches.iter_mut().zip(&column.codes[range.clone()])
                            {
                                sums.add(&shares[start + usize::from(code)], 1.0);
                            }
                        }
                    }
                },
            );
            let nearest = Nearest::of(self, modes, range.clone());
            for (row, place) in range.enumerate() {
                let distance = |lane: usize| width - matches[lane / LANES][row].0[lane % LANES];
                let segment = nearest.segment(row);
                let within =
                    (sizes[segment] * distance(segment) - distance(k)) / (sizes[segment] - 1.0);
                let others =
                    (0..k).map(|other| if other == segment { width } else { distance(other) });
                let between = others.fold(width, f64::min);
                if sizes[segment] > 1.0 && within.max(between) > 0.0 {
                    sums[segment] += self.times(place) * (between - within) / within.max(between);
                }
            }
        })?;
        Ok(sums.iter().zip(sizes).map(|(sum, size)| sum / size).collect())
    }

    /// The adjusted Rand index between the segments of two sets of modes.
    pub(super) fn agreement(&self, first: &[u8], second: &[u8], workers: &Workers) -> Result<f64> {
        let k = first.len() / self.columns.len();
        let table = self.summed(k * k, workers, |range, table| {
            let [first, second] =
                [first, second].map(|modes| Nearest::of(self, modes, range.clone()));
            for row in 0..range.len() {
                table[first.segment(row) * k + second.segment(row)] +=
                    self.times(range.start + row);
            }
        })?;
        let pairs = |rows: f64| rows * (rows - 1.0) / 2.0;
        let margin = |outer: usize, inner: usize| -> f64 {
            (0..k).map(|a| pairs((0..k).map(|b| table[a * outer + b * inner]).sum())).sum()
        };
        let (both, first, second) =
            (table.iter().copied().map(pairs).sum::<f64>(), margin(k, 1), margin(1, k));
        let (chance, most) = (first * second / pairs(table.iter().sum()), (first + second) / 2.0);
        Ok(if both == most { 1.0 } else { (both - chance) / (most - chance) })
    }

    /// Returns `len` sums, to which `visit` adds each block of rows.
    fn summed(
        &self,
        len: usize,
        workers: &Workers,
        visit: impl Fn(Range<usize>, &mut [f64]) + Sync,
    ) -> Result<Vec<f64>> {
        let parts = workers.map(workers.split(0..self.len, self.len), self.effort(), |rows| {
            let mut sums = vec![0.0; len];
            workers.blocks(rows, |range| visit(range, &mut sums)).map(|()| sums)
        })?;
        let mut sums = vec![0.0; len];
        parts.iter().for_each(|part| add(&mut sums, part));
        Ok(sums)
    }
}
