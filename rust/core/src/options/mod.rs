//! What a fold is asked to do.

use serde::{Deserialize, Serialize};

use crate::{Domain, Level, Value};

/// The default least size of a bin.
pub(crate) const MIN_BIN_ROWS: u64 = 5;
/// A score below this is informative. About one unrelated column in a hundred has one.
pub const INFORMATIVE: f64 = -6.0;

/// The kind of target.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Task {
    /// Classes coded `0..count`. With one class, rows are only counted.
    Classes {
        /// The number of classes.
        count: usize,
        /// Of two classes, the one whose rate is reported.
        event: usize,
    },
    /// A number, summed as `(y - center) / scale` so that squares neither cancel nor overflow.
    Continuous {
        /// A value in the bulk of the target.
        center: f64,
        /// The order of the target's range.
        scale: f64,
    },
}

impl Task {
    /// A mean of the sums, in the target's own units.
    pub(crate) fn unscaled(self, mean: f64) -> f64 {
        match self {
            Self::Continuous { center, scale } => center + scale * mean,
            Self::Classes { .. } => mean,
        }
    }
}

/// The penalty on parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Criterion {
    /// `2q`
    Aic,
    /// `q ln n`
    Bic,
    /// `2q + 2q(q + 1) / (n - q - 1)`
    Aicc,
    /// Bins are chosen for their information value, and scored as by [`Self::Aic`].
    Iv,
}

/// Whether the score charges for the search and guards against outliers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SearchCost {
    /// It is the plain criterion.
    Off,
    /// It does.
    On,
    /// It does, but in a small table, bins that keep to a trend are chosen with a lighter penalty.
    Auto,
}

/// How the event rate or the mean must move from bin to bin. Equal neighbours are allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Monotonic {
    /// It never falls.
    Increasing,
    /// It never rises.
    Decreasing,
    /// It never rises again once it has fallen.
    Peak,
    /// It never falls again once it has risen.
    Valley,
    /// The better of increasing and decreasing.
    Either,
    /// The best of all four, but a turn must pay for itself.
    Auto,
}

/// A limit on the size of a bin.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum BinSize {
    /// A number of rows.
    Rows(u64),
    /// A share of all rows, missing ones included.
    Share(f64),
}

impl BinSize {
    // 0.07 * 100 is a hair above 7, and 0.29 * 100 a hair below 29.
    const HAIR: f64 = 4.0 * f64::EPSILON;

    /// The fewest rows that reach this size.
    pub(crate) fn at_least(self, total: f64) -> f64 {
        (self.of(total) * (1.0 - Self::HAIR)).ceil()
    }

    /// The most rows that stay within this size.
    pub(crate) fn at_most(self, total: f64) -> f64 {
        (self.of(total) * (1.0 + Self::HAIR)).floor()
    }

    fn of(self, total: f64) -> f64 {
        match self {
            Self::Rows(rows) => rows as f64,
            Self::Share(share) => share * total,
        }
    }
}

/// Binning by frequency, in place of a search.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FrequencyBinning {
    /// The rows of the table, missing ones included; or none to go by those that have a value.
    pub rows: Option<u64>,
    /// Numbers are first cut into bins of about one in so many rows.
    pub quantiles: u64,
    /// A bin with fewer rows is rare: it joins a neighbour, or the pooled levels.
    pub min_rows: u64,
    /// Of more levels than this, all but the commonest are pooled, to leave so many bins at most.
    pub max_levels: Option<usize>,
}

/// Bins of about equal frequency, for a column whose own effect is not all that matters.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Even {
    /// How many such bins a column gets if it is not informative. If it is, their cuts divide its
    /// own bins.
    pub bins: usize,
    /// The same for a column with a strong effect.
    pub strong: usize,
}

/// The settings of a column. All columns of a fold share `weighted` and `strata`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// The kind of target.
    pub task: Task,
    /// Whether batches carry relative weights, or units.
    pub weighted: bool,
    /// If rows come in units, how many of them are worth one independent row.
    pub repeats: Option<f64>,
    /// Set if the units were inferred and not named: how much of their dependence applies to this
    /// column, from 0 to 1. Only the score then allows for them.
    pub cluster_share: Option<f64>,
    /// The limits that a continuous target with a heavy tail is clipped to, for the score alone.
    pub clip: Option<[f64; 2]>,
    /// Whether the score reads the target as it is all the same. A fold tries both.
    pub ignores_clip: bool,
    /// Whether to measure overdispersion between neighbouring cells, and allow for it.
    pub find_dispersion: bool,
    /// The factor by which that divides the evidence. A fold sets it.
    pub dispersion: f64,
    /// The number of strata that the column is scored within, or zero.
    pub strata: usize,
    /// Whether its effect may differ from stratum to stratum. A fold tries both.
    pub varies: bool,
    /// The penalty on parameters.
    pub criterion: Criterion,
    /// Whether the score charges for the search and guards against outliers.
    pub search_cost: SearchCost,
    /// The fewest bins, the special and missing ones aside.
    pub min_bins: usize,
    /// The most such bins.
    pub max_bins: usize,
    /// The least size of a searched bin.
    pub min_bin_size: BinSize,
    /// The greatest size of a searched bin.
    pub max_bin_size: Option<BinSize>,
    /// The fewest events in a searched bin.
    pub min_events: u64,
    /// Whether each of several searched bins must hold both of two classes.
    pub both_classes: bool,
    /// The least difference between the rates or means of neighbours.
    pub min_rate_gap: f64,
    /// The greatest p-value of the difference between neighbours.
    pub max_pvalue: Option<f64>,
    /// Whether a column of two values is exempt from that, as no search has chosen its bins.
    pub spares_flags: bool,
    /// The trend to keep to, if the values have an order.
    pub monotonic: Option<Monotonic>,
    /// Whether the bins must also hold on validation rows.
    pub validate: bool,
    /// The codes of each special bin. A bin may have none.
    pub special: Vec<Vec<Level>>,
    /// Whether to look for sentinel codes, and give each a special bin. It excludes `special`.
    pub find_sentinels: bool,
    /// Whether missing rows join the bin that is nearest in target.
    pub merge_missing: bool,
    /// Set to bin by frequency.
    pub frequency: Option<FrequencyBinning>,
    /// About how many cuts to choose among.
    pub max_candidates: usize,
    /// Whether to group levels even when they would fit in `max_bins`.
    pub group_levels: bool,
    /// Set for a column that is to be compared with other rows, or crossed with other columns.
    pub even: Option<Even>,
}

impl Options {
    /// The default settings for `task`.
    pub fn new(task: Task) -> Self {
        Self {
            task,
            weighted: false,
            repeats: None,
            cluster_share: None,
            clip: None,
            ignores_clip: false,
            find_dispersion: true,
            dispersion: 1.0,
            strata: 0,
            varies: true,
            criterion: match task {
                Task::Classes { .. } => Criterion::Aic,
                Task::Continuous { .. } => Criterion::Bic,
            },
            search_cost: SearchCost::On,
            min_bins: 1,
            max_bins: 20,
            min_bin_size: BinSize::Rows(MIN_BIN_ROWS),
            max_bin_size: None,
            min_events: 0,
            both_classes: false,
            min_rate_gap: 0.0,
            max_pvalue: None,
            spares_flags: false,
            monotonic: None,
            validate: false,
            special: Vec::new(),
            find_sentinels: true,
            merge_missing: false,
            frequency: None,
            max_candidates: 256,
            group_levels: false,
            even: None,
        }
    }

    /// Whether the score charges for the search and guards against outliers.
    pub(crate) fn guarded(&self) -> bool {
        self.search_cost != SearchCost::Off
    }

    /// The options that read a cell's robust sums as if they were its only ones.
    pub(crate) fn for_robust_sums(&self) -> Self {
        let task = self.clip.map_or(self.task, |[low, high]| Task::Continuous {
            center: low.midpoint(high),
            scale: high / 2.0 - low / 2.0,
        });
        Self { task, clip: None, cluster_share: None, ..self.clone() }
    }

    /// These options and their rivals, of which the best score counts. An effect may be common to
    /// all strata, and one that lies in a heavy tail is better seen unclipped.
    pub(crate) fn variants(&self) -> Vec<Self> {
        let mut variants = vec![self.clone()];
        if self.strata > 0 && self.guarded() {
            variants.push(Self { varies: false, ..self.clone() });
        }
        // Only the robust sums allow for inferred units.
        if self.clip.is_some() && self.cluster_share.is_none() {
            let unclipped = variants.iter().map(|own| Self { ignores_clip: true, ..own.clone() });
            variants.extend(Vec::from_iter(unclipped));
        }
        variants
    }

    /// The options that read a cell's plain sums, with no allowance that was not asked for.
    pub(crate) fn textbook(&self) -> Self {
        let repeats = self.repeats.filter(|_| self.cluster_share.is_none());
        Self { repeats, dispersion: 1.0, clip: None, cluster_share: None, ..self.clone() }
    }

    /// Each special code with the number of its bin among the special ones.
    pub(crate) fn special_codes(&self) -> impl Iterator<Item = (&Level, u32)> {
        self.special
            .iter()
            .zip(0..)
            .flat_map(|(codes, bin)| codes.iter().map(move |code| (code, bin)))
    }

    /// Whether so many levels stay as they are, if the constraints allow.
    pub(crate) fn keeps(&self, levels: usize) -> bool {
        !self.group_levels && levels <= self.max_bins
    }
}

/// Cuts that owe nothing to the target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum FixedCuts {
    /// These cuts, in increasing order.
    Cuts(Vec<Value>),
    /// So many bins of equal width over the finite values.
    EqualWidth(usize),
    /// Bins of equal width by the Freedman-Diaconis rule, but at most so many.
    FreedmanDiaconis(usize),
    /// So many bins of equal weight, each cut as short as the gap between its neighbours allows.
    Quantiles(usize),
    /// So many bins of equal frequency, cut at the interpolated quantiles themselves.
    Knots(usize),
}

/// What to do with one column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Plan {
    /// Find the best cuts.
    Search(Domain),
    /// Count between fixed cuts.
    Fixed(Domain, FixedCuts),
    /// Integer codes of ordered levels: keep them apart, or merge neighbours.
    Ordinal,
    /// Unordered levels: numbers of this domain, or else text.
    Nominal(Option<Domain>),
    /// Count these groups of such levels, and pool all other levels.
    Groups(Option<Domain>, Vec<Vec<Level>>),
    /// Only describe the numbers, as is needed of a target, and list up to so many distinct ones.
    Survey(Domain, usize),
}
