//! The kind of target, and how the rows that carry it are to be counted.

use binsift_core as core;
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use crate::macros::picklable;
use crate::survey::Survey;

/// The kind of target, with its event or its center and scale.
#[pyclass(frozen, module = "binsift._core")]
#[derive(Serialize, Deserialize)]
pub struct Task(pub core::Task);

#[pymethods]
impl Task {
    #[classattr]
    const ROWS_ONLY: Self = Self(core::Task::ROWS_ONLY);
    #[classattr]
    const UNSCALED: Self = Self(core::Task::Continuous { center: 0.0, scale: 1.0 });

    #[staticmethod]
    fn classes(count: usize, event: usize) -> Self {
        Self(core::Task::classes(count, event))
    }

    #[staticmethod]
    fn continuous(least: f64, center: f64, most: f64) -> Self {
        Self(core::Task::continuous_in_range(least, center, most))
    }

    fn rescaled(&self, survey: &Survey) -> Self {
        Self(self.0.rescaled(&survey.0))
    }

    #[getter]
    fn event(&self) -> Option<usize> {
        self.0.event()
    }

    #[getter]
    fn center(&self) -> f64 {
        self.0.center_and_scale().0
    }

    #[getter]
    fn scale(&self) -> f64 {
        self.0.center_and_scale().1
    }

    #[getter]
    fn components(&self) -> usize {
        self.0.components()
    }

    #[getter]
    fn default_criterion(&self) -> &'static str {
        self.0.default_criterion().into()
    }
}

/// A task, and how its rows are weighted, clustered, clipped and stratified.
#[pyclass(frozen, module = "binsift._core")]
#[derive(Serialize, Deserialize)]
pub struct Target {
    pub core: core::Target,
    /// The core takes this as an option, but it follows from the rows and not from a user's choice.
    pub find_dispersion: bool,
}

#[pymethods]
impl Target {
    #[new]
    #[pyo3(signature = (task, *, weighted=false, design_effect=None, cluster_share=None, clip=None, strata=0, find_dispersion=false))]
    fn new(
        task: &Task,
        weighted: bool,
        design_effect: Option<f64>,
        cluster_share: Option<f64>,
        clip: Option<[f64; 2]>,
        strata: usize,
        find_dispersion: bool,
    ) -> Self {
        let task = task.0;
        let core = core::Target { task, weighted, design_effect, cluster_share, clip, strata };
        Self { core, find_dispersion }
    }

    #[getter]
    fn cells_per_bin(&self) -> usize {
        self.core.task.components() * self.core.strata.max(1)
    }
}

picklable!(Task, Target);
