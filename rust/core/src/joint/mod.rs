//! Joint tables of columns that are coded in a byte a row: the best sets, and interactions.

pub(crate) mod additive;
mod coarsen;
mod interactions;
mod starting_bins;
mod subsets;
mod table;
mod table_counter;

use serde::{Deserialize, Serialize};

use crate::count::{SumsLayout, Tally};
use crate::search::{Scorer, slack};
use crate::{Error, Options, Origin, Result, Rows, Workers};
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
    /// How many of them, from the first on, hold values. The special and missing bins never merge.
    pub values: usize,
    /// How the bins of values came about.
    pub origin: Origin,
}

/// The joint table of some columns, in the bins that score best.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JointTable {
    /// The columns, in order.
    pub columns: Vec<usize>,
    /// For each, the edges among its bins of values that are left.
    pub edges: Vec<Vec<usize>>,
    /// For each non-empty cell in turn, its bin of each column.
    pub places: Vec<u8>,
    /// For each such cell in turn, its sums.
    pub sums: Vec<f64>,
    /// For an interaction, each cell's mean or shares of classes if the two effects added up.
    pub expected: Vec<f64>,
    /// The criterion with the guard and the cost of the search.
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
    options: &'a Options,
    workers: &'a Workers<'a>,
    layout: SumsLayout,
    /// The sums of each bin of each column.
    margins: Vec<Tally>,
    nothing: Tally,
    /// The options for `delta_aic`.
    textbook: Options,
}

impl<'a> JointColumns<'a> {
    /// Checks the columns, and counts each.
    pub fn new(
        axes: &'a [Axis],
        rows: &'a Rows,
        options: &'a Options,
        workers: &'a Workers,
    ) -> Result<Self> {
        rows.check(options, false)?;
        let fits = |axis: &Axis| {
            let is_whole = match &axis.origin {
                Origin::Cut { candidates, own, .. } => {
                    *candidates + 1 >= axis.values
                        && own.is_sorted()
                        && own.last() == Some(&axis.values)
                        && own[0] == 0
                }
                Origin::Grouped(sizes) => sizes.len() == axis.values && !sizes.contains(&0),
                _ => true,
            };
            let greatest = axis.codes.iter().fold(0, |most, &code| code.max(most));
            is_whole
                && axis.codes.len() == rows.len
                && (axis.values.max(usize::from(greatest) + 1)..=256).contains(&axis.bins)
        };
        if axes.is_empty()
            || rows.len == 0
            || rows.keep.is_some()
            || options.strata > 0
            || !axes.iter().all(fits)
        {
            return Err(Error::Mismatch("the codes do not match their bins or their rows"));
        }
        let layout = SumsLayout::of(options);
        let nothing = Tally::zeros(layout.width(), 1);
        let (margins, textbook) = (Vec::new(), options.textbook());
        let mut joint = Self { axes, rows, options, workers, layout, margins, nothing, textbook };
        joint.margins =
            workers.map((0..axes.len()).collect(), axes.len() * rows.len, |column| {
                TableCounter::new(&joint, &[])?.count(&[column])
            })?;
        Ok(joint)
    }

    /// For each column, a row for each of its bins with the rows in each bin of the later columns.
    /// `starts` has the number of bins before each column, and then of all.
    pub(crate) fn pairs(&self, starts: &[usize]) -> Result<Vec<Vec<f64>>> {
        let columns = self.axes.len();
        self.workers.map((0..columns).collect(), self.effort(columns * columns / 2), |first| {
            let width = starts[columns] - starts[first + 1];
            let mut counts = vec![0.0; self.axes[first].bins * width];
            TableCounter::new(self, &[first])?.each(
                &Vec::from_iter(first + 1..columns),
                |table| {
                    let start = starts[table.columns[1]] - starts[first + 1];
                    for (place, cell) in table.places().zip(table.sums.iter()) {
                        counts[usize::from(place[0]) * width + start + usize::from(place[1])] =
                            cell[0];
                    }
                    Ok(())
                },
            )?;
            Ok(counts)
        })
    }

    fn scorer(&self) -> Scorer<'_> {
        Scorer::new(&self.margins[0], &self.nothing, self.options)
    }

    fn textbook_scorer(&self) -> Scorer<'_> {
        Scorer::new(&self.margins[0], &self.nothing, &self.textbook)
    }

    /// The work of so many tables, in values scanned.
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
        let table = fine.merged(&coarse.edges).sorted();
        Self {
            columns: table.columns,
            edges: coarse.edges.into_iter().map(|own| own.edges).collect(),
            places: table.places,
            sums: table.sums.into_sums(),
            expected: Vec::new(),
            score: coarse.score,
            delta_aic,
            explained: explained.clamp(0.0, 1.0),
        }
    }
}

/// Sorts by score. Scores that tie go by their columns.
fn rank<T>(items: &mut [T], key: impl Fn(&T) -> (f64, &[usize])) {
    items.sort_unstable_by(|a, b| key(a).0.total_cmp(&key(b).0));
    let ties = |a: &T, b: &T| key(a).0 == key(b).0 || key(b).0 - key(a).0 <= slack(key(a).0);
    for tied in items.chunk_by_mut(ties) {
        tied.sort_unstable_by(|a, b| key(a).1.cmp(key(b).1));
    }
}
