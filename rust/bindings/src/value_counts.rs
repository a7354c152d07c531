//! The distinct values of a column, with the rows of each.

use binsift_core as core;
use numpy::PyArray1;
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use crate::arrow::Column;
use crate::macros::picklable;
use crate::rows::Rows;
use crate::run::{run, used_up};
use crate::values::{Level, Number, convert};

/// The distinct values of a column, with the rows of each. Merging uses them up, to spare a copy.
#[pyclass(module = "binsift._core")]
#[derive(Serialize, Deserialize)]
pub struct ValueCounts(Option<core::ValueCounts>);

#[pymethods]
impl ValueCounts {
    #[new]
    fn new(
        py: Python<'_>,
        column: &Column,
        rows: &Rows,
        max_exact: usize,
        threads: usize,
    ) -> PyResult<Self> {
        let counts = run(py, threads, |workers| {
            core::ValueCounts::of(&column.view(), &rows.view(), max_exact, workers)
        })?;
        Ok(Self(Some(counts)))
    }

    fn merge(&mut self, py: Python<'_>, other: &mut Self) -> PyResult<Self> {
        let (first, second) = self.0.take().zip(other.0.take()).ok_or_else(used_up)?;
        Ok(Self(Some(run(py, 1, |_| first.merge(second))?)))
    }

    #[getter]
    fn rows(&self) -> PyResult<u64> {
        Ok(self.counts()?.rows())
    }

    #[getter]
    fn distinct(&self) -> PyResult<u64> {
        Ok(self.counts()?.distinct())
    }

    #[getter]
    fn is_exact(&self) -> PyResult<bool> {
        Ok(self.counts()?.is_exact())
    }

    #[getter]
    fn look_whole(&self) -> PyResult<bool> {
        Ok(self.counts()?.look_whole())
    }

    fn commonest(&self, count: usize) -> PyResult<Vec<(Level, u64)>> {
        let commonest = self.counts()?.commonest(count);
        Ok(commonest.iter().map(|(value, rows)| (value.into(), *rows)).collect())
    }

    #[pyo3(signature = (*, are_ticks))]
    fn quartiles(&self, are_ticks: bool) -> PyResult<Vec<Number>> {
        Ok(convert(&self.counts()?.quartiles(are_ticks)))
    }

    fn quantiles(&self, shares: Vec<f64>) -> PyResult<Vec<f64>> {
        let counts = self.counts()?;
        Ok(shares.into_iter().filter_map(|share| counts.quantile(share)).collect())
    }

    fn histogram<'py>(
        &self,
        py: Python<'py>,
        edges: Vec<f64>,
    ) -> PyResult<Bound<'py, PyArray1<i64>>> {
        let bars = self.counts()?.histogram(&edges);
        Ok(PyArray1::from_iter(py, bars.into_iter().map(u64::cast_signed)))
    }
}

impl ValueCounts {
    fn counts(&self) -> PyResult<&core::ValueCounts> {
        self.0.as_ref().ok_or_else(used_up)
    }
}

picklable!(ValueCounts);
