//! What a bin gains over the model without bins, for each kind of target.

use crate::count::Shape;
use crate::simd::{ln, vectorized};

/// The share of the variance that counts as left over, however good the fit.
const RSS_FLOOR: f64 = 1e-12;
/// Below this share left over, rounding in the sums would pass for signal in a linear comparison.
const SLOPE_FLOOR: f64 = 1e-8;
/// The guard gives nothing for a bin with fewer rows.
const GUARD_ROWS: f64 = 5.0;
/// The guard discounts a bin whose variance is more than this many times the target's.
const GUARD_VARIANCE: f64 = 2.0;
/// The guard discounts a bin that claims more than this many times what its weights bear out.
const GUARD_WEIGHT: f64 = 1.25;
/// That discount fades once the discounted evidence passes this. Weights cannot fake so much,
/// and the search would otherwise cut a strong effect up just to shed the discount.
const GUARD_EVIDENCE: f64 = 30.0;

/// The sums of several bins: sum `s` of bin `i` is at `s * stride + i`.
#[derive(Clone, Copy)]
pub(crate) struct Sums<'a> {
    pub values: &'a [f64],
    pub stride: usize,
}

impl<'a> Sums<'a> {
    #[inline(always)]
    fn get(&self, sum: usize, bins: usize) -> &'a [f64] {
        &self.values[sum * self.stride..][..bins]
    }
}

/// A likelihood whose gain adds up over bins.
pub(crate) trait Cost {
    /// Writes the gain of each bin, none of them empty.
    fn gains(&self, sums: Sums, guarded: bool, out: &mut [f64]);
    /// Twice the log-likelihood ratio that a total gain amounts to.
    fn evidence(&self, gain: f64) -> f64;
    /// The derivative of the evidence.
    fn slope(&self, gain: f64) -> f64;
    /// The share of the target's entropy or variance that a total gain explains.
    fn explained(&self, gain: f64) -> f64;
    fn parameters(&self, bins: usize) -> f64;

    fn gain(&self, bin: &[f64], guarded: bool) -> f64 {
        let mut gain = [0.0];
        if bin[0] > 0.0 {
            self.gains(Sums { values: bin, stride: 1 }, guarded, &mut gain);
        }
        gain[0]
    }
}

/// The cost for a table whose sums over all rows are `total`.
pub(crate) fn cost(shape: Shape, total: &[f64]) -> Box<dyn Cost> {
    match shape.classes {
        Some(count) => Box::new(Multinomial::new(count, shape.weighted, total)),
        None => Box::new(Gaussian::new(shape.weighted, total)),
    }
}

/// The guard's factor for a bin that claims this `evidence`, when its weights bear out only the
/// share `credit` of it.
#[inline(always)]
fn weight_guard(credit: f64, evidence: f64) -> f64 {
    let factor = GUARD_WEIGHT * credit;
    let faded = factor * (factor * evidence / GUARD_EVIDENCE).max(1.0);
    if faded < 1.0 { faded } else { 1.0 }
}

/// Classes. The gain is a bin's part of the G statistic, in raw weights.
struct Multinomial {
    shares: Vec<f64>,
    /// The squared norm of each class's one-hot residual; empty without weights.
    residuals: Vec<f64>,
    /// `sum(w d²) / sum(w² d²)`, which also brings raw weights to the scale of rows.
    factor: f64,
    full_gain: f64,
    /// `sum(w) / sum(w²)` of each class, which turns its weights into the rows they are worth.
    worth: Vec<f64>,
    /// The share of each class in those rows.
    worth_shares: Vec<f64>,
}

impl Multinomial {
    fn new(count: usize, weighted: bool, total: &[f64]) -> Self {
        let (weights, squares) = total[1..].split_at(count);
        let weight: f64 = weights.iter().sum();
        let shares: Vec<f64> = weights.iter().map(|class| class / weight).collect();
        let purity: f64 = shares.iter().map(|share| share * share).sum();
        let residuals: Vec<f64> = shares
            .iter()
            .filter(|_| weighted)
            .map(|share| (1.0 - share).powi(2) + (purity - share * share))
            .collect();
        let spread =
            |sums: &[f64]| sums.iter().zip(&residuals).map(|(sum, norm)| sum * norm).sum::<f64>();
        let factor = if spread(squares) > 0.0 { spread(weights) / spread(squares) } else { 1.0 };
        let full_gain =
            weights.iter().zip(&shares).map(|(class, &share)| -2.0 * class * ln(share)).sum();
        let worth: Vec<f64> = weights
            .iter()
            .zip(squares)
            .map(|(once, twice)| once / twice.max(f64::MIN_POSITIVE))
            .collect();
        let rows = || worth.iter().zip(weights).map(|(worth, weight)| worth * weight);
        let all: f64 = rows().sum();
        let worth_shares = rows().map(|rows| rows / all).collect();
        Self { shares, residuals, factor, full_gain, worth, worth_shares }
    }

    /// Each bin's part of the G statistic, with each class's sums multiplied by its scale.
    #[inline(always)]
    fn g(
        sums: Sums,
        scales: impl Iterator<Item = f64>,
        shares: &[f64],
        totals: &[f64],
        out: &mut [f64],
    ) {
        out.fill(0.0);
        for (class, (scale, &share)) in scales.zip(shares).enumerate() {
            for ((gain, &own), &total) in
                out.iter_mut().zip(sums.get(1 + class, totals.len())).zip(totals)
            {
                *gain +=
                    2.0 * scale * own * ln(scale * own / (total * share).max(f64::MIN_POSITIVE));
            }
        }
    }

    /// `sum(coefficient x class sum)` for each bin, over the sums from `first` on.
    #[inline(always)]
    fn combine(
        sums: Sums,
        first: usize,
        coefficients: impl Iterator<Item = f64>,
        bins: usize,
    ) -> Vec<f64> {
        let mut totals = vec![0.0; bins];
        for (class, coefficient) in coefficients.enumerate() {
            totals
                .iter_mut()
                .zip(sums.get(first + class, bins))
                .for_each(|(total, sum)| *total += coefficient * sum);
        }
        totals
    }
}

impl Cost for Multinomial {
    fn gains(&self, sums: Sums, guarded: bool, out: &mut [f64]) {
        let (bins, classes, weighted) = (out.len(), self.shares.len(), !self.residuals.is_empty());
        vectorized(
            #[inline(always)]
            || {
                let summed = weighted
                    .then(|| Self::combine(sums, 1, std::iter::repeat_n(1.0, classes), bins));
                let weights = summed.as_deref().unwrap_or(sums.get(0, bins));
                Self::g(sums, std::iter::repeat(1.0), &self.shares, weights, out);
                if !(guarded && weighted) {
                    return;
                }
                let [once, twice] = [1, 1 + classes]
                    .map(|first| Self::combine(sums, first, self.residuals.iter().copied(), bins));
                // A lightly weighted class looks rarer than it is, and a chance run of it more
                // telling. With each class scaled to the rows it is worth, it does not.
                let (mut even, rows) =
                    (vec![0.0; bins], Self::combine(sums, 1, self.worth.iter().copied(), bins));
                Self::g(sums, self.worth.iter().copied(), &self.worth_shares, &rows, &mut even);
                for (i, gain) in out.iter_mut().enumerate() {
                    let (evidence, heavy) =
                        (self.factor * *gain, once[i] / (twice[i] * self.factor));
                    *gain *= weight_guard(heavy.min((even[i] / evidence).abs()), evidence);
                }
            },
        );
    }

    fn evidence(&self, gain: f64) -> f64 {
        self.factor * gain
    }

    fn slope(&self, _: f64) -> f64 {
        self.factor
    }

    fn explained(&self, gain: f64) -> f64 {
        gain / self.full_gain
    }

    fn parameters(&self, bins: usize) -> f64 {
        (bins * (self.shares.iter().filter(|&&share| share > 0.0).count() - 1)) as f64
    }
}

/// A continuous target. The gain is a bin's part of the explained sum of squares.
pub(crate) struct Gaussian {
    weighted: bool,
    mean: f64,
    variance: f64,
    squares: f64,
    /// `sum(w) / sum(w²)`
    lightness: f64,
    mean_weight: f64,
    /// The number of rows that the table is worth: `sum(w) sum(w d²) / sum(w² d²)`.
    worth: f64,
}

/// The sum of squares about `mean`, from the sums of `w`, `wd` and `wd²`.
#[inline(always)]
fn squares_about(mean: f64, [weight, sum, squares]: [f64; 3]) -> f64 {
    squares - mean * (2.0 * sum - mean * weight)
}

impl Gaussian {
    fn new(weighted: bool, total: &[f64]) -> Self {
        let (mean, variance) = Self::moments(total);
        let squares = (variance * total[1]).max(f64::MIN_POSITIVE);
        let twice =
            if weighted { squares_about(mean, [total[4], total[5], total[6]]) } else { squares };
        let factor = if twice > 0.0 { squares / twice } else { 1.0 };
        let lightness = if weighted { total[1] / total[4] } else { 1.0 };
        Self {
            weighted,
            mean,
            variance,
            squares,
            lightness,
            mean_weight: total[1] / total[0],
            worth: total[1] * factor,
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
    fn gains(&self, sums: Sums, guarded: bool, out: &mut [f64]) {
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
                    if self.weighted {
                        // A row that outweighs its bin drags the mean to itself, and hides the spread.
                        allowed *= (1.0 - heavy[i] / (weight[i] * weight[i])).abs()
                            / (1.0 - 1.0 / rows[i]);
                    }
                    let factor = if within > allowed { allowed / within } else { 1.0 };
                    let mut kept = if rows[i] < GUARD_ROWS { 0.0 } else { gain * factor };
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

    fn evidence(&self, gain: f64) -> f64 {
        -self.worth * (-gain / self.squares).max(RSS_FLOOR - 1.0).ln_1p()
    }

    fn slope(&self, gain: f64) -> f64 {
        self.worth / (self.squares - gain).max(SLOPE_FLOOR * self.squares)
    }

    fn explained(&self, gain: f64) -> f64 {
        gain / self.squares
    }

    fn parameters(&self, bins: usize) -> f64 {
        bins as f64 + 1.0
    }
}
