//! Counts, sums and segments of coded columns, without a target.

use binsift_core as core;
use numpy::{PyArray1, PyArray2, PyReadonlyArray1};
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use crate::arrow::Column;
use crate::macros::{attributes, picklable};
use crate::rows::Rows;
use crate::run::run;
use crate::target::Task;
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
    fn run<T: Send>(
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

/// For each column, a row for each of its bins and a column for each bin of the later columns.
#[pyfunction]
pub fn pair_counts<'py>(
    py: Python<'py>,
    matrix: ByteMatrix,
    threads: usize,
) -> PyResult<Vec<Matrix<'py>>> {
    let counts = matrix.run(py, threads, |table, workers| table.pairs(workers))?;
    counts
        .into_iter()
        .zip(&matrix.bins)
        .map(|(strip, &bins)| values::matrix(py, strip, bins))
        .collect()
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

/// A column of numbers, with the center and scale that it is summed in.
#[pyclass(frozen, module = "binsift._core")]
pub struct ScaledColumn {
    column: Py<Column>,
    task: core::Task,
    has_gaps: bool,
}

#[pymethods]
impl ScaledColumn {
    #[new]
    fn new(column: Py<Column>, task: &Task, has_gaps: bool) -> Self {
        Self { column, task: task.0, has_gaps }
    }
}

impl ScaledColumn {
    fn view(&self) -> core::ScaledColumn<'_> {
        let (center, scale) = self.task.center_and_scale();
        core::ScaledColumn {
            column: self.column.get().view(),
            center,
            scale,
            has_gaps: self.has_gaps,
        }
    }
}

/// The sums of products among `numbers`, and within each bin of `matrix`.
#[pyfunction]
pub fn cross_products<'py>(
    py: Python<'py>,
    matrix: ByteMatrix,
    numbers: Vec<Py<ScaledColumn>>,
    threads: usize,
) -> PyResult<Matrix<'py>> {
    let products = matrix.run(py, threads, |table, workers| {
        table.cross_products(
            &Vec::from_iter(numbers.iter().map(|number| number.get().view())),
            workers,
        )
    })?;
    values::matrix(py, products.sums, products.terms + matrix.bins.iter().sum::<usize>())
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
