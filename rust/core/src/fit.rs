//! The finished bins of a column, with their statistics.

use serde::{Deserialize, Serialize};

use crate::count::Tally;
use crate::search::{Gaussian, Scorer};
use crate::{Level, Survey, Task, Value};

/// What a fold found for one column.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Outcome {
    /// Its bins.
    Fit(Box<Fit>),
    /// Its values, for [`crate::Plan::Survey`].
    Survey(Survey),
}

/// Which values each bin holds, the missing bin aside.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Layout {
    /// The inner cuts. A bin holds the cut on its right.
    Cuts(Vec<Value>),
    /// The first and last code of each bin of ordered levels.
    Ranges(Vec<(i128, i128)>),
    /// The levels of each bin, in no meaningful order. `None` stands for the pooled rare levels.
    Groups(Vec<Vec<Option<Level>>>),
}

/// How the event rate or the mean moves from bin to bin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Trend {
    /// It never falls.
    Increasing,
    /// It never rises.
    Decreasing,
    /// It rises, then falls.
    Peak,
    /// It falls, then rises.
    Valley,
    /// It turns more than once.
    Mixed,
}

impl Trend {
    fn of(means: &[f64]) -> Option<Self> {
        let known: Vec<f64> = means.iter().copied().filter(|mean| !mean.is_nan()).collect();
        let steps =
            known.windows(2).filter(|pair| (pair[1] - pair[0]).abs() > 1e-12 * pair[0].abs());
        let mut rises: Vec<bool> = steps.map(|pair| pair[1] > pair[0]).collect();
        rises.dedup();
        Some(match rises[..] {
            [] => return None,
            [true] => Self::Increasing,
            [false] => Self::Decreasing,
            [true, false] => Self::Peak,
            [false, true] => Self::Valley,
            _ => Self::Mixed,
        })
    }
}

/// Something about a column that its score does not tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Remark {
    /// Every row is missing.
    AllMissing,
    /// Every row has the same value.
    Constant,
    /// Its values label rows: levels that are all rare, or integers that count up.
    Identifier,
    /// It has too few rows for two bins of the least size.
    TooSmall,
}

/// The bins of a column. Lists have an item for each bin, the missing bin last; rates and means of
/// an empty bin are NaN.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fit {
    /// Which values each bin holds.
    pub layout: Layout,
    /// Whether there is a missing bin.
    pub has_missing: bool,
    /// The rows in each bin.
    pub rows: Vec<u64>,
    /// Each bin's weight, with weights normalised to mean one.
    pub weights: Vec<f64>,
    /// For classes, each bin's weight by class.
    pub classes: Vec<Vec<f64>>,
    /// The event rate of two classes, or the mean of a continuous target.
    pub means: Vec<f64>,
    /// The same over all rows.
    pub overall_mean: Option<f64>,
    /// The standard deviation of a continuous target, dividing by the weight.
    pub deviations: Vec<f64>,
    /// The weight of evidence, for two classes.
    pub woe: Vec<f64>,
    /// Each bin's part of the information value, for two classes.
    pub iv: Vec<f64>,
    /// `delta_aic` with the guard and the cost of the search.
    pub score: f64,
    /// The criterion of this table minus that of a single bin.
    pub delta_aic: f64,
    /// The share of the target's entropy or variance that the bins explain.
    pub explained: f64,
    /// How the means move, if the bins have an order.
    pub trend: Option<Trend>,
    /// What else is worth knowing.
    pub remark: Option<Remark>,
}

impl Fit {
    /// `remark` is about the values that are not missing.
    pub(crate) fn new(
        scorer: &Scorer,
        layout: Layout,
        bins: &Tally,
        charge: f64,
        remark: Option<Remark>,
    ) -> Self {
        let has_missing = scorer.missing[0] > 0.0;
        let all: Vec<&[f64]> = bins.iter().chain(has_missing.then_some(scorer.missing)).collect();
        let mut fit = Self {
            has_missing,
            rows: all.iter().map(|bin| bin[0] as u64).collect(),
            weights: Vec::new(),
            classes: Vec::new(),
            means: Vec::new(),
            overall_mean: None,
            deviations: Vec::new(),
            woe: Vec::new(),
            iv: Vec::new(),
            score: scorer.criterion(bins, scorer.options.search_cost) + charge,
            delta_aic: scorer.criterion(bins, false),
            explained: if all.len() > 1 {
                scorer.cost.explained(scorer.gain(bins, false)).clamp(0.0, 1.0)
            } else {
                0.0
            },
            trend: None,
            remark: match remark {
                _ if scorer.missing[0] == scorer.total[0] => Some(Remark::AllMissing),
                Some(Remark::Constant) if has_missing => None,
                remark => remark,
            },
            layout,
        };
        match scorer.options.task {
            Task::Classes { count, event } => {
                fit.describe_classes(&all, &scorer.total, count, event)
            }
            Task::Continuous { center, scale } => {
                fit.describe_values(&all, &scorer.total, center, scale)
            }
        }
        if !matches!(fit.layout, Layout::Groups(_)) {
            fit.trend = fit.means.get(..bins.len()).and_then(Trend::of);
        }
        fit
    }

    /// Notes it if the least bin size is why a search over `cells` had no choice.
    pub(crate) fn note_size_limit(&mut self, scorer: &Scorer, cells: usize) {
        if cells > 1 && scorer.total[0] - scorer.missing[0] < 2.0 * scorer.min_rows() {
            self.remark = Some(Remark::TooSmall);
        }
    }

    fn describe_classes(&mut self, bins: &[&[f64]], total: &[f64], count: usize, event: usize) {
        let weight: f64 = total[1..=count].iter().sum();
        let unit = total[0] / weight;
        self.classes = bins
            .iter()
            .map(|bin| bin[1..=count].iter().map(|class| class * unit).collect())
            .collect();
        self.weights = self.classes.iter().map(|bin| bin.iter().sum()).collect();
        if count != 2 {
            return;
        }
        self.overall_mean = Some(total[1 + event] / weight);
        for bin in &self.classes {
            let (events, others) = (bin[event], bin[1 - event]);
            let padding = if events == 0.0 || others == 0.0 { 0.5 } else { 0.0 };
            let event_share = (events + padding) / (total[1 + event] * unit);
            let other_share = (others + padding) / (total[2 - event] * unit);
            let woe = if events + others > 0.0 { (other_share / event_share).ln() } else { 0.0 };
            self.means.push(events / (events + others));
            self.woe.push(woe);
            self.iv.push(((other_share - event_share) * woe).abs());
        }
    }

    fn describe_values(&mut self, bins: &[&[f64]], total: &[f64], center: f64, scale: f64) {
        self.overall_mean = Some(center + scale * Gaussian::moments(total).0);
        for bin in bins {
            let (mean, variance) = Gaussian::moments(bin);
            self.weights.push(bin[1] * total[0] / total[1]);
            // A bin of zeros is to have the mean zero, not what rounding leaves of the center.
            let mean = center + scale * mean;
            self.means.push(if mean.abs() < 1e-13 * center.abs() { 0.0 } else { mean });
            self.deviations.push(scale * variance.sqrt());
        }
    }
}
