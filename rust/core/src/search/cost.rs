//! What a bin gains over the model without bins, for each kind of target.

use super::gaussian::Gaussian;
use super::multinomial::Multinomial;
use super::within::Within;
use crate::Options;
use crate::count::Shape;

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
    pub fn get(&self, sum: usize, bins: usize) -> &'a [f64] {
        &self.values[sum * self.stride..][..bins]
    }
}

/// A likelihood whose gain adds up over bins.
pub(crate) trait Cost: Sync {
    /// Writes the gain of each bin, none of them empty.
    fn gains(&self, sums: Sums, guarded: bool, out: &mut [f64]);
    /// Twice the log-likelihood ratio that a total gain amounts to.
    fn evidence(&self, gain: f64) -> f64;
    /// The derivative of the evidence.
    fn slope(&self, gain: f64) -> f64;
    /// The share of the target's entropy or variance that a total gain explains.
    fn explained(&self, gain: f64) -> f64;
    fn parameters(&self, bins: usize) -> f64;

    /// The parameters of a table of these non-empty bins.
    fn parameters_of(&self, bins: &[&[f64]]) -> f64 {
        self.parameters(bins.len())
    }

    fn gain(&self, bin: &[f64], guarded: bool) -> f64 {
        let mut gain = [0.0];
        if bin[0] > 0.0 {
            self.gains(Sums { values: bin, stride: 1 }, guarded, &mut gain);
        }
        gain[0]
    }
}

/// The cost for a table whose sums over all rows are `total`.
pub(crate) fn cost(options: &Options, total: &[f64]) -> Box<dyn Cost> {
    match Shape::of(options) {
        Shape { strata: 1.., .. } => Box::new(Within::new(options, total)),
        Shape { classes: Some(count), weighted, .. } => {
            Box::new(Multinomial::new(count, weighted, total))
        }
        _ => Box::new(Gaussian::new(options, total)),
    }
}

/// The guard's factor for a bin that claims this `evidence`, when its weights bear out only the
/// share `credit` of it.
#[inline(always)]
pub(super) fn weight_guard(credit: f64, evidence: f64) -> f64 {
    let factor = GUARD_WEIGHT * credit;
    let faded = factor * (factor * evidence / GUARD_EVIDENCE).max(1.0);
    if faded < 1.0 { faded } else { 1.0 }
}
