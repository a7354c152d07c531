//! The one dynamic program: the exact best way to cut ordered cells into bins.
//!
//! Working back from the last cell, it fills a table with the greatest gain of the cells from each
//! start on, in each number of bins. It first ignores how neighbouring bins relate, and most often
//! that optimum obeys the constraints already. Otherwise it runs again with the slower, linked
//! table of `pareto.rs`.

use std::ops::RangeInclusive;

use super::backtrack::Backtrack;
use super::pareto::ParetoTable;
use super::row_builder::RowBuilder;
use super::table::{Table, UnlinkedTable};
use super::{ActiveConstraints, Phase};
use crate::count::{Tally, add};
use crate::target::{BinSums, CellSums};
use crate::{Error, Result, Workers};

/// Scores this close, relative to their size, tie.
const TIE: f64 = 1e-9;
/// From this many bins on, it pays to try first without counting them.
const MANY_BINS: usize = 24;

/// How much worse than `score` another may be, and still tie with it.
pub(crate) fn tie_tolerance(score: f64) -> f64 {
    TIE * score.abs().max(1.0)
}

/// A score to minimise: `penalty(bins) - evidence(total gain)`.
pub(crate) trait Objective {
    /// Writes the gain of the bins that start at cell `start` and hold 1, 2, ... cells.
    fn gains(&self, start: usize, sums: BinSums, out: &mut [f64]);
    /// The penalty for this number of bins.
    fn penalty(&self, bins: usize) -> f64;
    /// The evidence of a total gain. It must not decrease as the gain grows.
    fn evidence(&self, gain: f64) -> f64;
    /// The gain that the evidence adds for the missing rows as a separate bin, if it adds any.
    fn missing_gain(&self) -> f64 {
        0.0
    }
    /// Whether the penalty is zero for any number of bins.
    fn is_free(&self) -> bool {
        false
    }
}

/// Wraps an objective without a penalty, whose bins are not counted. A tiny charge on each bin
/// breaks ties in favour of fewer.
struct PreferFewer<'a>(&'a dyn Objective);

impl Objective for PreferFewer<'_> {
    fn gains(&self, start: usize, sums: BinSums, out: &mut [f64]) {
        self.0.gains(start, sums, out);
        out.iter_mut().for_each(|gain| *gain -= 20.0 * TIE);
    }

    fn penalty(&self, _: usize) -> f64 {
        0.0
    }

    fn evidence(&self, gain: f64) -> f64 {
        self.0.evidence(gain)
    }
}

/// A partition and its score.
#[derive(Clone, Debug)]
pub(crate) struct Partition {
    /// The edges of the bins, from 0 to the number of cells.
    pub edges: Vec<usize>,
    /// The bin that the missing rows are to join, if the nearest will not do.
    pub missing_in: Option<usize>,
    pub score: f64,
}

/// The search for the partition with the least score. Ties go to fewer bins, then to lower cuts.
pub(crate) struct Search<'a> {
    pub(super) cells: &'a Tally,
    pub(super) objective: &'a dyn Objective,
    pub(super) constraints: &'a ActiveConstraints,
    pub(super) workers: &'a Workers<'a>,
    /// The sums of the missing rows, if the search is to put them in a bin. See [`RowBuilder`].
    pub(super) missing_to_place: Option<&'a [f64]>,
    /// The numbers of bins to try.
    bin_counts: RangeInclusive<usize>,
    /// The best partition if each bin only had to be allowed by itself.
    pub unlinked: Option<Partition>,
}

impl<'a> Search<'a> {
    pub fn new(
        cells: &'a Tally,
        objective: &'a dyn Objective,
        constraints: &'a ActiveConstraints,
        workers: &'a Workers,
    ) -> Result<Self> {
        Self::start(cells, objective, constraints, None, workers)
    }

    fn start(
        cells: &'a Tally,
        objective: &'a dyn Objective,
        constraints: &'a ActiveConstraints,
        missing_to_place: Option<&'a [f64]>,
        workers: &'a Workers,
    ) -> Result<Self> {
        let rows = cells.total().rows() + missing_to_place.map_or(0.0, |missing| missing.rows());
        let most = constraints
            .max_bins
            .min(cells.len())
            .min((rows / constraints.min_rows()) as usize)
            .max(1);
        let bin_counts = constraints.min_bins..=most;
        let mut search = Self {
            cells,
            objective,
            constraints,
            workers,
            missing_to_place,
            bin_counts,
            unlinked: None,
        };
        search.unlinked = search.run(UnlinkedTable::new(search.nodes(), most), &[Phase::Free])?;
        Ok(search)
    }

    /// The number of places that a bin can start at.
    pub(super) fn nodes(&self) -> usize {
        if self.missing_to_place.is_some() { 2 * self.cells.len() + 1 } else { self.cells.len() }
    }

    /// The best partition that obeys the constraints and starts in one of `phases`, if any does.
    ///
    /// Missing rows that are to merge join the nearest of the bins found without them. Only if that
    /// breaks a constraint is their bin part of the search.
    pub fn best(&self, phases: &[Phase]) -> Result<Option<Partition>> {
        let (constraints, partition) = (self.constraints, self.linked(phases)?);
        let Some(missing) = constraints.missing_to_merge() else { return Ok(partition) };
        let merged = partition
            .as_ref()
            .map(|partition| constraints.with_missing_merged(self.cells.between(&partition.edges)));
        if merged.is_some_and(|bins| constraints.hold(&bins, phases)) {
            return Ok(partition);
        }
        Search::start(self.cells, self.objective, constraints, Some(missing), self.workers)?
            .linked(phases)
    }

    /// The best partition that obeys the constraints between neighbours and starts in one of
    /// `phases`. Unlike [`Self::best`], it does not check where missing rows will merge.
    pub fn linked(&self, phases: &[Phase]) -> Result<Option<Partition>> {
        let (constraints, nodes, most) = (self.constraints, self.nodes(), *self.bin_counts.end());
        let Some(unlinked) = &self.unlinked else { return Ok(None) };
        let mut bins = self.cells.between(&unlinked.edges);
        if let Some((missing_in, missing)) = unlinked.missing_in.zip(self.missing_to_place) {
            add(bins.cell_mut(missing_in), missing);
        }
        // Most often the links cost nothing, and their table is by far the slower.
        if !phases.iter().any(|&phase| constraints.links(phase)) || constraints.hold(&bins, phases)
        {
            return Ok(Some(unlinked.clone()));
        }
        let mut phases = phases.to_vec();
        // Detours may all fail, but bins that keep to one direction need none.
        if constraints.validate && phases.iter().all(|phase| phase.steps().len() > 1) {
            phases.extend(Phase::STRAIGHT);
        }
        if self.objective.is_free() && most >= MANY_BINS {
            let objective = &PreferFewer(self.objective);
            let uncounted =
                Search { objective, bin_counts: nodes..=nodes, unlinked: None, ..*self };
            let partition =
                uncounted.run(ParetoTable::new(nodes, None, &phases, constraints), &phases)?;
            if partition
                .as_ref()
                .is_some_and(|partition| self.bin_counts.contains(&(partition.edges.len() - 1)))
            {
                return Ok(partition);
            }
        }
        self.run(ParetoTable::new(nodes, Some(most), &phases, constraints), &phases)
    }

    /// The score of a partition with this `penalty` and total `gain`.
    pub(super) fn score(&self, penalty: f64, gain: f64) -> f64 {
        if gain.is_finite() { penalty - self.objective.evidence(gain) } else { f64::INFINITY }
    }

    /// Fills `table`, and reads the best partition off it.
    fn run<T: Table>(&self, mut table: T, phases: &[Phase]) -> Result<Option<Partition>> {
        let mut rows = RowBuilder::new(self, T::LINKED);
        for start in (0..self.nodes()).rev() {
            if T::LINKED || start % 16 == 0 {
                self.workers.check()?;
            }
            if !table.fill(start, rows.step_back(start)) {
                return Err(Error::TooLarge);
            }
        }

        let mut roots: Vec<(usize, Phase, f64)> = self
            .bin_counts
            .clone()
            .flat_map(|bins| phases.iter().map(move |&phase| (bins, phase)))
            .filter(|&(bins, phase)| table.whole(phase, bins).is_finite())
            .map(|(bins, phase)| {
                (bins, phase, self.score(self.objective.penalty(bins), table.whole(phase, bins)))
            })
            .collect();
        let mut backtrack = Backtrack::new(self, &table, rows);
        while let Some(least) = roots.iter().map(|root| root.2).reduce(f64::min) {
            let tied = least + tie_tolerance(least);
            let (bins, phase, _) =
                roots.remove(roots.iter().position(|root| root.2 <= tied).unwrap_or(0));
            if !backtrack.may_improve(least) {
                break;
            }
            backtrack.follow(bins, phase, tied)?;
        }
        Ok(backtrack.best)
    }
}
