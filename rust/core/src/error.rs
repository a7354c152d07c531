//! Everything that can stop a fold.

/// Why a pass did not finish.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The caller asked the workers to stop.
    #[error("interrupted")]
    Interrupted,
    /// A batch or a scan does not belong to this fold or to this pass.
    #[error("{0}")]
    Mismatch(&'static str),
    /// A search would take too much memory. A fold reports this as that column's outcome.
    #[error("the search is too large")]
    TooLarge,
}

impl Error {
    pub(crate) const OTHER_PASS: Self = Self::Mismatch("the scan is from another pass");
}

/// The result of a pass.
pub type Result<T> = std::result::Result<T, Error>;
