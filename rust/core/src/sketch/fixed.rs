//! Cuts that do not depend on the target: of equal width, or at quantiles.

use super::Run;
use super::ranks::{interpolate, quantiles};
use crate::{Domain, FixedCuts, Value};

/// The cuts that `fixed` asks for. Of computed cuts, those that repeat or divide nothing are
/// dropped.
pub(crate) fn fixed_cuts(domain: Domain, fixed: &FixedCuts, runs: &[Run]) -> Vec<Value> {
    let mut cuts = match *fixed {
        FixedCuts::Given(ref cuts) => return cuts.clone(),
        _ if runs.is_empty() => return Vec::new(),
        FixedCuts::Quantiles(bins) | FixedCuts::Knots(bins) => quantiles(domain, runs, bins as u64),
        FixedCuts::EqualWidth(bins) => equal_width(domain, runs, |_| bins as u64),
        FixedCuts::FreedmanDiaconis { max_bins } => equal_width(domain, runs, |range| {
            let (quartiles, rows) =
                (quantiles(domain, runs, 4), runs.iter().map(|run| run.rows).sum::<u64>());
            let width =
                2.0 * (quartiles[2].to_f64() - quartiles[0].to_f64()) / (rows as f64).cbrt();
            ((range / width).ceil() as u64).min(max_bins as u64)
        }),
    };
    cuts.dedup_by(|cut, before| domain.key(*cut) <= domain.key(*before));
    cuts.retain(|&cut| domain.key(cut) < runs[runs.len() - 1].span.hi);
    // If the greatest value holds every quantile, as a flag's may, it is cut off from the others.
    if let (&FixedCuts::Quantiles(2..), [.., below, _], true) = (fixed, runs, cuts.is_empty()) {
        cuts.push(domain.value(below.span.hi));
    }
    cuts
}

/// Cuts that split the range of the finite values into `bins(range)` equal parts.
fn equal_width(domain: Domain, runs: &[Run], bins: impl FnOnce(f64) -> u64) -> Vec<Value> {
    let value = |key: i128| domain.value(key).to_f64();
    let mut ends = runs
        .iter()
        .flat_map(|run| [run.span.lo, run.span.hi])
        .filter(|&key| value(key).is_finite());
    let Some((lo, hi)) = ends.next().zip(ends.next_back()) else { return Vec::new() };
    let bins = bins(value(hi) - value(lo));
    (1..bins).map(|part| interpolate(domain, lo, hi, part, bins)).collect()
}
