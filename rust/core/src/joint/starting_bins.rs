//! Coarser forms of a column's bins, for a search to start from.

use super::{Axis, JointColumns};
use crate::count::Tally;
use crate::search::{ActiveConstraints, Scorer, best_cuts, divide};
use crate::{Options, Origin, Result};

/// Which of a column's bins of values have merged.
#[derive(Clone, PartialEq)]
pub(super) struct MergedBins {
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
            edges[1..].partition_point(|&edge| edge <= bin) + bin.saturating_sub(axis.values)
        };
        Self { numbers: (0..axis.bins).map(|bin| number(bin) as u8).collect(), edges }
    }

    #[inline(always)]
    pub fn bin(&self, bin: u8) -> u8 {
        self.numbers[usize::from(bin)]
    }

    pub fn bins(&self) -> usize {
        usize::from(self.numbers[self.numbers.len() - 1]) + 1
    }

    /// Whether no bins have merged.
    pub fn is_whole(&self) -> bool {
        self.bins() == self.numbers.len()
    }
}

/// Where a search starts from: a column in 2 bins, in 4, in its own best ones, and in all.
pub(super) struct StartingBins(pub [MergedBins; 4]);

impl StartingBins {
    pub const ALL: usize = 3;
}

impl JointColumns<'_> {
    /// The ladder of each column. With `by_target`, a column with an effect keeps most of that.
    pub(super) fn starting_bins(&self, by_target: bool) -> Result<Vec<StartingBins>> {
        let column_starts = |(axis, margin): (&Axis, &Tally)| {
            let (all, mut cells) = (Vec::from_iter(0..=axis.values), margin.clone());
            cells.split_off(axis.values);
            let rung = |bins: usize| -> Result<Vec<usize>> {
                Ok(match axis.origin {
                    Origin::Fixed => all.clone(),
                    _ if axis.values <= bins => all.clone(),
                    Origin::Cut { .. } | Origin::Grouped(_) if by_target => {
                        let options =
                            Options { min_bins: bins, max_bins: bins, ..self.options.clone() };
                        let scorer = Scorer::new(margin, &self.nothing, &options);
                        let constraints = ActiveConstraints::new(&scorer, None).for_merging(bins);
                        let found = best_cuts(&scorer, &cells, &constraints, self.workers)?;
                        found.map_or_else(|| all.clone(), |best| best.found.edges)
                    }
                    _ => divide(&cells, vec![0, axis.values], bins, 1.0, bins),
                })
            };
            let own = match &axis.origin {
                Origin::Cut { own, .. } => own.clone(),
                Origin::Even => rung(2)?,
                _ => all.clone(),
            };
            Ok(StartingBins(
                [rung(2)?, rung(4)?, own, all.clone()].map(|edges| MergedBins::new(axis, edges)),
            ))
        };
        self.workers.map(
            self.axes.iter().zip(&self.margins).collect(),
            self.effort(self.axes.len()),
            column_starts,
        )
    }
}
