//! What has to be known of a numeric target before it is used: less than a sketch, and faster.

use serde::{Deserialize, Serialize};

use super::distinct::{Distinct, sorted};
use super::each_present;
use crate::count::Span;
use crate::fold::Slice;
use crate::input::{Key, with_key};
use crate::simd::vectorized;
use crate::{Domain, Result, Value};

/// One row in so many blocks stands for them in the estimate of the median.
const STRIDE: usize = 16;

/// The values that a column takes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Survey {
    /// The number of rows that have a value.
    pub rows: u64,
    /// Every distinct value in order, if there are no more than the plan's limit.
    pub distinct: Option<Vec<Value>>,
    /// The least and the greatest value, if there is any.
    pub range: Option<(Value, Value)>,
    /// A value near the median, to take sums about. It has no effect but on their rounding.
    pub center: f64,
}

/// The survey of some rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Spread {
    distinct: Option<Vec<(i128, u64)>>,
    limit: usize,
    span: Span,
    rows: u64,
    /// The median of each part, and its rows.
    medians: Vec<(i128, u64)>,
}

impl Spread {
    pub fn scan(slice: &Slice, limit: usize) -> Result<Self> {
        with_key!(slice.key_type(), K => Self::count::<K>(slice, limit))
    }

    fn count<K: Key>(slice: &Slice, limit: usize) -> Result<Self> {
        let mut spread =
            Self { distinct: None, limit, span: Span::EMPTY, rows: 0, medians: Vec::new() };
        let mut distinct = Distinct::<K>::new();
        let (mut marks, mut blocks, mut marked) = (Vec::new(), 0, 0);
        each_present(slice, |keys: &[K], times, _| {
            if distinct.len() <= limit {
                return distinct.add(keys, times);
            }
            let Some(&first) = keys.first() else { return };
            let extend = |(lo, hi): (K, K), &key: &K| (lo.min(key), hi.max(key));
            let (lo, hi) = vectorized(
                #[inline(always)]
                || keys.iter().fold((first, first), extend),
            );
            spread.span = spread.span.join(Span { lo: lo.wide(), hi: hi.wide() });
            spread.rows +=
                times.map_or(keys.len() as u64, |times| times.iter().sum::<i64>() as u64);
            if blocks % STRIDE == 0 {
                marks.push((
                    first.wide(),
                    spread.rows - std::mem::replace(&mut marked, spread.rows),
                ));
            }
            blocks += 1;
        })?;
        let exact = distinct.sorted();
        for &(key, rows) in &exact {
            spread.span = spread.span.join(Span::point(key));
            spread.rows += rows;
        }
        marks.extend(&exact);
        spread.medians.extend(median(marks).map(|key| (key, spread.rows)));
        spread.distinct = (exact.len() <= limit).then_some(exact);
        Ok(spread)
    }

    pub fn merge(&mut self, other: Self) {
        let both = self
            .distinct
            .take()
            .zip(other.distinct)
            .map(|(own, more)| sorted([own, more].concat()));
        self.distinct = both.filter(|both| both.len() <= self.limit);
        self.span = self.span.join(other.span);
        self.rows += other.rows;
        self.medians.extend(other.medians);
    }

    pub fn finish(self, domain: Domain) -> Survey {
        Survey {
            rows: self.rows,
            distinct: self
                .distinct
                .map(|counts| counts.iter().map(|&(key, _)| domain.value(key)).collect()),
            range: (self.rows > 0)
                .then(|| (domain.value(self.span.lo), domain.value(self.span.hi))),
            center: median(self.medians).map_or(0.0, |key| domain.value(key).to_f64()),
        }
    }
}

/// The median of keys that each stand for so many rows.
fn median(counts: Vec<(i128, u64)>) -> Option<i128> {
    let (half, mut below) = (counts.iter().map(|&(_, rows)| rows).sum::<u64>() / 2, 0);
    let passes_half = |&(_, rows): &(i128, u64)| {
        below += rows;
        below > half
    };
    sorted(counts).into_iter().find(passes_half).map(|(key, _)| key)
}
