//! Finds each key's cell: a table look-up in place of a binary search.
//!
//! A scale that is linear near the bulk of the cuts and logarithmic beyond maps a key to a table
//! entry, which says how many cuts lie below it. Keys that the table leaves in doubt get a binary
//! search, and if many are, every key gets a few halving steps first.

use crate::input::{BLOCK, Key};
use crate::runtime::simd::{Prefetch, for_each_where, vectorized};

/// Up to this many cuts, comparing with each in turn is fastest.
const FEW_CUTS: usize = 8;
/// Table entries for each cut, on each side of the center.
const ENTRIES_PER_CUT: usize = 8;

/// An increasing map onto 32-bit positions that vectorises: linear within a knee of the center, and
/// logarithmic beyond. A position's bits from `shift` on are its table entry.
#[derive(Clone, Copy, Default)]
struct Scale {
    center: f64,
    inverse_knee: f64,
    shift: u32,
    /// The position of the center.
    middle: u32,
}

/// How far a value that is this many `knees` from the center lies from it on the scale.
#[inline(always)]
fn steps(knees: f32) -> u32 {
    (knees.abs() + 1.0).to_bits().wrapping_sub(1f32.to_bits())
}

impl Scale {
    /// Of a few scales that suit bell shapes, skewed shapes and narrow ranges, the one that best
    /// keeps the cuts apart.
    fn fitting(cuts: &[f64]) -> Self {
        let finite: Vec<f64> = cuts.iter().copied().filter(|cut| cut.is_finite()).collect();
        let at = |eighths: usize| {
            finite.get(finite.len().saturating_sub(1) * eighths / 8).copied().unwrap_or(0.0)
        };
        let entries = (ENTRIES_PER_CUT * cuts.len()).clamp(1 << 10, 1 << 15) as u32;
        let scale = |center: f64, knee: f64| {
            let inverse_knee = 1.0 / knee.clamp(f64::MIN_POSITIVE, 1e300);
            let radius = (at(8) - center).abs().max((at(0) - center).abs());
            let steps = steps((radius * inverse_knee) as f32);
            let shift = (steps / entries).max(2).ilog2() + 1;
            Self { center, inverse_knee, shift, middle: ((steps >> shift) + 2) << shift }
        };
        let nearest_zero =
            finite.iter().map(|cut| cut.abs()).filter(|&cut| cut > 0.0).fold(f64::MAX, f64::min);
        let crowding = |scale: &Self| {
            let entry = |cut: f64| scale.position(scale.knees(cut)) >> scale.shift;
            cuts.windows(2).filter(|pair| entry(pair[0]) == entry(pair[1])).count()
        };
        let scales = [
            scale(at(4), at(5) - at(3)),
            scale(0.0, nearest_zero),
            scale(at(0), (at(1) - at(0)) / 64.0),
        ];
        scales.into_iter().min_by_key(crowding).expect("there are three")
    }

    #[inline(always)]
    fn knees(self, value: f64) -> f32 {
        ((value - self.center) * self.inverse_knee) as f32
    }

    #[inline(always)]
    fn position(self, knees: f32) -> u32 {
        let sign = (knees.to_bits() as i32 >> 31) as u32;
        self.middle.wrapping_add(steps(knees).min(self.middle - 2) ^ sign)
    }

    /// The bits of a position that lie within its entry.
    #[inline(always)]
    fn fraction(self) -> u32 {
        (1 << self.shift) - 1
    }
}

/// Sorted cuts, indexed for look-up. A key's cell is the number of cuts below it.
pub(crate) struct Grid<K> {
    /// The cuts, padded so that a search may look past the end.
    cuts: Vec<K>,
    len: usize,
    scale: Scale,
    /// The number of cuts below each entry, or `len + 1` if it holds too many for `depth`.
    ///
    /// At depth 0 it is what to add to a position instead, so that the entry becomes that number
    /// and the fraction carries into it just when the position is beyond that of the entry's cut.
    table: Vec<u32>,
    /// The halvings that every key gets. It grows while many keys are left in doubt, as those are
    /// at depth 0 that equal a cut.
    depth: u32,
}

impl<K: Key> Grid<K> {
    pub fn new(cuts: &[i128]) -> Self {
        let (len, cuts) = (cuts.len(), cuts.iter().map(|&cut| K::narrow(cut)).collect());
        let mut grid = Self { cuts, len, scale: Scale::default(), table: Vec::new(), depth: 0 };
        if len > FEW_CUTS {
            grid.scale =
                Scale::fitting(&grid.cuts.iter().map(|cut| cut.float()).collect::<Vec<_>>());
            let fits = (len as u64 + 2) << grid.scale.shift <= 1 << 32;
            grid.index(u32::from(!fits));
        }
        grid
    }

    /// Builds the table for this `depth`.
    fn index(&mut self, depth: u32) {
        let (scale, Scale { shift, .. }) = (self.scale, self.scale);
        self.depth = depth;
        self.cuts.resize(self.len + 1 + (1 << depth), K::MAX);
        self.table.clear();
        let position = |cut: &K| scale.position(scale.knees(cut.float()));
        let positions: Vec<u32> = self.cuts[..self.len].iter().map(position).collect();
        let item = |cell: u32, cut: u32| match depth {
            0 => cell << shift | !cut & scale.fraction(),
            _ => cell,
        };
        let mut below = 0;
        for in_entry in positions.chunk_by(|a, b| a >> shift == b >> shift) {
            let is_crowded = in_entry.len() >= 1 << depth.max(1);
            self.table.resize((in_entry[0] >> shift) as usize, item(below, !0));
            self.table.push(if is_crowded {
                item(self.len as u32 + 1, !0)
            } else {
                item(below, in_entry[0])
            });
            below += in_entry.len() as u32;
        }
        self.table.resize(2 * (scale.middle >> shift) as usize, item(below, !0));
        if depth == 0 {
            for (item, entry) in self.table.iter_mut().zip(0u32..) {
                *item = item.wrapping_sub(entry << shift);
            }
        }
    }

    /// Writes the cell of each key of a block.
    pub fn locate(&mut self, keys: &[K], codes: &mut [u32], ahead: Prefetch) {
        let len = self.len;
        let any_doubt = vectorized(
            #[inline(always)]
            || self.look_up(keys, codes, ahead),
        );
        if !any_doubt {
            return;
        }
        let (mut rows, mut doubtful) = ([0u16; BLOCK], 0);
        for_each_where(
            codes,
            |code| code > len as u32,
            |row| {
                rows[doubtful] = row as u16;
                doubtful += 1;
            },
        );
        for row in rows[..doubtful].iter().map(|&row| usize::from(row)) {
            codes[row] = self.cuts[..len].partition_point(|&cut| cut < keys[row]) as u32;
        }
        if doubtful > BLOCK / 16 {
            self.index(self.depth + 1);
        }
    }

    /// Writes the cell of each key, or a cell beyond the last if it is in doubt. Says whether any
    /// is.
    #[inline(always)]
    fn look_up(&self, keys: &[K], codes: &mut [u32], ahead: Prefetch) -> bool {
        let (cuts, table, scale, depth) = (&self.cuts[..], &self.table[..], self.scale, self.depth);
        if self.len <= FEW_CUTS {
            codes.fill(0);
            for &cut in cuts {
                codes.iter_mut().zip(keys).for_each(|(code, &key)| *code += u32::from(key > cut));
            }
            return false;
        }
        // In two loops, since the second then takes twice as many rows at a time.
        codes
            .iter_mut()
            .zip(keys)
            .for_each(|(code, key)| *code = scale.knees(key.float()).to_bits());
        codes.iter_mut().for_each(|code| *code = scale.position(f32::from_bits(*code)));
        let (item, doubt) = (
            |position: u32| table[position.wrapping_shr(scale.shift) as usize],
            self.len as u32 + 1,
        );
        match depth {
            0 => {
                update(codes, keys, ahead, |position, _| position.wrapping_add(item(position)));
                let mut most = 0;
                for code in codes.iter_mut() {
                    let is_tied = *code & scale.fraction() == scale.fraction();
                    *code = if is_tied { doubt } else { code.wrapping_shr(scale.shift) };
                    most = most.max(*code);
                }
                return most >= doubt;
            }
            1 => halve(cuts, keys, codes, ahead, 0, item),
            _ => {
                halve(cuts, keys, codes, ahead, depth - 1, item);
                (0..depth - 1)
                    .rev()
                    .for_each(|level| halve(cuts, keys, codes, ahead, level, |code| code));
            }
        }
        codes.iter().fold(0, |most, &code| code.max(most)) >= doubt
    }
}

/// One step of a binary search for each key, from `start(code)` on by `2^level` cuts or none.
#[inline(always)]
fn halve<K: Key>(
    cuts: &[K],
    keys: &[K],
    codes: &mut [u32],
    ahead: Prefetch,
    level: u32,
    start: impl Fn(u32) -> u32,
) {
    let cuts = &cuts[(1 << level) - 1..];
    update(codes, keys, ahead, |code, key| {
        let low = start(code);
        low + (u32::from(key > cuts[low as usize]) << level)
    });
}

/// Replaces each code, in a loop that the compiler unrolls and that fetches as many items `ahead`.
#[inline(always)]
fn update<K: Key>(codes: &mut [u32], keys: &[K], ahead: Prefetch, next: impl Fn(u32, K) -> u32) {
    let step = |(code, &key): (&mut u32, &K)| *code = next(*code, key);
    let ((code_groups, code_rest), (key_groups, key_rest)) =
        (codes.as_chunks_mut::<8>(), keys.as_chunks::<8>());
    for (number, (codes, keys)) in code_groups.iter_mut().zip(key_groups).enumerate() {
        ahead.fetch(8 * number);
        codes.iter_mut().zip(keys).for_each(step);
    }
    code_rest.iter_mut().zip(key_rest).for_each(step);
}
