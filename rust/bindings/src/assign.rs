//! Applies finished bins to columns, writing into NumPy arrays.

use binsift_core::{self as core, Assignment};
use numpy::{Element, PyArray1, PyArrayMethods};
use pyo3::prelude::*;

use crate::arrow::Column;
use crate::plan::{Member, Number, domain, domain_or_text};
use crate::run::{run, value_error};

/// Which bin a value falls in.
#[pyclass(frozen, module = "binsift._core")]
pub struct Rule(pub core::BinMapping);

#[pymethods]
impl Rule {
    #[new]
    fn new(
        kind: &Bound<'_, PyAny>,
        cuts: Option<Vec<Number>>,
        listed: Vec<(Member, u32)>,
    ) -> PyResult<Self> {
        let listed = listed.into_iter().map(|(level, bin)| (level.into(), bin)).collect();
        Ok(Self(match cuts {
            Some(cuts) => core::BinMapping::Cuts {
                domain: domain(kind)?,
                cuts: Number::values(cuts),
                special: listed,
            },
            None => core::BinMapping::Levels { domain: domain_or_text(kind)?, levels: listed },
        }))
    }
}

/// A column, its rule, the value of each bin, and the array to fill.
type Job<'py> = (Py<Column>, Py<Rule>, Bound<'py, PyAny>, Bound<'py, PyAny>);

/// Fills the array of each job, and counts its missing and its unlisted values. All arrays are
/// of one type.
#[pyfunction]
pub fn assign(py: Python<'_>, jobs: Vec<Job<'_>>, threads: usize) -> PyResult<Vec<(usize, usize)>> {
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
) -> PyResult<Vec<(usize, usize)>> {
    let mut arrays = Vec::new();
    for (_, _, values, out) in jobs {
        let out = out.cast::<PyArray1<T>>()?.try_readwrite().map_err(value_error)?;
        arrays.push((values.cast::<PyArray1<T>>()?.to_vec()?, out));
    }
    let mut assignments = Vec::new();
    for ((column, rule, ..), (values, out)) in jobs.iter().zip(&mut arrays) {
        let (column, rule) = (column.get().view(), &rule.get().0);
        assignments.push(Assignment { column, mapping: rule, values, out: out.as_slice_mut()? });
    }
    let assigned = run(py, threads, |workers| core::assign(&mut assignments, workers))?;
    Ok(assigned.into_iter().map(|counts| (counts.missing, counts.unlisted)).collect())
}
