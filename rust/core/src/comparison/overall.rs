//! The target's rate or mean over all rows of each sample, and their difference.

use super::BinnedSample;
use super::interval::{CONFIDENCE, difference_margins};
use crate::Result;

/// How often equal samples are to be called different, all classes together.
const SIGNIFICANCE: f64 = 0.01;

/// One rate or mean in both samples. Figures that need the test rows' target are NaN without it.
#[derive(Clone, Copy, Debug)]
pub struct OverallChange {
    /// The rate or mean of the train rows.
    pub train: f64,
    /// The rate or mean of the test rows.
    pub test: f64,
    /// The 95% interval of the test figure less the train figure.
    pub interval: [f64; 2],
    /// Whether the two differ by more than chance explains.
    pub is_beyond_chance: bool,
}

impl OverallChange {
    /// Compares the event rate, the mean, or the share of each of more than two classes.
    pub fn compare(train: &BinnedSample, test: &BinnedSample) -> Result<Vec<Self>> {
        train.require_same_bins(test)?;
        let (samples, count) = ([train, test], train.fit.overall.len());

        let compare = |index: usize| {
            let [before, now] = samples.map(|sample| sample.fit.overall[index]);
            if !test.has_target {
                let (test, interval) = (f64::NAN, [f64::NAN; 2]);
                return Self { train: before, test, interval, is_beyond_chance: false };
            }
            let interval = |confidence: f64| {
                let margins = difference_margins(confidence, samples, index);
                [now - before - margins[0], now - before + margins[1]]
            };
            let [low, high] = interval(1.0 - SIGNIFICANCE / count as f64);
            let is_beyond_chance = low > 0.0 || high < 0.0;
            Self { train: before, test: now, interval: interval(CONFIDENCE), is_beyond_chance }
        };
        Ok((0..count).map(compare).collect())
    }
}
