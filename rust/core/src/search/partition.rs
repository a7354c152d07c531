//! The one dynamic program: the exact best way to cut ordered cells into bins.

use std::ops::RangeInclusive;

use super::backtrack::Backtrack;
use super::pareto::ParetoTable;
use super::row_builder::RowBuilder;
use super::table::{Table, UnlinkedTable};
use super::{ActiveConstraints, Phase};
use crate::cost::BinSums;
use crate::count::{Tally, add};
use crate::{Error, Result, Workers};

/// Scores this close, relative to their size, tie.
const TIE: f64 = 1e-9;
/// From so many bins on, it pays to try first without counting them.
const MANY_BINS: usize = 24;

/// How much worse than `score` another may be, and still tie with it.
pub(crate) fn slack(score: f64) -> f64 {
    TIE * score.abs().max(1.0)
}

/// A score to minimise: `penalty(bins) - evidence(total gain)`.
pub(crate) trait Objective {
    /// Writes the gain of the bins that start at cell `start` and hold 1, 2, ... cells.
    fn gains(&self, start: usize, sums: BinSums, out: &mut [f64]);
    fn penalty(&self, bins: usize) -> f64;
    /// Must not decrease as the gain grows.
    fn evidence(&self, gain: f64) -> f64;
    /// What the evidence adds for the missing rows as a bin of their own, if that matters to it.
    fn missing_gain(&self) -> f64 {
        0.0
    }
    /// Whether the penalty is zero for any number of bins.
    fn is_free(&self) -> bool {
        false
    }
}

/// An objective without a penalty, whose bins are not counted. A toll on each breaks ties in
/// favour of fewer.
struct Tolled<'a>(&'a dyn Objective);

impl Objective for Tolled<'_> {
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
    /// From 0 to the number of cells.
    pub edges: Vec<usize>,
    /// The bin that the missing rows are to join, if the nearest will not do.
    pub host: Option<usize>,
    pub score: f64,
}

/// The search for the partition with the least score. Ties go to fewer bins, then to lower cuts.
pub(crate) struct Search<'a> {
    pub(super) cells: &'a Tally,
    pub(super) objective: &'a dyn Objective,
    pub(super) constraints: &'a ActiveConstraints,
    pub(super) workers: &'a Workers<'a>,
    /// The sums of the missing rows, if the search is to put them in a bin. See [`RowBuilder`].
    pub(super) joining: Option<&'a [f64]>,
    /// The numbers of bins to try.
    counts: RangeInclusive<usize>,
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
        joining: Option<&'a [f64]>,
        workers: &'a Workers,
    ) -> Result<Self> {
        let rows = cells.total()[0] + joining.map_or(0.0, |missing| missing[0]);
        let most = constraints
            .max_bins
            .min(cells.len())
            .min((rows / constraints.min_rows) as usize)
            .max(1);
        let counts = constraints.min_bins..=most;
        let mut search =
            Self { cells, objective, constraints, workers, joining, counts, unlinked: None };
        search.unlinked = search.run(UnlinkedTable::new(search.nodes(), most), &[Phase::Free])?;
        Ok(search)
    }

    /// The number of places that a bin can start at.
    pub(super) fn nodes(&self) -> usize {
        if self.joining.is_some() { 2 * self.cells.len() + 1 } else { self.cells.len() }
    }

    /// The best partition that obeys the rules and starts in one of `phases`, if any does.
    ///
    /// Missing rows that are to merge join the nearest of the bins found without them. Only if
    /// that breaks a rule is their bin part of the search.
    pub fn best(&self, phases: &[Phase]) -> Result<Option<Partition>> {
        let (constraints, found) = (self.constraints, self.linked(phases)?);
        let Some(missing) = &constraints.joining else { return Ok(found) };
        let merged =
            found.as_ref().map(|found| constraints.merged(self.cells.between(&found.edges)));
        if merged.is_some_and(|bins| constraints.hold(&bins, phases)) {
            return Ok(found);
        }
        Search::start(self.cells, self.objective, constraints, Some(missing), self.workers)?
            .linked(phases)
    }

    /// The same, but for missing rows that are yet to merge.
    pub fn linked(&self, phases: &[Phase]) -> Result<Option<Partition>> {
        let (constraints, nodes, most) = (self.constraints, self.nodes(), *self.counts.end());
        let Some(unlinked) = &self.unlinked else { return Ok(None) };
        let mut bins = self.cells.between(&unlinked.edges);
        if let Some((host, missing)) = unlinked.host.zip(self.joining) {
            add(bins.cell_mut(host), missing);
        }
        // Most often the links cost nothing, and their table is by far the slower.
        if !phases.iter().any(|&phase| constraints.links(phase)) || constraints.hold(&bins, phases)
        {
            return Ok(Some(unlinked.clone()));
        }
        let mut phases = phases.to_vec();
        // Detours may all fail, but bins that keep to one direction need none.
        if constraints.validates() && phases.iter().all(|phase| phase.steps().len() > 1) {
            phases.extend(Phase::STRAIGHT);
        }
        if self.objective.is_free() && most >= MANY_BINS {
            let objective = &Tolled(self.objective);
            let uncounted = Search { objective, counts: nodes..=nodes, unlinked: None, ..*self };
            let found =
                uncounted.run(ParetoTable::new(nodes, None, &phases, constraints), &phases)?;
            if found.as_ref().is_some_and(|found| self.counts.contains(&(found.edges.len() - 1))) {
                return Ok(found);
            }
        }
        self.run(ParetoTable::new(nodes, Some(most), &phases, constraints), &phases)
    }

    pub(super) fn score(&self, penalty: f64, gain: f64) -> f64 {
        if gain.is_finite() { penalty - self.objective.evidence(gain) } else { f64::INFINITY }
    }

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
            .counts
            .clone()
            .flat_map(|bins| phases.iter().map(move |&phase| (bins, phase)))
            .filter(|&(bins, phase)| table.whole(phase, bins).is_finite())
            .map(|(bins, phase)| {
                (bins, phase, self.score(self.objective.penalty(bins), table.whole(phase, bins)))
            })
            .collect();
        let mut trace = Backtrack::new(self, &table, rows);
        while let Some(least) = roots.iter().map(|root| root.2).reduce(f64::min) {
            let tied = least + slack(least);
            let (bins, phase, _) =
                roots.remove(roots.iter().position(|root| root.2 <= tied).unwrap_or(0));
            if !trace.may_improve(least) {
                break;
            }
            trace.follow(bins, phase, tied)?;
        }
        Ok(trace.found)
    }
}
