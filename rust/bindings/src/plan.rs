//! What a fold is to do with one column.

use binsift_core::{self as core, FixedCuts};
use pyo3::prelude::*;

use crate::values::{Domain, Level, Number, convert};

/// What a fold is to do with one column.
#[pyclass(frozen, module = "binsift._core")]
pub struct Plan(pub core::Plan);

#[pymethods]
impl Plan {
    #[staticmethod]
    fn search(domain: Domain) -> Self {
        Self(core::Plan::Search(domain.0))
    }

    #[staticmethod]
    fn survey(domain: Domain, max_distinct: usize) -> Self {
        Self(core::Plan::Survey { domain: domain.0, max_distinct })
    }

    #[staticmethod]
    fn cuts(domain: Domain, cuts: Vec<Number>) -> Self {
        Self(core::Plan::Fixed { domain: domain.0, cuts: FixedCuts::Given(convert(cuts)) })
    }

    #[staticmethod]
    fn equal_width(domain: Domain, bins: usize) -> Self {
        Self(core::Plan::Fixed { domain: domain.0, cuts: FixedCuts::EqualWidth(bins) })
    }

    #[staticmethod]
    fn quantiles(domain: Domain, bins: usize) -> Self {
        Self(core::Plan::Fixed { domain: domain.0, cuts: FixedCuts::Quantiles(bins) })
    }

    #[staticmethod]
    fn knots(domain: Domain, bins: usize) -> Self {
        Self(core::Plan::Fixed { domain: domain.0, cuts: FixedCuts::Knots(bins) })
    }

    #[staticmethod]
    fn freedman_diaconis(domain: Domain, max_bins: usize) -> Self {
        Self(core::Plan::Fixed { domain: domain.0, cuts: FixedCuts::FreedmanDiaconis { max_bins } })
    }

    #[staticmethod]
    fn ordinal() -> Self {
        Self(core::Plan::Ordinal)
    }

    #[staticmethod]
    fn nominal(domain: Option<Domain>) -> Self {
        Self(core::Plan::Nominal { domain: domain.map(|domain| domain.0) })
    }

    #[staticmethod]
    fn groups(domain: Option<Domain>, groups: Vec<Vec<Level>>) -> Self {
        let groups = groups.into_iter().map(convert).collect();
        Self(core::Plan::Groups { domain: domain.map(|domain| domain.0), groups })
    }

    #[getter]
    fn fixed_bins(&self) -> usize {
        self.0.fixed_bins()
    }
}
