//! What has to be known of a numeric target before it is used: less than a sketch, and faster.

use serde::{Deserialize, Serialize};

use super::distinct::{Distinct, sorted};
use super::{EXACT_VALUES, each_present};
use crate::count::Span;
use crate::fold::Slice;
use crate::input::{Key, with_key};
use crate::simd::vectorized;
use crate::{Domain, Result, Value};

/// Values are summed at this scale, so that the sum cannot overflow.
const SHRINK: f64 = 1.0 / (1u64 << 60) as f64;

/// The values that a column takes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Survey {
    /// The number of rows that have a value.
    pub rows: u64,
    /// Every distinct value in order, if there are at most 1,024.
    pub distinct: Option<Vec<Value>>,
    /// The least and the greatest value, if there is any.
    pub range: Option<(Value, Value)>,
    /// The mean, up to rounding.
    pub mean: f64,
}

/// The survey of some rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Spread {
    distinct: Option<Vec<(i128, u64)>>,
    span: Span,
    rows: u64,
    sum: f64,
}

impl Spread {
    const EMPTY: Self = Self { distinct: None, span: Span::EMPTY, rows: 0, sum: 0.0 };

    pub fn scan(slice: &Slice) -> Result<Self> {
        with_key!(slice.key_type(), K => Self::count::<K>(slice))
    }

    fn count<K: Key>(slice: &Slice) -> Result<Self> {
        let (mut spread, mut distinct) = (Self::EMPTY, Distinct::<K>::new(slice.range.len()));
        each_present(slice, |keys, times| match times {
            _ if distinct.len() <= EXACT_VALUES => distinct.add(keys, times),
            Some(times) => {
                keys.iter().zip(times).for_each(|(&key, &times)| spread.add_one(key, times as u64))
            }
            None => spread.add(keys),
        })?;
        distinct.counts().for_each(|(key, times)| spread.add_one(key, times));
        spread.distinct = (distinct.len() <= EXACT_VALUES).then(|| distinct.sorted());
        Ok(spread)
    }

    fn add_one(&mut self, key: impl Key, times: u64) {
        self.span = self.span.join(Span::point(key.wide()));
        self.rows += times;
        self.sum += SHRINK * key.float() * times as f64;
    }

    fn add<K: Key>(&mut self, keys: &[K]) {
        let (groups, rest) = keys.as_chunks::<16>();
        let keys = groups.as_flattened();
        vectorized(
            #[inline(always)]
            || {
                let mut sums = [0.0; 16];
                for group in groups {
                    sums = std::array::from_fn(|i| sums[i] + SHRINK * group[i].float());
                }
                self.sum += sums.iter().sum::<f64>();
                let (lo, hi) =
                    keys.iter().fold((K::MAX, K::MIN), |(lo, hi), &key| (lo.min(key), hi.max(key)));
                if !keys.is_empty() {
                    self.span = self.span.join(Span { lo: lo.wide(), hi: hi.wide() });
                }
            },
        );
        self.rows += keys.len() as u64;
        rest.iter().for_each(|&key| self.add_one(key, 1));
    }

    pub fn merge(&mut self, other: Self) {
        let both = self
            .distinct
            .take()
            .zip(other.distinct)
            .map(|(own, more)| sorted([own, more].concat()));
        self.distinct = both.filter(|both| both.len() <= EXACT_VALUES);
        self.span = self.span.join(other.span);
        self.rows += other.rows;
        self.sum += other.sum;
    }

    pub fn finish(self, domain: Domain) -> Survey {
        Survey {
            rows: self.rows,
            distinct: self
                .distinct
                .map(|counts| counts.iter().map(|&(key, _)| domain.value(key)).collect()),
            range: (self.rows > 0)
                .then(|| (domain.value(self.span.lo), domain.value(self.span.hi))),
            mean: self.sum / self.rows as f64 / SHRINK,
        }
    }
}
