//! What the columns of one batch share: their rows, and the classes of those.

use binsift_core::{Classes, encode};
use pyo3::prelude::*;

use crate::arrow::Column;
use crate::plan::{Member, Number, domain};
use crate::run::run;

fn classes(py: Python<'_>, column: &Column, classes: &Classes, threads: usize) -> PyResult<Column> {
    run(py, threads, |workers| encode(&column.view(), classes, workers)).map(Column::from)
}

/// The number of `cuts` below each value.
#[pyfunction]
pub fn classes_by_cuts(
    py: Python<'_>,
    column: &Column,
    kind: &Bound<'_, PyAny>,
    cuts: Vec<Number>,
    threads: usize,
) -> PyResult<Column> {
    classes(py, column, &Classes::Cuts(domain(kind)?, Number::values(cuts)), threads)
}

/// The place of each value among `levels`.
#[pyfunction]
#[pyo3(signature = (column, kind, levels, threads))]
pub fn classes_by_levels(
    py: Python<'_>,
    column: &Column,
    kind: Option<&Bound<'_, PyAny>>,
    levels: Vec<Member>,
    threads: usize,
) -> PyResult<Column> {
    let levels = levels.into_iter().map(Into::into).collect();
    classes(py, column, &Classes::Levels(kind.map(domain).transpose()?, levels), threads)
}

/// The target and weights of a batch, and which of its rows take part.
#[pyclass(frozen, module = "binsift._core")]
pub struct Rows {
    len: usize,
    columns: [Option<Py<Column>>; 4],
}

#[pymethods]
impl Rows {
    #[new]
    #[pyo3(signature = (len, *, target=None, keep=None, frequency=None, weights=None))]
    fn new(
        len: usize,
        target: Option<Py<Column>>,
        keep: Option<Py<Column>>,
        frequency: Option<Py<Column>>,
        weights: Option<Py<Column>>,
    ) -> Self {
        Self { len, columns: [target, keep, frequency, weights] }
    }
}

impl Rows {
    pub fn view(&self) -> binsift_core::Rows<'_> {
        let [target, keep, frequency, weights] =
            self.columns.each_ref().map(|column| Some(column.as_ref()?.get().view()));
        binsift_core::Rows { len: self.len, target, keep, frequency, weights }
    }
}
