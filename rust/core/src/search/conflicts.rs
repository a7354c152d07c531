//! Runs a search under the user's constraints, and says why if they leave no bins or just one.
//!
//! To find the constraints to blame, it relaxes each in turn and searches again. Those whose
//! relaxation does not help stay relaxed, so the ones that are left form a minimal set.

use serde::{Deserialize, Serialize};

use super::ActiveConstraints;
use crate::{Constraint, Error, Result};

/// Why a column got no bins.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Refusal {
    /// These constraints cannot all hold. Without any one of them, the others can.
    Conflict(Vec<Constraint>),
    /// The search would take too much memory.
    TooLarge,
}

/// The result of a search and, if it has just one bin, the constraints that together prevented a
/// split; or else why there is no result.
pub(crate) type Explained<T> = std::result::Result<(T, Vec<Constraint>), Refusal>;

/// Runs `search` under `constraints`. `count_bins` gives the number of bins in one of its results.
pub(crate) fn search_and_explain<T>(
    constraints: &ActiveConstraints,
    count_bins: impl Fn(&T) -> usize,
    search: impl Fn(&ActiveConstraints) -> Result<Option<T>>,
) -> Result<Explained<T>> {
    let attempt = || {
        let Some(best) = search(constraints)? else {
            let is_feasible = |relaxed: &ActiveConstraints| Ok(search(relaxed)?.is_some());
            return Ok(Err(Refusal::Conflict(blame(
                constraints,
                ActiveConstraints::without,
                is_feasible,
            )?)));
        };
        let splits = |relaxed: &ActiveConstraints| {
            Ok(search(relaxed)?.is_some_and(|best| count_bins(&best) > 1))
        };
        if count_bins(&best) == 1
            && let eased = constraints.all_eased()
            && eased != *constraints
            && splits(&eased)?
        {
            return Ok(Ok((best, blame(constraints, ActiveConstraints::eased, splits)?)));
        }
        Ok(Ok((best, Vec::new())))
    };
    match attempt() {
        Err(Error::TooLarge) => Ok(Err(Refusal::TooLarge)),
        outcome => outcome,
    }
}

/// The constraints that must stay as they are for the search to fail: with any one of them
/// changed by `relax`, it `succeeds`.
fn blame(
    constraints: &ActiveConstraints,
    relax: impl Fn(&ActiveConstraints, Constraint) -> ActiveConstraints,
    succeeds: impl Fn(&ActiveConstraints) -> Result<bool>,
) -> Result<Vec<Constraint>> {
    let (mut constraints, mut blamed) = (constraints.clone(), Vec::new());
    for &constraint in Constraint::ALL {
        let relaxed = relax(&constraints, constraint);
        if relaxed != constraints && succeeds(&relaxed)? {
            blamed.push(constraint);
        } else {
            constraints = relaxed;
        }
    }
    Ok(blamed)
}
