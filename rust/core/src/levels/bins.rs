//! From counted levels to their bins: leaves the levels as they are, or groups them.

use serde::{Deserialize, Serialize};

use super::grouping::{Goal, Grouping, group};
use super::order::positions;
use super::{FEW_LEVELS, ShrunkMeans};
use crate::count::Tally;
use crate::fold::{ColumnState, Holdout};
use crate::options::Settings;
use crate::search::{ActiveConstraints, Scorer, search_and_explain};
use crate::target::CellSums;
use crate::{
    BinLayout, Bins, Constraint, Criterion, Level, Origin, Pooled, Remark, Result, SearchCost,
    Workers,
};

/// The cells of a column of levels: each one level, a given group, or the pool.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct LevelCells {
    /// The levels of each cell. `None` stands for the pool.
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
        BinLayout::Groups { groups: self.groups.clone(), pooled: self.pooled.clone() }
    }

    fn remark(&self) -> Option<Remark> {
        match self.groups.as_slice() {
            _ if self.is_identifier => Some(Remark::Identifier),
            [only] if only[..] == [None] => Some(Remark::AllRare),
            [only] if only.len() == 1 => Some(Remark::Constant),
            _ => None,
        }
    }

    /// Ends the column with each cell as a bin.
    pub fn ungrouped(self, settings: Settings) -> ColumnState {
        let fit = self.apart(&Scorer::new(&self.cells, &self.aside, settings));
        ColumnState::done(Bins { absent: self.absent, ..fit })
    }

    /// The statistics of each cell as a bin.
    fn apart(&self, scorer: &Scorer) -> Bins {
        Bins::new(scorer, self.layout(), &self.cells, None, 0.0, self.remark())
    }

    /// Groups the cells, unless they may stay as they are. The score is the better of the two.
    pub fn search(
        self,
        holdout: Option<&Holdout>,
        settings: Settings,
        workers: &Workers,
    ) -> Result<ColumnState> {
        let (options, scorer) = (settings.options, Scorer::new(&self.cells, &self.aside, settings));
        let constraints = ActiveConstraints::new(&scorer, holdout).without(Constraint::Monotonic);
        let (cells, levels) = (Holdout::beside(holdout, &self.cells), self.cells.len());
        let may_stay = |constraints: ActiveConstraints| {
            let (constraints, mut order) = (constraints.for_levels(), Vec::from_iter(0..levels));
            if constraints.monotonic.is_some() {
                let positions = positions(&scorer, &cells, false);
                order.sort_by_key(|&cell| positions[cell]);
            }
            constraints.hold_unsearched(&cells.select(&order))
        };
        let is_kept =
            (levels == 1 || options.keeps_levels(levels)) && may_stay(constraints.clone());
        if is_kept && (levels <= 2 || !settings.is_corrected()) {
            return Ok(self.ungrouped(settings));
        }
        let grouped = |goal: Goal| {
            let search = |constraints: &ActiveConstraints| {
                group(goal, &scorer, &cells, &constraints.for_levels(), workers)
            };
            let choice = search_and_explain(
                &constraints,
                |grouping: &Grouping| grouping.members.len(),
                search,
            )?;
            Ok(choice.map(|(best, binding_constraints)| {
                self.grouped(&scorer, &best, binding_constraints)
            }))
        };
        let by_score = grouped(Goal::Score)?;
        let mut fit = match by_score {
            Ok(fit) => fit,
            Err(_) if is_kept => return Ok(self.ungrouped(settings)),
            Err(refusal) => return Ok(ColumnState::refused(refusal)),
        };
        // Levels are scored as they are even if they are too many for a table.
        let mut best = fit.clone();
        let apart = settings.is_corrected().then(|| self.apart(&scorer));
        match &apart {
            Some(apart) if is_kept || may_stay(constraints.without(Constraint::MaxBins)) => {
                best.score_at_most(apart);
            }
            Some(apart) => best.is_leak |= apart.is_leak,
            None => {}
        }
        if let Some(mut apart) = apart.filter(|_| is_kept) {
            // A joint table would lose an effect that shows only once the levels are grouped.
            if options.subdivision.is_none() || apart.is_informative() || !fit.is_informative() {
                if best.score < 0.0 {
                    apart.score_at_most(&best);
                }
                return Ok(ColumnState::done(apart));
            }
        }
        // Few levels could stay as they are for no charge at all. Many are grouped well by chance,
        // and only the full charge makes up for that, unless they are known to differ.
        let are_few = levels <= options.constraints.max_bins.min(FEW_LEVELS);
        let differ = best.is_informative();
        let goal = match (settings.criterion(), options.search_cost) {
            (Criterion::Iv, _) if differ || are_few || !options.constraints.both_classes => {
                Goal::Information
            }
            (_, SearchCost::Auto) if are_few && scorer.penalty_weight() < 1.0 => Goal::LighterScore,
            (_, SearchCost::Auto) if !are_few && differ => Goal::Criterion,
            _ if differ && fit.layout.len() == 1 => Goal::Criterion,
            _ => Goal::Score,
        };
        if goal != Goal::Score {
            fit = grouped(goal)?.unwrap_or(fit);
        }
        fit.score = fit.score.min(best.score);
        fit.is_leak |= best.is_leak;
        if options.subdivision.is_some()
            && (fit.layout.len() == 1 || !differ && settings.is_corrected())
        {
            fit = self.fit(&scorer, &self.commonest(options.constraints.max_bins), None, 0.0);
        }
        Ok(ColumnState::done(fit))
    }

    /// The statistics of the `best` groups, which the `binding_constraints` may have held back.
    fn grouped(
        &self,
        scorer: &Scorer,
        best: &Grouping,
        binding_constraints: Vec<Constraint>,
    ) -> Bins {
        let (Grouping { members, missing_in, charge }, levels) = (best, self.cells.len());
        let mut fit = self.fit(scorer, members, *missing_in, *charge);
        fit.note_binding_constraints(scorer, levels, binding_constraints);
        fit.origin = Origin::Grouped { sizes: members.iter().map(Vec::len).collect() };
        if members.len() > 1 {
            // Groups by rate take up nearly all that chance gives the levels.
            fit.chance_iv += scorer.chance_iv((levels - members.len()) as f64);
            let pool = self.groups.iter().position(|group| group[..] == [None]);
            fit.shrunk = ShrunkMeans::of(scorer, &self.cells, pool, best, &fit);
        }
        fit
    }

    /// The statistics of groups with these `members`, which a search found at this `charge`.
    fn fit(
        &self,
        scorer: &Scorer,
        members: &[Vec<usize>],
        missing_in: Option<usize>,
        charge: f64,
    ) -> Bins {
        let levels =
            |group: &Vec<usize>| group.iter().flat_map(|&cell| self.groups[cell].clone()).collect();
        let layout = BinLayout::Groups {
            groups: members.iter().map(levels).collect(),
            pooled: self.pooled.clone(),
        };
        Bins::new(scorer, layout, &self.cells.grouped(members), missing_in, charge, self.remark())
    }

    /// At most `groups` groups that do not depend on the target: each of the commonest cells, and
    /// all others together. Cells with equally many rows fare alike, so that their names cannot
    /// matter.
    fn commonest(&self, groups: usize) -> Vec<Vec<usize>> {
        let mut rows: Vec<u64> = self.cells.iter().map(|cell| cell.rows() as u64).collect();
        rows.sort_unstable_by(|a, b| b.cmp(a));
        let limit = if rows.len() > groups { rows[groups - 1] } else { 0 };
        let (common, others): (Vec<usize>, Vec<usize>) =
            (0..rows.len()).partition(|&cell| self.cells.rows(cell) as u64 > limit);
        let others = (!others.is_empty()).then_some(others);
        common.into_iter().map(|cell| vec![cell]).chain(others).collect()
    }
}
