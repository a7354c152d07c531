//! Functions of plain arrays, which need no fold: the order of levels, and the main cuts of bins.

use binsift_core as core;
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::run::{run, value_error};

/// The levels in the order of their means along the main axis of the columns of `traits`.
#[pyfunction]
pub fn level_order<'py>(
    py: Python<'py>,
    codes: PyReadonlyArray1<isize>,
    traits: PyReadonlyArray2<f64>,
    levels: usize,
    prior_rows: f64,
) -> PyResult<Bound<'py, PyArray1<isize>>> {
    let (codes, traits) = (codes.as_array(), traits.as_array().reversed_axes());
    let order = run(py, 1, |_| {
        let codes = Vec::from_iter(codes.iter().map(|code| code.cast_unsigned()));
        let traits = traits.as_standard_layout();
        let traits = Vec::from_iter(traits.rows().into_iter().filter_map(|row| row.to_slice()));
        core::level_order(&codes, &traits, levels, prior_rows)
    })?;
    Ok(PyArray1::from_iter(py, order.into_iter().map(usize::cast_signed)))
}

/// The edges of the two or three runs of bins that explain the most.
#[pyfunction]
pub fn main_edges(weights: Vec<f64>, means: Vec<f64>) -> PyResult<Vec<usize>> {
    core::main_edges(&weights, &means).map_err(value_error)
}
