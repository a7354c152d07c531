//! Cuts that owe nothing to the target.

use super::ranks::interpolate;
use super::{Run, quantiles};
use crate::{Domain, Fixed, Value};

/// The cuts that `fixed` asks for. Of computed cuts, those that repeat or divide nothing are dropped.
pub(crate) fn fixed_cuts(domain: Domain, fixed: &Fixed, runs: &[Run]) -> Vec<Value> {
    let mut cuts = match *fixed {
        Fixed::Cuts(ref cuts) => return cuts.clone(),
        _ if runs.is_empty() => return Vec::new(),
        Fixed::Quantiles(bins) => quantiles(domain, runs, bins as u64),
        Fixed::EqualWidth(bins) => {
            let finite = |key: &i128| domain.value(*key).to_f64().is_finite();
            let mut ends = runs.iter().flat_map(|run| [run.span.lo, run.span.hi]).filter(finite);
            let Some((lo, hi)) = ends.next().zip(ends.next_back()) else { return Vec::new() };
            (1..bins as u64).map(|part| interpolate(domain, lo, hi, part, bins as u64)).collect()
        }
    };
    cuts.dedup_by_key(|cut| domain.key(*cut));
    cuts.retain(|&cut| domain.key(cut) < runs[runs.len() - 1].span.hi);
    cuts
}
