//! The kinds of target, and the properties that the rest of the crate asks of them.

use serde::{Deserialize, Serialize};

use crate::{Criterion, Survey};

/// The kind of target.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Task {
    /// Classes, coded from 0.
    Classes(Classes),
    /// A number, summed as `(y - center) / scale` so that squares neither cancel nor overflow.
    Continuous {
        /// A value in the bulk of the target.
        center: f64,
        /// The order of magnitude of the target's range.
        scale: f64,
    },
}

/// How many classes a target has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Classes {
    /// There is no target: all rows are of one class, and are only counted.
    One,
    /// A binary target.
    Two {
        /// The class whose rate is reported: 0 or 1.
        event: usize,
    },
    /// More than two classes.
    Several {
        /// The number of classes.
        count: usize,
    },
}

impl Classes {
    /// The number of classes.
    pub fn count(self) -> usize {
        match self {
            Self::One => 1,
            Self::Two { .. } => 2,
            Self::Several { count } => count,
        }
    }
}

impl Task {
    /// No target: rows are only counted.
    pub const ROWS_ONLY: Self = Self::Classes(Classes::One);
    /// Two classes, of which class 1 is the event.
    pub const BINARY: Self = Self::Classes(Classes::Two { event: 1 });

    /// A target of `count` classes. `event` matters only if there are two.
    pub fn classes(count: usize, event: usize) -> Self {
        Self::Classes(match count {
            0 | 1 => Classes::One,
            2 => Classes::Two { event },
            _ => Classes::Several { count },
        })
    }

    /// The continuous target that `survey` describes, centred near its median. `None` if it has no
    /// values, an infinite one, or only one distinct float.
    pub fn continuous(survey: &Survey) -> Option<Self> {
        let (least, most) = survey.range?;
        let (least, most) = (least.to_f64(), most.to_f64());
        (least < most && least.is_finite() && most.is_finite())
            .then(|| Self::continuous_in_range(least, survey.center, most))
    }

    /// A continuous target with this `center`, whose values lie between `least` and `most`. Its
    /// scale is the greatest power of two within half that range, which scales without rounding.
    pub fn continuous_in_range(least: f64, center: f64, most: f64) -> Self {
        let (_, exponent) = libm::frexp(most / 2.0 - least / 2.0);
        Self::Continuous { center, scale: libm::ldexp(1.0, (exponent - 1).max(-1000)) }
    }

    /// The task for a subset of the rows, whose target has this `survey`.
    pub fn rescaled(self, survey: &Survey) -> Self {
        match self {
            Self::Classes(_) => self,
            Self::Continuous { .. } => Self::continuous(survey).unwrap_or(self),
        }
    }

    /// The criterion that applies unless the options name one.
    pub fn default_criterion(self) -> Criterion {
        match self {
            Self::Classes(_) => Criterion::Aic,
            Self::Continuous { .. } => Criterion::Bic,
        }
    }

    /// The class whose rate is reported, if the target is binary.
    pub fn event(self) -> Option<usize> {
        match self {
            Self::Classes(Classes::Two { event }) => Some(event),
            Self::Classes(Classes::One | Classes::Several { .. }) | Self::Continuous { .. } => None,
        }
    }

    /// Whether one number, an event rate or a mean, sums up a bin. Trends and gaps need that.
    pub fn has_single_mean(self) -> bool {
        match self {
            Self::Classes(Classes::Two { .. }) | Self::Continuous { .. } => true,
            Self::Classes(Classes::One | Classes::Several { .. }) => false,
        }
    }

    /// Whether the target counts events. Its likelihood ratio is then chi-squared only in cells of
    /// many rows, and effects on it may add up on more than one scale.
    pub(crate) fn is_discrete(self) -> bool {
        match self {
            Self::Classes(_) => true,
            Self::Continuous { .. } => false,
        }
    }

    /// The number of components: the means that a cell has. Each class has one, its share.
    #[inline]
    pub fn components(self) -> usize {
        match self {
            Self::Classes(classes) => classes.count(),
            Self::Continuous { .. } => 1,
        }
    }

    /// The number of components that can vary freely, as the shares of classes add up to one.
    pub(crate) fn free_components(self) -> usize {
        match self {
            Self::Classes(classes) => classes.count() - 1,
            Self::Continuous { .. } => 1,
        }
    }

    /// Whether the sums of `other` have the same components, whatever their center and scale.
    pub(crate) fn is_same_kind(self, other: Self) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
            && self.components() == other.components()
    }

    /// The center and the scale that the sums are taken in.
    pub fn center_and_scale(self) -> (f64, f64) {
        match self {
            Self::Classes(_) => (0.0, 1.0),
            Self::Continuous { center, scale } => (center, scale),
        }
    }

    /// Converts a `mean` of the sums to the target's original unit.
    pub(crate) fn unscaled(self, mean: f64) -> f64 {
        match self {
            Self::Classes(_) => mean,
            Self::Continuous { center, scale } => center + scale * mean,
        }
    }

    /// The task whose center and scale suit the target once it is clipped to `low..=high`.
    pub(crate) fn clipped_to(self, [low, high]: [f64; 2]) -> Self {
        match self {
            Self::Classes(_) => self,
            Self::Continuous { .. } => {
                Self::Continuous { center: low.midpoint(high), scale: high / 2.0 - low / 2.0 }
            }
        }
    }
}
