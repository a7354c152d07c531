//! The one dynamic program: the exact best way to cut ordered cells into bins.

use std::ops::RangeInclusive;

use super::fronts::Fronts;
use super::rows::Rows;
use super::table::{Table, Unlinked};
use super::trace::Trace;
use super::{Phase, Rules, Sums};
use crate::count::Tally;
use crate::{Error, Result, Workers};

/// Scores this close, relative to their size, tie.
const TIE: f64 = 1e-9;
/// From so many bins on, it pays to try first without counting them.
const MANY_BINS: usize = 24;

pub(super) fn slack(score: f64) -> f64 {
    TIE * score.abs().max(1.0)
}

/// A score to minimise: `penalty(bins) - evidence(total gain)`.
pub(crate) trait Objective {
    /// Writes the gain of the bins that start at cell `start` and hold 1, 2, ... cells.
    fn gains(&self, start: usize, sums: Sums, out: &mut [f64]);
    fn penalty(&self, bins: usize) -> f64;
    /// Must not decrease as the gain grows.
    fn evidence(&self, gain: f64) -> f64;
    /// Whether the penalty is zero for any number of bins.
    fn is_free(&self) -> bool {
        false
    }
}

/// An objective without a penalty, whose bins are not counted. A toll on each breaks ties in
/// favour of fewer.
struct Tolled<'a>(&'a dyn Objective);

impl Objective for Tolled<'_> {
    fn gains(&self, start: usize, sums: Sums, out: &mut [f64]) {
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
pub(crate) struct Found {
    /// From 0 to the number of cells.
    pub edges: Vec<usize>,
    pub score: f64,
}

/// The search for the partition with the least score. Ties go to fewer bins, then to lower cuts.
pub(crate) struct Search<'a> {
    pub(super) cells: &'a Tally,
    pub(super) objective: &'a dyn Objective,
    pub(super) rules: &'a Rules,
    pub(super) workers: &'a Workers<'a>,
    /// The numbers of bins to try.
    counts: RangeInclusive<usize>,
    /// The best partition if each bin only had to be allowed by itself.
    pub unlinked: Option<Found>,
}

impl<'a> Search<'a> {
    pub fn new(
        cells: &'a Tally,
        objective: &'a dyn Objective,
        rules: &'a Rules,
        workers: &'a Workers,
    ) -> Result<Self> {
        let roomiest = (cells.total()[0] / rules.min_rows) as usize;
        let max_bins = rules.max_bins.min(cells.len()).min(roomiest).max(1);
        let mut search = Self {
            cells,
            objective,
            rules,
            workers,
            counts: rules.min_bins..=max_bins,
            unlinked: None,
        };
        search.unlinked =
            search.run(Unlinked::new(cells.len(), max_bins), &[Phase::Free], false)?;
        Ok(search)
    }

    /// The best partition that obeys the rules and starts in one of `phases`, if any does.
    pub fn best(&self, phases: &[Phase]) -> Result<Option<Found>> {
        let (rules, cells) = (self.rules, self.cells.len());
        let Some(unlinked) = &self.unlinked else { return Ok(None) };
        // Most often the links cost nothing, and their table is by far the slower.
        if phases.iter().any(|&phase| rules.hold(self.cells.between(&unlinked.edges), phase)) {
            return Ok(Some(unlinked.clone()));
        }
        if !phases.iter().any(|&phase| rules.links(phase)) {
            return self.run(Unlinked::new(cells, *self.counts.end()), phases, true);
        }
        let mut phases = phases.to_vec();
        // Detours may all fail, but bins that keep to one direction need none.
        if rules.validates() && phases.iter().all(|phase| phase.steps().len() > 1) {
            phases.extend(Phase::STRAIGHT);
        }
        if self.objective.is_free() && *self.counts.end() >= MANY_BINS {
            let objective = &Tolled(self.objective);
            let uncounted = Search { objective, counts: cells..=cells, unlinked: None, ..*self };
            let found = uncounted.run(
                Fronts::new(cells, None, &phases, rules),
                &phases,
                rules.span_bins(),
            )?;
            if found.as_ref().is_some_and(|found| self.counts.contains(&(found.edges.len() - 1))) {
                return Ok(found);
            }
        }
        self.run(
            Fronts::new(cells, Some(*self.counts.end()), &phases, rules),
            &phases,
            rules.span_bins(),
        )
    }

    pub(super) fn score(&self, penalty: f64, gain: f64) -> f64 {
        if gain.is_finite() { penalty - self.objective.evidence(gain) } else { f64::INFINITY }
    }

    /// With `checked`, partitions are also held to the rules that the table cannot see.
    fn run<T: Table>(
        &self,
        mut table: T,
        phases: &[Phase],
        checked: bool,
    ) -> Result<Option<Found>> {
        let mut rows = Rows::new(self, T::LINKED);
        for start in (0..self.cells.len()).rev() {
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
        let mut trace = Trace::new(self, &table, rows, checked);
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
