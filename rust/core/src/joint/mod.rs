//! Joint tables of columns that are coded in a byte a row: the best sets, and interactions.
//!
//! `table_counter` counts the target in the cells that several columns' bins form. `coarsen` merges
//! each column's bins while that improves the table's score. `subsets` looks for the sets of
//! columns with the best tables, and `interactions` for the pairs that `additive` effects explain
//! worst.

pub(crate) mod additive;
mod coarsen;
mod interactions;
mod starting_bins;
mod subsets;
mod table;
mod table_counter;

use serde::{Deserialize, Serialize};

use crate::count::Tally;
use crate::options::Settings;
use crate::search::{Scorer, tie_tolerance};
use crate::target::{CellSums, SumsLayout};
use crate::{Error, Options, Origin, Result, Rows, Target, Workers};
use coarsen::Coarsening;
use starting_bins::{MergedBins, StartingBins};
pub use subsets::{SubsetSearch, Subsets};
use table::SparseTable;
use table_counter::TableCounter;

/// The most columns in a table, whose cells are numbered in 128 bits.
pub const MAX_COLUMNS: usize = 16;
/// About what a table costs to score, in rows counted.
const TABLE_EFFORT: usize = 20_000;

/// A column of a joint table.
#[derive(Clone, Debug)]
pub struct Axis<'a> {
    /// The bin of each row.
    pub codes: &'a [u8],
    /// The number of bins, up to 256.
    pub bins: usize,
    /// How many of the bins, from the first on, hold values. The special and missing bins never
    /// merge.
    pub value_bins: usize,
    /// How the bins of values came about.
    pub origin: Origin,
}

/// The joint table of some columns, in the bins that score best.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JointTable {
    /// The columns, in order.
    pub columns: Vec<usize>,
    /// For each column, the edges among its bins of values that are left after merging.
    pub edges: Vec<Vec<usize>>,
    /// For each non-empty cell in turn, its bin of each column.
    pub places: Vec<u8>,
    /// For each non-empty cell in turn, its sums.
    pub sums: Vec<f64>,
    /// For an interaction, each cell's mean or shares of classes if the two effects added up.
    pub expected: Vec<f64>,
    /// The criterion, with outliers discounted and the search charged for.
    pub score: f64,
    /// The plain criterion.
    pub delta_aic: f64,
    /// The share of the target's entropy or variance that the table explains, or its interaction.
    pub explained: f64,
}

/// Coded columns, and the rows that they share. All of the rows take part.
pub struct JointColumns<'a> {
    axes: &'a [Axis<'a>],
    rows: &'a Rows<'a>,
    settings: Settings<'a>,
    workers: &'a Workers<'a>,
    layout: SumsLayout,
    /// The sums of each bin of each column.
    margins: Vec<Tally>,
    /// An empty list of set-aside rows: a joint table treats all bins alike.
    nothing_aside: Tally,
}

impl<'a> JointColumns<'a> {
    /// Checks the columns, and counts the target in the bins of each.
    pub fn new(
        axes: &'a [Axis],
        rows: &'a Rows,
        target: &Target,
        options: &'a Options,
        workers: &'a Workers,
    ) -> Result<Self> {
        rows.check(target, false)?;
        let fits = |axis: &Axis| {
            let origin_fits = match &axis.origin {
                Origin::Searched { candidates, best_edges, .. } => {
                    *candidates + 1 >= axis.value_bins
                        && best_edges.is_sorted()
                        && best_edges.last() == Some(&axis.value_bins)
                        && best_edges[0] == 0
                }
                Origin::Grouped { sizes } => sizes.len() == axis.value_bins && !sizes.contains(&0),
                Origin::Fixed | Origin::EqualFrequency => true,
            };
            let greatest = axis.codes.iter().fold(0, |most, &code| code.max(most));
            origin_fits
                && axis.codes.len() == rows.len
                && (axis.value_bins.max(usize::from(greatest) + 1)..=256).contains(&axis.bins)
        };
        if axes.is_empty()
            || rows.len == 0
            || rows.keep.is_some()
            || target.strata > 0
            || !axes.iter().all(fits)
        {
            return Err(Error::Mismatch("the codes do not match their bins or their rows"));
        }
        let (settings, layout) = (Settings::new(target, options), target.layout());
        let nothing_aside = Tally::zeros(layout.width(), 1);
        let mut joint =
            Self { axes, rows, settings, workers, layout, margins: Vec::new(), nothing_aside };
        joint.margins =
            workers.map((0..axes.len()).collect(), axes.len() * rows.len, |column| {
                TableCounter::new(&joint, &[])?.count(&[column])
            })?;
        Ok(joint)
    }

    /// The rows in each bin of a `column`.
    pub(crate) fn rows_by_bin(&self, column: usize) -> Vec<f64> {
        self.margins[column].iter().map(CellSums::rows).collect()
    }

    /// For each column, a row for each of its bins with the rows in each bin of the later columns.
    /// `starts` has the number of bins before each column, and then of all.
    pub(crate) fn pairs(&self, starts: &[usize]) -> Result<Vec<Vec<f64>>> {
        let columns = self.axes.len();
        self.workers.map((0..columns).collect(), self.effort(columns * columns / 2), |first| {
            let width = starts[columns] - starts[first + 1];
            let mut counts = vec![0.0; self.axes[first].bins * width];
            TableCounter::new(self, &[first])?.for_each_table(
                &Vec::from_iter(first + 1..columns),
                |table| {
                    let start = starts[table.columns[1]] - starts[first + 1];
                    for (place, cell) in table.places().zip(table.sums.iter()) {
                        counts[usize::from(place[0]) * width + start + usize::from(place[1])] =
                            cell.rows();
                    }
                    Ok(())
                },
            )?;
            Ok(counts)
        })
    }

    /// A scorer for the target of all rows, under these `settings`.
    fn scorer<'s>(&'s self, settings: Settings<'s>) -> Scorer<'s> {
        Scorer::new(&self.margins[0], &self.nothing_aside, settings)
    }

    /// The work of counting and scoring this many tables, in values scanned.
    fn effort(&self, tables: usize) -> usize {
        tables.saturating_mul(self.rows.len + TABLE_EFFORT)
    }
}

impl JointTable {
    /// The number of non-empty cells.
    pub fn cells(&self) -> usize {
        self.places.len() / self.columns.len()
    }

    fn new(fine: &SparseTable, coarse: Coarsening, delta_aic: f64, explained: f64) -> Self {
        let table = fine.merged(&coarse.merges).sorted();
        Self {
            columns: table.columns,
            edges: coarse.merges.into_iter().map(|merged| merged.edges).collect(),
            places: table.places,
            sums: table.sums.into_sums(),
            expected: Vec::new(),
            score: coarse.score,
            delta_aic,
            explained: explained.clamp(0.0, 1.0),
        }
    }
}

/// Sorts `items` by the score that `key` gives. Scores that tie go by their columns.
fn rank<T>(items: &mut [T], key: impl Fn(&T) -> (f64, &[usize])) {
    items.sort_unstable_by(|a, b| key(a).0.total_cmp(&key(b).0));
    let ties =
        |a: &T, b: &T| key(a).0 == key(b).0 || key(b).0 - key(a).0 <= tie_tolerance(key(a).0);
    for tied in items.chunk_by_mut(ties) {
        tied.sort_unstable_by(|a, b| key(a).1.cmp(key(b).1));
    }
}
