//! The sums of a target in finished bins: counting them, regrouping them and describing them.

use binsift_core as core;
use numpy::PyArray1;
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use crate::arrow::Column;
use crate::assign::BinMapping;
use crate::fit::Fit;
use crate::macros::picklable;
use crate::rows::Rows;
use crate::run::{run, value_error};
use crate::target::Target;

type Indices<'py> = Bound<'py, PyArray1<isize>>;

/// The core's `CellTally`.
#[pyclass(frozen, module = "binsift._core")]
#[derive(Serialize, Deserialize)]
pub struct Tally(pub core::CellTally);

#[pymethods]
impl Tally {
    #[staticmethod]
    fn of_strata(py: Python<'_>, rows: &Rows, target: &Target) -> PyResult<Self> {
        run(py, 1, |workers| core::CellTally::of_strata(&rows.view(), &target.core, workers))
            .map(Self)
    }

    fn __len__(&self) -> usize {
        self.0.rows().len()
    }

    fn merge(&self, other: &Self) -> PyResult<Self> {
        self.0.merged(&other.0).map(Self).map_err(value_error)
    }

    #[getter]
    fn rows(&self) -> Vec<f64> {
        self.0.rows()
    }

    #[getter]
    fn means(&self) -> Vec<f64> {
        self.0.means()
    }

    fn regrouped(&self, numbers: Vec<Option<usize>>, cells: usize) -> PyResult<Self> {
        self.0.regrouped(&numbers, cells).map(Self).map_err(value_error)
    }

    fn between(&self, edges: Vec<usize>) -> PyResult<Self> {
        self.0.between(&edges).map(Self).map_err(value_error)
    }

    fn in_stratum(&self, stratum: Option<usize>) -> PyResult<Self> {
        self.0.in_stratum(stratum).map(Self).map_err(value_error)
    }

    fn occupied_by_stratum<'py>(&self, py: Python<'py>) -> (Self, Indices<'py>, Indices<'py>) {
        let (tally, pairs) = self.0.occupied_by_stratum();
        let numbers =
            |side: usize| PyArray1::from_iter(py, pairs.iter().map(|pair| pair[side] as isize));
        (Self(tally), numbers(0), numbers(1))
    }

    fn association_with_strata(&self, groups: Vec<usize>) -> PyResult<Fit> {
        let table = self.0.rows_by_strata(&groups).map_err(value_error)?;
        let target = Target { core: table.target(), find_dispersion: false };
        let cells = table.rows().len();
        Self(table).describe(&target, cells, false, false)
    }

    fn residuals<'py>(&self, py: Python<'py>, rows: &Rows) -> PyResult<Bound<'py, PyArray1<f64>>> {
        Ok(PyArray1::from_vec(py, run(py, 1, |_| self.0.residuals(&rows.view()))?))
    }

    fn describe(
        &self,
        target: &Target,
        value_bins: usize,
        ordered: bool,
        has_missing: bool,
    ) -> PyResult<Fit> {
        let options =
            core::Options { find_dispersion: target.find_dispersion, ..Default::default() };
        let sums = self.0.sums().to_vec();
        let bins =
            core::Bins::of_sums(&target.core, &options, sums, value_bins, ordered, has_missing);
        Ok(Fit { bins: Box::new(bins.map_err(value_error)?), target: target.core })
    }
}

picklable!(Tally);

/// The tally of each column in the bins of its mapping.
#[pyfunction]
pub fn tabulate(
    py: Python<'_>,
    columns: Vec<(Py<Column>, Py<BinMapping>, usize)>,
    rows: &Rows,
    target: &Target,
    threads: usize,
) -> PyResult<Vec<Tally>> {
    let tallies =
        run(py, threads, |workers| {
            let columns = columns.iter().map(|&(ref column, ref mapping, bins)| {
                core::BinnedColumn { column: column.get().view(), mapping: &mapping.get().0, bins }
            });
            core::tabulate(&Vec::from_iter(columns), &rows.view(), &target.core, workers)
        })?;
    Ok(tallies.into_iter().map(Tally).collect())
}
