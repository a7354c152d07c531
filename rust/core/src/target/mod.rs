//! The target: which kind it is, and how its sums are laid out in a cell.
//!
//! Code that depends on the kind of target matches on [`Task`] exhaustively, so the compiler lists
//! every place that a new kind must be taught to. All other code asks a [`Task`] or a
//! [`SumsLayout`], and reads sums through the accessors of [`CellSums`] and [`BinSums`].

mod axis;
mod layout;
mod sums;
mod task;

use serde::{Deserialize, Serialize};

pub(crate) use axis::first_axis;
pub(crate) use layout::SumsLayout;
pub(crate) use sums::{BinSums, CellSums, FIRST_CLASS, Moments, transposed};
pub use task::{Classes, Task};

/// Describes a target and the rows that carry it. The columns of a fold must agree in `weighted`
/// and `strata`, since they share their [`Rows`](crate::Rows).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// The kind of target.
    pub task: Task,
    /// Whether batches carry relative weights, or the correlated weights of clusters.
    pub weighted: bool,
    /// If rows come in clusters, how many rows are worth one independent row.
    pub design_effect: Option<f64>,
    /// Set if the clusters were inferred and not named: the share of their intraclass correlation
    /// that applies to the column, from 0 to 1. Only the score then allows for the clusters.
    pub cluster_share: Option<f64>,
    /// The limits that a continuous target with a heavy tail is clipped to, for the score alone.
    pub clip: Option<[f64; 2]>,
    /// The number of strata that a column is scored within, or zero.
    pub strata: usize,
}

impl Target {
    /// No target: unweighted rows are only counted.
    pub const ROWS_ONLY: Self = Self::new(Task::ROWS_ONLY);

    /// A target of independent, unweighted rows, without strata or clipping.
    pub const fn new(task: Task) -> Self {
        Self {
            task,
            weighted: false,
            design_effect: None,
            cluster_share: None,
            clip: None,
            strata: 0,
        }
    }

    /// The layout of the sums that a cell holds for this target.
    pub(crate) fn layout(&self) -> SumsLayout {
        let Self { task, weighted, strata, .. } = *self;
        let has_robust = self.clip.is_some() || self.cluster_share.is_some();
        SumsLayout { task, weighted, strata, has_robust, scores_robust: has_robust }
    }

    /// The target that reads a cell's robust sums as if they were its only ones.
    pub(crate) fn for_robust_sums(self) -> Self {
        let task = self.clip.map_or(self.task, |limits| self.task.clipped_to(limits));
        Self { task, clip: None, cluster_share: None, ..self }
    }

    /// The target that reads a cell's plain sums, and allows only for clusters that were named.
    pub(crate) fn for_plain_sums(self) -> Self {
        let design_effect = self.design_effect.filter(|_| self.cluster_share.is_none());
        Self { design_effect, clip: None, cluster_share: None, ..self }
    }
}
