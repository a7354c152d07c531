//! What a fold is asked to do.

use serde::{Deserialize, Serialize};

use crate::{Domain, Value};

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

/// The penalty on parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Criterion {
    /// `2q`
    Aic,
    /// `q ln n`
    Bic,
    /// `2q + 2q(q + 1) / (n - q - 1)`
    Aicc,
}

/// The least size of a searched bin.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum MinSize {
    /// A number of rows.
    Rows(u64),
    /// A share of all rows, missing ones included.
    Share(f64),
}

impl MinSize {
    pub(crate) fn rows(self, total: f64) -> f64 {
        match self {
            Self::Rows(rows) => rows as f64,
            // 0.07 * 100 is a hair above 7.
            Self::Share(share) => (share * total * (1.0 - 4.0 * f64::EPSILON)).ceil(),
        }
    }
}

/// The settings shared by all columns of a fold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// The kind of target.
    pub task: Task,
    /// Whether batches carry relative weights.
    pub weighted: bool,
    /// The penalty on parameters.
    pub criterion: Criterion,
    /// Whether the score charges for the search and guards against outliers.
    pub search_cost: bool,
    /// The most bins to search for, the missing bin aside.
    pub max_bins: usize,
    /// The least size of a searched bin.
    pub min_bin_size: MinSize,
    /// About how many cuts to choose among.
    pub max_candidates: usize,
    /// Whether to group levels even when they would fit in `max_bins`.
    pub group_levels: bool,
}

impl Options {
    /// The default settings for `task`.
    pub fn new(task: Task) -> Self {
        Self {
            task,
            weighted: false,
            criterion: match task {
                Task::Classes { .. } => Criterion::Aic,
                Task::Continuous { .. } => Criterion::Bic,
            },
            search_cost: true,
            max_bins: 20,
            min_bin_size: MinSize::Rows(5),
            max_candidates: 256,
            group_levels: false,
        }
    }

    /// Whether so many levels stay as they are.
    pub(crate) fn keeps(&self, levels: usize) -> bool {
        !self.group_levels && levels <= self.max_bins
    }
}

/// Cuts that owe nothing to the target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fixed {
    /// These cuts, in increasing order.
    Cuts(Vec<Value>),
    /// So many bins of equal width over the finite values.
    EqualWidth(usize),
    /// Bins of equal width by the Freedman-Diaconis rule, but at most so many.
    FreedmanDiaconis(usize),
    /// So many bins of equal frequency.
    Quantiles(usize),
}

/// What to do with one column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Plan {
    /// Find the best cuts.
    Search(Domain),
    /// Count between fixed cuts.
    Fixed(Domain, Fixed),
    /// Integer codes of ordered levels: keep them apart, or merge neighbours.
    Ordinal,
    /// Unordered levels: numbers of this domain, or else text.
    Nominal(Option<Domain>),
    /// Only describe the numbers, as is needed of a target.
    Survey(Domain),
}
