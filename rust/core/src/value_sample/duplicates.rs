//! Whether rows repeat because they are copies, or because their columns have few values.
//!
//! Rows that are equal by chance come with rows that differ in just one column, in a proportion
//! that follows from that column's values. Copies come without those.

use serde::{Deserialize, Serialize};

use super::{MOST_ROWS, ValueSample};
use crate::input::{BLOCK, Gaps, Hasher, NO_VALUE, mixed};
use crate::{Column, Result, Rows, Workers};

/// Repeated rows matter only if they would raise the variance of a mean by this share.
const LEAST_EXCESS: f64 = 0.2;
/// Repeated rows matter only if this many distinct rows repeat.
const FEWEST_REPEATED: usize = 25;
/// Repeated rows matter only if this share of all distinct rows repeats.
const LEAST_REPEATED: f64 = 0.02;
/// There must be this many times more distinct rows than copies of one. Few distinct rows, each of
/// them common, are rather a few columns that go together.
const DISTINCT_PER_COPY: f64 = 5.0;
/// Equal rows are copies if they are this many times more common than chance gives.
const BEYOND_CHANCE: f64 = 3.0;
/// In a table of at least this many columns, copies may have been edited in one of them.
const MANY_COLUMNS: usize = 8;
/// If all other columns reach this factor, half of [`BEYOND_CHANCE`] will do for an edited one.
const FAR_BEYOND_CHANCE: f64 = 10.0;
/// Where rows are alike in all else, a column of many values may agree this many times more often
/// than it does overall.
const ALIKE: f64 = 7.0;
/// [`ALIKE`] raises the odds of agreeing to at most these.
const ALIKE_ODDS: f64 = 0.1;

fn pairs(rows: usize) -> f64 {
    (rows * rows.saturating_sub(1) / 2) as f64
}

impl ValueSample {
    /// Whether enough of the values repeat, a few times each, for that to matter.
    pub fn has_repeats(&self) -> bool {
        let sizes = || self.counts.values().map(|&rows| rows as usize);
        let repeated = || sizes().filter(|rows| (2..=MOST_ROWS as usize).contains(rows));
        let count = repeated().count();
        let copies = sizes().sum::<usize>() as f64 / self.counts.len() as f64;
        count >= FEWEST_REPEATED
            && self.distinct() >= DISTINCT_PER_COPY * copies
            && count as f64 >= LEAST_REPEATED * self.counts.len() as f64
            && 2.0 * repeated().map(pairs).sum::<f64>()
                >= LEAST_EXCESS * sizes().sum::<usize>() as f64
    }

    /// Whether rows that include this column could have [`Self::has_repeats`].
    pub fn may_repeat(&self) -> bool {
        let rows = self.counts.values().sum::<u64>();
        // A sample of few values may miss the common ones, and tells nothing of the missing rows.
        let is_whole = rows as f64 >= 0.9 * self.rate() * self.scanned as f64;
        let repeated = rows as f64 - self.counts.len() as f64;
        !is_whole || repeated >= 0.5 * LEAST_REPEATED * self.counts.len() as f64
    }
}

/// For each column, a sample of the values of all other columns together, tagged with that column.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DuplicateRows(Vec<ValueSample>);

impl DuplicateRows {
    /// Scans the rows of `columns`.
    pub fn of(columns: &[&Column], rows: &Rows, workers: &Workers) -> Result<Self> {
        let effort = rows.len * columns.len();
        let parts = workers.map(workers.split(0..rows.len, rows.len), effort, |range| {
            let mut samples = vec![ValueSample::for_rows(range.len()); columns.len()];
            let (mut hasher, mut dropped) = (Hasher::new(), Gaps::new());
            let mut hashes = vec![[NO_VALUE; BLOCK]; columns.len()];
            workers.blocks(range, |range| {
                // It does not start from nothing, so that rows without other values count too.
                let mut whole = [NO_VALUE + 1; BLOCK];
                for (place, (column, column_hashes)) in columns.iter().zip(&mut hashes).enumerate()
                {
                    column_hashes.fill(NO_VALUE);
                    hasher.add(column, place, range.clone(), column_hashes);
                    whole
                        .iter_mut()
                        .zip(column_hashes)
                        .for_each(|(all, hash)| *all = all.wrapping_add(*hash));
                }
                dropped.load(&Column::default(), rows, range.clone());
                for (sample, column_hashes) in samples.iter_mut().zip(&hashes) {
                    let mut others = mixed(std::array::from_fn(|row| {
                        whole[row].wrapping_sub(column_hashes[row])
                    }));
                    dropped.fill(&mut others, NO_VALUE);
                    others[range.len()..].fill(NO_VALUE);
                    sample.add(&others, |_| 1, |row| Some((0, (column_hashes[row] >> 11) as f64)));
                }
            })?;
            Ok(Self(samples))
        })?;
        Ok(parts.into_iter().reduce(Self::merge).unwrap_or(Self(Vec::new())))
    }

    /// Combines the samples of two sets of rows.
    pub fn merge(mut self, other: Self) -> Self {
        self.0
            .iter_mut()
            .zip(other.0)
            .for_each(|(sample, other_sample)| sample.merge(other_sample));
        self
    }

    /// Whether equal rows are far more common than the rows that nearly equal them account for.
    /// The last column is the target.
    pub fn are_copies(&self) -> bool {
        let excess_factor = |sample: &ValueSample| {
            let mut entries = sample.uncommon();
            entries.sort_unstable_by(|a, b| a.hash.cmp(&b.hash).then(a.tag.total_cmp(&b.tag)));
            // Where the other columns have too few values, the sample cannot tell.
            if 2 * (entries.len() as u64) < sample.counts.values().sum() || entries.is_empty() {
                return None;
            }
            let mut tags = Vec::from_iter(entries.iter().map(|entry| entry.tag));
            tags.sort_unstable_by(f64::total_cmp);
            let alike: f64 = tags.chunk_by(|a, b| a == b).map(|equals| pairs(equals.len())).sum();
            let sum = |is_same: fn(&_, &_) -> bool| -> f64 {
                entries.chunk_by(is_same).map(|equals: &[super::Entry]| pairs(equals.len())).sum()
            };
            let equal = sum(|a, b| a.hash == b.hash && a.tag == b.tag);
            let near = sum(|a, b| a.hash == b.hash) - equal;
            // The odds that two rows which are no copies agree in this column.
            let odds = (alike - equal) / (pairs(tags.len()) - alike).max(1.0);
            Some(equal / (near * odds.max(ALIKE_ODDS.min(ALIKE * odds))).max(f64::MIN_POSITIVE))
        };
        let mut factors = Vec::from_iter(self.0.iter().filter_map(excess_factor));
        factors.sort_unstable_by(f64::total_cmp);
        // Beside a single other column, a target that agrees is merely one that it explains.
        let [least, next, ..] = factors[..] else { return false };
        let is_edited = factors.len() >= MANY_COLUMNS
            && next > FAR_BEYOND_CHANCE
            && self.0.last().and_then(excess_factor).is_some_and(|target| target >= next);
        least > if is_edited { BEYOND_CHANCE / 2.0 } else { BEYOND_CHANCE }
    }
}
