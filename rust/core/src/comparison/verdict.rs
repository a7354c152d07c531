//! The one word for what became of a column between its train rows and its test rows.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use super::retention::Retention;
use super::shift::Shift;
use super::{BinnedSample, change};
use crate::INFORMATIVE;

/// The customary population stability index of a moderate shift.
const MODERATE_SHIFT: f64 = 0.1;
/// The customary population stability index of a major shift.
const MAJOR_SHIFT: f64 = 0.25;
/// An effect is weaker if less than this share of it is retained.
const WEAKER: f64 = 2.0 / 3.0;
/// An effect is reversed if it is retained by less than this.
const REVERSED: f64 = -0.25;
/// The test rows show an effect if it is this many standard errors from zero.
const SHOWN_ERRORS: f64 = 2.0;
/// The test rows fall short of the train effect from this many standard errors on: one time in 100
/// by chance.
const SHORT_ERRORS: f64 = 2.33;

/// What became of a column.
#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    /// The test rows show the train effect, and nothing says that it has changed.
    Stable,
    /// The rows have moved between bins.
    Shifted,
    /// The test rows show the train effect, but clearly less of it.
    Weaker,
    /// The train effect is lost or reversed.
    Overfit,
    /// The test effect is new, stronger or of another shape.
    Changed,
    /// The test rows neither show the train effect nor rule it out.
    Inconclusive,
    /// There is no effect on the train rows, and no new one on the test rows.
    NoSignal,
}

/// The evidence for a column on the train rows.
#[derive(Clone, Copy, Debug)]
pub struct TrainScore {
    /// The score, which decides whether the column is informative.
    pub score: f64,
    /// The cost of a search for its bins on the same rows, if the score leaves that out.
    pub unpaid_search: f64,
}

impl TrainScore {
    /// The share of the train effect to expect on other rows of the same kind.
    ///
    /// A column and its cuts are picked for looking good, so their effect is overstated (the
    /// winner's curse). The score is the evidence that is left once that is paid for, and an
    /// effect goes with the root of its evidence.
    fn expected_retention(self, train: &BinnedSample) -> f64 {
        let left = (-self.score - self.unpaid_search).max(0.0);
        (left / train.evidence().max(left).max(f64::MIN_POSITIVE)).sqrt()
    }
}

impl Verdict {
    pub(super) fn new(
        samples: [&BinnedSample; 2],
        score: TrainScore,
        shifts: &[Shift],
        retention: Option<&Retention>,
    ) -> Self {
        let has_shifted = |limit: f64| shifts.iter().any(|shift| shift.reaches(limit));
        if has_shifted(MAJOR_SHIFT) {
            return Self::Shifted;
        }
        let of_effect = if score.score < INFORMATIVE {
            Self::of_train_effect(samples, score, retention)
        } else if change::is_new(samples) {
            Self::Changed
        } else {
            Self::NoSignal
        };
        let is_quiet = matches!(of_effect, Self::Stable | Self::Inconclusive | Self::NoSignal);
        if is_quiet && has_shifted(MODERATE_SHIFT) { Self::Shifted } else { of_effect }
    }

    /// The verdict on an informative column, any shift aside.
    fn of_train_effect(
        samples: [&BinnedSample; 2],
        score: TrainScore,
        retention: Option<&Retention>,
    ) -> Self {
        let Some(&Retention { slope, error_at_zero, error_at_one }) = retention else {
            return Self::Inconclusive;
        };
        let is_shown = slope.abs() > SHOWN_ERRORS * error_at_zero;
        let expected = score.expected_retention(samples[0]);
        let is_short = slope < WEAKER.min(expected - SHORT_ERRORS * error_at_one);
        if is_short && is_shown && slope < REVERSED {
            Self::Overfit
        } else if change::is_stronger_or_reshaped(samples, retention) {
            Self::Changed
        } else {
            match (is_shown && slope > 0.0, is_short) {
                (true, false) => Self::Stable,
                (true, true) => Self::Weaker,
                (false, true) => Self::Overfit,
                (false, false) => Self::Inconclusive,
            }
        }
    }
}
