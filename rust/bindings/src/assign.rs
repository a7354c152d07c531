//! Applies finished bins to columns, writing into NumPy arrays.

use binsift_core::{self as core, Assignment};
use numpy::{Element, PyArray1, PyArrayMethods};
use pyo3::prelude::*;

use crate::arrow::Column;
use crate::run::{run, value_error};
use crate::values::{Domain, Level, Number, convert};

/// Which bin a value falls in.
#[pyclass(frozen, module = "binsift._core")]
pub struct BinMapping(pub core::BinMapping);

#[pymethods]
impl BinMapping {
    #[new]
    fn new(
        domain: Option<Domain>,
        cuts: Option<Vec<Number>>,
        listed: Vec<(Level, u32)>,
    ) -> PyResult<Self> {
        let listed = listed.into_iter().map(|(level, bin)| (level.into(), bin)).collect();
        Ok(Self(match (domain.map(|domain| domain.0), cuts) {
            (Some(domain), Some(cuts)) => {
                core::BinMapping::Cuts { domain, cuts: convert(cuts), special: listed }
            }
            (domain, None) => core::BinMapping::Levels { domain, levels: listed },
            (None, Some(_)) => return Err(value_error("text cannot be cut")),
        }))
    }
}

/// The numbers of a column's missing values and of its unlisted levels.
#[pyclass(frozen, get_all, module = "binsift._core")]
pub struct Unassigned {
    missing: usize,
    unlisted: usize,
}

/// A column, its mapping, the value of each bin, and the array to fill.
type Job<'py> = (Py<Column>, Py<BinMapping>, Bound<'py, PyAny>, Bound<'py, PyAny>);

/// Fills the array of each job, and counts its missing and its unlisted values. All arrays are
/// of one type.
#[pyfunction]
pub fn assign(py: Python<'_>, jobs: Vec<Job<'_>>, threads: usize) -> PyResult<Vec<Unassigned>> {
    match jobs.first().map(|job| &job.3) {
        Some(out) if out.is_instance_of::<PyArray1<u8>>() => fill::<u8>(py, &jobs, threads),
        Some(out) if out.is_instance_of::<PyArray1<u16>>() => fill::<u16>(py, &jobs, threads),
        Some(out) if out.is_instance_of::<PyArray1<u32>>() => fill::<u32>(py, &jobs, threads),
        _ => fill::<f64>(py, &jobs, threads),
    }
}

fn fill<T: Element + Copy>(
    py: Python<'_>,
    jobs: &[Job<'_>],
    threads: usize,
) -> PyResult<Vec<Unassigned>> {
    let mut arrays = Vec::new();
    for (_, _, values, out) in jobs {
        let out = out.cast::<PyArray1<T>>()?.try_readwrite().map_err(value_error)?;
        arrays.push((values.cast::<PyArray1<T>>()?.to_vec()?, out));
    }
    let mut assignments = Vec::new();
    for ((column, mapping, ..), (values, out)) in jobs.iter().zip(&mut arrays) {
        let (column, mapping) = (column.get().view(), &mapping.get().0);
        assignments.push(Assignment { column, mapping, values, out: out.as_slice_mut()? });
    }
    let assigned = run(py, threads, |workers| core::assign(&mut assignments, workers))?;
    let convert = |core::Unassigned { missing, unlisted }| Unassigned { missing, unlisted };
    Ok(assigned.into_iter().map(convert).collect())
}
