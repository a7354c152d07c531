//! Views of a whole table without a target: each column's values, all pairs, and segments.

mod contingency;
mod distinct;
mod modes;
mod pairs;
mod quality;
mod segments;
mod values;

use std::ops::Range;

use crate::{Error, Result};
pub use contingency::contingency;
pub use pairs::{
    Associations, Correlations, Lift, LiftLimits, PairSums, PooledItems, ScaledColumn,
};
pub use segments::{MAX_SEGMENTS, Segments};
pub use values::ValueCounts;

/// Sums are taken for this many columns, or segments, at a time.
const LANES: usize = 8;

/// [`LANES`] sums, aligned so that an update touches one cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Lanes([f64; LANES]);

/// A column, as the bin of each row.
#[derive(Clone, Copy, Debug)]
pub struct CodedColumn<'a> {
    /// The bin of each row.
    pub codes: &'a [u8],
    /// The number of bins, up to 256.
    pub bins: usize,
    /// How many of the bins, from the first on, hold values. Rows in the others match nothing.
    pub value_bins: usize,
}

/// Coded columns of the same rows. An item is one bin of one column, numbered column by column.
#[derive(Clone, Debug)]
pub struct CodedTable<'a> {
    len: usize,
    columns: Vec<CodedColumn<'a>>,
    frequency: Option<&'a [f64]>,
    /// The first item of each column, and last the number of items.
    starts: Vec<usize>,
}

impl<'a> CodedTable<'a> {
    /// Checks the `columns` of `len` rows, each of which occurs once or else as often as
    /// `frequency` says.
    pub fn new(
        len: usize,
        columns: Vec<CodedColumn<'a>>,
        frequency: Option<&'a [f64]>,
    ) -> Result<Self> {
        let fits = |column: &CodedColumn| {
            let greatest = column.codes.iter().fold(0, |most, &code| code.max(most));
            column.codes.len() == len
                && (usize::from(greatest) + 1..=256).contains(&column.bins)
                && (1..=column.bins).contains(&column.value_bins)
        };
        if !columns.iter().all(fits) || frequency.is_some_and(|frequency| frequency.len() != len) {
            return Err(Error::Mismatch("the codes do not match their bins or their rows"));
        }
        let mut starts = vec![0];
        columns.iter().for_each(|column| starts.push(starts[starts.len() - 1] + column.bins));
        Ok(Self { len, columns, frequency, starts })
    }

    fn items(&self) -> usize {
        self.starts[self.columns.len()]
    }

    /// The items of a column that hold values.
    fn value_items(&self, column: usize) -> Range<usize> {
        self.starts[column]..self.starts[column] + self.columns[column].value_bins
    }

    /// How often a `row` occurs.
    #[inline(always)]
    fn times(&self, row: usize) -> f64 {
        self.frequency.map_or(1.0, |frequency| frequency[row])
    }

    /// The work of reading every code once.
    fn effort(&self) -> usize {
        self.len * self.columns.len()
    }
}

impl Lanes {
    #[inline(always)]
    fn add(&mut self, values: &Self, times: f64) {
        self.0 = std::array::from_fn(|lane| self.0[lane] + times * values.0[lane]);
    }
}
