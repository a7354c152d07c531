//! Coded columns without a target: their contingency table, and their segments.

use binsift_core as core;
use numpy::{PyArray1, PyArray2, PyReadonlyArray1};
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use crate::macros::{attributes, picklable};
use crate::rows::Rows;
use crate::run::run;
use crate::values::{self, Matrix};

/// A `binsift.binning.byte_matrix.ByteMatrix`.
#[derive(FromPyObject)]
pub struct ByteMatrix<'py> {
    n_rows: usize,
    codes: Vec<PyReadonlyArray1<'py, u8>>,
    bins: Vec<usize>,
    value_bins: Vec<usize>,
    frequency: Option<PyReadonlyArray1<'py, f64>>,
}

impl ByteMatrix<'_> {
    /// Borrows the columns for the core.
    pub fn columns(&self) -> PyResult<Vec<core::CodedColumn<'_>>> {
        let columns = self.codes.iter().zip(&self.bins).zip(&self.value_bins);
        columns
            .map(|((codes, &bins), &value_bins)| {
                Ok(core::CodedColumn { codes: codes.as_slice()?, bins, value_bins })
            })
            .collect()
    }

    /// Runs `work` on the matrix without the GIL.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        threads: usize,
        work: impl FnOnce(&core::CodedTable, &core::Workers) -> core::Result<T> + Send,
    ) -> PyResult<T> {
        let (len, columns) = (self.n_rows, self.columns()?);
        let frequency = self.frequency.as_ref().map(|array| array.as_slice()).transpose()?;
        run(py, threads, |workers| work(&core::CodedTable::new(len, columns, frequency)?, workers))
    }
}

/// The weight of the rows with each pair of codes.
#[pyfunction]
pub fn contingency<'py>(
    py: Python<'py>,
    first: PyReadonlyArray1<u32>,
    second: PyReadonlyArray1<u32>,
    height: usize,
    width: usize,
    rows: &Rows,
) -> PyResult<Matrix<'py>> {
    let codes = [first.as_slice()?, second.as_slice()?];
    let weights = run(py, 1, |_| core::contingency(codes, [height, width], &rows.view()))?;
    values::matrix(py, weights, height)
}

/// The best of several starts of k-modes.
#[pyclass(frozen, module = "binsift._core")]
#[derive(Serialize, Deserialize)]
pub struct Segments(core::Segments);

attributes!(Segments.0 { cost: f64, silhouettes: Vec<f64>, agreements: Vec<f64> });

#[pymethods]
impl Segments {
    #[new]
    fn new(
        py: Python<'_>,
        matrix: ByteMatrix,
        k: usize,
        starts: usize,
        seed: u64,
        threads: usize,
    ) -> PyResult<Self> {
        matrix.run(py, threads, |table, workers| table.segments(k, starts, seed, workers)).map(Self)
    }

    #[getter]
    fn modes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<u8>>> {
        values::matrix(py, self.0.modes.clone(), self.0.counts.len())
    }

    #[getter]
    fn counts<'py>(&self, py: Python<'py>) -> PyResult<Matrix<'py>> {
        values::matrix(py, self.0.counts.concat(), self.0.counts.len())
    }

    fn nearest<'py>(
        &self,
        py: Python<'py>,
        matrix: ByteMatrix,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray1<u8>>> {
        let segments =
            matrix.run(py, threads, |table, workers| table.nearest(&self.0.modes, workers))?;
        Ok(PyArray1::from_vec(py, segments))
    }
}

picklable!(Segments);
