//! Finds each key's cell: a table look-up and one comparison in place of a binary search.

use crate::input::{BLOCK, Key};
use crate::simd::{each_where, vectorized};

/// Up to this many cuts, comparing with each in turn is fastest.
const FEW_CUTS: usize = 8;
/// Table entries for each cut, on each side of the center.
const ENTRIES_PER_CUT: usize = 8;

/// An increasing map onto table entries that vectorises: linear within `knee` of the center, and
/// logarithmic beyond.
#[derive(Clone, Copy, Default)]
struct Scale {
    center: f64,
    knee: f64,
    shift: u32,
    /// The last entry of the lower half.
    middle: u64,
}

impl Scale {
    /// Of a few scales that suit bell shapes, skewed shapes and narrow ranges, the one that best
    /// keeps the cuts apart.
    fn fitting(cuts: &[f64]) -> Self {
        let finite: Vec<f64> = cuts.iter().copied().filter(|cut| cut.is_finite()).collect();
        let at = |eighths: usize| {
            finite.get(finite.len().saturating_sub(1) * eighths / 8).copied().unwrap_or(0.0)
        };
        let middle = (ENTRIES_PER_CUT * cuts.len()).clamp(1 << 10, 1 << 15) as u64;
        let scale = |center: f64, knee: f64| {
            let knee = knee.clamp(f64::MIN_POSITIVE, f64::MAX);
            let reach = (at(8) - center).abs().max((at(0) - center).abs());
            let steps = (reach + knee).to_bits() - knee.to_bits();
            Self {
                center,
                knee,
                shift: (steps / middle).checked_ilog2().map_or(0, |bits| bits + 1),
                middle,
            }
        };
        let nearest_zero =
            finite.iter().map(|cut| cut.abs()).filter(|&cut| cut > 0.0).fold(f64::MAX, f64::min);
        let crowding = |scale: &Self| {
            cuts.windows(2).filter(|pair| scale.entry(pair[0]) == scale.entry(pair[1])).count()
        };
        let scales = [
            scale(at(4), at(5) - at(3)),
            scale(0.0, nearest_zero),
            scale(at(0), (at(1) - at(0)) / 64.0),
        ];
        scales.into_iter().min_by_key(crowding).expect("there are three")
    }

    #[inline(always)]
    fn entry(self, value: f64) -> u32 {
        let offset = value - self.center;
        let steps = (offset.abs() + self.knee).to_bits().wrapping_sub(self.knee.to_bits());
        let steps = (steps >> self.shift).min(self.middle);
        (if offset < 0.0 { self.middle - steps } else { self.middle + 1 + steps }) as u32
    }
}

/// Sorted cuts, indexed for look-up. A key's cell is the number of cuts below it.
pub(crate) struct Grid<K> {
    /// The cuts, padded so that a search may look past the end.
    cuts: Vec<K>,
    len: usize,
    scale: Scale,
    /// The number of cuts below each entry, or `len + 1` if it holds too many for `depth`.
    table: Vec<u32>,
    any_crowded: bool,
    /// The halvings that every key gets. It grows while many keys land in crowded entries.
    depth: u32,
}

impl<K: Key> Grid<K> {
    pub fn new(cuts: &[i128]) -> Self {
        let (len, cuts) = (cuts.len(), cuts.iter().map(|&cut| K::narrow(cut)).collect());
        let mut grid = Self {
            cuts,
            len,
            scale: Scale::default(),
            table: Vec::new(),
            any_crowded: false,
            depth: 0,
        };
        if len > FEW_CUTS {
            grid.scale =
                Scale::fitting(&grid.cuts.iter().map(|cut| cut.float()).collect::<Vec<_>>());
            grid.deepen();
        }
        grid
    }

    fn deepen(&mut self) {
        self.depth += 1;
        self.cuts.resize(self.len + 1 + (1 << self.depth), K::MAX);
        self.table.clear();
        self.any_crowded = false;
        let entries: Vec<u32> =
            self.cuts[..self.len].iter().map(|cut| self.scale.entry(cut.float())).collect();
        let mut below = 0;
        for own in entries.chunk_by(|a, b| a == b) {
            let crowded = own.len() >= 1 << self.depth;
            self.table.resize(own[0] as usize, below);
            self.table.push(if crowded { self.len as u32 + 1 } else { below });
            self.any_crowded |= crowded;
            below += own.len() as u32;
        }
        self.table.resize(2 * (self.scale.middle as usize + 1), below);
    }

    /// Writes the cell of each key of a block.
    pub fn locate(&mut self, keys: &[K], codes: &mut [u32]) {
        let (cuts, table, scale, depth) = (&self.cuts[..], &self.table[..], self.scale, self.depth);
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
        vectorized(
            #[inline(always)]
            || codes.iter_mut().zip(keys).for_each(|(code, key)| *code = scale.entry(key.float())),
        );
        if depth == 1 {
            halve(cuts, keys, codes, 0, |entry| table[entry as usize]);
        } else {
            halve(cuts, keys, codes, depth - 1, |entry| table[entry as usize]);
            (0..depth - 1).rev().for_each(|level| halve(cuts, keys, codes, level, |code| code));
        }
        if self.any_crowded {
            let (mut rows, mut found) = ([0u16; BLOCK], 0);
            let len = self.len;
            each_where(
                codes,
                |code| code > len as u32,
                |row| {
                    rows[found] = row as u16;
                    found += 1;
                },
            );
            for row in rows[..found].iter().map(|&row| usize::from(row)) {
                codes[row] = cuts[..len].partition_point(|&cut| cut < keys[row]) as u32;
            }
            if found > BLOCK / 12 {
                self.deepen();
            }
        }
    }
}

/// One step of a binary search for each key, from `start(code)` on by `2^level` cuts or none.
#[inline(always)]
fn halve<K: Key>(
    cuts: &[K],
    keys: &[K],
    codes: &mut [u32],
    level: u32,
    start: impl Fn(u32) -> u32,
) {
    let cuts = &cuts[(1 << level) - 1..];
    let step = |(code, &key): (&mut u32, &K)| {
        let low = start(*code);
        *code = low + (u32::from(key > cuts[low as usize]) << level);
    };
    let ((code_groups, code_rest), (key_groups, key_rest)) =
        (codes.as_chunks_mut::<8>(), keys.as_chunks::<8>());
    for (codes, keys) in code_groups.iter_mut().zip(key_groups) {
        codes.iter_mut().zip(keys).for_each(step);
    }
    code_rest.iter_mut().zip(key_rest).for_each(step);
}
