//! Digests of columns, as picklable Python objects.

use binsift_core as core;
use pyo3::prelude::*;

use crate::arrow::{Column, views};
use crate::pickle::{Reduced, reduce, restore};
use crate::run::run;

/// What is kept of a column's rows, to tell whether a later pass meets the same ones.
#[pyclass(frozen, module = "binsift._core")]
pub struct Digest(core::Digest);

#[pymethods]
impl Digest {
    fn merge(&self, other: &Self) -> Self {
        Self(self.0.merge(other.0))
    }

    fn matches(&self, other: &Self) -> bool {
        self.0.matches(other.0)
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> Reduced<'py> {
        reduce(this, &this.get().0)
    }

    #[staticmethod]
    fn _restore(state: &[u8]) -> PyResult<Self> {
        restore(state).map(Self)
    }
}

/// The digest of each of `columns`, whose rows have their target and weights in `shared`.
#[pyfunction]
pub fn digest(
    py: Python<'_>,
    columns: Vec<Py<Column>>,
    shared: Vec<Py<Column>>,
    threads: usize,
) -> PyResult<Vec<Digest>> {
    let digests =
        run(py, threads, |workers| core::digest(&views(&columns), &views(&shared), workers))?;
    Ok(digests.into_iter().map(Digest).collect())
}
