//! The score of a table: a penalty on its parameters and a charge for the search, less its
//! evidence.
//!
//! Lower is better, and a single bin scores zero. The charge is twice the logarithm of the number
//! of partitions that the search chose among, so that noise does not pass for an effect.

use crate::cost::{Cost, cost};
use crate::count::{Tally, add};
use crate::options::Settings;
use crate::target::{BinSums, CellSums, transposed};
use crate::{Criterion, SearchCost};

/// From this many rows of the rarer class on, what the full penalty misses is too weak to matter.
const AMPLE_ROWS: f64 = 3000.0;

/// A search takes each cut after the first as a choice among at least this many, or among 2m - 1 of
/// m candidates if that is less. Else a column of few values would get its last cuts for nothing,
/// and keep alike neighbours apart.
const FEWEST_CHOICES: usize = 10;

pub(crate) fn ln_factorial(n: usize) -> f64 {
    libm::lgamma(n as f64 + 1.0)
}

pub(crate) fn ln_choose(n: usize, k: usize) -> f64 {
    ln_factorial(n) - ln_factorial(k) - ln_factorial(n - k)
}

/// Scores the ways to bin one column.
pub(crate) struct Scorer<'a> {
    pub settings: Settings<'a>,
    pub cost: Box<dyn Cost>,
    /// The special bins and the missing bin, which are the same in every partition.
    pub aside: &'a Tally,
    /// The sums over all rows, those aside included.
    pub total: Vec<f64>,
    /// The total gain of the bins that are set aside.
    pub aside_gain: f64,
    /// The number of cells that are not set aside.
    pub cells: usize,
    /// How many of the bins aside hold rows.
    aside_bins: usize,
}

impl<'a> Scorer<'a> {
    pub fn new(cells: &Tally, aside: &'a Tally, settings: Settings<'a>) -> Self {
        let mut total = cells.total();
        add(&mut total, &aside.total());
        let cost = cost(settings, &total);
        let aside_gain = aside.iter().map(|bin| cost.gain(bin, settings.is_corrected())).sum();
        let aside_bins = aside.iter().filter(|bin| bin.rows() > 0.0).count();
        Self { settings, cost, aside, total, aside_gain, cells: cells.len(), aside_bins }
    }

    /// The sums of the missing rows.
    pub fn missing(&self) -> &'a [f64] {
        self.aside.last()
    }

    /// The fewest rows in a searched bin.
    pub fn min_rows(&self) -> f64 {
        self.settings.options.constraints.min_bin_size.at_least(self.total.rows())
    }

    /// The number of independent rows that the table is worth, given any clusters and
    /// overdispersion.
    pub fn independent_rows(&self) -> f64 {
        self.total.rows()
            / self.settings.target.design_effect.unwrap_or(1.0)
            / self.settings.dispersion
    }

    /// How much the penalty and the charge count in choosing bins that keep to a trend: less than
    /// one in a small table under [`SearchCost::Auto`].
    pub fn penalty_weight(&self) -> f64 {
        let settings = &self.settings;
        if settings.options.search_cost != SearchCost::Auto || settings.criterion() == Criterion::Iv
        {
            return 1.0;
        }
        let minority = settings.layout().minority_share(&self.total);
        minority.map_or(1.0, |share| (share * self.total.rows() / AMPLE_ROWS).min(1.0))
    }

    /// Writes the gain of each bin, as the score counts it.
    pub fn gains(&self, sums: BinSums, out: &mut [f64]) {
        self.cost.gains(sums, self.settings.is_corrected(), out);
    }

    /// The total gain of `bins` and those aside.
    pub fn gain(&self, bins: &Tally, discounted: bool) -> f64 {
        bins.iter().chain(self.aside.iter()).map(|bin| self.cost.gain(bin, discounted)).sum()
    }

    /// The criterion's penalty for `bins` occupied bins and those aside, less that for one bin.
    pub fn penalty(&self, bins: usize) -> f64 {
        match bins + self.aside_bins {
            0 | 1 => 0.0,
            all => self.price(self.cost.parameters(all), self.cost.parameters(1)),
        }
    }

    /// The criterion's penalty for a model with this many `parameters`, less that for a model with
    /// `simpler` parameters.
    pub fn price(&self, parameters: f64, simpler: f64) -> f64 {
        let n = self.independent_rows();
        let charge = |q: f64| match self.settings.criterion() {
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
        if self.settings.is_corrected() { 2.0 * ln_choices } else { 0.0 }
    }

    /// The criterion for the table of `bins` and those aside, with no charge for a search.
    pub fn criterion(&self, bins: &Tally, discounted: bool) -> f64 {
        let all: Vec<&[f64]> =
            bins.iter().chain(self.aside.iter()).filter(|bin| bin.rows() > 0.0).collect();
        if all.len() <= 1 {
            return 0.0;
        }
        let base = self.cost.parameters(1);
        if !discounted {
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
        let left_out = tiny.iter().map(|bin| bin.rows()).sum::<f64>() / self.total.rows();
        let extra = left_out * (self.cost.parameters(2) - base);
        let sums = BinSums { values: &transposed(&counted), stride: counted.len() };
        self.price(base.max(self.cost.parameters_of(&counted)) + extra, base)
            - self.cost.evidence(self.cost.table_gain(sums, counted.len()))
    }

    /// The score of `bins` that were found at this `charge`.
    pub fn score(&self, bins: &Tally, charge: f64) -> f64 {
        self.criterion(bins, self.settings.is_corrected()) + charge
    }

    /// The share of the target, as the score reads it, that `bins` and those aside explain.
    pub fn explained(&self, bins: &Tally) -> f64 {
        self.cost.explained(self.gain(bins, false))
    }

    /// The information value that amounts to this chi-squared statistic; zero unless the target is
    /// binary.
    pub fn chance_iv(&self, chi_squared: f64) -> f64 {
        let layout = self.settings.layout();
        let total = &self.total[layout.scored()];
        let inverse_rows = |class: usize| match total.class_weight(class) {
            weight if layout.weighted => {
                layout.by_squared_weight(total).class_weight(class) / (weight * weight)
            }
            rows => rows.recip(),
        };
        layout.task.event().map_or(0.0, |_| {
            chi_squared * self.settings.dispersion * (inverse_rows(0) + inverse_rows(1))
        })
    }

    /// The charge for putting `levels` levels into `groups` groups, before each group takes back
    /// the charge for `ln_factorial` of its size.
    pub fn group_charge(&self, levels: usize, groups: usize) -> f64 {
        self.charge(ln_factorial(levels) + ln_choose(levels - 1, groups - 1) - ln_factorial(groups))
    }

    /// The charge for cutting `cells` cells into `bins` bins.
    pub fn cut_charge(&self, cells: usize, bins: usize) -> f64 {
        self.charge(ln_choose(cells - 1, bins - 1))
    }

    /// The [`Self::cut_charge`] that steers a search: each cut after the first costs at least a
    /// choice among [`FEWEST_CHOICES`].
    pub fn floored_cut_charge(&self, cells: usize, bins: usize) -> f64 {
        let ample = bins.min(1 + (cells / (FEWEST_CHOICES + 1)).max(1));
        let scarce = (bins - ample) as f64 * (FEWEST_CHOICES.min(2 * cells.max(2) - 3) as f64).ln();
        self.cut_charge(cells, ample) + self.charge(scarce)
    }
}
