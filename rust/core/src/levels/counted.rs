//! From counted levels to their bins.

use serde::{Deserialize, Serialize};

use super::grouping::{Grouping, group};
use super::order::positions;
use crate::count::Tally;
use crate::fold::Next;
use crate::search::{Rules, Scorer, choose};
use crate::validation::Holdout;
use crate::{Constraint, Fit, Layout, Level, Options, Pooled, Remark, Result, Workers};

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
        mut self,
        holdout: Option<&Holdout>,
        options: &Options,
        workers: &Workers,
    ) -> Result<Next> {
        let (scorer, remark) = (Scorer::new(&self.cells, &self.aside, options), self.remark());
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
        let groups = best.members.iter().map(|group| {
            group.iter().flat_map(|&cell| std::mem::take(&mut self.groups[cell])).collect()
        });
        let layout = Layout::Groups(groups.collect(), self.pooled);
        let mut fit = Fit::new(
            &scorer,
            layout,
            &self.cells.grouped(&best.members),
            best.host,
            best.charge,
            remark,
        );
        fit.note_limits(&scorer, cells.len(), limited);
        Ok(Next::fit(fit))
    }
}
