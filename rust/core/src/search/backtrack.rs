//! Reads the best partition off a filled table of the dynamic program.

use super::partition::{Partition, Search, tie_tolerance};
use super::row_builder::RowBuilder;
use super::table::{Table, max};
use super::trend::{Means, Phase};
use crate::Result;

/// How many bins may be taken back, for each number of bins, over an order that does not hold
/// on the validation rows.
const DETOURS: usize = 48;

/// Follows a filled table a bin at a time. The table knows only of neighbours; if bins further
/// apart break a constraint, this tries the next best bin.
pub(super) struct Backtrack<'a, T> {
    search: &'a Search<'a>,
    table: &'a T,
    rows: RowBuilder<'a>,
    /// Whether every two bins must keep their order on the validation rows.
    checked: bool,
    /// The nodes passed so far.
    edges: Vec<usize>,
    /// The means of the bins so far.
    means: Vec<Means>,
    /// For the number of bins being tried: its penalty, the worst score that
    /// ties with its best, and the detours left.
    penalty: f64,
    tied: f64,
    detours: usize,
    /// The best partition so far.
    pub best: Option<Partition>,
}

impl<'a, T: Table> Backtrack<'a, T> {
    pub fn new(search: &'a Search, table: &'a T, rows: RowBuilder<'a>) -> Self {
        Self {
            search,
            table,
            rows,
            checked: T::LINKED && search.constraints.validate,
            edges: vec![0],
            means: Vec::new(),
            penalty: 0.0,
            tied: 0.0,
            detours: 0,
            best: None,
        }
    }

    /// Whether a partition with this `score` would replace the best so far.
    pub fn may_improve(&self, score: f64) -> bool {
        self.best
            .as_ref()
            .is_none_or(|best| self.checked && score < best.score - tie_tolerance(best.score))
    }

    /// Looks for a partition into `bins` bins that starts in `phase`. Scores up to `tied` are as
    /// good as the least.
    pub fn follow(&mut self, bins: usize, phase: Phase, tied: f64) -> Result<()> {
        (self.tied, self.detours) = (tied, DETOURS);
        self.penalty = self.search.objective.penalty(bins);
        self.extend(bins, phase, 0.0)
    }

    /// Adds `left` further bins to those so far, whose total gain is `gained` and the last of which
    /// is in `phase`.
    fn extend(&mut self, left: usize, phase: Phase, gained: f64) -> Result<()> {
        let (search, start) = (self.search, self.edges[self.edges.len() - 1]);
        let (constraints, penalty) = (search.constraints, self.penalty);
        let gap = constraints.gap();
        let score = |gain: f64| search.score(penalty, gained + gain);
        if start == search.nodes() {
            let (edges, missing_in) = self.rows.partition(&self.edges);
            self.best = Some(Partition { edges, missing_in, score: score(0.0) });
            return Ok(());
        }
        if self.checked {
            search.workers.check()?;
        }
        let row = self.rows.jump(start);
        // For each next bin: the most that it leads to, its own gain, its means and its phase.
        let mut choices: Vec<(f64, f64, Means, Phase)> = Vec::with_capacity(row.gains.len());
        for (bin, &gain) in row.gains.iter().enumerate() {
            let means = row.means.get(bin).copied().unwrap_or_default();
            let next = match self.means.last().filter(|_| T::LINKED) {
                Some(&before) => phase.step(before, means, gap).map(|step| step.then),
                None => Some(phase),
            };
            let total = match next.filter(|_| gain.is_finite()) {
                Some(next) if !self.checked || constraints.keeps_order(&self.means, means) => {
                    gain + self.table.after(next, means, start + bin + 1, left - 1)
                }
                _ => f64::NEG_INFINITY,
            };
            choices.push((total, gain, means, next.unwrap_or(phase)));
        }
        loop {
            let top = choices.iter().map(|choice| choice.0).fold(f64::NEG_INFINITY, max);
            if !top.is_finite() || !self.may_improve(score(top)) {
                return Ok(());
            }
            // The best bin always qualifies, even if rounding has moved its score past the tie.
            let qualifies =
                |total: f64| total == top || total.is_finite() && score(total) <= self.tied;
            let bin = choices.iter().position(|choice| qualifies(choice.0)).unwrap_or(0);
            let (_, gain, means, next) = choices[bin];
            choices[bin].0 = f64::NEG_INFINITY;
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
