//! What all columns of a batch share: the target, the weights, and which rows take part.

use super::Column;
use crate::{Error, Options, Result, Task};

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
    /// If rows come in units, the weight that moves with each row: its own, and a part of the rest
    /// of its unit's.
    pub reach: Option<Column<'a>>,
    /// The number of each row's stratum.
    pub strata: Option<Column<'a>>,
}

impl Rows<'_> {
    /// So many plain rows without a target.
    pub fn new(len: usize) -> Self {
        Self {
            len,
            target: None,
            keep: None,
            frequency: None,
            weights: None,
            reach: None,
            strata: None,
        }
    }

    pub(crate) fn check(&self, options: &Options, any_weights: bool) -> Result<()> {
        let fits = |column: &Column| column.len() == self.len && !column.is_text();
        let has_target = !matches!(options.task, Task::Classes { count: 1, .. });
        let columns =
            [&self.target, &self.keep, &self.frequency, &self.weights, &self.reach, &self.strata];
        if columns.into_iter().flatten().all(fits)
            && self.target.is_some() == has_target
            && self.strata.is_some() == (options.strata > 0)
            && (any_weights || (self.weights.is_some() || self.reach.is_some()) == options.weighted)
        {
            Ok(())
        } else {
            Err(Error::Mismatch("the batch's target or weights do not match the fold"))
        }
    }
}
