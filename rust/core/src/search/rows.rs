//! The gains and means of all the bins that start at one cell.

use super::table::Row;
use super::trend::Means;
use super::{Search, Sums};
use crate::count::add;
use crate::simd::vectorized;

/// Works out the [`Row`] of each start.
pub(super) struct Rows<'a> {
    search: &'a Search<'a>,
    /// `sums[s * stride + last]` is sum `s` of the cells from the start to `last`. The padding
    /// lets gains be computed in whole vectors.
    sums: Vec<f64>,
    stride: usize,
    /// The means of the cells before each start, if rows are to have means.
    before: Vec<Option<Means>>,
    row: Row,
}

impl<'a> Rows<'a> {
    pub fn new(search: &'a Search, with_means: bool) -> Self {
        let stride = search.cells.len() + 8;
        let sums = vec![0.0; search.cells.width() * stride];
        let mut running = vec![0.0; search.cells.width()];
        let before = search.cells.iter().filter(|_| with_means).map(|cell| {
            let means = (running[0] > 0.0).then(|| search.rules.means(&running));
            add(&mut running, cell);
            means
        });
        Self { search, sums, stride, before: before.collect(), row: Row::default() }
    }

    /// The row of `start`, when the last was that of the next cell.
    pub fn step_back(&mut self, start: usize) -> &Row {
        vectorized(
            #[inline(always)]
            || {
                let cell = self.search.cells.cell(start);
                for (sums, own) in self.sums.chunks_exact_mut(self.stride).zip(cell) {
                    sums[start..].iter_mut().for_each(|sum| *sum += own);
                }
            },
        );
        self.row(start)
    }

    /// The row of any `start`.
    pub fn jump(&mut self, start: usize) -> &Row {
        let cells = self.search.cells;
        let mut running = vec![0.0; cells.width()];
        for last in start..cells.len() {
            add(&mut running, cells.cell(last));
            for (index, &sum) in running.iter().enumerate() {
                self.sums[index * self.stride + last] = sum;
            }
        }
        self.row(start)
    }

    fn row(&mut self, start: usize) -> &Row {
        let Search { cells, objective, rules, .. } = self.search;
        let (len, sums) =
            (cells.len() - start, Sums { values: &self.sums[start..], stride: self.stride });
        let Row { gains, means, before } = &mut self.row;
        gains.resize(len.next_multiple_of(8), 0.0);
        objective.gains(start, sums, gains);
        gains.truncate(len);
        rules.forbid(sums, start == 0, gains);
        if let Some(&earlier) = self.before.get(start) {
            *before = earlier;
            means.resize(len, Means::default());
            rules.fill_means(sums, means);
        }
        &self.row
    }
}
