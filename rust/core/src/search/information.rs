//! The weight of evidence, and the information value as something to search for.

use super::{Objective, Scorer};
use crate::runtime::simd::{ln_ratio, vectorized};
use crate::target::{BinSums, CellSums};

/// The weight of evidence of a non-empty bin, and its part of the information value, from the
/// bin's events and other rows and those of the whole table.
#[inline(always)]
pub(crate) fn woe_and_iv([events, others]: [f64; 2], totals: [f64; 2]) -> (f64, f64) {
    // A bin that lacks a class gets half a row of the rarer one, and the other in proportion.
    let padding = if events == 0.0 || others == 0.0 { 0.5 / totals[0].min(totals[1]) } else { 0.0 };
    let (event_share, other_share) = (events / totals[0] + padding, others / totals[1] + padding);
    let woe = ln_ratio(other_share, event_share);
    (woe, ((other_share - event_share) * woe).abs())
}

/// The objective of the greatest information value, without a penalty. The target must be binary.
pub(crate) struct InformationValue {
    /// Brings weights to a mean of one.
    normaliser: f64,
    totals: [f64; 2],
}

impl InformationValue {
    /// The objective for the column of `scorer`, unless its target is not binary.
    pub fn new(scorer: &Scorer) -> Option<Self> {
        scorer.settings.target.task.event()?;
        let total = &scorer.total;
        let classes = [0, 1].map(|class| total.class_weight(class));
        let normaliser = total.rows() / (classes[0] + classes[1]);
        Some(Self { normaliser, totals: classes.map(|class| class * normaliser) })
    }
}

impl Objective for InformationValue {
    fn gains(&self, _: usize, sums: BinSums, out: &mut [f64]) {
        let [first, second] = [0, 1].map(|class| sums.class_weights(class, out.len()));
        vectorized(
            #[inline(always)]
            || {
                for ((gain, first), second) in out.iter_mut().zip(first).zip(second) {
                    *gain = woe_and_iv(
                        [first * self.normaliser, second * self.normaliser],
                        self.totals,
                    )
                    .1;
                }
            },
        );
    }

    fn penalty(&self, _: usize) -> f64 {
        0.0
    }

    fn evidence(&self, gain: f64) -> f64 {
        gain
    }

    fn is_free(&self) -> bool {
        true
    }
}
