//! The counts and sums of all pairs of columns, and the statistics that follow from them.

use binsift_core as core;
use numpy::{Element, PyArray1, PyArray2};
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use crate::arrow::Column;
use crate::byte_matrix::ByteMatrix;
use crate::macros::picklable;
use crate::run::{run, used_up};
use crate::target::Task;
use crate::values::matrix;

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

/// The counts and sums of all pairs of columns. Merging uses them up, to spare a copy.
#[pyclass(module = "binsift._core")]
#[derive(Serialize, Deserialize)]
pub struct PairSums(Option<core::PairSums>);

/// Square matrices over the columns.
#[pyclass(frozen, get_all, module = "binsift._core")]
pub struct Associations {
    values: Py<PyArray2<f64>>,
    rows: Py<PyArray2<f64>>,
    chance: Py<PyArray2<f64>>,
}

/// The core's list of `Lift`, as an array for each field.
#[pyclass(frozen, get_all, module = "binsift._core")]
pub struct Lifts {
    first: Py<PyArray1<isize>>,
    second: Py<PyArray1<isize>>,
    count: Py<PyArray1<i64>>,
    lift: Py<PyArray1<f64>>,
    p_value: Py<PyArray1<f64>>,
    n_tests: usize,
}

/// The correlations among the items that vary.
#[pyclass(frozen, get_all, module = "binsift._core")]
pub struct Correlations {
    items: Py<PyArray1<isize>>,
    matrix: Py<PyArray2<f64>>,
}

#[pymethods]
impl PairSums {
    #[new]
    fn new(
        py: Python<'_>,
        matrix: ByteMatrix,
        numbers: Vec<Py<ScaledColumn>>,
        threads: usize,
    ) -> PyResult<Self> {
        let sums = matrix.run(py, threads, |table, workers| {
            table.pair_sums(&Vec::from_iter(numbers.iter().map(|n| n.get().view())), workers)
        })?;
        Ok(Self(Some(sums)))
    }

    fn merge(&mut self, py: Python<'_>, other: &mut Self) -> PyResult<Self> {
        let (first, second) = self.0.take().zip(other.0.take()).ok_or_else(used_up)?;
        Ok(Self(Some(run(py, 1, |_| first.merge(&second))?)))
    }

    fn associations(&self, py: Python<'_>, is_number: Vec<bool>) -> PyResult<Associations> {
        let sums = self.sums()?;
        let core::Associations { values, rows, chance } =
            run(py, 1, |workers| sums.associations(&is_number, workers))?;
        let square = |cells| matrix(py, cells, is_number.len()).map(Bound::unbind);
        Ok(Associations { values: square(values)?, rows: square(rows)?, chance: square(chance)? })
    }

    #[pyo3(signature = (min_lift, min_count, max_p, *, corrected, threads))]
    fn lifts(
        &self,
        py: Python<'_>,
        min_lift: f64,
        min_count: f64,
        max_p: f64,
        corrected: bool,
        threads: usize,
    ) -> PyResult<Lifts> {
        let (sums, limits) =
            (self.sums()?, core::LiftLimits { min_lift, min_count, max_p, corrected });
        let lifts = run(py, threads, |workers| sums.lifts(limits, workers))?;
        Ok(Lifts {
            first: array(py, &lifts, |pair| pair.items[0] as isize),
            second: array(py, &lifts, |pair| pair.items[1] as isize),
            count: array(py, &lifts, |pair| pair.count as i64),
            lift: array(py, &lifts, |pair| pair.lift),
            p_value: array(py, &lifts, |pair| pair.p_value),
            n_tests: sums.lift_tests(),
        })
    }

    fn correlations(
        &self,
        py: Python<'_>,
        pools: Vec<Option<usize>>,
        max_bins: usize,
        min_share: f64,
    ) -> PyResult<Correlations> {
        let (sums, pooled) =
            (self.sums()?, core::PooledItems { pools: &pools, max_bins, min_share });
        let correlations = run(py, 1, |workers| sums.correlations(pooled, workers))?;
        Ok(Correlations {
            items: array(py, &correlations.items, |&item| item as isize),
            matrix: matrix(py, correlations.matrix, correlations.items.len())?.unbind(),
        })
    }
}

impl PairSums {
    fn sums(&self) -> PyResult<&core::PairSums> {
        self.0.as_ref().ok_or_else(used_up)
    }
}

picklable!(PairSums);

/// An array of one `field` of each of `items`.
fn array<S, T: Element>(py: Python<'_>, items: &[S], field: impl Fn(&S) -> T) -> Py<PyArray1<T>> {
    PyArray1::from_iter(py, items.iter().map(field)).unbind()
}
