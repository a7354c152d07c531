//! How much of a column's train effect its test rows show.

use super::effects::Effects;
use crate::count::dot;

/// The slope of the test rows' effect on the train rows'.
pub(super) struct Retention {
    /// One if all of the effect holds, zero if none does.
    pub slope: f64,
    /// The slope's standard error if the test rows have no effect.
    pub error_at_zero: f64,
    /// The slope's standard error if both samples have the same effect. This counts the rows of
    /// both.
    pub error_at_one: f64,
}

impl Retention {
    /// Estimates the slope; `None` if the train rows have no effect at all.
    pub fn new(effects: &Effects) -> Option<Self> {
        let (mut observed, mut expected, mut at_zero, mut at_one) = (0.0, 0.0, 0.0, 0.0);
        for (bin, contrast) in effects.bins.iter().zip(contrasts(effects)) {
            observed += dot(&contrast, &effects.effect(&bin.test));
            expected += dot(&contrast, &effects.effect(&bin.train));
            at_zero += effects.null_variance(bin, &contrast);
            let pooled = bin.pooled_means();
            at_one += effects.contrast_variance(&bin.train, &pooled, &contrast)
                + effects.contrast_variance(&bin.test, &pooled, &contrast);
        }
        (expected > 0.0).then(|| Self {
            slope: observed / expected,
            error_at_zero: at_zero.sqrt() / expected,
            error_at_one: at_one.sqrt() / expected,
        })
    }
}

/// What each bin and component counts for in the slope: its train effect, times its share.
///
/// A bin in the tail of a continuous target would dominate, so it counts for less as its variance
/// is greater.
fn contrasts(effects: &Effects) -> Vec<Vec<f64>> {
    let Effects { bins, overall, .. } = effects;
    let mut contrasts: Vec<Vec<f64>> = bins.iter().map(|bin| effects.effect(&bin.train)).collect();
    let weights: Vec<f64> = bins.iter().map(|bin| bin.share / bin.train.variance).collect();
    let total: f64 = weights.iter().sum();
    for index in 0..overall.len() {
        contrasts
            .iter_mut()
            .for_each(|values| values[index] = effects.on_score_scale(index, values[index]));
        let sum: f64 =
            contrasts.iter().zip(&weights).map(|(values, weight)| values[index] * weight).sum();
        for (values, weight) in contrasts.iter_mut().zip(&weights) {
            values[index] = weight * (values[index] - sum / total);
        }
    }
    contrasts
}
