//! The inner loops that add keys to the histogram.
//!
//! Looking up each key's octave does not vectorise. But most keys of a long column fall in one or
//! two stretches of equal buckets, and there a key's slot is plain arithmetic.

use super::octaves::{BUCKETS, Octaves, SPARE, Stretch};
use crate::input::{BLOCK, Key};
use crate::simd::{each_unrolled, each_where, vectorized};

/// Stretches are first chosen after so many rows, and again each time the rows have doubled.
const FIRST_PLAN: usize = 1 << 14;
const OUTSIDE: u32 = u32::MAX;

/// A [`Stretch`] as the inner loops read it: the `len` keys from `lo` on.
#[derive(Clone, Copy, Default)]
struct Entry<K> {
    lo: K,
    len: K,
    shift: u32,
    offset: u32,
}

impl<K: Key> Entry<K> {
    fn new(stretch: &Stretch) -> Self {
        let Stretch { span, shift, offset, .. } = *stretch;
        Self {
            lo: K::narrow(span.lo),
            len: K::narrow(span.hi - span.lo + 1),
            shift,
            offset: offset as u32,
        }
    }
}

/// A stretch that may run over several octaves.
#[derive(Clone, Copy)]
struct Window<K> {
    entry: Entry<K>,
    base: K,
    mask: u32,
}

impl<K: Key> Window<K> {
    #[inline(always)]
    fn slot(self, key: K, otherwise: u32) -> u32 {
        let Entry { lo, len, shift, offset } = self.entry;
        let slot = offset.wrapping_add(key.steps(self.base, shift) as u32 & self.mask);
        if key.is_among(lo, len) { slot } else { otherwise }
    }
}

/// Adds keys to [`Octaves`].
pub(super) struct Filler<K> {
    octaves: Octaves,
    /// One for each possible octave; empty until it is opened.
    entries: Vec<Entry<K>>,
    windows: Option<[Window<K>; 2]>,
    rows: usize,
    next_plan: usize,
}

impl<K: Key> Filler<K> {
    pub fn starting_with(counts: impl Iterator<Item = (K, u64)>) -> Self {
        let (octaves, entries) = (Octaves::new(K::IS_FLOAT), vec![Entry::default(); K::OCTAVES]);
        let mut filler = Self { octaves, entries, windows: None, rows: 0, next_plan: FIRST_PLAN };
        counts.for_each(|(key, times)| filler.add_each(&[key], |_| times));
        filler
    }

    /// Adds a block.
    pub fn add(&mut self, keys: &[K], times: Option<&[i64]>) {
        self.rows += keys.len();
        if self.rows >= self.next_plan {
            self.plan();
        }
        match times {
            Some(times) => self.add_block(keys, |row| times[row] as u64),
            None => self.add_block(keys, |_| 1),
        }
    }

    /// Takes the two fullest stretches as windows, if they hold most rows.
    fn plan(&mut self) {
        self.next_plan = 2 * self.rows;
        self.octaves.tidy();
        for stretch in self.octaves.stretches() {
            self.entries[K::narrow(stretch.span.lo).octave()] = Entry::new(&stretch);
        }
        let mut joined = self.octaves.joined_stretches();
        joined.sort_unstable_by_key(|&(_, rows)| std::cmp::Reverse(rows));
        let rows = |count: usize| joined.iter().take(count).map(|&(_, rows)| rows).sum::<u64>();
        self.windows = (rows(2) > rows(usize::MAX) / 4 * 3).then(|| {
            [0, 1.min(joined.len() - 1)].map(|rank| {
                let stretch = &joined[rank].0;
                let (base, mask) =
                    stretch.base().map_or((0, BUCKETS as u32 - 1), |base| (base, u32::MAX));
                Window { entry: Entry::new(stretch), base: K::narrow(base), mask }
            })
        });
    }

    fn add_block(&mut self, keys: &[K], times: impl Fn(usize) -> u64 + Copy) {
        let Some([first, second]) = self.windows else {
            // In a sorted column the last key makes room for all the others.
            self.add_each(&keys[keys.len().saturating_sub(1)..], |_| 0);
            return self.add_each(keys, times);
        };
        let slots = &mut [0; BLOCK][..keys.len()];
        vectorized(
            #[inline(always)]
            || {
                for (slot, &key) in slots.iter_mut().zip(keys) {
                    *slot = first.slot(key, second.slot(key, OUTSIDE));
                }
            },
        );
        let (mut rows, mut outside) = ([0u16; BLOCK], 0);
        each_where(
            slots,
            |slot| slot == OUTSIDE,
            |row| {
                rows[outside] = row as u16;
                outside += 1;
            },
        );
        // Rows outside go to spare counters, which keeps the loop free of branches. So do the rows
        // of a heavily repeated value, which would otherwise wait on each other.
        let (counts, rows) =
            (self.octaves.counts(), rows[..outside].iter().map(|&row| usize::from(row)));
        let (tied, first_spare) =
            (slots.first().copied().unwrap_or(OUTSIDE), (counts.len() - SPARE) as u32);
        let spare = move |row: usize| first_spare + row as u32 % SPARE as u32;
        rows.clone().for_each(|row| slots[row] = spare(row));
        if slots.iter().take(16).filter(|&&slot| slot == tied).count() > 4 {
            counts[tied as usize] += vectorized(
                #[inline(always)]
                || {
                    let mut ties = 0;
                    for (row, slot) in slots.iter_mut().enumerate() {
                        ties += if *slot == tied { times(row) } else { 0 };
                        *slot = if *slot == tied { spare(row) } else { *slot };
                    }
                    ties
                },
            );
        }
        each_unrolled(slots, |row, slot| counts[slot as usize] += times(row));
        rows.for_each(|row| self.add_one(keys[row], times(row)));
        if outside > BLOCK / 2 {
            self.windows = None;
        }
    }

    fn add_each(&mut self, keys: &[K], times: impl Fn(usize) -> u64 + Copy) {
        vectorized(
            #[inline(always)]
            move || {
                for (row, &key) in keys.iter().enumerate() {
                    self.add_one(key, times(row));
                }
            },
        );
    }

    #[inline(always)]
    fn add_one(&mut self, key: K, times: u64) {
        let mut entry = self.entries[key.octave()];
        if !key.is_among(entry.lo, entry.len) {
            entry = self.make_room(key);
        }
        self.octaves.counts()
            [entry.offset as usize + key.steps(K::default(), entry.shift) % BUCKETS] += times;
    }

    #[cold]
    fn make_room(&mut self, key: K) -> Entry<K> {
        let old = self.entries[key.octave()];
        let offset = (old.len != K::default()).then_some(old.offset as usize);
        let new = Entry::new(&self.octaves.include(key.octave(), offset, key.wide()));
        let is_in_window = |window: &Window<K>| window.entry.lo.octave() == key.octave();
        if new.shift != old.shift && self.windows.iter().flatten().any(is_in_window) {
            self.windows = None;
        }
        self.entries[key.octave()] = new;
        new
    }

    pub fn finish(self) -> Octaves {
        self.octaves
    }
}
