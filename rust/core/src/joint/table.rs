//! A joint table, as the list of its non-empty cells.

use hashbrown::HashMap;

use super::{Axis, MergedBins};
use crate::cost::{BinSums, Cost, transposed};
use crate::count::{Tally, add};
use crate::joint::additive::free_effects;

/// Numbers keys in the order in which they are met.
pub(super) struct Numbering {
    dense: Vec<u32>,
    sparse: HashMap<u128, u32, foldhash::fast::FixedState>,
    pub len: usize,
}

impl Numbering {
    /// For so many `items`, with keys below `keys`.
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

    /// The same cells with other sums.
    pub fn holding(&self, sums: Tally) -> Self {
        Self { columns: self.columns.clone(), places: self.places.clone(), sums }
    }

    /// The cell that each cell falls in, once bins have merged and one column may be `ignored`,
    /// and the number of those.
    pub fn numbers(
        &self,
        edges: &[impl AsRef<MergedBins>],
        ignored: Option<usize>,
    ) -> (Vec<u32>, usize) {
        let mut keys = vec![0u128; self.len()];
        let mut size = 1u128;
        for (axis, edges) in edges.iter().enumerate().filter(|&(axis, _)| Some(axis) != ignored) {
            let edges = edges.as_ref();
            for (key, place) in keys.iter_mut().zip(self.places()) {
                *key += size * u128::from(edges.bin(place[axis]));
            }
            size = size.saturating_mul(edges.bins() as u128);
        }
        let mut numbering = Numbering::new(size, self.len());
        (keys.into_iter().map(|key| numbering.number(key)).collect(), numbering.len)
    }

    /// The table once the bins between `edges` have merged.
    pub fn merged(&self, edges: &[impl AsRef<MergedBins>]) -> Self {
        let (numbers, len) = self.numbers(edges, None);
        let mut sums = Tally::zeros(self.sums.width(), len);
        let mut places = Vec::with_capacity(len * edges.len());
        for ((&number, cell), place) in numbers.iter().zip(self.sums.iter()).zip(self.places()) {
            if number as usize * edges.len() == places.len() {
                places.extend(edges.iter().zip(place).map(|(edges, &bin)| edges.as_ref().bin(bin)));
            }
            add(sums.cell_mut(number as usize), cell);
        }
        Self { columns: self.columns.clone(), places, sums }
    }

    /// Whether some column adds no cell to the others.
    pub fn has_idle_column(&self, edges: &[impl AsRef<MergedBins>]) -> bool {
        let cells = self.numbers(edges, None).1;
        (0..edges.len()).any(|axis| self.numbers(edges, Some(axis)).1 == cells)
    }

    /// For two of `axes`, the parameters of their effects, counted in bins.
    pub fn free_effects(&self, axes: &[Axis]) -> usize {
        let sizes = [0, 1].map(|axis| axes[self.columns[axis]].bins);
        free_effects(self.places().map(|place| [place[0].into(), place[1].into()]), sizes)
    }

    /// The same, with the cells in the order of their bins.
    pub fn sorted(self) -> Self {
        let places: Vec<&[u8]> = self.places().collect();
        let mut order: Vec<usize> = (0..self.len()).collect();
        order.sort_unstable_by_key(|&cell| places[cell]);
        let places = order.iter().flat_map(|&cell| places[cell]).copied().collect();
        Self { places, sums: self.sums.select(&order), columns: self.columns }
    }

    /// The total gain of the cells.
    pub fn gain(&self, cost: &dyn Cost, guarded: bool) -> f64 {
        let values = transposed(&Vec::from_iter(self.sums.iter()));
        let sums = BinSums { values: &values, stride: self.len() };
        if guarded {
            return cost.table_gain(sums, self.len());
        }
        let mut gains = vec![0.0; self.len()];
        cost.gains(sums, false, &mut gains);
        gains.iter().sum()
    }
}
