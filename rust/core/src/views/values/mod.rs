//! The distinct values of a column with the rows of each, and the figures that describe it.
//!
//! A sketch is exact only for about a thousand values, which is enough to choose cuts. These counts
//! give true quantiles and the commonest values, and take memory for each distinct value.

mod ranked;
mod sortable;

use serde::{Deserialize, Serialize};

use crate::fold::ColumnSlice;
use crate::input::{FloatKey, KeyType, read_or_ones};
use crate::levels::{Coder, Dictionary};
use crate::{Column, Error, Level, Options, Result, Rows, Target, Value, Workers};
use ranked::Ranked;
use sortable::{Sortable, TextKey};

/// Hashing beats sorting while the values are at most this many, and have this many rows each.
const HASHED_VALUES: usize = 1 << 16;
const ROWS_PER_HASHED_VALUE: usize = 32;
/// About this many values are looked at to tell whether all are whole numbers.
const PROBED_VALUES: usize = 1000;

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Typed {
    Float(Ranked<FloatKey>),
    Signed(Ranked<i64>),
    Unsigned(Ranked<u64>),
    Wide(Ranked<i128>),
    Text(Ranked<TextKey>),
}

/// Evaluates `$body` with the list in a [`Typed`], whatever the type of its values.
macro_rules! with_list {
    ($typed:expr, $list:ident => $body:expr) => {
        match $typed {
            Typed::Float($list) => $body,
            Typed::Signed($list) => $body,
            Typed::Unsigned($list) => $body,
            Typed::Wide($list) => $body,
            Typed::Text($list) => $body,
        }
    };
}

/// The distinct values of a column in order, with the rows of each. Null and NaN are no values.
///
/// The counts of one batch are exact, however many values it has. Merged counts are exact up to a
/// limit of distinct values, beyond which about half as many stand for all.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ValueCounts {
    list: Typed,
    max_exact: usize,
}

impl ValueCounts {
    /// Counts `column` in one batch. Merging will be exact up to `max_exact` distinct values.
    pub fn of(column: &Column, rows: &Rows, max_exact: usize, workers: &Workers) -> Result<Self> {
        rows.check(&Target::ROWS_ONLY, false)?;
        if column.len() != rows.len || max_exact < 2 {
            return Err(Error::Mismatch("the column does not match its rows or its limit"));
        }
        let options = Options::default();
        let slice =
            &ColumnSlice::new(column, rows, 0..rows.len, Target::ROWS_ONLY, &options, workers);
        let list = match column.widest_key_type() {
            _ if column.is_text() => Typed::Text(count(slice)?),
            KeyType::Float => Typed::Float(count(slice)?),
            KeyType::Signed => Typed::Signed(count(slice)?),
            KeyType::Unsigned => Typed::Unsigned(count(slice)?),
            KeyType::Wide => Typed::Wide(count(slice)?),
        };
        Ok(Self { list, max_exact })
    }

    /// The counts of both batches of a column.
    pub fn merge(self, other: Self) -> Result<Self> {
        let max_exact = self.max_exact;
        let list = match (self.list, other.list) {
            (Typed::Float(a), Typed::Float(b)) => Typed::Float(a.merge(b, max_exact)),
            (Typed::Signed(a), Typed::Signed(b)) => Typed::Signed(a.merge(b, max_exact)),
            (Typed::Unsigned(a), Typed::Unsigned(b)) => Typed::Unsigned(a.merge(b, max_exact)),
            (Typed::Wide(a), Typed::Wide(b)) => Typed::Wide(a.merge(b, max_exact)),
            (Typed::Text(a), Typed::Text(b)) => Typed::Text(a.merge(b, max_exact)),
            _ => return Err(Error::Mismatch("the batches differ in type")),
        };
        Ok(Self { list, max_exact })
    }

    /// The rows that have a value.
    pub fn rows(&self) -> u64 {
        with_list!(&self.list, list => list.rows())
    }

    /// Whether every distinct value is still listed.
    pub fn is_exact(&self) -> bool {
        with_list!(&self.list, list => list.is_exact())
    }

    /// The number of distinct values. An estimate has a relative standard error of one over the
    /// root of `max_exact`.
    pub fn distinct(&self) -> u64 {
        with_list!(&self.list, list => list.distinct(self.max_exact))
    }

    /// Up to `count` of the commonest values, each with its rows. In a tie, the least comes first.
    /// Unless the counts are exact, a value may have more rows than it is known to.
    pub fn commonest(&self, count: usize) -> Vec<(Level, u64)> {
        with_list!(&self.list, list => {
            list.commonest(count).into_iter().map(|(value, rows)| (value.level(), rows)).collect()
        })
    }

    /// The least number, the three quartiles and the greatest; none for text or without rows.
    ///
    /// A quartile between two values is interpolated. Between integers that `are_ticks` of time, it
    /// is rounded down to a tick.
    pub fn quartiles(&self, are_ticks: bool) -> Vec<Value> {
        let quartile = |quarters: u64| {
            let scaled_rank = quarters * self.rows().checked_sub(1)?;
            let (rank, beyond) = (scaled_rank / 4, scaled_rank % 4);
            Some(match (self.number(rank)?, self.number(scaled_rank.div_ceil(4))?) {
                (low, high) if low == high => low,
                (Value::Int(low), Value::Int(high)) if are_ticks => {
                    Value::Int(low + (high - low) * i128::from(beyond) / 4)
                }
                // Dividing first keeps the sum finite.
                (low, high) => Value::Float(
                    low.to_f64() / 4.0 * (4 - beyond) as f64 + high.to_f64() / 4.0 * beyond as f64,
                ),
            })
        };
        (0..=4).filter_map(quartile).collect()
    }

    /// The least number with at least this `share` of the rows at or below it, if there is any.
    pub fn quantile(&self, share: f64) -> Option<f64> {
        let rows = (self.rows() as f64 * share).ceil() as u64;
        self.number(rows.saturating_sub(1)).map(Value::to_f64)
    }

    /// Whether the values are whole numbers, to judge by some that are spread evenly among them.
    pub fn look_whole(&self) -> bool {
        with_list!(&self.list, list => {
            let probed = list.values().iter().step_by(1 + list.values().len() / PROBED_VALUES);
            probed.map(Sortable::to_f64).all(|value| value == value.floor())
        })
    }

    /// The rows between successive ascending `edges`. A bar holds its right edge, and the first its
    /// left edge too.
    pub fn histogram(&self, edges: &[f64]) -> Vec<u64> {
        let rows_before = |(position, &edge): (usize, &f64)| {
            let is_before = |value: f64| value < edge || position > 0 && value == edge;
            with_list!(&self.list, list => list.rows_while(|value| is_before(value.to_f64())))
        };
        let totals: Vec<u64> = edges.iter().enumerate().map(rows_before).collect();
        totals.array_windows().map(|[before, through]| through.saturating_sub(*before)).collect()
    }

    /// The number in the row of this `rank`, counted from 0.
    fn number(&self, rank: u64) -> Option<Value> {
        match with_list!(&self.list, list => list.at_rank(rank)?.level()) {
            Level::Number(value) => Some(value),
            Level::Text(_) => None,
        }
    }
}

/// Counts the values of `slice` by hashing if they are few, and else by sorting.
fn count<T: Sortable>(slice: &ColumnSlice) -> Result<Ranked<T>> {
    let (workers, len) = (slice.workers, slice.range.len());
    let hashed = workers.map(workers.split(slice.range.clone(), len), len, |range| {
        count_few(&ColumnSlice { range, ..slice.clone() })
    })?;
    if let Some(shares) = hashed.into_iter().collect::<Option<Vec<_>>>() {
        return Ranked::of_counts(shares.concat(), workers);
    }
    if slice.rows.frequency.is_none() {
        let mut values = Vec::with_capacity(len);
        T::for_each_row(slice, |value, _| values.push(value))?;
        return Ranked::of_rows(values, workers);
    }
    let mut counts = Vec::with_capacity(len);
    T::for_each_row(slice, |value, rows| counts.push((value, rows)))?;
    Ranked::of_counts(counts, workers)
}

/// The values of `slice` with their rows, in any order; `None` if they are too many to hash.
fn count_few<T: Sortable>(slice: &ColumnSlice) -> Result<Option<Vec<(T, u64)>>> {
    const NO_LEVEL: usize = u32::MAX as usize - 1;
    let limit = HASHED_VALUES.min(slice.range.len() / ROWS_PER_HASHED_VALUE);
    let (mut coder, mut levels, mut counts) =
        (Coder::new(slice), Dictionary::default(), Vec::new());
    slice.blocks(|range| {
        if levels.len() > limit {
            return;
        }
        let frequency = read_or_ones(&slice.rows.frequency, range.clone());
        let codes = coder.code(range, NO_LEVEL, |level| levels.insert(level));
        counts.resize(levels.len(), 0);
        for (&code, times) in codes.iter().zip(frequency) {
            if let Some(count) = counts.get_mut(code as usize) {
                *count += times as u64;
            }
        }
    })?;
    Ok((levels.len() <= limit).then(|| levels.iter().map(T::from_bytes).zip(counts).collect()))
}
