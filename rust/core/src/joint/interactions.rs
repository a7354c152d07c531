//! What the table of each pair of columns gains over their two effects added up.
//!
//! Additive effects are fitted to the pair's table, and the table of residuals is coarsened and
//! scored. Effects that do add up can still leave residuals, because bins are coarse or the scale
//! is another. An allowance for that is taken off the gain first.

use super::additive::TwoWay;
use super::coarsen::{Coarsening, TableScorer};
use super::{Axis, JointColumns, JointTable, SparseTable, StartingBins, TableCounter, rank};
use crate::cost::{Cost, Residuals};
use crate::count::Tally;
use crate::search::{Scorer, ln_choose, tie_tolerance};
use crate::target::CellSums;
use crate::{Origin, Result};

/// Bins miss a part of a column's effect. If two columns go together, each shows some of what the
/// other's bins miss, and that does not add up. For k bins it stays under this share of the effects
/// over k².
const SMOOTH_SHARE: f64 = 0.5;
/// What the other column shows also stays under this share of the gain that finer cells show within
/// the bins.
const SHOWN_SHARE: f64 = 0.2;
/// A table's evidence is beyond chance from this many standard deviations on.
const DEVIATIONS: f64 = 3.0;
/// Effects on classes may add up on a scale that is neither the rate nor the log-odds. What that
/// leaves stays under this share of the lesser effect.
const SCALE_SHARE: f64 = 0.01;
/// Effects on a clipped target no longer add up either. What that leaves stays under this share of
/// the lesser effect.
const CLIPPED_SHARE: f64 = 0.02;

impl JointColumns<'_> {
    /// The interaction of every pair, best first.
    pub fn interactions(&self) -> Result<Vec<JointTable>> {
        let (scorer, starting_bins, columns) =
            (self.scorer(self.settings), self.starting_bins(false)?, self.axes.len());
        let variants = self.settings.variants();
        let variants = Vec::from_iter(variants[1..].iter().map(|&variant| self.scorer(variant)));
        let with_later = |first: usize| {
            let mut pairs = Vec::new();
            TableCounter::new(self, &[first])?.for_each_table(
                &Vec::from_iter(first + 1..columns),
                |table| {
                    let mut best = self.interaction(&scorer, &starting_bins, &table)?;
                    for variant in &variants {
                        let other = self.interaction(variant, &starting_bins, &table)?;
                        best = if other.score < best.score - tie_tolerance(best.score) {
                            other
                        } else {
                            best
                        };
                    }
                    pairs.push(best);
                    Ok(())
                },
            )?;
            Ok(pairs)
        };
        let by_first = self.workers.map(
            (0..columns - 1).collect(),
            self.effort(columns * columns / 2),
            with_later,
        )?;
        let mut pairs: Vec<JointTable> = by_first.into_iter().flatten().collect();
        rank(&mut pairs, |pair| (pair.score, &pair.columns));
        Ok(pairs)
    }

    /// The interaction of one pair, whose effects are fitted on all bins. For classes, the pair
    /// must depart both from effects that add up in the log-odds and from effects that add up in
    /// the rates.
    fn interaction(
        &self,
        scorer: &Scorer,
        starting_bins: &[StartingBins],
        fine: &SparseTable,
    ) -> Result<JointTable> {
        let places: Vec<[usize; 2]> =
            fine.places().map(|place| [place[0].into(), place[1].into()]).collect();
        let sizes = [0, 1].map(|axis| self.axes[fine.columns[axis]].bins);
        let scored = fine.sums.part(scorer.settings.layout().scored());
        let table = TwoWay::new(self.layout, &scored, &places, sizes);
        let linear = table.linear();
        let mut fitted = table.fitted(table.nonlinear().as_ref().unwrap_or(&linear));
        let gain = fine.gain(&*scorer.cost, false) - table.misfit(&fitted);
        let allowance = Some(self.allowance(scorer, fine, gain, table.cancelling(&linear)));
        let table_scorer =
            TableScorer { joint: self, scorer, starting_bins, cost: &*scorer.cost, allowance };
        let mut coarse = self.departure(table_scorer, fine, &fitted)?;
        if coarse.score < 0.0
            && let Some(reweighted) = table.reweighted(linear)
        {
            let in_rates = table.fitted(&reweighted);
            let other = self.departure(table_scorer, fine, &in_rates)?;
            if other.score > coarse.score + tie_tolerance(coarse.score) {
                (coarse, fitted) = (other, in_rates);
            }
        }
        coarse.score += scorer.charge(ln_choose(self.axes.len(), 2));
        if self.settings.target.clip.is_some() {
            let table = TwoWay::new(self.layout, &fine.sums, &places, sizes);
            fitted = table.fitted(&table.linear());
        }
        let scorer = &self.scorer(self.settings.for_plain_sums());
        Ok(self.describe(
            TableScorer { scorer, cost: &*scorer.cost, ..table_scorer },
            fine,
            &fitted,
            coarse,
        ))
    }

    /// What `fitted` means leave of the sums that `scorer` reads, and the cost of that if any is
    /// left.
    fn residuals(
        &self,
        scorer: &Scorer,
        fine: &SparseTable,
        fitted: &Tally,
    ) -> (SparseTable, Option<Box<dyn Cost>>) {
        let (residuals, scored) = (Residuals(self.layout), scorer.settings.layout().scored());
        let mut residual = Tally::zeros(residuals.width(), fine.len());
        for (index, (cell, means)) in fine.sums.iter().zip(fitted.iter()).enumerate() {
            residuals.add_cell(&cell[scored.clone()], means, residual.cell_mut(index));
        }
        let cost =
            residuals.cost(&scorer.settings.target, &scorer.total[scored], &residual.total());
        (fine.holding(residual), cost)
    }

    /// The bins that best show how the cells of `fine` depart from their `fitted` means.
    fn departure(
        &self,
        table_scorer: TableScorer,
        fine: &SparseTable,
        fitted: &Tally,
    ) -> Result<Coarsening> {
        let (plain, (residual, cost)) =
            (table_scorer.cost, self.residuals(table_scorer.scorer, fine, fitted));
        let Some(cost) = cost.as_deref() else {
            return Ok(Coarsening {
                merges: table_scorer.start(fine, 0).into_iter().cloned().collect(),
                score: 0.0,
            });
        };
        let table_scorer = TableScorer { cost, ..table_scorer };
        let mut coarse = table_scorer.coarsen(&residual)?;
        // An interaction in a corner may show in none of the coarse tables.
        let chance =
            plain.parameters(residual.len()) - plain.parameters(residual.free_effects(self.axes));
        if table_scorer.cost.evidence(residual.gain(table_scorer.cost, true))
            > chance + DEVIATIONS * (2.0 * chance).sqrt()
        {
            let other = table_scorer
                .descend(&residual, table_scorer.start(&residual, StartingBins::ALL))?;
            if other.score < coarse.score - tie_tolerance(other.score) {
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
        let (plain, (residual, cost)) =
            (table_scorer.cost, self.residuals(table_scorer.scorer, fine, fitted));
        let table_scorer = TableScorer { cost: cost.as_deref().unwrap_or(plain), ..table_scorer };
        let (delta_aic, gain) = table_scorer.criterion(&residual.merged(&coarse.merges), false);
        // For each cell, its weight, and then its weight times each fitted mean.
        let mut totals = Tally::zeros(1 + fitted.width(), fine.len());
        for (index, (cell, means)) in fine.sums.iter().zip(fitted.iter()).enumerate() {
            for (total, mean) in totals.cell_mut(index).iter_mut().zip([1.0].iter().chain(means)) {
                *total = self.layout.weight(cell) * mean;
            }
        }
        let totals = fine.holding(totals).merged(&coarse.merges).sorted().sums;
        let means = totals.iter().flat_map(|cell| cell[1..].iter().map(|total| total / cell[0]));
        let expected = means.map(|mean| self.settings.target.task.unscaled(mean)).collect();
        JointTable { expected, ..JointTable::new(fine, coarse, delta_aic, plain.explained(gain)) }
    }

    /// The gain that two effects which do add up may still seem to leave. They have this `gain`
    /// together, and would have `cancelling` times more if they did not offset each other.
    fn allowance(&self, scorer: &Scorer, fine: &SparseTable, gain: f64, cancelling: f64) -> f64 {
        let margins = [0, 1].map(|axis| &self.margins[fine.columns[axis]]);
        let alone = margins.map(|margin| scorer.gain(margin, false));
        let scale_share = if self.layout.task.is_discrete() {
            SCALE_SHARE
        } else if self.settings.target.clip.is_some() && !scorer.settings.ignores_clip {
            CLIPPED_SHARE
        } else {
            0.0
        };
        let lesser = gain - alone[0].max(alone[1]);
        // Pearson's mean square contingency of the two columns.
        let apart = |(place, cell): (&[u8], &[f64])| {
            cell.rows() * cell.rows()
                / (margins[0].rows(place[0].into()) * margins[1].rows(place[1].into()))
        };
        let together = fine.places().zip(fine.sums.iter()).map(apart).sum::<f64>() - 1.0;
        let missed = |&column: &usize| {
            let Axis { origin, value_bins, .. } = &self.axes[column];
            let smooth = SMOOTH_SHARE * gain * cancelling / (*value_bins.max(&4) as f64).powi(2);
            match origin {
                Origin::Fixed => 0.0,
                Origin::Searched { candidates, .. } if candidates < value_bins => 0.0,
                Origin::Searched { gain_within_bins, .. } => {
                    smooth.max(SHOWN_SHARE * gain_within_bins)
                }
                Origin::EqualFrequency | Origin::Grouped { .. } => smooth,
            }
        };
        let missed = fine.columns.iter().map(missed).fold(0.0, f64::max);
        (missed * together.min(1.0) + scale_share * lesser).max(0.0)
    }
}
