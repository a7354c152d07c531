//! Numbers, levels, domains and matrices, between their Python and their Rust form.

use binsift_core as core;
use numpy::{Element, PyArray1, PyArray2, PyArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// A Python `int` or `float`.
#[derive(Clone, Copy, FromPyObject, IntoPyObject)]
pub enum Number {
    Int(i128),
    Float(f64),
}

impl From<Number> for core::Value {
    fn from(number: Number) -> Self {
        match number {
            Number::Int(number) => Self::Int(number),
            Number::Float(number) => Self::Float(number),
        }
    }
}

impl From<&core::Value> for Number {
    fn from(value: &core::Value) -> Self {
        match *value {
            core::Value::Int(number) => Self::Int(number),
            core::Value::Float(number) => Self::Float(number),
        }
    }
}

/// A level: a Python `str`, `int` or `float`.
#[derive(Clone, FromPyObject, IntoPyObject)]
pub enum Level {
    Text(String),
    Number(Number),
}

impl From<Level> for core::Level {
    fn from(level: Level) -> Self {
        match level {
            Level::Text(text) => Self::Text(text),
            Level::Number(number) => Self::Number(number.into()),
        }
    }
}

impl From<&core::Level> for Level {
    fn from(level: &core::Level) -> Self {
        match level {
            core::Level::Text(text) => Self::Text(text.clone()),
            core::Level::Number(value) => Self::Number(value.into()),
        }
    }
}

/// Converts each item, in either direction.
pub fn convert<T: From<S>, S>(items: impl IntoIterator<Item = S>) -> Vec<T> {
    items.into_iter().map(T::from).collect()
}

/// A `binsift.input.dtypes.Domain`: the name of a kind of number, or the ticks in a day.
pub struct Domain(pub core::Domain);

impl FromPyObject<'_, '_> for Domain {
    type Error = PyErr;

    fn extract(domain: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(Self(match domain.extract::<&str>() {
            Ok("float32") => core::Domain::Float32,
            Ok("float64") => core::Domain::Float64,
            Ok("integer") => core::Domain::Integer,
            Ok("decimal") => core::Domain::Decimal,
            Ok(name) => return Err(PyValueError::new_err(format!("there is no domain {name}"))),
            Err(_) => core::Domain::Time { ticks_per_day: domain.extract()? },
        }))
    }
}

/// A two-dimensional array of floats.
pub type Matrix<'py> = Bound<'py, PyArray2<f64>>;

/// Arranges `items`, which come row by row, as an array of this many `rows`.
pub fn matrix<T: Element>(
    py: Python<'_>,
    items: Vec<T>,
    rows: usize,
) -> PyResult<Bound<'_, PyArray2<T>>> {
    let width = items.len().checked_div(rows).unwrap_or(0);
    PyArray1::from_vec(py, items).reshape([rows, width])
}
