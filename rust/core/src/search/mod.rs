//! From counted cells to the best bins.

mod cost;
mod gaussian;
mod multinomial;
mod partition;
mod score;
mod threshold;

pub(crate) use cost::Sums;
pub(crate) use gaussian::Gaussian;
pub(crate) use partition::{Objective, partition};
pub(crate) use score::{Scorer, ln_choose, ln_factorial};
pub(crate) use threshold::{sharpen, suspects};
