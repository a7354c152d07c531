//! The one dynamic program: the exact best way to cut ordered cells into bins.

use std::ops::RangeInclusive;

use super::fronts::Fronts;
use super::table::{Row, Table, Unlinked, max};
use super::trend::{Means, Phase};
use super::{Rules, Sums};
use crate::count::{Tally, add};
use crate::simd::vectorized;
use crate::{Error, Result, Workers};

/// Scores this close, relative to their size, tie.
const TIE: f64 = 1e-9;
/// How many bins may be taken back, for each number of bins, over rules that span more than two
/// neighbours.
const DETOURS: usize = 48;

/// From so many bins on, it pays to try first without counting them.
const MANY_BINS: usize = 24;

fn slack(score: f64) -> f64 {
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
    cells: &'a Tally,
    objective: &'a dyn Objective,
    rules: &'a Rules,
    workers: &'a Workers<'a>,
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

    fn score(&self, penalty: f64, gain: f64) -> f64 {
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

/// Works out the [`Row`] of each start.
struct Rows<'a> {
    search: &'a Search<'a>,
    /// `sums[s * stride + last]` is sum `s` of the cells from the start to `last`. The padding
    /// lets gains be computed in whole vectors.
    sums: Vec<f64>,
    stride: usize,
    /// The means of the cells before each start, if rows are to have means.
    before: Vec<Option<Means>>,
    row: Row,
}

impl<'a> Rows<'a> {
    fn new(search: &'a Search, with_means: bool) -> Self {
        let stride = search.cells.len() + 8;
        let sums = vec![0.0; search.cells.width() * stride];
        let mut running = vec![0.0; search.cells.width()];
        let before = search.cells.iter().filter(|_| with_means).map(|cell| {
            let means = (running[0] > 0.0).then(|| search.rules.means(&running));
            add(&mut running, cell);
            means
        });
        Self { search, sums, stride, before: before.collect(), row: Row::default() }
    }

    /// The row of `start`, when the last was that of the next cell.
    fn step_back(&mut self, start: usize) -> &Row {
        vectorized(
            #[inline(always)]
            || {
                let cell = self.search.cells.cell(start);
                for (sums, own) in self.sums.chunks_exact_mut(self.stride).zip(cell) {
                    sums[start..].iter_mut().for_each(|sum| *sum += own);
                }
            },
        );
        self.row(start)
    }

    /// The row of any `start`.
    fn jump(&mut self, start: usize) -> &Row {
        let cells = self.search.cells;
        let mut running = vec![0.0; cells.width()];
        for last in start..cells.len() {
            add(&mut running, cells.cell(last));
            for (index, &sum) in running.iter().enumerate() {
                self.sums[index * self.stride + last] = sum;
            }
        }
        self.row(start)
    }

    fn row(&mut self, start: usize) -> &Row {
        let Search { cells, objective, rules, .. } = self.search;
        let (len, sums) =
            (cells.len() - start, Sums { values: &self.sums[start..], stride: self.stride });
        let Row { gains, means, before } = &mut self.row;
        gains.resize(len.next_multiple_of(8), 0.0);
        objective.gains(start, sums, gains);
        gains.truncate(len);
        rules.forbid(sums, start == 0, gains);
        if let Some(&earlier) = self.before.get(start) {
            *before = earlier;
            means.resize(len, Means::default());
            rules.fill_means(sums, means);
        }
        &self.row
    }
}

/// Reads a partition off a filled table, a bin at a time. When a rule that the table cannot see
/// is broken, it tries the next best bin.
struct Trace<'a, T> {
    search: &'a Search<'a>,
    table: &'a T,
    rows: Rows<'a>,
    checked: bool,
    edges: Vec<usize>,
    means: Vec<Means>,
    /// For the number of bins being tried: its first phase, its penalty, the worst score that
    /// ties with its best, and the detours left.
    first: Phase,
    penalty: f64,
    tied: f64,
    detours: usize,
    found: Option<Found>,
}

impl<'a, T: Table> Trace<'a, T> {
    fn new(search: &'a Search, table: &'a T, rows: Rows<'a>, checked: bool) -> Self {
        Self {
            search,
            table,
            rows,
            checked,
            edges: vec![0],
            means: Vec::new(),
            first: Phase::Free,
            penalty: 0.0,
            tied: 0.0,
            detours: 0,
            found: None,
        }
    }

    fn may_improve(&self, score: f64) -> bool {
        self.found
            .as_ref()
            .is_none_or(|found| self.checked && score < found.score - slack(found.score))
    }

    fn follow(&mut self, bins: usize, phase: Phase, tied: f64) -> Result<()> {
        (self.first, self.tied, self.detours) = (phase, tied, DETOURS);
        self.penalty = self.search.objective.penalty(bins);
        self.extend(bins, phase, 0.0)
    }

    /// Adds `left` more bins to those that have `gained` so much, the last of them in `phase`.
    fn extend(&mut self, left: usize, phase: Phase, gained: f64) -> Result<()> {
        let (search, start) = (self.search, self.edges[self.edges.len() - 1]);
        let (rules, penalty) = (search.rules, self.penalty);
        let score = |gain: f64| search.score(penalty, gained + gain);
        if start == search.cells.len() {
            if !self.checked || rules.hold(search.cells.between(&self.edges), self.first) {
                self.found = Some(Found { edges: self.edges.clone(), score: score(0.0) });
            }
            return Ok(());
        }
        if self.checked {
            search.workers.check()?;
        }
        let row = self.rows.jump(start);
        // For each next bin: the most that it leads to, its own gain, its means and its phase.
        let mut options: Vec<(f64, f64, Means, Phase)> = Vec::with_capacity(row.gains.len());
        for (bin, &gain) in row.gains.iter().enumerate() {
            let means = row.means.get(bin).copied().unwrap_or_default();
            let next = match self.means.last().filter(|_| T::LINKED) {
                Some(&before) => phase.step(before, means, rules.gap).map(|step| step.then),
                None => Some(phase),
            };
            let total = match next.filter(|_| gain.is_finite()) {
                Some(next) if !self.checked || rules.keeps_order(&self.means, means) => {
                    gain + self.table.after(next, means, start + bin + 1, left - 1)
                }
                _ => f64::NEG_INFINITY,
            };
            options.push((total, gain, means, next.unwrap_or(phase)));
        }
        loop {
            let top = options.iter().map(|option| option.0).fold(f64::NEG_INFINITY, max);
            if !top.is_finite() || !self.may_improve(score(top)) {
                return Ok(());
            }
            // The best bin always qualifies, even if rounding has moved its score past the tie.
            let qualifies =
                |total: f64| total == top || total.is_finite() && score(total) <= self.tied;
            let bin = options.iter().position(|option| qualifies(option.0)).unwrap_or(0);
            let (_, gain, means, next) = options[bin];
            options[bin].0 = f64::NEG_INFINITY;
            self.edges.push(start + bin + 1);
            self.means.push(means);
            self.extend(left - 1, next, gained + gain)?;
            self.edges.pop();
            self.means.pop();

            if self.detours == 0 {
                return Ok(());
            }
            self.detours -= 1;
        }
    }
}
