//! Scores for classes that turn them into one number: the first axis of correspondence analysis.
//!
//! Reciprocal averaging gives each level the mean score of its rows, then each class the mean of
//! its rows' levels, and repeats until the scores settle.

use super::FIRST_CLASS;
use crate::count::{Tally, add_scaled, dot};

/// The most rounds of reciprocal averaging.
const POWER_STEPS: usize = 100;

/// The standardised score of each class along the axis on which `levels` differ most. `classes`
/// has each class's total weight. Of two classes, the `event` scores higher. The list is empty if
/// only one class has weight, and arbitrary if the levels do not differ.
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
        for level in levels.iter().map(|level| &level[FIRST_CLASS..][..classes.len()]) {
            let mean = dot(&scores, level) / level.iter().sum::<f64>();
            add_scaled(&mut next, level, mean);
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
