//! Adds keys to the histogram, each by its octave's entry or a block at a time through windows.

use super::octaves::{BUCKETS, Octaves, Stretch};
use super::windows::Windows;
use crate::input::{BLOCK, Key, KeyRange};
use crate::runtime::simd::{Prefetch, vectorized};

/// Windows are first chosen after this many rows, and again each time the rows have doubled.
const FIRST_PLAN: usize = 1 << 13;
/// While the windows hold nearly all rows, they stay until the rows have grown this many times.
const PATIENCE: usize = 16;

/// A [`Stretch`] as the inner loop reads it.
#[derive(Clone, Copy)]
struct Entry<K> {
    keys: KeyRange<K>,
    shift: u32,
    offset: u32,
}

impl<K: Key> Entry<K> {
    const UNOPENED: Self = Self { keys: KeyRange::NONE, shift: 0, offset: u32::MAX };

    fn new(&Stretch { span, shift, offset }: &Stretch) -> Self {
        Self { keys: KeyRange::new(span.lo, span.hi), shift, offset: offset as u32 }
    }
}

/// Adds keys to [`Octaves`].
pub(super) struct OctaveBuilder<K> {
    octaves: Octaves,
    /// One for each possible octave.
    entries: Vec<Entry<K>>,
    windows: Option<Box<Windows<K>>>,
    rows: usize,
    next_plan: usize,
}

impl<K: Key> OctaveBuilder<K> {
    pub fn starting_with(counts: impl Iterator<Item = (K, u64)>) -> Self {
        let (octaves, entries) = (Octaves::new(K::IS_FLOAT), vec![Entry::UNOPENED; K::OCTAVES]);
        let mut builder = Self { octaves, entries, windows: None, rows: 0, next_plan: FIRST_PLAN };
        counts.for_each(|(key, times)| builder.add_keys(&[key], |_| times));
        builder
    }

    /// Adds a block of `keys`, each of which occurs once or else as many `times` as given.
    pub fn add(&mut self, keys: &[K], times: Option<&[i64]>, ahead: Prefetch) {
        self.rows += keys.len();
        if self.rows >= self.next_plan {
            self.plan();
        }
        if let Some(mut windows) = self.windows.take_if(|_| times.is_none()) {
            let outside = windows.add(keys, ahead, |key| self.add_one(key, 1));
            self.windows = Some(windows);
            if outside > BLOCK / 2 {
                self.close_windows();
            }
            return;
        }
        // In a sorted column the last key makes room for all the others.
        self.add_keys(&keys[keys.len().saturating_sub(1)..], |_| 0);
        match times {
            Some(times) => self.add_keys(keys, |row| times[row] as u64),
            None => self.add_keys(keys, |_| 1),
        }
    }

    /// Chooses the windows anew.
    fn plan(&mut self) {
        self.close_windows();
        let stretches = self.octaves.stretches();
        for (stretch, _) in &stretches {
            self.entries[K::narrow(stretch.span.lo).octave()] = Entry::new(stretch);
        }
        self.windows = Windows::over(stretches).map(Box::new);
        let is_settled = self.windows.as_ref().is_some_and(|windows| windows.share > 0.98);
        let wait = self.rows * if is_settled { PATIENCE - 1 } else { 1 };
        self.next_plan = self.rows + wait.min(Windows::<K>::MAX_ROWS);
    }

    /// Moves the counts of the windows into the octaves.
    fn close_windows(&mut self) {
        if let Some(windows) = self.windows.take() {
            for (span, shift, counts) in windows.counts() {
                self.octaves.add_buckets(span, shift, counts);
            }
            self.next_plan = self.next_plan.min(2 * self.rows);
        }
    }

    fn add_keys(&mut self, keys: &[K], times: impl Fn(usize) -> u64 + Copy) {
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
        if !entry.keys.has(key) {
            entry = self.make_room(key);
        }
        self.octaves.counts()
            [entry.offset as usize + key.steps(K::default(), entry.shift) % BUCKETS] += times;
    }

    #[cold]
    fn make_room(&mut self, key: K) -> Entry<K> {
        let old = self.entries[key.octave()];
        let offset = (old.offset != Entry::<K>::UNOPENED.offset).then_some(old.offset as usize);
        let new = Entry::new(&self.octaves.include(key.octave(), offset, key.wide()));
        self.entries[key.octave()] = new;
        new
    }

    pub fn finish(mut self) -> Octaves {
        self.close_windows();
        self.octaves
    }
}
