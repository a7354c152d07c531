//! What the table of each pair of columns gains over their two effects added up.

use super::coarsen::{Coarsening, TableScorer};
use super::{Axis, JointColumns, JointTable, SparseTable, StartingBins, TableCounter, rank};
use crate::cost::{Cost, Residuals};
use crate::count::{SumsLayout, Tally};
use crate::joint::additive::TwoWay;
use crate::search::{Scorer, ln_choose, slack};
use crate::{Origin, Result};

/// Bins hide a part of a column's effect. If two columns go together, each shows some of what the
/// other's bins hide, and that does not add up. For k bins it stays under this share of the effects
/// over k²,
const SMOOTH_SHARE: f64 = 0.5;
/// and under this share of what finer cells show to be hidden.
const SHOWN_SHARE: f64 = 0.2;
/// A table's evidence is beyond chance from so many standard deviations on.
const DEVIATIONS: f64 = 3.0;
/// Effects on classes may add up on a scale that is neither the rate nor the log-odds. What that
/// leaves stays under this share of the lesser effect.
const SCALE_SHARE: f64 = 0.01;
/// So do effects on a target that has been clipped, which it is in at most this share of the rows.
const CLIPPED_SHARE: f64 = 0.02;

impl JointColumns<'_> {
    /// The interaction of every pair, best first.
    pub fn interactions(&self) -> Result<Vec<JointTable>> {
        let (scorer, starting_bins, columns) =
            (self.scorer(), self.starting_bins(false)?, self.axes.len());
        let variants = self.options.variants();
        let variants = Vec::from_iter(
            variants[1..].iter().map(|own| Scorer::new(&self.margins[0], &self.nothing, own)),
        );
        let with_later = |first: usize| {
            let mut found = Vec::new();
            TableCounter::new(self, &[first])?.each(
                &Vec::from_iter(first + 1..columns),
                |table| {
                    let mut best = self.interaction(&scorer, &starting_bins, &table)?;
                    for variant in &variants {
                        let other = self.interaction(variant, &starting_bins, &table)?;
                        best =
                            if other.score < best.score - slack(best.score) { other } else { best };
                    }
                    found.push(best);
                    Ok(())
                },
            )?;
            Ok(found)
        };
        let found = self.workers.map(
            (0..columns - 1).collect(),
            self.effort(columns * columns / 2),
            with_later,
        )?;
        let mut pairs: Vec<JointTable> = found.into_iter().flatten().collect();
        rank(&mut pairs, |pair| (pair.score, &pair.columns));
        Ok(pairs)
    }

    /// The effects are fitted on all bins. For classes, the pair must depart both from effects that
    /// add up in the log-odds and from effects that add up in the rates.
    fn interaction(
        &self,
        scorer: &Scorer,
        starting_bins: &[StartingBins],
        fine: &SparseTable,
    ) -> Result<JointTable> {
        let places: Vec<[usize; 2]> =
            fine.places().map(|place| [place[0].into(), place[1].into()]).collect();
        let sizes = [0, 1].map(|axis| self.axes[fine.columns[axis]].bins);
        let scored = fine.sums.part(SumsLayout::of(scorer.options).scored());
        let table = TwoWay::new(self.layout, &scored, &places, sizes);
        let linear = table.linear();
        let mut fitted = match self.layout.classes {
            Some(_) => table.fitted(&table.fit()),
            None => table.fitted(&linear),
        };
        let gain = fine.gain(&*scorer.cost, false) - table.misfit(&fitted);
        let allowance = Some(self.allowance(scorer, fine, gain, table.cancelling(&linear)));
        let table_scorer =
            TableScorer { joint: self, scorer, starting_bins, cost: &*scorer.cost, allowance };
        let mut coarse = self.departure(table_scorer, fine, &fitted)?;
        if self.layout.classes.is_some() && coarse.score < 0.0 {
            let in_rates = table.fitted(&table.reweighted(linear));
            let other = self.departure(table_scorer, fine, &in_rates)?;
            if other.score > coarse.score + slack(coarse.score) {
                (coarse, fitted) = (other, in_rates);
            }
        }
        coarse.score += scorer.charge(ln_choose(self.axes.len(), 2));
        if self.options.clip.is_some() {
            let table = TwoWay::new(self.layout, &fine.sums, &places, sizes);
            fitted = table.fitted(&table.linear());
        }
        let scorer = &self.textbook_scorer();
        Ok(self.describe(
            TableScorer { scorer, cost: &*scorer.cost, ..table_scorer },
            fine,
            &fitted,
            coarse,
        ))
    }

    /// What `fitted` means leave of the sums that `scorer` reads, and the cost of that if any is left.
    fn residuals(
        &self,
        scorer: &Scorer,
        fine: &SparseTable,
        fitted: &Tally,
    ) -> (SparseTable, Option<Box<dyn Cost>>) {
        let (residuals, scored) = (Residuals(self.layout), SumsLayout::of(scorer.options).scored());
        let mut left = Tally::zeros(residuals.width(), fine.len());
        for (index, (cell, means)) in fine.sums.iter().zip(fitted.iter()).enumerate() {
            residuals.add_cell(&cell[scored.clone()], means, left.cell_mut(index));
        }
        let cost = residuals.cost(scorer.options, &scorer.total[scored], &left.total());
        (fine.holding(left), cost)
    }

    /// What is left of each cell by its `fitted` means, in the bins that show that best.
    fn departure(
        &self,
        table_scorer: TableScorer,
        fine: &SparseTable,
        fitted: &Tally,
    ) -> Result<Coarsening> {
        let (plain, (left, cost)) =
            (table_scorer.cost, self.residuals(table_scorer.scorer, fine, fitted));
        let Some(cost) = cost.as_deref() else {
            return Ok(Coarsening {
                edges: table_scorer.rung(fine, 0).into_iter().cloned().collect(),
                score: 0.0,
            });
        };
        let table_scorer = TableScorer { cost, ..table_scorer };
        let mut coarse = table_scorer.coarsen(&left)?;
        // An interaction in a corner may show in none of the coarse tables.
        let chance = plain.parameters(left.len()) - plain.parameters(left.free_effects(self.axes));
        if table_scorer.cost.evidence(left.gain(table_scorer.cost, true))
            > chance + DEVIATIONS * (2.0 * chance).sqrt()
        {
            let other = table_scorer.descend(&left, table_scorer.rung(&left, StartingBins::ALL))?;
            if other.score < coarse.score - slack(other.score) {
                coarse = other;
            }
        }
        Ok(coarse)
    }

    /// The `coarse` table, with what it departs by from the `fitted` means of the fine cells.
    fn describe(
        &self,
        table_scorer: TableScorer,
        fine: &SparseTable,
        fitted: &Tally,
        coarse: Coarsening,
    ) -> JointTable {
        let (plain, (left, cost)) =
            (table_scorer.cost, self.residuals(table_scorer.scorer, fine, fitted));
        let table_scorer = TableScorer { cost: cost.as_deref().unwrap_or(plain), ..table_scorer };
        let (delta_aic, gain) = table_scorer.criterion(&left.merged(&coarse.edges), false);
        let mut totals = Tally::zeros(1 + fitted.width(), fine.len());
        for (index, (cell, means)) in fine.sums.iter().zip(fitted.iter()).enumerate() {
            for (total, mean) in totals.cell_mut(index).iter_mut().zip([1.0].iter().chain(means)) {
                *total = self.layout.weight(cell) * mean;
            }
        }
        let totals = fine.holding(totals).merged(&coarse.edges).sorted().sums;
        let means = totals.iter().flat_map(|cell| cell[1..].iter().map(|total| total / cell[0]));
        let expected = means.map(|mean| self.options.task.unscaled(mean)).collect();
        JointTable { expected, ..JointTable::new(fine, coarse, delta_aic, plain.explained(gain)) }
    }

    /// What two effects that do add up may still seem to leave, if they have this `gain` together
    /// and would have so many times more if they were not `cancelling`.
    fn allowance(&self, scorer: &Scorer, fine: &SparseTable, gain: f64, cancelling: f64) -> f64 {
        let margins = [0, 1].map(|axis| &self.margins[fine.columns[axis]]);
        let alone = margins.map(|margin| scorer.gain(margin, false));
        let scale_share = match self.layout.classes {
            Some(_) => SCALE_SHARE,
            None if self.options.clip.is_some() && !scorer.options.ignores_clip => CLIPPED_SHARE,
            None => 0.0,
        };
        let lesser = gain - alone[0].max(alone[1]);
        // Pearson's mean square contingency of the two columns.
        let apart = |(place, cell): (&[u8], &[f64])| {
            cell[0] * cell[0]
                / (margins[0].rows(place[0].into()) * margins[1].rows(place[1].into()))
        };
        let together = fine.places().zip(fine.sums.iter()).map(apart).sum::<f64>() - 1.0;
        let hidden = |&column: &usize| {
            let Axis { origin, values, .. } = &self.axes[column];
            let smooth = SMOOTH_SHARE * gain * cancelling / (*values.max(&4) as f64).powi(2);
            match origin {
                Origin::Fixed => 0.0,
                Origin::Cut { candidates, .. } if candidates < values => 0.0,
                Origin::Cut { hidden, .. } => smooth.max(SHOWN_SHARE * hidden),
                _ => smooth,
            }
        };
        let hidden = fine.columns.iter().map(hidden).fold(0.0, f64::max);
        (hidden * together.min(1.0) + scale_share * lesser).max(0.0)
    }
}
