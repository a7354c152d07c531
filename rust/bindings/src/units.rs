//! Units of dependent rows, as picklable Python objects.

use binsift_core::{self as core, ClusterKeys};
use numpy::PyArray1;
use pyo3::prelude::*;

use crate::arrow::{Column, views};
use crate::batch::Rows;
use crate::pickle::{Reduced, reduce, restore};
use crate::run::{run, value_error};
use crate::settings::Settings;

/// The columns that make the units, and how many of them, from the first on, name one.
type Keys = (Vec<Py<Column>>, usize);

/// The sums of the target by unit. Merging and finishing use them up, to spare a copy.
#[pyclass(module = "binsift._core")]
pub struct UnitSums(Option<core::ClusterSums>);

impl UnitSums {
    fn take(&mut self) -> PyResult<core::ClusterSums> {
        self.0.take().ok_or_else(|| value_error("the sums have been used up"))
    }
}

#[pymethods]
impl UnitSums {
    #[new]
    fn new(
        py: Python<'_>,
        keys: Keys,
        rows: &Rows,
        settings: Settings,
        all_rows: u64,
    ) -> PyResult<Self> {
        let target = settings.target()?;
        let sums = run(py, 1, |workers| {
            let keys = ClusterKeys { columns: &views(&keys.0), naming: keys.1 };
            core::ClusterSums::scan(keys, &rows.view(), &target, all_rows, workers)
        })?;
        Ok(Self(Some(sums)))
    }

    fn merge(&mut self, py: Python<'_>, other: &mut Self) -> PyResult<Self> {
        let (own, more) = (self.take()?, other.take()?);
        Ok(Self(Some(py.detach(|| own.merge(more)))))
    }

    fn finish(&mut self, py: Python<'_>, least: f64) -> PyResult<Units> {
        let sums = self.take()?;
        Ok(Units(py.detach(|| sums.finish(least))))
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> Reduced<'py> {
        reduce(this, &this.try_borrow()?.0)
    }

    #[staticmethod]
    fn _restore(state: &[u8]) -> PyResult<Self> {
        restore(state).map(Self)
    }
}

/// The units of a table.
#[pyclass(frozen, module = "binsift._core")]
pub struct Units(core::Clusters);

#[pymethods]
impl Units {
    /// Their count, their size, the target's correlation within them, and the repeats.
    fn figures(&self) -> (u64, f64, f64, Option<f64>) {
        (self.0.count, self.0.size, self.0.intraclass_correlation, self.0.design_effect)
    }

    fn reach<'py>(
        &self,
        py: Python<'py>,
        keys: Keys,
        rows: &Rows,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let reach = run(py, 1, |workers| {
            self.0.correlated_weights(
                ClusterKeys { columns: &views(&keys.0), naming: keys.1 },
                &rows.view(),
                workers,
            )
        })?;
        Ok(PyArray1::from_vec(py, reach))
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> Reduced<'py> {
        reduce(this, &this.get().0)
    }

    #[staticmethod]
    fn _restore(state: &[u8]) -> PyResult<Self> {
        restore(state).map(Self)
    }
}
