//! The sums of finished bins: counting them, describing them, and comparing two sets of rows.

use binsift_core::{self as core, BinnedColumn, Bins, Comparison, OverallChange, TrainScore};
use numpy::{PyArray1, PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrow::Column;
use crate::assign::Rule;
use crate::batch::Rows;
use crate::outcome::{dict, fit, name};
use crate::run::{run, value_error};
use crate::settings::Settings;

type Sums<'py> = PyReadonlyArray2<'py, f64>;

fn flat(sums: &Sums) -> Vec<f64> {
    sums.as_array().iter().copied().collect()
}

/// The sums of each column in the bins of its rule.
#[pyfunction]
pub fn tabulate<'py>(
    py: Python<'py>,
    columns: Vec<(Py<Column>, Py<Rule>, usize)>,
    rows: &Rows,
    settings: Settings,
    threads: usize,
) -> PyResult<Vec<Bound<'py, PyArray1<f64>>>> {
    let target = settings.target()?;
    let sums = run(py, threads, |workers| {
        let view = columns.iter().map(|(column, rule, bins)| BinnedColumn {
            column: column.get().view(),
            mapping: &rule.get().0,
            bins: *bins,
        });
        core::tabulate(&view.collect::<Vec<_>>(), &rows.view(), &target, workers)
    })?;
    Ok(sums.into_iter().map(|own| PyArray1::from_vec(py, own)).collect())
}

/// The statistics of bins with these sums.
#[pyfunction]
pub fn describe<'py>(
    py: Python<'py>,
    settings: Settings,
    sums: Sums,
    values: usize,
    ordered: bool,
    has_missing: bool,
) -> PyResult<Bound<'py, PyDict>> {
    let (target, options) = settings.split()?;
    let found = Bins::of_sums(&target, &options, flat(&sums), values, ordered, has_missing);
    fit(py, &found.map_err(value_error)?)
}

/// One set of rows in a column's bins.
#[pyclass(frozen, module = "binsift._core")]
pub struct Side(core::BinnedSample);

#[pymethods]
impl Side {
    #[new]
    #[pyo3(signature = (settings, sums, edges, ordered, has_target, unit_rows, singletons=None))]
    fn new(
        settings: Settings,
        sums: Sums,
        edges: Vec<usize>,
        ordered: bool,
        has_target: bool,
        unit_rows: f64,
        singletons: Option<Sums>,
    ) -> PyResult<Self> {
        let (target, options) = settings.split()?;
        let side = core::BinnedSample::new(
            &target,
            &options,
            flat(&sums),
            &edges,
            ordered,
            has_target,
            unit_rows,
        );
        let side = match singletons {
            Some(sums) => side.and_then(|side| side.with_singletons(flat(&sums))),
            None => side,
        };
        side.map(Self).map_err(value_error)
    }

    fn figures<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let Bins { score, explained, iv, trend, .. } = &self.0.fit;
        let bins = PyArray2::from_vec2(py, &self.0.figures())?;
        dict!(py, bins: bins, score: score, explained: explained, iv: iv.iter().sum::<f64>(), trend: name(*trend))
    }

    fn compare<'py>(
        &self,
        py: Python<'py>,
        test: &Self,
        score: f64,
        unpaid_search: f64,
    ) -> PyResult<Bound<'py, PyDict>> {
        let Comparison { psi, psi_fine, auc, retained, order_holds, verdict } =
            Comparison::new(&self.0, &test.0, TrainScore { score, unpaid_search })
                .map_err(value_error)?;
        dict!(py, psi: psi, psi_fine: psi_fine, auc: auc, retained: retained, order_holds: order_holds, verdict: name(Some(verdict)))
    }

    fn overall<'py>(&self, py: Python<'py>, test: &Self) -> PyResult<Vec<Bound<'py, PyDict>>> {
        let row = |OverallChange { train, test, interval: [low, high], is_beyond_chance }| dict!(py, train: train, test: test, difference: test - train, low: low, high: high, beyond_chance: is_beyond_chance);
        OverallChange::compare(&self.0, &test.0)
            .map_err(value_error)?
            .into_iter()
            .map(row)
            .collect()
    }
}
