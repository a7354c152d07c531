//! Counting the target in cells: the stretches between candidate cuts, or levels.

mod cache;
mod cells;
mod counter;
mod grid;
mod locator;
mod tally;
mod zoom;

pub(crate) use cache::{Cache, halves};
pub(crate) use cells::{Cells, Span};
pub(crate) use counter::Counter;
use grid::Grid;
pub(crate) use locator::Locator;
pub(crate) use tally::{Shape, Tally, add, dot};
pub(crate) use zoom::Zoom;
