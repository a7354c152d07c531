//! Digests of columns, as picklable Python objects.

use binsift_core as core;
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use crate::arrow::{Column, views};
use crate::macros::picklable;
use crate::run::run;

/// What is kept of a column's rows, to tell whether a later pass meets the same ones.
#[pyclass(frozen, module = "binsift._core")]
#[derive(Serialize, Deserialize)]
pub struct Digest(core::Digest);

#[pymethods]
impl Digest {
    fn merge(&self, other: &Self) -> Self {
        Self(self.0.merge(other.0))
    }

    fn matches(&self, other: &Self) -> bool {
        self.0.matches(other.0)
    }
}

picklable!(Digest);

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
