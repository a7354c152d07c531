//! Pearson's r, Cramér's V and the correlation ratio, each on the rows that have both values.

use super::moments::Moments;
use super::{Margins, PairSums, ROUNDING, mirror};
use crate::{Error, Result, Workers};

/// If gaps leave a pair under half of the rows, it has no value where chance alone would give more.
const MAX_CHANCE: f64 = 0.2;

/// Symmetric matrices over some columns, row by row. Their diagonals hold ones.
#[derive(Clone, Debug)]
pub struct Associations {
    /// Pearson's r for two numbers, Cramér's V for two coded columns, and else the correlation
    /// ratio. NaN if a column is constant in the pair's rows, or if those are too few.
    pub values: Vec<f64>,
    /// The rows in which both columns have a value.
    pub rows: Vec<f64>,
    /// The root of the mean squared value if the columns were independent.
    pub chance: Vec<f64>,
}

/// The association of two columns.
struct Measure {
    value: f64,
    rows: f64,
    /// The mean squared value of independent columns, times one less than the rows.
    freedom: f64,
}

/// A column, by its position among those of its kind.
#[derive(Clone, Copy)]
enum Source {
    Coded(usize),
    Number(usize),
}

impl PairSums {
    /// Measures every pair of columns. `is_number` says how the numbers and the coded columns
    /// alternate in the matrices; each kind keeps its order.
    pub fn associations(&self, is_number: &[bool], workers: &Workers) -> Result<Associations> {
        let mut numbers = (0..self.products.numbers()).map(Source::Number);
        let mut coded = (0..self.columns.len()).map(Source::Coded);
        let size = numbers.len() + coded.len();
        let next = |&is_number: &bool| if is_number { numbers.next() } else { coded.next() };
        let sources: Vec<Source> = is_number.iter().map_while(next).collect();
        if sources.len() != size || is_number.len() != size {
            return Err(Error::Mismatch("the kinds do not match the columns"));
        }
        let [mut values, mut rows, mut chance] = [(); 3].map(|()| vec![1.0; size * size]);
        let mut margins = Margins::default();
        for first in 0..size {
            workers.check()?;
            for second in first + 1..size {
                let measure = match (sources[first], sources[second]) {
                    (Source::Coded(a), Source::Coded(b)) => self.cramers_v(a, b, &mut margins),
                    (Source::Number(a), Source::Number(b)) => self.pearson(a, b),
                    (Source::Coded(column), Source::Number(number))
                    | (Source::Number(number), Source::Coded(column)) => self.eta(column, number),
                };
                let cell = first * size + second;
                values[cell] = measure.reported(self.rows);
                rows[cell] = measure.rows;
                chance[cell] = measure.chance();
            }
        }
        [&mut values, &mut rows, &mut chance].into_iter().for_each(|matrix| mirror(matrix, size));
        Ok(Associations { values, rows, chance })
    }

    fn pearson(&self, first: usize, second: usize) -> Measure {
        let (x, y) = (self.products.beside(first, second), self.products.beside(second, first));
        let covariation = self.products.product(first, second) - x.sum * y.sum / x.rows;
        let value = covariation / (scatter(x).sqrt() * scatter(y).sqrt());
        Measure { value, rows: x.rows, freedom: 1.0 }
    }

    fn eta(&self, column: usize, number: usize) -> Measure {
        let column = &self.columns[column];
        let total = self.products.in_values(number, column);
        let (mut between, mut levels) = (0.0, 0.0);
        for item in column.value_items() {
            let bin = self.products.in_item(number, item);
            if bin.rows > 0.0 {
                between += bin.rows * (bin.sum / bin.rows - total.sum / total.rows).powi(2);
                levels += 1.0;
            }
        }
        let value = if levels > 1.0 { (between / scatter(total)).sqrt() } else { f64::NAN };
        Measure { value, rows: total.rows, freedom: levels - 1.0 }
    }

    fn cramers_v(&self, first: usize, second: usize, margins: &mut Margins) -> Measure {
        let table = self.crosstab(first, second);
        margins.load(&table);
        let first = &margins.first[..table.first.value_bins];
        let second = &margins.second[..table.second.value_bins];
        let mut chi_squared = 0.0;
        for (bin, first_rows) in first.iter().enumerate() {
            let share = first_rows / margins.both;
            let cell = |(count, second_rows): (&f64, &f64)| {
                let expected = share * second_rows;
                if expected > 0.0 { (count - expected).powi(2) / expected } else { 0.0 }
            };
            chi_squared += table.row(bin).iter().zip(second).map(cell).sum::<f64>();
        }
        let [a, b] = [first, second]
            .map(|margin| margin.iter().filter(|&&rows| rows > 0.0).count() as f64 - 1.0);
        let value =
            if a.min(b) > 0.0 { (chi_squared / margins.both / a.min(b)).sqrt() } else { f64::NAN };
        Measure { value, rows: margins.both, freedom: a.max(b) }
    }
}

impl Measure {
    fn chance(&self) -> f64 {
        (self.freedom / (self.rows - 1.0)).sqrt()
    }

    /// The value to report for a table of `all_rows`.
    fn reported(&self, all_rows: f64) -> f64 {
        let has_enough_rows = self.rows >= all_rows / 2.0 || self.chance() <= MAX_CHANCE;
        match self.value {
            _ if !has_enough_rows => f64::NAN,
            value if value.abs() > 1.0 - ROUNDING => value.signum(),
            value => value,
        }
    }
}

/// The sum of squares about the mean; NaN if the values are all alike.
fn scatter(Moments { rows, sum, squares }: Moments) -> f64 {
    let scatter = squares - sum * sum / rows;
    if scatter > ROUNDING * squares { scatter } else { f64::NAN }
}
