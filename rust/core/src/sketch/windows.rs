//! The fast way into the histogram.
//!
//! Looking up each key's octave does not vectorise. But most keys of a long column fall in one or
//! two stretches of equal buckets, and there a key's bucket is plain arithmetic.

use std::ops::Range;

use super::octaves::{BUCKETS, Stretch};
use crate::count::Span;
use crate::input::{BLOCK, Key, KeyRange};
use crate::runtime::simd::{Aligned, Prefetch, for_each_unrolled, for_each_where, vectorized};

/// The first counter takes the rows outside, which keeps the inner loop free of branches.
const OUTSIDE: u32 = 0;
/// This many counters after the first take the rows of a heavily repeated value, which would else
/// wait on each other.
const SPARE: u32 = 16;
const MAX_BUCKETS: i128 = 128 * BUCKETS as i128;

/// A stretch whose buckets have counters from `first` on.
#[derive(Clone, Copy)]
struct Window<K> {
    keys: KeyRange<K>,
    /// The key that would start the bucket of counter 0.
    base: K,
    stretch: Stretch,
    first: usize,
}

impl<K: Key> Window<K> {
    fn new(stretch @ Stretch { span, shift, .. }: Stretch, first: usize) -> Self {
        let base = K::narrow((span.lo >> shift).wrapping_sub(first as i128) << shift);
        Self { keys: KeyRange::new(span.lo, span.hi), base, stretch, first }
    }

    fn counters(self) -> Range<usize> {
        let Stretch { span, shift, .. } = self.stretch;
        self.first..self.first + ((span.hi >> shift) - (span.lo >> shift)) as usize + 1
    }

    #[inline(always)]
    fn slot(self, key: K, otherwise: usize) -> usize {
        if self.keys.has(key) { key.steps(self.base, self.stretch.shift) } else { otherwise }
    }
}

/// Two stretches with separate counters, which are narrow so that they stay in the cache.
pub(super) struct Windows<K> {
    windows: [Window<K>; 2],
    counts: Vec<u32>,
    slots: Aligned<[u32; BLOCK]>,
    /// The share of the rows that the windows held when they were chosen.
    pub share: f64,
}

impl<K: Key> Windows<K> {
    /// Windows must be closed before they have taken many more rows than this, or a counter could
    /// overflow.
    pub const MAX_ROWS: usize = 1 << 30;

    /// The two fullest of ordered `stretches`, joined where they touch, if those hold most rows.
    pub fn over(mut stretches: Vec<(Stretch, u64)>) -> Option<Self> {
        stretches.dedup_by(|(next, next_rows), (kept, rows)| {
            let joins = kept.shift == next.shift
                && kept.span.hi + 1 == next.span.lo
                && (next.span.hi - kept.span.lo) >> kept.shift < MAX_BUCKETS;
            if joins {
                (kept.span.hi, *rows) = (next.span.hi, *rows + *next_rows);
            }
            joins
        });
        stretches.sort_unstable_by_key(|&(_, rows)| std::cmp::Reverse(rows));
        let rows = |count| stretches.iter().take(count).map(|&(_, rows)| rows as f64).sum::<f64>();
        let share = rows(2) / rows(usize::MAX);
        if share <= 0.75 {
            return None;
        }
        let first = Window::new(stretches[0].0, 1 + SPARE as usize);
        let second = Window::new(stretches[1.min(stretches.len() - 1)].0, first.counters().end);
        let (windows, counts) = ([first, second], vec![0; second.counters().end]);
        // The widest buckets of integers leave a key too few bits for the number of a counter.
        let fits = |window: &Window<K>| {
            counts.len().ilog2() + window.stretch.shift < 8 * size_of::<K>() as u32
        };
        windows.iter().all(fits).then_some(Self {
            windows,
            counts,
            slots: Aligned([0; BLOCK]),
            share,
        })
    }

    /// Adds a block, but for the keys that it hands to `outside`. Returns their number.
    pub fn add(&mut self, keys: &[K], ahead: Prefetch, mut outside: impl FnMut(K)) -> usize {
        let ([first, second], counts) = (self.windows, &mut self.counts[..]);
        let slots = &mut self.slots.0[..keys.len()];
        vectorized(
            #[inline(always)]
            || {
                for (slot, &key) in slots.iter_mut().zip(keys) {
                    *slot = first.slot(key, second.slot(key, OUTSIDE as usize)) as u32;
                }
                let tied = slots.first().copied().unwrap_or(OUTSIDE);
                if tied != OUTSIDE
                    && slots.iter().take(16).filter(|&&slot| slot == tied).count() > 4
                {
                    let mut ties = 0;
                    for (slot, row) in slots.iter_mut().zip(0u32..) {
                        ties += u32::from(*slot == tied);
                        *slot = if *slot == tied { 1 + row % SPARE } else { *slot };
                    }
                    counts[tied as usize] += ties;
                }
                for_each_unrolled(slots, ahead, |_, slot| counts[slot as usize] += 1);
            },
        );
        let left = std::mem::take(&mut counts[OUTSIDE as usize]);
        if left > 0 {
            for_each_where(slots, |slot| slot == OUTSIDE, |row| outside(keys[row]));
        }
        left as usize
    }

    /// For each window, its span, the shift of its buckets, and their counts.
    pub fn counts(&self) -> impl Iterator<Item = (Span, u32, &[u32])> {
        self.windows.iter().map(|window| {
            (window.stretch.span, window.stretch.shift, &self.counts[window.counters()])
        })
    }
}
