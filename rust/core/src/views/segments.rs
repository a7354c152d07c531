//! The best of several seeded starts of k-modes.
//!
//! Each start is chosen as in greedy k-means++, and descends on a sample of the distinct rows. The
//! best then goes on with all rows.

use super::CodedTable;
use super::distinct::{Distinct, mix};
use super::modes::{Descent, Nearest};
use crate::{Error, Result, Workers};
use serde::{Deserialize, Serialize};

/// The most segments. A row's nearest segments are bits of a word.
pub const MAX_SEGMENTS: usize = 64;
/// Starts run on at most this many distinct rows, and only the best goes on with all.
const START_ROWS: usize = 1 << 15;

/// Segments, the largest first.
#[derive(Serialize, Deserialize, Clone, Debug)]
pub struct Segments {
    /// A bin of each column, for each segment in turn.
    pub modes: Vec<u8>,
    /// For each segment, the rows of each item. A segment is empty if rows differ too little.
    pub counts: Vec<Vec<f64>>,
    /// How often a row differs from its segment's mode in a column.
    pub cost: f64,
    /// The mean silhouette in each segment.
    pub silhouettes: Vec<f64>,
    /// The adjusted Rand index between these segments and those of each other start.
    pub agreements: Vec<f64>,
}

/// Seeded numbers from 0 to 1.
struct Draws(u64);

impl Draws {
    /// A place among `weights`, with a chance in proportion to its weight.
    fn pick(&mut self, weights: &[f64]) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mut left =
            (mix(self.0) >> 11) as f64 / (1u64 << 53) as f64 * weights.iter().sum::<f64>();
        let passes = |weight: &f64| {
            left -= weight;
            left < 0.0
        };
        weights.iter().position(passes).unwrap_or(0)
    }
}

impl CodedTable<'_> {
    /// Finds `k` segments, as the best of this many `starts`.
    pub fn segments(
        &self,
        k: usize,
        starts: usize,
        seed: u64,
        workers: &Workers,
    ) -> Result<Segments> {
        self.check_modes(k)?;
        let distinct = Distinct::of(self, START_ROWS, mix(seed), workers)?;
        let sample = &distinct.coded(self);
        if sample.len == 0 || starts == 0 {
            return Err(Error::Mismatch("segments need a row and a start"));
        }
        let all = if distinct.is_whole { sample } else { self };
        let descended = |coded, modes| {
            let mut descent = Descent::new(coded, modes);
            descent.run(workers).map(|()| descent)
        };
        let commonest = descended(sample, vec![0; self.columns.len()])?.modes;
        let mut descents =
            workers.map((0..starts as u64).collect(), 8 * starts * sample.effort(), |start| {
                let modes = sample.spread(k, &commonest, Draws(mix(mix(seed) ^ start)), workers)?;
                Ok(descended(sample, modes)?.modes)
            })?;
        let costs = all.costs(&descents, workers)?;
        let best = (0..starts).min_by(|&a, &b| costs[a].total_cmp(&costs[b])).expect("a start ran");

        // Ties go to the first segment, so sorting by size moves rows, which may change the order.
        let mut descent =
            Descent::new(all, sample.by_size(&descended(sample, descents.remove(best))?));
        descent.run(workers)?;
        for _ in 0..k {
            let sorted = all.by_size(&descent);
            if sorted != descent.modes {
                descent.modes = sorted;
                descent.run(workers)?;
            }
        }
        let counts: Vec<Vec<f64>> =
            (0..k).map(|segment| descent.counts(segment).collect()).collect();
        let modes = descent.modes;
        Ok(Segments {
            cost: all.costs(std::slice::from_ref(&modes), workers)?[0],
            silhouettes: all.silhouettes(&modes, &counts, workers)?,
            agreements: workers.map(descents, starts * sample.effort(), |other| {
                sample.agreement(&modes, &other, workers)
            })?,
            modes,
            counts,
        })
    }

    /// The segment of each row.
    pub fn nearest(&self, modes: &[u8], workers: &Workers) -> Result<Vec<u8>> {
        self.check_modes(modes.len().div_ceil(self.columns.len().max(1)))?;
        let mut segments = Vec::with_capacity(self.len);
        workers.blocks(0..self.len, |range| {
            let nearest = Nearest::of(self, modes, range.clone());
            segments.extend((0..range.len()).map(|row| nearest.segment(row) as u8));
        })?;
        Ok(segments)
    }

    fn check_modes(&self, k: usize) -> Result<()> {
        let fits =
            (1..=MAX_SEGMENTS).contains(&k) && (1..=u16::MAX.into()).contains(&self.columns.len());
        fits.then_some(()).ok_or(Error::Mismatch("the segments or columns are too few or too many"))
    }

    /// The modes of `descent`, the largest segment first.
    fn by_size(&self, descent: &Descent) -> Vec<u8> {
        let mut modes: Vec<_> = descent.modes.chunks(self.columns.len()).enumerate().collect();
        modes.sort_by(|a, b| descent.size(b.0).total_cmp(&descent.size(a.0)));
        modes.into_iter().flat_map(|(_, modes)| modes).copied().collect()
    }

    /// The modes to start from: `k` rows, each the best of a few that are drawn by their squared
    /// distance from those before. Where a row has no value, it takes the `commonest`.
    fn spread(
        &self,
        k: usize,
        commonest: &[u8],
        mut draws: Draws,
        workers: &Workers,
    ) -> Result<Vec<u8>> {
        let mut lacking = vec![0u16; self.len];
        for column in &self.columns {
            let rows = lacking.iter_mut().zip(column.codes);
            rows.for_each(|(lacking, &code)| {
                *lacking += u16::from(usize::from(code) >= column.value_bins)
            });
        }
        let distance = |matches: u16, row: usize| {
            f64::from(self.columns.len() as u16 - lacking[row] - matches)
        };
        let mut weights: Vec<f64> =
            (0..self.len).map(|row| self.times(row) * distance(0, row).powi(2)).collect();
        let mut modes = Vec::new();
        for segment in 0..k {
            let mut best: Option<(f64, Vec<u8>, Vec<f64>)> = None;
            for _ in 0..if segment == 0 { 1 } else { 2 + k.ilog2() } {
                let row = draws.pick(&weights);
                let filled = self.columns.iter().zip(commonest).map(|(column, &commonest)| {
                    if usize::from(column.codes[row]) < column.value_bins {
                        column.codes[row]
                    } else {
                        commonest
                    }
                });
                let (trial, mut left): (Vec<u8>, _) = (filled.collect(), weights.clone());
                workers.blocks(0..self.len, |range| {
                    for (matches, row) in
                        Nearest::of(self, &trial, range.clone()).matches.into_iter().zip(range)
                    {
                        left[row] = left[row].min(self.times(row) * distance(matches, row).powi(2));
                    }
                })?;
                let sum = left.iter().sum();
                if best.as_ref().is_none_or(|best| sum < best.0) {
                    best = Some((sum, trial, left));
                }
            }
            let (_, chosen, left) = best.expect("a row was tried");
            modes.extend(chosen);
            weights = left;
        }
        Ok(modes)
    }
}
