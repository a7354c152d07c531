//! A joint table, as the list of its non-empty cells.

use hashbrown::HashMap;

use super::additive::free_effects;
use super::{Axis, MergedBins};
use crate::cost::Cost;
use crate::count::{Tally, add};
use crate::target::{BinSums, transposed};

/// Numbers keys in the order in which they are met.
pub(super) struct Numbering {
    dense: Vec<u32>,
    sparse: HashMap<u128, u32, foldhash::fast::FixedState>,
    pub len: usize,
}

impl Numbering {
    /// A numbering for this many `items`, with keys below `keys`.
    pub fn new(keys: u128, items: usize) -> Self {
        let dense = if keys <= 4 * items as u128 + 1024 { keys as usize } else { 0 };
        Self { dense: vec![u32::MAX; dense], sparse: HashMap::default(), len: 0 }
    }

    #[inline(always)]
    pub fn number(&mut self, key: u128) -> u32 {
        let number = match self.dense.get_mut(key as usize) {
            Some(number) => number,
            None => self.sparse.entry(key).or_insert(u32::MAX),
        };
        if *number == u32::MAX {
            *number = self.len as u32;
            self.len += 1;
        }
        *number
    }
}

/// The non-empty cells of the joint table of some `columns`.
#[derive(Clone)]
pub(super) struct SparseTable {
    pub columns: Vec<usize>,
    /// For each cell in turn, its bin of each column.
    pub places: Vec<u8>,
    pub sums: Tally,
}

impl SparseTable {
    pub fn len(&self) -> usize {
        self.sums.len()
    }

    pub fn places(&self) -> impl Iterator<Item = &[u8]> {
        self.places.chunks_exact(self.columns.len())
    }

    /// A table of the same cells with other `sums`.
    pub fn holding(&self, sums: Tally) -> Self {
        Self { columns: self.columns.clone(), places: self.places.clone(), sums }
    }

    /// The new cell that each cell falls in, after `merges` and with any column `ignored`, and the
    /// number of new cells.
    pub fn numbers(
        &self,
        merges: &[impl AsRef<MergedBins>],
        ignored: Option<usize>,
    ) -> (Vec<u32>, usize) {
        let mut keys = vec![0u128; self.len()];
        let mut size = 1u128;
        for (axis, merged) in merges.iter().enumerate().filter(|&(axis, _)| Some(axis) != ignored) {
            let merged = merged.as_ref();
            for (key, place) in keys.iter_mut().zip(self.places()) {
                *key += size * u128::from(merged.bin(place[axis]));
            }
            size = size.saturating_mul(merged.bins() as u128);
        }
        let mut numbering = Numbering::new(size, self.len());
        (keys.into_iter().map(|key| numbering.number(key)).collect(), numbering.len)
    }

    /// The table after these `merges`.
    pub fn merged(&self, merges: &[impl AsRef<MergedBins>]) -> Self {
        let (numbers, len) = self.numbers(merges, None);
        let mut sums = Tally::zeros(self.sums.width(), len);
        let mut places = Vec::with_capacity(len * merges.len());
        for ((&number, cell), place) in numbers.iter().zip(self.sums.iter()).zip(self.places()) {
            if number as usize * merges.len() == places.len() {
                places.extend(
                    merges.iter().zip(place).map(|(merged, &bin)| merged.as_ref().bin(bin)),
                );
            }
            add(sums.cell_mut(number as usize), cell);
        }
        Self { columns: self.columns.clone(), places, sums }
    }

    /// Whether some column adds no cell to the others.
    pub fn has_idle_column(&self, merges: &[impl AsRef<MergedBins>]) -> bool {
        let cells = self.numbers(merges, None).1;
        (0..merges.len()).any(|axis| self.numbers(merges, Some(axis)).1 == cells)
    }

    /// For a table of two of `axes`, the parameters of their additive effects, counted in bins.
    pub fn free_effects(&self, axes: &[Axis]) -> usize {
        let sizes = [0, 1].map(|axis| axes[self.columns[axis]].bins);
        free_effects(self.places().map(|place| [place[0].into(), place[1].into()]), sizes)
    }

    /// This table with its cells in the order of their bins.
    pub fn sorted(self) -> Self {
        let places: Vec<&[u8]> = self.places().collect();
        let mut order: Vec<usize> = (0..self.len()).collect();
        order.sort_unstable_by_key(|&cell| places[cell]);
        let places = order.iter().flat_map(|&cell| places[cell]).copied().collect();
        Self { places, sums: self.sums.select(&order), columns: self.columns }
    }

    /// The total gain of the cells.
    pub fn gain(&self, cost: &dyn Cost, discounted: bool) -> f64 {
        let values = transposed(&Vec::from_iter(self.sums.iter()));
        let sums = BinSums { values: &values, stride: self.len() };
        if discounted {
            return cost.table_gain(sums, self.len());
        }
        let mut gains = vec![0.0; self.len()];
        cost.gains(sums, false, &mut gains);
        gains.iter().sum()
    }
}
