//! Finds each key's cell: a table look-up and a comparison or two in place of a binary search.

use crate::input::Key;
use crate::simd::vectorized;

/// Up to this many cuts, comparing with each in turn is fastest.
const FEW_CUTS: usize = 8;
/// Table entries that an octave may have for each of its cuts.
const ENTRIES_PER_CUT: usize = 16;

/// Equal steps over the cuts of one octave.
#[derive(Clone, Copy)]
struct Ruler<K> {
    lo: K,
    hi: K,
    shift: u32,
    offset: u32,
}

/// Sorted cuts, indexed for look-up. A key's cell is the number of cuts below it.
pub(crate) struct Grid<K> {
    /// The cuts, padded so that a search may look past the end.
    cuts: Vec<K>,
    len: usize,
    rulers: Vec<Ruler<K>>,
    /// The number of cuts below each step of each ruler.
    table: Vec<u32>,
    /// Halvings that settle the most crowded step.
    depth: u32,
}

impl<K: Key> Grid<K> {
    pub fn new(cuts: &[i128]) -> Self {
        let cuts: Vec<K> = cuts.iter().map(|&cut| K::narrow(cut)).collect();
        let mut grid =
            Self { len: cuts.len(), cuts, rulers: Vec::new(), table: Vec::new(), depth: 0 };
        if grid.len > FEW_CUTS {
            grid.index();
        }
        grid
    }

    fn index(&mut self) {
        let mut below = 0;
        self.rulers.reserve(K::OCTAVES);
        for own in self.cuts.chunk_by(|a, b| a.octave() == b.octave()) {
            let (lo, hi) = (own[0], own[own.len() - 1]);
            // An octave without cuts shares the first entry of the next one that has some.
            let offset = self.table.len() as u32;
            self.rulers.resize(lo.octave(), Ruler { lo, hi: lo, shift: 0, offset });
            let gaps = own.windows(2).map(|pair| pair[1].wide() - pair[0].wide());
            let separating = gaps.min().and_then(i128::checked_ilog2).unwrap_or(0);
            let affordable =
                ((hi.wide() - lo.wide()) / (ENTRIES_PER_CUT * own.len()) as i128).checked_ilog2();
            let shift = separating.max(affordable.map_or(0, |bits| bits + 1));
            self.rulers.push(Ruler { lo, hi, shift, offset });
            for step in own.chunk_by(|a, b| a.steps(lo, shift) == b.steps(lo, shift)) {
                self.table.resize(offset as usize + step[0].steps(lo, shift) + 1, below);
                self.depth = self.depth.max(step.len().ilog2() + 1);
                below += step.len() as u32;
            }
        }
        let top = Ruler { lo: K::MAX, hi: K::MAX, shift: 0, offset: self.table.len() as u32 };
        self.rulers.resize(K::OCTAVES, top);
        self.table.push(below);
        self.cuts.resize(self.len + (1 << self.depth), K::MAX);
    }

    /// Writes the cell of each key.
    pub fn locate(&self, keys: &[K], codes: &mut [u32]) {
        let cuts = &self.cuts[..];
        if self.len <= FEW_CUTS {
            return vectorized(
                #[inline(always)]
                || {
                    codes.fill(0);
                    for &cut in cuts {
                        codes
                            .iter_mut()
                            .zip(keys)
                            .for_each(|(code, &key)| *code += u32::from(key > cut));
                    }
                },
            );
        }
        let (rulers, table) = (&self.rulers[..K::OCTAVES], &self.table[..]);
        let halve = |code: u32, key: K, half: u32| {
            code + half * u32::from(key > cuts[(code + half - 1) as usize])
        };
        vectorized(
            #[inline(always)]
            || {
                let half = 1 << (self.depth - 1);
                for (code, &key) in codes.iter_mut().zip(keys) {
                    let ruler = &rulers[key.octave()];
                    let step = key.max(ruler.lo).min(ruler.hi).steps(ruler.lo, ruler.shift);
                    *code = halve(table[ruler.offset as usize + step], key, half);
                }
                for level in (0..self.depth - 1).rev() {
                    codes
                        .iter_mut()
                        .zip(keys)
                        .for_each(|(code, &key)| *code = halve(*code, key, 1 << level));
                }
            },
        );
    }
}
