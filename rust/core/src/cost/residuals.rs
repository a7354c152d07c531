//! What is left of the target once a baseline has had its say.

use super::gaussian::{Gaussian, squares_about};
use super::multinomial::Multinomial;
use super::{BinSums, Cost};
use crate::Options;
use crate::count::SumsLayout;
use crate::runtime::simd::vectorized;

/// A baseline that leaves less than this share of the variance leaves only rounding.
const ROUNDING: f64 = 1e-11;

/// Sums that are measured against a baseline, which has its own mean or shares in each cell. They
/// add, as plain sums do. Those of a continuous target are taken about the baseline; those of
/// classes are followed by the weight that it expects of each.
#[derive(Clone, Copy)]
pub(crate) struct Residuals(pub SumsLayout);

impl Residuals {
    pub fn width(self) -> usize {
        self.0.plain() + self.0.classes.unwrap_or(0)
    }

    /// Adds those of so many `bins` with the same `baseline` to `out`, whose stride is `bins`.
    pub fn add(self, sums: BinSums, bins: usize, baseline: &[f64], out: &mut [f64]) {
        let (layout, mean) = (self.0, baseline[0]);
        vectorized(
            #[inline(always)]
            || {
                for (sum, out) in out.chunks_exact_mut(bins).enumerate() {
                    let before = |back: usize| sums.get(sum - back, bins);
                    match (layout.classes, sum % 3) {
                        (Some(_), _) if sum >= layout.plain() => {
                            let share = baseline[sum - layout.plain()];
                            // Without weights, the rows are the weight.
                            let parts = if layout.weighted { 1..1 + baseline.len() } else { 0..1 };
                            for part in parts {
                                for (out, weight) in out.iter_mut().zip(sums.get(part, bins)) {
                                    *out += share * weight;
                                }
                            }
                        }
                        (None, 2) => {
                            for ((out, weight), sum) in out.iter_mut().zip(before(1)).zip(before(0))
                            {
                                *out += sum - mean * weight;
                            }
                        }
                        (None, 0) if sum > 0 => {
                            let moments = before(2).iter().zip(before(1)).zip(before(0));
                            for (out, ((&weight, &sum), &squares)) in out.iter_mut().zip(moments) {
                                *out += squares_about(mean, [weight, sum, squares]);
                            }
                        }
                        _ => crate::count::add(out, before(0)),
                    }
                }
            },
        );
    }

    /// The same for one cell.
    pub fn add_cell(self, cell: &[f64], baseline: &[f64], out: &mut [f64]) {
        self.add(BinSums { values: cell, stride: 1 }, 1, baseline, out);
    }

    /// The cost of bins of residuals, which add up to `left`. None if nothing is left of the
    /// target, whose plain sums are `total`.
    pub fn cost(self, options: &Options, total: &[f64], left: &[f64]) -> Option<Box<dyn Cost>> {
        match self.0.classes {
            Some(count) => Some(Box::new(
                Multinomial::new(count, self.0.weighted, left).expecting(self.0.plain()),
            )),
            None if left[3] <= ROUNDING * total[3] => None,
            None => Some(Box::new(Gaussian::new(options, left))),
        }
    }
}
