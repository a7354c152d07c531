//! The finished bins of a column: what they hold, their statistics, and how to apply them to rows.

mod cell_tally;
mod components;
mod conditional;
mod mapping;
mod statistics;
mod tabulate;
mod trend;

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::{Constraint, Level, Refusal, ShrunkMeans, Survey, Value};
pub use cell_tally::CellTally;
pub use conditional::ConditionalEffect;
pub use mapping::{Assignment, BinMapping, Unassigned, assign};
pub(crate) use statistics::LEAK_SHARE;
pub use tabulate::{BinnedColumn, tabulate};
pub use trend::Trend;
pub(crate) use trend::step;

/// What a fold found for one column.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Outcome {
    /// The column's bins.
    Bins(Box<Bins>),
    /// A description of the column's values, for [`crate::Plan::Survey`].
    Survey(Survey),
    /// Why the column has no bins.
    Refused(Refusal),
}

/// Which values each bin holds, the special and missing bins aside.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum BinLayout {
    /// Intervals of numbers.
    Cuts {
        /// The inner cuts. A bin holds the cut on its right.
        cuts: Vec<Value>,
        /// The sentinel codes that were found, each of which has a special bin.
        sentinels: Vec<Value>,
    },
    /// The first and last code of each bin of ordered levels.
    Ranges(Vec<(i128, i128)>),
    /// Groups of unordered levels, in no meaningful order.
    Groups {
        /// The levels of each bin. `None` stands for the pooled rare levels.
        groups: Vec<Vec<Option<Level>>>,
        /// The levels that `None` stands for.
        pooled: Pooled,
    },
}

/// The levels that were pooled, unless they are too many to list.
pub type Pooled = Option<Vec<Level>>;

impl BinLayout {
    /// The number of bins, if there is at least one.
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Cuts { cuts, .. } => cuts.len() + 1,
            Self::Ranges(ranges) => ranges.len(),
            Self::Groups { groups, .. } => groups.len(),
        }
    }
}

/// Something about a column that its score does not tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Remark {
    /// Every row is missing.
    AllMissing,
    /// Every row has the same value.
    Constant,
    /// The values only label the rows; see [`crate::ValueSample::is_identifier`].
    Identifier,
    /// The levels repeat, but all are too rare to be compared.
    AllRare,
    /// The column has too few rows for two bins of the least size.
    TooSmall,
}

/// The bins of a column. Lists have an item for each bin, then for each special bin, and last for
/// the missing bin; rates and means of an empty bin are NaN.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bins {
    /// Which values each bin holds.
    pub layout: BinLayout,
    /// Whether there is a missing bin.
    pub has_missing: bool,
    /// The bin that the missing rows have joined, if they merged.
    pub missing_in: Option<usize>,
    /// The number of missing rows.
    pub missing_rows: u64,
    /// The rows in each bin.
    pub rows: Vec<u64>,
    /// Each bin's weight, with weights normalised to mean one.
    pub weights: Vec<f64>,
    /// For classes, each bin's weight by class.
    pub class_weights: Vec<Vec<f64>>,
    /// Each bin's event rate for two classes, or its mean of a continuous target.
    pub means: Vec<f64>,
    /// The event rate or the mean of all rows, or the share of each of more than two classes.
    pub overall: Vec<f64>,
    /// Each bin's standard deviation of a continuous target, dividing by the weight.
    pub deviations: Vec<f64>,
    /// Each bin's weight of evidence, for two classes.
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
    /// outliers discounted and the search charged for. That table need not be this one.
    pub score: f64,
    /// The criterion of this table minus that of a single bin.
    pub delta_aic: f64,
    /// The share of the target's entropy or variance that the bins explain.
    pub explained: f64,
    /// How the means move, if the bins have an order.
    pub trend: Option<Trend>,
    /// What else is worth knowing.
    pub remark: Option<Remark>,
    /// Whether the column all but determines the target, be it only without the constraints.
    pub is_leak: bool,
    /// The overdispersion that the score allows for, or one.
    pub dispersion: f64,
    /// The levels of given groups that no row has.
    pub absent: Vec<Level>,
    /// If there is just one bin of values, the constraints that together prevented a split.
    pub binding_constraints: Vec<Constraint>,
    /// With strata, what the bins show within them.
    pub conditional: Option<ConditionalEffect>,
    /// The sums of each bin, as [`Self::of_sums`] and [`crate::BinnedSample::new`] take them.
    pub sums: Vec<Vec<f64>>,
    /// Whether the second half of each bin's sums are the robust sums that the score reads.
    pub has_robust: bool,
    /// How the bins of values came about, for a column with a [`crate::Subdivision`].
    pub origin: Origin,
}

/// How a column's bins came about. That decides whether they may merge in a joint table, and at
/// what charge.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Origin {
    /// The bins were given, or are levels that stay as they are.
    #[default]
    Fixed,
    /// The bins are of about equal frequency, and do not depend on the target.
    EqualFrequency,
    /// The cuts were searched for, and may have been subdivided.
    Searched {
        /// The number of candidate cuts.
        candidates: usize,
        /// The edges, among the bins, of the best bins for the column alone.
        best_edges: Vec<usize>,
        /// What a cut at every candidate would gain on top of the bins, beyond chance.
        gain_within_bins: f64,
    },
    /// The bins are groups of levels, in order of their target.
    Grouped {
        /// The number of levels in each group.
        sizes: Vec<usize>,
    },
}
