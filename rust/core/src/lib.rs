//! The numerics of binsift: slices in, plain structs out.
//!
//! A [`Fold`] takes each column through sketch, candidate cuts, count and partition. It sees rows
//! only as batches, and what it learns from a batch is a [`Scan`], which merges with other scans.
//!
//! ```
//! use binsift_core::*;
//!
//! let x: Vec<f64> = (0..100).map(f64::from).collect();
//! let y: Vec<u16> = (0..100).map(|row| u16::from(row > 30)).collect();
//! let columns = [Column::from(Values::F64(&x))];
//! let rows = Rows { target: Some(Values::U16(&y).into()), ..Rows::new(100) };
//!
//! let plan = Plan::Search(Domain::Float64);
//! let task = Task::Classes { count: 2, event: 1 };
//! let mut fold = Fold::new(vec![(plan, Options::new(task))]);
//! let workers = Workers::new(1, &|| false);
//! while !fold.pending().is_empty() {
//!     let scan = fold.scan(&columns, &rows, &workers)?;
//!     fold.advance(scan, &workers)?;
//! }
//! let Outcome::Bins(fit) = fold.finish()[0] else { unreachable!() };
//! assert_eq!(fit.layout, BinLayout::Cuts(vec![Value::Float(30.0)], Vec::new()));
//! # Ok::<(), Error>(())
//! ```

#![deny(unsafe_code)]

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
mod value_sample;
mod views;

pub use bins::ConditionalEffect;
pub use bins::{Assignment, BinMapping, Unassigned, assign};
pub use bins::{BinLayout, Bins, Origin, Outcome, Pooled, Remark, Trend};
pub use bins::{Binned, tabulate};
pub use clusters::{ClusterSums, Clusters};
pub use comparison::{BinnedSample, Comparison, OverallChange, TrainScore, Verdict};
pub use error::{Error, Result};
pub use fold::{Digest, digest};
pub use fold::{Fold, Scan};
pub use input::NumeralCounts;
pub use input::{Bits, Chunk, Column, Rows, Text, Values};
pub use input::{Domain, Value};
pub use joint::{Axis, JointColumns, JointTable, MAX_COLUMNS, SubsetSearch, Subsets};
pub use levels::{Level, ShrunkMeans};
pub use options::{
    BinSize, Criterion, Even, FixedCuts, FrequencyBinning, INFORMATIVE, Monotonic, Options, Plan,
    SearchCost, Task,
};
pub use runtime::Workers;
pub use search::{Constraint, Refusal};
pub use sketch::Survey;
pub use value_sample::{DuplicateRows, IntraclassCorrelation, ValueSample};
pub use views::{CodedColumn, CodedTable, CrossProducts, MAX_SEGMENTS, ScaledColumn, Segments};
