//! Whether the test rows show an effect that the train rows lack: a new one, a stronger one, or
//! one of another shape. Each must be beyond chance, and large enough to matter.

use std::f64::consts::PI;

use statrs::distribution::{ChiSquared, ContinuousCDF};

use super::BinnedSample;
use super::effects::Effects;
use super::retention::Retention;

/// An effect is stronger from this many times its size on the train rows.
const STRONGER: f64 = 1.5;
/// To be stronger, an effect must also exceed its size on the train rows by this many standard
/// errors.
const STRONGER_ERRORS: f64 = 2.6;
/// The p-value below which bins differ beyond chance.
const SIGNIFICANCE: f64 = 0.005;
/// A change matters only if it explains this share of the target's entropy or variance.
const LEAST_EXPLAINED: f64 = 0.001;
/// A shape is another if the part that the train effect cannot give explains this share of what the
/// greater of the two effects does. So that part is half as large.
const OTHER_SHAPE: f64 = 0.25;
/// This many multiples of the train effect are tried as the test effect.
const SLOPES: usize = 64;
/// A smooth effect shows best in few bins, so ordered bins are also merged into this many.
const COARSE_BINS: usize = 3;

/// Whether a column that is not informative on the train rows has an effect on the test rows.
pub(super) fn is_new(samples: [&BinnedSample; 2]) -> bool {
    let shows = |effects: Option<Effects>| {
        effects.is_some_and(|effects| {
            let sizes = Sizes::new(&effects);
            sizes.test >= STRONGER.powi(2) * sizes.train
                && sizes.left_by(1.0) >= LEAST_EXPLAINED
                && [0.0, 1.0].iter().all(|&slope| rules_out(&effects, slope, 0))
        })
    };
    let coarse = samples.map(|sample| sample.coarsened(COARSE_BINS));
    shows(Effects::new(samples, samples.map(|sample| &sample.bins)))
        || coarse[0]
            .as_ref()
            .zip(coarse[1].as_ref())
            .is_some_and(|both| shows(Effects::new(samples, both.into())))
}

/// Whether a column's train effect is stronger on the test rows, or has another shape there.
pub(super) fn is_stronger_or_reshaped(
    samples: [&BinnedSample; 2],
    retention: Option<&Retention>,
) -> bool {
    // Bins that suit the train effect would hide another one within them.
    let Some(effects) = Effects::new(samples, samples.map(|sample| &sample.fine)) else {
        return false;
    };
    let sizes = Sizes::new(&effects);
    let is_stronger = retention.is_some_and(|Retention { slope, error_at_one, .. }| {
        *slope >= STRONGER.max(1.0 + STRONGER_ERRORS * error_at_one)
    });
    if is_stronger && sizes.left_by(1.0) >= LEAST_EXPLAINED {
        return true;
    }
    let best = if sizes.train > 0.0 { sizes.shared / sizes.train } else { 0.0 };
    let slopes = (0..SLOPES).map(|step| (PI * step as f64 / SLOPES as f64).tan());
    sizes.left_by(best) >= LEAST_EXPLAINED.max(OTHER_SHAPE * sizes.train.max(sizes.test))
        && [1.0, best].into_iter().chain(slopes).all(|slope| rules_out(&effects, slope, 1))
}

/// About the share of the target that each sample's effect explains, less what its noise adds.
struct Sizes {
    train: f64,
    test: f64,
    /// The product of the two effects, on the scale of their squares `train` and `test`.
    shared: f64,
}

impl Sizes {
    fn new(effects: &Effects) -> Self {
        let mut sizes = Self { train: 0.0, test: 0.0, shared: 0.0 };
        for bin in &effects.bins {
            let cells = [&bin.train, &bin.test];
            let [train, test] = cells.map(|cell| effects.effect(cell));
            let noise = cells.map(|cell| effects.variances(cell, &cell.means));
            for index in 0..effects.overall.len() {
                let scale = bin.share / effects.spread / effects.unit_variance(index);
                // The overall mean takes up a part of each bin's noise.
                let kept = 1.0 - bin.share;
                sizes.train += scale * (train[index].powi(2) - kept * noise[0][index]);
                sizes.test += scale * (test[index].powi(2) - kept * noise[1][index]);
                sizes.shared += scale * train[index] * test[index];
            }
        }
        sizes
    }

    /// The size of the test effect less `slope` times the train effect.
    fn left_by(&self, slope: f64) -> f64 {
        self.test - 2.0 * slope * self.shared + slope * slope * self.train
    }
}

/// Whether a chi-squared test rejects that the test effect is `slope` times the train effect.
/// `fitted` is the number of parameters that went into that slope.
fn rules_out(effects: &Effects, slope: f64, fitted: usize) -> bool {
    let Effects { bins, overall, .. } = effects;
    // For each component, the sums over the bins of precision times the residual's powers.
    let mut moments = vec![[0.0; 3]; overall.len()];
    for bin in bins {
        let truth = if slope == 0.0 { overall.clone() } else { bin.pooled_means() };
        let [train, test] = [&bin.train, &bin.test].map(|cell| effects.effect(cell));
        let noise = [&bin.train, &bin.test].map(|cell| effects.variances(cell, &truth));
        for (index, sums) in moments.iter_mut().enumerate() {
            let residual = test[index] - slope * train[index];
            let part = effects.chi_squared_part(index);
            let precision = part / (noise[1][index] + slope * slope * noise[0][index]);
            sums[0] += precision;
            sums[1] += precision * residual;
            sums[2] += precision * residual * residual;
        }
    }
    let statistic: f64 = moments.iter().map(|sums| sums[2] - sums[1] * sums[1] / sums[0]).sum();
    let freedom = effects.freedom() - fitted;
    statistic > 0.0
        && ChiSquared::new(freedom as f64).is_ok_and(|law| law.sf(statistic) < SIGNIFICANCE)
}
