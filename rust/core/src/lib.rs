//! Bins the columns of a table against a target, by exact dynamic programming.
//!
//! [`bin_column`] bins one column in one call:
//!
//! ```
//! use binsift_core::{BinLayout, ColumnValues, Options, TargetValues, Value, bin_column};
//!
//! let age: Vec<f64> = (0..100).map(f64::from).collect();
//! let bought: Vec<bool> = age.iter().map(|&age| age > 30.0).collect();
//! let (values, target) = (ColumnValues::Floats(&age), TargetValues::Binary(&bought));
//! let bins = bin_column(values, target, &Options::default())?;
//!
//! assert_eq!(bins.layout, BinLayout::Cuts { cuts: vec![Value::Float(30.0)], sentinels: vec![] });
//! assert_eq!(bins.rows, [31, 69]);
//! assert_eq!(bins.means, [0.0, 1.0]);
//! # Ok::<(), binsift_core::Error>(())
//! ```
//!
//! Text is grouped, a target may be continuous, and [`Constraints`] limit the bins:
//!
//! ```
//! use binsift_core::{ColumnValues, Constraints, Options, TargetValues, bin_column};
//!
//! let city = ["Oslo", "Bergen", "Rome", "Milan"].repeat(25);
//! let warmth = [5.0, 7.0, 16.0, 14.0].repeat(25);
//! let options = Options::from(Constraints { max_bins: 2, ..Constraints::default() });
//! let bins = bin_column(ColumnValues::Text(&city), TargetValues::Continuous(&warmth), &options)?;
//!
//! assert_eq!(bins.means, [6.0, 15.0]);
//! # Ok::<(), binsift_core::Error>(())
//! ```
//!
//! Behind that call is a [`Fold`], which takes many columns through sketch, candidate cuts, count
//! and partition. It sees rows only as batches, so the table need not fit in memory:
//!
//! ```
//! use binsift_core::{Domain, Fold, Options, Outcome, Plan, Rows, Target, Task, Values, Workers};
//!
//! let x: Vec<f64> = (0..100).map(f64::from).collect();
//! let y: Vec<u16> = (0..100).map(|row| u16::from(row > 30)).collect();
//! let plan = Plan::Search(Domain::Float64);
//! let mut fold = Fold::new(vec![(plan, Target::new(Task::BINARY), Options::default())]);
//! let workers = Workers::new(1, &|| false);
//! while !fold.pending().is_empty() {
//!     let scan = |x, y| {
//!         let rows = Rows { target: Some(Values::U16(y).into()), ..Rows::new(50) };
//!         fold.scan(&[Values::F64(x).into()], &rows, &workers)
//!     };
//!     let merged = scan(&x[..50], &y[..50])?.merge(scan(&x[50..], &y[50..])?)?;
//!     fold.advance(merged, &workers)?;
//! }
//! assert!(matches!(fold.finish()[0], Outcome::Bins(bins) if bins.rows == [31, 69]));
//! # Ok::<(), binsift_core::Error>(())
//! ```
//!
//! The repository's `docs/glossary.md` explains the terms that are particular to this project.

#![deny(unsafe_code)]
// A new variant, above all a new kind of target, must not fall into some other variant's branch.
#![warn(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

mod bins;
mod clusters;
mod comparison;
mod cost;
mod count;
mod error;
mod fold;
mod input;
mod joint;
mod levels;
mod numbers;
mod options;
mod runtime;
mod search;
mod sketch;
mod target;
mod value_sample;
mod views;

pub use bins::{
    Assignment, BinLayout, BinMapping, BinnedColumn, Bins, CellTally, ConditionalEffect, Origin,
    Outcome, Pooled, Remark, Trend, Unassigned, assign, tabulate,
};
pub use clusters::{ClusterKeys, ClusterSums, Clusters};
pub use comparison::{BinnedSample, Comparison, Estimate, OverallChange, TrainScore, Verdict};
pub use error::{Error, Result};
pub use fold::{ColumnValues, Digest, Fold, Scan, TargetValues, bin_column, digest};
pub use input::{Bits, Chunk, Column, Domain, NumeralCounts, Rows, Text, Value, Values};
pub use joint::{Axis, JointColumns, JointTable, MAX_COLUMNS, SubsetSearch, Subsets};
pub use levels::{Level, ShrunkMeans, level_order};
pub use options::{
    BinSize, Constraint, Constraints, Criterion, FixedCuts, FrequencyBinning, INFORMATIVE,
    MIN_BIN_ROWS, Monotonic, Options, Plan, SearchCost, Subdivision,
};
pub use runtime::Workers;
pub use search::{Refusal, main_edges};
pub use sketch::Survey;
pub use target::{Classes, Target, Task};
pub use value_sample::{CorrelationQuery, DuplicateRows, IntraclassCorrelation, ValueSample};
pub use views::{
    Associations, CodedColumn, CodedTable, Correlations, Lift, LiftLimits, MAX_SEGMENTS, PairSums,
    PooledItems, ScaledColumn, Segments, ValueCounts, contingency,
};
