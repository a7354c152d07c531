//! From counted cells to the best bins.
//!
//! | file | job |
//! |---|---|
//! | `score` | the criterion, and the charge for a search |
//! | `partition` | the dynamic program, which uses the next four |
//! | `row_builder` | the gains and means of all bins that start at one cell |
//! | `table`, `pareto` | its tables, for independent bins and for bins that depend on the last |
//! | `backtrack` | the partition behind a table's best gain |
//! | `constraints`, `trend`, `significance` | what the bins must obey |
//! | `conflicts` | which constraints are to blame if there are no bins |
//! | `cuts` | the search for the cuts of an ordered column |
//! | `threshold`, `dispersion` | reasons to search again |
//! | `nearest`, `subdivide` | merging and dividing bins without a search |
//! | `main_edges` | the one or two cuts that sum up finished bins |

mod backtrack;
mod conflicts;
mod constraints;
mod cuts;
mod dispersion;
mod information;
mod main_edges;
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

pub use conflicts::Refusal;
pub(crate) use conflicts::search_and_explain;
pub(crate) use constraints::ActiveConstraints;
pub(crate) use cuts::{BestCuts, best_cuts};
pub(crate) use dispersion::Dispersion;
pub(crate) use information::{InformationValue, woe_and_iv};
pub use main_edges::main_edges;
pub(crate) use nearest::{merge_rare, nearest_bin};
pub(crate) use partition::{Objective, Partition, Search, tie_tolerance};
pub(crate) use score::{Scorer, ln_choose, ln_factorial};
pub(crate) use significance::merge_alike;
pub(crate) use subdivide::subdivide;
pub(crate) use threshold::{cells_hiding_thresholds, sharpen};
pub(crate) use trend::Phase;
