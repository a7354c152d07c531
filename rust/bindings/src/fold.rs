//! The fold and its scans.

use binsift_core as core;
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use crate::arrow::{Column, views};
use crate::fit::{Fit, Layout, Refusal};
use crate::macros::picklable;
use crate::options;
use crate::plan::Plan;
use crate::rows::Rows;
use crate::run::{run, used_up, value_error};
use crate::survey::Survey;
use crate::target::Target;
use crate::values::{Level, convert};

/// What one pass learns from some rows. Merging and advancing use a scan up, to spare a copy.
#[pyclass(module = "binsift._core")]
#[derive(Serialize, Deserialize)]
pub struct Scan(Option<core::Scan>);

#[pymethods]
impl Scan {
    fn merge(&mut self, py: Python<'_>, other: &mut Self) -> PyResult<Self> {
        let (first, second) = self.0.take().zip(other.0.take()).ok_or_else(used_up)?;
        run(py, 1, |_| first.merge(second)).map(|scan| Self(Some(scan)))
    }
}

/// A `binsift.fold.driver.Lane`.
#[derive(FromPyObject)]
struct Lane<'py> {
    plan: Py<Plan>,
    target: Py<Target>,
    options: Bound<'py, PyAny>,
    special: Vec<Vec<Level>>,
}

/// What a fold found for one column.
#[derive(IntoPyObject)]
enum Outcome {
    Fit(Fit),
    Survey(Survey),
    Refusal(Refusal),
}

/// Columns on their way to their bins.
#[pyclass(module = "binsift._core")]
#[derive(Serialize, Deserialize)]
pub struct Fold {
    fold: core::Fold,
    /// The target of each column, which says how its sums are laid out.
    targets: Vec<core::Target>,
}

#[pymethods]
impl Fold {
    #[new]
    fn new(lanes: Vec<Lane>) -> PyResult<Self> {
        let targets = lanes.iter().map(|lane| lane.target.get().core).collect();
        let read = |Lane { plan, target, options, special }| {
            let special = special.into_iter().map(convert).collect();
            let options = core::Options { special, ..options::read(&options, target.get())? };
            options.check(target.get().core.task).map_err(value_error)?;
            Ok((plan.get().0.clone(), target.get().core, options))
        };
        let fold = core::Fold::new(lanes.into_iter().map(read).collect::<PyResult<_>>()?);
        Ok(Self { fold, targets })
    }

    fn pending(&self) -> Vec<usize> {
        self.fold.pending()
    }

    fn validating(&self) -> Vec<Layout> {
        convert(self.fold.validating())
    }

    #[pyo3(signature = (columns, rows, threads, groups=None))]
    fn scan(
        &self,
        py: Python<'_>,
        columns: Vec<Py<Column>>,
        rows: &Rows,
        threads: usize,
        groups: Option<Vec<(usize, usize)>>,
    ) -> PyResult<Scan> {
        let scan = run(py, threads, |workers| {
            let (columns, rows) = (views(&columns), rows.view());
            let Some(groups) = groups else { return self.fold.scan(&columns, &rows, workers) };
            let ranges: Vec<_> = groups.into_iter().map(|(start, end)| start..end).collect();
            self.fold.scan_groups(&columns, &ranges, &rows, workers)
        });
        Ok(Scan(Some(scan?)))
    }

    fn resume(
        &mut self,
        py: Python<'_>,
        scan: &Scan,
        positions: Vec<(usize, usize)>,
        threads: usize,
    ) -> PyResult<()> {
        let scan = scan.0.as_ref().ok_or_else(used_up)?;
        run(py, threads, |workers| self.fold.resume(scan, &positions, workers))
    }

    fn advance(&mut self, py: Python<'_>, scan: &mut Scan, threads: usize) -> PyResult<()> {
        let scan = scan.0.take().ok_or_else(used_up)?;
        run(py, threads, |workers| self.fold.advance(scan, workers))
    }

    fn finish(&self) -> Vec<Outcome> {
        let outcomes = self.fold.finish().into_iter().zip(&self.targets);
        let convert = |(outcome, &target): (&core::Outcome, _)| match outcome {
            core::Outcome::Bins(bins) => Outcome::Fit(Fit { bins: bins.clone(), target }),
            core::Outcome::Survey(survey) => Outcome::Survey(Survey(survey.clone())),
            core::Outcome::Refused(refusal) => Outcome::Refusal(refusal.into()),
        };
        outcomes.map(convert).collect()
    }
}

picklable!(Scan, Fold);
