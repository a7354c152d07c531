//! A column's finished bins, or why it has none. Figures become Python values only when read.

use binsift_core as core;
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use crate::macros::{attributes, picklable};
use crate::run::value_error;
use crate::tally::Tally;
use crate::values::{Level, Number, convert};

/// Which values each bin holds. One of `cuts`, `ranges` and `groups` applies.
#[pyclass(frozen, get_all, module = "binsift._core")]
#[derive(Default)]
pub struct Layout {
    cuts: Vec<Number>,
    sentinels: Vec<Number>,
    ranges: Vec<(i128, i128)>,
    groups: Vec<Vec<Option<Level>>>,
    pooled: Option<Vec<Level>>,
}

impl From<&core::BinLayout> for Layout {
    fn from(layout: &core::BinLayout) -> Self {
        match layout {
            core::BinLayout::Cuts { cuts, sentinels } => {
                Self { cuts: convert(cuts), sentinels: convert(sentinels), ..Self::default() }
            }
            core::BinLayout::Ranges(ranges) => Self { ranges: ranges.clone(), ..Self::default() },
            core::BinLayout::Groups { groups, pooled } => {
                let level = |level: &Option<_>| level.as_ref().map(Level::from);
                let groups = groups.iter().map(|group| group.iter().map(level).collect()).collect();
                Self { groups, pooled: pooled.as_ref().map(convert), ..Self::default() }
            }
        }
    }
}

/// The core's `Bins`, with the target that their sums were taken for.
#[pyclass(frozen, module = "binsift._core")]
#[derive(Serialize, Deserialize)]
pub struct Fit {
    pub bins: Box<core::Bins>,
    pub target: core::Target,
}

attributes!(Fit.bins {
    has_missing: bool,
    missing_in: Option<usize>,
    missing_rows: u64,
    rows: Vec<u64>,
    class_weights: Vec<Vec<f64>>,
    overall: Vec<f64>,
    deviations: Vec<f64>,
    iv: Vec<f64>,
    chance_iv: f64,
    score: f64,
    delta_aic: f64,
    explained: f64,
    is_leak: bool,
    dispersion: f64,
});

#[pymethods]
impl Fit {
    #[getter]
    fn layout(&self) -> Layout {
        (&self.bins.layout).into()
    }

    #[getter]
    fn tally(&self) -> PyResult<Tally> {
        core::CellTally::new(self.target, self.bins.sums.concat()).map(Tally).map_err(value_error)
    }

    #[getter]
    fn shares(&self) -> Vec<f64> {
        self.bins.shares()
    }

    #[getter]
    fn means(&self) -> Vec<Vec<f64>> {
        self.bins.means_by_component()
    }

    #[getter]
    fn woe(&self) -> Vec<Vec<f64>> {
        self.bins.woe_by_component()
    }

    #[getter]
    fn shrunk_means(&self) -> Vec<Vec<f64>> {
        self.bins.shrunk_by_component(|shrunk| &shrunk.means)
    }

    #[getter]
    fn shrunk_woe(&self) -> Vec<Vec<f64>> {
        self.bins.shrunk_by_component(|shrunk| &shrunk.woe)
    }

    #[getter]
    fn informative(&self) -> bool {
        self.bins.score < core::INFORMATIVE
    }

    #[getter]
    fn absent(&self) -> Vec<Level> {
        convert(&self.bins.absent)
    }

    #[getter]
    fn trend(&self) -> Option<&'static str> {
        self.bins.trend.map(Into::into)
    }

    #[getter]
    fn remark(&self) -> Option<&'static str> {
        self.bins.remark.map(Into::into)
    }

    #[getter]
    fn binding_constraints(&self) -> Vec<&'static str> {
        convert(&self.bins.binding_constraints)
    }

    #[getter]
    fn origin(&self) -> &'static str {
        (&self.bins.origin).into()
    }

    #[getter]
    fn best_edges(&self) -> Option<Vec<usize>> {
        let core::Origin::Searched { best_edges, .. } = &self.bins.origin else { return None };
        Some(best_edges.clone())
    }

    #[getter]
    fn adjusted(&self) -> Vec<Vec<f64>> {
        self.bins.conditional.as_ref().map_or_default(|effect| effect.adjusted.clone())
    }

    #[getter]
    fn reverses(&self) -> bool {
        self.bins.conditional.as_ref().is_some_and(|effect| effect.reverses)
    }

    #[getter]
    fn varies(&self) -> bool {
        self.bins.conditional.as_ref().is_some_and(|effect| effect.varies)
    }

    fn reordered(&self, order: Vec<usize>) -> PyResult<Self> {
        let mut bins = self.bins.clone();
        bins.reorder_statistics(&order).map_err(value_error)?;
        Ok(Self { bins, target: self.target })
    }

    fn as_proxy(&self, score: f64) -> Self {
        let bins = Box::new(core::Bins { score, is_leak: false, ..*self.bins.clone() });
        Self { bins, target: self.target }
    }
}

picklable!(Fit);

/// Why a column has no bins.
#[pyclass(frozen, get_all, module = "binsift._core")]
pub struct Refusal {
    conflict: Option<Vec<&'static str>>,
}

impl From<&core::Refusal> for Refusal {
    fn from(refusal: &core::Refusal) -> Self {
        match refusal {
            core::Refusal::Conflict(constraints) => Self { conflict: Some(convert(constraints)) },
            core::Refusal::TooLarge => Self { conflict: None },
        }
    }
}
