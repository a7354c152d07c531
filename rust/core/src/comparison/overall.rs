//! The target's rate or mean over all rows of each side, and their difference.

use super::BinnedSample;
use super::interval::{CONFIDENCE, student_quantile, wilson};
use crate::Result;

/// How often equal sides are to be called different, all classes together.
const SIGNIFICANCE: f64 = 0.01;

/// One rate or mean on both sides. Figures that need the test rows' target are NaN without it.
#[derive(Clone, Copy, Debug)]
pub struct OverallChange {
    /// On the train rows.
    pub train: f64,
    /// On the test rows.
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
        let totals = samples.map(|sample| sample.bins.total());
        let compare = |index: usize| {
            let [before, now] = samples.map(|sample| sample.fit.overall[index]);
            if !test.has_target {
                let (test, interval) = (f64::NAN, [f64::NAN; 2]);
                return Self { train: before, test, interval, is_beyond_chance: false };
            }
            let interval = |confidence: f64| {
                let margins = match train.layout.classes {
                    Some(_) => newcombe(confidence, samples, &totals, index),
                    None => welch(confidence, samples, &totals),
                };
                [now - before - margins[0], now - before + margins[1]]
            };
            let [low, high] = interval(1.0 - SIGNIFICANCE / count as f64);
            let is_beyond_chance = low > 0.0 || high < 0.0;
            Self { train: before, test: now, interval: interval(CONFIDENCE), is_beyond_chance }
        };
        Ok((0..count).map(compare).collect())
    }
}

/// How far Newcombe's interval for a difference of two rates reaches below it and above it.
fn newcombe(
    confidence: f64,
    samples: [&BinnedSample; 2],
    totals: &[Vec<f64>; 2],
    index: usize,
) -> [f64; 2] {
    let [train, test] = [0, 1].map(|sample| {
        let (BinnedSample { layout, fit, event, .. }, total) = (samples[sample], &totals[sample]);
        let (rate, mut rows) = (fit.overall[index], layout.effective_rows(total));
        if layout.weighted && 0.0 < rate && rate < 1.0 {
            // Weights may differ by class, so count the rows that would give the rate's variance.
            let squares = &total[layout.plain() / 2..];
            let own = squares[1 + event.unwrap_or(index)];
            let spread = own * (1.0 - rate).powi(2) + (layout.weight(squares) - own) * rate * rate;
            rows = rate * (1.0 - rate) * layout.weight(total).powi(2) / spread;
        }
        wilson(confidence, rate, rows.min(samples[sample].independent_rows)).map(|end| end - rate)
    });
    [test[0].hypot(train[1]), test[1].hypot(train[0])]
}

/// How far Welch's interval for a difference of two means reaches below it and above it.
fn welch(confidence: f64, samples: [&BinnedSample; 2], totals: &[Vec<f64>; 2]) -> [f64; 2] {
    let freedom = [0, 1].map(|sample| {
        samples[sample].layout.effective_rows(&totals[sample]).min(samples[sample].independent_rows)
            - 1.0
            + 1e-12
    });
    let scale = samples[0].deviation.max(samples[1].deviation).max(f64::MIN_POSITIVE);
    let [a, b] = [0, 1].map(|sample| (samples[sample].deviation / scale).powi(2) / freedom[sample]);
    if freedom.iter().any(|&freedom| freedom < 1.0) {
        return [f64::NAN; 2];
    }
    let combined = (a + b).powi(2) / (a * a / freedom[0] + b * b / freedom[1]);
    [student_quantile(confidence, combined) * (a + b).sqrt() * scale; 2]
}
