//! One set of rows in a column's bins, with intervals for its rates or means.

use super::effects::weighted_variance;
use super::interval::{CONFIDENCE, student, wilson};
use crate::bins::step;
use crate::cost::{Gaussian, squares_about};
use crate::count::{SumsLayout, Tally};
use crate::{Bins, Error, Options, Result, Task};

/// One set of rows in a column's bins.
pub struct BinnedSample {
    /// The statistics of the bins.
    pub fit: Bins,
    /// Whether the rows have a target. If not, only their number and weight mean anything.
    pub has_target: bool,
    /// The sums that the score reads: of a clipped target, if it has a heavy tail.
    pub(super) bins: Tally,
    /// The same rows in the finer bins that they were counted in.
    pub(super) fine: Tally,
    /// The edges of the bins among the finer ones.
    edges: Vec<usize>,
    /// For each finer bin, the share of all rows that are in it and alone in their level.
    pub(super) singletons: Vec<f64>,
    /// The rows of the unit that a row is in, on average.
    pub(super) cluster_size: f64,
    pub(super) layout: SumsLayout,
    pub(super) values: usize,
    pub(super) ordered: bool,
    /// Of two classes, the one whose rate is reported.
    pub(super) event: Option<usize>,
    /// A continuous target is `scale` times the sum of `origin` and what the sums hold.
    pub(super) origin: f64,
    pub(super) scale: f64,
    /// The standard deviation of a continuous target as it is, unclipped.
    pub(super) deviation: f64,
    /// The most independent rows that the side is worth, whatever this column's share in its units.
    pub(super) independent_rows: f64,
}

impl BinnedSample {
    /// `sums` has bins of values, which merge between `edges` and may be `ordered`, and then all
    /// others. The unit that a row is in has so many rows, on average.
    pub fn new(
        options: &Options,
        sums: Vec<f64>,
        edges: &[usize],
        ordered: bool,
        has_target: bool,
        cluster_size: f64,
    ) -> Result<Self> {
        let layout = SumsLayout::of(options);
        let fine = Tally::read(layout, sums)?;
        let Some(&aside) = edges.last().filter(|&&last| last <= fine.len() && edges.is_sorted())
        else {
            return Err(Error::Mismatch("the edges do not match the sums"));
        };
        let values = edges.len() - 1;
        let edges = [edges, &Vec::from_iter(aside + 1..=fine.len())].concat();
        let bins = fine.between(&edges);
        let mut fit = Bins::of_sums(options, bins.clone().into_sums(), values, ordered, false)?;
        let total = bins.total();
        let varies = match layout.classes {
            Some(_) => layout.means(&total).all(|share| share < 1.0),
            None => Gaussian::moments(&total).1 > 0.0,
        };
        if !varies {
            (fit.explained, fit.iv) = (f64::NAN, vec![f64::NAN; fit.iv.len()]);
        }
        let deviation = match options.task {
            Task::Continuous { scale, .. } => scale * weighted_variance(layout, &total).sqrt(),
            Task::Classes { .. } => f64::NAN,
        };
        let robust = options.for_robust_sums();
        let (event, origin, scale) = match robust.task {
            Task::Classes { count, event } => ((count == 2).then_some(event), 0.0, 1.0),
            Task::Continuous { center, scale } => (None, center / scale, scale),
        };
        Ok(Self {
            fit,
            has_target,
            bins: bins.part(layout.scored()),
            fine: fine.part(layout.scored()),
            deviation,
            independent_rows: options.repeats.map_or(f64::INFINITY, |repeats| total[0] / repeats),
            edges,
            singletons: Vec::new(),
            cluster_size,
            layout: SumsLayout::of(&robust),
            values,
            ordered,
            event,
            origin,
            scale,
        })
    }

    /// Notes the `sums`, by finer bin, of the rows that are alone in their level. They tell how many
    /// unseen levels to expect of other rows.
    pub fn with_singletons(self, sums: Vec<f64>) -> Result<Self> {
        // Only their weights matter, which the first sums have whether or not robust ones follow.
        let tally = Tally::of((sums.len() / self.fine.len()).max(1), sums);
        if tally.len() != self.fine.len() || tally.width() < self.layout.width() {
            return Err(Error::Mismatch("the singletons do not match the bins"));
        }
        Ok(Self { singletons: self.shares(&tally), ..self })
    }

    pub(super) fn require_same_bins(&self, other: &Self) -> Result<()> {
        let is_same = self.edges == other.edges && self.layout.classes == other.layout.classes;
        is_same.then_some(()).ok_or(Error::Mismatch("the two sides have different bins"))
    }

    /// The share of the side's weight in each cell of `tally`.
    pub(super) fn shares(&self, tally: &Tally) -> Vec<f64> {
        let weight = self.layout.weight(&self.fine.total());
        tally.iter().map(|cell| self.layout.weight(cell) / weight).collect()
    }

    /// A `tally` of this side, with a continuous target on the scale of an `other` side's sums.
    pub(super) fn on_scale_of(&self, other: &Self, mut tally: Tally) -> Tally {
        let stretch = self.scale / other.scale;
        let shift = stretch * self.origin - other.origin;
        for index in (0..tally.len()).filter(|_| self.layout.classes.is_none()) {
            for [weight, sum, squares] in tally.cell_mut(index)[1..].as_chunks_mut().0 {
                *squares =
                    squares_about(-shift, [*weight, stretch * *sum, stretch * stretch * *squares]);
                *sum = stretch * *sum + shift * *weight;
            }
        }
        tally
    }

    /// Adds up a value for each finer bin to one for each bin.
    pub(super) fn merged(&self, fine: &[f64]) -> Vec<f64> {
        self.edges.windows(2).map(|pair| fine[pair[0]..pair[1]].iter().sum()).collect()
    }

    /// The sums with the bins of values merged into `count` runs, if they are ordered and more.
    pub(super) fn coarsened(&self, count: usize) -> Option<Tally> {
        let runs = (0..count).map(|run| (run * self.values + count / 2) / count);
        let edges: Vec<usize> = runs.chain(self.values..=self.bins.len()).collect();
        (self.ordered && self.values > count).then(|| self.bins.between(&edges))
    }

    /// The likelihood-ratio statistic of the bins as the score counts it, before any penalty.
    pub(super) fn evidence(&self) -> f64 {
        let occupied = self.bins.iter().filter(|bin| bin[0] > 0.0).count();
        let per_bin = self.layout.classes.map_or(1, |count| count - 1);
        2.0 * (occupied.saturating_sub(1) * per_bin) as f64 - self.fit.score
    }

    /// For each bin, its rows and its share. Then for the event or the mean, or else for each class:
    /// its value, the two ends of its 95% interval, and its lift. Without a target, those are NaN.
    pub fn figures(&self) -> Vec<Vec<f64>> {
        let (Self { fit, layout, .. }, rows) = (self, self.bins.total()[0]);
        let describe = |(number, bin): (usize, &[f64])| {
            let (mut figures, effective_rows) =
                (vec![bin[0], fit.weights[number] / rows], layout.effective_rows(bin));
            let means = fit
                .means
                .get(number)
                .map_or_else(|| layout.means(bin).collect(), |&mean| vec![mean]);
            for (mean, &overall) in means.into_iter().zip(&fit.overall) {
                let [low, high] = match layout.classes {
                    _ if mean.is_nan() => [mean; 2],
                    Some(_) => wilson(CONFIDENCE, mean, effective_rows),
                    None => student(CONFIDENCE, mean, fit.deviations[number], effective_rows),
                };
                let lift = if overall == 0.0 { f64::NAN } else { mean / overall };
                figures.extend(if self.has_target {
                    [mean, low, high, lift]
                } else {
                    [f64::NAN; 4]
                });
            }
            figures
        };
        self.bins.iter().enumerate().map(describe).collect()
    }

    /// The area under the ROC curve, with the bins ranked by `rates`.
    pub(super) fn auc(&self, rates: &[f64]) -> Option<f64> {
        let Bins { weights, means, .. } = &self.fit;
        let mut order: Vec<usize> = (0..rates.len()).filter(|&bin| weights[bin] > 0.0).collect();
        order.sort_by(|&a, &b| rates[a].total_cmp(&rates[b]));
        let (mut area, mut events, mut others) = (0.0, 0.0, 0.0);
        for tied in order.chunk_by(|&a, &b| step(rates[a], rates[b]) == 0.0) {
            let own: f64 = tied.iter().map(|&bin| weights[bin] * means[bin]).sum();
            let rest: f64 = tied.iter().map(|&bin| weights[bin] * (1.0 - means[bin])).sum();
            area += own * (others + rest / 2.0);
            (events, others) = (events + own, others + rest);
        }
        Some(area / (events * others)).filter(|auc| self.has_target && auc.is_finite())
    }
}
