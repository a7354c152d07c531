//! The fold and its scans, as picklable Python objects.

use binsift_core as core;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrow::{Column, views};
use crate::batch::Rows;
use crate::outcome::{layout, outcome};
use crate::pickle::{Reduced, reduce, restore};
use crate::plan::plan;
use crate::run::{run, value_error};
use crate::settings::Settings;

/// What one pass learns from some rows. Merging and advancing use a scan up, to spare a copy.
#[pyclass(module = "binsift._core")]
pub struct Scan(Option<core::Scan>);

fn used_up() -> PyErr {
    value_error("the scan has been used up")
}

impl Scan {
    fn take(&mut self) -> PyResult<core::Scan> {
        self.0.take().ok_or_else(used_up)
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
        restore(state).map(Self)
    }
}

/// Columns on their way to their bins.
#[pyclass(module = "binsift._core")]
pub struct Fold(core::Fold);

#[pymethods]
impl Fold {
    #[new]
    fn new(plans: Vec<(Bound<'_, PyAny>, Settings)>) -> PyResult<Self> {
        let read = |(method, settings): (_, Settings)| {
            let (target, options) = settings.split()?;
            Ok((plan(&method)?, target, options))
        };
        Ok(Self(core::Fold::new(plans.into_iter().map(read).collect::<PyResult<_>>()?)))
    }

    fn pending(&self) -> Vec<usize> {
        self.0.pending()
    }

    fn validating<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyDict>>> {
        self.0.validating().into_iter().map(|cells| layout(py, cells)).collect()
    }

    #[pyo3(signature = (columns, rows, threads, groups=None))]
    fn scan(
        &self,
        py: Python<'_>,
        columns: Vec<Py<Column>>,
        rows: &Rows,
        threads: usize,
        groups: Option<Vec<(usize, usize)>>,
    ) -> PyResult<Scan> {
        let scan = run(py, threads, |workers| {
            let (columns, rows) = (views(&columns), rows.view());
            let Some(groups) = groups else { return self.0.scan(&columns, &rows, workers) };
            let ranges: Vec<_> = groups.into_iter().map(|(start, end)| start..end).collect();
            self.0.scan_groups(&columns, &ranges, &rows, workers)
        });
        Ok(Scan(Some(scan?)))
    }

    fn resume(
        &mut self,
        py: Python<'_>,
        scan: &Scan,
        places: Vec<(usize, usize)>,
        threads: usize,
    ) -> PyResult<()> {
        let scan = scan.0.as_ref().ok_or_else(used_up)?;
        run(py, threads, |workers| self.0.resume(scan, &places, workers))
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
        restore(state).map(Self)
    }
}
