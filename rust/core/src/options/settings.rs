//! The target and options of a column, together with the state that a fold adds while it scores.

use super::{Criterion, Options, SearchCost};
use crate::Target;
use crate::target::SumsLayout;

/// Everything that decides how a column's sums are scored.
#[derive(Clone, Copy)]
pub(crate) struct Settings<'a> {
    pub target: Target,
    pub options: &'a Options,
    /// Whether the score reads the plain sums although the target has limits to clip it to.
    pub ignores_clip: bool,
    /// Whether the column's effect may differ from stratum to stratum.
    pub effect_varies: bool,
    /// The overdispersion that was measured, which divides the evidence.
    pub dispersion: f64,
}

impl<'a> Settings<'a> {
    pub fn new(target: &Target, options: &'a Options) -> Self {
        Self { target: *target, options, ignores_clip: false, effect_varies: true, dispersion: 1.0 }
    }

    /// The layout of a cell's sums, and which of them the score reads.
    pub fn layout(&self) -> SumsLayout {
        let layout = self.target.layout();
        SumsLayout { scores_robust: layout.has_robust && !self.ignores_clip, ..layout }
    }

    /// The criterion that was asked for, or else the default for the kind of target.
    pub fn criterion(&self) -> Criterion {
        self.options.criterion.unwrap_or(self.target.task.default_criterion())
    }

    /// Whether the score charges for the search and discounts outliers.
    pub fn is_corrected(&self) -> bool {
        self.options.search_cost != SearchCost::Off
    }

    /// The settings that read a cell's robust sums as if they were its only ones.
    pub fn for_robust_sums(self) -> Self {
        Self { target: self.target.for_robust_sums(), ..self }
    }

    /// The settings that read a cell's plain sums, with no allowance that was not asked for.
    pub fn for_plain_sums(self) -> Self {
        Self { target: self.target.for_plain_sums(), dispersion: 1.0, ..self }
    }

    /// The settings that read only a cell's totals over all strata.
    pub fn without_strata(self) -> Self {
        Self { target: Target { strata: 0, ..self.target }, ..self }
    }

    /// These settings, then the variants that a fold also tries; the best score counts. An effect
    /// may be common to all strata, and one that lies in a heavy tail is better seen unclipped.
    pub fn variants(self) -> Vec<Self> {
        let mut variants = vec![self];
        if self.target.strata > 0 && self.is_corrected() {
            variants.push(Self { effect_varies: false, ..self });
        }
        // Only the robust sums allow for inferred clusters.
        if self.target.clip.is_some() && self.target.cluster_share.is_none() {
            let unclipped = variants.iter().map(|&clipped| Self { ignores_clip: true, ..clipped });
            variants.extend(Vec::from_iter(unclipped));
        }
        variants
    }
}
