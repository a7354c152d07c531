//! The count of numbers in a column of text.

use binsift_core as core;
use pyo3::prelude::*;

use crate::arrow::Column;
use crate::macros::attributes;
use crate::run::run;

/// How many values of a column of text spell a number.
#[pyclass(frozen, module = "binsift._core")]
pub struct NumeralCounts(core::NumeralCounts);

attributes!(NumeralCounts.0 {
    numbers: usize,
    digits: usize,
    number_examples: Vec<String>,
    other_examples: Vec<String>,
});

#[pymethods]
impl NumeralCounts {
    #[new]
    fn new(py: Python<'_>, column: &Column) -> PyResult<Self> {
        run(py, 1, |_| core::NumeralCounts::of(&column.view())).map(Self)
    }
}
