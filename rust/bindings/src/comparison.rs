//! Two sets of rows in the same bins, and what became of a column from one to the other.

use binsift_core as core;
use numpy::PyArray1;
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use crate::macros::{attributes, picklable};
use crate::options::parse;
use crate::run::value_error;
use crate::tally::Tally;
use crate::target::Target;
use crate::values::{Matrix, matrix};

/// One set of rows in a column's bins.
#[pyclass(frozen, module = "binsift._core")]
#[derive(Serialize, Deserialize)]
pub struct BinnedSample {
    sample: core::BinnedSample,
    estimates: Vec<Vec<core::Estimate>>,
}

impl BinnedSample {
    /// One figure of each estimate, with a row for each bin.
    fn figure<'py>(
        &self,
        py: Python<'py>,
        read: fn(&core::Estimate) -> f64,
    ) -> PyResult<Matrix<'py>> {
        matrix(py, self.estimates.iter().flatten().map(read).collect(), self.estimates.len())
    }
}

#[pymethods]
impl BinnedSample {
    #[new]
    #[pyo3(signature = (target, tally, edges, *, criterion=None, ordered=false, has_target=true, cluster_size=1.0, singletons=None))]
    #[expect(clippy::too_many_arguments, reason = "Python passes them by keyword")]
    fn new(
        target: &Target,
        tally: &Tally,
        edges: Vec<usize>,
        criterion: Option<String>,
        ordered: bool,
        has_target: bool,
        cluster_size: f64,
        singletons: Option<&Tally>,
    ) -> PyResult<Self> {
        let (criterion, find_dispersion) = (parse(criterion)?, target.find_dispersion);
        let options = core::Options { criterion, find_dispersion, ..Default::default() };
        let sums = tally.0.sums().to_vec();
        let mut sample = core::BinnedSample::new(
            &target.core,
            &options,
            sums,
            &edges,
            ordered,
            has_target,
            cluster_size,
        );
        if let Some(singletons) = singletons {
            sample = sample.and_then(|sample| sample.with_singletons(singletons.0.sums().to_vec()));
        }
        let sample = sample.map_err(value_error)?;
        Ok(Self { estimates: sample.estimates(), sample })
    }

    #[getter]
    fn rows<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_iter(py, self.sample.fit.rows.iter().map(|&rows| rows as f64))
    }

    #[getter]
    fn shares<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_vec(py, self.sample.fit.shares())
    }

    #[getter]
    fn means<'py>(&self, py: Python<'py>) -> PyResult<Matrix<'py>> {
        self.figure(py, |estimate| estimate.mean)
    }

    #[getter]
    fn low<'py>(&self, py: Python<'py>) -> PyResult<Matrix<'py>> {
        self.figure(py, |estimate| estimate.low)
    }

    #[getter]
    fn high<'py>(&self, py: Python<'py>) -> PyResult<Matrix<'py>> {
        self.figure(py, |estimate| estimate.high)
    }

    #[getter]
    fn lifts<'py>(&self, py: Python<'py>) -> PyResult<Matrix<'py>> {
        self.figure(py, |estimate| estimate.lift)
    }

    #[getter]
    fn score(&self) -> f64 {
        self.sample.fit.score
    }

    #[getter]
    fn explained(&self) -> f64 {
        self.sample.fit.explained
    }

    #[getter]
    fn iv(&self) -> f64 {
        self.sample.fit.iv.iter().sum()
    }

    #[getter]
    fn trend(&self) -> Option<&'static str> {
        self.sample.fit.trend.map(Into::into)
    }

    fn compare(&self, test: &Self, score: f64, unpaid_search: f64) -> PyResult<Comparison> {
        let score = core::TrainScore { score, unpaid_search };
        core::Comparison::new(&self.sample, &test.sample, score)
            .map(Comparison)
            .map_err(value_error)
    }

    fn overall_change(&self, test: &Self) -> PyResult<Vec<OverallChange>> {
        let changes =
            core::OverallChange::compare(&self.sample, &test.sample).map_err(value_error)?;
        let convert =
            |core::OverallChange { train, test, interval: [low, high], is_beyond_chance }| {
                OverallChange {
                    train,
                    test,
                    difference: test - train,
                    low,
                    high,
                    beyond_chance: is_beyond_chance,
                }
            };
        Ok(changes.into_iter().map(convert).collect())
    }
}

/// What became of a column's bins on test rows.
#[pyclass(frozen, module = "binsift._core")]
#[derive(Serialize, Deserialize)]
pub struct Comparison(core::Comparison);

attributes!(Comparison.0 {
    psi: f64,
    psi_fine: f64,
    auc: [Option<f64>; 2],
    retained: Option<f64>,
    order_holds: Option<bool>,
});

#[pymethods]
impl Comparison {
    #[getter]
    fn verdict(&self) -> &'static str {
        self.0.verdict.into()
    }
}

/// One rate or mean on both sides, and the 95% interval of their difference.
#[pyclass(frozen, get_all, module = "binsift._core")]
#[derive(Serialize, Deserialize)]
pub struct OverallChange {
    train: f64,
    test: f64,
    difference: f64,
    low: f64,
    high: f64,
    beyond_chance: bool,
}

picklable!(BinnedSample, Comparison, OverallChange);
