//! Whether floats are all rounded to a few decimals, as counts and prices are. A bucket with room
//! for one such value is then known to hold just that value, which saves a pass.

use serde::{Deserialize, Serialize};

use super::Run;
use crate::count::Span;
use crate::input::{FloatKey, Key};
use crate::simd::vectorized;

const STEPS_PER_UNIT: [f64; 4] = [1.0, 10.0, 100.0, 1000.0];

/// For each number of decimals, whether every value so far has at most so many.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Grain([bool; STEPS_PER_UNIT.len()]);

impl Grain {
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

    /// Makes each run that has room for only one such value a run of that value.
    pub fn narrow(self, runs: &mut [Run]) {
        let Some(decimals) = self.0.iter().position(|&holds| holds) else { return };
        let steps = STEPS_PER_UNIT[decimals];
        for Run { span, .. } in runs {
            let middle = FloatKey::narrow(span.lo.midpoint(span.hi)).value();
            let nearest = (middle * steps).round();
            let key = |offset: f64| FloatKey::new((nearest + offset) / steps).wide();
            if middle.abs() < 1e11 && key(-1.0) < span.lo && span.hi < key(1.0) {
                *span = Span::point(key(0.0));
            }
        }
    }
}
