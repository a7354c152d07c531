//! What the columns of one batch share: their target and weights.

use pyo3::prelude::*;

use crate::arrow::Column;

/// The target and weights of a batch, and which of its rows take part.
#[pyclass(frozen, module = "binsift._core")]
pub struct Rows {
    len: usize,
    columns: [Option<Py<Column>>; 6],
}

#[pymethods]
impl Rows {
    #[new]
    #[pyo3(signature = (len, *, target=None, keep=None, frequency=None, weights=None, correlated_weights=None, strata=None))]
    fn new(
        len: usize,
        target: Option<Py<Column>>,
        keep: Option<Py<Column>>,
        frequency: Option<Py<Column>>,
        weights: Option<Py<Column>>,
        correlated_weights: Option<Py<Column>>,
        strata: Option<Py<Column>>,
    ) -> Self {
        Self { len, columns: [target, keep, frequency, weights, correlated_weights, strata] }
    }
}

impl Rows {
    /// Borrows the columns for the core.
    pub fn view(&self) -> binsift_core::Rows<'_> {
        let [target, keep, frequency, weights, correlated_weights, strata] =
            self.columns.each_ref().map(|column| Some(column.as_ref()?.get().view()));
        binsift_core::Rows {
            len: self.len,
            target,
            keep,
            frequency,
            weights,
            correlated_weights,
            strata,
        }
    }
}
