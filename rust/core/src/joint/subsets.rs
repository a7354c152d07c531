//! The search for the sets of columns whose joint tables score best.
//!
//! All sets of a size are tried while that is cheap; beyond that, a beam search extends the best
//! sets of the size before, and swaps their columns. Each set first gets a quick score at its best
//! start, and only the most promising go on to the full search for their bins.

use std::collections::HashSet;

use super::coarsen::{Coarsening, TableScorer};
use super::{
    JointColumns, JointTable, MAX_COLUMNS, SparseTable, StartingBins, TABLE_EFFORT, TableCounter,
    rank,
};
use crate::search::{Scorer, ln_choose};
use crate::target::CellSums;
use crate::{Error, Origin, Result};

/// All sets of a size are tried while that takes at most this much effort, about a second.
const CHEAP: f64 = 8e9;
/// The effort allowed for all pairs. It is greater, as nothing smaller leads to two columns that
/// matter only together.
const CHEAP_PAIRS: f64 = 2e11;
/// What a non-empty cell costs to score, in rows counted.
const CELL_EFFORT: f64 = 100.0;
/// The beam search extends this many of the best sets of the size before.
const BEAM: usize = 50;
/// A table of over this many cells is extended only if it has [`SPARSE_ROWS`] rows to a cell.
const MANY_CELLS: usize = 4096;
const SPARSE_ROWS: f64 = 4.0;
/// In this many of the best sets, each column is swapped for every other.
const SWAPPED: usize = 5;
/// The most rounds of swaps.
const SWAP_ROUNDS: usize = 8;
/// At least this many sets of each size go on from their quick score to the search for their bins.
const COARSENED: usize = 100;
/// Most of those sets may turn out to have an idle column, so this many times more are held ready.
const RESERVE: usize = 30;

/// How far to search for the best sets of columns.
#[derive(Clone, Copy, Debug)]
pub struct SubsetSearch {
    /// The most columns in a set.
    pub max_size: usize,
    /// How many sets of each size to report.
    pub top: usize,
    /// Whether to try all sets; by default, while that is cheap.
    pub exhaustive: Option<bool>,
}

/// The best sets.
#[derive(Clone, Debug)]
pub struct Subsets {
    /// The tables of the sets, best first.
    pub sets: Vec<JointTable>,
    /// Up to this size, all sets were tried.
    pub exhaustive_to: usize,
    /// Whether a beam search took over for larger sets.
    pub beamed: bool,
}

/// Some columns in order, and those to add to them one at a time.
type Family = (Vec<usize>, Vec<usize>);
/// A quick score, and the set of columns that has it.
type Candidate = (f64, Vec<usize>);

/// The next set of the same size after `set`, in lexicographic order, among `columns` columns.
fn successor(set: &[usize], columns: usize) -> Option<Vec<usize>> {
    let moves = (0..set.len()).rfind(|&place| set[place] + set.len() - place < columns)?;
    Some(set[..moves].iter().copied().chain(set[moves] + 1..).take(set.len()).collect())
}

impl JointColumns<'_> {
    /// The table of all the columns.
    pub fn whole(&self) -> Result<JointTable> {
        if self.axes.len() > MAX_COLUMNS {
            return Err(Error::TooLarge);
        }
        let (scorer, starting_bins) = (self.scorer(self.settings), self.starting_bins(true)?);
        let table_scorer = TableScorer::of_sets(self, &scorer, &starting_bins);
        let fine = TableCounter::table(self, &Vec::from_iter(0..self.axes.len()))?;
        Ok(table_scorer.describe(&fine, table_scorer.coarsen(&fine)?))
    }

    /// The best sets of each size.
    pub fn best_subsets(&self, search: SubsetSearch) -> Result<Subsets> {
        let (scorer, starting_bins, columns) =
            (self.scorer(self.settings), self.starting_bins(true)?, self.axes.len());
        let (table_scorer, wanted) =
            (TableScorer::of_sets(self, &scorer, &starting_bins), search.top.max(COARSENED));
        let mut subsets = Subsets { sets: Vec::new(), exhaustive_to: 0, beamed: false };
        let (mut best, rows): (Vec<JointTable>, _) = (Vec::new(), scorer.total.rows());
        let ln_bins =
            self.axes.iter().map(|axis| (axis.bins as f64).ln()).sum::<f64>() / columns as f64;
        for size in 1..=search.max_size.min(columns).min(MAX_COLUMNS) {
            let sets = ln_choose(columns, size).exp();
            let cells = (ln_bins * size as f64).exp().min(rows);
            let work = sets * (rows + TABLE_EFFORT as f64 + CELL_EFFORT * cells);
            let is_cheap = size <= 3 && sets <= (2 * BEAM * columns) as f64
                || work <= if size == 2 { CHEAP_PAIRS } else { CHEAP };
            subsets.beamed |= size > 1 && !search.exhaustive.unwrap_or(is_cheap);
            if subsets.beamed {
                best = table_scorer.beam(&best, wanted)?;
            } else {
                let others = std::iter::successors(Some(Vec::from_iter(0..size - 1)), |set| {
                    successor(set, columns - 1)
                });
                let later = |set: Vec<usize>| {
                    let later = Vec::from_iter(set.last().map_or(0, |last| last + 1)..columns);
                    (set, later)
                };
                best = table_scorer
                    .coarsen_best(table_scorer.shortlist(others.map(later), wanted)?, wanted)?;
                subsets.exhaustive_to = size;
            }
            subsets.sets.extend(best.iter().take(search.top).cloned());
        }
        rank(&mut subsets.sets, |set| (set.score, &set.columns));
        Ok(subsets)
    }
}

impl<'a> TableScorer<'a> {
    fn of_sets(
        joint: &'a JointColumns,
        scorer: &'a Scorer,
        starting_bins: &'a [StartingBins],
    ) -> Self {
        Self { joint, scorer, starting_bins, cost: &*scorer.cost, allowance: None }
    }

    /// The best sets of one more column than those `before`.
    fn beam(&self, before: &[JointTable], wanted: usize) -> Result<Vec<JointTable>> {
        let mut seen = HashSet::new();
        let mut widen = |set: Vec<usize>| -> Family {
            let is_new = |&column: &usize| {
                let Err(place) = set.binary_search(&column) else { return false };
                seen.insert([&set[..place], &[column], &set[place..]].concat())
            };
            let extra = (0..self.joint.axes.len()).filter(is_new).collect();
            (set, extra)
        };
        let has_room = |set: &&JointTable| {
            set.cells() <= MANY_CELLS
                || set.cells() as f64 * SPARSE_ROWS <= self.scorer.total.rows()
        };
        let families =
            before.iter().filter(has_room).take(BEAM).map(|set| widen(set.columns.clone()));
        let mut best = self.coarsen_best(self.shortlist(families, wanted)?, wanted)?;
        for _ in 0..SWAP_ROUNDS {
            let less_one = |JointTable { columns, .. }: &JointTable| -> Vec<Vec<usize>> {
                (0..columns.len())
                    .map(|out| [&columns[..out], &columns[out + 1..]].concat())
                    .collect()
            };
            let swaps = best.iter().take(SWAPPED).flat_map(less_one).map(&mut widen);
            let candidates = self.shortlist(swaps, wanted)?;
            if candidates.is_empty() {
                break;
            }
            best.extend(self.coarsen_best(candidates, wanted / 4)?);
            rank(&mut best, |set| (set.score, &set.columns));
        }
        Ok(best)
    }

    /// The sets of `families` with the best quick scores, best first.
    fn shortlist(
        &self,
        families: impl Iterator<Item = Family>,
        wanted: usize,
    ) -> Result<Vec<Candidate>> {
        let (joint, mut best) = (self.joint, Vec::new());
        let score_quickly = |(set, extra): Family| {
            let mut candidates = Vec::new();
            let table_counter = match TableCounter::new(joint, &set) {
                Err(Error::TooLarge) => return Ok(candidates),
                table_counter => table_counter?,
            };
            table_counter.for_each_table(&extra, |table| {
                candidates.push((self.best_start(&table).0, table.columns));
                Ok(())
            })?;
            Ok(candidates)
        };
        let mut families = families.filter(|(_, extra)| !extra.is_empty()).peekable();
        while families.peek().is_some() {
            let batch: Vec<Family> =
                families.by_ref().take(1 + (1 << 20) / joint.axes.len()).collect();
            let effort = joint.effort(batch.iter().map(|(_, extra)| extra.len()).sum());
            best.extend(joint.workers.map(batch, effort, score_quickly)?.into_iter().flatten());
            rank(&mut best, |(score, set)| (*score, set));
            best.truncate(wanted.saturating_mul(RESERVE));
        }
        Ok(best)
    }

    /// Searches for the bins of `candidates` in turn, until about `wanted` have turned out to have
    /// no idle column. Returns those, best first.
    fn coarsen_best(&self, candidates: Vec<Candidate>, wanted: usize) -> Result<Vec<JointTable>> {
        let (joint, mut best) = (self.joint, Vec::new());
        let coarsen_best = |(_, set): &Candidate| {
            let fine = TableCounter::table(joint, set)?;
            // Two copies of a column could otherwise be merged so as to complete each other.
            if fine.has_idle_column(&self.start(&fine, StartingBins::ALL)) {
                return Ok(None);
            }
            let coarse = self.coarsen(&fine)?;
            Ok((!fine.has_idle_column(&coarse.merges)).then(|| self.describe(&fine, coarse)))
        };
        for batch in candidates.chunks(wanted) {
            let tables = joint.workers.map(
                batch.iter().collect(),
                joint.effort(batch.len()),
                coarsen_best,
            )?;
            best.extend(tables.into_iter().flatten());
            if best.len() >= wanted {
                break;
            }
        }
        rank(&mut best, |set: &JointTable| (set.score, &set.columns));
        Ok(best)
    }

    /// The finished table of `fine` in its `coarse` bins, charged for the choice of its columns.
    fn describe(&self, fine: &SparseTable, mut coarse: Coarsening) -> JointTable {
        let scorer = self.joint.scorer(self.joint.settings.for_plain_sums());
        let plain = TableScorer::of_sets(self.joint, &scorer, self.starting_bins);
        let (delta_aic, gain) = plain.criterion(&fine.merged(&coarse.merges), false);
        coarse.score += self.scorer.charge(ln_choose(self.joint.axes.len(), fine.columns.len()));
        // The floor on the charge for cuts only steers the search.
        for (&column, merged) in fine.columns.iter().zip(&coarse.merges) {
            if let Origin::Searched { candidates, .. } = self.joint.axes[column].origin {
                let (cells, bins) = (candidates + 1, merged.edges.len() - 1);
                coarse.score +=
                    scorer.cut_charge(cells, bins) - scorer.floored_cut_charge(cells, bins);
            }
        }
        JointTable::new(fine, coarse, delta_aic, scorer.cost.explained(gain))
    }
}
