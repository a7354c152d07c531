//! The score of a table: its evidence, against a penalty on its parameters and on the search.

use super::cost::{Cost, Sums, cost};
use super::{Objective, partition};
use crate::count::{Shape, Tally, add};
use crate::{Criterion, Options, Result, Workers};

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
    pub missing: &'a [f64],
    /// The sums over all rows, missing ones included.
    pub total: Vec<f64>,
    missing_gain: f64,
}

impl<'a> Scorer<'a> {
    pub fn new(cells: &Tally, missing: &'a [f64], options: &'a Options) -> Self {
        let mut total = cells.sum(0..cells.len());
        add(&mut total, missing);
        let cost = cost(Shape::of(options), &total);
        let missing_gain = cost.gain(missing, options.search_cost);
        Self { options, cost, missing, total, missing_gain }
    }

    pub fn min_rows(&self) -> f64 {
        self.options.min_bin_size.rows(self.total[0])
    }

    /// The gains that the score counts.
    pub fn gains(&self, sums: Sums, out: &mut [f64]) {
        self.cost.gains(sums, self.options.search_cost, out);
    }

    /// The total gain of `bins` and the missing bin.
    pub fn gain(&self, bins: &Tally, guarded: bool) -> f64 {
        bins.iter().chain([self.missing]).map(|bin| self.cost.gain(bin, guarded)).sum()
    }

    /// The criterion's penalty for so many occupied bins and the missing bin, over that for one.
    pub fn penalty(&self, bins: usize) -> f64 {
        let n = self.total[0];
        let charge = |q: f64| match self.options.criterion {
            Criterion::Aic => 2.0 * q,
            Criterion::Bic => q * n.ln(),
            Criterion::Aicc if n <= q + 1.0 => f64::INFINITY,
            Criterion::Aicc => 2.0 * q + 2.0 * q * (q + 1.0) / (n - q - 1.0),
        };
        match bins + usize::from(self.missing[0] > 0.0) {
            0 | 1 => 0.0,
            all => Some(charge(self.cost.parameters(all)))
                .filter(|model| model.is_finite())
                .map_or(f64::INFINITY, |model| model - charge(self.cost.parameters(1))),
        }
    }

    /// The charge for picking one of `exp(ln_choices)` partitions.
    pub fn charge(&self, ln_choices: f64) -> f64 {
        if self.options.search_cost { 2.0 * ln_choices } else { 0.0 }
    }

    /// The criterion for the table of `bins` and the missing bin, with no charge for a search.
    pub fn criterion(&self, bins: &Tally, guarded: bool) -> f64 {
        let occupied = bins.iter().filter(|bin| bin[0] > 0.0).count();
        if occupied + usize::from(self.missing[0] > 0.0) <= 1 {
            return 0.0;
        }
        self.penalty(occupied) - self.cost.evidence(self.gain(bins, guarded))
    }

    /// The edges of the best partition of occupied, ordered `cells`, and the charge for the search.
    pub fn best_cuts(&self, cells: &Tally, workers: &Workers) -> Result<(Vec<usize>, f64)> {
        let search = Cuts { scorer: self, candidates: cells.len() - 1 };
        let edges = partition(cells, &search, self.options.max_bins, self.min_rows(), workers)?;
        let charge = search.charge(edges.len() - 1);
        Ok((edges, charge))
    }

    /// The gain of the missing bin, which is the same in every partition.
    pub fn missing_gain(&self) -> f64 {
        self.missing_gain
    }
}

/// The score of cuts chosen among candidates.
struct Cuts<'a> {
    scorer: &'a Scorer<'a>,
    candidates: usize,
}

impl Cuts<'_> {
    fn charge(&self, bins: usize) -> f64 {
        self.scorer.charge(ln_choose(self.candidates, bins - 1))
    }
}

impl Objective for Cuts<'_> {
    fn gains(&self, _: usize, sums: Sums, out: &mut [f64]) {
        self.scorer.gains(sums, out);
    }

    fn penalty(&self, bins: usize) -> f64 {
        self.scorer.penalty(bins) + self.charge(bins)
    }

    fn evidence(&self, gain: f64) -> f64 {
        self.scorer.cost.evidence(gain + self.scorer.missing_gain)
    }
}
