//! The best cuts among candidates, by the criterion and the trend asked for.
//!
//! Bins may be chosen by another objective than the score: the information value, or a lighter
//! penalty. The full score is then searched too, to say how strong the column is and whether a turn
//! in its trend is real.

use super::{
    ActiveConstraints, InformationValue, Objective, Partition, Phase, Scorer, Search, merge_alike,
};
use crate::count::Tally;
use crate::target::BinSums;
use crate::{Criterion, INFORMATIVE, Monotonic, Result, Workers};

/// A turn must improve the score by as much as makes a column informative.
const TURN_PRICE: f64 = -INFORMATIVE;

/// The result of a search for cuts.
pub(crate) struct BestCuts {
    /// The best partition by the objective that was asked for.
    pub partition: Partition,
    /// The partition with the best full score, if the objective was another.
    pub by_score: Option<Partition>,
    /// The number of bins before alike ones merged.
    pub searched_bins: usize,
}

/// The best partition of occupied, ordered `cells`, if the constraints allow any.
pub(crate) fn best_cuts(
    scorer: &Scorer,
    cells: &Tally,
    constraints: &ActiveConstraints,
    workers: &Workers,
) -> Result<Option<BestCuts>> {
    let best = |partition: Option<Partition>, by_score: Option<Partition>| {
        let merge = |partition| merge_alike(scorer, cells, partition, constraints, workers);
        let searched_bins = partition.as_ref().map_or(0, |partition| partition.edges.len() - 1);
        let Some(partition) = partition.map_or(Ok(None), merge)? else { return Ok(None) };
        Ok(Some(BestCuts { partition, by_score: by_score.map_or(Ok(None), merge)?, searched_bins }))
    };
    let cuts = |weight| CutScore { scorer, cells: cells.len(), weight };
    let (score, lighter, information) =
        (cuts(1.0), cuts(scorer.penalty_weight()), InformationValue::new(scorer));
    let other: Option<&dyn Objective> = match &information {
        Some(information) if scorer.settings.criterion() == Criterion::Iv => Some(information),
        _ if lighter.weight < 1.0 => Some(&lighter),
        _ => None,
    };
    let mut phases = constraints.phases();
    // Whatever the bins are chosen by, only the full score can tell a turn from noise.
    if constraints.monotonic.map_or(lighter.weight < 1.0, |trend| trend == Monotonic::Auto) {
        let search = Search::new(cells, &score, constraints, workers)?;
        let mut by_score = search.linked(&Phase::STRAIGHT)?;
        // The floor on the charge for cuts only steers the search.
        let final_score = |partition: &Partition| {
            let (cells, bins) = (cells.len(), partition.edges.len() - 1);
            partition.score - scorer.floored_cut_charge(cells, bins)
                + scorer.cut_charge(cells, bins)
        };
        let to_beat = by_score.as_ref().map_or(f64::INFINITY, final_score) - TURN_PRICE;
        let pays = |partition: &Partition| final_score(partition) < to_beat;
        let may_pay = search.unlinked.as_ref().is_some_and(pays);
        let turned = if may_pay { search.linked(phases)? } else { None };
        match turned.filter(pays) {
            None if by_score.is_some() => phases = &Phase::STRAIGHT,
            turned => by_score = turned,
        }
        // Bins that may turn at will would follow the noise under any lesser penalty.
        let other = other.filter(|_| phases != [Phase::Free]);
        if other.is_none() && !constraints.merge_missing {
            return best(by_score, None);
        }
        // Merged missing rows may yet force a turn.
        let search = Search::new(cells, other.unwrap_or(&score), constraints, workers)?;
        let partition = match search.best(phases)? {
            None => search.best(constraints.phases())?,
            partition => partition,
        };
        return best(partition, by_score.filter(|_| other.is_some()));
    }
    let search = |objective| Search::new(cells, objective, constraints, workers)?.best(phases);
    match other {
        Some(other) => best(search(other)?, search(&score)?),
        None => best(search(&score)?, None),
    }
}

/// The score of cuts chosen among candidates, with a weight on its penalty and charge.
struct CutScore<'a> {
    scorer: &'a Scorer<'a>,
    cells: usize,
    weight: f64,
}

impl Objective for CutScore<'_> {
    fn gains(&self, _: usize, sums: BinSums, out: &mut [f64]) {
        self.scorer.gains(sums, out);
    }

    fn penalty(&self, bins: usize) -> f64 {
        self.weight * (self.scorer.penalty(bins) + self.scorer.floored_cut_charge(self.cells, bins))
    }

    fn evidence(&self, gain: f64) -> f64 {
        self.scorer.cost.evidence(gain + self.scorer.aside_gain)
    }

    fn missing_gain(&self) -> f64 {
        self.scorer.cost.gain(self.scorer.missing(), self.scorer.settings.is_corrected())
    }
}
