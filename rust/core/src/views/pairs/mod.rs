//! The counts and sums of all pairs of columns, and the statistics that follow from them.
//!
//! | file | job |
//! |---|---|
//! | `moments` | sums the products of numbers, among themselves and within bins |
//! | `associations` | one measure for each pair of columns |
//! | `lifts`, `fisher` | the pairs of bins that occur together, and their test |
//! | `correlations` | the correlations among single bins and numbers |

mod associations;
mod correlations;
mod fisher;
mod lifts;
mod moments;

use serde::{Deserialize, Serialize};

use super::{CodedColumn, CodedTable};
use crate::count::add;
use crate::{Axis, Error, JointColumns, Options, Origin, Result, Rows, Target, Values, Workers};
pub use associations::Associations;
pub use correlations::{Correlations, PooledItems};
pub use lifts::{Lift, LiftLimits};
use moments::CrossProducts;
pub use moments::ScaledColumn;

/// A share this close to none or to all is rounding.
const ROUNDING: f64 = 1e-11;

/// The counts and sums of every pair among some coded columns and some numbers.
///
/// An item is one bin of a coded column, numbered column by column. The numbers follow on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PairSums {
    rows: f64,
    columns: Vec<ColumnCounts>,
    products: CrossProducts,
}

/// The counts of one coded column.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct ColumnCounts {
    first_item: usize,
    /// How many of the bins, from the first on, hold values.
    value_bins: usize,
    /// The rows of each bin.
    rows: Vec<f64>,
    /// A row for each bin, with the rows that it shares with each item of the later columns.
    shared: Vec<f64>,
}

/// The contingency table of two coded columns.
struct Crosstab<'a> {
    first: &'a ColumnCounts,
    second: &'a ColumnCounts,
    /// The counts from the table's first cell on, and the distance from one of its rows to the next.
    counts: &'a [f64],
    stride: usize,
}

/// The margins of a [`Crosstab`] over the values of the other column.
#[derive(Default)]
struct Margins {
    /// For each bin of the first column, its rows in which the second has a value.
    first: Vec<f64>,
    /// For each bin of the second column, its rows in which the first has a value.
    second: Vec<f64>,
    /// The rows in which both have a value.
    both: f64,
}

impl CodedTable<'_> {
    /// Counts and sums all pairs among the coded columns and `numbers`, which have the same rows.
    pub fn pair_sums(&self, numbers: &[ScaledColumn], workers: &Workers) -> Result<PairSums> {
        Ok(PairSums {
            rows: self.frequency.map_or(self.len as f64, |frequency| frequency.iter().sum()),
            columns: self.pair_counts(workers)?,
            products: self.cross_products(numbers, workers)?,
        })
    }

    fn pair_counts(&self, workers: &Workers) -> Result<Vec<ColumnCounts>> {
        if self.columns.is_empty() {
            return Ok(Vec::new());
        }
        let axis = |&CodedColumn { codes, bins, value_bins }| Axis {
            codes,
            bins,
            value_bins,
            origin: Origin::Fixed,
        };
        let axes: Vec<Axis> = self.columns.iter().map(axis).collect();
        let frequency = self.frequency.map(|frequency| Values::F64(frequency).into());
        let (rows, options) = (Rows { frequency, ..Rows::new(self.len) }, Options::default());
        let joint = JointColumns::new(&axes, &rows, &Target::ROWS_ONLY, &options, workers)?;
        let counts = |(column, shared): (usize, Vec<f64>)| ColumnCounts {
            first_item: self.starts[column],
            value_bins: self.columns[column].value_bins,
            rows: joint.rows_by_bin(column),
            shared,
        };
        Ok(joint.pairs(&self.starts)?.into_iter().enumerate().map(counts).collect())
    }
}

impl PairSums {
    /// The sums of both batches of the same columns.
    pub fn merge(mut self, other: &Self) -> Result<Self> {
        let shape = |column: &ColumnCounts| (column.rows.len(), column.value_bins);
        if !self.columns.iter().map(shape).eq(other.columns.iter().map(shape)) {
            return Err(Error::Mismatch("the batches differ in their bins"));
        }
        self.products.merge(&other.products)?;
        self.rows += other.rows;
        for (column, other) in self.columns.iter_mut().zip(&other.columns) {
            add(&mut column.rows, &other.rows);
            add(&mut column.shared, &other.shared);
        }
        Ok(self)
    }

    /// The table of the coded column `first` and a later one.
    fn crosstab(&self, first: usize, second: usize) -> Crosstab<'_> {
        let (first, second) = (&self.columns[first], &self.columns[second]);
        let start = second.first_item - first.first_item - first.rows.len();
        let stride = first.shared.len() / first.rows.len();
        Crosstab { first, second, counts: &first.shared[start..], stride }
    }
}

impl ColumnCounts {
    /// The rows in which the column has a value.
    fn value_rows(&self) -> f64 {
        self.rows[..self.value_bins].iter().sum()
    }

    /// The items that hold values.
    fn value_items(&self) -> std::ops::Range<usize> {
        self.first_item..self.first_item + self.value_bins
    }
}

impl Crosstab<'_> {
    /// The rows that a `bin` of the first column shares with each bin of the second.
    fn row(&self, bin: usize) -> &[f64] {
        &self.counts[bin * self.stride..][..self.second.rows.len()]
    }
}

impl Margins {
    /// Takes the margins of `table`. There may be millions of tables, so they share these lists.
    fn load(&mut self, table: &Crosstab) {
        let with_value = |bin| table.row(bin)[..table.second.value_bins].iter().sum::<f64>();
        self.first.clear();
        self.first.extend((0..table.first.rows.len()).map(with_value));
        self.second.clear();
        self.second.resize(table.second.rows.len(), 0.0);
        (0..table.first.value_bins).for_each(|bin| add(&mut self.second, table.row(bin)));
        self.both = self.first[..table.first.value_bins].iter().sum();
    }
}

/// Copies the upper triangle of a square `matrix` of this `size` to the lower.
fn mirror(matrix: &mut [f64], size: usize) {
    // In strips of columns, so that the cache lines that are read down a column serve again.
    const STRIP: usize = 64;
    for start in (0..size).step_by(STRIP) {
        for row in start..size {
            for column in start..row.min(start + STRIP) {
                matrix[row * size + column] = matrix[column * size + row];
            }
        }
    }
}
