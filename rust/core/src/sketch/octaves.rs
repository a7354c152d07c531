//! A histogram with its own scale in each power of two.
//!
//! An octave's buckets are the narrowest aligned powers of two that cover its keys in `BUCKETS`
//! steps. So a narrow range far from zero keeps its detail, and a stray value costs the bulk none.

use serde::{Deserialize, Serialize};

use super::Run;
use crate::count::Span;
use crate::simd::each_where;

pub(super) const BUCKETS: usize = 1024;
/// Counters after the last ring, whose contents mean nothing.
pub(super) const SPARE: usize = 16;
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
    fn each(&self, ring: &Ring, mut visit: impl FnMut(i128, u64)) {
        let (first, last) = (self.span.lo >> self.shift, self.span.hi >> self.shift);
        let (start, len) = (slot(first), (last - first) as usize + 1);
        let (front, back) = (
            &ring[start..BUCKETS.min(start + len)],
            &ring[..(start + len).saturating_sub(BUCKETS)],
        );
        for (first, counts) in [(first, front), (first + front.len() as i128, back)] {
            each_where(counts, |rows| rows > 0, |step| visit(first + step as i128, counts[step]));
        }
    }

    fn pour(&self, ring: &Ring, shift: u32, into: &mut Ring) {
        self.each(ring, |bucket, rows| into[slot(bucket >> (shift - self.shift))] += rows);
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

/// Keys whose counts lie side by side, from the ring at `offset` on, in buckets of one width.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    pub span: Span,
    pub shift: u32,
    pub offset: usize,
    /// Whether it is made of octaves of floats whose rings do not wrap around.
    whole: bool,
}

impl Stretch {
    /// The key whose count is at `offset`, unless the ring may wrap around.
    pub fn base(&self) -> Option<i128> {
        self.whole.then_some(self.span.lo >> 52 << 52)
    }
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
        Self { float, octaves: Vec::new(), rings: vec![0; SPARE] }
    }

    /// All rings end to end, then the spare counters.
    #[inline(always)]
    pub fn counts(&mut self) -> &mut [u64] {
        &mut self.rings
    }

    fn open(&mut self, id: usize, key: i128) -> usize {
        self.rings.truncate(self.octaves.len() * BUCKETS);
        self.octaves.push(Octave { id, span: Span::point(key), shift: 0 });
        self.rings.resize(self.octaves.len() * BUCKETS + SPARE, 0);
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
        Stretch { span, shift, offset: place * BUCKETS, whole: self.float && shift == WHOLE_SHIFT }
    }

    /// Makes room for `key` in octave `id`, whose ring is at `offset` if it has one yet.
    pub fn include(&mut self, id: usize, offset: Option<usize>, key: i128) -> Stretch {
        let place = offset.map_or_else(|| self.open(id, key), |offset| offset / BUCKETS);
        self.widen(place, Span::point(key));
        self.stretch(place)
    }

    pub fn merge(&mut self, other: &Self) {
        for (index, octave) in other.octaves.iter().enumerate() {
            let known = self.octaves.iter().position(|own| own.id == octave.id);
            let place = known.unwrap_or_else(|| self.open(octave.id, octave.span.lo));
            let (own, ring) = self.widen(place, octave.span);
            octave.pour(other.ring(index), own.shift, ring);
        }
    }

    /// Sorts the octaves, and rounds the spans of whole ones out to their buckets' edges, so that
    /// neighbours touch. The least and greatest key stay exact. More keys never undo the grounds
    /// for rounding, so the final histogram does not depend on when this was called.
    pub fn tidy(&mut self) {
        let mut order: Vec<usize> = (0..self.octaves.len()).collect();
        order.sort_unstable_by_key(|&place| self.octaves[place].id);
        if !order.is_sorted() {
            let rings = order.iter().map(|&place| self.ring(place));
            self.rings = rings.chain([&[0; SPARE][..]]).collect::<Vec<_>>().concat();
            self.octaves = order.iter().map(|&place| self.octaves[place]).collect();
        }
        let inner = (1 << WHOLE_SHIFT) - 1;
        for place in 0..order.len() {
            if self.stretch(place).whole {
                let span = &mut self.octaves[place].span;
                span.lo &= if place > 0 { !inner } else { !0 };
                span.hi |= if place + 1 < order.len() { inner } else { 0 };
            }
        }
    }

    /// One for each octave.
    pub fn stretches(&self) -> impl Iterator<Item = Stretch> {
        (0..self.octaves.len()).map(|place| self.stretch(place))
    }

    /// The stretches of tidy octaves, joined where they touch, each with its rows.
    pub fn joined_stretches(&self) -> Vec<(Stretch, u64)> {
        let rows = self.rings.chunks_exact(BUCKETS).map(|ring| ring.iter().sum());
        let mut joined: Vec<(Stretch, u64)> = self.stretches().zip(rows).collect();
        joined.dedup_by(|(next, more), (stretch, rows)| {
            let touch = stretch.whole && next.whole && stretch.span.hi + 1 == next.span.lo;
            if touch {
                (stretch.span.hi, *rows) = (next.span.hi, *rows + *more);
            }
            touch
        });
        joined
    }

    pub fn into_runs(mut self) -> Vec<Run> {
        self.tidy();
        let mut runs = Vec::with_capacity(self.rings.len());
        for (place, octave @ &Octave { span, shift, .. }) in self.octaves.iter().enumerate() {
            let inner = (1 << shift) - 1;
            octave.each(self.ring(place), |bucket, rows| {
                let lo = bucket << shift;
                runs.push(Run {
                    span: Span { lo: lo.max(span.lo), hi: (lo | inner).min(span.hi) },
                    rows,
                });
            });
        }
        runs
    }
}
