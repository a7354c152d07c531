//! The finished bins of a column, with their statistics.

mod conditional;
mod mapping;
mod tabulate;

use serde::{Deserialize, Serialize};

use crate::cost::Gaussian;
use crate::count::{SumsLayout, Tally, add};
use crate::search::{Scorer, evidence, host};
use crate::{
    Constraint, Error, INFORMATIVE, Level, Options, Refusal, Result, ShrunkMeans, Survey, Task,
    Value,
};
pub use conditional::ConditionalEffect;
pub use mapping::{Assignment, BinMapping, Unassigned, assign};
pub use tabulate::{Binned, tabulate};

/// What a fold found for one column.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Outcome {
    /// Its bins.
    Bins(Box<Bins>),
    /// Its values, for [`crate::Plan::Survey`].
    Survey(Survey),
    /// Why it has no bins.
    Refused(Refusal),
}

/// Which values each bin holds, the special and missing bins aside.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum BinLayout {
    /// The inner cuts; a bin holds the cut on its right. Then the sentinel codes that were found,
    /// each of which has a special bin.
    Cuts(Vec<Value>, Vec<Value>),
    /// The first and last code of each bin of ordered levels.
    Ranges(Vec<(i128, i128)>),
    /// The levels of each bin, in no meaningful order. `None` stands for the pooled rare levels.
    Groups(Vec<Vec<Option<Level>>>, Pooled),
}

/// The levels that were pooled, unless they are too many to list.
pub type Pooled = Option<Vec<Level>>;

impl BinLayout {
    /// The number of bins, if there is at least one.
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Cuts(cuts, _) => cuts.len() + 1,
            Self::Ranges(ranges) => ranges.len(),
            Self::Groups(groups, _) => groups.len(),
        }
    }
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

/// The change from one mean to another; zero within rounding.
pub(crate) fn step(from: f64, to: f64) -> f64 {
    if (to - from).abs() <= 1e-12 * from.abs() { 0.0 } else { to - from }
}

impl Trend {
    fn of(means: &[f64]) -> Option<Self> {
        let known: Vec<f64> = means.iter().copied().filter(|mean| !mean.is_nan()).collect();
        let steps = known.windows(2).map(|pair| step(pair[0], pair[1])).filter(|&step| step != 0.0);
        let mut rises: Vec<bool> = steps.map(|step| step > 0.0).collect();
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
    /// Its values label rows; see [`crate::ValueSample::is_identifier`].
    Identifier,
    /// Its levels repeat, but all are too rare to be compared.
    AllRare,
    /// It has too few rows for two bins of the least size.
    TooSmall,
}

/// A column that explains this share of the target is more likely a copy of it than a cause.
pub(crate) const LEAK_SHARE: f64 = 0.95;

/// The bins of a column. Lists have an item for each bin, then for each special bin, and last for
/// the missing bin; rates and means of an empty bin are NaN.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bins {
    /// Which values each bin holds.
    pub layout: BinLayout,
    /// Whether there is a missing bin.
    pub has_missing: bool,
    /// The bin that the missing rows have joined instead.
    pub missing_in: Option<usize>,
    /// The number of missing rows.
    pub missing_rows: u64,
    /// The rows in each bin.
    pub rows: Vec<u64>,
    /// Each bin's weight, with weights normalised to mean one.
    pub weights: Vec<f64>,
    /// For classes, each bin's weight by class.
    pub classes: Vec<Vec<f64>>,
    /// The event rate of two classes, or the mean of a continuous target.
    pub means: Vec<f64>,
    /// The same over all rows, or the share of each of more than two classes.
    pub overall: Vec<f64>,
    /// The standard deviation of a continuous target, dividing by the weight.
    pub deviations: Vec<f64>,
    /// The weight of evidence, for two classes.
    pub woe: Vec<f64>,
    /// For more than two classes, each bin's weight of evidence of each class against the rest.
    pub class_woe: Vec<Vec<f64>>,
    /// Each bin's part of the information value, for two classes.
    pub iv: Vec<f64>,
    /// The information value that chance alone would give bins found in this way.
    pub chance_iv: f64,
    /// For groups of levels that overstate their effect, what to expect of new rows.
    pub shrunk: Option<ShrunkMeans>,
    /// The best score that the column reaches under its constraints: a table's `delta_aic`, with
    /// the guards and the cost of the search. That table need not be this one.
    pub score: f64,
    /// The criterion of this table minus that of a single bin.
    pub delta_aic: f64,
    /// The share of the target's entropy or variance that the bins explain.
    pub explained: f64,
    /// How the means move, if the bins have an order.
    pub trend: Option<Trend>,
    /// What else is worth knowing.
    pub remark: Option<Remark>,
    /// Whether it all but determines the target, be it only without the constraints.
    pub is_leak: bool,
    /// The overdispersion that the score allows for, or one.
    pub dispersion: f64,
    /// The levels of given groups that no row has.
    pub absent: Vec<Level>,
    /// If it has one bin of values, the constraints that together prevented a split.
    pub limits: Vec<Constraint>,
    /// With strata, what the bins show within them.
    pub conditional: Option<ConditionalEffect>,
    /// The sums of each bin, for [`Self::of_sums`] and the like.
    pub sums: Vec<Vec<f64>>,
    /// Whether their second half are the robust sums that the score reads.
    pub has_robust: bool,
    /// With even bins, how the bins of values came about.
    pub origin: Origin,
}

/// Whether bins may merge when their column is crossed with others, and at what charge.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    /// They were given, or are levels that stay as they are.
    #[default]
    Fixed,
    /// They are of about equal frequency, and owe nothing to the target.
    Even,
    /// They were searched for.
    Cut {
        /// The number of candidate cuts.
        candidates: usize,
        /// The edges of the best bins for the column alone.
        own: Vec<usize>,
        /// What a cut at every candidate would gain on top, beyond chance.
        hidden: f64,
    },
    /// Each is a group of so many levels. They are in order of their target.
    Grouped(Vec<usize>),
}

impl Bins {
    /// The statistics of bins with these `sums`: so many of values, which may be `ordered`, then the
    /// special bins and any missing bin. The layout is left empty.
    pub fn of_sums(
        options: &Options,
        sums: Vec<f64>,
        values: usize,
        ordered: bool,
        has_missing: bool,
    ) -> Result<Self> {
        let mut bins = Tally::read(SumsLayout::of(options), sums)?;
        if values + usize::from(has_missing) > bins.len() {
            return Err(Error::Mismatch("the sums are too few"));
        }
        let mut aside = bins.split_off(values);
        if !has_missing {
            aside.push(&vec![0.0; bins.width()]);
        }
        let layout = if ordered {
            BinLayout::Ranges(Vec::new())
        } else {
            BinLayout::Groups(Vec::new(), None)
        };
        Ok(Self::describe(&Scorer::new(&bins, &aside, options), layout, &bins, 0.0, None))
    }

    /// Whether the score is below [`INFORMATIVE`].
    pub(crate) fn is_informative(&self) -> bool {
        self.score < INFORMATIVE
    }

    /// `remark` is about the values that are not set aside. Missing rows that are to merge join
    /// the bin `forced`, or else the nearest.
    pub(crate) fn new(
        scorer: &Scorer,
        layout: BinLayout,
        bins: &Tally,
        forced: Option<usize>,
        charge: f64,
        remark: Option<Remark>,
    ) -> Self {
        let (options, missing) = (scorer.options, scorer.missing());
        let host =
            forced.or_else(|| options.merge_missing.then(|| host(options.task, bins, missing))?);
        let Some(host) = host else { return Self::describe(scorer, layout, bins, charge, remark) };
        let (mut bins, mut aside) = (bins.clone(), scorer.aside.clone());
        add(bins.cell_mut(host), missing);
        aside.cell_mut(options.special.len()).fill(0.0);
        // Picking the nearest bin is a search too.
        let charge = charge + scorer.charge((bins.len() as f64).ln());
        let remark = remark.filter(|&remark| remark != Remark::Constant);
        Self {
            missing_in: Some(host),
            missing_rows: missing[0] as u64,
            ..Self::describe(&Scorer::new(&bins, &aside, options), layout, &bins, charge, remark)
        }
    }

    fn describe(
        scorer: &Scorer,
        layout: BinLayout,
        bins: &Tally,
        charge: f64,
        remark: Option<Remark>,
    ) -> Self {
        let missing_rows = scorer.missing()[0];
        let has_missing = missing_rows > 0.0;
        let aside = scorer.aside.iter().take(scorer.aside.len() - usize::from(!has_missing));
        let all: Vec<&[f64]> = bins.iter().chain(aside).collect();
        let (options, score) = (scorer.options, scorer.score(bins, charge));
        let textbook = options.textbook();
        let plain = Scorer::new(bins, scorer.aside, &textbook);
        let mut fit = Self {
            has_missing,
            missing_in: None,
            missing_rows: missing_rows as u64,
            rows: all.iter().map(|bin| bin[0] as u64).collect(),
            weights: Vec::new(),
            classes: Vec::new(),
            means: Vec::new(),
            overall: Vec::new(),
            deviations: Vec::new(),
            woe: Vec::new(),
            class_woe: Vec::new(),
            iv: Vec::new(),
            chance_iv: scorer.chance_iv(all.iter().filter(|bin| bin[0] > 0.0).count() as f64 - 1.0),
            shrunk: None,
            score,
            delta_aic: plain.criterion(bins, false),
            explained: if all.len() > 1 { plain.explained(bins).clamp(0.0, 1.0) } else { 0.0 },
            is_leak: score < INFORMATIVE && scorer.explained(bins) >= LEAK_SHARE,
            dispersion: options.dispersion,
            absent: Vec::new(),
            trend: None,
            limits: Vec::new(),
            conditional: None,
            sums: Vec::new(),
            has_robust: SumsLayout::of(options).has_robust,
            origin: Origin::Fixed,
            remark: match remark {
                _ if missing_rows == scorer.total[0] => Some(Remark::AllMissing),
                Some(Remark::Constant) if scorer.aside.total()[0] > 0.0 => None,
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
        fit.sums = all.iter().map(|bin| bin.to_vec()).collect();
        if options.strata > 0 {
            let (conditional, delta_aic) =
                ConditionalEffect::new(&Tally::of(bins.width(), all.concat()), options);
            (fit.conditional, fit.delta_aic) = (Some(conditional), delta_aic);
        }
        if !matches!(fit.layout, BinLayout::Groups(..)) {
            fit.trend = fit.means.get(..bins.len()).and_then(Trend::of);
            if options.monotonic.is_some() && !fit.woe.is_empty() {
                fit.order_pure_bins(bins.len());
            }
        }
        fit
    }

    /// The padding of a bin that lacks a class may put its weight of evidence out of order. It
    /// then gets that of its neighbour, among so many bins of `values`.
    fn order_pure_bins(&mut self, values: usize) {
        let forth = (1..values).map(|bin| (bin, bin - 1));
        for (bin, beside) in forth.clone().chain(forth.rev().map(|(a, b)| (b, a))) {
            match self.means[bin] {
                0.0 => self.woe[bin] = self.woe[bin].max(self.woe[beside]),
                1.0 => self.woe[bin] = self.woe[bin].min(self.woe[beside]),
                _ => {}
            }
        }
    }

    /// Takes the score of other bins of the same column, if it is better.
    pub(crate) fn score_at_most(&mut self, other: &Self) {
        self.score = self.score.min(other.score);
        self.is_leak |= other.is_leak;
    }

    /// Notes what held a search over `cells` back.
    pub(crate) fn note_limits(&mut self, scorer: &Scorer, cells: usize, limits: Vec<Constraint>) {
        let rows = scorer.total[0] - scorer.aside.total()[0];
        if cells > 1 && self.layout.len() == 1 && rows < 2.0 * scorer.min_rows() {
            self.remark = Some(Remark::TooSmall);
        } else {
            self.limits = limits;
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
        // One class against the rest: its rate, its weight of evidence and its information value.
        let against = |bin: &[f64], class: usize| {
            let rest = |sums: &[f64]| sums[..class].iter().chain(&sums[class + 1..]).sum::<f64>();
            let (own, totals) =
                ([bin[class], rest(bin)], [total[1 + class], rest(&total[1..=count])]);
            // A group may lack a class.
            let is_empty = own == [0.0; 2] || totals[0] == 0.0;
            let (woe, iv) =
                if is_empty { (0.0, 0.0) } else { evidence(own, totals.map(|sum| sum * unit)) };
            (own[0] / (own[0] + own[1]), woe, iv)
        };
        if count == 2 {
            self.overall = vec![total[1 + event] / weight];
            (self.means, self.woe, self.iv) =
                self.classes.iter().map(|bin| against(bin, event)).collect();
        } else if count > 2 {
            self.overall = total[1..=count].iter().map(|class| class / weight).collect();
            let woe = |bin: &Vec<f64>| (0..count).map(|class| against(bin, class).1).collect();
            self.class_woe = self.classes.iter().map(woe).collect();
        }
    }

    fn describe_values(&mut self, bins: &[&[f64]], total: &[f64], center: f64, scale: f64) {
        self.overall = vec![center + scale * Gaussian::moments(total).0];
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
