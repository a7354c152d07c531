//! Clusters of dependent rows.

use binsift_core as core;
use numpy::PyArray1;
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use crate::arrow::{Column, views};
use crate::macros::{attributes, picklable};
use crate::rows::Rows;
use crate::run::{run, used_up};
use crate::target::Target;

/// The columns that make clusters, of which the first `naming` name one.
#[pyclass(frozen, module = "binsift._core")]
pub struct ClusterKeys {
    columns: Vec<Py<Column>>,
    naming: usize,
}

#[pymethods]
impl ClusterKeys {
    #[new]
    fn new(columns: Vec<Py<Column>>, naming: usize) -> Self {
        Self { columns, naming }
    }
}

impl ClusterKeys {
    fn with_view<T>(&self, work: impl FnOnce(core::ClusterKeys) -> T) -> T {
        work(core::ClusterKeys { columns: &views(&self.columns), naming: self.naming })
    }
}

/// The sums of the target by cluster. Merging and finishing use them up, to spare a copy.
#[pyclass(module = "binsift._core")]
#[derive(Serialize, Deserialize)]
pub struct ClusterSums(Option<core::ClusterSums>);

#[pymethods]
impl ClusterSums {
    #[new]
    fn new(
        py: Python<'_>,
        keys: &ClusterKeys,
        rows: &Rows,
        target: &Target,
        inferred: bool,
        all_rows: u64,
    ) -> PyResult<Self> {
        let target = core::Target { cluster_share: inferred.then_some(1.0), ..target.core };
        let sums = run(py, 1, |workers| {
            keys.with_view(|keys| {
                core::ClusterSums::scan(keys, &rows.view(), &target, all_rows, workers)
            })
        })?;
        Ok(Self(Some(sums)))
    }

    fn merge(&mut self, py: Python<'_>, other: &mut Self) -> PyResult<Self> {
        let (first, second) = self.0.take().zip(other.0.take()).ok_or_else(used_up)?;
        Ok(Self(Some(py.detach(|| first.merge(second)))))
    }

    fn finish(&mut self, py: Python<'_>, min_correlation: f64) -> PyResult<Clusters> {
        let sums = self.0.take().ok_or_else(used_up)?;
        Ok(Clusters(py.detach(|| sums.finish(min_correlation))))
    }
}

/// The clusters of a table.
#[pyclass(frozen, module = "binsift._core")]
#[derive(Serialize, Deserialize)]
pub struct Clusters(core::Clusters);

attributes!(Clusters.0 {
    count: u64,
    size: f64,
    intraclass_correlation: f64,
    design_effect: Option<f64>,
});

#[pymethods]
impl Clusters {
    fn correlated_weights<'py>(
        &self,
        py: Python<'py>,
        keys: &ClusterKeys,
        rows: &Rows,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let weights = run(py, 1, |workers| {
            keys.with_view(|keys| self.0.correlated_weights(keys, &rows.view(), workers))
        })?;
        Ok(PyArray1::from_vec(py, weights))
    }
}

picklable!(ClusterSums, Clusters);
