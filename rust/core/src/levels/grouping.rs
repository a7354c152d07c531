//! Groups levels by running the dynamic program along their order.

use super::order::positions;
use crate::count::Tally;
use crate::search::{Objective, Scorer, Sums, ln_choose, ln_factorial, partition};
use crate::sketch::thin;
use crate::{Result, Workers};

/// The most times to search again with the slope of the evidence at the last result.
const ROUNDS: usize = 4;

/// Levels in groups.
pub(super) struct Grouping {
    /// The levels of each group.
    pub members: Vec<Vec<usize>>,
    pub bins: Tally,
    pub charge: f64,
}

/// The score with its evidence replaced by the tangent at one gain. The charge depends on the size
/// of each group, and only on a straight line can that be added to the group's gain.
struct Tangent<'a> {
    scorer: &'a Scorer<'a>,
    /// How many levels come before each cell, and in all.
    starts: &'a [usize],
    /// The part of the charge that a group of each size takes back.
    refunds: &'a [f64],
    gain: f64,
}

impl Tangent<'_> {
    fn charge(&self, groups: usize) -> f64 {
        let levels = self.refunds.len() - 1;
        self.scorer
            .charge(ln_factorial(levels) + ln_choose(levels - 1, groups - 1) - ln_factorial(groups))
    }
}

impl Objective for Tangent<'_> {
    fn gains(&self, start: usize, sums: Sums, out: &mut [f64]) {
        self.scorer.gains(sums, out);
        let slope = self.scorer.cost.slope(self.gain);
        for (gain, end) in out.iter_mut().zip(&self.starts[start + 1..]) {
            *gain = slope * *gain + self.refunds[end - self.starts[start]];
        }
    }

    fn penalty(&self, bins: usize) -> f64 {
        self.scorer.penalty(bins) + self.charge(bins)
    }

    fn evidence(&self, gain: f64) -> f64 {
        let cost = &self.scorer.cost;
        gain + cost.evidence(self.gain)
            + cost.slope(self.gain) * (self.scorer.missing_gain() - self.gain)
    }
}

/// The best grouping found of two or more `levels`.
pub(super) fn group(scorer: &Scorer, levels: &Tally, workers: &Workers) -> Result<Grouping> {
    let options = scorer.options;
    let positions = positions(scorer, levels);
    let mut order: Vec<usize> = (0..levels.len()).collect();
    order.sort_by_key(|&level| positions[level]);
    let mut sorted = Tally::zeros(levels.width(), 0);
    order.iter().for_each(|&level| sorted.push(levels.cell(level)));

    // Levels in the same place stay together, so that their names cannot matter.
    let moves = (1..order.len()).filter(|&i| positions[order[i - 1]] < positions[order[i]]);
    let places: Vec<usize> = std::iter::once(0).chain(moves).chain([order.len()]).collect();
    let thinned =
        thin(sorted.between(&places).iter().map(|place| place[0] as u64), options.max_candidates);
    let starts: Vec<usize> = thinned.into_iter().map(|place| places[place]).collect();
    let cells = sorted.between(&starts);
    let refunds: Vec<f64> =
        (0..=order.len()).map(|size| scorer.charge(ln_factorial(size))).collect();

    let whole = cells.between(&[0, cells.len()]);
    let mut least = scorer.criterion(&whole, options.search_cost);
    let mut best = Grouping { members: vec![order.clone()], bins: whole, charge: 0.0 };
    // Start from the most that can be explained, where the evidence is steepest.
    let mut tangent =
        Tangent { scorer, starts: &starts, refunds: &refunds, gain: scorer.gain(&cells, false) };
    for _ in 0..ROUNDS {
        let edges = partition(&cells, &tangent, options.max_bins, scorer.min_rows(), workers)?;
        let members: Vec<Vec<usize>> =
            edges.windows(2).map(|pair| order[starts[pair[0]]..starts[pair[1]]].to_vec()).collect();
        let charge = tangent.charge(members.len())
            - members.iter().map(|group| refunds[group.len()]).sum::<f64>();
        let bins = cells.between(&edges);
        let (gain, score) = (
            scorer.gain(&bins, options.search_cost),
            scorer.criterion(&bins, options.search_cost) + charge,
        );
        if members.len() > 1 && score < least - 1e-9 * score.abs().max(1.0) {
            (least, best) = (score, Grouping { members, bins, charge });
        }
        if scorer.cost.slope(gain) == scorer.cost.slope(tangent.gain) {
            break;
        }
        tangent.gain = gain;
    }
    Ok(best)
}
