//! From counted cells to the best bins.

mod backtrack;
mod conflicts;
mod constraints;
mod cuts;
mod dispersion;
mod information;
mod nearest;
mod pareto;
mod partition;
mod row_builder;
mod score;
mod significance;
mod subdivide;
mod table;
mod threshold;
mod trend;

pub(crate) use conflicts::choose;
pub use conflicts::{Constraint, Refusal};
pub(crate) use constraints::ActiveConstraints;
pub(crate) use cuts::{BestCuts, best_cuts};
pub(crate) use dispersion::Dispersion;
pub(crate) use information::{InformationValue, evidence};
pub(crate) use nearest::{host, merge_rare};
pub(crate) use partition::{Objective, Partition, Search, slack};
pub(crate) use score::{Scorer, ln_choose, ln_factorial};
pub(crate) use significance::merge_alike;
pub(crate) use subdivide::divide;
pub(crate) use threshold::{sharpen, suspects};
pub(crate) use trend::Phase;
