//! The count of numbers in a column of text.

use binsift_core::NumeralCounts;
use pyo3::prelude::*;

use crate::arrow::Column;
use crate::run::run;

/// The counts of numbers and of plain digits; then some numbers, and some other values.
type Counts = (usize, usize, Vec<String>, Vec<String>);

/// How many values of a `column` of text spell a number.
#[pyfunction]
pub fn numerals(py: Python<'_>, column: &Column) -> PyResult<Counts> {
    let found = run(py, 1, |_| NumeralCounts::of(&column.view()))?;
    Ok((found.numbers, found.digits, found.number_examples, found.other_examples))
}
