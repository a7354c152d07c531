//! Samples of the rows that share a value, which show identifiers, keys and copied rows.

use binsift_core as core;
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use crate::arrow::{Column, views};
use crate::macros::{attributes, picklable};
use crate::rows::Rows;
use crate::run::run;

/// The sampled values of some key columns, each with its rows.
#[pyclass(frozen, module = "binsift._core")]
#[derive(Serialize, Deserialize)]
pub struct ValueSample(core::ValueSample);

#[pymethods]
impl ValueSample {
    fn merge(&self, other: &Self) -> Self {
        let mut both = self.0.clone();
        both.merge(other.0.clone());
        Self(both)
    }

    #[getter]
    fn distinct(&self) -> f64 {
        self.0.distinct()
    }

    #[getter]
    fn is_identifier(&self) -> bool {
        self.0.is_identifier()
    }

    #[getter]
    fn has_repeats(&self) -> bool {
        self.0.has_repeats()
    }

    #[getter]
    fn may_repeat(&self) -> bool {
        self.0.may_repeat()
    }
}

/// A sample of each of `keys`, whose rows carry the values of any column in `tags`.
#[pyfunction]
pub fn sample_values(
    py: Python<'_>,
    keys: Vec<Vec<Py<Column>>>,
    tags: Vec<Option<Py<Column>>>,
    skips_common: bool,
    rows: &Rows,
    threads: usize,
) -> PyResult<Vec<ValueSample>> {
    let samples = run(py, threads, |workers| {
        let keys = Vec::from_iter(keys.iter().map(|columns| views(columns)));
        let tags = Vec::from_iter(tags.iter().map(|tag| Some(tag.as_ref()?.get().view())));
        let asked = keys.iter().zip(&tags).map(|(key, tag)| (key.iter().collect(), tag.as_ref()));
        core::ValueSample::of(&Vec::from_iter(asked), skips_common, &rows.view(), workers)
    })?;
    Ok(samples.into_iter().map(ValueSample).collect())
}

/// How far the tags agree among the rows of a value.
#[pyclass(frozen, module = "binsift._core")]
pub struct IntraclassCorrelation(core::IntraclassCorrelation);

attributes!(IntraclassCorrelation.0 { value: f64, is_sure: bool, size: f64, mean_size: f64 });

/// The intraclass correlation in each of `samples`.
#[pyfunction]
pub fn correlations(
    py: Python<'_>,
    samples: Vec<Py<ValueSample>>,
    tags_are_ordered: Vec<bool>,
    beyond_neighbours: Vec<bool>,
    threads: usize,
) -> PyResult<Vec<IntraclassCorrelation>> {
    let queries = samples.iter().zip(tags_are_ordered).zip(beyond_neighbours).map(
        |((sample, tags_are_ordered), beyond_neighbours)| core::CorrelationQuery {
            sample: &sample.get().0,
            tags_are_ordered,
            beyond_neighbours,
        },
    );
    let measured =
        run(py, threads, |workers| core::ValueSample::correlations(queries.collect(), workers))?;
    Ok(measured.into_iter().map(IntraclassCorrelation).collect())
}

/// The rows that are equal in all columns, and those that differ in one.
#[pyclass(frozen, module = "binsift._core")]
#[derive(Serialize, Deserialize)]
pub struct DuplicateRows(core::DuplicateRows);

#[pymethods]
impl DuplicateRows {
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

    #[getter]
    fn are_copies(&self) -> bool {
        self.0.are_copies()
    }
}

picklable!(ValueSample, DuplicateRows);
