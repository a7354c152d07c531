//! The target by bin in both samples, on one scale and with its noise.
//!
//! The train means are first carried over to the overall level of the test rows, so that a change
//! of the base rate is no change of effect. This is the only place where the tests of an effect
//! read the sums, or ask for the kind of target. A "component" is a class, or the one mean of a
//! continuous target.

use super::BinnedSample;
use crate::Task;
use crate::bins::step;
use crate::count::{Tally, dot};
use crate::target::{CellSums, SumsLayout};

/// A bin's typical weight is drawn towards that of its whole sample, as if by this many rows.
const PRIOR_ROWS: f64 = 2.0;
/// The share of the overall rates mixed into a bin's, so that a class that it lacks can be scaled.
const RATE_FLOOR: f64 = 1e-12;
/// The most rounds of scaling the train rates towards the test rows' overall rates.
const MAX_RAKING_ROUNDS: usize = 200;

/// One sample's rows in one bin.
pub(super) struct Cell {
    /// Each component's rate or mean.
    pub means: Vec<f64>,
    /// For each component, one over the number of independent rows that the cell is worth.
    inverse_rows: Vec<f64>,
    /// The variance of a continuous target between the cell's rows, or within all bins of its
    /// sample if that is more. One for classes.
    pub variance: f64,
    /// The greater of `variance` and the variance of the bin's rows in both samples.
    pooled_variance: f64,
    weight: f64,
}

/// A bin that has rows in both samples.
pub(super) struct Bin {
    /// The bin's share of the test rows.
    pub share: f64,
    /// The train rows, carried over to the overall level of the test rows.
    pub train: Cell,
    pub test: Cell,
}

/// A column's effect in both samples. Their overall rates or means are made equal, and are
/// `overall`.
pub(super) struct Effects {
    pub bins: Vec<Bin>,
    pub overall: Vec<f64>,
    task: Task,
    /// Twice the entropy of the test rows' classes, or the variance of their continuous target.
    pub spread: f64,
}

impl Effects {
    /// Reads `tallies`, the sums of both `samples` in the same bins. Bins and classes that only one
    /// sample has are left out. `None` if that leaves nothing to compare.
    pub fn new(samples: [&BinnedSample; 2], tallies: [&Tally; 2]) -> Option<Self> {
        if !samples[1].has_target {
            return None;
        }
        let (layouts, task) = (samples.map(|sample| sample.layout), samples[0].layout.task);
        let on_both = |index: usize| tallies.iter().all(|tally| tally.rows(index) > 0.0);
        let shared = Vec::from_iter((0..tallies[0].len()).filter(|&index| on_both(index)));
        let mut tallies = tallies.map(|tally| tally.select(&shared));
        layouts[1].rescale(&mut tallies[1], task);
        let totals = tallies.each_ref().map(Tally::total);
        let components: Vec<usize> = (0..task.components())
            .filter(|&component| {
                totals.iter().all(|total| layouts[0].weights(total)[component] > 0.0)
            })
            .collect();
        let [train, test] = [0, 1].map(|sample| {
            let (layout, total, components) = (layouts[sample], &totals[sample], &components);
            tallies[sample].iter().map(move |sums| Cell::new(layout, sums, total, components))
        });
        let mut bins: Vec<Bin> = train
            .zip(test)
            .filter(|(train, test)| train.weight > 0.0 && test.weight > 0.0)
            .map(|(train, test)| Bin { share: test.weight, train, test })
            .collect();
        if bins.len() < 2 {
            return None;
        }
        let weight: f64 = bins.iter().map(|bin| bin.share).sum();
        bins.iter_mut().for_each(|bin| bin.share /= weight);
        let mut effects = Self { bins, overall: Vec::new(), task, spread: 0.0 };
        effects.overall = effects.average(|bin| &bin.test.means);
        match task {
            Task::Classes(_) if components.len() < 2 => return None,
            Task::Classes(_) => {
                effects.spread = effects.overall.iter().map(|rate| -2.0 * rate * rate.ln()).sum();
                effects.carry_odds_ratios();
            }
            Task::Continuous { center, scale } => {
                let variances = totals.each_ref().map(|total| total.moments().variance());
                effects.spread = variances[1];
                effects.carry_differences(center / scale, variances);
                effects.pool_variances();
            }
        }
        (effects.spread > 0.0).then_some(effects)
    }

    /// The mean over the test rows of a value for each bin and component.
    fn average(&self, values: impl Fn(&Bin) -> &[f64]) -> Vec<f64> {
        let component = |index| self.bins.iter().map(|bin| bin.share * values(bin)[index]).sum();
        (0..values(&self.bins[0]).len()).map(component).collect()
    }

    /// Gives the train bins the test rows' overall rates, and keeps their odds ratios (raking).
    fn carry_odds_ratios(&mut self) {
        let before = self.average(|bin| &bin.train.means);
        for Bin { train, .. } in &mut self.bins {
            for (index, (now, before)) in self.overall.iter().zip(&before).enumerate() {
                train.means[index] += RATE_FLOOR * (before - train.means[index]);
                // The odds of a class are as uncertain as its train rows are few, at any new rate.
                train.inverse_rows[index] *= now / before.max(f64::MIN_POSITIVE);
            }
        }
        for _ in 0..MAX_RAKING_ROUNDS {
            let current = self.average(|bin| &bin.train.means);
            let scale = |(goal, rate): (&f64, &f64)| goal / rate.max(f64::MIN_POSITIVE);
            let factors: Vec<f64> = self.overall.iter().zip(&current).map(scale).collect();
            if factors.iter().all(|factor| (factor - 1.0).abs() < 1e-13) {
                break;
            }
            for Bin { train, .. } in &mut self.bins {
                let sum = dot(&train.means, &factors);
                train.means.iter_mut().zip(&factors).for_each(|(rate, by)| *rate *= by / sum);
            }
        }
        // Bins that hold a single class each may keep the rates from being reached.
        let reached = self.average(|bin| &bin.train.means);
        for Bin { train, .. } in &mut self.bins {
            for ((rate, goal), reached) in train.means.iter_mut().zip(&self.overall).zip(&reached) {
                *rate += goal - reached;
            }
        }
    }

    /// Gives the train bins the test rows' overall mean, and keeps their differences.
    ///
    /// Amounts that all grow by one factor, as with prices, have their differences grow by it too.
    /// So the differences are scaled as far as the mean, the deviation and the differences
    /// themselves all show. The sums count from `origin`, and `variances` are those of the two
    /// samples.
    fn carry_differences(&mut self, origin: f64, variances: [f64; 2]) {
        let (before, now) = (self.average(|bin| &bin.train.means)[0], self.overall[0]);
        let has_one_sign = |bin: &Bin| {
            [&bin.train, &bin.test]
                .iter()
                .all(|cell| (origin + cell.means[0]) * (origin + now) >= 0.0)
        };
        let (mut products, mut squares) = (0.0, 0.0);
        for Bin { share, train, test } in &self.bins {
            let weight = share / train.variance.max(variances[0]);
            products += weight * (train.means[0] - before) * (test.means[0] - now);
            squares += weight * (train.means[0] - before).powi(2);
        }
        let ratios = [
            (origin + now) / (origin + before),
            (variances[1] / variances[0]).sqrt(),
            products / squares,
        ];
        let is_amount =
            self.bins.iter().all(has_one_sign) && ratios.iter().all(|by| by.is_finite());
        let [least, most] =
            [f64::min, f64::max].map(|pick| ratios.into_iter().fold(ratios[0], pick));
        let factor = if is_amount { 1.0_f64.clamp(least, most) } else { 1.0 };
        for Bin { train, .. } in &mut self.bins {
            train.means[0] = now + factor * step(before, train.means[0]);
            train.variance *= factor * factor;
        }
    }

    /// Steadies each cell's variance by other rows. Few rows often lack the target's tail, and
    /// would seem surer than they are.
    fn pool_variances(&mut self) {
        let within = |cell: fn(&Bin) -> &Cell| {
            let cells = || self.bins.iter().map(cell);
            let squares: f64 = cells().map(|cell| cell.variance / cell.inverse_rows[0]).sum();
            squares / cells().map(|cell| cell.inverse_rows[0].recip()).sum::<f64>()
        };
        let within = [within(|bin| &bin.train), within(|bin| &bin.test)];
        for Bin { train, test, .. } in &mut self.bins {
            let rows = [train.inverse_rows[0].recip(), test.inverse_rows[0].recip()];
            let both = dot(&rows, &[train.variance, test.variance]) / (rows[0] + rows[1]);
            for (cell, within) in [train, test].into_iter().zip(within) {
                cell.variance = cell.variance.max(within).max(1e-12 * self.spread);
                cell.pooled_variance = cell.variance.max(both);
            }
        }
    }

    /// How far each component of `cell` is from the overall rate or mean; zero within rounding.
    pub fn effect(&self, cell: &Cell) -> Vec<f64> {
        self.overall.iter().zip(&cell.means).map(|(&overall, &mean)| step(overall, mean)).collect()
    }

    /// What to divide the squared effect on a `component` by, to get its part of the evidence.
    pub fn unit_variance(&self, component: usize) -> f64 {
        match self.task {
            Task::Classes(_) => self.overall[component],
            Task::Continuous { .. } => 1.0,
        }
    }

    /// What a `component`'s squared z-score counts for in a chi-squared statistic. Each class is
    /// set against the rest, and this factor makes their sum Pearson's statistic.
    pub fn chi_squared_part(&self, component: usize) -> f64 {
        match self.task {
            Task::Classes(_) => 1.0 - self.overall[component],
            Task::Continuous { .. } => 1.0,
        }
    }

    /// The degrees of freedom of the effect.
    pub fn freedom(&self) -> usize {
        let fixed = self.task.components() - self.task.free_components();
        (self.bins.len() - 1) * (self.overall.len() - fixed)
    }

    /// An `effect` on a `component`, on the scale of the score. A class counts by about the
    /// logarithm of its lift; else a small bin of a rare class would dominate.
    pub fn on_score_scale(&self, component: usize, effect: f64) -> f64 {
        match self.task {
            Task::Classes(_) => (effect / self.overall[component]).asinh(),
            Task::Continuous { .. } => effect,
        }
    }

    /// The variance of `dot(contrast, cell.means)`, if the true means are `truth`.
    pub fn contrast_variance(&self, cell: &Cell, truth: &[f64], contrast: &[f64]) -> f64 {
        match self.task {
            Task::Classes(_) => {
                let rates = cell.rates_for_variance(truth);
                let mean = dot(&rates, contrast);
                let classes = rates.iter().zip(contrast).zip(&cell.inverse_rows);
                classes
                    .map(|((rate, value), inverse)| rate * (value - mean).powi(2) * inverse)
                    .sum()
            }
            Task::Continuous { .. } => {
                contrast[0].powi(2) * cell.pooled_variance * cell.inverse_rows[0]
            }
        }
    }

    /// The variance of `dot(contrast, bin.test.means)`, if the test rows have no effect.
    pub fn null_variance(&self, bin: &Bin, contrast: &[f64]) -> f64 {
        match self.task {
            Task::Classes(_) => self.contrast_variance(&bin.test, &self.overall, contrast),
            Task::Continuous { .. } => {
                contrast[0].powi(2) * bin.test.variance.max(self.spread) * bin.test.inverse_rows[0]
            }
        }
    }

    /// The variance of each of `cell.means`, if the true means are `truth`.
    pub fn variances(&self, cell: &Cell, truth: &[f64]) -> Vec<f64> {
        let rates = match self.task {
            Task::Classes(_) => cell.rates_for_variance(truth),
            Task::Continuous { .. } => return vec![cell.pooled_variance * cell.inverse_rows[0]],
        };
        let all = dot(&rates, &cell.inverse_rows);
        let variance = |(rate, inverse): (&f64, &f64)| {
            let of_class = rate * inverse;
            of_class * (1.0 - rate).powi(2) + (all - of_class).max(0.0) * rate * rate
        };
        rates.iter().zip(&cell.inverse_rows).map(variance).collect()
    }
}

impl Bin {
    /// The means that the rows of both samples show together.
    pub fn pooled_means(&self) -> Vec<f64> {
        let Self { train, test, .. } = self;
        let pooled = |index: usize| {
            let [a, b] = [train.inverse_rows[index], test.inverse_rows[index]];
            (train.means[index] * b + test.means[index] * a) / (a + b)
        };
        (0..test.means.len()).map(pooled).collect()
    }
}

impl Cell {
    /// Reads these `components` of a bin's `sums`, in a sample whose sums are `total`.
    fn new(layout: SumsLayout, sums: &[f64], total: &[f64], components: &[usize]) -> Self {
        let weight: f64 = components.iter().map(|&component| layout.weights(sums)[component]).sum();
        let inverse_rows = |&component: &usize| {
            let [(once, twice), (total_once, total_twice)] = [sums, total].map(|cell| {
                (
                    layout.weights(cell)[component],
                    layout.weights(layout.by_squared_weight(cell))[component],
                )
            });
            let (typical, rows) =
                if twice > 0.0 { (twice / once, once * once / twice) } else { (0.0, 0.0) };
            (rows * typical + PRIOR_ROWS * (total_twice / total_once))
                / (rows + PRIOR_ROWS)
                / weight
        };
        let inverse_rows = components.iter().map(inverse_rows).collect();
        let means =
            components.iter().map(|&component| layout.totals(sums)[component] / weight).collect();
        let variance = match layout.task {
            Task::Classes(_) => 1.0,
            Task::Continuous { .. } => weighted_variance(layout, sums),
        };
        Self { means, inverse_rows, variance, pooled_variance: variance, weight }
    }

    /// The rates a third of the way from `truth` to the observed ones. With the variance taken
    /// there, a z-score is close to that of the likelihood ratio, even for a handful of events.
    fn rates_for_variance(&self, truth: &[f64]) -> Vec<f64> {
        let between =
            |(observed, truth): (&f64, &f64)| ((2.0 * truth + observed) / 3.0).max(RATE_FLOOR);
        let rates: Vec<f64> = self.means.iter().zip(truth).map(between).collect();
        let sum: f64 = rates.iter().sum();
        rates.into_iter().map(|rate| rate / sum).collect()
    }
}

/// The variance of a continuous target in a cell, with each row counted by its squared weight.
/// Divided by the cell's effective rows, that is the variance of its mean.
pub(super) fn weighted_variance(layout: SumsLayout, sums: &[f64]) -> f64 {
    if !layout.weighted {
        return sums.moments().variance();
    }
    let squared = sums.squared_weight_moments();
    squared.variance() + step(sums.moments().mean(), squared.mean()).powi(2)
}
