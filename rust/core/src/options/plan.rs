//! How a column is to be read and binned: by a search, by fixed cuts, or as levels.

use serde::{Deserialize, Serialize};

use crate::{Domain, Level, Value};

/// What a fold is to do with one column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Plan {
    /// Find the best cuts between numbers of this domain.
    Search(Domain),
    /// Count numbers between fixed cuts.
    Fixed {
        /// The type of the numbers.
        domain: Domain,
        /// Where to cut.
        cuts: FixedCuts,
    },
    /// Read integer codes of ordered levels: keep them apart, or merge neighbours.
    Ordinal,
    /// Read unordered levels: keep them apart, or group them.
    Nominal {
        /// The type of the levels if they are numbers; `None` for text.
        domain: Option<Domain>,
    },
    /// Count given groups of unordered levels, and pool all other levels.
    Groups {
        /// The type of the levels if they are numbers; `None` for text.
        domain: Option<Domain>,
        /// The levels of each bin.
        groups: Vec<Vec<Level>>,
    },
    /// Only describe the numbers in a [`Survey`](crate::Survey), as is needed of a target.
    Survey {
        /// The type of the numbers.
        domain: Domain,
        /// The distinct values are listed if there are at most this many.
        max_distinct: usize,
    },
}

/// Cuts that do not depend on the target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum FixedCuts {
    /// The cuts themselves, in increasing order.
    Given(Vec<Value>),
    /// This many bins of equal width over the finite values.
    EqualWidth(usize),
    /// Bins of equal width by the Freedman-Diaconis rule.
    FreedmanDiaconis {
        /// The most bins, whatever the rule says.
        max_bins: usize,
    },
    /// This many bins of equal weight, each cut as short as the gap between its neighbours allows.
    Quantiles(usize),
    /// This many bins of equal frequency, cut at the interpolated quantiles themselves.
    Knots(usize),
}

impl Plan {
    /// About how many bins the plan asks for, or zero if the data decide.
    pub fn fixed_bins(&self) -> usize {
        match self {
            Self::Fixed { cuts: FixedCuts::Given(cuts), .. } => cuts.len(),
            Self::Fixed {
                cuts:
                    FixedCuts::EqualWidth(bins) | FixedCuts::Quantiles(bins) | FixedCuts::Knots(bins),
                ..
            } => *bins,
            Self::Groups { groups, .. } => groups.len(),
            Self::Fixed { cuts: FixedCuts::FreedmanDiaconis { .. }, .. }
            | Self::Search(_)
            | Self::Ordinal
            | Self::Nominal { .. }
            | Self::Survey { .. } => 0,
        }
    }

    /// The fixed cuts, if the plan has any.
    pub(crate) fn fixed_cuts(&self) -> Option<&FixedCuts> {
        if let Self::Fixed { cuts, .. } = self { Some(cuts) } else { None }
    }
}
