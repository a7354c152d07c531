//! Sums of the target by cell. They add, so cells merge into bins and batches into tables.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Options, Task};

/// Which sums a cell holds. The first is always its number of rows.
///
/// | shape | then | and if weighted |
/// |---|---|---|
/// | classes | `w` of each class | `w²` of each class |
/// | continuous | `w`, `wd`, `wd²` | `w²`, `w²d`, `w²d²` |
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shape {
    /// The number of classes, or none for a continuous target.
    pub classes: Option<usize>,
    pub weighted: bool,
}

impl Shape {
    /// Rows alone, whatever the target.
    pub const ROWS: Self = Self { classes: Some(1), weighted: false };

    pub fn of(options: &Options) -> Self {
        let classes = match options.task {
            Task::Classes { count, .. } => Some(count),
            Task::Continuous { .. } => None,
        };
        Self { classes, weighted: options.weighted }
    }

    pub fn width(self) -> usize {
        1 + self.classes.unwrap_or(3) * (1 + usize::from(self.weighted))
    }
}

/// The sums of a list of cells.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tally {
    width: usize,
    sums: Vec<f64>,
}

/// Adds `sums` to `total`, item by item.
#[inline(always)]
pub(crate) fn add(total: &mut [f64], sums: &[f64]) {
    total.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
}

impl Tally {
    pub fn zeros(width: usize, cells: usize) -> Self {
        Self { width, sums: vec![0.0; width * cells] }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn len(&self) -> usize {
        self.sums.len() / self.width
    }

    pub fn cell(&self, index: usize) -> &[f64] {
        &self.sums[index * self.width..][..self.width]
    }

    pub fn cell_mut(&mut self, index: usize) -> &mut [f64] {
        &mut self.sums[index * self.width..][..self.width]
    }

    pub fn rows(&self, index: usize) -> f64 {
        self.cell(index)[0]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[f64]> {
        self.sums.chunks_exact(self.width)
    }

    pub fn push(&mut self, cell: &[f64]) {
        self.sums.extend_from_slice(cell);
    }

    /// Removes the cells from `first` on, and returns them.
    pub fn split_off(&mut self, first: usize) -> Self {
        Self { width: self.width, sums: self.sums.split_off(first * self.width) }
    }

    /// Each cell followed by the sums of the same cell of `other`.
    pub fn beside(&self, other: &Self) -> Self {
        let sums = self.iter().zip(other.iter()).flat_map(|(own, more)| own.iter().chain(more));
        Self { width: self.width + other.width, sums: sums.copied().collect() }
    }

    /// These cells, in this order.
    pub fn select(&self, cells: &[usize]) -> Self {
        let sums = cells.iter().flat_map(|&index| self.cell(index)).copied().collect();
        Self { width: self.width, sums }
    }

    /// One cell for each group of cells.
    pub fn grouped(&self, groups: &[Vec<usize>]) -> Self {
        Self {
            width: self.width,
            sums: groups.iter().flat_map(|group| self.select(group).total()).collect(),
        }
    }

    pub fn last(&self) -> &[f64] {
        self.cell(self.len() - 1)
    }

    pub fn total(&self) -> Vec<f64> {
        self.sum(0..self.len())
    }

    pub fn merge(&mut self, other: &Self) {
        add(&mut self.sums, &other.sums);
    }

    /// The sums of a range of cells.
    pub fn sum(&self, cells: Range<usize>) -> Vec<f64> {
        let mut total = vec![0.0; self.width];
        cells.for_each(|index| add(&mut total, self.cell(index)));
        total
    }

    /// One cell for each stretch between successive `edges`.
    pub fn between(&self, edges: &[usize]) -> Self {
        let sums = edges.windows(2).flat_map(|pair| self.sum(pair[0]..pair[1])).collect();
        Self { width: self.width, sums }
    }
}
