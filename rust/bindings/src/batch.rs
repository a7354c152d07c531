//! What the columns of one batch share.

use binsift_core::{Classes, Target, encode};
use pyo3::prelude::*;

use crate::arrow::Column;
use crate::plan::{Member, Number, domain};
use crate::run::run;

/// The class of each row of a batch.
#[pyclass(frozen, module = "binsift._core")]
pub struct Codes(Vec<u16>);

impl Codes {
    fn new(py: Python<'_>, column: &Column, classes: &Classes, threads: usize) -> PyResult<Self> {
        run(py, threads, |workers| encode(&column.view(), column.len(), classes, workers)).map(Self)
    }
}

#[pymethods]
impl Codes {
    #[staticmethod]
    fn from_cuts(
        py: Python<'_>,
        column: &Column,
        kind: &Bound<'_, PyAny>,
        cuts: Vec<Number>,
        threads: usize,
    ) -> PyResult<Self> {
        Self::new(py, column, &Classes::Cuts(domain(kind)?, Number::values(cuts)), threads)
    }

    #[staticmethod]
    #[pyo3(signature = (column, kind, levels, threads))]
    fn from_levels(
        py: Python<'_>,
        column: &Column,
        kind: Option<&Bound<'_, PyAny>>,
        levels: Vec<Member>,
        threads: usize,
    ) -> PyResult<Self> {
        let levels = levels.into_iter().map(Into::into).collect();
        Self::new(py, column, &Classes::Levels(kind.map(domain).transpose()?, levels), threads)
    }
}

#[derive(FromPyObject)]
enum Labels {
    Classes(Py<Codes>),
    Continuous(Py<Column>),
}

/// The target and weights of a batch, and which of its rows take part.
#[pyclass(frozen, module = "binsift._core")]
pub struct Rows {
    len: usize,
    target: Option<Labels>,
    keep: Option<Py<Column>>,
    frequency: Option<Py<Column>>,
    weights: Option<Py<Column>>,
}

#[pymethods]
impl Rows {
    #[new]
    #[pyo3(signature = (len, *, target=None, keep=None, frequency=None, weights=None))]
    fn new(
        len: usize,
        target: Option<Labels>,
        keep: Option<Py<Column>>,
        frequency: Option<Py<Column>>,
        weights: Option<Py<Column>>,
    ) -> Self {
        Self { len, target, keep, frequency, weights }
    }
}

impl Rows {
    pub fn view(&self) -> binsift_core::Rows<'_> {
        let [keep, frequency, weights] = [&self.keep, &self.frequency, &self.weights]
            .map(|column| column.as_ref().map(|column| column.get().view()));
        let target = match &self.target {
            None => Target::None,
            Some(Labels::Classes(codes)) => Target::Classes(&codes.get().0),
            Some(Labels::Continuous(values)) => Target::Continuous(values.get().view()),
        };
        binsift_core::Rows { len: self.len, target, keep, frequency, weights }
    }
}
