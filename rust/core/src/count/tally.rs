//! Sums of the target by cell. They add, so cells merge into bins and batches into tables.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::target::{CellSums, SumsLayout};
use crate::{Error, Result};

/// The sums of a list of cells, each with `width` of them.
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

/// Adds `values` times `factor` to `total`.
pub(crate) fn add_scaled(total: &mut [f64], values: &[f64], factor: f64) {
    total.iter_mut().zip(values).for_each(|(total, value)| *total += factor * value);
}

/// The dot product.
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Tally {
    pub fn zeros(width: usize, cells: usize) -> Self {
        Self { width, sums: vec![0.0; width * cells] }
    }

    /// Splits `sums` into cells of `width` sums each.
    pub fn of(width: usize, sums: Vec<f64>) -> Self {
        Self { width, sums }
    }

    /// Splits `sums` that come from outside the crate into cells of this `layout`.
    pub fn read(layout: SumsLayout, sums: Vec<f64>) -> Result<Self> {
        let fits = sums.len().is_multiple_of(layout.width());
        fits.then(|| Self::of(layout.width(), sums))
            .ok_or(Error::Mismatch("the sums are of another shape"))
    }

    pub fn sums(&self) -> &[f64] {
        &self.sums
    }

    pub fn into_sums(self) -> Vec<f64> {
        self.sums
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
        self.cell(index).rows()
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
        let sums = self.iter().zip(other.iter()).flat_map(|(left, right)| left.iter().chain(right));
        Self { width: self.width + other.width, sums: sums.copied().collect() }
    }

    /// The cells with only the sums in this range.
    pub fn part(&self, sums: Range<usize>) -> Self {
        let part = self.iter().flat_map(|cell| &cell[sums.clone()]);
        Self { width: sums.len(), sums: part.copied().collect() }
    }

    /// Joins each run of `strata` cells into one cell, which holds their total and then each of
    /// them.
    pub fn stratified(&self, strata: usize) -> Self {
        let mut sums = Vec::with_capacity(self.sums.len() / strata * (1 + strata));
        for (cell, by_stratum) in self.sums.chunks_exact(strata * self.width).enumerate() {
            sums.extend(self.sum(cell * strata..(cell + 1) * strata));
            sums.extend_from_slice(by_stratum);
        }
        Self { width: self.width * (1 + strata), sums }
    }

    /// The listed cells, in the order listed.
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

    /// Checks `edges`, and continues them so that each cell after the last one stays by itself.
    pub fn edges_to_end(&self, edges: &[usize]) -> Result<Vec<usize>> {
        let last = edges.last().filter(|&&last| last <= self.len() && edges.is_sorted());
        let last = last.ok_or(Error::Mismatch("the edges do not match the sums"))?;
        Ok([edges, &Vec::from_iter(last + 1..=self.len())].concat())
    }

    /// One cell for each stretch between successive `edges`.
    pub fn between(&self, edges: &[usize]) -> Self {
        let sums = edges.windows(2).flat_map(|pair| self.sum(pair[0]..pair[1])).collect();
        Self { width: self.width, sums }
    }
}
