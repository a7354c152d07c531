//! From counted levels to their bins.

use serde::{Deserialize, Serialize};

use super::grouping::{Goal, Grouping, group};
use super::order::positions;
use super::{FEW_LEVELS, ShrunkMeans};
use crate::count::Tally;
use crate::fold::ColumnState;
use crate::fold::validation::Holdout;
use crate::search::{ActiveConstraints, Scorer, choose};
use crate::{
    BinLayout, Bins, Constraint, Criterion, Level, Options, Origin, Pooled, Remark, Result,
    SearchCost, Workers,
};

/// The cells of a column of levels: each one level, a given group, or the pool.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct LevelCells {
    pub groups: Vec<Vec<Option<Level>>>,
    pub pooled: Pooled,
    pub cells: Tally,
    /// The special bins, then the missing rows.
    pub aside: Tally,
    /// The levels of given groups that no row has.
    pub absent: Vec<Level>,
    pub is_identifier: bool,
}

impl LevelCells {
    pub fn layout(&self) -> BinLayout {
        BinLayout::Groups(self.groups.clone(), self.pooled.clone())
    }

    fn remark(&self) -> Option<Remark> {
        match self.groups.as_slice() {
            _ if self.is_identifier => Some(Remark::Identifier),
            [only] if only[..] == [None] => Some(Remark::AllRare),
            [only] if only.len() == 1 => Some(Remark::Constant),
            _ => None,
        }
    }

    pub fn ungrouped(self, options: &Options) -> ColumnState {
        let fit = self.apart(&Scorer::new(&self.cells, &self.aside, options));
        ColumnState::fit(Bins { absent: self.absent, ..fit })
    }

    /// Each cell as a bin.
    fn apart(&self, scorer: &Scorer) -> Bins {
        Bins::new(scorer, self.layout(), &self.cells, None, 0.0, self.remark())
    }

    /// Groups the cells, unless they may stay as they are. The score is the better of the two.
    pub fn search(
        self,
        holdout: Option<&Holdout>,
        options: &Options,
        workers: &Workers,
    ) -> Result<ColumnState> {
        let scorer = Scorer::new(&self.cells, &self.aside, options);
        let constraints = ActiveConstraints::new(&scorer, holdout).without(Constraint::Monotonic);
        let (cells, levels) = (Holdout::beside(holdout, &self.cells), self.cells.len());
        let may_stay = |constraints: ActiveConstraints| {
            let (constraints, mut order) = (constraints.for_levels(), Vec::from_iter(0..levels));
            if constraints.monotonic.is_some() {
                let positions = positions(&scorer, &cells, false);
                order.sort_by_key(|&cell| positions[cell]);
            }
            constraints.keep(&cells.select(&order))
        };
        let is_kept = (levels == 1 || options.keeps(levels)) && may_stay(constraints.clone());
        if is_kept && (levels <= 2 || !options.guarded()) {
            return Ok(self.ungrouped(options));
        }
        let grouped = |goal: Goal| {
            let search = |constraints: &ActiveConstraints| {
                group(goal, &scorer, &cells, &constraints.for_levels(), workers)
            };
            let choice = choose(&constraints, |found: &Grouping| found.members.len(), search)?;
            Ok(choice.map(|(best, limits)| self.grouped(&scorer, &best, limits)))
        };
        let by_score = grouped(Goal::Score)?;
        let mut fit = match by_score {
            Ok(fit) => fit,
            Err(_) if is_kept => return Ok(self.ungrouped(options)),
            Err(refusal) => return Ok(ColumnState::refused(refusal)),
        };
        // Levels are scored as they are even if they are too many for a table.
        let mut best = fit.clone();
        let apart = options.guarded().then(|| self.apart(&scorer));
        match &apart {
            Some(apart) if is_kept || may_stay(constraints.without(Constraint::MaxBins)) => {
                best.score_at_most(apart);
            }
            Some(apart) => best.is_leak |= apart.is_leak,
            None => {}
        }
        if let Some(mut apart) = apart.filter(|_| is_kept) {
            // A joint table would lose an effect that shows only once the levels are grouped.
            if options.even.is_none() || apart.is_informative() || !fit.is_informative() {
                if best.score < 0.0 {
                    apart.score_at_most(&best);
                }
                return Ok(ColumnState::fit(apart));
            }
        }
        // Few levels could stay as they are for no charge at all. Many are grouped well by chance,
        // and only the full charge makes up for that, unless they are known to differ.
        let are_few = levels <= options.max_bins.min(FEW_LEVELS);
        let differ = best.is_informative();
        let goal = match (options.criterion, options.search_cost) {
            (Criterion::Iv, _) if differ || are_few || !options.both_classes => Goal::Information,
            (_, SearchCost::Auto) if are_few && scorer.weight() < 1.0 => Goal::LighterScore,
            (_, SearchCost::Auto) if !are_few && differ => Goal::Criterion,
            _ if differ && fit.layout.len() == 1 => Goal::Criterion,
            _ => Goal::Score,
        };
        if goal != Goal::Score {
            fit = grouped(goal)?.unwrap_or(fit);
        }
        fit.score = fit.score.min(best.score);
        fit.is_leak |= best.is_leak;
        if options.even.is_some() && (fit.layout.len() == 1 || !differ && options.guarded()) {
            fit = self.fit(&scorer, &self.commonest(options.max_bins), None, 0.0);
        }
        Ok(ColumnState::fit(fit))
    }

    /// The fit of the `best` groups, which these `limits` may have held back.
    fn grouped(&self, scorer: &Scorer, best: &Grouping, limits: Vec<Constraint>) -> Bins {
        let (Grouping { members, host, charge }, levels) = (best, self.cells.len());
        let mut fit = self.fit(scorer, members, *host, *charge);
        fit.note_limits(scorer, levels, limits);
        fit.origin = Origin::Grouped(members.iter().map(Vec::len).collect());
        if members.len() > 1 {
            // Groups by rate take up nearly all that chance gives the levels.
            fit.chance_iv += scorer.chance_iv((levels - members.len()) as f64);
            let pool = self.groups.iter().position(|group| group[..] == [None]);
            fit.shrunk = ShrunkMeans::of(scorer, &self.cells, pool, best, &fit);
        }
        fit
    }

    fn fit(
        &self,
        scorer: &Scorer,
        members: &[Vec<usize>],
        host: Option<usize>,
        charge: f64,
    ) -> Bins {
        let levels =
            |group: &Vec<usize>| group.iter().flat_map(|&cell| self.groups[cell].clone()).collect();
        let layout = BinLayout::Groups(members.iter().map(levels).collect(), self.pooled.clone());
        Bins::new(scorer, layout, &self.cells.grouped(members), host, charge, self.remark())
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
