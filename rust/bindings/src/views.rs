//! Counts, sums and segments of coded columns, without a target.

use binsift_core::{self as core, CodedColumn, CodedTable, ScaledColumn, Segments, Workers};
use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrow::Column;
use crate::outcome::dict;
use crate::run::run;

/// The number of rows; each column's codes, its number of bins and of bins of values; how often
/// each row occurs; and the number of threads.
type Input<'py> = (
    usize,
    Vec<(PyReadonlyArray1<'py, u8>, usize, usize)>,
    Option<PyReadonlyArray1<'py, f64>>,
    usize,
);

fn with_coded<T: Send>(
    py: Python<'_>,
    (len, columns, frequency, threads): Input,
    work: impl FnOnce(&CodedTable, &Workers) -> core::Result<T> + Send,
) -> PyResult<T> {
    let mut codes = Vec::new();
    for (own, bins, values) in &columns {
        codes.push(CodedColumn { codes: own.as_slice()?, bins: *bins, value_bins: *values });
    }
    let frequency = frequency.as_ref().map(|own| own.as_slice()).transpose()?;
    run(py, threads, |workers| work(&CodedTable::new(len, codes, frequency)?, workers))
}

fn matrix(py: Python<'_>, items: Vec<f64>, rows: usize) -> PyResult<Bound<'_, PyArray2<f64>>> {
    let width = items.len() / rows;
    PyArray1::from_vec(py, items).reshape([rows, width])
}

/// For each column, a row for each of its bins and a column for each bin of the later columns.
#[pyfunction]
pub fn pair_counts<'py>(py: Python<'py>, input: Input) -> PyResult<Vec<Bound<'py, PyArray2<f64>>>> {
    let bins: Vec<usize> = input.1.iter().map(|own| own.1).collect();
    let counts = with_coded(py, input, |coded, workers| coded.pairs(workers))?;
    counts.into_iter().zip(bins).map(|(own, bins)| matrix(py, own, bins)).collect()
}

/// Each number comes with its center, its scale, and whether it has gaps.
#[pyfunction]
pub fn moments<'py>(
    py: Python<'py>,
    input: Input,
    numbers: Vec<(Py<Column>, f64, f64, bool)>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let items: usize = input.1.iter().map(|own| own.1).sum();
    let found = with_coded(py, input, |coded, workers| {
        let views = numbers.iter().map(|&(ref column, center, scale, has_gaps)| ScaledColumn {
            column: column.get().view(),
            center,
            scale,
            has_gaps,
        });
        coded.cross_products(&views.collect::<Vec<_>>(), workers)
    })?;
    matrix(py, found.sums, found.terms + items)
}

/// The best of so many starts of k-modes.
#[pyfunction]
pub fn segments<'py>(
    py: Python<'py>,
    input: Input,
    k: usize,
    starts: usize,
    seed: u64,
) -> PyResult<Bound<'py, PyDict>> {
    let Segments { modes, counts, cost, silhouettes, agreements } =
        with_coded(py, input, |coded, workers| coded.segments(k, starts, seed, workers))?;
    dict!(py,
        modes: PyArray1::from_vec(py, modes),
        counts: matrix(py, counts.concat(), k)?,
        cost: cost,
        silhouettes: silhouettes,
        agreements: agreements,
    )
}

/// The segment of each row.
#[pyfunction]
pub fn nearest<'py>(
    py: Python<'py>,
    input: Input,
    modes: PyReadonlyArray1<'py, u8>,
) -> PyResult<Bound<'py, PyArray1<u8>>> {
    let modes = modes.as_slice()?;
    let found = with_coded(py, input, |coded, workers| coded.nearest(modes, workers))?;
    Ok(PyArray1::from_vec(py, found))
}
