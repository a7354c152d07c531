//! Trends as a small automaton: a bin is in a phase, which says how the next may differ from it.

/// The rates or means of a bin: on the rows being fitted, and on the validation rows.
pub(super) type Means = [f64; 2];

/// Means this close, relative to their size, are equal.
const EQUAL: f64 = 1e-12;

/// What the bins from here on must do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    /// The means may go either way.
    Free,
    /// The means may only rise.
    Up,
    /// The means may only fall.
    Down,
    /// The means may rise, and then turn down.
    Peak,
    /// The means may fall, and then turn up.
    Valley,
}

/// A step to the next bin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Step {
    pub rises: bool,
    /// The phase of the bin that the step leads to.
    pub then: Phase,
}

impl Phase {
    /// The phases that never turn.
    pub const STRAIGHT: [Self; 2] = [Self::Up, Self::Down];

    /// The steps allowed. Where a flat step could be either, the first leaves more freedom.
    pub(super) fn steps(self) -> &'static [Step] {
        const fn step(rises: bool, then: Phase) -> Step {
            Step { rises, then }
        }
        match self {
            Self::Free => const { &[step(true, Self::Free), step(false, Self::Free)] },
            Self::Up => const { &[step(true, Self::Up)] },
            Self::Down => const { &[step(false, Self::Down)] },
            Self::Peak => const { &[step(true, Self::Peak), step(false, Self::Down)] },
            Self::Valley => const { &[step(false, Self::Valley), step(true, Self::Up)] },
        }
    }

    /// The step that leads from a bin in this phase to the next, if one does. The fitted mean must
    /// move by at least `gap`; the validation mean must only not move the other way.
    pub(super) fn step(self, from: Means, to: Means, gap: f64) -> Option<Step> {
        self.steps().iter().copied().find(|step| {
            let (heights, floors) = (step.heights(to), step.floors(from, gap));
            heights[0] >= floors[0] && heights[1] >= floors[1]
        })
    }
}

impl Step {
    /// The means, with their signs turned if need be, so that this step rises.
    #[inline(always)]
    pub fn heights(self, means: Means) -> Means {
        if self.rises { means } else { [-means[0], -means[1]] }
    }

    /// False only if steps like this one surely cannot lead `from` some means `to` others.
    #[inline(always)]
    pub fn may_lead(self, from: Means, to: Means) -> bool {
        let (from, to) = (self.heights(from), self.heights(to));
        !(to[0] < from[0] - 1e-8 || to[1] < from[1] - 1e-8)
    }

    /// The least heights of a bin that follows one with these means.
    #[inline(always)]
    pub fn floors(self, means: Means, gap: f64) -> Means {
        let [fitted, validation] = self.heights(means);
        [fitted + gap - EQUAL * (fitted.abs() + gap), validation - EQUAL * validation.abs()]
    }
}

/// Whether two bins are in the same order on the fitted and on the validation rows.
pub(super) fn agree(a: Means, b: Means) -> bool {
    Phase::Free.step(a, b, 0.0).is_some()
}
