//! Runs a search under the user's constraints, and says why if they leave no bins or just one.

use serde::{Deserialize, Serialize};

use super::ActiveConstraints;
use crate::{Error, Result};

/// One of the constraints in [`crate::Options`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each variant is named for its option")]
pub enum Constraint {
    MergeMissing,
    Validation,
    BothClasses,
    Monotonic,
    MinRateGap,
    MaxPvalue,
    MinBinSize,
    MinEvents,
    MaxBinSize,
    MinBins,
    MaxBins,
}

impl Constraint {
    /// In the order in which to try leaving them out of a conflict. Without a limit on the bins
    /// a search is slow, so that goes last.
    pub(crate) const ALL: [Self; 11] = [
        Self::MergeMissing,
        Self::Validation,
        Self::BothClasses,
        Self::Monotonic,
        Self::MinRateGap,
        Self::MaxPvalue,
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

/// Bins, and if there is just one, the constraints that together prevented a split.
pub(crate) type Choice<T> = std::result::Result<(T, Vec<Constraint>), Refusal>;

/// What `search` finds under `constraints`, which has so many `bins`.
pub(crate) fn choose<T>(
    constraints: &ActiveConstraints,
    bins: impl Fn(&T) -> usize,
    search: impl Fn(&ActiveConstraints) -> Result<Option<T>>,
) -> Result<Choice<T>> {
    let attempt = || {
        let Some(found) = search(constraints)? else {
            let conflict = blame(constraints, ActiveConstraints::without, |constraints| {
                Ok(search(constraints)?.is_some())
            })?;
            return Ok(Err(Refusal::Conflict(conflict)));
        };
        let splits = |constraints: &ActiveConstraints| {
            Ok(search(constraints)?.is_some_and(|found| bins(&found) > 1))
        };
        let plain = Constraint::ALL
            .into_iter()
            .fold(constraints.clone(), |constraints, each| constraints.eased(each));
        let is_held_back = bins(&found) == 1 && plain != *constraints && splits(&plain)?;
        Ok(Ok((
            found,
            if is_held_back {
                blame(constraints, ActiveConstraints::eased, splits)?
            } else {
                Vec::new()
            },
        )))
    };
    match attempt() {
        Err(Error::TooLarge) => Ok(Err(Refusal::TooLarge)),
        outcome => outcome,
    }
}

/// Relaxes each constraint that the trouble outlasts, and returns those that are left.
fn blame(
    constraints: &ActiveConstraints,
    relax: impl Fn(&ActiveConstraints, Constraint) -> ActiveConstraints,
    is_over: impl Fn(&ActiveConstraints) -> Result<bool>,
) -> Result<Vec<Constraint>> {
    let (mut constraints, mut needed) = (constraints.clone(), Vec::new());
    for constraint in Constraint::ALL {
        let relaxed = relax(&constraints, constraint);
        if relaxed != constraints && is_over(&relaxed)? {
            needed.push(constraint);
        } else {
            constraints = relaxed;
        }
    }
    Ok(needed)
}
