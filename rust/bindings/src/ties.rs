//! Samples of the rows that share a value, as picklable Python objects.

use binsift_core as core;
use pyo3::prelude::*;

use crate::arrow::{Column, views};
use crate::batch::Rows;
use crate::pickle::{Reduced, reduce, restore};
use crate::run::run;

/// The sampled values of some key columns, each with its rows.
#[pyclass(frozen, module = "binsift._core")]
pub struct Ties(core::ValueSample);

#[pymethods]
impl Ties {
    fn merge(&self, other: &Self) -> Self {
        let mut both = self.0.clone();
        both.merge(other.0.clone());
        Self(both)
    }

    fn distinct(&self) -> f64 {
        self.0.distinct()
    }

    fn is_identifier(&self) -> bool {
        self.0.is_identifier()
    }

    fn has_repeats(&self) -> bool {
        self.0.has_repeats()
    }

    fn may_repeat(&self) -> bool {
        self.0.may_repeat()
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> Reduced<'py> {
        reduce(this, &this.get().0)
    }

    #[staticmethod]
    fn _restore(state: &[u8]) -> PyResult<Self> {
        restore(state).map(Self)
    }
}

/// The key columns of a sample, and any column to tag its rows with.
type Sample = (Vec<Py<Column>>, Option<Py<Column>>);

/// The ties of each of `samples`.
#[pyfunction]
pub fn ties(
    py: Python<'_>,
    samples: Vec<Sample>,
    skips_common: bool,
    rows: &Rows,
    threads: usize,
) -> PyResult<Vec<Ties>> {
    let found = run(py, threads, |workers| {
        let columns: Vec<_> = samples
            .iter()
            .map(|(keys, tag)| (views(keys), tag.as_ref().map(|tag| tag.get().view())))
            .collect();
        let samples = columns.iter().map(|(keys, tag)| (keys.iter().collect(), tag.as_ref()));
        core::ValueSample::of(&samples.collect::<Vec<_>>(), skips_common, &rows.view(), workers)
    })?;
    Ok(found.into_iter().map(Ties).collect())
}

/// The intraclass correlation in each of `samples`.
#[pyfunction]
pub fn correlations(
    py: Python<'_>,
    samples: Vec<(Py<Ties>, bool, bool)>,
    threads: usize,
) -> PyResult<Vec<(f64, bool, f64, f64)>> {
    let found = run(py, threads, |workers| {
        let own = samples.iter().map(|(ties, ordered, beyond)| core::CorrelationQuery {
            sample: &ties.get().0,
            tags_are_ordered: *ordered,
            beyond_neighbours: *beyond,
        });
        core::ValueSample::correlations(own.collect(), workers)
    })?;
    Ok(found.iter().map(|own| (own.value, own.is_sure, own.size, own.mean_size)).collect())
}

/// The rows that are equal in all columns, and those that differ in one.
#[pyclass(frozen, module = "binsift._core")]
pub struct Repeats(core::DuplicateRows);

#[pymethods]
impl Repeats {
    #[new]
    fn new(
        py: Python<'_>,
        columns: Vec<Py<Column>>,
        rows: &Rows,
        threads: usize,
    ) -> PyResult<Self> {
        let scan = |workers: &core::Workers| {
            core::DuplicateRows::of(&Vec::from_iter(&views(&columns)), &rows.view(), workers)
        };
        run(py, threads, scan).map(Self)
    }

    fn merge(&self, other: &Self) -> Self {
        Self(self.0.clone().merge(other.0.clone()))
    }

    fn are_copies(&self) -> bool {
        self.0.are_copies()
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> Reduced<'py> {
        reduce(this, &this.get().0)
    }

    #[staticmethod]
    fn _restore(state: &[u8]) -> PyResult<Self> {
        restore(state).map(Self)
    }
}
