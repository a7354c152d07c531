//! The last pass of a column whose bins must also hold on validation rows. It counts those rows in
//! the cells of the fitted rows, and then the search runs on both sets of sums.

use serde::{Deserialize, Serialize};

use super::{ColumnScan, ColumnSlice, ColumnState};
use crate::count::{Cells, Span, Tally};
use crate::options::Settings;
use crate::target::CellSums;
use crate::{BinLayout, Domain, Error, Result, Target, Workers};

/// The sums of the validation rows.
pub(crate) struct Holdout {
    /// The sums in each of the column's cells.
    pub cells: Tally,
    /// The sums of the rows whose value is missing.
    pub missing: Vec<f64>,
    /// The number of validation rows.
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
    /// The state of a `column` that waits for validation rows to be counted in its `cells`.
    pub fn of(column: ColumnState, cells: BinLayout) -> ColumnState {
        ColumnState::Validation(Self { cells, column: Box::new(column) })
    }

    /// Counts the validation rows of `slice`, which holds the number of each row's cell. Special
    /// bins follow the cells, and then come missing values and unseen ones.
    pub fn scan(&self, slice: &ColumnSlice) -> Result<ColumnScan> {
        slice.expect(Some(Domain::Integer))?;
        let codes = 0..(self.cells.len() + slice.options.special.len() + 2) as i128;
        let spans: Vec<Span> = codes.map(Span::point).collect();
        let target = Target { weighted: slice.rows.weights.is_some(), ..slice.target };
        Ok(ColumnScan::Tally(
            Cells::count(&spans, false, &ColumnSlice { target, ..slice.clone() })?.tally,
        ))
    }

    pub fn advance(
        self,
        column_scan: ColumnScan,
        settings: Settings,
        workers: &Workers,
    ) -> Result<ColumnState> {
        let ColumnScan::Tally(mut cells) = column_scan else { return Err(Error::OTHER_PASS) };
        let (rows, rest) = (cells.total().rows(), cells.split_off(self.cells.len()));
        let holdout =
            Holdout { cells, missing: rest.cell(settings.options.special.len()).to_vec(), rows };
        match *self.column {
            ColumnState::Numbers(numbers) => numbers.validated(&holdout, settings, workers),
            ColumnState::Levels(levels) => levels.validated(&holdout, settings, workers),
            ColumnState::Validation(_) | ColumnState::Done(_) => Err(Error::OTHER_PASS),
        }
    }
}
