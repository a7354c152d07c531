//! Reads a block of an ordered column, and finds the cell of each row.

use std::ops::Range;

use super::Grid;
use crate::fold::ColumnSlice;
use crate::input::{BLOCK, Block, Key};
use crate::runtime::simd::Aligned;

/// Numbers the cells between cuts from 0, and the special bins after them.
pub(crate) struct Locator<'a, K> {
    slice: &'a ColumnSlice<'a>,
    grid: Grid<K>,
    block: Block<K>,
    codes: Aligned<[u32; BLOCK]>,
    cells: usize,
    missing: usize,
}

impl<'a, K: Key> Locator<'a, K> {
    /// Missing rows get the code `missing`, and dropped rows the next.
    pub fn new(slice: &'a ColumnSlice, cuts: &[i128], missing: usize) -> Self {
        let (grid, block) = (Grid::new(cuts), Block::new(slice.special));
        Self { slice, grid, block, codes: Aligned([0; BLOCK]), cells: cuts.len() + 1, missing }
    }

    /// The keys and codes of a block.
    pub fn locate(&mut self, range: Range<usize>) -> (&[K], &[u32]) {
        let codes = &mut self.codes.0[..range.len()];
        let ahead = self.slice.column.ahead(range.start);
        let (keys, gaps) = self.block.load(self.slice.column, self.slice.rows, range);
        self.grid.locate(keys, codes, ahead);
        gaps.overwrite(codes, self.missing);
        self.block.code_special(codes, self.cells);
        (self.block.keys(), codes)
    }
}
