//! Everything that can stop the work of this crate.

use crate::Constraint;

/// Why a call did not finish.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The caller asked the workers to stop.
    #[error("interrupted")]
    Interrupted,
    /// The arguments do not fit together, as when a batch does not belong to the fold.
    #[error("{0}")]
    Mismatch(&'static str),
    /// A target has nothing to explain, or values that cannot be summed.
    #[error("the target {0}")]
    UnusableTarget(&'static str),
    /// These constraints cannot all hold. A fold reports this as the column's outcome instead.
    #[error("these constraints cannot all hold: {0:?}")]
    Conflict(Vec<Constraint>),
    /// A search would take too much memory. A fold reports this as the column's outcome instead.
    #[error("the search is too large")]
    TooLarge,
}

impl Error {
    pub(crate) const OTHER_PASS: Self = Self::Mismatch("the scan is from another pass");
}

/// A result whose error is this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;
