//! Whether floats are all rounded to a few decimals, as counts and prices are. A bucket with room
//! for one such value is then known to hold just that value, which saves a pass.

use serde::{Deserialize, Serialize};

use super::Run;
use crate::count::Span;
use crate::input::{FloatKey, Key};
use crate::runtime::simd::vectorized;

const STEPS_PER_UNIT: [f64; 7] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6];
/// Below this many steps, floats tell each step from the next.
const EXACT_STEPS: f64 = 1e11;

/// For each number of decimals, whether every value so far has at most that many.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct DecimalPlaces([bool; STEPS_PER_UNIT.len()]);

impl DecimalPlaces {
    pub fn new(float: bool) -> Self {
        Self([float; _])
    }

    pub fn add<K: Key>(&mut self, keys: &[K]) {
        for (holds, steps) in self.0.iter_mut().zip(STEPS_PER_UNIT).filter(|(holds, _)| **holds) {
            let is_rounded =
                move |x: f64| (x * steps).round_ties_even() / steps == x || x.abs() > 1e12;
            *holds = vectorized(
                #[inline(always)]
                move || keys.iter().fold(true, |all, key| all & is_rounded(key.float())),
            );
            if *holds {
                return; // So do all the finer ones.
            }
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.0 = std::array::from_fn(|decimals| self.0[decimals] && other.0[decimals]);
    }

    /// The nearest rounded values at or below the key `left`, and at or above `right`.
    pub fn widen(self, left: i128, right: i128) -> (i128, i128) {
        let Some(decimals) = self.0.iter().position(|&holds| holds) else { return (left, right) };
        let steps = STEPS_PER_UNIT[decimals];
        let beyond = |key: i128, away: f64| {
            let value = FloatKey::narrow(key).value();
            let nearest = (value * steps).round();
            let is_short = (nearest / steps - value) * away < 0.0;
            let rounded = (nearest + if is_short { away } else { 0.0 }) / steps;
            if (value * steps).abs() < EXACT_STEPS { FloatKey::new(rounded).wide() } else { key }
        };
        (beyond(left, -1.0), beyond(right, 1.0))
    }

    /// Makes each run that has room for only one rounded value a run of that value.
    pub fn narrow(self, runs: &mut [Run]) {
        let Some(decimals) = self.0.iter().position(|&holds| holds) else { return };
        let steps = STEPS_PER_UNIT[decimals];
        for Run { span, .. } in runs {
            let middle = FloatKey::narrow(span.lo.midpoint(span.hi)).value();
            let nearest = (middle * steps).round();
            let key = |offset: f64| FloatKey::new((nearest + offset) / steps).wide();
            if (middle * steps).abs() < EXACT_STEPS && key(-1.0) < span.lo && span.hi < key(1.0) {
                *span = Span::point(key(0.0));
            }
        }
    }
}
