//! The best cuts among candidates, by the criterion and the trend asked for.

use super::{
    ActiveConstraints, InformationValue, Objective, Partition, Phase, Scorer, Search, merge_alike,
};
use crate::cost::BinSums;
use crate::count::Tally;
use crate::{Criterion, INFORMATIVE, Monotonic, Result, Workers};

/// A turn must improve the score by as much as makes a column informative.
const TURN_PRICE: f64 = -INFORMATIVE;

/// The partition that was asked for, and the one with the best full score, if that is another.
pub(crate) struct BestCuts {
    pub found: Partition,
    pub by_score: Option<Partition>,
    /// The number of bins before alike ones merged.
    pub searched_bins: usize,
}

/// The best partition of occupied, ordered `cells`, if the rules allow any.
pub(crate) fn best_cuts(
    scorer: &Scorer,
    cells: &Tally,
    constraints: &ActiveConstraints,
    workers: &Workers,
) -> Result<Option<BestCuts>> {
    let best = |found: Option<Partition>, by_score: Option<Partition>| {
        let merge = |found| merge_alike(scorer, cells, found, constraints, workers);
        let searched_bins = found.as_ref().map_or(0, |found| found.edges.len() - 1);
        let Some(found) = found.map_or(Ok(None), merge)? else { return Ok(None) };
        Ok(Some(BestCuts { found, by_score: by_score.map_or(Ok(None), merge)?, searched_bins }))
    };
    let cuts = |weight| Cuts { scorer, cells: cells.len(), weight };
    let (score, lighter, information) =
        (cuts(1.0), cuts(scorer.weight()), InformationValue::new(scorer));
    let other: Option<&dyn Objective> = match scorer.options.criterion {
        Criterion::Iv => Some(&information),
        _ if lighter.weight < 1.0 => Some(&lighter),
        _ => None,
    };
    let mut phases = constraints.phases();
    // Whatever the bins are chosen by, only the full score can tell a turn from noise.
    if constraints.monotonic.map_or(lighter.weight < 1.0, |trend| trend == Monotonic::Auto) {
        let search = Search::new(cells, &score, constraints, workers)?;
        let mut by_score = search.linked(&Phase::STRAIGHT)?;
        // The toll on scarce cuts only steers the search.
        let own_score = |found: &Partition| {
            let (cells, bins) = (cells.len(), found.edges.len() - 1);
            found.score - scorer.floored_cut_charge(cells, bins) + scorer.cut_charge(cells, bins)
        };
        let to_beat = by_score.as_ref().map_or(f64::INFINITY, own_score) - TURN_PRICE;
        let pays = |found: &Partition| own_score(found) < to_beat;
        let may_pay = search.unlinked.as_ref().is_some_and(pays);
        let turned = if may_pay { search.linked(phases)? } else { None };
        match turned.filter(pays) {
            None if by_score.is_some() => phases = &Phase::STRAIGHT,
            turned => by_score = turned,
        }
        // Bins that may turn at will would follow the noise under any lesser penalty.
        let other = other.filter(|_| phases != [Phase::Free]);
        if other.is_none() && constraints.joining.is_none() {
            return best(by_score, None);
        }
        // Merged missing rows may yet force a turn.
        let search = Search::new(cells, other.unwrap_or(&score), constraints, workers)?;
        let found = match search.best(phases)? {
            None => search.best(constraints.phases())?,
            found => found,
        };
        return best(found, by_score.filter(|_| other.is_some()));
    }
    let search = |objective| Search::new(cells, objective, constraints, workers)?.best(phases);
    match other {
        Some(other) => best(search(other)?, search(&score)?),
        None => best(search(&score)?, None),
    }
}

/// The score of cuts chosen among candidates, with a weight on its penalty and charge.
struct Cuts<'a> {
    scorer: &'a Scorer<'a>,
    cells: usize,
    weight: f64,
}

impl Objective for Cuts<'_> {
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
        self.scorer.cost.gain(self.scorer.missing(), self.scorer.options.guarded())
    }
}
