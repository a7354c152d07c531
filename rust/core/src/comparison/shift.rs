//! Whether a column's rows have moved between its bins: the population stability index, and a
//! G-test of whether chance explains it.

use super::BinnedSample;
use crate::INFORMATIVE;
use crate::cost::g_term;
use crate::count::dot;
use crate::target::CellSums;

/// How far the shares of the bins differ between the two samples.
pub(super) struct Shift {
    /// The population stability index.
    pub psi: f64,
    /// Whether the bins would be informative about the sample that a row is in.
    is_beyond_chance: bool,
}

impl Shift {
    /// The shift in the column's bins, and in the finer bins that its rows were counted in.
    pub fn in_bins_and_fine_bins(samples: [&BinnedSample; 2]) -> [Self; 2] {
        let mut fine = samples.map(|sample| sample.shares(&sample.fine));
        allow_for_rare_levels(&mut fine, &samples[0].singletons);
        let merged = [0, 1].map(|sample| samples[sample].merged(&fine[sample]));
        [Self::new(samples, merged), Self::new(samples, fine)]
    }

    /// Whether the index is at least `limit`, and chance does not explain it.
    pub fn reaches(&self, limit: f64) -> bool {
        self.is_beyond_chance && self.psi >= limit
    }

    fn new(samples: [&BinnedSample; 2], [train, test]: [Vec<f64>; 2]) -> Self {
        let totals = samples.map(|sample| sample.bins.total());
        let rows = totals.each_ref().map(|total| total.rows());
        // A column may be constant within clusters, whatever their targets do.
        let effective_rows = [0, 1].map(|sample| {
            samples[sample]
                .layout
                .effective_rows(&totals[sample])
                .min(rows[sample] / samples[sample].cluster_size)
        });
        let (mut psi, mut evidence, mut bins) = (0.0, 0.0, 0.0);
        for shares in train.into_iter().zip(test).map(<[f64; 2]>::from) {
            if shares == [0.0; 2] {
                continue;
            }
            // An empty bin counts as half a row, unless the other sample's share is less than that.
            let [a, b] = [0, 1].map(|sample| {
                let is_empty = shares[sample] == 0.0;
                if is_empty { shares[1 - sample].min(0.5 / rows[sample]) } else { shares[sample] }
            });
            psi += (a - b) * (a / b).ln();
            let pooled = dot(&shares, &effective_rows) / (effective_rows[0] + effective_rows[1]);
            evidence += dot(&shares.map(|share| g_term(share, pooled)), &effective_rows);
            bins += 1.0;
        }
        Self { psi, is_beyond_chance: 2.0 * (bins - 1.0) - evidence < INFORMATIVE }
    }
}

/// Counts train rows that are alone in their level as unseen, up to the test rows' unseen share.
///
/// Such a row would be unseen had it been held out, so their share is the one to expect of unseen
/// levels in more rows of the same kind (Good and Turing's estimate). The unseen bin is the last.
fn allow_for_rare_levels([train, test]: &mut [Vec<f64>; 2], singletons: &[f64]) {
    let (unseen, available) = (train.len() - 1, singletons.iter().sum::<f64>());
    let moved = (test[unseen] - train[unseen]).min(available);
    if moved > 0.0 {
        for (share, singleton) in train.iter_mut().zip(singletons) {
            let left = *share - singleton * (moved / available);
            // Rounding must not keep a bin from emptying.
            *share = if left > 1e-9 * *share { left } else { 0.0 };
        }
        train[unseen] += moved;
    }
}
