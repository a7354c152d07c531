//! Coarser forms of a column's bins, for the search over a joint table to start from.

use super::{Axis, JointColumns};
use crate::count::Tally;
use crate::search::{ActiveConstraints, Scorer, best_cuts, subdivide};
use crate::{Constraints, Origin, Result};

/// Which of a column's bins of values have merged.
#[derive(Clone, PartialEq)]
pub(super) struct MergedBins {
    /// The edges that are left among the bins of values.
    pub edges: Vec<usize>,
    /// The new number of each bin, those aside included.
    numbers: Vec<u8>,
}

impl AsRef<Self> for MergedBins {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl MergedBins {
    pub fn new(axis: &Axis, edges: Vec<usize>) -> Self {
        let number = |bin: usize| {
            edges[1..].partition_point(|&edge| edge <= bin) + bin.saturating_sub(axis.value_bins)
        };
        Self { numbers: (0..axis.bins).map(|bin| number(bin) as u8).collect(), edges }
    }

    /// The new number of an original `bin`.
    #[inline(always)]
    pub fn bin(&self, bin: u8) -> u8 {
        self.numbers[usize::from(bin)]
    }

    /// The number of bins after merging, those aside included.
    pub fn bins(&self) -> usize {
        usize::from(self.numbers[self.numbers.len() - 1]) + 1
    }

    /// Whether no bins have merged.
    pub fn is_whole(&self) -> bool {
        self.bins() == self.numbers.len()
    }
}

/// The four starts of a search: a column in 2 bins, in 4, in the best bins for it alone, and in
/// all.
pub(super) struct StartingBins(pub [MergedBins; 4]);

impl StartingBins {
    /// The number of the start that keeps all bins.
    pub const ALL: usize = 3;
}

impl JointColumns<'_> {
    /// The starts of each column. With `by_target`, a column with an effect keeps most of that
    /// effect.
    pub(super) fn starting_bins(&self, by_target: bool) -> Result<Vec<StartingBins>> {
        let column_starts = |(axis, margin): (&Axis, &Tally)| {
            let (all, mut cells) = (Vec::from_iter(0..=axis.value_bins), margin.clone());
            cells.split_off(axis.value_bins);
            let merged_into = |bins: usize| -> Result<Vec<usize>> {
                Ok(match axis.origin {
                    Origin::Fixed => all.clone(),
                    _ if axis.value_bins <= bins => all.clone(),
                    Origin::Searched { .. } | Origin::Grouped { .. } if by_target => {
                        let scorer = Scorer::new(margin, &self.nothing_aside, self.settings);
                        let constraints = ActiveConstraints::new(&scorer, None).for_merging(bins);
                        let constraints =
                            constraints.with(Constraints { max_bins: bins, ..*constraints });
                        let best = best_cuts(&scorer, &cells, &constraints, self.workers)?;
                        best.map_or_else(|| all.clone(), |best| best.partition.edges)
                    }
                    Origin::Searched { .. } | Origin::Grouped { .. } | Origin::EqualFrequency => {
                        subdivide(&cells, vec![0, axis.value_bins], bins, 1.0, bins)
                    }
                })
            };
            let best_edges = match &axis.origin {
                Origin::Searched { best_edges, .. } => best_edges.clone(),
                Origin::EqualFrequency => merged_into(2)?,
                Origin::Fixed | Origin::Grouped { .. } => all.clone(),
            };
            Ok(StartingBins(
                [merged_into(2)?, merged_into(4)?, best_edges, all.clone()]
                    .map(|edges| MergedBins::new(axis, edges)),
            ))
        };
        self.workers.map(
            self.axes.iter().zip(&self.margins).collect(),
            self.effort(self.axes.len()),
            column_starts,
        )
    }
}
