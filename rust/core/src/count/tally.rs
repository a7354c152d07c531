//! Sums of the target by cell. They add, so cells merge into bins and batches into tables.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::cost::squares_about;
use crate::{Error, Options, Result, Task};

/// Which sums a cell holds. The first is always its number of rows.
///
/// | shape | then | and if weighted |
/// |---|---|---|
/// | classes | `w` of each class | `w²` of each class |
/// | continuous | `w`, `wd`, `wd²` | `w²`, `w²d`, `w²d²` |
///
/// With units, a row's reach stands for one `w` of each `w²`. With strata, the same sums follow once
/// more for each stratum.
///
/// Tables show those plain sums. If the score is to read a clipped target or inferred units, all of
/// them follow a second time, as the robust sums.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SumsLayout {
    /// The number of classes, or none for a continuous target.
    pub classes: Option<usize>,
    pub weighted: bool,
    pub strata: usize,
    pub has_robust: bool,
    /// Whether the score reads those.
    pub scores_robust: bool,
}

impl SumsLayout {
    /// Rows alone, whatever the target.
    pub const ROWS: Self = Self {
        classes: Some(1),
        weighted: false,
        strata: 0,
        has_robust: false,
        scores_robust: false,
    };

    pub fn of(options: &Options) -> Self {
        let classes = match options.task {
            Task::Classes { count, .. } => Some(count),
            Task::Continuous { .. } => None,
        };
        let has_robust = options.clip.is_some() || options.cluster_share.is_some();
        let scores_robust = has_robust && !options.ignores_clip;
        Self {
            classes,
            weighted: options.weighted,
            strata: options.strata,
            has_robust,
            scores_robust,
        }
    }

    /// The number of sums for all strata together, or for one.
    pub fn plain(self) -> usize {
        1 + self.classes.unwrap_or(3) * (1 + usize::from(self.weighted))
    }

    pub fn width(self) -> usize {
        self.scored().len() * (1 + usize::from(self.has_robust))
    }

    /// Where a cell has the sums that the score reads: the robust ones, or else the plain ones.
    pub fn scored(self) -> Range<usize> {
        let len = self.plain() * (1 + self.strata);
        if self.scores_robust { len..2 * len } else { 0..len }
    }

    /// The variance of one row's target about the mean of a cell; for classes, summed over them.
    /// Divided by a part's [`Self::effective_rows`], it is that of the part's mean.
    pub fn variance(self, cell: &[f64]) -> f64 {
        let twice = &cell[if self.weighted { self.plain() / 2 } else { 0 }..];
        let spread = match self.classes {
            Some(_) => {
                let purity: f64 = self.means(cell).map(|share| share * share).sum();
                let norms = self.means(cell).map(|share| 1.0 - 2.0 * share + purity);
                norms.zip(self.totals(twice)).map(|(norm, weight)| norm * weight).sum()
            }
            None => squares_about(cell[2] / cell[1], [twice[1], twice[2], twice[3]]),
        };
        let is_rounding = self.classes.is_none() && spread < 1e-13 * twice[3];
        if is_rounding { 0.0 } else { spread / self.weight(twice) }
    }

    /// The weight of a cell.
    pub fn weight(self, cell: &[f64]) -> f64 {
        cell[1..=self.classes.unwrap_or(1)].iter().sum()
    }

    /// The share of each class in a cell, or the mean of a continuous target.
    pub fn means(self, cell: &[f64]) -> impl Iterator<Item = f64> {
        let weight = self.weight(cell);
        self.totals(cell).iter().map(move |total| total / weight)
    }

    /// The same before dividing by the weight.
    pub fn totals(self, cell: &[f64]) -> &[f64] {
        &cell[self.classes.map_or(2..3, |count| 1..count + 1)]
    }

    /// How many independent rows of equal weight a cell is worth.
    pub fn effective_rows(self, cell: &[f64]) -> f64 {
        if !self.weighted || cell[0] == 0.0 {
            return cell[0];
        }
        self.weight(cell).powi(2) / self.weight(&cell[self.plain() / 2..])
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

pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Tally {
    pub fn zeros(width: usize, cells: usize) -> Self {
        Self { width, sums: vec![0.0; width * cells] }
    }

    /// Cells of so many of `sums` each.
    pub fn of(width: usize, sums: Vec<f64>) -> Self {
        Self { width, sums }
    }

    /// The same, for sums from outside.
    pub fn read(layout: SumsLayout, sums: Vec<f64>) -> Result<Self> {
        let fits = sums.len().is_multiple_of(layout.width());
        fits.then(|| Self::of(layout.width(), sums))
            .ok_or(Error::Mismatch("the sums are of another shape"))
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

    /// These `sums` of each cell.
    pub fn part(&self, sums: Range<usize>) -> Self {
        let part = self.iter().flat_map(|cell| &cell[sums.clone()]);
        Self { width: sums.len(), sums: part.copied().collect() }
    }

    /// One cell for each run of so many `strata`: their total, and then each of them.
    pub fn stratified(&self, strata: usize) -> Self {
        let mut sums = Vec::with_capacity(self.sums.len() / strata * (1 + strata));
        for (cell, own) in self.sums.chunks_exact(strata * self.width).enumerate() {
            sums.extend(self.sum(cell * strata..(cell + 1) * strata));
            sums.extend_from_slice(own);
        }
        Self { width: self.width * (1 + strata), sums }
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
