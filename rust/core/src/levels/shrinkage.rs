//! What to expect of new rows in groups of levels.
//!
//! Levels that were grouped by their observed rates overstate their differences. Empirical Bayes
//! shrinks each level towards the overall mean, by how few rows it has and how little levels
//! differ.

use serde::{Deserialize, Serialize};

use super::grouping::Grouping;
use crate::Bins;
use crate::count::{Tally, dot};
use crate::search::Scorer;
use crate::target::SumsLayout;

/// Groups that keep this share of their effect are left as they are.
const RELIABLE: f64 = 0.9;

/// The shrunken statistics of each bin. A bin has one item for the event or the mean, or else one
/// for each of more than two classes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShrunkMeans {
    /// The event rate, the mean, or the share of each class.
    pub means: Vec<Vec<f64>>,
    /// The weight of evidence of those; none for a continuous target.
    pub woe: Vec<Vec<f64>>,
}

impl ShrunkMeans {
    /// Shrinks the groups of `fit`, unless they are reliable as they are. Each of `levels` keeps
    /// the part of its effect that empirical Bayes gives it, and a group has the mean of its
    /// levels. The `pool` of rare levels says nothing of how much levels differ.
    pub(super) fn of(
        scorer: &Scorer,
        levels: &Tally,
        pool: Option<usize>,
        grouping: &Grouping,
        fit: &Bins,
    ) -> Option<Self> {
        let (layout, task) = (scorer.settings.layout(), scorer.settings.target.task);
        if layout.strata > 0
            || !scorer.settings.is_corrected()
            || grouping.members.len() == levels.len()
        {
            return None;
        }
        let scored = levels.part(layout.scored());
        let single = Vec::from_iter((0..levels.len()).filter(|&level| Some(level) != pool));
        let correlation = intraclass_correlation(layout, &scored.select(&single));
        // A few levels may stand out among many that do not. They keep what pays for their search.
        let evidence = scorer.cost.evidence(scorer.gain(&levels.grouped(&grouping.members), true));
        let proven = (-fit.score / evidence).max(0.0);
        let reliability = |level: usize| {
            let signal = layout.effective_rows(scored.cell(level)) * correlation;
            (signal / (signal + 1.0 - correlation)).max(proven)
        };

        let overall = Vec::from_iter(layout.means(&levels.total()));
        let (mut kept, mut whole) = (0.0, 0.0);
        let mut means: Vec<Vec<f64>> =
            fit.sums.iter().map(|bin| layout.means(bin).collect()).collect();
        for ((group, means), bin) in grouping.members.iter().zip(&mut means).zip(&fit.sums) {
            for (index, (mean, overall)) in means.iter_mut().zip(&overall).enumerate() {
                let overstated = |&level: &usize| {
                    let cell = levels.cell(level);
                    (1.0 - reliability(level))
                        * (layout.totals(cell)[index] - overall * layout.weight(cell))
                };
                let effect = *mean - overall;
                *mean -= group.iter().map(overstated).sum::<f64>() / layout.weight(bin);
                kept += layout.weight(bin) * effect * (*mean - overall);
                whole += layout.weight(bin) * effect * effect;
            }
        }
        if kept >= RELIABLE * whole {
            return None;
        }

        let outputs = task.event().map_or(0..overall.len(), |event| event..event + 1);
        let groups = grouping.members.len();
        let log_odds = |share: f64| (share / (1.0 - share)).ln();
        let mut shrunk = Self { means: Vec::new(), woe: Vec::new() };
        for (bin, means) in means.iter().enumerate() {
            let means = &means[outputs.clone()];
            let observed = fit.woe.get(bin..=bin).or(fit.class_woe.get(bin).map(Vec::as_slice));
            let woe = |((&observed, &mean), &overall): ((&f64, &f64), &f64)| {
                let woe = log_odds(overall) - log_odds(mean);
                if bin < groups && woe.is_finite() { woe } else { observed }
            };
            let pairs = observed.unwrap_or_default().iter().zip(means).zip(&fit.overall);
            shrunk.woe.push(pairs.map(woe).collect());
            shrunk.means.push(means.iter().map(|&mean| task.unscaled(mean)).collect());
        }
        Some(shrunk)
    }
}

/// The share of the target's variance that lies between `levels`, by the method of moments. Classes
/// are scored along the axis that the levels were ordered by.
fn intraclass_correlation(layout: SumsLayout, levels: &Tally) -> f64 {
    let total = levels.total();
    let (scores, variance) = layout.component_scores(levels, &total);
    let mean = |cell: &[f64]| dot(&scores, layout.totals(cell)) / layout.weight(cell);
    let (mut between, mut rows, mut squares) = (0.0, 0.0, 0.0);
    for level in levels.iter() {
        let effective_rows = layout.effective_rows(level);
        between += effective_rows * (mean(level) - mean(&total)).powi(2) / variance;
        (rows, squares) = (rows + effective_rows, squares + effective_rows * effective_rows);
    }
    // Among more than two classes, the best axis has more than its share of chance.
    let other_axes = scores.len().saturating_sub(2) as f64;
    let chance = ((levels.len() as f64 - 1.0).sqrt() + other_axes.sqrt()).powi(2);
    let correlation = (between - chance) / (rows - squares / rows - chance);
    if correlation > 0.0 { correlation.min(1.0) } else { 0.0 }
}
