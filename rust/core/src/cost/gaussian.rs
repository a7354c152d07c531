//! The cost for a continuous target, with its guard against outliers.

use super::{BinSums, Cost, weight_guard};
use crate::Options;
use crate::runtime::simd::vectorized;

/// The share of the variance that counts as left over, however good the fit.
const RSS_FLOOR: f64 = 1e-12;
/// Below this share left over, rounding in the sums would pass for signal in a linear comparison.
const SLOPE_FLOOR: f64 = 1e-8;
/// The guard gives nothing for a bin with fewer rows.
const GUARD_ROWS: f64 = 5.0;
/// The guard discounts a bin whose variance is more than this many times the target's.
const GUARD_VARIANCE: f64 = 2.0;
/// The score of a finished table is stricter than the search, which a discount would steer.
const TABLE_VARIANCE: f64 = 1.25;
/// A small bin's variance may be low by chance, so it counts as if from so many rows fewer.
const UNSURE_ROWS: f64 = 4.0;

/// A continuous target. The gain is a bin's part of the explained sum of squares.
pub(crate) struct Gaussian {
    weighted: bool,
    has_clusters: bool,
    mean: f64,
    variance: f64,
    squares: f64,
    /// `sum(w) / sum(w²)`
    lightness: f64,
    mean_weight: f64,
    /// The number of rows that the table is worth: `sum(w) sum(w d²) / sum(w² d²)`.
    effective_rows: f64,
}

/// The sum of squares about `mean`, from the sums of `w`, `wd` and `wd²`.
#[inline(always)]
pub(crate) fn squares_about(mean: f64, [weight, sum, squares]: [f64; 3]) -> f64 {
    squares - mean * (2.0 * sum - mean * weight)
}

impl Gaussian {
    pub(super) fn new(options: &Options, total: &[f64]) -> Self {
        let weighted = options.weighted;
        let (mean, variance) = Self::moments(total);
        let squares = (variance * total[1]).max(f64::MIN_POSITIVE);
        let twice =
            if weighted { squares_about(mean, [total[4], total[5], total[6]]) } else { squares };
        let factor = if twice > 0.0 { squares / twice } else { 1.0 };
        let lightness = if weighted { total[1] / total[4] } else { 1.0 };
        Self {
            weighted,
            has_clusters: options.repeats.is_some(),
            mean,
            variance,
            squares,
            lightness,
            mean_weight: total[1] / total[0],
            effective_rows: total[1] * factor,
        }
    }

    /// The mean and variance of a bin. A variance within rounding of zero is zero.
    pub fn moments(bin: &[f64]) -> (f64, f64) {
        let (mean, square) = (bin[2] / bin[1], bin[3] / bin[1]);
        let variance = square - mean * mean;
        (mean, if variance < 1e-13 * square { 0.0 } else { variance })
    }
}

impl Cost for Gaussian {
    fn gains(&self, sums: BinSums, guarded: bool, out: &mut [f64]) {
        let bins = out.len();
        let [rows, weight, sum, squares] = [0, 1, 2, 3].map(|index| sums.get(index, bins));
        let [heavy, heavy_sum, heavy_squares] =
            [4, 5, 6].map(|index| sums.get(if self.weighted { index } else { 0 }, bins));
        let slope = self.slope(0.0);
        vectorized(
            #[inline(always)]
            move || {
                for i in 0..bins {
                    let excess = sum[i] - self.mean * weight[i];
                    let gain = excess * excess / weight[i];
                    let within = squares_about(self.mean, [weight[i], sum[i], squares[i]]) - gain;
                    let mut allowed = GUARD_VARIANCE * self.variance * weight[i];
                    // One unit's rows are no more than one outlier.
                    let units = weight[i] * weight[i] / heavy[i] + 1e-9;
                    let independent = if self.has_clusters { units } else { rows[i] };
                    if self.weighted {
                        // A row that outweighs its bin drags the mean to itself, and hides the spread.
                        allowed *= (1.0 - heavy[i] / (weight[i] * weight[i])).abs()
                            / (1.0 - 1.0 / independent);
                    }
                    let factor = if within > allowed { allowed / within } else { 1.0 };
                    let mut kept = if independent < GUARD_ROWS { 0.0 } else { gain * factor };
                    if self.weighted {
                        // Light rows that happen to agree are no surer than the rows they replace, unless
                        // the bin's own spread bears them out.
                        let (evidence, spread) = (
                            slope * kept,
                            squares_about(self.mean, [heavy[i], heavy_sum[i], heavy_squares[i]]),
                        );
                        let light = (weight[i] / (rows[i] * self.mean_weight))
                            .max(excess * excess / (spread * evidence));
                        kept *= weight_guard(
                            light.min(weight[i] / (heavy[i] * self.lightness)),
                            evidence,
                        );
                    }
                    out[i] = if guarded { kept } else { gain };
                }
            },
        );
    }

    /// Welch's test, in effect. A bin that varies widely counts for less, also in the mean that all
    /// bins are measured from; else its noise would make the others seem to differ.
    fn table_gain(&self, sums: BinSums, bins: usize) -> f64 {
        let mut guarded = vec![0.0; bins];
        self.gains(sums, true, &mut guarded);
        let [rows, weight, sum, squares] = [0, 1, 2, 3].map(|index| sums.get(index, bins));
        let (mut total, mut drift, mut counted) = (0.0, 0.0, 0.0);
        for i in (0..bins).filter(|&i| rows[i] >= GUARD_ROWS) {
            let excess = sum[i] - self.mean * weight[i];
            let gain = excess * excess / weight[i];
            let within = squares_about(self.mean, [weight[i], sum[i], squares[i]]) - gain;
            let independent = if self.has_clusters {
                weight[i] * weight[i] / sums.get(4, bins)[i]
            } else {
                rows[i]
            };
            let sure = 1.0 - UNSURE_ROWS / independent.max(GUARD_ROWS);
            let allowed = TABLE_VARIANCE * self.variance * weight[i] * sure;
            let factor = if within > allowed { allowed / within } else { 1.0 };
            // The likelihood ratio of such a bin grows more slowly than its squared t-statistic.
            let (ratio, is_wide) =
                (gain / within, within > TABLE_VARIANCE * self.variance * weight[i]);
            let factor =
                if is_wide && ratio > 0.0 { factor * ratio.ln_1p() / ratio } else { factor };
            let factor = if guarded[i] < factor * gain { guarded[i] / gain } else { factor };
            total += factor * gain;
            drift += factor * excess;
            counted += factor * weight[i];
        }
        if counted > 0.0 { (total - drift * drift / counted).max(0.0) } else { 0.0 }
    }

    fn most_evidence(&self, bin: &[f64]) -> f64 {
        if bin[0] < GUARD_ROWS { 0.0 } else { f64::INFINITY }
    }

    fn evidence(&self, gain: f64) -> f64 {
        -self.effective_rows * (-gain / self.squares).max(RSS_FLOOR - 1.0).ln_1p()
    }

    fn slope(&self, gain: f64) -> f64 {
        self.effective_rows / (self.squares - gain).max(SLOPE_FLOOR * self.squares)
    }

    fn explained(&self, gain: f64) -> f64 {
        gain / self.squares
    }

    fn parameters(&self, bins: usize) -> f64 {
        bins as f64 + 1.0
    }
}
