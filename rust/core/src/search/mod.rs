//! From counted cells to the best bins.

mod cost;
mod partition;
mod score;
mod threshold;

pub(crate) use cost::{Gaussian, Sums};
pub(crate) use partition::{Objective, partition};
pub(crate) use score::{Scorer, ln_choose, ln_factorial};
pub(crate) use threshold::{sharpen, suspects};
