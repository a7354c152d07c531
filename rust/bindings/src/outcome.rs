//! Writes outcomes as dicts of plain Python values. `_core.pyi` describes their form.

use binsift_core::{
    BinLayout, Bins, ConditionalEffect, Constraint, Origin, Outcome, Refusal, ShrunkMeans, Survey,
    Value,
};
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

/// The stable name of an enum's `variant`, which Python expects without underscores.
pub fn name(variant: Option<impl Into<&'static str>>) -> Option<String> {
    variant.map(|variant| variant.into().replace('_', ""))
}

fn names(constraints: &[Constraint]) -> Vec<String> {
    constraints.iter().filter_map(|constraint| name(Some(constraint))).collect()
}

pub fn layout<'py>(py: Python<'py>, layout: &BinLayout) -> PyResult<Bound<'py, PyDict>> {
    let (mut pooled, mut sentinels) = (None, Vec::new());
    let bins = match layout {
        BinLayout::Cuts { cuts, sentinels: codes } => {
            sentinels = numbers(codes);
            numbers(cuts).into_bound_py_any(py)
        }
        BinLayout::Ranges(ranges) => ranges.into_bound_py_any(py),
        BinLayout::Groups { groups, pooled: levels } => {
            pooled =
                levels.as_ref().map(|levels| levels.iter().map(Member::from).collect::<Vec<_>>());
            let groups = groups.iter().map(|group| {
                group.iter().map(|level| level.as_ref().map(Member::from)).collect::<Vec<_>>()
            });
            groups.collect::<Vec<_>>().into_bound_py_any(py)
        }
    };
    dict!(py, layout: bins?, pooled: pooled, sentinels: sentinels)
}

pub fn fit<'py>(py: Python<'py>, fit: &Bins) -> PyResult<Bound<'py, PyDict>> {
    let found = layout(py, &fit.layout)?;
    let origin = match &fit.origin {
        Origin::Fixed => ("fixed", 0, Vec::new(), 0.0),
        Origin::EqualFrequency => ("even", 0, Vec::new(), 0.0),
        Origin::Searched { candidates, best_edges, gain_within_bins } => {
            ("cut", *candidates, best_edges.clone(), *gain_within_bins)
        }
        Origin::Grouped { sizes } => ("grouped", 0, sizes.clone(), 0.0),
    };
    if let Some(ConditionalEffect { adjusted, reverses, varies }) = &fit.conditional {
        dict!(py => &found, adjusted: adjusted, reverses: reverses, varies: varies)?;
    }
    if let Some(ShrunkMeans { means, woe }) = &fit.shrunk {
        dict!(py => &found, shrunk_means: means, shrunk_woe: woe)?;
    }
    dict!(py => found,
        sums: PyArray2::from_vec2(py, &fit.sums)?,
        has_robust: fit.has_robust,
        origin: origin,
        has_missing: fit.has_missing,
        missing_in: fit.missing_in,
        missing_rows: fit.missing_rows,
        rows: &fit.rows,
        weights: &fit.weights,
        classes: &fit.class_weights,
        means: &fit.means,
        overall: &fit.overall,
        deviations: &fit.deviations,
        woe: &fit.woe,
        class_woe: &fit.class_woe,
        iv: &fit.iv,
        chance_iv: fit.chance_iv,
        is_leak: fit.is_leak,
        dispersion: fit.dispersion,
        absent: fit.absent.iter().map(Member::from).collect::<Vec<_>>(),
        score: fit.score,
        delta_aic: fit.delta_aic,
        explained: fit.explained,
        trend: name(fit.trend),
        remark: name(fit.remark),
        limits: names(&fit.binding_constraints),
    )
}

pub fn outcome<'py>(py: Python<'py>, outcome: &Outcome) -> PyResult<Bound<'py, PyDict>> {
    match outcome {
        Outcome::Bins(found) => fit(py, found),
        Outcome::Refused(Refusal::TooLarge) => dict!(py, conflict: None::<()>),
        Outcome::Refused(Refusal::Conflict(constraints)) => dict!(py, conflict: names(constraints)),
        Outcome::Survey(Survey {
            rows,
            distinct,
            range,
            center,
            clip,
            sentinels,
            may_identify,
        }) => {
            let listed =
                distinct.as_ref().map(|own| own.iter().copied().unzip::<_, _, Vec<_>, Vec<_>>());
            dict!(py,
                rows: rows,
                distinct: listed.as_ref().map(|(values, _)| numbers(values)),
                counts: listed.map(|(_, counts)| counts),
                range: range.map(|(least, most)| numbers(&[least, most])),
                center: center,
                clip: clip,
                sentinels: numbers(sentinels),
                may_identify: may_identify,
            )
        }
    }
}
