//! What all columns of a batch share: the target, the weights, and which rows take part.

use super::Column;
use crate::{Error, Options, Result, Task};

/// The target of a batch.
#[derive(Clone, Debug)]
pub enum Target<'a> {
    /// No target: every row is of the one class.
    None,
    /// Class codes, as [`crate::encode`] gives them.
    Classes(&'a [u16]),
    /// Numbers, finite in every row that is kept.
    Continuous(Column<'a>),
}

/// The rows of one batch.
#[derive(Clone, Debug)]
pub struct Rows<'a> {
    /// The number of rows.
    pub len: usize,
    /// Their target.
    pub target: Target<'a>,
    /// Booleans without nulls: the rows that take part. All do by default.
    pub keep: Option<Column<'a>>,
    /// How often each row occurs: positive whole numbers in the rows kept.
    pub frequency: Option<Column<'a>>,
    /// Relative weights: positive and at most about one in the rows kept.
    pub weights: Option<Column<'a>>,
}

impl Rows<'_> {
    /// So many plain rows without a target.
    pub fn new(len: usize) -> Self {
        Self { len, target: Target::None, keep: None, frequency: None, weights: None }
    }

    pub(crate) fn check(&self, options: &Options) -> Result<()> {
        let fits = |column: &Column| column.len() == self.len && !column.is_text();
        let target_fits = match (&self.target, options.task) {
            (Target::None, Task::Classes { count, .. }) => count == 1,
            (Target::Classes(codes), Task::Classes { .. }) => codes.len() == self.len,
            (Target::Continuous(values), Task::Continuous { .. }) => fits(values),
            _ => false,
        };
        let others = [&self.keep, &self.frequency, &self.weights];
        if target_fits
            && others.into_iter().flatten().all(fits)
            && self.weights.is_some() == options.weighted
        {
            Ok(())
        } else {
            Err(Error::Mismatch("the batch's target or weights do not match the fold"))
        }
    }
}
