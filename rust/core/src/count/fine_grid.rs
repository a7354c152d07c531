//! A further pass that splits a few spans into fine cells, and skips all other rows. It resolves a
//! crowded bucket of the sketch, or finds where in a cell a threshold lies.

use serde::{Deserialize, Serialize};

use super::cells::Extents;
use super::{Cells, Counter, Grid, Span};
use crate::fold::ColumnSlice;
use crate::input::{BLOCK, Block, Key, with_key};
use crate::runtime::simd::for_each_where;
use crate::{Result, Target};

/// The unweighted sums that a fine grid may hold, over all its spans.
const BUDGET: usize = 1 << 15;
/// The fewest cells a span is split into.
const MIN_CELLS: usize = 64;

/// Disjoint, increasing spans, each to be split into cells of equal width.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct FineGrid {
    spans: Vec<Span>,
    /// The number of cells in each span.
    cells: usize,
    target: Target,
}

/// Maps the keys of a span onto `0..cells`, in order.
struct SpanDivider<K> {
    lo: K,
    shift: u32,
    /// Near zero, floats are far denser than rows: there, steps are equal in value, not in key.
    by_value: Option<(f64, f64)>,
}

impl<K: Key> SpanDivider<K> {
    fn new(span: Span, cells: usize) -> Self {
        let width = span.hi.abs_diff(span.lo);
        let shift = (width / cells as u128).checked_ilog2().map_or(0, |bits| bits + 1);
        let (lo, hi) = (K::narrow(span.lo).float(), K::narrow(span.hi).float());
        let by_value = K::IS_FLOAT && width >> 52 >= 16 && (hi - lo).is_finite();
        Self {
            lo: K::narrow(span.lo),
            shift,
            by_value: by_value.then(|| (lo, (cells - 1) as f64 / (hi - lo))),
        }
    }

    #[inline(always)]
    fn cell(&self, key: K) -> usize {
        match self.by_value {
            Some((lo, scale)) => ((key.float() - lo) * scale) as usize,
            None => key.steps(self.lo, self.shift),
        }
    }
}

impl FineGrid {
    /// A grid that counts `target` within `spans`, the fullest of which holds `rows`.
    pub fn new(spans: Vec<Span>, rows: u64, target: Target) -> Self {
        // Weights must not change the cells: equal ones are to give the bins that none give.
        let affordable = BUDGET
            / Target { weighted: false, ..target.for_plain_sums() }.layout().width()
            / spans.len();
        let cells = affordable.min((rows as usize).saturating_mul(32)).max(MIN_CELLS);
        Self { spans, cells, target }
    }

    /// Counts the rows of `slice` in the fine cells.
    pub fn count(&self, slice: &ColumnSlice) -> Result<Cells> {
        // The cells between these edges alternate: outside, inside. Nothing is below the least key.
        let edges = self.spans.iter().flat_map(|span| [span.lo.checked_sub(1), Some(span.hi)]);
        let edges: Vec<i128> = edges.flatten().collect();
        with_key!(slice.key_type().holding(&edges), K => self.count_keys::<K>(&edges, slice))
    }

    fn count_keys<K: Key>(&self, edges: &[i128], slice: &ColumnSlice) -> Result<Cells> {
        let ColumnSlice { column, rows, .. } = slice;
        let (mut grid, skipped) = (Grid::<K>::new(edges), edges.len() % 2);
        let inside = |code: u32| (code ^ skipped as u32) & 1 == 1;
        let dividers: Vec<SpanDivider<K>> =
            self.spans.iter().map(|&span| SpanDivider::new(span, self.cells)).collect();

        let total = self.spans.len() * self.cells;
        let mut counter = Counter::new(total, &self.target, rows);
        let mut extents = Extents::new(total);
        let (mut block, mut codes, mut picks) =
            (Block::<K>::new(slice.special), [0; BLOCK], [0u16; BLOCK]);
        slice.blocks(|range| {
            let codes = &mut codes[..range.len()];
            let (keys, gaps) = block.load(column, rows, range.clone());
            grid.locate(keys, codes, column.ahead(range.start));
            let mut picked = 0;
            for_each_where(codes, inside, |row| {
                picks[picked] = row as u16;
                picked += usize::from(gaps.is_present(row));
            });
            for (place, &row) in picks[..picked].iter().enumerate() {
                let (key, span) =
                    (keys[usize::from(row)], (codes[usize::from(row)] as usize + skipped) / 2);
                let cell = span * self.cells + dividers[span].cell(key).min(self.cells - 1);
                (keys[place], codes[place]) = (key, cell as u32);
            }
            if picked > 0 {
                extents.add(&keys[..picked], &codes[..picked]);
                counter.add(range, Some(&picks[..picked]), &codes[..picked]);
            }
        })?;
        Ok(Cells::new(extents.spans(), counter.finish()))
    }

    /// The occupied cells that `counted` holds for `span`, if that is one of this grid's spans.
    pub fn inside(&self, span: Span, counted: &Cells) -> Option<Cells> {
        let index = self.spans.binary_search_by_key(&span.lo, |candidate| candidate.lo).ok()?;
        Some(counted.occupied(index * self.cells..(index + 1) * self.cells))
    }
}
