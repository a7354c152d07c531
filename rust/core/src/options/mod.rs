//! What the user chooses for a column: its [`Plan`], its [`Options`] and their [`Constraints`].

mod constraints;
mod plan;
mod settings;

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

use crate::{Error, Level, Result, Target, Task};
pub use constraints::{BinSize, Constraint, Constraints, MIN_BIN_ROWS, Monotonic};
pub use plan::{FixedCuts, Plan};
pub(crate) use settings::Settings;

/// A score below this is informative. About one unrelated column in a hundred has one.
pub const INFORMATIVE: f64 = -6.0;

/// The penalty on a model of `q` parameters, fitted to `n` independent rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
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

/// Whether the score is corrected: charged for the search, and with outliers discounted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum SearchCost {
    /// The score is the plain criterion.
    Off,
    /// The score is corrected.
    On,
    /// The score is corrected, but in a small table, bins that keep to a trend are chosen with a
    /// lighter penalty.
    Auto,
}

/// Binning by frequency, in place of a search.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FrequencyBinning {
    /// The rows of the table, missing ones included; or none to go by those that have a value.
    pub rows: Option<u64>,
    /// Numbers are first cut into bins that each hold about `1 / quantiles` of the rows.
    pub quantiles: u64,
    /// A bin with fewer rows is rare: it joins a neighbour, or the pooled levels.
    pub min_rows: u64,
    /// If there are more levels than this, all but the commonest are pooled, to leave at most this
    /// many bins.
    pub max_levels: Option<usize>,
}

/// Cuts at about equal frequencies, added to those that a search finds. They keep detail that the
/// column's main effect does not need, but that a joint table or a comparison may.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subdivision {
    /// The number of equal-frequency bins. A column that is not informative gets only these.
    pub bins: usize,
    /// The number of equal-frequency bins for a column with a strong effect.
    pub bins_if_strong: usize,
}

/// The user's choices for one column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// What the bins must obey.
    pub constraints: Constraints,
    /// The penalty on parameters; by default, [`Task::default_criterion`].
    pub criterion: Option<Criterion>,
    /// Whether the score charges for the search and discounts outliers.
    pub search_cost: SearchCost,
    /// Whether to measure overdispersion between neighbouring cells, and allow for it.
    pub find_dispersion: bool,
    /// Whether a column of two values is exempt from `max_pvalue`, as no search chose its bins.
    pub pvalue_exempts_two_values: bool,
    /// The codes of each special bin. A bin may have none.
    pub special: Vec<Vec<Level>>,
    /// Whether to look for sentinel codes, and give each a special bin. They replace `special`.
    pub find_sentinels: bool,
    /// About how many cuts to choose among.
    pub max_candidates: usize,
    /// Whether to group levels even when they would fit in `max_bins`.
    pub group_levels: bool,
    /// Set to bin by frequency.
    pub by_frequency: Option<FrequencyBinning>,
    /// Set for a column that is to be compared with other rows, or crossed with other columns.
    pub subdivision: Option<Subdivision>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            constraints: Constraints::default(),
            criterion: None,
            search_cost: SearchCost::On,
            find_dispersion: true,
            pvalue_exempts_two_values: false,
            special: Vec::new(),
            find_sentinels: true,
            max_candidates: Self::default_candidates(None, &Target::ROWS_ONLY),
            group_levels: false,
            by_frequency: None,
            subdivision: None,
        }
    }
}

impl From<Constraints> for Options {
    fn from(constraints: Constraints) -> Self {
        Self { constraints, ..Self::default() }
    }
}

impl Options {
    /// The default number of candidate cuts. The information value gains from finer ones. With
    /// strata there are fewer, as a search takes time in the strata times their square.
    pub fn default_candidates(criterion: Option<Criterion>, target: &Target) -> usize {
        const STRATIFIED_EFFORT: usize = 1 << 20;
        let candidates = if criterion == Some(Criterion::Iv) { 1024 } else { 256 };
        candidates.min((STRATIFIED_EFFORT / target.strata.max(1)).isqrt())
    }

    /// Checks that every option which is set applies to this kind of target.
    pub fn check(&self, task: Task) -> Result<()> {
        if (self.criterion == Some(Criterion::Iv) || self.constraints.count_events())
            && task.event().is_none()
        {
            return Err(Error::Mismatch(
                "the information value and constraints on events need a binary target",
            ));
        }
        if self.constraints.compare_neighbours() && !task.has_single_mean() {
            return Err(Error::Mismatch(
                "constraints between neighbouring bins need an event rate or a mean",
            ));
        }
        Ok(())
    }

    /// Each special code with the number of its bin among the special ones.
    pub(crate) fn special_codes(&self) -> impl Iterator<Item = (&Level, u32)> {
        self.special
            .iter()
            .zip(0..)
            .flat_map(|(codes, bin)| codes.iter().map(move |code| (code, bin)))
    }

    /// Whether each of `count` levels stays a bin, if the constraints allow.
    pub(crate) fn keeps_levels(&self, count: usize) -> bool {
        !self.group_levels && count <= self.constraints.max_bins
    }
}
