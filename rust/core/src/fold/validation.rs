//! The last pass of a column whose bins must also hold on other rows: counting those in its cells.

use serde::{Deserialize, Serialize};

use crate::count::{Cells, Span, Tally};
use crate::fold::{ColumnScan, ColumnSlice, ColumnState};
use crate::{BinLayout, Domain, Error, Options, Result, Workers};

/// The sums of the validation rows.
pub(crate) struct Holdout {
    /// In each of the column's cells.
    pub cells: Tally,
    pub missing: Vec<f64>,
    /// The number of all of them.
    pub rows: f64,
}

impl Holdout {
    /// Each of `cells`, followed by its sums on the validation rows if there are any.
    pub fn beside(holdout: Option<&Self>, cells: &Tally) -> Tally {
        holdout.map_or_else(|| cells.clone(), |holdout| cells.beside(&holdout.cells))
    }
}

/// A column that has been counted, and waits for the validation rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Validation {
    pub cells: BinLayout,
    column: Box<ColumnState>,
}

impl Validation {
    pub fn of(column: ColumnState, cells: BinLayout) -> ColumnState {
        ColumnState::Validation(Self { cells, column: Box::new(column) })
    }

    /// The slice holds the number of each row's cell. Special bins follow the cells, and then
    /// come missing values and unseen ones.
    pub fn scan(&self, slice: &ColumnSlice) -> Result<ColumnScan> {
        slice.expect(Some(Domain::Integer))?;
        let codes = 0..(self.cells.len() + slice.options.special.len() + 2) as i128;
        let spans: Vec<Span> = codes.map(Span::point).collect();
        let options = &Options { weighted: slice.rows.weights.is_some(), ..slice.options.clone() };
        Ok(ColumnScan::Tally(
            Cells::count(&spans, false, &ColumnSlice { options, ..slice.clone() })?.tally,
        ))
    }

    pub fn advance(
        self,
        partial: ColumnScan,
        options: &Options,
        workers: &Workers,
    ) -> Result<ColumnState> {
        let ColumnScan::Tally(mut cells) = partial else { return Err(Error::OTHER_PASS) };
        let (rows, rest) = (cells.total()[0], cells.split_off(self.cells.len()));
        let holdout = Holdout { cells, missing: rest.cell(options.special.len()).to_vec(), rows };
        match *self.column {
            ColumnState::Numbers(numbers) => numbers.validated(&holdout, options, workers),
            ColumnState::Levels(levels) => levels.validated(&holdout, options, workers),
            _ => Err(Error::OTHER_PASS),
        }
    }
}
