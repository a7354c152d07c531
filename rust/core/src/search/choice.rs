//! Runs a search under the user's constraints, and says why if they leave no bins or just one.

use serde::{Deserialize, Serialize};

use super::Rules;
use crate::{Error, Remark, Result};

/// One of the constraints in [`crate::Options`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each variant is named for its option")]
pub enum Constraint {
    MergeMissing,
    Validation,
    BothClasses,
    Monotonic,
    MinRateGap,
    MinBinSize,
    MinEvents,
    MaxBinSize,
    MinBins,
    MaxBins,
}

impl Constraint {
    /// In the order in which to try leaving them out of a conflict. Without a limit on the bins
    /// a search is slow, so that goes last.
    pub(super) const ALL: [Self; 10] = [
        Self::MergeMissing,
        Self::Validation,
        Self::BothClasses,
        Self::Monotonic,
        Self::MinRateGap,
        Self::MinBinSize,
        Self::MinEvents,
        Self::MaxBinSize,
        Self::MinBins,
        Self::MaxBins,
    ];
}

/// Why a column got no bins.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Refusal {
    /// These constraints cannot all hold. Without any one of them, the others can.
    Conflict(Vec<Constraint>),
    /// The search would take too much memory.
    TooLarge,
}

/// Bins, and what is to be said about them.
pub(crate) type Choice<T> = std::result::Result<(T, Option<Remark>), Refusal>;

/// What `search` finds under `rules`, which has so many `bins`.
pub(crate) fn choose<T>(
    rules: &Rules,
    bins: impl Fn(&T) -> usize,
    search: impl Fn(&Rules) -> Result<Option<T>>,
) -> Result<Choice<T>> {
    let search = |rules: &Rules| match (search(rules)?, rules.roomy()) {
        (None, Some(roomy)) => search(&roomy),
        (found, _) => Ok(found),
    };
    let attempt = || {
        let Some(found) = search(rules)? else { return conflict(rules, search).map(Err) };
        let plain = Some(rules.plain()).filter(|plain| bins(&found) == 1 && plain != rules);
        let free = plain.map(|plain| search(&plain)).transpose()?.flatten();
        Ok(Ok((found, free.filter(|free| bins(free) > 1).map(|_| Remark::Constrained))))
    };
    match attempt() {
        Err(Error::TooLarge) => Ok(Err(Refusal::TooLarge)),
        outcome => outcome,
    }
}

/// Drops each constraint that the conflict outlasts, and returns those that are left.
fn conflict<T>(rules: &Rules, search: impl Fn(&Rules) -> Result<Option<T>>) -> Result<Refusal> {
    let (mut rules, mut needed) = (rules.clone(), Vec::new());
    for constraint in Constraint::ALL {
        let relaxed = rules.without(constraint);
        if relaxed != rules && search(&relaxed)?.is_some() {
            needed.push(constraint);
        } else {
            rules = relaxed;
        }
    }
    Ok(Refusal::Conflict(needed))
}
