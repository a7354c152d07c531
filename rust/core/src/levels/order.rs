//! Puts levels in a line by their target, so that grouping them becomes cutting.

use crate::cost::Stratified;
use crate::count::Tally;
use crate::search::Scorer;
use crate::target::CellSums;

/// A level's mean is shrunk as if it had this many more rows at the overall mean.
const PRIOR_ROWS: f64 = 10.0;

/// Each level's place on the line: its target mean, in units of 1e-9 standard deviations, and if
/// `shrunken` drawn towards the overall mean. Rounding keeps the order free of the order in which
/// sums were taken.
pub(super) fn positions(scorer: &Scorer, levels: &Tally, shrunken: bool) -> Vec<i64> {
    let layout = scorer.settings.layout();
    // Constraints are on the plain means, but a search goes by the sums that it scores.
    let sums = if shrunken { layout.scored() } else { 0..scorer.total.len() };
    let (total, levels) = (&scorer.total[sums.clone()], &levels.part(sums));
    let adjusted = (layout.strata > 0)
        .then(|| Stratified::new(scorer.settings.for_robust_sums(), total).adjusted(levels, total));
    let levels = adjusted.as_ref().unwrap_or(levels);
    let standardised_sum = layout.standardised_sum(levels, total);
    let prior = if shrunken { PRIOR_ROWS * layout.weight(total) / total.rows() } else { 0.0 };
    let position = |level: &[f64]| standardised_sum(level) / (layout.weight(level) + prior);
    levels.iter().map(|level| (1e9 * position(level)).round() as i64).collect()
}
