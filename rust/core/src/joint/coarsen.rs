//! Merges the bins of a joint table's columns while that improves its score.
//!
//! This is coordinate descent. From the best of a few starts, each column in turn gets its exact
//! best bins given those of the others, by the same dynamic program that bins a single column.

use super::table_counter::MAX_SUMS;
use super::{Axis, JointColumns, MergedBins, SparseTable, StartingBins};
use crate::cost::Cost;
use crate::count::add;
use crate::search::{
    ActiveConstraints, Objective, Phase, Scorer, Search, ln_choose, ln_factorial, tie_tolerance,
};
use crate::target::{BinSums, CellSums};
use crate::{Origin, Result};

/// The most times to go over all columns.
const ROUNDS: usize = 4;
/// With fewer rows to a cell than this, chance gives classes more evidence than the penalty allows
/// for. Among many tables, some would pass by it. So each parameter costs more, as cells get thin.
const AMPLE_CELL: f64 = 32.0;
/// How fast the penalty on a parameter grows with the cells per row, once cells are thin.
const THIN_PRICE: f64 = 8.0;

/// How the bins of each column of a table merge, and the table's score once they have.
pub(super) struct Coarsening {
    pub merges: Vec<MergedBins>,
    pub score: f64,
}

/// Scores a table against the target alone or, for an interaction, against its columns' main
/// effects.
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
    pub fn criterion(&self, table: &SparseTable, discounted: bool) -> (f64, f64) {
        let (gain, plain) = (table.gain(self.cost, discounted), &self.scorer.cost);
        let simpler = self.allowance.map_or(1, |_| table.free_effects(self.joint.axes));
        if table.len() == simpler {
            return (0.0, 0.0);
        }
        let counted =
            if discounted { (gain - self.allowance.unwrap_or(0.0)).max(0.0) } else { gain };
        let [model, simpler] = [table.len(), simpler].map(|cells| plain.parameters(cells));
        let mut penalty = self.scorer.price(model, simpler);
        if discounted && table.columns.len() > 1 && self.joint.layout.task.is_discrete() {
            let thinness = table.len() as f64 / self.scorer.independent_rows() - 1.0 / AMPLE_CELL;
            penalty += THIN_PRICE * (model - simpler) * thinness.max(0.0);
        }
        (penalty - self.cost.evidence(counted), gain)
    }

    /// The charge for merging a column into `bins` bins, before the [`Self::refund`] of each.
    fn charge(&self, axis: &Axis, bins: usize) -> f64 {
        match &axis.origin {
            Origin::Fixed => 0.0,
            // What was chosen for a column's main effect says nothing about an interaction.
            Origin::Searched { candidates, .. } if self.allowance.is_none() => {
                self.scorer.floored_cut_charge(candidates + 1, bins)
            }
            Origin::Grouped { sizes } if self.allowance.is_none() => {
                self.scorer.group_charge(sizes.iter().sum(), bins)
            }
            _ if axis.value_bins <= 2 => 0.0,
            // Every column has such bins, effect or not, so their number must be paid for too.
            Origin::Searched { .. } | Origin::Grouped { .. } | Origin::EqualFrequency => self
                .scorer
                .charge(ln_choose(axis.value_bins - 1, bins - 1) + 2.0 * (bins as f64).ln()),
        }
    }

    /// The part of the charge that a bin of the groups `start..end` of levels takes back.
    fn refund(&self, axis: &Axis, start: usize, end: usize) -> f64 {
        if let (Origin::Grouped { sizes }, None) = (&axis.origin, self.allowance) {
            return self.scorer.charge(ln_factorial(sizes[start..end].iter().sum()));
        }
        0.0
    }

    /// The score and the gain of the table `fine` after these `merges`.
    fn score(&self, fine: &SparseTable, merges: &[impl AsRef<MergedBins>]) -> (f64, f64) {
        let is_whole = merges.iter().all(|merged| merged.as_ref().is_whole());
        let discounted = self.scorer.settings.is_corrected();
        let (mut score, gain) = if is_whole {
            self.criterion(fine, discounted)
        } else {
            self.criterion(&fine.merged(merges), discounted)
        };
        for (&column, merged) in fine.columns.iter().zip(merges) {
            let (axis, edges) = (&self.joint.axes[column], &merged.as_ref().edges);
            score += self.charge(axis, edges.len() - 1);
            score -= edges.windows(2).map(|pair| self.refund(axis, pair[0], pair[1])).sum::<f64>();
        }
        (score, gain)
    }

    /// The merges of a table's columns at one of their starts.
    pub fn start(&self, fine: &SparseTable, start: usize) -> Vec<&MergedBins> {
        fine.columns.iter().map(|&column| &self.starting_bins[column].0[start]).collect()
    }

    /// The least score of a table at any start, and the number of that start.
    pub fn best_start(&self, fine: &SparseTable) -> (f64, usize) {
        let mut best = (self.score(fine, &self.start(fine, 0)).0, 0);
        for start in 1..=StartingBins::ALL {
            let is_same_as = |before: usize| {
                let mut starting_bins =
                    fine.columns.iter().map(|&column| &self.starting_bins[column].0);
                starting_bins.all(|starts| starts[before].edges == starts[start].edges)
            };
            if !(0..start).any(is_same_as) {
                let (score, _) = self.score(fine, &self.start(fine, start));
                if score < best.0 - tie_tolerance(score) {
                    best = (score, start);
                }
            }
        }
        best
    }

    /// The best bins that can be reached from the best start.
    pub fn coarsen(&self, fine: &SparseTable) -> Result<Coarsening> {
        self.descend(fine, self.start(fine, self.best_start(fine).1))
    }

    /// From these `merges` on, gives each column in turn its best bins beside the others'.
    pub fn descend(&self, fine: &SparseTable, merges: Vec<&MergedBins>) -> Result<Coarsening> {
        let (mut score, mut gain) = self.score(fine, &merges);
        let mut merges: Vec<MergedBins> = merges.into_iter().cloned().collect();
        let mut unchanged = 0;
        for axis in (0..merges.len()).cycle().take(ROUNDS * merges.len()) {
            unchanged += 1;
            if let Some(merged) =
                self.along(fine, &merges, axis, gain)?.filter(|merged| *merged != merges[axis])
            {
                let before = std::mem::replace(&mut merges[axis], merged);
                match self.score(fine, &merges) {
                    better if better.0 < score - tie_tolerance(better.0) => {
                        ((score, gain), unchanged) = (better, 0)
                    }
                    _ => merges[axis] = before,
                }
            }
            if unchanged == merges.len() {
                break;
            }
        }
        Ok(Coarsening { merges, score })
    }

    /// The best merges for the column `axis`, with the evidence taken as a straight line through
    /// `gain`.
    fn along(
        &self,
        fine: &SparseTable,
        merges: &[MergedBins],
        axis: usize,
        gain: f64,
    ) -> Result<Option<MergedBins>> {
        let (column, plain) = (fine.columns[axis], &self.scorer.cost);
        let (coded, mut cells) = (&self.joint.axes[column], self.joint.margins[column].clone());
        // A column must keep two bins to take part.
        let fewest = if cells.split_off(coded.value_bins).total().rows() > 0.0 { 1 } else { 2 };
        let price = self.scorer.price(plain.parameters(2), plain.parameters(1));
        if coded.origin == Origin::Fixed || coded.value_bins <= fewest || !price.is_finite() {
            return Ok(None);
        }
        let (strata, count) = fine.numbers(merges, Some(axis));
        let slab = count * fine.sums.width();
        if slab * coded.value_bins > MAX_SUMS {
            return Ok(None);
        }
        let mut slabs = vec![0.0; slab * coded.value_bins];
        for ((&stratum, cell), place) in strata.iter().zip(fine.sums.iter()).zip(fine.places()) {
            if let Some(sums) = slabs.chunks_exact_mut(slab).nth(place[axis].into()) {
                cell.iter()
                    .enumerate()
                    .for_each(|(position, sum)| sums[position * count + stratum as usize] += sum);
            }
        }

        // For an interaction, the column's main effect has paid for one cell of each bin.
        let (slope, paid) = (self.cost.slope(gain), self.allowance.map_or(0.0, |_| price));
        let mut gains = vec![0.0; count];
        let mut from = |start: usize| {
            let mut sums = vec![0.0; slab];
            let to = |(end, bin_sums): (usize, &[f64])| {
                add(&mut sums, bin_sums);
                self.cost.gains(
                    BinSums { values: &sums, stride: count },
                    self.scorer.settings.is_corrected(),
                    &mut gains,
                );
                let cells = gains.iter().zip(&sums).filter(|(_, rows)| **rows > 0.0);
                cells.map(|(gain, _)| slope * gain - price).sum::<f64>()
                    + paid
                    + self.refund(coded, start, end + 1)
            };
            slabs.chunks_exact(slab).enumerate().skip(start).map(to).collect()
        };
        let objective = Along {
            table_scorer: self,
            axis: coded,
            gains: (0..coded.value_bins).map(&mut from).collect(),
        };
        let constraints = ActiveConstraints::new(self.scorer, None).for_merging(fewest);
        let partition = Search::new(&cells, &objective, &constraints, self.joint.workers)?
            .best(&[Phase::Free])?;
        Ok(partition.map(|partition| MergedBins::new(coded, partition.edges)))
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
