//! A histogram with its own scale in each power of two.
//!
//! An octave's buckets are the narrowest aligned powers of two that cover its keys in `BUCKETS`
//! steps. So a narrow range far from zero keeps its detail, and a stray value costs the bulk none.

use serde::{Deserialize, Serialize};

use super::Run;
use crate::count::Span;
use crate::input::Key;
use crate::simd::vectorized;

const BUCKETS: usize = 1024;

/// Counts by `(key >> shift) % BUCKETS`, so that a span can grow without moving them.
type Ring = [u64];

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Octave {
    id: usize,
    span: Span,
    shift: u32,
}

fn slot(bucket: i128) -> usize {
    bucket as usize % BUCKETS
}

impl Octave {
    fn buckets(&self) -> std::ops::RangeInclusive<i128> {
        self.span.lo >> self.shift..=self.span.hi >> self.shift
    }

    /// The occupied buckets with their counts, in order.
    fn occupied<'a>(&self, ring: &'a Ring) -> impl Iterator<Item = (i128, u64)> + use<'a> {
        let (first, last) = self.buckets().into_inner();
        let counts = (0..=(last - first) as usize)
            .map(move |step| (step, ring[(slot(first) + step) % BUCKETS]));
        counts.filter(|&(_, rows)| rows > 0).map(move |(step, rows)| (first + step as i128, rows))
    }

    fn pour(&self, ring: &Ring, shift: u32, into: &mut Ring) {
        for (bucket, rows) in self.occupied(ring) {
            into[slot(bucket >> (shift - self.shift))] += rows;
        }
    }

    fn widen(&mut self, span: Span, ring: &mut Ring) {
        let span = self.span.join(span);
        let mut shift =
            self.shift.max(((span.hi - span.lo) / BUCKETS as i128).checked_ilog2().unwrap_or(0));
        while (span.hi >> shift) - (span.lo >> shift) >= BUCKETS as i128 {
            shift += 1;
        }
        if shift > self.shift {
            let mut coarser = [0; BUCKETS];
            self.pour(ring, shift, &mut coarser);
            ring.copy_from_slice(&coarser);
        }
        (self.span, self.shift) = (span, shift);
    }
}

/// The occupied octaves in the order met, and a ring of counts for each.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Octaves {
    octaves: Vec<Octave>,
    rings: Vec<u64>,
}

impl Octaves {
    fn open(&mut self, id: usize, key: i128) -> usize {
        self.octaves.push(Octave { id, span: Span::point(key), shift: 0 });
        self.rings.resize(self.octaves.len() * BUCKETS, 0);
        self.octaves.len() - 1
    }

    fn widen(&mut self, place: usize, span: Span) -> (Octave, &mut Ring) {
        let ring = &mut self.rings[place * BUCKETS..][..BUCKETS];
        self.octaves[place].widen(span, ring);
        (self.octaves[place], ring)
    }

    fn iter(&self) -> impl Iterator<Item = (&Octave, &Ring)> {
        self.octaves.iter().zip(self.rings.chunks_exact(BUCKETS))
    }

    pub fn merge(&mut self, other: &Self) {
        for (octave, counts) in other.iter() {
            let known = self.octaves.iter().position(|own| own.id == octave.id);
            let place = known.unwrap_or_else(|| self.open(octave.id, octave.span.lo));
            let (own, ring) = self.widen(place, octave.span);
            octave.pour(counts, own.shift, ring);
        }
    }

    pub fn runs(&self) -> Vec<Run> {
        let mut octaves: Vec<_> = self.iter().collect();
        octaves.sort_unstable_by_key(|(octave, _)| octave.id);
        let mut runs = Vec::with_capacity(self.rings.iter().filter(|&&rows| rows > 0).count());
        for (octave @ &Octave { span, shift, .. }, ring) in octaves {
            runs.extend(octave.occupied(ring).map(|(bucket, rows)| {
                let (lo, hi) = (bucket << shift, (bucket << shift) | ((1 << shift) - 1));
                Run { span: Span { lo: lo.max(span.lo), hi: hi.min(span.hi) }, rows }
            }));
        }
        runs
    }
}

/// An octave as the inner loop reads it. It is unopened while `lo > hi`.
#[derive(Clone, Copy)]
struct Entry<K> {
    lo: K,
    hi: K,
    shift: u32,
    offset: u32,
}

/// Adds keys to [`Octaves`].
pub(super) struct Filler<K> {
    entries: Vec<Entry<K>>,
    octaves: Octaves,
}

impl<K: Key> Filler<K> {
    pub fn starting_with(counts: impl Iterator<Item = (K, u64)> + Clone) -> Self {
        let unopened = Entry { lo: K::MAX, hi: K::MIN, shift: 0, offset: 0 };
        let mut filler = Self { entries: vec![unopened; K::OCTAVES], octaves: Octaves::default() };
        filler.add_each(counts);
        filler
    }

    pub fn add(&mut self, keys: &[K], times: Option<&[i64]>) {
        // In a sorted column the last key makes room for all the others.
        self.add_each(keys.last().map(|&key| (key, 0)).into_iter());
        match times {
            Some(times) => {
                self.add_each(keys.iter().zip(times).map(|(&key, &times)| (key, times as u64)))
            }
            None => self.add_each(keys.iter().map(|&key| (key, 1))),
        }
    }

    fn add_each(&mut self, mut counts: impl Iterator<Item = (K, u64)>) {
        loop {
            let (entries, rings) = (&self.entries[..K::OCTAVES], &mut self.octaves.rings[..]);
            let outside = vectorized(
                #[inline(always)]
                || {
                    for (key, times) in &mut counts {
                        let entry = &entries[key.octave()];
                        if key < entry.lo || key > entry.hi {
                            return Some((key, times));
                        }
                        rings[entry.offset as usize
                            + key.steps(K::default(), entry.shift) % BUCKETS] += times;
                    }
                    None
                },
            );
            let Some((key, times)) = outside else { return };
            self.add_outside(key, times);
        }
    }

    fn add_outside(&mut self, key: K, times: u64) {
        let entry = &mut self.entries[key.octave()];
        if entry.lo > entry.hi {
            entry.offset = (self.octaves.open(key.octave(), key.wide()) * BUCKETS) as u32;
        }
        let (Octave { span, shift, .. }, ring) =
            self.octaves.widen(entry.offset as usize / BUCKETS, Span::point(key.wide()));
        ring[slot(key.wide() >> shift)] += times;
        *entry =
            Entry { lo: K::narrow(span.lo), hi: K::narrow(span.hi), shift, offset: entry.offset };
    }

    pub fn finish(self) -> Octaves {
        self.octaves
    }
}
