//! Puts levels in a line, so that grouping them becomes cutting.

use crate::Task;
use crate::cost::{Gaussian, Stratified};
use crate::count::{SumsLayout, Tally, dot};
use crate::search::Scorer;

/// A level's mean is shrunk as if it had this many more rows at the overall mean.
const PRIOR_ROWS: f64 = 10.0;
const POWER_STEPS: usize = 100;

/// Each level's place on the line: its target mean, in units of 1e-9 standard deviations.
/// Rounding keeps the order free of the order in which sums were taken.
pub(super) fn positions(scorer: &Scorer, levels: &Tally, shrunken: bool) -> Vec<i64> {
    // Constraints are on the plain means, but a search goes by the sums that it scores.
    let sums =
        if shrunken { SumsLayout::of(scorer.options).scored() } else { 0..scorer.total.len() };
    let (total, levels) = (&scorer.total[sums.clone()], &levels.part(sums));
    let adjusted = (scorer.options.strata > 0)
        .then(|| Stratified::new(&scorer.options.for_robust_sums(), total).adjusted(levels, total));
    let levels = adjusted.as_ref().unwrap_or(levels);
    // A level's weight and its centred, standardised sum are both linear in its sums.
    let (weight, sum): (Vec<f64>, Vec<f64>) = match scorer.options.task {
        Task::Continuous { .. } => {
            let (mean, variance) = Gaussian::moments(total);
            (vec![1.0], vec![-mean / variance.sqrt(), 1.0 / variance.sqrt()])
        }
        Task::Classes { count, event } => {
            (vec![1.0; count], first_axis(levels, &total[1..=count], event))
        }
    };
    let prior = if shrunken { PRIOR_ROWS * dot(&weight, &total[1..]) / total[0] } else { 0.0 };
    let position = |level: &[f64]| dot(&sum, &level[1..]) / (dot(&weight, &level[1..]) + prior);
    levels.iter().map(|level| (1e9 * position(level)).round() as i64).collect()
}

/// The standardised class scores of the first correspondence axis, by reciprocal averaging.
/// Of two classes, the event scores higher.
pub(crate) fn first_axis(levels: &Tally, classes: &[f64], event: usize) -> Vec<f64> {
    let weight: f64 = classes.iter().sum();
    let standardise = |scores: Vec<f64>| {
        let mean = dot(&scores, classes) / weight;
        let squares: Vec<f64> = scores.iter().map(|score| (score - mean).powi(2)).collect();
        let deviation = (dot(&squares, classes) / weight).sqrt();
        (deviation > 1e-9)
            .then(|| scores.iter().map(|score| (score - mean) / deviation).collect::<Vec<f64>>())
    };
    // Irregular steps, so that a symmetric table does not leave the start orthogonal to the axis.
    let start = (0..classes.len())
        .map(|class| ((class + classes.len() - event - 1) % classes.len()) as f64)
        .map(f64::sqrt);
    let mut scores = standardise(start.collect()).unwrap_or_default();
    for _ in 0..POWER_STEPS {
        let mut next = vec![0.0; classes.len()];
        for level in levels.iter().map(|level| &level[1..=classes.len()]) {
            let mean = dot(&scores, level) / level.iter().sum::<f64>();
            next.iter_mut().zip(level).for_each(|(next, own)| *next += own * mean);
        }
        next.iter_mut()
            .zip(classes)
            .for_each(|(next, class)| *next /= class.max(f64::MIN_POSITIVE));
        let Some(next) = standardise(next) else { break };
        if next.iter().zip(&scores).all(|(a, b)| (a - b).abs() < 1e-12) {
            break;
        }
        scores = next;
    }
    scores
}
