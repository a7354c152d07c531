//! What the table of each pair of columns gains over their two effects added up.

use super::coarsen::{Judge, Ladder};
use super::{Crosser, Crossing, Joint, Table, rank};
use crate::additive::TwoWay;
use crate::count::Tally;
use crate::search::{Residuals, Scorer, ln_choose};
use crate::{Origin, Result, Task};

/// Bins hide a part of each column's effect. If two columns go together, each shows a part of what
/// the other's hide, which does not add up. It stays under this share of the two effects.
const HIDDEN_SHARE: f64 = 0.01;
/// Effects on classes may add up on a scale that is neither the rate nor the log-odds. What that
/// leaves stays under this share of the lesser effect.
const SCALE_SHARE: f64 = 0.01;

impl Joint<'_> {
    /// The interaction of every pair, best first.
    pub fn interactions(&self) -> Result<Vec<Crossing>> {
        let (scorer, ladders, columns) = (self.scorer(), self.ladders(false)?, self.axes.len());
        let with_later = |first: usize| {
            let mut found = Vec::new();
            Crosser::new(self, &[first])?.each(&Vec::from_iter(first + 1..columns), |table| {
                found.push(self.interaction(&scorer, &ladders, &table)?);
                Ok(())
            })?;
            Ok(found)
        };
        let found = self.workers.map(
            (0..columns - 1).collect(),
            self.effort(columns * columns / 2),
            with_later,
        )?;
        let mut pairs: Vec<Crossing> = found.into_iter().flatten().collect();
        rank(&mut pairs, |pair| (pair.score, &pair.columns));
        Ok(pairs)
    }

    /// The effects are fitted on all bins. What they leave is scored in the bins that show it best.
    fn interaction(&self, scorer: &Scorer, ladders: &[Ladder], fine: &Table) -> Result<Crossing> {
        let (shape, residuals) = (self.shape, Residuals(self.shape));
        let places: Vec<[usize; 2]> =
            fine.places().map(|place| [place[0].into(), place[1].into()]).collect();
        let table = TwoWay::new(
            shape,
            &fine.sums,
            &places,
            [0, 1].map(|axis| self.axes[fine.columns[axis]].bins),
        );
        let mut fitted = table.fitted(&table.fit());
        let mut misfit = table.misfit(&fitted);
        if shape.classes.is_some() {
            let rates = table.fitted(&table.linear());
            if let less = table.misfit(&rates)
                && less < misfit - 1e-9 * scorer.cost.slope(0.0).recip()
            {
                (fitted, misfit) = (rates, less);
            }
        }
        let mut left = Tally::zeros(residuals.width(), fine.len());
        for (index, cell) in fine.sums.iter().enumerate() {
            residuals.add_cell(cell, fitted.cell(index), left.cell_mut(index));
        }

        let cost = residuals.cost(self.options, &scorer.total, &left.total());
        let allowance = self.allowance(scorer, fine, fine.gain(&*scorer.cost, false) - misfit);
        let judge = Judge {
            joint: self,
            scorer,
            ladders,
            cost: cost.as_deref().unwrap_or(&*scorer.cost),
            allowance: Some(allowance),
        };
        let left = fine.holding(left);
        let mut coarse = judge.coarsen(&left)?;
        let (delta_aic, gain) = judge.criterion(&left.merged(&coarse.edges), false);
        coarse.score += scorer.charge(ln_choose(self.axes.len(), 2));

        let (center, scale) = match self.options.task {
            Task::Continuous { center, scale } => (center, scale),
            Task::Classes { .. } => (0.0, 1.0),
        };
        let mut totals = Tally::zeros(1 + fitted.width(), 0);
        for (cell, means) in fine.sums.iter().zip(fitted.iter()) {
            let weight = shape.weight(cell);
            totals.push(&Vec::from_iter(
                std::iter::once(weight).chain(means.iter().map(|mean| mean * weight)),
            ));
        }
        let totals = fine.holding(totals).merged(&coarse.edges).sorted().sums;
        let expected = totals
            .iter()
            .flat_map(|cell| cell[1..].iter().map(|sum| center + scale * sum / cell[0]));
        Ok(Crossing {
            expected: expected.collect(),
            ..Crossing::new(fine, coarse, delta_aic, scorer.cost.explained(gain))
        })
    }

    /// What two effects that do add up, with this `gain`, may still seem to leave.
    fn allowance(&self, scorer: &Scorer, fine: &Table, gain: f64) -> f64 {
        let margins = [0, 1].map(|axis| &self.margins[fine.columns[axis]]);
        let alone = margins.map(|margin| scorer.gain(margin, false));
        let lesser = if self.shape.classes.is_some() { gain - alone[0].max(alone[1]) } else { 0.0 };
        // Pearson's mean square contingency of the two columns.
        let apart = |(place, cell): (&[u8], &[f64])| {
            cell[0] * cell[0]
                / (margins[0].rows(place[0].into()) * margins[1].rows(place[1].into()))
        };
        let together = fine.places().zip(fine.sums.iter()).map(apart).sum::<f64>() - 1.0;
        let hides = fine.columns.iter().any(|&column| self.axes[column].origin != Origin::Fixed);
        let hidden = if hides { together.min(1.0) * gain } else { 0.0 };
        (HIDDEN_SHARE * hidden + SCALE_SHARE * lesser).max(0.0)
    }
}
