//! The best cuts among candidates, by the criterion and the trend asked for.

use super::{Found, Information, Objective, Phase, Rules, Scorer, Search, Sums};
use crate::count::Tally;
use crate::{Criterion, INFORMATIVE, Monotonic, Result, Workers};

/// A turn must improve the score by as much as makes a column informative.
const TURN_PRICE: f64 = -INFORMATIVE;

/// The best partition of occupied, ordered `cells`, if the rules allow any.
pub(crate) fn best_cuts(
    scorer: &Scorer,
    cells: &Tally,
    rules: &Rules,
    workers: &Workers,
) -> Result<Option<Found>> {
    let cuts = |weight| Cuts { scorer, cells: cells.len(), weight };
    let (score, lighter, information) =
        (cuts(1.0), cuts(scorer.weight()), Information::new(scorer));
    let other: Option<&dyn Objective> = match scorer.options.criterion {
        Criterion::Iv => Some(&information),
        _ if lighter.weight < 1.0 => Some(&lighter),
        _ => None,
    };
    let mut phases = rules.phases();
    // Whatever the bins are chosen by, only the full score can tell a turn from noise.
    if rules.monotonic.map_or(lighter.weight < 1.0, |trend| trend == Monotonic::Auto) {
        let search = Search::new(cells, &score, rules, workers)?;
        let mut best = search.linked(&Phase::STRAIGHT)?;
        let to_beat = best.as_ref().map_or(f64::INFINITY, |found| found.score - TURN_PRICE);
        let may_pay = search.unlinked.as_ref().is_some_and(|found| found.score < to_beat);
        let turned = if may_pay { search.linked(phases)? } else { None };
        match turned.filter(|found| found.score < to_beat) {
            None if best.is_some() => phases = &Phase::STRAIGHT,
            turned => best = turned,
        }
        // Bins that may turn at will would follow the noise under any lesser penalty.
        let other = other.filter(|_| phases != [Phase::Free]);
        if other.is_none() && rules.joining.is_none() {
            return Ok(best);
        }
        // Merged missing rows may yet force a turn.
        let search = Search::new(cells, other.unwrap_or(&score), rules, workers)?;
        return match search.best(phases)? {
            None => search.best(rules.phases()),
            found => Ok(found),
        };
    }
    Search::new(cells, other.unwrap_or(&score), rules, workers)?.best(phases)
}

/// The score of cuts chosen among candidates, with a weight on its penalty and charge.
struct Cuts<'a> {
    scorer: &'a Scorer<'a>,
    cells: usize,
    weight: f64,
}

impl Objective for Cuts<'_> {
    fn gains(&self, _: usize, sums: Sums, out: &mut [f64]) {
        self.scorer.gains(sums, out);
    }

    fn penalty(&self, bins: usize) -> f64 {
        self.weight * (self.scorer.penalty(bins) + self.scorer.cut_charge(self.cells, bins))
    }

    fn evidence(&self, gain: f64) -> f64 {
        self.scorer.cost.evidence(gain + self.scorer.aside_gain)
    }

    fn missing_gain(&self) -> f64 {
        self.scorer.cost.gain(self.scorer.missing(), self.scorer.options.guarded())
    }
}
