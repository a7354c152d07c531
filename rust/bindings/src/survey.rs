//! The values that a column of numbers takes.

use binsift_core as core;
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use crate::macros::{attributes, picklable};
use crate::values::{Number, convert};

/// The values that a column of numbers takes, bar any sentinel codes.
#[pyclass(frozen, module = "binsift._core")]
#[derive(Serialize, Deserialize)]
pub struct Survey(pub core::Survey);

attributes!(Survey.0 { rows: u64, center: f64, clip: Option<[f64; 2]>, may_identify: bool });

#[pymethods]
impl Survey {
    #[getter]
    fn distinct(&self) -> Option<Vec<Number>> {
        Some(convert(self.0.distinct.as_ref()?.iter().map(|(value, _)| value)))
    }

    #[getter]
    fn counts(&self) -> Vec<u64> {
        self.0.distinct.iter().flatten().map(|&(_, rows)| rows).collect()
    }

    #[getter]
    fn range(&self) -> Option<(Number, Number)> {
        self.0.range.as_ref().map(|(least, most)| (least.into(), most.into()))
    }

    #[getter]
    fn sentinels(&self) -> Vec<Number> {
        convert(&self.0.sentinels)
    }
}

picklable!(Survey);
