//! Confidence intervals for a rate or a mean, and for the difference between two samples.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::BinnedSample;
use super::effects::weighted_variance;
use crate::Task;
use crate::target::CellSums;

/// The confidence level of every interval that is shown.
pub(super) const CONFIDENCE: f64 = 0.95;

/// The interval of a `mean` in one `bin` of `sample`, which has this many effective `rows`.
pub(super) fn bin_interval(sample: &BinnedSample, bin: usize, mean: f64, rows: f64) -> [f64; 2] {
    match sample.layout.task {
        Task::Classes(_) => wilson(CONFIDENCE, mean, rows),
        Task::Continuous { .. } => student(CONFIDENCE, mean, sample.fit.deviations[bin], rows),
    }
}

/// How far the interval of the difference between the overall means of two `samples` reaches below
/// it and above it. `index` is the mean's place in [`Bins::overall`](crate::Bins::overall).
pub(super) fn difference_margins(
    confidence: f64,
    samples: [&BinnedSample; 2],
    index: usize,
) -> [f64; 2] {
    let totals = samples.map(|sample| sample.bins.total());
    match samples[0].layout.task {
        Task::Classes(_) => newcombe(confidence, samples, &totals, index),
        Task::Continuous { .. } => welch(confidence, samples, &totals),
    }
}

fn normal_quantile(confidence: f64) -> f64 {
    Normal::standard().inverse_cdf(0.5 + confidence / 2.0)
}

/// How many standard errors Student's interval reaches to each side. NaN under one degree of
/// freedom.
fn student_quantile(confidence: f64, freedom: f64) -> f64 {
    match StudentsT::new(0.0, 1.0, freedom) {
        // The library loses digits here, and the first term of the expansion is as good.
        _ if freedom > 1000.0 => {
            let z = normal_quantile(confidence);
            z + (z * z * z + z) / (4.0 * freedom)
        }
        Ok(law) if freedom >= 1.0 => law.inverse_cdf(0.5 + confidence / 2.0),
        _ => f64::NAN,
    }
}

/// Wilson's interval for a `share` of this many `rows`.
fn wilson(confidence: f64, share: f64, rows: f64) -> [f64; 2] {
    let correction = normal_quantile(confidence).powi(2) / rows;
    let half = (correction * (share * (1.0 - share) + correction / 4.0)).sqrt();
    let ends = [-half, half].map(|side| (share + correction / 2.0 + side) / (1.0 + correction));
    [ends[0].clamp(0.0, 1.0).min(share), ends[1].clamp(0.0, 1.0).max(share)]
}

/// Student's interval for a `mean` of this many `rows`, whose `deviation` divides by their number.
fn student(confidence: f64, mean: f64, deviation: f64, rows: f64) -> [f64; 2] {
    let freedom = rows - 1.0 + 1e-12;
    let t = student_quantile(confidence, freedom);
    [-t, t].map(|t| mean + t * deviation / freedom.sqrt())
}

/// How far Newcombe's interval for a difference of two rates reaches below it and above it.
fn newcombe(
    confidence: f64,
    samples: [&BinnedSample; 2],
    totals: &[Vec<f64>; 2],
    index: usize,
) -> [f64; 2] {
    let [train, test] = [0, 1].map(|sample| {
        let (BinnedSample { layout, fit, .. }, total) = (samples[sample], &totals[sample]);
        let (rate, mut rows) = (fit.overall[index], layout.effective_rows(total));
        if layout.weighted && 0.0 < rate && rate < 1.0 {
            // Weights may differ by class, so count the rows that would give the rate's variance.
            let squares = layout.by_squared_weight(total);
            let of_class = squares.class_weight(layout.task.event().unwrap_or(index));
            let spread =
                of_class * (1.0 - rate).powi(2) + (layout.weight(squares) - of_class) * rate * rate;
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
    // The deviations are those of the target as it is, unclipped.
    let deviations = samples.map(|sample| {
        sample.plain_scale * weighted_variance(sample.layout, &sample.plain_total).sqrt()
    });
    let scale = deviations[0].max(deviations[1]).max(f64::MIN_POSITIVE);
    let [a, b] = [0, 1].map(|sample| (deviations[sample] / scale).powi(2) / freedom[sample]);
    if freedom.iter().any(|&freedom| freedom < 1.0) {
        return [f64::NAN; 2];
    }
    let combined = (a + b).powi(2) / (a * a / freedom[0] + b * b / freedom[1]);
    [student_quantile(confidence, combined) * (a + b).sqrt() * scale; 2]
}
