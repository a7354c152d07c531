//! A histogram with its own scale in each power of two.
//!
//! An octave's buckets are the narrowest aligned powers of two that cover its keys in `BUCKETS`
//! steps. So a narrow range far from zero keeps its detail, and a stray value costs the bulk none.

use serde::{Deserialize, Serialize};

use super::Run;
use crate::count::Span;
use crate::runtime::simd::for_each_where;

pub(super) const BUCKETS: usize = 1024;
/// The shift at which an octave of floats fits its ring whole.
const WHOLE_SHIFT: u32 = 52 - BUCKETS.ilog2();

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
    /// Calls `visit` with each occupied bucket and its count, in order.
    #[inline(always)]
    fn for_each_bucket(&self, ring: &Ring, mut visit: impl FnMut(i128, u64)) {
        let (first, last) = (self.span.lo >> self.shift, self.span.hi >> self.shift);
        let (start, len) = (slot(first), (last - first) as usize + 1);
        let (front, back) = (
            &ring[start..BUCKETS.min(start + len)],
            &ring[..(start + len).saturating_sub(BUCKETS)],
        );
        for (first, counts) in [(first, front), (first + front.len() as i128, back)] {
            for_each_where(
                counts,
                |rows| rows > 0,
                |step| visit(first + step as i128, counts[step]),
            );
        }
    }

    /// Adds the counts of `ring` to the ring `into`, whose buckets have the coarser `shift`.
    fn pour(&self, ring: &Ring, shift: u32, into: &mut Ring) {
        self.for_each_bucket(ring, |bucket, rows| {
            into[slot(bucket >> (shift - self.shift))] += rows
        });
    }

    /// Extends the octave over `span`, with coarser buckets if need be.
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

/// Keys in buckets of one width. The counts of its first octave are in the ring at `offset`.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    pub span: Span,
    pub shift: u32,
    pub offset: usize,
}

/// The occupied octaves, and a ring of counts for each.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Octaves {
    float: bool,
    octaves: Vec<Octave>,
    rings: Vec<u64>,
}

impl Octaves {
    pub fn new(float: bool) -> Self {
        Self { float, octaves: Vec::new(), rings: Vec::new() }
    }

    /// All rings end to end.
    #[inline(always)]
    pub fn counts(&mut self) -> &mut [u64] {
        &mut self.rings
    }

    fn open(&mut self, id: usize, key: i128) -> usize {
        self.octaves.push(Octave { id, span: Span::point(key), shift: 0 });
        self.rings.resize(self.octaves.len() * BUCKETS, 0);
        self.octaves.len() - 1
    }

    fn ring(&self, place: usize) -> &Ring {
        &self.rings[place * BUCKETS..][..BUCKETS]
    }

    fn widen(&mut self, place: usize, span: Span) -> (Octave, &mut Ring) {
        let ring = &mut self.rings[place * BUCKETS..][..BUCKETS];
        self.octaves[place].widen(span, ring);
        (self.octaves[place], ring)
    }

    fn stretch(&self, place: usize) -> Stretch {
        let Octave { span, shift, .. } = self.octaves[place];
        Stretch { span, shift, offset: place * BUCKETS }
    }

    /// Makes room for `key` in octave `id`, whose ring is at `offset` if it has one yet.
    pub fn include(&mut self, id: usize, offset: Option<usize>, key: i128) -> Stretch {
        let place = offset.map_or_else(|| self.open(id, key), |offset| offset / BUCKETS);
        self.widen(place, Span::point(key));
        self.stretch(place)
    }

    /// Adds the `counts` of the buckets of `span`, which was made of whole [`Stretch`]es of this
    /// `shift`.
    pub fn add_buckets(&mut self, span: Span, shift: u32, counts: &[u32]) {
        let start = span.lo >> shift;
        for (octave, ring) in self.octaves.iter().zip(self.rings.as_chunks_mut::<BUCKETS>().0) {
            let (lo, hi) = (octave.span.lo.max(span.lo), octave.span.hi.min(span.hi));
            if lo > hi {
                continue;
            }
            let (first, coarser) = (lo >> shift, octave.shift - shift);
            let counts = &counts[(first - start) as usize..=((hi >> shift) - start) as usize];
            if coarser == 0 {
                counts
                    .iter()
                    .zip(slot(first)..)
                    .for_each(|(&rows, place)| ring[place % BUCKETS] += u64::from(rows));
            } else {
                counts
                    .iter()
                    .zip(first..)
                    .for_each(|(&rows, bucket)| ring[slot(bucket >> coarser)] += u64::from(rows));
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for (index, octave) in other.octaves.iter().enumerate() {
            let known = self.octaves.iter().position(|known| known.id == octave.id);
            let place = known.unwrap_or_else(|| self.open(octave.id, octave.span.lo));
            let (known, ring) = self.widen(place, octave.span);
            octave.pour(other.ring(index), known.shift, ring);
        }
    }

    /// Rounds the spans of whole octaves out to their edges, so that neighbours touch, and
    /// returns the places of all in order. The least and greatest key stay exact. More keys never
    /// undo the grounds for rounding, so the final histogram does not depend on when this was
    /// called.
    fn tidy(&mut self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.octaves.len()).collect();
        order.sort_unstable_by_key(|&place| self.octaves[place].id);
        let inner = ((BUCKETS as i128) << WHOLE_SHIFT) - 1;
        for (rank, &place) in order.iter().enumerate() {
            let Octave { span, shift, .. } = &mut self.octaves[place];
            if self.float && *shift == WHOLE_SHIFT {
                span.lo &= if rank > 0 { !inner } else { !0 };
                span.hi |= if rank + 1 < order.len() { inner } else { 0 };
            }
        }
        order
    }

    /// The stretch of each octave, in order, with its rows.
    pub fn stretches(&mut self) -> Vec<(Stretch, u64)> {
        let order = self.tidy().into_iter();
        order.map(|place| (self.stretch(place), self.ring(place).iter().sum())).collect()
    }

    pub fn into_runs(mut self) -> Vec<Run> {
        let mut runs = Vec::with_capacity(self.rings.len());
        for place in self.tidy() {
            let octave @ Octave { span, shift, .. } = self.octaves[place];
            let (width, first) = (1 << shift, runs.len());
            octave.for_each_bucket(self.ring(place), |bucket, rows| {
                runs.push(Run {
                    span: Span { lo: bucket * width, hi: bucket * width + (width - 1) },
                    rows,
                });
            });
            if let Some(last) = runs.len().checked_sub(1).filter(|&last| last >= first) {
                runs[first].span.lo = runs[first].span.lo.max(span.lo);
                runs[last].span.hi = runs[last].span.hi.min(span.hi);
            }
        }
        runs
    }
}
