//! The cost for a target of classes: a multinomial likelihood with its own shares in each bin.
//!
//! A bin's gain is its part of the G statistic. With weights, that is taken in raw weights and then
//! scaled to the rows that they are worth, and a bin whose weights are unusual is discounted.

use super::{Cost, weight_discount};
use crate::runtime::simd::{ln_ratio, vectorized};
use crate::target::{BinSums, FIRST_CLASS, SumsLayout};

/// The multinomial cost, with the statistics of the whole target.
pub(super) struct Multinomial {
    layout: SumsLayout,
    /// The share of each class in all rows.
    shares: Vec<f64>,
    /// The squared norm of each class's one-hot residual; empty without weights.
    residuals: Vec<f64>,
    /// `sum(w d²) / sum(w² d²)`, which also brings raw weights to the scale of rows.
    factor: f64,
    /// The gain of bins that each hold a single class.
    full_gain: f64,
    /// `sum(w) / sum(w²)` of each class, which turns its weights into the rows they are worth.
    rows_per_weight: Vec<f64>,
    /// The share of each class in the effective rows.
    effective_shares: Vec<f64>,
    /// Where a bin's sums hold the weight expected of each class, if not by the overall shares.
    expected: Option<usize>,
}

/// What a class with this `observed` and `expected` weight adds to the G statistic.
#[inline(always)]
pub(crate) fn g_term(observed: f64, expected: f64) -> f64 {
    2.0 * observed * ln_ratio(observed, expected)
}

impl Multinomial {
    pub fn new(layout: SumsLayout, total: &[f64]) -> Self {
        let (weighted, weights) = (layout.weighted, layout.weights(total));
        let squares = if weighted { layout.weights(layout.by_squared_weight(total)) } else { &[] };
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
        let full_gain = weights
            .iter()
            .zip(&shares)
            .map(|(class, &share)| -2.0 * class * ln_ratio(share, 1.0))
            .sum();
        let rows_per_weight: Vec<f64> = weights
            .iter()
            .zip(squares)
            .map(|(once, twice)| once / twice.max(f64::MIN_POSITIVE))
            .collect();
        let rows = || {
            rows_per_weight
                .iter()
                .zip(weights)
                .map(|(rows_per_weight, weight)| rows_per_weight * weight)
        };
        let all: f64 = rows().sum();
        let effective_shares = rows().map(|rows| rows / all).collect();
        Self {
            layout,
            shares,
            residuals,
            factor,
            full_gain,
            rows_per_weight,
            effective_shares,
            expected: None,
        }
    }

    /// This cost for bins whose sums go on, from position `first`, with the weight expected of each
    /// class.
    pub fn expecting(self, first: usize) -> Self {
        Self { expected: Some(first), ..self }
    }

    /// Each bin's part of the G statistic, with each class's sums multiplied by its scale.
    #[inline(always)]
    fn g_statistic(
        &self,
        sums: BinSums,
        scales: impl Iterator<Item = f64> + Clone,
        shares: &[f64],
        totals: &[f64],
        out: &mut [f64],
    ) {
        let bins = out.len();
        let expected =
            self.expected.map(|first| (first, Self::combine(sums, first, scales.clone(), bins)));
        out.fill(0.0);
        for (class, (scale, &share)) in scales.zip(shares).enumerate() {
            let rows = out.iter_mut().zip(sums.class_weights(class, bins)).zip(totals);
            let Some((first, all)) = &expected else {
                for ((gain, observed), total) in rows {
                    *gain += g_term(scale * observed, total * share);
                }
                continue;
            };
            let shares = sums.get(first + class, bins).iter().zip(all);
            for (((gain, observed), total), (part, all)) in rows.zip(shares) {
                *gain += g_term(scale * observed, total * scale * part / all);
            }
        }
    }

    /// `sum(coefficient x class sum)` for each bin, over the sums from `first` on.
    #[inline(always)]
    fn combine(
        sums: BinSums,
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
    fn gains(&self, sums: BinSums, discounted: bool, out: &mut [f64]) {
        let (bins, classes, weighted) = (out.len(), self.shares.len(), !self.residuals.is_empty());
        vectorized(
            #[inline(always)]
            || {
                let summed = weighted.then(|| {
                    Self::combine(sums, FIRST_CLASS, std::iter::repeat_n(1.0, classes), bins)
                });
                let weights = summed.as_deref().unwrap_or(sums.rows(bins));
                self.g_statistic(
                    sums,
                    std::iter::repeat_n(1.0, classes),
                    &self.shares,
                    weights,
                    out,
                );
                if !(discounted && weighted) {
                    return;
                }
                let [once, twice] = [FIRST_CLASS, FIRST_CLASS + classes]
                    .map(|first| Self::combine(sums, first, self.residuals.iter().copied(), bins));
                // A lightly weighted class looks rarer than it is, and a chance run of it more
                // telling. With each class scaled to the rows it is worth, it does not.
                let (mut rescaled, rows) = (
                    vec![0.0; bins],
                    Self::combine(sums, FIRST_CLASS, self.rows_per_weight.iter().copied(), bins),
                );
                self.g_statistic(
                    sums,
                    self.rows_per_weight.iter().copied(),
                    &self.effective_shares,
                    &rows,
                    &mut rescaled,
                );
                for (i, gain) in out.iter_mut().enumerate() {
                    let (evidence, heavy) =
                        (self.factor * *gain, once[i] / (twice[i] * self.factor));
                    *gain *= weight_discount(heavy.min((rescaled[i] / evidence).abs()), evidence);
                }
            },
        );
    }

    /// A bin gives the most evidence if all its rows are of the rarest class.
    fn most_evidence(&self, bin: &[f64]) -> f64 {
        let rarest = self.shares.iter().copied().filter(|&share| share > 0.0).fold(1.0, f64::min);
        let weight = self.layout.weight(bin);
        self.evidence(g_term(weight, weight * rarest)) / self.parameters(1)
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
