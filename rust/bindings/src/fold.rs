//! The fold and its scans, as picklable Python objects.

use binsift_core as core;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde::Serialize;

use crate::arrow::Column;
use crate::batch::Rows;
use crate::outcome::{layout, outcome};
use crate::plan::plan;
use crate::run::{run, value_error};
use crate::settings::Settings;

type Reduced<'py> = PyResult<(Bound<'py, PyAny>, (Vec<u8>,))>;

fn reduce<'py>(object: &Bound<'py, PyAny>, state: &impl Serialize) -> Reduced<'py> {
    Ok((
        object.get_type().getattr("_restore")?,
        (postcard::to_stdvec(state).map_err(value_error)?,),
    ))
}

/// What one pass learns from some rows. Merging and advancing use a scan up, to spare a copy.
#[pyclass(module = "binsift._core")]
pub struct Scan(Option<core::Scan>);

impl Scan {
    fn take(&mut self) -> PyResult<core::Scan> {
        self.0.take().ok_or_else(|| value_error("the scan has been used up"))
    }
}

#[pymethods]
impl Scan {
    fn merge(&mut self, py: Python<'_>, other: &mut Self) -> PyResult<Self> {
        let (own, more) = (self.take()?, other.take()?);
        run(py, 1, |_| own.merge(more)).map(|scan| Self(Some(scan)))
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> Reduced<'py> {
        reduce(this, &this.try_borrow()?.0)
    }

    #[staticmethod]
    fn _restore(state: &[u8]) -> PyResult<Self> {
        postcard::from_bytes(state).map(Self).map_err(value_error)
    }
}

/// Columns on their way to their bins.
#[pyclass(module = "binsift._core")]
pub struct Fold(core::Fold);

#[pymethods]
impl Fold {
    #[new]
    fn new(plans: Vec<(Bound<'_, PyAny>, Settings)>) -> PyResult<Self> {
        let read = |(own, settings): (_, Settings)| Ok((plan(&own)?, settings.try_into()?));
        Ok(Self(core::Fold::new(plans.into_iter().map(read).collect::<PyResult<_>>()?)))
    }

    fn pending(&self) -> Vec<usize> {
        self.0.pending()
    }

    fn validating<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyDict>>> {
        self.0.validating().into_iter().map(|cells| layout(py, cells)).collect()
    }

    fn scan(
        &self,
        py: Python<'_>,
        columns: Vec<Py<Column>>,
        rows: &Rows,
        threads: usize,
    ) -> PyResult<Scan> {
        let scan = run(py, threads, |workers| {
            let columns: Vec<_> = columns.iter().map(|column| column.get().view()).collect();
            self.0.scan(&columns, &rows.view(), workers)
        });
        Ok(Scan(Some(scan?)))
    }

    fn advance(&mut self, py: Python<'_>, scan: &mut Scan, threads: usize) -> PyResult<()> {
        let scan = scan.take()?;
        run(py, threads, |workers| self.0.advance(scan, workers))
    }

    fn finish<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyDict>>> {
        self.0.finish().into_iter().map(|found| outcome(py, found)).collect()
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> Reduced<'py> {
        reduce(this, &this.try_borrow()?.0)
    }

    #[staticmethod]
    fn _restore(state: &[u8]) -> PyResult<Self> {
        postcard::from_bytes(state).map(Self).map_err(value_error)
    }
}
