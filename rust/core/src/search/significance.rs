//! `max_pvalue`: merges bins until each differs from its neighbours beyond chance.

use super::{ActiveConstraints, InformationValue, Objective, Partition, Scorer, Search};
use crate::cost::BinSums;
use crate::count::{Tally, add};
use crate::{Criterion, Result, Workers};

/// The greatest gain, whatever it costs.
struct Gain<'a>(&'a Scorer<'a>);

impl Objective for Gain<'_> {
    fn gains(&self, _: usize, sums: BinSums, out: &mut [f64]) {
        self.0.gains(sums, out);
    }

    fn penalty(&self, _: usize) -> f64 {
        0.0
    }

    fn evidence(&self, gain: f64) -> f64 {
        gain
    }
}

/// `found` if its neighbours differ, or else the best among its own cuts in ever fewer bins until
/// they do. The dynamic program cannot hold this rule, which depends on the sizes of two bins.
pub(crate) fn merge_alike(
    scorer: &Scorer,
    cells: &Tally,
    found: Partition,
    constraints: &ActiveConstraints,
    workers: &Workers,
) -> Result<Option<Partition>> {
    let differ = |found: &Partition| {
        let mut bins = cells.between(&found.edges);
        match found.host.zip(constraints.joining.as_ref()) {
            Some((host, missing)) => add(bins.cell_mut(host), missing),
            None => bins = constraints.merged(bins),
        }
        constraints.neighbours_differ(&bins)
    };
    if differ(&found) {
        return Ok(Some(found));
    }
    let (bins, information) = (cells.between(&found.edges), InformationValue::new(scorer));
    let objective: &dyn Objective =
        if scorer.options.criterion == Criterion::Iv { &information } else { &Gain(scorer) };
    for most in (constraints.min_bins..bins.len()).rev() {
        let constraints = constraints.with_max_bins(most);
        let Some(mut fewer) =
            Search::new(&bins, objective, &constraints, workers)?.best(constraints.phases())?
        else {
            break;
        };
        fewer.edges.iter_mut().for_each(|edge| *edge = found.edges[*edge]);
        if differ(&fewer) {
            return Ok(Some(fewer));
        }
    }
    Ok(None)
}
