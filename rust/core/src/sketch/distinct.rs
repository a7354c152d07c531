//! Exact counts of a column that has few distinct values.

use foldhash::HashMap;

use super::EXACT_VALUES;
use crate::count::{Cache, halves};
use crate::input::{BLOCK, Key};
use crate::runtime::simd::vectorized;

/// Up to this many values, comparing with each in turn is faster than hashing.
const FEW_VALUES: usize = 8;

/// The distinct keys met so far, and the rows of each.
pub(super) struct Distinct<K> {
    keys: Vec<K>,
    counts: Vec<u64>,
    codes: HashMap<i128, u32>,
    cache: Cache<2>,
    rows: usize,
}

impl<K: Key> Distinct<K> {
    pub fn new() -> Self {
        Self {
            keys: Vec::new(),
            counts: Vec::new(),
            codes: HashMap::with_capacity_and_hasher(EXACT_VALUES + BLOCK, Default::default()),
            cache: Cache::new(0),
            rows: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn keys(&self) -> &[K] {
        &self.keys
    }

    pub fn counts(&self) -> impl Iterator<Item = (K, u64)> {
        self.keys.iter().copied().zip(self.counts.iter().copied())
    }

    pub fn sorted(&self) -> Vec<(i128, u64)> {
        sorted(self.counts().map(|(key, rows)| (key.wide(), rows)).collect())
    }

    /// Adds a block of `keys`, each of which occurs once or else as many `times` as given.
    pub fn add(&mut self, keys: &[K], times: Option<&[i64]>) {
        if times.is_none() && self.len() <= FEW_VALUES && self.add_known(keys) {
            return;
        }
        // Most columns of many values are given up before a large cache would pay.
        let before = self.rows;
        self.rows += keys.len();
        if let Some(&rows) =
            [1 << 11, 1 << 15].iter().find(|rows| (before..self.rows).contains(rows))
        {
            self.cache = Cache::new(8 * rows);
        }
        let (mut probe, codes) = (self.cache.probe(), &mut [0; BLOCK][..keys.len()]);
        for (code, &key) in codes.iter_mut().zip(keys) {
            *code = probe.get(halves(key.wide() as u128), || {
                *self.codes.entry(key.wide()).or_insert_with(|| {
                    self.keys.push(key);
                    self.keys.len() as u32 - 1
                })
            });
        }
        self.counts.resize(self.keys.len(), 0);
        let counts = &mut self.counts[..];
        match times {
            Some(times) => codes
                .iter()
                .zip(times)
                .for_each(|(&code, &times)| counts[code as usize] += times as u64),
            None => codes.iter().for_each(|&code| counts[code as usize] += 1),
        }
    }

    /// Adds `keys` if all of them have been seen before.
    fn add_known(&mut self, keys: &[K]) -> bool {
        let mut matches = [0; FEW_VALUES];
        vectorized(
            #[inline(always)]
            || {
                for (matches, known) in matches.iter_mut().zip(&self.keys) {
                    *matches = keys.iter().map(|key| u64::from(key == known)).sum();
                }
            },
        );
        let complete = matches.iter().sum::<u64>() == keys.len() as u64;
        if complete {
            self.counts.iter_mut().zip(matches).for_each(|(count, matches)| *count += matches);
        }
        complete
    }
}

/// Sorts by key, and adds up the counts of equal keys.
pub(super) fn sorted(mut counts: Vec<(i128, u64)>) -> Vec<(i128, u64)> {
    counts.sort_unstable();
    counts.dedup_by(|next, kept| {
        kept.1 += if next.0 == kept.0 { next.1 } else { 0 };
        next.0 == kept.0
    });
    counts
}
