//! The cost for a continuous target: a normal likelihood with a mean for each bin and one variance.
//!
//! A bin's gain is its part of the explained sum of squares. It is discounted if the bin has very
//! few rows or a far greater variance than the target, since an outlier would then explain it.

use super::{Cost, weight_discount};
use crate::Target;
use crate::runtime::simd::vectorized;
use crate::target::{BinSums, CellSums, Moments};

/// The share of the variance that counts as left over, however good the fit.
const RSS_FLOOR: f64 = 1e-12;
/// Below this share left over, rounding in the sums would pass for signal in a linear comparison.
const SLOPE_FLOOR: f64 = 1e-8;
/// A bin with fewer rows has no discounted gain.
const FEWEST_ROWS: f64 = 5.0;
/// The search discounts a bin whose variance is more than this many times the target's.
const SEARCH_VARIANCE: f64 = 2.0;
/// The score of a finished table discounts a bin from this many times the target's variance on. It
/// is stricter than the search, which a discount would steer.
const TABLE_VARIANCE: f64 = 1.25;
/// A small bin's variance may be low by chance, so it counts as if from this many rows fewer.
const UNSURE_ROWS: f64 = 4.0;

/// The Gaussian cost, with the statistics of the whole target.
pub(super) struct Gaussian {
    weighted: bool,
    has_clusters: bool,
    mean: f64,
    variance: f64,
    /// The total sum of squares.
    squares: f64,
    /// `sum(w) / sum(w²)`
    lightness: f64,
    mean_weight: f64,
    /// The number of rows that the table is worth: `sum(w) sum(w d²) / sum(w² d²)`.
    effective_rows: f64,
}

impl Gaussian {
    pub fn new(target: &Target, total: &[f64]) -> Self {
        let (weighted, moments) = (target.weighted, total.moments());
        let (mean, variance) = (moments.mean(), moments.variance());
        let squares = (variance * moments.weight).max(f64::MIN_POSITIVE);
        let (by_squared_weight, lightness) = if weighted {
            let squared = total.squared_weight_moments();
            (squared.squares_about(mean), moments.weight / squared.weight)
        } else {
            (squares, 1.0)
        };
        let factor = if by_squared_weight > 0.0 { squares / by_squared_weight } else { 1.0 };
        Self {
            weighted,
            has_clusters: target.design_effect.is_some(),
            mean,
            variance,
            squares,
            lightness,
            mean_weight: moments.weight / total.rows(),
            effective_rows: moments.weight * factor,
        }
    }

    /// A bin's weighted excess over the overall mean, its gain, and its sum of squares within.
    #[inline(always)]
    fn decompose(&self, bin: Moments) -> (f64, f64, f64) {
        let excess = bin.sum - self.mean * bin.weight;
        let gain = excess * excess / bin.weight;
        (excess, gain, bin.squares_about(self.mean) - gain)
    }
}

impl Cost for Gaussian {
    fn gains(&self, sums: BinSums, discounted: bool, out: &mut [f64]) {
        let bins = out.len();
        let (rows, [weight, sum, squares]) = (sums.rows(bins), sums.moments(bins));
        let [squared_weight, squared_weight_sum, squared_weight_squares] =
            if self.weighted { sums.squared_weight_moments(bins) } else { [rows; 3] };
        let slope = self.slope(0.0);
        vectorized(
            #[inline(always)]
            move || {
                for i in 0..bins {
                    let (excess, gain, within) =
                        self.decompose([weight[i], sum[i], squares[i]].into());
                    let mut allowed = SEARCH_VARIANCE * self.variance * weight[i];
                    // The rows of one cluster are no more than one outlier.
                    let effective_rows = weight[i] * weight[i] / squared_weight[i] + 1e-9;
                    let independent = if self.has_clusters { effective_rows } else { rows[i] };
                    if self.weighted {
                        // A row that outweighs its bin drags the mean to itself, and hides the
                        // spread.
                        allowed *= (1.0 - squared_weight[i] / (weight[i] * weight[i])).abs()
                            / (1.0 - 1.0 / independent);
                    }
                    let factor = if within > allowed { allowed / within } else { 1.0 };
                    let mut kept = if independent < FEWEST_ROWS { 0.0 } else { gain * factor };
                    if self.weighted {
                        // Light rows that happen to agree are no surer than the rows they replace,
                        // unless the spread within the bin bears them out.
                        let squared =
                            [squared_weight[i], squared_weight_sum[i], squared_weight_squares[i]];
                        let (evidence, spread) =
                            (slope * kept, Moments::from(squared).squares_about(self.mean));
                        let light = (weight[i] / (rows[i] * self.mean_weight))
                            .max(excess * excess / (spread * evidence));
                        kept *= weight_discount(
                            light.min(weight[i] / (squared_weight[i] * self.lightness)),
                            evidence,
                        );
                    }
                    out[i] = if discounted { kept } else { gain };
                }
            },
        );
    }

    /// Welch's test, in effect. A bin that varies widely counts for less, also in the mean that all
    /// bins are measured from; else its noise would make the others seem to differ.
    fn table_gain(&self, sums: BinSums, bins: usize) -> f64 {
        let mut discounted = vec![0.0; bins];
        self.gains(sums, true, &mut discounted);
        let (rows, [weight, sum, squares]) = (sums.rows(bins), sums.moments(bins));
        let (mut total, mut drift, mut counted) = (0.0, 0.0, 0.0);
        for i in (0..bins).filter(|&i| rows[i] >= FEWEST_ROWS) {
            let (excess, gain, within) = self.decompose([weight[i], sum[i], squares[i]].into());
            let independent = if self.has_clusters {
                weight[i] * weight[i] / sums.squared_weight_moments(bins)[0][i]
            } else {
                rows[i]
            };
            let sure = 1.0 - UNSURE_ROWS / independent.max(FEWEST_ROWS);
            let allowed = TABLE_VARIANCE * self.variance * weight[i] * sure;
            let factor = if within > allowed { allowed / within } else { 1.0 };
            // The likelihood ratio of such a bin grows more slowly than its squared t-statistic.
            let (ratio, is_wide) =
                (gain / within, within > TABLE_VARIANCE * self.variance * weight[i]);
            let factor =
                if is_wide && ratio > 0.0 { factor * ratio.ln_1p() / ratio } else { factor };
            let factor = if discounted[i] < factor * gain { discounted[i] / gain } else { factor };
            total += factor * gain;
            drift += factor * excess;
            counted += factor * weight[i];
        }
        if counted > 0.0 { (total - drift * drift / counted).max(0.0) } else { 0.0 }
    }

    fn most_evidence(&self, bin: &[f64]) -> f64 {
        if bin.rows() < FEWEST_ROWS { 0.0 } else { f64::INFINITY }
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
