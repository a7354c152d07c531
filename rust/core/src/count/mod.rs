//! Counts the target in cells: the stretches between candidate cuts, or levels.
//!
//! A `Locator` finds the cell of each row of a block, a `Counter` adds the rows' targets to those
//! cells, and the result is a `Tally`.

mod cache;
mod cells;
mod counter;
mod fine_grid;
mod grid;
mod locator;
mod tally;

pub(crate) use cache::{Cache, halves};
pub(crate) use cells::{Cells, Span};
pub(crate) use counter::Counter;
pub(crate) use fine_grid::FineGrid;
use grid::Grid;
pub(crate) use locator::Locator;
pub(crate) use tally::{Tally, add, add_scaled, dot};
