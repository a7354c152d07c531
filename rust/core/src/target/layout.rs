//! Which sums a cell holds for each kind of target, and the statistics that follow from them.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{BinSums, CellSums, Classes, FIRST_CLASS, Moments, Task, first_axis};
use crate::count::{Tally, dot};

/// The layout of a cell's sums. The first is always its number of rows. Below, `w` is a row's
/// weight and `d` its centred and scaled target.
///
/// | target | then | and if weighted |
/// |---|---|---|
/// | classes | `w` of each class | `w²` of each class |
/// | continuous | `w`, `wd`, `wd²` | `w²`, `w²d`, `w²d²` |
///
/// With clusters, a row's correlated weight stands for one `w` of each `w²`. With strata, the same
/// sums follow once more for each stratum.
///
/// Those are the plain sums, which tables show. If the score is to read a clipped target or
/// inferred clusters, all of them follow a second time, as the robust sums.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SumsLayout {
    pub task: Task,
    pub weighted: bool,
    pub strata: usize,
    /// Whether robust sums follow the plain ones.
    pub has_robust: bool,
    /// Whether the score reads the robust sums.
    pub scores_robust: bool,
}

impl SumsLayout {
    /// How far the sums by squared weight lie behind those by weight. Without weights they are the
    /// same sums.
    #[inline]
    pub fn squared_weight_offset(self) -> usize {
        if self.weighted { self.sums_by_weight() } else { 0 }
    }

    #[inline]
    fn sums_by_weight(self) -> usize {
        match self.task {
            Task::Classes(classes) => classes.count(),
            Task::Continuous { .. } => 3,
        }
    }

    /// The number of sums for all strata together, or for any one stratum.
    #[inline]
    pub fn stratum_width(self) -> usize {
        1 + self.sums_by_weight() + self.squared_weight_offset()
    }

    /// The number of all sums of a cell.
    pub fn width(self) -> usize {
        self.scored().len() * (1 + usize::from(self.has_robust))
    }

    /// Where a cell has the sums that the score reads: the robust ones, or else the plain ones.
    pub fn scored(self) -> Range<usize> {
        let len = self.stratum_width() * (1 + self.strata);
        if self.scores_robust { len..2 * len } else { 0..len }
    }

    /// The plain sums of each stratum of a cell.
    pub fn by_stratum(self, cell: &[f64]) -> impl Iterator<Item = &[f64]> {
        cell.chunks_exact(self.stratum_width()).skip(1).take(self.strata)
    }

    /// The sums of a cell in one `stratum`, or for `None` in all: the plain ones, then any robust.
    pub fn in_stratum(self, cell: &[f64], stratum: Option<usize>) -> impl Iterator<Item = &f64> {
        let width = self.stratum_width();
        let start = width * stratum.map_or(0, |stratum| 1 + stratum);
        cell.chunks_exact(self.scored().len()).flat_map(move |sums| &sums[start..][..width])
    }

    /// A view of `cell` in which the other accessors count each row by its squared weight.
    #[inline]
    pub fn by_squared_weight(self, cell: &[f64]) -> &[f64] {
        &cell[self.squared_weight_offset()..]
    }

    /// The weight behind each component of a cell: that of each class, or else of all rows.
    #[inline]
    pub fn weights(self, cell: &[f64]) -> &[f64] {
        &cell[FIRST_CLASS..][..self.task.components()]
    }

    /// The weight of a cell.
    #[inline]
    pub fn weight(self, cell: &[f64]) -> f64 {
        self.weights(cell).iter().sum()
    }

    /// Where a cell has its [`Self::totals`].
    #[inline]
    pub fn totals_range(self) -> Range<usize> {
        match self.task {
            Task::Classes(classes) => FIRST_CLASS..FIRST_CLASS + classes.count(),
            Task::Continuous { .. } => 2..3,
        }
    }

    /// The weighted total of each component: the weight of each class, or the sum of `wd`.
    #[inline]
    pub fn totals(self, cell: &[f64]) -> &[f64] {
        &cell[self.totals_range()]
    }

    /// The share of each class in a cell, or the mean of a continuous target.
    #[inline]
    pub fn means(self, cell: &[f64]) -> impl Iterator<Item = f64> {
        let weight = self.weight(cell);
        self.totals(cell).iter().map(move |total| total / weight)
    }

    /// Calls `store` with the number of each of `bins` bins and its event rate or mean.
    ///
    /// # Panics
    ///
    /// Unless the task [has a single mean](Task::has_single_mean).
    #[inline(always)]
    pub fn for_each_mean(self, sums: BinSums, bins: usize, mut store: impl FnMut(usize, f64)) {
        match self.task {
            Task::Classes(Classes::Two { event }) => {
                let [first, second, events] =
                    [0, 1, event].map(|class| sums.class_weights(class, bins));
                (0..bins).for_each(|bin| store(bin, events[bin] / (first[bin] + second[bin])));
            }
            Task::Continuous { .. } => {
                let [weight, sum, _] = sums.moments(bins);
                (0..bins).for_each(|bin| store(bin, sum[bin] / weight[bin]));
            }
            Task::Classes(Classes::One | Classes::Several { .. }) => {
                panic!("a constraint between neighbouring bins needs an event rate or a mean")
            }
        }
    }

    /// How many independent rows of equal weight a cell is worth (Kish's effective sample size).
    pub fn effective_rows(self, cell: &[f64]) -> f64 {
        if !self.weighted || cell.rows() == 0.0 {
            return cell.rows();
        }
        self.weight(cell).powi(2) / self.weight(self.by_squared_weight(cell))
    }

    /// The variance of one row's target about the mean of a cell; for classes, summed over them.
    /// Divided by the [`Self::effective_rows`] of some of the rows, it is the variance of their
    /// mean.
    pub fn variance(self, cell: &[f64]) -> f64 {
        let squared = self.by_squared_weight(cell);
        let spread = match self.task {
            Task::Classes(_) => {
                let purity: f64 = self.means(cell).map(|share| share * share).sum();
                let norms = self.means(cell).map(|share| 1.0 - 2.0 * share + purity);
                norms.zip(self.totals(squared)).map(|(norm, weight)| norm * weight).sum()
            }
            Task::Continuous { .. } => {
                let spread = squared.moments().squares_about(cell.moments().mean());
                if spread < 1e-13 * squared.moments().squares {
                    return 0.0;
                }
                spread
            }
        };
        spread / self.weight(squared)
    }

    /// Whether the rows of a cell differ in their target.
    pub fn varies(self, cell: &[f64]) -> bool {
        match self.task {
            Task::Classes(_) => self.means(cell).all(|share| share < 1.0),
            Task::Continuous { .. } => cell.moments().variance() > 0.0,
        }
    }

    /// How far apart the means of two non-empty cells are, or their shares of each class.
    pub fn distance(self, a: &[f64], b: &[f64]) -> f64 {
        match self.task {
            Task::Classes(_) => self.squared_distance(a, b).sqrt(),
            Task::Continuous { .. } => (a.moments().mean() - b.moments().mean()).abs(),
        }
    }

    /// The sum over the components of the squared difference between two cells' means.
    pub fn squared_distance(self, a: &[f64], b: &[f64]) -> f64 {
        self.means(a).zip(self.means(b)).map(|(a, b)| (a - b).powi(2)).sum()
    }

    /// The share of a cell's rows that limits what a trend can show: that of the rarer of two
    /// classes, or half for a continuous target. `None` if the target can have no trend.
    pub fn minority_share(self, cell: &[f64]) -> Option<f64> {
        match self.task {
            Task::Classes(Classes::Two { .. }) => {
                Some(cell.class_weight(0).min(cell.class_weight(1)) / self.weight(cell))
            }
            Task::Classes(Classes::One | Classes::Several { .. }) => None,
            Task::Continuous { .. } => Some(0.5),
        }
    }

    /// A function that gives the weighted sum of a cell's standardised target, where `total` are
    /// the sums of all rows. Classes are scored along the axis on which `levels` differ most.
    pub fn standardised_sum(self, levels: &Tally, total: &[f64]) -> impl Fn(&[f64]) -> f64 + use<> {
        let coefficients = match self.task {
            Task::Classes(classes) => {
                let highest = self.task.event().unwrap_or(classes.count() - 1);
                first_axis(levels, self.weights(total), highest)
            }
            Task::Continuous { .. } => {
                let (mean, deviation) = (total.moments().mean(), total.moments().variance().sqrt());
                vec![-mean / deviation, 1.0 / deviation]
            }
        };
        move |cell| dot(&coefficients, &cell[FIRST_CLASS..])
    }

    /// A score for each component that makes the target one number, and the variance of that
    /// number in `total`. Classes are scored along the axis on which `levels` differ most.
    pub fn component_scores(self, levels: &Tally, total: &[f64]) -> (Vec<f64>, f64) {
        match self.task {
            Task::Classes(_) => (first_axis(levels, self.weights(total), 0), 1.0),
            Task::Continuous { .. } => (vec![1.0], self.variance(total)),
        }
    }

    /// Converts `cells` without robust sums or strata to the center and scale of the task `to`.
    pub fn rescale(self, cells: &mut Tally, to: Task) {
        match self.task {
            Task::Classes(_) => {}
            Task::Continuous { center, scale } => {
                let (to_center, to_scale) = to.center_and_scale();
                let stretch = scale / to_scale;
                let shift = stretch * (center / scale) - to_center / to_scale;
                for index in 0..cells.len() {
                    for [weight, sum, squares] in cells.cell_mut(index)[1..].as_chunks_mut().0 {
                        let stretched = [*weight, stretch * *sum, stretch * stretch * *squares];
                        *squares = Moments::from(stretched).squares_about(-shift);
                        *sum = stretch * *sum + shift * *weight;
                    }
                }
            }
        }
    }
}
