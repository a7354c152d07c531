//! What a bin gains over the model without bins, for each kind of target.
//!
//! A [`Cost`] gives each bin a gain that adds up over the bins, which is what lets a dynamic
//! program find the best of them. It then turns the total gain into evidence: twice the
//! log-likelihood ratio. A discounted gain leaves out what a few outliers or uneven weights could
//! have faked.

mod gaussian;
mod multinomial;
mod residuals;
mod stratified;

use gaussian::Gaussian;
use multinomial::Multinomial;
pub(crate) use multinomial::g_term;
pub(crate) use residuals::Residuals;
pub(crate) use stratified::Stratified;

use crate::Task;
use crate::options::Settings;
use crate::target::{BinSums, CellSums};

/// A bin is discounted if it claims more than this many times what its weights bear out.
const DISCOUNT_WEIGHT: f64 = 1.25;
/// The discount for weights fades once the discounted evidence passes this. Weights cannot fake as
/// much, and the search would otherwise cut a strong effect up just to shed the discount.
const DISCOUNT_EVIDENCE: f64 = 30.0;

/// A likelihood whose gain adds up over bins.
pub(crate) trait Cost: Sync {
    /// Writes the gain of each bin, none of them empty.
    fn gains(&self, sums: BinSums, discounted: bool, out: &mut [f64]);
    /// The discounted gain of a whole table of `bins` bins, some of which may be empty.
    fn table_gain(&self, sums: BinSums, bins: usize) -> f64 {
        let mut gains = vec![0.0; bins];
        self.gains(sums, true, &mut gains);
        gains
            .iter()
            .zip(sums.rows(bins))
            .filter(|(_, rows)| **rows > 0.0)
            .map(|(gain, _)| gain)
            .sum()
    }

    /// The most discounted evidence for each of its parameters that a bin of this size could give.
    fn most_evidence(&self, bin: &[f64]) -> f64;

    /// Twice the log-likelihood ratio that a total gain amounts to.
    fn evidence(&self, gain: f64) -> f64;
    /// The derivative of the evidence at a total gain.
    fn slope(&self, gain: f64) -> f64;
    /// The share of the target's entropy or variance that a total gain explains.
    fn explained(&self, gain: f64) -> f64;
    /// The parameters of a table of `bins` non-empty bins.
    fn parameters(&self, bins: usize) -> f64;

    /// The parameters of a table of these non-empty bins.
    fn parameters_of(&self, bins: &[&[f64]]) -> f64 {
        self.parameters(bins.len())
    }

    /// The gain of one bin, which may be empty.
    fn gain(&self, bin: &[f64], discounted: bool) -> f64 {
        let mut gain = [0.0];
        if bin.rows() > 0.0 {
            self.gains(BinSums::of_one(bin), discounted, &mut gain);
        }
        gain[0]
    }
}

/// The cost for a table whose sums over all rows are `total`.
pub(crate) fn cost(settings: Settings, total: &[f64]) -> Box<dyn Cost> {
    let layout = settings.layout();
    if layout.has_robust || settings.dispersion > 1.0 {
        let (first, dispersion) = (layout.scored().start, settings.dispersion);
        let inner = Settings { dispersion: 1.0, ..settings.for_robust_sums() };
        return Box::new(Adjusted { first, dispersion, inner: cost(inner, &total[first..]) });
    }
    if layout.strata > 0 {
        return Box::new(Stratified::new(settings, total));
    }
    match layout.task {
        Task::Classes(_) => Box::new(Multinomial::new(layout, total)),
        Task::Continuous { .. } => Box::new(Gaussian::new(&settings.target, total)),
    }
}

/// A cost that reads the sums from `first` on, and divides its evidence by the `dispersion`.
struct Adjusted {
    first: usize,
    dispersion: f64,
    inner: Box<dyn Cost>,
}

impl Cost for Adjusted {
    fn gains(&self, sums: BinSums, discounted: bool, out: &mut [f64]) {
        self.inner.gains(sums.skip(self.first), discounted, out);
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

/// The factor on the gain of a bin that claims this `evidence`, when its weights bear out only the
/// share `credit` of it.
#[inline(always)]
fn weight_discount(credit: f64, evidence: f64) -> f64 {
    let factor = DISCOUNT_WEIGHT * credit;
    let faded = factor * (factor * evidence / DISCOUNT_EVIDENCE).max(1.0);
    if faded < 1.0 { faded } else { 1.0 }
}
