//! From counted levels to their bins.

use serde::{Deserialize, Serialize};

use super::grouping::{Grouping, group};
use super::order::positions;
use crate::count::Tally;
use crate::fold::Next;
use crate::search::{Rules, Scorer, choose};
use crate::validation::Holdout;
use crate::{Constraint, Fit, Layout, Level, Options, Origin, Pooled, Remark, Result, Workers};

/// The cells of a column of levels: each one level, a given group, or the pool.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Counted {
    pub groups: Vec<Vec<Option<Level>>>,
    pub pooled: Pooled,
    pub cells: Tally,
    /// The special bins, then the missing rows.
    pub aside: Tally,
}

impl Counted {
    pub fn layout(&self) -> Layout {
        Layout::Groups(self.groups.clone(), self.pooled.clone())
    }

    fn remark(&self) -> Option<Remark> {
        match self.groups.as_slice() {
            [only] if only[..] == [None] => Some(Remark::Identifier),
            [only] if only.len() == 1 => Some(Remark::Constant),
            _ => None,
        }
    }

    pub fn ungrouped(self, options: &Options) -> Next {
        let (scorer, remark) = (Scorer::new(&self.cells, &self.aside, options), self.remark());
        let layout = Layout::Groups(self.groups, self.pooled);
        Next::fit(Fit::new(&scorer, layout, &self.cells, None, 0.0, remark))
    }

    /// Groups the cells, unless they may stay as they are.
    pub fn search(
        self,
        holdout: Option<&Holdout>,
        options: &Options,
        workers: &Workers,
    ) -> Result<Next> {
        let scorer = Scorer::new(&self.cells, &self.aside, options);
        let rules = Rules::new(&scorer, holdout).without(Constraint::Monotonic);
        let cells = Holdout::beside(holdout, &self.cells);
        if cells.len() == 1 || options.keeps(cells.len()) {
            let (rules, mut order) = (rules.for_levels(), Vec::from_iter(0..cells.len()));
            if rules.monotonic.is_some() {
                let positions = positions(&scorer, &cells, false);
                order.sort_by_key(|&cell| positions[cell]);
            }
            if rules.keep(&cells.select(&order)) {
                return Ok(self.ungrouped(options));
            }
        }
        let search = |rules: &Rules| group(&scorer, &cells, &rules.for_levels(), workers);
        let (best, limited) = match choose(&rules, |found: &Grouping| found.members.len(), search)?
        {
            Ok(choice) => choice,
            Err(refusal) => return Ok(Next::refused(refusal)),
        };
        let mut fit = self.fit(&scorer, &best.members, best.host, best.charge);
        fit.note_limits(&scorer, cells.len(), limited);
        fit.origin = Origin::Grouped(best.members.iter().map(Vec::len).collect());
        let is_kept = best.members.len() > 1 && (fit.is_informative() || !options.guarded());
        if options.even.is_some() && !is_kept {
            fit = self.fit(&scorer, &self.commonest(options.max_bins), None, 0.0);
        }
        Ok(Next::fit(fit))
    }

    fn fit(
        &self,
        scorer: &Scorer,
        members: &[Vec<usize>],
        host: Option<usize>,
        charge: f64,
    ) -> Fit {
        let levels =
            |group: &Vec<usize>| group.iter().flat_map(|&cell| self.groups[cell].clone()).collect();
        let layout = Layout::Groups(members.iter().map(levels).collect(), self.pooled.clone());
        Fit::new(scorer, layout, &self.cells.grouped(members), host, charge, self.remark())
    }

    /// At most so many groups that owe nothing to the target: each of the commonest cells, and all
    /// others. Cells with equally many rows fare alike, so that their names cannot matter.
    fn commonest(&self, groups: usize) -> Vec<Vec<usize>> {
        let mut rows: Vec<u64> = self.cells.iter().map(|cell| cell[0] as u64).collect();
        rows.sort_unstable_by(|a, b| b.cmp(a));
        let limit = if rows.len() > groups { rows[groups - 1] } else { 0 };
        let (common, others): (Vec<usize>, Vec<usize>) =
            (0..rows.len()).partition(|&cell| self.cells.rows(cell) as u64 > limit);
        let others = (!others.is_empty()).then_some(others);
        common.into_iter().map(|cell| vec![cell]).chain(others).collect()
    }
}
