//! Computes the gains and means of all the bins that start at one cell: one row of the dynamic
//! program.

use super::Search;
use super::table::TableRow;
use super::trend::Means;
use crate::count::add;
use crate::runtime::simd::vectorized;
use crate::target::{BinSums, CellSums};

/// Works out the [`TableRow`] of each start.
///
/// If missing rows are to be put in a bin, every edge between cells is there twice: first as
/// reached without them, then as reached with them. The one bin that leads from the first half to
/// the second is theirs. So the same tables serve, with these nodes in place of cells.
pub(super) struct RowBuilder<'a> {
    search: &'a Search<'a>,
    /// `sums[s * stride + last]` is sum `s` of the cells from the start to `last`. The padding
    /// lets gains be computed in whole vectors.
    sums: Vec<f64>,
    stride: usize,
    /// The means of the rows before each node, if rows are to have means.
    before: Vec<Option<Means>>,
    row: TableRow,
}

impl<'a> RowBuilder<'a> {
    pub fn new(search: &'a Search, with_means: bool) -> Self {
        let stride = search.cells.len() + 8;
        let sums = vec![0.0; search.cells.width() * stride];
        let (nothing, mut before) = (vec![0.0; search.cells.width()], Vec::new());
        for earlier in [Some(&nothing[..]), search.missing_to_place]
            .into_iter()
            .flatten()
            .filter(|_| with_means)
        {
            let mut running = earlier.to_vec();
            for cell in search.cells.iter().chain([&nothing[..]]) {
                before.push((running.rows() > 0.0).then(|| search.constraints.means(&running)));
                add(&mut running, cell);
            }
        }
        Self { search, sums, stride, before, row: TableRow::default() }
    }

    /// The edges that a path through `nodes` amounts to, and the bin with the missing rows.
    pub fn partition(&self, nodes: &[usize]) -> (Vec<usize>, Option<usize>) {
        let half = self.search.cells.len() + 1;
        let missing_in = nodes[1..].iter().position(|&node| node >= half);
        (nodes.iter().map(|node| node % half).collect(), missing_in)
    }

    /// The row of `start`. The row before must have been that of the next cell, whose sums it
    /// reuses.
    pub fn step_back(&mut self, start: usize) -> &TableRow {
        if self.search.missing_to_place.is_some() {
            return self.jump(start);
        }
        vectorized(
            #[inline(always)]
            || {
                let cell = self.search.cells.cell(start);
                for (sums, cell_sum) in self.sums.chunks_exact_mut(self.stride).zip(cell) {
                    sums[start..].iter_mut().for_each(|sum| *sum += cell_sum);
                }
            },
        );
        self.begin(start);
        self.extend(start);
        &self.row
    }

    /// The row of any `node`.
    pub fn jump(&mut self, node: usize) -> &TableRow {
        let half = self.search.cells.len() + 1;
        self.begin(node);
        self.sum_from(node % half, &[]);
        self.extend(node % half);
        if let Some(missing) = self.search.missing_to_place.filter(|_| node < half) {
            self.row.gains.resize(half, f64::NEG_INFINITY);
            self.sum_from(node, missing);
            self.extend(node);
            let counted_twice = self.search.objective.missing_gain();
            self.row.gains[half..].iter_mut().for_each(|gain| *gain -= counted_twice);
        }
        &self.row
    }

    /// Computes the sums of the bins that start at cell `start`, each with the sums `also` added.
    fn sum_from(&mut self, start: usize, also: &[f64]) {
        let cells = self.search.cells;
        let mut running = vec![0.0; cells.width()];
        add(&mut running, also);
        for last in start..cells.len() {
            add(&mut running, cells.cell(last));
            for (index, &sum) in running.iter().enumerate() {
                self.sums[index * self.stride + last] = sum;
            }
        }
    }

    fn begin(&mut self, node: usize) {
        self.row.gains.clear();
        self.row.before = self.before.get(node).copied().flatten();
    }

    /// Adds the bins that start at cell `start`, whose sums are ready, to the row.
    fn extend(&mut self, start: usize) {
        let Search { cells, objective, constraints, .. } = self.search;
        let (len, sums) =
            (cells.len() - start, BinSums { values: &self.sums[start..], stride: self.stride });
        let TableRow { gains, means, .. } = &mut self.row;
        let first = gains.len();
        gains.resize(first + len.next_multiple_of(8), 0.0);
        objective.gains(start, sums, &mut gains[first..]);
        gains.truncate(first + len);
        constraints.forbid(sums, start == 0, &mut gains[first..]);
        if !self.before.is_empty() {
            means.resize(first + len, Means::default());
            constraints.fill_means(sums, &mut means[first..]);
        }
    }
}
