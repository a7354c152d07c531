//! Runs the core without the GIL, and turns its errors into exceptions.

use std::sync::OnceLock;

use binsift_core::{Error, Workers};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// Runs `work` on up to `threads` threads. A signal handler that raises, as Ctrl-C's does, stops it.
pub fn run<T: Send>(
    py: Python<'_>,
    threads: usize,
    work: impl FnOnce(&Workers) -> Result<T, Error> + Send,
) -> PyResult<T> {
    let raised = OnceLock::new();
    let interrupted = || match Python::try_attach(|py| py.check_signals()) {
        Some(Err(error)) => raised.set(error).is_ok(),
        _ => false,
    };
    let result = py.detach(|| work(&Workers::new(threads, &interrupted)));
    match raised.into_inner() {
        Some(error) => Err(error),
        None => result.map_err(value_error),
    }
}

/// The error for a value that an earlier call has taken.
pub fn used_up() -> PyErr {
    value_error("this value has been used up by a merge")
}

/// Reports `error` as a `ValueError`. Python has checked all that a user could get wrong.
pub fn value_error(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}
