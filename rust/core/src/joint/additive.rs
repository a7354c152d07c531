//! The model in which two columns each have a main effect, and the effects add up.
//!
//! For a mean or for rates, that is weighted least squares on the cells of a two-way table, solved
//! by conjugate gradients. For log-odds, damped Newton steps each solve such a problem.

use crate::Task;
use crate::cost::g_term;
use crate::count::{Tally, dot};
use crate::target::{CellSums, SumsLayout};

/// Least squares stop at this share of the first gradient's squared norm.
const SOLVED: f64 = 1e-24;
/// Log-odds stop at a step that gains less than this share of the weight.
const SETTLED: f64 = 1e-14;
/// The most Newton steps. A class that is absent from some cells sends its log-odds off without
/// end.
const ROUNDS: usize = 60;
/// The least share of a class that added rates may give.
const LEAST_SHARE: f64 = 1e-6;
/// How often added rates are fitted again with new weights.
const REWEIGHTINGS: usize = 3;
/// No cell counts as having less than this share of a class's overall variance.
const LEAST_VARIANCE: f64 = 0.15;

/// The non-empty cells of a two-way table, each at a pair of bins.
pub(crate) struct TwoWay<'a> {
    layout: SumsLayout,
    cells: &'a Tally,
    /// The two bins of each cell. Those of the second column are numbered on from those of the
    /// first.
    places: Vec<[usize; 2]>,
    sizes: [usize; 2],
    weights: Vec<f64>,
}

/// For each class, or for the mean, an effect for each bin of both columns.
pub(crate) struct Effects {
    values: Vec<Vec<f64>>,
    /// The number of bins of the first column.
    first: usize,
    link: Link,
}

/// The scale on which effects add up.
enum Link {
    Mean,
    Rates,
    LogOdds,
}

impl Effects {
    /// Writes the mean, or the share of each class, at a pair of bins.
    pub fn predict(&self, [first, second]: [usize; 2], out: &mut [f64]) {
        for (out, by_bin) in out.iter_mut().zip(&self.values) {
            *out = by_bin[first] + by_bin[self.first + second];
        }
        match self.link {
            Link::Mean => return,
            Link::Rates => out.iter_mut().for_each(|share| *share = share.max(LEAST_SHARE)),
            Link::LogOdds => {
                let most = out.iter().copied().fold(f64::NEG_INFINITY, f64::max);
                out.iter_mut().for_each(|odds| *odds = (*odds - most).exp());
            }
        }
        let total: f64 = out.iter().sum();
        out.iter_mut().for_each(|share| *share /= total);
    }
}

impl<'a> TwoWay<'a> {
    pub fn new(
        layout: SumsLayout,
        cells: &'a Tally,
        places: &[[usize; 2]],
        sizes: [usize; 2],
    ) -> Self {
        let places = places.iter().map(|&[first, second]| [first, sizes[0] + second]).collect();
        let weights = cells.iter().map(|cell| layout.weight(cell)).collect();
        Self { layout, cells, places, sizes, weights }
    }

    /// Effects that add up in the log-odds of classes, or in the mean.
    pub fn fit(&self) -> Effects {
        self.nonlinear().unwrap_or_else(|| self.linear())
    }

    /// Effects that add up on the target's natural scale, unless that is the [`Self::linear`] one.
    pub fn nonlinear(&self) -> Option<Effects> {
        match self.layout.task {
            Task::Classes(classes) => Some(self.logistic(classes.count())),
            Task::Continuous { .. } => None,
        }
    }

    /// Effects that add up in the rates of classes, or in the mean.
    pub fn linear(&self) -> Effects {
        let solve = |index: usize| {
            let gradients = self.cells.iter().map(|cell| self.layout.totals(cell)[index]);
            self.solve(&self.weights, &gradients.collect::<Vec<_>>())
        };
        let values = (0..self.layout.task.components()).map(solve).collect();
        let link = match self.layout.task {
            Task::Classes(_) => Link::Rates,
            Task::Continuous { .. } => Link::Mean,
        };
        Effects { values, first: self.sizes[0], link }
    }

    /// Fits added rates again, with each cell weighed by its precision; `None` for means, which are
    /// equally precise. Plain least squares would let the noise of the other cells push a low rate
    /// to nothing.
    pub fn reweighted(&self, mut effects: Effects) -> Option<Effects> {
        let overall = match self.layout.task {
            Task::Classes(_) => Vec::from_iter(self.layout.means(&self.cells.total())),
            Task::Continuous { .. } => return None,
        };
        for _ in 0..REWEIGHTINGS {
            let fitted = self.fitted(&effects);
            for (class, (by_bin, share)) in effects.values.iter_mut().zip(&overall).enumerate() {
                let least = (LEAST_VARIANCE * share * (1.0 - share)).max(LEAST_SHARE);
                let cells = self.cells.iter().zip(fitted.iter()).zip(&self.weights);
                let (weights, gradients): (Vec<f64>, Vec<f64>) = cells
                    .map(|((cell, shares), weight)| {
                        let variance = (shares[class] * (1.0 - shares[class])).max(least);
                        (weight / variance, cell.class_weight(class) / variance)
                    })
                    .unzip();
                *by_bin = self.solve(&weights, &gradients);
            }
        }
        Some(effects)
    }

    /// What `effects` give for each cell.
    pub fn fitted(&self, effects: &Effects) -> Tally {
        let mut fitted = Tally::zeros(effects.values.len(), self.places.len());
        for (cell, &[first, second]) in self.places.iter().enumerate() {
            effects.predict([first, second - self.sizes[0]], fitted.cell_mut(cell));
        }
        fitted
    }

    /// The gain of the cells' observed means or shares over those `fitted`.
    pub fn misfit(&self, fitted: &Tally) -> f64 {
        let cells = self.cells.iter().zip(fitted.iter()).zip(&self.weights);
        let misfit = |((cell, fitted), weight): ((&[f64], &[f64]), &f64)| {
            let pairs = self.layout.totals(cell).iter().zip(fitted);
            match self.layout.task {
                Task::Classes(_) => {
                    pairs.map(|(&observed, share)| g_term(observed, share * weight)).sum()
                }
                Task::Continuous { .. } => {
                    (cell.moments().sum - fitted[0] * weight).powi(2) / weight
                }
            }
        };
        cells.map(misfit).sum()
    }

    /// How many times more the two `effects` vary apart than together; at least one.
    pub fn cancelling(&self, effects: &Effects) -> f64 {
        let total: f64 = self.weights.iter().sum();
        let spread = |value: &dyn Fn([usize; 2]) -> f64| {
            let cells = || self.places.iter().zip(&self.weights);
            let mean = cells().map(|(&place, weight)| weight * value(place)).sum::<f64>() / total;
            cells().map(|(&place, weight)| weight * (value(place) - mean).powi(2)).sum::<f64>()
        };
        let (mut apart, mut together) = (0.0, 0.0);
        for by_bin in &effects.values {
            apart += spread(&|[a, _]| by_bin[a]) + spread(&|[_, b]| by_bin[b]);
            together += spread(&|[a, b]| by_bin[a] + by_bin[b]);
        }
        if apart > together && together > 0.0 { apart / together } else { 1.0 }
    }

    /// Effects on the log-odds of `count` classes, by Newton's method for one class at a time, with
    /// steps damped enough that each one gains.
    fn logistic(&self, count: usize) -> Effects {
        let values = vec![vec![0.0; self.sizes[0] + self.sizes[1]]; count];
        let mut effects = Effects { values, first: self.sizes[0], link: Link::LogOdds };
        let total = self.cells.total();
        for (by_bin, share) in effects.values.iter_mut().zip(self.layout.means(&total)) {
            by_bin[..self.sizes[0]].fill(share.max(f64::MIN_POSITIVE).ln());
        }
        for _ in 0..ROUNDS {
            // A step changes one class's odds in each cell, and their total.
            let (odds, mut totals) = (self.fitted(&effects), vec![1.0; self.places.len()]);
            let mut gained = 0.0;
            // Of two classes, one settles the other.
            for class in usize::from(count == 2)..count {
                let cells =
                    self.cells.iter().zip(odds.iter()).zip(self.weights.iter().zip(&totals));
                let (curvatures, gradients): (Vec<f64>, Vec<f64>) = cells
                    .map(|((cell, odds), (weight, total))| {
                        let share = (odds[class] / total).min(1.0);
                        (
                            weight * (share * (1.0 - share) + SETTLED),
                            cell.class_weight(class) - weight * share,
                        )
                    })
                    .unzip();
                let step = self.solve(&curvatures, &gradients);
                let moves: Vec<f64> = self.places.iter().map(|&[a, b]| step[a] + step[b]).collect();
                let longest =
                    moves.iter().fold(f64::MIN_POSITIVE, |most, change| change.abs().max(most));
                let damping = longest.ln_1p() / longest;
                gained += dot(&moves, &gradients);
                for (effect, step) in effects.values[class].iter_mut().zip(&step) {
                    *effect += damping * step;
                }
                for ((total, odds), change) in totals.iter_mut().zip(odds.iter()).zip(&moves) {
                    *total += odds[class] * (damping * change).exp_m1();
                }
            }
            if gained <= SETTLED * self.layout.weight(&total) {
                break;
            }
        }
        effects
    }

    /// The effects whose sums best fit `gradients / weights`, by weighted least squares. The first
    /// column takes all that it can, and conjugate gradients find the rest.
    fn solve(&self, weights: &[f64], gradients: &[f64]) -> Vec<f64> {
        let (split, len) = (self.sizes[0], self.sizes[0] + self.sizes[1]);
        let margins = |values: &[f64]| {
            let mut margins = vec![0.0; len];
            for (&[a, b], value) in self.places.iter().zip(values) {
                margins[a] += value;
                margins[b] += value;
            }
            margins
        };
        let inverse: Vec<f64> = margins(weights)
            .iter()
            .map(|&margin| if margin > 0.0 { 1.0 / margin } else { 0.0 })
            .collect();
        let mut effects = margins(gradients);
        let scale: f64 = effects
            .iter()
            .zip(&inverse)
            .map(|(gradient, inverse)| gradient * gradient * inverse)
            .sum();
        let mut gradient = effects.clone();
        effects.iter_mut().zip(&inverse).for_each(|(effect, inverse)| *effect *= inverse);
        effects[split..].fill(0.0);
        gradient[..split].fill(0.0);
        let cells = || self.places.iter().zip(weights);
        cells().for_each(|(&[a, b], weight)| gradient[b] -= weight * effects[a]);

        let (mut direction, mut image, mut before) =
            (vec![0.0; len], vec![0.0; len], f64::INFINITY);
        for _ in 0..2 * self.sizes[0].min(self.sizes[1]) + 8 {
            let norm: f64 =
                gradient.iter().zip(&inverse).map(|(slope, inverse)| slope * slope * inverse).sum();
            if norm <= SOLVED * scale {
                break;
            }
            for bin in split..len {
                direction[bin] = gradient[bin] * inverse[bin] + norm / before * direction[bin];
            }
            direction[..split].fill(0.0);
            cells()
                .for_each(|(&[a, b], weight)| direction[a] -= weight * direction[b] * inverse[a]);
            image.fill(0.0);
            cells()
                .for_each(|(&[a, b], weight)| image[b] += weight * (direction[a] + direction[b]));
            // Along a direction that the cells do not tell apart, only rounding is left to fit.
            let curvature = dot(&direction, &image);
            if curvature <= 1e-12 * norm {
                break;
            }
            for bin in 0..len {
                effects[bin] += norm / curvature * direction[bin];
                gradient[bin] -= norm / curvature * image[bin];
            }
            before = norm;
        }
        effects
    }
}

/// The parameters, counted in bins, of effects for cells at these `places`: one for each bin with
/// rows, less one for each part of the table that shares no bin with the rest.
pub(crate) fn free_effects(places: impl Iterator<Item = [usize; 2]>, sizes: [usize; 2]) -> usize {
    let mut parents: Vec<usize> = (0..sizes[0] + sizes[1]).collect();
    let root = |parents: &mut [usize], mut bin: usize| {
        while parents[bin] != bin {
            parents[bin] = parents[parents[bin]];
            bin = parents[bin];
        }
        bin
    };
    // That is the number of cells in a spanning forest.
    let joins = |&[first, second]: &[usize; 2]| {
        let (a, b) = (root(&mut parents, first), root(&mut parents, sizes[0] + second));
        parents[a] = b;
        a != b
    };
    places.filter(joins).count()
}
