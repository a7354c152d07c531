//! Rows that share a value, in a sample of the values by hash.
//!
//! A sampled value comes with all its rows, so the sample shows how often values repeat and what
//! their rows have in common. It is small, it merges, and it does not depend on the order of rows.
//! It serves to find identifiers, keys of clusters, and rows that are copies.

mod correlation;
mod duplicates;
mod identifier;

use std::f64::consts::GOLDEN_RATIO;
use std::ops::Range;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::input::{BLOCK, Gaps, Hasher, NO_VALUE, comparable, whole};
use crate::runtime::simd::for_each_where;
use crate::{Column, Error, Result, Rows, Workers};
pub use correlation::{CorrelationQuery, IntraclassCorrelation};
pub use duplicates::DuplicateRows;
pub(crate) use identifier::{is_mostly_distinct, may_identify};

/// About this many rows are sampled.
const SAMPLE_ROWS: u64 = 1 << 13;
/// A value in more rows than this is a common one, and no cluster of dependent rows.
pub(crate) const MOST_ROWS: u64 = 500;

/// This many rows are looked at to tell whether a column has few values.
const PROBED_ROWS: usize = 256;

/// Whether rows that are spread over `range` show few enough values that most must be common.
fn has_few_values(column: &Column, range: Range<usize>) -> bool {
    let most = (PROBED_ROWS / 4).min(range.len() / (2 * MOST_ROWS as usize));
    // An irrational stride, which no period in the rows can follow.
    let place = |step: usize| (step as f64 * GOLDEN_RATIO).fract() * range.len() as f64;
    let value = |step| comparable(column, range.start + place(step) as usize);
    let mut values = Vec::from_iter((0..PROBED_ROWS).filter(|_| most > 0).map(value));
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    // Large integers may differ where their floats do not.
    (1..=most).contains(&values.len())
        && !values.iter().any(|value| value.is_finite() && value.abs() > 9.1e15)
}

/// A sampled row.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Entry {
    hash: u64,
    /// The value, if it is a single number.
    value: i128,
    /// What the row has in another column.
    tag: f64,
}

/// The sampled values of a column, or of several together.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ValueSample {
    /// All rows that were scanned. The more there are, the lower a hash must be to be sampled.
    scanned: u64,
    /// The scanned rows that were passed over, as nearly all had common values.
    skipped: u64,
    /// The rows of each sampled hash.
    counts: HashMap<u64, u64>,
    /// The sampled rows; for a common value, only the first of them.
    entries: Vec<Entry>,
    /// Whether the values are text.
    is_text: bool,
    /// Whether the values are integers.
    is_integer: bool,
    /// Whether some values have fractions. They are then no key, and only a few are counted.
    has_fractions: bool,
}

impl ValueSample {
    /// Draws a sample for each of `samples`, which has its key columns and any column to tag the
    /// rows with. With `skips_common`, rows in which a key plainly has only a few values are not
    /// read.
    pub fn of(
        samples: &[(Vec<&Column>, Option<&Column>)],
        skips_common: bool,
        rows: &Rows,
        workers: &Workers,
    ) -> Result<Vec<Self>> {
        let mut columns = samples.iter().flat_map(|(keys, tag)| keys.iter().chain(tag));
        if columns.any(|column| column.len() != rows.len) {
            return Err(Error::Mismatch("the columns differ in length"));
        }
        let values = rows.len * samples.len();
        let ranges = workers.split(0..rows.len, values);
        let tasks =
            samples.iter().flat_map(|request| ranges.iter().map(move |range| (request, range)));
        let parts = workers.map(tasks.collect(), values, |((keys, tag), range)| {
            if skips_common && has_few_values(keys[0], range.clone()) {
                let rows = range.len() as u64;
                return Ok(Self { scanned: rows, skipped: rows, ..Self::default() });
            }
            Self::scan(keys, *tag, rows, range.clone(), workers)
        })?;
        let mut parts = parts.into_iter();
        Ok(samples.iter().map(|_| Self::merged(parts.by_ref().take(ranges.len()))).collect())
    }

    /// Samples the values of `keys` in a `range` of the rows. Rows without any value are left out.
    pub(crate) fn scan(
        keys: &[&Column],
        tag: Option<&Column>,
        rows: &Rows,
        range: Range<usize>,
        workers: &Workers,
    ) -> Result<Self> {
        let only = if let [only] = keys { Some(*only) } else { None };
        let (mut sample, mut hasher) = (Self::for_rows(range.len()), Hasher::new());
        sample.is_text = only.is_some_and(Column::is_text);
        sample.is_integer = only.is_some_and(|only| !only.is_text() && !only.is_float());
        let mut dropped = Gaps::new();
        workers.blocks(range, |range| {
            let mut hashes = hasher.rows(keys, range.clone());
            dropped.load(&Column::default(), rows, range.clone());
            dropped.fill(&mut hashes, NO_VALUE);
            let read = |column: Option<&Column>, row| {
                column.map_or(0.0, |column| comparable(column, range.start + row))
            };
            let times =
                |row| rows.frequency.as_ref().map_or(1.0, |frequency| read(Some(frequency), row));
            sample.add(
                &hashes,
                |row| times(row) as u64,
                |row| {
                    let value = only.map_or(Some(0), |only| whole(only, range.start + row))?;
                    Some((value, read(tag, row)))
                },
            );
        })?;
        Ok(sample)
    }

    /// An empty sample for this many `scanned` rows.
    fn for_rows(scanned: usize) -> Self {
        let room = scanned.min(SAMPLE_ROWS as usize * 9 / 8);
        let counts = HashMap::with_capacity_and_hasher(room, Default::default());
        Self {
            scanned: scanned as u64,
            counts,
            entries: Vec::with_capacity(room),
            ..Self::default()
        }
    }

    /// The share of the values that is sampled.
    fn rate(&self) -> f64 {
        let rows = if self.has_fractions { SAMPLE_ROWS / 8 } else { SAMPLE_ROWS };
        (rows as f64 / self.scanned as f64).min(1.0)
    }

    /// The greatest hash that is sampled.
    fn limit(&self) -> u64 {
        (self.rate() * u64::MAX as f64) as u64
    }

    /// Adds a block, given how many `times` each row occurs, and how to `read` its value and tag.
    /// `read` gives `None` for a fraction.
    fn add(
        &mut self,
        hashes: &[u64; BLOCK],
        times: impl Fn(usize) -> u64,
        read: impl Fn(usize) -> Option<(i128, f64)>,
    ) {
        let (limit, had_fractions) = (self.limit(), self.has_fractions);
        let is_sampled = |hash: u64| hash.wrapping_sub(NO_VALUE + 1) < limit;
        for_each_where(hashes, is_sampled, |row| {
            let count = self.counts.entry(hashes[row]).or_default();
            *count += times(row);
            if *count <= MOST_ROWS && !self.has_fractions {
                match read(row) {
                    Some((value, tag)) => {
                        self.entries.push(Entry { hash: hashes[row], value, tag })
                    }
                    None => self.has_fractions = true,
                }
            }
        });
        if self.has_fractions != had_fractions {
            self.merge(Self::default());
        }
    }

    /// Adds the sample of other rows.
    pub fn merge(&mut self, other: Self) {
        self.scanned += other.scanned;
        self.skipped += other.skipped;
        self.is_text |= other.is_text;
        self.is_integer |= other.is_integer;
        self.has_fractions |= other.has_fractions;
        let limit = self.limit();
        self.counts.retain(|&hash, _| hash <= limit);
        for (hash, rows) in other.counts.into_iter().filter(|&(hash, _)| hash <= limit) {
            *self.counts.entry(hash).or_default() += rows;
        }
        self.entries.extend(other.entries);
        let is_kept =
            |hash| !self.has_fractions && hash <= limit && self.counts[&hash] <= MOST_ROWS;
        self.entries.retain(|entry| is_kept(entry.hash));
    }

    fn merged(parts: impl Iterator<Item = Self>) -> Self {
        let merge = |mut whole: Self, part| {
            whole.merge(part);
            whole
        };
        parts.reduce(merge).unwrap_or_default()
    }

    /// The sampled rows of the values that are not common.
    fn uncommon(&self) -> Vec<Entry> {
        let mut entries = self.entries.clone();
        if self.counts.values().any(|&rows| rows > MOST_ROWS) {
            entries.retain(|entry| self.counts[&entry.hash] <= MOST_ROWS);
        }
        entries
    }

    /// The sampled rows, with those that would have been had they not been skipped.
    fn rows(&self) -> u64 {
        self.counts.values().sum::<u64>() + (self.rate() * self.skipped as f64) as u64
    }

    /// About how many distinct values there are.
    pub fn distinct(&self) -> f64 {
        self.counts.len() as f64 / self.rate()
    }
}
