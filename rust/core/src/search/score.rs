//! The score of a table: its evidence, against a penalty on its parameters and on the search.

use super::cost::{Cost, Sums, cost};
use crate::count::{Shape, Tally, add};
use crate::{Criterion, Options, SearchCost, Task};

/// From so many rows of the rarer class on, what the full penalty misses is too weak to matter.
const AMPLE_ROWS: f64 = 3000.0;

pub(crate) fn ln_factorial(n: usize) -> f64 {
    libm::lgamma(n as f64 + 1.0)
}

pub(crate) fn ln_choose(n: usize, k: usize) -> f64 {
    ln_factorial(n) - ln_factorial(k) - ln_factorial(n - k)
}

/// Scores the ways to bin one column.
pub(crate) struct Scorer<'a> {
    pub options: &'a Options,
    pub cost: Box<dyn Cost>,
    /// The special bins and the missing bin, which are the same in every partition.
    pub aside: &'a Tally,
    /// The sums over all rows, those aside included.
    pub total: Vec<f64>,
    pub aside_gain: f64,
    /// How many of the bins aside hold rows.
    aside_bins: usize,
}

fn occupied(bins: &Tally) -> usize {
    bins.iter().filter(|bin| bin[0] > 0.0).count()
}

impl<'a> Scorer<'a> {
    pub fn new(cells: &Tally, aside: &'a Tally, options: &'a Options) -> Self {
        let mut total = cells.total();
        add(&mut total, &aside.total());
        let cost = cost(Shape::of(options), &total);
        let aside_gain = aside.iter().map(|bin| cost.gain(bin, options.guarded())).sum();
        Self { options, cost, aside, total, aside_gain, aside_bins: occupied(aside) }
    }

    pub fn missing(&self) -> &'a [f64] {
        self.aside.last()
    }

    pub fn min_rows(&self) -> f64 {
        self.options.min_bin_size.at_least(self.total[0])
    }

    /// How much the penalty and the charge count in choosing bins that keep to a trend.
    pub fn weight(&self) -> f64 {
        let total = &self.total;
        let rarer = match self.options.task {
            _ if self.options.search_cost != SearchCost::Auto => return 1.0,
            _ if self.options.criterion == Criterion::Iv => return 1.0,
            Task::Classes { count: 2, .. } => total[1].min(total[2]) / (total[1] + total[2]),
            Task::Classes { .. } => return 1.0,
            Task::Continuous { .. } => 0.5,
        };
        (rarer * total[0] / AMPLE_ROWS).min(1.0)
    }

    /// The gains that the score counts.
    pub fn gains(&self, sums: Sums, out: &mut [f64]) {
        self.cost.gains(sums, self.options.guarded(), out);
    }

    /// The total gain of `bins` and those aside.
    pub fn gain(&self, bins: &Tally, guarded: bool) -> f64 {
        bins.iter().chain(self.aside.iter()).map(|bin| self.cost.gain(bin, guarded)).sum()
    }

    /// The criterion's penalty for so many occupied bins and those aside, over that for one.
    pub fn penalty(&self, bins: usize) -> f64 {
        let n = self.total[0];
        let charge = |q: f64| match self.options.criterion {
            Criterion::Aic | Criterion::Iv => 2.0 * q,
            Criterion::Bic => q * n.ln(),
            Criterion::Aicc if n <= q + 1.0 => f64::INFINITY,
            Criterion::Aicc => 2.0 * q + 2.0 * q * (q + 1.0) / (n - q - 1.0),
        };
        match bins + self.aside_bins {
            0 | 1 => 0.0,
            all => Some(charge(self.cost.parameters(all)))
                .filter(|model| model.is_finite())
                .map_or(f64::INFINITY, |model| model - charge(self.cost.parameters(1))),
        }
    }

    /// The charge for picking one of `exp(ln_choices)` partitions.
    pub fn charge(&self, ln_choices: f64) -> f64 {
        if self.options.guarded() { 2.0 * ln_choices } else { 0.0 }
    }

    /// The criterion for the table of `bins` and those aside, with no charge for a search.
    pub fn criterion(&self, bins: &Tally, guarded: bool) -> f64 {
        if occupied(bins) + self.aside_bins <= 1 {
            return 0.0;
        }
        self.penalty(occupied(bins)) - self.cost.evidence(self.gain(bins, guarded))
    }

    /// The charge for cutting so many cells into so many bins.
    pub fn cut_charge(&self, cells: usize, bins: usize) -> f64 {
        self.charge(ln_choose(cells - 1, bins - 1))
    }
}
