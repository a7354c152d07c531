//! The counting pass over an ordered column: each cell's sums, and its least and greatest key.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Counter, Grid, Shape, Tally};
use crate::Result;
use crate::fold::Slice;
use crate::input::{BLOCK, Block, Key, with_key};
use crate::sketch::Run;

/// The keys `lo..=hi`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Span {
    pub lo: i128,
    pub hi: i128,
}

impl Span {
    const EMPTY: Self = Self { lo: i128::MAX, hi: i128::MIN };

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

/// The least and greatest key seen under each code.
pub(super) struct Extents<K>(Vec<(K, K)>);

impl<K: Key> Extents<K> {
    pub fn new(cells: usize) -> Self {
        Self(vec![(K::MAX, K::MIN); cells + 2])
    }

    pub fn add(&mut self, keys: &[K], codes: &[u32]) {
        let extents = &mut self.0[..];
        let mut include = |(&key, &code): (&K, &u32)| {
            let (lo, hi) = &mut extents[code as usize];
            if key < *lo || key > *hi {
                std::hint::cold_path();
                (*lo, *hi) = (key.min(*lo), key.max(*hi));
            }
        };
        // In a sorted column the last key makes room for all the others.
        keys.iter().zip(codes).next_back().map(&mut include);
        keys.iter().zip(codes).for_each(include);
    }

    pub fn finish(self, tally: Tally) -> Cells {
        let span = |&(lo, hi): &(K, K)| {
            if lo > hi { Span::EMPTY } else { Span { lo: lo.wide(), hi: hi.wide() } }
        };
        let cells = tally.len() - 1;
        let mut own = Tally::zeros(tally.width(), 0);
        tally.iter().take(cells).for_each(|cell| own.push(cell));
        Cells {
            spans: self.0[..cells].iter().map(span).collect(),
            tally: own,
            missing: tally.cell(cells).to_vec(),
        }
    }
}

/// The cells of an ordered column, in order, and its missing rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cells {
    pub spans: Vec<Span>,
    pub tally: Tally,
    pub missing: Vec<f64>,
}

impl Cells {
    /// Counts the rows of `slice` between `cuts`.
    pub fn count(cuts: &[i128], slice: &Slice) -> Result<Self> {
        let Slice { column, rows, options, .. } = slice;
        let wide = column.is_wide() || cuts.iter().any(|&cut| i64::try_from(cut).is_err());
        with_key!(float: column.is_float(), wide: wide, K => {
            let cells = cuts.len() + 1;
            let (grid, mut extents) = (Grid::<K>::new(cuts), Extents::new(cells));
            let mut counter = Counter::new(cells, Shape::of(options), rows, options);
            let (mut block, mut codes) = (Block::new(), [0; BLOCK]);
            slice.blocks(|range| {
                let codes = &mut codes[..range.len()];
                let (keys, gaps) = block.load(column, rows, range.clone());
                grid.locate(keys, codes);
                gaps.overwrite(codes, cells);
                extents.add(keys, codes);
                counter.add(range, None, codes);
            })?;
            Ok(extents.finish(counter.finish()))
        })
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }

    pub fn merge(&mut self, other: &Self) {
        self.spans.iter_mut().zip(&other.spans).for_each(|(span, &more)| *span = span.join(more));
        self.tally.merge(&other.tally);
        super::add(&mut self.missing, &other.missing);
    }

    /// No cells, but the same missing rows.
    pub fn cleared(&self) -> Self {
        Self {
            spans: Vec::new(),
            tally: Tally::zeros(self.tally.width(), 0),
            missing: self.missing.clone(),
        }
    }

    /// Appends those of `cells` of `source` that hold rows.
    pub fn extend(&mut self, source: &Self, cells: Range<usize>) {
        for index in cells.filter(|&index| source.tally.rows(index) > 0.0) {
            self.spans.push(source.spans[index]);
            self.tally.push(source.tally.cell(index));
        }
    }

    /// Those of `cells` that hold rows.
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
            missing: self.missing.clone(),
        }
    }

    pub fn runs(&self) -> impl Iterator<Item = Run> {
        self.spans
            .iter()
            .zip(self.tally.iter())
            .map(|(&span, sums)| Run { span, rows: sums[0] as u64 })
    }
}
