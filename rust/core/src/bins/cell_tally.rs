//! A tally that knows its target, so that callers can regroup it without knowing its layout.

use serde::{Deserialize, Serialize};

use crate::count::{Tally, add};
use crate::input::{BLOCK, read_or_ones};
use crate::target::CellSums;
use crate::{
    BinMapping, BinnedColumn, Domain, Error, Result, Rows, Target, Task, Workers, tabulate,
};

const NO_SUCH_CELL: Error = Error::Mismatch("the tally has no such cell or stratum");

/// The sums of a target in each of some cells, such as a column's bins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CellTally {
    pub(super) target: Target,
    pub(super) cells: Tally,
}

impl CellTally {
    /// Splits `sums`, which were taken for `target`, into cells.
    pub fn new(target: Target, sums: Vec<f64>) -> Result<Self> {
        Ok(Self { target, cells: Tally::read(target.layout(), sums)? })
    }

    /// Tallies all `rows` in one cell, which has the sums of each of their strata.
    pub fn of_strata(rows: &Rows, target: &Target, workers: &Workers) -> Result<Self> {
        let column = rows.strata.clone().ok_or(NO_SUCH_CELL)?;
        let mapping = &BinMapping::Cuts { domain: Domain::Integer, cuts: vec![], special: vec![] };
        let tallies =
            tabulate(&[BinnedColumn { column, mapping, bins: 1 }], rows, target, workers)?;
        tallies[0].regrouped(&[Some(0), None, None], 1)
    }

    /// The target that the sums were taken for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// The sums of all cells end to end, as [`crate::Bins::of_sums`] takes them.
    pub fn sums(&self) -> &[f64] {
        self.cells.sums()
    }

    /// The rows in each cell.
    pub fn rows(&self) -> Vec<f64> {
        self.cells.iter().map(CellSums::rows).collect()
    }

    /// Each cell's mean of a continuous target, or its share of the first class; NaN if empty.
    pub fn means(&self) -> Vec<f64> {
        let (layout, task) = (self.target.layout(), self.target.task);
        self.cells
            .iter()
            .flat_map(|cell| layout.means(cell).take(1))
            .map(|mean| task.unscaled(mean))
            .collect()
    }

    /// The tally of these rows and those of `other`, in the same cells.
    pub fn merged(&self, other: &Self) -> Result<Self> {
        if self.target != other.target || self.cells.len() != other.cells.len() {
            return Err(Error::Mismatch("the tallies are of different cells or targets"));
        }
        let mut both = self.clone();
        both.cells.merge(&other.cells);
        Ok(both)
    }

    /// Adds each cell to the one with its number among `count` new cells, or drops it for `None`.
    pub fn regrouped(&self, numbers: &[Option<usize>], count: usize) -> Result<Self> {
        if numbers.len() != self.cells.len() || numbers.iter().flatten().any(|&new| new >= count) {
            return Err(NO_SUCH_CELL);
        }
        let mut cells = Tally::zeros(self.cells.width(), count);
        for (cell, number) in self.cells.iter().zip(numbers) {
            if let &Some(number) = number {
                add(cells.cell_mut(number), cell);
            }
        }
        Ok(Self { cells, ..*self })
    }

    /// Merges the cells between successive `edges`. Those after the last edge stay as they are.
    pub fn between(&self, edges: &[usize]) -> Result<Self> {
        Ok(Self { cells: self.cells.between(&self.cells.edges_to_end(edges)?), ..*self })
    }

    /// The sums in one `stratum`, or for `None` in all together, as a tally without strata.
    pub fn in_stratum(&self, stratum: Option<usize>) -> Result<Self> {
        if stratum.is_some_and(|stratum| stratum >= self.target.strata) {
            return Err(NO_SUCH_CELL);
        }
        let layout = self.target.layout();
        let sums = self.cells.iter().flat_map(|cell| layout.in_stratum(cell, stratum));
        Self::new(Target { strata: 0, ..self.target }, sums.copied().collect())
    }

    /// A cell for each pair of stratum and cell that has rows, stratum by stratum, and those pairs.
    pub fn occupied_by_stratum(&self) -> (Self, Vec<[usize; 2]>) {
        let (layout, target) = (self.target.layout(), Target { strata: 0, ..self.target });
        let (mut cells, mut pairs) = (Tally::zeros(target.layout().width(), 0), Vec::new());
        for stratum in 0..self.target.strata {
            for (number, cell) in self.cells.iter().enumerate() {
                let sums = Vec::from_iter(layout.in_stratum(cell, Some(stratum)).copied());
                if sums.rows() > 0.0 {
                    cells.push(&sums);
                    pairs.push([stratum, number]);
                }
            }
        }
        (Self { target, cells }, pairs)
    }

    /// The contingency table of groups of strata against these cells, as a tally with a cell for
    /// each group, whose classes are the cells here. `groups` has the group of each stratum.
    pub fn rows_by_strata(&self, groups: &[usize]) -> Result<Self> {
        let count = groups
            .iter()
            .max()
            .filter(|_| groups.len() == self.target.strata)
            .ok_or(NO_SUCH_CELL)?
            + 1;
        let target = Target::new(Task::classes(self.cells.len(), 0));
        let (layout, mut cells) =
            (self.target.layout(), Tally::zeros(target.layout().width(), count));
        for (class, cell) in self.cells.iter().enumerate() {
            for (sums, &group) in layout.by_stratum(cell).zip(groups) {
                cells.cell_mut(group).add_rows_of_class(class, sums.rows());
            }
        }
        Ok(Self { target, cells })
    }

    /// For a tally [of strata](Self::of_strata), each row's target as the score reads it, less the
    /// mean of its stratum. Of two classes, the target is the number of the class.
    pub fn residuals(&self, rows: &Rows) -> Result<Vec<f64>> {
        rows.check(&self.target, false)?;
        let (layout, task) = (self.target.layout(), self.target.for_robust_sums().task);
        if !task.has_single_mean() || self.cells.len() != 1 {
            return Err(Error::Mismatch(
                "residuals need one cell, and a single mean in each stratum",
            ));
        }
        let scored = &self.cells.cell(0)[layout.scored()];
        let means =
            Vec::from_iter(layout.by_stratum(scored).flat_map(|sums| layout.means(sums).last()));
        let ((center, scale), mut residuals) =
            (task.center_and_scale(), Vec::with_capacity(rows.len));
        let [low, high] = self.target.clip.unwrap_or([f64::MIN, f64::MAX]);
        for start in (0..rows.len).step_by(BLOCK) {
            let range = start..rows.len.min(start + BLOCK);
            let [values, strata] =
                [&rows.target, &rows.strata].map(|column| read_or_ones(column, range.clone()));
            // A row that is dropped may have any stratum.
            residuals.extend(values.iter().zip(strata).take(range.len()).map(
                |(value, stratum)| {
                    (value.clamp(low, high) - center) / scale
                        - means.get(stratum as usize).unwrap_or(&0.0)
                },
            ));
        }
        Ok(residuals)
    }
}
