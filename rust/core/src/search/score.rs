//! The score of a table: its evidence, against a penalty on its parameters and on the search.

use crate::cost::{BinSums, Cost, cost, transposed};
use crate::count::{SumsLayout, Tally, add};
use crate::{Criterion, Options, SearchCost, Task};

/// From so many rows of the rarer class on, what the full penalty misses is too weak to matter.
const AMPLE_ROWS: f64 = 3000.0;

/// A search takes each cut after the first as a choice among at least so many, or among 2m - 1
/// of m candidates if that is less. Else a column of few values would get its last cuts for
/// nothing, and keep alike neighbours apart.
const FEWEST_CHOICES: usize = 10;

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
    /// The number of cells that are not set aside.
    pub cells: usize,
    /// How many of the bins aside hold rows.
    aside_bins: usize,
}

impl<'a> Scorer<'a> {
    pub fn new(cells: &Tally, aside: &'a Tally, options: &'a Options) -> Self {
        let mut total = cells.total();
        add(&mut total, &aside.total());
        let cost = cost(options, &total);
        let aside_gain = aside.iter().map(|bin| cost.gain(bin, options.guarded())).sum();
        let aside_bins = aside.iter().filter(|bin| bin[0] > 0.0).count();
        Self { options, cost, aside, total, aside_gain, cells: cells.len(), aside_bins }
    }

    pub fn missing(&self) -> &'a [f64] {
        self.aside.last()
    }

    pub fn min_rows(&self) -> f64 {
        self.options.min_bin_size.at_least(self.total[0])
    }

    /// The number of rows, or with units what they are worth.
    pub fn independent_rows(&self) -> f64 {
        self.total[0] / self.options.repeats.unwrap_or(1.0) / self.options.dispersion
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
    pub fn gains(&self, sums: BinSums, out: &mut [f64]) {
        self.cost.gains(sums, self.options.guarded(), out);
    }

    /// The total gain of `bins` and those aside.
    pub fn gain(&self, bins: &Tally, guarded: bool) -> f64 {
        bins.iter().chain(self.aside.iter()).map(|bin| self.cost.gain(bin, guarded)).sum()
    }

    /// The criterion's penalty for so many occupied bins and those aside, over that for one.
    pub fn penalty(&self, bins: usize) -> f64 {
        match bins + self.aside_bins {
            0 | 1 => 0.0,
            all => self.price(self.cost.parameters(all), self.cost.parameters(1)),
        }
    }

    /// The criterion's penalty for so many parameters, over that for those of a `simpler` model.
    pub fn price(&self, parameters: f64, simpler: f64) -> f64 {
        let n = self.independent_rows();
        let charge = |q: f64| match self.options.criterion {
            Criterion::Aic | Criterion::Iv => 2.0 * q,
            Criterion::Bic => q * n.ln(),
            Criterion::Aicc if n <= q + 1.0 => f64::INFINITY,
            Criterion::Aicc => 2.0 * q + 2.0 * q * (q + 1.0) / (n - q - 1.0),
        };
        Some(charge(parameters))
            .filter(|model| model.is_finite())
            .map_or(f64::INFINITY, |model| model - charge(simpler))
    }

    /// The charge for picking one of `exp(ln_choices)` partitions.
    pub fn charge(&self, ln_choices: f64) -> f64 {
        if self.options.guarded() { 2.0 * ln_choices } else { 0.0 }
    }

    /// The criterion for the table of `bins` and those aside, with no charge for a search.
    pub fn criterion(&self, bins: &Tally, guarded: bool) -> f64 {
        let all: Vec<&[f64]> =
            bins.iter().chain(self.aside.iter()).filter(|bin| bin[0] > 0.0).collect();
        if all.len() <= 1 {
            return 0.0;
        }
        let base = self.cost.parameters(1);
        if !guarded {
            return self.price(self.cost.parameters_of(&all), base)
                - self.cost.evidence(self.gain(bins, false));
        }
        // A bin too small to pay for itself, whatever its rows were, neither gains nor pays.
        let price = self.price(2.0, 1.0);
        let (counted, tiny): (Vec<&[f64]>, Vec<&[f64]>) =
            all.iter().partition(|bin| self.cost.most_evidence(bin) > price);
        if counted.is_empty() {
            return 0.0;
        }
        // The first bin is free only as far as the overall mean is that of the counted rows.
        let left_out = tiny.iter().map(|bin| bin[0]).sum::<f64>() / self.total[0];
        let extra = left_out * (self.cost.parameters(2) - base);
        let sums = BinSums { values: &transposed(&counted), stride: counted.len() };
        self.price(base.max(self.cost.parameters_of(&counted)) + extra, base)
            - self.cost.evidence(self.cost.table_gain(sums, counted.len()))
    }

    /// The score of `bins` that were found at this `charge`.
    pub fn score(&self, bins: &Tally, charge: f64) -> f64 {
        self.criterion(bins, self.options.guarded()) + charge
    }

    /// The share of the target, as the score reads it, that `bins` and those aside explain.
    pub fn explained(&self, bins: &Tally) -> f64 {
        self.cost.explained(self.gain(bins, false))
    }

    /// The information value of two classes that amounts to this chi-squared statistic.
    pub fn chance_iv(&self, chi_squared: f64) -> f64 {
        let layout = SumsLayout::of(self.options);
        let total = &self.total[layout.scored()];
        let inverse_rows = |class: usize| match layout.weighted {
            true => total[2 + class] / (total[class] * total[class]),
            false => total[class].recip(),
        };
        if layout.classes != Some(2) {
            return 0.0;
        }
        chi_squared * self.options.dispersion * (inverse_rows(1) + inverse_rows(2))
    }

    /// The charge for putting so many `levels` into so many `groups`, before each group takes back
    /// the charge for `ln_factorial` of its size.
    pub fn group_charge(&self, levels: usize, groups: usize) -> f64 {
        self.charge(ln_factorial(levels) + ln_choose(levels - 1, groups - 1) - ln_factorial(groups))
    }

    /// The charge for cutting so many cells into so many bins.
    pub fn cut_charge(&self, cells: usize, bins: usize) -> f64 {
        self.charge(ln_choose(cells - 1, bins - 1))
    }

    /// The same as a search counts it, with no cut after the first for less than its least charge.
    pub fn floored_cut_charge(&self, cells: usize, bins: usize) -> f64 {
        let ample = bins.min(1 + (cells / (FEWEST_CHOICES + 1)).max(1));
        let scarce = (bins - ample) as f64 * (FEWEST_CHOICES.min(2 * cells.max(2) - 3) as f64).ln();
        self.cut_charge(cells, ample) + self.charge(scarce)
    }
}
