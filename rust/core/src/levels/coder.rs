//! Reads a column as levels: strings as their bytes, numbers as the bytes of their key.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::count::{Cache, halves};
use crate::fold::ColumnSlice;
use crate::input::{BLOCK, Block, Gaps, Key, Values, with_key};
use crate::runtime::simd::prefetch;
use crate::{Domain, Value};

/// The longest string that is cached.
const MEDIUM: usize = 32;

/// One value of an unordered column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Level {
    /// A number or a code.
    Number(Value),
    /// A string.
    Text(String),
}

impl Level {
    pub(super) fn from_bytes(bytes: &[u8], domain: Option<Domain>) -> Self {
        match domain.zip(bytes.try_into().ok()) {
            Some((domain, key)) => Self::Number(domain.value(i128::from_le_bytes(key))),
            None => Self::Text(String::from_utf8_lossy(bytes).into_owned()),
        }
    }

    /// The key of a number.
    pub(crate) fn key(&self, domain: Domain) -> Option<i128> {
        if let Self::Number(value) = self { Some(domain.key(*value)) } else { None }
    }

    pub(crate) fn to_bytes(&self, domain: Option<Domain>) -> Vec<u8> {
        match self {
            Self::Number(value) => {
                domain.unwrap_or(Domain::Integer).key(*value).to_le_bytes().to_vec()
            }
            Self::Text(text) => text.as_bytes().to_vec(),
        }
    }
}

/// Codes the blocks of a slice.
pub(crate) struct Coder<'a> {
    slice: &'a ColumnSlice<'a>,
    short: Cache<2>,
    medium: Cache<5>,
    gaps: Gaps,
    codes: [u32; BLOCK],
}

impl<'a> Coder<'a> {
    pub fn new(slice: &'a ColumnSlice) -> Self {
        let rows = slice.range.len();
        Self {
            slice,
            short: Cache::new(rows),
            medium: Cache::new(if slice.column.is_text() { rows } else { 0 }),
            gaps: Gaps::new(),
            codes: [0; BLOCK],
        }
    }

    /// The codes of a block: what `look_up` gives for a level, `cells` for a missing row and
    /// `cells + 1` for a dropped one. `look_up` must always give a level the same code.
    pub fn code(
        &mut self,
        range: Range<usize>,
        cells: usize,
        mut look_up: impl FnMut(&[u8]) -> u32,
    ) -> &[u32] {
        let ColumnSlice { column, rows, .. } = self.slice;
        let codes = &mut self.codes[..range.len()];
        if !column.is_text() {
            with_key!(column.key_type(range.clone()), K => {
                let (mut block, mut probe) = (Block::<K>::new(&[]), self.short.probe());
                let (keys, gaps) = block.load(column, rows, range);
                gaps.code_present(0, keys, codes, move |key| {
                    probe.get(halves(key.wide() as u128), || look_up(&key.wide().to_le_bytes()))
                });
                gaps.overwrite(codes, cells);
            });
            return codes;
        }
        self.gaps.load(column, rows, range.clone());
        for (chunk, start, place) in column.pieces(range) {
            let Values::Text(text) = &chunk.values else { continue };
            let (mut short, mut medium) = (self.short.probe(), self.medium.probe());
            let look_up = &mut look_up;
            prefetch(text.views, start + 2 * BLOCK, place.len());
            self.gaps.code_present(
                place.start,
                &text.views[start..],
                &mut codes[place],
                #[inline(always)]
                move |view| {
                    let len = view as u32 as usize;
                    let Some(level) = text.outside(view) else {
                        return short
                            .get(halves(view), || look_up(&view.to_le_bytes()[4..4 + len]));
                    };
                    if len <= MEDIUM {
                        medium.get(word(level), || look_up(level))
                    } else {
                        look_up(level)
                    }
                },
            );
        }
        self.gaps.overwrite(codes, cells);
        codes
    }
}

/// A string of 8 to 32 bytes as its length and four pieces that cover it.
#[inline(always)]
fn word(level: &[u8]) -> [u64; 5] {
    let last = level.len() - 8;
    let piece = |start: usize| {
        u64::from_le_bytes(*level[start.min(last)..].first_chunk().expect("eight bytes are left"))
    };
    [level.len() as u64, piece(0), piece(8), piece(16), piece(last)]
}
