//! A sorted list of distinct values with their ranks, which merging thins out once it is long.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use serde::{Deserialize, Serialize};

use super::Sortable;
use crate::{Result, Workers};

/// Distinct values in ascending order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Ranked<T> {
    values: Vec<T>,
    /// The rows up to and including each value. Those of a value that was thinned out count for the
    /// next that is listed.
    ranks: Vec<u64>,
    thinned: Option<Thinned>,
}

/// What the ranks no longer tell once values have been thinned out.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Thinned {
    /// The rows that are known to have each listed value.
    counts: Vec<u64>,
    /// In order, the least hashes of all values that were met until the last thinning.
    hashes: Vec<u64>,
}

/// A listed value.
struct Entry<T> {
    value: T,
    /// The rows that are known to have it.
    count: u64,
    /// Those, and the rows of the values that were thinned out in its favour.
    size: u64,
}

impl<T: Sortable> Ranked<T> {
    /// Lists `values`, which have a row each.
    pub fn of_rows(mut values: Vec<T>, workers: &Workers) -> Result<Self> {
        workers.sort(&mut values)?;
        let mut ranks = Vec::with_capacity(values.len());
        ranks.extend(
            (1..values.len()).filter(|&row| values[row - 1] != values[row]).map(|row| row as u64),
        );
        ranks.extend(values.last().map(|_| values.len() as u64));
        if ranks.len() < values.len() {
            values.dedup();
            values.shrink_to_fit();
            ranks.shrink_to_fit();
        }
        Ok(Self { values, ranks, thinned: None })
    }

    /// Lists values that come with their rows. A value may come more than once.
    pub fn of_counts(mut counts: Vec<(T, u64)>, workers: &Workers) -> Result<Self> {
        workers.sort(&mut counts)?;
        let entries = counts.into_iter().map(|(value, count)| Entry { value, count, size: count });
        Ok(Self::of_entries(entries, None))
    }

    /// Lists ascending `entries`, and adds up those of equal values. With the least `hashes` of all
    /// values, the list counts as thinned.
    fn of_entries(entries: impl Iterator<Item = Entry<T>>, hashes: Option<Vec<u64>>) -> Self {
        let room = entries.size_hint().0;
        let (mut values, mut ranks) = (Vec::with_capacity(room), Vec::with_capacity(room));
        let mut thinned = hashes.map(|hashes| Thinned { counts: Vec::new(), hashes });
        let mut rows = 0;
        for Entry { value, count, size } in entries {
            if values.last() != Some(&value) {
                values.push(value);
                ranks.push(0);
            }
            let last = values.len() - 1;
            rows += size;
            ranks[last] = rows;
            if let Some(Thinned { counts, .. }) = &mut thinned {
                counts.resize(last + 1, 0);
                counts[last] += count;
            }
        }
        Self { values, ranks, thinned }
    }

    fn into_entries(self) -> impl Iterator<Item = Entry<T>> {
        let Self { values, ranks, thinned } = self;
        values.into_iter().enumerate().map(move |(position, value)| {
            let size = size(&ranks, position);
            let count = thinned.as_ref().map_or(size, |thinned| thinned.counts[position]);
            Entry { value, count, size }
        })
    }

    /// The values of both lists, thinned out if they are more than `limit`.
    pub fn merge(self, other: Self, limit: usize) -> Self {
        let lists = [self, other].map(|list| list.thin(limit));
        let hashes = lists.iter().filter_map(|list| Some(list.thinned.as_ref()?.hashes.clone()));
        let hashes = hashes.reduce(|first, second| least_of_both(first, &second, limit));
        let [mut first, mut second] = lists.map(|list| list.into_entries().peekable());
        let entries = std::iter::from_fn(|| match second.peek() {
            Some(next) => {
                first.next_if(|entry| entry.value <= next.value).or_else(|| second.next())
            }
            None => first.next(),
        });
        Self::of_entries(entries, hashes).thin(limit)
    }

    /// Of more than `limit` values, keeps the two ends and `limit / 2` at evenly spaced ranks. A
    /// value with as many rows as that spacing is sure to stay.
    fn thin(self, limit: usize) -> Self {
        if self.values.len() <= limit {
            return self;
        }
        let (hashes, total) = (self.least_hashes(limit), self.rows());
        let spacing = total / (limit as u64 / 2);
        let (mut rank, mut kept_rank, mut due_rank) = (0, 0, 0);
        let kept = self.into_entries().filter_map(|entry| {
            rank += entry.size;
            (rank >= due_rank).then(|| {
                due_rank = total.min((rank + 1).next_multiple_of(spacing));
                Entry { size: rank - std::mem::replace(&mut kept_rank, rank), ..entry }
            })
        });
        Self::of_entries(kept, Some(hashes))
    }

    /// In order, up to `limit` of the least hashes of all values that were ever listed.
    fn least_hashes(&self, limit: usize) -> Vec<u64> {
        let earlier = self.thinned.as_ref().map_or(&[][..], |thinned| &thinned.hashes);
        let bound = earlier.get(limit - 1).copied().unwrap_or(u64::MAX);
        let hashes = self.values.iter().map(|value| FixedState::default().hash_one(value));
        let mut hashes: Vec<u64> = hashes.filter(|&hash| hash <= bound).collect();
        if hashes.len() > limit {
            hashes.select_nth_unstable(limit);
            hashes.truncate(limit);
        }
        hashes.sort_unstable();
        least_of_both(hashes, earlier, limit)
    }

    pub fn values(&self) -> &[T] {
        &self.values
    }

    pub fn rows(&self) -> u64 {
        self.ranks.last().copied().unwrap_or(0)
    }

    pub fn is_exact(&self) -> bool {
        self.thinned.is_none()
    }

    /// The number of distinct values. Of a thinned list, it is estimated from how closely the least
    /// `limit` hashes lie.
    pub fn distinct(&self, limit: usize) -> u64 {
        if self.is_exact() {
            return self.values.len() as u64;
        }
        let hashes = self.least_hashes(limit);
        let covered = hashes[hashes.len() - 1] as f64 / u64::MAX as f64;
        self.rows().min(((hashes.len() - 1) as f64 / covered).round() as u64)
    }

    /// The value in the row of this `rank`, counted from 0.
    pub fn at_rank(&self, rank: u64) -> Option<&T> {
        self.values.get(self.ranks.partition_point(|&through| through <= rank))
    }

    /// The rows of the values that come before the first to fail `test`.
    pub fn rows_while(&self, test: impl Fn(&T) -> bool) -> u64 {
        self.values.partition_point(test).checked_sub(1).map_or(0, |last| self.ranks[last])
    }

    /// Up to `wanted` of the values with the most known rows. In a tie, the least comes first.
    pub fn commonest(&self, wanted: usize) -> Vec<(&T, u64)> {
        let mut best: Vec<(&T, u64)> = Vec::new();
        let mut to_beat = 0;
        for (position, value) in self.values.iter().enumerate() {
            let count = match &self.thinned {
                Some(thinned) => thinned.counts[position],
                None => size(&self.ranks, position),
            };
            if count > to_beat {
                best.insert(best.partition_point(|&(_, rows)| rows >= count), (value, count));
                best.truncate(wanted);
                to_beat = best.last().filter(|_| best.len() == wanted).map_or(0, |&(_, rows)| rows);
            }
        }
        best
    }
}

/// The rows that the value at `position` stands for.
fn size(ranks: &[u64], position: usize) -> u64 {
    ranks[position] - position.checked_sub(1).map_or(0, |previous| ranks[previous])
}

/// In order, the least `limit` distinct hashes of two ascending lists.
fn least_of_both(mut hashes: Vec<u64>, others: &[u64], limit: usize) -> Vec<u64> {
    hashes.extend(others);
    // The stable sort finds the two runs, and only merges them.
    hashes.sort();
    hashes.dedup();
    hashes.truncate(limit);
    hashes
}
