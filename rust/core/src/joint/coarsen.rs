//! Merges the bins of a joint table's columns while that improves its score.

use super::table_counter::MAX_SUMS;
use super::{Axis, JointColumns, MergedBins, SparseTable, StartingBins};
use crate::cost::{BinSums, Cost};
use crate::count::add;
use crate::search::{
    ActiveConstraints, Objective, Phase, Scorer, Search, ln_choose, ln_factorial, slack,
};
use crate::{Origin, Result};

/// The most times to go over all columns.
const ROUNDS: usize = 4;
/// With fewer rows to a cell than this, chance gives classes more evidence than the penalty allows
/// for. Among many tables, some would pass by it. So each parameter costs more, as cells get thin.
const AMPLE_CELL: f64 = 32.0;
const THIN_PRICE: f64 = 8.0;

/// The edges of each column of a table, and its score with them.
pub(super) struct Coarsening {
    pub edges: Vec<MergedBins>,
    pub score: f64,
}

/// Scores a table against the target alone or, for an interaction, against its columns' own effects.
#[derive(Clone, Copy)]
pub(super) struct TableScorer<'a> {
    pub joint: &'a JointColumns<'a>,
    pub scorer: &'a Scorer<'a>,
    pub starting_bins: &'a [StartingBins],
    /// The cost of the table's sums, which for an interaction are residuals.
    pub cost: &'a dyn Cost,
    /// For an interaction, the gain that it must exceed to count at all.
    pub allowance: Option<f64>,
}

impl TableScorer<'_> {
    /// The criterion of a merged table, with no charge for a search, and its gain.
    pub fn criterion(&self, table: &SparseTable, guarded: bool) -> (f64, f64) {
        let (gain, plain) = (table.gain(self.cost, guarded), &self.scorer.cost);
        let simpler = self.allowance.map_or(1, |_| table.free_effects(self.joint.axes));
        if table.len() == simpler {
            return (0.0, 0.0);
        }
        let counted = if guarded { (gain - self.allowance.unwrap_or(0.0)).max(0.0) } else { gain };
        let [model, simpler] = [table.len(), simpler].map(|cells| plain.parameters(cells));
        let mut penalty = self.scorer.price(model, simpler);
        if guarded && table.columns.len() > 1 && self.joint.layout.classes.is_some() {
            let thinness = table.len() as f64 / self.scorer.independent_rows() - 1.0 / AMPLE_CELL;
            penalty += THIN_PRICE * (model - simpler) * thinness.max(0.0);
        }
        (penalty - self.cost.evidence(counted), gain)
    }

    /// The charge for so many bins of a column, before the `refund` of each.
    fn charge(&self, axis: &Axis, bins: usize) -> f64 {
        match &axis.origin {
            Origin::Fixed => 0.0,
            // What was chosen for a column's own effect says nothing about an interaction.
            Origin::Cut { candidates, .. } if self.allowance.is_none() => {
                self.scorer.floored_cut_charge(candidates + 1, bins)
            }
            Origin::Grouped(sizes) if self.allowance.is_none() => {
                self.scorer.group_charge(sizes.iter().sum(), bins)
            }
            _ if axis.values <= 2 => 0.0,
            // Every column has such bins, effect or not, so their number must be paid for too.
            _ => {
                self.scorer.charge(ln_choose(axis.values - 1, bins - 1) + 2.0 * (bins as f64).ln())
            }
        }
    }

    fn refund(&self, axis: &Axis, start: usize, end: usize) -> f64 {
        match &axis.origin {
            Origin::Grouped(sizes) if self.allowance.is_none() => {
                self.scorer.charge(ln_factorial(sizes[start..end].iter().sum()))
            }
            _ => 0.0,
        }
    }

    /// The score of `fine` with these `edges`, and its gain.
    fn score(&self, fine: &SparseTable, edges: &[impl AsRef<MergedBins>]) -> (f64, f64) {
        let is_whole = edges.iter().all(|own| own.as_ref().is_whole());
        let guarded = self.scorer.options.guarded();
        let (mut score, gain) = if is_whole {
            self.criterion(fine, guarded)
        } else {
            self.criterion(&fine.merged(edges), guarded)
        };
        for (&column, edges) in fine.columns.iter().zip(edges) {
            let (axis, edges) = (&self.joint.axes[column], &edges.as_ref().edges);
            score += self.charge(axis, edges.len() - 1);
            score -= edges.windows(2).map(|pair| self.refund(axis, pair[0], pair[1])).sum::<f64>();
        }
        (score, gain)
    }

    /// The edges of a table's columns on one rung of their ladders.
    pub fn rung(&self, fine: &SparseTable, rung: usize) -> Vec<&MergedBins> {
        fine.columns.iter().map(|&column| &self.starting_bins[column].0[rung]).collect()
    }

    /// The score on the best rung, and its number.
    pub fn glance(&self, fine: &SparseTable) -> (f64, usize) {
        let mut best = (self.score(fine, &self.rung(fine, 0)).0, 0);
        for rung in 1..=StartingBins::ALL {
            let repeats = |before: usize| {
                let mut starting_bins =
                    fine.columns.iter().map(|&column| &self.starting_bins[column].0);
                starting_bins.all(|own| own[before].edges == own[rung].edges)
            };
            if !(0..rung).any(repeats) {
                let (score, _) = self.score(fine, &self.rung(fine, rung));
                if score < best.0 - slack(score) {
                    best = (score, rung);
                }
            }
        }
        best
    }

    /// The best bins that can be reached from the best rung.
    pub fn coarsen(&self, fine: &SparseTable) -> Result<Coarsening> {
        self.descend(fine, self.rung(fine, self.glance(fine).1))
    }

    /// From these `edges` on, gives each column in turn its best bins beside the others'.
    pub fn descend(&self, fine: &SparseTable, edges: Vec<&MergedBins>) -> Result<Coarsening> {
        let (mut score, mut gain) = self.score(fine, &edges);
        let mut edges: Vec<MergedBins> = edges.into_iter().cloned().collect();
        let mut unchanged = 0;
        for axis in (0..edges.len()).cycle().take(ROUNDS * edges.len()) {
            unchanged += 1;
            if let Some(own) =
                self.along(fine, &edges, axis, gain)?.filter(|own| *own != edges[axis])
            {
                let before = std::mem::replace(&mut edges[axis], own);
                match self.score(fine, &edges) {
                    better if better.0 < score - slack(better.0) => {
                        ((score, gain), unchanged) = (better, 0)
                    }
                    _ => edges[axis] = before,
                }
            }
            if unchanged == edges.len() {
                break;
            }
        }
        Ok(Coarsening { edges, score })
    }

    /// The best edges for one column, with the evidence taken as a straight line through `gain`.
    fn along(
        &self,
        fine: &SparseTable,
        edges: &[MergedBins],
        axis: usize,
        gain: f64,
    ) -> Result<Option<MergedBins>> {
        let (column, plain) = (fine.columns[axis], &self.scorer.cost);
        let (own, mut cells) = (&self.joint.axes[column], self.joint.margins[column].clone());
        // A column must keep two bins to take part.
        let fewest = if cells.split_off(own.values).total()[0] > 0.0 { 1 } else { 2 };
        let price = self.scorer.price(plain.parameters(2), plain.parameters(1));
        if own.origin == Origin::Fixed || own.values <= fewest || !price.is_finite() {
            return Ok(None);
        }
        let (strata, count) = fine.numbers(edges, Some(axis));
        let slab = count * fine.sums.width();
        if slab * own.values > MAX_SUMS {
            return Ok(None);
        }
        let mut slabs = vec![0.0; slab * own.values];
        for ((&stratum, cell), place) in strata.iter().zip(fine.sums.iter()).zip(fine.places()) {
            if let Some(sums) = slabs.chunks_exact_mut(slab).nth(place[axis].into()) {
                cell.iter()
                    .enumerate()
                    .for_each(|(sum, own)| sums[sum * count + stratum as usize] += own);
            }
        }

        // For an interaction, the column's own effect has paid for one cell of each bin.
        let (slope, paid) = (self.cost.slope(gain), self.allowance.map_or(0.0, |_| price));
        let mut gains = vec![0.0; count];
        let mut from = |start: usize| {
            let mut sums = vec![0.0; slab];
            let to = |(end, more): (usize, &[f64])| {
                add(&mut sums, more);
                self.cost.gains(
                    BinSums { values: &sums, stride: count },
                    self.scorer.options.guarded(),
                    &mut gains,
                );
                let cells = gains.iter().zip(&sums).filter(|(_, rows)| **rows > 0.0);
                cells.map(|(gain, _)| slope * gain - price).sum::<f64>()
                    + paid
                    + self.refund(own, start, end + 1)
            };
            slabs.chunks_exact(slab).enumerate().skip(start).map(to).collect()
        };
        let objective = Along {
            table_scorer: self,
            axis: own,
            gains: (0..own.values).map(&mut from).collect(),
        };
        let constraints = ActiveConstraints::new(self.scorer, None).for_merging(fewest);
        let found = Search::new(&cells, &objective, &constraints, self.joint.workers)?
            .best(&[Phase::Free])?;
        Ok(found.map(|found| MergedBins::new(own, found.edges)))
    }
}

/// The score along one column, where each bin's gain is net of the penalty on its cells.
struct Along<'a> {
    table_scorer: &'a TableScorer<'a>,
    axis: &'a Axis<'a>,
    gains: Vec<Vec<f64>>,
}

impl Objective for Along<'_> {
    fn gains(&self, start: usize, _: BinSums, out: &mut [f64]) {
        out[..self.gains[start].len()].copy_from_slice(&self.gains[start]);
    }

    fn penalty(&self, bins: usize) -> f64 {
        self.table_scorer.charge(self.axis, bins)
    }

    fn evidence(&self, gain: f64) -> f64 {
        gain
    }
}
