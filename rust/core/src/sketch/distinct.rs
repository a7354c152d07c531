//! Exact counts of a column that has few distinct values.

use foldhash::HashMap;

use crate::count::Cache;
use crate::input::Key;
use crate::simd::vectorized;

/// Up to this many values, comparing with each in turn is faster than hashing.
const FEW_VALUES: usize = 8;

pub(super) struct Distinct<K> {
    keys: Vec<K>,
    counts: Vec<u64>,
    codes: HashMap<i128, u32>,
    cache: Cache,
}

impl<K: Key> Distinct<K> {
    pub fn new(rows: usize) -> Self {
        Self {
            keys: Vec::new(),
            counts: Vec::new(),
            codes: HashMap::default(),
            cache: Cache::new(rows),
        }
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn counts(&self) -> impl Iterator<Item = (K, u64)> {
        self.keys.iter().copied().zip(self.counts.iter().copied())
    }

    pub fn sorted(&self) -> Vec<(i128, u64)> {
        sorted(self.counts().map(|(key, rows)| (key.wide(), rows)).collect())
    }

    pub fn add(&mut self, keys: &[K], times: Option<&[i64]>) {
        match times {
            Some(times) => {
                keys.iter().zip(times).for_each(|(&key, &times)| self.add_one(key, times as u64))
            }
            None if self.len() <= FEW_VALUES && self.add_known(keys) => {}
            None => keys.iter().for_each(|&key| self.add_one(key, 1)),
        }
    }

    #[inline(always)]
    fn add_one(&mut self, key: K, times: u64) {
        let code = self.cache.get(key.wide(), || {
            *self.codes.entry(key.wide()).or_insert_with(|| {
                self.keys.push(key);
                self.counts.push(0);
                self.keys.len() as u32 - 1
            })
        });
        self.counts[code as usize] += times;
    }

    /// Adds `keys` if all of them have been seen before.
    fn add_known(&mut self, keys: &[K]) -> bool {
        let mut found = [0; FEW_VALUES];
        vectorized(
            #[inline(always)]
            || {
                for (found, known) in found.iter_mut().zip(&self.keys) {
                    *found = keys.iter().map(|key| u64::from(key == known)).sum();
                }
            },
        );
        let complete = found.iter().sum::<u64>() == keys.len() as u64;
        if complete {
            self.counts.iter_mut().zip(found).for_each(|(count, found)| *count += found);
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
