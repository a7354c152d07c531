//! Groups levels by running the dynamic program along their order by target.
//!
//! The charge for a grouping depends on the size of each group, and the evidence need not be linear
//! in the gain. So the search runs on the evidence's tangent, and again at each new result until
//! the slope settles.

use super::order::positions;
use crate::count::Tally;
use crate::search::{
    ActiveConstraints, InformationValue, Objective, Partition, Scorer, Search, ln_factorial,
    merge_alike, tie_tolerance,
};
use crate::sketch::thin;
use crate::target::{BinSums, CellSums};
use crate::{Result, Workers};

/// The most times to search again with the slope of the evidence at the last result.
const ROUNDS: usize = 4;

/// Levels in groups.
pub(super) struct Grouping {
    /// The levels of each group.
    pub members: Vec<Vec<usize>>,
    /// The group that the missing rows are to join, if the nearest will not do.
    pub missing_in: Option<usize>,
    /// The charge for the search that found the groups.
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
    /// How much the penalty and the charge count.
    weight: f64,
    /// Whether the charge counts at all.
    is_charged: bool,
}

impl Tangent<'_> {
    fn charge(&self, groups: usize) -> f64 {
        self.scorer.group_charge(self.refunds.len() - 1, groups)
    }
}

impl Objective for Tangent<'_> {
    fn gains(&self, start: usize, sums: BinSums, out: &mut [f64]) {
        self.scorer.gains(sums, out);
        let slope = self.scorer.cost.slope(self.gain);
        let refund = if self.is_charged { self.weight } else { 0.0 };
        for (gain, end) in out.iter_mut().zip(&self.starts[start + 1..]) {
            *gain = slope * *gain + refund * self.refunds[end - self.starts[start]];
        }
    }

    fn penalty(&self, bins: usize) -> f64 {
        let charge = if self.is_charged { self.charge(bins) } else { 0.0 };
        self.weight * (self.scorer.penalty(bins) + charge)
    }

    fn evidence(&self, gain: f64) -> f64 {
        let cost = &self.scorer.cost;
        gain + cost.evidence(self.gain)
            + cost.slope(self.gain) * (self.scorer.aside_gain - self.gain)
    }
}

/// What a grouping is to be best in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Goal {
    /// The score.
    Score,
    /// The score, with the lighter penalty of a small table.
    LighterScore,
    /// The criterion without the charge for the search, for levels that are known to differ.
    Criterion,
    /// The information value.
    Information,
}

/// The best grouping of `levels` that the search finds, if the constraints allow any.
pub(super) fn group(
    goal: Goal,
    scorer: &Scorer,
    levels: &Tally,
    constraints: &ActiveConstraints,
    workers: &Workers,
) -> Result<Option<Grouping>> {
    let settings = scorer.settings;
    let by_information = goal == Goal::Information;
    let positions = positions(scorer, levels, !by_information && constraints.monotonic.is_none());
    let mut order: Vec<usize> = (0..levels.len()).collect();
    order.sort_by_key(|&level| positions[level]);
    let sorted = levels.select(&order);

    // Levels in the same place stay together, so that their names cannot matter, unless the
    // constraints may need them apart.
    let may_part = constraints.min_bins > 1 || constraints.max_bin_size.is_some();
    let moves =
        (1..order.len()).filter(|&i| may_part || positions[order[i - 1]] < positions[order[i]]);
    let places: Vec<usize> = std::iter::once(0).chain(moves).chain([order.len()]).collect();
    let thinned = thin(
        sorted.between(&places).iter().map(|place| place.rows() as u64),
        settings.options.max_candidates,
    );
    let starts: Vec<usize> = thinned.into_iter().map(|place| places[place]).collect();
    let cells = sorted.between(&starts);
    let refunds: Vec<f64> =
        (0..=order.len()).map(|size| scorer.charge(ln_factorial(size))).collect();

    let weight = if goal == Goal::LighterScore { scorer.penalty_weight() } else { 1.0 };
    let is_charged = goal != Goal::Criterion;
    let score = |groups: usize, charge: f64, gain: f64| {
        let charge = if is_charged { charge } else { 0.0 };
        weight * (scorer.penalty(groups) + charge) - scorer.cost.evidence(gain)
    };
    let (mut least, mut best) = (f64::INFINITY, None);
    let whole = cells.between(&[0, cells.len()]);
    if !by_information && constraints.hold_unsearched(&whole) {
        least = score(1, 0.0, scorer.gain(&whole, settings.is_corrected()));
        best = Some(Grouping { members: vec![order.clone()], missing_in: None, charge: 0.0 });
    }
    // Start from the most that can be explained, where the evidence is steepest.
    let mut tangent = Tangent {
        scorer,
        starts: &starts,
        refunds: &refunds,
        gain: scorer.gain(&cells, false),
        weight,
        is_charged,
    };
    let information = InformationValue::new(scorer);
    for _ in 0..ROUNDS {
        let objective: &dyn Objective = match &information {
            Some(information) if by_information => information,
            _ => &tangent,
        };
        let partition =
            Search::new(&cells, objective, constraints, workers)?.best(constraints.phases())?;
        let partition = partition.map_or(Ok(None), |searched| {
            merge_alike(scorer, &cells, searched, constraints, workers)
        })?;
        let Some(Partition { edges, missing_in, .. }) = partition else { break };
        let members: Vec<Vec<usize>> =
            edges.windows(2).map(|pair| order[starts[pair[0]]..starts[pair[1]]].to_vec()).collect();
        let refund: f64 = members.iter().map(|group| refunds[group.len()]).sum();
        let charge = if members.len() > 1 { tangent.charge(members.len()) - refund } else { 0.0 };
        let bins = cells.between(&edges);
        let gain = scorer.gain(&bins, settings.is_corrected());
        let score = score(members.len(), charge, gain);
        if best.is_none() || score < least - tie_tolerance(score) {
            (least, best) = (score, Some(Grouping { members, missing_in, charge }));
        }
        if scorer.cost.slope(gain) == scorer.cost.slope(tangent.gain) {
            break;
        }
        tangent.gain = gain;
    }
    Ok(best)
}
