//! What all columns of a batch share: the target, the weights, and which rows take part.

use super::Column;
use crate::{Error, Result, Target, Task};

/// The rows of one batch.
#[derive(Clone, Debug)]
pub struct Rows<'a> {
    /// The number of rows.
    pub len: usize,
    /// In every row that is kept, a class code or a finite number. Without a target, rows are all
    /// of one class.
    pub target: Option<Column<'a>>,
    /// Booleans without nulls: the rows that take part. All do by default.
    pub keep: Option<Column<'a>>,
    /// How often each row occurs: positive whole numbers in the rows kept.
    pub frequency: Option<Column<'a>>,
    /// Relative weights: positive and at most about one in the rows kept.
    pub weights: Option<Column<'a>>,
    /// If rows come in clusters, the weight that moves with each row: its weight, plus the
    /// intraclass correlation times that of the rest of its cluster.
    pub correlated_weights: Option<Column<'a>>,
    /// The number of each row's stratum.
    pub strata: Option<Column<'a>>,
}

impl Rows<'_> {
    /// A batch of `len` plain rows without a target.
    pub fn new(len: usize) -> Self {
        Self {
            len,
            target: None,
            keep: None,
            frequency: None,
            weights: None,
            correlated_weights: None,
            strata: None,
        }
    }

    /// Checks that the batch has what `target` promises. With `any_weights`, it may have weights or
    /// not.
    pub(crate) fn check(&self, target: &Target, any_weights: bool) -> Result<()> {
        let fits = |column: &Column| column.len() == self.len && !column.is_text();
        let has_target = target.task != Task::ROWS_ONLY;
        let columns = [
            &self.target,
            &self.keep,
            &self.frequency,
            &self.weights,
            &self.correlated_weights,
            &self.strata,
        ];
        if columns.into_iter().flatten().all(fits)
            && self.target.is_some() == has_target
            && self.strata.is_some() == (target.strata > 0)
            && (any_weights
                || (self.weights.is_some() || self.correlated_weights.is_some()) == target.weighted)
        {
            Ok(())
        } else {
            Err(Error::Mismatch("the batch's target or weights do not match the fold"))
        }
    }
}
