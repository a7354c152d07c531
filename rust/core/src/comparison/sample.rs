//! One set of rows in a column's bins, with intervals for its rates or means.

use serde::{Deserialize, Serialize};

use super::interval::bin_interval;
use crate::bins::step;
use crate::count::Tally;
use crate::target::{CellSums, SumsLayout};
use crate::{Bins, Error, Options, Result, Target};

/// A bin's event rate, mean or share of a class. Without a target, or without rows, all are NaN.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Estimate {
    /// The rate, mean or share itself.
    pub mean: f64,
    /// The lower end of its 95% interval.
    pub low: f64,
    /// The upper end of its 95% interval.
    pub high: f64,
    /// Its ratio to that of all rows.
    pub lift: f64,
}

/// One set of rows in a column's bins.
#[derive(Serialize, Deserialize)]
pub struct BinnedSample {
    /// The statistics of the bins.
    pub fit: Bins,
    /// Whether the rows have a target. If not, only their number and weight mean anything.
    pub has_target: bool,
    /// The sums that the score reads: of a clipped target, if it has a heavy tail.
    pub(super) bins: Tally,
    /// The sums that the score reads, in the finer bins that the rows were counted in.
    pub(super) fine: Tally,
    /// The edges of the bins among the finer ones.
    edges: Vec<usize>,
    /// For each finer bin, the share of all rows that are in it and alone in their level.
    pub(super) singletons: Vec<f64>,
    /// The rows of the cluster that a row is in, on average.
    pub(super) cluster_size: f64,
    /// The layout of `bins` and `fine`.
    pub(super) layout: SumsLayout,
    /// How many of the bins, from the first on, hold values.
    pub(super) value_bins: usize,
    /// Whether the bins of values have an order.
    pub(super) ordered: bool,
    /// The plain sums of all rows, and the scale of the target in those.
    pub(super) plain_total: Vec<f64>,
    pub(super) plain_scale: f64,
    /// The most independent rows that the sample is worth, whatever this column's cluster share.
    pub(super) independent_rows: f64,
}

impl BinnedSample {
    /// A sample with these `sums` in its finer bins. Those start with bins of values, which merge
    /// between `edges` and may be `ordered`. The cluster that a row is in has `cluster_size` rows
    /// on average.
    pub fn new(
        target: &Target,
        options: &Options,
        sums: Vec<f64>,
        edges: &[usize],
        ordered: bool,
        has_target: bool,
        cluster_size: f64,
    ) -> Result<Self> {
        let layout = target.layout();
        let fine = Tally::read(layout, sums)?;
        let value_bins = edges.len().saturating_sub(1);
        let edges = fine.edges_to_end(edges)?;
        let bins = fine.between(&edges);
        let mut fit =
            Bins::of_sums(target, options, bins.clone().into_sums(), value_bins, ordered, false)?;
        let total = bins.total();
        if !layout.varies(&total) {
            (fit.explained, fit.iv) = (f64::NAN, vec![f64::NAN; fit.iv.len()]);
        }
        Ok(Self {
            fit,
            has_target,
            bins: bins.part(layout.scored()),
            fine: fine.part(layout.scored()),
            independent_rows: target
                .design_effect
                .map_or(f64::INFINITY, |design_effect| total.rows() / design_effect),
            edges,
            singletons: Vec::new(),
            cluster_size,
            layout: target.for_robust_sums().layout(),
            value_bins,
            ordered,
            plain_total: total,
            plain_scale: target.task.center_and_scale().1,
        })
    }

    /// Notes the `sums`, by finer bin, of the rows that are alone in their level. They tell how
    /// many unseen levels to expect of other rows.
    pub fn with_singletons(self, sums: Vec<f64>) -> Result<Self> {
        // Only their weights matter, which the first sums have whether or not robust ones follow.
        let tally = Tally::of((sums.len() / self.fine.len()).max(1), sums);
        if tally.len() != self.fine.len() || tally.width() < self.layout.width() {
            return Err(Error::Mismatch("the singletons do not match the bins"));
        }
        Ok(Self { singletons: self.shares(&tally), ..self })
    }

    pub(super) fn require_same_bins(&self, other: &Self) -> Result<()> {
        let is_same = self.edges == other.edges && self.layout.task.is_same_kind(other.layout.task);
        is_same.then_some(()).ok_or(Error::Mismatch("the two sides have different bins"))
    }

    /// The share of the sample's weight in each cell of `tally`.
    pub(super) fn shares(&self, tally: &Tally) -> Vec<f64> {
        let weight = self.layout.weight(&self.fine.total());
        tally.iter().map(|cell| self.layout.weight(cell) / weight).collect()
    }

    /// Adds up a value for each finer bin to one for each bin.
    pub(super) fn merged(&self, fine: &[f64]) -> Vec<f64> {
        self.edges.windows(2).map(|pair| fine[pair[0]..pair[1]].iter().sum()).collect()
    }

    /// The sums with the bins of values merged into `count` runs, if they are ordered and more than
    /// that.
    pub(super) fn coarsened(&self, count: usize) -> Option<Tally> {
        let runs = (0..count).map(|run| (run * self.value_bins + count / 2) / count);
        let edges: Vec<usize> = runs.chain(self.value_bins..=self.bins.len()).collect();
        (self.ordered && self.value_bins > count).then(|| self.bins.between(&edges))
    }

    /// The likelihood-ratio statistic of the bins as the score counts it, before any penalty.
    pub(super) fn evidence(&self) -> f64 {
        let occupied = self.bins.iter().filter(|bin| bin.rows() > 0.0).count();
        let per_bin = self.layout.task.free_components();
        2.0 * (occupied.saturating_sub(1) * per_bin) as f64 - self.fit.score
    }

    /// For each bin, the estimate for the event or the mean, or else one for each class.
    pub fn estimates(&self) -> Vec<Vec<Estimate>> {
        let Self { fit, layout, .. } = self;
        let of_bin = |(number, bin): (usize, &[f64])| {
            let means = fit
                .means
                .get(number)
                .map_or_else(|| layout.means(bin).collect(), |&mean| vec![mean]);
            let estimate = |(mean, &overall): (f64, &f64)| {
                if mean.is_nan() || !self.has_target {
                    return Estimate {
                        mean: f64::NAN,
                        low: f64::NAN,
                        high: f64::NAN,
                        lift: f64::NAN,
                    };
                }
                let [low, high] = bin_interval(self, number, mean, layout.effective_rows(bin));
                let lift = if overall == 0.0 { f64::NAN } else { mean / overall };
                Estimate { mean, low, high, lift }
            };
            means.into_iter().zip(&fit.overall).map(estimate).collect()
        };
        self.bins.iter().enumerate().map(of_bin).collect()
    }

    /// The area under the ROC curve, with the bins ranked by `rates`.
    pub(super) fn auc(&self, rates: &[f64]) -> Option<f64> {
        let Bins { weights, means, .. } = &self.fit;
        let mut order: Vec<usize> = (0..rates.len()).filter(|&bin| weights[bin] > 0.0).collect();
        order.sort_by(|&a, &b| rates[a].total_cmp(&rates[b]));
        let (mut area, mut events, mut others) = (0.0, 0.0, 0.0);
        for tied in order.chunk_by(|&a, &b| step(rates[a], rates[b]) == 0.0) {
            let tied_events: f64 = tied.iter().map(|&bin| weights[bin] * means[bin]).sum();
            let tied_others: f64 = tied.iter().map(|&bin| weights[bin] * (1.0 - means[bin])).sum();
            area += tied_events * (others + tied_others / 2.0);
            (events, others) = (events + tied_events, others + tied_others);
        }
        Some(area / (events * others)).filter(|auc| self.has_target && auc.is_finite())
    }
}
