//! The cost for a target of classes.

use super::{BinSums, Cost, weight_guard};
use crate::runtime::simd::{ln_ratio, vectorized};

/// Classes. The gain is a bin's part of the G statistic, in raw weights.
pub(super) struct Multinomial {
    shares: Vec<f64>,
    /// The squared norm of each class's one-hot residual; empty without weights.
    residuals: Vec<f64>,
    /// `sum(w d²) / sum(w² d²)`, which also brings raw weights to the scale of rows.
    factor: f64,
    full_gain: f64,
    /// `sum(w) / sum(w²)` of each class, which turns its weights into the rows they are worth.
    effective_rows: Vec<f64>,
    /// The share of each class in those rows.
    worth_shares: Vec<f64>,
    /// Where a bin's sums hold the weight expected of each class, if not by the overall shares.
    expected: Option<usize>,
}

/// What a class's weight in a bin adds to the G statistic.
#[inline(always)]
pub(crate) fn g_term(own: f64, expected: f64) -> f64 {
    2.0 * own * ln_ratio(own, expected)
}

impl Multinomial {
    pub fn new(count: usize, weighted: bool, total: &[f64]) -> Self {
        let (weights, squares) =
            (&total[1..=count], &total[1 + count..][..count * usize::from(weighted)]);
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
        let effective_rows: Vec<f64> = weights
            .iter()
            .zip(squares)
            .map(|(once, twice)| once / twice.max(f64::MIN_POSITIVE))
            .collect();
        let rows = || {
            effective_rows
                .iter()
                .zip(weights)
                .map(|(effective_rows, weight)| effective_rows * weight)
        };
        let all: f64 = rows().sum();
        let worth_shares = rows().map(|rows| rows / all).collect();
        Self { shares, residuals, factor, full_gain, effective_rows, worth_shares, expected: None }
    }

    /// The same for bins whose sums go on, from `first`, with the weight expected of each class.
    pub fn expecting(self, first: usize) -> Self {
        Self { expected: Some(first), ..self }
    }

    /// Each bin's part of the G statistic, with each class's sums multiplied by its scale.
    #[inline(always)]
    fn g(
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
            let rows = out.iter_mut().zip(sums.get(1 + class, bins)).zip(totals);
            let Some((first, all)) = &expected else {
                for ((gain, own), total) in rows {
                    *gain += g_term(scale * own, total * share);
                }
                continue;
            };
            let shares = sums.get(first + class, bins).iter().zip(all);
            for (((gain, own), total), (part, all)) in rows.zip(shares) {
                *gain += g_term(scale * own, total * scale * part / all);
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
    fn gains(&self, sums: BinSums, guarded: bool, out: &mut [f64]) {
        let (bins, classes, weighted) = (out.len(), self.shares.len(), !self.residuals.is_empty());
        vectorized(
            #[inline(always)]
            || {
                let summed = weighted
                    .then(|| Self::combine(sums, 1, std::iter::repeat_n(1.0, classes), bins));
                let weights = summed.as_deref().unwrap_or(sums.get(0, bins));
                self.g(sums, std::iter::repeat_n(1.0, classes), &self.shares, weights, out);
                if !(guarded && weighted) {
                    return;
                }
                let [once, twice] = [1, 1 + classes]
                    .map(|first| Self::combine(sums, first, self.residuals.iter().copied(), bins));
                // A lightly weighted class looks rarer than it is, and a chance run of it more
                // telling. With each class scaled to the rows it is worth, it does not.
                let (mut even, rows) = (
                    vec![0.0; bins],
                    Self::combine(sums, 1, self.effective_rows.iter().copied(), bins),
                );
                self.g(
                    sums,
                    self.effective_rows.iter().copied(),
                    &self.worth_shares,
                    &rows,
                    &mut even,
                );
                for (i, gain) in out.iter_mut().enumerate() {
                    let (evidence, heavy) =
                        (self.factor * *gain, once[i] / (twice[i] * self.factor));
                    *gain *= weight_guard(heavy.min((even[i] / evidence).abs()), evidence);
                }
            },
        );
    }

    /// That is, if all its rows were of the rarest class.
    fn most_evidence(&self, bin: &[f64]) -> f64 {
        let rarest = self.shares.iter().copied().filter(|&share| share > 0.0).fold(1.0, f64::min);
        let weight: f64 = bin[1..=self.shares.len()].iter().sum();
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
