//! The correlations among numbers and the indicators of single bins.
//!
//! Each is centred on the rows in which its column has a value, and is 0 in the others. So a
//! missing value counts as the mean.

use super::{ColumnCounts, Margins, PairSums, ROUNDING, mirror};
use crate::{Error, Result, Workers};

/// Which bins stand for a column whose rare levels are pooled: only the commonest.
#[derive(Clone, Copy, Debug)]
pub struct PooledItems<'a> {
    /// For each coded column, the bin that is its pool, if it has one.
    pub pools: &'a [Option<usize>],
    /// The most bins to take of such a column.
    pub max_bins: usize,
    /// The least share of all rows that such a bin must have.
    pub min_share: f64,
}

/// The correlations among the items that vary.
#[derive(Clone, Debug)]
pub struct Correlations {
    /// The items, as [`PairSums`] numbers them.
    pub items: Vec<usize>,
    /// A row for each of `items`, with its correlation with each.
    pub matrix: Vec<f64>,
}

/// A number, or the indicator of a bin.
struct Variable {
    /// The position of its column among the coded columns and then the numbers.
    column: usize,
    /// Its bin; 0 for a number.
    bin: usize,
    mean: f64,
    /// The root of its sum of squares about the mean.
    spread: f64,
}

/// The sums of two variables, x and y, over the rows in which both columns have a value.
struct Sums {
    rows: f64,
    x: f64,
    y: f64,
    xy: f64,
}

impl Sums {
    /// The sum of products about these means.
    fn scatter(&self, x_mean: f64, y_mean: f64) -> f64 {
        self.xy - y_mean * self.x - x_mean * (self.y - y_mean * self.rows)
    }
}

impl PairSums {
    /// Correlates all numbers and all bins that hold values, but for the bins that `pooled` omits.
    pub fn correlations(&self, pooled: PooledItems, workers: &Workers) -> Result<Correlations> {
        if pooled.pools.len() != self.columns.len() {
            return Err(Error::Mismatch("the pools do not match the columns"));
        }
        let (items, variables): (Vec<usize>, Vec<Variable>) = self.variables(pooled).unzip();
        let size = variables.len();
        let by_column: Vec<&[Variable]> = variables.chunk_by(|a, b| a.column == b.column).collect();
        let (mut matrix, mut margins) = (vec![0.0; size * size], Margins::default());
        let mut top = 0;
        for (position, &xs) in by_column.iter().enumerate() {
            workers.check()?;
            let mut left = top;
            for &ys in &by_column[position..] {
                let mut fill = |sums: &dyn Fn(usize, usize) -> Sums| {
                    for (row, x) in (top..).zip(xs) {
                        for (cell, y) in matrix[row * size + left..].iter_mut().zip(ys) {
                            let scatter = sums(x.bin, y.bin).scatter(x.mean, y.mean);
                            *cell = (scatter / y.spread / x.spread).clamp(-1.0, 1.0);
                        }
                    }
                };
                self.with_sums(xs[0].column, ys[0].column, &mut margins, &mut fill);
                left += ys.len();
            }
            top += xs.len();
        }
        mirror(&mut matrix, size);
        Ok(Correlations { items, matrix })
    }

    /// The variables to correlate, each after its item. Those of a column come together.
    fn variables(&self, pooled: PooledItems) -> impl Iterator<Item = (usize, Variable)> {
        let coded = self.columns.iter().enumerate().flat_map(move |(column, counts)| {
            let (bins, rows) =
                (self.chosen_bins(counts, pooled.pools[column], pooled), counts.value_rows());
            bins.into_iter().map(move |bin| {
                (counts.first_item + bin, column, bin, indicator_sums(counts, rows, bin, bin))
            })
        });
        let bins: usize = self.columns.iter().map(|counts| counts.rows.len()).sum();
        let numbers = (0..self.products.numbers()).map(move |number| {
            (bins + number, self.columns.len() + number, 0, self.number_sums(number, number))
        });
        coded.chain(numbers).filter_map(|(item, column, bin, sums)| {
            let mean = sums.x / sums.rows.max(1.0);
            let scatter = sums.scatter(mean, mean);
            // A number whose only other values are infinite does not vary.
            (scatter > ROUNDING * sums.xy)
                .then(|| (item, Variable { column, bin, mean, spread: scatter.sqrt() }))
        })
    }

    /// The bins that stand for a column with these `counts`.
    fn chosen_bins(
        &self,
        counts: &ColumnCounts,
        pool: Option<usize>,
        pooled: PooledItems,
    ) -> Vec<usize> {
        let mut bins: Vec<usize> =
            (0..counts.value_bins).filter(|&bin| Some(bin) != pool).collect();
        if pool.is_some() {
            bins.sort_by(|&a, &b| counts.rows[b].total_cmp(&counts.rows[a]));
            bins.truncate(pooled.max_bins);
            bins.retain(|&bin| counts.rows[bin] >= pooled.min_share * self.rows);
        }
        bins
    }

    /// Calls `visit` with a function that gives the sums of a bin of the column `first` and a bin
    /// of the column `second`, which is the same or a later one.
    fn with_sums(
        &self,
        first: usize,
        second: usize,
        margins: &mut Margins,
        mut visit: impl FnMut(&dyn Fn(usize, usize) -> Sums),
    ) {
        let coded = self.columns.len();
        match (self.columns.get(first), second.checked_sub(coded)) {
            (None, _) => visit(&|_, _| self.number_sums(first - coded, second - coded)),
            (Some(counts), Some(number)) => {
                let total = self.products.in_values(number, counts);
                visit(&|bin, _| {
                    let in_bin = self.products.in_item(number, counts.first_item + bin);
                    Sums { rows: total.rows, x: in_bin.rows, y: total.sum, xy: in_bin.sum }
                });
            }
            (Some(counts), None) if first == second => {
                let rows = counts.value_rows();
                visit(&|a, b| indicator_sums(counts, rows, a, b));
            }
            (Some(_), None) => {
                let table = self.crosstab(first, second);
                margins.load(&table);
                let Margins { first, second, both } = &*margins;
                visit(&|a, b| Sums { rows: *both, x: first[a], y: second[b], xy: table.row(a)[b] });
            }
        }
    }

    fn number_sums(&self, first: usize, second: usize) -> Sums {
        let (x, y) = (self.products.beside(first, second), self.products.beside(second, first));
        Sums { rows: x.rows, x: x.sum, y: y.sum, xy: self.products.product(first, second) }
    }
}

/// The sums of the bins `a` and `b` of one column, which has a value in this many `rows`.
fn indicator_sums(counts: &ColumnCounts, rows: f64, a: usize, b: usize) -> Sums {
    let xy = if a == b { counts.rows[a] } else { 0.0 };
    Sums { rows, x: counts.rows[a], y: counts.rows[b], xy }
}
