//! Writes outcomes as dicts of plain Python values. `_core.pyi` describes their form.

use binsift_core::{Conditional, Constraint, Fit, Layout, Origin, Outcome, Refusal, Survey, Value};
use numpy::PyArray2;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::plan::{Member, Number};

macro_rules! dict {
    ($py:expr, $($key:ident: $value:expr),* $(,)?) => { dict!($py => PyDict::new($py), $($key: $value),*) };
    ($py:expr => $dict:expr, $($key:ident: $value:expr),* $(,)?) => {{
        let dict = $dict;
        $(dict.set_item(pyo3::intern!($py, stringify!($key)), $value)?;)*
        PyResult::Ok(dict)
    }};
}

pub(crate) use dict;

fn numbers(values: &[Value]) -> Vec<Number> {
    values.iter().map(Number::from).collect()
}

pub fn name(variant: Option<impl std::fmt::Debug>) -> Option<String> {
    variant.map(|variant| format!("{variant:?}").to_lowercase())
}

fn names(constraints: &[Constraint]) -> Vec<String> {
    constraints.iter().filter_map(|each| name(Some(each))).collect()
}

pub fn layout<'py>(py: Python<'py>, layout: &Layout) -> PyResult<Bound<'py, PyDict>> {
    let mut pooled = None;
    let bins = match layout {
        Layout::Cuts(cuts) => numbers(cuts).into_bound_py_any(py),
        Layout::Ranges(ranges) => ranges.into_bound_py_any(py),
        Layout::Groups(groups, levels) => {
            pooled =
                levels.as_ref().map(|levels| levels.iter().map(Member::from).collect::<Vec<_>>());
            let groups = groups.iter().map(|group| {
                group.iter().map(|level| level.as_ref().map(Member::from)).collect::<Vec<_>>()
            });
            groups.collect::<Vec<_>>().into_bound_py_any(py)
        }
    };
    dict!(py, layout: bins?, pooled: pooled)
}

pub fn fit<'py>(py: Python<'py>, fit: &Fit) -> PyResult<Bound<'py, PyDict>> {
    let found = layout(py, &fit.layout)?;
    let origin = match &fit.origin {
        Origin::Fixed => ("fixed", 0, Vec::new(), 0.0),
        Origin::Even => ("even", 0, Vec::new(), 0.0),
        Origin::Cut { candidates, own, hidden } => ("cut", *candidates, own.clone(), *hidden),
        Origin::Grouped(sizes) => ("grouped", 0, sizes.clone(), 0.0),
    };
    if let Some(Conditional { adjusted, reverses, varies }) = &fit.conditional {
        dict!(py => &found, adjusted: adjusted, reverses: reverses, varies: varies)?;
    }
    dict!(py => found,
        sums: PyArray2::from_vec2(py, &fit.sums)?,
        origin: origin,
        has_missing: fit.has_missing,
        missing_in: fit.missing_in,
        missing_rows: fit.missing_rows,
        rows: &fit.rows,
        weights: &fit.weights,
        classes: &fit.classes,
        means: &fit.means,
        overall: &fit.overall,
        deviations: &fit.deviations,
        woe: &fit.woe,
        class_woe: &fit.class_woe,
        iv: &fit.iv,
        score: fit.score,
        delta_aic: fit.delta_aic,
        explained: fit.explained,
        trend: name(fit.trend),
        remark: name(fit.remark),
        limits: names(&fit.limits),
    )
}

pub fn outcome<'py>(py: Python<'py>, outcome: &Outcome) -> PyResult<Bound<'py, PyDict>> {
    match outcome {
        Outcome::Fit(found) => fit(py, found),
        Outcome::Refused(Refusal::TooLarge) => dict!(py, conflict: None::<()>),
        Outcome::Refused(Refusal::Conflict(constraints)) => dict!(py, conflict: names(constraints)),
        Outcome::Survey(Survey { rows, distinct, range, center }) => {
            dict!(py, rows: rows, distinct: distinct.as_deref().map(numbers), range: range.map(|(least, most)| numbers(&[least, most])), center: center)
        }
    }
}
