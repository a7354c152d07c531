//! The one definition of an identifier: text or integers that only label the rows.

use super::ValueSample;
use crate::Domain;
use crate::sketch::Run;

/// An identifier has at least this many distinct values for each row. The rest allows for
/// accidents.
const DISTINCT_SHARE: f64 = 0.95;
/// Fewer levels than this may well be classes.
const FEWEST_LEVELS: u64 = 5;
/// Fewer integers than this may well be a measurement, such as the year.
const FEWEST_INTEGERS: u64 = 80;
/// Integers differ by design if chance would have made this many times more of them equal.
const TIES_BY_CHANCE: f64 = 7.0;

/// Whether `distinct` levels in this many `rows` are enough for an identifier.
pub(crate) fn is_mostly_distinct(rows: u64, distinct: u64) -> bool {
    rows >= FEWEST_LEVELS && distinct as f64 >= DISTINCT_SHARE * rows as f64
}

fn gcd(a: u128, b: u128) -> u128 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// The pairs that chance makes equal among `rows` integers that lie in a `span`.
fn ties_by_chance(rows: f64, span: f64) -> f64 {
    rows * rows / 2.0 / (span + 1.0)
}

/// False if the sketch of integers, whatever the `domain` of its keys, rules an identifier out.
pub(crate) fn may_identify(domain: Domain, runs: &[Run]) -> bool {
    let Some((first, last)) = runs.first().zip(runs.last()) else { return false };
    let span = |lo: i128, hi: i128| match domain {
        Domain::Integer => hi.abs_diff(lo) as f64,
        Domain::Float32 | Domain::Float64 | Domain::Decimal | Domain::Time { .. } => {
            domain.value(hi).to_f64().floor() - domain.value(lo).to_f64().ceil()
        }
    };
    let rows: u64 = runs.iter().map(|run| run.rows).sum();
    let room = |run: &Run| run.rows.min((span(run.span.lo, run.span.hi) + 1.0) as u64);
    rows >= FEWEST_INTEGERS
        && ties_by_chance(rows as f64, span(first.span.lo, last.span.hi)) >= TIES_BY_CHANCE / 2.0
        && is_mostly_distinct(rows, runs.iter().map(room).sum())
}

impl ValueSample {
    /// Whether nearly every row has a value to itself, and those values are text, or else integers
    /// that are too dense to be distinct by chance, and whose differences have no common factor.
    pub fn is_identifier(&self) -> bool {
        let (rows, distinct) = (self.rows(), self.counts.len() as u64);
        if !(is_mostly_distinct(rows, distinct) && self.is_integer) {
            return is_mostly_distinct(rows, distinct) && self.is_text;
        }
        let mut values = Vec::from_iter(self.entries.iter().map(|entry| entry.value));
        values.sort_unstable();
        let steps = || values.windows(2).map(|two| two[1].abs_diff(two[0]));
        // Evenly spaced values, such as a reading every 60 seconds, are a measurement.
        if steps().fold(0, gcd) > 1 {
            return false;
        }
        let span = steps().sum::<u128>() as f64;
        let by_chance = ties_by_chance(rows as f64, span) / self.rate();
        rows >= FEWEST_INTEGERS && by_chance >= TIES_BY_CHANCE * (1 + rows - distinct) as f64
    }
}
