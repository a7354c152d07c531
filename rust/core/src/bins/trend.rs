//! The trend that finished bins show.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

/// How the event rate or the mean moves from bin to bin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Trend {
    /// The mean never falls.
    Increasing,
    /// The mean never rises.
    Decreasing,
    /// The mean rises, then falls.
    Peak,
    /// The mean falls, then rises.
    Valley,
    /// The mean turns more than once.
    Mixed,
}

/// The change from one mean to another; zero within rounding.
pub(crate) fn step(from: f64, to: f64) -> f64 {
    if (to - from).abs() <= 1e-12 * from.abs() { 0.0 } else { to - from }
}

impl Trend {
    /// The trend of `means`, leaving out NaNs. `None` if they are all equal.
    pub(super) fn of(means: &[f64]) -> Option<Self> {
        let known: Vec<f64> = means.iter().copied().filter(|mean| !mean.is_nan()).collect();
        let steps = known.windows(2).map(|pair| step(pair[0], pair[1])).filter(|&step| step != 0.0);
        let mut rises: Vec<bool> = steps.map(|step| step > 0.0).collect();
        rises.dedup();
        Some(match rises[..] {
            [] => return None,
            [true] => Self::Increasing,
            [false] => Self::Decreasing,
            [true, false] => Self::Peak,
            [false, true] => Self::Valley,
            _ => Self::Mixed,
        })
    }
}
