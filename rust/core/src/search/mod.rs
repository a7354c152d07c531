//! From counted cells to the best bins.

mod choice;
mod cost;
mod cuts;
mod even;
mod fronts;
mod gaussian;
mod information;
mod multinomial;
mod nearest;
mod partition;
mod residuals;
mod rows;
mod rules;
mod score;
mod table;
mod threshold;
mod trace;
mod trend;
mod within;

pub(crate) use choice::choose;
pub use choice::{Constraint, Refusal};
pub(crate) use cost::{Cost, Sums};
pub(crate) use cuts::best_cuts;
pub(crate) use even::divide;
pub(crate) use gaussian::Gaussian;
pub(crate) use information::{Information, evidence};
pub(crate) use multinomial::term;
pub(crate) use nearest::{host, merge_rare};
pub(crate) use partition::{Found, Objective, Search, slack};
pub(crate) use residuals::Residuals;
pub(crate) use rules::Rules;
pub(crate) use score::{Scorer, ln_choose, ln_factorial};
pub(crate) use threshold::{sharpen, suspects};
pub(crate) use trend::Phase;
pub(crate) use within::Within;
