//! Joint tables of coded columns, held in the core until one is asked for.

use binsift_core as core;
use numpy::{PyArray1, PyArray2};
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use crate::byte_matrix::ByteMatrix;
use crate::fit::Fit;
use crate::macros::{attributes, picklable};
use crate::options;
use crate::rows::Rows;
use crate::run::{run, value_error};
use crate::tally::Tally;
use crate::target::Target;
use crate::values::{Matrix, matrix};

/// Coded columns with their target, whose joint tables can be searched.
#[pyclass(frozen, module = "binsift._core")]
pub struct JointColumns {
    /// A `ByteMatrix`, whose arrays are borrowed anew for each search.
    matrix: Py<PyAny>,
    origins: Vec<core::Origin>,
    rows: Py<Rows>,
    target: core::Target,
    options: core::Options,
    threads: usize,
}

impl JointColumns {
    /// Runs a search without the GIL.
    fn search<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&core::JointColumns) -> core::Result<T> + Send,
    ) -> PyResult<T> {
        let matrix: ByteMatrix = self.matrix.bind(py).extract()?;
        let axes = Vec::from_iter(matrix.columns()?.into_iter().zip(self.origins.clone()).map(
            |(core::CodedColumn { codes, bins, value_bins }, origin)| core::Axis {
                codes,
                bins,
                value_bins,
                origin,
            },
        ));
        run(py, self.threads, |workers| {
            let rows = self.rows.get().view();
            work(&core::JointColumns::new(&axes, &rows, &self.target, &self.options, workers)?)
        })
    }

    fn tables(&self, tables: Vec<core::JointTable>) -> JointTables {
        JointTables { tables, target: self.target, beamed: None, exhaustive_to: None }
    }
}

#[pymethods]
impl JointColumns {
    #[new]
    fn new(
        matrix: Py<PyAny>,
        fits: Vec<Py<Fit>>,
        rows: Py<Rows>,
        target: &Target,
        options: &Bound<'_, PyAny>,
        threads: usize,
    ) -> PyResult<Self> {
        let origins = fits.iter().map(|fit| fit.get().bins.origin.clone()).collect();
        let options = options::read(options, target)?;
        Ok(Self { matrix, origins, rows, target: target.core, options, threads })
    }

    fn best_subsets(
        &self,
        py: Python<'_>,
        max_size: usize,
        top: usize,
        exhaustive: Option<bool>,
    ) -> PyResult<JointTables> {
        let core::Subsets { sets, exhaustive_to, beamed } = self.search(py, |joint| {
            joint.best_subsets(core::SubsetSearch { max_size, top, exhaustive })
        })?;
        Ok(JointTables {
            beamed: Some(beamed),
            exhaustive_to: Some(exhaustive_to),
            ..self.tables(sets)
        })
    }

    fn whole(&self, py: Python<'_>) -> PyResult<JointTables> {
        self.search(py, |joint| match joint.whole() {
            Err(core::Error::TooLarge) => Ok(self.tables(Vec::new())),
            table => Ok(self.tables(vec![table?])),
        })
    }

    fn interactions(&self, py: Python<'_>) -> PyResult<JointTables> {
        Ok(self.tables(self.search(py, |joint| joint.interactions())?))
    }
}

/// Joint tables, best first.
#[pyclass(frozen, module = "binsift._core")]
#[derive(Serialize, Deserialize)]
pub struct JointTables {
    tables: Vec<core::JointTable>,
    target: core::Target,
    beamed: Option<bool>,
    #[pyo3(get)]
    exhaustive_to: Option<usize>,
}

#[pymethods]
impl JointTables {
    fn __len__(&self) -> usize {
        self.tables.len()
    }

    fn find(&self, columns: Vec<usize>) -> Option<JointTable> {
        let table = self.tables.iter().find(|table| table.columns == columns)?;
        Some(JointTable { table: table.clone(), target: self.target })
    }

    #[getter]
    fn columns<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        let columns = self.tables.iter().flat_map(|table| &table.columns);
        PyArray1::from_iter(py, columns.map(|&column| column as i64))
    }

    #[getter]
    fn size<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        PyArray1::from_iter(py, self.tables.iter().map(|table| table.columns.len() as i64))
    }

    #[getter]
    fn n_cells<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        PyArray1::from_iter(py, self.tables.iter().map(|table| table.cells() as i64))
    }

    #[getter]
    fn score<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_iter(py, self.tables.iter().map(|table| table.score))
    }

    #[getter]
    fn delta_aic<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_iter(py, self.tables.iter().map(|table| table.delta_aic))
    }

    #[getter]
    fn explained<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_iter(py, self.tables.iter().map(|table| table.explained))
    }

    #[getter]
    fn search(&self) -> Option<&'static str> {
        self.beamed.map(|beamed| if beamed { "beam" } else { "exhaustive" })
    }
}

/// The non-empty cells of some columns' joint table.
#[pyclass(frozen, module = "binsift._core")]
#[derive(Serialize, Deserialize)]
pub struct JointTable {
    table: core::JointTable,
    target: core::Target,
}

attributes!(JointTable.table { edges: Vec<Vec<usize>>, score: f64, delta_aic: f64, explained: f64 });

#[pymethods]
impl JointTable {
    #[getter]
    fn bins<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<u8>>> {
        matrix(py, self.table.places.clone(), self.table.cells())
    }

    #[getter]
    fn tally(&self) -> PyResult<Tally> {
        core::CellTally::new(self.target, self.table.sums.clone()).map(Tally).map_err(value_error)
    }

    #[getter]
    fn expected<'py>(&self, py: Python<'py>) -> PyResult<Matrix<'py>> {
        matrix(py, self.table.expected.clone(), self.table.cells())
    }
}

picklable!(JointTables, JointTable);
