//! `max_pvalue`: merges bins until each differs from its neighbours beyond chance.

use super::{ActiveConstraints, InformationValue, Objective, Partition, Scorer, Search};
use crate::count::{Tally, add};
use crate::target::BinSums;
use crate::{Constraints, Criterion, Result, Workers};

/// The objective of the greatest gain, without a penalty.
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

/// Returns `partition` if its neighbours differ, or else the best subset of its cuts, in ever fewer
/// bins until they do. The dynamic program cannot hold this constraint, which depends on the sizes
/// of two bins.
pub(crate) fn merge_alike(
    scorer: &Scorer,
    cells: &Tally,
    partition: Partition,
    constraints: &ActiveConstraints,
    workers: &Workers,
) -> Result<Option<Partition>> {
    let differ = |partition: &Partition| {
        let mut bins = cells.between(&partition.edges);
        match partition.missing_in.zip(constraints.missing_to_merge()) {
            Some((missing_in, missing)) => add(bins.cell_mut(missing_in), missing),
            None => bins = constraints.with_missing_merged(bins),
        }
        constraints.neighbours_differ(&bins)
    };
    if differ(&partition) {
        return Ok(Some(partition));
    }
    let (bins, information) = (cells.between(&partition.edges), InformationValue::new(scorer));
    let objective: &dyn Objective = match &information {
        Some(information) if scorer.settings.criterion() == Criterion::Iv => information,
        _ => &Gain(scorer),
    };
    for max_bins in (constraints.min_bins..bins.len()).rev() {
        let constraints = constraints.with(Constraints { max_bins, ..**constraints });
        let Some(mut fewer) =
            Search::new(&bins, objective, &constraints, workers)?.best(constraints.phases())?
        else {
            break;
        };
        fewer.edges.iter_mut().for_each(|edge| *edge = partition.edges[*edge]);
        if differ(&fewer) {
            return Ok(Some(fewer));
        }
    }
    Ok(None)
}
