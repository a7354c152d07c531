//! The counting pass over an ordered column: the sums of each cell.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Counter, Locator, Tally};
use crate::Result;
use crate::fold::ColumnSlice;
use crate::input::{Key, with_key};
use crate::sketch::Run;
use crate::target::CellSums;

/// The keys `lo..=hi`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Span {
    pub lo: i128,
    pub hi: i128,
}

impl Span {
    pub const EMPTY: Self = Self { lo: i128::MAX, hi: i128::MIN };

    pub fn point(key: i128) -> Self {
        Self { lo: key, hi: key }
    }

    pub fn is_point(self) -> bool {
        self.lo == self.hi
    }

    pub fn join(self, other: Self) -> Self {
        Self { lo: self.lo.min(other.lo), hi: self.hi.max(other.hi) }
    }
}

/// The least and the greatest key met in each cell.
pub(super) struct Extents<K>(Vec<(K, K)>);

impl<K: Key> Extents<K> {
    pub fn new(cells: usize) -> Self {
        Self(vec![(K::MAX, K::MIN); cells])
    }

    pub fn add(&mut self, keys: &[K], codes: &[u32]) {
        let extents = &mut self.0[..];
        for (&key, &code) in keys.iter().zip(codes) {
            let (lo, hi) = &mut extents[code as usize];
            if key < *lo || key > *hi {
                (*lo, *hi) = (key.min(*lo), key.max(*hi));
            }
        }
    }

    pub fn spans(self) -> Vec<Span> {
        let span = |(lo, hi): (K, K)| {
            if lo > hi { Span::EMPTY } else { Span { lo: lo.wide(), hi: hi.wide() } }
        };
        self.0.into_iter().map(span).collect()
    }
}

/// The cells of an ordered column, in order, and the rows that have no place in that order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cells {
    pub spans: Vec<Span>,
    pub tally: Tally,
    /// The sums of each special bin, and last those of the missing rows.
    pub aside: Tally,
}

impl Cells {
    /// Cells with these spans. `counted` has their sums, followed by those that are set aside.
    pub(super) fn new(spans: Vec<Span>, mut counted: Tally) -> Self {
        Self { aside: counted.split_off(spans.len()), spans, tally: counted }
    }

    /// Counts the rows of `slice` in increasing `spans`, which must hold them all. With
    /// `tighten`, the spans of the result are narrowed to the keys met.
    pub fn count(spans: &[Span], tighten: bool, slice: &ColumnSlice) -> Result<Self> {
        let cuts: Vec<i128> = spans[..spans.len() - 1].iter().map(|span| span.hi).collect();
        let missing = spans.len() + slice.options.special.len();
        let mut counter = Counter::new(missing, &slice.target, slice.rows);
        let spans = with_key!(slice.key_type().holding(&cuts), K => {
            let mut locator = Locator::<K>::new(slice, &cuts, missing);
            // Rows in gaps get extents too, which spares the loop a branch on them.
            let mut extents = tighten.then(|| Extents::new(missing + 2));
            slice.blocks(|range| {
                let (keys, codes) = locator.locate(range.clone());
                extents.iter_mut().for_each(|extents| extents.add(keys, codes));
                counter.add(range, None, codes);
            })?;
            extents.map_or_else(|| spans.to_vec(), |met| met.spans()[..spans.len()].to_vec())
        });
        Ok(Self::new(spans, counter.finish()))
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }

    pub fn merge(&mut self, other: &Self) {
        self.spans
            .iter_mut()
            .zip(&other.spans)
            .for_each(|(span, &other_span)| *span = span.join(other_span));
        self.tally.merge(&other.tally);
        self.aside.merge(&other.aside);
    }

    /// A copy without cells, but with the rows that are set aside.
    pub fn cleared(&self) -> Self {
        Self {
            spans: Vec::new(),
            tally: Tally::zeros(self.tally.width(), 0),
            aside: self.aside.clone(),
        }
    }

    /// Appends the non-empty ones among these `cells` of `source`.
    pub fn extend(&mut self, source: &Self, cells: Range<usize>) {
        for index in cells.filter(|&index| source.tally.rows(index) > 0.0) {
            self.spans.push(source.spans[index]);
            self.tally.push(source.tally.cell(index));
        }
    }

    /// A copy with only the non-empty ones among these `cells`.
    pub fn occupied(&self, cells: Range<usize>) -> Self {
        let mut occupied = self.cleared();
        occupied.extend(self, cells);
        occupied
    }

    /// One cell for each stretch between successive `edges`.
    pub fn between(&self, edges: &[usize]) -> Self {
        let span = |pair: &[usize]| {
            self.spans[pair[0]..pair[1]].iter().fold(Span::EMPTY, |a, &b| a.join(b))
        };
        Self {
            spans: edges.windows(2).map(span).collect(),
            tally: self.tally.between(edges),
            aside: self.aside.clone(),
        }
    }

    /// The span and the rows of each cell.
    pub fn runs(&self) -> impl Iterator<Item = Run> {
        self.spans
            .iter()
            .zip(self.tally.iter())
            .map(|(&span, sums)| Run { span, rows: sums.rows() as u64 })
    }
}
