//! What a bin gains over the model without bins, for each kind of target.

mod gaussian;
mod multinomial;
mod residuals;
mod stratified;

pub(crate) use gaussian::{Gaussian, squares_about};
use multinomial::Multinomial;
pub(crate) use multinomial::g_term;
pub(crate) use residuals::Residuals;
pub(crate) use stratified::Stratified;

use crate::Options;
use crate::count::SumsLayout;

/// The guard discounts a bin that claims more than this many times what its weights bear out.
const GUARD_WEIGHT: f64 = 1.25;
/// That discount fades once the discounted evidence passes this. Weights cannot fake so much,
/// and the search would otherwise cut a strong effect up just to shed the discount.
const GUARD_EVIDENCE: f64 = 30.0;

/// The sums of several bins: sum `s` of bin `i` is at `s * stride + i`.
#[derive(Clone, Copy)]
pub(crate) struct BinSums<'a> {
    pub values: &'a [f64],
    pub stride: usize,
}

impl<'a> BinSums<'a> {
    #[inline(always)]
    pub fn get(&self, sum: usize, bins: usize) -> &'a [f64] {
        &self.values[sum * self.stride..][..bins]
    }

    /// The sums from `first` on.
    #[inline(always)]
    pub fn skip(self, first: usize) -> Self {
        Self { values: &self.values[first * self.stride..], ..self }
    }
}

/// The sums of `cells`, laid out for [`BinSums`] with a stride of their number.
pub(crate) fn transposed(cells: &[&[f64]]) -> Vec<f64> {
    let mut values = vec![0.0; cells.len() * cells.first().map_or(0, |cell| cell.len())];
    for (index, cell) in cells.iter().enumerate() {
        cell.iter().enumerate().for_each(|(sum, &own)| values[sum * cells.len() + index] = own);
    }
    values
}

/// A likelihood whose gain adds up over bins.
pub(crate) trait Cost: Sync {
    /// Writes the gain of each bin, none of them empty.
    fn gains(&self, sums: BinSums, guarded: bool, out: &mut [f64]);
    /// The guarded gain of a whole table of so many `bins`, some of which may be empty.
    fn table_gain(&self, sums: BinSums, bins: usize) -> f64 {
        let mut gains = vec![0.0; bins];
        self.gains(sums, true, &mut gains);
        gains.iter().zip(sums.get(0, bins)).filter(|(_, rows)| **rows > 0.0).map(|bin| bin.0).sum()
    }

    /// The most guarded evidence for each of its parameters that a bin of this size could give.
    fn most_evidence(&self, bin: &[f64]) -> f64;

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
            self.gains(BinSums { values: bin, stride: 1 }, guarded, &mut gain);
        }
        gain[0]
    }
}

/// The cost for a table whose sums over all rows are `total`.
pub(crate) fn cost(options: &Options, total: &[f64]) -> Box<dyn Cost> {
    match SumsLayout::of(options) {
        layout if layout.has_robust || options.dispersion > 1.0 => {
            let (first, dispersion) = (layout.scored().start, options.dispersion);
            let inner = Options { dispersion: 1.0, ..options.for_robust_sums() };
            Box::new(Robust { first, dispersion, inner: cost(&inner, &total[first..]) })
        }
        SumsLayout { strata: 1.., .. } => Box::new(Stratified::new(options, total)),
        SumsLayout { classes: Some(count), weighted, .. } => {
            Box::new(Multinomial::new(count, weighted, total))
        }
        _ => Box::new(Gaussian::new(options, total)),
    }
}

/// A cost that reads the sums from `first` on, and divides its evidence by the `dispersion`.
struct Robust {
    first: usize,
    dispersion: f64,
    inner: Box<dyn Cost>,
}

impl Cost for Robust {
    fn gains(&self, sums: BinSums, guarded: bool, out: &mut [f64]) {
        self.inner.gains(sums.skip(self.first), guarded, out);
    }

    fn table_gain(&self, sums: BinSums, bins: usize) -> f64 {
        self.inner.table_gain(sums.skip(self.first), bins)
    }

    fn most_evidence(&self, bin: &[f64]) -> f64 {
        self.inner.most_evidence(&bin[self.first..]) / self.dispersion
    }

    fn evidence(&self, gain: f64) -> f64 {
        self.inner.evidence(gain) / self.dispersion
    }

    fn slope(&self, gain: f64) -> f64 {
        self.inner.slope(gain) / self.dispersion
    }

    fn explained(&self, gain: f64) -> f64 {
        self.inner.explained(gain)
    }

    fn parameters(&self, bins: usize) -> f64 {
        self.inner.parameters(bins)
    }

    fn parameters_of(&self, bins: &[&[f64]]) -> f64 {
        self.inner.parameters_of(bins)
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
