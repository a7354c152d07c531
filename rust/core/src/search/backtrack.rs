//! The way back through a filled table.

use super::partition::{Partition, Search, slack};
use super::row_builder::RowBuilder;
use super::table::{Table, max};
use super::trend::{Means, Phase};
use crate::Result;

/// How many bins may be taken back, for each number of bins, over an order that does not hold
/// on the validation rows.
const DETOURS: usize = 48;

/// Reads a partition off a filled table, a bin at a time. The table knows only of neighbours;
/// if bins further apart break a rule, this tries the next best bin.
pub(super) struct Backtrack<'a, T> {
    search: &'a Search<'a>,
    table: &'a T,
    rows: RowBuilder<'a>,
    /// Whether every two bins must keep their order on the validation rows.
    checked: bool,
    /// The nodes passed so far.
    edges: Vec<usize>,
    means: Vec<Means>,
    /// For the number of bins being tried: its penalty, the worst score that
    /// ties with its best, and the detours left.
    penalty: f64,
    tied: f64,
    detours: usize,
    pub found: Option<Partition>,
}

impl<'a, T: Table> Backtrack<'a, T> {
    pub fn new(search: &'a Search, table: &'a T, rows: RowBuilder<'a>) -> Self {
        Self {
            search,
            table,
            rows,
            checked: T::LINKED && search.constraints.validates(),
            edges: vec![0],
            means: Vec::new(),
            penalty: 0.0,
            tied: 0.0,
            detours: 0,
            found: None,
        }
    }

    pub fn may_improve(&self, score: f64) -> bool {
        self.found
            .as_ref()
            .is_none_or(|found| self.checked && score < found.score - slack(found.score))
    }

    pub fn follow(&mut self, bins: usize, phase: Phase, tied: f64) -> Result<()> {
        (self.tied, self.detours) = (tied, DETOURS);
        self.penalty = self.search.objective.penalty(bins);
        self.extend(bins, phase, 0.0)
    }

    /// Adds `left` more bins to those that have `gained` so much, the last of them in `phase`.
    fn extend(&mut self, left: usize, phase: Phase, gained: f64) -> Result<()> {
        let (search, start) = (self.search, self.edges[self.edges.len() - 1]);
        let (constraints, penalty) = (search.constraints, self.penalty);
        let score = |gain: f64| search.score(penalty, gained + gain);
        if start == search.nodes() {
            let (edges, host) = self.rows.partition(&self.edges);
            self.found = Some(Partition { edges, host, score: score(0.0) });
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
                Some(&before) => phase.step(before, means, constraints.gap).map(|step| step.then),
                None => Some(phase),
            };
            let total = match next.filter(|_| gain.is_finite()) {
                Some(next) if !self.checked || constraints.keeps_order(&self.means, means) => {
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
